//! Builds the tree on a GPU. `cpu::tree` builds it in the same way, and explains the method.

use cuport_kernel::{Float, Global, Thread, kernel, rolled, shared};

use super::{GROUP_SIZE, LEAF_SIZE};
use crate::bindings::vec3;
use crate::records::{Body, Gravity, Moments, Node, Source, Tally};

pub(crate) const SAMPLES: usize = 256;
const LEVELS: u32 = 21;

/// Each thread of the block passes one `value`. All of them get back the value that has the index
/// `rank` in sorted order.
fn ranked(t: Thread, value: f64, rank: usize) -> f64 {
    shared!(t, values: [f64; SAMPLES], found: f64);
    let own = t.thread_idx().x as usize;
    values[own].set(value);
    if own == 0 {
        found.set(0.0);
    }
    t.sync_threads();
    let mut before = 0;
    for batch in rolled(0..SAMPLES / 8) {
        for i in (0..8).map(|k| 8 * batch + k) {
            let other = values[i].get();
            before += usize::from((other < value) | ((other == value) & (i < own)));
        }
    }
    if before == rank {
        found.set(value);
    }
    t.sync_threads();
    let value = found.get();
    t.sync_threads();
    value
}

/// Writes to `cube` the centre of the cube that the Morton keys divide up, and half of its edge.
#[kernel(max_threads = SAMPLES, instances(T = [f32, f64]))]
pub(crate) fn choose_cube<T: Float>(t: Thread, bodies: &[Body<T>], cube: &[Global<f64>]) {
    let own = t.thread_idx().x as usize;
    let position = bodies[own * bodies.len() / SAMPLES].position.map(T::to_f64);
    let centre = position.map(|component| ranked(t, component, SAMPLES / 2));
    let gaps = (position - centre).map(f64::abs);
    let distance = gaps.x.max(gaps.y).max(gaps.z);
    let sizes = [SAMPLES * 9 / 10, SAMPLES - 1].map(|rank| ranked(t, distance, rank));
    if own == 0 {
        let half = 32.0 * sizes.into_iter().find(|&size| size > 0.0).unwrap_or(1.0);
        for (cell, number) in cube.iter().zip([centre.x, centre.y, centre.z, half]) {
            cell.set(number);
        }
    }
}

/// The Morton key of a point in the cube from -1 to 1. A point outside the cube gets the key of the
/// nearest point inside.
pub(crate) fn key(vec3 { x, y, z }: vec3<f64>) -> u64 {
    const STEPS: [(u32, u64); 5] = [
        (32, 0x1f_0000_0000_ffff),
        (16, 0x1f_0000_ff00_00ff),
        (8, 0x100f_00f0_0f00_f00f),
        (4, 0x10c3_0c30_c30c_30c3),
        (2, 0x1249_2492_4924_9249),
    ];
    let spread = |value: f64| {
        let bits = (((value + 1.0) * f64::from(1 << (LEVELS - 1))) as u64).min((1 << LEVELS) - 1);
        STEPS.iter().fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    spread(x) | spread(y) << 1 | spread(z) << 2
}

#[kernel(instances(T = [f32, f64]))]
pub(crate) fn make_keys<T: Float>(
    t: Thread,
    bodies: &[Body<T>],
    cube: &[f64],
    keys: &[Global<u64>],
    order: &[Global<u32>],
    tally: &[Global<Tally>],
) {
    let i = t.global_x();
    let Some(body) = bodies.get(i) else { return };
    let (position, centre) = (body.position.map(T::to_f64), vec3::new(cube[0], cube[1], cube[2]));
    keys[i].set(key((position - centre) * cube[3].recip()));
    order[i].set(i as u32);
    if !(position.x.is_finite() && position.y.is_finite() && position.z.is_finite()) {
        tally[0].not_finite.store_relaxed(1);
    }
}

#[kernel(instances(T = [f32, f64]))]
pub(crate) fn gather<T: Float>(
    t: Thread,
    bodies: &[Body<T>],
    order: &[u32],
    sources: &[Global<Source<T>>],
) {
    if let Some(&index) = order.get(t.global_x()) {
        let Body { position, mass, .. } = bodies[index as usize];
        sources[t.global_x()].set(Source { position, mass });
    }
}

/// Splits the nodes of one level, and adds the groups among them to `groups`. `levels` has the index of each
/// level's first node, and the last block to finish adds where the next level ends. Children that do not fit
/// into `nodes` are only counted, so that the host can try again with more room.
#[kernel]
pub(crate) fn split(
    t: Thread,
    nodes: &[Global<Node>],
    level: usize,
    levels: &[Global<u32>],
    keys: &[u64],
    groups: &[Global<u32>],
    tally: &[Global<Tally>],
    finished: &[Global<u32>],
) {
    let (mut index, end, tally) =
        (levels[level].get() as usize + t.global_x(), levels[level + 1].get() as usize, &tally[0]);
    while index < end && end <= nodes.len() {
        split_node(nodes, index, keys, groups, tally);
        index += t.stride_x();
    }
    t.sync_threads();
    if t.thread_idx().x == 0 {
        t.fence();
        if finished[0].atomic_add(1) + 1 == t.grid_dim().x {
            t.fence();
            finished[0].store_relaxed(0);
            levels[level + 2].set(tally.nodes.load_relaxed());
        }
    }
}

#[inline(always)]
fn split_node(
    nodes: &[Global<Node>],
    index: usize,
    keys: &[u64],
    groups: &[Global<u32>],
    tally: &Global<Tally>,
) {
    let Node { first, count, parent_count, .. } = nodes[index].get();
    if count <= GROUP_SIZE as u32 && parent_count > GROUP_SIZE as u32 {
        groups[tally.groups.atomic_add(1) as usize].set(index as u32);
    }
    if count <= LEAF_SIZE as u32 {
        return;
    }
    let keys = &keys[first as usize..][..count as usize];
    let differing = (keys[0] ^ keys[keys.len() - 1]).checked_ilog2();
    let left =
        differing.map_or(count / 2, |bit| keys.partition_point(|key| key >> bit & 1 == 0) as u32);
    let children = tally.nodes.atomic_add(2);
    if let Some([a, b, ..]) = nodes.get(children as usize..) {
        nodes[index].children.set(children);
        a.set(Node { first, count: left, children: 0, parent_count: count });
        b.set(Node { first: first + left, count: count - left, children: 0, parent_count: count });
    }
}

#[inline(always)]
fn point<T: Float>(centre: Source<T>) -> Moments<T> {
    let (zero, origin) = (T::ZERO, vec3::new(T::ZERO, T::ZERO, T::ZERO));
    let (low, high) = (centre.position, centre.position);
    Moments {
        centre,
        squares: origin,
        products: origin,
        radius: zero,
        reach2: zero,
        low,
        high,
        unused0: zero,
        unused1: zero,
    }
}

/// Combines the moments of `parts`, which are the bodies of a leaf or the two children of a node.
#[inline(always)]
fn merged<T: Float>(parts: impl Iterator<Item = Moments<T>> + Clone) -> Moments<T> {
    let mut offset = vec3::new(T::ZERO, T::ZERO, T::ZERO);
    let origin = parts.clone().next().map_or(offset, |first| first.centre.position);
    let mass = parts.clone().fold(T::ZERO, |mass, part| mass + part.centre.mass);
    let mut whole = point(Source { position: origin, mass });
    for part in parts.clone() {
        let share = if mass > T::ZERO { part.centre.mass / mass } else { T::ZERO };
        offset = offset + (part.centre.position - origin) * share;
        (whole.low, whole.high) =
            (whole.low.zip(part.low, T::min), whole.high.zip(part.high, T::max));
    }
    let centre = origin + offset;
    for part in parts {
        let d = part.centre.position - centre;
        let w = d * (T::of(3.0) * part.centre.mass);
        whole.squares = whole.squares + part.squares + w.zip(d, T::mul);
        whole.products =
            whole.products + part.products + vec3::new(w.x * d.y, w.x * d.z, w.y * d.z);
        whole.radius = whole.radius.max(d.norm2().sqrt() + part.radius);
    }
    let corner = (centre - whole.low).zip(whole.high - centre, T::max);
    Moments {
        centre: Source { position: centre, mass },
        radius: whole.radius.min(corner.norm2().sqrt()),
        ..whole
    }
}

/// Computes the moments of all leaves among the first `count` nodes.
#[kernel(max_threads = 256, instances(T = [f32, f64]))]
pub(crate) fn sum_leaves<T: Float>(
    t: Thread,
    nodes: &[Node],
    count: u32,
    sources: &[Source<T>],
    gravity: Gravity<T>,
    moments: &[Global<Moments<T>>],
) {
    if let Some(&Node { first, count, children: 0, .. }) = nodes[..count as usize].get(t.global_x())
    {
        let bodies = sources[first as usize..][..count as usize].iter().copied();
        moments[t.global_x()].set(with_reach(merged(bodies.map(point)), gravity));
    }
}

/// Computes the moments of the inner nodes from `begin` to `end`, which are one level. The moments
/// of their children must have been computed already.
#[kernel(max_threads = 256, instances(T = [f32, f64]))]
pub(crate) fn sum_up<T: Float>(
    t: Thread,
    nodes: &[Node],
    begin: u32,
    end: u32,
    gravity: Gravity<T>,
    moments: &[Global<Moments<T>>],
) {
    let index = begin as usize + t.global_x();
    if let Some(&Node { children: child @ 1.., .. }) = nodes[..end as usize].get(index) {
        let children = [moments[child as usize].get(), moments[child as usize + 1].get()];
        moments[index].set(with_reach(merged(children.iter().copied()), gravity));
    }
}

#[inline(always)]
fn with_reach<T: Float>(whole: Moments<T>, gravity: Gravity<T>) -> Moments<T> {
    let Moments { centre: Source { mass, .. }, squares, radius, .. } = whole;
    let spread = ((squares.x + squares.y + squares.z) / (T::of(3.0) * mass)).sqrt();
    let weight = T::of(((mass / gravity.total_mass).to_f64() as f32).fast_powf(0.07).into());
    let reach =
        (T::of(3.3) * (radius * spread).sqrt() * weight / gravity.theta).max(T::of(1.6) * radius);
    Moments { reach2: reach * reach, ..whole }
}
