//! The cargo workspace around the current folder: its samples, and building them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use cargo_metadata::{Message, MetadataCommand, PackageId};
use cuport_toolkit::{GpuRust, Install, Toolkit, sources};

use crate::downloads::Downloads;
use crate::error::Error;
use crate::lane::Cell;
use crate::plan::{Job, Programs, by_case};
use crate::snapshot::{self, Snapshots};
use crate::spec::{Case, Sample};

/// The files and folders of a sample that its build and its runs read.
const PARTS: [&str; 7] =
    ["Cargo.toml", "matrix.toml", "build.rs", "src", "legacy", "kernels", "faults"];

/// The cargo profile in which the samples are built.
#[derive(Debug, Clone, Copy)]
pub enum Profile {
    /// The `dev` profile, which compiles fastest.
    Dev,
    /// The `release` profile, which runs fastest.
    Release,
}

impl Profile {
    fn name(self) -> &'static str {
        match self {
            Self::Dev => "dev",
            Self::Release => "release",
        }
    }
}

pub(crate) struct Project {
    pub(crate) profile: Profile,
    root: PathBuf,
    pub(crate) target: PathBuf,
    pub(crate) samples: Vec<Sample>,
    pub(crate) snapshots: Snapshots,
    has_rust_kernels: bool,
    /// Each sample's name and folder.
    packages: BTreeMap<PackageId, (String, PathBuf)>,
}

impl Project {
    pub(crate) fn open() -> Result<Self, Error> {
        let metadata = MetadataCommand::new().no_deps().exec();
        let metadata = metadata.map_err(|error| {
            Error(format!("run this in a cargo project, such as one from `cuport new`: {error}"))
        })?;
        let (mut samples, mut packages) = (Vec::new(), BTreeMap::new());
        for package in metadata.workspace_packages() {
            let spec = package.manifest_path.with_file_name("matrix.toml");
            if spec.exists() {
                samples.push(Sample::read(&package.name, spec.as_std_path())?);
                packages.insert(
                    package.id.clone(),
                    (package.name.to_string(), spec.with_file_name("").into()),
                );
            }
        }
        let mut dependencies =
            metadata.workspace_packages().into_iter().flat_map(|package| &package.dependencies);
        let has_rust_kernels = dependencies.any(|dependency| dependency.name == "cuport-kernel");
        if samples.is_empty() {
            return Err(Error(format!(
                "no package of {} has a matrix.toml; `cuport new` makes one",
                metadata.workspace_root
            )));
        }
        samples.sort_by(|a, b| a.name.cmp(&b.name));
        let snapshots = Snapshots::new(metadata.workspace_root.join(snapshot::FOLDER).into());
        Ok(Self {
            profile: Profile::Release,
            root: metadata.workspace_root.into(),
            target: metadata.target_directory.into(),
            samples,
            snapshots,
            has_rust_kernels,
            packages,
        })
    }

    /// The files and folders that a run reads.
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        let own =
            self.packages.values().flat_map(|(_, folder)| PARTS.map(|part| folder.join(part)));
        let stages =
            self.samples.iter().flat_map(|sample| &sample.cases).filter_map(|case| match case {
                Case::PortCase(case) => Some(case.stage()),
                Case::Fault(_) => None,
            });
        let fed = stages.flat_map(|stage| stage.inputs.into_iter().chain(stage.stdin_file));
        own.chain(fed)
            .chain(
                ["Cargo.toml", "Cargo.lock", "vendor", snapshot::FOLDER]
                    .map(|part| self.root.join(part)),
            )
            .collect()
    }

    /// The sample whose own folder the current one is in, unless that is the workspace's root.
    pub(crate) fn current_sample(&self) -> Option<&str> {
        let here = std::env::current_dir().ok()?;
        let around = self
            .packages
            .values()
            .filter(|(_, folder)| here.starts_with(folder) && *folder != self.root);
        around.max_by_key(|(_, folder)| folder.as_os_str().len()).map(|(name, _)| &**name)
    }

    /// Builds a sample's library in the form that runs its kernels on the CPU for `cuport replay`.
    /// Returns `None` if that does not compile.
    pub(crate) fn native_kernels(&self, sample: &str) -> Option<PathBuf> {
        let mut cargo = cargo();
        cargo.args(["rustc", "--profile", self.profile.name(), "--lib"]);
        cargo.args(["--crate-type=cdylib", "--message-format=json"]);
        cargo.args(["--package", sample, "--", "--cap-lints=allow"]);
        let built = cargo.env("CUPORT_BUILDING_FOR_REPLAY", sample).output().ok()?;
        let files =
            Message::parse_stream(&built.stdout[..]).flatten().flat_map(|message| match message {
                Message::CompilerArtifact(it) if self.packages.contains_key(&it.package_id) => {
                    it.filenames
                }
                _ => Vec::new(),
            });
        files.filter(|file| file.extension() == Some("so")).last().map(Into::into)
    }

    /// The folder of a sample's legacy sources, as its program's debug information names it.
    pub(crate) fn legacy_folder(&self, sample: &str) -> Option<PathBuf> {
        self.packages
            .values()
            .find(|(name, _)| name == sample)?
            .1
            .join("legacy")
            .canonicalize()
            .ok()
    }

    /// Builds the samples of `cells`, first installing the toolkit if there is none. With
    /// `is_for_kernels`, only their kernels have to compile, and errors in their host code are
    /// tolerated.
    pub(crate) fn programs<'a>(
        &self,
        cells: &'a [(Cell, &Case)],
        is_for_kernels: bool,
    ) -> Result<BTreeMap<&'a str, Programs>, Error> {
        let mut programs: BTreeMap<&str, Programs> =
            cells.iter().map(|(cell, _)| (&*cell.sample, Programs::default())).collect();
        if programs.is_empty() {
            return Ok(programs);
        }
        // Without the Rust for a GPU the build still goes on. Only the lanes that need PTX do not
        // run.
        let obtain_rust = || {
            if self.has_rust_kernels
                && let Err(missing) = GpuRust::obtain(Install::ALOUD)
            {
                eprintln!("cuport: {missing}");
            }
        };
        std::thread::scope(|scope| {
            // If only its `core` is missing, the build can start, and waits for that when it needs it.
            if GpuRust::find().is_ok() {
                drop(scope.spawn(obtain_rust))
            } else {
                obtain_rust()
            }
            Toolkit::find(Install::ALOUD)?.host_compiler(Install::ALOUD)?;
            cuport_toolkit::libclang(Install::ALOUD)?;
            self.build(&mut programs, is_for_kernels)
        })?;
        let stale = Vec::from_iter(
            programs
                .iter()
                .filter(|(_, found)| sources::have_changed(&found.rustc.out_dir))
                .map(|(name, _)| format!("--package={name}")),
        );
        if !stale.is_empty() {
            cargo()
                .args(["clean", "--profile", self.profile.name(), "--quiet"])
                .args(stale)
                .status()
                .map_err(failed)?;
            self.build(&mut programs, is_for_kernels)?;
        }

        Ok(programs)
    }

    /// The jobs of `cells`, with their programs built.
    pub(crate) fn jobs(&self, cells: &[(Cell, &Case)]) -> Result<Vec<Job>, Error> {
        let programs = self.programs(cells, false)?;
        let mut jobs = Vec::new();
        for cells in by_case(cells) {
            let (noise, first) = (self.snapshots.noise(&cells[0].0), jobs.len());
            jobs.extend(Job::of_case(cells, &programs[&*cells[0].0.sample]));
            jobs[first..].iter_mut().for_each(|job| job.set_noise(noise.as_ref()));
        }
        match jobs.iter().find(|job| !job.program.is_file()) {
            Some(Job { cell: Cell { sample, case, .. }, comparison: None, is_source, .. }) => {
                Err(Error(format!(
                    "{sample} has a fault `{case}` but no faults/{case}.{}",
                    if *is_source { "rs" } else { "cu" }
                )))
            }
            Some(Job { cell: Cell { sample, .. }, .. }) => Err(Error(format!(
                "the package {sample} needs the binaries `{sample}` and `{sample}-legacy`"
            ))),
            None => Ok(jobs),
        }
    }

    /// Builds the samples that are the keys of `programs`, and fills in where their parts are.
    fn build(
        &self,
        programs: &mut BTreeMap<&str, Programs>,
        is_for_kernels: bool,
    ) -> Result<(), Error> {
        let format = if is_for_kernels { "json" } else { "json-render-diagnostics" };
        let mut cargo = cargo()
            // With `--package`, the features of the dependencies would change with each selection
            // of samples, and cargo would rebuild them. `--workspace` keeps them the same.
            .args([
                "build",
                "--profile",
                self.profile.name(),
                "--workspace",
                "--message-format",
                format,
            ])
            .args(is_for_kernels.then_some("--keep-going"))
            // A package's own profile does not inherit `strip`, which would lose the legacy program's lines.
            .args(programs.keys().map(|name| {
                format!("--config=profile.{}.package.{name}.strip='none'", self.profile.name())
            }))
            .args(
                programs
                    .keys()
                    .flat_map(|name| [format!("--bin={name}"), format!("--bin={name}-legacy")]),
            )
            .stdout(Stdio::piped())
            .spawn()
            .map_err(failed)?;
        let (mut libraries, mut messages) = (BTreeSet::new(), String::new());
        for message in
            cargo.stdout.take().map(BufReader::new).into_iter().flat_map(Message::parse_stream)
        {
            let (package, name, path) = match message.map_err(failed)? {
                Message::CompilerArtifact(built) => {
                    let is_wanted = ["cuport_device", "cuport_kernel"]
                        .contains(&&*built.target.name)
                        || self.packages.contains_key(&built.package_id);
                    // rustc also reads each crate that these depend on, wherever cargo has put it.
                    for file in built.filenames.iter().filter(|_| built.executable.is_none()) {
                        libraries.insert(format!("-Ldependency={}", file.with_file_name("")));
                        if is_wanted && matches!(file.extension(), Some("rlib" | "rmeta")) {
                            libraries.insert(format!("--extern={}={file}", built.target.name));
                        }
                    }
                    (built.package_id, Some(built.target.name), built.executable)
                }
                Message::BuildScriptExecuted(script) => {
                    (script.package_id, None, Some(script.out_dir))
                }
                Message::CompilerMessage(said) => {
                    messages.extend(said.message.rendered);
                    continue;
                }
                _ => continue,
            };
            let Some(((sample, folder), path)) = self.packages.get(&package).zip(path) else {
                continue;
            };
            let Some(found) = programs.get_mut(sample.as_str()) else { continue };
            match name.as_ref().map(|name| name.strip_prefix(sample)) {
                None => {
                    (found.faults, found.folder) = (path.join("faults").into(), folder.clone());
                    found.downloads = Downloads::read(&folder.join("src"), &self.root);
                    // The build has already printed the whole reason, so only the advice at its end
                    // is kept.
                    let reason = fs::read_to_string(path.join("rust-kernels/not-built")).ok();
                    found.lacks_ptx =
                        reason.and_then(|reason| Some(reason.rsplit_once("); ")?.1.to_owned()));
                    found.rustc.out_dir = path.into();
                }
                Some(Some("")) => found.port = path.into(),
                Some(Some("-legacy")) => found.legacy = path.into(),
                Some(_) => {}
            }
        }
        if !cargo.wait().map_err(failed)?.success() {
            let has_kernels = |found: &Programs| {
                let folder = found.rustc.out_dir.join("rust-kernels");
                folder.is_absolute() && !folder.join("errors").exists()
            };
            if !(is_for_kernels && programs.values().all(has_kernels)) {
                eprint!("{messages}");
                return Err(Error("the samples did not build; cargo's messages are above".into()));
            }
            eprintln!(
                "cuport: the kernels compile, which is enough here; `cargo build` shows what else does not"
            );
        }

        let libraries = Vec::from_iter(libraries);
        programs.values_mut().for_each(|found| found.rustc.arguments.clone_from(&libraries));
        Ok(())
    }
}

fn cargo() -> Command {
    Command::new(cuport_toolkit::cargo::program())
}

fn failed(error: std::io::Error) -> Error {
    Error(format!("cannot run cargo: {error}"))
}
