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

/// A tipsy file with a body of gas, one of dark matter and a star. Each has mass 2 and speed 1, and
/// they are at x = 0, 1 and 2.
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
        assert_eq!(file(format!("all.{ending}")), file(format!("rest.{ending}")));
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

#[test]
fn tipsy_may_have_its_positions_and_velocities_in_doubles() {
    for doubles in [3, 6] {
        let mut bytes = tipsy(u32::to_be_bytes)[..32].to_vec();
        for (x, length) in [(0.0_f32, 12), (1.0, 9), (2.0, 11)] {
            let numbers = [2.0, x, 0.0, 0.0, 0.0, 1.0, 0.0, 9.0, 9.0, 9.0, 9.0, 9.0];
            for (index, &number) in numbers[..length].iter().enumerate() {
                match (1..=doubles).contains(&index) {
                    true => bytes.extend(f64::from(number).to_be_bytes()),
                    false => bytes.extend(number.to_be_bytes()),
                }
            }
        }
        assert_eq!(read(&bytes).unwrap(), read(&tipsy(u32::to_be_bytes)).unwrap());
    }
}

#[test]
fn extreme_units_give_the_right_potential_or_ask_for_doubles() {
    let pair = |mass: f64, x: f64| format!("{mass:e} 0 0 0 0 0 0\n{mass:e} {x:e} 0 0 0 0 0\n");
    for (mass, x) in [(1.327e20, 1e20), (2e30, 3e37), (1e-30, 1e-25), (1.0, 1e30), (1e-36, 1e-30)] {
        let text = read(pair(mass, x).as_bytes()).unwrap();
        let found: f64 = text.lines().nth(3).unwrap()["potential ".len()..].parse().unwrap();
        assert!((found / (-mass * mass / x) - 1.0).abs() < 1e-5, "{mass} {x}: {text}");
    }
    let far_and_near = pair(1.0, 1e-10) + "1 1e30 0 0 0 0 0";
    for text in
        [pair(1e-50, 1.0), pair(1.0, 1e-50), pair(1e50, 1.0), pair(1e-30, 1e30), far_and_near]
    {
        assert!(read(text.as_bytes()).unwrap_err().contains("double"), "{text}");
    }
}

#[test]
fn a_file_that_cannot_be_written_is_refused_before_the_input_is_read() {
    let folder = tempfile::tempdir().unwrap();
    for flag in ["--output", "--plot"] {
        for path in ["/proc/a.png", "none/a.png", "new/", &"n".repeat(300)] {
            let error = run(folder.path(), &format!("--input=absent {flag}={path}")).unwrap_err();
            assert!(error.contains(&format!("cannot write {path}")), "{error}");
        }
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
