//! The report for a terminal: the table, each failure, and the totals.

use std::fmt;
use std::path::PathBuf;

use console::{Alignment, measure_text_width, pad_str, style};

use crate::judge::Verdict;
use crate::lane::{Cell, Lane};

pub(crate) struct Report {
    pub(crate) verdicts: Vec<(Cell, Verdict)>,
    pub(crate) orphans: Vec<PathBuf>,
    pub(crate) pending: usize,
    /// How the user started the matrix, and how they start a review.
    pub(crate) commands: [String; 2],
}

impl Report {
    fn count(&self, kind: fn(&Verdict) -> bool) -> usize {
        self.verdicts.iter().filter(|(_, verdict)| kind(verdict)).count()
    }

    pub(crate) fn failed(&self) -> usize {
        self.count(|verdict| matches!(verdict, Verdict::Failed(_))) + self.orphans.len()
    }

    fn rows(&self) -> Vec<Vec<String>> {
        let used = |lane: &Lane| self.verdicts.iter().any(|(cell, _)| cell.lane == *lane);
        let lanes: Vec<Lane> = Lane::ALL.into_iter().filter(used).collect();
        let mut rows = Vec::new();
        for sample in self.verdicts.chunk_by(|a, b| a.0.sample == b.0.sample) {
            let heading =
                [sample[0].0.sample.clone()].into_iter().chain(lanes.iter().map(Lane::to_string));
            rows.push(heading.map(|title| style(title).bold().to_string()).collect());
            for case in sample.chunk_by(|a, b| a.0.case == b.0.case) {
                let entry = |lane: &Lane| match case
                    .iter()
                    .find(|(cell, _)| cell.lane == *lane)
                    .map(|(_, v)| v)
                {
                    Some(Verdict::Passed(None)) => style("passed".to_owned()).green(),
                    Some(Verdict::Passed(Some(seen))) => style(format!("passed: {seen}")).green(),
                    Some(Verdict::Failed(_)) => style("FAILED".to_owned()).red().bold(),
                    Some(Verdict::NotRun(reason)) => style(format!("not run: {reason}")).dim(),
                    None => style("-".to_owned()).dim(),
                };
                let entries = lanes.iter().map(|lane| entry(lane).to_string());
                rows.push([format!("  {}", case[0].0.case)].into_iter().chain(entries).collect());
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

        let [matrix, review] = &self.commands;
        let failed = style("FAILED").red().bold();
        for (cell, verdict) in &self.verdicts {
            let Verdict::Failed(failure) = verdict else { continue };
            writeln!(f, "\n{failed} {cell}: {}", failure.reason)?;
            write!(f, "{}", Indented(&failure.detail))?;
            let Cell { sample, case, lane } = cell;
            // A port is compared with the legacy program, so that runs too.
            let twins = if failure.reason.contains("legacy-") {
                String::new()
            } else {
                format!(" --lane {lane}")
            };
            writeln!(f, "  repeat: {matrix} --sample {sample} --case {case}{twins}")?;
        }
        for orphan in &self.orphans {
            writeln!(
                f,
                "\n{failed} {}: no case has this snapshot; delete or rename it",
                orphan.display()
            )?;
        }
        if self.pending > 0 {
            writeln!(f, "\nsnapshots to review: {}; run `{review}`", self.pending)?;
        }
        let passed = self.count(|verdict| matches!(verdict, Verdict::Passed(_)));
        let skipped = self.count(|verdict| matches!(verdict, Verdict::NotRun(_)));
        writeln!(f, "\n{passed} passed, {} failed, {skipped} skipped", self.failed())
    }
}

/// A diff or a program's messages, set off from the text around it.
pub(crate) struct Indented<'a>(pub(crate) &'a str);

impl fmt::Display for Indented<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.lines().try_for_each(|line| {
            let shown = style(console::truncate_str(line, 400, "..."));
            match line.as_bytes().first() {
                Some(b'+') => writeln!(f, "    {}", shown.green()),
                Some(b'-') => writeln!(f, "    {}", shown.red()),
                _ => writeln!(f, "    {shown}"),
            }
        })
    }
}
