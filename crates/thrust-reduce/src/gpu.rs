//! The back end that launches the kernels.

use cuport_device::{Array, ArrayMut, Device, Grid, Pinned};

use crate::kernels::{self, BLOCK, EPOCHS, MAX, MIN, Message, SUM, TILE_BYTES};
use crate::{Error, Gpu, Key, Operation, Value};

/// The most blocks of a `reduce` launch. It does not depend on the GPU, so that all GPUs add floats
/// in the same order.
const MOST_BLOCKS: usize = 2048;
/// The most blocks that take the tiles of a `reduce_by_key` launch. It is enough to fill a GPU. One
/// more block adds up their counts.
const MOST_WORKERS: usize = 1024;

/// Reduces arrays that are on the device. It keeps its scratch memory from call to call.
#[derive(Debug)]
pub struct Reducer {
    gpu: Gpu,
    partials: Device<[u64]>,
    messages: Device<[Message]>,
    /// The number of the latest `reduce_by_key` call. Each message carries it, so the messages of
    /// earlier calls need not be cleared.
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

    /// Combines all `values`. Returns `None` if there are none.
    pub fn reduce<V: Value>(
        &mut self,
        values: &impl Array<V>,
        operation: Operation,
    ) -> Result<Option<V>, Error> {
        let blocks = (values.count() * size_of::<V>()).div_ceil(TILE_BYTES).min(MOST_BLOCKS);
        let reduce = match operation {
            Operation::Sum => kernels::reduce::<V, SUM>,
            Operation::Min => kernels::reduce::<V, MIN>,
            Operation::Max => kernels::reduce::<V, MAX>,
        };
        let grid = Grid::new(blocks, BLOCK as u32);
        reduce(&self.gpu, grid, values, &mut self.partials, &mut self.result)?;
        Ok((values.count() > 0).then(|| V::from_word(self.result[0])))
    }

    /// Writes the key and the combined value of each run, and returns the number of runs.
    ///
    /// It is an error if the runs do not fit into the outputs. There are never more runs than
    /// items.
    pub fn reduce_by_key<K: Key, V: Value>(
        &mut self,
        keys: &impl Array<K>,
        values: &impl Array<V>,
        operation: Operation,
        run_keys: &mut impl ArrayMut<K>,
        run_values: &mut impl ArrayMut<V>,
    ) -> Result<usize, Error> {
        crate::check_lengths(keys.count(), values.count())?;
        let tiles = keys.count().div_ceil(kernels::tile_length::<K, V>());
        let messages = kernels::messages_for(tiles);
        if messages > self.messages.len() || self.epoch + 1 == EPOCHS {
            (self.messages, self.epoch) = (self.gpu.zeros(messages)?, 0);
        }
        (self.epoch, self.result[0]) = (self.epoch + 1, 0);
        let room = run_keys.count().min(run_values.count());
        let reduce_by_key = match operation {
            Operation::Sum => kernels::reduce_by_key::<K, V, SUM>,
            Operation::Min => kernels::reduce_by_key::<K, V, MIN>,
            Operation::Max => kernels::reduce_by_key::<K, V, MAX>,
        };
        let Self { gpu, messages, epoch, result, .. } = self;
        let grid = Grid::new(tiles.min(MOST_WORKERS) + usize::from(tiles > 0), BLOCK as u32);
        reduce_by_key(gpu, grid, keys, values, run_keys, run_values, messages, *epoch, result)?;
        crate::check_room(result[0] as usize, room)
    }

    /// The bytes of device memory that the reducer holds as scratch space.
    pub fn scratch_bytes(&self) -> usize {
        8 * self.partials.len() + size_of::<Message>() * self.messages.len()
    }
}
