//! Compiles a snippet against `cuport-device` and `cuport-kernel`.
//!
//! trybuild does that for the programs in `cuport-device/tests/refused`. It does not suit the
//! declarations of C++ kernels, which are generated and need this crate's build of those kernels.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use cargo_metadata::Message;

/// rustc's flags for the two crates and all that they depend on. Only cargo knows where those are.
static LIBRARIES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    let built =
        cargo.args(["build", "--package=cuport-device", "--message-format=json"]).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let mut flags = Vec::new();
    for message in Message::parse_stream(&built.stdout[..]) {
        let Message::CompilerArtifact(artifact) = message.unwrap() else { continue };
        let name = artifact.target.name;
        for file in artifact.filenames {
            flags.push(format!("-Ldependency={}", file.with_file_name("")));
            let is_wanted = ["cuport_device", "cuport_kernel"].contains(&&*name);
            flags.extend(is_wanted.then(|| format!("--extern={name}={file}")));
        }
    }
    flags
});

/// What rustc says of a library with this source.
pub(crate) fn errors(source: &str, out_dir: &Path) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.rs"), source).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.current_dir(&folder).env("OUT_DIR", out_dir).args(&*LIBRARIES);
    rustc.args(["--edition=2024", "--crate-type=lib", "--allow=warnings", "a.rs"]);
    String::from_utf8(rustc.output().unwrap().stderr).unwrap()
}
