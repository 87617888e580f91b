//! Panics and printing.
//!
//! A thread that panics ends without a trap, which would end CUDA for the whole process. The others
//! go on: barriers do not wait for it, and loops that do are ended by [`poll`](super::poll).

use core::arch::asm;
use core::hint::black_box;
use core::panic::{Location, PanicInfo};

use super::GlobalMemory;
use super::lanes::place;
use crate::machine::{Memory, Place, Update};
use crate::mailbox::{MOST_PRINTED, Mailbox, State};
use crate::show::{Format, Show, Writer};

#[unsafe(export_name = "cuport_state")]
static mut STATE: State = State { failed: 0, printed: 0, mailbox: 0 };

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

/// Ends this thread unless it is the first to panic. Then it writes all but the message.
#[inline(never)]
fn claim(location: &Location<'_>) {
    let mailbox = mailbox();
    // SAFETY: the swap lets one thread at the mailbox, which the host reads once it is full.
    unsafe {
        if update(&raw mut STATE.failed, Update::Swap, 1) != 0 {
            asm!("exit;", options(noreturn, nostack));
        }
        let mut file = writer(&raw mut (*mailbox).file);
        file.text(location.file());
        (*mailbox).file_bytes = location.file().len() as u64;
        (*mailbox).line = location.line();
        ((*mailbox).block, (*mailbox).thread) = (place(Place::Block), place(Place::Thread));
    }
}

/// The emulator ends the whole launch at a call of this.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn cuport_abandon() -> ! {
    // SAFETY: a thread may end at any point, since nothing depends on what it would have done.
    unsafe { asm!("exit;", options(noreturn, nostack)) }
}

/// Panics with the message that `write` writes.
#[inline(always)]
pub fn panic_with(location: &Location<'_>, write: impl FnOnce(&mut Writer)) -> ! {
    #[inline(never)]
    #[cold]
    fn deliver(end: usize) -> ! {
        let mailbox = mailbox();
        // SAFETY: this thread has claimed it.
        unsafe {
            (*mailbox).message_bytes = (end - (&raw const (*mailbox).message).addr()) as u64;
            asm!("fence.sc.sys;", options(nostack));
            (&raw mut (*mailbox).is_full).write_volatile(1);
        }
        cuport_abandon()
    }

    claim(location);
    // SAFETY: this only computes an address within the mailbox.
    let mut message = writer(unsafe { &raw mut (*mailbox()).message });
    write(&mut message);
    deliver(message.at)
}

/// Prints what `write` writes, in one piece. It is called twice: first to measure.
#[inline(always)]
pub fn print(write: impl Fn(&mut Writer)) {
    let mut counter = Writer { at: 0, end: 0 };
    write(&mut counter);
    // SAFETY: it is a field of the state.
    let start = unsafe { update(&raw mut STATE.printed, Update::Add, counter.at as u64) } as usize;
    let buffer = writer(&raw mut PRINTED);
    let at = buffer.at + start.min(MOST_PRINTED);
    write(&mut Writer { at, end: buffer.end.min(at + counter.at) });
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    // SAFETY: it is a comment. It keeps LLVM from taking the message's values out of the functions
    // that `cuport-build` replaces with those below.
    unsafe { asm!("// {}", in(reg64) info, options(nostack)) };
    let message = info.message().as_str();
    let message =
        message.unwrap_or("a check in Rust's core library failed; the CPU back end says which");
    panic_with(info.location().unwrap_or(Location::caller()), |to| to.text(message))
}

// `core` formats the messages of its commonest panics. `cuport-build` turns calls of those functions
// into calls of these, which have the same parameters.

#[unsafe(no_mangle)]
extern "C" fn cuport_panic_bounds_check(index: usize, length: usize, at: &Location<'_>) -> ! {
    panic_with(at, |to| {
        to.text("index out of bounds: the len is ");
        length.cuport_show(to, Format::PLAIN);
        to.text(" but the index is ");
        index.cuport_show(to, Format::PLAIN);
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuport_slice_index_fail(
    start: usize,
    end: usize,
    length: usize,
    at: &Location<'_>,
) -> ! {
    let range = " out of range for slice of length ";
    let (before, first, between, second) = match () {
        () if start > length => ("range start index ", start, range, length),
        () if end <= length && start > end => {
            ("slice index starts at ", start, " but ends at ", end)
        }
        () => ("range end index ", end, range, length),
    };
    panic_with(at, |to| {
        to.text(before);
        first.cuport_show(to, Format::PLAIN);
        to.text(between);
        second.cuport_show(to, Format::PLAIN);
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuport_expect_failed(text: *const u8, length: usize, at: &Location<'_>) -> ! {
    // SAFETY: these are the two halves of a `&str`.
    let text = unsafe { str::from_utf8_unchecked(core::slice::from_raw_parts(text, length)) };
    panic_with(at, |to| to.text(text))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuport_unwrap_failed(
    text: *const u8,
    length: usize,
    _error: usize,
    _its_type: usize,
    at: &Location<'_>,
) -> ! {
    // SAFETY: the caller's promise.
    unsafe { cuport_expect_failed(text, length, at) }
}

/// Calls each of those functions of `core` twice, with values that LLVM cannot know, so that it
/// leaves their parameters as they are. No kernel calls this.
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

/// Comparing slices calls this, which nothing else defines on a GPU.
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(a: *const u8, b: *const u8, length: usize) -> i32 {
    // SAFETY: both have `length` bytes. Volatile reads keep LLVM from making this a call of itself.
    let byte =
        |start: *const u8, index: usize| i32::from(unsafe { start.add(index).read_volatile() });
    (0..length).map(|index| byte(a, index) - byte(b, index)).find(|&gap| gap != 0).unwrap_or(0)
}
