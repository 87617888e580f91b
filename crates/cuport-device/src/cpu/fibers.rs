//! Fibers: coroutines with stacks of their own, on which a kernel's thread can wait while the other
//! threads of its block run.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, Yielder};

use super::overflow::OverflowGuard;
use crate::error::{Error, Result};

/// The stack of a kernel that has no large local variables. Only the pages that are touched take memory.
const STACK_BYTES: usize = 1 << 20;
/// How many copies of its local variables a kernel has room for. A debug build makes several.
const COPIES: usize = 32;
/// The most stacks that a launch uses. Each stack takes two memory mappings, and Linux allows a
/// process 65,530 of them.
pub(super) const MOST_STACKS: usize = 24 << 10;
/// How often a thread may poll before it pauses to let others run. A poll is an access with which
/// the thread may be waiting for another, such as `load_relaxed` or `compare_swap`.
const POLLS_A_TURN: u32 = 64;

static SPARE: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

thread_local! {
    /// The yielder of the fiber that is running on this host thread, or null if there is none.
    static YIELDER: Cell<*const Yielder<(), Pause>> = const { Cell::new(ptr::null()) };
    static POLLS: Cell<u32> = const { Cell::new(0) };
}

/// Why a fiber has stopped before its end.
pub(super) enum Pause {
    /// The thread waits at a barrier or in a warp operation. It goes on once the others have arrived.
    Meeting,
    /// The thread keeps polling memory, perhaps for a value that another thread has yet to write.
    Polling,
}

/// The stacks that one core uses during a launch.
pub(super) struct Stacks {
    free: Vec<DefaultStack>,
    bytes: usize,
}

impl Stacks {
    /// Stacks for a kernel whose local variables take `locals` bytes on a GPU.
    pub(super) fn new(locals: usize) -> Self {
        Self { free: Vec::new(), bytes: STACK_BYTES.max(COPIES * locals) }
    }

    fn take(&mut self) -> Result<DefaultStack> {
        let spare = || SPARE.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let found = self.free.pop().or_else(|| (self.bytes == STACK_BYTES).then(spare)?);
        found.map_or_else(|| DefaultStack::new(self.bytes), Ok).map_err(|cause| {
            Error::Invalid(format!("there is no room for a thread's stack ({cause}); use smaller blocks, or lower RAYON_NUM_THREADS"))
        })
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        if self.bytes == STACK_BYTES {
            SPARE.lock().unwrap_or_else(PoisonError::into_inner).append(&mut self.free);
        }
    }
}

/// A coroutine that runs threads of a kernel. Dropping a fiber that has not ended unwinds its stack.
pub(super) struct Fiber<'a> {
    coroutine: Coroutine<(), Pause, (), DefaultStack>,
    /// The address of the guard page at the end of the stack.
    guard: usize,
    work: PhantomData<&'a ()>,
}

impl<'a> Fiber<'a> {
    pub(super) fn new(stacks: &mut Stacks, work: impl FnOnce() + 'a) -> Result<Self> {
        cuport_kernel::__private::kernel::poll_with(poll);
        forget_polls();
        let stack = stacks.take()?;
        let start = move |yielder: &Yielder<(), Pause>, ()| {
            YIELDER.set(yielder);
            work();
        };
        let guard = stack.limit().get();
        // SAFETY: the lifetime keeps what `work` borrows alive, and no fiber is ever leaked.
        let coroutine = unsafe { Coroutine::with_stack_unchecked(stack, start) };
        Ok(Self { coroutine, guard, work: PhantomData })
    }

    /// Runs the fiber until it pauses or ends. A fiber that has paused is returned, with the
    /// reason. One that has ended gives its stack back to `stacks`. This module's thread-locals are
    /// the same afterwards as before.
    pub(super) fn resume(
        mut self,
        stacks: &mut Stacks,
        kernel: &'static str,
    ) -> Option<(Self, Pause)> {
        struct Restore(*const Yielder<(), Pause>);

        impl Drop for Restore {
            fn drop(&mut self) {
                YIELDER.set(self.0);
                forget_polls();
            }
        }

        let _outer = (Restore(YIELDER.get()), OverflowGuard::new(self.guard, kernel));
        match self.coroutine.resume(()).as_yield() {
            Some(pause) => Some((self, pause)),
            None => {
                stacks.free.push(self.coroutine.into_stack());
                None
            }
        }
    }
}

/// Pauses the fiber that is running, and returns once that fiber is resumed.
pub(super) fn pause(why: Pause) {
    let yielder = YIELDER.get();
    // SAFETY: the yielder lies on its fiber's stack, and `YIELDER` points to it only while that
    // fiber runs.
    if let Some(running) = unsafe { yielder.as_ref() } {
        running.suspend(why);
        YIELDER.set(yielder);
    }
}

#[inline]
pub(super) fn forget_polls() {
    POLLS.set(0);
}

fn poll() {
    POLLS.set(POLLS.get() + 1);
    if POLLS.get() >= POLLS_A_TURN {
        forget_polls();
        pause(Pause::Polling);
    }
}
