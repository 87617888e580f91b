//! The whole ports that `cuport new` drafts.

use std::fs;
use std::path::Path;

use crate::data::{assert_prints, edit};
use crate::new::{share_crates, shell};
use crate::{Ran, folder, workspace};

/// Runs `cuport new` in a new workspace at `root`, which has this one's crates.
pub(crate) fn new_in_workspace(root: &Path, arguments: &str) -> Ran {
    fs::copy(workspace("crates/cuport/template/project/workspace.toml"), root.join("Cargo.toml"))
        .unwrap();
    edit(&root.join("Cargo.toml"), "[workspace]", "[workspace]\nresolver = \"3\"");
    share_crates(root);
    shell(root, &format!("cuport new {arguments}"))
}

/// Expects a whole port that passes, and returns what `cuport new` has printed.
#[track_caller]
pub(crate) fn drafted_whole(root: &Path, arguments: &str) -> String {
    let ran = new_in_workspace(root, arguments);
    assert_prints(&ran, 0, &["The host's side is drafted whole.", " passed, 0 failed"]);
    assert!(!ran.stdout.contains("\n0 passed"), "{ran:?}");
    ran.stdout
}

#[test]
fn a_program_of_several_sources_passes_also_on_other_arguments() {
    let here = folder(&[]);
    let sources = workspace("tests/drafts/whole");
    drafted_whole(
        here.path(),
        &format!("parts --from '{}' -- first -vs 3 --qu -n", sources.display()),
    );
    let project = here.path().join("crates/parts");
    let read = |path: &str| fs::read_to_string(project.join(path)).unwrap();
    insta::with_settings!({
        snapshot_path => workspace("tests/drafts"),
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!("whole", read("src/program/device.rs")) });

    let other = "[[case]]\nname = 'other'\nargs = ['--size=9', 'x', '-vvvn5', '-z', '--', '-v']\nstatus = 3\n";
    fs::write(project.join("matrix.toml"), read("matrix.toml") + other).unwrap();
    let passed = shell(here.path(), "cuport matrix; cuport review --accept && cuport matrix");
    assert_prints(&passed, 0, &["\n6 passed, 0 failed"]);

    // A new draft keeps the slip that has been edited in, and the matrix finds it.
    edit(&project.join("src/program/device.rs"), "= 3.0", "= 4.0");
    edit(
        &project.join("legacy/objects.cpp"),
        "int count)\n{\n    Shape",
        "int count)\n{\n    // A list.\n    Shape",
    );
    assert_prints(
        &shell(here.path(), "cuport draft"),
        0,
        &["Merged the new draft into", "device.rs is up to date"],
    );
    assert!(read("src/program/objects.rs").contains("// A list."));
    assert_prints(&shell(here.path(), "cuport matrix"), 1, &["\n2 passed, 4 failed"]);
}

/// The sample's own snapshots and all its cases that need no GPU are held against the draft, which has seen one case.
#[track_caller]
fn passes_as_the_sample_does(name: &str, first: &str, kernels: usize) {
    let here = folder(&[]);
    let (sample, own) = (workspace("crates").join(name), format!("drafted-{name}"));
    let source = sample.join(format!("legacy/{}.cu", name.replace('-', "_")));
    let said =
        drafted_whole(here.path(), &format!("{own} --from '{}' -- {first}", source.display()));

    let spec = fs::read_to_string(sample.join("matrix.toml")).unwrap();
    let cases = spec.split("[[fault]]").next().unwrap().split("[[case]]");
    let cases = Vec::from_iter(cases.filter(|it| !it.contains("gpu-only")));
    let spec = here.path().join("crates").join(&own).join("matrix.toml");
    fs::write(spec, cases.join("[[case]]")).unwrap();
    let snapshots = here.path().join("tests/snapshots");
    fs::remove_dir_all(&snapshots).and_then(|()| fs::create_dir(&snapshots)).unwrap();
    for case in &cases[1..] {
        let file = format!("{name}__{}.snap", case.split('"').nth(1).unwrap());
        fs::copy(
            workspace("tests/snapshots").join(&file),
            snapshots.join(format!("drafted-{file}")),
        )
        .unwrap();
    }
    // The snapshots name source lines, which a profile for the package must not strip.
    let profile = format!("[profile.release.package.{own}]\nopt-level = 0\n[profile.release]");
    edit(&here.path().join("Cargo.toml"), "[profile.release]", &profile);
    let passed = format!("\n{} passed, 0 failed", 3 * (cases.len() - 1));
    assert_prints(&shell(here.path(), "cuport matrix"), 0, &[&passed]);
    let count = format!("{kernels} kernel{} drafted", if kernels == 1 { "" } else { "s" });
    assert!(said.contains(&count) && !said.contains("to do by hand"), "{said}");
}

#[test]
#[ignore = "takes a minute; `cargo xtask test --long` runs it"]
fn the_draft_of_struct_copy_passes_its_cases() {
    passes_as_the_sample_does("struct-copy", "--mode=one", 2);
}

#[test]
#[ignore = "takes a minute; `cargo xtask test --long` runs it"]
fn the_draft_of_dummy_array_passes_its_cases() {
    passes_as_the_sample_does("dummy-array", "--mode=bare", 7);
}

#[test]
#[ignore = "takes a minute; `cargo xtask test --long` runs it"]
fn the_draft_of_thrust_reduce_passes_its_cases() {
    passes_as_the_sample_does("thrust-reduce", "--n=3", 1);
}

#[test]
#[ignore = "takes a minute; `cargo xtask test --long` runs it"]
fn the_draft_of_vec3_tree_passes_its_cases() {
    passes_as_the_sample_does("vec3-tree", "--n=5", 5);
}

#[test]
#[ignore = "takes a minute; `cargo xtask test --long` runs it"]
fn thrust_s_algorithms_become_kernels() {
    let here = folder(&[]);
    let said = drafted_whole(
        here.path(),
        &format!("steps --from '{}'", workspace("tests/drafts/thrust.cu").display()),
    );
    assert!(said.contains("Thrust's algorithms have become"), "{said}");
}

#[test]
#[ignore = "takes half a minute; `cargo xtask test --long` runs it"]
fn what_cannot_be_drafted_is_marked_and_refusals_become_cases() {
    let source = "#include <stdio.h>\n#include <stdlib.h>\nint main(int argc, char **argv) {\n  if (argc > 2) system(\"ls\");\n  \
        if (argc < 2) { fprintf(stderr, \"%s SIZE\\n\", argv[0]); return 2; }\n  \
        if (atoi(argv[1]) < 1) { puts(__FILE__); return 2; }\n  puts(\"done\");\n}";
    let here = folder(&[("marked.cu", source)]);
    let ran = new_in_workspace(here.path(), "marked --from marked.cu -- 5");
    assert_prints(
        &ran,
        0,
        &["with 1 to do by hand", "at marked.cu:4, `system`", "\n6 passed, 0 failed"],
    );
    edit(&here.path().join("crates/marked/src/program/marked.rs"), "SIZE", "SIDE");
    let again = shell(here.path(), "cuport matrix");
    assert!(!again.stderr.contains("Compiling bindgen"), "{again:?}");
    assert_prints(&again, 1, &["no-arguments", "+marked SIDE", "\n4 passed, 2 failed"]);
    let draft =
        fs::read_to_string(here.path().join("crates/marked/src/program/marked.rs")).unwrap();
    assert!(draft.contains("todo!(\"marked.cu:4\")"), "{draft}");
}
