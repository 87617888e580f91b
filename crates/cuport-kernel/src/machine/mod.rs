//! The instructions of the machine that a kernel runs on. The two modules have the same items.
#![allow(unsafe_code)]

#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
#[cfg(target_arch = "nvptx64")]
mod gpu;

use core::mem::MaybeUninit;

#[cfg(not(target_arch = "nvptx64"))]
pub(crate) use self::cpu::*;
#[cfg(target_arch = "nvptx64")]
pub(crate) use self::gpu::*;
use crate::Plain;

#[derive(Clone, Copy)]
pub(crate) enum Place {
    Thread,
    Block,
    BlockSize,
    GridSize,
}

#[derive(Clone, Copy)]
pub(crate) enum Shuffle {
    Index,
    Up,
    Down,
    Xor,
}

/// An atomic update.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Update {
    Add,
    FloatAdd,
    Min,
    Max,
    SignedMin,
    SignedMax,
    And,
    Or,
    Xor,
    Swap,
    CompareSwap,
    Increment,
    Decrement,
}

/// A family of load and store instructions. They are assembly, so a compiler can assume nothing
/// about what they read, and what they write is no longer uninitialised.
pub trait Way {
    /// Moves one piece of `T` from `address`.
    ///
    /// # Safety
    ///
    /// Both sides have room for a [`piece`], and are aligned for it.
    unsafe fn load<T: Plain>(address: usize, to: *mut u8);

    /// Moves one piece of `T` to `address`.
    ///
    /// # Safety
    ///
    /// As for `load`, and the memory at `address` is reached only through cells.
    unsafe fn store<T: Plain>(address: usize, from: *const u8);
}

/// Global or shared memory.
pub trait Memory {
    /// For `get` and `set`.
    type Unordered: Way;
    /// For signals.
    type Relaxed: Way;
    /// For signals that acquire and release.
    type Ordered: Way;

    /// Returns the bits that were there. Only `CompareSwap` uses the second operand.
    ///
    /// # Safety
    ///
    /// `address` is that of a writable cell of `T`, which has 4 or 8 bytes.
    unsafe fn update<T>(address: usize, update: Update, operands: [u64; 2]) -> u64;
}

/// The maths that a machine has instructions for. The approximations are `None` where it has none.
#[allow(missing_docs)]
pub trait Native: Sized {
    fn native_sqrt(self) -> Self;
    fn native_fma(self, factor: Self, term: Self) -> Self;
    fn native_floor(self) -> Self;
    fn native_rint(self) -> Self;

    fn native_rsqrt(self) -> Option<Self> {
        None
    }

    fn native_div(self, _divisor: Self) -> Option<Self> {
        None
    }

    fn native_sin(self) -> Option<Self> {
        None
    }

    fn native_cos(self) -> Option<Self> {
        None
    }

    fn native_exp2(self) -> Option<Self> {
        None
    }

    fn native_log2(self) -> Option<Self> {
        None
    }
}

/// The bytes of a `T` that one instruction moves.
pub(crate) const fn piece<T>() -> usize {
    if align_of::<T>() < 16 { align_of::<T>() } else { 16 }
}

/// # Safety
///
/// `address` is that of an aligned `T`, in the memory of `W`.
#[inline(always)]
pub(crate) unsafe fn load<T: Plain, W: Way>(address: usize) -> T {
    let (mut value, mut offset) = (MaybeUninit::<T>::uninit(), 0);
    while offset < size_of::<T>() {
        // SAFETY: a size is a multiple of the alignment, so the piece is inside both values.
        unsafe { W::load::<T>(address + offset, value.as_mut_ptr().cast::<u8>().add(offset)) };
        offset += const { piece::<T>() };
    }
    // SAFETY: all of it is written, and any bytes are a `T`.
    unsafe { value.assume_init() }
}

/// # Safety
///
/// `address` is that of a writable cell of `T`, in the memory of `W`.
#[inline(always)]
pub(crate) unsafe fn store<T: Plain, W: Way>(address: usize, value: T) {
    let mut offset = 0;
    while offset < size_of::<T>() {
        // SAFETY: a size is a multiple of the alignment, so the piece is inside both values.
        unsafe { W::store::<T>(address + offset, (&raw const value).cast::<u8>().add(offset)) };
        offset += const { piece::<T>() };
    }
}

/// Replaces each 32 bits of `value` by what `change` makes of them.
#[inline(always)]
pub(crate) fn map_words<T: Plain>(value: T, change: impl Fn(u32) -> u32) -> T {
    #[repr(C, align(4))]
    struct Words<T>(MaybeUninit<T>);

    let (mut words, mut index) = (MaybeUninit::new(Words(MaybeUninit::new(value))), 0);
    let start = words.as_mut_ptr().cast::<MaybeUninit<u32>>();
    while index < size_of::<Words<T>>() / 4 {
        // SAFETY: the word is inside `words`.
        let word = unsafe { &mut *start.add(index) };
        word.write(change(if const { T::HAS_PADDING || !size_of::<T>().is_multiple_of(4) } {
            freeze(*word)
        } else {
            // SAFETY: all its bytes belong to numbers.
            unsafe { word.assume_init() }
        }));
        index += 1;
    }
    // SAFETY: all of it is written, and any bytes are a `T`.
    unsafe { start.cast::<T>().read() }
}
