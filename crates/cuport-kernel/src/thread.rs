//! A thread's place in the launch, and what it does together with its block.

use core::ops::Range;

use crate::machine::{self, Handle, Place};
use crate::{AtomicInteger, WARP, Warp};

/// A position or a size along the three axes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Dim3 {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

/// The running thread: the first parameter of every kernel. Hand it to helpers that need it.
#[derive(Clone, Copy)]
pub struct Thread<'a>(pub(crate) Handle<'a>);

macro_rules! places {
    ($($(#[$about:meta])* $name:ident = $place:ident;)*) => {$(
        $(#[$about])*
        #[inline(always)]
        pub fn $name(self) -> Dim3 {
            let [x, y, z] = self.0.place(Place::$place);
            Dim3 { x, y, z }
        }
    )*};
}

macro_rules! axes {
    ($($name:ident $axis:ident),*) => {$(
        #[doc = concat!(
            "`blockIdx.", stringify!($axis), " * blockDim.", stringify!($axis),
            " + threadIdx.", stringify!($axis), "`, without overflow."
        )]
        #[inline(always)]
        pub fn $name(self) -> usize {
            self.block_idx().$axis as usize * self.block_dim().$axis as usize
                + self.thread_idx().$axis as usize
        }
    )*};
}

impl<'a> Thread<'a> {
    places! {
        /// `threadIdx`.
        thread_idx = Thread;
        /// `blockIdx`.
        block_idx = Block;
        /// `blockDim`.
        block_dim = BlockSize;
        /// `gridDim`.
        grid_dim = GridSize;
    }

    axes!(global_x x, global_y y, global_z z);

    /// `gridDim.x * blockDim.x`: the step of a loop in which the grid covers a longer array.
    #[inline(always)]
    pub fn stride_x(self) -> usize {
        self.grid_dim().x as usize * self.block_dim().x as usize
    }

    /// The thread's number within its block, with x counting fastest.
    #[inline(always)]
    pub fn rank(self) -> u32 {
        let (at, size) = (self.thread_idx(), self.block_dim());
        (at.z * size.y + at.y) * size.x + at.x
    }

    /// The thread's lane: its number within its warp, from 0 to 31.
    #[inline(always)]
    pub fn lane(self) -> u32 {
        self.0.lane()
    }

    /// `clock64`: a count of cycles, of which only the differences within a block mean something.
    #[inline(always)]
    pub fn clock(self) -> u64 {
        machine::clock()
    }

    /// `%smid`: the number of the multiprocessor that runs the thread. On the CPU it is 0.
    #[inline(always)]
    pub fn multiprocessor(self) -> u32 {
        machine::multiprocessor()
    }

    /// `__syncthreads`: waits until each thread of the block is at a barrier or has ended.
    #[inline(always)]
    #[track_caller]
    pub fn sync_threads(self) {
        machine::here();
        self.0.barrier();
    }

    /// `__syncthreads_count`: a barrier that tells for how many threads `vote` holds.
    #[inline(always)]
    #[track_caller]
    pub fn sync_threads_count(self, vote: bool) -> u32 {
        machine::here();
        machine::poll(0);
        self.0.counting_barrier(vote)
    }

    /// `__syncthreads_and`.
    #[inline(always)]
    #[track_caller]
    pub fn sync_threads_and(self, vote: bool) -> bool {
        self.sync_threads_count(!vote) == 0
    }

    /// `__syncthreads_or`.
    #[inline(always)]
    #[track_caller]
    pub fn sync_threads_or(self, vote: bool) -> bool {
        self.sync_threads_count(vote) != 0
    }

    /// `__threadfence`: all threads see this thread's accesses before the fence earlier than those
    /// after it.
    #[inline(always)]
    pub fn fence(self) {
        machine::fence();
    }

    /// `__threadfence_block`: as [`fence`](Self::fence), but only for the threads of this block.
    #[inline(always)]
    pub fn fence_block(self) {
        machine::fence_block();
    }

    /// All lanes of this thread's warp.
    #[inline(always)]
    pub fn warp(self) -> Warp<'a> {
        Warp { thread: self.0, members: u32::MAX, width: WARP }
    }

    /// The lanes of this thread's warp whose bits are set in `members`. It panics if this thread's
    /// own bit is not set.
    #[inline(always)]
    #[track_caller]
    pub fn lanes(self, members: u32) -> Warp<'a> {
        assert!(members >> self.lane() & 1 != 0, "the mask of lanes lacks the lane that uses it");
        Warp { members, ..self.warp() }
    }

    /// `__activemask`: some lanes of this thread's warp that make this call at the same time. Where
    /// no branch has split the warp, those are all its lanes.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn active_lanes(self) -> Warp<'a> {
        Warp { members: self.0.active_lanes(), ..self.warp() }
    }
}

/// Iterates over `range` in such a way that the `for` loop is not unrolled, like `#pragma unroll 1`.
///
/// Without this, a loop of a short, fixed length is unrolled, which lets the arrays that it indexes stay
/// in registers. Prefer a range of 32-bit integers, in which a GPU counts faster than in `usize`.
#[inline(always)]
pub fn rolled<T: AtomicInteger + Ord>(range: Range<T>) -> impl Iterator<Item = T> {
    let mut next = range.start;
    core::iter::from_fn(
        #[inline(always)]
        move || {
            // `opaque` keeps LLVM from working out the number of iterations, which it needs for
            // unrolling. LLVM still knows that each index is below the end.
            let index = machine::opaque(next);
            machine::stay_rolled();
            next = T::of_word(index.cuport_word().wrapping_add(1));
            (index < range.end).then_some(index)
        },
    )
}
