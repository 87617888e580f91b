//! Runs the threads of a kernel that `#[kernel]` has made a future, which pauses at its barriers.
//!
//! One loop takes all threads from a barrier to the next. But a thread may also wait in a way that needs a stack: in a warp
//! operation, in a poll, or at a barrier in another function. From then on, the block's threads each run to their end, as those of any
//! other kernel do.

use core::cell::{Cell, OnceCell, UnsafeCell};
use core::pin::Pin;
use core::task::{Context, Poll, Waker};
use core::{mem, ptr};
use std::boxed::Box;

use super::lanes::{Running, Threads};
use crate::Thread;

/// What `t.sync_threads()` awaits.
#[inline(always)]
pub fn barrier(_: Thread<'_>) -> impl Future<Output = ()> + use<> {
    let mut has_paused = false;
    core::future::poll_fn(move |_| {
        if mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }
    })
}

/// The futures come first, so that they are dropped before what they borrow.
struct Storage<'t, F> {
    futures: Box<[UnsafeCell<Option<F>>]>,
    running: Box<[UnsafeCell<Running<'t>>]>,
}

trait Erased {}

impl<F> Erased for Storage<'_, F> {}

/// The futures of a block's threads.
#[derive(Default)]
pub struct Tasks {
    storage: OnceCell<Box<dyn Erased>>,
    /// The rank of the first thread that has waited on its stack. The block sets it, and then starts its threads
    /// again from the first.
    pub first_to_wait: Cell<Option<u32>>,
}

impl Tasks {
    /// Whether the kernel is a future.
    pub fn are_used(&self) -> bool {
        self.storage.get().is_some()
    }
}

impl Threads<'_> {
    /// As `run`, where `start` makes a thread's future.
    ///
    /// # Safety
    ///
    /// `start` keeps nothing of the lifetime `'t` but in its result, and all calls for a block have the same `start`. The block
    /// calls this as its `Tasks` say, and drops those before itself, while none of its threads is running or waiting.
    #[inline(always)]
    pub unsafe fn run_tasks<'t, F: Future<Output = ()>>(&self, start: &impl Fn(Thread<'t>) -> F) {
        let Self { block, indices, running, is_starting, tasks, .. } = *self;
        let first = tasks.first_to_wait.get();
        // SAFETY: the caller's promise makes it sound to forget the lifetimes, and says that the storage has this type. A
        // future never moves. Only the call that has reached its rank uses it, and none does while they are made.
        unsafe {
            let own = |rank: usize| {
                mem::transmute::<Running<'_>, Running<'t>>(self.running(rank as u32, indices[rank]))
            };
            if !tasks.are_used() {
                block.allocate(&mut || {
                    let storage = Storage::<F> {
                        futures: indices.iter().map(|_| None.into()).collect(),
                        running: (0..indices.len()).map(|rank| own(rank).into()).collect(),
                    };
                    _ = tasks.storage.set(mem::transmute::<Box<dyn Erased + '_>, Box<dyn Erased>>(
                        Box::new(storage),
                    ));
                });
            }
            let Some(storage) = tasks.storage.get() else { return };
            let Storage { futures, running: handles } =
                &*ptr::from_ref(&**storage).cast::<Storage<'t, F>>();
            for (future, handle) in futures.iter().zip(handles).filter(|_| first.is_none()) {
                (*handle.get()).places[1] = self.places[0];
                future.get().write(Some(start((*handle.get()).thread())));
            }
            let (from, mut goes_on) = (running.get(), true);
            while mem::take(&mut goes_on) {
                for (rank, future) in (from..).zip(&futures[from as usize..]) {
                    if first == Some(rank) {
                        continue;
                    }
                    let Some(own) = &mut *future.get() else { continue };
                    running.set(rank);
                    // The threads before the first to wait have already reached their next barrier.
                    let mut is_at_barrier = first.is_some_and(|first| rank < first);
                    loop {
                        if is_at_barrier {
                            block.barrier();
                        }
                        if Pin::new_unchecked(&mut *own)
                            .poll(&mut Context::from_waker(Waker::noop()))
                            .is_ready()
                        {
                            *future.get() = None;
                            break;
                        } else if first.is_none() && is_starting.get() {
                            goes_on = true;
                            break;
                        }
                        is_at_barrier = true;
                    }
                    if !is_starting.get() {
                        return;
                    }
                }
            }
        }
        running.set(indices.len() as u32 - 1);
    }
}
