//! Drafts a program. `cuport draft` does that again, and merges it with the edits made since.

mod host;
mod rounds;
mod summary;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use cuport_draft::Options;
use cuport_matrix::{Subject, Trial};
use cuport_toolkit::store;

use crate::replay::{Program, recipe};

/// The folder that the user edits, and the one with the drafts that its files have come from.
pub(crate) const FOLDERS: [&str; 2] = ["src", "drafts"];
const KERNELS: &str = "kernels.rs";
const NO_KERNELS: &str = "//! The legacy program has no kernel of its own.\n";
const CONFLICT: &str = "<<<<<<< ";

/// Draft the port again after the legacy source has changed, and keep your edits
#[derive(clap::Args)]
pub(crate) struct Draft {
    /// Only this sample (may be repeated)
    #[arg(long, value_name = "S")]
    sample: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Drafted {
    /// Each file's text, by its path below `src`.
    pub(crate) files: BTreeMap<String, String>,
    pub(crate) summary: String,
    pub(crate) has_host: bool,
    pub(crate) exports: Vec<cuport_draft::Exported>,
}

/// Whether nvcc may fuse multiplications with additions under these flags.
fn is_fused(flags: &[String]) -> bool {
    let is_off = |pair: &[String]| pair[0].ends_with("-fmad") && pair[1] == "false";
    !flags.iter().any(|flag| flag.ends_with("fmad=false")) && !flags.windows(2).any(is_off)
}

/// Drafts the kernels, and with `is_whole` the host's side too. `flags` are nvcc's.
pub(crate) fn make(
    program: &Program,
    flags: &[String],
    is_whole: bool,
    trials: &[Trial],
) -> anyhow::Result<Drafted> {
    let mut options = Options { is_fused: is_fused(flags), ..Options::default() };
    // The host's side may show that a launch passes one array twice, or a pointer into its middle.
    // The kernels are then drafted again.
    let (kernels, summary, host) = loop {
        let (kernels, summary) = rounds::make(program, &mut options, is_whole, trials)?.unzip();
        let host = is_whole.then(|| host::read(program, kernels.as_ref()));
        if !host.iter().flatten().any(|it| it.teach(&mut options)) {
            break (kernels, summary, host);
        }
        options.refused.clear();
    };
    let mut drafted = Drafted {
        summary: summary.unwrap_or("The program has no kernel of its own to draft.".into()),
        ..Drafted::default()
    };
    match host.map(|host| host::make(&host?, kernels.as_ref())) {
        Some(Ok(host)) => {
            drafted = Drafted { summary: format!("{}\n{}", drafted.summary, host.summary), ..host }
        }
        Some(Err(cause)) => {
            drafted.summary += &format!("\nThe host's side is not drafted: {cause:#}")
        }
        None => {}
    }
    let text = kernels.map(|it| it.text).or(drafted.has_host.then(|| NO_KERNELS.into()));
    drafted.files.extend(text.map(|text| (KERNELS.into(), text)));
    Ok(drafted)
}

/// The text of a file, which is empty if there is none.
fn read(file: &Path) -> anyhow::Result<String> {
    if file.exists() {
        fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
    } else {
        Ok(String::new())
    }
}

/// Merges `draft` into `file`, against the `last` draft. Returns whether that has left conflicts.
fn merge([file, last]: [&Path; 2], draft: &str) -> anyhow::Result<bool> {
    let own = read(file)?;
    let [base, lines] = [&read(last)?, &own].map(|text| text.replace("\r\n", "\n"));
    let merged = diffy::merge(&base, &lines, draft);
    let (Ok(text) | Err(text)) = &merged;
    ensure!(read(file)? == own, "{} has changed meanwhile; run this again", file.display());
    if *text != lines {
        store::write(
            file,
            if own.contains("\r\n") { text.replace('\n', "\r\n") } else { text.clone() }.as_bytes(),
        )?;
    }
    store::write(last, draft.as_bytes())?;
    match text.lines().filter(|line| line.starts_with(CONFLICT)).count() {
        0 if *text == lines => println!("{} is up to date.", file.display()),
        0 => println!("Merged the new draft into {}.", file.display()),
        count => println!(
            "{} has conflicts, {count} in all. In each, `ours` is your text and `theirs` the new draft.",
            file.display()
        ),
    }
    Ok(merged.is_err())
}

/// Returns whether the merge has left conflicts.
fn draft_again(subject: &Subject) -> anyhow::Result<bool> {
    let ([own, last], recipe) = (FOLDERS.map(|name| subject.folder.join(name)), recipe(subject)?);
    let is_whole = [&own, &last].iter().all(|it| it.join(host::FOLDER).is_dir());
    let drafted = make(&Program::build(&recipe)?, &recipe.flags, is_whole, &subject.trials)?;
    println!("{}", drafted.summary);
    let conflicts = drafted
        .files
        .iter()
        .map(|(path, text)| merge([&own.join(path), &last.join(path)], text))
        .collect::<anyhow::Result<Vec<bool>>>()?;
    println!("`cuport replay` and `cuport matrix` check the port, with your edits.");
    Ok(conflicts.contains(&true))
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
