//! The functions that cuport's headers and probes call. They are weak there, since only the emulator has them.

use cuport_finding::Place;

use crate::device::unwritten::UnwrittenCopies;
use crate::device::{Device, findings};
use crate::process::Pointer;

#[unsafe(no_mangle)]
unsafe extern "C" fn cuportHostUses(element: Pointer, size: u64, is_write: i32) {
    if UnwrittenCopies::are_any() {
        Device::with("cuportHostUses", |device| device.check_gap(element, size, is_write != 0));
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuportHostHasWideLong() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        Device::with("cuportHostHasWideLong", |device| device.report(findings::wide_long(), None))
    });
}

#[unsafe(no_mangle)]
extern "C" fn cuportHostHasNoOrder() {
    Device::with("cuportHostHasNoOrder", |device| {
        device.report(findings::no_strict_order(), None);
        device.journal.end_after_error();
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuportAddsToRandMax(file: Pointer, line: u32) {
    Device::with("", |device| device.report_rand_max(Place { file: file.text(), line }));
}

#[unsafe(no_mangle)]
extern "C" fn cuportBinds(reference: u64, memory: u64) {
    Device::with("cuportBinds", |device| device.note_binding(reference, memory));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuportArgumentSizes(sizes: Pointer<u64>, count: u64) {
    let sizes = (0..count).map(|index| sizes.at(index).read() as usize);
    Device::with("", |device| device.arguments.sizes = sizes.collect());
}
