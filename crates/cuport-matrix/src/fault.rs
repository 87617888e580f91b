//! Whether a fault program went wrong in the stated way.

use std::fmt::Write;

use cuport_finding::{FAULT, Finding};

use crate::failure::Failure;
use crate::process::{End, Output};
use crate::spec::{InPort, OnEmulator, OnGpu};

/// Checks that the program ended on the GPU as `expected`. Returns a label such as `error 700`.
pub(crate) fn on_gpu(output: &Output, expected: &OnGpu) -> Result<String, Failure> {
    let reported = output
        .stderr
        .split_once("CUDA error ")
        .and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
    let (seen, label) = match expected {
        OnGpu::Error(code) => (
            matches!(output.end, End::Status(1..)) && reported == Some(*code),
            format!("error {code}"),
        ),
        OnGpu::Signal(signal) => (output.end == End::Signal(signal.clone()), signal.clone()),
        OnGpu::Undetected => (output.end == End::Status(0), "undetected".to_owned()),
    };
    if seen { Ok(label) } else { Err(Failure::ended_badly(output, &label)) }
}

pub(crate) fn in_port(
    output: &Output,
    InPort { compile_error }: &InPort,
) -> Result<String, Failure> {
    let first = output.stderr.split("\nerror").next().unwrap_or_default();
    match output.end == End::Status(1) && first.contains(compile_error) {
        true => Ok("compile error".into()),
        false => Err(Failure::ended_badly(output, &format!("rustc to say \"{compile_error}\""))),
    }
}

pub(crate) fn on_emulator<'a>(
    output: &'a Output,
    name: &str,
    expected: &OnEmulator,
) -> Result<&'a Finding, Failure> {
    let stated = format!("`{}` at {name}.cu:{}", expected.finding, expected.line);
    let label = |finding: &Finding| {
        format!(
            "`{}` at {}",
            finding.kind,
            finding.place.as_ref().map(ToString::to_string).unwrap_or_default()
        )
    };
    let status = if expected.finding.is_warning() { 0 } else { FAULT.into() };
    match (&output.findings[..], output.findings.iter().find(|finding| label(finding) != stated)) {
        (_, Some(other)) => Err(Failure::new(
            format!("the emulator found {}; expected {stated}", label(other)),
            other.render(false),
        )),
        ([finding], _) if output.end == End::Status(status) => Ok(finding),
        _ => Err(Failure::ended_badly(output, &stated)),
    }
}

/// Words a finding for a snapshot. Folders and source excerpts are left out, because a run from a
/// bundle does not have them.
pub(crate) fn described(finding: &Finding) -> String {
    let mut text = format!("{}: {}\n", finding.kind, finding.message);
    let places = finding.place.iter().map(|place| format!("at {place}"));
    let related =
        finding.related.iter().map(|related| format!("{}: {}", related.label, related.place));
    for line in places
        .chain(finding.thread.iter().map(ToString::to_string))
        .chain(finding.notes.clone())
        .chain(related)
    {
        let _ = writeln!(text, "{line}");
    }
    text + "help: " + &finding.help
}
