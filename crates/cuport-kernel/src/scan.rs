//! Prefix sums over the lanes of a warp.

use core::cell::Cell;

use crate::machine::{self, Scanned};
use crate::{Plain, Warp};

/// The result of [`Warp::scan`] in all the lanes of a segment.
#[derive(Clone, Copy)]
pub struct Scan<'a, T> {
    warp: Warp<'a>,
    own: T,
    /// All the results, if the machine has computed them without shuffles.
    all: Option<Scanned>,
}

impl<'a> Warp<'a> {
    /// Combines the values of this lane and of all earlier ones in its [segment](Self::segments).
    /// `combine` takes the earlier value first. It has to be associative, and must capture nothing.
    ///
    /// A lane's result is arbitrary if an earlier lane of its segment does not take part. On the CPU, a scan
    /// of up to 8 bytes is several times as fast as the same steps in shuffles.
    #[inline(always)]
    #[track_caller]
    pub fn scan<T: Plain, F: Fn(T, T) -> T>(self, mut value: T, combine: F) -> Scan<'a, T> {
        const { assert!(size_of::<F>() == 0, "the function of a scan must capture nothing") };
        machine::here();
        let (width, has_earlier) = (self.width, Cell::new(false));
        let all = self.thread.scan(self.members, value, width, &combine);
        if let Some(all) = &all {
            value = all.of(self.thread.lane(), value);
        } else {
            for step in 0..width.ilog2() {
                let earlier = machine::map_words(
                    value,
                    #[inline(always)]
                    |word| {
                        let (word, exists) =
                            self.thread.earlier(self.members, word, 1 << step, width);
                        has_earlier.set(exists);
                        word
                    },
                );
                if has_earlier.get() {
                    value = combine(earlier, value);
                }
            }
        }
        Scan { warp: self, own: value, all }
    }
}

impl<T: Plain> Scan<'_, T> {
    /// This lane's result.
    #[inline(always)]
    pub fn own(&self) -> T {
        self.own
    }

    /// The result of `lane` of the segment. As with a shuffle, all the lanes have to call it.
    #[inline(always)]
    #[track_caller]
    pub fn of(&self, lane: u32) -> T {
        let within = self.warp.width - 1;
        match &self.all {
            Some(all) => all.of(self.warp.thread.lane() & !within | lane & within, self.own),
            None => self.warp.shuffle(self.own, lane),
        }
    }
}
