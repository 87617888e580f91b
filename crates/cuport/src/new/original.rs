//! The user's program: which files belong to it.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use cuport_toolkit::{Install, Toolkit, store};

use super::files::{self, Files};
use super::{library, makefile};
use crate::compile::{self, Built, Flags};

/// The extensions of files that are often found beside sources, and are not data for the program.
const NO_DATA: [&str; 16] = [
    "o", "a", "so", "d", "h", "cuh", "hpp", "inl", "mk", "md", "pdf", "doc", "sln", "vcproj",
    "vcxproj", "exe",
];

pub(super) struct Original {
    pub(super) program: PathBuf,
    /// All files that the program was built from, including system headers.
    pub(super) inputs: Vec<PathBuf>,
    /// The deepest folder that contains all the paths in the fields below.
    root: PathBuf,
    /// The translation units that are ported, and those that only call them. `sources` holds both, and the
    /// program's own files that they include.
    pub(super) units: Vec<PathBuf>,
    pub(super) callers: Vec<PathBuf>,
    /// The caller that is made for a library which has none.
    pub(super) empty_caller: Option<PathBuf>,
    pub(super) sources: BTreeSet<PathBuf>,
    pub(super) header_folders: Vec<PathBuf>,
    /// The files and folders that the program may read.
    pub(super) data: BTreeSet<PathBuf>,
}

/// The `units` that `library` names, and the others. A name may be relative to a folder in `from`.
fn split(
    units: Vec<PathBuf>,
    from: &[PathBuf],
    library: &[PathBuf],
) -> anyhow::Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let find = |given: &PathBuf| {
        let tried = [given.clone()].into_iter().chain(from.iter().map(|it| it.join(given)));
        tried.filter_map(|it| it.canonicalize().ok()).find(|it| units.contains(it)).with_context(
            || {
                format!(
                    "--library names {}, which is none of the program's sources in C, C++ or CUDA",
                    given.display()
                )
            },
        )
    };
    let named = library.iter().map(find).collect::<anyhow::Result<Vec<PathBuf>>>()?;
    let (own, callers): (Vec<PathBuf>, _) =
        units.into_iter().partition(|it| named.is_empty() || named.contains(it));
    if let Some(cuda) =
        callers.iter().find(|it| it.extension().is_some_and(|it| it.eq_ignore_ascii_case("cu")))
    {
        anyhow::bail!(
            "the caller cannot use CUDA itself, as {} does; name that with --library too, or port the whole program",
            cuda.display()
        );
    }
    Ok((own, callers))
}

impl Original {
    /// Builds the program from the files or folders in `from`. If a folder has a Makefile, its
    /// flags are added to `flags`. `library` has the sources to port, unless those are all.
    pub(super) fn build(
        name: &str,
        [from, library]: [&[PathBuf]; 2],
        flags: &mut Flags,
    ) -> anyhow::Result<Self> {
        let (mut named, mut data) = (BTreeSet::new(), BTreeSet::new());
        for given in from {
            let path = fs::canonicalize(given)
                .with_context(|| format!("cannot read {}", given.display()))?;
            if !path.is_dir() {
                data.extend(Some(path.with_file_name("data")).filter(|folder| folder.is_dir()));
                named.insert(path);
                continue;
            }
            let (sources, others): (Vec<PathBuf>, _) =
                files::below(&path)?.into_iter().partition(|file| compile::is_source(file));
            let tops = others
                .iter()
                .filter(|file| is_data(file))
                .filter_map(|file| file.strip_prefix(&path).ok()?.iter().next());
            data.extend(tops.map(|top| path.join(top)));
            let built = makefile::is_in(&path).then(|| makefile::sources(&path, name, flags));
            named.extend(built.transpose()?.flatten().unwrap_or(sources));
        }
        // Headers are not compiled by themselves. They are found below, if a source includes them.
        named.retain(|file| {
            !file
                .extension()
                .is_some_and(|ending| ["h", "cuh", "hpp"].iter().any(|header| ending == *header))
        });
        ensure!(!named.is_empty(), "there is no .cu, .cpp or .c file in {}", from[0].display());
        let named: Vec<PathBuf> = named.into_iter().collect();
        let (mut built, mut empty_caller) = (compile::build(&named, flags, true)?, None);
        let toolkit = Toolkit::find(Install::Never)?;
        let (fortran, others): (Vec<PathBuf>, _) =
            named.iter().cloned().partition(|it| cuport_legacy::is_fortran(it));
        let (units, mut callers) = split(cuport_legacy::translation_units(&others), from, library)?;
        callers.extend(fortran);
        if let Built::NoMain = built {
            ensure!(callers.is_empty(), "the library's caller has no `main`; name all its sources");
            let caller = store::cache()?.join("caller/caller.c");
            store::write(&caller, library::EMPTY_CALLER.as_bytes())?;
            callers.push(empty_caller.insert(caller).clone());
            built = compile::build(&[&units[..], &callers].concat(), flags, true)?;
        }
        let (program, inputs) = built.program()?;
        let mut header_folders = flags.header_folders(&named)?;
        let foreign = [store::cache()?, toolkit.include().to_owned()]
            .map(|folder| folder.canonicalize().unwrap_or(folder));
        // The compiler reports an included file by the path that it followed, such as `inc/../x.h`.
        // For the program's own files, that path starts with one of the header folders.
        let own = inputs
            .iter()
            .filter(|file| header_folders.iter().any(|folder| file.starts_with(folder)));
        let sources: BTreeSet<PathBuf> = own
            .filter_map(|file| file.canonicalize().ok())
            .filter(|file| !foreign.iter().any(|folder| file.starts_with(folder)))
            .chain(named)
            .collect();
        header_folders.retain(|folder| sources.iter().any(|file| file.starts_with(folder)));
        let holds_all = |folder: &&Path| {
            sources.iter().chain(&header_folders).chain(&data).all(|path| path.starts_with(folder))
        };
        let root = units
            .first()
            .and_then(|unit| unit.ancestors().skip(1).find(holds_all))
            .context("the sources include each other")?
            .to_owned();
        Ok(Self {
            program,
            inputs,
            root,
            units,
            callers,
            empty_caller,
            sources,
            header_folders,
            data,
        })
    }

    /// The path that one of the program's files has in the new crate, below `legacy/`.
    pub(super) fn inside(&self, path: &Path) -> String {
        if self.empty_caller.as_deref() == Some(path) {
            return library::CALLER.into();
        }
        let below = path.strip_prefix(&self.root).unwrap_or(path);
        Path::new("legacy").iter().chain(below).collect::<PathBuf>().display().to_string()
    }

    pub(super) fn copy_sources(&self, sample: &mut Files) -> anyhow::Result<()> {
        self.sources.iter().try_for_each(|path| sample.copy(path, self.inside(path).as_ref()))
    }

    /// Links all the data files into the temporary copy of the sample at `stage`, so that a trial
    /// run can show which of them the program reads.
    pub(super) fn link_data(&self, stage: &Path) -> anyhow::Result<()> {
        for file in self
            .data
            .iter()
            .map(|path| files::below(path))
            .collect::<anyhow::Result<Vec<_>>>()?
            .concat()
        {
            let link = stage.join(self.inside(&file));
            fs::create_dir_all(link.with_file_name(""))?;
            if !link.exists() {
                symlink(file, link)?;
            }
        }
        Ok(self
            .data
            .iter()
            .filter(|path| path.is_dir())
            .try_for_each(|path| fs::create_dir_all(stage.join(self.inside(path))))?)
    }

    /// Copies the data files in `read` into `sample`, or all data files if `read` is `None`. An
    /// entry of `self.data` from which nothing is copied is removed.
    pub(super) fn copy_data(
        &mut self,
        read: Option<&BTreeSet<PathBuf>>,
        sample: &mut Files,
    ) -> anyhow::Result<()> {
        for top in self.data.clone() {
            let mut wanted = files::below(&top)?;
            wanted.retain(|file| {
                read.is_none_or(|read| read.contains(Path::new(&self.inside(file))))
            });
            wanted.iter().try_for_each(|file| sample.copy(file, self.inside(file).as_ref()))?;
            if wanted.is_empty() {
                self.data.remove(&top);
            }
        }
        Ok(())
    }
}

fn is_data(file: &Path) -> bool {
    let is_program = || file.metadata().is_ok_and(|about| about.permissions().mode() & 0o100 != 0);
    let stem = file.file_stem().unwrap_or_default().to_ascii_lowercase();
    match file.extension() {
        _ if ["makefile", "readme", "license", "copying"].iter().any(|known| stem == *known) => {
            false
        }
        Some(ending) => !NO_DATA.iter().any(|known| ending == *known),
        None => !is_program(),
    }
}
