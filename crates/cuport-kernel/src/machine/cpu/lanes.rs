//! A thread's position in the launch, its barriers and its warp operations, on the CPU. A lane is
//! one of the 32 threads of a warp.

use core::alloc::Layout;
use core::panic::Location;
use core::{ptr, slice};

use crate::machine::{Place, Shuffle};
use crate::{Plain, Shared, Thread, WARP};

/// A running block, which gives its threads barriers and shared memory. `cuport-device` implements
/// it. In each method, `rank` is the calling thread's number within the block.
///
/// # Safety
///
/// Shared memory is initialised, has the layout asked for, lasts as long as the block, and is
/// reached only through cells. Dynamic shared memory is aligned to 16.
pub unsafe trait Block {
    /// Waits at the block's plain barrier, or at its voting barrier if there is a `vote`. The
    /// voting barrier returns the number of true votes.
    fn barrier(&self, rank: u32, vote: Option<bool>) -> u32;
    /// Offers `word`, and waits for the lanes in the mask `members` to do the same. Returns the
    /// mask of the lanes that took part, and the word that each offered.
    fn exchange(&self, rank: u32, members: u32, word: u64) -> (u32, [u64; WARP as usize]);
    /// Waits until no thread of the block can go on, and returns the mask of the lanes that have
    /// come to the same `site`: a line and a column of the source.
    fn converge(&self, rank: u32, site: [u32; 2]) -> u32;
    /// The address of the shared variable that has this identity and layout.
    fn shared(&self, identity: u64, layout: Layout) -> usize;
    /// The address and the size in bytes of the dynamic shared memory.
    fn dynamic_shared(&self) -> (usize, usize);
}

/// One thread of a block.
pub struct Running<'a> {
    /// `threadIdx`, `blockIdx`, `blockDim` and `gridDim`.
    pub places: [[u32; 3]; 4],
    /// The thread's number within the block.
    pub rank: u32,
    /// The block that the thread belongs to.
    pub block: &'a dyn Block,
}

impl Running<'_> {
    /// The kernel's first argument.
    #[inline(always)]
    pub fn thread(&self) -> Thread<'_> {
        Thread(Handle(self))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Handle<'a>(&'a Running<'a>);

impl Handle<'_> {
    #[inline(always)]
    pub(crate) fn place(self, place: Place) -> [u32; 3] {
        self.0.places[place as usize]
    }

    #[inline(always)]
    pub(crate) fn lane(self) -> u32 {
        self.0.rank % WARP
    }

    pub(crate) fn barrier(self) {
        self.0.block.barrier(self.0.rank, None);
    }

    pub(crate) fn counting_barrier(self, vote: bool) -> u32 {
        self.0.block.barrier(self.0.rank, Some(vote))
    }

    #[track_caller]
    pub(crate) fn active_lanes(self) -> u32 {
        let site = Location::caller();
        self.0.block.converge(self.0.rank, [site.line(), site.column()])
    }

    pub(crate) fn sync_lanes(self, members: u32) {
        self.0.block.exchange(self.0.rank, members, 0);
    }

    pub(crate) fn shuffle(
        self,
        members: u32,
        mode: Shuffle,
        word: u32,
        which: u32,
        width: u32,
    ) -> u32 {
        let (came, words) = self.0.block.exchange(self.0.rank, members, word.into());
        let (lane, which) = (self.lane(), which % WARP);
        let segment = lane / width * width..(lane / width + 1) * width;
        let source = match mode {
            Shuffle::Index => Some(segment.start + which % width),
            Shuffle::Up => lane.checked_sub(which).filter(|source| segment.contains(source)),
            Shuffle::Down => Some(lane + which).filter(|source| segment.contains(source)),
            Shuffle::Xor => Some(lane ^ which).filter(|&source| source < segment.end),
        };
        source
            .filter(|source| came >> source & 1 != 0)
            .map_or(word, |source| words[source as usize] as u32)
    }

    /// Offers `word` to the lanes in `members`, and returns the mask of the lanes that offered `wanted`.
    fn offering(self, members: u32, word: u64, wanted: u64) -> u32 {
        let (came, words) = self.0.block.exchange(self.0.rank, members, word);
        came & words.iter().rev().fold(0, |lanes, &word| lanes << 1 | u32::from(word == wanted))
    }

    pub(crate) fn ballot(self, members: u32, vote: bool) -> u32 {
        self.offering(members, vote.into(), 1)
    }

    pub(crate) fn any(self, members: u32, vote: bool) -> bool {
        self.ballot(members, vote) != 0
    }

    #[allow(clippy::extra_unused_type_parameters)] // A GPU has an instruction for each size.
    pub(crate) fn matching<T>(self, members: u32, word: u64) -> u32 {
        self.offering(members, word, word)
    }

    pub(crate) fn dynamic_shared(self) -> (usize, usize) {
        self.0.block.dynamic_shared()
    }
}

/// # Safety
///
/// The launch has lent the kernel `length` values at `address`, and they may be accessed as a `&[T]`.
#[inline(always)]
pub unsafe fn slice_of<T>(_: Thread<'_>, address: usize, length: usize) -> &[T] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(address), length) }
}

/// The block's shared variable that has this identity and type. `shared!` computes the identity.
#[inline]
pub fn shared<T: Plain>(thread: Thread<'_>, identity: u64) -> &Shared<T> {
    // SAFETY: `Block` promises memory of this layout that is reached only through cells.
    unsafe { Shared::at(thread.0.0.block.shared(identity, Layout::new::<T>())) }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __shared {
    ($thread:expr, $name:ident, $type:ty, $identity:expr) => {
        $crate::__private::kernel::shared::<$type>($thread, const { $identity })
    };
}
