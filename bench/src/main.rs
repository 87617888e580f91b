//! Times the ports against their peers, which are other implementations of the same work, in one
//! run. Results are checked before anything is timed.

mod deep;
mod peers;
mod reduce;
mod scalar;
mod tree;

use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, ValueEnum};
use cuport_device::Gpu;

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Arguments {
    /// What to measure [default: all]
    parts: Vec<Part>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Part {
    Deep,
    Reduce,
    /// More than 2^31 items; needs 20 GB on the GPU
    ReduceHuge,
    ReduceCpu,
    Tree,
    TreeCpu,
}

/// The median of `rounds` runs, in milliseconds, after one to warm up.
fn median(rounds: usize, mut work: impl FnMut() -> anyhow::Result<()>) -> anyhow::Result<f64> {
    work()?;
    let timed = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64() * 1e3)
    };
    let mut times = (0..rounds).map(timed).collect::<anyhow::Result<Vec<f64>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[rounds / 2])
}

fn main() -> ExitCode {
    let Arguments { parts } = Arguments::parse();
    cuport_sample::run(|_| {
        let gpu = Gpu::open().ok();
        let name = gpu.as_ref().map_or(Ok("no GPU".into()), Gpu::name)?;
        println!("{name}, {} CPU threads. Times are medians, in ms.", rayon::current_num_threads());
        for &part in if parts.is_empty() { Part::value_variants() } else { &parts } {
            println!("\n{part:?}");
            match (part, &gpu) {
                (Part::ReduceCpu, _) => reduce::on_cpu()?,
                (Part::TreeCpu, _) => tree::on_cpu()?,
                (_, None) => println!("not run: no GPU"),
                (Part::Deep, Some(gpu)) => deep::run(gpu)?,
                (Part::Reduce, Some(gpu)) => reduce::on_gpu(gpu)?,
                (Part::ReduceHuge, Some(gpu)) => reduce::huge(gpu)?,
                (Part::Tree, Some(gpu)) => tree::on_gpu(gpu)?,
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}
