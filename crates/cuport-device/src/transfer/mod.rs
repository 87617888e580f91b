//! Lays arrays out one after another in an allocation, and finds them there again.
#![allow(unsafe_code)]

pub(crate) mod deep;
pub(crate) mod flat;
pub(crate) mod recording;

use std::mem::MaybeUninit;
use std::slice;

use cuport_kernel::__private::kernel::header;

use self::flat::bytes_of;
use crate::DeepCopy;
use crate::error::Result;
use crate::host_memory::Bytes;
use crate::staging::{Reader, Writer};

/// Whether an array is the value that was uploaded, or one that a pointer leads to. An inner array
/// has a word before it, in which a Rust kernel finds its length.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Root,
    Inner,
}

const HEADER: usize = size_of::<u64>();

/// Where the arrays go. On the emulator they lie apart, so that an overrun reaches no neighbour.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    pub(crate) end: usize,
    apart: bool,
}

impl Cursor {
    pub(crate) fn at(end: usize, apart: bool) -> Self {
        Self { end, apart }
    }

    /// Returns the offset of the next array, which has `count` elements.
    pub(crate) fn place<T>(&mut self, role: Role, count: usize) -> usize {
        const { assert!(align_of::<T>() <= 256, "device memory is aligned to at most 256") };
        let size = count.saturating_mul(size_of::<T>());
        let gap = if self.apart && self.end > 0 { 256 + size.min(1 << 16) } else { 0 };
        let header = if role == Role::Inner { HEADER } else { 0 };
        let start = (self.end.saturating_add(gap + header).min(isize::MAX as usize))
            .next_multiple_of(align_of::<T>().max(header));
        self.end = start.saturating_add(size.max(self.apart.into()));
        start
    }
}

/// The host's own record of a graph, in the pieces in which threads noted it.
pub(crate) struct Shape {
    /// The offset of the uploaded values in the allocation. Their inner arrays come before them.
    pub(crate) root: usize,
    pub(crate) pieces: Vec<ShapePiece>,
}

pub(crate) struct ShapePiece {
    /// The offset from which this piece's arrays were placed.
    start: usize,
    /// Each length, and whether each `Option` holds something.
    pub(crate) numbers: Vec<usize>,
}

impl ShapePiece {
    pub(crate) fn of_length(count: usize) -> Self {
        Self { start: 0, numbers: vec![count] }
    }
}

impl Shape {
    /// The shape of `count` values that own nothing.
    pub(crate) fn flat(count: usize) -> Self {
        Self { root: 0, pieces: vec![ShapePiece::of_length(count)] }
    }

    /// The number of uploaded values.
    pub(crate) fn len(&self) -> usize {
        self.pieces[0].numbers[0]
    }
}

/// Walks a graph of structs and arrays. It does so twice: without a writer, to measure the allocation
/// that the graph needs, and then with one, to fill it.
pub struct Sender<'a> {
    pub(crate) cursor: Cursor,
    writer: Option<Writer<'a>>,
    pub(crate) shape: ShapePiece,
    /// The offset and the size of each array, where they lie apart.
    arrays: Vec<[u64; 2]>,
}

impl<'a> Sender<'a> {
    pub(crate) fn measuring(cursor: Cursor) -> Self {
        let shape = ShapePiece { start: cursor.end, numbers: Vec::new() };
        Self { cursor, writer: None, shape, arrays: Vec::new() }
    }

    pub(crate) fn writing(writer: Writer<'a>, cursor: Cursor) -> Self {
        Self { writer: Some(writer), ..Self::measuring(cursor) }
    }

    /// Starts the last copy. Returns the shape, and the places of the arrays.
    pub(crate) fn finish(self) -> Result<(ShapePiece, Vec<[u64; 2]>)> {
        self.writer.map_or(Ok(()), Writer::finish).map(|()| (self.shape, self.arrays))
    }

    #[inline]
    pub(crate) fn note(&mut self, number: usize) {
        if self.writer.is_some() {
            self.shape.numbers.push(number);
        }
    }

    /// Sends an array, after all that its elements own, and returns its address.
    pub(crate) fn array<T: DeepCopy>(&mut self, role: Role, items: &[T]) -> Result<u64> {
        self.note(items.len());
        if T::IS_FLAT {
            // SAFETY: any memory may be viewed as bytes that need not be initialised.
            let bytes = unsafe { slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items)) };
            return self.put::<T>(role, items.len(), bytes);
        }
        let raw = self.owned_by(items)?;
        self.put::<T>(role, items.len(), &raw)
    }

    /// Sends all that `items` own, and returns their C structs.
    pub(crate) fn owned_by<T: DeepCopy>(&mut self, items: &[T]) -> Result<Vec<MaybeUninit<u8>>> {
        // For measuring, the elements can all be written to one place.
        let size = size_of::<T::Raw>();
        let step = if self.writer.is_some() { size } else { 0 };
        let mut raw = vec![MaybeUninit::new(0); size.max(step * items.len())];
        items.iter().enumerate().try_for_each(|(i, item)| item.send(self, &mut raw[i * step..]))?;
        raw.truncate(step * items.len());
        Ok(raw)
    }

    /// Sends the `bytes` of `count` C structs, and returns their address.
    fn put<T: DeepCopy>(&mut self, role: Role, count: usize, bytes: &Bytes) -> Result<u64> {
        let start = self.cursor.place::<T::Raw>(role, count);
        let Some(writer) = &mut self.writer else { return Ok(0) };
        if self.cursor.apart {
            self.arrays.push([start as u64, bytes.len() as u64]);
        }
        if role == Role::Inner {
            writer.write(start - HEADER, bytes_of(&[header::<T>(count)]))?;
        }
        writer.write(start, bytes)
    }
}

/// Builds a graph again, in the shape that was sent.
pub struct Receiver<'a> {
    cursor: Cursor,
    reader: Reader<'a>,
    /// The numbers that are left of the current piece of the shape, and the later pieces.
    numbers: slice::Iter<'a, usize>,
    pieces: slice::Iter<'a, ShapePiece>,
    root: usize,
    /// The port's call, unless this crate reads for itself.
    source: Option<recording::Source<'static>>,
}

impl<'a> Receiver<'a> {
    pub(crate) fn new(
        reader: Reader<'a>,
        shape: &'a Shape,
        apart: bool,
        source: Option<recording::Source<'static>>,
    ) -> Self {
        let (cursor, pieces) = (Cursor::at(0, apart), shape.pieces.iter());
        Self { cursor, reader, numbers: [].iter(), pieces, root: shape.root, source }
    }

    pub(crate) fn noted(&mut self) -> usize {
        loop {
            if let Some(&number) = self.numbers.next() {
                return number;
            }
            let piece = self.pieces.next().expect("a graph is received as it was sent");
            (self.cursor.end, self.numbers) = (piece.start, piece.numbers.iter());
        }
    }

    fn place<T>(&mut self, role: Role, count: usize) -> usize {
        if role == Role::Root { self.root } else { self.cursor.place::<T>(role, count) }
    }

    pub(crate) fn array<T: DeepCopy>(&mut self, role: Role) -> Result<Vec<T>> {
        let (count, size) = (self.noted(), size_of::<T::Raw>());
        let mut items: Vec<T> = Vec::with_capacity(count);
        if T::IS_FLAT {
            let start = self.place::<T>(role, count);
            // SAFETY: the vector has room for these bytes, `read` fills them all, and any bytes
            // are a flat value.
            unsafe {
                let bytes = slice::from_raw_parts_mut(items.as_mut_ptr().cast(), count * size);
                self.reader.read(start, bytes)?;
                self.record::<T>(start, bytes);
                items.set_len(count);
            }
            return Ok(items);
        }
        for _ in 0..count {
            items.push(T::receive(self)?);
        }
        let mut raw = vec![MaybeUninit::uninit(); count * size];
        let start = self.place::<T::Raw>(role, count);
        self.reader.read(start, &mut raw)?;
        self.record::<T>(start, &raw);
        // SAFETY: `read` has filled it.
        let raw = unsafe { raw.assume_init_ref() };
        items.iter_mut().enumerate().for_each(|(i, item)| item.assign(&raw[i * size..]));
        Ok(items)
    }

    fn record<T: DeepCopy>(&self, start: usize, bytes: &Bytes) {
        self.source.inspect(|source| recording::record::<T::Raw>(source.at(start), bytes));
    }

    pub(crate) fn one<T: DeepCopy>(&mut self, role: Role) -> Result<T> {
        Ok(self.array(role)?.pop().expect("a graph is received as it was sent"))
    }
}
