//! Keeps the emulator whole across a `fork`.

use std::cell::RefCell;
use std::sync::MutexGuard;

use crate::device::Device;

thread_local! {
    /// The device's lock, while this thread forks. The child has no other thread, so one that held the
    /// lock in the middle of a call would leave it locked there for good.
    static HELD: RefCell<Option<MutexGuard<'static, Device>>> = const { RefCell::new(None) };
}

extern "C" fn before() {
    if !super::is_inside() {
        HELD.set(Some(Device::lock()));
    }
}

extern "C" fn in_parent() {
    drop(HELD.take());
}

extern "C" fn in_child() {
    super::heap::stop();
    if let Some(mut device) = HELD.take() {
        device.disown();
    }
}

/// To be called once.
pub(crate) fn watch() {
    // SAFETY: the handlers last as long as the process, and glibc lets them allocate.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}
