//! Decoded code, which `lower` produces and `run` executes.
//!
//! Every operand is a `Row`: a register with one value for each lane of a warp. Each call of a
//! function gets a frame, which holds its rows and its local memory. Frames are reused for later
//! calls and later blocks, so the rows that never change are filled in only once.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64};

use cuport_syntax::ptx::{Space, Type};

use crate::backoff::Backoff;
use crate::coverage::Coverage;
use crate::races::{Accessor, Scope, Semantics};
use crate::registers::{Compute, Mask, Registers, Row};
use crate::sequence::Sequence;
use crate::{Jitter, Location, Operation, Part, Region, Undefined};

/// A kernel and every function that it can call. The kernel is the first.
pub(crate) struct Program {
    pub(crate) functions: Vec<Function>,
    /// From a function's address to its index.
    pub(crate) addresses: HashMap<u64, usize>,
    /// The shared arrays and their sizes. The first is the dynamic shared memory.
    pub(crate) shared: Vec<(Region, u32)>,
    pub(crate) is_rust: bool,
    /// Every load, store and atomic instruction. The race checks refer to one by its index here.
    pub(crate) accessors: Vec<Accessor>,
    pub(crate) has_fences: bool,
    /// Whether all atomic operations are additions of integers of the same size, so that their
    /// order cannot change the result.
    pub(crate) atomics_commute: bool,
    /// The attempts to run it warp by warp on several cores, and those to run it a block at a time.
    pub(crate) record: Backoff,
    pub(crate) blockwise: Backoff,
    /// What the latter have learnt about it.
    pub(crate) needs: AtomicU64,
    /// Gives the order in which blocks and warps run.
    pub(crate) schedule: Jitter,
    pub(crate) coverage: Coverage,
    /// The kernel's parameters that point to structs, each with the struct's size, if the PTX has markers.
    pub(crate) pointees: Vec<(usize, u64)>,
}

impl Program {
    #[inline]
    pub(crate) fn transfer(&self, accessor: usize) -> Option<&Transfer> {
        let Accessor { function, pc, .. } = self.accessors[accessor];
        match &self.functions[function as usize].code[pc as usize].step {
            Step::Access(transfer) => Some(transfer),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Function {
    /// The executor always runs the lanes that are at the lowest address first. The instructions
    /// are ordered so that this makes diverged lanes meet again as early as possible.
    pub(crate) code: Vec<Instruction>,
    /// The number of rows in each bank.
    pub(crate) rows: [u32; 3],
    /// The rows that are filled in when a frame is entered, not by an instruction. Those for which
    /// `Fixed::lasts` is false come first, because a reused frame fills in only them.
    pub(crate) fixed: Vec<(Row, Fixed)>,
    /// Steps whose results are the same in every call and block. They run once, for all lanes, when
    /// a frame is first made.
    pub(crate) prelude: Vec<Compute>,
    /// The rows that are neither fixed nor written by the prelude.
    pub(crate) variable: Vec<Row>,
    /// The rows of `%ctaid` that no instruction needs in each lane, as long as their results are affine.
    pub(crate) lazy: Vec<Row>,
    /// For each bank, whether each row is the same in every call and block.
    pub(crate) lasting: [Vec<bool>; 3],
    /// The bytes that each thread has in the two parts of a frame. Part 0 holds its local arrays,
    /// and part 1 the arguments and results of calls.
    pub(crate) frame: [u32; 2],
    /// The bytes at the end of part 0 of the frame that are set aside for `alloca`.
    pub(crate) spare: u32,
    /// Where this function's own parameters and results lie in part 1 of the frame.
    pub(crate) parameters: Vec<Range<u32>>,
    pub(crate) results: Vec<Range<u32>>,
    /// Source lines, each with the index of the call that it was inlined into.
    pub(crate) places: Vec<(Location, Option<u32>)>,
    /// The rows that can influence a branch. The search for endless loops compares only these.
    pub(crate) steering: Vec<Row>,
    /// How each row that may be a part of an address is computed. A bad access is traced back
    /// through these to the pointer and the index that it came from.
    pub(crate) derivations: HashMap<Row, Derivation>,
    /// The instructions that write each row, as far as the search for an overflow or a NaN follows them.
    pub(crate) definitions: HashMap<Row, Vec<Definition>>,
    /// The sources of undefined values, each with its place.
    pub(crate) undefined: Vec<(Undefined, Option<u32>)>,
    /// Roughly the most 32-bit registers that hold a value at the same time.
    pub(crate) pressure: u32,
    /// The parameters and constants from which it computes the addresses of its stores to global
    /// memory. They tell, before the kernel runs, which allocations it may write.
    pub(crate) targets: Vec<Fixed>,
    /// Whether it also stores through pointers that it has loaded, which `targets` cannot list.
    pub(crate) stores_anywhere: bool,
}

#[derive(Default)]
pub(crate) struct Derivation {
    /// The rows that are added up to give this one.
    pub(crate) sources: Vec<Row>,
    /// The constant factor, if the row is a scaled index.
    pub(crate) stride: Option<u64>,
}

pub(crate) struct Definition {
    pub(crate) arithmetic: Arithmetic,
    pub(crate) operands: Vec<Row>,
    pub(crate) place: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    /// The result is one of the operands, perhaps with another sign or precision.
    Copy,
    /// It widens its first operand, which is a signed number of 32 bits.
    Extension,
    Add,
    Subtract,
    Multiply,
    MultiplyAdd,
    Shift,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Fixed {
    Constant(u64),
    /// Bytes of the kernel's parameters.
    Parameter {
        offset: u32,
        bytes: u32,
        signed: bool,
    },
    /// The address at `offset` in part 0 or part 1 of the frame.
    Frame {
        part: u32,
        offset: u64,
    },
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    Lane,
    /// A `%lanemask_*` register. The flags say whether it includes the lower lanes, the lane itself
    /// and the higher lanes.
    LaneMask([bool; 3]),
    Warp,
    DynamicSharedSize,
    /// `%gridid`, the number of the launch.
    Grid,
    /// The high or the low 32 bits of `Launch::workspace`, read as `%envreg1` and `%envreg2`.
    Workspace {
        shift: u32,
    },
}

impl Fixed {
    /// Whether the value stays the same when a frame is reused for another call or block.
    pub(crate) fn lasts(self) -> bool {
        !matches!(self, Self::Block(_) | Self::Frame { .. })
    }
}

pub(crate) struct Instruction {
    pub(crate) step: Step,
    /// The index of the predicate's row, and a mask to XOR it with: all ones for `@!p`, else zero.
    pub(crate) guard: (u32, Mask),
    pub(crate) place: Option<u32>,
}

/// What an instruction does. `repr(u8)` gives the enum a separate tag, which is quicker to read
/// than one that the compiler packs into a field.
#[repr(u8)]
pub(crate) enum Step {
    /// An instruction that only reads and writes registers, each lane on its own.
    Compute(Compute),
    /// A run of `Compute` steps without a predicate, which `layout` has joined into one.
    Sequence(Sequence),
    Access(Box<Transfer>),
    Texture(Box<Lookup>),
    Check(Box<Check>),
    Alloca(Box<Alloca>),
    Clock(Row),
    ActiveMask(Row),
    Fence(Scope),
    /// Lanes that fail the guard go to `otherwise`.
    Branch {
        target: u32,
        otherwise: u32,
    },
    Switch {
        index: Row,
        targets: Vec<u32>,
    },
    Exchange(Box<Exchange>),
    Barrier(Box<Barrier>),
    Call(Box<Call>),
    Return,
    Exit,
    Trap,
    /// An instruction that is not supported, or that names what no unit of the module defines.
    Failure(Box<crate::Problem>),
}

/// A test that changes nothing.
pub(crate) enum Check {
    /// The row has to be an index into the array.
    Index(Row, Part),
    /// Any lane that gets here has this problem.
    Reached(crate::Problem),
    /// The lanes that get here have an undefined value, whose `Origin` is in the row. `guard` is that of the
    /// instruction that uses it.
    Defined { origins: Row, guard: (u32, Mask), effect: Effect },
}

/// What a value decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Branch,
    Address,
    /// The contents of shared memory, or of any other that outlasts the thread.
    Shared,
    Global,
}

/// The two rows that accompany a row which may be undefined.
#[derive(Clone, Copy)]
pub(crate) struct Taint {
    /// A predicate that is true in the lanes whose values are undefined.
    pub(crate) lanes: u32,
    /// A narrow row with an `Origin` for each of those.
    pub(crate) origins: u32,
}

/// Where an undefined value comes from: an index into `Function::undefined`, the lane that a shuffle has missed, and
/// the place of the first computation with it.
#[derive(Clone, Copy)]
pub(crate) struct Origin(pub(crate) u32);

impl Origin {
    pub(crate) const MOST_SOURCES: usize = 1 << 11;

    pub(crate) fn new(source: usize, lane: u8) -> Self {
        Self((source as u32) << 5 | u32::from(lane))
    }

    pub(crate) fn source(self) -> usize {
        (self.0 as usize >> 5) % Self::MOST_SOURCES
    }

    pub(crate) fn lane(self) -> u32 {
        self.0 & 31
    }

    pub(crate) fn first_use(self) -> Option<u32> {
        (self.0 >> 16).checked_sub(1)
    }

    /// The same with `place` as its first use, unless it has one.
    #[inline(always)]
    pub(crate) fn used_at(self, place: u16) -> Self {
        Self(if self.0 >> 16 == 0 {
            self.0 | u32::from(place.wrapping_add(1)) << 16
        } else {
            self.0
        })
    }
}

/// A load, a store or an atomic operation.
pub(crate) struct Transfer {
    pub(crate) action: Action,
    pub(crate) space: Space,
    pub(crate) base: Row,
    pub(crate) offset: u64,
    pub(crate) ty: Type,
    /// One row for each element of a vector.
    pub(crate) data: Vec<Row>,
    pub(crate) semantics: Semantics,
    /// Its index among the program's accessors.
    pub(crate) accessor: u32,
    /// Whether the shortcuts in `run::shortcuts` may be tried. The access must have a form that
    /// they handle, and must not be a signal between threads or a load that influences a branch.
    pub(crate) is_plain: bool,
    /// How each loaded element is used, which decides whether it matters if it is uninitialised.
    pub(crate) uses: Vec<Use>,
    /// Whether it has already been reported for reading uninitialised memory.
    pub(crate) warned: AtomicBool,
    /// Whether it loads a value from shared memory that is only stored to shared memory again.
    pub(crate) is_forwarded: bool,
}

impl Transfer {
    pub(crate) fn operation(&self) -> Operation {
        match self.action {
            Action::Load => Operation::Read,
            Action::Store => Operation::Write,
            Action::Atomic(_) => Operation::Atomic,
        }
    }

    pub(crate) fn size(&self) -> u64 {
        u64::from(self.ty.bytes()) * self.data.len() as u64
    }
}

pub(crate) enum Action {
    Load,
    Store,
    Atomic(Atomic),
}

/// Computes an atomic operation's new value from the old value, the two operands, and whether the
/// address is in global memory.
pub(crate) type Update = Box<dyn Fn(u64, [u64; 2], bool) -> u64 + Send + Sync>;

pub(crate) struct Atomic {
    /// `None` for the addition of integers, which is the commonest case and is done inline.
    pub(crate) update: Option<Update>,
    pub(crate) operands: [Row; 2],
    /// Whether doing it twice is the same as doing it once, as with a minimum.
    pub(crate) is_idempotent: bool,
    /// Whether an operand of zero leaves any value as it is.
    pub(crate) ignores_zero: bool,
    /// Whether two operands can be combined first, and then applied as one.
    pub(crate) is_associative: bool,
    /// Whether the lanes of a warp take their turns from the highest down.
    pub(crate) is_reversed: bool,
}

impl Atomic {
    /// The new value. Its bits above the width of the operation's type are arbitrary.
    #[inline(always)]
    pub(crate) fn apply(&self, old: u64, operands: [u64; 2], is_global: bool) -> u64 {
        match &self.update {
            None => old.wrapping_add(operands[0]),
            Some(update) => update(old, operands, is_global),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Use {
    Never,
    /// The value is only stored again. It may be the padding of a struct that is being copied.
    Copied,
    Computed,
}

/// Takes `size` bytes from the area that is set aside at the end of a frame's local memory.
pub(crate) struct Alloca {
    pub(crate) result: Row,
    pub(crate) size: Row,
    pub(crate) alignment: u64,
    /// `start` holds the address of that area, and `top` the address of its first free byte.
    pub(crate) start: Row,
    pub(crate) top: Row,
}

impl Alloca {
    pub(crate) const ROOM: u32 = 32 << 10;
}

/// A sample of a texture, or a load from or a store to a surface.
pub(crate) struct Lookup {
    pub(crate) kind: LookupKind,
    pub(crate) handle: Row,
    pub(crate) coordinates: Vec<Row>,
    pub(crate) layer: Option<Row>,
    pub(crate) data: Vec<Row>,
    /// Whether what it reads can end up in memory.
    pub(crate) is_data: bool,
    /// Its index among the program's accessors.
    pub(crate) accessor: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LookupKind {
    Sample,
    Cube,
    /// `tld4`: one channel of each of the four texels that linear filtering would blend.
    Gather {
        channel: usize,
    },
    /// A texture read with integer coordinates.
    Fetch,
    /// A surface access to elements of `bytes` bytes. Beyond the edge it traps if `traps` is set,
    /// and uses the nearest element if `clamps` is. Otherwise a load gives zero and a store is
    /// dropped.
    Surface {
        stores: bool,
        bytes: u32,
        clamps: bool,
        traps: bool,
    },
}

/// An operation between the lanes of a warp, which waits for all lanes in `members`.
pub(crate) struct Exchange {
    pub(crate) kind: ExchangeKind,
    pub(crate) members: Row,
    /// The operand, and whether it is a predicate that is to be negated.
    pub(crate) value: (Row, bool),
    pub(crate) result: Row,
    pub(crate) flag: Row,
    /// For a shuffle whose missing lanes count: its index in `Function::undefined`, and the taints of its operand and
    /// of its result.
    pub(crate) taints: Option<(usize, Option<Taint>, Taint)>,
}

pub(crate) enum ExchangeKind {
    Shuffle { mode: Shuffle, lane: Row, bounds: Row },
    Ballot,
    All,
    Any,
    Uniform,
    MatchAny,
    MatchAll,
    Reduce(fn(u32, u32) -> u32),
    Sync,
}

#[derive(Clone, Copy)]
pub(crate) enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

pub(crate) struct Barrier {
    pub(crate) id: Row,
    /// The number of threads to wait for, if not all.
    pub(crate) threads: Option<Row>,
    pub(crate) waits: bool,
    /// Whether all threads have to reach this very instruction, as with `__syncthreads`.
    pub(crate) is_aligned: bool,
    pub(crate) vote: Option<Vote>,
    /// Whether it has a constant number, waits for all threads, and has no vote.
    pub(crate) is_simple: bool,
}

pub(crate) struct Vote {
    /// The predicate, and whether it is to be negated.
    pub(crate) predicate: (Row, bool),
    pub(crate) result: Row,
    /// Computes the result from the number of true predicates and the number of threads.
    pub(crate) tally: fn(u32, u32) -> u32,
}

pub(crate) struct Call {
    pub(crate) callee: Callee,
    /// Where the arguments and the results lie in part 1 of the caller's frame.
    pub(crate) arguments: Vec<Range<u32>>,
    pub(crate) results: Vec<Range<u32>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Callee {
    Function(usize),
    Pointer(Row),
    Builtin(Builtin),
}

/// The functions that the driver supplies.
#[derive(Clone, Copy)]
pub(crate) enum Builtin {
    Printf,
    Malloc,
    Free,
    AssertFail,
    /// `cuport_abandon`, which a thread of a Rust kernel calls once it has reported its panic.
    Abandon,
}

impl Function {
    #[inline]
    pub(crate) fn is_lasting(&self, row: Row) -> bool {
        self.lasting[row.bank as usize].get(row.index as usize) == Some(&true)
    }

    /// The source lines of the instruction at `pc`, innermost first.
    pub(crate) fn stack(&self, pc: u32) -> impl Iterator<Item = &Location> {
        self.lines(self.code[pc as usize].place)
    }

    /// The source line `place`, and those of the calls that it was inlined into.
    pub(crate) fn lines(&self, place: Option<u32>) -> impl Iterator<Item = &Location> {
        let innermost = place.map(|place| &self.places[place as usize]);
        std::iter::successors(innermost, |(_, caller)| {
            caller.map(|place| &self.places[place as usize])
        })
        .map(|(location, _)| location)
        .filter(|location| location.line != 0)
    }
}

impl Step {
    pub(crate) fn compute(work: impl Fn(&mut Registers, Mask) + Send + Sync + 'static) -> Self {
        Self::Compute(crate::vectors::boxed(work))
    }

    pub(crate) fn unsupported(what: impl Into<String>) -> Self {
        Self::Failure(crate::Problem::Unsupported(what.into()).into())
    }
}

impl Instruction {
    /// An instruction with no predicate.
    pub(crate) fn plain(step: Step, place: Option<u32>) -> Self {
        Self { step, guard: (Row::TRUE.index, 0), place }
    }

    pub(crate) fn is_guarded(&self) -> bool {
        self.guard != (Row::TRUE.index, 0)
    }
}
