//! Builds the sources of `cuport run` and `cuport new`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, bail, ensure};
use cuport_legacy::Tools;
use cuport_toolkit::{Guard, Install, Toolkit, store};
use rayon::prelude::*;

use crate::binary::library_of;
use crate::kept::CachedBuild;

/// The environment variables that change what nvcc and the host compiler build. They are part of a
/// cached program's key.
const VARIABLES: [&str; 6] = [
    "NVCC_PREPEND_FLAGS",
    "NVCC_APPEND_FLAGS",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
];

#[derive(Default, clap::Args)]
pub(crate) struct Flags {
    /// Look for headers here too
    #[arg(short = 'I', value_name = "DIR")]
    pub(crate) includes: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub(crate) defines: Vec<String>,
    /// Look for libraries here too
    #[arg(short = 'L', value_name = "DIR")]
    pub(crate) folders: Vec<PathBuf>,
    /// Link this library
    #[arg(short = 'l', value_name = "NAME")]
    pub(crate) libraries: Vec<String>,
    /// Further flags for nvcc, such as `-fmad=false`. No command-line option sets them;
    /// they come from a Makefile or from `cuport replay`.
    #[arg(skip)]
    pub(crate) for_nvcc: Vec<String>,
    /// Whether a Makefile asks for OpenMP.
    #[arg(skip)]
    pub(crate) openmp: bool,
    /// Whether the program gets the probes with which the emulator finds more.
    #[arg(skip)]
    pub(crate) has_probes: bool,
}

impl Flags {
    /// The flags for nvcc, except `-I`, whose folders come from `header_folders`.
    pub(crate) fn for_compiler(&self) -> Vec<String> {
        let defines = self.defines.iter().map(|define| format!("-D{define}"));
        defines
            .chain(self.for_nvcc.clone())
            .chain(self.openmp.then(|| "-Xcompiler=-fopenmp".into()))
            .collect()
    }

    /// The `-l` flags for the linker, including OpenMP's library if that is needed.
    pub(crate) fn for_linker(&self) -> Vec<String> {
        self.libraries
            .iter()
            .map(String::as_str)
            .chain(self.openmp.then_some("gomp"))
            .map(|name| format!("-l{name}"))
            .collect()
    }

    /// The folders to search for headers: those given with `-I`, and then each source's own folder,
    /// `inc` and `../inc`, which the SDK's Makefiles searched.
    pub(crate) fn header_folders(&self, sources: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
        let beside = sources
            .iter()
            .flat_map(|source| ["", "inc", "../inc"].map(|name| source.with_file_name(name)));
        let mut folders = Vec::new();
        for folder in self.includes.iter().cloned().chain(beside).filter(|folder| folder.is_dir()) {
            let folder = fs::canonicalize(folder)?;
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        Ok(folders)
    }
}

pub(crate) enum Built {
    /// The path of the program, and the files that it was built from.
    Program(PathBuf, Vec<PathBuf>),
    /// The name of an NVIDIA library that the sources include and the toolkit lacks.
    Needs(&'static str),
    /// The sources have no `main`.
    NoMain,
}

impl Built {
    /// The program and the files that it was built from, or why there is none.
    pub(crate) fn program(self) -> anyhow::Result<(PathBuf, Vec<PathBuf>)> {
        match self {
            Self::Program(program, inputs) => Ok((program, inputs)),
            Self::Needs(library) => {
                bail!("the toolkit has no {library}; set CUDA_HOME to a complete one")
            }
            Self::NoMain => {
                bail!("the program did not link, since it has no `main`; name all its sources")
            }
        }
    }
}

pub(crate) fn is_source(file: &Path) -> bool {
    cuport_legacy::is_fortran(file)
        || file.extension().is_some_and(|ending| {
            ending == "c"
                || ["cu", "cpp", "cc", "cxx"].iter().any(|known| ending.eq_ignore_ascii_case(known))
        })
}

pub(crate) fn build(sources: &[PathBuf], flags: &Flags, optimises: bool) -> anyhow::Result<Built> {
    if let Some(other) = sources.iter().find(|file| !is_source(file)) {
        bail!(
            "{} is not a source file; the program's own arguments go after `--`",
            other.display()
        );
    }
    let absolute =
        |paths: &[PathBuf]| paths.iter().map(path::absolute).collect::<io::Result<Vec<PathBuf>>>();
    let (sources, folders) = (absolute(sources)?, absolute(&flags.folders)?);
    let toolkit = Toolkit::find(Install::ALOUD)?;
    let tools = Tools::new(&toolkit, &store::cache()?)?;
    let host = tools.host_compiler();
    let (fortran, sources): (Vec<PathBuf>, _) =
        sources.into_iter().partition(|it| cuport_legacy::is_fortran(it));
    let sources = cuport_legacy::translation_units(&sources);

    let mut compile: Vec<OsString> =
        if optimises { vec!["-O2".into()] } else { vec!["-G".into(), "-g".into()] };
    compile.extend(
        flags.header_folders(&sources)?.into_iter().flat_map(|folder| ["-I".into(), folder.into()]),
    );
    compile.extend(flags.for_compiler().into_iter().map(OsString::from));
    let mut link: Vec<OsString> = Vec::new();
    for folder in &folders {
        link.extend(["-L".into(), folder.into()]);
        link.extend(["-Wl,-rpath".into(), "-Xlinker".into(), folder.into()]);
    }
    link.extend(flags.for_linker().into_iter().map(OsString::from));
    link.extend(tools.link_arguments()?);

    let (flags_used, variables) = ((&compile, flags.has_probes), VARIABLES.map(env::var_os));
    let kept =
        CachedBuild::open(((&sources, &fortran), tools.nvcc(), flags_used, &link, variables))?;
    if let Some(inputs) = kept.fresh_inputs() {
        io::stderr().write_all(&kept.warnings())?;
        return Ok(Built::Program(kept.program(), inputs));
    }
    let (scratch, guard) = (kept.scratch()?, Guard::new()?);
    let object = |index: usize| scratch.join(format!("{index}.o"));
    let outputs = sources.par_iter().enumerate().map(|(index, source)| {
        let mut nvcc = Command::new(tools.nvcc());
        Tools::share_remarks(&mut nvcc, &scratch);
        if flags.has_probes {
            Tools::add_probes(&mut nvcc);
        }
        nvcc.args(&compile)
            .args(["-c", "-MD", "-o"])
            .arg(object(index))
            .arg(source)
            .env("TMPDIR", &scratch);
        guard.adopt(&mut nvcc).output().context("cannot start nvcc")
    });
    let mut inputs = vec![toolkit.nvcc().to_owned(), host.to_owned()];
    let mut warnings = String::new();
    for (index, output) in outputs.collect::<anyhow::Result<Vec<_>>>()?.into_iter().enumerate() {
        let messages =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let missing =
            messages.split_once("fatal error: ").filter(|(_, rest)| rest.contains("No such file"));
        // A name that cuport's own cuSPARSE lacks.
        let is_sparse = |line: &str| {
            ["error: identifier \"cusparse", "error: 'cusparse"].iter().any(|it| line.contains(it))
        };
        let lacking = messages.lines().any(is_sparse).then_some("cusparse");
        if let Some(library) = missing.map(|it| it.1).or(lacking).and_then(library_of) {
            return Ok(Built::Needs(library));
        }
        io::stderr().write_all(messages.as_bytes())?;
        let lines = messages.split_inclusive('\n');
        warnings.extend(lines.filter(|line| cuport_legacy::is_about_a_comment(line)));
        ensure!(
            output.status.success(),
            "{} did not build; the compiler's messages are above",
            sources[index].display()
        );
        inputs.extend(dependencies(&fs::read(object(index).with_extension("d"))?));
    }

    let program = scratch.join("program");
    let linked = Command::new(host)
        .args((0..sources.len()).map(object))
        .args(cuport_legacy::compile_fortran(&fortran, &scratch).map_err(anyhow::Error::msg)?)
        .args(&link)
        .arg("-o")
        .arg(&program)
        .env("LC_ALL", "C")
        .output()?;
    if String::from_utf8_lossy(&linked.stderr).contains("undefined reference to `main'") {
        return Ok(Built::NoMain);
    }
    io::stderr().write_all(&linked.stderr)?;
    inputs.extend(fortran);
    ensure!(
        linked.status.success(),
        "the program did not link; name all its sources and no other program's, and its libraries with -l"
    );
    inputs.extend(
        folders.iter().flat_map(|folder| {
            flags.libraries.iter().map(|name| folder.join(format!("lib{name}.a")))
        }),
    );
    kept.store(&program, &inputs, &warnings)?;
    Ok(Built::Program(kept.program(), inputs))
}

/// Reads the prerequisites from a make rule that `nvcc -MD` has written, with one file on each
/// line.
fn dependencies(rule: &[u8]) -> Vec<PathBuf> {
    let rule = String::from_utf8_lossy(rule);
    let lines = rule.split_once(" : ").map_or("", |(_, files)| files).lines();
    lines.map(|line| line.trim_end_matches('\\').trim().replace("\\ ", " ").into()).collect()
}
