//! Keeps a kernel that cannot run in a faster way from trying at every launch.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// Tracks a kernel's failed attempts to run in one such way. Each failure doubles the wait for the
/// next attempt, so that a kernel whose blocks must run in order does not try at every launch.
#[derive(Default)]
pub(crate) struct Backoff {
    pub(crate) has_run: AtomicBool,
    /// The number of attempts that have failed in a row.
    count: AtomicU64,
    /// The number of launches to skip before the next attempt.
    pause: AtomicU64,
}

impl Backoff {
    pub(crate) fn allows_attempt(&self) -> bool {
        self.pause.fetch_update(Relaxed, Relaxed, |pause| pause.checked_sub(1)).is_err()
    }

    pub(crate) fn note(&self, has_succeeded: bool) {
        let count = if has_succeeded { 0 } else { (self.count.load(Relaxed) + 1).min(8) };
        self.count.store(count, Relaxed);
        self.pause.store((1 << count) - 1, Relaxed);
    }
}
