//! Tests of the workspace as a whole, in one binary so that it is linked once.

mod declarations;
mod device;
mod instructions;
mod kernels;
mod ports;
mod rustc;
mod snapshots;

use std::process::Command;
use std::{env, thread};

use cuport_device::Gpu;
use cuport_finding::journal::Report;
use cuport_preload::Emulation;

/// Runs the calling test again in a child process on the emulator, and returns the emulator's
/// report. Only the child runs `body`, and there the result is `None`.
///
/// With `CUPORT_TEST_DEVICE=1`, there is no child, and `body` runs on whichever driver the machine
/// has. Run one test at a time then, since a kernel that faults ends CUDA for its whole process.
fn emulated(body: impl FnOnce(&Gpu)) -> Option<Report> {
    if env::var_os("CUPORT_TEST_DEVICE").is_some() {
        body(&Gpu::open().unwrap());
        return None;
    }
    let mut emulation = Emulation::new().unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    emulation.on_error = cuport_finding::journal::OnError::KeepGoing;
    emulation.apply(
        command.args(["--exact", thread::current().name().unwrap()]).env("CUPORT_TEST_DEVICE", "1"),
    );
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(text.contains("ok. 1 passed"), "{text}");
    Some(emulation.report())
}

/// As [`on_device`], but runs `body` twice: with a struct's inner arrays apart, as the emulator
/// gets them, and side by side, as a real GPU does.
fn on_each_layout(body: impl Fn(&Gpu)) {
    on_device(|gpu| [gpu, &gpu.packed()].into_iter().for_each(&body));
}

/// As [`on_device`], but runs `body` on the CPU first.
fn everywhere(body: impl Fn(&Gpu)) {
    on_device(|gpu| [&Gpu::cpu(), gpu].into_iter().for_each(&body));
}

/// As [`emulated`], and asserts that the emulator finds nothing.
fn on_device(body: impl FnOnce(&Gpu)) {
    assert_eq!(emulated(body).unwrap_or_default(), Report::default());
}
