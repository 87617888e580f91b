//! The variables of a port's downloads, which its source has and its recording lacks.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

/// Matches `host = owner.device.download`, where the assignment may be missing.
static DOWNLOAD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?:(\w+)\s*(?::[^=;{}()]+)?=\s*)?(?:\w+\s*\.\s*)*?(\w+)\s*\.\s*download(?:_first)?\s*\(",
    )
    .expect("a valid pattern")
});

/// For each line with downloads, by its label in a recording, the variables of each download. The
/// host's comes first.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Downloads(BTreeMap<String, Vec<Vec<String>>>);

impl Downloads {
    /// Reads the Rust files in `sources`. A label has a file's path from the workspace's `root`.
    pub(crate) fn read(sources: &Path, root: &Path) -> Self {
        let mut downloads = Self::default();
        let paths = WalkDir::new(sources).into_iter().flatten().map(walkdir::DirEntry::into_path);
        for path in paths.filter(|path| path.extension().is_some_and(|ending| ending == "rs")) {
            let file = path.strip_prefix(root).unwrap_or(&path).display().to_string();
            downloads.add(&file, &fs::read_to_string(&path).unwrap_or_default());
        }
        downloads
    }

    fn add(&mut self, file: &str, text: &str) {
        let (mut line, mut counted) = (1, 0);
        for found in DOWNLOAD.captures_iter(text) {
            let end = found.get_match().end();
            (line, counted) = (line + text[counted..end].matches('\n').count(), end);
            let names = found.iter().skip(1).flatten().map(|name| name.as_str().to_owned());
            let names = names.filter(|name| name != "_").collect();
            self.0.entry(format!("download at {file}:{line}")).or_default().push(names);
        }
    }

    /// The variables of each download or named result that has this label.
    pub(crate) fn names(&self, label: &str) -> Vec<Vec<String>> {
        match label.strip_prefix("result `").and_then(|rest| rest.rsplit_once("` at ")) {
            Some((name, _)) => vec![vec![name.to_owned()]],
            None => self.0.get(label).cloned().unwrap_or_default(),
        }
    }
}

#[test]
fn a_download_has_its_host_variable_and_its_device_variable() {
    let mut downloads = Downloads::default();
    let text = "let low: Vec<i32> = self.d_low.download()?;\nlet (a, b) = (x.download()?, y.download_first(3)?);\nsum = long\n  .download()?;";
    downloads.add("lib.rs", text);
    let names =
        |line: u32| downloads.names(&format!("download at lib.rs:{line}")).concat().join(" ");
    assert_eq!([1, 2, 3, 4].map(names), ["low d_low", "x y", "", "sum long"]);
}
