//! Drafts the kernels of a new sample, and replays them.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs::File;
use std::io::{Seek, Write as _};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, bail};
use cuport_build::__private::{Recipe, compile_alone};
use cuport_data::Signature;
use cuport_draft::{Draft, Gap, Kernels, Refused, Wishes};
use cuport_matrix::Trial;
use cuport_replay::{Hint, Port};
use cuport_toolkit::{GpuRust, Install};

use super::original::Original;
use super::steps;
use crate::compile::Flags;
use crate::replay::{self, Program, Report, Standing};
use crate::vendor;

/// If a kernel template has more instances than this, only those that the first case launches are
/// drafted.
const MOST_INSTANCES: usize = 8;
/// The summary names at most this many gaps for one kernel.
const MOST_NAMED: usize = 3;

pub(super) struct Drafted {
    /// The text of `src/kernels.rs`. The next field is the text of `src/steps.rs`.
    pub(super) kernels: String,
    pub(super) steps: Option<String>,
    pub(super) summary: String,
}

/// Formats `text` with rustfmt. If rustfmt is missing or fails, the text is returned unchanged, and
/// still compiles.
fn formatted(text: String) -> String {
    let format = || {
        let mut file = tempfile::tempfile().ok()?;
        file.write_all(text.as_bytes()).and_then(|()| file.rewind()).ok()?;
        let output = Command::new("rustfmt").arg("--edition=2024").stdin(file).output().ok()?;
        String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
    };
    format().unwrap_or(text)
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
        options: options.map(|(name, value)| (name.into(), value)).collect(),
        flags: Vec::new(),
    }
}

/// Drafts the kernels and compiles them to PTX. Each function that rustc refuses is replaced by a
/// gap (a `todo!`), and the module is drafted again until all of it compiles.
fn compiled(draft: impl Fn(&Refused) -> Draft) -> anyhow::Result<(Draft, Vec<Port>)> {
    let (rust, work, mut refused) =
        (GpuRust::obtain(Install::ALOUD)?, vendor::unpacked()?, Refused::new());
    let turn = File::create(work.join("lock"))?;
    turn.lock()?;
    loop {
        let (mut draft, count) = (draft(&refused), refused.len());
        // A second pass of rustfmt can still change the text, so it runs twice.
        draft.text = formatted(formatted(draft.text));
        let errors = match compile_alone(&draft.text, &work, &rust).map_err(anyhow::Error::msg)? {
            Ok(files) => return Ok((draft, replay::ports(files))),
            Err(errors) => errors,
        };
        for (line, message) in &errors {
            let heads = draft
                .text
                .lines()
                .take(*line as usize)
                .filter_map(|line| line.trim_start().strip_prefix("pub fn "));
            let name = heads.last().and_then(|head| head.split('(').next());
            let message = message.split([';', ':']).next().unwrap_or_default();
            name.into_iter()
                .for_each(|name| _ = refused.entry(name.into()).or_insert(message.into()));
        }
        if refused.len() == count {
            bail!("Rust refuses the draft: {}", errors.first().map_or("", |(_, message)| message));
        }
    }
}

fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

fn summary(draft: &Draft, report: &Report, left_out: usize) -> String {
    let (mut details, mut counts) = (String::new(), [0; 4]);
    for (name, gaps) in &draft.kernels {
        let line = report.lines.iter().find(|line| line.name == *name);
        let (kind, detail) = match line
            .map_or(Standing::Skipped("it has no original"), |line| report.standing(line))
        {
            _ if !gaps.is_empty() => {
                // The earliest gaps are named, because the first is often the cause of the later
                // ones.
                let mut seen = BTreeSet::new();
                let named = gaps.iter().filter(|gap| seen.insert(&gap.reason)).take(MOST_NAMED);
                let named =
                    Vec::from_iter(named.map(|gap| format!("at {}, {}", gap.place, gap.reason)));
                (
                    1,
                    format!(
                        "has {} to do by hand: {}",
                        counted(gaps.len(), "place", "places"),
                        named.join("; ")
                    ),
                )
            }
            Standing::Passed => (0, String::new()),
            Standing::Failed(lines, _) => {
                (2, format!("replays different: {}", lines.join("\n    ")))
            }
            Standing::Skipped(reason) => (3, format!("was not replayed: {reason}")),
        };
        counts[kind] += 1;
        details.extend((kind > 0).then(|| format!("\n  `{name}` {detail}")));
    }
    let mut text = format!(
        "{} drafted, {} replay equal",
        counted(draft.kernels.len(), "kernel", "kernels"),
        counts[0]
    );
    for (count, what) in
        counts[1..].iter().zip(["with a part left to do by hand", "different", "not replayed"])
    {
        text.extend((*count > 0).then(|| format!(", {count} {what}")));
    }
    text += ".";
    text += &details;
    if left_out > 0 {
        let _ = write!(
            text,
            "\n  Left out: {} of templates that the first case does not launch.",
            counted(left_out, "instance", "instances")
        );
    }
    draft.unused.iter().for_each(|name| {
        _ = write!(text, "\n  Left out: the template `{name}`, which the program never uses.")
    });
    report
        .troubles
        .iter()
        .for_each(|trouble| _ = write!(text, "\n  Launches may be missing, since {trouble}."));
    text
}

/// The hints about why a replay failed, each with the name of its kernel.
fn hints(report: &Report) -> impl Iterator<Item = (&str, &Hint)> {
    report.lines.iter().flat_map(|line| {
        let hints =
            if let Standing::Failed(_, hints) = report.standing(line) { hints } else { &[] };
        hints.iter().map(|hint| (&*line.name, hint))
    })
}

/// Adds a "To do by hand" comment and a gap for each hint. These problems show only when a kernel
/// is replayed, and not in its source.
fn mark(draft: &mut Draft, report: &Report) {
    for (kernel, hint) in hints(report) {
        let head = format!("pub fn {kernel}(");
        draft.text = draft.text.replacen(&head, &format!("// To do by hand: {hint}.\n{head}"), 1);
        let gaps = draft.kernels.iter_mut().filter(|(name, _)| name == kernel);
        gaps.for_each(|(_, gaps)| {
            gaps.push(Gap { place: "its launch".into(), reason: hint.to_string() })
        });
    }
}

/// The symbols of the template instances to leave out of the draft: those that are never launched,
/// of templates with more than `MOST_INSTANCES` instances.
fn idle_instances(
    signatures: &[Signature],
    run: impl Fn(&[Port]) -> anyhow::Result<Report>,
) -> anyhow::Result<BTreeSet<String>> {
    let twins = |name: &str| {
        Vec::from_iter((0..signatures.len()).filter(|&index| signatures[index].name == name))
    };
    if signatures.iter().all(|signature| twins(&signature.name).len() <= MOST_INSTANCES) {
        return Ok(BTreeSet::new());
    }
    let lines = run(&[])?.lines;
    let is_idle = |&index: &usize| {
        let all = twins(&signatures[index].name);
        // If no instance of a template is launched, its first instance is still drafted.
        all.len() > MOST_INSTANCES
            && lines[index].launches == 0
            && (all[0] != index || all.iter().any(|&twin| lines[twin].launches > 0))
    };
    Ok((0..signatures.len())
        .filter(is_idle)
        .map(|index| signatures[index].symbol.clone())
        .collect())
}

/// Drafts and replays the program's kernels. Returns `None` if it has no kernel of its own.
pub(super) fn make(
    original: &Original,
    flags: &Flags,
    trials: &[Trial],
) -> anyhow::Result<Option<Drafted>> {
    let recipe = recipe(original, flags);
    let kernels: Kernels = Program::read(&recipe, &original.program, &original.inputs)?;
    let signatures = kernels.signatures();
    if signatures.is_empty() {
        return Ok(None);
    }
    eprintln!("cuport: drafting its kernels in Rust, and replaying them");
    let paired = |ports: &[Port]| {
        let own = |signature: &Signature| {
            Vec::from_iter(ports.iter().filter(|port| port.name == signature.instance).cloned())
        };
        Vec::from_iter(signatures.iter().map(|signature| (signature.clone(), own(signature))))
    };
    let run = |ports: &[Port]| Report::of(&original.program, paired(ports), None, trials);
    let idle = idle_instances(&signatures, run)?;
    let is_fused = flags.for_nvcc.iter().all(|flag| !flag.ends_with("fmad=false"));
    let mut wishes = Wishes { left_out: idle, is_fused, with_offsets: BTreeSet::new() };
    // If the replay shows that a kernel reads or writes before the place that a pointer parameter
    // points to, the kernel is drafted again to take the whole array and an offset.
    let (mut draft, ports, report) = loop {
        let (draft, ports) = compiled(|refused| kernels.draft(&wishes, refused))?;
        let (report, count) =
            (run(&ports).context("the replay failed")?, wishes.with_offsets.len());
        wishes.with_offsets.extend(hints(&report).filter_map(|(kernel, hint)| match hint {
            Hint::Inner(parameter) => Some([kernel, parameter].map(str::to_owned)),
            _ => None,
        }));
        if wishes.with_offsets.len() == count {
            break (draft, ports, report);
        }
    };
    mark(&mut draft, &report);

    let steps =
        report.first.as_ref().map(|outcome| formatted(steps::module(outcome, &paired(&ports))));
    Ok(Some(Drafted {
        summary: summary(&draft, &report, wishes.left_out.len()),
        kernels: draft.text,
        steps,
    }))
}
