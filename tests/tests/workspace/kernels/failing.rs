//! Panics, findings, and launches that are refused.

use cuport_device::{Error, Gpu, Grid, Panic};
use cuport_finding::{Finding, FindingKind};
use cuport_tests::kernels::failing::*;
use cuport_tests::kernels::threads::{reverse_blocks, transpose};

use super::written;
use crate::{emulated, everywhere, on_device};

const FILE: &str = "tests/src/kernels/failing.rs";

fn marked(mark: &str) -> u32 {
    super::marked(include_str!("../../../src/kernels/failing.rs"), mark)
}

fn failed(gpu: &Gpu, how: u32) -> Result<(), Error> {
    let values = gpu.upload_slice(&[0.5; 4])?;
    fail(gpu, Grid::new_2d([3, 1], [8, 2]), how, 0, &values, &mut gpu.zeros(2)?)
}

#[track_caller]
fn panic_of(outcome: Result<(), Error>) -> Panic {
    let Err(Error::Panic(panic)) = outcome else { panic!("{outcome:?}") };
    *panic
}

#[test]
fn a_panic_has_its_message_its_line_and_its_thread() {
    let messages = [
        "index out of bounds: the len is 4 but the index is 7",
        "index out of bounds: the len is 2 but the index is 7",
        "range end index 7 out of range for slice of length 4",
        "slice index starts at 3 but ends at 2",
        "assertion failed: value < 0.0",
        "0.50 at 7, not {13}",
        "assertion `left == right` failed: of two\n  left: (7, 0.5)\n right: (1, 2.0)",
        "no way",
        "attempt to divide by zero",
        "there is {} such",
        "called `Option::unwrap()` on a `None` value",
        "internal error: entered unreachable code: 0x0b",
        "index out of bounds: the len is 4 but the index is 7",
        "the mask of lanes lacks the lane that uses it",
        "assertion `left != right` failed\n  left: 7\n right: 7",
    ];
    everywhere(|gpu| {
        for (how, expected) in (0..).zip(messages) {
            let Panic { kernel, message, file, line, block, thread, gpu_is_usable, .. } =
                panic_of(failed(gpu, how));
            assert_eq!(
                (&*message, &*file, line),
                (expected, FILE, marked(&how.to_string())),
                "{gpu:?}"
            );
            assert_eq!(
                (kernel, block, thread, gpu_is_usable),
                ("fail", [2, 0, 0], [5, 1, 0], true)
            );
            failed(gpu, 99).unwrap();
        }
        let shown = failed(gpu, 7).unwrap_err().to_string();
        let place = format!("{FILE}:{}, in block (2,0,0), thread (5,1,0)", marked("7"));
        assert_eq!(shown, format!("the kernel `fail` panicked at {place}: no way"));
    });
}

#[test]
fn a_gpu_leaves_out_of_a_message_what_it_cannot_format() {
    on_device(|gpu| {
        for (how, message) in [
            (15, "it is too large"),
            (16, "assertion `left == right` failed\n  left: _\n right: _"),
        ] {
            let panic = panic_of(failed(gpu, how));
            assert_eq!((&*panic.message, panic.line), (message, marked(&how.to_string())));
        }
        assert!(panic_of(failed(gpu, 17)).message.contains("the CPU back end says which"));
        assert!(panic_of(failed(&Gpu::cpu(), 17)).message.contains("min > max"));
    });
}

#[test]
fn threads_that_wait_for_one_that_has_panicked_end_too() {
    everywhere(|gpu| {
        for _ in 0..2 {
            let panic = panic_of(strand_others(
                gpu,
                Grid::new(20, 64),
                &mut gpu.upload(&0).unwrap(),
                1 << 26,
            ));
            assert_eq!(
                (&*panic.message, panic.line, panic.gpu_is_usable),
                ("gone", marked("stranded"), true)
            );
        }
    });
}

#[test]
#[ignore = "needs a real GPU, and ends CUDA for its process"]
fn a_launch_that_goes_on_after_a_panic_is_ended_by_force() {
    let gpu = Gpu::open().unwrap();
    let panic = panic_of(outlast(&gpu, Grid::new(20, 64), &mut gpu.upload(&0).unwrap(), 1 << 30));
    assert!(!panic.gpu_is_usable && panic.to_string().contains("cannot be used again"), "{panic}");
}

/// Runs `launch` on the emulator, and returns its only finding and that finding's line. As with
/// `emulated`, the result is `None` in the process that runs `launch`.
fn found(launch: impl FnOnce(&Gpu)) -> Option<(Finding, u32)> {
    let [finding] = <[Finding; 1]>::try_from(emulated(launch)?.findings).unwrap();
    let place = finding.place.clone().unwrap();
    assert!(place.file.ends_with(FILE), "{finding:?}");
    Some((finding, place.line))
}

#[test]
fn the_emulator_finds_a_race_at_its_rust_lines() {
    let Some((finding, line)) =
        found(|gpu| drop(written(gpu, 1, |out| race(gpu, Grid::new(1, 64), out))))
    else {
        return;
    };
    assert_eq!(
        (finding.kind, line, finding.related[0].place.line),
        (FindingKind::Race, marked("read"), marked("write"))
    );
    assert!(finding.message.contains("`latest`") && finding.thread.unwrap().kernel == "race");
}

#[test]
fn the_emulator_finds_a_race_between_blocks_at_its_rust_lines() {
    let Some((finding, line)) =
        found(|gpu| drop(written(gpu, 2, |out| race_of_blocks(gpu, Grid::new(2, 1), out))))
    else {
        return;
    };
    assert_eq!(
        (finding.kind, line, finding.related[0].place.line),
        (FindingKind::Race, marked("second block"), marked("first block"))
    );
    assert!(finding.message.contains("another block's write"), "{finding:?}");
}

#[test]
fn the_emulator_finds_a_read_of_unwritten_shared_memory() {
    let Some((finding, line)) =
        found(|gpu| drop(written(gpu, 1, |out| read_unwritten(gpu, Grid::new(1, 1), out))))
    else {
        return;
    };
    assert_eq!((finding.kind, line), (FindingKind::UninitializedRead, marked("unwritten")));
}

#[test]
fn a_deadlock_is_an_error_on_the_cpu_and_a_finding_on_the_emulator() {
    let error = deadlock(&Gpu::cpu(), Grid::new(2, 64)).unwrap_err().to_string();
    assert!(
        error.contains("63 wait at a barrier, 0 at a voting barrier and 1 in warp operations"),
        "{error}"
    );
    // The kernel is launched only on the emulator, because a real GPU would hang.
    let launch = |gpu: &Gpu| {
        assert!(!gpu.name().unwrap().contains("emulat") || deadlock(gpu, Grid::new(1, 64)).is_err())
    };
    let Some((finding, line)) = found(launch) else { return };
    assert_eq!((finding.kind, line), (FindingKind::NoProgress, marked("deadlock")));
}

#[test]
fn every_back_end_refuses_the_same_launches() {
    on_device(|device| {
        for (gpu, other) in [(device, &Gpu::cpu()), (&Gpu::cpu(), device)] {
            let mut values = gpu.zeros(1).unwrap();
            for (grid, cause) in [
                (Grid::new(1, 0), "from 1 to 1024"),
                (Grid::new_3d([1; 3], [u32::MAX; 3]), "from 1 to 1024"),
                (Grid::new_3d([1; 3], [1, 1, 65]), "up to 64 along z"),
                (Grid::new(usize::MAX, 1), "fewer than 2^31"),
                (Grid::new_2d([1, 1 << 16], [1, 1]), "2^16 along y"),
                (Grid::new(1, 1).with_shared::<u64>(usize::MAX), "no GPU has more"),
            ] {
                let error = reverse_blocks(gpu, grid, &mut values).unwrap_err().to_string();
                assert!(error.contains(cause), "{error}");
            }
            reverse_blocks(gpu, Grid::covering_3d([5, 0, 5]), &mut values).unwrap();
            let error = reverse_blocks(other, Grid::new(1, 1), &mut values).unwrap_err();
            assert!(error.to_string().contains("upload it to this one"), "{error}");
            let (from, mut to) = (gpu.zeros(1).unwrap(), gpu.zeros(1).unwrap());
            let error = transpose::<8>(gpu, Grid::new(1, 65), &from, [1, 1], &mut to).unwrap_err();
            assert!(error.to_string().contains("from 1 to 64"), "{error}");
        }
    });
}
