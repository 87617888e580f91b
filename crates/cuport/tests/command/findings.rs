//! Runs the faulty programs of `tests/findings`. `twin.h` there explains the markers that say which
//! finding each must give.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cuport_finding::journal::Report;
use cuport_finding::{Finding, FindingKind, Place};
use rayon::prelude::*;

use crate::{cuport, each_program, folder, ran, workspace};

/// Returns the number of bugs in the program.
fn check(kind: FindingKind, path: &Path) -> Result<usize, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let source = fs::read_to_string(path).unwrap();
    let cuport = || {
        let mut command = cuport();
        // nvcc takes a third less time without the headers of C++17, which only Thrust needs.
        command.envs((!source.contains("thrust")).then_some(("NVCC_APPEND_FLAGS", "-std=c++14")));
        command
    };
    let at = |place: &Place, line| Path::new(&place.file) == path && place.line == line;
    let markers =
        source.lines().zip(1..).filter_map(|(text, line)| Some((text.split_once("//~ ")?.1, line)));
    let start = format!("{kind}: ");
    let (bugs, others): (Vec<_>, Vec<_>) = markers.partition(|it| it.0.starts_with(&start));
    let mut all = Vec::new();
    for (number, (marker, line)) in bugs.iter().enumerate() {
        let faulty = ran(cuport()
            .env("BUG", number.to_string())
            .args(["run", "--report"])
            .args([file.path(), path]));
        let wrong = |what: &str| Err(format!("line {line}: {what}\n{}", faulty.stderr));
        let Ok(Report { findings, .. }) = serde_json::from_slice(&fs::read(file.path()).unwrap())
        else {
            return wrong("no report");
        };
        // The run goes past a fault, and may meet more of its kind.
        let Some(finding) = findings.first() else { return wrong("no finding") };
        if findings.iter().any(|it| it.kind != kind)
            || faulty.status != if kind.is_warning() { 0 } else { 86 }
        {
            return wrong("another kind or status");
        } else if !finding.place.as_ref().is_some_and(|it| at(it, *line))
            || !finding.message.contains(&marker[start.len()..])
        {
            return wrong(marker);
        }
        all.push(finding.clone());
    }
    for (marker, line) in others {
        let holds = |finding: &Finding| match marker.split_once(": ") {
            Some(("note", text)) => finding.notes.iter().any(|note| note.contains(text)),
            Some(("help", text)) => finding.help.contains(text),
            _ => {
                finding.related.iter().any(|it| it.label.starts_with(marker) && at(&it.place, line))
            }
        };
        if !all.iter().any(holds) {
            return Err(format!("line {line}: {marker}\n{all:#?}"));
        }
    }
    let twin = ran(cuport().args(["run", "--on", "emu"]).arg(path).args(["--", "mended"]));
    if twin.status == 0 && twin.stderr.is_empty() {
        Ok(bugs.len())
    } else {
        Err(format!("the twin: {}", twin.stderr))
    }
}

#[test]
fn the_first_program_of_each_kind_gives_its_findings() {
    FindingKind::ALL.par_iter().for_each(|&kind| {
        let files = fs::read_dir(workspace(&format!("tests/findings/{kind}"))).unwrap();
        let paths = files.map(|it| it.unwrap().path());
        let first = paths.filter(|it| it.extension().is_some_and(|it| it == "cu")).min().unwrap();
        let bugs = check(kind, &first).unwrap_or_else(|it| panic!("{}: {it}", first.display()));
        assert!(bugs > 0, "{kind}");
    });
}

#[test]
#[ignore = "takes three minutes; `cargo xtask test --long` runs it"]
fn each_bug_is_found_at_its_line_and_each_twin_is_silent() {
    FindingKind::ALL.par_iter().for_each(|&kind| {
        let bugs = AtomicUsize::new(0);
        each_program(&workspace(&format!("tests/findings/{kind}")), |path| {
            check(kind, path).map(|count| _ = bugs.fetch_add(count, Relaxed))
        });
        assert!(bugs.into_inner() >= 3, "{kind}");
    });
}

#[test]
fn one_run_goes_past_each_harmless_fault_and_ends_at_a_fatal_one() {
    let source = "#include <stdio.h>
        __global__ void clash(int *p) { *p = threadIdx.x; }
        __global__ void seek(int *p, int n) { while (p[n] != 7) n++; *p = n; }
        int main(int argc, char **) {
            int *p;
            cudaMalloc(&p, 4);
            clash<<<1, 2>>>(p);
            cudaFree(p + 1);
            if (argc == 2) seek<<<1, 1>>>(p, 0);
            while (argc == 3) clash<<<1, 2>>>(p);
            puts(\"end\");
        }";
    let here = folder(&[("k.cu", source)]);
    let run = |rest: &[&str]| {
        ran(cuport().current_dir(&here).args(["run", "--on", "emu", "k.cu", "--"]).args(rest))
    };
    assert_eq!(run(&[]).ended(86, &["error[race]", "error[invalid-free]"]), "end\n");
    assert_eq!(run(&["seek"]).ended(86, &["error[race]", "error[out-of-bounds]"]), "");
    run(&["for", "ever"]).ended(86, &["no new finding"]);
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
    for kind in FindingKind::ALL {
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
