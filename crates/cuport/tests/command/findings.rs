//! Runs the faulty programs of `tests/findings`. `twin.h` there explains the markers that say which
//! finding each must give.

use std::fs;
use std::path::Path;

use cuport_finding::Kind;
use cuport_finding::journal::Report;
use rayon::prelude::*;

use crate::{cuport, each_program, folder, ran, workspace};

fn check(kind: Kind, path: &Path) -> Result<(), String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let source = fs::read_to_string(path).unwrap();
    let cuport = || {
        let mut command = cuport();
        // nvcc takes a third less time without the headers of C++17, which only Thrust needs.
        command.envs((!source.contains("thrust")).then_some(("NVCC_APPEND_FLAGS", "-std=c++14")));
        command
    };
    let faulty = ran(cuport().args(["run", "--report"]).args([file.path(), path]));
    let wrong = |what: &str| Err(format!("{what}\n{}", faulty.stderr));
    let Ok(Report { findings, .. }) = serde_json::from_slice(&fs::read(file.path()).unwrap())
    else {
        return wrong("no report");
    };
    let [finding] = &findings[..] else { return wrong("not one finding") };
    if finding.kind != kind || faulty.status != if kind.is_warning() { 0 } else { 86 } {
        return wrong("another kind or status");
    }
    assert!(source.contains(&format!("//~ {kind}: ")));
    for (marker, line) in
        source.lines().zip(1..).filter_map(|(text, line)| Some((text.split_once("//~ ")?.1, line)))
    {
        let at =
            |place: &cuport_finding::Place| Path::new(&place.file) == path && place.line == line;
        let holds = match marker.split_once(": ") {
            Some(("note", text)) => finding.notes.iter().any(|note| note.contains(text)),
            Some(("help", text)) => finding.help.contains(text),
            Some((_, text)) => {
                finding.place.as_ref().is_some_and(at) && finding.message.contains(text)
            }
            None => finding
                .related
                .iter()
                .any(|related| related.label.starts_with(marker) && at(&related.place)),
        };
        if !holds {
            return wrong(&format!("line {line}: {marker}"));
        }
    }
    let twin = ran(cuport().args(["run", "--on", "emu"]).arg(path).args(["--", "mended"]));
    if twin.status == 0 && twin.stderr.is_empty() {
        Ok(())
    } else {
        Err(format!("the twin: {}", twin.stderr))
    }
}

#[test]
fn each_bug_is_found_at_its_line_and_each_twin_is_silent() {
    Kind::ALL.par_iter().for_each(|&kind| {
        let programs =
            each_program(&workspace(&format!("tests/findings/{kind}")), |path| check(kind, path));
        assert!(programs >= 3, "{kind}");
    });
}

#[test]
fn right_ways_to_share_memory_and_to_wait_are_silent() {
    let programs = each_program(&workspace("tests/silent"), |path| {
        let run = ran(cuport().args(["run", "--on", "emu"]).arg(path));
        if run.status == 0 && run.stderr.is_empty() { Ok(()) } else { Err(run.stderr) }
    });
    assert!(programs > 0);
}

#[test]
fn a_launch_error_that_the_program_reads_is_no_finding() {
    let source = "__global__ void k() {}
        int main() { k<<<1, 2000>>>(); return cudaPeekAtLastError() == cudaSuccess ? 1 : 3; }";
    let here = folder(&[("k.cu", source)]);
    ran(cuport().current_dir(&here).args(["run", "--on", "emu", "k.cu"]))
        .ended(3, &["not launched"]);
}

#[test]
fn a_folder_of_the_user_s_is_no_library_whatever_its_name() {
    let kernel = "__global__ void sum(int *p) { p[0] = p[1] + p[40]; }";
    let main = r#"#include "include/cuda/thrust/sum.cuh"
        int main() { int *p; cudaMalloc(&p, 256); cudaMemset(p, 0, 8); sum<<<1, 1>>>(p); }"#;
    let here = folder(&[("usr/include/cuda/thrust/sum.cuh", kernel), ("usr/main.cu", main)]);
    ran(cuport().current_dir(&here).args(["run", "--on", "emu", "usr/main.cu"]))
        .ended(0, &["warning[uninitialized-read]", "sum.cuh:1"]);
}

#[test]
fn nvcc_s_warnings_of_faults_get_through_and_what_no_gpu_loads_is_refused() {
    let source = "__device__ int gain;
        __global__ void k(int *out) {
            __shared__ int big[20000];
            big[*out] = gain, __syncthreads(), *out = big[threadIdx.x];
        }
        int main() { gain = 1; }";
    let here = folder(&[("k.cu", source)]);
    ran(cuport().current_dir(&here).args(["run", "k.cu"]))
        .ended(125, &["#20092", "too much shared data", "48 KiB"]);
}

#[test]
fn each_kind_is_explained_with_samples_that_exist() {
    for kind in Kind::ALL {
        let explained = ran(cuport().args(["explain", &kind.to_string()]));
        assert!(explained.ended(0, &[]).contains("Usual causes"));
        for sample in
            explained.stdout.split_whitespace().filter(|word| word.starts_with("legacy-cu/"))
        {
            assert!(workspace(sample).is_file());
        }
    }
}

#[test]
fn a_comment_allows_its_kind_on_its_line_alone() {
    let source = "__global__ void k(int *p) {
            p[0] = threadIdx.x; // cuport: allow(misaligned, race)
            p[1] = threadIdx.x; // cuport: allow(out-of-bounds)
        }
        int main() { int *p; cudaMalloc(&p, 8); k<<<1, 2>>>(p); }";
    let here = folder(&[("k.cu", source)]);
    let run = ran(cuport().current_dir(&here).args(["run", "--keep-going", "k.cu"]));
    run.ended(86, &["error[race]", "k.cu:3"]);
    assert!(!run.stderr.contains("k.cu:2"), "{}", run.stderr);
}
