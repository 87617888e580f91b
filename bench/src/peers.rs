//! Safe wrappers for the C++ peers in `peers.cu`.
#![allow(unsafe_code)]

use std::time::Instant;

use cuport_device::cudarc::driver::DevicePtr;
use cuport_device::{Device, Flat, Gpu};
use dummy_array::Dummy;

unsafe extern "C" {
    fn cub_sum(values: u64, count: i32) -> i32;
    fn host_sum(parallel: bool, values: *const i32, count: i32) -> i32;
    fn peer_by_key(
        peer: i32,
        keys: u64,
        values: u64,
        count: i32,
        run_keys: u64,
        run_values: u64,
    ) -> i32;
    fn usual_deep_copy(
        rows: *const *const f64,
        count: i32,
        length: i32,
        structs: u64,
        arrays: *mut u64,
    );
    fn free_all(arrays: *const u64, count: i32);
}

fn address<T: Flat>(gpu: &Gpu, array: &Device<[T]>) -> u64 {
    array.view().device_ptr(gpu.stream()).0
}

pub(crate) fn sum_on_gpu(gpu: &Gpu, values: &Device<[i32]>) -> i32 {
    // SAFETY: `cub_sum` reads `values.len()` values and no more.
    unsafe { cub_sum(address(gpu, values), values.len() as i32) }
}

pub(crate) fn sum_on_cpu(parallel: bool, values: &[i32]) -> i32 {
    // SAFETY: `host_sum` reads `values.len()` values and no more.
    unsafe { host_sum(parallel, values.as_ptr(), values.len() as i32) }
}

/// Reduces by key with CUB if `cub` is set, or else with Thrust, and returns the number of runs.
/// `arrays` holds the input keys, the input values, the output keys and the output values.
pub(crate) fn by_key_on_gpu(gpu: &Gpu, cub: bool, arrays: &mut [Device<[i32]>; 4]) -> usize {
    let [a, b, c, d] = arrays.each_ref().map(|array| address(gpu, array));
    let count = arrays.iter().map(Device::<[i32]>::len).min();
    // SAFETY: `count` is the length of the shortest array, and there are at most `count` runs.
    unsafe { peer_by_key((!cub).into(), a, b, count.unwrap_or(0) as i32, c, d) as usize }
}

/// As `by_key_on_gpu`, but with Thrust on the host: on OpenMP if `parallel` is set, or else on one
/// core.
pub(crate) fn by_key_on_cpu(parallel: bool, arrays: &mut [Vec<i32>; 4]) -> usize {
    let [a, b, c, d] = arrays.each_mut().map(|array| array.as_mut_ptr() as u64);
    let count = arrays.iter().map(Vec::len).min();
    // SAFETY: `count` is the length of the shortest array, and there are at most `count` runs.
    unsafe { peer_by_key(2 + i32::from(parallel), a, b, count.unwrap_or(0) as i32, c, d) as usize }
}

/// Returns the milliseconds that it takes to upload `structs` with the usual idiom, which makes an
/// allocation and a copy for each struct.
pub(crate) fn deep_copy(gpu: &Gpu, structs: &[Dummy]) -> anyhow::Result<f64> {
    let rows: Vec<*const f64> = structs.iter().map(|dummy| dummy.arr.as_ptr()).collect();
    let count = rows.len() as i32;
    let length = structs.iter().map(|dummy| dummy.arr.len()).min().unwrap_or(0);
    let (table, mut arrays, start) =
        (gpu.zeros::<u64>(rows.len())?, vec![0; rows.len()], Instant::now());
    // SAFETY: each list has `count` entries, and each row at least `length` numbers.
    unsafe {
        usual_deep_copy(
            rows.as_ptr(),
            count,
            length as i32,
            address(gpu, &table),
            arrays.as_mut_ptr(),
        )
    };
    let time = start.elapsed().as_secs_f64() * 1e3;
    // SAFETY: `arrays` holds the `count` allocations that `usual_deep_copy` has made.
    unsafe { free_all(arrays.as_ptr(), count) };
    anyhow::ensure!(table.download()? == arrays && !arrays.contains(&0), "the usual idiom failed");
    Ok(time)
}
