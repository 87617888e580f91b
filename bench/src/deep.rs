//! Times the port's deep copy against the usual idiom, which allocates and copies each struct's
//! array separately and then patches the struct's pointer. The limit is a copy of the same bytes from
//! one pinned array.

use anyhow::ensure;
use cuport_device::Gpu;
use dummy_array::Dummy;

use crate::{median, peers};

const ROUNDS: usize = 21;

/// Times one copy from pinned memory of the doubles and the pointers of `count` structs.
fn pinned_copy(gpu: &Gpu, count: usize) -> anyhow::Result<f64> {
    let (from, mut to) = (gpu.pinned::<u64>(65 * count)?, gpu.zeros::<u64>(65 * count)?);
    median(ROUNDS, || {
        gpu.stream().memcpy_htod(&from[..], &mut to.view_mut())?;
        Ok(gpu.stream().synchronize()?)
    })
}

pub(crate) fn run(gpu: &Gpu) -> anyhow::Result<()> {
    println!("| structs of 64 doubles | port | pinned copy | ratio | usual idiom | ratio |");
    for count in [1000, 100_000, 1_000_000] {
        let structs: Vec<Dummy> =
            (0..count).map(|i| Dummy { arr: (i..i + 64).map(f64::from).collect() }).collect();
        ensure!(gpu.upload_slice(&structs)?.download()? == structs, "the deep copy is wrong");
        // The copies are kept so that freeing is not timed, just as it is not for the usual idiom.
        let mut copies = Vec::new();
        let port =
            median(ROUNDS, || Ok(gpu.upload_slice(&structs).map(|copy| copies.push(copy))?))?;
        let pinned = pinned_copy(gpu, structs.len())?;
        print!("| {count} | {port:.2} | {pinned:.2} | {:.1}x |", port / pinned);
        if count > 100_000 {
            println!(" not run | |");
            continue;
        }
        let mut usual = [
            peers::deep_copy(gpu, &structs)?,
            peers::deep_copy(gpu, &structs)?,
            peers::deep_copy(gpu, &structs)?,
        ];
        usual.sort_by(f64::total_cmp);
        println!(" {:.1} | {:.0}x |", usual[1], usual[1] / port);
    }
    Ok(())
}
