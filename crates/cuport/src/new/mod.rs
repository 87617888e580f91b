//! `cuport new`: a sample crate around a user's program.

mod files;
mod original;
mod project;
mod template;
mod types;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use cuport_matrix::FirstCase;

use self::original::Original;
use self::project::Project;
use self::template::Kernels;
use crate::compile::Flags;

/// Make a sample crate of an old program, with a first case and a port to fill in
#[derive(clap::Args)]
pub(crate) struct New {
    /// The crate's name
    #[arg(value_parser = template::name)]
    name: String,
    /// The program's sources, or their folder
    #[arg(long, required = true, num_args = 1.., value_name = "FILE")]
    from: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    case: Case,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The first case")]
struct Case {
    /// A file for the program's standard input
    #[arg(long, value_name = "F")]
    stdin: Option<PathBuf>,
    /// A file or folder that the program reads (may be repeated)
    #[arg(long, value_name = "F")]
    input: Vec<PathBuf>,
    /// A file that the program writes, to be compared too (may be repeated)
    #[arg(long, value_name = "F")]
    output: Vec<String>,
    /// The program's arguments; a file among them becomes an input
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,
}

impl New {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        let (name, project) = (&self.name, Project::around(&self.name)?);
        let original = Original::build(&self.from, &self.flags)?;
        let types = types::extract(&original, &self.flags)?;

        let mut sample = template::sample(name, &original, &self.flags, &types, project.kernels);
        original.copy(&mut sample)?;
        let spec = template::spec(self.case, &original, &mut sample)?;
        let stage = tempfile::tempdir().context("cannot make a temporary folder")?;
        sample.write(stage.path())?;
        eprintln!("cuport: running the program for its first snapshot");
        let first = FirstCase::record(name, spec, stage.path(), &original.program)?;
        sample.add("matrix.toml", first.spec);
        let folder = project
            .create(sample, first.snapshot.as_ref().ok().map(|text| (&*first.path, &**text)))?;

        let at = |file: &str| folder.join(file).display().to_string();
        println!("Made {}, with bindings for {}.", folder.display(), types.summary());
        if let Err(cause) = first.snapshot {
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
        if first.status != 0 {
            println!(
                "The program exited with {}. If that means success, src/main.rs has to return it too.",
                first.status
            );
        }
        println!(
            "Then fill in {} and {}, until `cuport matrix` passes there.",
            at(project.kernels.files()[0].0),
            at(project.kernels.files()[1].0)
        );
        if project.kernels == Kernels::Cpp {
            println!(
                "Its kernels are C++, as this workspace has no cuport-kernel. For Rust ones, first replace vendor/ with that of a new project."
            );
        }
        Ok(ExitCode::SUCCESS)
    }
}
