//! Times the ports against those of another release of cuport, on a GPU.
//!
//! This file uses only released interfaces, so it also builds in a checkout of the other release.
//! Given the path of that build, the program runs both builds in turns, checks that their results
//! agree, and prints the ratios of their times. With no argument, it prints its own measurements.
#![forbid(unsafe_code)]

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;
use std::{env, iter};

use anyhow::{Context, ensure};
use cuport_device::Gpu;
use cuport_sample::Random;
use dummy_array::Dummy;
use thrust_reduce::Operation::Sum;
use thrust_reduce::Reducer;
use vec3_tree::{Model, Port, Settings};

const TURNS: usize = 3;

fn middle(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Prints `name`, the median time of `work` in milliseconds, and a checksum from `result` by which
/// two releases are compared.
fn measure<T>(
    name: &str,
    state: &mut T,
    work: impl Fn(&mut T) -> anyhow::Result<()>,
    result: impl Fn(&mut T) -> anyhow::Result<f64>,
) -> anyhow::Result<()> {
    work(state)?;
    let timed = |_| {
        let start = Instant::now();
        work(state).map(|()| start.elapsed().as_secs_f64() * 1e3)
    };
    let time = middle((0..21).map(timed).collect::<anyhow::Result<_>>()?);
    println!("{name}\t{time}\t{}", result(state)?);
    Ok(())
}

fn measure_all(gpu: &Gpu) -> anyhow::Result<()> {
    let structs =
        Vec::from_iter((0..100_000).map(|i| Dummy { arr: (i..i + 64).map(f64::from).collect() }));
    measure(
        "deep copy, 100,000 structs",
        &mut Vec::new(),
        |copies| Ok(gpu.upload_slice(&structs).map(|copy| copies.push(copy))?),
        |copies| Ok(copies[0].download()?.iter().flat_map(|dummy| &dummy.arr).sum()),
    )?;

    for (log, mean_run) in [(20, 4), (28, 1), (28, 4), (28, 64), (28, 4096)] {
        let (mut random, mut key) = (Random::new(mean_run), 0);
        let items = iter::repeat_with(|| {
            let bits = random.bits();
            key += i32::from(bits & (mean_run - 1) == 0);
            (key, (bits >> 29) as i32 - 4)
        });
        let (keys, values): (Vec<i32>, Vec<i32>) = items.take(1 << log).unzip();
        let (keys, values) = (gpu.upload_slice(&keys)?, gpu.upload_slice(&values)?);
        measure(
            &format!("`reduce_by_key`, 2^{log} items in runs of {mean_run}"),
            &mut (Reducer::new(gpu)?, gpu.zeros(1 << log)?, gpu.zeros(1 << log)?),
            |(reducer, to_keys, to_values)| {
                Ok(reducer.reduce_by_key(&keys, &values, Sum, to_keys, to_values).map(drop)?)
            },
            |(_, _, sums)| Ok(sums.download()?.into_iter().map(|sum| f64::from(sum).powi(2)).sum()),
        )?;
        if mean_run == 1 {
            measure(
                "`reduce`, 2^28 items",
                &mut (Reducer::new(gpu)?, None),
                |(reducer, sum)| Ok(reducer.reduce(&values, Sum).map(|found| *sum = found)?),
                |(_, sum)| sum.map(f64::from).context("there is no sum"),
            )?;
        }
    }

    for log in [20, 23] {
        let settings = Settings { theta: 0.5, eps: 0.001, dt: 0.0 };
        measure(
            &format!("tree, 2^{log} bodies"),
            &mut Port::new(Some(gpu)).load(&Model::Plummer.bodies::<f32>(1 << log, 1), settings)?,
            |system| Ok(system.evaluate()?),
            |system| {
                Ok(system.fields()?.iter().map(|field| f64::from(field.acceleration.norm2())).sum())
            },
        )?;
    }
    Ok(())
}

/// Runs `program`, a build of this benchmark, and returns the name, the time and the checksum of
/// each measurement.
fn rows(program: &Path) -> anyhow::Result<Vec<(String, f64, f64)>> {
    let output = Command::new(program).output().with_context(|| program.display().to_string())?;
    ensure!(
        output.status.success(),
        "{}: {}",
        program.display(),
        String::from_utf8_lossy(&output.stderr)
    );
    let row = |line: &str| {
        let [name, time, result] = *line.split('\t').collect::<Vec<&str>>() else { return None };
        Some((name.to_owned(), time.parse().ok()?, result.parse().ok()?))
    };
    let rows = String::from_utf8_lossy(&output.stdout).lines().map(row).collect::<Option<_>>();
    rows.with_context(|| format!("{} is no build of this benchmark", program.display()))
}

fn compare(other: &Path) -> anyhow::Result<()> {
    let own = env::current_exe()?;
    let turns =
        (0..TURNS).map(|_| Ok([rows(&own)?, rows(other)?])).collect::<anyhow::Result<Vec<_>>>()?;
    let [ours, theirs] = &turns[0];
    ensure!(
        ours.len() == theirs.len(),
        "the two measure different things; build both from one file"
    );
    println!("| work | this release | the other | ratio |");
    for (index, ((name, _, result), (_, _, expected))) in ours.iter().zip(theirs).enumerate() {
        ensure!(
            (result - expected).abs() <= 1e-6 * expected.abs(),
            "{name}: {result} here, {expected} there"
        );
        let [here, there] =
            [0, 1].map(|side| middle(turns.iter().map(|turn| turn[side][index].1).collect()));
        println!("| {name} | {here:.4} | {there:.4} | {:.3} |", here / there);
    }
    Ok(())
}

fn main() -> ExitCode {
    cuport_sample::run(|_| {
        match env::args_os().nth(1) {
            Some(other) => compare(other.as_ref())?,
            None => measure_all(&Gpu::open()?)?,
        }
        Ok(ExitCode::SUCCESS)
    })
}
