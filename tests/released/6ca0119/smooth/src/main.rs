//! The port's command: the arguments and output of `smooth-legacy`.
#![forbid(unsafe_code)]

use std::process::ExitCode;

use clap::Parser;
use cuport_sample::Backend;

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    /// Where to run
    #[arg(long, default_value = "auto")]
    backend: Backend,
    /// As for the legacy program
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

fn main() -> ExitCode {
    cuport_sample::command(|Arguments { backend, arguments }, out| {
        smooth::run(backend.open()?.as_ref(), &arguments, out)?;
        Ok(ExitCode::SUCCESS)
    })
}
