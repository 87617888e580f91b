//! Keeps the emulator's state consistent across a `fork`.

use std::cell::RefCell;
use std::sync::MutexGuard;

use super::Device;

thread_local! {
    /// The device's lock, which this thread holds while it forks. Only the forking thread exists in the
    /// child, so a lock that another thread held at that moment would never be released there.
    static HELD: RefCell<Option<MutexGuard<'static, Device>>> = const { RefCell::new(None) };
}

extern "C" fn before() {
    if !crate::process::is_inside() {
        HELD.set(Some(Device::lock()));
    }
}

extern "C" fn in_parent() {
    drop(HELD.take());
}

extern "C" fn in_child() {
    crate::process::heap::stop();
    if let Some(mut device) = HELD.take() {
        device.disown();
    }
}

/// Installs the `fork` handlers. Call it only once.
pub(crate) fn watch() {
    // SAFETY: the handlers last as long as the process, and glibc lets them allocate.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}
