//! The types that can lie in a kernel's memory.
#![allow(unsafe_code)] // Only for the traits.

use crate::reach::{Depth, Reach};
use crate::show::Show;

/// A type that a [`Cell`](crate::Cell) can hold. `Flat` and `DeepCopy` derive it.
///
/// # Safety
///
/// Only the derives may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot lie in a kernel's memory",
    note = "that takes a number, an array, or a struct with `#[derive(Flat)]` or `#[derive(DeepCopy)]`"
)]
pub unsafe trait Stored: Sized {
    /// A type with the size and the alignment that `Self` has in a kernel's memory.
    #[doc(hidden)]
    type InMemory;
    /// A hash of the type's name and layout. It does not cover what the type points to.
    #[doc(hidden)]
    const FINGERPRINT: u64;
    /// The type that hashes what this one points to.
    #[doc(hidden)]
    type Reached<D: Depth>: Reach<D>;
    /// Whether the type is stored as a pointer. An `Option` of it is then the same pointer, null
    /// for `None`.
    #[doc(hidden)]
    const IS_POINTER: bool = false;
}

/// Numbers, and arrays and `#[derive(Flat)]` structs of them: what a kernel reads and writes by value.
///
/// # Safety
///
/// Any bytes are a value of it. Only the derive may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not plain data",
    note = "that takes a number, an array of them, or a `#[repr(C)]` struct with `#[derive(Flat)]`",
    note = "a kernel reaches a `DeepCopy` struct through `Global<T>` or `ReadOnly<T>`"
)]
pub unsafe trait Plain:
    Stored<InMemory = Self> + Show + Copy + Send + Sync + 'static
{
    /// The size of the largest number in the type.
    #[doc(hidden)]
    const LARGEST_NUMBER: usize;
    /// Whether the type has padding: bytes that belong to no number.
    #[doc(hidden)]
    const HAS_PADDING: bool;
}

/// A hash that the host's build and the GPU build both compute at compile time, to check that they
/// mean the same type or kernel.
#[derive(Clone, Copy)]
pub struct Fingerprint(pub u64);

impl Fingerprint {
    /// Starts a hash with a name.
    pub const fn of(name: &str) -> Self {
        Self(0x243f_6a88_85a3_08d3).text(name.as_bytes())
    }

    /// Adds a number.
    pub const fn and(self, number: u64) -> Self {
        let product = (self.0 ^ number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self(product ^ product >> 29)
    }

    const fn text(mut self, mut text: &[u8]) -> Self {
        while let [byte, rest @ ..] = text {
            (self, text) = (self.and(*byte as u64), rest);
        }
        self
    }

    /// Adds the size and the alignment of `T`.
    pub const fn sized<T>(self) -> Self {
        self.and(size_of::<T>() as u64).and(align_of::<T>() as u64)
    }

    /// Adds a `module_path!()` without its start, in which the two builds differ. The start is the
    /// crate's name, and on a GPU also the module `root` that `cuport-build` puts the user's modules in.
    pub const fn within(self, module: &str) -> Self {
        let mut colons = if cfg!(target_arch = "nvptx64") { 4 } else { 2 };
        let mut path = module.as_bytes();
        while let ([first, rest @ ..], 1..) = (path, colons) {
            (colons, path) = (colons - (*first == b':') as u32, rest);
        }
        self.text(path)
    }
}

/// The greatest of `numbers`, or 1.
pub const fn largest(numbers: &[usize]) -> usize {
    let (mut found, mut index) = (1, 0);
    while index < numbers.len() {
        found = if numbers[index] > found { numbers[index] } else { found };
        index += 1;
    }
    found
}

/// The bits of a [`header`] that hold the array's length.
pub(crate) const LENGTH: u64 = (1 << 40) - 1;

/// The word that lies before each inner array of a deep copy. Its low bits hold the array's length,
/// and its high bits are those of the fingerprint of the element type `T`.
pub const fn header<T: Stored>(length: usize) -> u64 {
    T::FINGERPRINT & !LENGTH | length as u64 & LENGTH
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        // SAFETY: a number has the same layout in a kernel's memory as in Rust.
        unsafe impl Stored for $type {
            type InMemory = Self;
            type Reached<D: Depth> = ();
            const FINGERPRINT: u64 = Fingerprint::of(stringify!($type)).0;
        }

        // SAFETY: any bytes are a number.
        unsafe impl Plain for $type {
            const LARGEST_NUMBER: usize = size_of::<Self>();
            const HAS_PADDING: bool = false;
        }
    )*};
}

numbers!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize, f32, f64);

// SAFETY: a `bool` is stored as a byte, which is read as a `u8` and never as a `bool`.
unsafe impl Stored for bool {
    type InMemory = u8;
    type Reached<D: Depth> = ();
    const FINGERPRINT: u64 = Fingerprint::of("bool").0;
}

// SAFETY: an array's elements lie one after another.
unsafe impl<T: Stored, const N: usize> Stored for [T; N] {
    type InMemory = [T::InMemory; N];
    type Reached<D: Depth> = T::Reached<D>;
    const FINGERPRINT: u64 = Fingerprint::of("array").and(T::FINGERPRINT).and(N as u64).0;
}

// SAFETY: an array has no bytes but those of its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const LARGEST_NUMBER: usize = T::LARGEST_NUMBER;
    const HAS_PADDING: bool = T::HAS_PADDING;
}
