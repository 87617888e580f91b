//! The ports of libraries, behind their C interfaces.

use std::fs;

use crate::data::assert_prints;
use crate::drafted_ports::{drafted_whole, new_in_workspace};
use crate::new::shell;
use crate::{folder, workspace};

const LIBRARY: &str = "__global__ void twice(float *values) { values[threadIdx.x] *= 2; }
extern \"C\" void twice_(float *values, const int *count) {
    float *copy;
    cudaMalloc(&copy, *count * 4);
    cudaMemcpy(copy, values, *count * 4, cudaMemcpyHostToDevice);
    twice<<<1, *count>>>(copy);
    cudaMemcpy(values, copy, *count * 4, cudaMemcpyDeviceToHost);
    cudaFree(copy);
}";

#[test]
fn a_library_in_an_archive_is_ported_for_its_caller_in_c() {
    let here = folder(&[]);
    let from = workspace("tests/drafts/library");
    drafted_whole(
        here.path(),
        &format!("series --from '{}' --library series.cu -- rod", from.display()),
    );
    let project = here.path().join("crates/series");
    let snapshot =
        fs::read_to_string(here.path().join("tests/snapshots/series__first.snap")).unwrap();
    assert!(snapshot.contains("before\nadvanced rod\nrod: 41 18 4\n"), "{snapshot}");
    assert_eq!(
        shell(&project, "grep -rl unsafe src/program; grep -c -e -L build.rs").stdout,
        "src/program/boundary.rs\n0\n"
    );

    // Both forms of the library serve a caller that knows nothing of cargo.
    let link = "cargo build --release --lib && cp legacy/caller.c . && l=$CARGO_TARGET_DIR/release \
        && cc -Iinclude caller.c \"$l/libseries.a\" -lm -o static && cc -Iinclude caller.c -L\"$l\" -lseries -o shared \
        && ./static a && LD_LIBRARY_PATH=\"$l\" ./shared b";
    assert_prints(&shell(&project, link), 0, &["a: 41 18 4\n", "b: 41 18 4\n"]);
    shell(&project, "CUPORT_BACKEND=none ./static").ended(125, &["set it to auto, gpu or cpu"]);
}

#[test]
fn a_library_without_a_caller_gets_one_that_fails_until_it_is_filled_in() {
    let here = folder(&[("twice.cu", LIBRARY)]);
    let ran = new_in_workspace(here.path(), "bare --from twice.cu");
    assert_prints(&ran, 0, &["drafted whole", "Fill in crates/bare/legacy/caller.c"]);
    assert_prints(&shell(here.path(), "cuport matrix"), 1, &["calls nothing yet", "\n0 passed"]);
    let caller = "#include <stdio.h>\n#include \"../include/bare-exports.h\"\n\
        int main(void) { float all[] = {1, 2}; int n = 2; twice_(all, &n); printf(\"%g\\n\", all[1]); return 0; }";
    fs::write(here.path().join("crates/bare/legacy/caller.c"), caller).unwrap();
    let ran = shell(
        here.path(),
        "cuport matrix; cuport review --accept && cuport matrix && cuport draft",
    );
    assert_prints(&ran, 0, &["\n3 passed, 0 failed", "boundary.rs is up to date"]);
}

#[test]
fn sources_that_cannot_be_a_library_are_refused() {
    let here = folder(&[("twice.cu", LIBRARY), ("main.cu", "int main() {}")]);
    let new =
        |library: &str| shell(here.path(), &format!("cuport new x --from . --library {library}"));
    new("other.cu").ended(125, &["none of the program's sources"]);
    new("twice.cu").ended(125, &["the caller cannot use CUDA itself", "main.cu"]);
    assert!(!here.path().join("x").exists());
}

#[test]
#[ignore = "needs gfortran"]
fn a_library_is_ported_for_its_caller_in_fortran() {
    let program = "program p\nuse sizes\nreal :: t(n) = [1, 2, 3]\ncall twice(t, n)\nwrite (*, '(3F5.1)') t\nend\n";
    let module = "module sizes\ninteger, parameter :: n = 3\nend module\n";
    let here = folder(&[("twice.cu", LIBRARY), ("a.f90", program), ("b.f90", module)]);
    drafted_whole(here.path(), "called --from twice.cu a.f90 b.f90");
    let snapshot =
        fs::read_to_string(here.path().join("tests/snapshots/called__first.snap")).unwrap();
    assert!(snapshot.contains("2.0  4.0  6.0"), "{snapshot}");
}
