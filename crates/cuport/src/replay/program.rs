//! Builds a legacy program for replay, and parses its device code.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use cuport_build::__private::Recipe;
use cuport_draft::Kernels;
use cuport_legacy::Tools;
use cuport_toolkit::{Install, Toolkit, store};

use crate::compile::{self, Flags};

pub(crate) struct Program {
    pub(crate) path: PathBuf,
    pub(crate) kernels: Kernels,
    /// What libclang reads, and its flags for the preprocessor.
    pub(crate) sources: Vec<PathBuf>,
    pub(crate) flags: Vec<OsString>,
    /// Whether those sources are a library, without the program's `main`.
    pub(crate) is_library: bool,
}

impl Program {
    /// Builds the program with the flags of its project, and parses its kernels. The project's own
    /// binary cannot serve, because it is linked only if all of the port compiles.
    pub(crate) fn build(recipe: &Recipe) -> anyhow::Result<Self> {
        let mut flags = Flags { for_nvcc: vec!["-w".into()], ..Flags::default() };
        flags.for_nvcc.extend(recipe.flags.iter().cloned());
        for (name, value) in recipe.options.iter().cloned() {
            match &*name {
                "-I" => flags.includes.push(value.into()),
                "-L" => flags.folders.push(value.into()),
                "-l" => flags.libraries.push(value),
                _ => flags.for_nvcc.extend([name, value.replace(',', "\\,")]),
            }
        }
        let (path, inputs) =
            compile::build(&[&recipe.sources[..], &recipe.callers].concat(), &flags, true)?
                .program()?;
        Self::read(recipe, &path, &inputs)
    }

    /// Parses the program's device code. `program` is any build of `recipe`, and `inputs` are the
    /// files that it was built from.
    pub(crate) fn read(
        recipe: &Recipe,
        program: &Path,
        inputs: &[PathBuf],
    ) -> anyhow::Result<Self> {
        let tools = Tools::new(&Toolkit::find(Install::Never)?, &store::cache()?)?;
        let options = recipe.options.iter().filter(|(name, _)| !["-l", "-L"].contains(&&**name));
        let beside = Flags::default().header_folders(&recipe.sources)?;
        let mut flags =
            Vec::from_iter(options.flat_map(|(name, value)| [name, value]).map(OsString::from));
        flags.extend(beside.into_iter().flat_map(|folder| ["-I".into(), folder.into()]));
        flags.extend(tools.header_flags(inputs)?);
        let libclang = cuport_toolkit::libclang(Install::ALOUD)?;
        let kernels = Kernels::read(&libclang, &recipe.sources, &flags, &fs::read(program)?)
            .map_err(anyhow::Error::msg)?;
        Ok(Self {
            path: program.into(),
            kernels,
            sources: recipe.sources.clone(),
            flags,
            is_library: !recipe.callers.is_empty(),
        })
    }
}
