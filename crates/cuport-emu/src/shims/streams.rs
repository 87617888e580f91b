//! Streams, events and callbacks.

use super::{call, export};
use crate::error::Error;
use crate::process::Pointer;

export! {
    call cudaStreamCreate, cudaStreamCreateWithFlags, cudaStreamCreateWithPriority, cuStreamCreate, cuStreamCreateWithPriority(out: Pointer<u64>) =>
        |device| device.give(out, |device| Ok(device.streams.create()));
    call cudaStreamDestroy, cuStreamDestroy, cuStreamDestroy_v2(stream: u64) => |device| device.streams.destroy(stream);
    call cudaStreamSynchronize, cudaStreamSynchronize_ptsz, cudaStreamQuery, cudaStreamQuery_ptsz, cuStreamSynchronize, cuStreamQuery(stream: u64) =>
        |device| device.streams.check(stream).and_then(|()| device.synchronize());
    call cudaStreamWaitEvent, cudaStreamWaitEvent_ptsz, cuStreamWaitEvent(stream: u64, event: u64) =>
        |device| device.streams.check(stream).and(device.streams.check_event(event));
    call cudaStreamAttachMemAsync, cuStreamAttachMemAsync(stream: u64, address: u64, size: u64) => |device| device.streams.check(stream).and(device.advise(address, size));
    // No stream is captured, and all have priority 0.
    call cudaStreamIsCapturing, cudaStreamIsCapturing_ptsz, cuStreamIsCapturing, cudaStreamGetPriority, cudaStreamGetDevice(stream: u64, out: Pointer<i32>) =>
        |device| device.give(out, |device| device.streams.check(stream).map(|()| 0));
    call cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange(least: Pointer<i32>, greatest: Pointer<i32>) =>
        |device| device.offer(least, 0).and(device.offer(greatest, 0));

    call cudaEventCreate(out: Pointer<u64>) => |device| device.give(out, |device| Ok(device.streams.create_event(0)));
    call cudaEventCreateWithFlags, cuEventCreate(out: Pointer<u64>, flags: u32) => |device| device.give(out, |device| Ok(device.streams.create_event(flags)));
    call cudaEventDestroy, cuEventDestroy, cuEventDestroy_v2(event: u64) => |device| device.streams.destroy_event(event);
    call cudaEventRecord, cudaEventRecord_ptsz, cudaEventRecordWithFlags, cuEventRecord(event: u64, stream: u64) => |device| device.streams.record(event, stream);
    call cudaEventSynchronize, cudaEventQuery, cuEventSynchronize, cuEventQuery(event: u64) =>
        |device| device.streams.check_event(event).and_then(|()| device.synchronize());
    call cudaEventElapsedTime, cudaEventElapsedTime_v2, cuEventElapsedTime, cuEventElapsedTime_v2(out: Pointer<f32>, start: u64, end: u64) =>
        |device| device.give(out, |device| device.streams.elapsed(start, end));
}

/// Runs a function of the program's once the device is free for it to call.
fn call_back(name: &'static str, stream: u64, function: Option<impl FnOnce()>) -> i32 {
    let code = call(name, |device| {
        Error::InvalidValue
            .unless(function.is_some())
            .and(device.streams.check(stream))
            .and(device.synchronize())
    });
    if let (0, Some(function)) = (code, function) {
        function();
    }
    code
}

#[unsafe(no_mangle)]
extern "C" fn cudaLaunchHostFunc(
    stream: u64,
    function: Option<extern "C" fn(u64)>,
    data: u64,
) -> i32 {
    call_back("cudaLaunchHostFunc", stream, function.map(|function| move || function(data)))
}

#[unsafe(no_mangle)]
extern "C" fn cuLaunchHostFunc(
    stream: u64,
    function: Option<extern "C" fn(u64)>,
    data: u64,
) -> i32 {
    call_back("cuLaunchHostFunc", stream, function.map(|function| move || function(data)))
}

#[unsafe(no_mangle)]
extern "C" fn cudaStreamAddCallback(
    stream: u64,
    function: Option<extern "C" fn(u64, i32, u64)>,
    data: u64,
) -> i32 {
    call_back(
        "cudaStreamAddCallback",
        stream,
        function.map(|function| move || function(stream, 0, data)),
    )
}
