//! Runs a command on the GPU or on the emulator, and sums up what happened.

use std::ffi::OsString;
use std::io::Write;
use std::num::{NonZeroU16, NonZeroU32};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};

use anyhow::{Context, ensure};
use cuport_finding::journal::{self, Entry, OnError};
use cuport_finding::map::Map;
use cuport_legacy::Tools;
use cuport_matrix::usable_gpu;
use cuport_preload::{Emulation, Window};
use cuport_toolkit::{Install, prepend, store};

use crate::binary::Needs;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum On {
    /// The GPU if there is one and no flag needs the emulator
    Auto,
    Gpu,
    /// The emulator, which finds faults
    Emu,
}

#[derive(clap::Args)]
pub(crate) struct Launch {
    /// Where kernels run
    #[arg(long, value_enum, default_value_t = On::Auto)]
    on: On,
    /// Carry on even after a fault that ends a kernel, as on a GPU
    #[arg(long)]
    keep_going: bool,
    /// Write the findings as JSON
    #[arg(long, value_name = "F.json")]
    report: Option<PathBuf>,
    /// Draw memory and its pointers, at the fault or else at the last launch
    #[arg(long, value_name = "F.svg")]
    map: Option<PathBuf>,
    /// How many cores the emulator runs on; results do not depend on it [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU16>,
    /// End a program with a window after it has drawn this many frames
    #[arg(long, value_name = "N")]
    frames: Option<NonZeroU32>,
    /// Save the last of those frames
    #[arg(long, value_name = "F.png", requires = "frames")]
    screenshot: Option<PathBuf>,
}

/// Where a command is about to run.
pub(crate) struct Target {
    launch: Launch,
    emulation: Option<Emulation>,
}

impl Launch {
    fn spare(&self, inputs: &[PathBuf]) -> anyhow::Result<()> {
        let reports = Vec::from_iter(self.report.iter().chain(&self.map).chain(&self.screenshot));
        cuport_toolkit::check_reports(&reports, inputs).map_err(anyhow::Error::msg)
    }

    /// Chooses between the GPU and the emulator. It fails if a report would overwrite one of
    /// `files`, a file named in `arguments`, or the file that is the standard input.
    pub(crate) fn target(
        self,
        files: &[PathBuf],
        arguments: &[OsString],
    ) -> anyhow::Result<Target> {
        let values = arguments
            .iter()
            .filter_map(|argument| Some(argument.to_str()?.split_once('=')?.1.into()));
        let named = arguments.iter().map(PathBuf::from).chain(values).chain(["/dev/stdin".into()]);
        self.spare(&Vec::from_iter(
            named.filter(|path| path.is_file()).chain(files.iter().cloned()),
        ))?;
        let finds = self.keep_going || self.report.is_some() || self.map.is_some();
        ensure!(
            !finds || self.on != On::Gpu,
            "--keep-going, --report and --map need the emulator; use --on emu"
        );
        let on_gpu = match self.on {
            On::Gpu => usable_gpu().map(|_| true).map_err(|cause| {
                anyhow::anyhow!("--on gpu needs a GPU, but {cause}; use --on emu")
            })?,
            On::Auto if !finds => match usable_gpu() {
                Err(cuport_device::Error::TooOld(cause)) => {
                    eprintln!("cuport: this runs on the emulator, since {cause}");
                    false
                }
                found => found.is_ok(),
            },
            On::Auto | On::Emu => false,
        };
        let mut emulation = (!on_gpu).then(Emulation::new).transpose()?;
        if let Some(emulation) = &mut emulation {
            emulation.on_error = if self.keep_going { OnError::KeepGoing } else { OnError::GoPast };
            emulation.draws = self.map.is_some();
            emulation.threads = self.threads;
        }
        Ok(Target { launch: self, emulation })
    }
}

impl Target {
    pub(crate) fn is_emulated(&self) -> bool {
        self.emulation.is_some()
    }

    /// Fails if a report would overwrite one of `inputs`. This is for files that become known only
    /// after `Launch::target`, such as the headers.
    pub(crate) fn spare(&self, inputs: &[PathBuf]) -> anyhow::Result<()> {
        self.launch.spare(inputs)
    }

    /// Ends without running anything, since the emulator lacks `what`.
    pub(crate) fn refuse(self, what: &str) -> anyhow::Result<ExitCode> {
        eprint!("{}", journal::unsupported(what));
        if let Some(emulation) = &self.emulation {
            journal::append(emulation.journal(), &Entry::Unsupported(what.to_owned()))?;
        }
        self.finish(cuport_finding::UNSUPPORTED)
    }

    fn window(&self, command: &mut Command, needs: &Needs) -> anyhow::Result<Option<Window>> {
        let (frames, is_hidden) = (self.launch.frames, !Window::has_display());
        if frames.is_some() {
            return Ok(Some(Window::apply(command, frames, is_hidden)?));
        } else if !(needs.window() && is_hidden) {
            return Ok(None);
        }
        // Many OpenGL programs have a mode that opens no window, so the program still runs if no
        // hidden window can be set up.
        let window = Window::apply(command, None, true);
        match &window {
            Ok(_) => eprintln!(
                "cuport: there is no display, so any window is hidden; if this does not end by itself, give it `--frames 10 --screenshot last.png`"
            ),
            Err(cause) => eprintln!("cuport: there is no display, and {cause}"),
        }
        Ok(window.ok())
    }

    /// Runs `command` and writes the reports. `needs` lists the libraries that the command itself
    /// links, and not those of the programs that it starts.
    pub(crate) fn run(self, command: &mut Command, needs: &Needs) -> anyhow::Result<ExitCode> {
        match &self.emulation {
            Some(emulation) => emulation.apply(command),
            None => lend_libraries(command, needs)?,
        }
        let window = self.window(command, needs)?;
        let said = tempfile::tempdir().context("cannot make a temporary folder")?;
        Tools::share_remarks(command, said.path());
        let scratch: Vec<&Path> =
            self.emulation.iter().map(Emulation::journal).chain([said.path()]).collect();
        let status = supervise(command, &scratch)?;
        if let Some(name) = status
            .signal()
            .and_then(signal_hook::low_level::signal_name)
            .filter(|&name| name != "SIGPIPE")
        {
            eprintln!("cuport: the program was killed by {name}");
        }
        if !status.success() && !self.is_emulated() && needs.cuda() {
            eprintln!(
                "cuport: this ran on the GPU; if it went wrong, `--on emu` looks for the cause"
            );
        }
        if let Some((window, path)) = window.zip(self.launch.screenshot.as_ref()) {
            let has_drawn = window.save(path)?;
            ensure!(
                has_drawn || !status.success(),
                "the program ended before its last frame, so {} was not written; ask for fewer frames",
                path.display()
            );
        }
        self.finish(status.code().unwrap_or(128 + status.signal().unwrap_or(0)) as u8)
    }

    fn finish(self, status: u8) -> anyhow::Result<ExitCode> {
        let Some(emulation) = self.emulation else { return Ok(status.into()) };
        let report = emulation.report();
        if let Some(path) = self.launch.report {
            store::write(&path, (serde_json::to_string_pretty(&report)? + "\n").as_bytes())?;
        }
        if let Some(path) = self.launch.map {
            let empty = || Map {
                title: "No kernel was launched, and nothing was found".into(),
                ..Map::default()
            };
            store::write(&path, emulation.map().unwrap_or_else(empty).to_string().as_bytes())?;
        }
        Ok(report.status().unwrap_or(status).into())
    }
}

/// Installs the NVIDIA libraries that the program links and `ldd` cannot find, and adds them to the
/// command's `LD_LIBRARY_PATH`.
fn lend_libraries(command: &mut Command, needs: &Needs) -> anyhow::Result<()> {
    for library in needs.libraries() {
        let listed = Command::new("ldd").arg(command.get_program()).output()?.stdout;
        if String::from_utf8_lossy(&listed).contains(&format!("{} => not found", library.soname)) {
            library.obtain_binaries(Install::ALOUD)?;
            prepend(command, "LD_LIBRARY_PATH", library.lib()?.as_os_str());
        }
    }
    Ok(())
}

/// Runs `command` in the foreground. A guard shell reads a pipe from this process. If this process
/// is killed, the pipe closes, and the guard ends the command and removes the `scratch` paths.
fn supervise(command: &mut Command, scratch: &[&Path]) -> anyhow::Result<ExitStatus> {
    const GUARD: &str =
        r#"read _ || { kill -TERM "$0"; sleep 1; kill -KILL "$0"; rm -rf -- "$@"; }"#;
    let name = Path::new(command.get_program()).display().to_string();
    let mut child = command.spawn().with_context(|| format!("cannot start {name}"))?;
    let mut guard = Command::new("/bin/sh");
    guard.args(["-c", GUARD, &child.id().to_string()]).args(scratch).process_group(0);
    let mut guard =
        guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let status = child.wait()?;
    guard.stdin.take().map(|mut pipe| pipe.write_all(b"\n"));
    guard.wait()?;
    Ok(status)
}
