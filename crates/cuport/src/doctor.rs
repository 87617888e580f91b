//! `cuport doctor`: a line for each thing that builds and runs depend on. It installs nothing.

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, bail, ensure};
use cuport_legacy::Tools;
use cuport_matrix::usable_gpu;
use cuport_preload::Emulation;
use cuport_toolkit::{Error, GpuRust, Install, Toolkit, store};

/// It uses cuport's headers, the C++ library and a kernel, and prints 42.
const PROGRAM: &str = r#"#include <cutil_inline.h>
#include <iostream>
__global__ void answer(int *value) { *value = 42; }
int main() {
    int value = 0, *there;
    cutilSafeCall(cudaMalloc(&there, sizeof value));
    answer<<<1, 1>>>(there);
    cutilSafeCall(cudaMemcpy(&value, there, sizeof value, cudaMemcpyDeviceToHost));
    std::cout << value;
}
"#;

/// Builds [`PROGRAM`], and runs it on the emulator, and on the GPU if there is one.
fn try_program(toolkit: &Toolkit, has_gpu: bool) -> anyhow::Result<String> {
    let (tools, folder) = (Tools::new(toolkit, &store::cache()?)?, tempfile::tempdir()?);
    store::write(&folder.path().join("test.cu"), PROGRAM.as_bytes())?;
    let mut nvcc = Command::new(tools.nvcc());
    tools.apply(nvcc.current_dir(&folder).args(["test.cu", "-o", "test"]));
    let built = nvcc.output().context("cannot start nvcc")?;
    if !built.status.success() {
        let said = String::from_utf8_lossy(&built.stderr);
        let cause = said.lines().find(|line| line.contains("error")).unwrap_or(said.trim());
        bail!(
            "does not build ({cause}); set CXX to another compiler, or CUDA_HOME to another toolkit"
        );
    }
    let run = |place: &str, emulation: Option<Emulation>| {
        let mut program = Command::new(folder.path().join("test"));
        emulation.iter().for_each(|emulation| emulation.apply(&mut program));
        let ran = program.output().context("does not start; set TMPDIR to another folder")?;
        let said = String::from_utf8_lossy(&ran.stderr);
        ensure!(
            ran.stdout == b"42",
            "builds, but fails on {place} ({}): {}",
            ran.status,
            said.trim()
        );
        Ok(())
    };
    run("the emulator", Some(Emulation::new()?))?;
    has_gpu.then(|| run("the GPU", None)).transpose()?;
    Ok(format!("builds, and runs on the emulator{}", if has_gpu { " and on the GPU" } else { "" }))
}

pub(crate) fn run() -> ExitCode {
    let shown = |found: Result<PathBuf, Error>| {
        found.map(|path| path.display().to_string()).map_err(|error| error.to_string())
    };
    let (toolkit, gpu) = (Toolkit::find(Install::Never), usable_gpu());
    let compiler = match &toolkit {
        Ok(toolkit) => toolkit.host_compiler(Install::Never),
        Err(_) => cuport_toolkit::host_compilers().next().ok_or(Error::NoHostCompiler),
    };
    let program = match (&toolkit, &compiler) {
        (Ok(toolkit), Ok(_)) => {
            try_program(toolkit, gpu.is_ok()).map_err(|cause| ("failed", format!("{cause:#}")))
        }
        _ => Err(("not run", "it needs the compiler and the toolkit".into())),
    };
    let toolkit = toolkit.map(|found| format!("{} ({})", found.nvcc().display(), found.version()));
    let missing = |mend: String| ("missing", mend);
    let required = [
        ("C++ compiler", shown(compiler).map_err(missing)),
        ("CUDA toolkit", toolkit.map_err(|error| missing(error.to_string()))),
        ("libclang", shown(cuport_toolkit::libclang(Install::Never)).map_err(missing)),
        ("cache", shown(store::cache()).map_err(missing)),
        ("test program", program),
    ];
    let optional = [
        ("pip", shown(cuport_toolkit::python()), "only `cuport setup` needs it"),
        (
            "Rust for GPU",
            GpuRust::find().map(|rust| rust.to_string()).map_err(|error| error.to_string()),
            "until then Rust kernels run only on the CPU",
        ),
        ("GPU", gpu.map_err(|cause| cause.to_string()), "the GPU lanes will not run"),
    ];
    let optional = optional.map(|(name, found, effect)| {
        (name, found.map_err(|cause| ("none", format!("{cause}; {effect}"))))
    });

    let ready = required.iter().all(|(_, found)| found.is_ok());
    for (name, found) in required.into_iter().chain(optional) {
        let (state, text) = found.map_or_else(|lack| lack, |place| ("ok", place));
        println!("{state:<8}{name:<14}{text}");
    }
    if ready { ExitCode::SUCCESS } else { ExitCode::from(crate::SETUP_FAILED) }
}
