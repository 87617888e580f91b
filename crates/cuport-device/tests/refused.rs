//! Programs that would break the argument for safety in `cuport-kernel`'s documentation. None compiles.
//!
//! Each `.stderr` file holds the compiler's messages. `TRYBUILD=overwrite` records them again.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

#[test]
fn unsound_programs_do_not_compile() {
    // `#[kernel]` looks in `OUT_DIR` for what a build script has left, and trybuild runs none. So
    // this test starts itself again, with a folder that says why the kernels have no PTX.
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("refused");
    if env::var_os("OUT_DIR").is_none_or(|given| given != out) {
        fs::create_dir_all(out.join("rust-kernels")).unwrap();
        fs::write(out.join("rust-kernels/not-built"), "this is a test").unwrap();
        let again = Command::new(env::current_exe().unwrap()).env("OUT_DIR", out).status();
        return assert!(again.unwrap().success());
    }
    let cases = trybuild::TestCases::new();
    // It shows that the others fail for their own reasons, and not for their surroundings.
    cases.pass("tests/refused/sound.rs");
    cases.compile_fail("tests/refused/*/*.rs");
}
