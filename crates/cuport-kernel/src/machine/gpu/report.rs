//! Panics and printing.
//!
//! A thread that panics exits rather than traps, because a trap would make CUDA unusable for the
//! whole process. The other threads go on. Barriers do not wait for the thread that has exited, and
//! [`poll`](super::poll) ends the threads that wait for it in a loop.

use core::arch::asm;
use core::fmt::{Arguments, Debug};
use core::hint::black_box;
use core::panic::{Location, PanicInfo};

use super::GlobalMemory;
use super::lanes::place;
use crate::machine::{Memory, Place, Update};
use crate::mailbox::{MOST_PRINTED, Mailbox, State};
use crate::show::Writer;

#[unsafe(export_name = "cuport_state")]
static mut STATE: State = State { failed: 0, printed: 0, mailbox: 0, sender: 0 };

#[unsafe(export_name = "cuport_printed")]
static mut PRINTED: [u8; MOST_PRINTED] = [0; _];

/// # Safety
///
/// `counter` is a field of `STATE`.
#[inline(always)]
unsafe fn update(counter: *mut u64, update: Update, operand: u64) -> u64 {
    // SAFETY: threads change the state only by atomic updates.
    unsafe { GlobalMemory::update::<u64>(counter.expose_provenance(), update, [operand; 2]) }
}

#[inline(always)]
fn mailbox() -> *mut Mailbox {
    // SAFETY: only the host writes this field, before any launch.
    unsafe { (&raw const STATE.mailbox).read_volatile() as *mut Mailbox }
}

#[inline(always)]
fn writer<const N: usize>(buffer: *mut [u8; N]) -> Writer {
    Writer { at: buffer.expose_provenance(), end: buffer.addr() + N }
}

/// Claims the mailbox for this thread's panic, or ends the thread if another has panicked first. It
/// writes the whole report except for the message, and returns the writer for the message.
#[inline(always)]
fn claim(location: &Location<'_>) -> Writer {
    let mailbox = mailbox();
    // SAFETY: the swap lets only one thread of the launch write to the mailbox, and an earlier launch
    // has ended. The host reads the mailbox only once `is_full` is set.
    unsafe {
        if update(&raw mut STATE.failed, Update::Swap, 1) != 0
            || (&raw const (*mailbox).is_full).read_volatile() != 0
        {
            asm!("exit;", options(noreturn, nostack));
        }
        (*mailbox).sender = (&raw const STATE.sender).read_volatile();
        (&raw mut (*mailbox).line).write_volatile(location.line());
        ((*mailbox).block, (*mailbox).thread) = (place(Place::Block), place(Place::Thread));
        (&raw mut (*mailbox).file_bytes).write_volatile(location.file().len() as u64);
        writer(&raw mut (*mailbox).file).text_in_place(location.file());
        writer(&raw mut (*mailbox).message)
    }
}

/// Marks the mailbox as full, and ends the thread. `message` is the writer that [`claim`] returned.
#[inline(always)]
fn deliver(message: Writer) -> ! {
    let mailbox = mailbox();
    // SAFETY: this thread has claimed the mailbox.
    unsafe {
        (*mailbox).message_bytes = (message.at - (&raw const (*mailbox).message).addr()) as u64;
        asm!("fence.sc.sys;", options(nostack));
        (&raw mut (*mailbox).is_full).write_volatile(1);
    }
    cuport_abandon()
}

/// Ends a thread that has reported its panic. The emulator knows this function by name, and ends
/// the whole launch when it is called.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn cuport_abandon() -> ! {
    // SAFETY: a thread may end at any point, since nothing depends on what it would have done.
    unsafe { asm!("exit;", options(noreturn, nostack)) }
}

/// Panics with the message that `write` writes.
#[inline(never)]
#[cold]
pub fn panic_with(location: &Location<'_>, write: impl FnOnce(&mut Writer)) -> ! {
    let mut message = claim(location);
    write(&mut message);
    deliver(message)
}

/// Panics with `text`. If `has_numbers` is set, the host puts `first` and `second` in place of the
/// two `{}` in the text.
///
/// Nearly every kernel can reach this function, and so needs at least as many registers as it does.
/// That is why it does so little.
#[inline(never)]
#[cold]
fn fail(location: &Location<'_>, text: &str, has_numbers: bool, first: usize, second: usize) -> ! {
    let mut message = claim(location);
    // SAFETY: this thread has claimed the mailbox.
    unsafe {
        (&raw mut (*mailbox()).numbers).write([has_numbers.into(), first as u64, second as u64])
    };
    message.text_in_place(text);
    deliver(message)
}

/// Prints what `write` writes, without other threads' output in between. `write` is called twice:
/// first to measure the output, and then to fill the space that is reserved for it.
#[inline(always)]
pub fn print(write: impl Fn(&mut Writer)) {
    let mut counter = Writer { at: 0, end: 0 };
    write(&mut counter);
    // SAFETY: `printed` is a field of `STATE`.
    let start = unsafe { update(&raw mut STATE.printed, Update::Add, counter.at as u64) } as usize;
    let buffer = writer(&raw mut PRINTED);
    let at = buffer.at + start.min(MOST_PRINTED);
    write(&mut Writer { at, end: buffer.end.min(at + counter.at) });
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    // SAFETY: the assembly is only a comment. It makes `info` look used. Otherwise LLVM would
    // remove the message's values from the parameters of the functions in `core` that
    // `cuport-build` replaces with those below.
    unsafe { asm!("// {}", in(reg64) info, options(nostack)) };
    cuport_expect_failed(
        info.message().as_str().unwrap_or(UNFORMATTED),
        info.location().unwrap_or(Location::caller()),
    )
}

const UNFORMATTED: &str = "a check in Rust's core library failed; the CPU back end says which";

// Each `cuport_NAME` below replaces the function `NAME` of `core`: `cuport-build` redirects the
// calls. The originals of the first four would format their messages with `core::fmt`.

#[unsafe(no_mangle)]
fn cuport_panic_bounds_check(index: usize, length: usize, at: &Location<'_>) -> ! {
    fail(at, "index out of bounds: the len is {} but the index is {}", true, length, index)
}

#[unsafe(no_mangle)]
fn cuport_slice_index_fail(start: usize, end: usize, length: usize, at: &Location<'_>) -> ! {
    if start > length {
        fail(at, "range start index {} out of range for slice of length {}", true, start, length)
    } else if end <= length && start > end {
        fail(at, "slice index starts at {} but ends at {}", true, start, end)
    }
    fail(at, "range end index {} out of range for slice of length {}", true, end, length)
}

#[unsafe(no_mangle)]
fn cuport_expect_failed(text: &str, at: &Location<'_>) -> ! {
    fail(at, text, false, 0, 0)
}

/// Replaces the `unwrap_failed` of `Result`. That of `Option` has a message that needs no formatting.
#[unsafe(no_mangle)]
fn cuport_unwrap_failed(text: &str, _error: &dyn Debug, at: &Location<'_>) -> ! {
    cuport_expect_failed(text, at)
}

#[unsafe(no_mangle)]
fn cuport_panic_fmt(message: Arguments<'_>, at: &Location<'_>) -> ! {
    cuport_expect_failed(message.as_str().unwrap_or(UNFORMATTED), at)
}

/// `cuport-build` calls this in place of a recursive call that would be one too deep.
#[unsafe(no_mangle)]
extern "C" fn cuport_too_deep() -> ! {
    cuport_expect_failed(
        "a recursion is deeper than the kernel's `max_depth`; raise that",
        Location::caller(),
    )
}

/// Keeps LLVM from changing the parameters of the functions in `core` that `cuport-build` replaces. It
/// calls each of the first four twice, with values that LLVM cannot know. No kernel calls this function.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn cuport_anchor() {
    macro_rules! each {
        () => {
            black_box(black_box(&[0_u8][..])[black_box(0)]);
            black_box(&black_box(&[0_u8][..])[black_box(0..0)]);
            black_box(black_box(Some(0_u8)).expect(black_box("")));
        };
    }
    each!();
    each!();
    black_box(black_box(Ok::<u8, ()>(0)).expect(black_box("")));
    black_box(black_box(Ok::<u8, u8>(0)).expect(black_box("")));
}

/// Comparing slices calls `memcmp`, which nothing else defines on a GPU.
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(a: *const u8, b: *const u8, length: usize) -> i32 {
    // SAFETY: `a` and `b` both have `length` bytes. The reads are volatile so that LLVM cannot turn
    // this loop into a call of `memcmp` itself.
    let byte =
        |start: *const u8, index: usize| i32::from(unsafe { start.add(index).read_volatile() });
    (0..length).map(|index| byte(a, index) - byte(b, index)).find(|&gap| gap != 0).unwrap_or(0)
}
