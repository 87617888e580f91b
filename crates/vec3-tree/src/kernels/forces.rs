//! Computes the forces by walking the tree. A warp takes a group, which is a node of at most
//! `GROUP_SIZE` bodies. Its 32 lanes (threads) each test a node against the group's bounds, and
//! list the far nodes and the near bodies. Whenever a list has 32 entries, all bodies of the group
//! interact with that batch. Far nodes that are remote, which means many group radii away, have a
//! third list, and act through the group's [`Expansion`].

use cuport_kernel::{
    Flat, Float, Global, Shared, Thread, cast, cast_cells, kernel, read_only, shared, uint4,
};

use super::expansion::Expansion;
use super::pulls::{Four, ROW, SLICES, TOUCHES, Targets, dot};
use super::{GROUP_SIZE, LEAF_SIZE, WARP, prefix_sums};
use crate::records::{Field, Gravity, Moments, Node, Source, Tally};

pub(crate) const FORCES_WARPS: usize = 4;
const LANES: u32 = WARP as u32;
const MOST_EACH: u32 = (GROUP_SIZE / ROW) as u32;
const STACK: usize = 512;
/// A bound on the depth of the tree: 63 splits on the bits of a key, and 26 halvings of bodies with
/// equal keys.
pub(crate) const DEEPEST: u32 = 90;
/// A far node is remote if its distance from the group's centre, times theta, is at least this many
/// group radii. A heavy node adds more to the error, so the distance also has to reach
/// `REMOTE_IF_HEAVY` times the fourth root of its share of the total mass. With these constants the
/// expansion adds about a tenth to the error on a Plummer sphere.
const REMOTE: f64 = 2.5;
const REMOTE_IF_HEAVY: f64 = 30.0;

/// The work lists of one warp, in shared memory. `staged` holds the batch that the group is
/// interacting with.
#[derive(Clone, Copy, Flat)]
#[repr(C)]
struct Lists<T> {
    stack: [u32; STACK],
    far: [u32; 2 * WARP],
    remote: [u32; 2 * WARP],
    near: [u32; (LEAF_SIZE + 1) * WARP],
    staged: [[Four<T>; WARP]; 3],
}

/// What a warp needs for a walk. The kernel's arrays are cast to vectors of four, for wide loads.
#[derive(Clone, Copy)]
struct Walk<'a, T: Float> {
    t: Thread<'a>,
    nodes: &'a [uint4],
    /// This has the same length as `nodes`, so that one bounds check serves both.
    moments: &'a [[Four<T>; 5]],
    sources: &'a [Four<T>],
    order: &'a [u32],
    fields: &'a [Global<Four<T>>],
    lists: &'a Shared<Lists<T>>,
    gravity: Gravity<T>,
}

/// Computes the field at every body.
///
/// Each warp takes the next group when it becomes free. `Walk::group` is compiled once for each
/// number of bodies in a lane, and all those versions together do not fit the instruction cache. So
/// the warps go through `groups` once for each version, starting with the largest groups.
#[kernel(
    max_threads = FORCES_WARPS * WARP,
    min_blocks = if size_of::<T>() == 4 { 4 } else { 2 },
    instances(T = [f32, f64])
)]
pub(crate) fn forces<T: Float>(
    t: Thread,
    nodes: &[Node],
    moments: &[Moments<T>],
    sources: &[Source<T>],
    groups: &[u32],
    gravity: Gravity<T>,
    order: &[u32],
    tally: &[Global<Tally>],
    fields: &[Global<Field<T>>],
) {
    shared!(t, lists: [Lists<T>; FORCES_WARPS]);
    let (thread, tally) = (t.thread_idx().x as usize, &tally[0]);
    let nodes: &[uint4] = cast(nodes).unwrap();
    let (moments, sources) = (&cast(moments).unwrap()[..nodes.len()], cast(sources).unwrap());
    let (fields, lists) = (cast_cells(fields).unwrap(), &lists[thread / WARP]);
    let walk = Walk { t, nodes, moments, sources, order, fields, lists, gravity };
    let count = tally.groups.get();
    loop {
        let next = if thread.is_multiple_of(WARP) { tally.next_group.atomic_add(1) } else { 0 };
        let next = t.warp().shuffle(next, 0);
        if next >= MOST_EACH * count {
            return;
        }
        let group = groups[(next % count) as usize] as usize;
        let each = nodes[group].y.div_ceil(ROW as u32);
        match each {
            _ if each != MOST_EACH - next / count => {}
            // Eight bodies fill a CPU's vector, so fewer would be no faster there.
            _ if const { cfg!(not(target_arch = "nvptx64")) } => walk.group::<8>(group),
            1 => walk.group::<1>(group),
            2 => walk.group::<2>(group),
            3 => walk.group::<3>(group),
            4 => walk.group::<4>(group),
            5 => walk.group::<5>(group),
            6 => walk.group::<6>(group),
            7 => walk.group::<7>(group),
            _ => walk.group::<8>(group),
        }
    }
}

/// The number of entries in each of a warp's `Lists`.
struct Lengths {
    stacked: u32,
    far: u32,
    remote: u32,
    near: u32,
}

/// The range of sorted bodies that a warp walks the tree for, and their bounding box.
struct Group<T> {
    begin: u32,
    end: u32,
    low: [T; 3],
    high: [T; 3],
    /// Half of the box's diagonal.
    radius: T,
    /// Whether the bodies are all at one point, and there is no softening.
    is_singular: bool,
}

impl<T: Float> Group<T> {
    /// The vector from the centre of the box to `point`.
    #[inline(always)]
    fn towards(&self, point: Four<T>) -> [T; 3] {
        let at = [point.x, point.y, point.z];
        [0, 1, 2].map(|axis| T::of(-0.5).mul_add(self.low[axis] + self.high[axis], at[axis]))
    }
}

impl<T: Float> Walk<'_, T> {
    #[inline(always)]
    fn lane(self) -> u32 {
        self.t.thread_idx().x % LANES
    }

    #[inline(always)]
    fn group<const EACH: usize>(self, node: usize) {
        let (uint4 { x: begin, y: count, .. }, [.., a, b]) = (self.nodes[node], self.moments[node]);
        let (end, low, high) = (begin + count, [a.x, a.y, a.z], [a.w, b.x, b.y]);
        let edges = [0, 1, 2].map(|axis| high[axis] - low[axis]);
        let group = Group {
            begin,
            end,
            low,
            high,
            radius: T::of(0.5) * dot(edges, edges).sqrt(),
            is_singular: self.gravity.eps2 == T::ZERO && dot(edges, edges) == T::ZERO,
        };
        let (first, slice) = (begin + self.lane() % ROW as u32, self.lane() as usize / ROW);
        let body = |i: usize| first + (i * ROW) as u32;
        let bodies: [Four<T>; EACH] =
            std::array::from_fn(|i| read_only(&self.sources[body(i).min(end - 1) as usize]));
        let mut targets = Targets::<T, EACH> {
            bodies: [bodies.map(|it| it.x), bodies.map(|it| it.y), bodies.map(|it| it.z)],
            fields: [[T::ZERO; _]; _],
            first,
            slice,
            eps2: self.gravity.eps2,
        };

        // The stack holds the first node of each pair of siblings. Node 1 is an empty sibling for
        // the root.
        let mut lengths = Lengths { stacked: 1, far: 0, remote: 0, near: 0 };
        let mut expansion = Expansion::default();
        if self.lane() == 0 {
            self.lists.stack[0].set(0);
        }
        while lengths.stacked > 0 {
            self.test_nodes(&group, &mut lengths);
            // Only full batches are processed until the stack is empty. The last batch is then
            // padded with copies that have no mass.
            let least = if lengths.stacked > 0 { LANES } else { 1 };
            while lengths.remote >= least {
                self.remote_batch(&mut lengths.remote, &group, &mut expansion);
            }
            while lengths.far >= least {
                self.far_batch(&mut lengths.far, &mut targets);
            }
            while lengths.near >= least {
                self.near_batch(&mut lengths.near, &mut targets);
            }
        }

        let expansion = expansion.of_slice(self.t.warp());
        let scale = if group.radius > T::ZERO { T::ONE / group.radius } else { T::ZERO };
        for i in 0..EACH {
            let place = group.towards(bodies[i]).map(|component| component * scale);
            let mut f = targets.field(i) + expansion.at(place, group.radius);
            for step in 0..SLICES.ilog2() {
                f = f + self.t.warp().shuffle_xor(f, (ROW as u32) << step);
            }
            if slice == 0 && body(i) < end {
                self.fields[self.order[body(i) as usize] as usize]
                    .set(Four { w: f.w * T::of(-0.5), ..f });
            }
        }
    }

    /// Appends to `list` the `item` of each lane in which `wanted` is true.
    #[inline(always)]
    fn append(self, list: &[Shared<u32>], length: &mut u32, wanted: bool, item: u32) {
        let lanes = self.t.warp().ballot(wanted);
        if wanted {
            list[(*length + (lanes & ((1 << self.lane()) - 1)).count_ones()) as usize].set(item);
        }
        *length += lanes.count_ones();
    }

    /// Pops nodes off the stack, one for each lane. A far node goes on the far list or the remote
    /// list. Any other node pushes its children, or if it is a leaf, puts its bodies on the near list.
    #[inline(always)]
    fn test_nodes(self, group: &Group<T>, Lengths { stacked, far, remote, near }: &mut Lengths) {
        let (warp, lane, lists, zero) = (self.t.warp(), self.lane(), self.lists, T::ZERO);
        // When the stack is nearly full, only one pair is popped at a time. The walk then goes
        // depth first, and needs at most `DEEPEST` more entries.
        let taken =
            (*stacked).min(if *stacked + LANES + DEEPEST < STACK as u32 { LANES / 2 } else { 1 });
        *stacked -= taken;
        warp.sync();
        let index = if lane / 2 < taken {
            lists.stack[(*stacked + lane / 2) as usize].get() + lane % 2
        } else {
            1
        };
        warp.sync();
        let uint4 { x: first, y: count, z: children, .. } = read_only(&self.nodes[index as usize]);
        let moments = &self.moments[index as usize];
        let (centre, Four { z: radius, w: reach2, .. }) = (read_only(&moments[0]), moments[2]);
        let at = [centre.x, centre.y, centre.z];
        let gaps = [0, 1, 2]
            .map(|axis| (group.low[axis] - at[axis]).max(at[axis] - group.high[axis]).max(zero));
        let distance2 = dot(gaps, gaps);
        // A node outside the group may have all its bodies at one point within the group's bounds.
        // With softening, it acts as a single mass. Without softening, it is skipped if the whole
        // group is at that point too.
        let is_outside = (first >= group.end) | (first + count <= group.begin);
        let coincides = (radius == zero) & (distance2 == zero) & is_outside;
        let matters = (centre.w > zero) & !(coincides & group.is_singular);
        let is_far = (distance2 > reach2) | (coincides & (self.gravity.eps2 > zero));
        let is_remote = self.is_remote(group, centre);
        self.append(&lists.far, far, matters & is_far & !is_remote, index);
        self.append(&lists.remote, remote, matters & is_far & is_remote, index);
        self.append(&lists.stack, stacked, matters & !is_far & (children != 0), children);

        let bodies = if matters & !is_far & (children == 0) { count } else { 0 };
        if warp.any(bodies != 0) {
            let sums = prefix_sums(self.t, bodies);
            // With softening, only a body's pull on itself has to be left out.
            let may_meet =
                (self.gravity.eps2 == zero) & (distance2 <= T::of(1.01) * radius * radius);
            let marked = first | if may_meet | !is_outside { TOUCHES } else { 0 };
            let own = &lists.near[(*near + sums.own() - bodies) as usize..][..bodies as usize];
            for i in 0..LEAF_SIZE as u32 {
                if i < bodies {
                    own[i as usize].set(marked + i);
                }
            }
            *near += sums.of(LANES - 1);
        }
    }

    /// Whether a far node with this centre of mass and mass may act through the group's expansion.
    #[inline(always)]
    fn is_remote(self, group: &Group<T>, centre: Four<T>) -> bool {
        let (Gravity { theta, total_mass, .. }, d) = (self.gravity, group.towards(centre));
        let share = (centre.w * (T::ONE / total_mass)).to_f64() as f32;
        let heavy2 =
            T::of(REMOTE_IF_HEAVY * REMOTE_IF_HEAVY) * T::of((share * share.fast_rsqrt()).into());
        dot(d, d) * (theta * theta)
            > heavy2.max(T::of(REMOTE * REMOTE)) * (group.radius * group.radius)
    }

    /// Adds up to 32 remote nodes to the expansion, one in each lane.
    #[inline(always)]
    fn remote_batch(self, length: &mut u32, group: &Group<T>, expansion: &mut Expansion<T>) {
        let batch = (*length).min(LANES);
        *length -= batch;
        self.t.warp().sync();
        if self.lane() < batch {
            let node = self.lists.remote[(*length + self.lane()) as usize].get();
            let [centre, a, b] =
                [0, 1, 2].map(|part| read_only(&self.moments[node as usize][part]));
            let quadrupole = [[a.x, a.y, a.z], [a.w, b.x, b.y]];
            expansion.add(
                group.towards(centre),
                centre.w,
                quadrupole,
                group.radius,
                self.gravity.eps2,
            );
        }
    }

    #[inline(always)]
    fn far_batch<const EACH: usize>(self, length: &mut u32, targets: &mut Targets<T, EACH>) {
        let (lane, batch, lists) = (self.lane(), (*length).min(LANES), self.lists);
        *length -= batch;
        self.t.warp().sync();
        let node = lists.far[(*length + lane.min(batch - 1)) as usize].get();
        let [mut centre, mut a, mut b] =
            [0, 1, 2].map(|part| read_only(&self.moments[node as usize][part]));
        if lane >= batch {
            (centre.w, a, b) = (T::ZERO, Four::default(), Four::default());
        }
        let third_trace = (a.x + a.y + a.z) * T::of(1.0 / 3.0);
        let parts = [centre, a, Four { z: third_trace, w: centre.w + centre.w, ..b }];
        (0..3).for_each(|row| lists.staged[row][lane as usize].set(parts[row]));
        self.t.warp().sync();
        targets.pull_far(&lists.staged);
    }

    #[inline(always)]
    fn near_batch<const EACH: usize>(self, length: &mut u32, targets: &mut Targets<T, EACH>) {
        let (warp, lane, batch) = (self.t.warp(), self.lane(), (*length).min(LANES));
        *length -= batch;
        let indices = &self.lists.near[*length as usize..][..WARP];
        let staged = &self.lists.staged[0];
        warp.sync();
        let marked = indices[lane.min(batch - 1) as usize].get();
        let body = read_only(&self.sources[(marked & !TOUCHES) as usize]);
        staged[lane as usize].set(Four { w: if lane < batch { body.w } else { T::ZERO }, ..body });
        if lane >= batch {
            indices[lane as usize].set(marked);
        }
        warp.sync();
        match warp.any(marked & TOUCHES != 0) {
            true => targets.pull_near(staged, Some(indices)),
            false => targets.pull_near(staged, None),
        }
    }
}
