//! Snapshots and results that are old, stale or damaged.

use std::fs;

use super::{Bench, CASE, RIGHT, assert_failed};
use crate::judge::Verdict;
use crate::results;
use crate::spec::Sample;

const SNAPSHOT: &str = "snapshots/s__c.snap";

impl Bench {
    fn restate(&mut self, cases: &str) {
        self.samples =
            [Sample::parse("s", &format!("format = 1\n{cases}"), self.folder.path()).unwrap()];
    }

    fn store(&self, text: &[u8]) {
        cuport_toolkit::store::write(&self.path(SNAPSHOT), text).unwrap();
    }
}

#[test]
fn a_released_snapshot_that_has_lost_bytes_asks_to_be_recorded_again() {
    let (bench, script) = (Bench::new(CASE), r"printf 'caf\351'");
    bench.store(
        "---\ndescription: \"format 1, legacy-gpu, a GPU\"\nexpression: s\n---\ncaf\u{fffd}\n"
            .as_bytes(),
    );
    let results = bench.run(None, script, script, 60.0);
    let report = bench.judge(&results, false);
    assert!(report.failed() == 3 && report.to_string().contains("record it again"), "{report}");
    assert!(bench.review("a\n").contains("1 accepted"));
    assert_eq!(bench.judge(&results, false).failed(), 0);
}

#[test]
fn a_result_is_stale_once_its_case_feeds_in_something_else() {
    let case = format!("{CASE}\ninputs = ['old/data']\nstdin = '1'");
    let mut bench = Bench::new(&case);
    let results = bench.run(Some("a GPU"), RIGHT, RIGHT, 60.0);
    bench.judge(&results, false);
    bench.review("a\n");
    for changed in
        [case.replace("'1'", "'2'"), case.replace("'old/data'", ""), format!("{case}\nclock = 5")]
    {
        bench.restate(&changed);
        assert_failed(&bench.judge(&results, false), true, true, "has changed since this result");
    }
    bench.restate(&case.replace("data = false", ""));
    assert!(bench.judge(&results, false).is_all_skipped());
    bench.restate(&case.replace("0.1", "0.2"));
    assert_failed(&bench.judge(&results, false), false, false, "");
    fs::write(bench.path("old/data/in put"), "4\n").unwrap();
    assert_failed(&bench.judge(&results, false), true, true, "has changed since this result");
}

#[test]
fn a_released_results_file_opens_and_passes_for_no_data() {
    let (mut bench, file) = (Bench::recorded(), tempfile::NamedTempFile::new().unwrap());
    let ran = r#""ran": {"end": {"status": 0}, "stdout": "sum 42 mean 1.50\n", "stderr": "", "seconds": 0.1}"#;
    let cell =
        format!(r#"{{"sample": "s", "case": "c", "lane": "legacy-gpu", "arguments": [], {ran}}}"#);
    fs::write(&file, format!(r#"{{"format": 1, "cells": [{cell}]}}"#)).unwrap();
    let results = results::read(&[file.path().into()]).unwrap();
    assert_eq!(bench.judge(&results, false).verdicts[0].1, Verdict::Passed(None));
    bench.restate(&CASE.replace("data = false", ""));
    assert_eq!(
        bench.judge(&results, false).verdicts[0].1,
        Verdict::NotRun("the result has no data".into())
    );
}

#[test]
fn a_damaged_snapshot_fails_its_own_cells_and_can_be_replaced() {
    let bench = Bench::new(&format!("{CASE}\n[[case]]\nname = 'other'"));
    bench.matrix(RIGHT, RIGHT);
    bench.review("a\na\n");
    let whole = fs::read(bench.path(SNAPSHOT)).unwrap();
    for damaged in [
        &b""[..],
        b"\xff\xfe\0",
        b"<<<<<<< HEAD\n---\n",
        b"---\n: [\n---\n",
        b"---\n---\nx",
        &whole[..20],
    ] {
        bench.store(damaged);
        let report = bench.matrix(RIGHT, RIGHT);
        assert!(
            report.failed() == 5 && report.to_string().contains("s__c.snap is damaged"),
            "{report}"
        );
        assert!(bench.review("a\n").contains("1 accepted"));
        assert_eq!(bench.matrix(RIGHT, RIGHT).failed(), 0);
    }
    bench.store(String::from_utf8(whole).unwrap().replace("format 1", "format 99").as_bytes());
    let report = bench.matrix(RIGHT, RIGHT);
    assert!(report.pending == 0 && report.to_string().contains("update cuport"));
}

#[test]
fn a_damaged_proposal_can_only_be_rejected() {
    let bench = Bench::recorded();
    fs::write(bench.path(&format!("{SNAPSHOT}.new")), "half").unwrap();
    assert!(bench.review("a\n").ends_with("0 accepted, 0 rejected, 1 left to review\n"));
    assert!(bench.review("r\n").ends_with("0 accepted, 1 rejected, 0 left to review\n"));
    assert_failed(&bench.matrix(RIGHT, RIGHT), false, false, "");
}
