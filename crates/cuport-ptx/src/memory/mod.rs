//! Device memory, and the layout of generic addresses.
//!
//! A generic address can refer to any of PTX's state spaces. Shared memory, local memory, kernel
//! parameters and functions each have a window: a range of generic addresses of their own. An
//! address outside the first three windows is treated as global.

mod global;
mod nans;
mod pages;
pub(crate) mod texture;
mod written;

use cuport_syntax::ptx::Space;

pub use self::global::{Allocation, AllocationKind, Bytes, Memory, Site};
pub(crate) use self::nans::Nan;
pub(crate) use self::pages::{Bits, PAGE, Pages, Usage};
pub(crate) use self::written::Written;

const WINDOW_BITS: u32 = 40;
const SHARED_WINDOW: u64 = 0x1d00_0000_0000;
const LOCAL_WINDOW: u64 = 0x1e00_0000_0000;
pub(crate) const PARAMETER_WINDOW: u64 = 0x1c00_0000_0000;
/// Functions get addresses in this window so that they can be pointed to. No memory lies there.
pub(crate) const FUNCTION_WINDOW: u64 = 0x1b00_0000_0000;

/// The amount to add to an address in `space` to make it a generic address.
pub(crate) fn window(space: Space) -> u64 {
    match space {
        Space::Shared => SHARED_WINDOW,
        Space::Local => LOCAL_WINDOW,
        _ => 0,
    }
}

/// The space that a generic address is in.
pub(crate) fn space_of(address: u64) -> Space {
    match address >> WINDOW_BITS << WINDOW_BITS {
        SHARED_WINDOW => Space::Shared,
        LOCAL_WINDOW => Space::Local,
        PARAMETER_WINDOW => Space::Param,
        _ => Space::Global,
    }
}

/// Each shared array, and each part of a frame, lies inside a slot: a range of addresses far larger
/// than its contents. An overrun therefore reaches no neighbour, and the slot of the faulty address
/// still tells which array was overrun.
pub(crate) mod slot {
    const BITS: u32 = 21;
    /// The most bytes that a slot holds.
    pub(crate) const CAPACITY: u64 = 1 << 19;
    /// The number of slots that 32-bit addresses reach.
    pub(crate) const COUNT: usize = 1 << (32 - BITS);

    pub(crate) fn start(index: usize) -> u64 {
        (index as u64) << BITS | CAPACITY
    }

    pub(crate) fn index(address: u64) -> usize {
        (address >> BITS) as usize
    }
}
