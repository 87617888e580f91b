//! The types that can lie in a kernel's memory.
#![allow(unsafe_code)] // Only for the traits.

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
    /// A type of the size and the alignment that it has there.
    #[doc(hidden)]
    type InMemory;
    /// Of its name and its layout, but not of what it points to.
    #[doc(hidden)]
    const FINGERPRINT: u64;
    /// Whether it is a pointer, so that an `Option` of it needs no further one.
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
    /// The size of its largest number.
    #[doc(hidden)]
    const LARGEST_NUMBER: usize;
    /// Whether some of its bytes belong to no number.
    #[doc(hidden)]
    const HAS_PADDING: bool;
}

/// A hash that the build for the host and the build for a GPU both compute, at compile time.
#[derive(Clone, Copy)]
pub struct Fingerprint(pub u64);

impl Fingerprint {
    /// Starts with a name.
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

    /// Adds a `module_path!()`, without the start, in which the two builds differ.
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

/// The part of a header that holds the length.
pub(crate) const LENGTH: u64 = (1 << 40) - 1;

/// The word that lies before each inner array: its length, and what its elements are.
pub const fn header<T: Stored>(length: usize) -> u64 {
    T::FINGERPRINT & !LENGTH | length as u64 & LENGTH
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        // SAFETY: it lies in memory as itself.
        unsafe impl Stored for $type {
            type InMemory = Self;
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

// SAFETY: it is a byte, which is never read as a `bool`.
unsafe impl Stored for bool {
    type InMemory = u8;
    const FINGERPRINT: u64 = Fingerprint::of("bool").0;
}

// SAFETY: its elements lie one after another.
unsafe impl<T: Stored, const N: usize> Stored for [T; N] {
    type InMemory = [T::InMemory; N];
    const FINGERPRINT: u64 = Fingerprint::of("array").and(T::FINGERPRINT).and(N as u64).0;
}

// SAFETY: an array has no bytes but those of its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const LARGEST_NUMBER: usize = T::LARGEST_NUMBER;
    const HAS_PADDING: bool = T::HAS_PADDING;
}
