//! Barriers and warp operations: which threads wait for which, and which go on next.
//!
//! Threads go on in batches, each of which is some lanes of one warp. A batch runs to its end before the next
//! starts. Lanes that have met go first, so that one warp's stacks stay in the CPU's cache.

use std::collections::VecDeque;
use std::ops::Range;

use cuport_kernel::__private::kernel::Exchanged;

const LANES: usize = cuport_kernel::WARP as usize;
/// After this many warp operations the lanes go last, since they may be waiting for what others will write.
const OPERATIONS_A_TURN: u32 = 1024;

/// A line and a column.
pub(super) type Site = [u32; 2];

#[derive(Clone, Copy, Default)]
struct Batch {
    warp: u16,
    /// Whether the lanes come from a warp operation.
    have_met: bool,
    lanes: u32,
}

#[derive(Default)]
pub(super) struct Meetings {
    /// What is left of the batch that is running.
    batch: Batch,
    /// The result of the warp operation that this batch comes from.
    pub(super) exchanged: Exchanged,
    ready: VecDeque<Batch>,
    operations: u32,
    /// The number of threads that have not ended.
    pub(super) live: u32,
    /// The number of threads at the plain barrier, and of those at the voting barrier (`sync_threads_count`).
    barriers: [u32; 2],
    votes: u32,
    /// The number of true votes at the last voting barrier that the block passed.
    pub(super) tally: u32,
    warps: Vec<Warp>,
}

#[derive(Clone, Default)]
struct Warp {
    live: u32,
    /// The lanes in a warp operation, the mask that each has named, and the word that each offers.
    waiting: u32,
    members: [u32; LANES],
    words: [u64; LANES],
    /// The lanes that have paused while polling memory.
    polling: u32,
    /// The lanes that wait to learn which lanes are active, and where in the source each does.
    converging: u32,
    sites: [Site; LANES],
    /// Where lanes last converged.
    last_site: Site,
}

fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

impl Meetings {
    pub(super) fn start(&mut self, threads: u32) {
        self.live = threads;
        self.ready.reserve(threads as usize);
        self.warps.resize((threads as usize).div_ceil(LANES), Warp::default());
        for (index, warp) in self.warps.iter_mut().enumerate() {
            warp.live = u32::MAX >> LANES.saturating_sub(threads as usize - index * LANES);
            warp.last_site = Site::default();
        }
    }

    /// The rank of the next thread of the running batch.
    #[inline(always)]
    pub(super) fn next_of_batch(&mut self) -> Option<u32> {
        let lane = lanes(self.batch.lanes).next()?;
        self.batch.lanes &= self.batch.lanes - 1;
        Some((usize::from(self.batch.warp) * LANES + lane) as u32)
    }

    /// Starts the next batch that is ready, and returns the rank of its first thread.
    pub(super) fn next_batch(&mut self) -> Option<u32> {
        self.batch = self.ready.pop_front()?;
        if self.batch.have_met {
            self.exchanged.renew(self.batch.lanes, &self.warps[usize::from(self.batch.warp)].words);
        }
        self.next_of_batch()
    }

    /// Whether the threads that have not started should go before those that are ready.
    pub(super) fn is_overdue(&self) -> bool {
        self.operations == OPERATIONS_A_TURN
    }

    /// Notes that these threads have ended. Meetings do not wait for them, so this may let others go on.
    #[inline]
    pub(super) fn end(&mut self, mut ranks: Range<u32>) {
        while !ranks.is_empty() {
            let (index, lane) = (ranks.start as usize / LANES, ranks.start as usize % LANES);
            let count = ranks.len().min(LANES - lane);
            self.live -= count as u32;
            ranks.start += count as u32;
            self.warps[index].live &= !(u32::MAX >> (LANES - count) << lane);
            lanes(self.warps[index].waiting).for_each(|lane| self.release_lanes(index, lane));
            if self.live > 0 && self.barriers.contains(&self.live) {
                self.release_barrier();
            }
        }
    }

    #[inline(always)]
    pub(super) fn arrive(&mut self, vote: Option<bool>) {
        let count = &mut self.barriers[usize::from(vote.is_some())];
        *count += 1;
        self.votes += u32::from(vote == Some(true));
        if *count == self.live {
            self.release_barrier();
        }
    }

    #[inline(never)]
    fn release_barrier(&mut self) {
        (self.barriers, self.tally) = ([0; 2], std::mem::take(&mut self.votes));
        self.release_each(|warp| warp.live);
    }

    /// Lets those lanes of each warp go on that `chosen` returns.
    fn release_each(&mut self, mut chosen: impl FnMut(&mut Warp) -> u32) {
        let batches = self.warps.iter_mut().zip(0..).map(|(own, warp)| Batch {
            warp,
            have_met: false,
            lanes: chosen(own),
        });
        self.ready.extend(batches.filter(|it| it.lanes != 0));
    }

    #[inline(always)]
    pub(super) fn offer(&mut self, rank: u32, members: u32, word: u64) {
        let (index, lane) = (rank as usize / LANES, rank as usize % LANES);
        let warp = &mut self.warps[index];
        (warp.members[lane], warp.words[lane]) = (members, word);
        warp.waiting |= 1 << lane;
        if members & warp.live & !warp.waiting == 0 {
            self.release_lanes(index, lane);
        }
    }

    /// Lets `lane` of the warp `index` go on together with the other live lanes of its mask, if all
    /// of them are waiting with the same mask.
    #[inline(never)]
    fn release_lanes(&mut self, index: usize, lane: usize) {
        let warp = &mut self.warps[index];
        let (members, partners) = (warp.members[lane], warp.members[lane] & warp.live);
        let agree = || {
            warp.members == [members; LANES]
                || lanes(partners).all(|other| warp.members[other] == members)
        };
        if partners == 0 || partners & !warp.waiting != 0 || !agree() {
            return;
        }
        warp.waiting &= !partners;
        let batch = Batch { warp: index as u16, have_met: true, lanes: partners };
        self.operations = self.operations % OPERATIONS_A_TURN + 1;
        if self.is_overdue() { self.ready.push_back(batch) } else { self.ready.push_front(batch) }
    }

    pub(super) fn poll(&mut self, rank: u32) {
        self.warps[rank as usize / LANES].polling |= 1 << (rank as usize % LANES);
    }

    pub(super) fn has_polling(&self) -> bool {
        self.warps.iter().any(|warp| warp.polling != 0)
    }

    pub(super) fn release_polling(&mut self) {
        self.release_each(|warp| std::mem::take(&mut warp.polling));
    }

    pub(super) fn converge(&mut self, rank: u32, site: Site) {
        let (warp, lane) = (&mut self.warps[rank as usize / LANES], rank as usize % LANES);
        warp.sites[lane] = site;
        warp.converging |= 1 << lane;
    }

    /// In each warp, lets the lanes go on that wait at the next site down the source. Lanes that have
    /// skipped a branch, or gone round a loop, thus wait for the others as they do on a GPU.
    pub(super) fn release_converged(&mut self) {
        for (warp, index) in self.warps.iter_mut().zip(0..) {
            let sites = lanes(warp.converging).map(|lane| warp.sites[lane]);
            let Some(site) = sites.min_by_key(|&site| (site <= warp.last_site, site)) else {
                continue;
            };
            let there = lanes(warp.converging).filter(|&lane| warp.sites[lane] == site);
            let partners = there.fold(0, |mask, lane| mask | 1 << lane);
            (warp.converging, warp.last_site) = (warp.converging & !partners, site);
            self.ready.push_back(Batch { warp: index, have_met: true, lanes: partners });
        }
    }

    /// Says how many threads wait in each kind of meeting, for the error when no thread can go on.
    pub(super) fn deadlock(&self) -> String {
        let [plain, voting] = self.barriers;
        let in_warps: u32 = self.warps.iter().map(|warp| warp.waiting.count_ones()).sum();
        format!(
            "{plain} wait at a barrier, {voting} at a voting barrier and {in_warps} in warp operations"
        )
    }
}
