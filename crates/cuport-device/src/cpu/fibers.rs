//! Fibers: coroutines with stacks of their own, on which a kernel's thread can wait while the other
//! threads of its block run.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};

use crate::error::{Error, Result};

/// Twice the largest stack that a GPU gives a thread. Only the pages that are touched take memory.
const STACK_BYTES: usize = 1 << 20;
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
#[derive(Default)]
pub(super) struct Stacks(Vec<DefaultStack>);

impl Drop for Stacks {
    fn drop(&mut self) {
        SPARE.lock().unwrap_or_else(PoisonError::into_inner).append(&mut self.0);
    }
}

/// A coroutine that runs threads of a kernel. Dropping a fiber that has not ended unwinds its stack.
pub(super) struct Fiber<'a>(Coroutine<(), Pause, (), DefaultStack>, PhantomData<&'a ()>);

impl<'a> Fiber<'a> {
    pub(super) fn new(stacks: &mut Stacks, work: impl FnOnce() + 'a) -> Result<Self> {
        cuport_kernel::__private::kernel::poll_with(poll);
        let spare =
            stacks.0.pop().or_else(|| SPARE.lock().unwrap_or_else(PoisonError::into_inner).pop());
        let stack = spare.map_or_else(|| DefaultStack::new(STACK_BYTES), Ok).map_err(|cause| {
            Error::Invalid(format!("there is no room for a thread's stack ({cause}); use smaller blocks, or lower RAYON_NUM_THREADS"))
        })?;
        let start = move |yielder: &Yielder<(), Pause>, ()| {
            YIELDER.set(yielder);
            work();
        };
        // SAFETY: the lifetime keeps what `work` borrows alive, and no fiber is ever leaked.
        Ok(Self(unsafe { Coroutine::with_stack_unchecked(stack, start) }, PhantomData))
    }

    /// Runs the fiber until it pauses or ends. A fiber that has paused is returned, with the
    /// reason. One that has ended gives its stack back to `stacks`.
    pub(super) fn resume(mut self, stacks: &mut Stacks) -> Option<(Self, Pause)> {
        struct Restore(*const Yielder<(), Pause>);

        impl Drop for Restore {
            fn drop(&mut self) {
                YIELDER.set(self.0);
            }
        }

        let _outer = Restore(YIELDER.get());
        match self.0.resume(()).as_yield() {
            Some(pause) => Some((self, pause)),
            None => {
                stacks.0.push(self.0.into_stack());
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
