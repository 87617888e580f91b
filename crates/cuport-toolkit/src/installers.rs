//! Runs the package managers that install compilers, and keeps their reasons for failing.

use std::path::Path;
use std::process::{Command, Stdio};

/// Runs `command` and returns its output. If it fails, returns the first line of stderr that
/// mentions an error, or else the last line.
pub(crate) fn output(command: &mut Command) -> Result<String, String> {
    let ran = command.stdin(Stdio::null()).output().map_err(|error| error.to_string())?;
    if ran.status.success() {
        return Ok(String::from_utf8_lossy(&ran.stdout).trim_end().to_owned());
    }
    let text = String::from_utf8_lossy(&ran.stderr);
    let reason = text.lines().find(|line| line.contains("error")).or(text.lines().last());
    Err(reason.map_or(ran.status.to_string(), |line| line.trim().to_owned()))
}

/// The attempts to install one thing. Each entry is an installer's name and why it failed.
#[derive(Default)]
pub(crate) struct Attempts(Vec<String>);

impl Attempts {
    /// Runs `installer`, unless the machine lacks it. Returns whether it has made the file `wanted`.
    pub(crate) fn run(&mut self, installer: &mut Command, wanted: &Path) -> bool {
        if which::which(installer.get_program()).is_err() {
            return false;
        }
        let reason = match output(installer) {
            Ok(_) if wanted.is_file() => return true,
            Ok(_) => format!("it made no {}", wanted.display()),
            Err(reason) => reason,
        };
        self.0.push(format!("{}: {reason}", installer.get_program().display()));
        false
    }

    /// Installs conda-forge's `packages` into the new folder `prefix`. Returns whether that has
    /// made the file `wanted` there. `packages` may start with options.
    pub(crate) fn conda(&mut self, prefix: &Path, packages: &[String], wanted: &str) -> bool {
        ["micromamba", "mamba", "conda"].into_iter().any(|name| {
            let mut conda = Command::new(name);
            conda.args(["create", "--yes", "--quiet", "--override-channels"]);
            conda.args(["--channel=conda-forge", "--prefix"]).arg(prefix).args(packages);
            self.run(&mut conda, &prefix.join(wanted))
        })
    }

    /// Why the attempts failed, or `otherwise` if there was no installer to try.
    pub(crate) fn reasons(self, otherwise: &str) -> String {
        if self.0.is_empty() { otherwise.into() } else { self.0.join("; ") }
    }
}
