//! Compares the memory after the original kernel with the memory after its port.

use std::path::Path;

use cuport_data::{Argument, Element, Mismatch, Standard};
use cuport_ptx::{Allocation, Kind, Memory};

use crate::Given;

/// A range of memory that is compared as one array.
pub(crate) struct Stretch {
    pub(crate) name: String,
    /// The address of element 0, where the argument points. The stretch may start before it.
    origin: u64,
    start: u64,
    size: u64,
    pub(crate) element: Element,
}

/// The first element that differs.
pub(crate) struct Found {
    pub(crate) address: u64,
    /// The element as a C expression, such as `out[3].x`.
    pub(crate) name: String,
    pub(crate) values: [String; 2],
    /// A sentence that says how many elements of the array differ.
    pub(crate) extent: String,
}

/// Formats a source line as `name:line`, without the file's folder.
pub(crate) fn short(file: &str, line: u32) -> String {
    format!("{}:{line}", Path::new(file).file_name().unwrap_or_default().display())
}

/// The stretches to compare. If several arguments point into one allocation, each stretch ends
/// where the next argument points. A device variable that no argument refers to is compared as
/// bytes.
pub(crate) fn stretches(arguments: &[Argument], given: &[Given], memory: &Memory) -> Vec<Stretch> {
    let starts =
        Vec::from_iter(given.iter().zip(arguments).filter_map(|(given, argument)| match *given {
            Given::Memory { address, size: 1.. } => Some((address, argument)),
            _ => None,
        }));
    let mut all = Vec::<Stretch>::new();
    for &(origin, Argument { name, element, .. }) in &starts {
        let Some(found) =
            memory.live(origin, 1).filter(|_| all.iter().all(|known| known.origin != origin))
        else {
            continue;
        };
        let others =
            || starts.iter().map(|(other, _)| *other).filter(|&other| found.holds(other, 1));
        let end = others().filter(|&other| other > origin).min().unwrap_or(found.base + found.size);
        let start = if others().any(|other| other < origin) {
            origin
        } else {
            found.base + (origin - found.base) % element.size()
        };
        all.push(Stretch {
            name: name.clone(),
            origin,
            start,
            size: end - start,
            element: element.clone(),
        });
    }
    for &Allocation { base, size, ref kind, .. } in memory.allocations() {
        if let (Kind::Variable(name), false) =
            (kind, starts.iter().any(|(start, _)| (base..base + size).contains(start)))
        {
            all.push(Stretch {
                name: name.clone(),
                origin: base,
                start: base,
                size,
                element: Element::BYTE,
            });
        }
    }
    all
}

impl Stretch {
    pub(crate) fn bytes<'a>(&self, memory: &'a Memory) -> &'a [u8] {
        memory.read(self.start, self.size).unwrap_or_default()
    }

    /// How many of its numbers have changed to a finite value, and how many to any other.
    pub(crate) fn changes(&self, before: &Memory, after: &Memory) -> [u64; 2] {
        let (mut counts, size) = ([0; 2], self.element.size().max(1) as usize);
        let ([old, new], numbers) =
            ([before, after].map(|it| self.bytes(it)), self.element.numbers());
        if old == new {
            return counts;
        }
        for (old, new) in old.chunks_exact(size).zip(new.chunks_exact(size)) {
            for &(offset, number) in &numbers {
                let [old, new] = [old, new].map(|element| number.bits(&element[offset..]));
                counts[usize::from(!number.value(new).is_finite())] += u64::from(old != new);
            }
        }
        counts
    }

    pub(crate) fn compare(
        &self,
        original: &Memory,
        port: &Memory,
        standard: Standard<'_>,
    ) -> Option<Found> {
        let Self { origin, start, size, ref element, .. } = *self;
        let (first, second) = (original.live(start, size)?, port.live(start, size)?);
        let span = (start - first.base) as usize..(start - first.base + size) as usize;
        let (expected, mut found) =
            (&first.bytes()[span.clone()], std::borrow::Cow::from(&second.bytes()[span.clone()]));
        // The emulator's memory starts as zeros, but a GPU's does not, so a port must not omit a
        // store of zero. Each byte that only the original has written is therefore made to differ.
        second.each_unwritten(span.clone(), &mut |gap| {
            let mut written = gap.start;
            let mut spoil = |from: usize, to: usize| {
                (from..to)
                    .for_each(|at| found.to_mut()[at - span.start] = !expected[at - span.start])
            };
            first.each_unwritten(gap.clone(), &mut |both| {
                spoil(std::mem::replace(&mut written, both.end), both.start)
            });
            spoil(written, gap.end);
        });
        let Mismatch { count, offset, field, mut values } =
            Mismatch::between([expected, &found], element, standard)?;
        let at = span.start + offset as usize;
        for (allocation, value) in [first, second].into_iter().zip(&mut values) {
            allocation.each_unwritten(at..at + 1, &mut |_| *value = "unwritten".into());
        }
        let index = ((start + offset) as i64 - origin as i64).div_euclid(element.size() as i64);
        Some(Found {
            address: start + offset,
            name: format!("{}[{index}]{field}", self.name),
            values,
            extent: format!(
                "{count} of the {} elements of `{}` differ",
                size.div_ceil(element.size()),
                self.name
            ),
        })
    }
}
