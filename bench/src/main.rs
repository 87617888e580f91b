//! Times the ports against their peers, which are other implementations of the same work, in one
//! run. Results are checked before anything is timed.

mod deep;
mod drafts;
mod drafts_on_cpu;
#[allow(unreachable_pub)]
mod kernels;
mod opencl;
mod peers;
mod programs;
mod reduce;
mod scalar;
mod tree;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, ValueEnum};
use cuport_device::Gpu;

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Arguments {
    /// What to measure [default: all]
    parts: Vec<Part>,
    /// The folder of the programs for `kernels` and `programs`, with their list in programs.toml
    #[arg(long, value_name = "FOLDER")]
    programs: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Part {
    /// The kernels of drafted programs against their originals
    Kernels,
    /// Those programs as a whole
    Programs,
    /// Drafted kernels on the CPU against PoCL
    KernelsCpu,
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
    let Arguments { parts, programs: folder } = Arguments::parse();
    cuport_sample::run(|_| {
        let programs = folder.as_deref().map(programs::read).transpose()?.unwrap_or_default();
        let gpu = Gpu::open().ok();
        let name = gpu.as_ref().map_or(Ok("no GPU".into()), Gpu::name)?;
        println!("{name}, {} CPU threads. Times are medians, in ms.", rayon::current_num_threads());
        for &part in if parts.is_empty() { Part::value_variants() } else { &parts } {
            println!("\n{part:?}");
            match (part, &gpu) {
                (Part::KernelsCpu, _) => drafts_on_cpu::run()?,
                (Part::ReduceCpu, _) => reduce::on_cpu()?,
                (Part::TreeCpu, _) => tree::on_cpu()?,
                (_, None) => println!("not run: no GPU"),
                (Part::Kernels | Part::Programs, _) if programs.is_empty() => {
                    println!("not run: no `--programs`")
                }
                (Part::Kernels, _) => drafts::kernels(&programs)?,
                (Part::Programs, _) => drafts::whole(&programs)?,
                (Part::Deep, Some(gpu)) => deep::run(gpu)?,
                (Part::Reduce, Some(gpu)) => reduce::on_gpu(gpu)?,
                (Part::ReduceHuge, Some(gpu)) => reduce::huge(gpu)?,
                (Part::Tree, Some(gpu)) => tree::on_gpu(gpu, folder.as_deref())?,
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}
