//! insta snapshot files: `<sample>__<case>.snap`, and `.snap.new` while one awaits review.

use std::fs;
use std::path::{Path, PathBuf};

use crate::bytes;
use crate::compare::normalised;
use crate::error::{Error, check_format};
use crate::failure::Failure;
use crate::lane::{Cell, Lane};
use crate::noise::CaseNoise;
use crate::results::Record;
use crate::spec::Sample;

/// The latest format, which adds the noise. Format 2 has added escaped bytes and a summary of data. A
/// snapshot is written in the earliest format that can hold it.
const FORMAT: u32 = 3;
/// The folder of a workspace's snapshots.
pub(crate) const FOLDER: &str = "tests/snapshots";
const DATA: &str = "== data from the device ==";
const NOISE: &str = "== noise ==";

/// The text and the data that a case's programs have to produce.
#[derive(Debug, Clone)]
pub(crate) struct Contents {
    pub(crate) text: String,
    /// A line for each place that data comes from, if the case compares data.
    pub(crate) data: Option<Vec<String>>,
    /// The noise, if it has been measured.
    pub(crate) noise: Option<CaseNoise>,
}

impl Contents {
    /// The contents as they are written in the file, below its header.
    pub(crate) fn body(&self) -> String {
        let mut lines = Vec::from_iter(Some(self.text.clone()).filter(|text| !text.is_empty()));
        lines.extend(self.data.iter().flat_map(|data| [&[DATA.into()], &data[..]].concat()));
        lines.extend(
            self.noise.iter().flat_map(|noise| [NOISE.into()].into_iter().chain(noise.lines())),
        );
        lines.join("\n")
    }

    /// The text of a snapshot file. `origin` is the lane and the device, and `expression` the
    /// command.
    fn file(&self, origin: &str, expression: &str) -> String {
        let text = self.body();
        let format = match self.noise {
            Some(_) => FORMAT,
            None => 1 + u32::from(self.data.is_some() || text.contains(bytes::ESCAPE)),
        };
        // A JSON string is also a valid YAML string, so `serde_json` does the quoting.
        let [description, expression] = [&*format!("format {format}, {origin}"), expression]
            .map(|text| serde_json::Value::from(text.trim_end()));
        format!("---\ndescription: {description}\nexpression: {expression}\n---\n{text}\n")
    }
}

pub(crate) struct Snapshot {
    pub(crate) contents: Contents,
    /// `format N, <lane>`, then the device if there was one.
    pub(crate) description: String,
    expression: String,
    format: u32,
}

/// Why a file cannot serve as a snapshot.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SnapshotError {
    #[error("there is no snapshot; a legacy lane proposes one for review")]
    Missing,
    #[error("{0} is damaged ({1}); restore it, or review what a legacy lane proposes")]
    Damaged(PathBuf, String),
    #[error("{0}: {1}")]
    Later(PathBuf, String),
}

impl Snapshot {
    pub(crate) fn read(path: &Path) -> Result<Self, SnapshotError> {
        if !path.exists() {
            return Err(SnapshotError::Missing);
        }
        let damaged = |cause: String| SnapshotError::Damaged(path.into(), cause);
        let snapshot =
            insta::Snapshot::from_file(path).map_err(|error| damaged(error.to_string()))?;
        let description = snapshot.metadata().description().unwrap_or_default().to_owned();
        let format = description
            .strip_prefix("format ")
            .and_then(|rest| rest.split(',').next()?.parse().ok());
        let Some((format, body)) = format.zip(snapshot.as_text().map(|text| text.to_string()))
        else {
            return Err(damaged("it is not a snapshot of the matrix".into()));
        };
        check_format(Some(format), FORMAT)
            .map_err(|cause| SnapshotError::Later(path.into(), cause))?;
        let (body, noise) = match body.rsplit_once(NOISE).filter(|_| format > 2) {
            Some((rest, noise)) => {
                let noise = CaseNoise::parse(noise)
                    .map_err(|cause| damaged(format!("its noise: {cause}")))?;
                (normalised(rest), Some(noise))
            }
            None => (body, None),
        };
        let contents = match body.rsplit_once(DATA).filter(|_| format > 1) {
            Some((text, data)) => {
                let data = Some(data.lines().skip(1).map(str::to_owned).collect());
                Contents { text: normalised(text), data, noise }
            }
            None => Contents { text: body, data: None, noise },
        };
        let expression = snapshot.metadata().expression().unwrap_or_default().to_owned();
        Ok(Self { contents, description, expression, format })
    }

    /// The text of a snapshot file that holds `contents`, with a header that describes the run of
    /// `record`.
    pub(crate) fn file(record: &Record, contents: &Contents) -> String {
        let Record { cell, arguments, device, .. } = record;
        let origin = Vec::from_iter([cell.lane.to_string()].into_iter().chain(device.clone()));
        contents.file(&origin.join(", "), &format!("{} {}", cell.sample, arguments.join(" ")))
    }

    pub(crate) fn is_from(&self, lane: Lane) -> bool {
        self.description.split(", ").nth(1) == Some(&lane.to_string())
    }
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

    /// Reads the snapshot of a cell's case. If it is unusable, the error is the failure of that
    /// case's cells.
    pub(crate) fn read(&self, cell: &Cell) -> Result<Snapshot, Failure> {
        let snapshot = Snapshot::read(&self.path(cell))
            .map_err(|cause| Failure::new(cause.to_string(), ""))?;
        match snapshot
            .contents
            .text
            .lines()
            .find(|line| snapshot.format == 1 && line.contains(bytes::ESCAPE))
        {
            Some(line) => Err(Failure::new(
                "the snapshot has U+FFFD in place of bytes that are not UTF-8, so record it again: run a legacy lane, and review what it proposes",
                line,
            )),
            None => Ok(snapshot),
        }
    }

    /// Writes `contents` for review, as the new snapshot of `record`'s case. Nothing is proposed if
    /// the present snapshot comes from a later release of cuport.
    pub(crate) fn propose(&self, record: &Record, contents: &Contents) -> Result<(), Error> {
        if matches!(Snapshot::read(&self.path(&record.cell)), Err(SnapshotError::Later(..))) {
            return Ok(());
        }
        let path = self.path(&record.cell).with_added_extension("new");
        Ok(cuport_toolkit::store::write(&path, Snapshot::file(record, contents).as_bytes())?)
    }

    /// The noise in the snapshot of a cell's case.
    pub(crate) fn noise(&self, cell: &Cell) -> Option<CaseNoise> {
        Snapshot::read(&self.path(cell)).ok()?.contents.noise
    }

    /// Proposes the snapshot of a cell's case as it is, but with this `noise`.
    pub(crate) fn propose_noise(&self, cell: &Cell, noise: &CaseNoise) -> Result<(), Error> {
        let Ok(Snapshot { contents, description, expression, .. }) =
            Snapshot::read(&self.path(cell))
        else {
            return Ok(());
        };
        let origin = description.split_once(", ").map_or("", |(_, origin)| origin);
        let text = Contents { noise: Some(noise.clone()), ..contents }.file(origin, &expression);
        Ok(cuport_toolkit::store::write(
            &self.path(cell).with_added_extension("new"),
            text.as_bytes(),
        )?)
    }

    /// Deletes the proposal for a cell's case, because a later run agrees with the present
    /// snapshot.
    pub(crate) fn withdraw(&self, cell: &Cell) {
        let _ = fs::remove_file(self.path(cell).with_added_extension("new"));
    }

    pub(crate) fn pending(&self) -> Vec<PathBuf> {
        self.ending_in(".snap.new")
    }

    /// The matrix's snapshots that belong to no case. Other insta tests may share the folder. Their
    /// snapshots name a source file, and are left out.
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
