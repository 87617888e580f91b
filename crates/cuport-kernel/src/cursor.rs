//! A place in an array, which moves as a pointer in C does.
#![allow(unsafe_code)]

use core::cmp::Ordering;
use core::marker::PhantomData;
use core::ops::{Add, AddAssign, Deref, Index, Sub, SubAssign};
use core::{ptr, slice};

use crate::{Cell, Plain, Space, machine};

/// A slice and a place in it. The place may lie outside the slice, but using it there panics.
///
/// ```
/// # use cuport_kernel::Cursor;
/// let mut row = Cursor::new(&[1, 2, 3, 4]) - 1;
/// row += 3;
/// assert_eq!((*row, row[-1]), (3, 2));
/// ```
pub struct Cursor<'a, E> {
    start: *const u8,
    size: usize,
    /// An element fits at each place below this that the cursor can reach.
    limit: usize,
    /// The place, in bytes from the start. Its address is always aligned for `E`.
    at: isize,
    slice: PhantomData<&'a [E]>,
}

/// An integer by which a [`Cursor`] or a [`Ptr`](crate::Ptr) can move.
pub trait Offset: Copy {
    #[doc(hidden)]
    fn cuport_count(self) -> isize;
}

macro_rules! offsets {
    ($($type:ty),*) => {$(
        impl Offset for $type {
            #[inline(always)]
            fn cuport_count(self) -> isize {
                self as isize
            }
        }
    )*};
}

offsets!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize);

/// Plain data, or a cell of it: what can be viewed as another type.
pub trait Element: sealed::Element {}

mod sealed {
    pub trait Element {
        /// The same kind of element, with a `U` in it.
        type Of<U: crate::Plain>;
        /// Whether some of its bytes may be uninitialised.
        const HAS_GAPS: bool;
        /// Whether it is a cell of a value with padding.
        const HOLDS_GAPS: bool = false;
    }
}

impl<T: Plain> Element for T {}
impl<T: Plain> sealed::Element for T {
    type Of<U: Plain> = U;
    const HAS_GAPS: bool = T::HAS_PADDING;
}

impl<T: Plain, S: Space> Element for Cell<T, S> {}
impl<T: Plain, S: Space> sealed::Element for Cell<T, S> {
    type Of<U: Plain> = Cell<U, S>;
    const HAS_GAPS: bool = false;
    const HOLDS_GAPS: bool = T::HAS_PADDING;
}

/// The number of places at which an `E` fits into `size` bytes.
#[inline(always)]
const fn fitting<E>(size: usize) -> usize {
    (size + 1).saturating_sub(size_of::<E>())
}

/// Panics as an index outside a slice does.
#[inline(always)]
#[track_caller]
pub(crate) fn out_of_bounds(length: usize, index: isize) -> ! {
    let () = [(); usize::MAX][..length][index as usize];
    panic!("a place lies partly outside its array")
}

impl<'a, E> Cursor<'a, E> {
    /// The start of `slice`.
    #[inline(always)]
    pub const fn new(slice: &'a [E]) -> Self {
        const { assert!(size_of::<E>() > 0, "a cursor needs a type that has a size") };
        let size = size_of_val(slice);
        // Even if the place wraps around, it stays a multiple of a size that is a power of two.
        let limit = if size_of::<E>().is_power_of_two() { size } else { fitting::<E>(size) };
        Self { start: slice.as_ptr().cast(), size, limit, at: 0, slice: PhantomData }
    }

    /// The place of one value.
    #[inline(always)]
    pub const fn of(value: &'a E) -> Self {
        Self::new(slice::from_ref(value))
    }

    /// Whether the slice is empty, as that of the default is.
    #[inline(always)]
    pub const fn is_null(self) -> bool {
        self.size == 0
    }

    /// The address of the place, from which only its alignment and its distance to others can be told.
    #[inline(always)]
    pub fn address(self) -> u64 {
        if self.is_null() {
            self.at as u64
        } else {
            self.start.addr().wrapping_add_signed(self.at) as u64
        }
    }

    /// The number of elements from `origin` to this place.
    #[inline(always)]
    pub fn offset_from(self, origin: Self) -> i64 {
        self.address().wrapping_sub(origin.address()) as i64 / size_of::<E>() as i64
    }

    /// The element at the place. `*cursor` is the same, but borrows the cursor.
    #[inline(always)]
    #[track_caller]
    pub fn element(self) -> &'a E {
        if self.at as usize >= self.limit {
            out_of_bounds(self.size / size_of::<E>(), self.at / size_of::<E>() as isize);
        }
        // SAFETY: the element is aligned and lies within the slice. If its type is not the slice's,
        // `part` has made sure that those bytes can be viewed as it.
        unsafe { &*self.start.offset(self.at).cast() }
    }
}

impl<'a, E: Element> Cursor<'a, E> {
    /// The address of the slice, whose cells may now be read as any type.
    #[inline(always)]
    pub(crate) fn ready_for_cast(self) -> usize {
        let address = self.start.expose_provenance();
        if const { E::HOLDS_GAPS } {
            machine::initialise(address);
        }
        address
    }

    /// The place that lies `bytes` further on, as that of a `U`. It panics unless that is aligned.
    /// Plain data must have no padding.
    #[inline(always)]
    #[track_caller]
    pub fn part<U: Plain>(self, bytes: impl Offset) -> Cursor<'a, E::Of<U>> {
        const {
            assert!(!E::HAS_GAPS, "the bytes of a type with padding cannot be read as another type")
        };
        const { assert!(size_of::<U>() > 0, "a cursor needs a type that has a size") };
        if const { E::HOLDS_GAPS } {
            self.ready_for_cast();
        }
        let at = self.at.wrapping_add(bytes.cuport_count());
        let start =
            if self.is_null() { ptr::without_provenance(align_of::<U>()) } else { self.start };
        assert!(
            start.addr().wrapping_add_signed(at).is_multiple_of(align_of::<U>()),
            "a place is not aligned for the type that it is cast to"
        );
        Cursor {
            start,
            size: self.size,
            limit: fitting::<E::Of<U>>(self.size),
            at,
            slice: PhantomData,
        }
    }

    /// The same place, as that of a `U`.
    #[inline(always)]
    #[track_caller]
    pub fn cast<U: Plain>(self) -> Cursor<'a, E::Of<U>> {
        self.part(0)
    }
}

impl<E> Clone for Cursor<'_, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Cursor<'_, E> {}

impl<E> Default for Cursor<'_, E> {
    #[inline(always)]
    fn default() -> Self {
        Self::new(&[])
    }
}

impl<E> Deref for Cursor<'_, E> {
    type Target = E;

    #[inline(always)]
    #[track_caller]
    fn deref(&self) -> &E {
        self.element()
    }
}

impl<E, I: Offset> Index<I> for Cursor<'_, E> {
    type Output = E;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &E {
        (*self + index).element()
    }
}

macro_rules! moves {
    ($($Trait:ident $method:ident $Assign:ident $assign:ident $wrapping:ident;)*) => {$(
        impl<E, I: Offset> $Trait<I> for Cursor<'_, E> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, count: I) -> Self {
                let bytes = count.cuport_count().wrapping_mul(size_of::<E>() as isize);
                Self { at: self.at.$wrapping(bytes), ..self }
            }
        }

        impl<E, I: Offset> $Assign<I> for Cursor<'_, E> {
            #[inline(always)]
            fn $assign(&mut self, count: I) {
                *self = $Trait::$method(*self, count);
            }
        }
    )*};
}

moves! {
    Add add AddAssign add_assign wrapping_add;
    Sub sub SubAssign sub_assign wrapping_sub;
}

impl<E> PartialEq for Cursor<'_, E> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl<E> PartialOrd for Cursor<'_, E> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some((self.address().wrapping_sub(other.address()) as i64).cmp(&0))
    }
}
