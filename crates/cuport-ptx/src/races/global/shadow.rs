//! The shadow of an allocation, which remembers two of the launch's accesses for each element: the
//! latest write and one other.

use std::ops::Range;

use crate::Operation;
use crate::memory::{PAGE, Usage};
use crate::races::History;
use crate::races::semantics::{Accessor, Scope};
use crate::registers::LANES;

/// Identifies one lane's part in an event, as the event's index times 32 plus the lane. Zero stands
/// for no access.
pub(crate) type Mark = u32;
/// The marks of the latest write, and of one other access.
pub(crate) type Marks = [Mark; 2];

/// If this is a line's first mark, the line is expanded, and its second mark is an index into
/// `Expanded::lines`.
const EXPANDED: Mark = Mark::MAX;

/// The marks of an allocation, in lines of 32 elements.
///
/// As long as only whole warps have accessed a line, with lane 0 on its first element, lane 1 on
/// its second and so on, the line stores only the marks of lane 0, and the rest follow from those.
/// Any other access expands the line, which then takes 8 bytes for each element.
#[derive(Default)]
pub(crate) struct Shadow {
    /// The base-2 logarithm of an element's size in bytes. An element is as large as the narrowest
    /// access so far.
    grain: u32,
    lines: Vec<Marks>,
}

/// The expanded lines of all shadows.
#[derive(Default)]
pub(crate) struct Expanded {
    pub(crate) lines: Vec<[Marks; LANES]>,
    pub(crate) unused: Vec<u32>,
}

/// The marks of the same events, with `lanes` added to each lane number. A zero mark stays zero.
#[inline(always)]
pub(crate) fn shifted(marks: Marks, lanes: usize) -> Marks {
    marks.map(|mark| mark + (lanes as Mark & Mark::from(mark != 0).wrapping_neg()))
}

fn expand(line: Marks) -> [Marks; LANES] {
    std::array::from_fn(|lane| shifted(line, lane))
}

impl Expanded {
    #[inline(never)]
    fn add(&mut self, line: Marks) -> u32 {
        let Some(index) = self.unused.pop() else {
            self.lines.push(expand(line));
            return self.lines.len() as u32 - 1;
        };
        self.lines[index as usize] = expand(line);
        index
    }
}

impl Shadow {
    /// Makes the elements small enough for an access of `access` bytes, in an allocation of `size`
    /// bytes. Returns the grain.
    #[inline]
    pub(crate) fn fit(&mut self, expanded: &mut Expanded, size: u64, access: u64) -> u32 {
        if self.lines.is_empty() || access.ilog2() < self.grain {
            self.refine(expanded, size, access.ilog2());
        }
        self.grain
    }

    #[cold]
    fn refine(&mut self, expanded: &mut Expanded, size: u64, grain: u32) {
        let lines = bytemuck::zeroed_vec(((size >> grain) as usize / LANES) + 1);
        let old = std::mem::replace(self, Self { grain, lines });
        for (index, &line) in old.lines.iter().enumerate().filter(|(_, line)| **line != [0; 2]) {
            let elements = match line {
                [EXPANDED, index] => {
                    expanded.unused.push(index);
                    expanded.lines[index as usize]
                }
                _ => expand(line),
            };
            let parts = 1 << (old.grain - grain);
            for (element, marks) in
                (index * LANES..).zip(elements).filter(|(_, marks)| *marks != [0; 2])
            {
                for part in element * parts..(element + 1) * parts {
                    let line = self.expanded(expanded, part);
                    expanded.lines[line][part % LANES] = marks;
                }
            }
        }
    }

    /// The marks of the line that starts at `element`. Returns `None` if no line starts there, or
    /// if the line is expanded.
    #[inline]
    pub(crate) fn line(&mut self, element: usize) -> Option<&mut Marks> {
        let line = &mut self.lines[element / LANES];
        (element.is_multiple_of(LANES) && line[0] != EXPANDED).then_some(line)
    }

    /// The marks of the line that starts at the byte offset `start`, provided that its elements
    /// have `size` bytes and none of them has been accessed yet.
    #[inline(always)]
    pub(crate) fn fresh_line(&mut self, start: u64, size: u32) -> Option<&mut Marks> {
        let element = (start >> self.grain) as usize;
        let fits = size == 1 << self.grain && element.is_multiple_of(LANES);
        self.lines.get_mut(element / LANES).filter(|line| fits && **line == [0; 2])
    }

    /// Expands the line that holds `element` if necessary, and returns its index in
    /// `Expanded::lines`.
    #[inline(always)]
    pub(crate) fn expanded(&mut self, expanded: &mut Expanded, element: usize) -> usize {
        let line = &mut self.lines[element / LANES];
        if line[0] != EXPANDED {
            *line = [EXPANDED, expanded.add(*line)];
        }
        line[1] as usize
    }

    /// Calls `visit` for each part of `bytes` that has been accessed, with that part's marks. A
    /// part is one element of an expanded line, or a whole line that is not expanded.
    #[inline(always)]
    fn each_use(
        &self,
        history: &History,
        bytes: Range<usize>,
        mut visit: impl FnMut(Range<usize>, Marks),
    ) {
        let (mut start, line_size) = (bytes.start, LANES << self.grain);
        while let Some(&line) =
            self.lines.get(start >> (self.grain + LANES.ilog2())).filter(|_| start < bytes.end)
        {
            let (size, marks) = match line {
                [EXPANDED, index] => {
                    let elements = &history.expanded.lines[index as usize];
                    (1 << self.grain, elements[(start >> self.grain) % LANES])
                }
                _ => (line_size, line),
            };
            let end = ((start | (size - 1)) + 1).min(bytes.end);
            if marks != [0; 2] {
                visit(start..end, marks);
            }
            start = end;
        }
    }

    /// Which bytes of a page have been used, and which of those may have been changed.
    pub(crate) fn usage(&self, history: &History, page: usize) -> Usage {
        let (mut usage, start) = (Usage::default(), page * PAGE);
        let (mut run, mut is_changed) = (0..0, false);
        self.each_use(history, start..start + PAGE, |bytes, [write, _]| {
            if bytes.start - start != run.end || (write != 0) != is_changed {
                usage.note(run.clone(), is_changed);
                (run.start, is_changed) = (bytes.start - start, write != 0);
            }
            run.end = bytes.end - start;
        });
        usage.note(run, is_changed);
        usage
    }

    /// Whether every access that the shadow remembers for `bytes` is an atomic operation whose
    /// scope is wider than a block.
    #[inline]
    pub(crate) fn is_only_atomic(
        &self,
        history: &History,
        accessors: &[Accessor],
        bytes: Range<usize>,
    ) -> bool {
        let is_atomic = |mark: Mark| {
            let accessor = &accessors[history.events[mark as usize / LANES].accessor as usize];
            accessor.operation == Operation::Atomic && accessor.semantics.scope > Some(Scope::Block)
        };
        let mut is_so = true;
        self.each_use(history, bytes, |_, marks| {
            is_so &= marks.into_iter().all(|mark| mark == 0 || is_atomic(mark))
        });
        is_so
    }

    /// The marks of the lines that are not expanded.
    pub(crate) fn whole_lines(&self) -> impl Iterator<Item = &Marks> {
        self.lines.iter().filter(|line| line[0] != EXPANDED)
    }
}
