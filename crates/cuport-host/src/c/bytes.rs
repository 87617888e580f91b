//! What C's library takes as `void *` or `char *`: a reference, a slice or a checked pointer.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::borrow::Cow;
use std::ffi::CStr;
use std::ptr::NonNull;
use std::slice;

use cuport_device::__private::{copy_frozen, zeroed};
use cuport_device::Flat;
use cuport_kernel::{Local, Ptr};

use super::caller::Address;
use super::memory::cells;

/// Memory that is read, from some place to the end of its array.
pub trait Source {
    /// How many bytes there are, or `usize::MAX` in the memory of a library's caller.
    fn size(&self) -> usize;
    /// Fills `to` with the bytes from `offset` on. It panics if there are too few.
    fn read(&self, offset: usize, to: &mut [u8]);

    /// Its address, if it is a checked pointer.
    fn address(&self) -> Option<u64> {
        None
    }

    /// Whether it is a null pointer, or a slice that stands for one.
    fn is_null(&self) -> bool {
        self.address().map_or_else(|| self.size() == 0, |address| address == 0)
    }

    /// The first `count` bytes.
    #[track_caller]
    fn bytes(&self, count: usize) -> Vec<u8> {
        if count == 0 {
            return Vec::new();
        }
        check_size(self.size(), 0, count);
        let mut all = vec![0; count];
        self.read(0, &mut all);
        all
    }

    /// The bytes before the first zero, but no more than `most`.
    #[track_caller]
    fn text_within(&self, most: usize) -> Vec<u8> {
        let (size, mut text) = (self.size().min(most), Vec::new());
        while text.len() < size {
            let start = text.len();
            // The end of a caller's array is not known, so nothing may be read beyond the zero.
            text.resize(
                if self.size() == usize::MAX { start + 1 } else { size.min(2 * start + 64) },
                0,
            );
            self.read(start, &mut text[start..]);
            if let Some(end) = text[start..].iter().position(|&byte| byte == 0) {
                text.truncate(start + end);
                return text;
            }
        }
        assert!(size == most, "a string is null, or does not end within its array");
        text
    }

    /// The bytes before the first zero.
    #[track_caller]
    fn text(&self) -> Vec<u8> {
        self.text_within(usize::MAX)
    }

    /// The same, without a copy if it is a literal.
    #[doc(hidden)]
    #[track_caller]
    fn borrowed_text(&self) -> Cow<'_, [u8]> {
        self.text().into()
    }
}

/// Memory that is written.
pub trait Target: Source {
    /// Overwrites the bytes from `offset` on. It panics if there are too few.
    fn write(&mut self, offset: usize, bytes: &[u8]);

    /// Writes `text` and a zero.
    #[track_caller]
    fn write_text(&mut self, offset: usize, text: &[u8]) {
        check_size(self.size(), offset, text.len() + 1);
        self.write(offset, text);
        self.write(offset + text.len(), &[0]);
    }
}

#[inline]
#[track_caller]
pub(crate) fn check_size(size: usize, offset: usize, count: usize) {
    assert!(
        offset <= size && count <= size - offset,
        "{count} bytes at the offset {offset} run past the end of an array of {size} bytes"
    );
}

/// The `size` bytes at `start` have to be valid to read.
#[inline]
#[track_caller]
unsafe fn read_at(start: usize, size: usize, offset: usize, to: &mut [u8]) {
    check_size(size, offset, to.len());
    // SAFETY: the bytes are inside, and `to` is borrowed alone.
    unsafe { copy_frozen(start + offset, to.as_mut_ptr().expose_provenance(), to.len()) };
}

/// The `size` bytes at `start` have to be valid to write with any value, and must not overlap `bytes`.
#[inline]
#[track_caller]
unsafe fn write_at(start: usize, size: usize, offset: usize, bytes: &[u8]) {
    check_size(size, offset, bytes.len());
    // SAFETY: the bytes are inside, and the rest is the caller's promise.
    unsafe { copy_frozen(bytes.as_ptr().expose_provenance(), start + offset, bytes.len()) };
}

macro_rules! references {
    ($($type:ty),*; $($mutable:ty),*) => {
        $(impl<T: Flat> Source for $type {
            fn size(&self) -> usize {
                size_of_val(&**self)
            }

            #[track_caller]
            fn read(&self, offset: usize, to: &mut [u8]) {
                // SAFETY: the reference covers these bytes.
                unsafe { read_at((&raw const **self).expose_provenance(), self.size(), offset, to) };
            }
        })*
        $(impl<T: Flat> Target for $mutable {
            #[track_caller]
            fn write(&mut self, offset: usize, bytes: &[u8]) {
                let size = self.size();
                // SAFETY: the reference has these bytes alone, and any bytes are a `T`.
                unsafe { write_at((&raw mut **self).expose_provenance(), size, offset, bytes) };
            }
        })*
    };
}

references!(&T, &[T], &mut T, &mut [T]; &mut T, &mut [T]);

impl Source for &CStr {
    fn size(&self) -> usize {
        self.count_bytes() + 1
    }

    fn borrowed_text(&self) -> Cow<'_, [u8]> {
        self.to_bytes().into()
    }

    #[track_caller]
    fn read(&self, offset: usize, to: &mut [u8]) {
        Source::read(&self.to_bytes_with_nul(), offset, to);
    }
}

/// A slice of cells in the heap.
#[derive(Clone, Copy)]
pub struct Cells<'a, T: Flat>(pub &'a [Local<T>]);

impl<T: Flat> std::fmt::Debug for Cells<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} cells", self.0.len())
    }
}

impl<T: Flat> Source for Cells<'_, T> {
    fn size(&self) -> usize {
        size_of_val(self.0)
    }

    #[track_caller]
    fn read(&self, offset: usize, to: &mut [u8]) {
        // SAFETY: the cells are this thread's.
        unsafe { read_at(self.0.as_ptr().expose_provenance(), self.size(), offset, to) };
    }
}

impl<T: Flat> Target for Cells<'_, T> {
    #[track_caller]
    fn write(&mut self, offset: usize, bytes: &[u8]) {
        // SAFETY: the cells are this thread's, any bytes are a `T`, and no `&[u8]` ever covers a cell.
        unsafe { write_at(self.0.as_ptr().expose_provenance(), self.size(), offset, bytes) };
    }
}

/// The cells that an access of `count` bytes at `offset` lies in, and its offset in those.
#[track_caller]
fn reached<T>(pointer: Ptr<T>, offset: usize, count: usize) -> (Cells<'static, u8>, usize) {
    match Address::of(pointer) {
        Some(address) => (Cells(address.cells(offset, count)), 0),
        None => (Cells(cells(pointer)), offset),
    }
}

impl<T> Source for Ptr<T> {
    #[track_caller]
    fn size(&self) -> usize {
        match Address::of(*self) {
            Some(_) => usize::MAX,
            None if Ptr::is_null(*self) => 0,
            None => cells(*self).len(),
        }
    }

    fn address(&self) -> Option<u64> {
        Some(Ptr::address(*self))
    }

    #[track_caller]
    fn read(&self, offset: usize, to: &mut [u8]) {
        let (cells, offset) = reached(*self, offset, to.len());
        cells.read(offset, to);
    }
}

impl<T> Target for Ptr<T> {
    #[track_caller]
    fn write(&mut self, offset: usize, bytes: &[u8]) {
        if !bytes.is_empty() {
            let (mut cells, offset) = reached(*self, offset, bytes.len());
            cells.write(offset, bytes);
        }
    }
}

/// New cells that are never freed, aligned as by `malloc`. The system maps their pages only when they are used.
pub(super) fn zeroed_cells(count: usize) -> Option<&'static [Local<u8>]> {
    let layout = Layout::from_size_align(count.max(1), 16).ok()?;
    // SAFETY: the size is not zero. The bytes are initialised, and nothing else leads to them.
    unsafe {
        Some(slice::from_raw_parts(
            NonNull::new(alloc::alloc_zeroed(layout))?.as_ptr().cast(),
            count,
        ))
    }
}

/// A string literal as the array that it is in C.
pub const fn chars(text: &CStr) -> &[i8] {
    // SAFETY: these are the string's bytes with its zero.
    unsafe { slice::from_raw_parts(text.as_ptr().cast(), text.count_bytes() + 1) }
}

pub(crate) fn bytes_of<T: Flat>(values: &[T]) -> Vec<u8> {
    Source::bytes(&values, size_of_val(values))
}

/// The first `count` values in `source`.
#[track_caller]
pub(crate) fn values_of<T: Flat>(source: &(impl Source + ?Sized), count: usize) -> Vec<T> {
    let mut values = vec![zeroed::<T>(); count];
    Target::write(&mut &mut values[..], 0, &source.bytes(count * size_of::<T>()));
    values
}

/// The bytes of `value` as another type of the same size, such as a kernel's form of the same struct.
pub fn reinterpreted<T: Flat, U: Flat>(value: T) -> U {
    const { assert!(size_of::<T>() == size_of::<U>(), "the two types differ in size") };
    values_of(&&value, 1)[0]
}
