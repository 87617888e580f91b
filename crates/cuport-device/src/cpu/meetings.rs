//! Tracks which threads of a block wait in a meeting, and when they may go on. A meeting is a
//! barrier or a warp operation, such as a shuffle. A lane is one of the 32 threads of a warp.

use std::collections::VecDeque;

const LANES: usize = cuport_kernel::WARP as usize;

/// The result of a warp operation: the mask of the lanes that took part, and the word that each offered.
pub(super) type Exchanged = (u32, [u64; LANES]);

/// A line and a column.
pub(super) type Site = [u32; 2];

#[derive(Default)]
pub(super) struct Meetings {
    /// The ranks of the threads that can go on.
    pub(super) ready: VecDeque<u32>,
    /// The number of threads that have not ended.
    pub(super) live: u32,
    /// The ranks of the threads that wait at the plain barrier, and of those at the voting barrier
    /// (`sync_threads_count`).
    barriers: [Vec<u32>; 2],
    votes: u32,
    /// The number of true votes at the last voting barrier that the block passed.
    pub(super) tally: u32,
    warps: Vec<Warp>,
}

#[derive(Clone, Default)]
struct Warp {
    live: u32,
    waiting: u32,
    members: [u32; LANES],
    words: [u64; LANES],
    /// For each lane, the lanes that took part in its last operation.
    partners: [u32; LANES],
    /// The words of an operation, at the index of its last lane. That lane goes on after the others,
    /// so they have all read the words before it can replace them.
    exchanged: [[u64; LANES]; LANES],
    /// The lanes that wait to learn which lanes are active, and where in the source each does.
    converging: u32,
    sites: [Site; LANES],
    /// Where lanes last converged.
    last_site: Site,
}

fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

impl Meetings {
    pub(super) fn start(&mut self, threads: u32) {
        self.live = threads;
        self.ready.reserve(threads as usize);
        self.barriers.iter_mut().for_each(|waiting| waiting.reserve(threads as usize));
        self.warps.resize((threads as usize).div_ceil(LANES), Warp::default());
        for (index, warp) in self.warps.iter_mut().enumerate() {
            warp.live = u32::MAX >> LANES.saturating_sub(threads as usize - index * LANES);
            warp.last_site = Site::default();
        }
    }

    /// Notes that the thread `rank` has ended. Meetings do not wait for such a thread, so this may
    /// let others go on.
    #[inline]
    pub(super) fn end(&mut self, rank: u32) {
        let index = rank as usize / LANES;
        self.live -= 1;
        self.warps[index].live &= !(1 << (rank as usize % LANES));
        lanes(self.warps[index].waiting).for_each(|lane| self.release_lanes(index, lane));
        if self.barriers.iter().any(|waiting| !waiting.is_empty()) {
            self.release_barrier();
        }
    }

    pub(super) fn arrive(&mut self, rank: u32, vote: Option<bool>) {
        self.barriers[usize::from(vote.is_some())].push(rank);
        self.votes += u32::from(vote == Some(true));
        self.release_barrier();
    }

    fn release_barrier(&mut self) {
        if let Some(full) =
            self.barriers.iter_mut().find(|waiting| waiting.len() == self.live as usize)
        {
            self.ready.extend(full.drain(..));
            self.tally = std::mem::take(&mut self.votes);
        }
    }

    pub(super) fn offer(&mut self, rank: u32, members: u32, word: u64) {
        let (index, lane) = (rank as usize / LANES, rank as usize % LANES);
        let warp = &mut self.warps[index];
        (warp.members[lane], warp.words[lane]) = (members, word);
        warp.waiting |= 1 << lane;
        self.release_lanes(index, lane);
    }

    /// Lets `lane` of the warp `index` go on together with the other live lanes of its mask, if all
    /// of them are waiting with the same mask.
    fn release_lanes(&mut self, index: usize, lane: usize) {
        let warp = &mut self.warps[index];
        let partners = warp.members[lane] & warp.live;
        if partners == 0
            || partners & !warp.waiting != 0
            || lanes(partners).any(|other| warp.members[other] != warp.members[lane])
        {
            return;
        }
        warp.exchanged[partners.ilog2() as usize] = warp.words;
        warp.waiting &= !partners;
        for lane in lanes(partners) {
            warp.partners[lane] = partners;
            self.ready.push_back((index * LANES + lane) as u32);
        }
    }

    pub(super) fn converge(&mut self, rank: u32, site: Site) {
        let (warp, lane) = (&mut self.warps[rank as usize / LANES], rank as usize % LANES);
        warp.sites[lane] = site;
        warp.converging |= 1 << lane;
    }

    /// In each warp, lets the lanes go on that wait at the next site down the source. Lanes that have
    /// skipped a branch, or gone round a loop, thus wait for the others as they do on a GPU. Returns
    /// whether there were any.
    pub(super) fn release_converged(&mut self) -> bool {
        for (index, warp) in self.warps.iter_mut().enumerate() {
            let sites = lanes(warp.converging).map(|lane| warp.sites[lane]);
            let Some(site) = sites.min_by_key(|&site| (site <= warp.last_site, site)) else {
                continue;
            };
            let there = lanes(warp.converging).filter(|&lane| warp.sites[lane] == site);
            let partners = there.fold(0, |mask, lane| mask | 1 << lane);
            (warp.converging, warp.last_site) = (warp.converging & !partners, site);
            for lane in lanes(partners) {
                warp.partners[lane] = partners;
                self.ready.push_back((index * LANES + lane) as u32);
            }
        }
        !self.ready.is_empty()
    }

    pub(super) fn exchanged(&self, rank: u32) -> Exchanged {
        let warp = &self.warps[rank as usize / LANES];
        let partners = warp.partners[rank as usize % LANES];
        (partners, warp.exchanged[partners.checked_ilog2().unwrap_or(0) as usize])
    }

    /// Says how many threads wait in each kind of meeting, for the error when no thread can go on.
    pub(super) fn deadlock(&self) -> String {
        let [plain, voting] = self.barriers.each_ref().map(Vec::len);
        let in_warps: u32 = self.warps.iter().map(|warp| warp.waiting.count_ones()).sum();
        format!(
            "{plain} wait at a barrier, {voting} at a voting barrier and {in_warps} in warp operations"
        )
    }
}
