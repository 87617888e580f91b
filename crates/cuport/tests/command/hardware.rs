//! Each program of `tests/hardware` prints on the emulator what it printed on a GPU.

use std::fs;

use crate::{cuport, each_program, ran, workspace};

#[test]
fn programs_print_what_they_print_on_a_gpu_and_nothing_is_found() {
    let programs = each_program(&workspace("tests/hardware"), |path| {
        let has_faults = fs::read_to_string(path).unwrap().contains("// cuport: --keep-going");
        let run = || {
            ran(cuport()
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
