//! The kernels that `cuport new` drafts, and `cuport replay`.

use std::fs;
use std::path::Path;

use crate::data::{assert_prints, edit};
use crate::new::{share_crates, shell};
use crate::{Ran, folder, random_c, workspace};

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    let lacking = Vec::from_iter(parts.iter().filter(|part| !text.contains(**part)));
    assert!(lacking.is_empty(), "{lacking:#?} in\n{text}");
}

/// Replays a project whose own code is built with the checks of a debug build.
pub(crate) fn replay_with_overflow_checks(project: &Path, name: &str) -> Ran {
    share_crates(project);
    let manifest = project.join("Cargo.toml");
    let profile = format!(
        "[profile.release.package.{name}]\noverflow-checks = true\ndebug-assertions = true\n"
    );
    fs::write(&manifest, fs::read_to_string(&manifest).unwrap() + &profile).unwrap();
    shell(project, "cuport replay")
}

/// `cargo xtask random-kernels` sets `CUPORT_SEED`, to test 100 kernels from that seed in place of the usual 30.
#[test]
#[ignore = "takes a minute; `cargo xtask test --long` runs it"]
fn random_kernels_replay_equal() {
    let (seed, count) =
        std::env::var("CUPORT_SEED").map_or((1, 30), |seed| (seed.parse().unwrap(), 100));
    let source = random_c::source(seed, count) + "int main() { launch_random(); puts(\"done\"); }";
    let here = folder(&[("random.cu", &source)]);
    let mut ran = shell(here.path(), "cuport new random --kernels-only --from random.cu");
    if ran.stdout.contains(&format!("{count} kernels drafted, {count} replay equal.")) {
        ran = replay_with_overflow_checks(&here.path().join("random"), "random");
    }
    if !ran.stdout.contains(&format!("\n{count} passed, 0 failed")) {
        panic!("in {}:\n{}{}", here.keep().display(), ran.stdout, ran.stderr);
    }
}

#[test]
fn a_static_kernel_is_drafted_for_each_source_in_which_it_differs() {
    let header = "
        static __global__ void third(real *out) { out[0] = (real)1 / 3; }
        static __global__ void clear(int *out) { out[0] = 0; }
        static void both(void *out) { third<<<1, 1>>>((real *)out); clear<<<1, 1>>>((int *)out); }";
    let single =
        "#define real float\n#include \"both.h\"\nvoid in_single(void *out) { both(out); }";
    let double = "#define real double\n#include \"both.h\"\nvoid in_single(void *out);
        int main() { void *out; cudaMalloc(&out, 8); both(out); in_single(out); return cudaThreadSynchronize(); }";
    let here = folder(&[("both.h", header), ("single.cu", single), ("double.cu", double)]);
    let made = shell(here.path(), "cuport new twins --kernels-only --from single.cu double.cu");
    assert_has(&made.stdout, &["3 kernels drafted, 3 replay equal."]);
}

#[test]
#[ignore = "takes half a minute; `cargo xtask test --long` runs it"]
fn drafting_again_keeps_edits_and_marks_conflicts() {
    let source = "#include <stdio.h>
        __global__ void first(int *out) { out[0] = 11; }
        __global__ void second(int *out) { out[1] = 22; }
        int main() {
            int *out;
            cudaMalloc(&out, 8);
            first<<<1, 1>>>(out);
            second<<<1, 1>>>(out);
            return cudaMemcpy(new int[2], out, 8, cudaMemcpyDeviceToHost) || puts(\"done\") < 0;
        }";
    let here = folder(&[("again.cu", source)]);
    shell(here.path(), "cuport new again --kernels-only --from again.cu").ended(0, &[]);
    let project = here.path().join("again");
    share_crates(&project);
    let [legacy, kernels] = ["legacy/again.cu", "src/kernels.rs"].map(|it| project.join(it));
    let drafts = |status: i32, part: &str| {
        assert_prints(&shell(&project, "cuport draft"), status, &[part]);
        fs::read_to_string(&kernels).unwrap()
    };
    edit(&kernels, "set(11)", "set(10 + 1)");
    edit(&legacy, "22", "33");
    assert_has(&drafts(0, "Merged the new draft"), &["set(10 + 1)", "set(33)"]);
    edit(&legacy, "11", "44");
    let marked = drafts(1, "has conflicts, 1 in all");
    assert_has(&marked, &["<<<<<<< ours", "set(10 + 1)", "set(44)", "set(33)"]);
    shell(&project, "cuport draft").ended(125, &["conflict markers"]);
    assert_eq!(fs::read_to_string(&kernels).unwrap(), marked);
}

/// The first kernel's floats never reach the host, so the case has no tolerance of its own. The
/// second kernel's results are subnormal.
#[test]
fn float_functions_replay_equal_without_a_derived_tolerance() {
    let source = "
        __global__ void wave(float *out) { out[threadIdx.x] = sinf(threadIdx.x * .1f) * cosf(threadIdx.x); }
        __global__ void fade(float *out) { out[threadIdx.x] = __expf(-90 - threadIdx.x * .01f); }
        int main() {
            float *out;
            cudaMalloc(&out, 1024);
            wave<<<1, 256>>>(out);
            fade<<<1, 256>>>(out);
            return cudaThreadSynchronize();
        }";
    let here = folder(&[("wave.cu", source)]);
    let made = shell(here.path(), "cuport new wave --kernels-only --from wave.cu");
    assert_has(&made.stdout, &["2 kernels drafted, 2 replay equal."]);
}

#[test]
#[ignore = "takes half a minute; `cargo xtask test --long` runs it"]
fn a_draft_reads_like_its_source_and_replay_finds_each_slip() {
    let source = fs::read_to_string(workspace("tests/drafts/features.cu")).unwrap();
    let here = folder(&[("features.cu", &source)]);
    assert_has(
        shell(here.path(), "cuport new features --kernels-only --from features.cu").ended(0, &[]),
        &[
            "10 kernels drafted, 9 replay equal, 1 with a part left to do by hand.",
            ", inline assembly",
        ],
    );
    let project = here.path().join("features");
    share_crates(&project);
    let read = |path: &str| fs::read_to_string(project.join(path)).unwrap();
    let draft = read("src/kernels.rs");
    assert_has(
        &draft,
        &[
            "pub const TILE: i32 = 16;",
            "// Mirrors a matrix in its diagonal.\n#[kernel(wrapping)]\npub fn transpose(t: Thread, out: &[Global<f32>], in_: &[f32])",
            "// The padding avoids bank conflicts.",
            "for k in -1_i32..2 {",
            "(sum as f64 * 0.1) as f32",
            "// Not drafted: inline assembly.",
            ": asm(",
        ],
    );
    shell(
        &project,
        "rustfmt --edition 2024 --check src/lib.rs && cargo clippy --release --lib -- -D warnings",
    )
    .ended(0, &[]);
    assert_has(
        shell(&project, "cuport replay").ended(0, &[]),
        &[
            "tally: sampled, and 311 of its 3000 launches",
            "assembled: the port has a `todo!` at kernels.rs:",
            "\n9 passed, 0 failed, 1 skipped\n",
        ],
    );

    // Plant a wrong value, a missing barrier, a wrong index, a mistake that shows only in a late
    // launch, and one in a term that is zero. Also rename two kernels, of which `matrix.toml` will map only one.
    let mut edited = draft.clone();
    for (old, new) in [
        ("as f64 * 0.1", "as f64 * 0.2"),
        ("t.sync_threads();\n", "\n"),
        ("all[t.thread_idx().x as usize]", "all[t.thread_idx().x as usize + 256]"),
        ("seed as u32", "seed.min(99) as u32"),
        ("fn sample(", "fn blend("),
        ("fn assembled(", "fn doubled("),
        ("+ 0.25", "- 0.25"),
    ] {
        assert_has(&edited, &[old]);
        edited = edited.replacen(old, new, 1);
    }
    fs::write(project.join("src/kernels.rs"), &edited).unwrap();
    fs::write(project.join("matrix.toml"), read("matrix.toml") + "[renamed]\nsample = 'blend'\n")
        .unwrap();
    let line =
        |text: &str, part: &str| text.lines().position(|line| line.contains(part)).unwrap() + 1;
    assert_has(
        shell(&project, "cuport replay").ended(1, &[]),
        &[
            &format!(
                "FAILED   filter: case `first`, launch 1 from features.cu:{}",
                line(&source, "filter<<<")
            ),
            "`out_cells[0]` is 0.2 after the original, and 0.4 after the port",
            &format!("the original last wrote it at features.cu:{}\n", line(&source, "sum * 0.1")),
            &format!("the port last wrote it at kernels.rs:{}\n", line(&edited, "* 0.2")),
            "the port has a race with kernels.rs:",
            "index out of bounds: the len is 256 but the index is 256",
            "tally: case `first`, launch 101 ",
            "passed   sample",
            "skipped  assembled: the port has no Rust kernel of this name",
            "but not if each `last[i]` is 1",
            "\n4 passed, 5 failed, 1 skipped\n",
        ],
    );
    assert_has(
        shell(&project, "cuport replay --kernel blend --case first").ended(0, &[]),
        &["\n1 passed, 0 failed, 0 skipped\n"],
    );
    shell(&project, "cuport replay --kernel blnd")
        .ended(125, &["there is no kernel `blnd`", "blend"]);
}
