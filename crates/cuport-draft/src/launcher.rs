//! What the host's side has to know of the drafted kernels: how each is launched, and which structs they define.

use std::collections::HashMap;

use cuport_data::{Code, Holder};

use crate::tree::{Node, Program};

/// How a kernel's parameter gets a part of the original's arguments.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Lending {
    Value,
    /// What the part points to, or the part itself if it is a device variable's array.
    Slice {
        is_written: bool,
        has_offset: bool,
    },
    /// These two are for a device variable.
    Reference {
        is_written: bool,
    },
    Address,
    Texture {
        is_written: bool,
        has_sampler: bool,
    },
}

#[derive(Debug, Clone)]
pub(crate) struct Lent {
    /// The instance of the kernel, and the name of its parameter.
    pub(crate) parameter: [String; 2],
    pub(crate) holder: Holder,
    /// The indices of the fields that lead to the part.
    pub(crate) path: Vec<usize>,
    pub(crate) lending: Lending,
}

impl Lent {
    /// The part of `whole` that is lent. `whole` is the value of the holder.
    pub(crate) fn part_of(&self, whole: Node, program: &Program) -> Node {
        self.path.iter().fold(whole, |whole, &index| whole.field(index, program))
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Launcher {
    pub(crate) symbol: String,
    /// The indices of the sources that have this kernel.
    pub(crate) units: Vec<usize>,
    /// Its Rust name, with its generic arguments.
    pub(crate) path: String,
    pub(crate) has_heap: bool,
    /// Whether it may have an index below zero.
    pub(crate) counts_down: bool,
    pub(crate) arguments: Vec<Lent>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Interface {
    pub(crate) launchers: Vec<Launcher>,
    /// The numbers that stand for functions, which the host's side has to use too.
    pub(crate) codes: Vec<Code>,
    /// The structs without pointers, by `Program::twin_key`. Each has its name and those of its methods.
    pub(crate) structs: HashMap<String, (String, Vec<String>)>,
}
