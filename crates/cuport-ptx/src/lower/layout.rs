//! Orders a function's basic blocks so that diverged lanes meet again.
//!
//! The executor always runs the lanes that are at the lowest address first. So each basic block is
//! placed after all those that lead to it, and a loop's exits after the whole loop. Lanes that get
//! ahead then wait where the paths join, until the others have caught up.

use crate::program::{Instruction, Step};
use crate::sequence::Sequence;

struct Block {
    /// Ends in an instruction that does not fall through.
    code: Vec<Instruction>,
    /// The sort key: the rank of the header of each loop around this block, outermost first, and
    /// then the block's own rank. A rank is a position in reverse postorder.
    key: Vec<usize>,
}

impl Block {
    fn targets(&mut self) -> Vec<&mut u32> {
        match self.code.last_mut().map(|last| &mut last.step) {
            Some(Step::Branch { target, otherwise }) => vec![target, otherwise],
            Some(Step::Switch { targets, .. }) => targets.iter_mut().collect(),
            _ => Vec::new(),
        }
    }

    /// Joins neighbouring compute steps into sequences. `count` is the number of sequences that the
    /// function has so far.
    fn join_computations(&mut self, count: &mut usize) {
        for instruction in std::mem::take(&mut self.code) {
            let is_guarded = instruction.is_guarded();
            match (instruction.step, self.code.last_mut().map(|last| &mut last.step)) {
                (Step::Compute(step), Some(Step::Sequence(open)))
                    if !is_guarded && open.has_room() =>
                {
                    open.push(step)
                }
                (Step::Compute(step), _) if !is_guarded => {
                    let sequence = Step::Sequence(Sequence::new(*count, step));
                    self.code.push(Instruction::plain(sequence, instruction.place));
                    *count += 1;
                }
                (step, _) => self.code.push(Instruction { step, ..instruction }),
            }
        }
    }

    fn successors(&mut self) -> Vec<usize> {
        self.targets().into_iter().map(|target| *target as usize).collect()
    }
}

fn jump(target: u32, place: Option<u32>) -> Instruction {
    Instruction::plain(Step::Branch { target, otherwise: target }, place)
}

/// Returns the instructions in their final order. `code` is in source order, with `None` for each
/// instruction that was folded or hoisted. `probes` has what goes before each instruction, if
/// anything does.
pub(super) fn arrange(
    code: Vec<Option<Instruction>>,
    probes: Vec<Vec<Instruction>>,
) -> Vec<Instruction> {
    let mut blocks = split(code, probes);
    let successors: Vec<Vec<usize>> = blocks.iter_mut().map(Block::successors).collect();
    let mut order = reverse_postorder(&successors);
    let (mut rank, mut predecessors) = (vec![0; blocks.len()], vec![Vec::new(); blocks.len()]);
    for (position, &block) in order.iter().enumerate() {
        rank[block] = position;
        successors[block].iter().for_each(|&next| predecessors[next].push(block));
    }

    let mut latches = Vec::new();
    for &header in &order {
        blocks[header].key.push(rank[header]);
        let mut closers: Vec<usize> = predecessors[header]
            .iter()
            .copied()
            .filter(|&from| rank[from] >= rank[header])
            .collect();
        closers.dedup();
        let (mut pending, mut nests) = (closers.clone(), false);
        while let Some(block) = pending.pop() {
            if rank[block] > rank[header] && blocks[block].key.last() != Some(&rank[header]) {
                blocks[block].key.push(rank[header]);
                pending.extend(&predecessors[block]);
                nests |= predecessors[block].iter().any(|&from| rank[from] >= rank[block]);
            }
        }
        // Send all back edges through one jump at the end of the loop. Lanes that finish an
        // iteration early then wait there, instead of starting the next one without the others.
        if closers.len() > 1 || nests {
            let latch = blocks.len();
            for &closer in &closers {
                blocks[closer]
                    .targets()
                    .into_iter()
                    .filter(|target| **target as usize == header)
                    .for_each(|target| *target = latch as u32);
            }
            let place = blocks[closers[0]].code.last().and_then(|last| last.place);
            let key = [&blocks[header].key[..], &[usize::MAX]].concat();
            blocks.push(Block { code: vec![jump(header as u32, place)], key });
            latches.push(latch);
        }
    }
    order.extend(latches);
    order.sort_by(|&a, &b| blocks[a].key.cmp(&blocks[b].key));

    let (mut starts, mut length, mut sequences) = (vec![0; blocks.len()], 0, 0);
    for &block in &order {
        blocks[block].join_computations(&mut sequences);
        starts[block] = length;
        length += blocks[block].code.len() as u32;
    }
    let placed = order.into_iter().flat_map(|block| {
        blocks[block].targets().into_iter().for_each(|target| *target = starts[*target as usize]);
        std::mem::take(&mut blocks[block].code)
    });
    placed.collect()
}

/// Cuts the code into basic blocks, and turns branch targets into indices of blocks.
fn split(mut code: Vec<Option<Instruction>>, probes: Vec<Vec<Instruction>>) -> Vec<Block> {
    code.push(Some(Instruction::plain(Step::Return, None)));
    let mut leaders = vec![0];
    for (instruction, next) in code.iter_mut().zip(1..) {
        let Some(instruction) = instruction else { continue };
        let guarded = instruction.is_guarded();
        match &mut instruction.step {
            Step::Branch { target, otherwise } => {
                *otherwise = if guarded { next } else { *target };
                leaders.extend([*target, next]);
            }
            Step::Switch { .. } if guarded => {
                instruction.step = Step::unsupported("a predicated `brx`")
            }
            Step::Switch { targets, .. } => leaders.extend(targets.iter().copied().chain([next])),
            Step::Return | Step::Exit | Step::Trap if !guarded => leaders.push(next),
            _ => {}
        }
    }
    leaders.sort_unstable();
    leaders.dedup();

    let mut probes = probes.into_iter();
    let mut code = code.into_iter().map(|own| probes.next().into_iter().flatten().chain(own));
    let block = |ends: &[u32]| {
        let mut block = Block {
            code: code.by_ref().take((ends[1] - ends[0]) as usize).flatten().collect(),
            key: Vec::new(),
        };
        let last = block.code.last();
        let leaves = last.is_some_and(|last| match last.step {
            Step::Branch { .. } | Step::Switch { .. } => true,
            Step::Return | Step::Exit | Step::Trap => !last.is_guarded(),
            _ => false,
        });
        if !leaves {
            block.code.push(jump(ends[1], last.and_then(|last| last.place)));
        }
        block
            .targets()
            .into_iter()
            .for_each(|target| *target = leaders.partition_point(|leader| leader < target) as u32);
        block
    };
    leaders.windows(2).map(block).collect()
}

/// The blocks that the first one leads to, each before its successors except along back edges.
fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut seen = vec![false; successors.len()];
    let (mut order, mut path) = (Vec::new(), vec![(0, successors[0].iter())]);
    seen[0] = true;
    while let Some((block, rest)) = path.last_mut() {
        match rest.find(|&&next| !seen[next]) {
            Some(&next) => {
                seen[next] = true;
                path.push((next, successors[next].iter()));
            }
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
