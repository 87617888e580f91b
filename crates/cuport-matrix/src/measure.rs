//! Measures a case's noise, by running its legacy program on the emulator in each variation.

use std::collections::BTreeMap;
use std::io;
use std::time::Instant;

use cuport_data::{FileData, Gauge, Noise, Variation};

use crate::clocks;
use crate::data::{Comparison, RunData};
use crate::error::Error;
use crate::execute::Executed;
use crate::judge::contents;
use crate::noise::{CaseNoise, OTHER_FILES, OUTPUT, data_key, file_key};
use crate::outputs::OutputFile;
use crate::plan::Job;
use crate::process::Output;
use crate::spec::PortCase;

/// The binary files of a run beyond these get the default for their type, since each is held open.
const MOST_FILES: usize = 100;

/// What the runs have shown. The text is kept as it was printed, because `cuport new` finds a
/// case's filters only afterwards.
pub(crate) struct Measurement {
    noise: CaseNoise,
    plain: Output,
    others: Vec<(Variation, Output)>,
}

/// A binary file, its data, and the key and the gauge of each part.
type GaugedFile<'a> = (&'a OutputFile, &'a FileData, Vec<(String, Gauge<'a>)>);
/// A text file, its plain text and its variations.
type VariedText<'a> = (&'a OutputFile, String, Vec<(Variation, String)>);

/// The gauges of one plain run's data and files.
struct Gauges<'a> {
    comparison: &'a Comparison,
    /// Each transfer's gauge, with its label and its key.
    transfers: Vec<(&'a str, Gauge<'a>)>,
    binaries: Vec<GaugedFile<'a>>,
    /// Only the files that the case does not name.
    texts: Vec<VariedText<'a>>,
}

impl Gauges<'_> {
    /// Takes a further run, and returns whether any of its data or its files differ.
    fn add(&mut self, other: &RunData, variation: Variation) -> io::Result<bool> {
        let (mut has_changed, mut transfers) = (false, other.transfers.transfers());
        for (label, gauge) in &mut self.transfers {
            if let Some(at) = transfers.iter().position(|(own, ..)| own == label) {
                has_changed |= gauge.add(&transfers.remove(at).2, variation)?;
            }
        }
        for (file, data, gauges) in &mut self.binaries {
            let Ok(Some(own)) = file.numbers(&other.folder).and_then(|path| data.applied_to(&path))
            else {
                continue;
            };
            for ((_, gauge), (_, side)) in gauges.iter_mut().zip(own.parts()) {
                has_changed |= gauge.add(&[side], variation)?;
            }
        }
        for (file, plain, others) in &mut self.texts {
            let text = self.comparison.words(file, other).ok().filter(|text| text != plain);
            has_changed |= text.is_some();
            others.extend(text.map(|text| (variation, text)));
        }
        Ok(has_changed)
    }

    fn finish(self) -> CaseNoise {
        let mut noise = CaseNoise::default();
        for (index, (_, gauge)) in self.transfers.into_iter().enumerate() {
            noise.entries.insert(data_key(index), gauge.finish());
        }
        for (key, gauge) in self.binaries.into_iter().flat_map(|(.., gauges)| gauges) {
            noise.entries.insert(key, Noise { has_default: true, ..gauge.finish() });
        }
        noise.entries.retain(|_, noise| noise != Noise::NONE);
        for (file, plain, others) in self.texts {
            noise.measure_text(&file_key(&file.name()), &plain, &others);
        }
        noise
    }
}

impl Measurement {
    /// `job` is the case's job in the lane `legacy-emu`. Returns `None` if its run is not fit to
    /// be compared with anything.
    pub(crate) fn take(job: &Job, case: &PortCase) -> Result<Option<Self>, Error> {
        let mut job = job.clone();
        // With a clock that is the same in all runs, a printed time is not taken for noise.
        let own_clock = job.settings.clock;
        job.settings.clock = Some(own_clock.unwrap_or(clocks::QUICK[0]));
        let is_fit = |run: &Executed| contents(&run.output, case, job.cell.lane).is_ok();
        let (start, plain) = (Instant::now(), job.execute()?);
        let (Some(comparison), true) = (&job.comparison, is_fit(&plain)) else { return Ok(None) };
        let timeout_seconds = job.timeout_seconds.min(10.0 + 20.0 * plain.output.seconds);
        let failed = Error::at(&plain.brought.folder);

        let binaries = plain
            .brought
            .binaries()
            .take(MOST_FILES)
            .collect::<io::Result<Vec<_>>>()
            .map_err(&failed)?;
        let mut gauges =
            Gauges { comparison, transfers: Vec::new(), binaries: Vec::new(), texts: Vec::new() };
        for (label, element, sides) in plain.brought.transfers.transfers() {
            gauges.transfers.push((label, Gauge::new(element.clone(), sides)));
        }
        for (file, data, keys) in &binaries {
            let parts = data
                .parts()
                .into_iter()
                .map(|(element, side)| Gauge::new(element.clone(), vec![side]));
            gauges.binaries.push((file, data, keys.iter().cloned().zip(parts).collect()));
        }
        for file in plain.brought.unnamed_texts() {
            gauges.texts.push((
                file,
                comparison.words(file, &plain.brought).map_err(&failed)?,
                Vec::new(),
            ));
        }

        let mut others = Vec::new();
        Variation::each(|index| {
            // A slow case gets only the strongest variations. Fewer samples widen the margin.
            let is_late = start.elapsed().as_secs_f64() > 2.0 * job.timeout_seconds;
            if is_late && ![0, 3].contains(&index) {
                return Ok(false);
            }
            let run = Job { variation: Some(index), timeout_seconds, ..job.clone() }.execute()?;
            if !is_fit(&run) {
                return Ok::<_, Error>(true);
            }
            let has_other_data =
                gauges.add(&run.brought, Variation::ALL[index]).map_err(&failed)?;
            let has_other_text = (&run.output.stdout, &run.output.files)
                != (&plain.output.stdout, &plain.output.files);
            others.extend(has_other_text.then_some((Variation::ALL[index], run.output)));
            Ok(has_other_data || has_other_text)
        })?;

        // No filter is written for a file that the case does not name, so one more run shows what in
        // such files depends on the clock or the device.
        let mut disguised = None;
        if plain.brought.files.iter().any(|file| !file.is_named) {
            let mut job = Job { timeout_seconds, ..job.clone() };
            let start = own_clock.map_or(clocks::SLOW.start, |clock| clock.start);
            (job.settings.clock, job.settings.is_disguised) =
                (Some(cuport_data::Clock { start, ..clocks::SLOW }), true);
            disguised = Some(job.execute()?).filter(is_fit);
        }
        let texts = BTreeMap::from_iter(gauges.texts.drain(..).map(|it| (it.0.name(), it)));
        if let Some(run) = &disguised {
            gauges.add(&run.brought, Variation::ALL[Variation::UNFUSED]).map_err(&failed)?;
        }
        let plains =
            BTreeMap::from_iter(texts.iter().map(|(name, it)| (name.clone(), it.1.clone())));
        gauges.texts.extend(texts.into_values());
        let mut noise = gauges.finish();
        for file in plain.brought.files.iter().filter(|file| !file.is_named) {
            let (name, other) = (file.name(), disguised.as_ref().unwrap_or(&plain));
            let key = match other.brought.files.iter().any(|it| it.file == file.file) {
                true => file_key(&name),
                false => OTHER_FILES.into(),
            };
            let words = plains.get(&name).zip(comparison.words(file, &other.brought).ok());
            let is_all_noise =
                words.is_some_and(|(plain, other)| !noise.leave_out(&key, plain, &other));
            noise.entries.insert(key, Noise { is_all_noise, ..Noise::default() });
        }
        Ok(Some(Self { noise, plain: plain.output.clone(), others }))
    }

    /// The noise of the data and the files.
    pub(crate) fn of_data(&self) -> &CaseNoise {
        &self.noise
    }

    /// The whole noise of `case`, with that of its text as its filters leave it.
    pub(crate) fn finish(mut self, case: &PortCase) -> CaseNoise {
        let text =
            |output: &Output| Some(contents(output, case, crate::lane::Lane::LegacyEmu).ok()?.text);
        let others =
            self.others.iter().filter_map(|(variation, output)| Some((*variation, text(output)?)));
        self.noise.measure_text(
            OUTPUT,
            &text(&self.plain).unwrap_or_default(),
            &Vec::from_iter(others),
        );
        self.noise
    }
}
