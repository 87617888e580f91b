//! The report for CI systems: a suite for each sample, and a test for each cell.

use std::fmt;

use cuport_finding::Markup;

use super::{ORPHANED, Report, tally};
use crate::judge::Verdict;
use crate::results::{Record, Results};

pub(crate) struct Junit<'a>(pub(crate) &'a Report, pub(crate) &'a Results);

impl fmt::Display for Junit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(report, results) = self;
        let counts = |[passed, failed, skipped]: [usize; 3]| {
            format!(
                r#"tests="{}" failures="{failed}" errors="0" skipped="{skipped}""#,
                passed + failed + skipped
            )
        };
        let [passed, _, skipped] = tally(&report.verdicts);
        writeln!(f, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(
            f,
            r#"<testsuites name="matrix" {}>"#,
            counts([passed, report.failed(), skipped])
        )?;
        for cells in report.samples() {
            let sample = Markup(&cells[0].0.sample);
            writeln!(f, r#"<testsuite name="{sample}" {}>"#, counts(tally(cells)))?;
            for (cell, verdict) in cells {
                let seconds =
                    results.get(cell).and_then(Record::output).map_or(0.0, |output| output.seconds);
                write!(
                    f,
                    r#"<testcase classname="{sample}" name="{} {}" time="{seconds:.3}">"#,
                    Markup(&cell.case),
                    cell.lane
                )?;
                match verdict {
                    Verdict::Passed(_) => {}
                    Verdict::NotRun(reason) => {
                        write!(f, r#"<skipped message="{}"/>"#, Markup(reason))?
                    }
                    Verdict::Failed(failure) => {
                        let text = format!(
                            "{}\nrepeat: {}",
                            failure.details(),
                            report.repeat(cell, failure)
                        );
                        write!(
                            f,
                            r#"<failure message="{}">{}</failure>"#,
                            Markup(&failure.reason),
                            Markup(&text)
                        )?;
                    }
                }
                writeln!(f, "</testcase>")?;
            }
            writeln!(f, "</testsuite>")?;
        }
        if !report.orphans.is_empty() {
            writeln!(
                f,
                r#"<testsuite name="snapshots" {}>"#,
                counts([0, report.orphans.len(), 0])
            )?;
            for orphan in &report.orphans {
                writeln!(
                    f,
                    r#"<testcase classname="snapshots" name="{}"><failure message="{ORPHANED}"/></testcase>"#,
                    Markup(&orphan.to_string_lossy())
                )?;
            }
            writeln!(f, "</testsuite>")?;
        }
        writeln!(f, "</testsuites>")
    }
}
