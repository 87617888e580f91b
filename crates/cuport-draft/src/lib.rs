//! Translates CUDA kernels into safe Rust on `cuport-kernel`. A construct is translated exactly, or is
//! marked as a gap. The same sources always give the same text.
//!
//! `read` makes a typed `tree` with libclang, and `simplify` rewrites that into the forms that Rust has.
//! `pointers` finds what each pointer may lead to. `write` then makes `rust` of the tree, with the rows
//! of `library` for the functions that the program does not define.
//!
//! This crate is a part of cuport, and its interface is not stable.

mod launcher;
mod library;
mod pointers;
mod read;
mod rust;
mod signature;
mod simplify;
mod tree;
mod write;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cuport_data::Signature;

use crate::pointers::Analysis;
use crate::tree::{FunctionId, Program};
pub use rust::identifier;

/// A part of the original that could not be translated, and is left to do by hand.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    /// The original's file and line.
    pub place: String,
    /// What could not be translated.
    pub reason: String,
}

/// A kernel of the original, or an instance of a template.
#[derive(Debug, Clone)]
pub struct Drafted {
    /// The name that its `Signature` has as `instance`.
    pub instance: String,
    /// The name of its Rust kernel, which the instances of a template may share.
    pub name: String,
    /// The gaps in it and in the functions that it calls.
    pub gaps: Vec<Gap>,
    /// Whether it is a step of one of Thrust's algorithms, and so has no original.
    pub is_thrust: bool,
}

/// A module of kernels.
#[derive(Debug, Clone)]
pub struct Draft {
    /// The module's source, which is not formatted.
    pub text: String,
    /// Its kernels.
    pub kernels: Vec<Drafted>,
    /// Templates of kernels that the program never instantiates, and that are therefore not drafted.
    pub unused: Vec<String>,
    /// The names of its generic functions.
    pub generic: HashSet<String>,
    interface: launcher::Interface,
}

/// The modules of a program's host side.
#[derive(Debug, Clone)]
pub struct HostDraft {
    /// The source of each file by its name, which for the root is `mod.rs`. It is not formatted.
    pub files: BTreeMap<String, String>,
    /// What is left to do by hand.
    pub gaps: Vec<Gap>,
    /// How many of the program's pointer variables have become owners, slices or references, and how many checked pointers.
    pub pointers: [usize; 2],
    /// The functions that a library exports.
    pub exports: Vec<Exported>,
}

/// A function of a library's C interface.
#[derive(Debug, Clone)]
pub struct Exported {
    /// Its declaration.
    pub prototype: String,
    /// Whether one of the original's headers declares it.
    pub is_in_header: bool,
    /// Whether it has C's linkage, and not that of C++.
    pub is_c: bool,
}

/// The host code of a program.
pub struct Host {
    program: Program,
    interface: launcher::Interface,
    aliased: BTreeSet<[String; 2]>,
    with_offsets: BTreeSet<[String; 2]>,
}

impl Host {
    /// Parses `sources`, as [`Kernels::read`] does. Their launches become calls of `kernels`.
    /// With `is_library` they have no `main`, and their functions are exported.
    pub fn read(
        libclang: &Path,
        sources: &[PathBuf],
        flags: &[OsString],
        kernels: Option<&Draft>,
        is_library: bool,
    ) -> Result<Self, String> {
        let interface = kernels.map(|it| it.interface.clone()).unwrap_or_default();
        let mut program = read::host::read(libclang, sources, flags, &interface, is_library)?;
        let aliased = pointers::aliased(&program);
        let with_offsets = pointers::with_offsets(&program);
        simplify::all(&mut program);
        Ok(Self { program: pointers::with_owners(&program), interface, aliased, with_offsets })
    }

    /// Adds to `options` how the launches may pass their arrays, also on input that no case has.
    /// Returns whether any of that is new, so that the kernels have to be drafted again.
    pub fn teach(&self, options: &mut Options) -> bool {
        let is_known = self.aliased.is_subset(&options.aliased)
            && self.with_offsets.is_subset(&options.with_offsets);
        options.aliased.extend(self.aliased.iter().cloned());
        options.with_offsets.extend(self.with_offsets.iter().cloned());
        !is_known
    }

    /// Writes the modules. Of `options`, only `refused` and `keeps_checked` count.
    pub fn draft(&self, options: &Options) -> HostDraft {
        write::host::modules(&self.program, &self.interface, options)
    }
}

/// What a draft depends on besides the sources. A parameter is given by the `instance` of its kernel's
/// `Signature`, and by its own name in Rust.
#[derive(Default)]
pub struct Options {
    /// The instances of the kernels to leave out of the draft.
    pub left_out: BTreeSet<String>,
    /// Whether nvcc may fuse multiplications with additions in the original, as it does without
    /// `-fmad=false`.
    pub is_fused: bool,
    /// The pointers that lead into the middle of an array, and so become a slice and an offset.
    pub with_offsets: BTreeSet<[String; 2]>,
    /// The pointers that lead to the same array as another, and so become slices of cells.
    pub aliased: BTreeSet<[String; 2]>,
    /// The textures that hold floats of 16 bits.
    pub halves: BTreeSet<[String; 2]>,
    /// The templates whose instances stay apart, because the generic function does not compile.
    pub apart: BTreeSet<String>,
    /// Whether the host passes checked pointers on as they are, because the draft with slices does not compile.
    pub keeps_checked: bool,
    /// The Rust names of the functions whose drafts do not compile, each with rustc's message.
    pub refused: BTreeMap<String, String>,
}

/// The device code of a program.
pub struct Kernels(Program);

/// A kernel in a header is found once for each source that includes it. This keeps only those whose
/// drafts differ, as they can by a macro. Those, and overloaded kernels, get a number in their names.
fn distinguish(program: &mut Program) {
    let options = Options::default();
    let text = |program: &Program, id: FunctionId| {
        write::module(program, &Analysis::of(program, &[id], &options), &[id], &options).text
    };
    let mut by_symbol = HashMap::<String, Vec<FunctionId>>::new();
    for id in std::mem::take(&mut program.roots) {
        let earlier = by_symbol.entry(program[id].symbol.clone()).or_default();
        let same = earlier.iter().copied().find(|&other| text(program, other) == text(program, id));
        program[same.unwrap_or(id)].occurrences.push(earlier.len());
        let units = std::mem::take(&mut program[id].units);
        program[same.unwrap_or(id)].units.extend(units);
        program.roots.extend(same.is_none().then_some(id));
        earlier.push(id);
    }
    let mut names = HashMap::<String, usize>::new();
    for id in program.roots.clone() {
        let count = names.entry(pointers::parts::instance_name(&program[id])).or_default();
        *count += 1;
        program[id].suffix.extend((*count > 1).then(|| format!("_{count}")));
    }
}

impl Kernels {
    /// Parses the `.cu` files among `sources`. `flags` are for the preprocessor, and have to name
    /// the folders of CUDA's headers, cuport's headers and the compiler's own. `built` is the
    /// binary that nvcc has made of these sources, which shows the instances of kernel templates.
    pub fn read(
        libclang: &Path,
        sources: &[PathBuf],
        flags: &[OsString],
        built: &[u8],
    ) -> Result<Self, String> {
        let (mut program, mentions) = (Program::default(), read::mentions(built));
        let is_cuda = |(_, source): &(usize, &PathBuf)| {
            source.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("cu"))
        };
        for (unit, source) in sources.iter().enumerate().filter(is_cuda) {
            let known = program.roots.len();
            program = read::read(&program, libclang, source, flags, &mentions)?;
            program.roots.clone()[known..].iter().for_each(|&id| program[id].units.push(unit));
        }
        simplify::all(&mut program);
        distinguish(&mut program);
        let unused = BTreeSet::from_iter(std::mem::take(&mut program.unused));
        program.unused = unused
            .into_iter()
            .filter(|name| program.roots.iter().all(|&id| program[id].name != *name))
            .collect();
        Ok(Self(program))
    }

    /// The instances of the kernels that stand in for Thrust's.
    pub fn of_thrust(&self) -> BTreeSet<String> {
        self.0
            .roots
            .iter()
            .map(|&id| &self.0[id])
            .filter(|it| it.is_thrust())
            .map(pointers::parts::instance_name)
            .collect()
    }

    /// The signatures of the program's own kernels, in the order of the sources.
    pub fn signatures(&self) -> Vec<Signature> {
        let analysis = Analysis::of(&self.0, &self.0.roots, &Options::default());
        self.0
            .roots
            .iter()
            .filter(|&&id| !self.0[id].is_thrust())
            .map(|&id| signature::of(&self.0, &analysis, id))
            .collect()
    }

    /// Writes the kernels as a Rust module.
    pub fn draft(&self, options: &Options) -> Draft {
        let kernels = Vec::from_iter(self.0.roots.iter().copied().filter(|&id| {
            !options.left_out.contains(&pointers::parts::instance_name(&self.0[id]))
        }));
        write::module(&self.0, &Analysis::of(&self.0, &kernels, options), &kernels, options)
    }
}
