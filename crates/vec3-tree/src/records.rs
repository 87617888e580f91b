//! The structs that the kernels and the host share.
#![allow(missing_docs)] // The fields are described with their structs.

use cuport_kernel::Flat;

use crate::bindings::vec3;

/// A point `mass` of zero or more, with its `position` and `velocity`.
#[derive(Debug, Clone, Copy, PartialEq, Flat)]
#[repr(C)]
pub struct Body<T> {
    pub mass: T,
    pub position: vec3<T>,
    pub velocity: vec3<T>,
}

/// The gravity of all other bodies at one body: the `acceleration`, and the `potential` energy for
/// each unit of mass.
#[derive(Debug, Clone, Copy, PartialEq, Flat)]
#[repr(C)]
pub struct Field<T> {
    pub acceleration: vec3<T>,
    pub potential: T,
}

/// A point mass: a body, or a node as it looks from far away.
#[derive(Debug, Clone, Copy, PartialEq, Flat)]
#[repr(C)]
pub struct Source<T> {
    pub position: vec3<T>,
    pub mass: T,
}

/// A node of the tree, which holds the `count` sorted bodies from `first` on. `children` is the
/// index of the first of its two adjacent children, or 0 for a leaf. `parent_count` is its parent's
/// `count`.
#[derive(Debug, Clone, Copy, PartialEq, Flat)]
#[repr(C)]
pub struct Node {
    pub first: u32,
    pub count: u32,
    pub children: u32,
    pub parent_count: u32,
}

/// The mass, the quadrupole and the bounding box (`low` to `high`) of a node's bodies. The unused
/// fields pad it to five vectors of four numbers.
#[derive(Debug, Clone, Copy, PartialEq, Flat)]
#[repr(C)]
pub struct Moments<T> {
    /// The centre of mass, and the total mass.
    pub centre: Source<T>,
    /// The sums of 3 m x², 3 m y² and 3 m z² over the bodies, with positions measured from the
    /// centre.
    pub squares: vec3<T>,
    /// The sums of 3 m x y, 3 m x z and 3 m y z, measured in the same way.
    pub products: vec3<T>,
    /// An upper bound on the distance of any of the bodies from the centre.
    pub radius: T,
    /// The square of the distance beyond which the node is not opened, and acts through these
    /// moments.
    pub reach2: T,
    pub low: vec3<T>,
    pub high: vec3<T>,
    pub unused0: T,
    pub unused1: T,
}

/// The counters that the kernels share during one evaluation of the forces.
#[derive(Debug, Clone, Copy, PartialEq, Flat)]
#[repr(C)]
pub struct Tally {
    pub nodes: u32,
    pub groups: u32,
    pub next_group: u32,
    pub not_finite: u32,
}

/// The parameters of the force calculation.
#[derive(Debug, Clone, Copy, Flat)]
#[repr(C)]
pub struct Gravity<T> {
    pub(crate) theta: T,
    pub(crate) eps2: T,
    pub(crate) total_mass: T,
}
