//! The octree, laid out depth first so that a walk needs no stack.

use crate::bindings::Cell;
use crate::{Body, Real, Vec3};

const LEAF_SIZE: usize = 8;
/// Bodies that are still together at this depth share a leaf, however many they are.
const MAX_DEPTH: u32 = 48;

/// The twin of `Link` in `kernels/forces.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Link {
    /// The cell that follows this one's subtree.
    pub(crate) skip: u32,
    /// A leaf's bodies; other cells have none of their own.
    pub(crate) first: u32,
    pub(crate) count: u32,
}

pub(crate) struct Tree<T> {
    pub(crate) cells: Vec<Cell<T>>,
    pub(crate) links: Vec<Link>,
    /// The bodies leaf by leaf, and the caller's index of each.
    pub(crate) positions: Vec<Vec3<T>>,
    pub(crate) masses: Vec<T>,
    pub(crate) order: Vec<usize>,
}

impl<T: Real> Tree<T> {
    pub(crate) fn build(bodies: &[Body<T>]) -> Self {
        let corner = |pick: fn(f64, f64) -> f64| {
            let points = bodies.iter().map(|body| body.position.cast::<f64>());
            let pick = |a: Vec3<f64>, b: Vec3<f64>| {
                Vec3::new(pick(a.x, b.x), pick(a.y, b.y), pick(a.z, b.z))
            };
            points.reduce(pick).unwrap_or(Vec3::zero())
        };
        let (low, high) = (corner(f64::min), corner(f64::max));
        let extent = high - low;
        let mut tree =
            Self { cells: vec![], links: vec![], positions: vec![], masses: vec![], order: vec![] };
        let mut members: Vec<usize> = (0..bodies.len()).collect();
        tree.add_cell(
            bodies,
            &mut members,
            (low + high) * 0.5,
            extent.x.max(extent.y).max(extent.z),
            0,
        );
        tree
    }

    fn add_cell(
        &mut self,
        bodies: &[Body<T>],
        members: &mut [usize],
        centre: Vec3<f64>,
        size: f64,
        depth: u32,
    ) {
        let relative = |body: usize| bodies[body].position.cast::<f64>() - centre;
        let (mass, moment) = members.iter().fold((0.0, Vec3::zero()), |(total, moment), &body| {
            let mass: f64 = bodies[body].mass.into();
            (total + mass, moment + relative(body) * mass)
        });
        let offset = moment * if mass > 0.0 { 1.0 / mass } else { 0.0 };
        let index = self.cells.len();
        self.cells.push(Cell {
            com: (centre + offset).cast(),
            mass: T::rounded(mass),
            size: T::rounded(size),
            offset: T::rounded(offset.norm2().sqrt()),
        });
        self.links.push(Link { skip: 0, first: self.order.len() as u32, count: 0 });

        if members.len() <= LEAF_SIZE || depth == MAX_DEPTH {
            self.links[index].count = members.len() as u32;
            self.order.extend(&*members);
            self.positions.extend(members.iter().map(|&body| bodies[body].position));
            self.masses.extend(members.iter().map(|&body| bodies[body].mass));
        } else {
            let octant = |body: usize| {
                let Vec3 { x, y, z } = relative(body);
                [x > 0.0, y > 0.0, z > 0.0]
            };
            members.sort_by_key(|&body| octant(body));
            for part in members.chunk_by_mut(|&a, &b| octant(a) == octant(b)) {
                let [x, y, z] = octant(part[0]).map(|upper| if upper { 0.25 } else { -0.25 });
                self.add_cell(
                    bodies,
                    part,
                    centre + Vec3::new(x, y, z) * size,
                    size / 2.0,
                    depth + 1,
                );
            }
        }
        self.links[index].skip = self.cells.len() as u32;
    }
}
