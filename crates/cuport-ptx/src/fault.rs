//! What can go wrong in a kernel, as data. Wording it is the host's business.

use std::mem::swap;
use std::sync::Arc;

/// A place in a source file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Location {
    /// The path that the compiler saw.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u32,
}

/// Something that one thread did wrong.
#[derive(Debug, Clone)]
pub struct Fault {
    /// What it was.
    pub problem: Problem,
    /// Where, innermost call first. Empty if the PTX has no line information.
    pub stack: Vec<Location>,
    /// The block's index.
    pub block: [u32; 3],
    /// The thread's index.
    pub thread: [u32; 3],
}

impl Fault {
    /// The same fault, but if it is about a read that only guards, as a fault of that read.
    pub(crate) fn at_guard(mut self) -> Self {
        if let Problem::Race { access, other, hazard: Hazard::Guard, .. }
        | Problem::GlobalRace { access, other, hazard: Hazard::Guard } = &mut self.problem
            && other.operation == Operation::Read
        {
            swap(&mut access.operation, &mut other.operation);
            swap(&mut self.stack, &mut other.stack);
            swap(&mut self.block, &mut other.block);
            swap(&mut self.thread, &mut other.thread);
        }
        self
    }
}

/// The kinds of [`Fault`].
#[derive(Debug, Clone)]
pub enum Problem {
    /// A global address outside every live allocation.
    Stray {
        /// The access.
        access: Access,
        /// The pointers that the address was computed from, the most original first.
        origins: Vec<u64>,
    },
    /// An access outside the on-chip region that its address belongs to.
    Outside {
        /// The access.
        access: Access,
        /// The region.
        region: Region,
        /// The access's distance from the region's start.
        offset: i64,
        /// The region's size.
        size: u64,
    },
    /// An address that is not a multiple of the access's size.
    Misaligned(Access),
    /// A read of memory that nothing has written.
    Uninitialized {
        /// The access.
        access: Access,
        /// The shared array and the offset into it, or nothing for global memory.
        shared: Option<(Region, u64)>,
    },
    /// Two threads used the same shared memory, one of them writing, with nothing to order them.
    Race {
        /// The later access.
        access: Access,
        /// The shared array.
        region: Region,
        /// The offset into it.
        offset: u64,
        /// The earlier access.
        other: Other,
        /// What is wrong with the pair.
        hazard: Hazard,
    },
    /// Two threads used the same global memory, one of them writing, with too little to order them.
    GlobalRace {
        /// The later access.
        access: Access,
        /// The earlier one.
        other: Other,
        /// What is wrong with the pair.
        hazard: Hazard,
    },
    /// The threads of a block met at different barriers. This is where the others waited.
    DivergentBarrier {
        /// The index of one of them.
        other_thread: [u32; 3],
        /// Its source lines.
        other_stack: Vec<Location>,
    },
    /// A device-side `free` of something that device-side `malloc` did not return.
    InvalidFree(u64),
    /// Recursion deeper than the stack allows.
    StackOverflow {
        /// The number of calls in progress.
        depth: usize,
    },
    /// `alloca` has been asked for more than the stack holds.
    LargeAlloca {
        /// The bytes that the call has taken with it.
        size: u64,
    },
    /// The kernel can never finish.
    NoProgress(Stall),
    /// A call through a pointer that is not a function's.
    BadCall(u64),
    /// A texture or a surface that is not bound, or an object that does not exist.
    Unbound,
    /// A surface access beyond the edge, at this byte of this row and plane.
    OffSurface([i32; 3]),
    /// Something that the emulator cannot do. The program may well be fine.
    Unsupported(String),
}

/// The earlier access of a race.
#[derive(Debug, Clone)]
pub struct Other {
    /// What it did.
    pub operation: Operation,
    /// Its block's index.
    pub block: [u32; 3],
    /// Its thread's index.
    pub thread: [u32; 3],
    /// Whether the two threads share a warp.
    pub is_same_warp: bool,
    /// Where it is, innermost call first.
    pub stack: Vec<Location>,
}

/// What is wrong with two accesses to the same memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hazard {
    /// Nothing orders them.
    Unordered,
    /// A flag or a lock was passed between them, but no fence came after the earlier access.
    NoFence,
    /// The fence after the earlier access reaches only its own block.
    NarrowFence,
    /// Both are atomic, but one only within its block.
    NarrowAtomic,
    /// Both are made under one lock, and one has no fence, or too narrow a one, after taking it.
    LockWithoutFence,
    /// They are ordered only if their warp runs in lockstep.
    Lockstep,
    /// The read only guards an atomic operation or looks at a flag, so a stale value may do no harm.
    Guard,
}

/// A load, store or atomic operation of one thread.
#[derive(Debug, Clone, Copy)]
pub struct Access {
    /// Which of the three.
    pub operation: Operation,
    /// The address, as the instruction gave it.
    pub address: u64,
    /// The number of bytes.
    pub size: u64,
    /// The size of the array's elements, as far as the address arithmetic tells.
    pub stride: u64,
}

/// What an access does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operation {
    Read,
    Write,
    Atomic,
}

/// Memory that belongs to a block or a thread.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Region {
    /// A static shared array, by its mangled name.
    Shared(String),
    /// The launch's dynamic shared memory.
    DynamicShared,
    /// All the local arrays of one function.
    Local,
    /// The kernel's parameters.
    Parameters,
}

/// Why a kernel can never finish.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stall {
    /// A loop repeats the same state, and does not look for a signal from another thread.
    Loop,
    /// A loop waits for a change in memory that no running thread will make.
    Waiting {
        /// Whether there are blocks that cannot start until others have ended.
        blocks_left: bool,
        /// The address that it polled last.
        address: u64,
    },
    /// Threads wait at a block barrier that the others cannot reach.
    Barrier,
    /// Lanes wait at a warp operation that others in its mask cannot reach.
    WarpSync,
}
