//! The draft of each program in `tests/drafts/constructs` is kept as a snapshot beside it, and run.

use std::fs;
use std::path::PathBuf;

use crate::data::assert_prints;
use crate::drafted_ports::drafted_whole;
use crate::drafts::replay_with_overflow_checks;
use crate::new::shell;
use crate::{folder, workspace};

/// Each program's name and path.
fn programs() -> Vec<(String, PathBuf)> {
    let files =
        fs::read_dir(workspace("tests/drafts/constructs")).unwrap().map(|it| it.unwrap().path());
    let sources = files.filter(|path| path.extension().is_some_and(|it| it == "cu"));
    let mut all = Vec::from_iter(
        sources.map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), path)),
    );
    all.sort();
    all
}

/// The count of kernels, after checking that all are whole and equal.
#[track_caller]
fn all_equal(summary: &str) -> usize {
    let (before, _) = summary.split_once(" drafted, ").expect(summary);
    let count = before.split_whitespace().nth_back(1).unwrap();
    assert!(summary.contains(&format!(" drafted, {count} replay equal.")), "{summary}");
    count.parse().unwrap()
}

#[test]
fn every_third_construct_is_drafted_as_reviewed_and_replays_equal() {
    are_drafted_as_reviewed(programs().into_iter().step_by(3));
}

#[test]
#[ignore = "takes a minute; `cargo xtask test --long` runs it"]
fn each_construct_is_drafted_as_reviewed_and_replays_equal() {
    are_drafted_as_reviewed(programs().into_iter());
}

fn are_drafted_as_reviewed(programs: impl Iterator<Item = (String, PathBuf)>) {
    let here = folder(&[]);
    for (name, path) in programs {
        let command = format!("cuport new {name} --kernels-only --from '{}'", path.display());
        all_equal(shell(here.path(), &command).ended(0, &[]));
        let draft = fs::read_to_string(here.path().join(&name).join("src/kernels.rs")).unwrap();
        insta::with_settings!({
            snapshot_path => path.parent().unwrap(),
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, { insta::assert_snapshot!(name, draft) });
    }
}

/// Building for the CPU is slow, so the programs are joined into one, each in a namespace.
#[test]
#[ignore = "takes a minute; `cargo xtask test --long` runs it"]
fn all_constructs_pass_as_a_whole_port_and_are_equal_on_the_cpu() {
    let mut source = format!("#include \"{}\"\n", workspace("tests/drafts/arrays.h").display());
    let mut calls = String::new();
    for (name, path) in programs() {
        source += &format!("namespace {name} {{\n#include \"{}\"\n}}\n", path.display());
        let arguments =
            if fs::read_to_string(&path).unwrap().contains("int argc") { "1, 0" } else { "" };
        calls += &format!("    if ({name}::main({arguments})) return 1;\n");
    }
    let here = folder(&[("all.cu", &format!("{source}int main() {{\n{calls}}}\n"))]);
    let count = all_equal(&drafted_whole(here.path(), "all --from all.cu"));
    let ran = replay_with_overflow_checks(here.path(), "all");
    assert_prints(&ran, 0, &[&format!("\n{count} passed, 0 failed, 0 skipped\n")]);
    assert!(!ran.stdout.contains("Not run on the CPU"), "{}", ran.stdout);
}
