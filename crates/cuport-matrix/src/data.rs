//! Compares a port's data and files with the legacy program's, on the machine where both have just
//! run. Only the outcome goes into the results.

use std::path::PathBuf;
use std::{fs, io};

use cuport_data::{
    Compared, Criteria, Difference, Evidence, FileData, Outcome, Recording, Summary, Tolerance,
};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::bytes;
use crate::compare::{difference, normalised};
use crate::downloads::Downloads;
use crate::filter::{self, Filter};
use crate::lane::Lane;
use crate::noise::{CaseNoise, data_key, file_key, part_key};
use crate::outputs::OutputFile;
use crate::process::Data;

const MOST_DIFFERENCES: usize = 20;
const MOST_PORT_SUMMARIES: usize = 1000;

/// How a case compares data.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Comparison {
    /// Whether transfers and unnamed files are compared, and not only the files that the case names.
    pub(crate) transfers: bool,
    /// What the case leaves out, which are transfers and files.
    pub(crate) skipped: Vec<String>,
    pub(crate) tolerance: Option<Tolerance>,
    /// The noise, unless the case's snapshot has none.
    pub(crate) noise: Option<CaseNoise>,
    pub(crate) filters: Vec<Filter>,
    pub(crate) downloads: Downloads,
}

/// The data that a run has brought back, and the files that it has written.
#[derive(Default)]
pub(crate) struct RunData {
    pub(crate) transfers: Recording,
    /// The folder that the program ran in.
    pub(crate) folder: PathBuf,
    /// The files that exist of those that the case names, and then all others.
    pub(crate) files: Vec<OutputFile>,
    /// Deletes the folder when the run is dropped.
    pub(crate) owner: Option<TempDir>,
}

fn missing(name: &str) -> Difference {
    Difference {
        headline: format!("{name}: the port did not write this file"),
        notes: vec![format!("if it is no result, give the case `data-skip = [{name:?}]`")],
        picture: None,
    }
}

impl Comparison {
    /// `is_from_host` says that the host may have computed the result.
    pub(crate) fn standard(&self, key: &str, is_from_host: bool) -> Criteria<'_> {
        let noise = self.noise.as_ref().map(|noise| noise.of(key, is_from_host));
        Criteria { tolerance: self.tolerance, noise }
    }

    /// A diff of two forms of the text `name`, if they differ by more than the tolerance or the
    /// noise allows.
    pub(crate) fn text_difference(
        &self,
        name: &str,
        expected: &str,
        found: &str,
    ) -> Option<String> {
        let forgiven = self
            .noise
            .as_ref()
            .map(|it| it.forgive(name, expected, found, self.tolerance.is_none()));
        difference(
            self.tolerance.unwrap_or_default(),
            expected,
            forgiven.as_deref().unwrap_or(found),
        )
    }

    /// The lines of a text file after the filters, with one space between their words.
    pub(crate) fn words(&self, file: &OutputFile, run: &RunData) -> io::Result<String> {
        let text =
            filter::apply(&self.filters, &bytes::as_text(&fs::read(run.folder.join(&file.file))?));
        let lines = text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
        Ok(normalised(&Vec::from_iter(lines).join("\n")))
    }

    fn text_file(
        &self,
        file: &OutputFile,
        [legacy, port]: [&RunData; 2],
        all: &mut Compared,
    ) -> io::Result<()> {
        let (name, key) = (file.name(), file_key(&file.name()));
        let (expected, found) = (self.words(file, legacy)?, self.words(file, port)?);
        let (line, worth) = match self.text_difference(&key, &expected, &found) {
            _ if self.standard(&key, false).noise.is_some_and(|noise| noise.is_all_noise) => {
                ("changes with the clock or the device, so it proves nothing", Evidence::Void)
            }
            None if expected == found => ("is equal", Evidence::Full),
            None => ("has the same words, and its numbers agree", Evidence::Full),
            Some(diff) => {
                let headline =
                    format!("{name}: the port's file (+) has other words or numbers (-)");
                let notes = diff.lines().take(12).map(str::to_owned).collect();
                all.differences.push(Difference { headline, notes, picture: None });
                return Ok(());
            }
        };
        all.outcomes.push(Outcome::plain(&name, line, worth));
        Ok(())
    }

    /// Compares the `port`'s data and files with the `legacy` program's.
    pub(crate) fn between(&self, legacy: &RunData, port: &RunData) -> io::Result<Compared> {
        let count = legacy.transfers.transfers().len();
        let standards =
            Vec::from_iter((0..count).map(|index| self.standard(&data_key(index), false)));
        let mut all =
            legacy.transfers.compare(&port.transfers, &standards, self.skipped.is_empty())?;
        if let (Some(first), false) = (all.differences.first_mut(), port.transfers.has_log()) {
            first.notes = vec!["the port has recorded nothing at all; if it does download, its vendor/ is too old: run `cuport update`".into()];
        }
        let is_written = |file: &OutputFile| port.folder.join(&file.file).is_file();
        // A file that the case names fails the cell's text if it is missing.
        let lacking = legacy.files.iter().filter(|file| !file.is_named && !is_written(file));
        let expected = |name: &String| self.noise.as_ref().is_none_or(|noise| noise.expects(name));
        all.differences
            .extend(lacking.map(OutputFile::name).filter(expected).map(|name| missing(&name)));
        for binary in legacy.binaries() {
            let (file, data, keys) = binary?;
            let standards = Vec::from_iter(keys.iter().map(|key| self.standard(key, true)));
            match file.numbers(&port.folder) {
                Ok(path) => {
                    let Compared { differences, outcomes } = data.compare(&path, &standards)?;
                    all.differences.extend(differences);
                    all.outcomes.extend(outcomes);
                }
                Err(_) if !is_written(file) => {}
                Err(cause) => {
                    let headline =
                        format!("{}: the port's file cannot be read: {cause}", file.name());
                    all.differences.push(Difference { headline, notes: Vec::new(), picture: None });
                }
            }
        }
        for file in legacy.unnamed_texts().filter(|file| is_written(file)) {
            self.text_file(file, [legacy, port], &mut all)?;
        }
        all.differences.truncate(MOST_DIFFERENCES);
        Ok(all)
    }

    /// The data of a run that is compared with no other: a legacy program's, or that of a port
    /// whose legacy program cannot run here.
    pub(crate) fn alone(&self, run: &RunData, lane: Lane) -> io::Result<Data> {
        let summaries = run.summaries()?;
        let most = if lane.is_legacy() { usize::MAX } else { MOST_PORT_SUMMARIES };
        let summary = summaries.iter().take(most).map(Summary::to_string).collect();
        let mut data = Data { summary, ..Data::default() };
        if lane.is_legacy() {
            let void = |(index, summary)| {
                Outcome::void(summary, self.standard(&data_key(index), false).noise)
            };
            data.outcomes.extend(summaries.iter().enumerate().filter_map(void));
        } else if self.transfers {
            let files = self.noise.iter().flat_map(CaseNoise::files);
            let files = files.filter(|name| !self.skipped.iter().any(|rule| rule == name));
            data.differences
                .extend(files.filter(|name| !run.folder.join(name).is_file()).map(missing));
        }
        Ok(data)
    }
}

impl RunData {
    /// Each file that is not text, with its data and with the key of each part's noise.
    pub(crate) fn binaries(
        &self,
    ) -> impl Iterator<Item = io::Result<(&OutputFile, FileData, Vec<String>)>> {
        let mut lines = self.transfers.transfers().len()..;
        self.files.iter().filter(|file| !file.is_text(&self.folder)).filter_map(move |file| {
            let data = match file.data(&self.folder, &self.transfers) {
                // A named picture that cannot be decoded says so in the cell's text.
                Err(_) if file.is_named => return None,
                data => data,
            };
            Some(data.map(|data| {
                let keys = (0..data.parts().len()).map(|part| match file.has_summary() {
                    true => data_key(lines.next().unwrap_or_default()),
                    false => part_key(&file.name(), part),
                });
                let keys = keys.collect();
                (file, data, keys)
            }))
        })
    }

    pub(crate) fn unnamed_texts(&self) -> impl Iterator<Item = &OutputFile> {
        self.files.iter().filter(|file| !file.is_named && file.is_text(&self.folder))
    }

    /// The summaries of the transfers, and of the files to which the case gives a type.
    fn summaries(&self) -> io::Result<Vec<Summary>> {
        let mut summaries = self.transfers.summaries()?;
        for file in self.files.iter().filter(|file| file.has_summary()) {
            if let Ok(data) = file.data(&self.folder, &self.transfers) {
                summaries.extend(data.summaries()?);
            }
        }
        Ok(summaries)
    }
}
