//! Runs a launch a whole block at a time, if that can show that the launch has no fault.
//!
//! Each instruction is carried out for all warps of a block before the next one. Memory is not changed:
//! each core keeps what its blocks write in journals. The checks here cannot describe a fault, and are
//! stricter than the real ones. They only prove that no access is out of bounds or reads unwritten memory,
//! and that no thread uses what another writes without a barrier in between. The order of the threads cannot
//! have mattered then, and the journals are written back.
//!
//! At any doubt, the launch is run warp by warp instead, from its start. That path decides what is a fault.

mod access;
mod block;
mod claims;
mod columns;
mod forms;
mod global;
mod journal;
mod pattern;
mod shared;
#[cfg(test)]
mod tests;
mod threads;

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use self::block::Block;
use self::global::Global;
use super::Launch;
use crate::program::Program;
use crate::{Host, Memory};

/// If this environment variable is set, every launch is run warp by warp.
static IS_OFF: LazyLock<bool> = LazyLock::new(|| std::env::var_os("CUPORT_WARP_BY_WARP").is_some());

/// The checks start in their cheapest form. These are the dearer forms that a kernel has turned out to need.
#[derive(Clone, Copy)]
struct Needs(u64);

impl Needs {
    /// Threads are told apart for each byte, and not only for each word.
    const GLOBAL_BYTES: Self = Self(1);
    const SHARED_BYTES: Self = Self(2);

    /// The reads of this shared array are recorded, because it is also written between the same barriers.
    fn reads_of(array: usize) -> Self {
        Self(4 << array.min(61))
    }

    fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// Why an attempt has ended. If it names needs, another attempt with them may succeed.
struct Doubt(Needs);

const DOUBT: Doubt = Doubt(Needs(0));

fn ensure(holds: bool) -> Result<(), Doubt> {
    if holds { Ok(()) } else { Err(DOUBT) }
}

/// What the cores of one attempt share.
struct Attempt<'a> {
    program: &'a Program,
    launch: Launch<'a>,
    memory: &'a Memory,
    needs: Needs,
    /// The slots of the allocations that the kernel may write, or `None` if it may write any.
    targets: Option<Vec<usize>>,
    next_batch: AtomicU64,
    blocks_done: AtomicU64,
    is_over: AtomicBool,
}

impl<'a> Attempt<'a> {
    /// Runs batches until none is left. `goes_on` is asked now and then, with the number of blocks that have ended.
    fn work(
        &self,
        block: &mut Block<'a, '_>,
        goes_on: &mut dyn FnMut(u64) -> bool,
    ) -> Result<(), Doubt> {
        let (blocks, size) = (self.launch.blocks(), self.launch.batch());
        let mut batches = || loop {
            let start = 1 + self.next_batch.fetch_add(1, Relaxed) * size;
            if start >= blocks {
                return Ok(());
            }
            block.scrub();
            for number in start..blocks.min(start + size) {
                block.run(number)?;
                let done = self.blocks_done.load(Relaxed) + number - start + 1;
                ensure(!self.is_over.load(Relaxed) && (number % 16 != 0 || goes_on(done)))?;
            }
            ensure(goes_on(self.blocks_done.fetch_add(size, Relaxed)))?;
        };
        batches().inspect_err(|_| self.is_over.store(true, Relaxed))
    }

    fn run(&self, host: &mut dyn Host) -> Result<Vec<global::Changes>, Doubt> {
        let (start, mut first) = (Instant::now(), Block::new(self));
        first.run(0)?;
        let count = self.launch.cores_worth_using(&self.program.blockwise, start.elapsed());
        let mut goes_on = |done: u64| {
            host.progress(done + 1);
            !host.has_given_up()
        };
        let own = || self.work(&mut first, &mut goes_on).map(|()| first.global.into_changes());
        let other = |_: usize| {
            let mut block = Block::new(self);
            self.work(&mut block, &mut |_| true).map(|()| block.global.into_changes())
        };
        let (mut changes, mut needs) = (Vec::new(), None);
        for result in self.launch.cores.spread(own, 1..count, other) {
            match result {
                Ok(own) => changes.push(own),
                Err(Doubt(Needs(more))) => *needs.get_or_insert(0) |= more,
            }
        }
        needs.map_or(Ok(changes), |needs| Err(Doubt(Needs(needs))))
    }
}

/// Runs the launch and returns true, or else changes nothing.
pub(super) fn launch(
    program: &Program,
    launch: Launch<'_>,
    memory: &mut Memory,
    host: &mut dyn Host,
) -> bool {
    let is_observed = launch.has_full_footprint
        || memory.watched.is_some()
        || !program.coverage.probes.is_empty()
        || !(memory.nans.is_empty() || memory.ignores_nans);
    if *IS_OFF || is_observed || launch.blocks() == 0 || !program.blockwise.allows_attempt() {
        return false;
    }
    let is_done = loop {
        let needs = Needs(program.needs.load(Relaxed));
        let (next_batch, blocks_done, is_over) = Default::default();
        let targets = Global::targets(program, launch, memory);
        match (Attempt {
            program,
            launch,
            memory,
            needs,
            targets,
            next_batch,
            blocks_done,
            is_over,
        })
        .run(host)
        {
            Ok(changes) => break global::commit(changes, memory, launch.cores),
            Err(Doubt(more)) if more.0 & !needs.0 != 0 => {
                _ = program.needs.fetch_or(more.0, Relaxed)
            }
            Err(_) => break false,
        }
    };
    program.blockwise.note(is_done);
    is_done
}
