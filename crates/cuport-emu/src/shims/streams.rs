//! Streams, events and callbacks.

use super::{call, export};
use crate::error::Error;
use crate::process::Pointer;
use crate::streams::WaitTarget;

export! {
    call cudaStreamCreate(out: Pointer<u64>) => |device| device.give(out, |device| Ok(device.streams.create(0)));
    call cudaStreamCreateWithFlags, cudaStreamCreateWithPriority, cuStreamCreate, cuStreamCreateWithPriority(out: Pointer<u64>, flags: u32) =>
        |device| device.give(out, |device| Ok(device.streams.create(flags)));
    call cudaStreamDestroy, cuStreamDestroy, cuStreamDestroy_v2(stream: u64) => |device| device.streams.destroy(stream);
    // A query always answers that the work has ended, so it counts as a wait.
    call cudaStreamSynchronize, cudaStreamSynchronize_ptsz, cudaStreamQuery, cudaStreamQuery_ptsz, cuStreamSynchronize, cuStreamSynchronize_ptsz, cuStreamQuery, cuStreamQuery_ptsz(stream: u64) =>
        |device| device.stream(stream).and_then(|stream| device.wait(WaitTarget::Stream(stream)));
    call cudaStreamWaitEvent, cudaStreamWaitEvent_ptsz, cuStreamWaitEvent, cuStreamWaitEvent_ptsz(stream: u64, event: u64) =>
        |device| device.stream(stream).and_then(|stream| device.streams.follow(stream, event));
    call cudaStreamAttachMemAsync, cuStreamAttachMemAsync(stream: u64, address: u64, size: u64) => |device| device.stream(stream).and(device.advise(address, size));
    // No stream is captured, and all have priority 0.
    call cudaStreamIsCapturing, cudaStreamIsCapturing_ptsz, cuStreamIsCapturing, cudaStreamGetPriority, cudaStreamGetDevice(stream: u64, out: Pointer<i32>) =>
        |device| device.give(out, |device| device.stream(stream).map(|_| 0));
    call cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange(least: Pointer<i32>, greatest: Pointer<i32>) =>
        |device| device.offer(least, 0).and(device.offer(greatest, 0));

    call cudaEventCreate(out: Pointer<u64>) => |device| device.give(out, |device| Ok(device.streams.create_event(0)));
    call cudaEventCreateWithFlags, cuEventCreate(out: Pointer<u64>, flags: u32) => |device| device.give(out, |device| Ok(device.streams.create_event(flags)));
    call cudaEventDestroy, cuEventDestroy, cuEventDestroy_v2(event: u64) => |device| device.streams.destroy_event(event);
    call cudaEventRecord, cudaEventRecord_ptsz, cudaEventRecordWithFlags, cuEventRecord, cuEventRecord_ptsz(event: u64, stream: u64) =>
        |device| device.stream(stream).and_then(|stream| device.streams.record(event, stream));
    call cudaEventSynchronize, cudaEventQuery, cuEventSynchronize, cuEventQuery(event: u64) =>
        |device| device.streams.before(event).and_then(|_| device.wait(WaitTarget::Event(event)));
    call cudaEventElapsedTime, cudaEventElapsedTime_v2, cuEventElapsedTime, cuEventElapsedTime_v2(out: Pointer<f32>, start: u64, end: u64) =>
        |device| device.give(out, |device| device.streams.elapsed(start, end));
}

/// Waits for `stream`, and then runs the program's callback. The device is unlocked by then, so the
/// callback may call CUDA.
fn call_back(name: &'static str, stream: u64, function: Option<impl FnOnce()>) -> i32 {
    let code = call(name, &mut |device| {
        Error::InvalidValue.unless(function.is_some())?;
        // The callback may tell the rest of the program that the stream has got this far, so it counts
        // as a wait by the host.
        let (stream, site) = (device.stream(stream)?, device.here());
        device.streams.start(stream, site, false);
        device.wait(WaitTarget::Stream(stream))
    });
    if let (0, Some(function)) = (code, function) {
        function();
    }
    code
}

macro_rules! callbacks {
    ($($plain:ident $with_status:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $plain(stream: u64, function: Option<extern "C" fn(u64)>, data: u64) -> i32 {
            call_back(stringify!($plain), stream, function.map(|function| move || function(data)))
        }

        #[unsafe(no_mangle)]
        extern "C" fn $with_status(stream: u64, function: Option<extern "C" fn(u64, i32, u64)>, data: u64) -> i32 {
            call_back(stringify!($with_status), stream, function.map(|function| move || function(stream, 0, data)))
        }
    )*};
}

callbacks! {
    cudaLaunchHostFunc cudaStreamAddCallback;
    cudaLaunchHostFunc_ptsz cudaStreamAddCallback_ptsz;
    cuLaunchHostFunc cuStreamAddCallback;
    cuLaunchHostFunc_ptsz cuStreamAddCallback_ptsz;
}
