//! What the kernels and the host have in common.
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

/// The gravity of all other bodies at one: `acceleration`, and `potential` energy a unit of mass.
#[derive(Debug, Clone, Copy, PartialEq, Flat)]
#[repr(C)]
pub struct Field<T> {
    pub acceleration: vec3<T>,
    pub potential: T,
}

/// A point mass: a body, or a node from afar.
#[derive(Debug, Clone, Copy, PartialEq, Flat)]
#[repr(C)]
pub struct Source<T> {
    pub position: vec3<T>,
    pub mass: T,
}

/// The sorted bodies from `first` on. A node has two children, side by side, or none (0).
#[derive(Debug, Clone, Copy, PartialEq, Flat)]
#[repr(C)]
pub struct Node {
    pub first: u32,
    pub count: u32,
    pub children: u32,
    pub parent_count: u32,
}

/// What a node's bodies come to. The unused numbers make it five vectors of four.
#[derive(Debug, Clone, Copy, PartialEq, Flat)]
#[repr(C)]
pub struct Moments<T> {
    /// The centre of mass.
    pub centre: Source<T>,
    /// The sums of 3 m x x, 3 m y y and 3 m z z, from the centre.
    pub squares: vec3<T>,
    /// The same for x y, x z and y z.
    pub products: vec3<T>,
    /// No body is further from the centre.
    pub radius: T,
    /// It is taken whole from beyond the root of this.
    pub reach2: T,
    pub low: vec3<T>,
    pub high: vec3<T>,
    pub unused0: T,
    pub unused1: T,
}

/// The counters of one evaluation.
#[derive(Debug, Clone, Copy, PartialEq, Flat)]
#[repr(C)]
pub struct Tally {
    pub nodes: u32,
    pub groups: u32,
    pub next_group: u32,
    pub not_finite: u32,
}

/// What decides the forces, apart from the bodies.
#[derive(Debug, Clone, Copy, Flat)]
#[repr(C)]
pub struct Gravity<T> {
    pub(crate) theta: T,
    pub(crate) eps2: T,
    pub(crate) total_mass: T,
}
