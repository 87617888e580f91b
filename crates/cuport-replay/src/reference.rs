//! What the original kernel has made of one input, and how far its port may be from that.

use std::cell::OnceCell;
use std::convert::Infallible;
use std::time::Duration;

use cuport_data::{Criteria, Gauge, Noise, Side, Tolerance, Variation};
use cuport_ptx::{Cores, Decoding, Jitter, Launch, Memory};

use crate::Original;
use crate::compare::{ComparedRange, FirstDifference};
use crate::host::ReplayHost;

/// The emulator's form of the variation with this index.
pub fn jitter(index: usize) -> Option<Jitter> {
    let Variation { is_unfused, ulps, seed, order } = *Variation::ALL.get(index)?;
    Some(Jitter { is_unfused, ulps, seed, order })
}

pub(crate) struct Reference<'a> {
    pub(crate) original: &'a Original<'a>,
    /// The memory before the original's launch, and after it.
    pub(crate) before: &'a Memory,
    pub(crate) after: &'a Memory,
    /// What the original has printed, if that is known.
    pub(crate) printed: Option<&'a [u8]>,
    pub(crate) stretches: Vec<ComparedRange>,
    pub(crate) tolerance: Option<Tolerance>,
    /// How long a further run on this input may take.
    pub(crate) patience: Duration,
    /// The noise of each stretch, which is measured only if a port needs it.
    pub(crate) noises: OnceCell<Vec<Noise>>,
    /// The noises of an earlier launch, which are tried first, or none.
    pub(crate) earlier: &'a [Noise],
}

impl Reference<'_> {
    /// The memory after a variation of the launch, unless that goes wrong.
    fn varied(&self, index: usize) -> Option<Memory> {
        let Original { module, symbol, launch, decoding, .. } = *self.original;
        let decoding = Decoding { jitter: jitter(index)?, has_probes: false, ..decoding };
        let mut memory = self.before.excerpt(|_| true);
        let mut watcher = ReplayHost::new(self.patience);
        let launch = Launch { cores: Cores::ONE, ..launch };
        module.kernel(symbol, decoding)?.launch(launch, &mut memory, &mut watcher).ok()?;
        watcher.fault.is_none().then_some(memory)
    }

    fn measure(&self) -> Vec<Noise> {
        let mut gauges = Vec::from_iter(self.stretches.iter().map(|stretch| {
            Gauge::new(stretch.element.clone(), vec![Side::from(stretch.bytes(self.after))])
        }));
        let Ok(()) = Variation::each(|index| {
            let Some(memory) = self.varied(index) else { return Ok::<_, Infallible>(true) };
            let changes = gauges.iter_mut().zip(&self.stretches).map(|(gauge, stretch)| {
                gauge.add(&[stretch.bytes(&memory).into()], Variation::ALL[index]).unwrap_or(true)
            });
            Ok(changes.filter(|&has_changed| has_changed).count() > 0)
        });
        gauges.into_iter().map(Gauge::finish).collect()
    }

    /// The first difference between `expected` and `found` that lies beyond both the tolerance and
    /// the stretch's entry in `noises`.
    fn beyond(
        &self,
        expected: &Memory,
        found: &Memory,
        noises: &[Noise],
    ) -> Option<FirstDifference> {
        self.stretches.iter().enumerate().find_map(|(index, stretch)| {
            let compare = |tolerance: Option<Tolerance>| {
                stretch.compare(expected, found, Criteria { tolerance, noise: noises.get(index) })
            };
            compare(None)
                .and_then(|strict| self.tolerance.map_or(Some(strict), |it| compare(Some(it))))
        })
    }

    pub(crate) fn reads_clock(&self) -> bool {
        self.before.clock != self.after.clock
    }

    /// `found` with the original's value for each number that depends on the clock.
    fn without_times(&self, found: &Memory) -> Memory {
        let (mut other, mut masked) = (self.before.excerpt(|_| true), found.excerpt(|_| true));
        (other.clock, other.tick) = (other.clock + 0x1234_5678_9abc, 3 * other.tick + 1);
        _ = self.original.kernel.launch(
            self.original.launch,
            &mut other,
            &mut ReplayHost::new(self.patience),
        );
        self.stretches
            .iter()
            .for_each(|stretch| stretch.copy_differing([self.after, &other], &mut masked));
        masked
    }

    /// The first difference of the port's `memory` that the original's own noise does not explain.
    pub(crate) fn difference(&self, memory: &Memory) -> Option<FirstDifference> {
        let masked = self.reads_clock().then(|| self.without_times(memory));
        let memory = masked.as_ref().unwrap_or(memory);
        self.beyond(self.after, memory, self.earlier)?;
        // Rust fuses no multiplication with an addition, so most ports equal that one variation.
        if self.noises.get().is_none() {
            self.varied(Variation::UNFUSED)
                .map_or(Some(()), |it| self.beyond(&it, memory, &[]).map(drop))?;
        }
        self.beyond(self.after, memory, self.noises.get_or_init(|| self.measure()))
    }

    /// Why agreeing with this launch proves nothing, if that is so of all that it has changed.
    pub(crate) fn void(&self) -> Option<String> {
        let changed = self.stretches.iter().enumerate().filter_map(|(index, stretch)| {
            let [finite, others] = stretch.changes(self.before, self.after);
            let is_noise = self.noises.get().is_some_and(|noises| noises[index].is_all_noise);
            let cause = match (finite, others) {
                (0, 0) => return None,
                (0, _) => Some("NaN or infinite"),
                _ => is_noise.then_some("noise"),
            };
            Some(cause.map(|cause| format!("all that it writes to `{}` is {cause}", stretch.name)))
        });
        changed.collect::<Option<Vec<String>>>()?.into_iter().next()
    }
}
