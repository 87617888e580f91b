//! Host and device memory as boxes, and the pointers between them as arrows.

use serde::{Deserialize, Serialize};

/// A picture of memory at one moment. It displays as SVG.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Map {
    /// What happened at that moment.
    pub title: String,
    /// Where.
    pub subtitle: String,
    /// The boxes, top to bottom on each side.
    pub nodes: Vec<Node>,
}

/// An allocation, several that were made at the same place, or the arguments of a kernel.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// Which side it is drawn on.
    pub on_device: bool,
    /// Its name.
    pub title: String,
    /// Its size, and where it was made.
    pub details: Vec<String>,
    /// Whether it is gone.
    pub freed: bool,
    /// Whether the fault is about it.
    pub faulty: bool,
    /// The pointers in it.
    pub pointers: Vec<Pointer>,
}

/// One pointer, or several that lead from one box to another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pointer {
    /// Where in its box it is.
    pub label: String,
    /// An index into [`Map::nodes`].
    pub target: usize,
    /// Whether the fault came of following it.
    pub faulty: bool,
}
