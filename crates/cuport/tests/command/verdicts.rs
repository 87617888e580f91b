//! With the settings that `cuport new` writes, each right port in `tests/verdicts` passes and each
//! slip that its first comment names is caught.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::data::{assert_prints, edit};
use crate::new::{share_crates, shell};
use crate::{folder, workspace};

const HOST: &str = "src/host.rs";
const KERNELS: &str = "src/kernels.rs";
const MATRIX: &str = "cuport matrix --lane legacy-emu --lane port-emu --lane port-cpu";
const REPLAY: &str = "cuport replay";
const PASSED: &str = "3 passed, 0 failed";
const FAILED: &str = "1 passed, 2 failed";

struct Project {
    root: PathBuf,
    _kept: TempDir,
}

impl Project {
    fn new(name: &str) -> Self {
        let here = folder(&[]);
        let script = workspace("tests/verdicts/project.sh");
        shell(here.path(), &format!("sh '{}' {name}", script.display())).ended(0, &[]);
        let root = here.path().join(name);
        share_crates(&root);
        assert!(!fs::read_to_string(root.join("matrix.toml")).unwrap().contains("tolerance"));
        Self { root, _kept: here }
    }

    #[track_caller]
    fn prints(&self, command: &str, status: i32, parts: &[&str]) {
        assert_prints(&shell(&self.root, command), status, parts);
    }

    fn edit(&self, file: &str, from: &str, to: &str) {
        edit(&self.root.join(file), from, to);
    }

    fn append(&self, line: &str) {
        self.edit("matrix.toml", "outputs = []", &format!("outputs = []\n{line}"));
    }
}

#[test]
fn a_result_that_is_all_nan_is_skipped() {
    let project = Project::new("all_nan");
    project.prints(MATRIX, 0, &["(values) is all NaN", "0 passed, 0 failed, 3 skipped"]);
    project.prints(REPLAY, 0, &["`values` is NaN", "0 passed, 0 failed, 1 skipped"]);
}

#[test]
fn appended_items_are_a_set() {
    let project = Project::new("appended_in_any_order");
    project.edit(HOST, "    let sum", "    let mut list = list;\n    list.reverse();\n    cuport_sample::result(\"list\", &list);\n    let sum");
    project.prints(MATRIX, 0, &["(list) has the same items", PASSED]);
    project.edit(HOST, "list.reverse();", "(list[0], list[1]) = (list[0] + 1, list[1] - 1);");
    project.prints(MATRIX, 1, &["after sorting", FAILED]);
}

#[test]
fn a_branch_that_never_ran_is_reached_by_a_derived_input() {
    let project = Project::new("branch_never_run");
    project.prints(REPLAY, 0, &["no launch reached branch_never_run.cu:14 and kernels.rs:1"]);
    project.edit(KERNELS, "2 * WALL - x", "WALL - x");
    project.prints(REPLAY, 1, &["the launch itself is equal, but not if `", " in place of "]);
    // This slip is only in the CPU's build of the kernel.
    project.edit(KERNELS, "WALL - x", "2 * WALL - x");
    project.edit(KERNELS, ".set(x)", ".set(x + i32::from(cfg!(target_arch = \"x86_64\")))");
    project.prints(REPLAY, 1, &["11 after the port on the CPU back end"]);
}

#[test]
fn the_port_has_to_end_in_the_last_state() {
    let project = Project::new("extra_step");
    project.prints(MATRIX, 0, &["(position) is equal", PASSED]);
    project.edit(HOST, "0..STEPS", "0..=STEPS");
    project.prints(MATRIX, 1, &["this is its last state", FAILED]);
}

#[test]
fn replay_builds_the_original_with_the_flags_of_the_project() {
    let project = Project::new("flag_flush_to_zero");
    project.prints(REPLAY, 1, &["`steps[0]` is 126 after the original, and 149"]);
    drop(project);
    let project = Project::new("flag_for_host_compiler");
    project.prints(REPLAY, 0, &["1 passed"]);
    project.edit(KERNELS, ".set(workers)", ".set(1)");
    project.prints(REPLAY, 1, &["`out[0]` is 4 after the original, and 1"]);
}

#[test]
fn counts_near_a_threshold_may_differ_and_no_others() {
    let project = Project::new("fused_multiply_add");
    project.prints(&format!("{REPLAY} && {MATRIX}"), 0, &["(counts) agrees but for", PASSED]);
    project.edit(KERNELS, "n < 500", "n < 499");
    project.prints(&format!("{REPLAY} || {MATRIX}"), 1, &["FAILED   mandelbrot", FAILED]);
}

#[test]
fn managed_memory_comes_back_when_a_free_waits_for_it() {
    let project = Project::new("managed_result");
    project.edit(HOST, "&input, 3", "&input, 4");
    project.prints(MATRIX, 1, &["(out): 63 of 64 elements differ", FAILED]);
}

#[test]
fn a_printed_timing_is_masked_and_sines_replay_equal() {
    let here = folder(&[]);
    let new = |name: &str| {
        let source = workspace("tests/verdicts").join(name).with_extension("cu");
        shell(
            here.path(),
            &format!("cuport new {name} --kernels-only --from '{}'", source.display()),
        )
    };
    assert_prints(
        &new("printed_timing"),
        0,
        &["kernel time = [varies] ms", "total time = [varies]"],
    );
    assert_prints(&new("sum_of_sines"), 0, &["2 kernels drafted, 2 replay equal"]);
}

#[test]
fn a_double_is_held_to_its_own_precision() {
    let project = Project::new("single_for_double");
    project.prints(
        MATRIX,
        0,
        &["(balances) is equal; the original itself varies in the 15th", PASSED],
    );
    project.edit(KERNELS, "balance * 1.03", "(balance * 1.03) as f32 as f64");
    project.prints(MATRIX, 1, &["(balances): 32 of 32 elements differ", FAILED]);
    project.append("tolerance = { relative = 1e-5 }");
    project.prints(MATRIX, 0, &["(balances) agrees to", "far looser than the noise", PASSED]);
}

#[test]
fn a_slip_that_never_reaches_the_host_fails_the_project_s_test() {
    let project = Project::new("small_values_sign");
    project.edit(KERNELS, ") / spacing", ") / -spacing");
    project.prints(
        "cargo test --release --test matrix",
        101,
        &["FAILED   slopes", "passed, 0 failed, "],
    );
}

#[test]
fn results_are_paired_by_name_and_else_by_order() {
    let project = Project::new("swapped_arrays");
    project.edit(HOST, "&mut low, &mut high", "&mut high, &mut low");
    project.prints(MATRIX, 1, &["under the name `low`", FAILED]);
    // Renamed, the same slip cannot be told from a port that does all in another order.
    project.edit(HOST, "low", "first");
    project.edit(HOST, "high", "second");
    project.prints(MATRIX, 1, &["is ambiguous", "cuport_sample::result(\"low\"", FAILED]);
    project.edit(HOST, "&mut second, &mut first", "&mut first, &mut second");
    project.edit(HOST, "first.download()?;\n    second", "second.download()?;\n    first");
    project.prints(MATRIX, 0, &[PASSED]);
}

#[test]
fn a_written_file_is_a_result() {
    let project = Project::new("written_file");
    project.prints(MATRIX, 0, &["table.txt is equal", PASSED]);
    project.edit(HOST, "row * SIDE + column", "column * SIDE + row");
    project.prints(
        MATRIX,
        1,
        &["table.txt: the port's file (+) has other words or numbers", FAILED],
    );
    project.edit(HOST, "\"table.txt\", text", "\"other.txt\", text");
    project.prints(MATRIX, 1, &["table.txt: the port did not write this file", FAILED]);
    project.append("data-skip = ['table.txt']");
    project.prints(MATRIX, 0, &[PASSED]);
}

#[test]
fn a_binary_file_is_compared_by_the_types_that_were_written() {
    let project = Project::new("binary_files");
    let parts = [
        "c.bin (heights, as f32) agrees to",
        "cpp.bin (probes, as Probe) is equal",
        "run.log has the same words",
    ];
    project.prints(MATRIX, 0, &[&parts[..], &[PASSED]].concat());
    project.edit(HOST, "i as f64 / 3.0", "f64::from(i as f32 / 3.0)");
    project.prints(MATRIX, 1, &["cpp.bin (probes, as Probe): ", "].third is ", FAILED]);
}

#[test]
fn replay_in_one_crate_of_a_workspace_builds_only_that_crate() {
    let project = Project::new("moved_project");
    let source = workspace("tests/verdicts/extra_step.cu");
    shell(&project.root, &format!("cuport new other --kernels-only --from '{}'", source.display()))
        .ended(0, &[]);
    project.edit(KERNELS, "pub fn triple", "pub fn broken(");
    project.prints(
        "cd crates/other && cuport replay",
        0,
        &["passed   advance", "1 passed, 0 failed, 0"],
    );
}
