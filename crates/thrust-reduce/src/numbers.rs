//! The types of keys and values, and the ways to combine values. The kernels use them too.

use cuport_device::Flat;

mod sealed {
    pub trait Sealed {}
}

/// How the values of a run are combined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(target_arch = "nvptx64"), derive(clap::ValueEnum))]
pub enum Operation {
    /// The sum; that of integers wraps
    Sum,
    /// The least; NaN counts only if there is nothing else
    Min,
    /// The greatest; NaN counts only if there is nothing else
    Max,
}

/// A 32- or 64-bit integer.
pub trait Key: Flat + Eq + Default + sealed::Sealed {}

/// A 32- or 64-bit integer or float.
pub trait Value: Flat + Default + sealed::Sealed {
    /// The identity of `operation`: combining it with any value gives that value.
    #[doc(hidden)]
    fn identity(operation: Operation) -> Self;
    #[doc(hidden)]
    fn combine(self, other: Self, operation: Operation) -> Self;
    /// Reads the value that a kernel has stored in the low bytes of `word`.
    #[doc(hidden)]
    fn from_word(word: u64) -> Self;
    #[doc(hidden)]
    fn to_word(self) -> u64;
}

macro_rules! values {
    ($($type:ty: $bits:ty, $add:expr, $identities:expr;)*) => {$(
        impl sealed::Sealed for $type {}

        impl Value for $type {
            #[inline(always)]
            fn identity(operation: Operation) -> Self {
                $identities[operation as usize]
            }

            #[inline(always)]
            fn combine(self, other: Self, operation: Operation) -> Self {
                match operation {
                    Operation::Sum => $add(self, other),
                    Operation::Min => self.min(other),
                    Operation::Max => self.max(other),
                }
            }

            #[inline(always)]
            fn from_word(word: u64) -> Self {
                Self::from_le_bytes((word as $bits).to_le_bytes())
            }

            #[inline(always)]
            fn to_word(self) -> u64 {
                <$bits>::from_le_bytes(self.to_le_bytes()).into()
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ty: $bits:ty),*) => {$(
        values!($type: $bits, Self::wrapping_add, [0, Self::MAX, Self::MIN];);

        impl Key for $type {}
    )*};
}

integers!(i32: u32, u32: u32, i64: u64, u64: u64);
values! {
    f32: u32, std::ops::Add::add, [-0.0, Self::NAN, Self::NAN];
    f64: u64, std::ops::Add::add, [-0.0, Self::NAN, Self::NAN];
}
