//! Collects the files of a new sample in memory, so that they can be written together.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use cuport_toolkit::store;
use walkdir::WalkDir;

const MOST_MIB: u64 = 256;

#[derive(Default)]
pub(super) struct Files {
    contents: BTreeMap<PathBuf, Vec<u8>>,
    copied_bytes: u64,
}

/// The files below the folder `path`, except hidden ones. If `path` is a file, it is the only
/// result.
pub(super) fn below(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in entries.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    }) {
        let entry = entry?;
        files.extend(entry.file_type().is_file().then(|| entry.into_path()));
        ensure!(
            files.len() <= 10_000,
            "{} holds more than 10,000 files; name the program's own",
            path.display()
        );
    }
    Ok(files)
}

impl Files {
    pub(super) fn add(&mut self, path: impl Into<PathBuf>, contents: impl Into<Vec<u8>>) {
        self.contents.insert(path.into(), contents.into());
    }

    pub(super) fn append(&mut self, path: &str, text: &str) {
        self.contents.entry(path.into()).or_default().extend(text.bytes());
    }

    /// Adds the file or the folder `from` under the path `to`.
    pub(super) fn copy(&mut self, from: &Path, to: &Path) -> anyhow::Result<()> {
        for file in below(from)? {
            self.copied_bytes += fs::metadata(&file)?.len();
            ensure!(
                self.copied_bytes <= MOST_MIB << 20,
                "with {}, there is more than {MOST_MIB} MiB to copy; leave it out, and name it in matrix.toml later",
                file.display()
            );
            let contents =
                fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
            self.add(to.iter().chain(file.strip_prefix(from)?).collect::<PathBuf>(), contents);
        }
        Ok(())
    }

    pub(super) fn write(&self, folder: &Path) -> anyhow::Result<()> {
        Ok(self
            .contents
            .iter()
            .try_for_each(|(path, contents)| store::write(&folder.join(path), contents))?)
    }
}
