//! Splits a result's numbers into parts, each of which has its own noise.

use crate::{Element, Number};

/// A transfer of up to this many numbers is taken for unrelated values, and each is a part.
const MOST_UNRELATED: u64 = 16;
/// Each number of an element is a part, unless there are more than these. Then each type is one.
const MOST_FIELDS: u64 = 32;

pub(crate) struct Parts {
    /// The name and the type of each part.
    pub(crate) all: Vec<(String, Number)>,
    /// The part of the number at each offset, until the pattern repeats. It is empty if the parts go
    /// by type.
    by_offset: Vec<u8>,
}

impl Parts {
    /// `size` is that of each of the result's transfers, if they all have the same.
    pub(crate) fn new(element: &Element, size: Option<u64>) -> Self {
        let numbers: u64 = element.runs().iter().map(|run| run.count as u64).sum();
        let count = size.map_or(1, |size| size / element.size());
        let period = match count > 1 && count * numbers <= MOST_UNRELATED {
            true => &Element::Array(element.clone().into(), count),
            false => element,
        };
        let mut parts = Self { all: Vec::new(), by_offset: Vec::new() };
        if numbers > MOST_FIELDS || matches!(period, Element::Number(_)) {
            for run in period.runs() {
                let is_new = parts.all.iter().all(|(_, known)| *known != run.number);
                parts.all.extend(is_new.then(|| (run.number.to_string(), run.number)));
            }
            return parts;
        }
        parts.by_offset = vec![0; period.size() as usize];
        for (offset, number) in period.numbers() {
            parts.by_offset[offset] = parts.all.len() as u8;
            parts.all.push((period.path(offset as u64, number).unwrap_or_default(), number));
        }
        parts
    }

    /// The index of the part of the `number` at `offset` in a transfer.
    #[inline]
    pub(crate) fn of(&self, offset: u64, number: Number) -> usize {
        match self.by_offset.len() as u64 {
            0 => self.all.iter().position(|(_, known)| *known == number).unwrap_or(0),
            period => self.by_offset[(offset % period) as usize].into(),
        }
    }
}
