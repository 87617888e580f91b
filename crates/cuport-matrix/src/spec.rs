//! `matrix.toml`: the cases of one sample.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use cuport_data::{Clock, Number, Rules, Settings, Tolerance};
use cuport_finding::FindingKind;
use serde::Deserialize;
use toml::Spanned;

use crate::data::Comparison;
use crate::error::{Error, check_format};
use crate::filter::Filter;
use crate::lane::Lane;
use crate::noise::CaseNoise;
use crate::outputs::OutputFile;
use crate::stage::Stage;

const FORMAT: u32 = 1;
const DEFAULT_TIMEOUT: Seconds = Seconds(120.0);

#[derive(Debug, Clone)]
pub(crate) struct Sample {
    pub(crate) name: String,
    pub(crate) folder: PathBuf,
    pub(crate) cases: Vec<Case>,
    /// The port's name for each legacy kernel that it has renamed.
    pub(crate) renamed: BTreeMap<String, String>,
}

#[derive(Debug, Clone)]
pub(crate) enum Case {
    PortCase(Box<PortCase>),
    Fault(Fault),
}

/// A case in which the legacy program and the port both run, and must match the snapshot.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct PortCase {
    name: Spanned<Name>,
    #[serde(default)]
    pub(crate) args: Vec<String>,
    stdin: Option<String>,
    stdin_file: Option<Spanned<PathBuf>>,
    #[serde(default)]
    inputs: Vec<Spanned<PathBuf>>,
    #[serde(default)]
    outputs: Vec<Spanned<OutputFile>>,
    /// Whether the standard error is compared too.
    #[serde(default)]
    pub(crate) stderr: bool,
    /// Whether what comes back from the device, and every file that is written, is compared too.
    /// It is, unless this is false.
    data: Option<bool>,
    #[serde(default)]
    data_skip: Vec<Transfers>,
    #[serde(default)]
    data_last: Vec<Transfers>,
    #[serde(default)]
    data_types: BTreeMap<Transfers, NumberName>,
    /// Whether the port may launch no kernel even though the legacy program launches one.
    #[serde(default)]
    pub(crate) allow_idle: bool,
    /// The time that both programs are told, in seconds since 1970.
    clock: Option<u32>,
    /// The number of frames after which a program with a window is ended.
    frames: Option<NonZeroU32>,
    #[serde(default)]
    pub(crate) filters: Vec<Filter>,
    #[serde(default)]
    pub(crate) status: u8,
    pub(crate) tolerance: Option<Tolerance>,
    /// Whether the case is too large for the emulator.
    #[serde(default)]
    pub(crate) gpu_only: bool,
    /// The findings that the legacy program may have.
    #[serde(default)]
    allow: Vec<FindingKind>,
    /// The findings that the port may have.
    #[serde(default)]
    allow_in_port: Vec<FindingKind>,
    timeout: Option<Seconds>,
    /// The folder of the case's `matrix.toml`, to which its paths are relative.
    #[serde(skip)]
    folder: PathBuf,
}

/// A run of the program `faults/<name>.cu`, which must go wrong in the stated way.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Fault {
    name: Spanned<Name>,
    pub(crate) gpu: OnGpu,
    pub(crate) emu: OnEmulator,
    pub(crate) port: Option<InPort>,
    timeout: Option<Seconds>,
}

/// The same mistake in Rust, `faults/<name>.rs` in the crate, which must not compile.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct InPort {
    /// Text that the compiler's first error must contain.
    pub(crate) compile_error: String,
}

/// The finding that the emulator must report for a fault. It is stated in `matrix.toml` and not in
/// the snapshot, so that accepting a snapshot cannot change which finding passes.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OnEmulator {
    pub(crate) finding: FindingKind,
    pub(crate) line: u32,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum OnGpu {
    /// A check macro reports this CUDA error.
    Error(u32),
    Signal(String),
    /// The behaviour is undefined, and the program exits with 0.
    Undetected,
}

/// A name that is safe in a file name and on a command line.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
struct Name(String);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let plain = name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        match plain && name.starts_with(char::is_alphanumeric) {
            true => Ok(Self(name)),
            false => Err("a name is a letter or digit, then letters, digits, `-` and `_`"),
        }
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Seconds(f64);

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        match seconds > 0.0 && seconds <= 86_400.0 {
            true => Ok(Self(seconds)),
            false => Err("a time limit is in seconds, above 0 and at most 86400"),
        }
    }
}

/// A name for some data: the source line that makes its transfers, the variable that they fill, or
/// its file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Transfers(String);

impl TryFrom<String> for Transfers {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_valid = match text.rsplit_once(':') {
            Some((file, line)) => !file.is_empty() && line.parse::<u32>().is_ok(),
            None => !text.chars().all(|c| c.is_ascii_digit()),
        };
        is_valid
            .then_some(Self(text))
            .ok_or("data is named as `file.cu:171`, by its variable or by its file")
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
struct NumberName(String);

impl TryFrom<String> for NumberName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse::<Number>().map(|_| Self(name))
    }
}

impl PortCase {
    /// The findings that the program of `lane` may have, after the name of the key in `matrix.toml`
    /// that lists them.
    pub(crate) fn allowed(&self, lane: Lane) -> (&'static str, &[FindingKind]) {
        if lane.is_legacy() {
            ("allow", &self.allow)
        } else {
            ("allow-in-port", &self.allow_in_port)
        }
    }

    pub(crate) fn outputs(&self) -> impl Iterator<Item = &OutputFile> {
        self.outputs.iter().map(Spanned::get_ref)
    }

    /// Whether the case compares data, so that its snapshot has summary lines.
    pub(crate) fn compares_data(&self) -> bool {
        self.data != Some(false) || self.outputs().any(OutputFile::has_summary)
    }

    /// How the case is compared, if this is its `noise`.
    pub(crate) fn comparison(&self, noise: Option<CaseNoise>) -> Comparison {
        Comparison {
            transfers: self.data != Some(false),
            skipped: self.data_skip.iter().map(|name| name.0.clone()).collect(),
            tolerance: self.tolerance,
            noise: noise.or(self.gpu_only.then(CaseNoise::assumed)),
            filters: self.filters.iter().flat_map(Filter::split).collect(),
            downloads: Default::default(),
        }
    }

    /// The settings for the recorder that is preloaded into the case's programs.
    pub(crate) fn settings(&self) -> Settings {
        let names = |list: &[Transfers]| list.iter().map(|name| name.0.clone()).collect();
        let types = self
            .data_types
            .iter()
            .map(|(name, number)| (name.0.clone(), number.0.clone()))
            .collect();
        Settings {
            rules: Rules { skip: names(&self.data_skip), last: names(&self.data_last), types },
            needs_zeros: self.allow.contains(&FindingKind::UninitializedRead),
            clock: self.clock.map(|seconds| Clock {
                start: u64::from(seconds) * 1_000_000,
                step: 1,
                is_total: false,
            }),
            ..Settings::default()
        }
    }

    pub(crate) fn stage(&self) -> Stage {
        let whole = |path: &Spanned<PathBuf>| self.folder.join(path.get_ref());
        Stage {
            stdin: self.stdin.clone(),
            stdin_file: self.stdin_file.as_ref().map(whole),
            inputs: self.inputs.iter().map(whole).collect(),
            outputs: self.outputs().cloned().collect(),
            frames: self.frames,
        }
    }

    /// The first unusable path among the case's `stdin-file`, `inputs` and `outputs`, and what is
    /// wrong with it.
    fn bad_path(&self) -> Option<(Spanned<PathBuf>, &'static str)> {
        let (mut names, folder) = (HashSet::new(), &self.folder);
        let outputs = Vec::from_iter(
            self.outputs
                .iter()
                .map(|output| Spanned::new(output.span(), output.get_ref().file.clone())),
        );
        let stdin =
            self.stdin_file.iter().map(|path| match folder.join(path.get_ref()).is_file() {
                _ if self.stdin.is_some() => {
                    Some((path, "stands beside `stdin`; keep one of the two"))
                }
                false => Some((path, "is no file; paths start at the folder of matrix.toml")),
                true => None,
            });
        let inputs = self.inputs.iter().map(|path| match path.get_ref().file_name() {
            _ if !folder.join(path.get_ref()).exists() => {
                Some((path, "does not exist; paths start at the folder of matrix.toml"))
            }
            Some(name) if names.insert(name) => None,
            _ => Some((path, "needs a last name of its own, under which it is copied")),
        });
        let outputs = outputs.iter().map(|path| {
            let leaves = path
                .get_ref()
                .components()
                .any(|part| matches!(part, Component::RootDir | Component::ParentDir));
            leaves.then_some((
                path,
                "is outside the folder that the program runs in; give a path below it",
            ))
        });
        stdin
            .chain(inputs)
            .chain(outputs)
            .flatten()
            .next()
            .map(|(path, cause)| (path.clone(), cause))
    }
}

impl Case {
    fn spanned_name(&self) -> &Spanned<Name> {
        match self {
            Self::PortCase(case) => &case.name,
            Self::Fault(fault) => &fault.name,
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.spanned_name().get_ref().0
    }

    pub(crate) fn timeout_seconds(&self) -> f64 {
        let timeout = match self {
            Self::PortCase(case) => case.timeout,
            Self::Fault(fault) => fault.timeout,
        };
        timeout.unwrap_or(DEFAULT_TIMEOUT).0
    }

    pub(crate) fn has_cell(&self, lane: Lane) -> bool {
        match self {
            Self::PortCase(_) => true,
            Self::Fault(fault) => {
                lane.is_legacy() || (lane == Lane::PortCpu && fault.port.is_some())
            }
        }
    }

    /// The arguments of the program that runs in `lane`.
    pub(crate) fn arguments(&self, lane: Lane) -> Vec<String> {
        let Self::PortCase(case) = self else { return Vec::new() };
        lane.arguments()
            .iter()
            .map(|&word| word.to_owned())
            .chain(case.args.iter().cloned())
            .collect()
    }
}

impl Sample {
    pub(crate) fn read(name: &str, path: &Path) -> Result<Self, Error> {
        let text = fs::read_to_string(path).map_err(Error::at(path))?;
        Self::parse(name, &text, &path.with_file_name("")).map_err(Error::at(path))
    }

    pub(crate) fn parse(name: &str, text: &str, folder: &Path) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Version {
            format: Option<u32>,
        }
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct File {
            #[serde(rename = "format")]
            _format: u32,
            #[serde(default)]
            case: Vec<PortCase>,
            #[serde(default)]
            fault: Vec<Fault>,
            #[serde(default)]
            renamed: BTreeMap<String, String>,
        }

        let version: Version = toml::from_str(text).map_err(|error| error.to_string())?;
        check_format(version.format, FORMAT)?;
        let mut file: File = toml::from_str(text).map_err(|error| error.to_string())?;
        file.case.iter_mut().for_each(|case| case.folder = folder.to_owned());
        let line = |span: Range<usize>| text[..span.end].lines().count();
        if let Some((path, cause)) = file.case.iter().find_map(PortCase::bad_path) {
            return Err(format!(
                "line {}: `{}` {cause}",
                line(path.span()),
                path.get_ref().display()
            ));
        }
        let working = file.case.into_iter().map(|case| Case::PortCase(case.into()));
        let cases: Vec<Case> = working.chain(file.fault.into_iter().map(Case::Fault)).collect();
        if cases.is_empty() {
            return Err("there are no cases; add a [[case]] with a name".into());
        }
        let mut seen = HashSet::new();
        if let Some(twin) = cases.iter().find(|case| !seen.insert(case.name())) {
            let line = line(twin.spanned_name().span());
            return Err(format!(
                "line {line}: the name `{}` is used twice; rename one",
                twin.name()
            ));
        }
        Ok(Self { name: name.to_owned(), folder: folder.into(), cases, renamed: file.renamed })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Sample, String> {
        Sample::parse("s", text, Path::new(env!("CARGO_MANIFEST_DIR")))
    }

    #[test]
    fn mistakes_are_reported_with_their_line() {
        for (body, line, cause) in [
            ("name = 'a'\nargz = []", 4, "argz"),
            ("name = '../a'", 3, "a name is"),
            ("name = 'a'\ntimeout = 0", 4, "time limit"),
            ("name = 'a'\ntolerance = { absolute = nan }", 4, "tolerance"),
            ("name = 'a'\ninputs = ['src',\n'gone']", 5, "does not exist"),
            ("name = 'a'\ninputs = ['src', './src']", 4, "of its own"),
            ("name = 'a'\nstdin-file = 'src'", 4, "is no file"),
            ("name = 'a'\noutputs = ['../x']", 4, "outside"),
            ("name = 'a'\nfilters = ['times']", 4, "a filter is"),
            ("name = 'a'\nfilters = [{ pattern = '(', replacement = '' }]", 4, "unclosed"),
            ("name = 'a'\noutputs = [{ file = 'x', type = 'float' }]", 4, "a type is f32"),
            ("name = 'a'\noutputs = [{ file = 'x', header = 4 }]", 4, "needs a `type`"),
            ("name = 'a'\ndata-skip = ['171']", 4, "file.cu:171"),
            ("name = 'a'\ndata-types = { h = 'real' }", 4, "a type is f32"),
            ("name = 'a'\nstatus = 256", 4, "u8"),
            ("name = 'a'\n[[case]]\nname = 'a'", 5, "twice"),
        ] {
            let error = parse(&format!("format = 1\n[[case]]\n{body}")).unwrap_err();
            assert!(error.contains(&format!("line {line}")) && error.contains(cause), "{error}");
        }
    }

    #[test]
    fn the_format_is_checked_before_the_fields() {
        assert!(parse("format = 2\nnew = 1").unwrap_err().contains("update cuport"));
        assert!(parse("").unwrap_err().contains("format = 1"));
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let sample = parse("\u{feff}format = 1\r\n[[case]]\r\nname = 'a'\r\n").unwrap();
        assert_eq!(sample.cases[0].name(), "a");
    }
}
