//! `cuport update`.

use std::fs;

use crate::data::assert_prints;
use crate::folder;
use crate::new::shell;

#[test]
fn vendor_is_refreshed_unless_it_has_edits() {
    let here = folder(&[("a.cu", "#include <stdio.h>\nint main() { puts(\"result\"); }")]);
    shell(here.path(), "cuport update").ended(125, &["no vendor/"]);
    shell(here.path(), "cuport new mine --kernels-only --from a.cu").ended(0, &[]);
    let root = here.path().join("mine");
    let run = |line: &str| shell(&root, line);
    let file = root.join("vendor/cuport-build/src/lib.rs");
    let today = fs::read(&file).unwrap();
    assert_prints(&run("cd src && cuport update"), 0, &["up to date"]);

    // Make `vendor` look as an earlier release left it: one file has old contents, and another no
    // longer exists in today's release.
    let earlier = "cd vendor; echo old | tee cuport-build/gone.rs > cuport-build/src/lib.rs; \
        sha256sum cuport-build/gone.rs cuport-build/src/lib.rs >> SHA256SUMS; echo mine > notes.txt";
    run(earlier).ended(0, &[]);
    run("echo '// mine' >> vendor/cuport-device/src/lib.rs; cuport update")
        .ended(125, &["local edits", "vendor/cuport-device/src/lib.rs"]);
    assert_eq!(fs::read(&file).unwrap(), b"old\n");
    assert_prints(
        &run("rm vendor/cuport-device/src/lib.rs; cuport update"),
        0,
        &["Updated 3 files"],
    );
    assert_eq!(fs::read(&file).unwrap(), today);
    assert!(
        !root.join("vendor/cuport-build/gone.rs").exists()
            && root.join("vendor/notes.txt").exists()
    );
    run("cargo metadata --format-version=1 --manifest-path vendor/cuport/Cargo.toml --filter-platform x86_64-unknown-linux-gnu").ended(0, &[]);
}
