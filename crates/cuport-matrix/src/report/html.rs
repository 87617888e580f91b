//! The report as one page, which has no script and loads nothing.

use std::collections::BTreeSet;
use std::fmt::{self, Formatter};

use cuport_finding::Markup;

use super::{Judged, ORPHANED, Report, cases, picture};
use crate::judge::Verdict;
use crate::lane::Cell;
use crate::process::Output;
use crate::results::{Record, Results};

pub(crate) struct Html<'a>(pub(crate) &'a Report, pub(crate) &'a Results);

fn anchor(Cell { sample, case, lane }: &Cell) -> String {
    Markup(&format!("{sample}.{case}.{lane}")).to_string()
}

impl Html<'_> {
    fn findings(&self, cell: &Cell) -> Option<&Output> {
        self.1.get(cell).and_then(Record::output).filter(|output| !output.findings.is_empty())
    }

    fn grid(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let lanes = self.0.lanes();
        writeln!(f, r#"<div class="wide"><table class="grid">"#)?;
        for sample in self.0.samples() {
            write!(f, r#"<tbody><tr class="head"><th>{}"#, Markup(&sample[0].0.sample))?;
            lanes.iter().try_for_each(|lane| write!(f, r#"<th scope="col">{lane}"#))?;
            for (case, cells) in cases(sample, &lanes) {
                write!(f, "\n<tr><th scope=\"row\">{}", Markup(case))?;
                cells.into_iter().try_for_each(|cell| self.entry(f, cell))?;
            }
        }
        writeln!(f, "</table></div>")
    }

    fn entry(&self, f: &mut Formatter<'_>, judged: Option<&Judged>) -> fmt::Result {
        let Some((cell, verdict)) = judged else { return write!(f, "<td>") };
        let class = match verdict {
            Verdict::Passed(_) => "passed",
            Verdict::Failed(_) => "failed",
            Verdict::NotRun(_) => "skipped",
        };
        let text = Markup(&verdict.to_string()).to_string();
        match class == "failed" || self.findings(cell).is_some() {
            true => write!(f, r##"<td class="{class}"><a href="#{}">{text}</a>"##, anchor(cell)),
            false => write!(f, r#"<td class="{class}">{text}"#),
        }
    }

    fn section(&self, f: &mut Formatter<'_>, (cell, verdict): &Judged) -> fmt::Result {
        writeln!(f, r#"<section id="{}"><h3>{}</h3>"#, anchor(cell), Markup(&cell.to_string()))?;
        let findings = self.findings(cell);
        let texts: Vec<String> = findings
            .iter()
            .flat_map(|output| &output.findings)
            .map(|finding| finding.render(false))
            .collect();
        if let Verdict::Failed(failure) = verdict {
            writeln!(f, "<p>{}</p>", Markup(&failure.reason))?;
            for (index, difference) in failure.differences.iter().enumerate() {
                if index > 0 {
                    writeln!(f, "<p>Also {}</p>", Markup(&difference.headline))?;
                }
                writeln!(f, "<pre>{}</pre>", Markup(&difference.notes.join("\n")))?;
                difference.picture.iter().try_for_each(|picture| picture::draw(f, picture))?;
            }
            match &failure.against {
                Some(against) => side_by_side(f, against, &cell.lane.to_string(), &failure.detail)?,
                None if failure.detail.is_empty() || texts.contains(&failure.detail) => {}
                None => writeln!(f, "<pre>{}</pre>", Markup(&failure.detail))?,
            }
            writeln!(f, "<p>Repeat: <code>{}</code></p>", Markup(&self.0.repeat(cell, failure)))?;
        }
        texts.iter().try_for_each(|text| writeln!(f, "<pre>{}</pre>", Markup(text)))?;
        if let Some(map) = findings.and_then(|output| output.map.as_ref()) {
            writeln!(f, r#"<div class="wide">{map}</div>"#)?;
        }
        writeln!(f, "</section>")
    }
}

/// Puts each stretch of removed lines beside the added ones that follow it.
fn side_by_side(f: &mut Formatter<'_>, old: &str, new: &str, diff: &str) -> fmt::Result {
    writeln!(f, r#"<table class="diff"><tr class="head"><th>{old}<th>{new}"#)?;
    let lines: Vec<&str> = diff.lines().collect();
    for stretch in lines.chunk_by(|a, b| a.starts_with(['-', '+']) && b.starts_with(['-', '+'])) {
        let side = |sign: char| -> Vec<&str> {
            stretch.iter().filter_map(|line| line.strip_prefix(sign)).collect()
        };
        let sides = [(side('-'), "old"), (side('+'), "new")];
        let rows = sides[0].0.len().max(sides[1].0.len());
        if rows == 0 {
            writeln!(
                f,
                "<tr><td>{0}<td>{0}",
                Markup(stretch[0].strip_prefix(' ').unwrap_or(stretch[0]))
            )?;
        }
        for row in 0..rows {
            write!(f, "<tr>")?;
            for (lines, class) in &sides {
                match lines.get(row) {
                    Some(line) => write!(f, r#"<td class="{class}">{}"#, Markup(line))?,
                    None => write!(f, "<td>")?,
                }
            }
        }
    }
    writeln!(f, "</table>")
}

impl fmt::Display for Html<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (report, totals) = (self.0, self.0.totals());
        writeln!(
            f,
            r#"<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">"#
        )?;
        writeln!(f, "<title>Matrix: {totals}</title><style>{}</style>", include_str!("page.css"))?;
        writeln!(f, "<h1>{totals}</h1>")?;
        let devices: BTreeSet<&String> =
            self.1.values().flat_map(|record| &record.device).collect();
        devices.iter().try_for_each(|device| writeln!(f, "<p>GPU: {}</p>", Markup(device)))?;
        for orphan in &report.orphans {
            writeln!(
                f,
                r#"<p class="failed">{}: {ORPHANED}</p>"#,
                Markup(&orphan.to_string_lossy())
            )?;
        }
        self.grid(f)?;
        let (failed, mut found): (Vec<&Judged>, Vec<&Judged>) =
            report.verdicts.iter().partition(|(_, verdict)| matches!(verdict, Verdict::Failed(_)));
        found.retain(|(cell, _)| self.findings(cell).is_some());
        for (heading, cells) in [("Failures", failed), ("Findings that the cases expect", found)] {
            if !cells.is_empty() {
                writeln!(f, "<h2>{heading}</h2>")?;
            }
            cells.into_iter().try_for_each(|judged| self.section(f, judged))?;
        }
        writeln!(f, "</html>")
    }
}
