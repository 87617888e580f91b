//! What stands in for the prelude of `std`, so that one source serves the host and a GPU.

use core::convert::Infallible;
use core::fmt;
use core::marker::PhantomData;

macro_rules! owners {
    ($($name:ident),*) => {$(
        /// Stands in for the type of the same name in `std`, so that a `DeepCopy` struct can have
        /// such a field. A GPU cannot allocate, so no value of this type exists; a kernel reaches
        /// the field through a cell.
        pub struct $name<T: ?Sized>(Infallible, PhantomData<T>);

        // The traits that a struct with such a field usually derives.
        impl<T: ?Sized> fmt::Debug for $name<T> {
            fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.0 {}
            }
        }

        impl<T: ?Sized> Clone for $name<T> {
            fn clone(&self) -> Self {
                match self.0 {}
            }
        }

        impl<T: ?Sized> PartialEq for $name<T> {
            fn eq(&self, _: &Self) -> bool {
                match self.0 {}
            }
        }

        impl<T: ?Sized> Eq for $name<T> {}
    )*};
}

owners!(Vec, Box);

/// The prelude that is imported into every module of the GPU build.
pub mod prelude {
    pub use core::prelude::rust_2024::*;

    pub use super::{Box, Vec};
    pub use crate::Float as _;
    pub use crate::{
        __assert as assert, __assert_eq as assert_eq, __assert_ne as assert_ne, __panic as panic,
        __print as print, __println as println, __todo as todo, __unreachable as unreachable,
    };
    pub use cuport_derive::__message;
}

#[doc(hidden)]
#[macro_export]
macro_rules! __panic {
    () => { ::core::panic!() };
    ($($message:tt)+) => { __message!(panic $($message)+) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __unreachable {
    () => { ::core::unreachable!() };
    ($($message:tt)+) => { __message!(panic["internal error: entered unreachable code: "] $($message)+) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __todo {
    () => { ::core::todo!() };
    ($($message:tt)+) => { __message!(panic["not yet implemented: "] $($message)+) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __assert {
    ($condition:expr $(,)?) => { ::core::assert!($condition) };
    ($condition:expr, $($message:tt)+) => { if !$condition { __message!(panic $($message)+) } };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __compare {
    ($left:expr, $sign:tt, $right:expr, $failed:literal $(,)?) => {
        $crate::__compare!(@ $left, $sign, $right, $failed, "")
    };
    ($left:expr, $sign:tt, $right:expr, $failed:literal, $($message:tt)+) => {
        $crate::__compare!(@ $left, $sign, $right, concat!($failed, ": "), $($message)+)
    };
    (@ $left:expr, $sign:tt, $right:expr, $failed:expr, $($message:tt)+) => {
        match (&$left, &$right) {
            (left, right) => if !(*left $sign *right) {
                __message!(panic[$failed](left, right) $($message)+)
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __assert_eq {
    ($left:expr, $right:expr $(, $($message:tt)*)?) => {
        $crate::__compare!($left, ==, $right, "assertion `left == right` failed", $($($message)*)?)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __assert_ne {
    ($left:expr, $right:expr $(, $($message:tt)*)?) => {
        $crate::__compare!($left, !=, $right, "assertion `left != right` failed", $($($message)*)?)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __print {
    ($($message:tt)+) => { __message!(print $($message)+) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __println {
    () => { __message!(println "") };
    ($($message:tt)+) => { __message!(println $($message)+) };
}
