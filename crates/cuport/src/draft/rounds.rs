//! Drafts a program's kernels, compiles and replays them, and drafts again with what that has shown.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Seek, Write};
use std::process::Command;

use anyhow::{Context, bail};
use cuport_build::__private::compile_alone;
use cuport_data::Signature;
use cuport_draft::{Draft, Gap, Options};
use cuport_matrix::Trial;
use cuport_replay::{Hint, Port};
use cuport_toolkit::{GpuRust, Install};

use super::summary::summary;
use crate::replay::{self, KernelStatus, Program, Report};
use crate::vendor;

/// If a kernel template has more instances than this, only those that the first case launches are
/// drafted.
const MOST_INSTANCES: usize = 8;

/// Formats `text` with rustfmt. If rustfmt is missing or fails, the text is returned unchanged, and
/// still compiles.
pub(super) fn formatted(text: &str) -> String {
    let format = |text: &str| {
        let mut file = tempfile::tempfile().ok()?;
        file.write_all(text.as_bytes()).and_then(|()| file.rewind()).ok()?;
        let output = Command::new("rustfmt").arg("--edition=2024").stdin(file).output().ok()?;
        String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
    };
    // A second pass can still change the text.
    format(text).and_then(|once| format(&once)).unwrap_or(text.into())
}

/// The name of the function that `line` of `text` is in.
pub(super) fn function_at(text: &str, line: u32) -> Option<&str> {
    let heads = text
        .lines()
        .enumerate()
        .filter_map(|(index, it)| Some((index, it.trim_start().strip_prefix("pub fn ")?)));
    // An error in what an attribute has generated has the attribute's line.
    let is_attribute = text
        .lines()
        .nth((line as usize).saturating_sub(1))
        .is_some_and(|it| it.trim_start().starts_with("#["));
    let (_, head) =
        heads.take_while(|(index, _)| *index < line as usize + usize::from(is_attribute)).last()?;
    head.split(['(', '<']).next()
}

/// Drafts the kernels and compiles them to PTX. A generic function that rustc refuses is written for each
/// instance, any other is replaced by a gap, and the module is drafted again until all of it compiles.
fn compiled(program: &Program, options: &mut Options) -> anyhow::Result<(Draft, Vec<Port>)> {
    let (rust, work) = (GpuRust::obtain(Install::ALOUD)?, vendor::unpacked(&["kernel", "derive"])?);
    let turn = File::create(work.join("lock"))?;
    turn.lock()?;
    loop {
        let mut draft = program.kernels.draft(options);
        let count = options.refused.len() + options.apart.len();
        draft.text = formatted(&draft.text);
        let errors = match compile_alone(&draft.text, &work, &rust).map_err(anyhow::Error::msg)? {
            Ok(files) => return Ok((draft, replay::ports(files))),
            Err(errors) => errors,
        };
        let named = Vec::from_iter(
            errors
                .iter()
                .filter_map(|(line, message)| Some((function_at(&draft.text, *line)?, message))),
        );
        let generic = Vec::from_iter(
            named.iter().map(|it| it.0.to_owned()).filter(|it| draft.generic.contains(it)),
        );
        for (name, message) in named.into_iter().filter(|_| generic.is_empty()) {
            options
                .refused
                .entry(name.into())
                .or_insert(message.split([';', ':']).next().unwrap_or_default().into());
        }
        options.apart.extend(generic);
        if options.refused.len() + options.apart.len() == count {
            bail!("Rust refuses the draft: {}", errors.first().map_or("", |(_, message)| message));
        }
    }
}

/// What replay has found out about the arguments, each with the name of its kernel.
fn hints(report: &Report) -> impl Iterator<Item = (&str, &Hint)> {
    report.lines.iter().flat_map(|line| {
        let hints =
            if let KernelStatus::Failed(_, hints) = report.standing(line) { hints } else { &[] };
        hints.iter().chain(&line.overlaps).map(|hint| (&*line.name, hint))
    })
}

/// Adds a "To do by hand" comment and a gap for each hint. These problems show only when a kernel
/// is replayed, and not in its source.
fn mark(draft: &mut Draft, report: &Report) {
    for (kernel, hint) in hints(report) {
        for drafted in draft.kernels.iter_mut().filter(|it| it.instance == kernel) {
            let heads = ['(', '<'].map(|end| format!("pub fn {}{end}", drafted.name));
            if let Some(at) = heads.iter().find_map(|head| draft.text.find(head)) {
                draft.text.insert_str(at, &format!("// To do by hand: {hint}.\n"));
            }
            drafted.gaps.push(Gap { place: "its launch".into(), reason: hint.to_string() });
        }
    }
}

/// The names of the template instances to leave out of the draft: those that are never launched,
/// of templates with more than `MOST_INSTANCES` instances.
fn idle_instances(
    signatures: &[Signature],
    run: impl Fn() -> anyhow::Result<Report>,
) -> anyhow::Result<BTreeSet<String>> {
    let twins = |name: &str| {
        Vec::from_iter((0..signatures.len()).filter(|&index| signatures[index].name == name))
    };
    if signatures.iter().all(|signature| twins(&signature.name).len() <= MOST_INSTANCES) {
        return Ok(BTreeSet::new());
    }
    let lines = run()?.lines;
    let is_idle = |&index: &usize| {
        let all = twins(&signatures[index].name);
        // If no instance of a template is launched, its first instance is still drafted.
        all.len() > MOST_INSTANCES
            && lines[index].launches == 0
            && (all[0] != index || all.iter().any(|&twin| lines[twin].launches > 0))
    };
    Ok((0..signatures.len())
        .filter(is_idle)
        .map(|index| signatures[index].instance.clone())
        .collect())
}

/// Drafts and replays the program's kernels, and returns them with a summary, unless it has none of its own.
/// With `is_whole`, no instance of a template is left out, since other input may launch it.
pub(super) fn make(
    program: &Program,
    options: &mut Options,
    is_whole: bool,
    trials: &[Trial],
) -> anyhow::Result<Option<(Draft, String)>> {
    let signatures = program.kernels.signatures();
    let of_thrust = program.kernels.of_thrust();
    if signatures.is_empty() && (of_thrust.is_empty() || !is_whole) {
        return Ok(None);
    }
    eprintln!("cuport: drafting its kernels in Rust, and replaying them");
    let paired = |draft: Option<&Draft>, ports: &[Port]| {
        let own = |signature: &Signature| {
            let drafted =
                draft.and_then(|it| it.kernels.iter().find(|it| it.instance == signature.instance));
            Vec::from_iter(
                ports.iter().filter(|port| drafted.is_some_and(|it| it.name == port.name)).cloned(),
            )
        };
        Vec::from_iter(signatures.iter().map(|signature| (signature.clone(), own(signature))))
    };
    let run =
        |kernels: Vec<(Signature, Vec<Port>)>| Report::of(&program.path, kernels, None, trials);
    if !is_whole {
        options.left_out = &idle_instances(&signatures, || run(paired(None, &[])))? | &of_thrust;
    }
    // Some things show only in a launch: that a pointer leads into the middle of an array, that two lead
    // to the same one, or what a texture holds.
    let (mut draft, report) = loop {
        let (draft, ports) = compiled(program, options)?;

        let report = run(paired(Some(&draft), &ports)).context("the replay failed")?;
        let mut is_new = false;
        for (kernel, hint) in hints(&report) {
            let (learnt, parameters) = match hint {
                Hint::Inner(parameter) => (&mut options.with_offsets, vec![parameter]),
                Hint::Halves(texture) => (&mut options.halves, vec![texture]),
                Hint::Overlap(read, written) => (&mut options.aliased, vec![read, written]),
                Hint::Stray(_) => continue,
            };
            parameters.into_iter().for_each(|parameter| {
                is_new |= learnt.insert([kernel, parameter].map(str::to_owned))
            });
        }
        if !is_new {
            break (draft, report);
        }
        options.refused.clear();
    };
    mark(&mut draft, &report);

    let summary = summary(&draft, &report, options.left_out.difference(&of_thrust).count());
    Ok(Some((draft, summary)))
}
