//! Lays arrays out one after another in an allocation, and finds them there again.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::panic::Location;
use std::slice;

use cuport_kernel::__private::kernel::header;

use crate::error::Result;
use crate::flat::bytes_of;
use crate::staging::{Reader, Staging, Writer};
use crate::{DeepCopy, recording};

/// Bytes among which there may be padding.
pub type Bytes = [MaybeUninit<u8>];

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
    pub(crate) fn new(apart: bool) -> Self {
        Self { end: 0, apart }
    }

    /// Returns the offset of the next array, which has `count` elements.
    fn place<T>(&mut self, role: Role, count: usize) -> usize {
        let size = count.saturating_mul(size_of::<T>());
        let gap = if self.apart && self.end > 0 { 256 + size.min(1 << 16) } else { 0 };
        let header = if role == Role::Inner { HEADER } else { 0 };
        let start = (self.end.saturating_add(gap + header).min(isize::MAX as usize))
            .next_multiple_of(align_of::<T>().max(header));
        self.end = start.saturating_add(size.max(self.apart.into()));
        start
    }
}

/// The host's own record of a graph: each length, and whether each `Option` holds something.
pub(crate) type Shape = Vec<usize>;

/// Walks a graph of structs and arrays. It does so twice: without a writer, to measure the allocation
/// that the graph needs, and then with one, to fill it.
pub struct Sender<'a> {
    pub(crate) cursor: Cursor,
    writer: Option<Writer<'a>>,
    pub(crate) shape: Shape,
    /// The offset and the size of each array, where they lie apart.
    pub(crate) arrays: Vec<[u64; 2]>,
}

impl<'a> Sender<'a> {
    pub(crate) fn measuring(apart: bool) -> Self {
        Self { cursor: Cursor::new(apart), writer: None, shape: Vec::new(), arrays: Vec::new() }
    }

    /// A sender that fills the allocation at `base` from `cursor` up to the offset `end`.
    pub(crate) fn writing(staging: &'a mut Staging, base: u64, cursor: Cursor, end: usize) -> Self {
        let writer = Some(Writer::new(staging, base, cursor.end..end));
        Self { cursor, writer, ..Self::measuring(cursor.apart) }
    }

    pub(crate) fn finish(&mut self) -> Result<()> {
        self.writer.take().map_or(Ok(()), Writer::finish)
    }

    pub(crate) fn note(&mut self, number: usize) {
        if self.writer.is_some() {
            self.shape.push(number);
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
    pub(crate) fn put<T: DeepCopy>(
        &mut self,
        role: Role,
        count: usize,
        bytes: &Bytes,
    ) -> Result<u64> {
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
    pub(crate) cursor: Cursor,
    pub(crate) reader: Reader<'a>,
    pub(crate) shape: slice::Iter<'a, usize>,
    /// The port's call, unless this crate reads for itself.
    pub(crate) caller: Option<&'static Location<'static>>,
}

impl Receiver<'_> {
    pub(crate) fn noted(&mut self) -> usize {
        *self.shape.next().expect("a graph is received as it was sent")
    }

    pub(crate) fn array<T: DeepCopy>(&mut self, role: Role) -> Result<Vec<T>> {
        let (count, size) = (self.noted(), size_of::<T::Raw>());
        let mut items: Vec<T> = Vec::with_capacity(count);
        if T::IS_FLAT {
            let start = self.cursor.place::<T>(role, count);
            // SAFETY: the vector has room for these bytes, `read` fills them all, and any bytes
            // are a flat value.
            unsafe {
                let bytes = slice::from_raw_parts_mut(items.as_mut_ptr().cast(), count * size);
                self.reader.read(start, bytes)?;
                self.record::<T>(bytes);
                items.set_len(count);
            }
            return Ok(items);
        }
        for _ in 0..count {
            items.push(T::receive(self)?);
        }
        let mut raw = vec![MaybeUninit::uninit(); count * size];
        self.reader.read(self.cursor.place::<T::Raw>(role, count), &mut raw)?;
        self.record::<T>(&raw);
        // SAFETY: `read` has filled it.
        let raw = unsafe { raw.assume_init_ref() };
        items.iter_mut().enumerate().for_each(|(i, item)| item.assign(&raw[i * size..]));
        Ok(items)
    }

    fn record<T: DeepCopy>(&self, bytes: &Bytes) {
        self.caller.inspect(|caller| recording::record::<T::Raw>((None, caller), bytes));
    }

    pub(crate) fn one<T: DeepCopy>(&mut self, role: Role) -> Result<T> {
        Ok(self.array(role)?.pop().expect("a graph is received as it was sent"))
    }
}
