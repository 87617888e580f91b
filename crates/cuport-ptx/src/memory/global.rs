//! Global memory, kept as separate allocations.
//!
//! Their addresses are far apart, so that an overrun does not reach a neighbour. A freed allocation
//! is remembered and its address is not handed out again, so that a use after free is recognised.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::{DerefMut, Range};

use super::{Nan, Written};
use crate::{Image, Location, Sampler};

/// The least distance between allocations. It is not a round number, so that an overrun by a
/// typical stride is unlikely to land in another allocation.
const GAP: u64 = 0x12_3000;
const PAGE: u64 = 4096;
/// How many freed allocations are remembered, for telling a use after free from a wild pointer.
const MOST_FREED: usize = 1 << 17;
const MOST_COPIES: usize = 8;
const TICK: u64 = 256;

/// The host's handle for a place in the program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Site(pub u32);

/// The contents of an allocation.
pub type Bytes = Box<dyn DerefMut<Target = [u8]> + Send + Sync>;

/// Where an allocation came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AllocationKind {
    /// `cudaMalloc` and its like.
    Device,
    /// `malloc` in a kernel.
    Heap,
    /// A `__device__` variable, by its mangled name.
    Variable(String),
    /// A `__constant__` variable, by its mangled name.
    Constant(String),
    /// Managed memory, which the host may use too.
    Managed,
    /// Page-locked host memory, which the device may use too.
    Pinned,
    /// The program's own memory, registered for the device's use.
    Registered,
}

impl AllocationKind {
    /// Whether the host may read and write it directly.
    pub fn is_host_visible(&self) -> bool {
        matches!(self, Self::Managed | Self::Pinned | Self::Registered)
    }
}

/// A piece of global memory, live or freed.
pub struct Allocation {
    /// Its first address.
    pub base: u64,
    /// Its length.
    pub size: u64,
    /// Where it came from.
    pub kind: AllocationKind,
    /// Where it was allocated.
    pub made: Site,
    /// Where it was freed.
    pub freed: Option<Site>,
    /// For a pitched allocation, the width of a row in bytes and the pitch.
    pub rows: Option<[u64; 2]>,
    pub(crate) bytes: Bytes,
    pub(crate) written: Written,
    /// Whether a kernel has branched on a value that it read from here. If so, a store to this
    /// allocation may end another thread's wait, and counts as progress.
    pub(crate) steers: bool,
    /// The addresses of the inner arrays that `Memory::divide` has declared, in ascending order. If
    /// there are any, a C++ kernel may touch only them.
    pub(crate) arrays: Vec<Range<u64>>,
    /// The latest sites that copied into it, each with the range of offsets that it covered.
    copies: Vec<(Site, Range<u64>)>,
}

impl Allocation {
    /// Its contents, which are gone once it is freed.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether nothing has been written to it.
    pub fn is_untouched(&self) -> bool {
        !self.written.is_complete() && self.written.is_untouched()
    }

    /// Calls `visit` with each stretch of `offsets` that nothing has written.
    pub fn each_unwritten(&self, offsets: Range<usize>, visit: &mut dyn FnMut(Range<usize>)) {
        match self.written.count(offsets.clone()) {
            count if count == offsets.len() => {}
            0 => visit(offsets),
            _ => {
                let middle = offsets.start.midpoint(offsets.end);
                self.each_unwritten(offsets.start..middle, visit);
                self.each_unwritten(middle..offsets.end, visit);
            }
        }
    }

    /// Whether `size` bytes at `address` lie inside it.
    pub fn holds(&self, address: u64, size: u64) -> bool {
        address
            .checked_sub(self.base)
            .and_then(|offset| offset.checked_add(size))
            .is_some_and(|end| end <= self.size)
    }

    /// How many bytes `address` lies outside the allocation. It is 0 inside and just past the end.
    pub fn distance(&self, address: u64) -> u64 {
        self.base.saturating_sub(address).max(address.saturating_sub(self.base + self.size))
    }

    /// The addresses of the inner array that is nearest to `address`, if it has inner arrays.
    pub fn array_near(&self, address: u64) -> Option<Range<u64>> {
        let next = self.arrays.partition_point(|array| array.start <= address);
        let neighbours = self.arrays[next.saturating_sub(1)..].iter().take(2);
        neighbours
            .min_by_key(|array| {
                array.start.saturating_sub(address).max(address.saturating_sub(array.end))
            })
            .cloned()
    }

    fn note_copy(&mut self, range: &Range<usize>, site: Site) {
        let mut span = range.start as u64..range.end as u64;
        if let Some(index) = self.copies.iter().position(|(earlier, _)| *earlier == site) {
            let (_, earlier) = self.copies.remove(index);
            span = span.start.min(earlier.start)..span.end.max(earlier.end);
        } else if self.copies.len() == MOST_COPIES {
            self.copies.remove(0);
        }
        self.copies.push((site, span));
    }

    /// The site that last copied to the byte at `offset`, if it is still remembered.
    pub fn copied_at(&self, offset: u64) -> Option<Site> {
        self.copies.iter().rev().find(|(_, span)| span.contains(&offset)).map(|&(site, _)| site)
    }
}

/// The global memory of one device.
pub struct Memory {
    slots: Vec<Allocation>,
    spare: Vec<u32>,
    by_base: BTreeMap<u64, u32>,
    freed: VecDeque<u32>,
    next: u64,
    capacity: u64,
    used: u64,
    /// Texture and surface objects, by their handles.
    pub textures: HashMap<u64, (Image, Sampler)>,
    /// The address that `watch` was given, and the source lines of the last store to it.
    pub watched: Option<(u64, Vec<Location>)>,
    /// For each allocation to which a kernel has stored a NaN of known birth, that NaN.
    pub(crate) nans: BTreeMap<u64, Nan>,
    /// Whether NaNs are no longer followed.
    pub ignores_nans: bool,
    pub(crate) heap_used: u64,
    /// The value that `clock()` returned last.
    pub clock: u64,
    /// How far `clock()` moves between two readings.
    pub tick: u64,
}

impl Memory {
    /// The addresses that allocations get. The host must keep its own memory out of them.
    pub const ADDRESSES: Range<u64> = 0x2000_0000_0000..0x4000_0000_0000;

    /// An empty memory that can hold `capacity` bytes.
    pub fn new(capacity: u64) -> Self {
        // The low 32 bits are not zero, so that a pointer cut to 32 bits is not taken for null.
        let next = Self::ADDRESSES.start + 0x1_4560_0000;
        Self {
            slots: Vec::new(),
            spare: Vec::new(),
            by_base: BTreeMap::new(),
            freed: VecDeque::new(),
            next,
            capacity,
            used: 0,
            textures: HashMap::new(),
            watched: None,
            nans: BTreeMap::new(),
            ignores_nans: false,
            heap_used: 0,
            clock: 0,
            tick: TICK,
        }
    }

    /// A new `Memory` with a copy of each live allocation that `wanted` accepts, at the same
    /// address.
    pub fn excerpt(&self, wanted: impl Fn(&Allocation) -> bool) -> Self {
        let (textures, next, clock) = (self.textures.clone(), self.next, self.clock);
        let mut copy = Self { textures, next, clock, ignores_nans: true, ..Self::new(u64::MAX) };
        for found in self.allocations().filter(|found| found.freed.is_none() && wanted(found)) {
            // An unwritten allocation is all zeros. Copying it would make the system map its pages.
            let bytes = if found.is_untouched() {
                vec![0; found.bytes.len()]
            } else {
                found.bytes.to_vec()
            };
            copy.insert(found.base, Box::new(bytes), found.kind.clone(), found.made);
            copy.slots.last_mut().into_iter().for_each(|own| own.written = found.written.clone());
        }
        copy
    }

    /// Makes the next launch record in `watched` where it last stores to `address`.
    pub fn watch(&mut self, address: u64) {
        self.watched = Some((address, Vec::new()));
        // Stores to an allocation that `steers` take the general path, which checks `watched`.
        self.live_mut(address, 1).into_iter().for_each(|found| found.steers = true);
    }

    /// The free bytes and the total bytes.
    pub fn room(&self) -> (u64, u64) {
        (self.capacity.saturating_sub(self.used), self.capacity)
    }

    /// A page-aligned address for `size` bytes, if there is room.
    pub fn reserve(&mut self, size: u64) -> Option<u64> {
        if size > self.room().0 {
            return None;
        }
        let span = (size + size.min(1 << 26) + GAP).next_multiple_of(PAGE);
        // The addresses wrap around only after tens of millions of allocations. From then on, those
        // of live and remembered allocations have to be skipped.
        let mut laps = 0;
        while laps < 2 {
            if self.next + span > Self::ADDRESSES.end {
                (self.next, laps) = (Self::ADDRESSES.start + GAP, laps + 1);
            }
            let base = self.next;
            match self.below(base + span).filter(|taken| taken.base + taken.size + GAP > base) {
                Some(taken) => self.next = (taken.base + taken.size + GAP).next_multiple_of(PAGE),
                None => {
                    self.next = base + span;
                    return Some(base);
                }
            }
        }
        None
    }

    /// Allocates zeroed memory that only the device can reach. Pages cost nothing until touched.
    pub fn allocate(&mut self, size: u64, kind: AllocationKind, made: Site) -> Option<u64> {
        let base = self.reserve(size)?;
        self.insert(
            base,
            Box::new(bytemuck::try_zeroed_slice_box::<u8>(size as usize).ok()?),
            kind,
            made,
        );
        Some(base)
    }

    /// Makes `bytes` an allocation at `base`. That address comes from `reserve`, or else is the
    /// address that the memory has on the host.
    pub fn insert(&mut self, base: u64, bytes: Bytes, kind: AllocationKind, made: Site) {
        let size = bytes.len() as u64;
        // Only device and heap memory starts out unwritten. Variables start as zeros, and the
        // emulator does not see the host's writes to managed, pinned or registered memory.
        let written =
            Written::nothing(if matches!(kind, AllocationKind::Device | AllocationKind::Heap) {
                bytes.len()
            } else {
                0
            });
        self.used += size;
        self.heap_used += if kind == AllocationKind::Heap { size } else { 0 };
        let allocation = Allocation {
            base,
            size,
            kind,
            made,
            freed: None,
            rows: None,
            bytes,
            written,
            steers: false,
            arrays: Vec::new(),
            copies: Vec::new(),
        };
        let slot = self.spare.pop().unwrap_or(self.slots.len() as u32);
        match self.slots.get_mut(slot as usize) {
            Some(spare) => *spare = allocation,
            None => self.slots.push(allocation),
        }
        self.by_base.insert(base, slot);
    }

    /// Frees the live allocation that starts at `base`, if there is one.
    pub fn free(&mut self, base: u64, site: Site) {
        let Some(&slot) =
            self.by_base.get(&base).filter(|&&slot| self.slots[slot as usize].freed.is_none())
        else {
            return;
        };
        self.nans.remove(&base);
        let allocation = &mut self.slots[slot as usize];
        self.used -= allocation.size;
        self.heap_used -= if allocation.kind == AllocationKind::Heap { allocation.size } else { 0 };
        (allocation.freed, allocation.arrays) = (Some(site), Vec::new());
        (allocation.bytes, allocation.written, allocation.copies) =
            (Box::new(Vec::new()), Written::default(), Vec::new());
        // Registered memory goes back to being ordinary host memory.
        let forgotten = if allocation.kind == AllocationKind::Registered {
            Some(slot)
        } else {
            self.freed.push_back(slot);
            if self.freed.len() > MOST_FREED { self.freed.pop_front() } else { None }
        };
        if let Some(slot) = forgotten {
            self.by_base.remove(&self.slots[slot as usize].base);
            self.spare.push(slot);
        }
    }

    /// All allocations by address, with the freed ones that are still remembered.
    pub fn allocations(&self) -> impl Iterator<Item = &Allocation> {
        self.by_base.values().map(|&slot| &self.slots[slot as usize])
    }

    fn below(&self, address: u64) -> Option<&Allocation> {
        self.by_base.range(..=address).next_back().map(|(_, &slot)| &self.slots[slot as usize])
    }

    /// The allocation, live or freed, that holds `address`, or that is close enough for `address`
    /// to be an overrun of it.
    pub fn nearest(&self, address: u64) -> Option<&Allocation> {
        let above =
            self.by_base.range(address..).next().map(|(_, &slot)| &self.slots[slot as usize]);
        let nearest = self
            .below(address)
            .into_iter()
            .chain(above)
            .min_by_key(|found| (found.distance(address), !found.holds(address, 1)))?;
        // Registered memory has other host memory beside it instead of a gap, so only a very close
        // address counts as an overrun.
        let reach = if nearest.kind == AllocationKind::Registered {
            64
        } else {
            GAP / 2 + nearest.size.min(1 << 26)
        };
        (nearest.distance(address) <= reach).then_some(nearest)
    }

    /// The live allocation that holds `size` bytes at `address`.
    pub fn live(&self, address: u64, size: u64) -> Option<&Allocation> {
        self.below(address).filter(|found| found.freed.is_none() && found.holds(address, size))
    }

    /// `size` bytes of a live allocation.
    pub fn read(&self, address: u64, size: u64) -> Option<&[u8]> {
        self.live(address, size)
            .map(|found| &found.bytes[(address - found.base) as usize..][..size as usize])
    }

    /// Lends out `size` bytes of a live allocation, to be overwritten by a copy or a fill at
    /// `site`.
    pub fn overwrite(&mut self, address: u64, size: u64, site: Site) -> Option<&mut [u8]> {
        let found = self.live_mut(address, size)?;
        let range = (address - found.base) as usize..(address - found.base + size) as usize;
        found.written.mark(range.clone());
        found.note_copy(&range, site);
        Some(&mut found.bytes[range])
    }

    /// Declares the inner arrays of the allocation at `base`, each as an offset and a size. An
    /// access between them by a C++ kernel is then out of bounds.
    pub fn divide(&mut self, base: u64, arrays: &[[u64; 2]]) -> Option<()> {
        let found = self.live_mut(base, 1)?;
        let span = |&[offset, size]: &[u64; 2]| {
            base.checked_add(offset)
                .filter(|&start| found.holds(start, size))
                .map(|start| start..start + size)
        };
        found.arrays = arrays.iter().map(span).collect::<Option<_>>()?;
        Some(())
    }

    /// As [`live`](Self::live), for changing it.
    pub fn live_mut(&mut self, address: u64, size: u64) -> Option<&mut Allocation> {
        let slot = self.slot_at(address)?;
        Some(&mut self.slots[slot]).filter(|found| found.holds(address, size))
    }

    /// The slot of the live allocation that `address` is in.
    pub(crate) fn slot_at(&self, address: u64) -> Option<usize> {
        let slot = *self.by_base.range(..=address).next_back()?.1 as usize;
        let found = &self.slots[slot];
        (address - found.base < found.size && found.freed.is_none()).then_some(slot)
    }

    #[inline(always)]
    pub(crate) fn slot(&self, slot: usize) -> &Allocation {
        &self.slots[slot]
    }

    #[inline(always)]
    pub(crate) fn slot_mut(&mut self, slot: usize) -> &mut Allocation {
        &mut self.slots[slot]
    }

    /// Copies between live allocations. Only the bytes that are written in the source are marked as
    /// written in the target.
    pub fn copy(&mut self, to: u64, from: u64, size: u64, site: Site) -> Option<()> {
        let source = self.live(from, size)?;
        let start = (from - source.base) as usize;
        let (bytes, mut stretches) = (source.bytes[start..][..size as usize].to_vec(), Vec::new());
        source.written.stretches(start..start + bytes.len(), &mut stretches);

        let nan = self.nans.get(&source.base).filter(|it| it.address.wrapping_sub(from) < size);
        let nan = nan.map(|&it| Nan { address: it.address - from + to, ..it });
        self.nans.extend(self.live(to, size).map(|it| it.base).zip(nan));
        let target = self.live_mut(to, size)?;
        let offset = (to - target.base) as usize;
        target.bytes[offset..][..bytes.len()].copy_from_slice(&bytes);
        target.note_copy(&(offset..offset + bytes.len()), site);
        for stretch in stretches {
            target.written.mark(stretch.start - start + offset..stretch.end - start + offset);
        }
        Some(())
    }
}
