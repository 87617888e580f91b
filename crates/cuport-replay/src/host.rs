//! The host of a launch that replay starts by itself.

use std::time::{Duration, Instant};

use cuport_ptx::{Argument, Fault, Hazard, Host, Location, Memory, Problem, Site, Stop};

/// Keeps the first fault that can change a result, and ends a launch that takes too long.
pub(crate) struct ReplayHost {
    pub(crate) fault: Option<Fault>,
    /// Whether something has read memory that nothing wrote, or met a divergent barrier.
    pub(crate) has_doubt: bool,
    deadline: Instant,
}

impl ReplayHost {
    pub(crate) fn new(patience: Duration) -> Self {
        Self { fault: None, has_doubt: false, deadline: Instant::now() + patience }
    }
}

impl Host for ReplayHost {
    fn fault(&mut self, fault: Fault, _: &Memory) -> Result<(), Stop> {
        let is_harmless = match &fault.problem {
            // A cell of fewer than four bytes has no equivalent of `volatile`, so a race on one
            // within a warp is tolerated.
            Problem::Race { hazard, other, access, .. }
            | Problem::GlobalRace { hazard, other, access } => {
                (other.is_same_warp && access.size < 4)
                    || matches!(hazard, Hazard::Lockstep | Hazard::Guard)
            }
            // If an uninitialised value or a divergent barrier matters, the comparison of the
            // results shows it.
            Problem::Uninitialized { .. } | Problem::DivergentBarrier { .. } => {
                self.has_doubt = true;
                true
            }
            _ => false,
        };
        self.fault = self.fault.take().or((!is_harmless).then_some(fault));
        Ok(())
    }

    fn print(&mut self, _: &[u8], _: Option<Argument>) {}

    fn assertion(&mut self, _: &str) {}

    fn has_given_up(&mut self) -> bool {
        Instant::now() > self.deadline
    }

    fn site(&mut self, _: Vec<Location>) -> Site {
        Site::default()
    }
}
