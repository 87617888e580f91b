//! Records how the legacy program is built, so that `cuport replay` can build it again.

use std::fs;
use std::path::{self, Path, PathBuf};

use cuport_toolkit::store;

use crate::{Error, preprocessor};

const FILE: &str = "recipe";
const SOURCE: &str = "source";
const CALLER: &str = "caller";
const OTHER: &str = "other";

/// The sources of a legacy program and its flags, with absolute paths.
#[derive(Debug, Default)]
pub struct Recipe {
    /// The source files.
    pub sources: Vec<PathBuf>,
    /// The further ones that only call those, if the port is a library.
    pub callers: Vec<PathBuf>,
    /// The options for the preprocessor and the linker, each as its name and its value.
    pub options: Vec<(String, String)>,
    /// All other flags, which only nvcc takes.
    pub flags: Vec<String>,
}

pub(crate) fn write(
    out: &Path,
    [sources, callers]: [&[PathBuf]; 2],
    flags: &[String],
) -> Result<(), Error> {
    let for_linker = flags.iter().filter_map(|flag| {
        ["-l", "-L"].into_iter().find_map(|name| Some((name, flag.strip_prefix(name)?.to_owned())))
    });
    let others = preprocessor::others(flags)
        .filter(|flag| !flag.starts_with("-l") && !flag.starts_with("-L"));
    let entries = (sources.iter().map(|source| (SOURCE, source.display().to_string())))
        .chain(callers.iter().map(|source| (CALLER, source.display().to_string())))
        .chain(preprocessor::options(flags))
        .chain(for_linker)
        .chain(others.map(|flag| (OTHER, flag.clone())));
    let line = |(name, value): (&str, String)| {
        let is_path =
            ["-I", "-L", "-isystem", "-include"].contains(&name) && Path::new(&value).exists();
        let whole = path::absolute(&value).ok().filter(|_| is_path);
        format!("{name} {}\n", whole.map_or(value, |whole| whole.display().to_string()))
    };
    Ok(store::write(&out.join(FILE), String::from_iter(entries.map(line)).as_bytes())?)
}

impl Recipe {
    /// Reads the recipe that a build script has left in `out`.
    pub fn read(out: &Path) -> Option<Self> {
        let (text, mut recipe) = (fs::read_to_string(out.join(FILE)).ok()?, Self::default());
        for (name, value) in text.lines().filter_map(|line| line.split_once(' ')) {
            match name {
                SOURCE => recipe.sources.push(value.into()),
                CALLER => recipe.callers.push(value.into()),
                OTHER => recipe.flags.push(value.into()),
                _ => recipe.options.push((name.into(), value.into())),
            }
        }
        Some(recipe)
    }
}
