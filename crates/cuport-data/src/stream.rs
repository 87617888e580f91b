//! Reads pieces of a recording one after another, a megabyte at a time.

use std::io;
use std::os::unix::fs::FileExt;

use crate::Element;
use crate::element::{Number, Run};
use crate::recording::{Piece, Recording};

const CHUNK_BYTES: u64 = 1 << 20;

pub(crate) struct Stream<'a> {
    recording: &'a Recording,
    pieces: &'a [Piece],
    /// How many bytes of the first of `pieces` have been read.
    offset: u64,
    chunk_bytes: u64,
    /// The chunk that was read last.
    pub(crate) bytes: Vec<u8>,
    /// For each byte of the chunk, whether nothing wrote it. Bytes past the end of this list were
    /// written.
    gaps: Vec<bool>,
}

impl<'a> Stream<'a> {
    /// Starts a stream. Every chunk but the last holds a whole number of `element`s.
    pub(crate) fn new(recording: &'a Recording, pieces: &'a [Piece], element: &Element) -> Self {
        let chunk_bytes = CHUNK_BYTES.next_multiple_of(element.size());
        Self { recording, pieces, offset: 0, chunk_bytes, bytes: Vec::new(), gaps: Vec::new() }
    }

    /// Reads the next chunk, and returns whether there was one.
    pub(crate) fn advance(&mut self) -> io::Result<bool> {
        self.bytes.clear();
        self.gaps.clear();
        while let Some(piece) =
            self.pieces.first().filter(|_| (self.bytes.len() as u64) < self.chunk_bytes)
        {
            let (filled, offset) = (self.bytes.len(), self.offset);
            let count = (piece.size - offset).min(self.chunk_bytes - filled as u64);
            let file = &self.recording.files[self.recording.origins[piece.origin].file];
            self.bytes.resize(filled + count as usize, 0);
            file.read_exact_at(&mut self.bytes[filled..], piece.start + offset)?;
            if piece.has_gaps {
                let mut bits = vec![0; (offset % 8 + count).div_ceil(8) as usize];
                file.read_exact_at(&mut bits, piece.start + piece.size + offset / 8)?;
                self.gaps.resize(filled, false);
                let places = (offset % 8..offset % 8 + count).map(|place| place as usize);
                self.gaps.extend(places.map(|place| bits[place / 8] >> (place % 8) & 1 != 0));
            }
            self.offset += count;
            if self.offset == piece.size {
                (self.pieces, self.offset) = (&self.pieces[1..], 0);
            }
        }
        Ok(!self.bytes.is_empty())
    }

    /// Replaces each unwritten byte of the chunk with the byte at the same place in `other`, so
    /// that the two compare equal there. Without `other`, such bytes become zero.
    pub(crate) fn fill_gaps(&mut self, other: Option<&[u8]>) {
        for (place, _) in self.gaps.iter().enumerate().filter(|(_, is_gap)| **is_gap) {
            self.bytes[place] = other.map_or(0, |other| other[place]);
        }
    }
}

/// Calls `visit` with the offset and the type of each whole number in an array of `length` bytes.
/// Each element has `size` bytes, and holds the numbers that `runs` describe.
#[inline]
pub(crate) fn each_number(
    runs: &[Run],
    size: usize,
    length: usize,
    mut visit: impl FnMut(usize, Number),
) {
    let whole_chunk;
    let (runs, size) = match *runs {
        [run] if run.count * run.number.size() == size => {
            whole_chunk = [Run { count: length / run.number.size(), ..run }];
            (&whole_chunk[..], length.max(1))
        }
        _ => (runs, size),
    };
    for start in (0..length).step_by(size) {
        for &Run { offset, count, number } in runs {
            let (first, step) = (start + offset, number.size());
            (0..count.min(length.saturating_sub(first) / step))
                .for_each(|i| visit(first + i * step, number));
        }
    }
}
