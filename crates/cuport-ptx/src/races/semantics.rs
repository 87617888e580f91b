//! What the race check knows of an instruction that uses memory.

use crate::Operation;

/// The number of bits that an accessor's index takes when it is packed into a word.
pub(crate) const ACCESSOR_BITS: u32 = 17;

/// The threads for which a fence or an atomic operation takes effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    Block,
    Device,
    /// The whole device and the host.
    System,
}

/// How an instruction uses memory, as far as its modifiers and the code around it tell.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Semantics {
    pub(crate) volatile: bool,
    /// Whether it is a load with `.cg`, which passes the first cache by. If it polls, it counts as volatile.
    pub(crate) skips_cache: bool,
    /// The scope of an atomic operation, or of a load or a store that has a memory order.
    pub(crate) scope: Option<Scope>,
    pub(crate) acquires: bool,
    pub(crate) releases: bool,
    /// Whether any instruction uses the value that it reads.
    pub(crate) is_used: bool,
    /// Whether the value that it reads can influence control flow. Such a read is said to steer.
    pub(crate) steers: bool,
    /// Whether the value that it reads can end up in memory, or decide where a store goes.
    pub(crate) is_data: bool,
    /// Whether a loop repeats this read while it waits for the value to change.
    pub(crate) polls: bool,
    /// Whether it is a store that writes the same value in every thread, as when setting a flag.
    pub(crate) is_uniform: bool,
    /// Whether it is an atomic exchange or a compare-and-swap.
    pub(crate) swaps: bool,
    pub(crate) compares: bool,
    /// Whether it is a compare-and-swap of one constant for another, which is how locks are taken.
    pub(crate) locks: bool,
    pub(crate) in_library: bool,
    pub(crate) is_texture: bool,
}

impl Semantics {
    /// Whether threads may use the access to signal to each other: it is atomic, or it is a
    /// volatile read that decides a branch.
    #[inline(always)]
    pub(crate) fn signals(&self) -> bool {
        self.scope.is_some() || (self.volatile && self.steers)
    }

    /// Whether it is an atomic operation that a worker may carry out later. Its scope must be wider
    /// than a block, so that it races with no other such atomic, and its thread must not depend on
    /// it: it neither swaps nor acquires, and its result is unused.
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
    pub(crate) semantics: Semantics,
}
