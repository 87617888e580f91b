//! Numbers of any type, and their conversions as a GPU makes them.

use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Sub, SubAssign};

use crate::Plain;

/// An integer or a float, for generic kernels.
pub trait Number:
    Plain
    + sealed::Convert
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
    /// Converts as a cast in CUDA does. That differs from `as` in two points. A NaN gives the integer
    /// with only its top bit set, unless both types have 32 bits. And a float becomes an integer of
    /// 32 bits before it becomes a shorter one.
    #[inline(always)]
    fn to<U: Number>(self) -> U {
        self.cuport_convert()
    }
}

mod sealed {
    pub trait Convert: Sized {
        fn cuport_convert<U: Convert>(self) -> U;
        fn of_signed(value: i64) -> Self;
        fn of_unsigned(value: u64) -> Self;
        fn of_f32(value: f32) -> Self;
        fn of_f64(value: f64) -> Self;
    }
}

macro_rules! numbers {
    ($($type:ty: $from:ident $wide:ty, $through:ty, $nan_32:expr, $nan_64:expr;)*) => {$(
        impl Number for $type {}

        #[allow(clippy::unnecessary_cast)]
        impl sealed::Convert for $type {
            #[inline(always)]
            fn cuport_convert<U: sealed::Convert>(self) -> U {
                U::$from(self as $wide)
            }

            #[inline(always)]
            fn of_signed(value: i64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn of_unsigned(value: u64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn of_f32(value: f32) -> Self {
                (if value.is_nan() { $nan_32 } else { value as $through }) as Self
            }

            #[inline(always)]
            fn of_f64(value: f64) -> Self {
                (if value.is_nan() { $nan_64 } else { value as $through }) as Self
            }
        }
    )*};
}

numbers! {
    i8: of_signed i64, i32, 0, i32::MIN;
    i16: of_signed i64, i32, 0, i32::MIN;
    i32: of_signed i64, i32, 0, i32::MIN;
    i64: of_signed i64, i64, i64::MIN, i64::MIN;
    isize: of_signed i64, i64, i64::MIN, i64::MIN;
    u8: of_unsigned u64, u32, 0, 1 << 31;
    u16: of_unsigned u64, u32, 0, 1 << 31;
    u32: of_unsigned u64, u32, 0, 1 << 31;
    u64: of_unsigned u64, u64, 1 << 63, 1 << 63;
    usize: of_unsigned u64, u64, 1 << 63, 1 << 63;
}

macro_rules! floats {
    ($($type:ty: $from:ident;)*) => {$(
        impl Number for $type {}

        #[allow(clippy::unnecessary_cast)]
        impl sealed::Convert for $type {
            #[inline(always)]
            fn cuport_convert<U: sealed::Convert>(self) -> U {
                U::$from(self)
            }

            floats!(@ of_signed i64, of_unsigned u64, of_f32 f32, of_f64 f64);
        }
    )*};
    (@ $($name:ident $source:ty),*) => {$(
        #[inline(always)]
        fn $name(value: $source) -> Self {
            value as Self
        }
    )*};
}

floats! {
    f32: of_f32;
    f64: of_f64;
}
