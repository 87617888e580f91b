//! Stacks on which a thread can wait while the others of its block run.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};

use crate::error::{Error, Result};

/// Twice what a GPU gives a thread at most. Only the pages that are touched take memory.
const STACK_BYTES: usize = 1 << 20;
/// Each takes two mappings, of the 65,530 that Linux allows a process.
pub(super) const MOST_STACKS: usize = 24 << 10;
/// The accesses that may be a wait, after which a thread lets others run.
const POLLS_A_TURN: u32 = 64;

static SPARE: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

thread_local! {
    /// Of the fiber that runs now, or null.
    static YIELDER: Cell<*const Yielder<(), Pause>> = const { Cell::new(ptr::null()) };
    static POLLS: Cell<u32> = const { Cell::new(0) };
}

/// Why a fiber has stopped before its end.
pub(super) enum Pause {
    /// Others wake it once they have come.
    Meeting,
    /// It watches memory.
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

/// Dropping it before its end unwinds it.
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

    /// Runs it until it pauses, and then returns it, or until it ends.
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

/// Stops the fiber that runs now.
pub(super) fn pause(why: Pause) {
    let yielder = YIELDER.get();
    // SAFETY: it is set only while its fiber runs, on whose stack it lies.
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
