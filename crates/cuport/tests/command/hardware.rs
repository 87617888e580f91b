//! Each program of `tests/hardware` and `tests/legacy` prints on the emulator what it printed on a
//! GPU.

use std::fs;

use crate::{cuport, each_program, folder, ran, workspace};

#[test]
fn programs_print_what_they_print_on_a_gpu_and_nothing_is_found() {
    replay("tests/hardware");
}

#[test]
fn so_do_programs_that_use_what_cuda_has_removed() {
    replay("tests/legacy");
}

fn replay(recordings: &str) {
    let programs = each_program(&workspace(recordings), |path| {
        let has_faults = fs::read_to_string(path).unwrap().contains("// cuport: --keep-going");
        let run = || {
            let scratch = folder(&[]);
            ran(cuport()
                .current_dir(&scratch)
                .args(["run", "--on", "emu"])
                .args(has_faults.then_some("--keep-going"))
                .arg(path))
        };
        let (first, second) = (run(), run());
        let recorded = fs::read_to_string(path.with_extension("out")).unwrap();
        if let Some((expected, found)) =
            recorded.lines().zip(first.stdout.lines()).find(|(expected, found)| expected != found)
        {
            return Err(format!("\n-{expected}\n+{found}\n{}", first.stderr));
        }
        let is_silent = first.status == 0 && !first.stderr.contains("warning[");
        if first.stdout == recorded && second.stdout == recorded && is_silent != has_faults {
            Ok(())
        } else {
            Err(first.stderr)
        }
    });
    assert!(programs > 0);
}
