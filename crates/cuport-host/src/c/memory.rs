//! The host's memory that checked pointers lead into.
//!
//! An allocation lies in a block of cells. A freed block is kept for the next allocation of its size, and is
//! never given back, so a reference to a cell stays valid whatever the program frees.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet, VecDeque};
use std::ffi::CStr;
use std::ops::Index;

use cuport_device::Flat;
use cuport_kernel::__private::heap::{OFFSET, OFFSET_BITS};
use cuport_kernel::{Cursor, Local, Offset, Ptr, cast_cells};

use super::bytes::zeroed_cells;
use super::caller::Address;
use super::{Source, Target};

/// The first number of an allocation on the host. The device's are below it.
const FIRST: u64 = 1 << (63 - OFFSET_BITS);
/// The number of a freed allocation is given out again only after this many others, so that a pointer
/// that is used after `free` is noticed.
const QUARANTINE: usize = 1 << 16;

type Block = &'static [Local<u8>];

/// A checked pointer, with the cells from there to the end of its allocation. `near[i]` is `HEAP[pointer + i]` as long as
/// that allocation is not freed, and is faster.
pub struct Near<T: Flat> {
    cells: &'static [Local<T>],
    pointer: Ptr<T>,
}

impl<T: Flat, I: Offset> Index<I> for Near<T> {
    type Output = Local<T>;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &Local<T> {
        match self.cells.get(index.cuport_count() as usize) {
            Some(cell) => cell,
            None => far(self.pointer + index),
        }
    }
}

impl<T: Flat> std::fmt::Debug for Near<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.pointer.fmt(f)
    }
}

/// The cell at `pointer`, or the panic that says why there is none.
#[cold]
#[inline(never)]
#[track_caller]
fn far<T: Flat>(pointer: Ptr<T>) -> &'static Local<T> {
    let (cells, offset) = match found(pointer) {
        Some(cells) => (cells, pointer.address() & OFFSET),
        None => (callers(pointer.cast(), size_of::<T>()), 0),
    };
    Cursor::new(cells).part::<T>(offset).element()
}

#[derive(Default)]
struct Table {
    freed: VecDeque<usize>,
    /// The whole block of each allocation that has not been freed.
    blocks: Vec<Option<Block>>,
    /// The blocks that are not in use, by their size.
    spare: HashMap<usize, Vec<Block>>,
    literals: HashMap<&'static [u8], Ptr<i8>>,
    /// The allocations whose addresses a library's caller has. Their blocks go back to C's allocator.
    published: HashSet<usize>,
}

thread_local! {
    static TABLE: RefCell<Table> = RefCell::default();
    /// By their numbers. Each access through a pointer looks here, so this needs no borrow and no first use.
    static ALLOCATIONS: Cell<&'static [Cell<Block>]> = const { Cell::new(&[]) };
}

/// The place for the allocation with this index. The list doubles if it is too short.
fn slot(index: usize) -> &'static Cell<Block> {
    let old = ALLOCATIONS.get();
    if index >= old.len() {
        ALLOCATIONS.set(
            Vec::from_iter(old.iter().cloned().chain(vec![Cell::default(); index + 64])).leak(),
        );
    }
    &ALLOCATIONS.get()[index]
}

/// The cells of the allocation that `pointer` leads into, or none.
#[inline(always)]
fn cells_of<T>(pointer: Ptr<T>) -> Block {
    // Unlike `get`, this is always inlined.
    let all = ALLOCATIONS.try_with(Cell::get).unwrap_or_default();
    all.get(index(pointer)).map_or(&[], Cell::get)
}

/// The same, if there is such an allocation. It may have no cells.
#[inline]
fn found<T>(pointer: Ptr<T>) -> Option<Block> {
    Some(cells_of(pointer)).filter(|it| {
        !it.is_empty()
            || TABLE.with_borrow(|table| matches!(table.blocks.get(index(pointer)), Some(Some(_))))
    })
}

pub(crate) fn is_own<T>(pointer: Ptr<T>) -> bool {
    pointer.address() >> OFFSET_BITS >= FIRST
}

fn index<T>(pointer: Ptr<T>) -> usize {
    (pointer.address() >> OFFSET_BITS).wrapping_sub(FIRST) as usize
}

/// The whole allocation that `pointer` leads into.
#[inline]
#[track_caller]
fn allocation<T>(pointer: Ptr<T>) -> Block {
    match found(pointer) {
        Some(cells) => cells,
        None => stray(pointer.cast()),
    }
}

/// The bytes at `pointer`, which leads into no allocation, and so has to be an address of a library's caller.
#[cold]
#[track_caller]
fn callers(pointer: Ptr<u8>, count: usize) -> Block {
    let Some(address) = Address::of(pointer) else { stray(pointer) };
    address.cells(0, count)
}

#[cold]
#[track_caller]
fn stray(pointer: Ptr<u8>) -> ! {
    assert!(pointer.address() >> OFFSET_BITS != 0, "a null pointer is followed");
    assert!(
        index(pointer) >= TABLE.with_borrow(|table| table.blocks.len()),
        "a pointer leads into memory that has been freed"
    );
    panic!("a pointer leads into no allocation on the host; it may be the device's")
}

/// The bytes from `pointer` to the end of its allocation.
#[inline]
#[track_caller]
pub(super) fn cells<T>(pointer: Ptr<T>) -> Block {
    &allocation(pointer)[(pointer.address() & OFFSET) as usize..]
}

/// The type of [`HEAP`].
#[derive(Debug)]
pub struct HostHeap;

/// `HEAP[pointer]` is the cell that a checked pointer leads to. It panics if the pointer is null, freed,
/// not aligned or outside its allocation.
pub static HEAP: HostHeap = HostHeap;

impl HostHeap {
    /// The same as `&HEAP[pointer]`.
    #[inline(always)]
    #[track_caller]
    pub fn cell<T: Flat>(&self, pointer: Ptr<T>) -> &'static Local<T> {
        let start = (pointer.address() & OFFSET) as usize;
        match cells_of(pointer).get(start..start + size_of::<T>()).and_then(cast_cells) {
            Some([cell, ..]) => cell,
            _ => far(pointer),
        }
    }

    /// Looks up the allocation of `pointer` once, for the accesses of a loop.
    #[inline(always)]
    pub fn near<T: Flat>(&self, pointer: Ptr<T>) -> Near<T> {
        Near { cells: self.slice(pointer), pointer }
    }

    /// The cells from `pointer` to the end of its allocation. There are none if it leads into no allocation, since the
    /// slice need not be used.
    #[inline(always)]
    pub fn slice<T: Flat>(&self, pointer: Ptr<T>) -> &'static [Local<T>] {
        let rest = cells_of(pointer).get((pointer.address() & OFFSET) as usize..);
        rest.and_then(cast_cells).unwrap_or_default()
    }
}

impl<T: Flat> Index<Ptr<T>> for HostHeap {
    type Output = Local<T>;

    #[inline(always)]
    #[track_caller]
    fn index(&self, pointer: Ptr<T>) -> &Local<T> {
        self.cell(pointer)
    }
}

/// Returns null if there is no room. The memory starts as zeros.
pub fn malloc(bytes: u64) -> Ptr<u8> {
    let allocate = |table: &mut Table| {
        // There are eight sizes of block between two powers of two.
        let size = Some(bytes).filter(|&it| it <= OFFSET)? as usize;
        let room = size.max(1).next_multiple_of((size.next_power_of_two() / 16).max(16));
        let kept = table.spare.get_mut(&room).and_then(Vec::pop);
        let block = kept.or_else(|| zeroed_cells(room))?;
        let reused = (table.freed.len() > QUARANTINE).then(|| table.freed.pop_front()).flatten();
        let index = reused.or(Some(table.blocks.len()).filter(|&it| it < FIRST as usize))?;
        table.blocks.resize(table.blocks.len().max(index + 1), None);
        table.blocks[index] = Some(block);
        slot(index).set(&block[..size]);
        Some((Ptr::from_bits((FIRST + index as u64) << OFFSET_BITS), kept.is_some()))
    };
    let (pointer, is_used) = TABLE.with_borrow_mut(allocate).unwrap_or_default();
    if is_used {
        super::memset(pointer, 0, bytes);
    }
    pointer
}

pub fn calloc(count: u64, size: u64) -> Ptr<u8> {
    malloc(count.saturating_mul(size))
}

#[track_caller]
pub fn realloc<T>(old: Ptr<T>, bytes: u64) -> Ptr<u8> {
    if let Some(address) = Address::of(old) {
        return address.realloc(bytes);
    }
    let mut new = if bytes == 0 && !old.is_null() { Ptr::NULL } else { malloc(bytes) };
    if !new.is_null() || bytes == 0 {
        new.write(0, &old.bytes(old.size().min(bytes as usize)));
        free(old);
    }
    new
}

#[track_caller]
pub fn free<T>(pointer: Ptr<T>) {
    if let Some(address) = Address::of(pointer) {
        address.free();
    } else if !pointer.is_null() {
        allocation(pointer);
        assert!(pointer.address() & OFFSET == 0, "`free` needs the start of an allocation");
        TABLE.with_borrow_mut(|table| {
            if let Some(block) = table.blocks[index(pointer)].take() {
                slot(index(pointer)).take();
                match Address::of(address_of::<u8>(block))
                    .filter(|_| table.published.remove(&index(pointer)))
                {
                    Some(address) => address.free(),
                    None => table.spare.entry(block.len()).or_default().push(block),
                }
                table.freed.push_back(index(pointer));
            }
        });
    }
}

fn address_of<T>(cells: Block) -> Ptr<T> {
    Ptr::from_bits(cells.as_ptr().expose_provenance() as u64)
}

/// The plain address for a pointer into this memory. A block comes from Rust's allocator, which is C's `malloc`.
pub(crate) fn address_for_caller<T>(pointer: Ptr<T>) -> Option<Ptr<T>> {
    TABLE.with_borrow_mut(|table| {
        let block = (*table.blocks.get(index(pointer))?)?;
        table.published.insert(index(pointer));
        Some(address_of::<u8>(block).part(pointer.address() & OFFSET))
    })
}

/// A checked pointer to a string literal.
pub fn literal(text: &'static CStr) -> Ptr<i8> {
    literal_bytes(text.to_bytes())
}

/// As [`literal`], for one that has zeros in it.
pub fn literal_bytes(text: &'static [u8]) -> Ptr<i8> {
    TABLE.with_borrow(|table| table.literals.get(text).copied()).unwrap_or_else(|| {
        let pointer = super::strings::allocated(text);
        TABLE.with_borrow_mut(|table| table.literals.insert(text, pointer));
        pointer
    })
}

#[cfg(test)]
mod tests {
    use super::{HEAP, free, malloc};

    #[test]
    fn a_lookup_reaches_both_ways_from_its_pointer() {
        let start = malloc(32).cast::<i32>();
        let middle = HEAP.near(start + 3);
        (-3..5).for_each(|i| middle[i].set(i));
        assert_eq!(Vec::from_iter((0..8).map(|i| HEAP[start + i].get())), Vec::from_iter(-3..5));
    }

    #[test]
    #[should_panic = "the len is 8 but the index is 8"]
    fn a_lookup_ends_with_its_allocation() {
        HEAP.near(malloc(32).cast::<i32>() + 3)[5].get();
    }

    #[test]
    #[should_panic = "has been freed"]
    fn a_lookup_of_freed_memory_panics_at_its_first_use() {
        let start = malloc(32).cast::<i32>();
        free(start);
        HEAP.near(start)[0].get();
    }
}
