//! The text of `cuport explain`, for a kind of finding or a CUDA error.

use std::fmt::Write;

use crate::{CODES, Code, FindingKind};

fn wrapped(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.len() + word.len() < 96) {
            Some(line) => *line = format!("{line} {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}

fn samples(kinds: &[FindingKind]) -> String {
    let list: String = kinds
        .iter()
        .flat_map(|kind| kind.lesson().2)
        .flat_map(|path| ["  legacy-cu/", path, "\n"])
        .collect();
    if list.is_empty() { list } else { format!("\nSamples that show it:\n{list}") }
}

fn of_kind(kind: FindingKind) -> String {
    let (what, causes, _) = kind.lesson();
    let causes: String = causes.iter().flat_map(|cause| ["  - ", cause, "\n"]).collect();
    format!("{kind}\n\n{}\n\nUsual causes:\n{causes}{}", wrapped(what), samples(&[kind]))
}

fn of_code(&Code { number, old, name, string, causes, kinds, .. }: &Code) -> String {
    let mut text =
        format!("error {number}, {}: {}\n", name.to_string_lossy(), string.to_string_lossy());
    if old != number {
        let _ = writeln!(text, "Before CUDA 10.1 this was error {old}.");
    }
    let _ = writeln!(text, "\n{}", wrapped(causes));
    if !kinds.is_empty() {
        let names: Vec<String> = kinds.iter().map(FindingKind::to_string).collect();
        let _ = writeln!(
            text,
            "\n`cuport run --on emu` finds the line, as one of:\n  {}",
            names.join(", ")
        );
    }
    text + &samples(kinds)
}

/// Explains a finding's kind, or a CUDA error given by its name, its text, or its number today or
/// before CUDA 10.1. For an unknown query, the `Err` lists what can be asked for.
pub fn explain(query: &str) -> Result<String, String> {
    let plain = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let wanted = plain(query);
    let number: Option<i32> = query.trim().parse().ok();
    let kinds = FindingKind::ALL.into_iter().filter(|kind| {
        ["", "error", "warning"].iter().any(|level| plain(&format!("{level}{kind}")) == wanted)
    });
    let is_named = |code: &&Code| {
        let names =
            [code.name, code.driver_name, code.string].map(|name| plain(&name.to_string_lossy()));
        !wanted.is_empty()
            && names
                .iter()
                .any(|name| *name == wanted || name.strip_prefix("cudaerror") == Some(&wanted))
    };
    let current = CODES.iter().filter(|code| Some(code.number) == number || is_named(code));
    let former = CODES.iter().filter(|code| Some(code.old) == number && code.old != code.number);
    let answers: Vec<String> =
        kinds.map(of_kind).chain(current.chain(former).map(of_code)).collect();
    if answers.is_empty() {
        let kinds = FindingKind::ALL.map(|kind| kind.to_string()).join(", ");
        return Err(format!(
            "there is no explanation of `{query}`; give a CUDA error such as 700 or cudaErrorIllegalAddress, or one of: {kinds}"
        ));
    }
    Ok(answers.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_found_by_any_of_its_names() {
        let text = explain("700").unwrap();
        assert!(text.contains("dummy-array/faults/shallow-copy.cu"));
        for name in [
            "77",
            "cudaErrorIllegalAddress",
            "CUDA_ERROR_ILLEGAL_ADDRESS",
            "illegal address",
            "an illegal memory access was encountered",
        ] {
            assert_eq!(explain(name).unwrap(), text, "{name}");
        }
        assert!(explain("73").unwrap().starts_with("error 715"));
    }

    #[test]
    fn a_number_that_changed_its_meaning_gives_both() {
        let text = explain("4").unwrap();
        assert!(
            text.contains("cudaErrorCudartUnloading") && text.contains("cudaErrorLaunchFailure")
        );
    }

    #[test]
    fn an_unknown_query_lists_the_kinds() {
        for query in ["", "-1", "12345", "nonsense"] {
            assert!(explain(query).unwrap_err().contains("warp-lockstep"));
        }
    }
}
