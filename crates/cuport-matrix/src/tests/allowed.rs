//! A finding fails its cell until the case allows it, with the line that the failure suggests.

use cuport_finding::journal::Entry;
use cuport_finding::{Finding, FindingKind};

use super::{Bench, CASE, RIGHT};

#[test]
fn the_failure_shows_the_line_that_allows_it_on_that_side_alone() {
    let entry = Entry::Finding(Finding::new(FindingKind::MissingSync, "too early", "wait").into());
    let entry = serde_json::to_string(&entry).unwrap();
    let faulty = format!(
        r#"{RIGHT}; [ -z "$CUPORT_JOURNAL" ] || echo '{entry}' > "$CUPORT_JOURNAL/entries""#
    );
    let lines = [r#"allow = ["missing-sync"]"#, r#"allow-in-port = ["missing-sync"]"#];
    for added in [&lines[..0], &lines[..1], &lines[1..], &lines] {
        let bench = Bench::new(&format!("{CASE}\n{}", added.join("\n")));
        bench.matrix(RIGHT, RIGHT);
        bench.review("a\n");
        let report = bench.matrix(&faulty, &faulty).to_string();
        assert!(report.contains(&format!(" {} failed", 2 - added.len())), "{report}");
        assert!(lines.iter().all(|line| report.contains(line) != added.contains(line)), "{report}");
    }
}
