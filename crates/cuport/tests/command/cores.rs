//! The emulator on several cores, and on a CPU without AVX2.

use std::fs;

use crate::{Ran, cuport, folder, ran, workspace};

/// Runs `orders.cu` on one core and on several, and asserts that the results agree. Returns the run
/// on one core.
fn same_on_any_number(flags: &[&str]) -> Ran {
    let run = |threads: &str| {
        let program = workspace("tests/cores/orders.cu");
        ran(cuport().args(["run", "--on", "emu", "--threads", threads]).arg(program).args(flags))
    };
    let alone = run("1");
    assert!(alone.stdout.ends_with("alone\n") || alone.status == 86, "{alone:?}");
    for threads in ["2", "2", "3", "7", "16"] {
        let together = run(threads);
        assert_eq!(together.stdout, alone.stdout.replace("alone\n", "together\n"), "{threads}");
        assert_eq!((together.status, &together.stderr), (alone.status, &alone.stderr), "{threads}");
    }
    alone
}

#[test]
fn results_and_printing_do_not_depend_on_the_number_of_cores() {
    let alone = same_on_any_number(&[]);
    assert!(alone.ended(0, &[]).contains("block 130 has 12485\nblock 140 has 13445\n"));
    assert_eq!(alone.stderr, "");
}

#[test]
fn nor_do_findings_or_what_follows_them() {
    same_on_any_number(&["--", "stray"]).ended(86, &["error[race]"]);
    let all = same_on_any_number(&["--keep-going", "--", "stray"]);
    assert!(all.ended(86, &["error[race]", "error[out-of-bounds]"]).contains("stray<7>"));
}

#[test]
fn a_cpu_without_avx2_computes_the_same() {
    for name in ["maths", "cub"] {
        let program = workspace(&format!("tests/hardware/{name}.cu"));
        let run =
            ran(cuport().args(["run", "--on", "emu"]).arg(&program).env("CUPORT_NO_AVX2", "1"));
        assert_eq!(run.ended(0, &[]), fs::read_to_string(program.with_extension("out")).unwrap());
    }
}

/// A program that redirects its stderr to a pseudo-terminal and starts a launch that is far too
/// long to finish. A second thread prints the first progress line from that terminal, and exits.
const ENDLESS: &str = r#"
    #include <fcntl.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string>
    #include <thread>
    #include <unistd.h>
    __global__ void crawl(float *out) {
        float x = threadIdx.x;
        for (int i = 0; i < 1000; i++) x = x * 0.5f + i;
        if (x < 0) *out = x;
    }
    int main() {
        int screen = posix_openpt(O_RDWR);
        unlockpt(screen);
        dup2(open(ptsname(screen), O_WRONLY | O_NOCTTY), 2);
        alarm(60);
        std::thread([=] {
            std::string shown;
            for (char next; shown.find("left") == shown.npos && read(screen, &next, 1) == 1;) shown += next;
            _exit(write(1, shown.data(), shown.size()) < 0);
        }).detach();
        crawl<<<2000000000, 32>>>(0);
    }"#;

#[test]
fn a_long_launch_shows_its_progress_at_a_terminal() {
    let here = folder(&[("endless.cu", ENDLESS)]);
    let run = ran(cuport().current_dir(&here).args(["run", "--on", "emu", "endless.cu"]));
    let shown = run.ended(0, &[]);
    assert!(
        shown.contains("`crawl`: ") && shown.contains(" of 2000000000 blocks, about "),
        "{shown}"
    );
}
