//! Links the peers in, so that they work on the same memory as the ports, and builds the timer of kernels.

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

use cuport_toolkit::{Install, Toolkit};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=peers.cu");
    println!("cargo::rerun-if-changed=timer.c");
    cuport_build::Sample::default().kernels("kernels").build();
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    if !Command::new("cc")
        .args(["-shared", "-fPIC", "timer.c", "-ldl", "-o"])
        .arg(out.join("timer.so"))
        .status()?
        .success()
    {
        return Err("timer.c did not build".into());
    }
    // Clippy links nothing.
    if cfg!(clippy) {
        return Ok(());
    }
    let install = Install::Announced(&|note| println!("cargo::warning={note}"));
    let toolkit = Toolkit::find(install)?;
    let object = out.join("peers.o");
    // CUB is tuned by the architecture that it is compiled for, so it gets Hopper's.
    let mut nvcc = Command::new(toolkit.nvcc());
    nvcc.args(
        "-c -O3 -Xcompiler=-fopenmp -gencode=arch=compute_90,code=compute_90 peers.cu -o"
            .split(' '),
    )
    .arg(&object);
    if !nvcc.arg("-ccbin").arg(toolkit.host_compiler(install)?).status()?.success() {
        return Err("peers.cu did not build".into());
    }
    for argument in [object.into(), "-lgomp".into()].into_iter().chain(toolkit.link_arguments()) {
        println!("cargo::rustc-link-arg={}", argument.display());
    }
    Ok(())
}
