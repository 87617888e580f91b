//! What a build script needs to run a cargo of its own. It uses only what Cargo documents, and so
//! assumes nothing about the folders around `OUT_DIR`.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::installers::output;

/// The cargo that has started this program, or else the one on `PATH`.
pub fn program() -> OsString {
    env::var_os("CARGO").unwrap_or("cargo".into())
}

/// Keeps the outer build's profile, unstable features and clippy from the inner build `cargo`.
pub fn isolate(cargo: &mut Command) {
    for (name, _) in env::vars_os() {
        let starts = |start: &str| name.as_encoded_bytes().starts_with(start.as_bytes());
        if starts("CARGO_PROFILE_") || starts("CARGO_UNSTABLE_") {
            cargo.env_remove(name);
        }
    }
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
}

/// What `cargo metadata` says of the package in the current folder, which is where cargo runs a
/// build script.
pub struct Metadata(Value);

impl Metadata {
    /// Asks cargo. It says nothing of a package that `cargo vendor` has put inside a workspace.
    pub fn read() -> Self {
        let mut cargo = Command::new(program());
        let text = output(cargo.args(["metadata", "--format-version=1", "--no-deps", "--offline"]));
        Self(text.ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default())
    }

    /// The workspace's `Cargo.toml`.
    pub fn workspace_manifest(&self) -> Option<PathBuf> {
        Some(Path::new(self.0["workspace_root"].as_str()?).join("Cargo.toml"))
    }

    /// The root file of each crate of the package `name`, starting with that of its library.
    pub fn crate_roots(&self, name: &str) -> Vec<PathBuf> {
        let packages = self.0["packages"].as_array().into_iter().flatten();
        let own = packages.filter(|package| package["name"] == name);
        let mut targets = Vec::from_iter(own.filter_map(|own| own["targets"].as_array()).flatten());
        let others = ["bin", "example", "test", "bench", "custom-build"];
        targets.sort_by_key(|target| others.iter().position(|kind| target["kind"][0] == *kind));
        targets.iter().filter_map(|target| Some(target["src_path"].as_str()?.into())).collect()
    }

    /// A folder for an inner build that all packages and profiles share: the workspace's build
    /// folder, if `out`, the script's `OUT_DIR`, lies in it. It does not if the package is built
    /// for another workspace or with `--target-dir`. The folder is then `out` itself.
    pub fn shared_folder<'a>(&'a self, out: &'a Path) -> &'a Path {
        let build = self.0["build_directory"].as_str().map(Path::new);
        build.filter(|build| out.starts_with(build)).unwrap_or(out)
    }
}
