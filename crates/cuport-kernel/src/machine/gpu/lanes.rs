//! A thread's position in the launch, its barriers and its warp operations, on a GPU. A lane is one
//! of the 32 threads of a warp.
//!
//! Most of these are LLVM's intrinsics rather than assembly, because LLVM knows that the intrinsics are
//! convergent and does not copy them into the arms of a branch. The barriers are PTX's forms without
//! `.aligned`, which are well defined even if the threads of a warp arrive by different paths.

use core::arch::asm;
use core::marker::PhantomData;
use core::{hint, slice};

use crate::machine::{Place, Shuffle};
use crate::{Plain, Shared, Thread, WARP};

macro_rules! intrinsics {
    ($($name:ident($($type:ty),*) $(-> $result:ty)? = $link:literal;)*) => {
        unsafe extern "unadjusted" {
            $(#[link_name = concat!("llvm.nvvm.", $link)]
            safe fn $name($(_: $type),*) $(-> $result)?;)*
        }
    };
}

/// A word, and whether its source lies in the segment.
#[repr(C)]
struct Shuffled(u32, bool);

intrinsics! {
    thread_x() -> u32 = "read.ptx.sreg.tid.x";
    thread_y() -> u32 = "read.ptx.sreg.tid.y";
    thread_z() -> u32 = "read.ptx.sreg.tid.z";
    block_x() -> u32 = "read.ptx.sreg.ctaid.x";
    block_y() -> u32 = "read.ptx.sreg.ctaid.y";
    block_z() -> u32 = "read.ptx.sreg.ctaid.z";
    threads_x() -> u32 = "read.ptx.sreg.ntid.x";
    threads_y() -> u32 = "read.ptx.sreg.ntid.y";
    threads_z() -> u32 = "read.ptx.sreg.ntid.z";
    blocks_x() -> u32 = "read.ptx.sreg.nctaid.x";
    blocks_y() -> u32 = "read.ptx.sreg.nctaid.y";
    blocks_z() -> u32 = "read.ptx.sreg.nctaid.z";
    lane() -> u32 = "read.ptx.sreg.laneid";
    barrier(u32) = "barrier.sync";
    sync_lanes(u32) = "bar.warp.sync";
    shuffle_index(u32, u32, u32, u32) -> u32 = "shfl.sync.idx.i32";
    shuffle_up(u32, u32, u32, u32) -> u32 = "shfl.sync.up.i32";
    shuffle_up_checked(u32, u32, u32, u32) -> Shuffled = "shfl.sync.up.i32p";
    shuffle_down(u32, u32, u32, u32) -> u32 = "shfl.sync.down.i32";
    shuffle_xor(u32, u32, u32, u32) -> u32 = "shfl.sync.bfly.i32";
    ballot(u32, bool) -> u32 = "vote.ballot.sync";
    any(u32, bool) -> bool = "vote.any.sync";
    match_32(u32, u32) -> u32 = "match.any.sync.i32";
    match_64(u32, u64) -> u32 = "match.any.sync.i64";
}

/// A reference to a shared cell holds the cell's 32-bit address plus this offset. Zero is a valid
/// address in shared memory, but a reference must not be null.
const SHARED: usize = 1 << 32;

#[derive(Clone, Copy)]
pub(crate) struct Handle<'a>(PhantomData<(&'a (), *mut ())>);

impl Handle<'_> {
    #[inline(always)]
    pub(crate) fn place(self, place: Place) -> [u32; 3] {
        self::place(place)
    }

    #[inline(always)]
    pub(crate) fn lane(self) -> u32 {
        lane()
    }

    #[inline(always)]
    pub(crate) fn barrier(self) {
        barrier(0);
    }

    /// Uses barrier 1, whereas the plain barrier uses barrier 0. PTX does not define what happens
    /// when a plain and a counting barrier are mixed on the same number.
    #[inline(always)]
    pub(crate) fn counting_barrier(self, vote: bool) -> u32 {
        let count;
        // SAFETY: the assembly only waits and counts votes; it touches no memory.
        unsafe {
            asm!(
                "{{ .reg .pred vote; setp.ne.u32 vote, {1}, 0; barrier.red.popc.u32 {0}, 1, vote; }}",
                out(reg32) count, in(reg32) u32::from(vote), options(nomem, nostack)
            );
        }
        count
    }

    #[inline(always)]
    pub(crate) fn active_lanes(self) -> u32 {
        let lanes;
        // SAFETY: the assembly only reads a register.
        unsafe { asm!("activemask.b32 {};", out(reg32) lanes, options(nomem, nostack)) };
        lanes
    }

    #[inline(always)]
    pub(crate) fn sync_lanes(self, members: u32) {
        sync_lanes(members);
    }

    #[inline(always)]
    pub(crate) fn shuffle(
        self,
        members: u32,
        mode: Shuffle,
        word: u32,
        which: u32,
        width: u32,
    ) -> u32 {
        let segment = (WARP - width) << 8;
        match mode {
            Shuffle::Index => shuffle_index(members, word, which, segment | 31),
            Shuffle::Up => shuffle_up(members, word, which, segment),
            Shuffle::Down => shuffle_down(members, word, which, segment | 31),
            Shuffle::Xor => shuffle_xor(members, word, which, segment | 31),
        }
    }

    /// A shuffle up that also says whether the segment has such an earlier lane.
    #[inline(always)]
    pub(crate) fn earlier(self, members: u32, word: u32, distance: u32, width: u32) -> (u32, bool) {
        let Shuffled(word, exists) =
            shuffle_up_checked(members, word, distance, (WARP - width) << 8);
        (word, exists)
    }

    #[inline(always)]
    pub(crate) fn scan<T>(self, _: u32, _: T, _: u32, _: &impl Fn(T, T) -> T) -> Option<Scanned> {
        None
    }

    #[inline(always)]
    pub(crate) fn ballot(self, members: u32, vote: bool) -> u32 {
        ballot(members, vote)
    }

    #[inline(always)]
    pub(crate) fn any(self, members: u32, vote: bool) -> bool {
        any(members, vote)
    }

    #[inline(always)]
    pub(crate) fn matching<T>(self, members: u32, word: u64) -> u32 {
        if size_of::<T>() == 4 { match_32(members, word as u32) } else { match_64(members, word) }
    }

    #[inline(always)]
    pub(crate) fn dynamic_shared(self) -> (usize, usize) {
        let (address, bytes): (u32, u32);
        // SAFETY: the assembly only reads two values that are constant during the launch.
        unsafe {
            asm!(
                "mov.u32 {}, cuport_dynamic; mov.u32 {}, %dynamic_smem_size;",
                out(reg32) address, out(reg32) bytes, options(pure, nomem, nostack)
            );
        }
        (SHARED + address as usize, bytes as usize)
    }
}

#[inline(always)]
pub(super) fn place(place: Place) -> [u32; 3] {
    match place {
        Place::Thread => [thread_x(), thread_y(), thread_z()],
        Place::Block => [block_x(), block_y(), block_z()],
        Place::BlockSize => [threads_x(), threads_y(), threads_z()],
        Place::GridSize => [blocks_x(), blocks_y(), blocks_z()],
    }
}

/// Runs a kernel's `body` with its `Thread`. `body` has to accept a `Thread` of any lifetime, so it
/// cannot keep the thread or any reference that borrows from it.
///
/// # Safety
///
/// The block has at most `max_threads` threads.
#[inline(always)]
pub unsafe fn enter(max_threads: u32, body: impl FnOnce(Thread<'_>)) {
    // SAFETY: the caller's promise. Knowing this bound, LLVM drops the index checks that it makes
    // redundant.
    unsafe { hint::assert_unchecked(thread_x() < max_threads) };
    body(Thread(Handle(PhantomData)));
}

/// # Safety
///
/// The launch has lent the kernel `length` values at `start`, and they may be accessed as a `&[T]`.
#[inline(always)]
pub unsafe fn slice_of<T>(_: Thread<'_>, start: *const (), length: usize) -> &[T] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(start.cast(), length) }
}

/// # Safety
///
/// `address` is that of a shared variable with the size and the alignment of a `T`.
#[inline(always)]
pub unsafe fn shared_at<T: Plain>(_: Thread<'_>, address: u32) -> &Shared<T> {
    // SAFETY: the caller's promise. Knowing the alignment, LLVM drops the check in `cast_cells`.
    unsafe {
        hint::assert_unchecked((address as usize).is_multiple_of(align_of::<T>()));
        Shared::at(SHARED + address as usize)
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __shared {
    ($thread:expr, $name:ident, $type:ty, $identity:expr) => {{
        let thread: $crate::Thread<'_> = $thread;
        let address: ::core::primitive::u32;
        // SAFETY: `cuport-build` replaces this PTX comment by code that gives the address of a
        // shared variable, which it declares with this size and alignment.
        unsafe {
            ::core::arch::asm!(
                ::core::concat!("// cuport shared {} {} {} {} ", ::core::stringify!($name)),
                out(reg32) address,
                const $identity,
                const ::core::mem::size_of::<$type>(),
                const ::core::mem::align_of::<$type>(),
                options(pure, nomem, nostack)
            );
            $crate::__private::kernel::shared_at::<$type>(thread, address)
        }
    }};
}

/// A GPU has none, because it scans in shuffles.
#[derive(Clone, Copy)]
pub(crate) enum Scanned {}

impl Scanned {
    pub(crate) fn of<T>(&self, _: u32, _: T) -> T {
        match *self {}
    }
}
