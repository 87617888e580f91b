//! Uploads values with all that they own, in two passes: one measures the allocation, and one fills
//! it. One core gathers many small arrays far more slowly than the bus can carry them, so a large
//! slice is divided among several threads.

use std::ops::Range;

use rayon::prelude::*;

use crate::error::Result;
use crate::staging::Writer;
use crate::transfer::{Cursor, Role, Sender, Shape, ShapePiece};
use crate::{DeepCopy, Gpu};

/// The number of shares does not depend on the cores, so that the layout is the same everywhere.
const SHARES: usize = 16;
/// A slice is divided if it has this many values, or if they own this many bytes.
const VALUES_WORTH_THREADS: usize = 1 << 15;
const BYTES_WORTH_THREADS: usize = 4 << 20;
/// The shares are measured before their places are known. Moving a share by a multiple of this
/// keeps its arrays aligned.
const ALIGN: usize = 256;

pub(crate) struct Upload<'a, T> {
    gpu: &'a Gpu,
    values: &'a [T],
    /// Empty if the calling thread sends everything.
    shares: Vec<Share<'a, T>>,
    /// The offset of the values themselves, which follow their inner arrays.
    root: usize,
    pub(crate) size: usize,
}

/// The values that one thread sends.
struct Share<'a, T> {
    values: &'a [T],
    /// The number of values in earlier shares.
    first: usize,
    /// The offsets that the thread fills. The inner arrays start `ALIGN` bytes into them.
    part: Range<usize>,
}

/// What a `Sender` has noted: the shape, and the places of the arrays.
type Sent = (ShapePiece, Vec<[u64; 2]>);

impl<'a, T: DeepCopy> Upload<'a, T> {
    pub(crate) fn measure(gpu: &'a Gpu, values: &'a [T]) -> Result<Self> {
        let cursor = |end: usize| Cursor::at(end, gpu.keeps_arrays_apart());
        let end_of = |values: &[T], start: usize| {
            let mut sender = Sender::measuring(cursor(start));
            sender.owned_by(values).map(|_| sender.cursor.end)
        };
        let has_many = !T::IS_FLAT && values.len() >= VALUES_WORTH_THREADS;
        let mut end = if T::IS_FLAT || has_many { 0 } else { end_of(values, 0)? };
        let mut shares = Vec::new();
        if has_many || end >= BYTES_WORTH_THREADS {
            let each = values.len().div_ceil(SHARES);
            let sizes = values.par_chunks(each).map(|values| end_of(values, ALIGN));
            end = 0;
            for (values, size) in values.chunks(each).zip(sizes.collect::<Result<Vec<_>>>()?) {
                let start = end;
                end = start.saturating_add(size).min(isize::MAX as usize).next_multiple_of(ALIGN);
                shares.push(Share { values, first: shares.len() * each, part: start..end });
            }
        }
        let mut rest = cursor(end);
        let root = rest.place::<T::Raw>(Role::Root, values.len());
        // The last share also zeroes any gap before the values.
        shares.last_mut().into_iter().for_each(|last| last.part.end = root);
        Ok(Self { gpu, values, shares, root, size: rest.end.max(1) })
    }

    /// Fills the allocation of `self.size` bytes at `base`, and waits until that is done.
    pub(crate) fn send(&self, base: u64) -> Result<Shape> {
        let sent = if self.shares.is_empty() {
            vec![self.send_all(base)?]
        } else {
            let shares = self.shares.par_iter().map(|share| self.send_share(share, base));
            let mut sent = shares.collect::<Result<Vec<Sent>>>()?;
            let last = sent.last_mut().expect("there are shares");
            last.1.push([self.root as u64, (self.size - self.root) as u64]);
            sent.insert(0, (ShapePiece::of_length(self.values.len()), Vec::new()));
            sent
        };
        self.gpu.wait()?;
        let (pieces, arrays): (Vec<_>, Vec<_>) = sent.into_iter().unzip();
        let arrays = arrays.concat();
        if let Some(mark) = self.gpu.mark_arrays().filter(|_| arrays.len() > 1) {
            mark(base, arrays.as_ptr(), arrays.len());
        }
        Ok(Shape { root: self.root, pieces })
    }

    fn send_all(&self, base: u64) -> Result<Sent> {
        self.gpu.staged(|staging| {
            let start = Cursor::at(0, self.gpu.keeps_arrays_apart());
            let mut sender = Sender::writing(Writer::new(staging, base, 0..self.size), start);
            sender.array(Role::Root, self.values)?;
            sender.finish()
        })
    }

    /// Sends the inner arrays of a share's values, and then the values' own structs.
    fn send_share(&self, share: &Share<T>, base: u64) -> Result<Sent> {
        self.gpu.staged(|staging| {
            let start = Cursor::at(share.part.start + ALIGN, self.gpu.keeps_arrays_apart());
            let mut sender = Sender::writing(Writer::new(staging, base, share.part.clone()), start);
            sender.shape.numbers.reserve(share.values.len());
            let structs = sender.owned_by(share.values)?;
            let sent = sender.finish()?;

            let start = self.root + share.first * size_of::<T::Raw>();
            let mut writer = Writer::new(staging, base, start..start + structs.len());
            writer.write(start, &structs)?;
            writer.finish().map(|()| sent)
        })
    }
}
