//! The kernels of `emulator.cu`, as `cuport new` drafts them. Draft them again rather than edit them.

#![allow(missing_docs, nonstandard_style, unused, unused_comparisons)]
#![allow(arithmetic_overflow, unconditional_panic, clippy::all)]

use cuport_kernel::*;

pub const ITEMS: i32 = 1_i32 << 22;
pub const TILE: i32 = 16;
pub const SIDE: i32 = 384;
pub const GROUP: i32 = 128;
pub const BODIES: i32 = 2048;
pub const ROWS: i32 = 2048;
pub const CUBE: i32 = 160;
pub const BINS: i32 = 256;
pub const BLOCK: i32 = 256;

#[kernel(fused)]
pub fn saxpy(t: Thread, x: &[f32], y: &[f32], out: &[Global<f32>]) {
    let i = t.global_x() as i32;
    if i < ITEMS {
        out[i as usize].set(3.0 * x[i as usize] + y[i as usize]);
    }
}

#[kernel(fused, wrapping)]
pub fn multiply(t: Thread, a: &[f32], b: &[f32], out: &[Global<f32>]) {
    shared!(t, left: [[f32; TILE as usize]; TILE as usize]);
    shared!(t, right: [[f32; TILE as usize]; TILE as usize]);
    let x = t.thread_idx().x as i32;
    let y = t.thread_idx().y as i32;
    let row = (t.block_idx().y * TILE as u32 + y as u32) as i32;
    let column = (t.block_idx().x * TILE as u32 + x as u32) as i32;
    let mut sum: f32 = 0.0;
    for start in (0..SIDE).step_by(TILE as usize) {
        left[y as usize][x as usize].set(a[(row * SIDE + start + x) as usize]);
        right[y as usize][x as usize].set(b[((start + y) * SIDE + column) as usize]);
        t.sync_threads();
        for k in 0..TILE {
            sum += left[y as usize][k as usize].get() * right[k as usize][x as usize].get();
        }
        t.sync_threads();
    }
    out[(row * SIDE + column) as usize].set(sum);
}

pub fn pull(self_: float4, other: float4, sum: &mut float3) {
    let x = other.x - self_.x;
    let y = other.y - self_.y;
    let z = other.z - self_.z;
    let inverse = 1.0 / (x * x + y * y + z * z + 0.01).sqrt();
    let scale = other.w * inverse * inverse * inverse;
    sum.x += x * scale;
    sum.y += y * scale;
    sum.z += z * scale;
}

#[kernel(fused, wrapping)]
pub fn attract(t: Thread, bodies: &[f32], unnamed: &[f32], out: &[Global<f32>]) {
    shared!(t, tile: [float4; GROUP as usize]);
    let i = (t.block_idx().x * GROUP as u32 + t.thread_idx().x) as i32;
    let self_ = Cursor::new(bodies).cast::<float4>()[i];
    let mut sum = float3::new(0.0, 0.0, 0.0);
    for start in (0..BODIES).step_by(GROUP as usize) {
        tile[t.thread_idx().x as usize]
            .set(Cursor::new(bodies).cast::<float4>()[start as u32 + t.thread_idx().x]);
        t.sync_threads();
        for j in 0..GROUP {
            pull(self_, tile[j as usize].get(), &mut sum);
        }
        t.sync_threads();
    }
    Cursor::new(out).cast::<float3>()[i].set(sum);
}

// Each thread walks along a row, so a warp's loads are far apart.
#[kernel(fused, wrapping)]
pub fn apply(t: Thread, matrix: &[f32], vector: &[f32], out: &[Global<f32>]) {
    let row = t.global_x() as i32;
    let mut sum: f32 = 0.0;
    for k in 0..ROWS {
        sum += matrix[(row * ROWS + k) as usize] * vector[k as usize];
    }
    out[row as usize].set(sum);
}

#[wrapping]
pub fn smoothed(in_: &[f32], x: i32, y: i32, z: i32) -> f32 {
    let i = (z * CUBE + y) * CUBE + x;
    if x == 0 || y == 0 || z == 0 || x == CUBE - 1 || y == CUBE - 1 || z == CUBE - 1 {
        return in_[i as usize];
    }
    0.4 * in_[i as usize]
        + 0.1
            * (in_[(i - 1) as usize]
                + in_[(i + 1) as usize]
                + in_[(i - CUBE) as usize]
                + in_[(i + CUBE) as usize]
                + in_[(i - CUBE * CUBE) as usize]
                + in_[(i + CUBE * CUBE) as usize])
}

#[kernel(fused, wrapping)]
pub fn smooth(t: Thread, in_: &[f32], unnamed: &[f32], out: &[Global<f32>]) {
    let x = t.global_x() as i32;
    let y = t.global_y() as i32;
    out[((t.block_idx().z * CUBE as u32 + y as u32) * CUBE as u32 + x as u32) as usize]
        .set(smoothed(in_, x, y, t.block_idx().z as i32));
}

// The steps that Collatz's sequence takes. Neighbours take very different numbers of them.
#[wrapping]
pub fn steps(mut n: u32) -> f32 {
    let mut count: i32 = 0;
    while n > 1 && count < 500 {
        n = if n % 2 != 0 { 3 * n + 1 } else { n / 2 };
        count += 1;
    }
    count as f32
}

#[kernel]
pub fn wander(t: Thread, unnamed: &[f32], unnamed_2: &[f32], out: &[Global<f32>]) {
    let i = t.global_x() as i32;
    out[i as usize].set(steps(i as u32));
}

#[kernel(fused)]
pub fn gather(t: Thread, places: &[f32], values: &[f32], out: &[Global<f32>]) {
    let i = t.global_x() as i32;
    out[i as usize].set(values[(places[i as usize] * (ITEMS - 1) as f32) as i32 as usize]);
}

// The counts add up over the rounds, of which both sides have the same number.
#[kernel(fused)]
pub fn count(t: Thread, values: &[f32], unnamed: &[f32], out: &[Global<f32>]) {
    let i = t.global_x() as i32;
    Cursor::new(out).cast::<i32>()[(values[i as usize] * (BINS - 1) as f32) as i32].atomic_add(1);
}

#[kernel(wrapping)]
pub fn total(thread: Thread, values: &[f32], unnamed: &[f32], out: &[Global<f32>]) {
    shared!(thread, sums: [f32; BLOCK as usize]);
    let t = thread.thread_idx().x as i32;
    let i = (thread.block_idx().x * 2 * BLOCK as u32 + t as u32) as i32;
    sums[t as usize].set(values[i as usize] + values[(i + BLOCK) as usize]);
    thread.sync_threads();
    let mut half = BLOCK / 2;
    while half > 0 {
        if t < half {
            sums[t as usize].update(|old| old + sums[(t + half) as usize].get());
        }
        thread.sync_threads();
        half /= 2;
    }
    if t == 0 {
        out[thread.block_idx().x as usize].set(sums[0].get());
    }
}
