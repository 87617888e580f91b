//! Data that is copied byte for byte.
#![allow(unsafe_code)]

use std::{mem, slice};

use cudarc::driver::{DeviceRepr, ValidAsZeroBits};
use cuport_kernel::{Plain, Ptr};

use crate::host_memory::Bytes;
use crate::layout::c_type::Name;
use crate::layout::{Depth, Described, Field, Layout, LayoutKind, Of};
use crate::{CType, DeepCopy};

/// Numbers, and `#[repr(C)]` structs and arrays of them. Derive it.
///
/// # Safety
///
/// The type holds no pointer, and any bytes are a value of it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied to the device byte for byte",
    note = "that takes plain numbers; a pointer inside would still lead to the host",
    note = "hold the data in a `Vec` or a `Box`, and use `#[derive(DeepCopy)]`"
)]
pub unsafe trait Flat:
    DeepCopy<Raw = Self, Optional = *mut Self>
    + Plain
    + CType
    + DeviceRepr
    + ValidAsZeroBits
    + Copy
    + Send
    + Sync
    + 'static
{
}

pub(crate) fn bytes_of<T: Plain>(values: &[T]) -> &Bytes {
    // SAFETY: any memory may be viewed as bytes that need not be initialised.
    unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// Passes `bytes` to `visit` with all padding replaced by zeros. `bytes` holds values of `size` bytes
/// each, and `stretches` lists the offset and length of each part of a value that holds numbers.
pub(crate) fn numbers_within<E>(
    bytes: &Bytes,
    size: usize,
    stretches: &[[usize; 2]],
    mut visit: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<(), E> {
    if stretches == [[0, size]] {
        // SAFETY: the bytes of a number are initialised.
        return visit(unsafe { bytes.assume_init_ref() });
    }
    let mut copy = vec![0; size];
    bytes.chunks_exact(size).try_for_each(|value| {
        for &[start, length] in stretches {
            // SAFETY: a stretch holds only numbers, whose bytes are initialised.
            copy[start..][..length]
                .copy_from_slice(unsafe { value[start..][..length].assume_init_ref() });
        }
        visit(&copy)
    })
}

/// Writes `value` at the start of `out`.
pub fn send_flat<T: Flat>(value: &T, out: &mut Bytes) {
    out[..size_of::<T>()].copy_from_slice(bytes_of(slice::from_ref(value)));
}

/// Reads `value` from the start of `bytes`.
pub fn assign_flat<T: Flat>(value: &mut T, bytes: &[u8]) {
    // SAFETY: the slice is long enough, and any bytes are a `T`.
    *value = unsafe { bytes[..size_of::<T>()].as_ptr().cast::<T>().read_unaligned() };
}

/// The value whose bytes are all zero.
pub fn zeroed<T: Flat>() -> T {
    // SAFETY: any bytes are a `T`.
    unsafe { mem::zeroed() }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __flat {
    ([$($generics:tt)*] $type:ty [$($conditions:tt)*]) => {
        unsafe impl $($generics)* $crate::cudarc::driver::DeviceRepr for $type $($conditions)* {}
        unsafe impl $($generics)* $crate::cudarc::driver::ValidAsZeroBits for $type $($conditions)* {}
        $crate::__flat!(@own [$($generics)*] $type [$($conditions)*]);
    };
    (@own [$($generics:tt)*] $type:ty [$($conditions:tt)*]) => {
        // SAFETY: the type is a number, or the derive has checked that its fields are flat.
        unsafe impl $($generics)* $crate::Flat for $type $($conditions)* {}
        // SAFETY: as above.
        unsafe impl $($generics)* $crate::DeepCopy for $type $($conditions)* {
            type Raw = Self;
            type Optional = *mut Self;
            const IS_FLAT: bool = true;

            fn send(&self, _: &mut $crate::__private::Sender<'_>, out: &mut $crate::__private::Bytes) -> $crate::__private::Result<()> {
                $crate::__private::send_flat(self, out);
                Ok(())
            }

            fn receive(_: &mut $crate::__private::Receiver<'_>) -> $crate::__private::Result<Self> {
                Ok($crate::__private::zeroed())
            }

            fn assign(&mut self, bytes: &[u8]) {
                $crate::__private::assign_flat(self, bytes);
            }
        }
    };
}

macro_rules! numbers {
    ($($type:ty: $name:literal),*) => {$(
        impl CType for $type {
            const NAME: Name = Name($name, &[]);
            type Described<D: Depth> = Self;
        }
        __flat!(@own [] $type []);
    )*};
}

numbers!(
    i8: "char", u8: "unsigned char", i16: "short", u16: "unsigned short", i32: "int", u32: "unsigned int",
    i64: "long", u64: "unsigned long", isize: "long", usize: "unsigned long", f32: "float", f64: "double"
);

impl CType for bool {
    const NAME: Name = Name("bool", &[]);
    type Described<D: Depth> = Self;
}

// SAFETY: an array has no bytes but those of its elements.
unsafe impl<T: Flat, const N: usize> Flat for [T; N] {}

impl<T> CType for Ptr<T> {
    const NAME: Name = u64::NAME;
    type Described<D: Depth> = u64;
}

__flat!(@own [<T: 'static>] Ptr<T> []);

macro_rules! vector {
    ($name:ident, $number:ident, $alignment:literal, $($field:ident)*) => {
        impl CType for cuport_kernel::$name {
            const NAME: Name = Name(stringify!($name), &[]);
            type Described<D: Depth> = Self;
        }

        impl<D: Depth> Described<D> for cuport_kernel::$name {
            const LAYOUT: &'static Layout = &Layout::sized::<Self>(
                stringify!($name),
                LayoutKind::Struct(const {
                    &[$(Field {
                        name: stringify!($field),
                        offset: mem::offset_of!(Self, $field),
                        layout: Of::<$number, D>::LAYOUT,
                        is_filler: false,
                    }),*]
                }),
            );
        }

        __flat!(@own [] cuport_kernel::$name []);
    };
}

cuport_kernel::__vectors!(vector);
