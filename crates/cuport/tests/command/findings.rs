//! The programs of `tests/findings`; `twin.h` there explains their markers.

use std::fs;
use std::path::Path;

use cuport_finding::Kind;
use cuport_finding::journal::Report;
use rayon::prelude::*;

use crate::{cuport, each_program, ran, workspace};

fn check(kind: Kind, path: &Path) -> Result<(), String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let faulty = ran(cuport().args(["run", "--report"]).args([file.path(), path]));
    let wrong = |what: &str| Err(format!("{what}\n{}", faulty.stderr));
    let Ok(Report { findings, .. }) = serde_json::from_slice(&fs::read(file.path()).unwrap())
    else {
        return wrong("no report");
    };
    let [finding] = &findings[..] else { return wrong("not one finding") };
    if finding.kind != kind || faulty.status != if kind.is_warning() { 0 } else { 86 } {
        return wrong("another kind or status");
    }
    let source = fs::read_to_string(path).unwrap();
    assert!(source.contains(&format!("//~ {kind}: ")));
    for (marker, line) in
        source.lines().zip(1..).filter_map(|(text, line)| Some((text.split_once("//~ ")?.1, line)))
    {
        let at =
            |place: &cuport_finding::Place| Path::new(&place.file) == path && place.line == line;
        let holds = match marker.split_once(": ") {
            Some(("note", text)) => finding.notes.iter().any(|note| note.contains(text)),
            Some((_, text)) => {
                finding.place.as_ref().is_some_and(at) && finding.message.contains(text)
            }
            None => finding
                .related
                .iter()
                .any(|related| related.label.starts_with(marker) && at(&related.place)),
        };
        if !holds {
            return wrong(&format!("line {line}: {marker}"));
        }
    }
    let twin = ran(cuport().args(["run", "--on", "emu"]).arg(path).args(["--", "mended"]));
    if twin.status == 0 && twin.stderr.is_empty() {
        Ok(())
    } else {
        Err(format!("the twin: {}", twin.stderr))
    }
}

#[test]
fn each_bug_is_found_at_its_line_and_each_twin_is_silent() {
    Kind::ALL.par_iter().for_each(|&kind| {
        let programs =
            each_program(&workspace(&format!("tests/findings/{kind}")), |path| check(kind, path));
        assert!(programs >= 3, "{kind}");
    });
}

#[test]
fn each_kind_is_explained_with_samples_that_exist() {
    for kind in Kind::ALL {
        let explained = ran(cuport().args(["explain", &kind.to_string()]));
        assert!(explained.ended(0, &[]).contains("Usual causes"));
        for sample in
            explained.stdout.split_whitespace().filter(|word| word.starts_with("legacy-cu/"))
        {
            assert!(workspace(sample).is_file());
        }
    }
}
