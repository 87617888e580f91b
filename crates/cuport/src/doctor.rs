//! `cuport doctor`: a line for each thing that builds and runs depend on. It installs nothing.

use std::path::PathBuf;
use std::process::ExitCode;

use cuport_matrix::usable_gpu;
use cuport_toolkit::{Error, GpuCore, Install, Toolkit};

pub(crate) fn run() -> ExitCode {
    let shown = |found: Result<PathBuf, Error>| found.map(|path| path.display().to_string());
    let toolkit = Toolkit::find(Install::Never)
        .map(|found| format!("{} ({})", found.nvcc().display(), found.version()));
    let required = [
        ("C++ compiler", shown(cuport_toolkit::host_compiler())),
        ("CUDA toolkit", toolkit),
        ("libclang", shown(cuport_toolkit::libclang(Install::Never))),
        ("cache", shown(cuport_toolkit::store::cache())),
    ];
    let optional = [
        (
            "pip",
            shown(cuport_toolkit::python())
                .map_err(|e| format!("{e}; only `cuport setup` needs it")),
        ),
        (
            "Rust for GPU",
            GpuCore::find()
                .map(|core| core.to_string())
                .map_err(|e| format!("{e}; until then Rust kernels run only on the CPU")),
        ),
        ("GPU", usable_gpu().map_err(|cause| format!("{cause}; the GPU lanes will not run"))),
    ];

    let ready = required.iter().all(|(_, found)| found.is_ok());
    let required =
        required.map(|(name, found)| (name, found.map_err(|e| e.to_string()), "missing"));
    for (name, found, lack) in
        required.into_iter().chain(optional.map(|(name, found)| (name, found, "none")))
    {
        match found {
            Ok(place) => println!("{:<8}{name:<14}{place}", "ok"),
            Err(mend) => println!("{lack:<8}{name:<14}{mend}"),
        }
    }
    if ready { ExitCode::SUCCESS } else { ExitCode::from(crate::SETUP_FAILED) }
}
