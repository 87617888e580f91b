//! Loads, stores and atomic updates.
//!
//! `get` and `set` access a cell with `.relaxed.cta`, which PTX's memory model allows to race. So the
//! driver's compiler may not read a value again after the kernel has checked it. `cuport-build` drops
//! that from the accesses whose values are never checked.
//!
//! Signals, which are the accesses of `load_relaxed`, `store_release` and the like, have the scope
//! `.gpu`. The emulator tells them from `get` and `set` by that scope. PTX takes the elements of a
//! vector for separate accesses in no order, so a signal is one scalar, of up to 128 bits, unless
//! it promises only that each number is whole.
//!
//! The assembly is marked `nomem`. That is sound because Rust code never accesses a cell itself,
//! and `asm!` blocks that are not `pure` keep their order anyway.

use core::arch::asm;
use core::mem::MaybeUninit;
use core::ptr;

use crate::Plain;
use crate::machine::{self, Memory, Update, Way, piece};

unsafe extern "unadjusted" {
    #[link_name = "llvm.nvvm.isspacep.global"]
    pub(super) safe fn is_global(pointer: *const u8) -> bool;
}

macro_rules! ways {
    ($($name:ident: $load:literal, $store:literal, $class:ident as $width:ty, $forms:ident;)*) => {$(
        pub enum $name {}

        impl Way for $name {
            #[inline(always)]
            unsafe fn load<T: Plain>(address: usize, to: *mut u8) {
                macro_rules! load {
                    ($form:tt, $register:ident, $word:ty, $part:ty: $parts:tt) => {
                        load_parts!($load, $form, $class, address as $width, $register, $word, $part, to, $parts)
                    };
                }
                // SAFETY: the caller's promise.
                unsafe { $forms!(load) }
            }

            #[inline(always)]
            unsafe fn store<T: Plain>(address: usize, from: *const u8) {
                macro_rules! store {
                    ($form:tt, $register:ident, $word:ty, $part:ty: $parts:tt) => {
                        store_parts!($store, $form, $class, address as $width, $register, $word, $part, from, $parts)
                    };
                }
                // SAFETY: the caller's promise.
                unsafe { $forms!(store) }
            }
        }
    )*};
}

/// Picks the instruction's form and the registers for one piece of `T`. A type with 64-bit numbers uses
/// 64-bit registers, so that no number is split over two. Adding 1 to the piece's size marks that case.
macro_rules! vectors {
    ($then:ident) => {
        match const { piece::<T>() + (piece::<T>() >= 8 && T::LARGEST_NUMBER == 8) as usize } {
            1 => $then!(".u8", reg16, u16, u8: [a]),
            2 => $then!(".b16", reg16, u16, u16: [a]),
            4 => $then!(".b32", reg32, u32, u32: [a]),
            8 => $then!(".v2.b32", reg32, u32, u32: [a b]),
            9 => $then!(".b64", reg64, u64, u64: [a]),
            16 => $then!(".v4.b32", reg32, u32, u32: [a b c d]),
            _ => $then!(".v2.b64", reg64, u64, u64: [a b]),
        }
    };
}

/// As `vectors!`, but each form is one scalar.
macro_rules! scalars {
    ($then:ident) => {
        match const { piece::<T>() } {
            1 => $then!(".u8", reg16, u16, u8: [a]),
            2 => $then!(".b16", reg16, u16, u16: [a]),
            4 => $then!(".b32", reg32, u32, u32: [a]),
            8 => $then!(".b64", reg64, u64, u64: [a]),
            _ => $then!(".b128", reg64, u64, u64: [a b]),
        }
    };
}

/// The text of a load or a store. Rust has no 128-bit registers, so that form declares its own.
macro_rules! instruction {
    (load $load:literal, ".b128", $($_:ident)*) => {
        concat!("{{ .reg .b128 whole; ", $load, ".b128 whole, [{2}]; mov.b128 {{{0}, {1}}}, whole; }}")
    };
    (store $store:literal, ".b128", $($_:ident)*) => {
        concat!("{{ .reg .b128 whole; mov.b128 whole, {{{1}, {2}}}; ", $store, ".b128 [{0}], whole; }}")
    };
    (load $load:literal, $form:tt, $($name:ident)*) => {
        concat!($load, $form, " ", registers!($($name)*), ", [{}];")
    };
    (store $store:literal, $form:tt, $($name:ident)*) => {
        concat!($store, $form, " [{}], ", registers!($($name)*), ";")
    };
}

macro_rules! registers {
    ($only:ident) => {
        "{}"
    };
    ($a:ident $b:ident) => {
        "{{{}, {}}}"
    };
    ($a:ident $b:ident $c:ident $d:ident) => {
        "{{{}, {}, {}, {}}}"
    };
}

macro_rules! load_parts {
    ($load:literal, $form:tt, $class:ident, $address:expr, $register:ident, $word:ty, $part:ty, $to:ident, [$($name:ident)*]) => {{
        $(let $name: $word;)*
        asm!(
            instruction!(load $load, $form, $($name)*),
            $(out($register) $name,)* in($class) $address, options(nomem, nostack)
        );
        $to.cast::<[$part; _]>().write([$($name as $part),*]);
    }};
}

macro_rules! store_parts {
    ($store:literal, $form:tt, $class:ident, $address:expr, $register:ident, $word:ty, $part:ty, $from:ident, [$($name:ident)*]) => {{
        let [$($name),*] = $from.cast::<[MaybeUninit<$part>; _]>().read();
        asm!(
            instruction!(store $store, $form, $($name)*),
            in($class) $address, $(in($register) widened::<$part, $word>($name),)* options(nomem, nostack)
        );
    }};
}

/// Widens a part of a value to the size of its register. PTX has no 8-bit registers, so a byte
/// needs a 16-bit one.
#[inline(always)]
fn widened<Part, Word>(part: MaybeUninit<Part>) -> MaybeUninit<Word> {
    const { assert!(size_of::<Part>() <= size_of::<Word>()) };
    let mut word = MaybeUninit::<Word>::zeroed();
    // SAFETY: a `Part` fits into a `Word`, and both are integers.
    unsafe { word.as_mut_ptr().cast::<MaybeUninit<Part>>().write(part) };
    word
}

ways! {
    GlobalCell: "ld.relaxed.cta.global", "st.relaxed.cta.global", reg64 as u64, vectors;
    GlobalSignal: "ld.relaxed.gpu.global", "st.relaxed.gpu.global", reg64 as u64, scalars;
    GlobalSignals: "ld.relaxed.gpu.global", "st.relaxed.gpu.global", reg64 as u64, vectors;
    GlobalOrdered: "ld.acquire.gpu.global", "st.release.gpu.global", reg64 as u64, scalars;
    SharedCell: "ld.relaxed.cta.shared", "st.relaxed.cta.shared", reg32 as u32, vectors;
    SharedSignal: "ld.relaxed.gpu.shared", "st.relaxed.gpu.shared", reg32 as u32, scalars;
    SharedSignals: "ld.relaxed.gpu.shared", "st.relaxed.gpu.shared", reg32 as u32, vectors;
    SharedOrdered: "ld.acquire.gpu.shared", "st.release.gpu.shared", reg32 as u32, scalars;
    ReadOnlyCache: "ld.global.nc", "st.global", reg64 as u64, vectors;
    Streaming: "ld.global.cs", "st.global.cs", reg64 as u64, vectors;
}

macro_rules! atom {
    ($space:literal, $class:ident, $address:expr, $update:expr, $operands:expr; $bits:literal, $register:ident, $word:ty) => {{
        let [first, second] = $operands;
        let old: $word;
        macro_rules! one {
            ($operation:literal) => {
                asm!(
                    concat!("atom.relaxed.gpu", $space, $operation, $bits, " {}, [{}], {};"),
                    out($register) old, in($class) $address, in($register) first as $word, options(nomem, nostack)
                )
            };
        }
        match $update {
            Update::Add => one!(".add.u"),
            Update::FloatAdd => one!(".add.f"),
            Update::Min => one!(".min.u"),
            Update::Max => one!(".max.u"),
            Update::SignedMin => one!(".min.s"),
            Update::SignedMax => one!(".max.s"),
            Update::And => one!(".and.b"),
            Update::Or => one!(".or.b"),
            Update::Xor => one!(".xor.b"),
            Update::Swap => one!(".exch.b"),
            Update::Increment => one!(".inc.u"),
            Update::Decrement => one!(".dec.u"),
            Update::CompareSwap => asm!(
                concat!("atom.relaxed.gpu", $space, ".cas.b", $bits, " {}, [{}], {}, {};"),
                out($register) old, in($class) $address, in($register) first as $word,
                in($register) second as $word, options(nomem, nostack)
            ),
        }
        u64::from(old)
    }};
}

macro_rules! memories {
    ($($name:ident + $tag:expr; $space:literal, $class:ident as $width:ty, $cell:ty, $signal:ty, $signals:ty, $ordered:ty;)*) => {$(
        pub enum $name {}

        impl Memory for $name {
            const TAG: usize = $tag;
            type Unordered = $cell;
            type Relaxed = $signal;
            type EachRelaxed = $signals;
            type Ordered = $ordered;

            #[inline(always)]
            unsafe fn update<T>(address: usize, update: Update, operands: [u64; 2]) -> u64 {
                // SAFETY: the caller's promise.
                unsafe {
                    if const { size_of::<T>() == 4 } {
                        atom!($space, $class, address as $width, update, operands; "32", reg32, u32)
                    } else {
                        atom!($space, $class, address as $width, update, operands; "64", reg64, u64)
                    }
                }
            }
        }
    )*};
}

memories! {
    GlobalMemory + 0; ".global", reg64 as u64, GlobalCell, GlobalSignal, GlobalSignals, GlobalOrdered;
    SharedMemory + 1 << 62; ".shared", reg32 as u32, SharedCell, SharedSignal, SharedSignals, SharedOrdered;
}

/// Reads `value` with the instructions of `W` if it lies in global memory, and with an ordinary load
/// otherwise. Wherever LLVM knows which memory the reference leads to, it removes the test from the PTX.
#[inline(always)]
#[track_caller]
fn read<T: Plain, W: Way>(value: &T) -> T {
    let pointer = ptr::from_ref(value);
    if !is_global(pointer.cast()) {
        return *value;
    }
    machine::here();
    // SAFETY: `value` is in global memory, where nothing behind a `&T` changes during a launch.
    unsafe { machine::load::<T, W>(pointer.expose_provenance()) }
}

#[inline(always)]
#[track_caller]
pub(crate) fn read_only<T: Plain>(value: &T) -> T {
    read::<T, ReadOnlyCache>(value)
}

#[inline(always)]
#[track_caller]
pub(crate) fn read_once<T: Plain>(value: &T) -> T {
    read::<T, Streaming>(value)
}

#[inline(always)]
pub(crate) fn prefetch<T: Plain>(value: &T) {
    let pointer = ptr::from_ref(value);
    if is_global(pointer.cast()) {
        // SAFETY: a prefetch changes only what is in a cache.
        unsafe { asm!("prefetch.global.L2 [{}];", in(reg64) pointer, options(nomem, nostack)) };
    }
}
