//! Casts of slices, for wider loads and stores, and reads with cache hints. A cast checks the
//! alignment once for the whole slice.
#![allow(unsafe_code)]

use core::{ptr, slice};

use crate::{Cell, Cursor, Offset, Plain, Space, machine};

/// The number of whole values of `U` that fit into `bytes` bytes, or `None` if `address` is not
/// aligned for `U`.
#[inline(always)]
fn fitting<U>(address: usize, bytes: usize) -> Option<usize> {
    const { assert!(size_of::<U>() > 0, "a cast needs a type that has a size") };
    address.is_multiple_of(align_of::<U>()).then_some(bytes / size_of::<U>())
}

#[inline(always)]
fn assert_no_padding<T: Plain>(_: &[T]) {
    const { assert!(!T::HAS_PADDING, "the bytes of a type with padding cannot be read as another type") };
}

/// Views `values` as values of another type, such as `float4` for 16-byte loads. It returns `None`
/// if the slice is not aligned for that type. Bytes that fill no whole value are left out. The type
/// of `values` must have no padding.
#[inline(always)]
pub fn cast<U: Plain>(values: &[impl Plain]) -> Option<&[U]> {
    assert_no_padding(values);
    let length = fitting::<U>(values.as_ptr().addr(), size_of_val(values))?;
    // SAFETY: the bytes are initialised, aligned and enough, and any bytes are a `U`.
    Some(unsafe { slice::from_raw_parts(values.as_ptr().cast(), length) })
}

/// As [`cast`], for a thread's own values. Neither type may have padding.
#[inline(always)]
pub fn cast_mut<U: Plain>(values: &mut [impl Plain]) -> Option<&mut [U]> {
    assert_no_padding(values);
    assert_no_padding::<U>(&[]);
    let length = fitting::<U>(values.as_ptr().addr(), size_of_val(values))?;
    // SAFETY: the bytes are aligned for `U` and hold `length` values. Neither type has padding, so
    // the bytes stay initialised, and any bytes are a value of either type.
    Some(unsafe { slice::from_raw_parts_mut(values.as_mut_ptr().cast(), length) })
}

/// As [`cast`], for cells.
#[inline(always)]
pub fn cast_cells<U: Plain, S: Space>(cells: &[Cell<impl Plain, S>]) -> Option<&[Cell<U, S>]> {
    let address = Cursor::new(cells).ready_for_cast();
    let length = fitting::<U>(address, size_of_val(cells))?;
    // SAFETY: the bytes are aligned and enough, and any bytes are a value of either type.
    Some(unsafe { Cell::slice(address, length) })
}

/// Plain data whose bytes are used as another type, as by the members of a union. Each method panics
/// unless the part is aligned and inside. Types with padding do not compile.
pub trait Reinterpret {
    /// The `U` that lies `bytes` into the value.
    fn part<U: Plain>(&self, bytes: impl Offset) -> &U;
    /// The same, for writing.
    fn part_mut<U: Plain>(&mut self, bytes: impl Offset) -> &mut U;
}

impl<T: Plain> Reinterpret for [T] {
    #[inline(always)]
    #[track_caller]
    fn part<U: Plain>(&self, bytes: impl Offset) -> &U {
        Cursor::new(self).part::<U>(bytes).element()
    }

    #[inline(always)]
    #[track_caller]
    fn part_mut<U: Plain>(&mut self, bytes: impl Offset) -> &mut U {
        assert_no_padding::<U>(&[]);
        let at = ptr::from_ref(self.part::<U>(bytes)).addr() - self.as_ptr().addr();
        // SAFETY: `part` has checked the place. Neither type has padding, so all bytes stay initialised.
        unsafe { &mut *self.as_mut_ptr().byte_add(at).cast() }
    }
}

impl<T: Plain> Reinterpret for T {
    #[inline(always)]
    #[track_caller]
    fn part<U: Plain>(&self, bytes: impl Offset) -> &U {
        slice::from_ref(self).part(bytes)
    }

    #[inline(always)]
    #[track_caller]
    fn part_mut<U: Plain>(&mut self, bytes: impl Offset) -> &mut U {
        slice::from_mut(self).part_mut(bytes)
    }
}

/// `memcpy`: fills `to` with the bytes of `from`, for instance to take a vector apart in registers.
/// It panics unless their sizes are equal. `T` must have no padding.
#[inline(always)]
#[track_caller]
pub fn copy_bits<T: Plain, U: Plain>(from: &[T], to: &mut [U]) {
    assert_no_padding(from);
    assert!(size_of_val(from) == size_of_val(to), "`copy_bits` needs slices of as many bytes");
    // SAFETY: `from` and `to` do not overlap and are equally large, and any initialised bytes are a `U`.
    unsafe {
        ptr::copy_nonoverlapping(
            from.as_ptr().cast(),
            to.as_mut_ptr().cast::<u8>(),
            size_of_val(from),
        );
    }
}

/// `__ldg`: reads through the read-only cache. Indexing a kernel's `&[T]` mostly does that too.
#[inline(always)]
#[track_caller]
pub fn read_only<T: Plain>(value: &T) -> T {
    machine::read_only(value)
}

/// `__ldcs`: reads a value that will not be read again, so that it pushes nothing else out of the
/// caches.
#[inline(always)]
#[track_caller]
pub fn read_once<T: Plain>(value: &T) -> T {
    machine::read_once(value)
}

/// Starts to fetch the cache line of `value`, into a GPU's L2 cache.
#[inline(always)]
pub fn prefetch<T: Plain>(value: &T) {
    machine::prefetch(value);
}
