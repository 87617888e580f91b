//! The kinds of arguments and results that the two forms of cuBLAS pass differently.
//!
//! The old form (`cublas.h`) takes options as letters and scalars by value, and returns its result. The
//! new form (`cublas_v2.h`) takes options as enum values and scalars by pointer, and stores its result
//! through a last pointer argument.

use std::marker::PhantomData;

use crate::device::libraries::blas::{Blas, Operation, Triangle};
use crate::device::libraries::{Element, Operand, Value};
use crate::error::Result;
use crate::process::Pointer;

/// One of the four types of element.
pub(super) trait Number: Copy + Default {
    const ELEMENT: Element;
    type Real: Number;

    fn value(self) -> Value;
    fn rounded(value: Value) -> Self;
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub(super) struct Complex(f32, f32);

#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub(super) struct DoubleComplex(f64, f64);

macro_rules! numbers {
    ($($real:ident $complex:ident $is_double:literal;)*) => {$(
        impl Number for $real {
            const ELEMENT: Element = Element::new($is_double, false);
            type Real = Self;

            fn value(self) -> Value {
                f64::from(self).into()
            }

            fn rounded(value: Value) -> Self {
                value.re as Self
            }
        }

        impl Number for $complex {
            const ELEMENT: Element = Element::new($is_double, true);
            type Real = $real;

            fn value(self) -> Value {
                Value::new(self.0.into(), self.1.into())
            }

            fn rounded(value: Value) -> Self {
                Self(value.re as $real, value.im as $real)
            }
        }
    )*};
}

numbers! {
    f32 Complex false;
    f64 DoubleComplex true;
}

/// A routine that has been called in either form.
pub(super) struct Call<'r, 'a> {
    pub(super) blas: Blas<'r, 'a>,
    pub(super) points_to_device: bool,
}

/// A kind of argument. `Old` and `New` are its C types in the two forms, and `Meant` is the value that
/// both stand for.
pub(super) trait Argument {
    type Old;
    type New;
    type Meant;

    fn from_old(given: Self::Old, call: &mut Call<'_, '_>) -> Result<Self::Meant>;
    fn from_new(given: Self::New, call: &mut Call<'_, '_>) -> Result<Self::Meant>;
}

macro_rules! same_in_both {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            type Old = Self;
            type New = Self;
            type Meant = Self;

            fn from_old(given: Self, _: &mut Call<'_, '_>) -> Result<Self> {
                Ok(given)
            }

            fn from_new(given: Self, _: &mut Call<'_, '_>) -> Result<Self> {
                Ok(given)
            }
        }
    )*};
}

same_in_both!(i32, u64);

/// The `side` argument: whether the symmetric, Hermitian or triangular matrix is the left factor.
pub(super) struct Left;
/// Whether a triangular matrix has ones on its diagonal.
pub(super) struct Unit;

/// Implements [`Argument`] for options. Each entry lists the old form's letters in the order of the new
/// form's enum values.
macro_rules! choices {
    ($($type:ty => $meant:ty: $what:literal $letters:literal $values:expr;)*) => {$(
        impl Argument for $type {
            type Old = u8;
            type New = u32;
            type Meant = $meant;

            fn from_old(given: u8, call: &mut Call<'_, '_>) -> Result<$meant> {
                let number = $letters.find(char::from(given.to_ascii_uppercase()));
                let cause = || format!("its `{}` is {:?}, and has to be one of the letters {}", $what, char::from(given), $letters);
                call.blas.routine.demand(number.is_some(), cause).map(|()| $values[number.unwrap_or(0)])
            }

            fn from_new(given: u32, call: &mut Call<'_, '_>) -> Result<$meant> {
                let cause = || format!("{given} is no value for its `{}`; `cublas_v2.h` takes constants, not letters", $what);
                call.blas.routine.demand((given as usize) < $values.len(), cause).map(|()| $values[given as usize])
            }
        }
    )*};
}

choices! {
    Operation => Operation: "trans" "NTC" [Operation::None, Operation::Transpose, Operation::Adjoint];
    Triangle => Triangle: "uplo" "LU" [Triangle::Lower, Triangle::Upper];
    Left => bool: "side" "LR" [true, false];
    Unit => bool: "diag" "NU" [false, true];
}

pub(super) struct Scalar<T>(PhantomData<T>);

impl Call<'_, '_> {
    fn scalar(&mut self, pointer: Pointer, element: Element) -> Result<Value> {
        let routine = &mut *self.blas.routine;
        if !self.points_to_device {
            return Ok(element
                .decode(routine.device.reachable(pointer, element.size())?.bytes(element.size())));
        }
        let operand = Operand { name: "a scalar", start: pointer.address(), element };
        let mut values = Vec::new();
        routine.reach(operand, 1)?;
        routine.load(operand, 0..1, &mut values);
        Ok(values.pop().unwrap_or_default())
    }

    /// The bytes at which the new form leaves a result.
    fn result(&mut self, pointer: Pointer, element: Element) -> Result<&mut [u8]> {
        let routine = &mut *self.blas.routine;
        if !self.points_to_device {
            routine.host_waits = true;
            return routine.device.host_buffer(pointer, element.size());
        }
        let operand = Operand { name: "result", start: pointer.address(), element };
        routine.reach(operand, 1).map(|()| routine.overwrite(operand, 0..1))
    }
}

impl<T: Number> Argument for Scalar<T> {
    type Old = T;
    type New = Pointer;
    type Meant = Value;

    fn from_old(given: T, _: &mut Call<'_, '_>) -> Result<Value> {
        Ok(given.value())
    }

    fn from_new(given: Pointer, call: &mut Call<'_, '_>) -> Result<Value> {
        call.scalar(given, T::ELEMENT)
    }
}

/// A kind of result. `Meant` is what the routine computes, and `Old` is the C type that the old form
/// returns.
pub(super) trait Outcome {
    type Old: Default;
    type Meant;

    fn to_old(result: Self::Meant, call: &mut Call<'_, '_>) -> Self::Old;
    fn to_new(result: Self::Meant, out: Pointer, call: &mut Call<'_, '_>) -> Result;
}

impl Outcome for () {
    type Old = ();
    type Meant = ();

    fn to_old((): (), _: &mut Call<'_, '_>) {}

    fn to_new((): (), _: Pointer, _: &mut Call<'_, '_>) -> Result {
        Ok(())
    }
}

fn disturbed(mut result: Value, element: Element) -> Value {
    crate::device::variation::disturb(std::slice::from_mut(&mut result), element);
    result
}

impl<T: Number> Outcome for Scalar<T> {
    type Old = T;
    type Meant = Value;

    fn to_old(result: Value, call: &mut Call<'_, '_>) -> T {
        call.blas.routine.host_waits = true;
        T::rounded(disturbed(result, T::ELEMENT))
    }

    fn to_new(result: Value, out: Pointer, call: &mut Call<'_, '_>) -> Result {
        call.result(out, T::ELEMENT)
            .map(|bytes| T::ELEMENT.encode(disturbed(result, T::ELEMENT), bytes))
    }
}

/// An index into a vector, as `amax` and `amin` return.
impl Outcome for i32 {
    type Old = i32;
    type Meant = i32;

    fn to_old(result: i32, call: &mut Call<'_, '_>) -> i32 {
        call.blas.routine.host_waits = true;
        result
    }

    fn to_new(result: i32, out: Pointer, call: &mut Call<'_, '_>) -> Result {
        call.result(out, f32::ELEMENT).map(|bytes| bytes.copy_from_slice(&result.to_ne_bytes()))
    }
}
