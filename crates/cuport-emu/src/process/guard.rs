//! Guards: page protections that make a host access raise `SIGSEGV`, so that the emulator can check it.
//!
//! A guarded page may also hold bytes that the host is allowed to use. An access to those bytes, or any
//! access by the emulator itself, opens the page until the next CUDA call ends.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

use rangemap::{RangeMap, RangeSet};

/// Linux lets a process have about 65,000 mappings, and each guarded range makes up to two.
const MOST_RANGES: usize = 4096;

/// What the host may do with a page, from the most to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Open,
    Readable,
    Closed,
    /// Closed, and not opened by a wait for the device.
    Sealed,
}

#[derive(Default)]
struct Guards {
    /// The level that each guarded page is meant to have.
    wanted: RangeMap<u64, Level>,
    /// The pages whose actual protection may differ from `wanted`, until `apply` runs.
    stale: RangeSet<u64>,
    /// The pages that are or have been guarded, since a signal may arrive after its guard has been
    /// cleared.
    known: RangeSet<u64>,
}

static GUARDS: LazyLock<Mutex<Guards>> = LazyLock::new(Mutex::default);
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

fn guards() -> MutexGuard<'static, Guards> {
    GUARDS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn page_size() -> u64 {
    // SAFETY: it has no preconditions.
    unsafe { libc::getauxval(libc::AT_PAGESZ) }
}

/// The pages that hold any of `bytes`.
pub(crate) fn pages_around(bytes: &Range<u64>) -> Range<u64> {
    bytes.start / page_size() * page_size()..bytes.end.next_multiple_of(page_size())
}

/// The pages that hold nothing but `bytes`.
pub(crate) fn pages_within(bytes: &Range<u64>) -> Range<u64> {
    bytes.start.next_multiple_of(page_size())..bytes.end / page_size() * page_size()
}

fn protect(pages: &Range<u64>, level: Level) {
    let access = match level {
        Level::Open => libc::PROT_READ | libc::PROT_WRITE,
        Level::Readable => libc::PROT_READ,
        Level::Closed | Level::Sealed => libc::PROT_NONE,
    };
    // SAFETY: these pages hold the program's data, and the handler opens each that it then uses.
    unsafe { libc::mprotect(pages.start as *mut _, (pages.end - pages.start) as usize, access) };
}

/// Guards `pages` at `level`, unless they have a stricter guard. It takes effect when the call in
/// progress ends.
pub(crate) fn add(pages: Range<u64>, level: Level) {
    let Guards { wanted, stale, known } = &mut *guards();
    if pages.is_empty() || wanted.len() >= MOST_RANGES {
        return;
    }
    IS_IN_USE.store(true, Ordering::Relaxed);
    let stricter = wanted.overlapping(&pages).filter(|(_, other)| **other > level);
    let stricter = Vec::from_iter(stricter.map(|(range, level)| (range.clone(), *level)));
    wanted.insert(pages.clone(), level);
    wanted.extend(stricter);
    stale.insert(pages.clone());
    known.insert(pages);
}

/// Gives up all guards but the sealed ones.
pub(crate) fn clear() {
    let Guards { wanted, stale, .. } = &mut *guards();
    for (pages, level) in std::mem::take(wanted) {
        if level == Level::Sealed { wanted.insert(pages, level) } else { stale.insert(pages) }
    }
}

/// Opens `pages` at once and for good.
pub(crate) fn remove(pages: Range<u64>) {
    let Guards { wanted, stale, known } = &mut *guards();
    if !pages.is_empty() && known.overlaps(&pages) {
        protect(&pages, Level::Open);
        wanted.remove(pages.clone());
        stale.remove(pages.clone());
        known.remove(pages);
    }
}

/// Gives each stale page the protection that it is meant to have.
pub(crate) fn apply() {
    if !IS_IN_USE.load(Ordering::Relaxed) {
        return;
    }
    let Guards { wanted, stale, .. } = &mut *guards();
    for pages in std::mem::take(stale) {
        protect(&pages, Level::Open);
        // If the program has installed its own `SIGSEGV` handler, the pages stay open, since that
        // handler would take the signal for a crash.
        for (part, &level) in wanted.overlapping(&pages).filter(|_| is_ours()) {
            protect(&(part.start.max(pages.start)..part.end.min(pages.end)), level);
        }
    }
}

pub(crate) fn covers(bytes: &Range<u64>) -> bool {
    IS_IN_USE.load(Ordering::Relaxed) && !bytes.is_empty() && guards().known.overlaps(bytes)
}

/// Lowers the guard on the page at `address`.
pub(crate) fn lower(address: u64, level: Level) {
    let page = pages_around(&(address..address + 1));
    let Guards { wanted, stale, .. } = &mut *guards();
    protect(&page, wanted.get(&address).map_or(Level::Open, |&wanted| wanted.min(level)));
    stale.insert(page);
}

/// Opens all the guarded pages around `address`, which spares the emulator a signal for each.
pub(crate) fn open_around(address: u64) {
    let Guards { stale, known, .. } = &mut *guards();
    if let Some(pages) = known.get(&address) {
        protect(pages, Level::Open);
        stale.insert(pages.clone());
    }
}

/// The address of the emulator's handler of `SIGSEGV`, once that is installed.
pub(crate) static HANDLER: std::sync::OnceLock<usize> = std::sync::OnceLock::new();

/// Whether the handler is installed, and the program has not replaced it.
pub(crate) fn is_ours() -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and this only asks.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGSEGV, ptr::null(), &mut action);
        action.sa_sigaction == HANDLER.get().copied().unwrap_or(usize::MAX)
    }
}
