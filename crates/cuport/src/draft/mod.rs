//! `cuport draft`: drafts a sample's kernels again, and merges that with the edits made since.

mod rounds;
mod steps;
mod summary;

use std::fs;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use cuport_matrix::Subject;
use cuport_toolkit::store;

pub(crate) use self::rounds::make;
use crate::replay::{Program, recipe};

/// The module that the user edits, and the draft that it has come from.
pub(crate) const KERNELS: &str = "src/kernels.rs";
pub(crate) const LAST_DRAFT: &str = "drafts/kernels.rs";
const CONFLICT: &str = "<<<<<<< ";

/// Draft the kernels again after the legacy source has changed, and keep your edits
#[derive(clap::Args)]
pub(crate) struct Draft {
    /// Only this sample (may be repeated)
    #[arg(long, value_name = "S")]
    sample: Vec<String>,
}

/// Whether nvcc may fuse multiplications with additions under these flags.
pub(crate) fn is_fused(flags: &[String]) -> bool {
    let is_off = |pair: &[String]| pair[0].ends_with("-fmad") && pair[1] == "false";
    !flags.iter().any(|flag| flag.ends_with("fmad=false")) && !flags.windows(2).any(is_off)
}

/// Returns whether the merge has left conflicts.
fn draft_again(subject: &Subject) -> anyhow::Result<bool> {
    let [file, last] = [KERNELS, LAST_DRAFT].map(|name| subject.folder.join(name));
    let own = fs::read_to_string(&file)
        .with_context(|| format!("cannot read {}, where the draft goes", file.display()))?;
    // Without the earlier draft, no line is known to be unedited.
    let base = if last.exists() {
        fs::read_to_string(&last).with_context(|| format!("cannot read {}", last.display()))?
    } else {
        String::new()
    };
    let recipe = recipe(subject)?;
    let Some(drafted) = make(&Program::build(&recipe)?, is_fused(&recipe.flags), &subject.trials)?
    else {
        println!("{} has no kernel of its own to draft.", subject.name);
        return Ok(false);
    };
    println!("{}", drafted.summary);
    let [base, lines] = [&base, &own].map(|text| text.replace("\r\n", "\n"));
    let merged = diffy::merge(&base, &lines, &drafted.kernels);
    let (Ok(text) | Err(text)) = &merged;
    let changed = fs::read_to_string(&file).is_ok_and(|now| now != own);
    ensure!(!changed, "{} has changed meanwhile; run this again", file.display());
    if *text != lines {
        store::write(
            &file,
            if own.contains("\r\n") { text.replace('\n', "\r\n") } else { text.clone() }.as_bytes(),
        )?;
    }
    store::write(&last, drafted.kernels.as_bytes())?;
    match text.lines().filter(|line| line.starts_with(CONFLICT)).count() {
        0 if *text == lines => println!("{} is up to date.", file.display()),
        0 => println!(
            "Merged the new draft into {}. `cuport replay` checks it, with your edits.",
            file.display()
        ),
        count => println!(
            "{} has conflicts, {count} in all. In each, `ours` is your text and `theirs` the new draft.",
            file.display()
        ),
    }
    Ok(merged.is_err())
}

impl Draft {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        let conflicts = Subject::built(&self.sample, &[])?
            .iter()
            .map(draft_again)
            .collect::<anyhow::Result<Vec<bool>>>()?;
        Ok(if conflicts.contains(&true) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
