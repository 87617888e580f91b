//! What is left to do when the program has ended.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Device;

/// Most processes that the emulator is loaded into never use CUDA, and have nothing to do then.
static IS_DUE: AtomicBool = AtomicBool::new(false);

pub(crate) fn ask_for_check() {
    IS_DUE.store(true, Ordering::Relaxed);
}

pub(crate) fn run() {
    if crate::device::replay::is_wanted() {
        Device::with("", Device::end_replay);
    }
    if IS_DUE.load(Ordering::Relaxed) {
        Device::with("", |device| {
            device.report_leaks();
            device.report_unread();
            device.journal.end_after_error();
        });
    }
}
