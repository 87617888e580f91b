//! Runs the threads of one block. A fiber runs them one after another, in a loop that is compiled together with
//! the kernel. Whenever a thread has to wait, it keeps its fiber, and a new fiber takes over the threads that
//! have not started. So a kernel that never waits needs a single fiber.
//!
//! A thread's rank is its number within the block.
#![allow(unsafe_code)] // Switches between fibers.

use std::alloc::{Layout, handle_alloc_error};
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::rc::Rc;

use cuport_kernel::__private::kernel::{self, Exchanged, Tasks, Threads};

use super::fibers::{self, Fibers, HOST, Next, Slot, Work};
use super::meetings::{Meetings, Site};
use super::stacks::Stacks;
use super::thread_locals::ThreadLocals;
use super::{Launch, overflow, panics};
use crate::error::{Error, Panic, Result};
use crate::host_memory::HostMemory;

/// The byte that shared memory is filled with when a block starts. A float made of it is NaN, so a
/// read before the first write shows in the results.
const UNWRITTEN: u8 = 0xff;
/// How often a thread may poll before it pauses to let others run. A poll is an access with which
/// the thread may be waiting for another, such as `load_relaxed` or `compare_swap`.
const POLLS_A_TURN: u8 = 64;
/// A poll counts as this many if the thread's last one had the same address.
const REPEATED_POLL: u8 = 32;

thread_local! {
    /// The `State` of the block that is having its turn on this host thread, or null.
    static CURRENT: Cell<*const ()> = const { Cell::new(ptr::null()) };
}

/// The outcome of a block's turn, in which the block runs until none of its threads can go on.
pub(super) enum Turn {
    Ended,
    /// All the threads that have not ended are waiting, and some of them poll memory, which another
    /// block may yet write.
    Waits,
}

/// Dropping it unwinds the threads that have not ended.
pub(super) struct Block<'a>(Rc<State<'a>>);

struct State<'a> {
    launch: &'a Launch<'a>,
    index: Cell<[u32; 3]>,
    /// The rank of the thread that is running, or that ran last.
    running: Cell<u32>,
    /// The rank of the next thread to start, as of the last switch.
    unstarted: Cell<u32>,
    /// Whether the running fiber starts threads. It stops when one of them has waited.
    is_starting: Cell<bool>,
    /// Set once the block has failed or been dropped. A thread that is resumed then unwinds.
    is_over: Cell<bool>,
    is_unwinding: Cell<bool>,
    failure: Cell<Option<Error>>,
    meetings: RefCell<Meetings>,
    /// For each thread, the count of its polls, and some bits of the last one's address.
    polls: Box<[Cell<(u8, u16)>]>,
    variables: RefCell<Vec<((u64, Layout), HostMemory)>>,
    dynamic: RefCell<HostMemory>,
    /// What they were when the running fiber was resumed. An allocator may have thread-locals too, so
    /// the code that a thread calls here does not allocate, or else notes them again.
    thread_locals: ThreadLocals,
    fibers: Fibers<'a>,
    tasks: RefCell<Tasks>,
}

impl<'a> Block<'a> {
    pub(super) fn new(
        launch: &'a Launch<'a>,
        stacks: &'a RefCell<Stacks>,
        index: [u32; 3],
    ) -> Result<Self> {
        kernel::poll_with(poll);
        let mut block = Self(Rc::new(State {
            launch,
            index: Cell::default(),
            running: Cell::default(),
            unstarted: Cell::default(),
            is_starting: Cell::default(),
            is_over: Cell::default(),
            is_unwinding: Cell::default(),
            failure: Cell::default(),
            meetings: RefCell::default(),
            polls: vec![Cell::default(); launch.indices.len()].into(),
            variables: RefCell::default(),
            dynamic: HostMemory::zeroed(launch.grid.shared_bytes as usize)?.into(),
            thread_locals: ThreadLocals::new(),
            fibers: Fibers::new(stacks),
            tasks: RefCell::default(),
        }));
        block.restart(index);
        Ok(block)
    }

    /// Reuses a block that has ended as the block at `index`.
    pub(super) fn restart(&mut self, index: [u32; 3]) {
        let state = &self.0;
        state.index.set(index);
        state.unstarted.set(0);
        state.tasks.borrow().first_to_wait.set(None);
        state.polls.iter().for_each(|count| count.set((0, 0)));
        state.meetings.borrow_mut().start(state.launch.threads());
        state.dynamic.borrow_mut().fill(UNWRITTEN);
        state.variables.borrow_mut().iter_mut().for_each(|(_, memory)| memory.fill(UNWRITTEN));
    }

    pub(super) fn take_turn(&mut self) -> Result<Turn> {
        let state = &*self.0;
        state.meetings.borrow_mut().release_polling();
        self.enter(|| state.next(HOST));
        let meetings = state.meetings.borrow();
        match state.failure.take() {
            Some(error) => Err(error),
            None if meetings.has_polling() => Ok(Turn::Waits),
            None if meetings.live == 0 => Ok(Turn::Ended),
            None => {
                let [x, y, z] = state.index.get();
                Err(Error::Invalid(format!(
                    "the threads of the kernel `{}` wait for each other in block ({x},{y},{z}): {}; have all of them reach the same barrier, and all lanes of a mask the same operation",
                    state.launch.name,
                    meetings.deadlock()
                )))
            }
        }
    }

    /// Runs fibers, starting with the one that `first` gives, until one of them switches back.
    fn enter(&self, first: impl FnOnce() -> Option<Next>) {
        let (state, outer) = (&*self.0, CURRENT.replace(Rc::as_ptr(&self.0).cast()));
        overflow::watch(&state.fibers.guard, state.launch.name, || {
            panics::quietly(|| {
                state.thread_locals.note();
                // SAFETY: the state stays in its allocation, and `drop` ends its fibers.
                unsafe { fibers::switch(state, HOST, first) }
            })
        });
        CURRENT.set(outer);
    }
}

impl Drop for Block<'_> {
    fn drop(&mut self) {
        let state = &*self.0;
        state.is_over.set(true);
        // The thread that ran last may have changed a thread-local, which its destructors will restore.
        let ranks = [state.running.get()].into_iter().chain(0..state.launch.threads());
        for rank in ranks.filter(|&rank| state.fibers.has(rank as usize)) {
            state.running.set(rank);
            state.is_unwinding.set(false);
            self.enter(|| Some(state.fibers.resume(rank as usize)));
        }
        state.is_unwinding.set(true);
        drop(state.tasks.take());
    }
}

fn poll(address: usize) {
    // SAFETY: `Block::enter` has set the pointer, and takes it back before it returns.
    let Some(state) = (unsafe { CURRENT.get().cast::<State<'_>>().as_ref() }) else { return };
    let (own, bits) =
        (&state.polls[state.running.get() as usize], (address ^ address >> 16) as u16);
    let count = own.get().0 + if address != 0 && own.get().1 == bits { REPEATED_POLL } else { 1 };
    own.set((if count < POLLS_A_TURN { count } else { 0 }, bits));
    if count >= POLLS_A_TURN {
        state.wait(|meetings, rank| meetings.poll(rank));
    }
}

impl State<'_> {
    #[cold]
    fn fail(&self, error: Error) {
        self.failure.set(self.failure.take().or(Some(error)));
        self.is_over.set(true);
    }

    /// The fiber in `slot`, unless that is the running one's `own`.
    #[inline(always)]
    fn resume(&self, slot: Slot, own: Slot) -> Option<Next> {
        (slot != own).then(|| self.fibers.resume(slot))
    }

    /// Chooses the thread that runs next.
    #[inline(always)]
    fn next(&self, own: Slot) -> Option<Next> {
        let Some(rank) = self.meetings.borrow_mut().next_of_batch() else {
            return self.after_batch(own);
        };
        self.running.set(rank);
        self.resume(rank as Slot, own)
    }

    #[inline(never)]
    fn after_batch(&self, own: Slot) -> Option<Next> {
        let (mut meetings, may_start) =
            (self.meetings.borrow_mut(), self.unstarted.get() < self.launch.threads());
        let mut rank =
            if may_start && meetings.is_overdue() { None } else { meetings.next_batch() };
        if rank.is_none() && !may_start {
            meetings.release_converged();
            rank = meetings.next_batch();
        }
        if rank.is_some() || !may_start {
            rank.inspect(|&rank| self.running.set(rank));
            return self.resume(rank.map_or(HOST, |rank| rank as Slot), own);
        }
        let mut stacks = self.fibers.stacks.borrow_mut();
        let (allocates, stack) = (stacks.is_empty(), stacks.take());
        if allocates {
            self.thread_locals.note();
        }
        let started = stack.map(|stack| self.fibers.start::<Self>(stack));
        started.map_err(|error| self.fail(error)).ok().or_else(|| self.resume(HOST, own))
    }

    /// Notes that the starting fiber has taken these threads to their ends. It skips one that waited as a task.
    fn end_started(&self, ranks: Range<u32>) {
        let (mut meetings, skipped) =
            (self.meetings.borrow_mut(), self.tasks.borrow().first_to_wait.get());
        match skipped.filter(|rank| ranks.contains(rank)) {
            Some(rank) => {
                [ranks.start..rank, rank + 1..ranks.end].into_iter().for_each(|it| meetings.end(it))
            }
            None => meetings.end(ranks),
        }
    }

    #[inline(never)]
    fn stop_starting(&self, rank: u32) {
        self.is_starting.set(false);
        match &*self.tasks.borrow() {
            tasks if tasks.are_used() && tasks.first_to_wait.get().is_none() => {
                tasks.first_to_wait.set(Some(rank))
            }
            _ => self.end_started(self.unstarted.replace(rank + 1)..rank),
        }
    }

    /// Lets the running thread `join` a meeting, and runs other threads until it may go on.
    #[inline(always)]
    fn wait(&self, join: impl FnOnce(&mut Meetings, u32)) {
        let rank = self.running.get();
        if self.is_over.get() || self.thread_locals.have_changed() {
            return self.stop();
        } else if self.is_starting.get() {
            self.stop_starting(rank);
        }
        join(&mut self.meetings.borrow_mut(), rank);
        // SAFETY: only a fiber of this block gets here, and so `Block::enter` is running.
        unsafe {
            fibers::switch(
                self,
                rank as Slot,
                #[inline(always)]
                || self.next(rank as Slot),
            )
        };
        if self.is_over.get() {
            self.stop();
        }
    }

    /// Unwinds the running thread, which must not wait. A destructor that waits goes on at once.
    #[cold]
    fn stop(&self) {
        if !self.is_over.get() {
            self.fail(Error::Invalid(format!(
                "the kernel `{}` changes a thread-local and then waits for other threads, which share their thread-locals on the CPU; use a local variable",
                self.launch.name
            )));
            self.is_unwinding.set(std::thread::panicking());
        }
        if !self.is_unwinding.replace(true) {
            panic::resume_unwind(Box::new(()));
        }
    }
}

impl Work for State<'_> {
    fn fibers(&self) -> &Fibers<'_> {
        &self.fibers
    }

    fn run(&self) {
        let (Self { launch, running, is_starting, .. }, grid) = (self, self.launch.grid);
        running.set(self.unstarted.get());
        is_starting.set(true);
        let (places, tasks) =
            ([self.index.get(), grid.threads, grid.blocks], &*self.tasks.borrow());
        let threads =
            Threads { block: self, places, indices: &launch.indices, running, is_starting, tasks };
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| (launch.body)(&threads))) {
            let (message, file, line) = panics::describe(&*payload);
            let (kernel, block, thread) =
                (launch.name, self.index.get(), launch.indices[running.get() as usize]);
            let panic = Panic {
                kernel,
                message,
                file,
                line,
                block,
                thread,
                queued_at: None,
                gpu_is_usable: true,
            };
            self.fail(Error::Panic(Box::new(panic)));
        }
    }

    fn follower(&self) -> Next {
        if self.is_over.get() {
            return self.fibers.resume(HOST);
        }
        let rank = self.running.get();
        match self.is_starting.take() {
            true => self.end_started(self.unstarted.replace(rank + 1)..rank + 1),
            false => self.meetings.borrow_mut().end(rank..rank + 1),
        }
        self.thread_locals.note();
        self.next(Slot::MAX).expect("a fiber that has ended has no slot")
    }
}

// SAFETY: the state owns the shared memory, and overwrites it only between blocks, when no thread runs.
// `exchanged` changes only when a thread waits or ends.
unsafe impl kernel::Block for State<'_> {
    fn barrier(&self) {
        self.wait(|meetings, _| meetings.arrive(None));
    }

    fn voting_barrier(&self, vote: bool) -> u32 {
        self.wait(|meetings, _| meetings.arrive(Some(vote)));
        self.meetings.borrow().tally
    }

    fn exchange(&self, members: u32, word: u64) -> *const Exchanged {
        self.wait(|meetings, rank| meetings.offer(rank, members, word));
        self.exchanged()
    }

    fn exchanged(&self) -> *const Exchanged {
        &raw const self.meetings.borrow().exchanged
    }

    fn converge(&self, site: Site) -> u32 {
        self.wait(|meetings, rank| meetings.converge(rank, site));
        self.meetings.borrow().exchanged.came()
    }

    fn shared(&self, identity: u64, layout: Layout) -> usize {
        let mut variables = self.variables.borrow_mut();
        if let Some((_, memory)) = variables.iter().find(|(key, _)| *key == (identity, layout)) {
            return memory.address();
        }
        self.allocate(&mut || {
            let mut memory = HostMemory::aligned(layout.size(), layout.align().max(16))
                .unwrap_or_else(|_| handle_alloc_error(layout));
            memory.fill(UNWRITTEN);
            variables.push(((identity, layout), memory));
        });
        variables[variables.len() - 1].1.address()
    }

    fn allocate(&self, work: &mut dyn FnMut()) {
        let had_changed = self.thread_locals.have_changed();
        work();
        if !had_changed {
            self.thread_locals.note();
        }
    }

    fn dynamic_shared(&self) -> (usize, usize) {
        let memory = self.dynamic.borrow();
        (memory.address(), memory.len())
    }
}
