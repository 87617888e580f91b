//! Decoded code: what the lowering makes and the executor runs.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

use crate::registers::{Mask, Registers, Row};
use crate::run::Record;
use crate::sequence::Sequence;
use crate::sharing::{Accessor, Manner, Scope};
use crate::syntax::{Space, Type};
use crate::{Location, Operation, Region};

/// A kernel and every function that it can call. The kernel is the first.
pub(crate) struct Program {
    pub(crate) functions: Vec<Function>,
    /// From a function's address to its index.
    pub(crate) addresses: HashMap<u64, usize>,
    /// The shared arrays and their sizes. The first is the dynamic one.
    pub(crate) shared: Vec<(Region, u32)>,
    pub(crate) is_rust: bool,
    /// Every load, store and atomic operation.
    pub(crate) accessors: Vec<Accessor>,
    pub(crate) has_fences: bool,
    /// Whether all atomic operations add integers of one size, so that their order cannot matter.
    pub(crate) atomics_commute: bool,
    pub(crate) record: Record,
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
    /// Laid out so that lanes which always run the lowest address reconverge as early as they can.
    pub(crate) code: Vec<Instruction>,
    /// The number of rows in each bank.
    pub(crate) rows: [u32; 3],
    /// Rows that no instruction writes. Those that do not [last](Fixed::lasts) come first.
    pub(crate) fixed: Vec<(Row, Fixed)>,
    /// Steps that compute rows from lasting ones alone. They run once for all lanes, when a frame is made.
    pub(crate) prelude: Vec<Compute>,
    /// The rows that are neither fixed nor written by the prelude.
    pub(crate) variable: Vec<Row>,
    /// The bytes that each thread has for its local arrays, and for passing arguments.
    pub(crate) frame: [u32; 2],
    /// The bytes of the first part that are only there for `alloca`.
    pub(crate) spare: u32,
    /// Where in the second of those this function's own parameters and results are.
    pub(crate) parameters: Vec<Range<u32>>,
    pub(crate) results: Vec<Range<u32>>,
    /// Source lines, each with the one that it was inlined into.
    pub(crate) places: Vec<(Location, Option<u32>)>,
    /// The rows that can influence where control goes.
    pub(crate) steering: Vec<Row>,
    /// For a row of address arithmetic, what it is computed from.
    pub(crate) derivations: HashMap<Row, Derivation>,
    /// The parameters and constants that the addresses of its stores to global memory are made from.
    pub(crate) targets: Vec<Fixed>,
    /// Whether it also stores through pointers that it loads.
    pub(crate) stores_anywhere: bool,
}

#[derive(Default)]
pub(crate) struct Derivation {
    /// The summands.
    pub(crate) sources: Vec<Row>,
    /// The constant factor, if the row is a scaled index.
    pub(crate) stride: Option<u64>,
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
    /// An address in one of the two parts of the frame.
    Frame {
        part: u32,
        offset: u64,
    },
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    Lane,
    /// The lanes below, at and above a lane, each if asked for.
    LaneMask([bool; 3]),
    Warp,
    DynamicSharedSize,
    /// The number of the launch.
    Grid,
    /// One half of the address of a cooperative launch's workspace.
    Workspace {
        shift: u32,
    },
}

impl Fixed {
    /// Whether it stays the same when a frame is used again, for another call or block.
    pub(crate) fn lasts(self) -> bool {
        !matches!(self, Self::Block(_) | Self::Frame { .. })
    }
}

pub(crate) struct Instruction {
    pub(crate) step: Step,
    /// The predicate's row, and a mask that negates it.
    pub(crate) guard: (u32, Mask),
    pub(crate) place: Option<u32>,
}

pub(crate) type Compute = Box<dyn Fn(&mut Registers, Mask) + Send + Sync>;

/// With a tag of its own, which is quicker to read than one that is packed into a field.
#[repr(u8)]
pub(crate) enum Step {
    /// Anything that goes from registers to registers within a lane.
    Compute(Compute),
    /// The layout joins the compute steps that have no predicate into these.
    Sequence(Sequence),
    Access(Box<Transfer>),
    Texture(Box<Lookup>),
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
    Unsupported(Box<str>),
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
    pub(crate) manner: Manner,
    /// Its index among the program's accessors.
    pub(crate) accessor: u32,
    /// Whether it is of a form that has a shortcut, and is no signal between threads.
    pub(crate) is_plain: bool,
    /// What becomes of each element that it loads.
    pub(crate) uses: Vec<Use>,
    /// Whether it has been reported for reading what nothing wrote.
    pub(crate) warned: AtomicBool,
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

/// From the old value, the two operands and whether the memory is global, to the new value.
pub(crate) type Update = Box<dyn Fn(u64, [u64; 2], bool) -> u64 + Send + Sync>;

pub(crate) struct Atomic {
    /// An addition of integers, the commonest, has none.
    pub(crate) update: Option<Update>,
    pub(crate) operands: [Row; 2],
    /// Whether doing it twice is the same as doing it once, as with a minimum.
    pub(crate) is_idempotent: bool,
    /// Whether an operand of zero leaves any value as it is.
    pub(crate) ignores_zero: bool,
    /// Whether two operands can be combined first, and then applied as one.
    pub(crate) is_associative: bool,
}

impl Atomic {
    /// The new value. What lies above its width is arbitrary.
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
    /// Only stored again, as the padding of a struct may be.
    Copied,
    Computed,
}

/// Takes `size` bytes from the room at the end of a frame's local memory.
pub(crate) struct Alloca {
    pub(crate) result: Row,
    pub(crate) size: Row,
    pub(crate) alignment: u64,
    /// The address of the room, and that of its first free byte.
    pub(crate) start: Row,
    pub(crate) top: Row,
}

impl Alloca {
    pub(crate) const ROOM: u32 = 32 << 10;
}

/// A texture's sample, or a surface's load or store.
pub(crate) struct Lookup {
    pub(crate) kind: LookupKind,
    pub(crate) handle: Row,
    pub(crate) coordinates: Vec<Row>,
    pub(crate) layer: Option<Row>,
    pub(crate) data: Vec<Row>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LookupKind {
    Sample,
    Cube,
    /// One channel of the four texels that a blend would be made of.
    Gather {
        channel: usize,
    },
    /// With whole coordinates.
    Fetch,
    /// With the bytes in an element. Beyond the edge it traps, unless it clamps or gives zero.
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
    /// With whether it is a negated predicate.
    pub(crate) value: (Row, bool),
    pub(crate) result: Row,
    pub(crate) flag: Row,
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
}

pub(crate) struct Vote {
    /// With whether it is negated.
    pub(crate) predicate: (Row, bool),
    pub(crate) result: Row,
    /// From the number of true predicates and the number of threads.
    pub(crate) tally: fn(u32, u32) -> u32,
}

pub(crate) struct Call {
    pub(crate) callee: Callee,
    /// Places in the caller's frame.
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
    /// A thread of a Rust kernel has reported its panic.
    Abandon,
}

impl Function {
    /// The source lines of the instruction at `pc`, innermost first.
    pub(crate) fn stack(&self, pc: u32) -> impl Iterator<Item = &Location> {
        let innermost = self.code[pc as usize].place.map(|place| &self.places[place as usize]);
        std::iter::successors(innermost, |(_, caller)| {
            caller.map(|place| &self.places[place as usize])
        })
        .map(|(location, _)| location)
        .filter(|location| location.line != 0)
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
