//! Launches that do not wait.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cuport_device::{Error, Gpu, Grid};
use cuport_tests::kernels::optimised::{accumulate, running_sums};

use crate::{everywhere, on_device};

fn queued_line(error: Error) -> u32 {
    let Error::Panic(panic) = error else { panic!("{error}") };
    assert_eq!((panic.kernel, panic.queued_at.unwrap().file()), ("running_sums", file!()));
    panic.queued_at.unwrap().line()
}

#[test]
fn queued_launches_run_in_their_order() {
    everywhere(|gpu| {
        let (queue, weights) = (gpu.queued(), gpu.upload_slice(&[1]).unwrap());
        let mut cells = gpu.upload_slice(&[0, 0, 1]).unwrap();
        for _ in 0..600 {
            accumulate(&queue, Grid::new(1, 1), [0, 1, 2], &weights, &mut cells).unwrap();
        }
        // An argument is freed in the order of the launches, and forgetting the `Gpu` skips no wait.
        drop(weights);
        std::mem::forget(queue);
        let tripled = (0..600).fold(0_u32, |it, _| it.wrapping_mul(3).wrapping_add(1));
        assert_eq!(cells.download().unwrap(), [600, tripled, 1]);
    });
}

#[test]
fn no_result_is_read_before_the_panic_of_a_queued_launch() {
    on_device(|gpu| {
        let (queue, one, values) =
            (gpu.queued(), Grid::new(1, 1), gpu.upload_slice(&[1, 2]).unwrap());
        let mut out = gpu.zeros(4).unwrap();
        running_sums(&queue, one, &values, 0, 1, 1, &mut out).unwrap();
        let (_, line) = (running_sums(&queue, one, &values, 0, 1, 3, &mut out).unwrap(), line!());
        assert_eq!(queued_line(out.download().unwrap_err()), line);
        assert_eq!(queued_line(values.download().unwrap_err()), line);
        assert_eq!(
            queued_line(running_sums(gpu, one, &values, 1, 0, 4, &mut out).unwrap_err()),
            line
        );
        assert!(catch_unwind(AssertUnwindSafe(|| out.view().len())).is_err());
        assert_eq!(queued_line(gpu.synchronize().unwrap_err()), line);
        gpu.synchronize().unwrap();
        assert_eq!(out.download().unwrap(), [1, 3, 0, 0]);
    });
}

#[test]
fn a_launch_waits_if_the_host_or_cudarc_can_reach_its_memory() {
    on_device(|gpu| {
        let (queue, one, values) =
            (gpu.queued(), Grid::new(1, 1), gpu.upload_slice(&[1, 2]).unwrap());
        let (mut pinned, mut slice) =
            (gpu.pinned::<u32>(4).unwrap(), gpu.stream().alloc_zeros::<u32>(4).unwrap());
        queued_line(running_sums(&queue, one, &values, 0, 1, 3, &mut pinned).unwrap_err());
        assert_eq!(pinned[..], [1, 3, 0, 0]);
        gpu.synchronize().unwrap_err();
        queued_line(running_sums(&queue, one, &values, 0, 1, 3, &mut slice).unwrap_err());
        gpu.synchronize().unwrap_err();
    });
}

#[test]
fn the_cpu_gives_the_panic_at_once() {
    let gpu = Gpu::cpu().queued();
    let (values, mut out) = (gpu.upload_slice(&[1]).unwrap(), gpu.zeros(4).unwrap());
    let (ran, line) = (running_sums(&gpu, Grid::new(1, 1), &values, 0, 1, 3, &mut out), line!());
    assert_eq!(queued_line(ran.unwrap_err()), line);
}
