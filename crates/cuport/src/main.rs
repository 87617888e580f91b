//! The `cuport` command.
#![forbid(unsafe_code)]

mod doctor;

use std::process::ExitCode;

use clap::Parser;
use cuport_toolkit::{Install, Toolkit};

/// The exit status when building or set-up failed.
const SETUP_FAILED: u8 = 125;

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Say which tools were found and which are missing
    Doctor,
    /// Install the pinned nvcc and libclang into the user's cache, unless others are named
    Setup,
}

fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(SETUP_FAILED)
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Doctor => Ok(doctor::run()),
        Command::Setup => {
            Toolkit::find(Install::ALOUD)?;
            cuport_toolkit::libclang(Install::ALOUD)?;
            Ok(doctor::run())
        }
    }
}
