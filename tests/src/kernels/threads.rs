//! Indices, barriers and warp operations.

use cuport_kernel::{Global, Thread, kernel, shared};

use crate::bindings::Padded;

#[kernel]
pub fn positions(t: Thread, out: &[Global<[u32; 5]>]) {
    let (blocks, threads) = (t.grid_dim(), t.block_dim());
    let [x, y, z] = [t.global_x(), t.global_y(), t.global_z()];
    let index = (z * (blocks.y * threads.y) as usize + y) * t.stride_x() + x;
    out[index].set([x as u32, y as u32, z as u32, t.rank(), t.lane()]);
}

#[kernel(max_threads = TILE * TILE, instances(TILE = [8, 16]))]
pub fn transpose<const TILE: usize>(
    t: Thread,
    from: &[f32],
    [width, height]: [usize; 2],
    to: &[Global<f32>],
) {
    shared!(t, tile: [[f32; TILE]; TILE]);
    let (x, y) = (t.thread_idx().x as usize, t.thread_idx().y as usize);
    if t.global_x() < width && t.global_y() < height {
        tile[y][x].set(from[t.global_y() * width + t.global_x()]);
    }
    t.sync_threads();
    let (column, row) = (t.global_y() - y + x, t.global_x() - x + y);
    if column < height && row < width {
        to[row * height + column].set(tile[x][y].get());
    }
}

#[kernel]
pub fn reverse_blocks(t: Thread, values: &[Global<u64>]) {
    let (room, own) = (t.dynamic_shared::<u64>(), t.rank() as usize);
    let spread = room.len() / t.block_dim().x as usize;
    room[own * spread].set(values[t.global_x()].get());
    t.sync_threads();
    values[t.global_x()].set(room[room.len() - (own + 1) * spread].get());
}

/// A compiler that knows nothing of warps would copy the middle into both branches.
#[kernel]
pub fn between_branches(t: Thread, flags: &[u32], out: &[Global<u32>]) {
    shared!(t, seen: [u32; 64]);
    let (own, mut value) = (t.rank() as usize, 0);
    let is_set = flags[own] != 0;
    if is_set {
        value = out[own].atomic_add(1) + 100;
    }
    seen[own].set(value + own as u32);
    t.sync_threads();
    value = t.warp().shuffle_xor(seen[63 - own].get(), 1);
    if is_set {
        value += out[own].atomic_add(1);
    }
    out[own].set(value);
}

/// The threads from 70 on leave before the barriers.
#[kernel]
pub fn block_votes(t: Thread, out: &[Global<[u32; 5]>]) {
    let own = t.rank();
    if own < 70 {
        let count = t.sync_threads_count(own.is_multiple_of(3));
        let all = [t.sync_threads_and(own < 70), t.sync_threads_and(own < 69)].map(u32::from);
        let any = [t.sync_threads_or(own == 69), t.sync_threads_or(own == 70)].map(u32::from);
        out[own as usize].set([count, all[0], all[1], any[0], any[1]]);
    }
}

#[kernel]
pub fn shuffles(t: Thread, which: u32, width: u32, out: &[Global<[u64; 4]>]) {
    let (warp, value) = (t.warp().segments(width), u64::from(t.rank()) * 0x1_0000_0001);
    let moved = [
        warp.shuffle(value, which),
        warp.shuffle_up(value, which),
        warp.shuffle_down(value, which),
        warp.shuffle_xor(value, which),
    ];
    out[t.rank() as usize].set(moved);
}

/// The first `lanes` lanes of each warp join ranges, which are their first and last ranks. The wide ones take shuffles on the CPU too.
#[kernel]
pub fn scans(t: Thread, lanes: u32, width: u32, out: &[Global<[[u32; 2]; 3]>]) {
    if t.lane() < lanes {
        let warp = t.lanes(u32::MAX >> (32 - lanes)).segments(width);
        let narrow = warp.scan([t.rank(); 2], |earlier, later| {
            assert!(earlier[1] + 1 == later[0]);
            [earlier[0], later[1]]
        });
        let wide = warp.scan([u64::from(t.rank()); 2], |earlier, later| [earlier[0], later[1]]);
        warp.sync();
        out[t.rank() as usize].set([
            narrow.own(),
            narrow.of(1),
            wide.own().map(|rank| rank as u32),
        ]);
    }
}

#[kernel]
pub fn shuffle_structs(t: Thread, structs: &[Global<Padded>], bytes: &[Global<u8>]) {
    structs[t.global_x()].update(|own| t.warp().shuffle_xor(own, 31));
    bytes[t.global_x()].update(|own| t.warp().shuffle_xor(own, 31));
}

#[kernel]
pub fn warp_votes(t: Thread, out: &[Global<[u32; 8]>]) {
    let (warp, lane) = (t.warp(), t.lane());
    let whole = [
        warp.ballot(lane.is_multiple_of(4)),
        warp.match_any(lane / 8),
        warp.match_any(u64::from(lane % 2) << 40),
    ];
    let flags =
        [warp.any(lane == 3), warp.all(lane != 3), warp.match_all(5), warp.match_all(lane / 16)];
    let flags = flags.into_iter().fold(0, |bits, flag| 2 * bits + u32::from(flag));
    // The halves go their own ways.
    let [ballot, first] = if lane < 10 {
        let some = t.lanes(0x3ff);
        [some.ballot(true), some.shuffle(lane, 9)]
    } else {
        let others = t.lanes(!0x3ff);
        others.sync();
        [others.ballot(lane == 11), others.shuffle(lane, 10)]
    };
    let active = t.active_lanes();
    let [is_in, agrees] =
        [active.members() >> lane & 1, (active.ballot(true) == active.members()).into()];
    out[t.rank() as usize].set([whole[0], whole[1], whole[2], flags, ballot, first, is_in, agrees]);
}

/// Each block waits for all others, the later ones too.
#[kernel]
pub fn meet(t: Thread, arrived: &Global<u32>, out: &[Global<u32>]) {
    let (own, blocks) = (t.block_idx().x as usize, t.grid_dim().x);
    if t.rank() == 0 {
        out[own].set(own as u32 + 1);
        t.fence();
        arrived.atomic_add(1);
        while arrived.load_acquire() < blocks {}
    }
    t.sync_threads();
    if t.rank() == 1 {
        out[blocks as usize + own].set(out[..blocks as usize].iter().map(|cell| cell.get()).sum());
    }
}

/// Each thread waits for the one after it.
#[kernel]
pub fn relay(t: Thread, out: &Global<u32>) {
    shared!(t, turn: u32, total: u32);
    let (own, last) = (t.rank(), t.block_dim().x - 1);
    if own == 0 {
        turn.set(last);
        total.set(0);
    }
    t.sync_threads();
    if own.is_multiple_of(32) || own == last {
        while turn.load_acquire() != own {}
        total.update(|total| total * 2 + own);
        t.fence_block();
        turn.store_release(own.wrapping_sub(1) / 32 * 32);
    }
    t.sync_threads();
    if own == 0 {
        out.set(total.get());
    }
}
