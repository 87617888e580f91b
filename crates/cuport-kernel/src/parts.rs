//! How a cell leads to further cells: those of its elements, of its fields, and of what it points to.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::ops::Deref;
use core::ptr;

use crate::data::{Fingerprint, LENGTH, header};
use crate::machine::exported::{Box, Vec};
use crate::reach::Depth;
use crate::{Cell, Space, Stored};

/// A type whose cell leads to further cells.
pub trait Parts: Stored {
    /// A slice of cells, one cell, or a struct of [`Field`]s.
    type Parts<S: Space>: ?Sized;

    /// The cells that `cell` leads to.
    fn cuport_parts<S: Space>(cell: &Cell<Self, S>) -> &Self::Parts<S>;
}

impl<T: Parts, S: Space> Deref for Cell<T, S> {
    type Target = T::Parts<S>;

    #[inline(always)]
    fn deref(&self) -> &T::Parts<S> {
        T::cuport_parts(self)
    }
}

impl<T: Stored, const N: usize> Parts for [T; N] {
    type Parts<S: Space> = [Cell<T, S>];

    #[inline(always)]
    fn cuport_parts<S: Space>(cell: &Cell<Self, S>) -> &[Cell<T, S>] {
        // SAFETY: an array consists of its `N` elements and nothing else.
        unsafe { Cell::slice(cell.address(), N) }
    }
}

/// A struct whose cell has a cell for each field.
///
/// # Safety
///
/// Only the derives may implement it.
pub unsafe trait Fields: Stored {
    /// The offset of each field in a kernel's memory.
    const CUPORT_OFFSETS: &[usize];
}

/// Dereferences to the cell of field number `INDEX` in the `Owner` that lies at this value's own
/// address. A `Field` has no size, so all the `Field`s of a struct have the owner's address, in
/// whatever order the owner's fields lie in memory.
pub struct Field<Owner, T, S, const INDEX: usize>(PhantomData<*mut (Owner, T, S)>);

/// # Safety
///
/// `Struct` has nothing but the [`Field`]s of `T`, each with the right type and index.
#[inline(always)]
pub unsafe fn fields<T: Fields, S: Space, Struct>(cell: &Cell<T, S>) -> &Struct {
    // SAFETY: `Struct` has no size, so the reference covers no memory.
    unsafe { &*ptr::with_exposed_provenance(cell.address()) }
}

impl<Owner: Fields, T: Stored, S: Space, const INDEX: usize> Deref for Field<Owner, T, S, INDEX> {
    type Target = Cell<T, S>;

    #[inline(always)]
    fn deref(&self) -> &Cell<T, S> {
        let offset = const {
            let (offset, needed) = (Owner::CUPORT_OFFSETS[INDEX], align_of::<T::InMemory>());
            assert!(
                offset.is_multiple_of(needed) && align_of::<Owner::InMemory>() >= needed,
                "this field of a packed struct is not aligned; use `get` and `set` on the whole struct"
            );
            offset
        };
        // SAFETY: only `fields` makes a reference to a `Field`, and at the address of a cell of `Owner`.
        unsafe { Cell::at(ptr::from_ref(self).addr() + offset) }
    }
}

/// Reads the address in a cell that holds a pointer. No kernel can write such a cell, because a
/// pointer type is not `Plain`.
#[inline(always)]
fn pointer<P: Stored<InMemory = usize>, S: Space>(cell: &Cell<P, S>) -> usize {
    // SAFETY: `P` is stored as a `usize`.
    unsafe { Cell::<usize, S>::at(cell.address()) }.get()
}

/// # Safety
///
/// `address` is a pointer that the deep copy has written, so it leads to an array with a header
/// before it.
#[inline(always)]
unsafe fn inner_array<'a, T: Stored, S: Space>(address: usize) -> &'a [Cell<T, S>] {
    // SAFETY: the caller's promise.
    let found = unsafe { Cell::<u64, S>::at(address - 8) }.get();
    assert!(
        found & !LENGTH == header::<T>(0),
        "an inner array's type has one layout on the host and another on the GPU; remove the `cfg` from it"
    );
    // SAFETY: the header has the array's length, and its elements are of this type.
    unsafe { Cell::slice(address, (found & LENGTH) as usize) }
}

macro_rules! pointers {
    ($($type:ty => $parts:ty, $pick:expr;)*) => {$(
        // SAFETY: the deep copy stores this type as a pointer.
        unsafe impl<T: Stored> Stored for $type {
            type InMemory = usize;
            type Reached<D: Depth> = D::Pointer<T>;
            const FINGERPRINT: u64 = Fingerprint::of("pointer").0;
            const IS_POINTER: bool = true;
        }

        impl<T: Stored> Parts for $type {
            type Parts<S: Space> = $parts;

            #[inline(always)]
            fn cuport_parts<S: Space>(cell: &Cell<Self, S>) -> &$parts {
                // SAFETY: the deep copy has written the pointer, which is never null.
                &(unsafe { inner_array(pointer(cell)) })[$pick]
            }
        }
    )*};
}

pointers! {
    Vec<T> => [Cell<T, S>], ..;
    Box<[T]> => [Cell<T, S>], ..;
    Box<T> => Cell<T, S>, 0;
}

// SAFETY: the deep copy stores an `Option` as a pointer, which is null for `None`.
unsafe impl<T: Stored> Stored for Option<T> {
    type InMemory = usize;
    type Reached<D: Depth> = D::Pointer<T>;
    const FINGERPRINT: u64 = Fingerprint::of("option").and(T::IS_POINTER as u64).0;
}

impl<T: Stored, S: Space> Cell<Option<T>, S> {
    /// The cell of the value in the `Option`, or `None` if there is no value.
    #[inline(always)]
    pub fn as_ref(&self) -> Option<&Cell<T, S>> {
        match pointer(self) {
            0 => None,
            // SAFETY: an `Option` of a pointer is stored as that pointer itself.
            _ if T::IS_POINTER => Some(unsafe { Cell::at(self.address()) }),
            // SAFETY: the deep copy has written the pointer.
            address => Some(&unsafe { inner_array(address) }[0]),
        }
    }
}
