//! Computes the forces. The tree is walked once for each group, which is a node of at most
//! `GROUP_SIZE` bodies, to list the far nodes and the near bodies. The group's bodies then interact
//! with both lists, `LANES` at a time as a SIMD vector. `kernels::forces` does the same on a GPU,
//! but for the most remote nodes, which it sums up once for the whole group.

use std::array;
use std::ops::Range;

use multiversion::multiversion;

use super::tree::{Node, Tree};
use crate::bindings::Moments;
use crate::kernels::GROUP_SIZE;
use crate::{Field, Real, Vec3};

const LANES: usize = 8;

/// Computes the `fields` of the bodies of `node`.
pub(super) fn groups<T: Real>(tree: &Tree<T>, node: &Node<T>, eps2: T, fields: &mut [Field<T>]) {
    if let Some([left, right]) = node.children.as_deref().filter(|_| fields.len() > GROUP_SIZE) {
        let (first, second) = fields.split_at_mut(left.bodies.len());
        rayon::join(|| groups(tree, left, eps2, first), || groups(tree, right, eps2, second));
        return;
    }
    let mut lists = Lists { far: Vec::with_capacity(2048), near: Vec::with_capacity(256) };
    lists.collect(&tree.root, node, eps2);
    for (fields, first) in fields.chunks_mut(LANES).zip(node.bodies.clone().step_by(LANES)) {
        interact(tree, &lists, first, eps2, fields);
    }
}

struct Lists<'a, T> {
    far: Vec<&'a Moments<T>>,
    near: Vec<Range<usize>>,
}

impl<'a, T: Real> Lists<'a, T> {
    fn collect(&mut self, node: &'a Node<T>, group: &Node<T>, eps2: T) {
        let (Moments { centre, radius, reach2, .. }, Moments { low, high, .. }, zero) =
            (node.moments, group.moments, T::zero());
        let larger = |a: T, b: T| if a > b { a } else { b };
        let distance2 = (low - centre.position)
            .zip(centre.position - high, |a, b| larger(larger(a, b), zero))
            .norm2();
        // A node outside the group may have all its bodies at one point within the group's bounds.
        // With softening, it acts as a single mass. Without softening, it is skipped if the whole
        // group is at that point too.
        let coincides = radius == zero
            && distance2 == zero
            && (node.bodies.start >= group.bodies.end || node.bodies.end <= group.bodies.start);
        match node.children.as_deref() {
            _ if centre.mass == zero || (coincides && eps2 == zero && low == high) => {}
            _ if distance2 > reach2 || (coincides && eps2 > zero) => self.far.push(&node.moments),
            Some(children) => children.iter().for_each(|child| self.collect(child, group, eps2)),
            None => self.near.push(node.bodies.clone()),
        }
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn interact<T: Real>(
    tree: &Tree<T>,
    lists: &Lists<'_, T>,
    first: usize,
    eps2: T,
    fields: &mut [Field<T>],
) {
    let positions: [Vec3<T>; LANES] =
        array::from_fn(|lane| tree.sources[first + lane.min(fields.len() - 1)].position);
    let (x, y, z) = (positions.map(|at| at.x), positions.map(|at| at.y), positions.map(|at| at.z));
    let [mut ax, mut ay, mut az, mut potential] = [[T::zero(); LANES]; 4];

    for index in lists.near.iter().cloned().flatten() {
        let (source, own) = (tree.sources[index], index.wrapping_sub(first) as u32);
        for i in 0..LANES {
            let d = source.position - Vec3::new(x[i], y[i], z[i]);
            let r2 = d.norm2() + eps2;
            let inverse =
                if (r2 > T::zero()) & (own != i as u32) { r2.sqrt().recip() } else { T::zero() };
            let (depth, inverse2) = (source.mass * inverse, inverse * inverse);
            let pull = d * (depth * inverse2);
            (ax[i], ay[i], az[i], potential[i]) =
                (ax[i] + pull.x, ay[i] + pull.y, az[i] + pull.z, potential[i] - depth);
        }
    }
    // The softened potential, expanded to second order about each node's centre of mass.
    let [half, five_halves, sixth] = [0.5, 2.5, 1.0 / 6.0].map(T::rounded);
    for &&Moments { centre, squares, products, .. } in &lists.far {
        let (Vec3 { x: xx, y: yy, z: zz }, Vec3 { x: xy, y: xz, z: yz }) = (squares, products);
        let trace = xx + yy + zz;
        for i in 0..LANES {
            let d = centre.position - Vec3::new(x[i], y[i], z[i]);
            let inverse = (d.norm2() + eps2).sqrt().recip();
            let (u, inverse2) = (d * inverse, inverse * inverse);
            let q = Vec3::new(
                xx * u.x + xy * u.y + xz * u.z,
                xy * u.x + yy * u.y + yz * u.z,
                xz * u.x + yz * u.y + zz * u.z,
            );
            let along = q.x * u.x + q.y * u.y + q.z * u.z;
            let radial = (centre.mass + (five_halves * along - half * trace) * inverse2) * inverse2;
            let pull = u * radial - q * (inverse2 * inverse2);
            let depth = (centre.mass + (half * along - sixth * trace) * inverse2) * inverse;
            (ax[i], ay[i], az[i], potential[i]) =
                (ax[i] + pull.x, ay[i] + pull.y, az[i] + pull.z, potential[i] - depth);
        }
    }
    for (i, field) in fields.iter_mut().enumerate() {
        *field = Field { acceleration: Vec3::new(ax[i], ay[i], az[i]), potential: potential[i] };
    }
}
