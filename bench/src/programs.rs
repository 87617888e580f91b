//! A folder of programs that `cuport new` has ported, and how each is run and compared with its original.
//!
//! The folder holds each port `NAME` beside its original `NAME-legacy`, their input files, and `programs.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fs, os};

use anyhow::{Context, bail, ensure};
use regex::Regex;
use serde::{Deserialize, Deserializer, de};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    program: Vec<Program>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Program {
    pub(crate) name: String,
    #[serde(default)]
    args: Vec<String>,
    /// A pattern for the lines that are not compared, such as times.
    #[serde(default, deserialize_with = "pattern")]
    ignore: Option<Regex>,
    /// How far two numbers may differ, as a share of the larger, or of 1 if that is less.
    #[serde(default)]
    tolerance: f64,
    #[serde(skip)]
    folder: PathBuf,
}

fn pattern<'de, D: Deserializer<'de>>(text: D) -> Result<Option<Regex>, D::Error> {
    Regex::new(&String::deserialize(text)?).map(Some).map_err(de::Error::custom)
}

/// What a run has printed, under the empty name, and the files that it has written.
pub(crate) type Outputs = BTreeMap<PathBuf, Vec<u8>>;

pub(crate) fn read(folder: &Path) -> anyhow::Result<Vec<Program>> {
    let file = folder.join("programs.toml");
    let text =
        fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let List { program } =
        toml::from_str(&text).with_context(|| format!("in {}", file.display()))?;
    let folder = folder.canonicalize()?;
    Ok(program.into_iter().map(|it| Program { folder: folder.clone(), ..it }).collect())
}

impl Program {
    /// Runs the port or else the original, in a folder of its own. Returns the milliseconds too.
    pub(crate) fn run(
        &self,
        is_port: bool,
        variables: &[(&str, &Path)],
    ) -> anyhow::Result<(f64, Outputs)> {
        let scratch = tempfile::tempdir()?;
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            os::unix::fs::symlink(entry.path(), scratch.path().join(entry.file_name()))?;
        }
        let name = if is_port { self.name.clone() } else { format!("{}-legacy", self.name) };
        let mut command = Command::new(self.folder.join(&name));
        command.args(if is_port { &["--backend", "gpu"][..] } else { &[] }).args(&self.args);
        command.envs(variables.iter().copied()).current_dir(&scratch).stdin(Stdio::null());
        let start = Instant::now();
        let ran = command.output().with_context(|| format!("cannot run `{name}`"))?;
        let time = start.elapsed().as_secs_f64() * 1e3;
        ensure!(
            ran.status.success(),
            "`{name}` ended with {}: {}",
            ran.status,
            String::from_utf8_lossy(&ran.stderr)
        );
        let mut outputs = Outputs::from([(PathBuf::new(), ran.stdout)]);
        for entry in fs::read_dir(&scratch)? {
            let entry = entry?;
            if entry.file_type()?.is_file() {
                outputs.insert(entry.file_name().into(), fs::read(entry.path())?);
            }
        }
        Ok((time, outputs))
    }

    pub(crate) fn compare(&self, original: &Outputs, port: &Outputs) -> anyhow::Result<()> {
        ensure!(original.keys().eq(port.keys()), "the two write different files");
        let is_near = |(a, b): (&str, &str)| match [a, b].map(str::parse::<f64>) {
            [Ok(x), Ok(y)] if a != b => {
                (x - y).abs() <= self.tolerance * x.abs().max(y.abs()).max(1.0)
            }
            _ => a == b,
        };
        for ((file, original), port) in original.iter().zip(port.values()) {
            let texts = [original, port].map(|it| String::from_utf8_lossy(it));
            let is_kept = |line: &&str| !self.ignore.as_ref().is_some_and(|it| it.is_match(line));
            let [original, port] = texts.each_ref().map(|it| {
                Vec::from_iter(it.lines().filter(is_kept).flat_map(str::split_whitespace))
            });
            if let Some((a, b)) =
                original.iter().copied().zip(port.iter().copied()).find(|&it| !is_near(it))
            {
                bail!("the original writes `{a}` and the port `{b}` {}", file.display());
            }
            ensure!(
                original.len() == port.len(),
                "the two write different amounts {}",
                file.display()
            );
        }
        Ok(())
    }
}
