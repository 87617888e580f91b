//! The verdict on a run of a legacy program or its port: its text, its data and its launches.

use std::collections::BTreeSet;

use cuport_data::{Summary, Tolerance};

use super::{Failure, Judge, Verdict};
use crate::compare::{difference, line_with_nan};
use crate::data::Data;
use crate::error::Error;
use crate::lane::{Cell, Lane};
use crate::process::{End, Output};
use crate::results::Record;
use crate::snapshot::{Contents, Snapshot, normalised};
use crate::spec::Working;
use crate::{bytes, filter};

const IDLE: &str = "the port launched no kernel, though the legacy program did";
const RECORD_AGAIN: &str = "run a legacy lane, and review what it proposes";

impl Judge<'_> {
    pub(super) fn working(
        &self,
        record: &Record,
        output: &Output,
        case: &Working,
    ) -> Result<Verdict, Error> {
        let (cell, is_released) = (&record.cell, record.digest.is_none());
        if is_released
            && [&output.stdout]
                .into_iter()
                .chain(output.files.values())
                .any(|text| text.contains(bytes::ESCAPE))
        {
            let reason = "the result is from a release that lost the bytes which are not UTF-8; run it again";
            return Ok(Verdict::Failed(Failure::new(reason, "")));
        }
        let own = match contents(output, case, cell.lane) {
            Ok(own) => own,
            Err(failure) => return Ok(Verdict::Failed(failure)),
        };
        let snapshot = self.snapshots.read(cell);
        let text = self.text(cell, &own.text, case, &snapshot);
        let data = match (&output.data, case.compares_data()) {
            (None, true) => Ok(Verdict::NotRun("the result has no data".into())),
            (Some(data), _) if !data.differences.is_empty() => Err(Failure::of_data(data)),
            (Some(data), true) => summary(data, cell.lane, case.tolerance, &snapshot),
            (_, false) => Ok(Verdict::Passed(None)),
        };
        if cell.lane.is_legacy() && (own.data.is_some() || !case.compares_data()) {
            self.offer_own(record, own, case, &snapshot, [text.is_ok(), data.is_ok()])?;
        }
        let is_idle = output.is_idle && !case.allow_idle;
        Ok(match (text, data) {
            (_, Err(data)) if is_idle => {
                Verdict::Failed(Failure { reason: format!("{IDLE}; {}", data.reason), ..data })
            }
            (Ok(()), _) if is_idle => Verdict::Failed(Failure::new(
                IDLE,
                "launch on the `Gpu` that `--backend gpu` opens; if there is nothing to do, give the case `allow-idle = true`",
            )),
            (Err(text), Err(data)) if !data.differences.is_empty() => Verdict::Failed(Failure {
                reason: format!("{}; and {}", data.reason, text.reason),
                differences: data.differences,
                ..text
            }),
            (Err(failure), _) | (_, Err(failure)) => Verdict::Failed(failure),
            (Ok(()), Ok(verdict)) => verdict,
        })
    }

    fn legacy_text(&self, cell: &Cell, lane: Lane, case: &Working) -> Option<String> {
        let output = self.results.get(&Cell { lane, ..cell.clone() })?.output()?;
        contents(output, case, lane).ok().map(|contents| contents.text)
    }

    /// Compares a cell's text with the snapshot. A port's text also has to agree with the text of
    /// each legacy lane in the same results.
    fn text(
        &self,
        cell: &Cell,
        text: &str,
        case: &Working,
        snapshot: &Result<Snapshot, Failure>,
    ) -> Result<(), Failure> {
        let verdict = against(snapshot, case.tolerance, text);
        for lane in
            [Lane::LegacyGpu, Lane::LegacyEmu].into_iter().filter(|_| !cell.lane.is_legacy())
        {
            let Some(legacy) = self.legacy_text(cell, lane, case) else { continue };
            // If only one of the two programs matches the snapshot, the other fails for that
            // already, so they are not compared with each other.
            if against(snapshot, case.tolerance, &legacy).is_ok() == verdict.is_ok()
                && let Some(diff) = difference(case.tolerance, &legacy, text)
            {
                return Err(Failure::differs(&lane.to_string(), diff));
            }
        }
        verdict
    }

    /// Proposes a legacy run's output as the snapshot, or withdraws the proposal if the snapshot
    /// agrees.
    ///
    /// A GPU's output takes precedence. The emulator proposes nothing if a GPU has run the case in
    /// these results. It replaces a snapshot from a GPU only if the text agrees, and the snapshot
    /// has no data yet or has other counts of numbers.
    fn offer_own(
        &self,
        record: &Record,
        mut own: Contents,
        case: &Working,
        snapshot: &Result<Snapshot, Failure>,
        [text_agrees, data_agrees]: [bool; 2],
    ) -> Result<(), Error> {
        let (cell, stored) = (&record.cell, snapshot.as_ref().ok());
        if let Some(stored) = stored.filter(|_| text_agrees) {
            own.text.clone_from(&stored.contents.text);
        }
        let counts = |lines: &Option<Vec<String>>| {
            Vec::from_iter(lines.iter().flatten().map(|line| Summary::counts(line).join(";")))
        };
        let has_other_transfers = |stored: &Snapshot| {
            text_agrees
                && (stored.contents.data.is_none()
                    || counts(&stored.contents.data) != counts(&own.data))
        };
        let gpu_has_spoken = self.legacy_text(cell, Lane::LegacyGpu, case).is_some()
            || stored.is_some_and(|stored| {
                stored.is_from(Lane::LegacyGpu) && (data_agrees || !has_other_transfers(stored))
            });
        match cell.lane.needs_gpu() || !gpu_has_spoken {
            true => self.offer(record, &own, text_agrees && data_agrees),
            false => Ok(()),
        }
    }
}

pub(super) fn against(
    snapshot: &Result<Snapshot, Failure>,
    tolerance: Tolerance,
    text: &str,
) -> Result<(), Failure> {
    let stored = &snapshot.as_ref().map_err(Failure::clone)?.contents.text;
    difference(tolerance, stored, text)
        .map_or(Ok(()), |diff| Err(Failure::differs("the snapshot", diff)))
}

/// Compares the summary lines of `data` with those of the snapshot.
fn summary(
    data: &Data,
    lane: Lane,
    tolerance: Tolerance,
    snapshot: &Result<Snapshot, Failure>,
) -> Result<Verdict, Failure> {
    let stored = snapshot.as_ref().map_err(Failure::clone)?.contents.data.as_ref();
    let stored = stored.ok_or(Failure::new(
        format!("the snapshot has no data yet, so record it again: {RECORD_AGAIN}"),
        "",
    ))?;
    let agree = |stored: &String, found: &String| Summary::lines_agree(stored, found, tolerance);
    let marked = |sign: char, line: &String| format!("{sign}{line}\n");
    let mut diff = String::new();
    if lane.is_legacy() || data.against.is_some() {
        for index in 0..stored.len().max(data.summary.len()) {
            let (old, new) = (stored.get(index), data.summary.get(index));
            if !old.zip(new).is_some_and(|(old, new)| agree(old, new)) {
                diff.extend(
                    old.map(|line| marked('-', line))
                        .into_iter()
                        .chain(new.map(|line| marked('+', line))),
                );
            }
        }
    } else {
        // No legacy program ran, so each line of the snapshot has to agree with one of the port's
        // own lines, in any order.
        let mut unused: Vec<&String> = data.summary.iter().collect();
        for line in stored {
            match unused.iter().position(|found| agree(line, found)) {
                Some(index) => drop(unused.remove(index)),
                None => diff += &marked('-', line),
            }
        }
        if diff.is_empty() {
            return Ok(Verdict::Passed(Some(super::BY_SUMMARY.into())));
        }
        diff.extend(unused.into_iter().map(|line| marked('+', line)));
    }
    match diff.is_empty() {
        true => Ok(Verdict::Passed(None)),
        false => Err(Failure {
            reason: "the data (+) differs from the snapshot (-)".into(),
            ..Failure::differs("the snapshot", diff)
        }),
    }
}

/// The filtered text and the data summary of a run. It is a failure if the run is not fit to be
/// compared or to become a snapshot, as after a finding or with the wrong exit status.
pub(crate) fn contents(output: &Output, case: &Working, lane: Lane) -> Result<Contents, Failure> {
    let ((key, allowed), kinds) =
        (case.allowed(lane), output.findings.iter().map(|finding| &finding.kind));
    if let Some(finding) = output.findings.iter().find(|finding| !allowed.contains(&finding.kind)) {
        let kinds = Vec::from_iter(BTreeSet::from_iter(
            allowed.iter().chain(kinds).map(ToString::to_string),
        ));
        let hint = format!(
            "If the program is to stay as it is, give the case this line in matrix.toml:\n{key} = {kinds:?}"
        );
        return Err(Failure::new(
            format!("the emulator found `{}`", finding.kind),
            format!("{}\n\n{hint}", finding.render(false)),
        ));
    }
    if output.end != End::Status(case.status.into()) {
        return Err(Failure::ended_badly(output, &format!("status {}", case.status)));
    }
    let mut text = filter::apply(&case.filters, &output.stdout);
    for name in case.outputs().map(|output| &output.file) {
        let missing = || Failure::new(format!("the program did not write {}", name.display()), "");
        text += &format!("== {} ==\n", name.display());
        text += &filter::apply(&case.filters, output.files.get(name).ok_or_else(missing)?);
    }
    let (text, data) = (normalised(&text), output.data.as_ref().filter(|_| case.compares_data()));
    let has_data = data.is_some_and(|data| {
        !data.summary.is_empty() || (!lane.is_legacy() && data.against.is_none())
    });
    match line_with_nan(&text) {
        Some(line) => Err(Failure::new("the output holds a NaN", line)),
        None if text.is_empty() && !has_data => {
            Err(Failure::ended_badly(output, "some output, and there was none"))
        }
        None => Ok(Contents { text, data: data.map(|data| data.summary.clone()) }),
    }
}
