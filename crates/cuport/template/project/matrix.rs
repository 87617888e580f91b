//! Runs replay and the matrix under `cargo test`.

use std::io::ErrorKind;
use std::process::Command;

fn passes(command: &str) -> bool {
    let status = match Command::new("cuport").arg(command).status() {
        Err(error) if error.kind() == ErrorKind::NotFound => Command::new(env!("CARGO"))
            .args(["run", "--release", "--manifest-path=vendor/cuport/Cargo.toml"])
            .args(["--target-dir=target/cuport", "--", command])
            .status(),
        status => status,
    };
    status.unwrap().success()
}

/// Some slips in a kernel never reach the host, so the matrix alone is not enough.
#[test]
fn the_port_agrees_with_the_legacy_program() {
    let [replay, matrix] = ["replay", "matrix"].map(passes);
    assert!(replay && matrix, "replay or the matrix has failed; their reports are above");
}
