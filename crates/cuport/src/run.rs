//! `cuport run` and `cuport exec`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{self, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::ensure;
use cuport_legacy::Tools;
use cuport_toolkit::{Install, Toolkit, store};

use crate::binary;
use crate::compile::{self, Built};
use crate::launch::Launch;

/// Build CUDA sources and run them, or run a CUDA binary
#[derive(clap::Args)]
pub(crate) struct Run {
    #[command(flatten)]
    launch: Launch,
    /// Do not optimise, so that every access in the source is made, and checked
    #[arg(short = 'G')]
    debug: bool,
    #[command(flatten)]
    flags: compile::Flags,
    /// The sources of one program, or a binary
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

impl Run {
    pub(crate) fn run(mut self) -> anyhow::Result<ExitCode> {
        for file in &self.files {
            ensure!(
                file.is_file(),
                "there is no file {}; the program's own arguments go after `--`",
                file.display()
            );
        }
        let target = self.launch.target(&self.files, &self.arguments)?;
        self.flags.has_probes = target.is_emulated();
        let (program, name) = match &self.files[..] {
            [file] if !compile::is_source(file) => (path::absolute(file)?, path::absolute(file)?),
            sources => match compile::build(sources, &self.flags, !self.debug)? {
                Built::Needs(library) if target.is_emulated() => return target.refuse(library),
                built => {
                    let (program, headers) = built.program()?;
                    target.spare(&headers)?;
                    // Old programs look for their data beside `argv[0]`, so that is set to a path
                    // beside the first source, and not to the path in the cache.
                    (program, path::absolute(sources[0].with_extension(""))?)
                }
            },
        };
        let needs = binary::needs(&program)?;
        match needs.unsupported() {
            Some(library) if target.is_emulated() => target.refuse(library),
            _ => target.run(Command::new(program).arg0(name).args(self.arguments), &needs),
        }
    }
}

/// Run a command, such as make or cargo test, so that its CUDA programs build and run
#[derive(clap::Args)]
pub(crate) struct Exec {
    #[command(flatten)]
    launch: Launch,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Exec {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        let target = self.launch.target(&[], &self.command)?;
        let mut command = Command::new(&self.command[0]);
        // A command that is given as a path may be a built program that needs no compiler, so a
        // missing toolkit is not installed for it.
        let install = if self.command[0].as_encoded_bytes().contains(&b'/') {
            Install::Never
        } else {
            Install::ALOUD
        };
        match Toolkit::find(install) {
            Ok(toolkit) => Tools::new(&toolkit, &store::cache()?)?.apply(&mut command),
            Err(cuport_toolkit::Error::NotInstalled { .. }) => {}
            Err(error) => return Err(error.into()),
        }
        if target.is_emulated() {
            Tools::add_probes(&mut command);
        }
        let program = cuport_toolkit::program(&self.command[0]);
        let needs = program.and_then(|program| binary::needs(&program).ok()).unwrap_or_default();
        target.run(command.args(&self.command[1..]), &needs)
    }
}
