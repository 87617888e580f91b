//! The instructions of the machine that a kernel runs on. The modules `cpu` and `gpu` have the same
//! items, and each build uses one of the two.
#![allow(unsafe_code)]

#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
#[cfg(target_arch = "nvptx64")]
mod gpu;

use core::mem::MaybeUninit;

#[cfg(not(target_arch = "nvptx64"))]
pub use self::cpu::stay_rolled;
#[cfg(not(target_arch = "nvptx64"))]
pub(crate) use self::cpu::*;
#[cfg(target_arch = "nvptx64")]
pub use self::gpu::stay_rolled;
#[cfg(target_arch = "nvptx64")]
pub(crate) use self::gpu::*;
use crate::Plain;

/// One of `threadIdx`, `blockIdx`, `blockDim` and `gridDim`, in that order.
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

/// A way to access memory: a family of load and store instructions, such as the relaxed ones for
/// global memory. They are inline assembly, so the compiler can assume nothing about the values
/// that they read, and the bytes that they write count as initialised.
pub trait Way {
    /// Loads one [`piece`] of a `T` from `address` into `to`.
    ///
    /// # Safety
    ///
    /// `address` and `to` both have room for a [`piece`], and are aligned for it.
    unsafe fn load<T: Plain>(address: usize, to: *mut u8);

    /// Stores one [`piece`] of a `T` from `from` at `address`.
    ///
    /// # Safety
    ///
    /// As for `load`, and the memory at `address` is reached only through cells.
    unsafe fn store<T: Plain>(address: usize, from: *const u8);
}

/// A kind of memory, such as global or shared memory.
pub trait Memory {
    /// What is added to an address in it, to make the address of an `Anywhere` cell.
    const TAG: usize = 0;
    /// For `get` and `set`.
    type Unordered: Way;
    /// For `load_relaxed` and `store_relaxed`.
    type Relaxed: Way;
    /// For `load_each_relaxed` and `store_each_relaxed`.
    type EachRelaxed: Way;
    /// For `load_acquire` and `store_release`.
    type Ordered: Way;

    /// Updates the cell at `address` atomically, and returns the bits that it held before. Only
    /// `CompareSwap` uses the second operand.
    ///
    /// # Safety
    ///
    /// `address` is that of a writable cell of `T`, which has 4 or 8 bytes.
    unsafe fn update<T>(address: usize, update: Update, operands: [u64; 2]) -> u64;
}

/// The maths that a machine has instructions for. An approximation returns `None` if the machine
/// has no instruction for it.
#[allow(missing_docs)]
pub trait Native: Sized {
    fn native_sqrt(self) -> Self;
    fn native_fma(self, factor: Self, term: Self) -> Self;
    fn native_floor(self) -> Self;
    fn native_rint(self) -> Self;
    fn native_exp(self) -> Self;
    fn native_ln(self) -> Self;
    /// The sine of `self` plus `quarters` of a turn, which is 0 or 1.
    fn native_sine(self, quarters: u32) -> Self;
    /// `exp2`, to two units of the last place, if the result is not subnormal.
    fn normal_exp2(self) -> Self;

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

/// The size of a piece of `T`: the bytes that one instruction moves. It is the alignment of `T`, up
/// to 16.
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
    // SAFETY: the loop has written all of `value`, and any bytes are a `T`.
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

/// Replaces each `Word` of `value` by what `change` makes of it.
#[inline(always)]
pub(crate) fn map_words<T: Plain>(value: T, change: impl Fn(Word) -> Word) -> T {
    #[repr(C)]
    struct Words<T>(MaybeUninit<T>, [Word; 0]);

    let (mut words, mut index) = (MaybeUninit::new(Words(MaybeUninit::new(value), [])), 0);
    let start = words.as_mut_ptr().cast::<MaybeUninit<Word>>();
    while index < size_of::<Words<T>>() / size_of::<Word>() {
        // SAFETY: the word is inside `words`.
        let word = unsafe { &mut *start.add(index) };
        word.write(change(
            if const { T::HAS_PADDING || !size_of::<T>().is_multiple_of(size_of::<Word>()) } {
                freeze(*word)
            } else {
                // SAFETY: `T` fills the word and has no padding, so all the word's bytes are initialised.
                unsafe { word.assume_init() }
            },
        ));
        index += 1;
    }
    // SAFETY: the loop has written every word, and any bytes are a `T`.
    unsafe { start.cast::<T>().read() }
}
