//! For each element of an allocation, two of the accesses that a launch has made to it.

use crate::registers::LANES;

/// One lane of an event: the event's index times 32, plus the lane. Zero stands for no access.
pub(crate) type Mark = u32;
/// The marks of the latest write, and of one other access.
pub(crate) type Marks = [Mark; 2];

/// As a line's first mark, it says that the second is an index into `expanded`.
const EXPANDED: Mark = Mark::MAX;

/// A line is 32 elements. As long as only whole warps have used it, each lane its own element, it
/// needs only the marks of lane 0. Otherwise it is expanded, and takes 8 bytes for each element.
#[derive(Default)]
pub(crate) struct Shadow {
    /// The bytes in an element, as a power of two: those of the narrowest access so far.
    grain: u32,
    lines: Vec<Marks>,
    expanded: Vec<[Marks; LANES]>,
}

fn of_lane(line: Marks, lane: usize) -> Marks {
    line.map(|mark| if mark == 0 { 0 } else { mark + lane as Mark })
}

impl Shadow {
    /// Prepares for an access of `access` bytes to an allocation of `size`. Returns the grain.
    #[inline]
    pub(crate) fn fit(&mut self, size: u64, access: u64) -> u32 {
        if self.lines.is_empty() || access.ilog2() < self.grain {
            self.refine(size, access.ilog2());
        }
        self.grain
    }

    #[cold]
    fn refine(&mut self, size: u64, grain: u32) {
        let lines = bytemuck::zeroed_vec(((size >> grain) as usize / LANES) + 1);
        let old = std::mem::replace(self, Self { grain, lines, expanded: Vec::new() });
        for (index, &line) in old.lines.iter().enumerate().filter(|(_, line)| **line != [0; 2]) {
            for lane in 0..LANES {
                let marks = match line {
                    [EXPANDED, index] => old.expanded[index as usize][lane],
                    _ => of_lane(line, lane),
                };
                let (element, parts) = (index * LANES + lane, 1 << (old.grain - grain));
                if marks != [0; 2] {
                    (element * parts..(element + 1) * parts)
                        .for_each(|part| *self.element(part) = marks);
                }
            }
        }
    }

    /// The marks of the line that starts at `element`, if one does and it is not expanded.
    #[inline]
    pub(crate) fn line(&mut self, element: usize) -> Option<&mut Marks> {
        let line = &mut self.lines[element / LANES];
        (element.is_multiple_of(LANES) && line[0] != EXPANDED).then_some(line)
    }

    #[inline]
    pub(crate) fn element(&mut self, element: usize) -> &mut Marks {
        let line = &mut self.lines[element / LANES];
        if line[0] != EXPANDED {
            self.expanded.push(std::array::from_fn(|lane| of_lane(*line, lane)));
            *line = [EXPANDED, self.expanded.len() as u32 - 1];
        }
        &mut self.expanded[line[1] as usize][element % LANES]
    }

    /// Calls `visit` with a mark of each event that is still remembered. Returns the number of calls.
    pub(crate) fn each_mark(&self, mut visit: impl FnMut(Mark)) -> usize {
        let whole = self.lines.iter().filter(|line| line[0] != EXPANDED);
        whole.chain(self.expanded.as_flattened()).flatten().for_each(|&mark| visit(mark));
        2 * (self.lines.len() + LANES * self.expanded.len())
    }
}
