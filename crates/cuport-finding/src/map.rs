//! Host and device memory as boxes, and the pointers between them as arrows.

use serde::{Deserialize, Serialize};

/// A picture of memory at one moment. It displays as SVG.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Map {
    /// What happened at that moment.
    pub title: String,
    /// The source line at which it happened.
    pub subtitle: String,
    /// The boxes, top to bottom on each side.
    pub nodes: Vec<Node>,
}

/// An allocation, several that were made at the same place, or the arguments of a kernel.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// Whether the box is drawn on the device's side, and not the host's.
    pub on_device: bool,
    /// Its name.
    pub title: String,
    /// Its size, and where it was made.
    pub details: Vec<String>,
    /// Whether the memory has been freed.
    pub freed: bool,
    /// Whether the fault is about it.
    pub faulty: bool,
    /// The pointers in it.
    pub pointers: Vec<Pointer>,
}

/// One pointer, or several that lead from one box to another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pointer {
    /// Where the pointer is stored within its box, such as "argument 1".
    pub label: String,
    /// An index into [`Map::nodes`].
    pub target: usize,
    /// Whether following this pointer caused the fault.
    pub faulty: bool,
}
