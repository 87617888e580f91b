//! Runs the program of one job, in a folder of its own.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use cuport_data::Summary;
use cuport_preload::{Emulation, Recorder, Window};

use crate::data::{Brought, Data};
use crate::error::Error;
use crate::plan::{Job, Rustc};
use crate::process::{self, End, Output};
use crate::stage::FRAME;

/// A finished run: its output, and also the data that is too large to go into the results file.
pub(crate) struct Executed {
    pub(crate) output: Output,
    pub(crate) brought: Brought,
    /// The summaries of a legacy program's data. A port has none here.
    pub(crate) summaries: Vec<Summary>,
    /// Whether the program launched a kernel on the device, if that is known.
    pub(crate) has_launched: Option<bool>,
}

impl Job {
    pub(crate) fn execute(&self) -> Result<Executed, Error> {
        // A folder of its own catches whatever the program leaves, such as a core file.
        let folder = tempfile::tempdir().map_err(Error::at(&std::env::temp_dir()))?;
        self.stage.fill(folder.path())?;
        self.execute_in(folder.path())
    }

    /// Runs the program in `folder`, which must already hold its inputs.
    pub(crate) fn execute_in(&self, folder: &Path) -> Result<Executed, Error> {
        let (mut command, lane) = (self.command(), self.cell.lane);
        command.current_dir(folder).stdin(self.stage.stdin()?);
        let mut emulation = lane.is_emulated().then(Emulation::new).transpose()?;
        if let Some(emulation) = &mut emulation {
            emulation.keep_going = self.keep_going;
            emulation.replay.clone_from(&self.replay);
            emulation.apply(&mut command);
        }
        let failed = |cause: std::io::Error| Error(format!("`{}`: {cause}", self.cell));
        let window =
            self.stage.frames.map(|frames| Window::apply(&mut command, Some(frames), true));
        let window = window.transpose().map_err(failed)?;
        let preloaded =
            Some(&self.settings).filter(|settings| lane.is_legacy() || settings.clock.is_some());
        let recorder = self
            .comparison
            .as_ref()
            .map(|comparison| Recorder::apply(&mut command, comparison.transfers, preloaded))
            .transpose()?;

        let mut output = process::run(&mut command, Duration::from_secs_f64(self.timeout_seconds));
        window.map(|window| window.save(&folder.join(FRAME))).transpose().map_err(failed)?;
        let written = self
            .stage
            .outputs
            .iter()
            .filter_map(|file| Some((file.file.clone(), file.text(folder).ok()?)));
        output.files = written.collect();
        let transfers = match recorder.map(Recorder::finish).transpose() {
            Ok(transfers) => transfers.unwrap_or_default(),
            // The log may be cut off, because the program was stopped in the middle of a transfer.
            Err(_) if output.end != End::Status(self.status.into()) => Default::default(),
            Err(cause) => {
                return Err(Error(format!("the data of `{}` cannot be read: {cause}", self.cell)));
            }
        };
        let mut has_launched = transfers.has_launched();
        if let Some(emulation) = emulation {
            let report = emulation.report();
            (output.findings, output.unsupported, output.map) =
                (report.findings, report.unsupported, emulation.map());
            has_launched = Some(has_launched == Some(true) || emulation.has_launched());
        }
        let brought = Brought {
            transfers,
            files: self.stage.outputs.iter().map(|file| file.data(folder)).collect(),
        };
        let mut executed = Executed { output, brought, summaries: Vec::new(), has_launched };
        if lane.is_legacy() && self.compares_data() {
            executed.summaries = self.summaries(&executed)?;
            executed.output.data = Some(Data::of(&executed.summaries, lane));
        }
        Ok(executed)
    }

    pub(crate) fn summaries(&self, executed: &Executed) -> Result<Vec<Summary>, Error> {
        executed.brought.summaries(&self.stage.outputs).map_err(Error::at(&std::env::temp_dir()))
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
