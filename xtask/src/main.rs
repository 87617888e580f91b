//! The workspace's tasks, run as `cargo xtask`. This file parses the arguments and leaves the work
//! to library crates and to cargo.
#![forbid(unsafe_code)]

mod bench;
mod mutate;

use std::env;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::Parser;
use cuport_matrix::{Bundle, Matrix, Profile, Review, RunBundle};
use cuport_toolkit::{GpuRust, Install, Toolkit};

const MATRIX: &str = "cargo xtask test-matrix";

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "The tasks of the cuport workspace")]
enum Task {
    TestMatrix(Matrix),
    /// Run the workspace's tests, then the matrix
    Test {
        /// Also those that need cmake, gfortran, scons, freeglut, GLEW, Mesa and Xvfb
        #[arg(long)]
        with_packages: bool,
        /// Also the tests that are too long for CI
        #[arg(long)]
        long: bool,
    },
    Review(Review),
    /// Time the ports against their peers, and the emulator against scalar C++
    Bench {
        /// Only these: kernels, programs, kernels-cpu, deep, reduce, reduce-huge, reduce-cpu, tree, tree-cpu, emulator
        parts: Vec<String>,
        /// The folder of the programs for `kernels` and `programs`, with their list in programs.toml
        #[arg(long, value_name = "FOLDER")]
        programs: Option<PathBuf>,
    },
    Mutate(mutate::Mutate),
    /// Draft generated kernels, and replay them on the emulator and the CPU
    RandomKernels {
        /// How many seeds to try; each gives 100 kernels
        #[arg(long, default_value_t = 100)]
        seeds: u32,
        #[arg(long, default_value_t = 1)]
        first_seed: u32,
    },
    Bundle(Bundle),
    #[command(hide = true)]
    RunBundle(RunBundle),
    /// Say which tools were found and which are missing
    Doctor,
}

fn main() -> ExitCode {
    match Task::try_parse().map(run) {
        Ok(Ok(status)) => return status,
        Ok(Err(error)) => eprintln!("error: {error:#}"),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(message) => drop(message.print()),
    }
    ExitCode::from(125)
}

fn run(task: Task) -> anyhow::Result<ExitCode> {
    Ok(match task {
        Task::TestMatrix(matrix) => matrix.run(MATRIX, "cargo xtask review", Profile::Dev)?,
        Task::Test { with_packages, long } => {
            Toolkit::find(Install::ALOUD)?.host_compiler(Install::ALOUD)?;
            cuport_toolkit::libclang(Install::ALOUD)?;
            GpuRust::obtain(Install::ALOUD)?;
            // The tests that build a project wait for cargo's lock. Further threads keep the cores
            // busy meanwhile.
            let threads = (std::thread::available_parallelism()?.get() + 3).to_string();
            let mut test = vec!["test", "--workspace", "--", "--test-threads", &threads];
            let mut status = cargo(&test)?;
            if (with_packages || long) && status == ExitCode::SUCCESS {
                test.push("--ignored");
                test.extend(
                    ["builds::", "exports::", "inherited::", "window::"]
                        .iter()
                        .filter(|_| with_packages),
                );
                test.extend(
                    [
                        "constructs::",
                        "drafted_ports::",
                        "drafts::",
                        "findings::",
                        "machine_code::",
                        "mutation::",
                    ]
                    .iter()
                    .filter(|_| long),
                );
                status = cargo(&test)?;
            }
            match status {
                ExitCode::SUCCESS => {
                    run(Task::parse_from(["xtask", "test-matrix", "--require-ptx"]))?
                }
                failure => failure,
            }
        }
        Task::Mutate(mutate) => mutate.run()?,
        Task::RandomKernels { seeds, first_seed } => {
            for seed in (first_seed..=u32::MAX).take(seeds as usize) {
                let mut test = cargo_command(&["test", "-q", "-p", "cuport", "--test", "command"]);
                test.args(["--", "--ignored", "random_kernels_replay_equal"]);
                let passed = test.env("CUPORT_SEED", seed.to_string()).status()?.success();
                anyhow::ensure!(passed, "the kernels of seed {seed} have failed");
            }
            ExitCode::SUCCESS
        }
        Task::Review(review) => review.run()?,
        // Benchmarks need optimised programs, and a bundle contains this xtask binary. So a debug
        // build of xtask runs itself again with `--release`.
        Task::Bench { .. } | Task::Bundle(_) if cfg!(debug_assertions) => {
            let mut optimised =
                cargo_command(&["run", "--quiet", "--release", "--package=xtask", "--"]);
            return Err(optimised.args(env::args_os().skip(1)).exec().into());
        }
        Task::Bench { parts, programs } => bench::run(parts, programs)?,
        Task::Bundle(bundle) => bundle.run(MATRIX, &bench::build()?)?,
        Task::RunBundle(bundle) => bundle.run()?,
        Task::Doctor => cargo(&["run", "--quiet", "--package", "cuport", "doctor"])?,
    })
}

fn cargo_command(arguments: &[&str]) -> Command {
    let mut cargo = Command::new(cuport_toolkit::cargo::program());
    cargo.args(arguments);
    cargo
}

fn cargo(arguments: &[&str]) -> anyhow::Result<ExitCode> {
    let passed = cargo_command(arguments).status()?.success();
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
