//! Each PTX instruction in the table gives the same results on the emulator as were recorded on a
//! GPU.

use std::process::Command;

use cuport_preload::Emulation;

/// Whether `found` is within the error that PTX allows for the approximate instruction in `test`.
fn is_close(test: &str, expected: &str, found: &str) -> bool {
    let (a, b): (f64, f64) = (expected.parse().unwrap(), found.parse().unwrap());
    let absolute =
        if ["sin", "cos", "lg2"].iter().any(|name| test.contains(name)) { 1e-6 } else { 1e-44 };
    let relative = if test.contains("tanh") { 5e-4 } else { 2e-6 };
    expected == found || (a - b).abs() <= absolute + relative * a.abs()
}

#[test]
fn every_instruction_matches_the_hardware() {
    let emulation = Emulation::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_instructions"));
    emulation.apply(&mut command);
    let found = String::from_utf8(command.output().unwrap().stdout).unwrap();
    let recorded = include_str!("../../hardware/instructions.out");
    for (expected, found) in recorded.lines().zip(found.lines()) {
        let (test, expected) = expected.split_once(" => ").unwrap();
        let (twin, found) = found.split_once(" => ").unwrap();
        assert_eq!(test, twin, "the table has changed; record it again");
        for (expected, found) in expected.split(' ').zip(found.split(' ')) {
            let agree = if test.starts_with('~') {
                is_close(test, expected, found)
            } else {
                expected == found && expected.starts_with("0x")
            };
            assert!(agree, "{test}: {found} for {expected}");
        }
    }
    assert_eq!(found.lines().count(), recorded.lines().count());
}
