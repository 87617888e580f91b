//! The atomic operations on cells, with which threads can communicate without a race.
#![allow(unsafe_code)]

use crate::machine::{self, Memory, Update};
use crate::{Cell, Plain, Space, Writable};

/// The 32- and 64-bit integers and floats, whose cells have atomic updates.
pub trait Atomic: Plain + sealed::Number {}

/// The integers among the [`Atomic`] types.
pub trait AtomicInteger: Atomic + sealed::Integer {}

mod sealed {
    use crate::machine::Update;

    pub trait Number: Sized {
        const ADD: Update;
        /// The updates for the minimum and the maximum, if the machine has instructions for them.
        const EXTREMES: Option<[Update; 2]>;

        fn cuport_word(self) -> u64;
        fn of_word(word: u64) -> Self;
        fn negated(self) -> Self;
        fn extremes(self, other: Self) -> [Self; 2];
    }

    pub trait Integer {}
}

macro_rules! numbers {
    ($($type:ty as $bits:ty: $add:ident, $extremes:expr, $negate:expr;)*) => {$(
        impl Atomic for $type {}

        impl sealed::Number for $type {
            const ADD: Update = Update::$add;
            const EXTREMES: Option<[Update; 2]> = $extremes;

            #[inline(always)]
            fn cuport_word(self) -> u64 {
                <$bits>::from_ne_bytes(self.to_ne_bytes()).into()
            }

            #[inline(always)]
            fn of_word(word: u64) -> Self {
                Self::from_ne_bytes((word as $bits).to_ne_bytes())
            }

            #[inline(always)]
            fn negated(self) -> Self {
                $negate(self)
            }

            #[inline(always)]
            fn extremes(self, other: Self) -> [Self; 2] {
                [self.min(other), self.max(other)]
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ty as $bits:ty: $min:ident, $max:ident;)*) => {$(
        numbers!($type as $bits: Add, Some([Update::$min, Update::$max]), Self::wrapping_neg;);
        impl AtomicInteger for $type {}
        impl sealed::Integer for $type {}
    )*};
}

integers! {
    u32 as u32: Min, Max;
    u64 as u64: Min, Max;
    usize as u64: Min, Max;
    i32 as u32: SignedMin, SignedMax;
    i64 as u64: SignedMin, SignedMax;
    isize as u64: SignedMin, SignedMax;
}

numbers! {
    f32 as u32: FloatAdd, None, core::ops::Neg::neg;
    f64 as u64: FloatAdd, None, core::ops::Neg::neg;
}

const fn assert_one_access<T>() {
    assert!(
        size_of::<T>() == align_of::<T>() && size_of::<T>() <= 16,
        "this needs a type that is moved in one access: of at most 16 bytes, and aligned to its size"
    );
}

/// These loads move a value in one access, so its type has to have at most 16 bytes and be aligned
/// to its size. A loop that waits for another thread has to read with these loads or with an atomic
/// update, not with `get`. A kernel that moves 16 bytes so needs a driver for CUDA 12.3 or later.
impl<T: Plain, S: Space> Cell<T, S> {
    /// Reads the value that a thread of the launch has written last. It does not order other accesses.
    #[inline(always)]
    #[track_caller]
    pub fn load_relaxed(&self) -> T {
        const { assert_one_access::<T>() };
        machine::here();
        machine::poll(self.address());
        // SAFETY: this is the address of a cell.
        unsafe { machine::load::<T, <S::Memory as Memory>::Relaxed>(self.address()) }
    }

    /// As `load_relaxed` for each number of the value, in no order, so the numbers may come from
    /// different writes. It is one instruction, and needs no recent driver.
    #[inline(always)]
    #[track_caller]
    pub fn load_each_relaxed(&self) -> T {
        const { assert_one_access::<T>() };
        machine::here();
        machine::poll(self.address());
        // SAFETY: this is the address of a cell.
        unsafe { machine::load::<T, <S::Memory as Memory>::EachRelaxed>(self.address()) }
    }

    /// Reads as `load_relaxed` does. Afterwards this thread also sees all that the writer did
    /// before its `store_release`.
    #[inline(always)]
    #[track_caller]
    pub fn load_acquire(&self) -> T {
        const { assert_one_access::<T>() };
        machine::here();
        machine::poll(self.address());
        // SAFETY: this is the address of a cell.
        unsafe { machine::load::<T, <S::Memory as Memory>::Ordered>(self.address()) }
    }
}

impl<T: Plain, S: Writable> Cell<T, S> {
    /// Writes the value in one access, for another thread to read with `load_relaxed`.
    #[inline(always)]
    #[track_caller]
    pub fn store_relaxed(&self, value: T) {
        const { assert_one_access::<T>() };
        machine::here();
        // SAFETY: this is the address of a writable cell.
        unsafe { machine::store::<T, <S::Memory as Memory>::Relaxed>(self.address(), value) }
    }

    /// As `store_relaxed` for each number of the value, in no order.
    #[inline(always)]
    #[track_caller]
    pub fn store_each_relaxed(&self, value: T) {
        const { assert_one_access::<T>() };
        machine::here();
        // SAFETY: this is the address of a writable cell.
        unsafe { machine::store::<T, <S::Memory as Memory>::EachRelaxed>(self.address(), value) }
    }

    /// Writes the value in one access. A thread that reads it with `load_acquire` also sees all
    /// that this thread has done so far.
    #[inline(always)]
    #[track_caller]
    pub fn store_release(&self, value: T) {
        const { assert_one_access::<T>() };
        machine::here();
        // SAFETY: this is the address of a writable cell.
        unsafe { machine::store::<T, <S::Memory as Memory>::Ordered>(self.address(), value) }
    }
}

macro_rules! updates {
    ($($(#[$about:meta])* $name:ident($value:ident: $type:ty) = $update:expr, $operand:expr;)*) => {$(
        $(#[$about])*
        #[inline(always)]
        #[track_caller]
        pub fn $name(&self, $value: $type) -> $type {
            self.apply($update, $operand, $operand)
        }
    )*};
}

/// Each atomic update returns the value that the cell held before. As in CUDA, the updates do not
/// order other accesses; add [`Thread::fence`](crate::Thread::fence) for that. Integers wrap.
impl<T: Atomic, S: Writable> Cell<T, S> {
    #[inline(always)]
    #[track_caller]
    fn apply(&self, update: Update, first: T, second: T) -> T {
        machine::here();
        let operands = [first.cuport_word(), second.cuport_word()];
        // SAFETY: this is the address of a writable cell, of 4 or 8 bytes.
        T::of_word(unsafe { S::Memory::update::<T>(self.address(), update, operands) })
    }

    updates! {
        /// `atomicAdd`.
        atomic_add(value: T) = T::ADD, value;
        /// `atomicSub`.
        atomic_sub(value: T) = T::ADD, value.negated();
    }

    /// `atomicExch`.
    #[inline(always)]
    #[track_caller]
    pub fn atomic_swap(&self, value: T) -> T {
        machine::poll(self.address());
        self.apply(Update::Swap, value, value)
    }

    /// `atomicCAS`: writes `value` if the cell holds exactly the same bits as `expected`.
    #[inline(always)]
    #[track_caller]
    pub fn compare_swap(&self, expected: T, value: T) -> T {
        machine::poll(self.address());
        self.apply(Update::CompareSwap, expected, value)
    }

    /// `atomicMin`. If one of two floats is NaN, the other counts as the minimum.
    #[inline(always)]
    #[track_caller]
    pub fn atomic_min(&self, value: T) -> T {
        self.extreme(0, value)
    }

    /// `atomicMax`. If one of two floats is NaN, the other counts as the maximum.
    #[inline(always)]
    #[track_caller]
    pub fn atomic_max(&self, value: T) -> T {
        self.extreme(1, value)
    }

    #[inline(always)]
    #[track_caller]
    fn extreme(&self, which: usize, value: T) -> T {
        if let Some(updates) = T::EXTREMES {
            return self.apply(updates[which], value, value);
        }
        let mut expected = self.load_relaxed();
        loop {
            let found = self.compare_swap(expected, expected.extremes(value)[which]);
            if found.cuport_word() == expected.cuport_word() {
                return found;
            }
            expected = found;
        }
    }
}

impl<T: AtomicInteger, S: Writable> Cell<T, S> {
    updates! {
        /// `atomicAnd`.
        atomic_and(bits: T) = Update::And, bits;
        /// `atomicOr`.
        atomic_or(bits: T) = Update::Or, bits;
        /// `atomicXor`.
        atomic_xor(bits: T) = Update::Xor, bits;
    }
}

impl<S: Writable> Cell<u32, S> {
    updates! {
        /// `atomicInc`: counts up, and from `last` or more back to 0.
        atomic_inc(last: u32) = Update::Increment, last;
        /// `atomicDec`: counts down, and from 0 or above `last` back to `last`.
        atomic_dec(last: u32) = Update::Decrement, last;
    }
}
