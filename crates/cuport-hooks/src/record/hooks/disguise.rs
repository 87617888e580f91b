//! Changes the device's name, its addresses and its event timings, to show which lines of a program's
//! output depend on them.

use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

use super::hook;
use crate::forward::call_next;
use crate::record::SETTINGS;
use crate::record::process::Host;

fn rename(name: Host, room: usize) {
    let other = cuport_data::OTHER_DEVICE.as_bytes();
    if SETTINGS.is_disguised && room > other.len() {
        name.write(&[other, b"\0"].concat());
    }
}

/// In a disguised run, makes two dummy allocations before the program's first, so that the program gets
/// different device addresses.
pub(super) fn shift_addresses() {
    static SHIFT: Once = Once::new();
    SHIFT.call_once(|| {
        for size in [0x0123_4500_u64, 0x6700].into_iter().filter(|_| SETTINGS.is_disguised) {
            let mut address = 0;
            let out = &raw mut address;
            call_next!(cudaMalloc(out: *mut u64, size: u64));
        }
    });
}

hook! {
    cudaGetDeviceProperties, cudaGetDeviceProperties_v2(properties: Host, device: i32) => rename(properties, 256);
    cuDeviceGetName(name: Host, room: u32, device: i32) => rename(name, room as usize);
    cudaEventElapsedTime, cudaEventElapsedTime_v2, cuEventElapsedTime, cuEventElapsedTime_v2(out: Host, start: u64, end: u64) =>
        if let Some(clock) = SETTINGS.clock.filter(|clock| clock.is_total) {
            // No two times are equal, so that their difference varies too.
            static READINGS: AtomicU32 = AtomicU32::new(0);
            let factor = 1.0 + READINGS.fetch_add(1, Ordering::Relaxed) as f32 / 8.0;
            out.write(&(clock.step as f32 / 1e3 * factor).to_ne_bytes());
        };
}
