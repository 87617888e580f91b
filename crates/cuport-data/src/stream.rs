//! Reads data a megabyte at a time, and finds the numbers in which two sides differ.

use std::cmp::Ordering;
use std::io;
use std::os::unix::fs::FileExt;

use crate::Element;
use crate::distance::{distance, typical};
use crate::element::{Number, Run};
use crate::recording::{Origin, Piece, Recording};

const CHUNK_BYTES: u64 = 1 << 20;

/// One side of a comparison: an array in memory, or some pieces of a recording.
#[derive(Clone, Copy)]
pub struct Side<'a>(Source<'a>);

#[derive(Clone, Copy)]
enum Source<'a> {
    Memory(&'a [u8]),
    Pieces(&'a Recording, &'a [Piece]),
}

impl<'a> From<&'a [u8]> for Side<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self(Source::Memory(bytes))
    }
}

impl<'a> Side<'a> {
    pub(crate) fn of(recording: &'a Recording, pieces: &'a [Piece]) -> Self {
        Self(Source::Pieces(recording, pieces))
    }

    pub(crate) fn size(self) -> u64 {
        match self.0 {
            Source::Memory(bytes) => bytes.len() as u64,
            Source::Pieces(_, pieces) => pieces.iter().map(|piece| piece.size).sum(),
        }
    }

    /// The bytes in a row of a 2-D or 3-D array, or 0 for a plain one.
    pub(crate) fn row(self) -> u64 {
        if let Source::Pieces(_, [first, ..]) = self.0 { first.row } else { 0 }
    }

    /// The size of each of `sides`, if they all have the same.
    pub(crate) fn common_size(sides: &[Self]) -> Option<u64> {
        let size = sides.first()?.size();
        sides.iter().all(|side| side.size() == size).then_some(size)
    }

    pub(crate) fn whole(self) -> io::Result<Vec<u8>> {
        let mut stream = Stream::new(self, u64::MAX);
        stream.advance().map(|_| stream.bytes)
    }

    /// Calls `visit` with the offset, the type and the value of each number.
    pub(crate) fn each_value(
        self,
        element: &Element,
        mut visit: impl FnMut(u64, Number, f64),
    ) -> io::Result<()> {
        let (mut stream, runs, mut start) = (Stream::of(self, element), element.runs(), 0);
        while stream.advance()? {
            stream.fill_gaps(None);
            each_number(&runs, element.size() as usize, stream.bytes.len(), |place, number| {
                visit(
                    start + place as u64,
                    number,
                    number.value(number.bits(&stream.bytes[place..])),
                )
            });
            start += stream.bytes.len() as u64;
        }
        Ok(())
    }
}

pub(crate) struct Stream<'a> {
    /// What is left to read.
    rest: Source<'a>,
    /// How many bytes of the first of its pieces have been read.
    offset: u64,
    chunk_bytes: u64,
    /// The chunk that was read last.
    pub(crate) bytes: Vec<u8>,
    /// For each byte of the chunk, whether nothing wrote it. Bytes past the end of this list were
    /// written.
    gaps: Vec<bool>,
}

impl<'a> Stream<'a> {
    fn new(side: Side<'a>, chunk_bytes: u64) -> Self {
        Self { rest: side.0, offset: 0, chunk_bytes, bytes: Vec::new(), gaps: Vec::new() }
    }

    /// Starts a stream. Every chunk but the last holds a whole number of `element`s.
    pub(crate) fn of(side: Side<'a>, element: &Element) -> Self {
        Self::new(side, CHUNK_BYTES.next_multiple_of(element.size()))
    }

    /// Reads the next chunk, and returns whether there was one.
    pub(crate) fn advance(&mut self) -> io::Result<bool> {
        self.bytes.clear();
        self.gaps.clear();
        if let Source::Memory(rest) = &mut self.rest {
            let count = self.chunk_bytes.min(rest.len() as u64) as usize;
            self.bytes.extend_from_slice(rest.split_off(..count).unwrap_or_default());
        }
        while let Source::Pieces(recording, [piece, later @ ..]) = self.rest
            && (self.bytes.len() as u64) < self.chunk_bytes
        {
            let (filled, offset) = (self.bytes.len(), self.offset);
            let count = (piece.size - offset).min(self.chunk_bytes - filled as u64);
            let file = &recording.files[recording.origins[piece.origin].file];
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
                (self.rest, self.offset) = (Source::Pieces(recording, later), 0);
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

/// A number in which two sides differ.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Discrepancy {
    pub(crate) offset: u64,
    pub(crate) number: Number,
    pub(crate) bits: [u64; 2],
    pub(crate) expected: f64,
    pub(crate) distance: f64,
    /// The typical size of the floats around it.
    pub(crate) scale: f64,
}

impl Discrepancy {
    /// A float's distance as a share of its size, or of the typical size if that is larger. It is
    /// zero for an integer.
    pub(crate) fn error(self) -> f64 {
        match self.number {
            Number::Float(_) => (self.distance / self.expected.abs().max(self.scale)).min(1.0),
            _ => 0.0,
        }
    }
}

/// Calls `visit` for each number that differs between the expected side and the found one, which
/// have the same size. The elements within each of the `unordered` ranges are sorted first. Once
/// `visit` has returned false, this stops and returns false too.
pub(crate) fn each_difference(
    sides: [Side<'_>; 2],
    element: &Element,
    unordered: &[[u64; 2]],
    mut visit: impl FnMut(Discrepancy) -> bool,
) -> io::Result<bool> {
    let [mut legacy, mut port] = sides.map(|side| match unordered {
        [] => Stream::of(side, element),
        _ => Stream::new(side, u64::MAX),
    });
    let (size, mut start, mut goes_on) = (element.size() as usize, 0, true);
    while goes_on && legacy.advance()? && port.advance()? {
        legacy.fill_gaps(Some(&port.bytes));
        let (a, b) = (&mut legacy.bytes, &mut port.bytes);
        if a != b {
            [&mut *a, &mut *b].into_iter().for_each(|side| sort_within(side, element, unordered));
            let (runs, mut floats) = (element.runs(), Vec::new());
            if element.float_sizes() != 0 {
                each_number(&runs, size, a.len(), |place, number| {
                    floats.extend(number.float(number.bits(&a[place..])))
                });
            }
            let scale = typical(floats);
            each_number(&runs, size, a.len(), |place, number| {
                let bits = [number.bits(&a[place..]), number.bits(&b[place..])];
                let distance = match bits.map(|bits| number.float(bits)) {
                    _ if bits[0] == bits[1] || !goes_on => return,
                    [Some(x), Some(y)] => distance(x, y),
                    _ => number.integer(bits[0]).abs_diff(number.integer(bits[1])) as f64,
                };
                let (offset, expected) = (start + place as u64, number.value(bits[0]));
                if distance > 0.0 {
                    goes_on =
                        visit(Discrepancy { offset, number, bits, expected, distance, scale });
                }
            });
        }
        start += a.len() as u64;
    }
    Ok(goes_on)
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

/// Sorts the elements within each of `ranges`. Integers decide first, since rounding leaves them
/// alone.
pub(crate) fn sort_within(bytes: &mut [u8], element: &Element, ranges: &[[u64; 2]]) {
    let (size, mut numbers) = (element.size() as usize, element.numbers());
    numbers.sort_by_key(|(_, number)| matches!(number, Number::Float(_)));
    let order = |a: &&[u8], b: &&[u8]| {
        let each = numbers.iter().map(|&(offset, number)| {
            let [a, b] = [a, b].map(|item| number.bits(&item[offset..]));
            match number.float(a).zip(number.float(b)) {
                Some((a, b)) => a.total_cmp(&b),
                None => number.integer(a).cmp(&number.integer(b)),
            }
        });
        each.into_iter().find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    };
    for range in ranges {
        let [start, end] =
            range.map(|index| index.min((bytes.len() / size) as u64) as usize * size);
        let mut items = Vec::from_iter(bytes[start..end.max(start)].chunks(size));
        items.sort_unstable_by(order);
        let sorted = items.concat();
        bytes[start..start + sorted.len()].copy_from_slice(&sorted);
    }
}

impl Recording {
    /// Each transfer of `origin`.
    pub(crate) fn sides<'a>(&'a self, origin: &'a Origin) -> Vec<Side<'a>> {
        origin.pieces.chunks(1).map(|piece| Side::of(self, piece)).collect()
    }

    /// Each result's label, its type and its transfers.
    pub fn transfers(&self) -> Vec<(&str, &Element, Vec<Side<'_>>)> {
        let results = self.results();
        results.map(|(_, origin)| (&*origin.label, origin.typed(), self.sides(origin))).collect()
    }
}
