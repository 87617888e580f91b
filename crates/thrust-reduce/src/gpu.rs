//! The cudarc back end.
#![allow(unsafe_code)]

use cuport_device::{Array, ArrayMut, Device, Grid, Pinned, kernels};
use cuport_sample::LayoutFacts;

use crate::bindings::{self, Message};
use crate::{Error, Gpu, Key, Operation, Value};

/// As in `reduce.cu`.
const BLOCK: u32 = 256;
const TILE_BYTES: usize = 64 * BLOCK as usize;
const GROUP: usize = 32;
const EPOCHS: u64 = 1 << 20;
/// Fixed, rather than fitted to the GPU, so that all GPUs add floats in the same order.
const MOST_BLOCKS: usize = 2048;

#[kernels("reduce")]
// SAFETY: `layouts` stays inside its struct.
unsafe extern "C" {
    unsafe fn reduce<V: Value>(
        values: &[V],
        operation: bindings::Operation,
        partials: *mut u64,
        result: *mut u64,
    );
    unsafe fn reduce_by_key<K: Key, V: Value>(
        keys: *const K,
        values: &[V],
        operation: bindings::Operation,
        run_keys: *mut K,
        run_values: *mut V,
        room: usize,
        messages: *mut Message,
        epoch: u64,
        result: *mut u64,
    );
    pub(crate) safe fn layouts(facts: &mut LayoutFacts);
}

/// Reduces arrays that are on the device. It keeps its scratch memory from call to call.
#[derive(Debug)]
pub struct Reducer {
    gpu: Gpu,
    partials: Device<[u64]>,
    messages: Device<[Message]>,
    /// Tells this call's messages from those of earlier ones, which saves clearing them.
    epoch: u64,
    result: Pinned<u64>,
}

impl Reducer {
    /// A reducer for the arrays of `gpu`.
    pub fn new(gpu: &Gpu) -> Result<Self, Error> {
        Ok(Self {
            gpu: gpu.clone(),
            partials: gpu.zeros(1 + MOST_BLOCKS)?,
            messages: gpu.zeros(0)?,
            epoch: 0,
            result: gpu.pinned(1)?,
        })
    }

    /// All `values` combined, if there are any.
    pub fn reduce<V: Value>(
        &mut self,
        values: &impl Array<V>,
        operation: Operation,
    ) -> Result<Option<V>, Error> {
        let grid = Grid::new(
            (values.count() * size_of::<V>()).div_ceil(TILE_BYTES).min(MOST_BLOCKS),
            BLOCK,
        );
        let operation = bindings::Operation { kind: operation as u32 };
        // SAFETY: the blocks have the kernel's size, each has its word, and so has the result.
        unsafe {
            reduce(&self.gpu, grid, values, operation, &mut self.partials, &mut self.result)
        }?;
        Ok((values.count() > 0).then(|| V::from_word(self.result[0])))
    }

    /// Writes the key and the combined value of each run, and returns the number of runs.
    ///
    /// It is an error if they do not fit; there are at most as many as items.
    pub fn reduce_by_key<K: Key, V: Value>(
        &mut self,
        keys: &impl Array<K>,
        values: &impl Array<V>,
        operation: Operation,
        run_keys: &mut impl ArrayMut<K>,
        run_values: &mut impl ArrayMut<V>,
    ) -> Result<usize, Error> {
        crate::check_lengths(keys.count(), values.count())?;
        let tiles = keys.count().div_ceil(TILE_BYTES / size_of::<K>().max(size_of::<V>()));
        let messages = tiles + 2 * (tiles / GROUP);
        if messages > self.messages.len() || self.epoch + 1 == EPOCHS {
            (self.messages, self.epoch) = (self.gpu.zeros(messages)?, 0);
        }
        (self.epoch, self.result[0]) = (self.epoch + 1, 0);
        let (room, operation) = (
            run_keys.count().min(run_values.count()),
            bindings::Operation { kind: operation as u32 },
        );
        let Self { gpu, messages, epoch, result, .. } = self;
        // SAFETY: there are as many keys as values, both outputs have `room`, each tile has a
        // block of the kernel's size, and the messages are enough and from earlier epochs.
        unsafe {
            reduce_by_key(
                gpu,
                Grid::new(tiles, BLOCK),
                keys,
                values,
                operation,
                run_keys,
                run_values,
                room,
                messages,
                *epoch,
                result,
            )
        }?;
        crate::check_room(result[0] as usize, room)
    }

    /// The bytes of device memory that it holds.
    pub fn scratch_bytes(&self) -> usize {
        8 * self.partials.len() + size_of::<Message>() * self.messages.len()
    }
}
