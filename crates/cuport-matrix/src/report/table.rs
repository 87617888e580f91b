//! The report for a terminal: a summary or the grid, each failure, and the totals.

use std::collections::BTreeMap;
use std::fmt;

use console::{Alignment, measure_text_width, pad_str, style};
use cuport_data::Evidence;

use super::{Judged, ORPHANED, Report, cases, tally};
use crate::bytes::harmless;
use crate::judge::{BY_SUMMARY, Verdict};
use crate::lane::Lane;

const MOST_LINES: usize = 60;
/// With more results than these, only the grid has a line for each.
const MOST_OUTCOMES: usize = 40;

/// A report as text.
pub(crate) struct Text<'a> {
    pub(crate) report: &'a Report,
    /// Whether to show every cell, in place of a line for each sample and lane.
    pub(crate) has_grid: bool,
}

/// What became of the cells of one sample in one lane, such as "12 passed, 2 not run".
fn counts(cells: &[&Judged]) -> String {
    let [passed, failed, skipped] = tally(cells.iter().copied());
    let by_summary = |(_, verdict): &&&Judged| matches!(verdict, Verdict::Passed(Some(how)) if how.contains(BY_SUMMARY));
    let weaker = match cells.iter().filter(by_summary).count() {
        0 => String::new(),
        count => format!(" ({count} {BY_SUMMARY})"),
    };
    let parts = [
        (passed, style(format!("{passed} passed{weaker}")).green()),
        (failed, style(format!("{failed} FAILED")).red().bold()),
        (skipped, style(format!("{skipped} not run")).dim()),
    ];
    let parts = parts.iter().filter(|(count, _)| *count > 0).map(|(_, part)| part.to_string());
    Vec::from_iter(parts).join(", ")
}

impl Report {
    /// A row for each sample and lane.
    fn summary(&self) -> Vec<Vec<String>> {
        let mut rows = Vec::new();
        for sample in self.samples() {
            for lane in Lane::ALL {
                let cells = Vec::from_iter(sample.iter().filter(|(cell, _)| cell.lane == lane));
                if let Some((cell, _)) = cells.first() {
                    rows.push(vec![cell.sample.clone(), lane.to_string(), counts(&cells)]);
                }
            }
        }
        rows
    }

    /// Each reason why cells did not run, with the number of those cells.
    fn obstacles(&self) -> BTreeMap<&str, usize> {
        let mut counts = BTreeMap::new();
        for (_, verdict) in &self.verdicts {
            if let Verdict::NotRun(reason) = verdict {
                *counts.entry(&**reason).or_default() += 1;
            }
        }
        counts
    }

    /// A heading for each sample, and a row for each case.
    fn grid(&self) -> Vec<Vec<String>> {
        let lanes = self.lanes();
        let mut rows = Vec::new();
        for sample in self.samples() {
            let heading =
                [sample[0].0.sample.clone()].into_iter().chain(lanes.iter().map(Lane::to_string));
            rows.push(heading.map(|title| style(title).bold().to_string()).collect());
            for (case, verdicts) in cases(sample, &lanes) {
                let entries = verdicts.into_iter().map(|cell| match cell {
                    Some((_, verdict @ Verdict::Passed(_))) => style(verdict).green().to_string(),
                    Some((_, verdict @ Verdict::Failed(_))) => {
                        style(verdict).red().bold().to_string()
                    }
                    Some((_, verdict)) => style(verdict).dim().to_string(),
                    None => style("-").dim().to_string(),
                });
                rows.push([format!("  {case}")].into_iter().chain(entries).collect());
            }
        }
        rows
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = self.report;
        let rows = if self.has_grid { report.grid() } else { report.summary() };
        let width = |column: usize| {
            rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
        for row in &rows {
            let padded = row
                .iter()
                .zip(&widths)
                .map(|(text, width)| pad_str(text, width + 2, Alignment::Left, None));
            writeln!(f, "{}", padded.collect::<String>().trim_end())?;
        }
        for (index, (reason, count)) in
            report.obstacles().iter().enumerate().filter(|_| !self.has_grid)
        {
            let gap = if index == 0 { "\n" } else { "" };
            let cells = if *count == 1 { "cell" } else { "cells" };
            writeln!(f, "{gap}{count} {cells} not run: {}", harmless(reason))?;
        }

        if self.has_grid || report.outcomes.len() <= MOST_OUTCOMES {
            for (index, (cell, it)) in report.outcomes.iter().enumerate() {
                let line = format!("{} {}: {} {}", cell.sample, cell.case, it.label, it.line);
                writeln!(f, "{}{}", if index == 0 { "\n" } else { "" }, harmless(&line))?;
            }
        } else {
            let count =
                |worth: Evidence| report.outcomes.iter().filter(|it| it.1.worth == worth).count();
            write!(
                f,
                "\n{} results agree as closely as the original does with itself",
                count(Evidence::Full)
            )?;
            if let loose @ 1.. = count(Evidence::Loose) {
                write!(f, ", and {loose} under a `tolerance` that is far looser than their noise")?;
            }
            writeln!(f, "; `--grid` has a line for each")?;
        }

        let failed = style("FAILED").red().bold();
        for (cell, verdict) in &report.verdicts {
            let Verdict::Failed(failure) = verdict else { continue };
            writeln!(f, "\n{failed} {cell}: {}", harmless(&failure.reason))?;
            write!(f, "{}", Indented(&failure.details()))?;
            writeln!(f, "  repeat: {}", report.repeat(cell, failure))?;
        }
        for orphan in &report.orphans {
            writeln!(f, "\n{failed} {}: {ORPHANED}", orphan.display())?;
        }
        if report.pending > 0 {
            writeln!(f, "\nsnapshots to review: {}; run `{}`", report.pending, report.commands[1])?;
        }
        writeln!(f, "\n{}", report.totals())
    }
}

/// A diff or a program's messages, set off from the text around it.
pub(crate) struct Indented<'a>(pub(crate) &'a str);

impl fmt::Display for Indented<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = self.0.lines();
        lines.by_ref().take(MOST_LINES).try_for_each(|line| {
            let shown = style(console::truncate_str(&harmless(line), 400, "...").into_owned());
            match line.as_bytes().first() {
                Some(b'+') => writeln!(f, "    {}", shown.green()),
                Some(b'-') => writeln!(f, "    {}", shown.red()),
                _ => writeln!(f, "    {shown}"),
            }
        })?;
        lines.next().map_or(Ok(()), |_| writeln!(f, "    ..."))
    }
}
