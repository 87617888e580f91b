//! Finds out how a pointer reached the device.

use std::fs;
use std::ops::Range;

use cuport_finding::Finding;
use cuport_ptx::{Allocation, Memory, Site};

use super::words;
use crate::process;
use crate::sites::Sites;

/// Only this many bytes at the start of each allocation are searched for pointers.
const SEARCHED: usize = 1 << 26;

/// A launch's arguments.
#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a> {
    pub(crate) kernel: &'a str,
    pub(crate) bytes: &'a [u8],
    pub(crate) ranges: &'a [Range<usize>],
    pub(crate) site: Site,
}

/// Where a pointer is stored: in a kernel's argument, or at an offset in an allocation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PointerHolder {
    /// `number` counts from 1. There is an `offset` if the argument is larger than a pointer, such as a
    /// struct.
    Argument {
        number: usize,
        offset: Option<usize>,
    },
    Stored {
        base: u64,
        offset: u64,
    },
}

fn words(bytes: &[u8]) -> impl Iterator<Item = (usize, u64)> {
    (0..).step_by(8).zip(bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)))
}

impl Arguments<'_> {
    pub(super) fn words(&self) -> impl Iterator<Item = (PointerHolder, u64)> {
        let aligned =
            self.ranges.iter().zip(1..).filter(|(range, _)| range.start.is_multiple_of(8));
        aligned.flat_map(|(range, number)| {
            words(&self.bytes[range.clone()]).map(move |(offset, word)| {
                (
                    PointerHolder::Argument { number, offset: (range.len() > 8).then_some(offset) },
                    word,
                )
            })
        })
    }
}

/// The aligned 8-byte words in the first `limit` bytes of an allocation, any of which may be a pointer.
pub(super) fn stored(
    found: &Allocation,
    limit: usize,
) -> impl Iterator<Item = (PointerHolder, u64)> {
    let bytes =
        &found.bytes()[..if found.is_untouched() { 0 } else { found.bytes().len().min(limit) }];
    words(bytes).map(|(offset, word)| {
        (PointerHolder::Stored { base: found.base, offset: offset as u64 }, word)
    })
}

/// Finds where a pointer within `range` is stored: one of the `exact` values if possible, and otherwise
/// the highest. The kernel's arguments are searched before the allocations.
pub(super) fn carrier(
    arguments: &Arguments<'_>,
    memory: &Memory,
    exact: &[u64],
    range: Range<u64>,
) -> Option<PointerHolder> {
    let all = || {
        arguments
            .words()
            .chain(memory.allocations().flat_map(|found| stored(found, SEARCHED)))
            .filter(|(_, word)| range.contains(word))
    };
    let found = all()
        .find(|(_, word)| exact.contains(word))
        .or_else(|| all().min_by_key(|&(_, word)| !word));
    found.map(|(carrier, _)| carrier)
}

impl PointerHolder {
    /// Adds notes to `finding` that say where the pointer is stored and how it got there.
    pub(super) fn explain(self, finding: Finding, memory: &Memory, sites: &Sites) -> Finding {
        match self {
            Self::Argument { number, offset: None } => {
                finding.noting(format!("the pointer is argument {number} of the kernel"))
            }
            Self::Argument { number, offset: Some(offset) } => finding.noting(format!(
                "the pointer is at offset {offset} of argument {number} of the kernel"
            )),
            Self::Stored { base, offset } => {
                let Some(holder) = memory.live(base, 1) else { return finding };
                let copy = holder.copied_at(offset).and_then(|site| sites.place(site));
                finding
                    .noting(format!(
                        "the pointer is at offset {offset} of {}",
                        words::allocation(holder)
                    ))
                    .with("the pointer was copied here", copy)
                    .with("what holds the pointer was allocated here", sites.place(holder.made))
            }
        }
    }
}

/// The program's own memory, as Linux lists it in `/proc/self/maps`.
pub(super) struct HostMemory(Vec<(Range<u64>, &'static str)>);

impl HostMemory {
    pub(super) fn read() -> Self {
        let list = fs::read("/proc/self/maps").unwrap_or_default();
        let mapping = |line: &str| {
            let (start, end) = line.split(' ').next()?.split_once('-')?;
            let [start, end] =
                [u64::from_str_radix(start, 16).ok()?, u64::from_str_radix(end, 16).ok()?];
            let kind = match line.split_whitespace().nth(5) {
                Some("[stack]") => "the host's stack",
                Some("[heap]") => "the host's heap",
                Some(_) => "the host's static data",
                // Zero-initialised static data (`.bss`) is an anonymous mapping, so the list gives no
                // file for it.
                None if process::owner(start as usize).is_some() => "the host's static data",
                None => "host memory",
            };
            Some((start..end, kind))
        };
        Self(String::from_utf8_lossy(&list).lines().filter_map(mapping).collect())
    }

    /// What sort of host memory is at `address`, if any is mapped there.
    pub(super) fn kind(&self, address: u64) -> Option<&'static str> {
        let (range, kind) =
            self.0.get(self.0.partition_point(|(range, _)| range.end <= address))?;
        (range.contains(&address) && !Memory::ADDRESSES.contains(&address)).then_some(kind)
    }
}
