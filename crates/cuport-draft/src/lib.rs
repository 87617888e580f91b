//! Translates CUDA kernels into safe Rust on `cuport-kernel`.
//!
//! `parse` turns a source into a typed tree with libclang, `facts` finds what each function does to its
//! pointers, and `write` turns the tree into text. The same sources always give the same text.
//!
//! This crate is a part of cuport, and its interface is not stable.

mod accessors;
mod facts;
mod members;
mod parse;
mod syntax;
mod types;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cuport_data::{Argument, Form, Holder, Signature};

use crate::facts::Analysis;
use crate::syntax::{Id, Program, Storage};
use crate::types::Type;
pub use crate::write::identifier;

/// A part of the original that could not be translated, and is left to do by hand.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    /// The original's file and line.
    pub place: String,
    /// What could not be translated.
    pub reason: String,
}

/// A module of kernels.
#[derive(Debug, Clone)]
pub struct Draft {
    /// The module's source, which is not formatted.
    pub text: String,
    /// Each kernel's name in Rust, with the gaps in the kernel and in the functions that it calls.
    pub kernels: Vec<(String, Vec<Gap>)>,
    /// Templates of kernels that the program never instantiates, and that are therefore not drafted.
    pub unused: Vec<String>,
}

/// What a draft depends on besides the sources.
pub struct Wishes {
    /// The symbols of the kernels to leave out of the draft.
    pub left_out: BTreeSet<String>,
    /// Whether nvcc may fuse multiplications with additions in the original, as it does without
    /// `-fmad=false`.
    pub is_fused: bool,
    /// The pointer parameters that become a slice and an offset. Each is given by the Rust names of
    /// the kernel and of the parameter.
    pub with_offsets: BTreeSet<[String; 2]>,
}

/// The device code of a program.
pub struct Kernels(Program);

/// The Rust names of the functions whose drafts do not compile, each with rustc's message.
pub type Refused = BTreeMap<String, String>;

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
        let (mut program, mentions) = (Program::default(), parse::mentions(built));
        let is_cuda = |source: &&PathBuf| {
            source.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("cu"))
        };
        for source in sources.iter().filter(is_cuda) {
            parse::read(&mut program, libclang, source, flags, &mentions)?;
        }
        // A kernel in a header is found once for each source that includes it, and only the first
        // is kept. Overloaded kernels get a number, so that their Rust names differ.
        let mut seen = Vec::new();
        for id in std::mem::take(&mut program.kernels) {
            let Some(function) = program.functions.get_mut(&id) else { continue };
            let name = function.name.clone() + &function.suffix;
            if seen.iter().all(|(symbol, _)| *symbol != function.symbol) {
                let twins = seen.iter().filter(|(_, other)| *other == name).count();
                function.suffix.extend((twins > 0).then(|| format!("_{}", twins + 1)));
                seen.push((function.symbol.clone(), name));
                program.kernels.push(id);
            }
        }
        program
            .unused
            .retain(|name| program.kernels.iter().all(|id| program.functions[id].name != *name));
        program.unused.dedup();
        accessors::inline(&mut program);
        members::spread(&mut program);
        Ok(Self(program))
    }

    fn argument(&self, id: Id, parameters: &[Id]) -> Argument {
        let variable = &self.0.variables[&id];
        let (form, element) = match &variable.ty {
            Type::Pointer(element) => (Form::Pointer, &**element),
            Type::Texture(texel) => (Form::Texture, &**texel),
            Type::Array(element, length) => (Form::Array(*length), &**element),
            other => (Form::Value, other),
        };
        let (whole, offset) = variable.within.unwrap_or((id, 0));
        let holder = match parameters.iter().position(|&parameter| parameter == whole) {
            Some(index) => Holder::Parameter(index),
            None => Holder::Variable(
                [&self.0.variables[&whole].symbol, &self.0.variables[&whole].name]
                    .map(String::clone),
            ),
        };
        Argument { name: variable.name.clone(), holder, offset, form, element: element.layout() }
    }

    /// The signatures of all kernels, in the order of the sources.
    pub fn signatures(&self) -> Vec<Signature> {
        let mut analysis = Analysis::default();
        let signature = |id: &Id| {
            let (function, facts) = (&self.0.functions[id], analysis.of(&self.0, *id));
            let outer =
                facts.outer.iter().filter(|id| self.0.variables[id].storage == Storage::Global);
            let whole = |id: &Id| self.0.variables[id].within.map_or(*id, |(whole, _)| whole);
            let mut declared = Vec::from_iter(function.parameters.iter().map(whole));
            declared.dedup();
            Signature {
                name: function.name.clone(),
                instance: identifier(&(function.name.clone() + &function.suffix)),
                symbol: function.symbol.clone(),
                may_follow_pointers: facts.follows,
                arguments: function
                    .parameters
                    .iter()
                    .chain(outer)
                    .map(|id| self.argument(*id, &declared))
                    .collect(),
            }
        };
        self.0.kernels.iter().map(signature).collect()
    }

    /// Writes the kernels as a Rust module. The same arguments always give the same text.
    pub fn draft(&self, wishes: &Wishes, refused: &Refused) -> Draft {
        write::module(&self.0, wishes, refused)
    }
}
