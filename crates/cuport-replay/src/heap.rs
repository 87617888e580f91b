//! Gives a port the original's memory with checked pointers in place of addresses, and takes it back.
//!
//! The emulator's addresses lie in a range of their own, so any aligned word in a live allocation's range
//! is taken for a pointer. That needs no types, and so also serves `void *` and derived classes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use cuport_data::{Code, Number};
use cuport_ptx::{Allocation, AllocationKind, Memory, Module, Site};

use crate::original::demangled;

// The layout of `cuport_kernel::Heap`.
const OFFSET_BITS: u32 = 38;
const OFFSET: u64 = (1 << OFFSET_BITS) - 1;
const STATE_BYTES: u64 = 512;
const ENTRY_BYTES: u64 = 16;
/// The room for what the kernel allocates, which is rounded up to powers of two.
const ROOM: u64 = 32 << 20;
/// An object points this far into its class's table of virtual functions.
const TABLE_START: u64 = 16;

/// Each aligned word of `bytes`, with its offset.
fn words(bytes: &[u8]) -> impl Iterator<Item = (u64, u64)> {
    (0..).step_by(8).zip(bytes.as_chunks::<8>().0.iter().map(|word| u64::from_le_bytes(*word)))
}

/// The live allocation that `word` points into, or just past.
pub(crate) fn target(memory: &Memory, word: u64) -> Option<&Allocation> {
    Memory::ADDRESSES.contains(&word).then(|| memory.live(word, 0))?
}

/// The bases of the allocations that `starts` lead to, through any number of pointers.
pub(crate) fn reachable(memory: &Memory, starts: impl Iterator<Item = u64>) -> BTreeSet<u64> {
    let (mut pending, mut found) = (Vec::from_iter(starts), BTreeSet::new());
    while let Some(word) = pending.pop() {
        if let Some(new) =
            target(memory, word).filter(|it| found.insert(it.base) && !it.is_untouched())
        {
            pending.extend(
                words(new.bytes()).map(|it| it.1).filter(|word| Memory::ADDRESSES.contains(word)),
            );
        }
    }
    found
}

pub(crate) fn pointers_in(bytes: &[u8]) -> impl Iterator<Item = u64> {
    words(bytes).map(|it| it.1)
}

/// The draft's number for each address of code that the original has.
pub(crate) fn numbered(codes: &[Code], module: &Module, memory: &Memory) -> HashMap<u64, u64> {
    let plain = |symbol: &str| {
        let name = demangled(symbol, cpp_demangle::DemangleOptions::new())
            .replace("(anonymous namespace)::", "")
            .replace(' ', "");
        name.strip_prefix("_INTERNAL")
            .and_then(|it| it.split_once("::"))
            .map_or(name.clone(), |it| it.1.into())
    };
    let name = |code: &Code| {
        if code.is_class { plain(&format!("vtable for {}", code.name)) } else { plain(&code.name) }
    };
    let known =
        HashMap::<String, u64>::from_iter(codes.iter().map(|code| (name(code), code.number)));
    let tables = memory.allocations().filter_map(|found| match &found.kind {
        AllocationKind::Variable(name) | AllocationKind::Constant(name) => {
            Some((&**name, found.base + TABLE_START))
        }
        _ => None,
    });
    let all = module.functions().chain(tables).filter(|_| !known.is_empty());
    all.filter_map(|(symbol, address)| Some((address, *known.get(&plain(symbol))?))).collect()
}

/// How one launch's memory looks to the port.
pub(crate) struct Translation {
    codes: HashMap<u64, u64>,
    /// The size and the number of each allocation in the heap, and where it starts there, by its base.
    allocations: BTreeMap<u64, [u64; 3]>,
    /// The addresses of the heap, which are none if the port takes no heap.
    pub(crate) heap: Range<u64>,
    /// The memory before the port's launch.
    pub(crate) start: Memory,
}

/// The bytes that an allocation has in a heap if a kernel has made it, so that a kernel can free it.
fn room(found: &Allocation) -> Option<u64> {
    (found.kind == AllocationKind::Heap).then(|| found.size.max(16).next_power_of_two())
}

fn put(memory: &mut Memory, address: u64, word: u64) {
    memory
        .overwrite(address, 8, Site::default())
        .into_iter()
        .for_each(|room| room.copy_from_slice(&word.to_le_bytes()));
}

fn unwritten(memory: &Memory, address: u64, size: u64) -> usize {
    let mut count = 0;
    if let Some(found) = memory.live(address, size) {
        let start = (address - found.base) as usize;
        found.each_unwritten(start..start + size as usize, &mut |gap| count += gap.len());
    }
    count
}

impl Translation {
    pub(crate) fn new(before: &Memory, codes: HashMap<u64, u64>, has_heap: bool) -> Option<Self> {
        let (mut allocations, mut end) = (BTreeMap::new(), STATE_BYTES);
        for (number, found) in (1..).zip(before.allocations()).filter(|_| has_heap) {
            allocations.insert(found.base, [found.size, number, end]);
            end = (end + room(found).unwrap_or(found.size)).next_multiple_of(256);
        }
        let mut own = Self { codes, allocations, heap: 0..0, start: before.excerpt(|_| true) };
        for found in before.allocations().filter(|it| !it.is_untouched()) {
            for (offset, word) in words(found.bytes()).filter(|it| it.1 >> 40 != 0) {
                let new = own.word(word);
                (new != word).then(|| put(&mut own.start, found.base + offset, new));
            }
        }
        if has_heap {
            let size = end + ROOM + ENTRY_BYTES * own.allocations.len() as u64;
            let base = own.start.allocate(size, AllocationKind::Device, Site::default())?;
            own.heap = base..base + size;
            own.start.overwrite(base, STATE_BYTES, Site::default());
            put(
                &mut own.start,
                base,
                (own.allocations.len() as u64) << OFFSET_BITS | (end - STATE_BYTES),
            );
            for (&from, &[size, number, at]) in &own.allocations {
                own.start.copy(base + at, from, size, Site::default());
                let class = before.live(from, 0).and_then(room).map_or(0, u64::ilog2);
                put(
                    &mut own.start,
                    own.heap.end - ENTRY_BYTES * number,
                    u64::from(class) << OFFSET_BITS | at,
                );
                put(&mut own.start, own.heap.end - ENTRY_BYTES * number + 8, size);
            }
        }
        Some(own)
    }

    /// What the port has in place of `word`.
    pub(crate) fn word(&self, word: u64) -> u64 {
        let found = self
            .allocations
            .range(..=word)
            .next_back()
            .filter(|(base, [size, ..])| word - **base <= *size);
        self.codes
            .get(&word)
            .copied()
            .or(found.map(|(base, [_, number, _])| number << OFFSET_BITS | (word - base)))
            .unwrap_or(word)
    }

    /// Translates the pointers in an argument's bytes.
    pub(crate) fn argument(&self, bytes: &mut [u8]) {
        bytes
            .as_chunks_mut::<8>()
            .0
            .iter_mut()
            .for_each(|word| *word = self.word(u64::from_le_bytes(*word)).to_le_bytes());
    }

    /// Where the byte at the original's `address` lies in the heap.
    pub(crate) fn in_heap(&self, address: u64) -> Option<u64> {
        self.allocations
            .range(..=address)
            .next_back()
            .map(|(base, [.., at])| self.heap.start + at + (address - base))
    }

    /// Gives `memory`, which the port has left, the form of `expected`, which the original has. Only a
    /// word that is a pointer or a code in that, or was one before, is taken for one.
    pub(crate) fn restore(&self, memory: &mut Memory, before: &Memory, expected: &Memory) {
        let mut bases = HashMap::<u64, u64>::from_iter(
            self.allocations.iter().map(|(&base, it)| (it[1], base)),
        );
        for (&base, &[size, _, at]) in &self.allocations {
            let inside = self.heap.start + at;
            if memory.read(inside, size) != self.start.read(inside, size)
                || unwritten(memory, inside, size) != unwritten(&self.start, inside, size)
            {
                memory.copy(base, inside, size, Site::default());
            }
        }
        let mut pending = Vec::from_iter(before.allocations().map(|it| it.base));
        let mut restored = memory.excerpt(|found| before.live(found.base, 0).is_some());
        while let Some(base) = pending.pop() {
            let old = |source: &Memory, offset: u64| {
                source.read(base + offset, 8).map_or(0, |bytes| Number::Unsigned(8).bits(bytes))
            };
            let own = restored
                .live(base, 0)
                .filter(|it| !it.is_untouched())
                .map_or(&[][..], Allocation::bytes);
            for (offset, word) in Vec::from_iter(words(own).filter(|it| it.1 >> 31 != 0)) {
                let [earlier, wanted] = [old(before, offset), old(expected, offset)];
                let same =
                    [wanted, earlier].into_iter().find(|&it| it != word && self.word(it) == word);
                let (number, Some(found)) = (
                    word >> OFFSET_BITS,
                    target(expected, wanted).filter(|_| same.is_none() && !self.heap.is_empty()),
                ) else {
                    same.into_iter().for_each(|address| put(&mut restored, base + offset, address));
                    continue;
                };
                // What the port has allocated takes the place of what the original has allocated.
                let entry = self
                    .heap
                    .end
                    .checked_sub(ENTRY_BYTES * number)
                    .and_then(|at| memory.read(at, ENTRY_BYTES));
                let [start, size] = [0, 8]
                    .map(|at| entry.map_or(0, |entry| Number::Unsigned(8).bits(&entry[at..])));
                if !bases.contains_key(&number)
                    && size == found.size
                    && restored.live(found.base, 0).is_none()
                {
                    let bytes =
                        memory.read(self.heap.start + (start & OFFSET), size).unwrap_or_default();
                    restored.insert(
                        found.base,
                        Box::new(bytes.to_vec()),
                        AllocationKind::Managed,
                        Site::default(),
                    );
                    bases.insert(number, found.base);
                    pending.push(found.base);
                }
                bases
                    .get(&number)
                    .into_iter()
                    .for_each(|own| put(&mut restored, base + offset, own + (word & OFFSET)));
            }
        }
        *memory = restored;
    }
}
