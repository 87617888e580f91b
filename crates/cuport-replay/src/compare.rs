//! Compares the memory after the original kernel with the memory after its port.

use std::collections::{HashSet, VecDeque};

use cuport_data::{
    Argument, ArgumentForm, Criteria, Element, Field, Mismatch, Number, Pointee, Signature,
};
use cuport_ptx::{Allocation, AllocationKind, Memory, Site};

use crate::{LaunchArgument, heap};

/// The most letters of the path to a pointer that the name of its target repeats.
const MOST_NAMED: usize = 60;

/// A range of memory that is compared as one array.
pub(crate) struct ComparedRange {
    pub(crate) name: String,
    /// The address of element 0, where the argument points. The stretch may start before it.
    origin: u64,
    start: u64,
    size: u64,
    pub(crate) element: Element,
}

/// The first element that differs.
pub(crate) struct FirstDifference {
    pub(crate) address: u64,
    /// The element as a C expression, such as `out[3].x`.
    pub(crate) name: String,
    pub(crate) values: [String; 2],
    /// A sentence that says how many elements of the array differ.
    pub(crate) extent: String,
}

/// The stretches to compare. If several arguments point into one allocation, each stretch ends
/// where the next argument points. A device variable that no argument refers to is compared as
/// bytes. With `follows`, so is all that the pointers in the data lead to.
pub(crate) fn stretches(
    signature: &Signature,
    given: &[LaunchArgument],
    [memory, after]: [&Memory; 2],
    follows: bool,
) -> Vec<ComparedRange> {
    let arguments = &signature.arguments;
    let starts =
        Vec::from_iter(given.iter().zip(arguments).filter_map(|(given, argument)| match *given {
            LaunchArgument::Memory { address, size: 1.. } => Some((address, argument)),
            LaunchArgument::Texture { address, .. } if argument.form == ArgumentForm::Surface => {
                Some((address, argument))
            }
            _ => None,
        }));
    let mut all = Vec::<ComparedRange>::new();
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
        all.push(ComparedRange {
            name: name.clone(),
            origin,
            start,
            size: end - start,
            element: element.clone(),
        });
    }
    if follows {
        follow(signature, given, [memory, after], &mut all);
    }
    for &Allocation { base, size, ref kind, .. } in memory.allocations() {
        if let (AllocationKind::Variable(name), false) =
            (kind, all.iter().any(|known| (base..base + size).contains(&known.origin)))
        {
            all.push(ComparedRange {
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

/// Adds a stretch for each allocation that a pointer in the data leads to, before the launch or after it,
/// and one for the pointers in each stretch.
fn follow(
    signature: &Signature,
    given: &[LaunchArgument],
    memories: [&Memory; 2],
    all: &mut Vec<ComparedRange>,
) {
    let word = |bytes: &[u8], at: u64| {
        bytes.get(at as usize..at as usize + 8).map_or(0, |it| Number::Unsigned(8).bits(it))
    };
    let (mut pending, mut seen) = (VecDeque::new(), HashSet::new());
    for (Argument { name, pointee, .. }, given) in signature.arguments.iter().zip(given) {
        match given {
            LaunchArgument::Memory { address, .. } => {
                pending.push_back((name.clone(), *address, *pointee))
            }
            LaunchArgument::Bytes(bytes) => pending.extend(
                signature.pointees[*pointee]
                    .pointers
                    .iter()
                    .map(|&(at, target)| (name.clone(), word(bytes, at), target)),
            ),
            _ => {}
        }
    }
    let known = HashSet::<u64>::from_iter(
        all.iter().filter_map(|it| Some(memories[0].live(it.origin, 1)?.base)),
    );
    while let Some((name, address, pointee)) = pending.pop_front() {
        let Some(found) = heap::target(memories[1], address).filter(|it| seen.insert(it.base))
        else {
            continue;
        };
        let Pointee { element, pointers } = &signature.pointees[pointee];
        let (each, start) = (element.size(), found.base + (address - found.base) % element.size());
        let size = found.base + found.size - start;
        let mut add = |element: Element| {
            all.push(ComparedRange { name: name.clone(), origin: address, start, size, element })
        };
        if !known.contains(&found.base) {
            // An object of a derived class is larger than the type that points to it.
            add(if size.is_multiple_of(each) { element.clone() } else { Element::BYTE });
        }
        let field = |&(offset, _): &(u64, usize)| Field {
            name: element.pointer_path(offset),
            offset,
            element: Element::Number(Number::Unsigned(8)),
        };
        (!pointers.is_empty() && size.is_multiple_of(each)).then(|| {
            add(Element::Struct(String::new(), each, pointers.iter().map(field).collect()))
        });
        for bytes in
            memories.iter().filter_map(|it| it.read(start, size)).filter(|_| !pointers.is_empty())
        {
            for (index, &(offset, target)) in
                (0..size / each).flat_map(|index| pointers.iter().map(move |it| (index, it)))
            {
                let inner = word(bytes, index * each + offset);
                let is_new =
                    heap::target(memories[1], inner).is_some_and(|it| !seen.contains(&it.base));
                let path = || {
                    format!(
                        "{}[{}]{}",
                        &name[name.floor_char_boundary(name.len().saturating_sub(MOST_NAMED))..],
                        index as i64 - ((address - start) / each) as i64,
                        Some(element.pointer_path(offset))
                            .filter(|it| !it.is_empty())
                            .map_or(String::new(), |it| format!(".{it}"))
                    )
                };
                pending.extend(is_new.then(|| (path(), inner, target)));
            }
        }
    }
}

impl ComparedRange {
    /// Copies into `to` each number of the first of `memories` that the second has another value for.
    pub(crate) fn copy_differing(&self, memories: [&Memory; 2], to: &mut Memory) {
        let [own, other] = memories.map(|it| self.bytes(it));
        let size = self.element.size().max(1) as usize;
        let numbers = self.element.numbers();
        for start in (0..own.len().min(other.len()) / size).map(|index| index * size) {
            for range in numbers
                .iter()
                .map(|(at, number)| start + at..start + at + number.size())
                .filter(|it| own[it.clone()] != other[it.clone()])
            {
                let room = to.overwrite(
                    self.start + range.start as u64,
                    range.len() as u64,
                    Site::default(),
                );
                room.into_iter().for_each(|room| room.copy_from_slice(&own[range.clone()]));
            }
        }
    }

    pub(crate) fn bytes<'a>(&self, memory: &'a Memory) -> &'a [u8] {
        memory.read(self.start, self.size).unwrap_or_default()
    }

    /// How many of its numbers have changed to a finite value, and how many to any other.
    pub(crate) fn changes(&self, before: &Memory, after: &Memory) -> [u64; 2] {
        let (mut counts, size) = ([0; 2], self.element.size().max(1) as usize);
        let [old, new] = [before, after].map(|it| self.bytes(it));
        let numbers = self.element.numbers();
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
        standard: Criteria<'_>,
    ) -> Option<FirstDifference> {
        let Self { origin, start, size, ref element, .. } = *self;
        let (first, second) = (original.live(start, size)?, port.live(start, size)?);
        let span = (start - first.base) as usize..(start - first.base + size) as usize;
        let expected = &first.bytes()[span.clone()];
        let mut found = std::borrow::Cow::from(&second.bytes()[span.clone()]);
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
        Some(FirstDifference {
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
