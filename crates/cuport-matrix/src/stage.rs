//! The files of a run: those that it finds in its folder, and those that it leaves there.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::bytes;
use crate::error::Error;
use crate::outputs::OutputFile;

pub(crate) const FRAME: &str = "frame.png";

/// The stage of a run: its stdin, the inputs that are copied into its folder, and the outputs that
/// are collected from there.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Stage {
    pub(crate) stdin: Option<String>,
    pub(crate) stdin_file: Option<PathBuf>,
    /// Files and folders. Each is copied into the run's folder under the last component of its
    /// path.
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) outputs: Vec<OutputFile>,
    /// The number of frames that a program with a window draws. The last one is saved in the run's
    /// folder as [`FRAME`].
    pub(crate) frames: Option<NonZeroU32>,
}

impl Stage {
    /// Each file and folder in the inputs: where it is, and where it goes in the folder of a run.
    pub(crate) fn entries(&self) -> Result<Vec<[PathBuf; 2]>, Error> {
        let mut entries = Vec::new();
        for input in &self.inputs {
            for entry in WalkDir::new(input).follow_links(true).sort_by_file_name() {
                let path = entry.map_err(Error::at(input))?.into_path();
                let inside = path
                    .strip_prefix(input.with_file_name(""))
                    .map_err(Error::at(input))?
                    .to_owned();
                entries.push([path, inside]);
            }
        }
        Ok(entries)
    }

    pub(crate) fn fill(&self, folder: &Path) -> Result<(), Error> {
        self.entries()?.iter().try_for_each(|[path, inside]| {
            let copied = match path.is_dir() {
                true => fs::create_dir_all(folder.join(inside)),
                // The old date shows even a change that the program makes at once.
                false => fs::copy(path, folder.join(inside)).and_then(|_| {
                    File::open(folder.join(inside))?
                        .set_modified(SystemTime::now() - Duration::from_secs(60))
                }),
            };
            copied.map_err(Error::at(path))
        })
    }

    /// The size and the date of each file in `folder`, by which a later call shows what is written.
    pub(crate) fn listing(folder: &Path) -> BTreeMap<PathBuf, (u64, Option<SystemTime>)> {
        let files =
            WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_file());
        let entry = |file: walkdir::DirEntry| {
            let about = file.metadata().ok()?;
            Some((
                file.path().strip_prefix(folder).ok()?.into(),
                (about.len(), about.modified().ok()),
            ))
        };
        files.filter_map(entry).collect()
    }

    /// The program's standard input, which is empty if the case gives none.
    pub(crate) fn stdin(&self) -> Result<Stdio, Error> {
        if let Some(path) = &self.stdin_file {
            return Ok(File::open(path).map_err(Error::at(path))?.into());
        }
        let text = || -> io::Result<File> {
            let file = tempfile::NamedTempFile::new()?;
            fs::write(&file, self.stdin.as_deref().unwrap_or_default())?;
            file.reopen()
        };
        Ok(text().map_err(Error::at(&std::env::temp_dir()))?.into())
    }

    /// A line with the size and the hash of the standard input, and one for each input file. The
    /// number of frames follows, if there is one.
    pub(crate) fn fingerprints(&self) -> Result<String, Error> {
        let of_file =
            |path: &Path| File::open(path).and_then(bytes::fingerprint).map_err(Error::at(path));
        let mut lines = match &self.stdin_file {
            Some(path) => of_file(path)?,
            None => bytes::fingerprint(self.stdin.as_deref().unwrap_or_default().as_bytes())
                .unwrap_or_default(),
        };
        for [path, inside] in self.entries()?.iter().filter(|[path, _]| path.is_file()) {
            lines += &format!("\n{} {}", inside.display(), of_file(path)?);
        }
        lines.extend(self.frames.map(|frames| format!("\n{frames} frames")));
        Ok(lines)
    }
}
