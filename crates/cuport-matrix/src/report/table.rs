//! The report for a terminal: the table, each failure, and the totals.

use std::fmt;

use console::{Alignment, measure_text_width, pad_str, style};

use super::{ORPHANED, Report, cases};
use crate::bytes::harmless;
use crate::judge::Verdict;
use crate::lane::Lane;

const MOST_LINES: usize = 60;

impl Report {
    fn rows(&self) -> Vec<Vec<String>> {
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

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.rows();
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

        let failed = style("FAILED").red().bold();
        for (cell, verdict) in &self.verdicts {
            let Verdict::Failed(failure) = verdict else { continue };
            writeln!(f, "\n{failed} {cell}: {}", harmless(&failure.reason))?;
            write!(f, "{}", Indented(&failure.details()))?;
            writeln!(f, "  repeat: {}", self.repeat(cell, failure))?;
        }
        for orphan in &self.orphans {
            writeln!(f, "\n{failed} {}: {ORPHANED}", orphan.display())?;
        }
        if self.pending > 0 {
            writeln!(f, "\nsnapshots to review: {}; run `{}`", self.pending, self.commands[1])?;
        }
        writeln!(f, "\n{}", self.totals())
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
