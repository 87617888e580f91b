//! Puts a kernel into a loop over a block's threads, so that the two are compiled together.
#![allow(unsafe_code)]

use std::sync::LazyLock;

use cuport_kernel::__private::kernel::Threads;
use cuport_kernel::Thread;

static IS_WIDE: LazyLock<bool> = LazyLock::new(|| {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
});

/// Calls `work`, with AVX2 and fused multiply-adds if the CPU has them. The results are the same without, and a debug build
/// saves the time to compile it twice.
#[inline(always)]
fn widest(work: impl FnOnce()) {
    #[target_feature(enable = "avx2,fma,bmi2,popcnt")]
    fn wide(work: impl FnOnce()) {
        work();
    }
    // SAFETY: the CPU has the features that `wide` enables.
    if cfg!(not(debug_assertions)) && *IS_WIDE { unsafe { wide(work) } } else { work() }
}

/// The bound makes the closure accept a `Thread` of any lifetime, so the closure cannot keep the thread or any
/// reference that borrows from it.
#[inline(always)]
pub fn each_thread(body: impl Fn(Thread<'_>) + Sync + Copy) -> impl Fn(&Threads<'_>) + Sync {
    // The arguments stay in registers only if they are copied.
    move |threads| {
        widest(
            #[inline(always)]
            || threads.run(&{ body }),
        )
    }
}

/// As `each_thread`, where `start` makes each thread's future.
///
/// # Safety
///
/// `start` would accept a `Thread` of any lifetime.
#[inline(always)]
pub unsafe fn each_task<'t, F: Future<Output = ()>>(
    start: impl Fn(Thread<'t>) -> F + Sync,
) -> impl Fn(&Threads<'_>) + Sync {
    move |threads| {
        widest(
            #[inline(always)]
            || {
                // SAFETY: the caller's promise. Only a `Block` calls this, and always the same closure.
                unsafe { threads.run_tasks(&start) }
            },
        )
    }
}
