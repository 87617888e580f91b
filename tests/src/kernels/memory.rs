//! Arguments, atomics, and wide and hinted loads.

use cuport_kernel::{
    Atomic, AtomicInteger, Cell, Flat, Global, Thread, Writable, cast, cast_cells, copy_bits,
    double2, float2, float3, float4, kernel, prefetch, read_once, read_only, shared, uchar3,
};

/// What was `__constant__`.
#[derive(Debug, Clone, Copy, PartialEq, Flat)]
#[repr(C)]
pub struct Settings {
    pub tag: u8,
    pub scale: f64,
    pub table: [i16; 5],
    pub pair: Pair,
}

#[derive(Debug, Clone, Copy, PartialEq, Flat)]
#[repr(C)]
pub struct Pair(pub f32, pub uchar3);

#[derive(Clone, Copy, Flat)]
#[repr(C)]
pub struct Nothing;

#[kernel]
pub fn arguments(
    t: Thread,
    byte: i8,
    _: Nothing,
    by_value: Settings,
    flag: bool,
    wide: double2,
    uploaded: &Settings,
    out: &[Global<Settings>],
) {
    let own = t.global_x();
    out[own].set(if flag { by_value } else { *uploaded });
    out[own].scale.update(|scale| scale + f64::from(byte) + wide.y);
    out[own].table[0].set(by_value.table[own] + uploaded.table[own]);
    out[own].pair.1.z.set(9);
}

fn update_numbers<T: Atomic, S: Writable>(cells: &[Cell<T, S>], value: T) {
    cells[0].atomic_add(value);
    cells[1].atomic_sub(value);
    cells[2].atomic_min(value);
    cells[3].atomic_max(value);
}

/// Works on the first four cells, and in shared memory on copies of the next four.
#[kernel(instances(T = [i32, u32, i64, u64, f32, f64]))]
pub fn arithmetic<T: Atomic>(t: Thread, values: &[T], cells: &[Global<T>]) {
    shared!(t, own: [T; 4]);
    let (rank, value) = (t.rank() as usize, values[t.global_x()]);
    if rank < 4 {
        own[rank].set(cells[4 + rank].load_relaxed());
    }
    t.sync_threads();
    update_numbers(cells, value);
    update_numbers(own, value);
    t.sync_threads();
    if rank < 4 && t.block_idx().x == 0 {
        cells[8 + rank].set(own[rank].get());
    }
}

#[kernel(instances(T = [i32, u64]))]
pub fn bits<T: AtomicInteger>(t: Thread, values: &[T], cells: &[Global<T>], swapped: &[Global<T>]) {
    let value = values[t.global_x()];
    cells[0].atomic_and(value);
    cells[1].atomic_or(value);
    cells[2].atomic_xor(value);
    swapped[t.global_x()].set(cells[3].atomic_swap(value));
}

#[kernel]
pub fn counters(t: Thread, cells: &Global<[u32; 4]>) {
    let [up, down, lock, guarded] = &cells[..] else { unreachable!() };
    up.atomic_inc(6);
    down.atomic_dec(6);
    if t.lane() < 2 {
        while lock.compare_swap(0, 1) != 0 {}
        t.fence();
        guarded.update(|count| count + 1);
        lock.store_release(0);
    }
}

/// Doubles four numbers a thread, or says that it cannot.
#[kernel]
pub fn vectors(t: Thread, from: &[f32], skip: usize, to: &[Global<f32>]) {
    let (own, to) = (t.global_x(), cast_cells::<float4, _>(to).unwrap());
    let Some(from) = cast::<float4>(&from[skip..]) else { return to[own].set(float4::splat(-1.0)) };
    prefetch(&from[own]);
    let mut parts = [0.0_f32; 4];
    copy_bits(&[read_only(&from[own])], &mut parts);
    // These are not in global memory.
    let local = float4::new(read_only(&parts[own % 4]), parts[1], read_once(&parts[2]), parts[3]);
    prefetch(&parts[own % 4]);
    to[own].set(read_once(&from[own]) + local);
}

#[kernel]
pub fn geometry(
    _: Thread,
    a: float3,
    b: float3,
    out: &Global<[float3; 3]>,
    lengths: &Global<float2>,
) {
    let mut sum = -a + 2.0 * b - 1.0;
    sum *= a.max(b);
    sum /= 2.0;
    out.set([a.cross(b), sum, b.normalize()]);
    lengths.set(float2::new(a.dot(b), b.length()));
}
