//! Runs the program of one job, in a folder of its own.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use cuport_data::Settings;
use cuport_finding::journal::OnError;
use cuport_preload::{Emulation, Recorder, Window};

use crate::data::RunData;
use crate::error::Error;
use crate::outputs::OutputFile;
use crate::plan::{Job, Rustc};
use crate::process::{self, End, Output};
use crate::stage::{FRAME, Stage};

/// The starts of the lines on which a port and cuport's `cutil.h` say where the program runs.
const BACK_ENDS: [&str; 2] = ["back end: ", "Using device "];

/// A finished run: its output, and also the data that is too large to go into the results file.
pub(crate) struct Executed {
    pub(crate) output: Output,
    pub(crate) brought: RunData,
    /// Whether the program launched a kernel on the device, if that is known.
    pub(crate) has_launched: Option<bool>,
}

impl Job {
    pub(crate) fn execute(&self) -> Result<Executed, Error> {
        // A folder of its own catches whatever the program leaves, such as a core file.
        let folder = tempfile::tempdir().map_err(Error::at(&std::env::temp_dir()))?;
        self.stage.fill(folder.path())?;
        let mut executed = self.execute_in(folder.path())?;
        executed.brought.owner = Some(folder);
        Ok(executed)
    }

    /// Runs the program in `folder`, which must already hold its inputs.
    pub(crate) fn execute_in(&self, folder: &Path) -> Result<Executed, Error> {
        let (mut command, lane) = (self.command(), self.cell.lane);
        command.current_dir(folder).stdin(self.stage.stdin()?);
        let mut emulation = lane.is_emulated().then(Emulation::new).transpose()?;
        if let Some(emulation) = &mut emulation {
            emulation.on_error = if self.keep_going { OnError::KeepGoing } else { OnError::Stop };
            emulation.replay.clone_from(&self.replay);
            emulation.variation = self.variation;
            emulation.apply(&mut command);
        }
        let failed = |cause: std::io::Error| Error(format!("`{}`: {cause}", self.cell));
        let window =
            self.stage.frames.map(|frames| Window::apply(&mut command, Some(frames), true));
        let window = window.transpose().map_err(failed)?;
        let run_folder = folder.canonicalize().ok().filter(|_| lane.is_legacy());
        let settings = Settings { run_folder, ..self.settings.clone() };
        let preloaded =
            Some(&settings).filter(|settings| lane.is_legacy() || settings.clock.is_some());
        let recorder = self
            .comparison
            .as_ref()
            .map(|comparison| Recorder::apply(&mut command, comparison.transfers, preloaded))
            .transpose()?;

        let before = Stage::listing(folder);
        let mut output = process::run(&mut command, Duration::from_secs_f64(self.timeout_seconds));
        let lines = output.stderr.split_inclusive('\n').filter(|_| self.compares_stderr);
        let said = String::from_iter(
            lines.filter(|line| !BACK_ENDS.iter().any(|it| line.starts_with(it))),
        );
        output.stdout.extend((!said.is_empty()).then(|| format!("== stderr ==\n{said}")));
        let mut changed = Stage::listing(folder);
        changed.retain(|file, about| before.get(file) != Some(about));
        window.map(|window| window.save(&folder.join(FRAME))).transpose().map_err(failed)?;
        let written = self
            .stage
            .outputs
            .iter()
            .filter_map(|file| Some((file.file.clone(), file.text(folder).ok()?)));
        output.files = written.collect();
        let mut transfers = match recorder.map(Recorder::finish).transpose() {
            Ok(transfers) => transfers.unwrap_or_default(),
            // The log may be cut off, because the program was stopped in the middle of a transfer.
            Err(_) if output.end != End::Status(self.status.into()) => Default::default(),
            Err(cause) => {
                return Err(Error(format!("the data of `{}` cannot be read: {cause}", self.cell)));
            }
        };
        let mut has_launched = transfers.has_launched();
        if let Some(emulation) = emulation {
            let mut report = emulation.report();
            // A fault's case has to see these too.
            report.findings.retain(|it| self.comparison.is_none() || !it.kind.may_be_meant());
            (output.findings, output.unsupported, output.map) =
                (report.findings, report.unsupported, emulation.map());
            has_launched = Some(has_launched == Some(true) || emulation.has_launched());
        }
        let named = self.stage.outputs.iter().filter(|file| folder.join(&file.file).is_file());
        let mut files = Vec::from_iter(named.cloned());
        if let Some(comparison) = self.comparison.as_ref().filter(|it| it.transfers) {
            let known = self.stage.outputs.iter().map(|it| &*it.file);
            let known = Vec::from_iter(
                known.chain(comparison.skipped.iter().map(Path::new)).map(|it| folder.join(it)),
            );
            let found = changed
                .into_keys()
                .filter(|file| !known.iter().any(|it| folder.join(file).starts_with(it)));
            files.extend(found.map(|file| OutputFile::found(file, folder)));
            if !lane.is_legacy() {
                transfers.name_origins(|label| comparison.downloads.names(label));
            }
        }
        let brought = RunData { transfers, folder: folder.into(), files, owner: None };
        if let Some(comparison) =
            self.comparison.as_ref().filter(|_| lane.is_legacy() && self.compares_data())
        {
            output.data = Some(comparison.alone(&brought, lane).map_err(Error::at(folder))?);
        }
        Ok(Executed { output, brought, has_launched })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // Old programs print `argv[0]`, so the legacy program and the port both get the sample's
        // name.
        command.arg0(&self.cell.sample);
        if let Some(Rustc { arguments, out_dir }) = &self.rustc {
            command = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
            command.args([
                "--edition=2024",
                "--crate-type=lib",
                "--emit=metadata",
                "--cap-lints=allow",
            ]);
            command.args(arguments).arg(&self.program).env("OUT_DIR", out_dir);
        }
        command.args(&self.arguments);
        command
    }
}
