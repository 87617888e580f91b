//! Runs a Rust kernel natively. The blocks are spread over all cores, and the threads of a block
//! take turns on one core.
//!
//! Each core starts its blocks in the order of their numbers, so a block may wait for an earlier
//! block. A core starts further blocks while all the blocks that it holds are waiting, so a block
//! may wait for a later block too.

mod block;
mod fibers;
pub(crate) mod loops;
mod meetings;
mod overflow;
mod panics;
mod stacks;
mod thread_locals;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use cuport_kernel::__private::kernel::Threads;

use self::block::{Block, Turn};
use self::stacks::{MOST_STACKS, Stacks};
use crate::Grid;
use crate::compiled::Compiled;
use crate::error::{Error, Result};

/// The number of turns for which a core's blocks may keep waiting before the core starts another block.
const PATIENCE: u32 = 32;

/// A kernel with its arguments, in a loop over threads.
pub(crate) type Body<'a> = dyn Fn(&Threads<'_>) + Sync + 'a;

struct Launch<'a> {
    name: &'static str,
    /// The bytes that a thread's local variables take on a GPU.
    locals: usize,
    grid: Grid,
    /// `threadIdx`, for each rank.
    indices: Vec<[u32; 3]>,
    body: &'a Body<'a>,
    blocks: u64,
    next_block: AtomicU64,
    /// How many blocks a core claims at once, so that it works on neighbouring memory.
    batch: u64,
    failure: OnceLock<Error>,
}

pub(crate) fn run(kernel: &Compiled, grid: Grid, body: &Body<'_>) -> Result<()> {
    overflow::catch();
    let blocks = grid.blocks.map(u64::from).iter().product();
    let [x, y, z] = grid.threads;
    let most_resident = MOST_STACKS / (x * y * z) as usize;
    let launch = Launch {
        name: kernel.name,
        locals: kernel.stack_bytes(),
        grid,
        indices: (0..x * y * z).map(|rank| [rank % x, rank / x % y, rank / x / y]).collect(),
        body,
        blocks,
        next_block: 0.into(),
        // Blocks that can all be resident may all wait for each other, so none is kept from starting.
        batch: (blocks / most_resident.max(256) as u64).clamp(1, 32),
        failure: OnceLock::new(),
    };
    // A kernel that prints runs on one core, so that its output comes in the order of its blocks.
    // Only the PTX says whether a kernel prints, so a kernel without PTX runs on all cores.
    let cores = match kernel.ptx().is_ok() && kernel.may_print() {
        true => 1,
        false => rayon::current_num_threads().min(most_resident).min(blocks as usize),
    };
    let work = || {
        if let Err(error) = launch.work(most_resident / cores) {
            let _ = launch.failure.set(error);
        }
    };
    if cores == 1 {
        work();
    } else {
        rayon::in_place_scope(|scope| {
            (1..cores).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    }
    launch.failure.into_inner().map_or(Ok(()), Err)
}

impl Launch<'_> {
    fn threads(&self) -> u32 {
        self.indices.len() as u32
    }

    /// The index of a core's next block. `own` has the numbers that it has claimed, and not yet started.
    fn claim(&self, own: &mut Range<u64>) -> Option<[u32; 3]> {
        if own.is_empty() {
            let first = self.next_block.fetch_add(self.batch, Ordering::Relaxed);
            *own = first..self.blocks.min(first + self.batch);
        }
        let ([x, y, _], number) = (self.grid.blocks.map(u64::from), own.next()?);
        Some([number % x, number / x % y, number / x / y].map(|index| index as u32))
    }

    fn work(&self, most_resident: usize) -> Result<()> {
        let stacks = RefCell::new(Stacks::new(self.locals));
        let (mut resident, mut waited) = (Vec::<Block<'_>>::new(), 0);
        let mut own = 0..0;
        while self.failure.get().is_none() {
            if resident.is_empty() || (waited >= PATIENCE && resident.len() < most_resident) {
                resident.extend(
                    self.claim(&mut own)
                        .map(|index| Block::new(self, &stacks, index))
                        .transpose()?,
                );
                waited = 0;
            }
            let mut position = 0;
            while let Some(block) =
                resident.get_mut(position).filter(|_| self.failure.get().is_none())
            {
                match block.take_turn()? {
                    Turn::Waits => position += 1,
                    Turn::Ended => match self.claim(&mut own) {
                        Some(index) => block.restart(index),
                        None => drop(resident.remove(position)),
                    },
                }
            }
            if resident.is_empty() {
                break;
            }
            waited += 1;
            thread::yield_now();
        }
        Ok(())
    }
}
