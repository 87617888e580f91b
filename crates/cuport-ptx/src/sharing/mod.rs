//! Finds races on global memory, and notes which parts of it a launch uses.
//!
//! Each element that a launch may write has a [`Shadow`] of two earlier accesses. A new access is held
//! against both: [`History`] knows whether they are ordered, and `rules` whether it matters.

mod footprint;
mod history;
mod precedent;
mod rules;
mod shadow;
mod visit;

pub use footprint::Footprint;
pub(crate) use footprint::Used;
pub(crate) use history::{Actor, History};
pub(crate) use shadow::Shadow;
pub(crate) use visit::{Clash, Visit};

use crate::Operation;

/// The bits that an accessor's index may take.
pub(crate) const ACCESSOR_BITS: u32 = 17;

/// The threads to which a fence or an atomic operation reaches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    Block,
    Device,
    /// The host too.
    System,
}

/// What an instruction's text, and the code around it, tell of how it uses memory.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Manner {
    pub(crate) volatile: bool,
    /// The scope of an atomic operation, or of a load or a store that has a memory order.
    pub(crate) scope: Option<Scope>,
    pub(crate) acquires: bool,
    pub(crate) releases: bool,
    /// Whether anything is done with what it reads.
    pub(crate) is_used: bool,
    /// Whether what it reads can influence where control goes.
    pub(crate) steers: bool,
    /// Whether what it reads can end up in memory.
    pub(crate) is_data: bool,
    /// Whether a loop waits for what it reads to change.
    pub(crate) polls: bool,
    /// Whether all threads store the same value with it, as they do in a flag.
    pub(crate) is_uniform: bool,
    /// An exchange or a compare-and-swap.
    pub(crate) swaps: bool,
    pub(crate) compares: bool,
    /// A compare-and-swap of one constant for another, which is how locks are taken.
    pub(crate) locks: bool,
    pub(crate) in_library: bool,
}

impl Manner {
    /// Whether threads may signal with it: it is atomic, or a volatile read that decides a branch.
    #[inline(always)]
    pub(crate) fn signals(&self) -> bool {
        self.scope.is_some() || (self.volatile && self.steers)
    }

    /// Whether it is an atomic operation that races with no other, and that no thread waits for.
    #[inline(always)]
    pub(crate) fn can_wait(&self) -> bool {
        self.scope > Some(Scope::Block) && !(self.is_used || self.swaps || self.acquires)
    }
}

/// An instruction that loads, stores or updates memory.
#[derive(Clone, Copy)]
pub(crate) struct Accessor {
    pub(crate) function: u32,
    pub(crate) pc: u32,
    pub(crate) operation: Operation,
    pub(crate) manner: Manner,
}
