//! The field of remote nodes, as a Taylor series about the centre of a group.
//!
//! Most far nodes are many times further from a group than the group is wide, so their field varies
//! little across it. Such a node is added to the series once, which costs as much as its pull on
//! three bodies. The series is evaluated at each body when the walk has ended.

use cuport_kernel::{Float, Warp};

use super::pulls::{Four, ROW, dot};

/// The field and its derivatives at the centre of a group. Lengths are in units of the group's
/// radius, so that every derivative is an acceleration and none leaves the range of `T`.
#[derive(Clone, Copy, Default)]
pub(super) struct Expansion<T> {
    /// The acceleration, and -2 times the potential, as in `Targets::fields`.
    field: Four<T>,
    /// The first derivatives of the acceleration, a symmetric matrix: xx, yy, zz, and xy, xz, yz.
    slopes: [[T; 3]; 2],
    /// The second derivatives. `bends[a][b]` is that of component `b`, twice along axis `a`.
    bends: [[T; 3]; 3],
    /// The second derivative of the x component along y and z.
    twist: T,
}

/// The axes of the three entries above a symmetric matrix's diagonal.
const PAIRS: [(usize, usize); 3] = [(0, 1), (0, 2), (1, 2)];

/// The product of a symmetric matrix and the vector `v`.
#[inline(always)]
fn times<T: Float>([[xx, yy, zz], [xy, xz, yz]]: [[T; 3]; 2], v: [T; 3]) -> [T; 3] {
    [dot([xx, xy, xz], v), dot([xy, yy, yz], v), dot([xz, yz, zz], v)]
}

impl<T: Float> Expansion<T> {
    /// Adds the softened field of a node whose centre of mass is at `d` from the group's centre.
    /// `quadrupole` holds the node's `squares` and `products`. The series of the mass goes to the
    /// second order, and that of the quadrupole, which is much weaker, to the first.
    #[inline(always)]
    pub(super) fn add(&mut self, d: [T; 3], mass: T, quadrupole: [[T; 3]; 2], radius: T, eps2: T) {
        let inverse = (dot(d, d) + eps2).fast_rsqrt();
        let (inverse2, ratio) = (inverse * inverse, radius * inverse);
        let (u, [squares, products]) = (d.map(|component| component * inverse), quadrupole);
        let (q, trace) = (times(quadrupole, u), squares[0] + squares[1] + squares[2]);
        let (along, pull, inverse4) = (dot(q, u), mass * inverse2, inverse2 * inverse2);

        let radial = T::of(2.5).mul_add(along, T::of(-0.5) * trace).mul_add(inverse4, pull);
        let pulled = |a: usize, so_far: T| radial.mul_add(u[a], (-inverse4).mul_add(q[a], so_far));
        let depth = T::of(-1.0 / 3.0).mul_add(trace, along).mul_add(inverse2, mass + mass);
        let Four { x, y, z, w } = self.field;
        let w = depth.mul_add(inverse, w);
        self.field = Four { x: pulled(0, x), y: pulled(1, y), z: pulled(2, z), w };

        // The slopes grow by `scale * quadrupole - ratio * radial * I + u v' + v u'`.
        let scale = ratio * inverse4;
        let outer = T::of(8.75).mul_add(along, T::of(-1.25) * trace);
        let outer = outer.mul_add(scale, T::of(1.5) * pull * ratio);
        let v = [0, 1, 2].map(|a| outer.mul_add(u[a], T::of(-5.0) * scale * q[a]));
        let [diagonal, above] = &mut self.slopes;
        for a in 0..3 {
            let own = (u[a] + u[a]).mul_add(v[a], -(ratio * radial));
            diagonal[a] += scale.mul_add(squares[a], own);
            let (i, j) = PAIRS[a];
            above[a] = u[i].mul_add(v[j], v[i].mul_add(u[j], scale.mul_add(products[a], above[a])));
        }

        let bend = T::of(3.0) * pull * ratio * ratio;
        let steep = u.map(|component| T::of(5.0) * bend * component);
        for a in 0..3 {
            let across = steep[a].mul_add(u[a], -bend);
            for b in 0..3 {
                let factor = if a == b { T::of(-2.0).mul_add(bend, across) } else { across };
                self.bends[a][b] = factor.mul_add(u[b], self.bends[a][b]);
            }
        }
        self.twist = (steep[0] * u[1]).mul_add(u[2], self.twist);
    }

    /// The sum of the series of the `ROW` lanes in this lane's slice of the warp.
    #[inline(always)]
    pub(super) fn of_slice(self, warp: Warp) -> Self {
        let sum = |mut value: T| {
            for step in 0..ROW.ilog2() {
                value += warp.shuffle_xor(value, 1 << step);
            }
            value
        };
        let (Four { x, y, z, w }, mut all) = (self.field, self);
        all.field = Four { x: sum(x), y: sum(y), z: sum(z), w: sum(w) };
        for b in 0..3 {
            (all.slopes[0][b], all.slopes[1][b]) = (sum(all.slopes[0][b]), sum(all.slopes[1][b]));
            for a in 0..3 {
                all.bends[a][b] = sum(all.bends[a][b]);
            }
        }
        Self { twist: sum(self.twist), ..all }
    }

    /// The field at `s` times the group's `radius` from its centre.
    #[inline(always)]
    pub(super) fn at(&self, s: [T; 3], radius: T) -> Four<T> {
        let (bends, Four { x, y, z, w }) = (self.bends, self.field);
        // How much the slopes change between the centre and `s`.
        let change = [
            [dot(bends[0], s), dot(bends[1], s), dot(bends[2], s)],
            [
                dot([bends[0][1], bends[1][0], self.twist], s),
                dot([bends[0][2], self.twist, bends[2][0]], s),
                dot([self.twist, bends[1][2], bends[2][1]], s),
            ],
        ];
        let (centre, first, second) = ([x, y, z], times(self.slopes, s), times(change, s));
        let [x, y, z] = [0, 1, 2].map(|a| T::of(0.5).mul_add(second[a], first[a]) + centre[a]);
        // Twice the mean acceleration on the way from the centre.
        let mean = [0, 1, 2]
            .map(|a| T::of(2.0).mul_add(centre[a], T::of(1.0 / 3.0).mul_add(second[a], first[a])));
        Four { x, y, z, w: dot(mean, s).mul_add(radius, w) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The node is two unit masses. The terms that the series leaves out are below 1e-5 of its
    /// field, and each of those that it has is larger.
    #[test]
    fn the_series_gives_the_field_of_a_remote_pair() {
        let (centre, arm, radius, eps2) = ([70.0, -50.0, 40.0], [1.5, 2.0, -1.0], 2.0, 900.0);
        let moment = |(a, b): (usize, usize)| 6.0 * arm[a] * arm[b];
        let mut series = Expansion::<f64>::default();
        let quadrupole = [[0, 1, 2].map(|a| moment((a, a))), PAIRS.map(moment)];
        series.add(centre, 2.0, quadrupole, radius, eps2);
        for s in [[0.0; 3], [0.5, -0.3, 0.2], [-0.2, -0.4, -0.45], [0.1, 0.5, -0.4]] {
            let mut exact = [0.0; 4];
            for side in [-1.0, 1.0] {
                let d = [0, 1, 2].map(|a| centre[a] + side * arm[a] - radius * s[a]);
                let inverse = (dot(d, d) + eps2).sqrt().recip();
                (0..3).for_each(|a| exact[a] += d[a] * inverse.powi(3));
                exact[3] += 2.0 * inverse;
            }
            let Four { x, y, z, w } = series.at(s, radius);
            let error = [x - exact[0], y - exact[1], z - exact[2]];
            let size = [exact[0], exact[1], exact[2]];
            assert!((dot(error, error) / dot(size, size)).sqrt() < 1e-5, "{s:?}: {error:?}");
            assert!((w / exact[3] - 1.0).abs() < 1e-6, "{s:?}: {w} for {}", exact[3]);
        }
    }
}
