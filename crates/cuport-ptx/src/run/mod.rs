//! Executes a kernel launch deterministically: the results depend on nothing but the program.
//!
//! `blockwise` tries each launch first, and is far quicker. The other modules are the reference, which runs
//! the launches that may have a fault. A `Grid` runs blocks, a `Block` gives its warps turns, and a `Runner` executes one warp, with
//! each instruction applied to all of its active lanes at once.
//!
//! Blocks normally run to their end one after another. More of them become resident only when the
//! resident ones are polling, and so may be waiting for a block that has not started. `workers` runs
//! blocks on several cores instead, if it can show that the results are the same.

mod access;
mod blame;
mod block;
mod blockwise;
mod builtins;
mod call;
mod checks;
mod deferred;
mod exchange;
mod fast_paths;
mod merge;
mod moves;
mod nans;
mod offsets;
mod overflow;
mod progress;
mod races;
mod samples;
mod textures;
mod unwritten;
mod view;
mod warp;
mod workers;

use std::collections::BTreeSet;
use std::time::Instant;

use self::block::{Block, Shared};
use self::deferred::DeferredAtomics;
use self::view::{MemoryRef, Scratch, Tracking, View};
use self::warp::Warp;
pub use self::workers::Cores;
use crate::program::Program;
use crate::races::History;
use crate::{Argument, Footprint, Host, Kernel, Memory, Stall, Stop};

/// The limits on resident blocks and threads, which are those of a large GPU.
const MOST_BLOCKS: usize = 4224;
const MOST_THREADS: usize = 270_336;
/// If the resident blocks poll but also keep changing memory, more blocks become resident after
/// this many rounds of turns.
const PATIENCE: u32 = 256;

/// The shape and the arguments of a launch.
#[derive(Debug, Clone, Copy)]
pub struct Launch<'a> {
    /// The number of blocks along each axis.
    pub grid: [u32; 3],
    /// The number of threads along each axis, from 1 to 1024 in all.
    pub block: [u32; 3],
    /// The bytes of dynamic shared memory.
    pub dynamic_shared: u32,
    /// The kernel's arguments, laid out as [`Kernel::parameters`] says.
    pub parameters: &'a [u8],
    /// The bytes of stack that each thread has for recursion.
    pub stack_limit: u64,
    /// The bytes that `malloc` may hand out.
    pub heap_limit: u64,
    /// The address of eight zero bytes through which a cooperative grid synchronises, or 0.
    pub workspace: u64,
    /// The launch's serial number, which a kernel reads as `%gridid`.
    pub number: u64,
    /// Whether the `Footprint` covers all global memory, and not only what the host can access
    /// directly.
    pub has_full_footprint: bool,
    /// The CPU cores that the launch may run on. They affect only its speed.
    pub cores: Cores,
}

impl Launch<'_> {
    /// The number of blocks in the grid.
    pub fn blocks(&self) -> u64 {
        self.grid.iter().map(|&size| u64::from(size)).product()
    }

    fn threads(&self) -> usize {
        self.block.iter().map(|&size| size as usize).product()
    }
}

fn coordinates(index: u64, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (u64::from(x), u64::from(y));
    [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
}

/// The state of a launch that is shared by all the blocks that run on one core.
struct Grid<'a> {
    program: &'a Program,
    launch: Launch<'a>,
    view: View<'a>,
    host: &'a mut dyn Host,
    /// Counts the changes to memory that can influence some thread's control flow. While it stays
    /// the same, a loop that waits on memory has nothing new to read.
    changes: u64,
    /// The faults that have been reported, so that each is reported only once. A key holds the
    /// faulty instruction's function and `pc`, and a second pair that identifies the other access
    /// of a race.
    reported: BTreeSet<[(u32, u32); 2]>,
    /// The number of accesses that have been refused.
    refusals: u64,
    /// Whether memory may hold a NaN whose birth is known.
    has_nans: bool,
    history: History,
    deferred: DeferredAtomics,
    /// How often the host has been asked to print.
    prints: usize,
    footprint: Footprint,
}

/// A warp together with its block and its grid, which is all that executing it needs.
struct Runner<'r, 'a> {
    grid: &'r mut Grid<'a>,
    block: &'r mut Shared,
    warp: &'r mut Warp,
}

impl Kernel {
    /// Runs the kernel to its end.
    pub fn launch(
        &self,
        launch: Launch<'_>,
        memory: &mut Memory,
        host: &mut dyn Host,
    ) -> Result<Footprint, Stop> {
        if blockwise::launch(&self.program, launch, memory, host) {
            return Ok(Footprint::default());
        }
        self.launch_by_warps(launch, memory, host)
    }

    fn launch_by_warps(
        &self,
        launch: Launch<'_>,
        memory: &mut Memory,
        host: &mut dyn Host,
    ) -> Result<Footprint, Stop> {
        let scratch = Scratch::spare().pop().unwrap_or_default();
        let mut grid = Grid::new(&self.program, launch, MemoryRef::Alone(memory), host, scratch);
        grid.watch_targets();
        let ended = grid.run();
        let footprint = grid.finish();
        ended.map(|()| footprint)
    }
}

impl<'a> Grid<'a> {
    fn new(
        program: &'a Program,
        launch: Launch<'a>,
        memory: MemoryRef<'a>,
        host: &'a mut dyn Host,
        Scratch { mut history, deferred, indexes }: Scratch,
    ) -> Self {
        history.restart(program.has_fences);
        let interest = Tracking {
            in_all_reads: program.functions.iter().any(|function| function.stores_anywhere),
            in_all_footprints: launch.has_full_footprint,
        };
        Self {
            program,
            launch,
            refusals: 0,
            has_nans: !memory.nans.is_empty() && !memory.ignores_nans,
            view: View::new(memory, interest, indexes, program.accessors.len()),
            host,
            changes: 0,
            reported: BTreeSet::new(),
            history,
            deferred,
            prints: 0,
            footprint: Footprint::default(),
        }
    }

    /// Stores in `Memory` what later launches need, and returns this launch's footprint.
    fn finish(self) -> Footprint {
        let Self { view: View { mut memory, mut tracks, indexes, .. }, mut footprint, .. } = self;
        let Ok(memory) = memory.alone() else { return footprint };
        tracks.sort_unstable_by_key(|track| track.base);
        for track in tracks.into_iter().filter(|track| track.size > 0) {
            memory.slot_mut(track.slot).steers |= track.steers;
            footprint.spans.extend(track.used.into_iter().flat_map(|used| used.spans(track.base)));
        }
        Scratch::spare().push(Scratch { history: self.history, deferred: self.deferred, indexes });
        footprint
    }

    fn print(&mut self, text: &[u8], argument: Option<Argument>) {
        self.prints += 1;
        self.host.print(text, argument);
    }

    fn run(&mut self) -> Result<(), Stop> {
        let (launch, mut done, mut start) = (self.launch, 0, None);
        let mut waiting = (0..launch.blocks()).peekable();
        let capacity = MOST_BLOCKS.min(MOST_THREADS / launch.threads());
        let (mut resident, mut room, mut rounds) = (Vec::<Block>::new(), 1, 0);
        loop {
            for index in waiting.by_ref().take(room - resident.len()) {
                resident.push(Block::new(self, index));
            }
            let (changes, start) = (self.changes, *start.get_or_insert_with(Instant::now));
            for block in &mut resident {
                while block.run(self)? {
                    (rounds, done) = (0, done + 1);
                    if (done, room) == (1, 1) && self.run_together(start.elapsed()) {
                        return Ok(());
                    }
                    self.host.progress(done);
                    if self.host.has_given_up() {
                        return Err(Stop::Timeout);
                    }
                    let Some(index) = waiting.next() else { break };
                    block.restart(self, index);
                }
            }
            resident.retain(|block| !block.has_ended());
            if resident.is_empty() {
                return Ok(());
            }

            if self.host.has_given_up() {
                return Err(Stop::Timeout);
            }
            self.host.progress(done);
            rounds += 1;
            let blocks_left = waiting.peek().is_some();
            if blocks_left && room < capacity {
                if (self.changes == changes || rounds >= PATIENCE)
                    && resident.iter().all(Block::is_polling)
                {
                    (room, rounds) = (capacity.min(2 * room), 0);
                }
            } else if resident.iter().all(|block| block.is_stuck(self.changes)) {
                let address = resident[0].polled();
                return Err(resident[0].stall(self, Stall::Waiting { blocks_left, address }));
            }
        }
    }
}
