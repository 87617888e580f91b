//! Loads, stores and atomic updates on x86-64, where each aligned move of up to 8 bytes is atomic, each
//! load acquires and each store releases. Rust's own atomics would not do: they cannot move padding,
//! and two of different sizes must not race.

use core::arch::asm;
use core::arch::x86_64::__m128i;
use core::mem::MaybeUninit;
use core::ptr;
use core::sync::atomic::{Ordering, compiler_fence};

use crate::Plain;
use crate::machine::{self, Memory, Update, Way, piece};

/// Memory that other cores may use at the same time.
pub enum AnyMemory {}

macro_rules! each_piece {
    ($then:ident) => {
        match const { piece::<T>() } {
            1 => $then!("mov", "{value}", reg_byte, u8),
            2 => $then!("mov", "{value:x}", reg, u16),
            4 => $then!("mov", "{value:e}", reg, u32),
            8 => $then!("mov", "{value}", reg, u64),
            _ => $then!("movdqa", "{value}", xmm_reg, __m128i),
        }
    };
}

impl Way for AnyMemory {
    #[inline(always)]
    unsafe fn load<T: Plain>(address: usize, to: *mut u8) {
        macro_rules! load {
            ($move:literal, $value:literal, $class:ident, $type:ty) => {
                asm!(
                    concat!($move, " ", $value, ", [{address}]"),
                    value = lateout($class) *to.cast::<$type>(), address = in(reg) address,
                    options(nostack, preserves_flags, readonly)
                )
            };
        }
        // SAFETY: the caller's promise.
        unsafe { each_piece!(load) }
    }

    #[inline(always)]
    unsafe fn store<T: Plain>(address: usize, from: *const u8) {
        macro_rules! store {
            ($move:literal, $value:literal, $class:ident, $type:ty) => {
                asm!(
                    concat!($move, " [{address}], ", $value),
                    value = in($class) *from.cast::<MaybeUninit<$type>>(), address = in(reg) address,
                    options(nostack, preserves_flags)
                )
            };
        }
        // SAFETY: the caller's promise.
        unsafe { each_piece!(store) }
    }
}

/// A thread's own memory, or the shared memory of its block, whose threads take turns on one core.
/// No other core can reach it, so its accesses are Rust's own. A cast may read a value's padding as a
/// number, so such a value is stored by assembly, and [`initialise`] covers the one that a cell starts with.
pub enum OwnMemory {}

impl Way for OwnMemory {
    #[inline(always)]
    unsafe fn load<T: Plain>(address: usize, to: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe {
            ptr::copy_nonoverlapping(
                ptr::with_exposed_provenance(address),
                to,
                const { piece::<T>() },
            )
        }
    }

    #[inline(always)]
    unsafe fn store<T: Plain>(address: usize, from: *const u8) {
        // SAFETY: the caller's promise.
        unsafe {
            match const { T::HAS_PADDING } {
                true => AnyMemory::store::<T>(address, from),
                false => ptr::copy_nonoverlapping(
                    from,
                    ptr::with_exposed_provenance_mut(address),
                    const { piece::<T>() },
                ),
            }
        }
    }
}

impl Memory for OwnMemory {
    type Unordered = Self;
    type Relaxed = Signal;
    type EachRelaxed = Signal;
    type Ordered = Signal;

    #[inline(always)]
    unsafe fn update<T>(address: usize, update: Update, operands: [u64; 2]) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { updated::<T, false>(address, update, operands) }
    }
}

/// Makes the padding in the cells at `address` count as initialised, before they are cast.
#[inline(always)]
pub(crate) fn initialise(address: usize) {
    // SAFETY: the assembly is only a comment, but the compiler has to assume that it writes the cells.
    unsafe { asm!("/* {} */", in(reg) address, options(nostack, preserves_flags)) };
}

/// The accesses that have to be atomic. Only CPUs with AVX promise that of a 16-byte move.
pub enum Signal {}

/// Writes `new` at `address` if `old` is there, and returns what was there.
///
/// # Safety
///
/// `address` is that of 16 aligned bytes in a cell.
#[inline(always)]
unsafe fn compare_swap_wide(address: usize, old: [u64; 2], new: [MaybeUninit<u64>; 2]) -> [u64; 2] {
    let [mut low, mut high] = old;
    // SAFETY: the caller's promise. LLVM keeps `rbx` for itself, so it is restored.
    unsafe {
        asm!(
            "xchg rsi, rbx", "lock cmpxchg16b [rdi]", "mov rbx, rsi",
            in("rdi") address, inout("rsi") new[0] => _, in("rcx") new[1],
            inout("rax") low, inout("rdx") high, options(nostack)
        );
    }
    [low, high]
}

impl Way for Signal {
    #[inline(always)]
    unsafe fn load<T: Plain>(address: usize, to: *mut u8) {
        // SAFETY: the caller's promise. Zero is written only over zero, which changes nothing, and
        // all memory of cells is mapped for writing.
        unsafe {
            match const { piece::<T>() } {
                16 => to.cast::<[u64; 2]>().write(compare_swap_wide(
                    address,
                    [0; 2],
                    [MaybeUninit::new(0); 2],
                )),
                _ => AnyMemory::load::<T>(address, to),
            }
        }
        compiler_fence(Ordering::SeqCst);
    }

    #[inline(always)]
    unsafe fn store<T: Plain>(address: usize, from: *const u8) {
        // SAFETY: the caller's promise.
        unsafe {
            if const { piece::<T>() < 16 } {
                return AnyMemory::store::<T>(address, from);
            }
            let (mut old, new) = ([0; 2], from.cast::<[MaybeUninit<u64>; 2]>().read());
            while let found = compare_swap_wide(address, old, new)
                && found != old
            {
                old = found;
            }
        }
    }
}

macro_rules! update {
    ($address:ident, $update:ident, $operands:ident; $word:ty, $signed:ty, $float:ty, $exchange:literal) => {{
        let [first, second] = $operands.map(|operand| operand as $word);
        let mut old: $word = machine::load::<_, AnyMemory>($address);
        loop {
            let new = match $update {
                Update::Add => old.wrapping_add(first),
                Update::FloatAdd => (<$float>::from_bits(old) + <$float>::from_bits(first)).to_bits(),
                Update::Min => old.min(first),
                Update::Max => old.max(first),
                Update::SignedMin => (old as $signed).min(first as $signed) as $word,
                Update::SignedMax => (old as $signed).max(first as $signed) as $word,
                Update::And => old & first,
                Update::Or => old | first,
                Update::Xor => old ^ first,
                Update::Swap => first,
                Update::CompareSwap => if old == first { second } else { old },
                Update::Increment => if old >= first { 0 } else { old + 1 },
                Update::Decrement => if old == 0 || old > first { first } else { old - 1 },
            };
            let found: $word;
            asm!($exchange, in(reg) $address, in(reg) new, inout("rax") old => found, options(nostack));
            if found == old {
                // Old code polls a flag with an update that changes nothing, such as adding zero.
                // So the thread may be waiting, and has to let others run.
                if new == old {
                    machine::poll($address);
                }
                break old.into();
            }
            old = found;
        }
    }};
}

impl Memory for AnyMemory {
    type Unordered = Self;
    type Relaxed = Signal;
    type EachRelaxed = Signal;
    type Ordered = Signal;

    #[inline(always)]
    unsafe fn update<T>(address: usize, update: Update, operands: [u64; 2]) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { updated::<T, true>(address, update, operands) }
    }
}

/// # Safety
///
/// As for [`Memory::update`]. Unless `IS_LOCKED`, no other core uses the cell.
#[inline(always)]
#[allow(clippy::unnecessary_cast, clippy::useless_conversion)] // For one of the two widths.
unsafe fn updated<T, const IS_LOCKED: bool>(
    address: usize,
    update: Update,
    operands: [u64; 2],
) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match const { (size_of::<T>(), IS_LOCKED) } {
            (4, true) => {
                update!(address, update, operands; u32, i32, f32, "lock cmpxchg [{}], {:e}")
            }
            (4, false) => update!(address, update, operands; u32, i32, f32, "cmpxchg [{}], {:e}"),
            (_, true) => update!(address, update, operands; u64, i64, f64, "lock cmpxchg [{}], {}"),
            (_, false) => update!(address, update, operands; u64, i64, f64, "cmpxchg [{}], {}"),
        }
    }
}
