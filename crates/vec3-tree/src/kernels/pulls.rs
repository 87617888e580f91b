//! The interactions of a group's bodies with 32 sources that a warp has put into shared memory.

use std::ops::Add;

use cuport_kernel::{Flat, Float, Shared, rolled};

use super::WARP;

/// The 32 lanes (threads) of a warp form this many slices, of `ROW` lanes each. Every slice holds
/// the whole group, with several bodies in each lane, and takes its own share of the sources. Few
/// lanes are then idle, whatever the size of the group.
pub(super) const SLICES: usize = 4;
pub(super) const ROW: usize = WARP / SLICES;
/// A bit in the index of a near body. It is set if the body may belong to the group, or be at the
/// same place as a body of the group when there is no softening.
pub(super) const TOUCHES: u32 = 1 << 31;

/// Four numbers that are moved as a vector.
#[derive(Clone, Copy, Default, Flat)]
#[repr(C, align(16))]
pub(super) struct Four<T> {
    pub(super) x: T,
    pub(super) y: T,
    pub(super) z: T,
    pub(super) w: T,
}

impl<T: Float> Add for Four<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z, w: self.w + other.w }
    }
}

/// The `EACH` bodies for which one lane sums up the field. Their indices are `first`,
/// `first + ROW`, and so on. There is an array for each component, so that a CPU can use its vectors.
pub(super) struct Targets<T, const EACH: usize> {
    pub(super) bodies: [[T; EACH]; 3],
    /// The acceleration in `x`, `y` and `z`, and -2 times the potential in `w`. That factor saves
    /// an operation for each far node.
    pub(super) fields: [[T; EACH]; 4],
    pub(super) first: u32,
    pub(super) slice: usize,
    pub(super) eps2: T,
}

/// `a[0] * b[0] + a[1] * b[1] + a[2] * b[2]`, with fused multiply-adds.
#[inline(always)]
pub(super) fn dot<T: Float>(a: [T; 3], b: [T; 3]) -> T {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2]))
}

impl<T: Float, const EACH: usize> Targets<T, EACH> {
    /// The places of this slice's sources in a batch. A loop over them is not unrolled, because the
    /// walk would then crowd the instruction cache.
    #[inline(always)]
    fn share(&self) -> impl Iterator<Item = usize> + use<T, EACH> {
        let slice = self.slice % SLICES;
        rolled(0..ROW as u32).map(move |round| round as usize * SLICES + slice)
    }

    #[inline(always)]
    pub(super) fn field(&self, i: usize) -> Four<T> {
        let [x, y, z, w] = &self.fields;
        Four { x: x[i], y: y[i], z: z[i], w: w[i] }
    }

    #[inline(always)]
    fn set_field(&mut self, i: usize, field: Four<T>) {
        let [x, y, z, w] = &mut self.fields;
        (x[i], y[i], z[i], w[i]) = (field.x, field.y, field.z, field.w);
    }

    /// The vector from body `i` to `source`, and its squared length plus `eps2`.
    #[inline(always)]
    fn towards(&self, i: usize, source: Four<T>) -> ([T; 3], T) {
        let [x, y, z] = [
            source.x - self.bodies[0][i],
            source.y - self.bodies[1][i],
            source.z - self.bodies[2][i],
        ];
        ([x, y, z], x.mul_add(x, y.mul_add(y, z.mul_add(z, self.eps2))))
    }

    /// Adds the pull of a batch of near bodies. `indices` is given if any of them has the `TOUCHES`
    /// bit, so that a body's pull on itself, and any pull over a softened distance of zero, can be
    /// left out.
    #[inline(always)]
    pub(super) fn pull_near(
        &mut self,
        bodies: &Shared<[Four<T>; WARP]>,
        indices: Option<&[Shared<u32>]>,
    ) {
        for k in self.share() {
            let (body, index) = (bodies[k].get(), indices.map(|indices| indices[k].get()));
            for i in 0..EACH {
                let ([x, y, z], r2) = self.towards(i, body);
                let own = (self.first + (i * ROW) as u32) | TOUCHES;
                let is_left_out = index.is_some_and(|index| (r2 == T::ZERO) | (index == own));
                let inverse = r2.fast_rsqrt();
                let inverse = if is_left_out { T::ZERO } else { inverse };
                let (depth, f) = (body.w * inverse, self.field(i));
                let scale = depth * inverse * inverse;
                let [x, y, z] =
                    [scale.mul_add(x, f.x), scale.mul_add(y, f.y), scale.mul_add(z, f.z)];
                self.set_field(i, Four { x, y, z, w: T::of(2.0).mul_add(depth, f.w) });
            }
        }
    }

    /// Adds the pull of far nodes: the softened potential, expanded to second order about each one's
    /// centre of mass.
    #[inline(always)]
    pub(super) fn pull_far(&mut self, staged: &Shared<[[Four<T>; WARP]; 3]>) {
        for k in self.share() {
            self.pull_node(staged, k);
        }
    }

    #[inline(always)]
    fn pull_node(&mut self, staged: &Shared<[[Four<T>; WARP]; 3]>, k: usize) {
        let centre = staged[0][k].get();
        let Four { x: xx, y: yy, z: zz, w: xy } = staged[1][k].get();
        let Four { x: xz, y: yz, z: third_trace, w: twice_mass } = staged[2][k].get();
        for i in 0..EACH {
            let ((d, r2), f) = (self.towards(i, centre), self.field(i));
            let inverse = r2.fast_rsqrt();
            let u = d.map(|component| component * inverse);
            let q = [dot([xx, xy, xz], u), dot([xy, yy, yz], u), dot([xz, yz, zz], u)];
            let along = q[0].mul_add(u[0], q[1].mul_add(u[1], q[2].mul_add(u[2], -third_trace)));
            let inverse2 = inverse * inverse;
            let across = -inverse2 * inverse2;
            let radial =
                T::of(2.5).mul_add(along, third_trace).mul_add(inverse2, centre.w) * inverse2;
            let pulled =
                |axis: usize, so_far: T| radial.mul_add(u[axis], across.mul_add(q[axis], so_far));
            let field = Four {
                x: pulled(0, f.x),
                y: pulled(1, f.y),
                z: pulled(2, f.z),
                w: along.mul_add(inverse2, twice_mass).mul_add(inverse, f.w),
            };
            self.set_field(i, field);
        }
    }
}
