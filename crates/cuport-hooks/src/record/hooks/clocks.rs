//! Replaces libc's clocks when the matrix case sets a clock. CUDA's own libraries still get the real
//! clocks, which they need for their time-outs.

use std::arch::naked_asm;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::record::SETTINGS;
use crate::record::process::{self, Host};

const MILLION: u64 = 1_000_000;

static READINGS: AtomicU64 = AtomicU64::new(0);

#[derive(PartialEq)]
enum ClockKind {
    Calendar,
    /// The time that the process has used.
    Processor,
    Monotonic,
}

/// The time in microseconds to show to the code at `caller`, or `None` if that code gets the real
/// clock.
fn reading(kind: ClockKind, caller: usize) -> Option<u64> {
    let clock = SETTINGS.clock.filter(|clock| {
        (clock.is_total || kind != ClockKind::Monotonic) && !process::is_in_cuda(caller)
    })?;
    let passed = clock.step * READINGS.fetch_add(1, Ordering::Relaxed);
    // Programs also seed random numbers from the processor and monotonic clocks, so those depend on
    // `clock.start` too.
    Some(
        passed
            + if kind == ClockKind::Calendar {
                clock.start
            } else {
                clock.start % (1000 * MILLION)
            },
    )
}

/// Overwrites a `timeval`, or a `timespec` if `scale` is 1000.
fn show(place: u64, reading: Option<u64>, scale: u64) {
    if let Some(time) = reading.filter(|_| place != 0) {
        Host(place)
            .write([time / MILLION, time % MILLION * scale].map(u64::to_ne_bytes).as_flattened());
    }
}

/// Exports clock functions of up to two arguments. Each calls libc's function first. The body gets the
/// arguments, libc's result and the caller's return address, which a naked wrapper reads from the
/// stack.
macro_rules! clocks {
    ($($name:ident($first:pat, $second:pat, $caller:ident) -> $real:ident $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        extern "C" fn $name() {
            extern "C" fn with_caller(first: u64, second: u64, $caller: usize) -> u64 {
                let $real = crate::forward::call_next!($name(first: u64, second: u64) -> u64);
                let ($first, $second) = (first, second);
                $body
            }
            naked_asm!("mov rdx, [rsp]", "jmp {}", sym with_caller)
        }
    )*};
}

clocks! {
    time(out, _, caller) -> real {
        let seconds = reading(ClockKind::Calendar, caller).map_or(real, |time| time / MILLION);
        if out != 0 {
            Host(out).write(&seconds.to_ne_bytes());
        }
        seconds
    }
    gettimeofday(out, _, caller) -> real {
        show(out, reading(ClockKind::Calendar, caller), 1);
        real
    }
    clock_gettime(which, out, caller) -> real {
        let kind = match which as i32 {
            libc::CLOCK_REALTIME | libc::CLOCK_REALTIME_COARSE => ClockKind::Calendar,
            libc::CLOCK_PROCESS_CPUTIME_ID | libc::CLOCK_THREAD_CPUTIME_ID => ClockKind::Processor,
            _ => ClockKind::Monotonic,
        };
        show(out, reading(kind, caller), 1000);
        real
    }
    clock(_, _, caller) -> real {
        reading(ClockKind::Processor, caller).unwrap_or(real)
    }
    getrusage(_, out, caller) -> real {
        show(out, reading(ClockKind::Processor, caller), 1);
        real
    }
    times(out, _, caller) -> real {
        let ticks = reading(ClockKind::Processor, caller).map(|time| time / (MILLION / 100));
        ticks.filter(|_| out != 0).inspect(|ticks| Host(out).write(&ticks.to_ne_bytes()));
        ticks.unwrap_or(real)
    }
}
