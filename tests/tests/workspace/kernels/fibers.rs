//! The threads of a block share one host thread on the CPU, and have stacks of a fixed size.

use std::process::Command;
use std::{env, thread};

use cuport_device::{Gpu, Grid};
use cuport_tests::kernels::fibers::*;

use super::written;

#[test]
fn a_thread_that_has_changed_a_thread_local_may_not_wait() {
    let gpu = Gpu::cpu();
    let launch = |how: u32| {
        let mut out = gpu.zeros(2)?;
        keep_in_thread_local(&gpu, Grid::new(1, 2), how, &mut gpu.upload(&0)?, &mut out)?;
        out.download()
    };
    for how in 0..3 {
        // Each launch gets a new host thread, since a refused one leaves the thread-local changed.
        let error = thread::scope(|scope| scope.spawn(|| launch(how)).join()).unwrap().unwrap_err();
        assert!(
            error.to_string().contains("`keep_in_thread_local` changes a thread-local"),
            "{error}"
        );
    }
    assert_eq!(launch(3).unwrap(), [100, 101]);
}

#[test]
fn barriers_with_and_without_a_stack_wait_for_each_other() {
    let gpu = &Gpu::cpu();
    for (live, when) in
        [70, 33, 1].into_iter().flat_map(|live| [0, 1, 3, 4].map(|when| (live, when)))
    {
        for who in [0, 1, 32, 69] {
            let found = written(gpu, 350, |out| {
                mixed_barriers(gpu, Grid::new(5, 70), live, when, who, out)
            });
            let expected = (0..350)
                .map(|i| if i % 70 < live { (i % 70 + 4) % live + i / 70 * 100 } else { 0 });
            assert_eq!(found, Vec::from_iter(expected), "{live} {when} {who}");
        }
    }
}

#[test]
fn a_warp_that_keeps_voting_lets_the_others_run() {
    let (gpu, grid) = (Gpu::cpu(), Grid::new(1, 96));
    let mut flag = gpu.upload(&0).unwrap();
    vote_until_set(&gpu, grid, &mut flag).unwrap();
    assert_eq!(flag.download().unwrap(), 1);
}

#[test]
fn a_panic_unwinds_the_threads_that_wait() {
    let (gpu, grid) = (Gpu::cpu(), Grid::new(1, 96));
    let mut dropped = gpu.upload(&0).unwrap();
    let error = fail_while_others_wait(&gpu, grid, &mut dropped).unwrap_err();
    assert!(error.to_string().contains("thread (40,0,0)"), "{error}");
    assert_eq!(dropped.download().unwrap(), 96);
}

#[test]
fn the_variables_that_fit_on_a_gpu_fit_on_the_cpu() {
    let gpu = &Gpu::cpu();
    let keys = gpu.upload_slice(&[59_999, 5, 59_999]).unwrap();
    assert_eq!(written(gpu, 2, |out| large_array(gpu, Grid::new(1, 2), &keys, out)), [2, 2]);
}

#[test]
fn an_overflow_of_the_stack_names_the_kernel() {
    if env::var_os("CUPORT_TEST_OVERFLOW").is_some() {
        let gpu = Gpu::cpu();
        let (keys, mut out) = (gpu.upload_slice(&[1]).unwrap(), gpu.upload(&0).unwrap());
        return larger_on_the_host(&gpu, Grid::new(4, 1), &keys, &mut out).unwrap();
    }
    let mut again = Command::new(env::current_exe().unwrap());
    again.args(["--exact", thread::current().name().unwrap()]).env("CUPORT_TEST_OVERFLOW", "1");
    let output = again.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains("the kernel `larger_on_the_host` has overflowed"), "{output:?}");
    assert_eq!(output.status.code(), Some(86));
}
