//! Times the thrust-reduce port against CUB, against Thrust (which the legacy program calls), and
//! against a plain copy of memory.

use std::hint::black_box;

use anyhow::ensure;
use cuport_device::Gpu;
use cuport_sample::Random;
use thrust_reduce::Operation::Sum;
use thrust_reduce::{Port, Reducer};

use crate::{median, peers};

const ROUNDS: usize = 21;

/// Returns `count` keys, in runs of random lengths that average `mean_run`, and a random value for
/// each key.
fn items(count: usize, mean_run: u32) -> (Vec<i32>, Vec<i32>) {
    let (mut random, mut key) = (Random::new(mean_run), 0);
    let item = |_| {
        let bits = random.bits();
        key += i32::from(bits % mean_run == 0);
        (key, (bits >> 29) as i32 - 4)
    };
    (0..count).map(item).unzip()
}

pub(crate) fn on_gpu(gpu: &Gpu) -> anyhow::Result<()> {
    println!(
        "| items | mean run | port | CUB | Thrust | of CUB's speed | of a copy's bandwidth | scratch |"
    );
    let (mut against_cub, mut against_copy) = (1.0, 1.0);
    for (log, mean_run) in
        [(10, 4), (16, 4), (20, 4), (24, 4), (28, 1), (28, 4), (28, 64), (28, 4096), (28, u32::MAX)]
    {
        let (count, mut reducer) = (1 << log, Reducer::new(gpu)?);
        let (keys, values) = items(count, mean_run);
        let expected = Port::new(None).reduce_by_key(&keys, &values, Sum)?;
        let runs = expected.keys.len();
        let mut arrays = [
            gpu.upload_slice(&keys)?,
            gpu.upload_slice(&values)?,
            gpu.zeros(count)?,
            gpu.zeros(count)?,
        ];
        let mut times = [0.0; 3];
        for (time, who) in times.iter_mut().zip(["port", "CUB", "Thrust"]) {
            let mut run = |arrays: &mut [_; 4]| match (who, arrays) {
                ("port", [keys, values, run_keys, run_values]) => {
                    reducer.reduce_by_key(keys, values, Sum, run_keys, run_values)
                }
                (_, arrays) => Ok(peers::by_key_on_gpu(gpu, who == "CUB", arrays)),
            };
            let found = run(&mut arrays)?;
            ensure!(
                arrays[2].download_first(found)? == expected.keys
                    && arrays[3].download_first(found)? == expected.values,
                "{who} is wrong"
            );
            *time = median(ROUNDS, || Ok(run(&mut arrays).map(drop)?))?;
        }
        let [from, values, to, _] = &mut arrays;
        let copy = median(ROUNDS, || {
            Ok(gpu
                .stream()
                .memcpy_dtod(&from.view(), &mut to.view_mut())
                .and_then(|()| gpu.stream().synchronize())?)
        })?;
        let [port, cub, thrust] = times;
        let share = (count + runs) as f64 / port / (count as f64 / copy);
        let scratch = reducer.scratch_bytes() as f64 / (8 * count) as f64;
        let (mean, speed) = (count / runs, cub / port);
        let [share, scratch] = [share, scratch].map(|it| 100.0 * it);
        println!(
            "| 2^{log} | {mean} | {port:.4} | {cub:.4} | {thrust:.4} | {speed:.2}x | {share:.0}% | {scratch:.2}% |"
        );
        if log == 28 && mean_run <= 4096 {
            (against_cub, against_copy) =
                (against_cub * (cub / port).powf(0.25), against_copy * share.powf(0.25));
        } else if log == 28 {
            println!(
                "Over the four run lengths: {against_cub:.2}x CUB, and {:.1}% of a copy's {:.0} GB/s.",
                against_copy,
                8e-6 * count as f64 / copy
            );
            ensure!(
                reducer.reduce(values, Sum)? == Some(peers::sum_on_gpu(gpu, values)),
                "the sums differ"
            );
            let port = median(ROUNDS, || Ok(reducer.reduce(values, Sum).map(drop)?))?;
            let cub = median(ROUNDS, || Ok(_ = peers::sum_on_gpu(gpu, values)))?;
            println!(
                "reduce of 2^28: port {port:.4}, CUB {cub:.4}, {:.3}x CUB's speed.",
                cub / port
            );
        }
    }
    Ok(())
}

pub(crate) fn huge(gpu: &Gpu) -> anyhow::Result<()> {
    let (count, mut reducer) = ((1 << 31) + 1001, Reducer::new(gpu)?);
    let (mut items, mut run_keys, mut run_values) =
        (gpu.zeros::<u32>(count)?, gpu.zeros(3)?, gpu.zeros(3)?);
    for (place, item) in [(5, 2), (count - 2, 7), (count - 1, 7)] {
        gpu.stream().memcpy_htod(&[item], &mut items.view_mut().slice_mut(place..=place))?;
    }
    ensure!(reducer.reduce(&items, Sum)? == Some(16), "the sum is wrong");
    let tail = items.view().slice(6..);
    let mut run = || {
        Ok(reducer.reduce_by_key(&tail, &tail, Sum, &mut run_keys, &mut run_values).map(drop)?)
    };
    let time = median(1, &mut run)?;
    ensure!(
        run_keys.download()? == [0, 7, 0] && run_values.download()? == [0, 14, 0],
        "the runs are wrong"
    );
    println!("{count} items are right, in {time:.1}.");
    Ok(())
}

pub(crate) fn on_cpu() -> anyhow::Result<()> {
    println!(
        "| items | mean run | port | Thrust host | Thrust OpenMP | of the faster one's speed |"
    );
    let (port, count) = (Port::new(None), 1 << 26);
    let row = |what: &str, [port, host, open_mp]: [f64; 3]| {
        println!(
            "| 2^26 | {what} | {port:.1} | {host:.1} | {open_mp:.1} | {:.2}x |",
            host.min(open_mp) / port
        )
    };
    for mean_run in [1, 4, 64, 4096] {
        let (keys, values) = items(count, mean_run);
        let expected = port.reduce_by_key(&keys, &values, Sum)?;
        let (mut arrays, mut times) = ([keys, values, vec![0; count], vec![0; count]], [0.0; 3]);
        for (time, who) in times.iter_mut().zip(["port", "host", "OpenMP"]) {
            let run = |arrays: &mut [Vec<i32>; 4]| match (who, arrays) {
                ("port", [keys, values, run_keys, run_values]) => {
                    port.reduce_by_key_into(keys, values, Sum, run_keys, run_values)
                }
                (_, arrays) => Ok(peers::by_key_on_cpu(who == "OpenMP", arrays)),
            };
            let found = run(&mut arrays)?;
            ensure!(
                arrays[2][..found] == expected.keys && arrays[3][..found] == expected.values,
                "{who} is wrong"
            );
            *time = median(3, || Ok(run(&mut arrays).map(drop)?))?;
        }
        row(&mean_run.to_string(), times);
    }
    let (_, values) = items(count, 1);
    ensure!(
        port.reduce(&values, Sum)? == Some(peers::sum_on_cpu(true, &values)),
        "the sums differ"
    );
    let own = median(ROUNDS, || {
        Ok(port.reduce(black_box(&values), Sum).map(|sum| _ = black_box(sum))?)
    })?;
    let peer = |parallel: bool| median(ROUNDS, || Ok(_ = peers::sum_on_cpu(parallel, &values)));
    row("reduce", [own, peer(false)?, peer(true)?]);
    kernels_on_cpu()
}

/// Times the port's hand-written CPU path against its GPU kernels run on the CPU.
fn kernels_on_cpu() -> anyhow::Result<()> {
    let ((keys, values), ports) = (items(1 << 22, 64), [None, Some(&Gpu::cpu())].map(Port::new));
    let runs = |port: &Port| port.reduce_by_key(&keys, &values, Sum);
    ensure!(runs(&ports[0])? == runs(&ports[1])?, "the kernels are wrong on the CPU");
    let time = |port: &Port| median(5, || Ok(runs(port).map(drop)?));
    let (written, kernels) = (time(&ports[0])?, time(&ports[1])?);
    let ratio = kernels / written;
    println!("2^22 items in runs of 64: {written:.1}, and the kernels {kernels:.1}: {ratio:.0}x.");
    Ok(())
}
