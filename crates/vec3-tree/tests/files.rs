//! `vec3-tree --input`, `--output` and `--plot`.

use std::fs;
use std::path::Path;
use std::process::Command;

fn run(folder: &Path, flags: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vec3-tree"));
    let output =
        command.current_dir(folder).arg("--backend=cpu").args(flags.split(' ')).output().unwrap();
    match output.status.code() {
        Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
        Some(2) => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{output:?}"),
    }
}

fn read(bytes: &[u8]) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("bodies"), bytes).unwrap();
    run(folder.path(), "--input=bodies --steps=0 --eps=0")
}

/// A body of gas, a dark one and a star, each of mass 2 and speed 1, at x = 0, 1 and 2.
fn tipsy(bytes: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let mut words = vec![0, 0, 3, 3, 1, 1, 1, 0xdead];
    for (x, length) in [(0.0, 12), (1.0, 9), (2.0, 11)] {
        words.extend([2.0, x, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_bits));
        words.extend(vec![9f32.to_bits(); length - 7]);
    }
    words.into_iter().flat_map(bytes).collect()
}

#[test]
fn tipsy_in_either_order_and_columns_give_the_same_energies() {
    let columns = read(b"2 0 0 0 0 1 0\n2 1 0 0 0 1 0\n2 2 0 0 0 1 0\n").unwrap();
    let values: Vec<f64> =
        columns.lines().map(|line| line.split(' ').nth(1).unwrap().parse().unwrap()).collect();
    for (found, right) in values.iter().zip([3.0, 6.0, 3.0, -10.0]) {
        assert!((found - right).abs() < 1e-5, "{columns}");
    }
    assert_eq!(read(&tipsy(u32::to_le_bytes)).unwrap(), columns);
    assert_eq!(read(&tipsy(u32::to_be_bytes)).unwrap(), columns);
}

#[test]
fn a_run_goes_on_from_a_snapshot_as_if_it_had_not_stopped() {
    for (ending, precision) in [("tipsy", "float"), ("csv", "float"), ("csv", "double")] {
        let folder = tempfile::tempdir().unwrap();
        let run = |flags: String| {
            run(folder.path(), &format!("--precision={precision} {flags}")).unwrap()
        };
        run(format!("--n=300 --steps=4 --every=2 --output=all.{ending}"));
        run(format!(
            "--input=all.000002.{ending} --steps=2 --output=rest.{ending} --plot=rest.png"
        ));
        let file = |name: String| fs::read(folder.path().join(name)).unwrap();
        // Tipsy starts with the time.
        assert_eq!(file(format!("all.{ending}"))[8..], file(format!("rest.{ending}"))[8..]);
        assert!(file("rest.png".into()).starts_with(b"\x89PNG"));
    }
}

#[test]
fn a_damaged_file_is_an_error_that_names_the_place() {
    let mut bytes = tipsy(u32::to_le_bytes);
    assert!(read(&bytes[..100]).unwrap_err().contains("truncated at byte 100, in body 2 of 3"));
    bytes[84..88].copy_from_slice(&f32::NAN.to_le_bytes());
    assert!(read(&bytes).unwrap_err().contains("body 2: its x is NaN"));
    assert!(read(b"1 0 0 0 0 0 0\n1 0 0\n").unwrap_err().contains("line 2: expected 7 columns"));
    assert!(
        read(b"1 0 0 0 0 0 0\n-1 0 0 0 0 0 0\n")
            .unwrap_err()
            .contains("line 2: its mass is negative")
    );
}
