//! Runs the threads of one block. A fiber runs them one after another. Whenever a thread has to
//! wait, it keeps its fiber, and a new fiber takes over the threads that have not started. So a
//! kernel that never waits needs a single fiber.
//!
//! A thread's rank is its number within the block.
#![allow(unsafe_code)] // Only for implementing the trait.

use std::alloc::{Layout, handle_alloc_error};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use cuport_kernel::__private::kernel::{self, Running};

use super::fibers::{self, Fiber, Pause, Stacks};
use super::meetings::{Exchanged, Meetings, Site};
use super::thread_locals::ThreadLocals;
use super::{Launch, panics};
use crate::error::{Error, Panic, Result};
use crate::host_memory::HostMemory;

/// The byte that shared memory is filled with when a block starts. A float made of it is NaN, so a
/// read before the first write shows in the results.
const UNWRITTEN: u8 = 0xff;

/// The outcome of a block's turn, in which the block runs until none of its threads can go on.
pub(super) enum Turn {
    Ended,
    /// All the threads that have not ended are waiting, and some of them poll memory, which another
    /// block may yet write.
    Waits,
}

pub(super) struct Block<'a> {
    /// The fiber of each thread that has paused, indexed by the thread's rank.
    paused: Vec<Option<Fiber<'a>>>,
    /// The ranks of the threads that have paused while polling memory. They go on in the next turn.
    polling: Vec<u32>,
    state: Rc<State<'a>>,
}

/// The part of a block that its threads use as they run.
struct State<'a> {
    launch: &'a Launch<'a>,
    index: Cell<[u32; 3]>,
    /// The rank and the index of the next thread to start.
    next: Cell<(u32, [u32; 3])>,
    /// The rank of the thread that is running, or that ran last.
    running: Cell<u32>,
    meetings: RefCell<Meetings>,
    variables: RefCell<Vec<((u64, Layout), HostMemory)>>,
    dynamic: RefCell<HostMemory>,
    /// What they were when the running fiber was resumed. An allocator may have thread-locals too, so
    /// the code that a thread calls here does not allocate, or else notes them again.
    thread_locals: RefCell<ThreadLocals>,
}

impl<'a> Block<'a> {
    pub(super) fn new(launch: &'a Launch<'a>, index: [u32; 3]) -> Result<Self> {
        let dynamic = HostMemory::zeroed(launch.grid.shared_bytes as usize)?.into();
        let (index_cell, next, running, meetings, variables) = Default::default();
        let state = Rc::new(State {
            launch,
            index: index_cell,
            next,
            running,
            meetings,
            variables,
            dynamic,
            thread_locals: ThreadLocals::new().into(),
        });
        let paused = (0..launch.threads()).map(|_| None).collect();
        let mut block = Self { paused, polling: Vec::new(), state };
        block.restart(index);
        Ok(block)
    }

    /// Reuses a block that has ended as the block at `index`.
    pub(super) fn restart(&mut self, index: [u32; 3]) {
        let state = &self.state;
        state.index.set(index);
        state.next.take();
        state.meetings.borrow_mut().start(state.launch.threads());
        state.dynamic.borrow_mut().fill(UNWRITTEN);
        state.variables.borrow_mut().iter_mut().for_each(|(_, memory)| memory.fill(UNWRITTEN));
    }

    pub(super) fn take_turn(&mut self, stacks: &mut Stacks) -> Result<Turn> {
        panics::catch(|| self.run(stacks)).unwrap_or_else(|(message, file, line)| {
            let State { launch, index, running, .. } = &*self.state;
            let (rank, [x, y, _]) = (running.get(), launch.grid.threads);
            let (block, thread) = (index.get(), [rank % x, rank / x % y, rank / x / y]);
            let kernel = launch.name;
            Err(Error::Panic(Box::new(Panic {
                kernel,
                message,
                file,
                line,
                block,
                thread,
                queued_at: None,
                gpu_is_usable: true,
            })))
        })
    }

    fn run(&mut self, stacks: &mut Stacks) -> Result<Turn> {
        let state = &self.state;
        state.meetings.borrow_mut().ready.extend(self.polling.drain(..));
        loop {
            let ready = state.meetings.borrow_mut().ready.pop_front();
            let fiber = match ready.inspect(|&rank| state.running.set(rank)) {
                Some(rank) => self.paused[rank as usize].take(),
                None if state.next.get().0 < state.launch.threads() => {
                    let state = state.clone();
                    Some(Fiber::new(stacks, move || state.run_threads())?)
                }
                None if state.meetings.borrow_mut().release_converged() => continue,
                None if !self.polling.is_empty() => return Ok(Turn::Waits),
                None if state.meetings.borrow().live == 0 => return Ok(Turn::Ended),
                None => return Err(state.deadlock()),
            };
            state.thread_locals.borrow_mut().note();
            if let Some((fiber, pause)) = fiber.and_then(|it| it.resume(stacks, state.launch.name))
            {
                if state.thread_locals.borrow_mut().have_changed() {
                    return Err(Error::Invalid(format!(
                        "the kernel `{}` changes a thread-local and then waits for other threads, which share their thread-locals on the CPU; use a local variable",
                        state.launch.name
                    )));
                }
                self.paused[state.running.get() as usize] = Some(fiber);
                self.polling.extend(matches!(pause, Pause::Polling).then(|| state.running.get()));
            }
        }
    }
}

impl State<'_> {
    fn run_threads(&self) {
        let (grid, threads) = (self.launch.grid, self.launch.threads());
        let places = [[0; 3], self.index.get(), grid.threads, grid.blocks];
        let mut running = Running { places, rank: 0, block: self };
        while let (rank, [x, y, z]) = self.next.get()
            && rank < threads
        {
            let following = match [x + 1 < grid.threads[0], y + 1 < grid.threads[1]] {
                [true, _] => [x + 1, y, z],
                [false, true] => [0, y + 1, z],
                [false, false] => [0, 0, z + 1],
            };
            self.next.set((rank + 1, following));
            self.running.set(rank);
            fibers::forget_polls();
            (running.rank, running.places[0]) = (rank, [x, y, z]);
            (self.launch.body)(running.thread());
            self.meetings.borrow_mut().end(rank);
        }
    }

    fn deadlock(&self) -> Error {
        let [x, y, z] = self.index.get();
        Error::Invalid(format!(
            "the threads of the kernel `{}` wait for each other in block ({x},{y},{z}): {}; have all of them reach the same barrier, and all lanes of a mask the same operation",
            self.launch.name,
            self.meetings.borrow().deadlock()
        ))
    }
}

// SAFETY: the state owns the shared memory, and overwrites it only between blocks, when no thread runs.
unsafe impl kernel::Block for State<'_> {
    fn barrier(&self, rank: u32, vote: Option<bool>) -> u32 {
        self.meetings.borrow_mut().arrive(rank, vote);
        fibers::pause(Pause::Meeting);
        self.meetings.borrow().tally
    }

    fn exchange(&self, rank: u32, members: u32, word: u64) -> Exchanged {
        self.meetings.borrow_mut().offer(rank, members, word);
        fibers::pause(Pause::Meeting);
        self.meetings.borrow().exchanged(rank)
    }

    fn converge(&self, rank: u32, site: Site) -> u32 {
        self.meetings.borrow_mut().converge(rank, site);
        fibers::pause(Pause::Meeting);
        self.meetings.borrow().exchanged(rank).0
    }

    fn shared(&self, identity: u64, layout: Layout) -> usize {
        let mut variables = self.variables.borrow_mut();
        if let Some((_, memory)) = variables.iter().find(|(key, _)| *key == (identity, layout)) {
            return memory.address();
        }
        let mut thread_locals = self.thread_locals.borrow_mut();
        let had_changed = thread_locals.have_changed();
        let mut memory = HostMemory::aligned(layout.size(), layout.align().max(16))
            .unwrap_or_else(|_| handle_alloc_error(layout));
        memory.fill(UNWRITTEN);
        let address = variables.push_mut(((identity, layout), memory)).1.address();
        if !had_changed {
            thread_locals.note();
        }
        address
    }

    fn dynamic_shared(&self) -> (usize, usize) {
        let memory = self.dynamic.borrow();
        (memory.address(), memory.len())
    }
}
