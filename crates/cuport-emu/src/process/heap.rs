//! Intercepts the C allocator, which C++'s `new` also uses, to learn the sizes of the program's
//! buffers.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::next::call_next;

/// The size of each block, by its address.
static BLOCKS: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());
static IS_WATCHED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Whether this thread's calls go unrecorded. It is set while the thread uses `BLOCKS`, because
    /// the table allocates too.
    static IS_IGNORED: Cell<bool> = const { Cell::new(false) };
}

/// Starts recording heap blocks. This waits for the first CUDA call, so that processes which make none,
/// such as `make`, do not pay for it.
pub(crate) fn watch() {
    IS_WATCHED.store(true, Ordering::Relaxed);
}

/// Stops recording in the child of a `fork`. Another thread may have held the lock on `BLOCKS`, and
/// that thread does not exist in the child.
pub(crate) fn stop() {
    IS_WATCHED.store(false, Ordering::Relaxed);
}

/// For a thread that never handles the program's buffers. Otherwise each of its `free` calls would
/// wait for the lock on `BLOCKS`.
pub(super) fn ignore_this_thread() {
    IS_IGNORED.set(true);
}

fn with_blocks<T>(work: impl FnOnce(&mut BTreeMap<u64, u64>) -> Option<T>) -> Option<T> {
    if !IS_WATCHED.load(Ordering::Relaxed) || IS_IGNORED.replace(true) {
        return None;
    }
    let result = work(&mut BLOCKS.lock().unwrap_or_else(PoisonError::into_inner));
    IS_IGNORED.set(false);
    result
}

/// The address and the size of the block that `address` is in or at the end of.
pub(crate) fn block_at(address: u64) -> Option<(u64, u64)> {
    let below = with_blocks(|blocks| {
        blocks.range(..=address).next_back().map(|(&start, &size)| (start, size))
    });
    below.filter(|(start, size)| address - start <= *size)
}

pub(crate) fn blocks() -> Vec<Range<u64>> {
    with_blocks(|blocks| Some(blocks.iter().map(|(&start, &size)| start..start + size).collect()))
        .unwrap_or_default()
}

fn noted(address: u64, size: u64) -> u64 {
    if address != 0 && !super::is_inside() {
        with_blocks(|blocks| blocks.insert(address, size));
    }
    address
}

#[unsafe(no_mangle)]
extern "C" fn malloc(size: u64) -> u64 {
    noted(call_next!(malloc(size: u64) -> u64), size)
}

#[unsafe(no_mangle)]
extern "C" fn calloc(count: u64, size: u64) -> u64 {
    // Before glibc 2.34, `dlsym` calls `calloc` while it looks up the real `calloc`. It copes with a
    // null result, so the nested call returns null.
    thread_local! {
        static IS_NESTED: Cell<bool> = const { Cell::new(false) };
    }
    if IS_NESTED.replace(true) {
        return 0;
    }
    let address = call_next!(calloc(count: u64, size: u64) -> u64);
    IS_NESTED.set(false);
    noted(address, count.saturating_mul(size))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(old: u64, size: u64) -> u64 {
    with_blocks(|blocks| blocks.remove(&old));
    noted(call_next!(realloc(old: u64, size: u64) -> u64), size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(address: u64) {
    with_blocks(|blocks| blocks.remove(&address));
    call_next!(free(address: u64) -> ())
}
