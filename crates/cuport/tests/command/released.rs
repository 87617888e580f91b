//! Projects that released versions of `cuport new` made still pass on today's crates.

use std::fs;
use std::path::{Path, PathBuf};

use cuport_toolkit::store;
use walkdir::WalkDir;

use crate::data::assert_prints;
use crate::new::{share_crates, shell, turn_to_build};
use crate::{folder, workspace};

/// Copies a release's project into `here`, without its `vendor`. The stored project is the result of
/// following that release's tutorial. Never edit it to make a test pass, because a user's project
/// would not get the edit.
fn restore(release: &str, here: &Path) -> PathBuf {
    let stored = workspace("tests/released").join(release);
    for file in WalkDir::new(&stored).into_iter().map(Result::unwrap) {
        if file.file_type().is_file() {
            let copy = here.join(file.path().strip_prefix(&stored).unwrap());
            store::write(&copy, &fs::read(file.path()).unwrap()).unwrap();
        }
    }
    here.join("smooth")
}

#[test]
fn a_project_with_a_tolerance_and_no_noise_passes_unchanged() {
    let (_turn, here) = (turn_to_build(), folder(&[]));
    let project = restore("6ca0119", here.path());
    share_crates(&project);
    for command in ["cuport matrix --from ../results.json", "cuport matrix"] {
        assert_prints(&shell(&project, command), 0, &["port-cpu    1 passed", " 0 failed"]);
    }
    assert_prints(&shell(&project, "cuport replay"), 0, &["1 passed, 0 failed, 0 skipped"]);
    assert!(!project.join("tests/snapshots/smooth__first.snap.new").exists());
}

#[test]
fn the_project_of_the_first_release_passes_with_its_cpp_kernel() {
    let _turn = turn_to_build();
    let here = folder(&[("any.cu", "#include <stdio.h>\nint main() { puts(\"result\"); }")]);
    let project = restore("9999967", here.path());
    // That release's `vendor` has no checksums, so these are the steps that the messages name.
    store::write(&project.join("vendor/cuport-build/src/lib.rs"), b"old").unwrap();
    shell(&project, "cuport update").ended(125, &["run `mv vendor vendor.old`, run this again"]);
    shell(&project, "mv vendor vendor.old && cuport update").ended(0, &[]);

    // Its cases have no `data` key, so their data is now compared, and the message names both mends.
    let mends = ["review what it proposes, or give the case `data = false`"];
    assert_prints(&shell(&project, "cuport matrix"), 1, &mends);
    shell(&project, "cuport review --reject && sed -i '/^name = /a data = false' matrix.toml")
        .ended(0, &[]);
    shell(&project, "cuport matrix --json results.json").ended(0, &[]);
    let results: serde_json::Value =
        serde_json::from_slice(&fs::read(project.join("results.json")).unwrap()).unwrap();
    let cells = results["cells"].as_array().unwrap();
    for case in ["first", "several-blocks"] {
        for lane in ["legacy-emu", "port-emu", "port-cpu"] {
            let cell = cells.iter().find(|cell| cell["case"] == case && cell["lane"] == lane);
            let verdict = &cell.unwrap()["verdict"];
            assert!(verdict.get("passed").is_some(), "{case} {lane}: {verdict}");
        }
    }

    shell(&project, "cuport new newer --kernels-only --from ../any.cu").ended(0, &[]);
    assert!(project.join("crates/newer/src/kernels.rs").exists());
    shell(&project, "cargo metadata --format-version=1 --no-deps").ended(0, &[]);
}
