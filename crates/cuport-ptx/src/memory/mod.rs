//! Device memory, and how the address spaces share one range of generic addresses.

mod global;
mod pages;
mod races;
mod shared;
pub(crate) mod texture;
mod written;

pub use global::{Allocation, Bytes, Kind, Memory, Site};
pub(crate) use pages::{Bits, PAGE, Pages, Usage};
pub(crate) use races::{Conflict, Order, Touch};
pub(crate) use shared::{SharedArray, WarpTouch};
pub(crate) use written::Written;

use crate::syntax::Space;

const WINDOW_BITS: u32 = 40;
const SHARED_WINDOW: u64 = 0x1d00_0000_0000;
const LOCAL_WINDOW: u64 = 0x1e00_0000_0000;
pub(crate) const PARAMETER_WINDOW: u64 = 0x1c00_0000_0000;
/// Functions have addresses so that they can be pointed to. There is nothing at them.
pub(crate) const FUNCTION_WINDOW: u64 = 0x1b00_0000_0000;

/// What turns an address in `space` into a generic one.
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

/// Shared arrays and parts of frames each lie inside a slot of addresses far larger than they are,
/// so that an overrun reaches no neighbour, and its address still tells what it ran off.
pub(crate) mod slot {
    const BITS: u32 = 21;
    /// The most that a slot holds.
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
