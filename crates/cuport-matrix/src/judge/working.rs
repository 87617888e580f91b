//! The verdict on a run of a legacy program or its port: its text, its data and its launches.

use std::collections::BTreeSet;

use cuport_data::{Evidence, Summary};

use super::{Judge, Verdict};
use crate::compare::{line_with_nan, normalised};
use crate::data::Comparison;
use crate::error::Error;
use crate::failure::Failure;
use crate::lane::{Cell, Lane};
use crate::noise::{OUTPUT, data_key};
use crate::process::{Data, End, Output};
use crate::results::Record;
use crate::snapshot::{Contents, Snapshot};
use crate::spec::PortCase;
use crate::{bytes, filter};

const IDLE: &str = "the port launched no kernel, though the legacy program did";
const NO_DATA_YET: &str = "the snapshot has no data yet; run a legacy lane and review what it proposes, or give the case `data = false`";

impl Judge<'_> {
    pub(super) fn working(
        &self,
        record: &Record,
        output: &Output,
        case: &PortCase,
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
        let mut own = match contents(output, case, cell.lane) {
            Ok(own) => own,
            Err(failure) => return Ok(Verdict::Failed(failure)),
        };
        let snapshot = self.snapshots.read(cell);
        own.noise = self.measured.get(&[cell.sample.clone(), cell.case.clone()]).cloned();
        let stored = snapshot.as_ref().ok().map(|stored| &stored.contents);
        let comparison =
            case.comparison(own.noise.clone().or(stored.and_then(|it| it.noise.clone())));
        let text = self.text(cell, &own.text, (case, &comparison), &snapshot);
        let data = match (&output.data, case.compares_data()) {
            (None, true) => Ok(Verdict::NotRun("the result has no data".into())),
            (Some(data), true)
                if !data.summary.is_empty() && stored.is_some_and(|it| it.data.is_none()) =>
            {
                Err(Failure::new(NO_DATA_YET, ""))
            }
            (Some(data), _) if !data.differences.is_empty() => Err(Failure::of_data(data)),
            (Some(data), true) => summary(data, cell.lane, &comparison, &snapshot),
            (_, false) => Ok(Verdict::Passed(None)),
        };
        let outcomes = output.data.iter().flat_map(|data| &data.outcomes);
        let void = outcomes.into_iter().find(|outcome| outcome.worth == Evidence::Void);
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
                is_mismatch: true,
                reason: format!("{}; and {}", data.reason, text.reason),
                differences: data.differences,
                ..text
            }),
            (Err(failure), _) | (_, Err(failure)) => {
                Verdict::Failed(Failure { is_mismatch: true, ..failure })
            }
            (Ok(()), _) if let Some(void) = void => Verdict::NotRun(format!(
                "{} {}; change the case's arguments, or leave that result out with `data-skip`",
                void.label, void.line
            )),
            (Ok(()), Ok(verdict)) => verdict,
        })
    }

    fn legacy_text(&self, cell: &Cell, lane: Lane, case: &PortCase) -> Option<String> {
        let output = self.results.get(&Cell { lane, ..cell.clone() })?.output()?;
        contents(output, case, lane).ok().map(|contents| contents.text)
    }

    /// Compares a cell's text with the snapshot. A port's text also has to agree with the text of
    /// each legacy lane in the same results.
    fn text(
        &self,
        cell: &Cell,
        text: &str,
        (case, comparison): (&PortCase, &Comparison),
        snapshot: &Result<Snapshot, Failure>,
    ) -> Result<(), Failure> {
        let verdict = against(snapshot, comparison, text);
        for lane in
            [Lane::LegacyGpu, Lane::LegacyEmu].into_iter().filter(|_| !cell.lane.is_legacy())
        {
            let Some(legacy) = self.legacy_text(cell, lane, case) else { continue };
            // If only one of the two programs matches the snapshot, the other fails for that
            // already, so they are not compared with each other.
            if against(snapshot, comparison, &legacy).is_ok() == verdict.is_ok()
                && let Some(diff) = comparison.text_difference(OUTPUT, &legacy, text)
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
        case: &PortCase,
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
        if let Some(stored) = stored.filter(|stored| text_agrees && !has_other_transfers(stored)) {
            own.noise = own.noise.or(stored.contents.noise.clone());
        }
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
    comparison: &Comparison,
    text: &str,
) -> Result<(), Failure> {
    let stored = &snapshot.as_ref().map_err(Failure::clone)?.contents.text;
    comparison
        .text_difference(OUTPUT, stored, text)
        .map_or(Ok(()), |diff| Err(Failure::differs("the snapshot", diff)))
}

/// Compares the summary lines of `data` with those of the snapshot.
fn summary(
    data: &Data,
    lane: Lane,
    comparison: &Comparison,
    snapshot: &Result<Snapshot, Failure>,
) -> Result<Verdict, Failure> {
    let snapshot = snapshot.as_ref().map_err(Failure::clone)?;
    let stored = snapshot.contents.data.as_deref().unwrap_or_default();
    let agree = |index: usize, found: &str| {
        Summary::lines_agree(&stored[index], found, comparison.standard(&data_key(index), false))
    };
    let marked = |sign: char, line: &String| format!("{sign}{line}\n");
    let mut diff = String::new();
    if lane.is_legacy() || data.against.is_some() {
        // Earlier releases missed some transfers, so a snapshot without noise may lack their lines.
        let mut found = Vec::from_iter(&data.summary);
        let mut spare = found.len().saturating_sub(stored.len())
            * usize::from(snapshot.contents.noise.is_none());
        for index in 0..stored.len().max(found.len()) {
            while spare > 0
                && index < found.len()
                && (index >= stored.len() || !agree(index, found[index]))
            {
                (_, spare) = (found.remove(index), spare - 1);
            }
            let (old, new) = (stored.get(index), found.get(index));
            if !old.and(new).is_some_and(|new| agree(index, new)) {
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
        for (index, line) in stored.iter().enumerate() {
            match unused.iter().position(|found| agree(index, found)) {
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
pub(crate) fn contents(output: &Output, case: &PortCase, lane: Lane) -> Result<Contents, Failure> {
    let (key, allowed) = case.allowed(lane);
    let kinds = output.findings.iter().map(|finding| &finding.kind);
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
        None => Ok(Contents { text, data: data.map(|data| data.summary.clone()), noise: None }),
    }
}
