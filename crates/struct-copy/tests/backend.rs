//! The choice of back end, which all ports share, on whichever machine runs the test.

use std::process::Command;

fn run(backend: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_struct-copy"));
    // This hides any GPU from a real driver.
    let output =
        command.env("CUDA_VISIBLE_DEVICES", "-1").args(["--backend", backend]).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn without_a_gpu_auto_says_why_it_takes_the_cpu() {
    let (status, stderr) = run("auto");
    assert!(status == Some(0) && stderr.starts_with("back end: cpu, because "), "{stderr}");
}

#[test]
fn without_a_gpu_asking_for_one_is_an_error() {
    let (status, stderr) = run("gpu");
    assert!(status == Some(2) && stderr.contains("use --backend cpu"), "{stderr}");
}
