//! Memory that several threads can reach.
#![allow(unsafe_code)]

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::{ptr, slice};

use crate::machine::{self, Memory};
use crate::{Cursor, Offset, Plain, Stored};

/// One value in memory that other threads can reach too. It is read and written by value.
///
/// A cell of an array, a `Vec` or a `Box<[T]>` is also a slice of cells, and a cell of a struct has
/// a cell for each field: `tile[y][x].set(0.0)`, `rows[r].arr[i].get()`.
#[repr(transparent)]
pub struct Cell<T: Stored, S: Space>(
    UnsafeCell<MaybeUninit<T::InMemory>>,
    PhantomData<*mut (T, S)>,
);

/// A cell in the device's memory. The host passes an array of them by `&mut`.
pub type Global<T> = Cell<T, spaces::Global>;
/// A cell in a block's shared memory; see [`shared!`](crate::shared!).
pub type Shared<T> = Cell<T, spaces::Shared>;
/// A cell that cannot be written, for reading a `DeepCopy` struct that the host passes by `&`.
pub type ReadOnly<T> = Cell<T, spaces::ReadOnly>;
/// A cell in a thread's own memory, for a variable that is changed through several references.
pub type Local<T> = Cell<T, spaces::Local>;
/// A [`Global`], [`Shared`] or [`Local`] cell, where only the running kernel knows which.
pub type Anywhere<T> = Cell<T, spaces::Anywhere>;

/// The kind of memory that a cell is in. A function that is generic over `Space` takes all cells alike.
pub trait Space: spaces::Reached {}

/// The [`Space`] of any cell but a [`ReadOnly`] one.
#[diagnostic::on_unimplemented(
    message = "this cell cannot be written",
    note = "declare the kernel's parameter with `Global<T>`"
)]
pub trait Writable: Space {}

/// No other crate can name the items of this module, so none can implement `Space` or `Writable`.
mod spaces {
    use crate::machine::{AnyMemory, GlobalMemory, Memory, OwnMemory, SharedMemory};

    pub trait Reached: 'static {
        type Memory: Memory;
    }

    macro_rules! spaces {
        ($($name:ident: $memory:ty),*) => {$(
            pub enum $name {}

            impl Reached for $name {
                type Memory = $memory;
            }

            impl super::Space for $name {}
        )*};
    }

    spaces!(Global: GlobalMemory, Shared: SharedMemory, ReadOnly: GlobalMemory, Local: OwnMemory, Anywhere: AnyMemory);
    impl super::Writable for Local {}
    impl super::Writable for Anywhere {}
    impl super::Writable for Global {}
    impl super::Writable for Shared {}
}

impl<T: Stored, S: Space> Cell<T, S> {
    /// The cell's address. Nothing reads or writes through a reference to a cell; only `machine`
    /// does, by this address.
    #[inline(always)]
    pub(crate) fn address(&self) -> usize {
        ptr::from_ref(self).expose_provenance()
    }

    /// # Safety
    ///
    /// For all of `'a`, there are `length` aligned values at `address` in the space `S`, and they
    /// are accessed only through cells.
    #[inline(always)]
    pub(crate) unsafe fn slice<'a>(address: usize, length: usize) -> &'a [Self] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(address), length) }
    }

    /// # Safety
    ///
    /// As for [`slice`](Self::slice), with one value.
    #[inline(always)]
    pub(crate) unsafe fn at<'a>(address: usize) -> &'a Self {
        // SAFETY: the caller's promise.
        unsafe { &*ptr::with_exposed_provenance(address) }
    }
}

impl<T: Plain> Local<T> {
    /// A cell with this value.
    #[inline(always)]
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(MaybeUninit::new(value)), PhantomData)
    }
}

/// The same cells, with a type that does not say in which memory they are.
#[inline(always)]
pub fn anywhere<T: Plain, S: Writable>(cells: &[Cell<T, S>]) -> &[Anywhere<T>] {
    // SAFETY: these are the same cells, and the tag says how to reach them.
    unsafe { Cell::slice(cells.as_ptr().expose_provenance() | S::Memory::TAG, cells.len()) }
}

impl<T: Plain, S: Space> Cell<T, S> {
    /// The cell of the `U` that lies `bytes` into this one, as the member of a union does. It panics
    /// unless that is aligned and inside.
    #[inline(always)]
    #[track_caller]
    pub fn part<U: Plain>(&self, bytes: impl Offset) -> &Cell<U, S> {
        Cursor::of(self).part::<U>(bytes).element()
    }

    /// Reads the value, in pieces as wide as its alignment, up to 16 bytes.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self) -> T {
        machine::here();
        // SAFETY: this is the address of a cell.
        unsafe { machine::load::<T, <S::Memory as Memory>::Unordered>(self.address()) }
    }
}

impl<T: Plain, S: Writable> Cell<T, S> {
    /// As [`anywhere`], for one cell.
    #[inline(always)]
    pub fn anywhere(&self) -> &Anywhere<T> {
        &anywhere(slice::from_ref(self))[0]
    }

    /// Writes the value, in pieces as wide as its alignment, up to 16 bytes.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, value: T) {
        machine::here();
        // SAFETY: this is the address of a writable cell.
        unsafe { machine::store::<T, <S::Memory as Memory>::Unordered>(self.address(), value) }
    }

    /// Reads the value and writes what `change` makes of it. This is not atomic: another thread can
    /// write between the two steps.
    #[inline(always)]
    #[track_caller]
    pub fn update(&self, change: impl FnOnce(T) -> T) {
        self.set(change(self.get()));
    }
}

impl<S: Space> Cell<bool, S> {
    #[inline(always)]
    fn byte(&self) -> &Cell<u8, S> {
        // SAFETY: a `bool` is stored as a `u8`.
        unsafe { Cell::at(self.address()) }
    }

    /// Reads the value.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self) -> bool {
        self.byte().get() != 0
    }
}

impl<S: Writable> Cell<bool, S> {
    /// Writes the value.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, value: bool) {
        self.byte().set(value.into());
    }
}
