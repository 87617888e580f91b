//! Uploads values with all that they own, in two passes: one measures the allocation, and one fills
//! it. One core gathers many small arrays far more slowly than the bus can carry them, so a large
//! slice is divided among several threads.

use std::{panic, thread};

use crate::error::Result;
use crate::transfer::{Cursor, Role, Sender, Shape};
use crate::{DeepCopy, Gpu};

const THREADS: usize = 8;
const BYTES_WORTH_THREADS: usize = 4 << 20;

pub(crate) struct Upload<'a, T> {
    gpu: &'a Gpu,
    values: &'a [T],
    /// Each thread's share: its values, the cursor at which their inner arrays start, and the
    /// offset at which they end. It is empty if the calling thread sends everything.
    shares: Vec<(&'a [T], Cursor, usize)>,
    /// The cursor from which the calling thread sends whatever the shares leave.
    rest: Cursor,
    pub(crate) size: usize,
}

impl<'a, T: DeepCopy> Upload<'a, T> {
    pub(crate) fn measure(gpu: &'a Gpu, values: &'a [T]) -> Result<Self> {
        let (mut sender, mut shares) = (Sender::measuring(gpu.keeps_arrays_apart()), Vec::new());
        let start = sender.cursor;
        for share in values.chunks(values.len().div_ceil(THREADS).max(1)).filter(|_| !T::IS_FLAT) {
            let from = sender.cursor;
            sender.owned_by(share)?;
            shares.push((share, from, sender.cursor.end));
        }
        let mut rest = sender.cursor;
        if rest.end < BYTES_WORTH_THREADS {
            (shares, rest) = (Vec::new(), start);
        }
        sender.put::<T>(Role::Root, values.len(), &[])?;
        Ok(Self { gpu, values, shares, rest, size: sender.cursor.end.max(1) })
    }

    /// Fills the allocation of `self.size` bytes at `base`. Returns the offset of the values
    /// themselves, which follow their inner arrays, and their `Shape`.
    pub(crate) fn send(&self, base: u64) -> Result<(usize, Shape)> {
        let Self { gpu, values, .. } = *self;
        let send_share = |&(share, from, end): &(&[T], Cursor, usize)| {
            gpu.staged(|staging| {
                let mut sender = Sender::writing(staging, base, from, end);
                let raw = sender.owned_by(share)?;
                sender.finish().map(|()| (raw, sender.shape, sender.arrays))
            })
        };
        let sent = thread::scope(|scope| {
            let threads = Vec::from_iter(
                self.shares.iter().map(|share| scope.spawn(move || send_share(share))),
            );
            let ended = threads.into_iter().map(|thread| thread.join());
            ended
                .map(|end| end.unwrap_or_else(|cause| panic::resume_unwind(cause)))
                .collect::<Result<Vec<_>>>()
        })?;

        gpu.staged(|staging| {
            let mut sender = Sender::writing(staging, base, self.rest, self.size);
            let root = if sent.is_empty() {
                sender.array(Role::Root, values)?
            } else {
                let mut structs = Vec::new();
                sender.note(values.len());
                for (raw, shape, arrays) in sent {
                    structs.extend(raw);
                    sender.shape.extend(shape);
                    sender.arrays.extend(arrays);
                }
                sender.put::<T>(Role::Root, values.len(), &structs)?
            };
            sender.finish()?;
            if let Some(mark) = gpu.mark_arrays().filter(|_| sender.arrays.len() > 1) {
                mark(base, sender.arrays.as_ptr(), sender.arrays.len());
            }
            Ok(((root - base) as usize, sender.shape))
        })
    }
}
