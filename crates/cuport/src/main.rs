//! The `cuport` command.
#![forbid(unsafe_code)]

mod binary;
mod compile;
mod doctor;
mod draft;
mod kept;
mod launch;
mod new;
mod replay;
mod run;
mod vendor;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use cuport_matrix::{Bundle, Matrix, Profile, Review, RunBundle};
use cuport_toolkit::{GpuRust, Install, Toolkit};

/// The exit status when the arguments are wrong, or building or set-up failed.
const SETUP_FAILED: u8 = 125;
const MATRIX: &str = "cuport matrix";

#[derive(Parser)]
#[command(version, about)]
enum Command {
    Run(run::Run),
    Exec(run::Exec),
    New(new::New),
    Update(vendor::Update),
    Draft(draft::Draft),
    Replay(replay::Replay),
    Matrix(Matrix),
    Review(Review),
    Bundle(Bundle),
    #[command(hide = true)]
    RunBundle(RunBundle),
    /// Give the usual causes of a finding or of a CUDA error
    Explain {
        /// A finding's kind, or an error's name, or its number today or before CUDA 10.1
        #[arg(required = true)]
        code: Vec<String>,
    },
    /// Say which tools were found and which are missing, and try them on a small program
    Doctor,
    /// Install what is missing of nvcc, a compiler that it takes, libclang and the Rust for kernels
    Setup,
}

fn main() -> ExitCode {
    cuport_legacy::stand_in();
    match Command::try_parse().map(run) {
        Ok(Ok(status)) => return status,
        Ok(Err(error)) => eprintln!("error: {error:#}"),
        // clap returns `--help` and `--version` as errors, but they exit with success.
        Err(message) if !message.use_stderr() => message.exit(),
        Err(message) => drop(message.print()),
    }
    ExitCode::from(SETUP_FAILED)
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Run(command) => command.run(),
        Command::Exec(command) => command.run(),
        Command::New(command) => command.run(),
        Command::Update(command) => command.run(),
        Command::Draft(command) => command.run(),
        Command::Replay(command) => command.run(),
        Command::Matrix(matrix) => Ok(matrix.run(MATRIX, "cuport review", Profile::Release)?),
        Command::Review(review) => Ok(review.run()?),
        Command::Bundle(bundle) => Ok(bundle.run(MATRIX, &[])?),
        Command::RunBundle(bundle) => Ok(bundle.run()?),
        Command::Explain { code } => {
            let text = cuport_finding::explain(&code.join(" ")).map_err(anyhow::Error::msg)?;
            // A reader such as `head` may close the pipe early, which is not an error.
            let _ = io::stdout().write_all(text.as_bytes());
            Ok(ExitCode::SUCCESS)
        }
        Command::Doctor => Ok(doctor::run()),
        Command::Setup => {
            Toolkit::find(Install::ALOUD)?.host_compiler(Install::ALOUD)?;
            cuport_toolkit::libclang(Install::ALOUD)?;
            // Only Rust kernels need this, so set-up does not fail without it.
            if let Err(missing) = GpuRust::obtain(Install::ALOUD) {
                eprintln!("cuport: {missing}");
            }
            Ok(doctor::run())
        }
    }
}
