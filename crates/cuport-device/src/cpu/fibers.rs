//! Fibers: coroutines with stacks of their own, on which a kernel's thread can wait while the other
//! threads of its block run.
//!
//! One fiber jumps straight to the next. That one has usually paused at the same place in the kernel, so the CPU
//! predicts the returns that follow. It would mispredict them after a way through a scheduler's stack.
#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::cell::{Cell, RefCell};
use std::ptr;

use super::stacks::{PAGE, Stack, Stacks};

/// Where a fiber is kept while it has paused: the rank of its thread, or [`HOST`].
pub(super) type Slot = usize;

/// The slot of the code that has started the first fiber.
pub(super) const HOST: Slot = 1024;

/// The stack pointer with which a fiber goes on.
#[must_use]
pub(super) struct Next(usize);

/// What a block's fibers do.
pub(super) trait Work {
    fn fibers(&self) -> &Fibers<'_>;
    /// The whole of a fiber's work. A panic in it aborts.
    fn run(&self);
    /// Says which fiber follows one that has ended. The stack that is still in use has not been given back.
    fn follower(&self) -> Next;
}

pub(super) struct Fibers<'a> {
    pub(super) stacks: &'a RefCell<Stacks>,
    /// For each slot, the stack pointer of the fiber in it, or zero.
    paused: [Cell<usize>; HOST + 1],
    /// The guard page of the stack in use.
    pub(super) guard: Cell<usize>,
    /// The stack of the fiber that is starting.
    new: Cell<Option<Stack>>,
    started: Cell<usize>,
}

/// Saves the running fiber's stack pointer in `saved`, and goes on at the address on top of the stack `to`.
///
/// # Safety
///
/// `to` is from `saved`, or from `Fibers::start`, and has not been used. `argument` is that of a new fiber.
#[inline(always)]
unsafe fn jump(saved: &Cell<usize>, to: usize, argument: usize) {
    // SAFETY: the caller's promise. The compiler saves every register but the two that it keeps for itself.
    unsafe {
        asm!(
            "push rbp", "push rbx", "lea rax, [rip + 2f]", "push rax", "mov [rdx], rsp",
            "mov rsp, rsi", "pop rax", "jmp rax",
            "2:", "pop rbx", "pop rbp",
            in("rdx") saved.as_ptr(), in("rsi") to, in("rdi") argument,
            lateout("r12") _, lateout("r13") _, lateout("r14") _, lateout("r15") _, clobber_abi("C"),
        );
    }
}

extern "C" fn start<W: Work>(work: &W) {
    let fibers = work.fibers();
    let stack = fibers.new.take().expect("`Fibers::start` has left the stack");
    work.run();
    let Next(to) = work.follower();
    fibers.stacks.borrow_mut().give_back(stack);
    // SAFETY: a `Next` is used once. Nothing takes the stack before the jump, and this fiber is never resumed.
    unsafe { jump(&Cell::new(0), to, ptr::from_ref(work).expose_provenance()) };
}

impl<'a> Fibers<'a> {
    pub(super) fn new(stacks: &'a RefCell<Stacks>) -> Self {
        let (guard, new, started) = Default::default();
        Self { stacks, paused: [const { Cell::new(0) }; _], guard, new, started }
    }

    pub(super) fn has(&self, slot: Slot) -> bool {
        self.paused[slot].get() != 0
    }

    /// Takes the fiber out of `slot`.
    #[inline(always)]
    pub(super) fn resume(&self, slot: Slot) -> Next {
        assert!(self.has(slot), "only a fiber that has paused goes on");
        // The top of a stack has usually left the CPU's cache since its last turn, and fibers mostly run in order.
        let later = self.paused[(slot + 2) % HOST].get();
        for line in (0..3).filter(|_| later != 0) {
            // SAFETY: every x86-64 CPU has this instruction, and it takes any address.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(ptr::without_provenance(later + 64 * line)) };
        }
        Next(self.paused[slot].take())
    }

    /// A new fiber, which has to be run before another is made.
    pub(super) fn start<W: Work>(&self, stack: Stack) -> Next {
        // Stacks that all began at the end of a page would compete for a few lines of the CPU's cache.
        let top =
            stack.top() - self.started.replace(self.started.get() + 1) * 448 % (PAGE * 3 / 4) - 16;
        let first = [start::<W> as *const () as usize, 0];
        // SAFETY: these bytes are in a stack that nothing uses. The zero is a return address that ends backtraces.
        unsafe { ptr::with_exposed_provenance_mut::<[usize; 2]>(top).write(first) };
        self.guard.set(stack.guard());
        self.new.set(Some(stack));
        Next(top)
    }
}

/// Calls `choose`, and runs the fiber that it gives, if any, while the running one pauses in the empty slot `own`.
/// Returns when that slot's fiber is run again.
///
/// # Safety
///
/// `work` is neither moved nor dropped until all its fibers have ended, and `own` is [`HOST`] only outside of them.
#[inline(always)]
pub(super) unsafe fn switch<W: Work>(work: &W, own: Slot, choose: impl FnOnce() -> Option<Next>) {
    let fibers = work.fibers();
    let guard = fibers.guard.get();
    if let Some(Next(to)) = choose() {
        // SAFETY: a `Next` is used once, and what the fibers borrow is alive.
        unsafe { jump(&fibers.paused[own], to, ptr::from_ref(work).expose_provenance()) };
        fibers.guard.set(guard);
    }
}
