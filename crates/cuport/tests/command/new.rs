//! `cuport new`, and the tutorial that leads from it to a passing port.

use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fs};

use crate::{Ran, cuport, folder, ran, workspace};

/// Runs a shell command line in `folder`, with `cuport` on the `PATH` as a user would have it.
pub(crate) fn shell(folder: &Path, line: &str) -> Ran {
    let own = Path::new(env!("CARGO_BIN_EXE_cuport")).parent().unwrap();
    let path = format!("{}:{}", own.display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.current_dir(folder).args(["-c", line]).env("PATH", path);
    // Optimising the projects' dependencies would take most of the tests' time. So all projects
    // build without optimisation, and share one target folder.
    shell.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    ran(shell.env("CARGO_TARGET_DIR", own.parent().unwrap()).env("CARGO_NET_OFFLINE", "true"))
}

/// Takes a lock that a test must hold for as long as it has a project called `smooth`. The projects
/// share a target folder, in which cargo confuses packages that have the same name and the same
/// relative path. So each of the other tests gives its project a name of its own.
pub(crate) fn turn_to_build() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Points a project at this workspace's crates in place of its copies in `vendor`, so that they are
/// built once for all tests. The tests of the tutorial and of the released project do not call
/// this, and use the copies.
pub(crate) fn share_crates(project: &Path) {
    let path = format!("path = \"{}/", workspace("crates").display());
    let text = fs::read_to_string(project.join("Cargo.toml")).unwrap();
    fs::write(project.join("Cargo.toml"), text.replace("path = \"vendor/", &path)).unwrap();
}

/// Follows `docs/tutorial.md`: saves each code block that names a file, and runs each `$` line. The
/// command must print the lines that the tutorial shows after it.
#[test]
fn the_tutorial_works_as_it_is_written() {
    let _turn = turn_to_build();
    let (start, mut commands) = (folder(&[]), 0);
    let mut here = start.path().to_owned();
    let tutorial = fs::read_to_string(workspace("docs/tutorial.md")).unwrap();
    for block in tutorial.split("```").skip(1).step_by(2) {
        let (kind, text) = block.split_once('\n').unwrap();
        if let Some((_, name)) = kind.split_once("file=") {
            fs::write(here.join(name), text).unwrap();
        }
        for step in text.split("$ ").skip(1).filter(|_| kind == "console") {
            let (line, shown) = step.split_once('\n').unwrap();
            if let Some(name) = line.strip_prefix("cd ") {
                here.push(name);
                continue;
            }
            let status =
                line.split_once("# exits with ").map_or(0, |(_, status)| status.parse().unwrap());
            let ran = shell(&here, line);
            let printed = ran.stdout + &ran.stderr;
            let has_all = shown.lines().all(|part| part == "..." || printed.contains(part));
            assert!(
                ran.status == status && has_all,
                "{line}\nexited with {}:\n{printed}",
                ran.status
            );
            commands += 1;
        }
    }
    assert!(commands > 5 && here.join("matrix.html").exists());

    // The project has been built, and its build has to follow it to another place.
    let moved = here.with_file_name("moved");
    fs::rename(&here, &moved).unwrap();
    shell(&moved, "cuport replay && cuport matrix --require-ptx").ended(0, &[]);
}

#[test]
fn a_folder_becomes_a_sample_with_its_types_and_its_files() {
    let main = r#"
        #include <cutil.h>
        #include <vector>
        #include "inc/shapes.h"
        struct Owner { std::vector<int> items; };
        __global__ void grow(Box *box) { box->size.x *= 2; }
        int main(int argc, char **argv) {
            Box box = {}, *there;
            fscanf(fopen(argv[1], "r"), "%f", &box.size.x);
            cudaMalloc(&there, sizeof box);
            cudaMemcpy(there, &box, sizeof box, cudaMemcpyHostToDevice);
            grow<<<1, 1>>>(there);
            cudaMemcpy(&box, there, sizeof box, cudaMemcpyDeviceToHost);
            fprintf(fopen("grown.txt", "w"), "size %g\n", box.size.x);
            printf("at %p: %d\n", there, gold());
        }"#;
    let here = folder(&[
        ("old code/main.cu", main),
        ("old code/inc/shapes.h", "typedef struct { float3 size; int *ids; } Box;\nint gold();"),
        ("old code/gold.cpp", "int gold() { return 7; }"),
        ("old code/ReadMe.txt", ""),
        ("size.txt", "21"),
    ]);
    let new = "cuport new boxes --kernels-only --from 'old code' --output grown.txt -- size.txt";
    let made = shell(here.path(), new);
    assert!(
        made.ended(0, &[]).contains("for Box (not plain data, so left out: Owner)"),
        "{made:?}"
    );
    let read = |path: &str| fs::read_to_string(here.path().join("boxes").join(path)).unwrap();
    let snapshot = read("tests/snapshots/boxes__first.snap");
    assert!(
        snapshot.contains("size 42") && snapshot.contains(": 7") && !snapshot.contains("0x"),
        "{snapshot}"
    );
    assert_eq!((&*read("legacy/main.cu"), &*read("inputs/size.txt")), (main, "21"));
    assert!(read("matrix.toml").contains(r#"inputs = ["inputs/size.txt"]"#));

    shell(here.path(), new).ended(125, &["boxes exists, and nothing is overwritten"]);
    shell(
        &here.path().join("boxes"),
        "cuport new second --kernels-only --from '../old code' -- ../size.txt",
    )
    .ended(0, &[]);
    assert!(
        read("crates/second/build.rs").contains("gold.cpp")
            && read("Cargo.toml").contains("crates/*")
    );
}

#[test]
fn bad_input_makes_nothing() {
    let here = folder(&[("bad.cu", "int main() { nothing(); }"), ("notes/todo.txt", "")]);
    for (name, from, status, cause) in [
        ("Two Words", "bad.cu", 125, "a name is a lower-case letter"),
        ("fine", "gone.cu", 125, "cannot read gone.cu"),
        ("fine", "notes", 125, "there is no .cu"),
        ("fine", "bad.cu", 125, "bad.cu(1)"),
    ] {
        ran(cuport().current_dir(&here).args(["new", name, "--kernels-only", "--from", from]))
            .ended(status, &[cause]);
        assert_eq!(fs::read_dir(&here).unwrap().count(), 2);
    }
}
