//! Times the port's deep copy against the usual idiom, which allocates and copies each struct's
//! array separately and then patches the struct's pointer.

use anyhow::ensure;
use cuport_device::Gpu;
use dummy_array::Dummy;

use crate::{median, peers};

pub(crate) fn run(gpu: &Gpu) -> anyhow::Result<()> {
    println!("| structs of 64 doubles | port | ns a struct | usual idiom | ratio |");
    for count in [1000, 100_000, 1_000_000] {
        let structs: Vec<Dummy> =
            (0..count).map(|i| Dummy { arr: (i..i + 64).map(f64::from).collect() }).collect();
        ensure!(gpu.upload_slice(&structs)?.download()? == structs, "the deep copy is wrong");
        // The copies are kept so that freeing is not timed, just as it is not for the usual idiom.
        let mut copies = Vec::new();
        let port = median(7, || Ok(gpu.upload_slice(&structs).map(|copy| copies.push(copy))?))?;
        print!("| {count} | {port:.2} | {:.0} |", port * 1e6 / f64::from(count));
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
