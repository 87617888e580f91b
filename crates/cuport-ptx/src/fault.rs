//! What can go wrong in a kernel, as data. The `Host` turns a `Fault` into a message.

use std::mem::swap;
use std::sync::Arc;

/// A place in a source file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// The path that the compiler saw.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u32,
}

/// Something that one thread did wrong.
#[derive(Debug, Clone)]
pub struct Fault {
    /// What the thread did wrong.
    pub problem: Problem,
    /// The source lines, innermost call first. Empty if the PTX has no line information.
    pub stack: Vec<Location>,
    /// The block's index.
    pub block: [u32; 3],
    /// The thread's index.
    pub thread: [u32; 3],
}

impl Fault {
    /// Moves a `Hazard::Guard` or a `Hazard::Texture` to its read if the read is the `other` access, so
    /// that the finding always points at the read. Any other fault is returned unchanged.
    pub(crate) fn at_read(mut self) -> Self {
        if let Problem::Race { access, other, hazard: Hazard::Guard, .. }
        | Problem::GlobalRace { access, other, hazard: Hazard::Guard | Hazard::Texture } =
            &mut self.problem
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
        /// The values that the address was summed from, starting with the one furthest back in the
        /// computation. One of them is usually the pointer to the intended allocation.
        origins: Vec<u64>,
    },
    /// An access outside the shared array, local memory or parameters that its address refers to.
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
    /// An index outside an array that is a part of a larger object.
    PastPart {
        /// The array.
        array: Part,
        /// The index.
        index: i64,
    },
    /// 32-bit arithmetic has overflowed, and its result has led an access outside its array. The fault's lines are
    /// those of the arithmetic.
    IndexOverflow {
        /// The result that was meant.
        exact: i64,
        /// The lines of the access.
        access: Vec<Location>,
    },
    /// An undefined value has decided a branch, an address or what is stored. The fault's lines are those of the
    /// shuffle, or of the first computation with the variable.
    UndefinedValue {
        /// Where the value comes from.
        source: Undefined,
        /// The lines of the variable's declaration, or of the shuffle.
        origin: Vec<Location>,
        /// The lines at which the value has its effect.
        effect: Vec<Location>,
    },
    /// An instruction has made a NaN of these numbers. Only `Host::first_nan` is told of it.
    NotANumber(&'static str, Vec<f64>),
    /// A `long` has more than 32 bits set, where the code counts on 32.
    WideLong,
    /// A sort's comparison is true both ways round.
    NoStrictOrder,
    /// An address that is not a multiple of the access's size.
    Misaligned(Access),
    /// A read of memory that nothing has written.
    Uninitialized {
        /// The access.
        access: Access,
        /// The shared array and the offset into it, or `None` for global memory.
        shared: Option<(Region, u64)>,
    },
    /// Two threads used the same shared memory, at least one of them writing, and nothing orders
    /// the two accesses.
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
    /// Two threads used the same global memory, at least one of them writing, and the
    /// synchronisation between them is missing or too weak.
    GlobalRace {
        /// The later access.
        access: Access,
        /// The earlier one.
        other: Other,
        /// What is wrong with the pair.
        hazard: Hazard,
    },
    /// The threads of a block met at different barriers. The fields describe a thread that waited
    /// at another barrier than the reported thread did.
    DivergentBarrier {
        /// The other thread's index.
        other_thread: [u32; 3],
        /// The source lines at which the other thread waited.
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
        /// The bytes that this function call has asked of `alloca` in total.
        size: u64,
    },
    /// The kernel can never finish.
    NoProgress(Stall),
    /// A call through a pointer that does not point to a function.
    BadCall(u64),
    /// A texture or a surface that is not bound, or an object that does not exist.
    Unbound,
    /// A surface access beyond the edge. It holds the byte within the row, the row and the plane.
    OffSurface([i32; 3]),
    /// Something that the emulator cannot do. The program may well be fine.
    Unsupported(String),
    /// The use of a symbol that the program's PTX does not define.
    Undefined(String),
}

/// An array inside a larger object.
#[derive(Debug, Clone)]
pub struct Part {
    /// What kind of part it is.
    pub kind: PartKind,
    /// Its name, or that of the matrix whose row it is.
    pub name: String,
    /// The number of its elements.
    pub length: u64,
    /// The bytes in each.
    pub stride: u64,
}

/// The kinds of [`Part`], in the order of their numbers in `cuport/probes.h`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum PartKind {
    Local,
    Member,
    Row,
}

/// Where an undefined value comes from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Undefined {
    /// A local variable of this name, which has not been set. With the flag, it is an element or a member of that.
    Variable(String, bool),
    /// A shuffle from this lane, which takes no part in it.
    Lane(u32),
}

/// The other access of a race. It is the earlier one, except that a `Hazard::Guard` and a
/// `Hazard::Texture` are always reported at their read.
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
    /// Both are atomic, but one is atomic only within its block, and the other is in another block.
    NarrowAtomic,
    /// Both are made under the same lock, but one thread has no fence after taking the lock, or a
    /// fence that reaches only its own block.
    LockWithoutFence,
    /// They are ordered only if their warp runs in lockstep.
    Lockstep,
    /// One is a read that only decides whether to do an atomic operation, or that tests a flag, so
    /// a stale value may do no harm.
    Guard,
    /// One is a read through a texture, which need not see what its own launch writes.
    Texture,
}

/// A load, store or atomic operation of one thread.
#[derive(Debug, Clone, Copy)]
pub struct Access {
    /// Whether it is a load, a store or an atomic operation.
    pub operation: Operation,
    /// The address, as the instruction gave it.
    pub address: u64,
    /// The number of bytes.
    pub size: u64,
    /// The size of the array's elements, guessed from the factor that scales the index. It equals
    /// `size` if there is no plausible factor.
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
        /// Whether some blocks cannot start until the resident ones have ended.
        blocks_left: bool,
        /// The address that the loop polled last.
        address: u64,
    },
    /// Threads wait at a block barrier that the others cannot reach.
    Barrier,
    /// Lanes wait at a warp operation, such as a shuffle, that other lanes in its mask cannot
    /// reach.
    WarpSync,
}
