//! The emulator's part in `cuport replay`.

use std::{env, io};

use cuport_finding::journal::REPLAY_VARIABLE;
use cuport_replay::Replayer;

use super::Device;
use super::findings::unsupported;

pub(crate) fn is_wanted() -> bool {
    env::var_os(REPLAY_VARIABLE).is_some()
}

/// Unwraps the result of a replay's file operation, or ends the program. A replay that cannot save its
/// outcome must not look like one that found no difference.
pub(crate) fn kept<T>(result: io::Result<T>) -> T {
    result.unwrap_or_else(|cause| unsupported(&format!("a replay whose files fail ({cause})")))
}

pub(crate) fn from_environment() -> Option<Replayer> {
    env::var_os(REPLAY_VARIABLE).map(|folder| kept(Replayer::open(folder.into())))
}

impl Device {
    pub(crate) fn end_replay(&mut self) {
        self.replayer.iter().for_each(|replayer| kept(replayer.save()));
    }
}
