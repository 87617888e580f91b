//! Kernels in Rust. Each runs on the CPU and on the emulator, or on a GPU; see [`crate::emulated`].

mod failing;
mod maths;
mod memory;
mod nested;
mod refused;
mod threads;

use std::fs;
use std::process::Command;

use cuport_device::{Device, Error, Flat, Gpu};
use cuport_toolkit::{Install, Toolkit};

/// Passes `launch` a device array of `count` zeros, and returns the array's contents afterwards.
#[track_caller]
fn written<T: Flat>(
    gpu: &Gpu,
    count: usize,
    launch: impl FnOnce(&mut Device<[T]>) -> Result<(), Error>,
) -> Vec<T> {
    let mut out = gpu.zeros(count).unwrap();
    launch(&mut out).unwrap();
    out.download().unwrap()
}

/// The number of the line of `source` that ends with the comment `mark`.
fn marked(source: &str, mark: &str) -> u32 {
    source.lines().position(|line| line.ends_with(&format!(" // {mark}"))).unwrap() as u32 + 1
}

/// Only ptxas can check this: the emulator accepts some PTX that a driver would refuse, and never
/// counts registers.
#[test]
fn nvidia_s_assembler_takes_every_kernel_and_checks_cost_no_occupancy() {
    let ptxas = Toolkit::find(Install::Never).unwrap().nvcc().with_file_name("ptxas");
    let (scratch, mut simple) = (tempfile::tempdir().unwrap(), 0);
    for file in fs::read_dir(concat!(env!("OUT_DIR"), "/rust-kernels")).unwrap().map(Result::unwrap)
    {
        let mut assemble = Command::new(&ptxas);
        let output = assemble
            .args(["-arch=sm_90", "-v"])
            .arg(file.path())
            .current_dir(&scratch)
            .output()
            .unwrap();
        let (name, said) =
            (file.file_name().into_string().unwrap(), String::from_utf8(output.stderr).unwrap());
        assert!(output.status.success(), "{name}: {said}");
        // With more than 32 registers, a multiprocessor holds fewer threads.
        if ["positions-", "poke-", "transpose-"].iter().any(|start| name.starts_with(start)) {
            let counts = said
                .split("Used ")
                .skip(1)
                .map(|rest| rest.split(' ').next().unwrap().parse::<u32>().unwrap());
            assert!(counts.max().unwrap() <= 32, "{name}: {said}");
            simple += 1;
        }
    }
    assert_eq!(simple, 4);
}
