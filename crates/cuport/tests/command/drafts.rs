//! The kernels that `cuport new` drafts, and `cuport replay`.

use std::fs;

use crate::new::{share_crates, shell, turn_to_build};
use crate::{folder, random_c, workspace};

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    let lacking = Vec::from_iter(parts.iter().filter(|part| !text.contains(**part)));
    assert!(lacking.is_empty(), "{lacking:#?} in\n{text}");
}

/// Set `CUPORT_SEED` to test 100 kernels from that seed, in place of the usual 16.
#[test]
fn random_kernels_replay_equal() {
    let (seed, count) =
        std::env::var("CUPORT_SEED").map_or((1, 16), |seed| (seed.parse().unwrap(), 100));
    let source = random_c::source(seed, count) + "int main() { launch_random(); }";
    let here = folder(&[("random.cu", &source)]);
    let made = shell(here.path(), "cuport new random --from random.cu");
    if !made.stdout.contains(&format!("{count} kernels drafted, {count} replay equal.")) {
        panic!("in {}:\n{}{}", here.keep().display(), made.stdout, made.stderr);
    }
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
    let made = shell(here.path(), "cuport new wave --from wave.cu");
    assert_has(&made.stdout, &["2 kernels drafted, 2 replay equal."]);
}

#[test]
fn a_draft_reads_like_its_source_and_replay_finds_each_slip() {
    let _turn = turn_to_build();
    let source = fs::read_to_string(workspace("tests/drafts/features.cu")).unwrap();
    let here = folder(&[("features.cu", &source)]);
    assert_has(
        shell(here.path(), "cuport new features --from features.cu").ended(0, &[]),
        &["9 kernels drafted, 8 replay equal, 1 with a part left to do by hand.", ", `goto`"],
    );
    let project = here.path().join("features");
    share_crates(&project);
    let read = |path: &str| fs::read_to_string(project.join(path)).unwrap();
    let draft = read("src/kernels.rs");
    assert_has(
        &draft,
        &[
            "pub const TILE: i32 = 16;",
            "// Mirrors a matrix in its diagonal.\n#[kernel]\npub fn transpose(t: Thread, out: &[Global<f32>], in_: &[f32])",
            "// The padding avoids bank conflicts.",
            "for k in -1_i32..2 {",
            "(sum as f64 * 0.1) as f32",
            "// Not drafted: `goto`.",
            ": goto end;",
        ],
    );
    assert_has(
        &read("src/steps.rs"),
        &[
            "cudaMalloc(&a, sizeof host);\n    let mut a = gpu.zeros::<f32>(1024)?;",
            "3000 times.\n    kernels::tally(",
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
            "jump: the port has a `todo!` at kernels.rs:",
            "\n8 passed, 0 failed, 1 skipped\n",
        ],
    );

    // Plant a wrong value, a missing barrier, a wrong index and a mistake that shows only in a late
    // launch. Also rename two kernels, of which `matrix.toml` will map only one.
    let mut edited = draft.clone();
    for (old, new) in [
        ("as f64 * 0.1", "as f64 * 0.2"),
        ("t.sync_threads();\n", "\n"),
        ("all[t.thread_idx().x as usize]", "all[t.thread_idx().x as usize + 256]"),
        ("seed as u32", "seed.min(99) as u32"),
        ("fn sample(", "fn blend("),
        ("fn jump(", "fn leap("),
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
            "skipped  jump: the port has no Rust kernel of this name",
            "\n4 passed, 4 failed, 1 skipped\n",
        ],
    );
    assert_has(
        shell(&project, "cuport replay --kernel blend --case first").ended(0, &[]),
        &["\n1 passed, 0 failed, 0 skipped\n"],
    );
    shell(&project, "cuport replay --kernel blnd")
        .ended(125, &["there is no kernel `blnd`", "blend"]);
}
