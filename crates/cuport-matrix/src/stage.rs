//! The files of a run: those that it finds in its folder, and those that it leaves there.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::error::Error;
use crate::process::OUTPUT_LIMIT_MIB;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Stage {
    pub(crate) stdin: Option<String>,
    pub(crate) stdin_file: Option<PathBuf>,
    /// Files and folders, each of which is copied under its last name.
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) outputs: Vec<PathBuf>,
}

impl Stage {
    /// Fills the folder of a run, and returns what the program reads.
    pub(crate) fn set(&self, folder: &Path) -> Result<Stdio, Error> {
        for input in &self.inputs {
            for entry in WalkDir::new(input).follow_links(true) {
                let entry = entry.map_err(Error::at(input))?;
                let inside = entry
                    .path()
                    .strip_prefix(input.with_file_name(""))
                    .map_err(Error::at(input))?;
                let copied = match entry.file_type().is_dir() {
                    true => fs::create_dir_all(folder.join(inside)),
                    false => fs::copy(entry.path(), folder.join(inside)).map(drop),
                };
                copied.map_err(Error::at(entry.path()))?;
            }
        }
        if let Some(path) = &self.stdin_file {
            return Ok(File::open(path).map_err(Error::at(path))?.into());
        }
        let text = || -> io::Result<File> {
            let file = tempfile::NamedTempFile::new()?;
            fs::write(&file, self.stdin.as_deref().unwrap_or_default())?;
            file.reopen()
        };
        Ok(text().map_err(Error::at(folder))?.into())
    }

    /// The outputs that the program has written.
    pub(crate) fn collect(&self, folder: &Path) -> BTreeMap<PathBuf, String> {
        self.outputs
            .iter()
            .filter_map(|name| Some((name.clone(), summary(&folder.join(name)).ok()?)))
            .collect()
    }
}

/// A text itself, and of anything else or too long its size and its hash.
fn summary(path: &Path) -> io::Result<String> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let (mut file, mut hash, mut size) = (File::open(path)?, Sha256::new(), 0);
    loop {
        let (mut part, limit) = (Vec::new(), OUTPUT_LIMIT_MIB << 20);
        size += file.by_ref().take(limit).read_to_end(&mut part)? as u64;
        match str::from_utf8(&part) {
            Ok(text) if size < limit && !text.contains('\0') => return Ok(text.to_owned()),
            _ => hash.update(&part),
        }
        if (part.len() as u64) < limit {
            let digits: String = hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
            return Ok(format!("{size} bytes, sha256:{digits}"));
        }
    }
}
