//! `thrust-reduce --input`.

use std::io::Write;
use std::process::{Command, Stdio};

fn run(flags: &[&str], input: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_thrust-reduce"));
    command.args(["--backend=cpu", "--input"]).args(flags);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    match output.status.code() {
        Some(0) => {
            let warnings = output.stderr.strip_prefix(b"back end: cpu\n").unwrap();
            Ok(String::from_utf8([&output.stdout, warnings].concat()).unwrap())
        }
        Some(2) if output.stdout.is_empty() => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{output:?}"),
    }
}

#[test]
fn each_run_gets_a_line() {
    let columns = "key,value\n7,1\n7,2.5\n-1,3\n7,4\n";
    assert_eq!(run(&[], columns).unwrap(), "7,3.5\n-1,3\n7,4\n");
    assert_eq!(run(&["--op=min"], columns).unwrap(), "7,1\n-1,3\n7,4\n");
    for empty in ["", "key,value\n"] {
        assert!(run(&[], empty).unwrap().starts_with("warning: stdin has no rows"));
    }
}

#[test]
fn integers_keep_every_digit() {
    assert_eq!(run(&[], "1 9007199254740993\n1 2").unwrap(), "1,9007199254740995\n");
    let largest = format!("1 {}\n1 1\n", i64::MAX);
    assert_eq!(run(&[], &format!("{largest}1 -1")).unwrap(), format!("1,{}\n", i64::MAX));
    assert!(run(&[], &largest).unwrap_err().contains("the sum for key 1 does not fit"));
}

#[test]
fn an_error_names_its_place() {
    assert!(run(&[], "1,1\n2,1e308\n2,1e308").unwrap_err().contains("key 2"));
    assert!(run(&[], "1,1\n2,NaN").unwrap_err().contains("line 2"));
}
