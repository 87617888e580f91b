//! Regions, as sets that can be joined.

use std::ops::BitOr;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Region(usize);

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Flags(u32);

impl Flags {
    /// It has a thread's own variables, shared ones, allocations, or device variables that are no arrays.
    pub(crate) const OWN: Self = Self(1);
    pub(crate) const SHARED: Self = Self(1 << 1);
    pub(crate) const DEVICE: Self = Self(1 << 2);
    pub(crate) const VARIABLE: Self = Self(1 << 3);
    pub(crate) const WRITTEN: Self = Self(1 << 4);
    /// A pointer into it outlasts one call, or meets another one there, so `&mut` cannot serve.
    pub(crate) const HELD: Self = Self(1 << 5);
    pub(crate) const CHECKED: Self = Self(1 << 6);
    /// Its bytes are viewed as another type.
    pub(crate) const CAST: Self = Self(1 << 7);
    /// It is a texture that needs a sampler, or one that holds floats of 16 bits.
    pub(crate) const SAMPLED: Self = Self(1 << 8);
    pub(crate) const HALVES: Self = Self(1 << 9);

    /// The rest are true of a slot. Its pointers are used to reach their neighbours.
    pub(crate) const INDEXED: Self = Self(1 << 10);
    /// Something is written through its pointers.
    pub(crate) const WRITES: Self = Self(1 << 11);
    /// It is no parameter that keeps the value which it is given.
    pub(crate) const KEEPS: Self = Self(1 << 12);
    /// Its pointer may never be followed, and so need not lead to an object.
    pub(crate) const MAY_DANGLE: Self = Self(1 << 13);
    /// Its pointers may be used to reach what lies before them.
    pub(crate) const BACKWARD: Self = Self(1 << 14);
    /// The rest are for the host. The slot is a field, a result or memory, and not a plain variable.
    pub(crate) const STORED: Self = Self(1 << 15);
    /// The slot's pointers are needed as checked ones, such as to free them or to compare them.
    pub(crate) const NEEDED: Self = Self(1 << 16);
    /// The slot is an argument of a row's, which takes a checked pointer as well as a slice.
    pub(crate) const ARGUMENT: Self = Self(1 << 18);
    /// The region is memory in the heap that is lent as cells, or the device's that is lent as a view.
    pub(crate) const LENT: Self = Self(1 << 17);
    pub(crate) const NONE: Self = Self(0);
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a pointer is in Rust, unless it is a checked one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shape {
    /// A reference to one element.
    #[default]
    Single,
    /// A slice that starts where the pointer points. An empty one is null.
    Slice,
    Cursor,
}

/// How the objects of a region are reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Memory {
    /// As plain variables, and by `&` or `&mut` during a call.
    Own,
    /// By `&`, since nothing writes to them.
    Plain,
    /// Through cells of this type, such as `Global`.
    Cells(&'static str),
    /// Through checked pointers into the heap.
    Heap,
    /// Not at all: they would need checked pointers, but are not in device memory.
    Unreachable,
}

#[derive(Default, Clone, Copy)]
struct Entry {
    parent: usize,
    size: usize,
    flags: Flags,
    shape: Shape,
    target: Option<Region>,
}

#[derive(Default)]
pub(crate) struct Regions {
    entries: Vec<Entry>,
    pub(super) is_host: bool,
}

impl Regions {
    pub(super) fn add(&mut self, flags: Flags) -> Region {
        self.entries.push(Entry { parent: self.entries.len(), size: 1, flags, ..Entry::default() });
        Region(self.entries.len() - 1)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Region> + use<> {
        (0..self.entries.len()).map(Region)
    }

    /// The region that stands for all that `region` has been joined with.
    pub(crate) fn find(&self, Region(mut index): Region) -> Region {
        while self.entries[index].parent != index {
            index = self.entries[index].parent;
        }
        Region(index)
    }

    fn entry(&self, region: Region) -> Entry {
        self.entries[self.find(region).0]
    }

    /// Whether the region has any of `flags`.
    pub(crate) fn has(&self, region: Region, flags: Flags) -> bool {
        self.entry(region).flags.0 & flags.0 != 0
    }

    /// Returns whether any of `flags` is new.
    pub(super) fn mark(&mut self, region: Region, flags: Flags) -> bool {
        let Region(index) = self.find(region);
        let new = self.entries[index].flags | flags;
        std::mem::replace(&mut self.entries[index].flags, new) != new
    }

    pub(crate) fn shape(&self, slot: Region) -> Shape {
        let least = if self.has(slot, Flags::INDEXED) { Shape::Slice } else { Shape::Single };
        self.entry(slot).shape.max(least)
    }

    /// Gives the slot at least this shape, and returns whether that has changed it.
    pub(super) fn widen(&mut self, slot: Region, shape: Shape) -> bool {
        let (Region(index), is_wider) = (self.find(slot), shape > self.shape(slot));
        self.entries[index].shape = self.entries[index].shape.max(shape);
        is_wider
    }

    /// The region that the slot's pointers lead to, if the program uses any.
    pub(crate) fn target(&self, slot: Region) -> Option<Region> {
        self.entry(slot).target
    }

    pub(super) fn make_target(&mut self, slot: Region) -> Region {
        let target = self.target(slot).unwrap_or_else(|| self.add(Flags::NONE));
        let Region(index) = self.find(slot);
        *self.entries[index].target.insert(target)
    }

    pub(super) fn join(&mut self, first: Region, second: Region) {
        let mut pending = Some([first, second]);
        while let Some([Region(mut kept), Region(mut gone)]) =
            pending.take().map(|pair| pair.map(|it| self.find(it))).filter(|[a, b]| a != b)
        {
            if self.entries[kept].size < self.entries[gone].size {
                (kept, gone) = (gone, kept);
            }
            let (a, b) = (self.entries[kept], self.entries[gone]);
            self.entries[gone].parent = kept;
            self.entries[kept] = Entry {
                parent: kept,
                size: a.size + b.size,
                flags: a.flags | b.flags,
                shape: a.shape.max(b.shape),
                target: a.target.or(b.target),
            };
            pending = a.target.zip(b.target).map(Into::into);
        }
    }

    pub(crate) fn memory(&self, region: Region) -> Memory {
        let has = |flags: Flags| self.has(region, flags);
        match [Flags::OWN, Flags::SHARED, Flags::DEVICE | Flags::VARIABLE].map(has) {
            [is_own, _, is_on_device] if self.is_host => {
                let is_kept = has(Flags::CHECKED | Flags::HELD | Flags::CAST | Flags::VARIABLE);
                if is_kept || (is_own && is_on_device) {
                    Memory::Heap
                } else if has(Flags::LENT) && !is_on_device {
                    Memory::Cells("Local")
                } else {
                    Memory::Own
                }
            }
            [false, false, _] if has(Flags::CHECKED) => Memory::Heap,
            _ if has(Flags::CHECKED) => Memory::Unreachable,
            [true, false, false] if !has(Flags::HELD) => Memory::Own,
            [_, false, _] if !has(Flags::WRITTEN) => Memory::Plain,
            [true, false, false] => Memory::Cells("Local"),
            [false, true, false] => Memory::Cells("Shared"),
            [false, false, _] => Memory::Cells("Global"),
            _ => Memory::Cells("Anywhere"),
        }
    }

    /// Whether the region's objects are Rust's own values, which may hold references.
    pub(super) fn can_borrow(&self, region: Region) -> bool {
        matches!(self.memory(region), Memory::Own | Memory::Plain)
            && !self.has(region, Flags::DEVICE | Flags::CAST)
    }

    /// Whether the slot's pointers are references or cursors in Rust.
    pub(crate) fn is_borrowed(&self, slot: Region) -> bool {
        self.target(slot).is_some_and(|target| !self.has(target, Flags::CHECKED))
    }
}
