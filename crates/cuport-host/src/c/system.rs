//! The process, its clocks, its random numbers and `qsort`.

use std::cell::{Cell, RefCell};
use std::ffi::OsStr;
use std::io::IsTerminal;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant, SystemTime};
use std::{env, io, process, thread};

use cuport_kernel::Ptr;
use cuport_sample::{Rand, Rand48};

use super::strings::allocated;
use super::{File, HEAP, Source, Target, bytes_of, fflush, malloc};
use crate::{FAULT, cuda};

thread_local! {
    static ARGUMENTS: Cell<(i32, Ptr<Ptr<i8>>)> = const { Cell::new((0, Ptr::NULL)) };
    static START: Instant = Instant::now();
    static RAND: RefCell<Rand> = RefCell::default();
    static RAND48: RefCell<Rand48> = RefCell::default();
}

pub(crate) fn set_arguments(arguments: &[String]) {
    let name = env::args_os().next().unwrap_or_default();
    let all = malloc(8 * (arguments.len() as u64 + 2)).cast::<Ptr<i8>>();
    let words = [name.as_bytes()].into_iter().chain(arguments.iter().map(String::as_bytes));
    words.enumerate().for_each(|(index, word)| HEAP[all + index].set(allocated(word)));
    ARGUMENTS.set((arguments.len() as i32 + 1, all));
    elapsed();
}

/// The first argument of `main`.
pub fn argc() -> i32 {
    ARGUMENTS.get().0
}

/// The second argument of `main`.
pub fn argv() -> Ptr<Ptr<i8>> {
    ARGUMENTS.get().1
}

/// Writes what the files still hold. A failure is reported, since a result would be lost.
pub(crate) fn finish() {
    if fflush(File::default()) != 0 {
        super::perror(c"error: the output cannot be written");
        process::exit(125);
    }
}

pub fn exit(status: i32) -> ! {
    finish();
    if let Err(cause) = cuda::gpu().synchronize() {
        eprintln!("error: {cause}");
        process::exit(FAULT);
    }
    process::exit(status)
}

pub fn getenv(name: impl Source) -> Ptr<i8> {
    thread_local!(static KNOWN: RefCell<std::collections::HashMap<Vec<u8>, Ptr<i8>>> = RefCell::default());
    let value = |name: &Vec<u8>| {
        env::var_os(OsStr::from_bytes(name)).map_or(Ptr::NULL, |it| allocated(it.as_bytes()))
    };
    KNOWN.with_borrow_mut(|known| *known.entry(name.text()).or_insert_with_key(value))
}

pub fn isatty(descriptor: i32) -> bool {
    [io::stdin().is_terminal(), io::stdout().is_terminal(), io::stderr().is_terminal()]
        .get(descriptor as usize)
        == Some(&true)
}

pub fn usleep(microseconds: u64) -> i32 {
    thread::sleep(Duration::from_micros(microseconds));
    0
}

/// The time since the program's start, once its kernels have ended. The `Gpu` keeps the error of one.
pub(crate) fn elapsed() -> Duration {
    cuda::settle();
    START.with(Instant::elapsed)
}

fn now() -> Duration {
    cuda::settle();
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// It counts the time since the program's start, and not the processor's.
pub fn clock() -> i64 {
    elapsed().as_micros() as i64
}

pub fn time(mut to: impl Target) -> i64 {
    let seconds = now().as_secs() as i64;
    if !to.is_null() {
        to.write(0, &seconds.to_le_bytes());
    }
    seconds
}

pub fn gettimeofday(mut to: impl Target) -> i32 {
    let now = now();
    to.write(0, &bytes_of(&[now.as_secs(), now.subsec_micros().into()]));
    0
}

/// Each clock but `CLOCK_REALTIME` counts the time since the program's start.
pub fn clock_gettime(clock: i32, mut to: impl Target) -> i32 {
    let time = if clock == 0 { now() } else { elapsed() };
    to.write(0, &bytes_of(&[time.as_secs(), time.subsec_nanos().into()]));
    0
}

pub fn srand(seed: u32) {
    RAND.set(Rand::new(seed));
}

pub fn rand() -> i32 {
    RAND.with_borrow_mut(Rand::rand)
}

pub fn srand48(seed: i64) {
    RAND48.set(Rand48::new(seed));
}

pub fn drand48() -> f64 {
    RAND48.with_borrow_mut(Rand48::drand48)
}

pub fn lrand48() -> i64 {
    RAND48.with_borrow_mut(Rand48::lrand48)
}

/// A merge sort, which compares what glibc's does, and so gives its order even for a comparison that is no order.
fn merge_sort(all: &mut [Ptr<u8>], compare: &mut impl FnMut(Ptr<u8>, Ptr<u8>) -> i32) {
    if all.len() > 1 {
        let mut first = all[..all.len() / 2].to_vec();
        let mut second = all[all.len() / 2..].to_vec();
        [&mut first, &mut second].into_iter().for_each(|half| merge_sort(half, compare));
        let (mut first, mut second) = (first.into_iter().peekable(), second.into_iter().peekable());
        all.fill_with(|| {
            first
                .next_if(|&a| second.peek().is_none_or(|&b| compare(a, b) <= 0))
                .or_else(|| second.next())
                .unwrap_or_default()
        });
    }
}

#[track_caller]
pub fn qsort(
    mut start: Ptr<u8>,
    count: u64,
    size: u64,
    mut compare: impl FnMut(Ptr<u8>, Ptr<u8>) -> i32,
) {
    let mut all = Vec::from_iter((0..count).map(|index| start + index * size));
    merge_sort(&mut all, &mut compare);
    start.write(0, &Vec::from_iter(all.iter().flat_map(|it| it.bytes(size as usize))));
}
