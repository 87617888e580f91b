//! Checked pointers, for data that holds pointers which a kernel follows or changes.
//!
//! A heap is one array of cells. It starts with a few words of state, its allocations grow up from
//! there, and the table of their places grows down from its end. All of it is reached by checked
//! indices, so wrong words there can only give a wrong number or a panic.
#![allow(unsafe_code)] // Only for the marker traits of `Ptr`.

use core::cmp::Ordering;
use core::fmt;
use core::marker::PhantomData;
use core::ops::{Add, AddAssign, Index, Sub, SubAssign};

use crate::cursor::out_of_bounds;
use crate::data::Fingerprint;
use crate::reach::Depth;
use crate::show::{Format, Show, Writer};
use crate::{Cursor, Global, Offset, Plain, Stored, machine};

/// The layout of a heap, which `cuport-device` and `cuport-replay` share.
pub mod layout {
    /// A pointer has its allocation's number above this many bits, and its offset within them.
    pub const OFFSET_BITS: u32 = 38;
    /// The mask of those bits.
    pub const OFFSET: u64 = (1 << OFFSET_BITS) - 1;
    /// The bytes before the first allocation. The first word has the count of allocations and the
    /// count of their bytes, in the form of a pointer. Word `k` leads to the freed ones of `2^k` bytes.
    pub const STATE_BYTES: u64 = 512;
    /// An allocation's entry in the table has its start and its size. Entry `n` lies `n` of these
    /// before the heap's end.
    pub const ENTRY_BYTES: u64 = 16;
    /// The bit that marks the size of a freed allocation. The rest is the next freed one's number.
    pub const FREED: u64 = 1 << 63;
}

use layout::{ENTRY_BYTES, FREED, OFFSET, OFFSET_BITS, STATE_BYTES};

/// A pointer into a [`Heap`]: the number of an allocation, and an offset. It has the size of a pointer
/// in C, and any bits are a value of it, so it may lie in any memory. The default is null.
#[repr(transparent)]
pub struct Ptr<T>(u64, PhantomData<fn() -> T>);

impl<T> Ptr<T> {
    /// The pointer that leads nowhere.
    pub const NULL: Self = Self::from_bits(0);

    /// The pointer whose [`address`](Self::address) is `bits`.
    #[inline(always)]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits, PhantomData)
    }

    /// Its bits, which count bytes as an address does.
    #[inline(always)]
    pub const fn address(self) -> u64 {
        self.0
    }

    /// Whether it is [`NULL`](Self::NULL).
    #[inline(always)]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }

    /// The same place, as that of a `U`.
    #[inline(always)]
    pub const fn cast<U>(self) -> Ptr<U> {
        Ptr::from_bits(self.0)
    }

    /// The place that lies `bytes` further on, as that of a `U`.
    #[inline(always)]
    pub fn part<U>(self, bytes: impl Offset) -> Ptr<U> {
        Ptr::from_bits(self.0.wrapping_add(bytes.cuport_count() as u64))
    }

    /// The number of elements from `origin` to this place.
    #[inline(always)]
    pub const fn offset_from(self, origin: Self) -> i64 {
        self.0.wrapping_sub(origin.0) as i64 / size_of::<T>() as i64
    }
}

/// The allocations that a launch's pointers lead into. A kernel takes it as `heap: Heap<'_>`.
///
/// `heap[pointer]` is a [`Global`] cell. It panics if the pointer is null, freed, not aligned or
/// outside its allocation.
#[derive(Clone, Copy)]
pub struct Heap<'a>(&'a [Global<u64>]);

impl<'a> Heap<'a> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn new(words: &'a [Global<u64>]) -> Self {
        Self(words)
    }

    #[inline(always)]
    #[track_caller]
    fn entry(self, number: u64) -> [&'a Global<u64>; 2] {
        let at = self.0.len().wrapping_sub(2 * number as usize);
        match self.0.get(at..) {
            Some([start, size, ..]) => [start, size],
            _ => panic!("a pointer is null, or leads into no allocation of the heap"),
        }
    }

    /// The cell that `pointer` leads to. `&heap[pointer]` is the same, but borrows `heap`.
    #[inline(always)]
    #[track_caller]
    pub fn cell<T: Plain>(self, pointer: Ptr<T>) -> &'a Global<T> {
        let [start, size] = self.entry(pointer.0 >> OFFSET_BITS).map(Global::<u64>::get);
        let (offset, each) = (pointer.0 & OFFSET, size_of::<T>() as u64);
        assert!(size & FREED == 0, "a pointer leads into an allocation that has been freed");
        if offset + each > size {
            out_of_bounds((size / each) as usize, (offset / each) as isize);
        }
        Cursor::new(self.0).part::<T>((start & OFFSET) + offset).element()
    }

    /// `malloc`: room for `bytes` bytes, or null if the heap is full. It outlasts the launch.
    #[track_caller]
    pub fn malloc(self, bytes: u64) -> Ptr<u8> {
        let capacity = size_of_val(self.0) as u64;
        if bytes > capacity {
            return Ptr::NULL;
        }
        let room = bytes.max(16).next_power_of_two();
        let number = self.reuse(room.ilog2()).or_else(|| {
            let fits = |state: u64| {
                STATE_BYTES + (state & OFFSET) + ENTRY_BYTES * (state >> OFFSET_BITS) <= capacity
            };
            let step = (1 << OFFSET_BITS) + room;
            fits(self.0[0].load_relaxed().checked_add(step)?).then_some(())?;
            let before = self.0[0].atomic_add(step);
            let number = Some(before.checked_add(step)?).filter(|&it| fits(it))? >> OFFSET_BITS;
            let class = u64::from(room.ilog2()) << OFFSET_BITS;
            self.entry(number)[0].set(class + STATE_BYTES + (before & OFFSET));
            Some(number)
        });
        number.inspect(|&number| self.entry(number)[1].store_relaxed(bytes));
        Ptr::from_bits(number.unwrap_or(0) << OFFSET_BITS)
    }

    /// Takes a freed allocation of `2^class` bytes. A list's word has the number of its first one, and
    /// below that a count of its changes, by which a thread notices that it has been overtaken.
    fn reuse(self, class: u32) -> Option<u64> {
        let list = &self.0[class as usize];
        loop {
            let head = Some(list.load_acquire()).filter(|head| head >> OFFSET_BITS != 0)?;
            let next = self.entry(head >> OFFSET_BITS)[1].load_relaxed();
            if list.compare_swap(head, next << OFFSET_BITS | head.wrapping_add(1) & OFFSET) == head
            {
                machine::fence();
                return Some(head >> OFFSET_BITS);
            }
        }
    }

    /// `free`. It panics unless `pointer` is null, or came from [`malloc`](Self::malloc) and is not
    /// yet freed.
    #[track_caller]
    pub fn free<T>(self, pointer: Ptr<T>) {
        if pointer.is_null() {
            return;
        }
        let [start, size] = self.entry(pointer.0 >> OFFSET_BITS);
        let class = (start.get() >> OFFSET_BITS) as usize;
        assert!(
            pointer.0 & OFFSET == 0 && class != 0 && size.load_relaxed() & FREED == 0,
            "`free` needs a pointer that `malloc` has returned, and that is not yet freed"
        );
        loop {
            let head = self.0[class].load_relaxed();
            size.store_relaxed(FREED | head >> OFFSET_BITS);
            machine::fence();
            if self.0[class].compare_swap(head, pointer.0 | head.wrapping_add(1) & OFFSET) == head {
                return;
            }
        }
    }
}

impl<T: Plain> Index<Ptr<T>> for Heap<'_> {
    type Output = Global<T>;

    #[inline(always)]
    #[track_caller]
    fn index(&self, pointer: Ptr<T>) -> &Global<T> {
        self.cell(pointer)
    }
}

// SAFETY: a pointer is stored as its `u64`. Its target's type is checked where it is followed.
unsafe impl<T> Stored for Ptr<T> {
    type InMemory = Self;
    type Reached<D: Depth> = ();
    const FINGERPRINT: u64 = Fingerprint::of("Ptr").0;
}

// SAFETY: any bytes are a `u64`.
unsafe impl<T: 'static> Plain for Ptr<T> {
    const LARGEST_NUMBER: usize = 8;
    const HAS_PADDING: bool = false;
}

// SAFETY: as above.
#[cfg(feature = "cudarc")]
unsafe impl<T> cudarc::driver::DeviceRepr for Ptr<T> {}
// SAFETY: as above.
#[cfg(feature = "cudarc")]
unsafe impl<T> cudarc::driver::ValidAsZeroBits for Ptr<T> {}

impl<T> Show for Ptr<T> {
    #[inline]
    fn cuport_show(&self, to: &mut Writer, format: Format) {
        self.0.cuport_show(to, format);
    }
}

impl<T> fmt::Debug for Ptr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

impl<T> Default for Ptr<T> {
    #[inline(always)]
    fn default() -> Self {
        Self::NULL
    }
}

impl<T> PartialEq for Ptr<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> PartialOrd for Ptr<T> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.0.partial_cmp(&other.0)
    }
}

macro_rules! moves {
    ($($Trait:ident $method:ident $Assign:ident $assign:ident $wrapping:ident;)*) => {$(
        impl<T, I: Offset> $Trait<I> for Ptr<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, count: I) -> Self {
                let bytes = count.cuport_count().wrapping_mul(size_of::<T>() as isize);
                Self::from_bits(self.0.$wrapping(bytes as u64))
            }
        }

        impl<T, I: Offset> $Assign<I> for Ptr<T> {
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
