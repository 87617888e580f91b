//! The tree. The bodies are sorted by their Morton keys, and each node splits its bodies in two at
//! the highest bit in which their keys differ.
//!
//! This amounts to an octree with a node for each halving along an axis. Each node keeps the bounds
//! of its own bodies, so the keys affect only how efficient the tree is, and never whether it is
//! correct.

use std::ops::Range;

use rayon::prelude::*;

use crate::bindings::{Moments, Source};
use crate::kernels::{LEAF_SIZE, SAMPLES, key};
use crate::{Body, Gravity, Real, Vec3};

pub(super) struct Node<T> {
    pub(super) moments: Moments<T>,
    pub(super) bodies: Range<usize>,
    pub(super) children: Option<Box<[Node<T>; 2]>>,
}

pub(super) struct Tree<T> {
    pub(super) root: Node<T>,
    pub(super) sources: Vec<Source<T>>,
    /// For each of `sources`: its key, and the index of its body in the caller's array.
    pub(super) order: Vec<(u64, u32)>,
}

impl<T: Real> Tree<T> {
    pub(super) fn build(bodies: &[Body<T>], gravity: Gravity<T>) -> Self {
        let (centre, half) = cube(bodies);
        let keyed = bodies.par_iter().enumerate().map(|(index, body)| {
            (key((body.position.cast() - centre) * half.recip()), index as u32)
        });
        let mut order: Vec<(u64, u32)> = keyed.collect();
        order.par_sort_unstable();
        let source = |&(_, index): &(u64, u32)| Source {
            position: bodies[index as usize].position,
            mass: bodies[index as usize].mass,
        };
        let sources: Vec<Source<T>> = order.par_iter().map(source).collect();
        Self { root: node(&order, &sources, 0..bodies.len(), gravity), sources, order }
    }
}

/// The centre of the cube that the Morton keys divide up, and half of its edge. The cube is fitted
/// to the bulk of a sample of the bodies. If it had to hold a far outlier, all other bodies would
/// get the same key.
fn cube<T: Real>(bodies: &[Body<T>]) -> (Vec3<f64>, f64) {
    let ranked = |rank: usize, measure: &dyn Fn(Vec3<f64>) -> f64| {
        let mut values: [f64; SAMPLES] =
            std::array::from_fn(|i| measure(bodies[i * bodies.len() / SAMPLES].position.cast()));
        *values.select_nth_unstable_by(rank, f64::total_cmp).1
    };
    let centre = Vec3::new(
        ranked(SAMPLES / 2, &|at| at.x),
        ranked(SAMPLES / 2, &|at| at.y),
        ranked(SAMPLES / 2, &|at| at.z),
    );
    let distance = |at: Vec3<f64>| {
        (at.x - centre.x).abs().max((at.y - centre.y).abs()).max((at.z - centre.z).abs())
    };
    let sizes = [ranked(SAMPLES * 9 / 10, &distance), ranked(SAMPLES - 1, &distance)];
    (centre, 32.0 * sizes.into_iter().find(|&size| size > 0.0).unwrap_or(1.0))
}

fn node<T: Real>(
    order: &[(u64, u32)],
    sources: &[Source<T>],
    bodies: Range<usize>,
    gravity: Gravity<T>,
) -> Node<T> {
    if bodies.len() <= LEAF_SIZE {
        let parts = sources[bodies.clone()].iter().map(|&source| point(source));
        return Node { moments: merged(parts, gravity), bodies, children: None };
    }
    let keys = &order[bodies.clone()];
    let middle = bodies.start
        + (keys[0].0 ^ keys[keys.len() - 1].0)
            .checked_ilog2()
            .map_or(keys.len() / 2, |bit| keys.partition_point(|(key, _)| key >> bit & 1 == 0));
    let children: [Node<T>; 2] = rayon::join(
        || node(order, sources, bodies.start..middle, gravity),
        || node(order, sources, middle..bodies.end, gravity),
    )
    .into();
    Node {
        moments: merged(children.iter().map(|child| child.moments), gravity),
        bodies,
        children: Some(Box::new(children)),
    }
}

fn point<T: Real>(centre: Source<T>) -> Moments<T> {
    let zero = T::zero();
    Moments {
        centre,
        squares: Vec3::zero(),
        products: Vec3::zero(),
        radius: zero,
        reach2: zero,
        low: centre.position,
        high: centre.position,
        unused0: zero,
        unused1: zero,
    }
}

fn merged<T: Real>(
    parts: impl Iterator<Item = Moments<T>> + Clone,
    gravity: Gravity<T>,
) -> Moments<T> {
    // Positions are measured from the first part, so that coincident bodies get a radius of exactly
    // zero.
    let origin = parts.clone().next().map_or(Vec3::zero(), |first| first.centre.position);
    let mass = parts.clone().fold(T::zero(), |mass, part| mass + part.centre.mass);
    let share =
        |part: &Moments<T>| if mass > T::zero() { part.centre.mass / mass } else { T::zero() };
    let position = origin
        + parts.clone().fold(Vec3::zero(), |offset, part| {
            offset + (part.centre.position - origin) * share(&part)
        });
    let mut whole = Moments { low: origin, high: origin, ..point(Source { position, mass }) };
    for part in parts {
        let d = part.centre.position - position;
        let w = d * (T::rounded(3.0) * part.centre.mass);
        whole.squares = whole.squares + part.squares + w.zip(d, T::mul);
        whole.products =
            whole.products + part.products + Vec3::new(w.x * d.y, w.x * d.z, w.y * d.z);
        whole.radius = whole.radius.max(d.norm2().sqrt() + part.radius);
        (whole.low, whole.high) =
            (whole.low.zip(part.low, T::min), whole.high.zip(part.high, T::max));
    }
    whole.radius =
        whole.radius.min((position - whole.low).zip(whole.high - position, T::max).norm2().sqrt());
    Moments { reach2: reach(&whole, gravity).powi(2), ..whole }
}

/// The distance beyond which a node is not opened, and acts through its moments alone.
///
/// For evenly spread bodies this is about the edge of their cube divided by theta. A node with much
/// of the total mass adds more to the error, so it has to be further away, and a light one may be
/// nearer. The constants give the fewest interactions for a given error on a Plummer sphere.
fn reach<T: Real>(
    &Moments { centre, squares, radius, .. }: &Moments<T>,
    Gravity { theta, total_mass, .. }: Gravity<T>,
) -> T {
    let spread = ((squares.x + squares.y + squares.z) / (T::rounded(3.0) * centre.mass)).sqrt();
    let weight = (centre.mass / total_mass).powf(T::rounded(0.07));
    (T::rounded(3.3) * (radius * spread).sqrt() * weight / theta).max(T::rounded(1.6) * radius)
}
