//! The port's command: the arguments and output of `SAMPLE_NAME-legacy`.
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
    let Arguments { backend, arguments } = Arguments::parse();
    cuport_sample::run(|out| {
        SAMPLE_CRATE::run(backend.open()?.as_ref(), &arguments, out)?;
        Ok(ExitCode::SUCCESS)
    })
}
