//! A thread's position in the launch, its barriers and its warp operations, on the CPU. A lane is
//! one of the 32 threads of a warp.

use core::alloc::Layout;
use core::cell::Cell;
use core::panic::Location;
use core::{ptr, slice};

use super::tasks::Tasks;
use crate::machine::{Place, Shuffle, map_words};
use crate::{Plain, Shared, Thread, WARP};

/// A running block, which gives its threads barriers and shared memory. `cuport-device` implements it.
///
/// # Safety
///
/// Shared memory is initialised, has the layout asked for, lasts as long as the block, and is
/// reached only through cells. Dynamic shared memory is aligned to 16. The result of `exchange` or `exchanged` can
/// be read until the thread next waits.
pub unsafe trait Block {
    /// Waits at the block's plain barrier.
    fn barrier(&self);
    /// Waits at its voting barrier, and returns the number of true votes.
    fn voting_barrier(&self, vote: bool) -> u32;
    /// Offers `word`, and waits for the lanes in the mask `members` to do the same.
    fn exchange(&self, members: u32, word: u64) -> *const Exchanged;
    /// The result of the block's latest warp operation.
    fn exchanged(&self) -> *const Exchanged;
    /// Waits until no thread of the block can go on, and returns the mask of the lanes that have
    /// come to the same `site`: a line and a column of the source.
    fn converge(&self, site: [u32; 2]) -> u32;
    /// The address of the shared variable that has this identity and layout.
    fn shared(&self, identity: u64, layout: Layout) -> usize;
    /// Calls `work`, which may allocate. The allocator's thread-locals do not count as the kernel's.
    fn allocate(&self, work: &mut dyn FnMut());
    /// The address and the size in bytes of the dynamic shared memory.
    fn dynamic_shared(&self) -> (usize, usize);
}

/// The result of a warp operation.
#[derive(Default)]
pub struct Exchanged {
    came: u32,
    words: [u64; WARP as usize],
    /// The word that a lane has last asked about, and the lanes that have offered it. The lanes of a vote all ask the same.
    asked: Cell<Option<(u64, u32)>>,
    /// Counts the block's warp operations.
    number: u64,
    /// The first lane of a scan leaves the results here for the others.
    scanned: Cell<Option<Scanned>>,
}

/// The result of a scan in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Scanned([u64; WARP as usize]);

impl Scanned {
    /// The result in `lane`. `like` is any value of its type.
    #[inline(always)]
    pub(crate) fn of<T: Plain>(&self, lane: u32, like: T) -> T {
        map_words(like, |_| self.0[(lane % WARP) as usize])
    }
}

/// The word of a value that has only one.
#[inline(always)]
fn word_of<T: Plain>(value: T) -> u64 {
    let found = Cell::new(0);
    map_words(value, |word| found.replace(word));
    found.get()
}

impl Exchanged {
    /// Takes the lanes that have come, and the word that each has offered.
    #[inline]
    pub fn renew(&mut self, came: u32, words: &[u64; WARP as usize]) {
        (self.came, self.words, self.number) = (came, *words, self.number + 1);
        self.asked.set(None);
        self.scanned.set(None);
    }

    /// The mask of the lanes that took part.
    pub fn came(&self) -> u32 {
        self.came
    }

    #[inline(always)]
    fn offering(&self, wanted: u64) -> u32 {
        self.asked.get().filter(|it| it.0 == wanted).map_or_else(|| self.search(wanted), |it| it.1)
    }

    fn search(&self, wanted: u64) -> u32 {
        let lanes = self.came
            & self
                .words
                .iter()
                .rev()
                .fold(0, |lanes, &word| lanes << 1 | u32::from(word == wanted));
        self.asked.set(Some((wanted, lanes)));
        lanes
    }
}

/// The threads of a block that have not started.
#[derive(Clone, Copy)]
pub struct Threads<'a> {
    /// The block that they belong to.
    pub block: &'a dyn Block,
    /// `blockIdx`, `blockDim` and `gridDim`.
    pub places: [[u32; 3]; 3],
    /// `threadIdx`, for each rank.
    pub indices: &'a [[u32; 3]],
    /// The rank of the first of them, and then of the one that is running.
    pub running: &'a Cell<u32>,
    /// The block clears this when a thread waits, and starts the later threads elsewhere.
    pub is_starting: &'a Cell<bool>,
    /// The block's futures, if the kernel makes any.
    pub tasks: &'a Tasks,
}

impl<'a> Threads<'a> {
    #[inline(always)]
    pub(super) fn running(&self, rank: u32, index: [u32; 3]) -> Running<'a> {
        let [block, size, grid] = self.places;
        Running { places: [index, block, size, grid], rank, block: self.block }
    }

    /// Runs them one after another, until one has waited.
    #[inline(always)]
    pub fn run(self, body: &impl Fn(Thread<'_>)) {
        let first = self.running.get();
        for (rank, &index) in (first..).zip(&self.indices[first as usize..]) {
            self.running.set(rank);
            body(self.running(rank, index).thread());
            if !self.is_starting.get() {
                break;
            }
        }
    }
}

/// One thread of a block.
pub(super) struct Running<'a> {
    /// `threadIdx`, `blockIdx`, `blockDim` and `gridDim`.
    pub(super) places: [[u32; 3]; 4],
    rank: u32,
    block: &'a dyn Block,
}

impl Running<'_> {
    #[inline(always)]
    pub(super) fn thread(&self) -> Thread<'_> {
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

    #[inline(always)]
    pub(crate) fn barrier(self) {
        self.0.block.barrier();
    }

    #[inline(always)]
    pub(crate) fn counting_barrier(self, vote: bool) -> u32 {
        self.0.block.voting_barrier(vote)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn active_lanes(self) -> u32 {
        let site = Location::caller();
        self.0.block.converge([site.line(), site.column()])
    }

    #[inline(always)]
    fn exchange<R>(self, members: u32, word: u64, read: impl FnOnce(&Exchanged) -> R) -> R {
        // SAFETY: `Block` promises it, and no `read` calls the block.
        read(unsafe { &*self.0.block.exchange(members, word) })
    }

    #[inline(always)]
    pub(crate) fn sync_lanes(self, members: u32) {
        self.0.block.exchange(members, 0);
    }

    #[inline]
    pub(crate) fn shuffle(
        self,
        members: u32,
        mode: Shuffle,
        word: u64,
        which: u32,
        width: u32,
    ) -> u64 {
        let (lane, which) = (self.lane(), which % WARP);
        let segment = lane & !(width - 1)..(lane | (width - 1)) + 1;
        let source = match mode {
            Shuffle::Index => Some(segment.start + (which & (width - 1))),
            Shuffle::Up => lane.checked_sub(which).filter(|source| segment.contains(source)),
            Shuffle::Down => Some(lane + which).filter(|source| segment.contains(source)),
            Shuffle::Xor => Some(lane ^ which).filter(|&source| source < segment.end),
        };
        let source = source.unwrap_or(lane) % WARP;
        self.exchange(members, word, |all| {
            if all.came >> source & 1 != 0 { all.words[source as usize] } else { word }
        })
    }

    /// A shuffle up that also says whether the segment has such an earlier lane.
    #[inline]
    pub(crate) fn earlier(self, members: u32, word: u64, distance: u32, width: u32) -> (u64, bool) {
        (
            self.shuffle(members, Shuffle::Up, word, distance, width),
            self.lane() & (width - 1) >= distance,
        )
    }

    /// Scans in one exchange, if `value` fits a word. It combines in the order that shuffles would.
    #[inline(always)]
    pub(crate) fn scan<T: Plain>(
        self,
        members: u32,
        value: T,
        width: u32,
        combine: &impl Fn(T, T) -> T,
    ) -> Option<Scanned> {
        if size_of::<T>() > size_of::<u64>() {
            return None;
        }
        self.exchange(members, word_of(value), |all| all.scanned.get()).or_else(|| {
            let (came, words, number) = self.latest(|all| (all.came, all.words, all.number));
            let mut values = words.map(|word| map_words(value, |_| word));
            for distance in (0..width.ilog2()).map(|step| 1 << step) {
                for lane in (distance..WARP as usize).rev() {
                    if lane & (width as usize - 1) >= distance
                        && (came & came << distance) >> lane & 1 != 0
                    {
                        values[lane] = combine(values[lane - distance], values[lane]);
                    }
                }
            }
            let scanned = Some(Scanned(values.map(word_of)));
            // `combine` may have polled memory, and so let other operations take place.
            self.latest(|all| (all.number == number).then(|| all.scanned.set(scanned)));
            scanned
        })
    }

    #[inline(always)]
    fn latest<R>(self, read: impl FnOnce(&Exchanged) -> R) -> R {
        // SAFETY: `Block` promises it, and no `read` calls the block.
        read(unsafe { &*self.0.block.exchanged() })
    }

    #[inline]
    pub(crate) fn ballot(self, members: u32, vote: bool) -> u32 {
        self.exchange(
            members,
            vote.into(),
            #[inline(always)]
            |all| all.offering(1),
        )
    }

    #[inline]
    pub(crate) fn any(self, members: u32, vote: bool) -> bool {
        self.ballot(members, vote) != 0
    }

    #[inline]
    #[allow(clippy::extra_unused_type_parameters)] // A GPU has an instruction for each size.
    pub(crate) fn matching<T>(self, members: u32, word: u64) -> u32 {
        self.exchange(members, word, |all| all.offering(word))
    }

    #[inline(always)]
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
