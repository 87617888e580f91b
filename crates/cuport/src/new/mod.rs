//! `cuport new`: a sample crate around a user's program.

mod files;
mod library;
mod makefile;
mod original;
mod project;
mod template;
mod types;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::Context;
use cuport_build::__private::Recipe;
use cuport_matrix::{FirstCase, FirstRun, Trial};
use tempfile::TempDir;

use self::files::Files;
use self::original::Original;
use self::project::Project;
use crate::compile::Flags;
use crate::draft::{self, Drafted};
use crate::replay::Program;

/// Make a sample crate of an old program, with a first case and a port drafted in Rust, and check that
#[derive(clap::Args)]
pub(crate) struct New {
    /// The crate's name
    #[arg(value_parser = template::name)]
    name: String,
    /// The program's sources, or their folder, whose Makefile then gives the sources and the flags
    #[arg(long, required = true, num_args = 1.., value_name = "FILE")]
    from: Vec<PathBuf>,
    /// Port only these sources, as a library with the same C interface; the rest is its caller
    #[arg(long, num_args = 1.., value_name = "FILE", conflicts_with = "kernels_only")]
    library: Vec<PathBuf>,
    /// Draft only the kernels, and leave the host's side to be written by hand
    #[arg(long)]
    kernels_only: bool,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    case: Case,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "The first case")]
struct Case {
    /// A file for the program's standard input
    #[arg(long, value_name = "F")]
    stdin: Option<PathBuf>,
    /// A file or folder that the program reads (may be repeated)
    #[arg(long, value_name = "F")]
    input: Vec<PathBuf>,
    /// A file that the program writes, to be kept in the snapshot (may be repeated)
    #[arg(long, value_name = "F")]
    output: Vec<String>,
    /// The program's arguments; a file among them becomes an input
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,
}

fn recipe(original: &Original, flags: &Flags) -> Recipe {
    let paths = |name: &'static str, all: &[PathBuf]| {
        Vec::from_iter(all.iter().map(|path| (name, path.display().to_string())))
    };
    let options = (paths("-I", &original.header_folders).into_iter())
        .chain(flags.defines.iter().map(|define| ("-D", define.clone())))
        .chain(paths("-L", &flags.folders))
        .chain(flags.for_linker().into_iter().map(|flag| ("-l", flag[2..].to_owned())));
    Recipe {
        sources: original.units.clone(),
        callers: original.callers.clone(),
        options: options.map(|(name, value)| (name.into(), value)).collect(),
        flags: Vec::new(),
    }
}

impl New {
    /// Runs the program to learn its first case. The files that it reads are added to `sample`.
    fn first_case(
        &self,
        original: &mut Original,
        sample: &mut Files,
    ) -> anyhow::Result<(FirstCase, TempDir)> {
        eprintln!(
            "cuport: running the program, to see which files it reads and what varies from run to run"
        );
        let staged = |original: &Original, files: &mut Files| -> anyhow::Result<_> {
            let stage = tempfile::tempdir().context("cannot make a temporary folder")?;
            let spec = template::spec(self.case.clone(), original, files)?;
            files.write(stage.path())?;
            Ok((FirstRun::new(&self.name, stage.path(), &original.program), spec, stage))
        };
        let (run, spec, stage) = staged(original, &mut Files::default())?;
        original.link_data(stage.path())?;
        original.copy_data(run.watch(&spec)?.as_ref(), sample)?;

        let (run, spec, stage) = staged(original, sample)?;
        Ok((run.record(spec)?, stage))
    }

    /// Replaces the template's examples in `sample` with the drafts.
    fn add_drafts(
        &self,
        original: &Original,
        (spec, stage): (&str, &Path),
        sample: &mut Files,
    ) -> Drafted {
        let drafted = || {
            let program =
                Program::read(&recipe(original, &self.flags), &original.program, &original.inputs)?;
            draft::make(
                &program,
                &self.flags.for_nvcc,
                !self.kernels_only,
                &Trial::of_spec(&self.name, spec, stage)?,
            )
        };
        let drafted = drafted().unwrap_or_else(|cause| Drafted {
            summary: format!("The kernels are not drafted: {cause:#}"),
            ..Drafted::default()
        });
        for (path, text) in &drafted.files {
            draft::FOLDERS
                .into_iter()
                .for_each(|folder| sample.add(Path::new(folder).join(path), &**text));
            sample.add("src/lib.rs", template::library(drafted.has_host));
        }
        drafted
    }

    pub(crate) fn run(mut self) -> anyhow::Result<ExitCode> {
        let project = Project::around(&self.name)?;
        let mut original =
            Original::build(&self.name, [&self.from, &self.library], &mut self.flags)?;
        let types = types::extract(&original, &self.flags)?;

        let mut sample = template::sample(&self.name, &original, &self.flags, &types)?;
        original.copy_sources(&mut sample)?;
        let (mut first, stage) = self.first_case(&mut original, &mut sample)?;
        if original.empty_caller.is_some() {
            first.snapshot = Err(String::new());
        }
        let drafted = self.add_drafts(&original, (&first.spec, stage.path()), &mut sample);
        let mut refusals = Vec::new();
        if drafted.has_host {
            if first.snapshot.is_ok() {
                let run = FirstRun::new(&self.name, stage.path(), &original.program);
                refusals = run.refusals(&first.spec)?;
            }
            first.spec = template::for_draft(&first.spec);
        }
        let cases = [&first].into_iter().chain(&refusals);
        sample.add("matrix.toml", String::from_iter(cases.clone().map(|case| &*case.spec)));
        if !original.callers.is_empty() {
            anyhow::ensure!(drafted.has_host, "{}", drafted.summary);
            library::adapt(&self.name, &original, &drafted.exports, &mut sample)?;
        }
        let snapshots =
            cases.filter_map(|case| Some((&*case.path, &**case.snapshot.as_ref().ok()?)));
        let folder = project.create(sample, &Vec::from_iter(snapshots))?;

        let at = |file: &str| folder.join(file).display().to_string();
        println!("Made {}, with bindings for {}.", folder.display(), types.summary());
        first.remarks.iter().for_each(|remark| println!("{remark}"));
        println!("{}", drafted.summary);
        if original.empty_caller.is_some() {
            println!(
                "The library has no caller, so nothing is checked yet. Fill in {}. Then run `cuport matrix` and `cuport review` there.",
                at(library::CALLER)
            );
            return Ok(ExitCode::SUCCESS);
        } else if let Err(cause) = first.snapshot {
            eprintln!("There is no snapshot yet: {cause}");
            eprintln!(
                "Mend the copy in {}, or the case in {}. Then run `cuport matrix` and `cuport review` there.",
                at("legacy"),
                at("matrix.toml")
            );
            return Ok(ExitCode::FAILURE);
        }
        let snapshot: &Path = &project.root.join(first.path);
        println!("Check that {} holds a right result.", snapshot.display());
        if !refusals.is_empty() {
            println!("The other cases are mistakes in the arguments that the program refuses.");
        }
        if drafted.has_host {
            println!(
                "The port is in {}. `cuport matrix` checks it there after each edit, as it does now:",
                at("src")
            );
            // The project is made whatever the verdict is, so that does not change the exit status.
            Command::new(env::current_exe()?)
                .args(["matrix", "--sample", &self.name])
                .current_dir(folder)
                .status()?;
            return Ok(ExitCode::SUCCESS);
        }
        if first.status != 0 {
            println!(
                "The program exited with {}. If that means success, src/main.rs has to return it too.",
                first.status
            );
        }
        let [kernels, host] = ["src/kernels.rs", "src/lib.rs"].map(at);
        match !drafted.files.is_empty() {
            true => println!(
                "Then read {kernels}; `cuport replay` checks it after each edit. Write the host's side in {host}, until `cuport matrix` passes there."
            ),
            false => {
                println!("Then fill in {kernels} and {host}, until `cuport matrix` passes there.")
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
