//! `cuport doctor` and `cuport setup` on machines that lack tools. A script stands in for Python.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

fn cuport(command: &str, folder: &Path, variables: &[(&str, &str)]) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_cuport"))
        .arg(command)
        .env_clear()
        .envs([("PATH", folder), ("CUPORT_CACHE", &folder.join("the cache"))])
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn doctor_names_what_is_missing_and_installs_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (status, text) = cuport("doctor", folder.path(), &[]);
    assert_eq!(status, Some(125));
    for expected in
        ["install g++", "nvcc on PATH", "the cache/cuda-13.0.2", "cuport setup", "python3-pip"]
    {
        assert!(text.contains(expected), "{text}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_wrong_cuda_home_is_reported_rather_than_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let (status, text) = cuport("setup", folder.path(), &[("CUDA_HOME", "/nowhere")]);
    assert!(status == Some(125) && text.contains("CUDA_HOME is /nowhere"), "{text}");
}

#[test]
fn a_failed_download_shows_pip_s_reason_and_leaves_no_toolkit() {
    let folder = tempfile::tempdir().unwrap();
    let python = folder.path().join("python3");
    fs::write(&python, "#!/bin/sh\n[ $3 = --version ] || { echo no route >&2; exit 1; }").unwrap();
    fs::set_permissions(&python, Permissions::from_mode(0o755)).unwrap();
    let (status, text) = cuport("setup", folder.path(), &[]);
    assert!(
        status == Some(125) && text.contains("installing") && text.contains("no route"),
        "{text}"
    );
    assert!(!folder.path().join("the cache/cuda-13.0.2").exists());
}
