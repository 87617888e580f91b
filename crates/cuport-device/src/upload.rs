//! Uploads values with all that they own, in two passes: one measures the allocation, and one fills
//! it. One core gathers many small arrays far more slowly than the bus can carry them, so a large
//! slice is divided among several threads. A copy costs as much as half a megabyte on the bus, so
//! the threads fill a batch together, which is copied while they fill the next.

use std::mem::MaybeUninit;
use std::ops::Range;

use rayon::prelude::*;

use crate::error::Result;
use crate::staging::{BATCH, Room, Staging, Writer};
use crate::transfer::{Cursor, Role, Sender, Shape, ShapePiece};
use crate::{DeepCopy, Gpu};

/// The number of shares does not depend on the cores, so that the layout is the same everywhere.
const SHARES: usize = 256;
const MOST_IN_SHARE: usize = 1024;
/// The bus is idle until the first batch is full. Each later one may be twice as large.
const FIRST_BATCH: usize = 4 << 20;
/// A share that is too large for the first batch is copied by its own thread. This many threads do so at most.
const MOST_THREADS: usize = 16;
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

impl<T: DeepCopy> Share<'_, T> {
    fn size_of_structs(&self) -> usize {
        self.values.len() * size_of::<T::Raw>()
    }

    fn size(&self) -> usize {
        self.part.len() + self.size_of_structs()
    }

    /// Writes the inner arrays, and returns the values' own structs.
    fn gather(&self, room: Room, base: u64, apart: bool) -> Result<(Sent, Vec<MaybeUninit<u8>>)> {
        let start = Cursor::at(self.part.start + ALIGN, apart);
        let mut sender = Sender::writing(Writer::new(room, base, self.part.clone()), start);
        sender.shape.numbers.reserve(self.values.len());
        let structs = sender.owned_by(self.values)?;
        Ok((sender.finish()?, structs))
    }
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
            let each = values.len().div_ceil(SHARES).min(MOST_IN_SHARE);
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
            let mut sent = self.send_shares(base)?;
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
            let mut sender =
                Sender::writing(Writer::new(Room::Staging(staging), base, 0..self.size), start);
            sender.array(Role::Root, self.values)?;
            sender.finish()
        })
    }

    fn send_shares(&self, base: u64) -> Result<Vec<Sent>> {
        let is_large = |share: &&Share<T>| share.size() > FIRST_BATCH;
        let large = Vec::from_iter(self.shares.iter().filter(is_large));
        let large = large.par_iter().with_min_len(large.len().div_ceil(MOST_THREADS));
        let large: Vec<Sent> = large.map(|it| self.send_large(it, base)).collect::<Result<_>>()?;
        if large.len() == self.shares.len() {
            return Ok(large);
        }
        let (mut large, mut sent) = (large.into_iter(), Vec::new());
        self.gpu.batched(|staging| {
            let (mut turn, mut limit) = (0, FIRST_BATCH);
            while let rest @ [next, ..] = &self.shares[sent.len()..] {
                if is_large(&next) {
                    sent.extend(large.next());
                    continue;
                }
                let mut size = 0;
                let fits = |share: &&Share<T>| {
                    size += share.size();
                    size <= limit && !is_large(share)
                };
                let batch = &rest[..rest.iter().take_while(fits).count()];
                sent.extend(self.send_batch(batch, base, staging, turn)?);
                (turn, limit) = (turn + 1, BATCH.min(2 * limit));
            }
            Ok(sent)
        })
    }

    fn structs_of(&self, share: &Share<T>) -> usize {
        self.root + share.first * size_of::<T::Raw>()
    }

    fn send_large(&self, share: &Share<T>, base: u64) -> Result<Sent> {
        self.gpu.staged(|staging| {
            let (sent, structs) =
                share.gather(Room::Staging(staging), base, self.gpu.keeps_arrays_apart())?;
            let start = self.structs_of(share);
            let mut writer =
                Writer::new(Room::Staging(staging), base, start..start + structs.len());
            writer.write(start, &structs)?;
            writer.finish().map(|()| sent)
        })
    }

    /// Sends neighbouring shares in two copies: one of their inner arrays, and one of their structs.
    fn send_batch(
        &self,
        batch: &[Share<T>],
        base: u64,
        staging: &mut Staging<BATCH>,
        turn: usize,
    ) -> Result<Vec<Sent>> {
        let places = [
            (base + batch[0].part.start as u64, batch.iter().map(|it| it.part.len()).sum()),
            (
                base + self.structs_of(&batch[0]) as u64,
                batch.iter().map(Share::size_of_structs).sum(),
            ),
        ];
        staging.upload_pair(turn, places, |(mut arrays, mut structs)| {
            let rooms = Vec::from_iter(batch.iter().filter_map(|share| {
                arrays
                    .split_off_mut(..share.part.len())
                    .zip(structs.split_off_mut(..share.size_of_structs()))
            }));
            let gathered = batch.par_iter().zip_eq(rooms).map(|(share, (arrays, room))| {
                let (sent, structs) =
                    share.gather(Room::Whole(arrays), base, self.gpu.keeps_arrays_apart())?;
                room.copy_from_slice(&structs);
                Ok(sent)
            });
            gathered.collect()
        })
    }
}
