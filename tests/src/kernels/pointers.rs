//! Checked pointers, allocation, recursion, and arrays that two parameters share.

use cuport_kernel::{Flat, Global, Heap, Ptr, Thread, kernel};

/// A link of a list.
#[derive(Debug, Clone, Copy, Flat)]
#[repr(C)]
pub struct Link {
    /// The link's number.
    pub value: u64,
    /// The rest of the list.
    pub next: Ptr<Link>,
}

/// Each thread makes a list of the numbers up to its own, and frees a scratch allocation for each link.
#[kernel]
pub fn make_lists(t: Thread, heap: Heap<'_>, heads: &[Global<Ptr<Link>>]) {
    let head = &heads[t.global_x()];
    for value in 1..=t.global_x() as u64 {
        let (scratch, link) = (heap.malloc(8).cast::<u64>(), heap.malloc(16).cast::<Link>());
        heap[scratch].set(value);
        heap[link].set(Link { value: heap[scratch].get(), next: head.get() });
        heap.free(scratch);
        head.set(link);
    }
}

fn total(heap: Heap<'_>, link: Ptr<Link>) -> u64 {
    if link.is_null() {
        0
    } else {
        (2 * total(heap, heap[link].next.get()) + heap[link].value.get()) % 1009
    }
}

/// Folds each list by recursion.
#[kernel(max_depth = 40)]
pub fn fold_lists(t: Thread, heap: Heap<'_>, heads: &[Ptr<Link>], out: &[Global<u64>]) {
    out[t.global_x()].set(total(heap, heads[t.global_x()]));
}

/// Doubles each element into the next.
#[kernel]
pub fn double_along(_: Thread, from: &[Global<i32>], to: &[Global<i32>]) {
    for index in 1..to.len() {
        to[index].set(2 * from[index - 1].get());
    }
}

/// Copies the first element.
#[kernel]
pub fn copy_first(_: Thread, from: &[i32], to: &[Global<i32>]) {
    to[0].set(from[0]);
}
