//! The matrix must fail when it should. Shell scripts stand in for the programs.

mod allowed;
mod bytes;
mod stored;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::Review;
use crate::judge::{Required, Verdict};
use crate::lane::Lane;
use crate::plan::{Job, Programs, Selection};
use crate::report::{Html, Junit, Report};
use crate::results::{self, Results};
use crate::rounds::Run;
use crate::run::Machine;
use crate::snapshot::Snapshots;
use crate::spec::Sample;

const CASE: &str = "[[case]]\nname = 'c'\ndata = false\ntolerance = { absolute = 0.1 }";
const RIGHT: &str = "echo 'sum 42 mean 1.50'";

/// A temporary project with one sample, whose programs are shell scripts.
struct Bench {
    folder: TempDir,
    samples: [Sample; 1],
    snapshots: Snapshots,
}

impl Bench {
    fn new(cases: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
        cuport_toolkit::store::write(&folder.path().join("old/data/in put"), b"3\n").unwrap();
        let samples = [Sample::parse("s", &format!("format = 1\n{cases}"), folder.path()).unwrap()];
        let snapshots = Snapshots::new(folder.path().join("snapshots"));
        symlink("/bin/sh", folder.path().join("f")).unwrap();
        Self { folder, samples, snapshots }
    }

    /// A bench whose case has the output of `RIGHT` as its accepted snapshot.
    fn recorded() -> Self {
        let bench = Self::new(CASE);
        bench.matrix(RIGHT, RIGHT);
        bench.review("a\n");
        bench
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn run(&self, gpu: Option<&str>, legacy: &str, port: &str, seconds: f64) -> Results {
        let programs = Programs {
            port: "/bin/sh".into(),
            legacy: "/bin/sh".into(),
            faults: self.folder.path().into(),
            folder: self.folder.path().into(),
            ..Programs::default()
        };
        let cells = Selection::default().cells(&self.samples).unwrap();
        let mut jobs: Vec<Job> =
            cells.iter().map(|(cell, case)| Job::new(cell, case, &programs)).collect();
        for job in &mut jobs {
            job.arguments =
                vec!["-c".into(), if job.cell.lane.is_legacy() { legacy } else { port }.into()];
            job.timeout_seconds = seconds;
        }
        let mut results =
            Machine::with(gpu.map(str::to_owned).ok_or(cuport_device::Error::NoDriver))
                .run(&jobs)
                .unwrap();
        for (cell, case) in &cells {
            results.get_mut(cell).unwrap().arguments = case.arguments(cell.lane);
        }
        results
    }

    fn judge(&self, results: &Results, require_gpu: bool) -> Report {
        let cells = Selection::default().cells(&self.samples).unwrap();
        let run = Run {
            samples: &self.samples,
            cells: &cells,
            snapshots: &self.snapshots,
            required: Required { gpu: require_gpu, ptx: false },
            commands: ["matrix".into(), "review".into()],
        };
        run.report(results, &Default::default(), true).unwrap()
    }

    fn matrix(&self, legacy: &str, port: &str) -> Report {
        self.judge(&self.run(Some("a GPU"), legacy, port, 60.0), false)
    }

    fn review(&self, answers: &str) -> String {
        let mut out = Vec::new();
        Review::default().review(&self.snapshots, &mut answers.as_bytes(), &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }
}

/// Asserts that exactly the legacy cells, or the port cells, or both have failed, and why.
#[track_caller]
fn assert_failed(report: &Report, legacy: bool, port: bool, reason: &str) {
    for (cell, verdict) in &report.verdicts {
        match (verdict, if cell.lane.is_legacy() { legacy } else { port }) {
            (Verdict::Failed(failure), true) if failure.reason.contains(reason) => {}
            (Verdict::Passed(_), false) => {}
            _ => panic!("{cell}\n{report}"),
        }
    }
    assert_eq!(report.failed() > 0, legacy || port);
}

#[test]
fn agreeing_programs_pass() {
    let report = Bench::recorded().matrix(RIGHT, "echo 'sum 42 mean 1.55'");
    assert_failed(&report, false, false, "");
    assert!(
        report
            .to_string()
            .ends_with(&format!("\n{} passed, 0 failed, 0 skipped\n", Lane::ALL.len()))
    );
}

#[test]
fn a_wrong_port_fails_with_a_diff_and_proposes_nothing() {
    let report = Bench::recorded().matrix(RIGHT, "echo 'sum 43 mean 1.50'");
    assert_failed(&report, false, true, "differs from the snapshot");
    let text = console::strip_ansi_codes(&report.to_string()).into_owned();
    assert!(text.contains("    -sum 42 mean 1.50\n    +sum 43 mean 1.50\n  repeat: matrix --sample s --case c --lane port-cpu"), "{text}");
    assert_eq!(report.pending, 0);
}

#[test]
fn a_wrong_legacy_program_fails_and_accepting_it_hides_nothing() {
    let (bench, wrong) = (Bench::recorded(), "echo 'sum 42 mean 1.70'");
    assert_failed(&bench.matrix(wrong, RIGHT), true, false, "differs from the snapshot");
    assert!(bench.review("a\n").contains("1 accepted"));
    assert_failed(&bench.matrix(wrong, RIGHT), false, true, "differs from the snapshot");
}

#[test]
fn both_changed_and_the_snapshot_not_fails() {
    assert_failed(
        &Bench::recorded().matrix("echo 1", "echo 1"),
        true,
        true,
        "differs from the snapshot",
    );
}

#[test]
fn programs_on_opposite_sides_of_the_snapshot_fail() {
    let report = Bench::recorded().matrix("echo 'sum 42 mean 1.42'", "echo 'sum 42 mean 1.58'");
    assert_failed(&report, false, true, "differs from legacy-gpu");
}

#[test]
fn unfit_output_fails_and_never_becomes_a_snapshot() {
    for (script, reason) in [
        ("echo 'sum 42 mean -nan'", "NaN"),
        ("echo", "there was none"),
        ("echo 'sum 42 mean 1.50'; kill -SEGV $$", "SIGSEGV"),
        ("echo 'sum 42 mean 1.50'; exit 3", "status 3"),
        ("yes", "more than 16 MiB"),
    ] {
        let report = Bench::recorded().matrix(script, script);
        assert_failed(&report, true, true, reason);
        assert_eq!(report.pending, 0);
    }
}

#[test]
fn a_hang_fails_and_its_children_die() {
    let bench = Bench::recorded();
    let hang = "sleep 1000 & echo $!; wait";
    let results = bench.run(Some("a GPU"), hang, hang, 0.5);
    assert_failed(&bench.judge(&results, false), true, true, "time limit");
    for record in results.values() {
        let results::Outcome::Ran(output) = &record.outcome else { panic!() };
        let command =
            fs::read(format!("/proc/{}/cmdline", output.stdout.trim())).unwrap_or_default();
        assert!(!command.starts_with(b"sleep"));
    }
}

#[test]
fn missing_and_orphaned_snapshots_fail() {
    assert_failed(&Bench::new(CASE).matrix(RIGHT, RIGHT), true, true, "no snapshot");
    let bench = Bench::recorded();
    fs::copy(bench.path("snapshots/s__c.snap"), bench.path("snapshots/s__gone.snap")).unwrap();
    let report = bench.matrix(RIGHT, RIGHT);
    assert_eq!(report.failed(), 1);
    assert!(report.to_string().contains("s__gone.snap: no case has this snapshot"));
}

#[test]
fn without_a_gpu_its_cells_are_not_run_unless_it_is_required() {
    let bench = Bench::recorded();
    let results = bench.run(None, RIGHT, RIGHT, 60.0);
    let text = bench.judge(&results, false).to_string();
    assert!(
        text.contains("not run: no GPU") && text.ends_with(" passed, 0 failed, 2 skipped\n"),
        "{text}"
    );
    assert_eq!(bench.judge(&results, true).failed(), 2);
}

#[test]
fn a_fault_must_go_wrong_in_the_stated_way() {
    let error = "echo 'f.cu:1: CUDA error 700 (x)' >&2; exit 1";
    let outcomes = [
        ("{ error = 700 }", error),
        ("{ error = 70 }", "echo 'CUDA error 70 (x)' >&2; exit 1"),
        ("{ signal = 'SIGSEGV' }", "kill -SEGV $$"),
        ("'undetected'", "true"),
    ];
    for (stated, right) in outcomes {
        let bench = Bench::new(&format!(
            "[[fault]]\nname = 'f'\ngpu = {stated}\nemu = {{ finding = 'race', line = 1 }}"
        ));
        for (_, script) in outcomes {
            let verdict = &bench.matrix(script, "").verdicts[0].1;
            assert_eq!(
                matches!(verdict, Verdict::Passed(_)),
                script == right,
                "{stated}: {script}"
            );
        }
    }
}

#[test]
fn the_port_s_side_of_a_fault_must_fail_to_compile_for_the_stated_reason() {
    let fault = "[[fault]]\nname = 'f'\ngpu = 'undetected'\nemu = { finding = 'race', line = 1 }";
    let bench = Bench::new(&format!("{fault}\nport = {{ compile-error = 'mismatched types' }}"));
    let programs = Programs { folder: bench.folder.path().into(), ..Programs::default() };
    let (cell, case) = Selection::default().cells(&bench.samples).unwrap().pop().unwrap();
    for (source, passes) in
        [("const A: u8 = ();", true), ("const A: u8 = 1;", false), ("use nothing;", false)]
    {
        cuport_toolkit::store::write(&bench.path("faults/f.rs"), source.as_bytes()).unwrap();
        let results = Machine::with(Err(cuport_device::Error::NoDriver))
            .run(&[Job::new(&cell, case, &programs)])
            .unwrap();
        assert_eq!(
            matches!(bench.judge(&results, false).verdicts[2].1, Verdict::Passed(_)),
            passes
        );
    }
}

#[test]
fn on_the_emulator_the_kind_the_line_and_silence_are_each_required() {
    let finding = |kind: &str, line: u32| {
        let fields = format!(
            r#""kind":"{kind}","message":"m","file":"f.cu","line":{line},"related":[],"notes":[],"help":"h""#
        );
        format!(r#"echo '{{"Finding":{{{fields}}}}}' >> "$CUPORT_JOURNAL/entries""#)
    };
    let bench = Bench::new(
        "[[fault]]\nname = 'f'\ngpu = 'undetected'\nemu = { finding = 'race', line = 3 }",
    );
    let passes = |script: String| {
        let script = format!("{script}; exit 86");
        bench.judge(&bench.run(None, &script, "", 60.0), false);
        bench.review("a\n");
        bench.judge(&bench.run(None, &script, "", 60.0), false).failed() == 0
    };
    assert!(passes(finding("race", 3)));
    let reworded = finding("race", 3).replace(r#""h""#, r#""other advice""#) + "; exit 86";
    assert_eq!(bench.judge(&bench.run(None, &reworded, "", 60.0), false).failed(), 0);
    assert!(
        !passes(finding("race", 4)) && !passes(finding("misaligned", 3)) && !passes("true".into())
    );

    let bench = Bench::recorded();
    let warned = format!("{RIGHT}; {}", finding("warp-lockstep", 1));
    let report = bench.judge(&bench.run(None, &warned, RIGHT, 60.0), false);
    assert!(report.failed() == 1 && report.to_string().contains("found `warp-lockstep`"));
}

#[test]
fn results_files_merge_and_stale_or_damaged_ones_are_refused() {
    let bench = Bench::recorded();
    let mut results = bench.run(Some("a GPU"), RIGHT, RIGHT, 60.0);
    let files = [bench.path("legacy.json"), bench.path("port.json")];
    let (legacy, port): (Vec<_>, Vec<_>) =
        results.values().partition(|record| record.cell.lane.is_legacy());
    results::write(&files[0], legacy).unwrap();
    results::write(&files[1], port).unwrap();
    assert_failed(&bench.judge(&results::read(&files).unwrap(), true), false, false, "");

    assert_failed(
        &bench.judge(&results::read(&files[..1]).unwrap(), false),
        false,
        true,
        "no results file",
    );

    let error = |files: &[PathBuf]| results::read(files).unwrap_err().to_string();
    assert!(error(&[files[0].clone(), files[0].clone()]).contains("also ran"));
    fs::write(&files[1], "{\"format\": 1, \"cel").unwrap();
    assert!(error(&files).contains("not a whole results file"));
    fs::write(&files[1], "{\"format\": 99}").unwrap();
    assert!(error(&files).contains("update cuport"));

    results.values_mut().for_each(|record| record.arguments.push("--old".into()));
    assert_failed(&bench.judge(&results, false), true, true, "other arguments");
}

#[test]
fn review_skips_rejects_and_asks_again() {
    let bench = Bench::recorded();
    bench.matrix("echo new", RIGHT);
    assert!(bench.review("").ends_with("0 accepted, 0 rejected, 1 left to review\n"));
    assert!(bench.review("what\nr\n").ends_with("0 accepted, 1 rejected, 0 left to review\n"));
    assert_failed(&bench.matrix(RIGHT, RIGHT), false, false, "");
}

#[test]
fn a_case_has_stdin_files_and_filters() {
    let files = "inputs = ['old/data']\noutputs = ['sum', 'raw']";
    let filters = "filters = ['timings', { pattern = 'pid \\d+', replacement = 'pid' }]";
    for stdin in ["stdin = '3'", "stdin-file = 'old/data/in put'"] {
        let bench = Bench::new(&format!("{CASE}\n{stdin}\n{files}\n{filters}"));
        let right = r"echo pid $$, $$ ms; echo $(($(cat) + $(cat data/*))).5 > sum; printf '\0a' > raw; rm -r data";
        bench.matrix(right, right);
        assert!(
            bench
                .review("a\n")
                .contains("+== sum ==\n    +6.5\n    +== raw ==\n    +2 bytes, sha256:")
        );
        assert_failed(&bench.matrix(right, &right.replace(".5", ".55")), false, false, "");
        for (from, to, reason) in
            [(".5", ".7", "differs"), ("0a", "0b", "differs"), ("> sum", "", "did not write sum")]
        {
            assert_failed(&bench.matrix(right, &right.replace(from, to)), false, true, reason);
        }
    }
}

#[test]
fn in_the_reports_a_program_s_output_stays_text() {
    let bench = Bench::recorded();
    let results = bench.run(None, RIGHT, r"printf '<script>&\033]]>'", 60.0);
    let report = bench.judge(&results, false);
    let (html, junit) = (Html(&report, &results).to_string(), Junit(&report, &results).to_string());
    let escaped = "&#60;script&#62;&#38;\u{fffd}]]&#62;";
    assert!(
        html.contains(&format!(r#"<td class="old">sum 42 mean 1.50<td class="new">{escaped}"#))
    );
    assert!(html.contains(r##"href="#s.c.port-cpu""##) && html.contains(r#"id="s.c.port-cpu""#));
    assert!(
        junit.contains(escaped)
            && junit.contains(r#"tests="5" failures="2" errors="0" skipped="2""#)
    );
    assert_eq!(
        ["<testcase", "<failure", "<skipped"].map(|tag| junit.matches(tag).count()),
        [5, 2, 2]
    );
}

#[test]
fn the_shards_hold_each_cell_once() {
    #[derive(clap::Parser)]
    struct Arguments {
        #[command(flatten)]
        selection: Selection,
    }
    let bench =
        Bench::new(&(0..7).map(|i| format!("[[case]]\nname = '{i}'\n")).collect::<String>());
    let cells = |shard: &str| {
        let Arguments { selection } = clap::Parser::parse_from(["matrix", "--shard", shard]);
        selection
            .cells(&bench.samples)
            .unwrap()
            .into_iter()
            .map(|(cell, _)| cell)
            .collect::<Vec<_>>()
    };
    let mut merged = ["1/3", "2/3", "3/3"].map(cells).concat();
    merged.sort();
    assert_eq!(merged, cells("1/1"));
}

impl std::fmt::Display for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        crate::report::Text { report: self, has_grid: true }.fmt(f)
    }
}

#[test]
fn the_summary_has_a_line_for_each_lane_and_gives_a_reason_once() {
    let bench = Bench::recorded();
    let report = bench.judge(&bench.run(None, RIGHT, "echo wrong", 60.0), false);
    let text = crate::report::Text { report: &report, has_grid: false }.to_string();
    let head = "s  legacy-gpu  1 not run\ns  port-gpu    1 not run\ns  legacy-emu  1 passed\n\
        s  port-emu    1 FAILED\ns  port-cpu    1 FAILED\n\n2 cells not run: no GPU\n\nFAILED ";
    assert!(console::strip_ansi_codes(&text).starts_with(head), "{text}");
    assert!(text.ends_with("\n1 passed, 2 failed, 2 skipped\n"), "{text}");
}
