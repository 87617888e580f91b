//! Cells in a thread's own memory, and cells that may lie in any memory.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ptr;

use super::memory::is_global;
use super::{GlobalMemory, SharedMemory, freeze};
use crate::Plain;
use crate::machine::{Memory, Update, Way, piece};

/// No other thread can reach it, so its accesses are Rust's own.
pub enum OwnMemory {}

impl Way for OwnMemory {
    #[inline(always)]
    unsafe fn load<T: Plain>(address: usize, to: *mut u8) {
        let (from, mut done) = (ptr::with_exposed_provenance::<u8>(address), 0);
        let step = const { if piece::<T>() < 4 { piece::<T>() } else { 4 } };
        while done < const { piece::<T>() } {
            let mut word = MaybeUninit::<u32>::zeroed();
            // SAFETY: the caller's promise. After a cast the bytes may be padding, so they are frozen.
            unsafe {
                ptr::copy_nonoverlapping(from.add(done), word.as_mut_ptr().cast(), step);
                ptr::copy_nonoverlapping(freeze(word).to_ne_bytes().as_ptr(), to.add(done), step);
            }
            done += step;
        }
    }

    #[inline(always)]
    unsafe fn store<T: Plain>(address: usize, from: *const u8) {
        // SAFETY: the caller's promise.
        unsafe {
            ptr::copy_nonoverlapping(
                from,
                ptr::with_exposed_provenance_mut(address),
                const { piece::<T>() },
            )
        }
    }
}

impl Memory for OwnMemory {
    type Unordered = Self;
    type Relaxed = Self;
    type EachRelaxed = Self;
    type Ordered = Self;

    #[inline(always)]
    unsafe fn update<T>(_: usize, _: Update, _: [u64; 2]) -> u64 {
        panic!("a GPU has no atomic updates for a thread's own memory")
    }
}

/// Does nothing, since each load of a cell gives initialised bytes here.
#[inline(always)]
pub(crate) fn initialise(_: usize) {}

/// Any of the three memories. An address in shared memory has a tag, and the GPU tells the others apart.
pub enum AnyMemory {}

/// The way `G` for global memory, and the way `S` for shared memory.
pub struct Either<G, S>(PhantomData<(G, S)>);

macro_rules! by_address {
    ($address:ident, [$global:ty, $shared:ty] $($call:tt)*) => {
        if $address & SharedMemory::TAG != 0 {
            <$shared>$($call)*
        } else if is_global(ptr::with_exposed_provenance($address)) {
            <$global>$($call)*
        } else {
            <OwnMemory>$($call)*
        }
    };
}

impl<G: Way, S: Way> Way for Either<G, S> {
    #[inline(always)]
    unsafe fn load<T: Plain>(address: usize, to: *mut u8) {
        // SAFETY: the caller's promise. Shared memory ignores the upper half of an address.
        unsafe { by_address!(address, [G, S]::load::<T>(address, to)) }
    }

    #[inline(always)]
    unsafe fn store<T: Plain>(address: usize, from: *const u8) {
        // SAFETY: as above.
        unsafe { by_address!(address, [G, S]::store::<T>(address, from)) }
    }
}

macro_rules! ways {
    ($($name:ident)*) => {
        $(type $name = Either<<GlobalMemory as Memory>::$name, <SharedMemory as Memory>::$name>;)*
    };
}

impl Memory for AnyMemory {
    ways!(Unordered Relaxed EachRelaxed Ordered);

    #[inline(always)]
    unsafe fn update<T>(address: usize, update: Update, operands: [u64; 2]) -> u64 {
        // SAFETY: as for `Either`.
        unsafe {
            by_address!(address, [GlobalMemory, SharedMemory]::update::<T>(address, update, operands))
        }
    }
}
