//! `reduce` and `reduce_by_key`, each in one pass. Floats are combined in an order that depends only
//! on the input's length and keys, so a result is the same from run to run.
// A GPU keeps an array in registers only if the loops over it are unrolled. Loops over a range of
// indices always are, so the kernels use those in place of iterators.
#![allow(clippy::needless_range_loop)]

mod board;
mod by_key;
mod stretch;
mod total;

use cuport_kernel::Warp;

pub(crate) use self::board::{EPOCHS, Message, messages_for};
pub(crate) use self::by_key::{reduce_by_key, tile_length};
pub(crate) use self::total::reduce;
use crate::bindings::Run;
use crate::numbers::{Operation, Value};

const WARP: usize = cuport_kernel::WARP as usize;
pub(crate) const BLOCK: usize = 256;
const WARPS: usize = BLOCK / WARP;
/// The bytes that a thread reads from one array for each tile.
const BYTES_A_THREAD: usize = 64;
pub(crate) const TILE_BYTES: usize = BLOCK * BYTES_A_THREAD;

// A kernel takes its operation as a const generic, so that its loops do not branch on the
// operation.
pub(crate) const SUM: usize = Operation::Sum as usize;
pub(crate) const MIN: usize = Operation::Min as usize;
pub(crate) const MAX: usize = Operation::Max as usize;
const OPERATIONS: [Operation; 3] = [Operation::Sum, Operation::Min, Operation::Max];

#[inline(always)]
fn identity<V: Value, const OP: usize>() -> V {
    V::identity(const { OPERATIONS[OP] })
}

#[inline(always)]
fn combine<V: Value, const OP: usize>(a: V, b: V) -> V {
    a.combine(b, const { OPERATIONS[OP] })
}

#[inline(always)]
fn across_warp<V: Value, const OP: usize>(warp: Warp, mut value: V) -> V {
    for step in 0..WARP.ilog2() {
        value = combine::<V, OP>(value, warp.shuffle_xor(value, 1 << step));
    }
    value
}

cuport_kernel::layouts!(Run { key, value });
