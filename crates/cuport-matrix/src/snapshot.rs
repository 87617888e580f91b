//! insta snapshot files: `<sample>__<case>.snap`, and `.snap.new` while one awaits review.

use std::fs;
use std::path::{Path, PathBuf};

use insta::TextSnapshotKind;
use insta::internals::TextSnapshotContents;

use crate::error::{Error, check_format};
use crate::lane::{Cell, Lane};
use crate::results::Record;
use crate::spec::Sample;

const FORMAT: u32 = 1;
/// Where a workspace keeps them.
pub(crate) const FOLDER: &str = "tests/snapshots";

pub(crate) struct Snapshot {
    pub(crate) text: String,
    /// `format 1, <lane>`, then the device if there was one.
    pub(crate) description: String,
}

impl Snapshot {
    /// Reads a snapshot, if the file exists.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>, Error> {
        if !path.exists() {
            return Ok(None);
        }
        let unreadable = |cause: String| {
            Error::at(path)(format!("{cause}; restore the file, or delete it to record it again"))
        };
        let snapshot =
            insta::Snapshot::from_file(path).map_err(|error| unreadable(error.to_string()))?;
        let description = snapshot.metadata().description().unwrap_or_default().to_owned();
        let format = description
            .strip_prefix("format ")
            .and_then(|rest| rest.split(',').next()?.parse().ok());
        let Some((format, text)) = format.zip(snapshot.as_text()) else {
            return Err(unreadable("this is not a snapshot of the matrix".into()));
        };
        check_format(Some(format), FORMAT).map_err(Error::at(path))?;
        Ok(Some(Self { text: text.to_string(), description }))
    }

    /// The contents of the file that holds `text` as the output of `record`.
    pub(crate) fn file(record: &Record, text: &str) -> String {
        let Record { cell, arguments, device, .. } = record;
        let origin =
            [format!("format {FORMAT}"), cell.lane.to_string()].into_iter().chain(device.clone());
        let command = arguments.join(" ");
        // A JSON string is a YAML string.
        let [description, expression] =
            [origin.collect::<Vec<_>>().join(", "), format!("{} {command}", cell.sample)]
                .map(|text| serde_json::Value::from(text.trim_end()));
        format!("---\ndescription: {description}\nexpression: {expression}\n---\n{text}\n")
    }

    pub(crate) fn is_from(&self, lane: Lane) -> bool {
        self.description.split(", ").nth(1) == Some(&lane.to_string())
    }
}

/// An output as insta would store it: without trailing white space, and with Unix line ends.
pub(crate) fn normalised(text: &str) -> String {
    TextSnapshotContents::new(text.to_owned(), TextSnapshotKind::File).to_string()
}

pub(crate) struct Snapshots {
    folder: PathBuf,
}

impl Snapshots {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    fn file(&self, sample: &str, case: &str) -> PathBuf {
        self.folder.join(format!("{sample}__{case}.snap"))
    }

    pub(crate) fn path(&self, cell: &Cell) -> PathBuf {
        self.file(&cell.sample, &cell.case)
    }

    /// Offers `text` for review as the snapshot of `record`'s case.
    pub(crate) fn propose(&self, record: &Record, text: &str) -> Result<(), Error> {
        let path = self.path(&record.cell).with_added_extension("new");
        Ok(cuport_toolkit::store::write(&path, Snapshot::file(record, text).as_bytes())?)
    }

    /// Drops a proposal that a later run has overtaken.
    pub(crate) fn withdraw(&self, cell: &Cell) {
        let _ = fs::remove_file(self.path(cell).with_added_extension("new"));
    }

    pub(crate) fn pending(&self) -> Vec<PathBuf> {
        self.ending_in(".snap.new")
    }

    /// The matrix's snapshots that belong to no case. Other tests may keep theirs here too.
    pub(crate) fn orphans(&self, samples: &[Sample]) -> Vec<PathBuf> {
        let owned = |path: &PathBuf| {
            samples.iter().any(|sample| {
                sample.cases.iter().any(|case| self.file(&sample.name, case.name()) == *path)
            })
        };
        let foreign = |path: &PathBuf| {
            insta::Snapshot::from_file(path).is_ok_and(|s| s.metadata().source().is_some())
        };
        self.ending_in(".snap").into_iter().filter(|path| !owned(path) && !foreign(path)).collect()
    }

    fn ending_in(&self, suffix: &str) -> Vec<PathBuf> {
        let paths =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut paths: Vec<PathBuf> =
            paths.filter(|path| path.to_string_lossy().ends_with(suffix)).collect();
        paths.sort();
        paths
    }
}
