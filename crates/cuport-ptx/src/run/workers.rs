//! Runs the blocks of a launch on several cores, with the same results as running them in order.
//!
//! The first block runs alone, which shows how long a block takes and which allocations it writes.
//! Then worker threads take batches of the remaining blocks and run them with all checks, on
//! private copies of the pages that they may write. If no worker finds a fault, and none has used
//! bytes that another one changed, the order of the blocks cannot have mattered, and `merge` writes
//! the changes back. Otherwise all of the workers' results are dropped, and the blocks run in order
//! on one core.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{mem, thread};

use super::block::Block;
use super::merge::WorkerResult;
use super::view::{MemoryRef, NO_HINT, Scratch, View};
use super::{Grid, Launch};
use crate::backoff::Backoff;
use crate::memory::{PAGE, Usage};
use crate::{Argument, Fault, Host, Location, Memory, Site, Stop};

/// The error with which a worker stops when it meets something that needs a run on one core.
pub(super) const GIVE_UP: Stop = Stop::Abandoned;
/// The running time that each worker must have ahead of it for its thread to be worth starting.
const SHARE: Duration = Duration::from_micros(250);
/// The most bytes that all workers together may hold, as `Grid::held` counts them.
const MOST_BYTES: usize = 1 << 30;
/// The workers' buffers are kept for the next launch only if they held at most this many bytes.
const MOST_KEPT: usize = 256 << 20;

/// The cores that a launch may use.
#[derive(Debug, Clone, Copy)]
pub struct Cores {
    /// The number of cores, including the one that the calling thread runs on.
    pub count: usize,
    /// A function that each newly started thread calls before it does any work.
    pub prepare: fn(),
}

impl Cores {
    /// Only the calling thread.
    pub const ONE: Self = Self { count: 1, prepare: || {} };

    /// Calls `own` on the calling thread, and `other` on a new thread for each job. Returns their
    /// results, that of `own` first. If the system refuses a thread, the remaining jobs are
    /// skipped.
    pub(super) fn spread<J: Send, R: Send>(
        self,
        own: impl FnOnce() -> R,
        jobs: impl IntoIterator<Item = J>,
        other: impl Fn(J) -> R + Sync,
    ) -> Vec<R> {
        let prepared = |job: J| {
            (self.prepare)();
            other(job)
        };
        thread::scope(|scope| {
            let start = |job: J| thread::Builder::new().spawn_scoped(scope, || prepared(job)).ok();
            let threads = Vec::from_iter(jobs.into_iter().map_while(start));
            let own = own();
            let join = |thread: thread::ScopedJoinHandle<'_, R>| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            [own].into_iter().chain(threads.into_iter().map(join)).collect()
        })
    }
}

impl Launch<'_> {
    /// The number of blocks in a batch. Block 0 runs alone and belongs to no batch. The number
    /// depends only on the grid, so `Block::scrub` runs before the same blocks on any number of
    /// cores.
    pub(super) fn batch(&self) -> u64 {
        self.blocks().div_ceil(512).max((self.blocks() / 64).min(8))
    }

    /// The number of cores for all blocks but the first, which has taken the time `pace`.
    pub(super) fn cores_worth_using(&self, record: &Backoff, pace: Duration) -> usize {
        let rest = self.blocks() - 1;
        let shares = (pace.as_nanos() * u128::from(rest) / SHARE.as_nanos()) as u64;
        // A kernel's first launch uses several cores however short it is, so that every test
        // program exercises that.
        let shares = if record.has_run.swap(true, Relaxed) { shares } else { shares.max(2) };
        shares.min(rest.div_ceil(self.batch())).min(self.cores.count as u64) as usize
    }
}

/// The `Host` of a worker. It saves what the kernel prints, and gives up at any fault.
#[derive(Default)]
struct WorkerHost {
    prints: Vec<(Vec<u8>, Option<Argument>)>,
}

impl Host for WorkerHost {
    fn fault(&mut self, _: Fault, _: &Memory) -> Result<(), Stop> {
        Err(GIVE_UP)
    }

    fn print(&mut self, text: &[u8], argument: Option<Argument>) {
        self.prints.push((text.to_vec(), argument));
    }

    fn assertion(&mut self, _: &str) {}

    fn site(&mut self, _: Vec<Location>) -> Site {
        Site::default()
    }
}

/// What the workers of a launch share while they run.
#[derive(Default)]
struct WorkerPool {
    next_batch: AtomicU64,
    blocks_done: AtomicU64,
    bytes: AtomicUsize,
    has_given_up: AtomicBool,
}

impl WorkerPool {
    /// Runs batches until none is left. `report` is called often, with the number of blocks that
    /// this worker has finished but not yet added to `blocks_done`.
    fn work(
        &self,
        grid: &mut Grid<'_>,
        batches: &mut Vec<[usize; 3]>,
        report: &mut dyn FnMut(u64),
    ) -> Result<(), Stop> {
        let (blocks, size) = (grid.launch.blocks(), grid.launch.batch());
        let mut seated = None::<Block>;
        loop {
            let batch = self.next_batch.fetch_add(1, Relaxed);
            let numbers = 1 + batch * size..blocks.min(1 + (batch + 1) * size);
            if numbers.is_empty() {
                return Ok(());
            }
            grid.deferred.start_batch(grid.program);
            let (end, mut uncounted) = (numbers.end, 0);
            for number in numbers {
                seated.iter_mut().for_each(|block| block.restart(grid, number));
                let block = seated.get_or_insert_with(|| Block::new(grid, number));
                while !block.run(grid)? {
                    // The block has yielded in a loop that might never end on a worker. It may be
                    // waiting for another worker's block, or its loop bound may come from a stale
                    // copy.
                    let is_in_doubt =
                        block.is_waiting() || (block.has_steered() && grid.view.may_be_stale());
                    if is_in_doubt
                        || self.has_given_up.load(Relaxed)
                        || grid.held() > grid.view.room
                    {
                        return Err(GIVE_UP);
                    }
                    report(uncounted);
                }
                uncounted += 1;
                // Updating `blocks_done` after every block would make the workers contend for it.
                if uncounted == 16 || number + 1 == end {
                    self.blocks_done.fetch_add(mem::take(&mut uncounted), Relaxed);
                    if grid.held() > grid.view.room {
                        return Err(GIVE_UP);
                    }
                }
                if self.has_given_up.load(Relaxed) {
                    return Err(GIVE_UP);
                }
                report(uncounted);
            }
            batches.push([batch as usize, grid.deferred.entries.len(), grid.prints]);
        }
    }
}

impl Grid<'_> {
    /// Roughly how many bytes this worker holds in page copies, history, tally and printed text.
    fn held(&self) -> usize {
        let pages = self.view.tracks.iter().filter_map(|track| track.pages.as_ref());
        pages.map(|pages| pages.bytes.len() + PAGE).sum::<usize>()
            + self.history.bytes()
            + size_of_val(&self.deferred.entries[..])
            + self.prints * 128
    }

    /// Tries to run all blocks but the first on several cores. `pace` is the time that the first
    /// block took. If this returns false, nothing has changed, and the caller has to run the
    /// blocks.
    pub(super) fn run_together(&mut self, pace: Duration) -> bool {
        let (launch, program) = (self.launch, self.program);
        let count = launch.cores_worth_using(&program.record, pace);
        if count < 2 || self.view.memory.watched.is_some() || !program.record.allows_attempt() {
            return false;
        }
        if self.view.memory.alone().is_err() {
            return false;
        }
        let mut scratches = mem::take(&mut *Scratch::spare());
        scratches.resize_with(scratches.len().max(count), Scratch::default);
        let mut given = scratches.split_off(scratches.len() - count).into_iter();

        let (pool, memory, interest) =
            (WorkerPool::default(), &*self.view.memory, self.view.interest);
        let (reported, tracks) = (&self.reported, &self.view.tracks);
        let work = |scratch: Scratch, report: &mut dyn FnMut(u64)| {
            let (mut notes, mut batches) = (WorkerHost::default(), Vec::new());
            let mut grid =
                Grid::new(program, launch, MemoryRef::Shared(memory), &mut notes, scratch);
            grid.reported.clone_from(reported);
            grid.deferred.clear();
            grid.view.room = MOST_BYTES / count;
            for target in
                tracks.iter().filter(|track| track.shadow.is_some() && !interest.in_all_reads)
            {
                grid.view.find(target.base, NO_HINT).inspect(|&track| grid.view.watch(track));
            }
            let is_done = pool.work(&mut grid, &mut batches, report).is_ok();
            pool.has_given_up.fetch_or(!is_done, Relaxed);
            pool.bytes.fetch_add(grid.held(), Relaxed);
            if is_done {
                grid.note_usage();
            }
            let Grid {
                view: View { mut tracks, indexes, .. }, history, deferred, footprint, ..
            } = grid;
            tracks.sort_unstable_by_key(|track| track.base);
            WorkerResult {
                tracks,
                scratch: Scratch { history, deferred, indexes },
                prints: notes.prints,
                batches,
                footprint,
            }
        };
        let own = given.next().unwrap_or_default();
        let mut works = launch.cores.spread(
            || work(own, &mut |own| self.host.progress(1 + pool.blocks_done.load(Relaxed) + own)),
            given,
            |scratch| work(scratch, &mut |_| {}),
        );

        let has_succeeded = !pool.has_given_up.into_inner() && self.merge(&mut works);
        program.record.note(has_succeeded);
        if pool.bytes.into_inner() <= MOST_KEPT {
            scratches.extend(works.into_iter().rev().map(WorkerResult::into_scratch));
        }
        *Scratch::spare() = scratches;
        has_succeeded
    }

    /// Works out from a worker's shadows which bytes of its page copies it has touched and changed,
    /// for `merge` to compare.
    fn note_usage(&mut self) {
        for track in &mut self.view.tracks {
            let (Some(shadow), Some(pages)) = (track.shadow.take(), &mut track.pages) else {
                continue;
            };
            let usage = |&page: &u32| -> Usage { shadow.usage(&self.history, page as usize) };
            pages.usage.extend(pages.origins.iter().map(usage));
        }
    }
}
