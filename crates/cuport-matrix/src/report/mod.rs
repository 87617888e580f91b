//! The verdicts of one run, and the forms in which they are shown.

mod html;
mod junit;
mod picture;
mod table;

use std::fmt;
use std::path::PathBuf;

use cuport_data::Outcome;

pub(crate) use self::html::Html;
pub(crate) use self::junit::Junit;
pub(crate) use self::table::{Indented, Text};
use crate::failure::Failure;
use crate::judge::Verdict;
use crate::lane::{Cell, Lane};
use crate::results::Results;

const ORPHANED: &str = "no case has this snapshot; delete or rename it";

type Judged = (Cell, Verdict);

pub(crate) struct Report {
    /// The verdicts, grouped by sample and then by case.
    pub(crate) verdicts: Vec<Judged>,
    /// How each result of each case has fared in the ports, by its case's first cell.
    pub(crate) outcomes: Vec<(Cell, Outcome)>,
    pub(crate) orphans: Vec<PathBuf>,
    pub(crate) pending: usize,
    /// The commands that the user types to run the matrix, and to review snapshots.
    pub(crate) commands: [String; 2],
}

impl Report {
    /// For each result that no port has failed in, the outcome of the lane where it was furthest off.
    pub(crate) fn outcomes(verdicts: &[Judged], results: &Results) -> Vec<(Cell, Outcome)> {
        let mut all = Vec::new();
        for case in verdicts.chunk_by(|a, b| (&a.0.sample, &a.0.case) == (&b.0.sample, &b.0.case)) {
            let ports = case.iter().filter(|(cell, _)| !cell.lane.is_legacy());
            let lists = ports.filter_map(|(cell, _)| results.get(cell)?.output()?.data.as_ref());
            let lists = Vec::from_iter(
                lists.filter(|data| data.against.is_some()).map(|data| &data.outcomes),
            );
            for first in lists.first().into_iter().flat_map(|list| *list) {
                let each = lists.iter().map(|list| list.iter().find(|it| it.label == first.label));
                let worst = each.collect::<Option<Vec<&Outcome>>>().and_then(|each| {
                    each.into_iter().max_by_key(|it| (it.worth, it.error.to_bits(), it.line.len()))
                });
                all.extend(worst.map(|worst| (case[0].0.clone(), worst.clone())));
            }
        }
        all
    }

    pub(crate) fn failed(&self) -> usize {
        tally(&self.verdicts)[1] + self.orphans.len()
    }

    /// Whether no cell ran.
    pub(crate) fn is_all_skipped(&self) -> bool {
        tally(&self.verdicts)[..2] == [0, 0]
    }

    fn totals(&self) -> String {
        let [passed, _, skipped] = tally(&self.verdicts);
        format!("{passed} passed, {} failed, {skipped} skipped", self.failed())
    }

    fn lanes(&self) -> Vec<Lane> {
        let used = |lane: &Lane| self.verdicts.iter().any(|(cell, _)| cell.lane == *lane);
        Lane::ALL.into_iter().filter(used).collect()
    }

    fn samples(&self) -> impl Iterator<Item = &[Judged]> {
        self.verdicts.chunk_by(|a, b| a.0.sample == b.0.sample)
    }

    /// The command that reproduces a failure. If a port's text differs from that of a legacy lane,
    /// the command selects that lane too.
    fn repeat(&self, Cell { sample, case, lane }: &Cell, failure: &Failure) -> String {
        let twin = failure.against.iter().filter(|against| against.starts_with("legacy-"));
        let lanes: String =
            twin.chain([&lane.to_string()]).map(|lane| format!(" --lane {lane}")).collect();
        format!("{} --sample {sample} --case {case}{lanes}", self.commands[0])
    }
}

/// How many have passed, have failed and were not run.
fn tally<'a>(verdicts: impl IntoIterator<Item = &'a Judged>) -> [usize; 3] {
    verdicts.into_iter().fold([0; 3], |[passed, failed, skipped], (_, verdict)| match verdict {
        Verdict::Passed(_) => [passed + 1, failed, skipped],
        Verdict::Failed(_) => [passed, failed + 1, skipped],
        Verdict::NotRun(_) => [passed, failed, skipped + 1],
    })
}

/// The rows of a sample: each case's name, and its cell in each of `lanes`.
fn cases<'a>(
    sample: &'a [Judged],
    lanes: &[Lane],
) -> impl Iterator<Item = (&'a str, Vec<Option<&'a Judged>>)> {
    sample.chunk_by(|a, b| a.0.case == b.0.case).map(|case| {
        let cells = lanes.iter().map(|lane| case.iter().find(|(cell, _)| cell.lane == *lane));
        (&*case[0].0.case, cells.collect())
    })
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed(None) => write!(f, "passed"),
            Self::Passed(Some(seen)) => write!(f, "passed: {seen}"),
            Self::Failed(_) => write!(f, "FAILED"),
            Self::NotRun(reason) => write!(f, "not run: {reason}"),
        }
    }
}
