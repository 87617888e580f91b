//! The deep copy, for values that own other data through a `Vec`, a `Box` or an `Option`.
//!
//! A value's inner arrays are sent before the value itself, so their addresses are known when the
//! value's pointers are written. The value and all that it owns thus form one stream of bytes,
//! which is read back in the same order.
#![allow(unsafe_code)] // Only for implementing the trait.

use std::{array, slice};

use cuport_kernel::Stored;

use super::flat::send_flat;
use super::{Receiver, Role, Sender};
use crate::error::{Error, Result};
use crate::host_memory::Bytes;
use crate::{CType, Flat};

/// A type that can be copied to the device, with all that it owns, and back. Derive it.
///
/// # Safety
///
/// Only the derives may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied to the device",
    note = "a pointer or a reference inside would still lead to the host",
    note = "hold the data in a `Vec` or a `Box`, in a struct with `#[derive(DeepCopy)]`"
)]
pub unsafe trait DeepCopy: Stored + Sync {
    /// The C type that a kernel sees.
    type Raw: CType;
    /// The C type that a kernel sees for an `Option<Self>`.
    #[doc(hidden)]
    type Optional: CType;
    /// Whether the type is `Flat`.
    #[doc(hidden)]
    const IS_FLAT: bool = false;

    /// Sends the arrays that `self` owns, and writes `self` as a `Raw` at the start of `out`. The
    /// caller has zeroed `out`.
    #[doc(hidden)]
    fn send(&self, sender: &mut Sender<'_>, out: &mut Bytes) -> Result<()>;

    /// Builds a value by receiving the arrays that it owns. The numbers in the value itself stay
    /// zero until `assign` sets them.
    #[doc(hidden)]
    fn receive(receiver: &mut Receiver<'_>) -> Result<Self>;

    /// Copies the numbers in the value itself from the `Raw` at the start of `bytes`. The pointers
    /// and counts in `bytes` are ignored.
    #[doc(hidden)]
    fn assign(&mut self, _bytes: &[u8]) {}
}

macro_rules! pointer {
    ($type:ty, $elements:expr, $from_vector:expr) => {
        // SAFETY: on the device, the type is one pointer to its elements.
        unsafe impl<T: DeepCopy> DeepCopy for $type {
            type Raw = *mut T::Raw;
            type Optional = Self::Raw;

            fn send(&self, sender: &mut Sender<'_>, out: &mut Bytes) -> Result<()> {
                sender
                    .array::<T>(Role::Inner, $elements(self))
                    .map(|address| send_flat(&address, out))
            }

            fn receive(receiver: &mut Receiver<'_>) -> Result<Self> {
                $from_vector(receiver)
            }
        }
    };
}

pointer!(Vec<T>, Vec::as_slice, |receiver| Receiver::array(receiver, Role::Inner));
pointer!(Box<[T]>, Box::as_ref, |receiver| Receiver::array(receiver, Role::Inner).map(Vec::into));
pointer!(Box<T>, slice::from_ref, |receiver| Receiver::one(receiver, Role::Inner).map(Box::new));

// SAFETY: on the device, an `Option` is one pointer, which stays null for `None`.
unsafe impl<T: DeepCopy> DeepCopy for Option<T> {
    type Raw = T::Optional;
    type Optional = *mut Self::Raw;

    fn send(&self, sender: &mut Sender<'_>, out: &mut Bytes) -> Result<()> {
        sender.note(self.is_some().into());
        match self {
            Some(pointer) if T::IS_POINTER => pointer.send(sender, out),
            Some(value) => sender
                .array(Role::Inner, slice::from_ref(value))
                .map(|address| send_flat(&address, out)),
            None => Ok(()),
        }
    }

    fn receive(receiver: &mut Receiver<'_>) -> Result<Self> {
        let is_some = receiver.noted() != 0;
        is_some
            .then(|| if T::IS_POINTER { T::receive(receiver) } else { receiver.one(Role::Inner) })
            .transpose()
    }
}

// SAFETY: an array's elements lie one after another, on the device too.
unsafe impl<T: DeepCopy, const N: usize> DeepCopy for [T; N] {
    type Raw = [T::Raw; N];
    type Optional = *mut Self::Raw;
    const IS_FLAT: bool = T::IS_FLAT;

    fn send(&self, sender: &mut Sender<'_>, out: &mut Bytes) -> Result<()> {
        self.iter()
            .enumerate()
            .try_for_each(|(i, item)| item.send(sender, &mut out[i * size_of::<T::Raw>()..]))
    }

    fn receive(receiver: &mut Receiver<'_>) -> Result<Self> {
        let mut error = None;
        let items: [Option<T>; N] = array::from_fn(|_| {
            error.is_none().then(|| T::receive(receiver))?.map_err(|cause| error = Some(cause)).ok()
        });
        error.map_or_else(|| Ok(items.map(|item| item.expect("there was no error"))), Err)
    }

    fn assign(&mut self, bytes: &[u8]) {
        self.iter_mut()
            .enumerate()
            .for_each(|(i, item)| item.assign(&bytes[i * size_of::<T::Raw>()..]));
    }
}

// SAFETY: on the device, a `bool` is one byte, which is read back as a `u8` and never as a `bool`.
unsafe impl DeepCopy for bool {
    type Raw = Self;
    type Optional = *mut Self;

    fn send(&self, _: &mut Sender<'_>, out: &mut Bytes) -> Result<()> {
        send_flat(&u8::from(*self), out);
        Ok(())
    }

    fn receive(_: &mut Receiver<'_>) -> Result<Self> {
        Ok(false)
    }

    fn assign(&mut self, bytes: &[u8]) {
        *self = bytes[0] != 0;
    }
}

/// Implemented if a field whose type on the device is `Self` fits a field of type `C` in the C struct.
#[diagnostic::on_unimplemented(
    message = "this field is a `{Self}` on the device, but the C struct has a `{C}`",
    note = "give it the type that the header declares; a `Vec<T>` or a `Box<T>` stands for a `T *`"
)]
pub trait Matches<C> {}

#[diagnostic::do_not_recommend]
impl<T> Matches<T> for T {}
#[diagnostic::do_not_recommend]
impl<T> Matches<*const T> for *mut T {}

/// Sends a field of the C struct `S`. The unused function tells the compiler the C field's type
/// `C`, which the Rust field has to match.
pub fn send_field<F: DeepCopy<Raw: Matches<C>>, S, C>(
    field: &F,
    _: fn(&S) -> *const C,
    offset: usize,
    sender: &mut Sender<'_>,
    out: &mut Bytes,
) -> Result<()> {
    field.send(sender, &mut out[offset..])
}

/// A field that has a length, and so can be marked `#[device(len = ...)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no length for `#[device(len = ...)]` to send"
)]
pub trait Counted {
    /// The number of elements.
    fn count(&self) -> usize;
}

impl<T> Counted for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }
}

impl<T> Counted for Box<[T]> {
    fn count(&self) -> usize {
        self.len()
    }
}

impl<T: Counted> Counted for Option<T> {
    fn count(&self) -> usize {
        self.as_ref().map_or(0, T::count)
    }
}

/// Writes the length of `array` into the count field at `offset` of the C struct `S`. Several
/// arrays may share one count: `first` is the first of them, and `array` has to be as long.
pub fn send_count<S, C: Flat + TryFrom<usize>>(
    label: &str,
    array: &impl Counted,
    first: &impl Counted,
    _: fn(&S) -> *const C,
    offset: usize,
    out: &mut Bytes,
) -> Result<()> {
    let invalid = |problem: String| {
        Error::Invalid(format!("`{label}` has {} elements, {problem}", array.count()))
    };
    if array.count() != first.count() {
        return Err(invalid(format!("but shares its count with an array of {}", first.count())));
    }
    let count = C::try_from(array.count())
        .map_err(|_| invalid(format!("too many for its count, a C `{}`", C::NAME.0)))?;
    send_flat(&count, &mut out[offset..]);
    Ok(())
}
