//! A port's `main`: its output, its errors and its exit status.

use std::io::{self, Write};
use std::process::ExitCode;

use cuport_device::Error;

/// The exit statuses that the `cuport` command also uses.
const FAULT: u8 = 86;
const SETUP_FAILED: u8 = 125;

/// Runs `body`. If it fails, prints the error and returns the exit status that `status` picks for
/// it.
fn reported(
    body: impl FnOnce(&mut dyn Write) -> anyhow::Result<ExitCode>,
    status: fn(&anyhow::Error) -> u8,
) -> ExitCode {
    cuport_device::__private::open_recording();
    let mut out = cuport_device::__private::Output;
    body(&mut out).and_then(|status| Ok(out.flush().map(|()| status)?)).unwrap_or_else(|error| {
        let kind = error.downcast_ref().map(io::Error::kind);
        if kind != Some(io::ErrorKind::BrokenPipe) {
            eprintln!("error: {error:#}");
        }
        ExitCode::from(status(&error))
    })
}

/// Runs the body of a port's `main`, which prints to the writer it is given.
///
/// An error is printed, and gives the exit status 2, because some legacy programs exit with 1 on
/// success.
pub fn run(body: impl FnOnce(&mut dyn Write) -> anyhow::Result<ExitCode>) -> ExitCode {
    reported(body, |_| 2)
}

/// As [`run`], but also parses the arguments, and uses the exit statuses of `cuport`: 86 if a
/// kernel has failed, and 125 for wrong arguments and any other error.
pub fn command<A: clap::Parser>(
    body: impl FnOnce(A, &mut dyn Write) -> anyhow::Result<ExitCode>,
) -> ExitCode {
    match A::try_parse() {
        Ok(arguments) => reported(
            |out| body(arguments, out),
            |error| match error.downcast_ref() {
                Some(Error::Panic(_) | Error::Kernel { .. }) => FAULT,
                _ => SETUP_FAILED,
            },
        ),
        Err(message) => {
            let _ = message.print();
            ExitCode::from(if message.use_stderr() { SETUP_FAILED } else { 0 })
        }
    }
}
