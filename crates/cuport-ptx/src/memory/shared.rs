//! One shared array of a block, with the shadow that finds races on it.

use super::{Conflict, Order, Touch, Written};
use crate::Operation;
use crate::registers::{LANES, Mask, lanes};

const LONGEST_LOG: usize = 8192;

/// The accesses to one granule that a later access may conflict with.
#[derive(Clone, Copy)]
struct Shadow {
    write: Touch,
    /// The latest read, and one by another thread, from another warp if there was such a one.
    reads: [Touch; 2],
}

/// A warp's read that has not been entered into the shadow.
struct Logged {
    touch: Touch,
    mask: Mask,
    size: u32,
    offsets: [u32; LANES],
}

pub(crate) struct SharedArray {
    pub(crate) bytes: Vec<u8>,
    pub(crate) written: Written,
    pub(crate) steers: bool,
    shadow: Vec<Shadow>,
    /// The log of the bytes that one shadow covers: 2 until something narrower is accessed.
    granule: u32,
    last_write: u64,
    /// Most arrays are only read between two barriers. Such reads can conflict with nothing yet,
    /// so they are merely logged, and entered only if a write comes before the next barrier.
    log: Vec<Logged>,
}

impl SharedArray {
    pub(crate) fn new(size: usize) -> Self {
        Self {
            bytes: vec![0; size],
            written: Written::nothing(size),
            steers: false,
            shadow: Vec::new(),
            granule: 2,
            last_write: 0,
            log: Vec::new(),
        }
    }

    /// Logs a read, unless it has to be checked now.
    #[inline(always)]
    pub(crate) fn log_read(
        &mut self,
        order: &Order,
        touch: Touch,
        mut mask: Mask,
        offsets: [u32; LANES],
        size: u32,
    ) -> bool {
        if self.log.first().is_some_and(|oldest| oldest.touch.time < order.barrier) {
            self.log.clear();
        }
        let waits = touch.operation == Operation::Read
            && self.last_write < order.barrier
            && self.log.len() < LONGEST_LOG;
        if waits {
            // Two lanes are enough to stand for a warp that reads one place.
            if offsets.iter().fold(0, |all, offset| all | offset ^ offsets[0]) == 0 {
                mask = 1 << mask.trailing_zeros() | 1 << mask.ilog2();
            }
            self.log.push(Logged { touch, mask, size, offsets });
        }
        waits
    }

    /// Records an access of `size` bytes by the lanes of `mask`; `touch` is that of lane 0.
    /// `changes` holds the lanes that store something other than what is there.
    pub(crate) fn touch(
        &mut self,
        order: &Order,
        touch: Touch,
        (mask, changes): (Mask, Mask),
        offsets: [u32; LANES],
        size: u32,
    ) -> Vec<Conflict> {
        if self.log_read(order, touch, mask, offsets, size) {
            return Vec::new();
        }
        let mut log = std::mem::take(&mut self.log);
        for read in log.drain(..) {
            self.enter(order, &read, 0);
        }
        self.log = log;
        if touch.operation != Operation::Read {
            self.last_write = touch.time;
        }
        self.enter(order, &Logged { touch, mask, size, offsets }, changes)
    }

    fn enter(&mut self, order: &Order, access: &Logged, changes: Mask) -> Vec<Conflict> {
        if self.shadow.is_empty() {
            self.shadow = vec![
                Shadow { write: Touch::NONE, reads: [Touch::NONE; 2] };
                self.bytes.len().div_ceil(4)
            ];
        }
        while 1 << self.granule > access.size {
            self.shadow = self.shadow.iter().flat_map(|&shadow| [shadow; 2]).collect();
            self.granule -= 1;
        }
        let mut conflicts: Vec<Conflict> = Vec::new();
        for lane in lanes(access.mask) {
            let touch = Touch { thread: access.touch.thread + lane as u16, ..access.touch };
            let offset = access.offsets[lane];
            let mut check = |earlier: &Touch| {
                if order.races(earlier, &touch)
                    && !conflicts.iter().any(|known| {
                        known.earlier.pc == earlier.pc
                            && (known.earlier.warp() == touch.warp())
                                == (earlier.warp() == touch.warp())
                    })
                {
                    conflicts.push(Conflict { earlier: *earlier, lane, offset: offset.into() });
                }
            };
            for shadow in &mut self.shadow[(offset >> self.granule) as usize..]
                [..(access.size >> self.granule) as usize]
            {
                if touch.operation == Operation::Read {
                    check(&shadow.write);
                    let [latest, other] = shadow.reads;
                    let other_is_better = other.time >= order.barrier
                        && other.warp() != touch.warp()
                        && latest.warp() == touch.warp();
                    shadow.reads = [
                        touch,
                        if latest.thread == touch.thread || other_is_better {
                            other
                        } else {
                            latest
                        },
                    ];
                } else {
                    // Threads that all store the same value do no harm to each other.
                    if changes & 1 << lane != 0 {
                        check(&shadow.write);
                    }
                    shadow.reads.iter().for_each(&mut check);
                    shadow.write = touch;
                }
            }
        }
        conflicts
    }
}
