//! The rows of bytes that one side of a copy consists of.

use super::process::Host;

/// One side of a copy.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub(crate) start: u64,
    /// The distances between rows and between planes.
    pub(crate) steps: [u64; 2],
    /// The bytes in a row, the rows in a plane, and the planes.
    pub(crate) shape: [u64; 3],
}

impl Rows {
    pub(crate) fn flat(start: u64, size: u64) -> Self {
        Self::pitched(start, 0, size, 1)
    }

    pub(crate) fn pitched(start: u64, pitch: u64, width: u64, height: u64) -> Self {
        Self { start, steps: [pitch, 0], shape: [width, height, 1] }
    }

    pub(crate) fn size(self) -> u64 {
        self.shape.iter().product()
    }

    pub(crate) fn starts(self) -> impl Iterator<Item = u64> {
        let Self { start, steps: [pitch, plane], shape: [_, height, depth] } = self;
        (0..depth).flat_map(move |z| (0..height).map(move |y| start + z * plane + y * pitch))
    }

    /// The bytes of each row. The rows have to be in host memory.
    pub(crate) fn bytes<'a>(self) -> impl Iterator<Item = &'a [u8]> {
        self.starts().map(move |start| Host(start).bytes(self.shape[0]))
    }
}
