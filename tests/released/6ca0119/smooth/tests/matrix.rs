//! Runs the matrix under `cargo test`.

use std::io::ErrorKind;
use std::process::Command;

#[test]
fn the_port_agrees_with_the_legacy_program() {
    let status = match Command::new("cuport").arg("matrix").status() {
        Err(error) if error.kind() == ErrorKind::NotFound => Command::new(env!("CARGO"))
            .args(["run", "--release", "--manifest-path=vendor/cuport/Cargo.toml"])
            .args(["--target-dir=target/cuport", "--", "matrix"])
            .status(),
        status => status,
    };
    assert!(status.unwrap().success(), "the matrix has failed; its report is above");
}
