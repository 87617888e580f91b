//! Executes a launch, with results that depend on nothing but the program.
//!
//! Blocks run one after another, or on several cores where `crew` can show that this comes to the same.
//! More are made resident only while those that are wait for them.

mod access;
mod blame;
mod block;
mod builtins;
mod call;
mod crew;
mod exchange;
mod merge;
mod moves;
mod offsets;
mod progress;
mod samples;
mod sharing;
mod shortcuts;
mod tally;
mod textures;
mod unwritten;
mod view;
mod warp;

use std::collections::HashSet;
use std::time::Instant;

use self::block::{Block, Shared};
pub use self::crew::Cores;
pub(crate) use self::crew::Record;
use self::tally::Tally;
pub(crate) use self::view::Desk;
use self::view::{Hold, Interest, View};
use self::warp::Warp;
use crate::program::Program;
use crate::sharing::History;
use crate::{Argument, Footprint, Host, Kernel, Memory, Stall, Stop};

/// As many blocks and threads as a large GPU holds at once.
const MOST_BLOCKS: usize = 4224;
const MOST_THREADS: usize = 270_336;
/// Blocks that keep changing memory while they wait are given company after this many rounds.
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
    /// Laid out as [`Kernel::parameters`] says.
    pub parameters: &'a [u8],
    /// The bytes of stack that each thread has for recursion.
    pub stack_limit: u64,
    /// The bytes that `malloc` may hand out.
    pub heap_limit: u64,
    /// The address of eight zero bytes through which a cooperative grid synchronises, or 0.
    pub workspace: u64,
    /// Its number among the launches, which a kernel reads as `%gridid`.
    pub number: u64,
    /// Whether the footprint is to cover all memory, and not only what the host can reach.
    pub has_full_footprint: bool,
    /// The cores that it may run on. They change nothing but its speed.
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

/// What the blocks that run on one core share.
struct Grid<'a> {
    program: &'a Program,
    launch: Launch<'a>,
    view: View<'a>,
    host: &'a mut dyn Host,
    /// Counts the stores that changed memory by which some thread steers.
    changes: u64,
    /// The instructions that the host knows to be at fault, each with the other one in a race.
    reported: HashSet<[(u32, u32); 2]>,
    history: History,
    tally: Tally,
    /// How often the host has been asked to print.
    prints: usize,
    footprint: Footprint,
}

/// One warp at work.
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
        let desk = memory.desks.pop().unwrap_or_default();
        let mut grid = Grid::new(&self.program, launch, Hold::Alone(memory), host, desk);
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
        memory: Hold<'a>,
        host: &'a mut dyn Host,
        Desk { mut history, tally, indexes }: Desk,
    ) -> Self {
        history.restart(program.has_fences);
        let interest = Interest {
            in_all_reads: program.functions.iter().any(|function| function.stores_anywhere),
            in_all_footprints: launch.has_full_footprint,
        };
        Self {
            program,
            launch,
            view: View::new(memory, interest, indexes, program.accessors.len()),
            host,
            changes: 0,
            reported: HashSet::new(),
            history,
            tally,
            prints: 0,
            footprint: Footprint::default(),
        }
    }

    /// Leaves to memory what later launches need, and returns what this one has used.
    fn finish(self) -> Footprint {
        let Self { view: View { mut memory, mut tracks, indexes, .. }, mut footprint, .. } = self;
        let Ok(memory) = memory.alone() else { return footprint };
        tracks.sort_unstable_by_key(|track| track.base);
        for track in tracks.into_iter().filter(|track| track.size > 0) {
            memory.slot_mut(track.slot).steers |= track.steers;
            footprint.spans.extend(track.used.into_iter().flat_map(|used| used.spans(track.base)));
        }
        memory.desks.push(Desk { history: self.history, tally: self.tally, indexes });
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
                    let Some(index) = waiting.next() else { break };
                    block.restart(self, index);
                }
            }
            resident.retain(|block| !block.has_ended());
            if resident.is_empty() {
                return Ok(());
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
