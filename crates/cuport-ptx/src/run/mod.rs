//! Executes a launch on one thread, in an order that depends on nothing but the program.
//!
//! Blocks run one after another. More are made resident only while those that are wait for them.

mod access;
mod blame;
mod block;
mod builtins;
mod call;
mod exchange;
mod moves;
mod progress;
mod sharing;
mod shortcuts;
mod textures;
mod warp;

use std::collections::HashSet;

use self::block::{Block, Shared};
use self::sharing::Interest;
use self::warp::Warp;
use crate::program::Program;
use crate::sharing::History;
use crate::{Footprint, Host, Kernel, Memory, Stall, Stop};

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
}

impl Launch<'_> {
    fn threads(&self) -> usize {
        self.block.iter().map(|&size| size as usize).product()
    }
}

fn coordinates(index: u64, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (u64::from(x), u64::from(y));
    [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
}

/// What all threads of a launch share.
struct Grid<'a> {
    program: &'a Program,
    launch: Launch<'a>,
    memory: &'a mut Memory,
    host: &'a mut dyn Host,
    /// Counts the stores that changed memory by which some thread steers.
    changes: u64,
    /// The instructions that the host knows to be at fault, each with the other one in a race.
    reported: HashSet<[(u32, u32); 2]>,
    history: History,
    interest: Interest,
    /// The allocations that have a shadow or a part of the footprint.
    tracked: Vec<u64>,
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
        let mut history = std::mem::take(&mut memory.history);
        history.restart(self.program.has_fences);
        let mut grid = Grid {
            program: &self.program,
            launch,
            memory,
            host,
            changes: 0,
            reported: HashSet::new(),
            history,
            interest: Interest {
                in_all_reads: self
                    .program
                    .functions
                    .iter()
                    .any(|function| function.stores_anywhere),
                in_all_footprints: launch.has_full_footprint,
            },
            tracked: Vec::new(),
            footprint: Footprint::default(),
        };
        grid.watch_targets();
        let ended = grid.run();
        let footprint = grid.finish();
        ended.map(|()| footprint)
    }
}

impl Grid<'_> {
    fn run(&mut self) -> Result<(), Stop> {
        let launch = self.launch;
        let mut waiting = (0..launch.grid.iter().map(|&size| u64::from(size)).product()).peekable();
        let capacity = MOST_BLOCKS.min(MOST_THREADS / launch.threads());
        let (mut resident, mut room, mut rounds) = (Vec::<Block>::new(), 1, 0);
        loop {
            for index in waiting.by_ref().take(room - resident.len()) {
                resident.push(Block::new(self, index));
            }
            let changes = self.changes;
            for block in &mut resident {
                while block.run(self)? {
                    rounds = 0;
                    let Some(index) = waiting.next() else { break };
                    block.restart(self, index);
                }
            }
            resident.retain(|block| !block.has_ended());
            if resident.is_empty() {
                return Ok(());
            }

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
