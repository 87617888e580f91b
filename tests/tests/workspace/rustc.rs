//! Compiles a snippet against the crates that this test was built with.
//!
//! trybuild does that for the programs in `cuport-device/tests/refused`. It does not suit the
//! declarations of C++ kernels, which are generated and need this crate's build of those kernels.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// What rustc says of a library with this source.
pub(crate) fn errors(source: &str, out_dir: &Path) -> String {
    let (folder, dependencies) =
        (tempfile::tempdir().unwrap(), env::current_exe().unwrap().with_file_name(""));
    fs::write(folder.path().join("a.rs"), source).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.current_dir(&folder).env("OUT_DIR", out_dir);
    rustc.args(["--edition=2024", "--crate-type=lib", "--allow=warnings", "a.rs", "-L"]);
    rustc.arg(&dependencies);
    for name in ["cuport_device", "cuport_kernel"] {
        let libraries = fs::read_dir(&dependencies).unwrap().map(|entry| entry.unwrap().path());
        let newest = libraries
            .filter(|path| {
                path.to_string_lossy().contains(&format!("lib{name}-"))
                    && path.extension().unwrap() == "rlib"
            })
            .max_by_key(|path| path.metadata().unwrap().modified().unwrap());
        rustc.arg(format!("--extern={name}={}", newest.unwrap().display()));
    }
    String::from_utf8(rustc.output().unwrap().stderr).unwrap()
}
