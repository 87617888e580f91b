//! Safe code that goes wrong if a GPU's tools assume more than Rust does, or promise less.

use cuport_kernel::{Flat, Float, Global, Thread, float2, kernel, shared, uint4};

// With an `i` that is out of bounds the next kernels never end, so never launch them so on a
// GPU. LLVM drops their index checks, since each loop ends only if `i` is in bounds.

#[kernel]
pub fn endless_halving(_: Thread, out: &[Global<u32>], i: usize, start: usize) {
    let mut other = start;
    while i.max(other) >= out.len() {
        other /= 2;
    }
    out[i].set(1);
}

#[kernel]
#[allow(clippy::while_immutable_condition)]
pub fn endless_empty(_: Thread, out: &[Global<u32>], i: usize) {
    while i >= out.len() {}
    out[i].set(1);
}

#[kernel]
pub fn endless_storing(_: Thread, out: &[Global<u32>], i: usize, start: usize, log: &Global<u8>) {
    let mut other = start;
    while i.max(other) >= out.len() {
        other /= 2;
        if other == 77 {
            log.set(1);
        }
    }
    out[i].set(1);
}

/// The counter passes an odd `start` by.
#[kernel]
pub fn endless_counting(_: Thread, out: &[Global<u32>], i: usize, start: usize) {
    let (mut count, goal) = (start as u8, u8::from(i >= out.len()));
    while count != goal {
        count = count.wrapping_add(2);
    }
    out[i].set(1);
}

#[kernel]
pub fn endless_before_load(_: Thread, values: &[u32], i: usize, start: usize, out: &Global<u32>) {
    let mut other = start;
    while i.max(other) >= values.len() {
        other /= 2;
    }
    out.set(values[i]);
}

#[kernel]
pub fn endless_with_barrier(t: Thread, out: &[Global<u32>], i: usize, start: usize) {
    let mut other = start;
    while i.max(other) >= out.len() {
        other /= 2;
        t.sync_threads();
    }
    out[i].set(1);
}

#[kernel]
pub fn endless_polling(_: Thread, out: &[Global<u32>], i: usize, start: usize, flag: &Global<u8>) {
    let mut other = start;
    while i.max(other) >= out.len() {
        other /= 2;
        flag.load_relaxed();
    }
    out[i].set(1);
}

/// These loops are known to end, and so cost nothing more.
#[kernel]
pub fn counted(t: Thread, values: &[f32], n: i32, out: &Global<f32>) {
    let mut sum: f32 = values.iter().map(|x| x * x).sum();
    for k in 0..n {
        for j in (t.global_x()..values.len()).rev() {
            sum = sum * 0.5 + values[j] * values[(k * n) as usize];
        }
    }
    out.set(sum);
}

#[kernel(instances(T = [f32, f64]))]
pub fn remainders<T: Float + std::ops::Rem<Output = T>>(
    t: Thread,
    pairs: &[[T; 2]],
    out: &[Global<[T; 6]>],
) {
    let [x, y] = pairs[t.global_x()];
    let of = T::of;
    out[t.global_x()].set([x % y, x % of(3.0), x % of(0.25), x % of(-2.0), of(1.0) % y, -(y % x)]);
}

/// LLVM knows that the remainder is not negative, and so drops the index check.
#[kernel]
pub fn index_by_remainder(t: Thread, numbers: &[u32], table: &[u8], out: &[Global<u8>]) {
    let remainder = numbers[t.global_x()] as f32 % 3.0;
    out[t.global_x()].set(table[..256][(remainder.to_bits() >> 23) as usize]);
}

#[kernel(instances(T = [f32, f64]))]
pub fn signs<T: Float>(t: Thread, values: &[T], out: &[Global<[T; 3]>]) {
    let x = values[t.global_x()];
    out[t.global_x()].set([x.abs(), -x, -x.abs()]);
}

/// The operations that C leaves undefined for some numbers, and that Rust defines.
pub fn edges(x: f64, a: i32, b: i32) -> [i64; 13] {
    let (single, count) = (x as f32, b as u32);
    [
        (x as i32).into(),
        x as i64,
        x as u64 as i64,
        (x as u8).into(),
        i64::from(x.is_infinite()) + single.classify() as i64 * 2,
        (single as i32).into(),
        (single as u32).into(),
        (single as i16).into(),
        a.wrapping_shl(count).into(),
        i64::from(a).wrapping_shr(count),
        a.checked_div(b).unwrap_or(7).into(),
        a.wrapping_rem(b | 1).into(),
        i64::from(a.wrapping_add(1)) * 4 + i64::from(a.wrapping_abs()),
    ]
}

#[kernel]
pub fn each_edge(t: Thread, floats: &[f64], integers: &[i32], out: &[Global<[i64; 13]>]) {
    let (row, column) = (t.block_idx().x as usize, t.rank() as usize);
    out[t.global_x()].set(edges(floats[row], integers[row], integers[column]));
}

/// Block 0 keeps writing values whose parts are equal. The others count the torn ones that they read.
#[kernel]
pub fn whole_signals(
    t: Thread,
    wide: &Global<uint4>,
    pair: &Global<float2>,
    rounds: u32,
    torn: &Global<u32>,
) {
    shared!(t, near: uint4);
    for round in 1..=rounds {
        if t.block_idx().x == 0 {
            wide.store_relaxed(uint4::splat(round));
            pair.store_release(float2::splat(round as f32));
        } else {
            near.store_release(wide.load_relaxed());
            let (wide, pair) = (near.load_acquire(), pair.load_acquire());
            torn.atomic_add(u32::from(wide != uint4::splat(wide.x) || pair.x != pair.y));
        }
    }
}

#[derive(Clone, Copy, Flat)]
#[repr(C, align(256))]
pub struct Line(pub u32);

/// Stores where a static, a shared variable, a local variable and a parameter lie.
#[kernel]
pub fn addresses(t: Thread, given: &Line, out: &Global<[usize; 4]>) {
    static FIXED: Line = Line(1);
    shared!(t, before: u8, near: Line);
    before.set(1);
    let (own, near) = (Line(t.rank()), std::ptr::from_ref(near).cast());
    let all: [*const Line; 4] = [&raw const FIXED, near, &raw const own, given];
    out.set(all.map(|pointer| std::hint::black_box(pointer).addr()));
}

/// These have the names of functions that the build for a GPU replaces.
mod core {
    pub(super) mod option {
        use cuport_kernel::Global;

        #[inline(never)]
        pub(in super::super) fn expect_failed(out: &Global<u64>, a: u64, b: u64) {
            out.set(a.wrapping_mul(b));
        }
    }

    #[inline(never)]
    pub(super) fn panic_bounds_check(out: &cuport_kernel::Global<u64>, a: u64, b: u64) {
        out.set(a.wrapping_add(b));
    }
}

/// `shared!` must not take this macro for the one in `core`, and put its text into assembly.
#[allow(unused_macros)]
macro_rules! stringify {
    ($name:ident) => {
        "x\ntrap;"
    };
}

#[kernel]
pub fn same_names(t: Thread, out: &[Global<u64>], a: u64, b: u64) {
    shared!(t, kept: u64);
    kept.set(b);
    core::option::expect_failed(&out[0], a, kept.get());
    core::panic_bounds_check(&out[1], a, b);
}
