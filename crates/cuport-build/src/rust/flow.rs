//! The control-flow graph of a function, and its cycles.

use std::collections::{BTreeSet, HashMap};

use cuport_syntax::ptx::{Instruction, Statement};

/// A set of blocks, by their indices.
pub(super) type Blocks = BTreeSet<usize>;

/// Instructions that run one after another. Only the last can jump.
#[derive(Default)]
pub(super) struct Block<'a> {
    /// The number of the body's statements that come before the first instruction.
    pub(super) start: usize,
    pub(super) instructions: Vec<&'a Instruction<'a>>,
    /// The blocks that can run next. Those that a jump names come first.
    pub(super) successors: Vec<usize>,
    pub(super) predecessors: Vec<usize>,
}

pub(super) struct Graph<'a> {
    /// The function starts with the first.
    pub(super) blocks: Vec<Block<'a>>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(body: &'a [Statement<'a>]) -> Self {
        let (mut blocks, mut labels) = (vec![Block::default()], HashMap::new());
        let mut tables = HashMap::new();
        for (statement, start) in body.iter().zip(1..) {
            match statement {
                Statement::Label(label) => {
                    labels.insert(*label, blocks.len());
                    blocks.push(Block { start, ..Block::default() });
                }
                Statement::Targets(table, targets) => _ = tables.insert(*table, targets),
                Statement::Instruction(instruction) => {
                    let last = blocks.len() - 1;
                    blocks[last].instructions.push(instruction);
                    blocks.extend(
                        ends_block(instruction).then(|| Block { start, ..Block::default() }),
                    );
                }
                _ => {}
            }
        }
        // A block that cannot be reached gets no edges, so that it does not look like a way into a loop.
        let (mut pending, mut seen) = (vec![0], Blocks::from([0]));
        while let Some(index) = pending.pop() {
            let last = blocks[index].instructions.last().filter(|last| ends_block(last));
            let target = last.and_then(|last| last.operands.last()?.name());
            let named = target.and_then(|it| tables.get(it)).map_or(target.as_slice(), |it| it);
            let goes_on = last.is_none_or(|last| last.guard.is_some()) && index + 1 < blocks.len();
            let jumps = named.iter().filter_map(|label| labels.get(label).copied());
            let successors = Vec::from_iter(jumps.chain(goes_on.then_some(index + 1)));
            successors.iter().for_each(|&next| blocks[next].predecessors.push(index));
            pending.extend(successors.iter().filter(|&&next| seen.insert(next)));
            blocks[index].successors = successors;
        }
        Self { blocks }
    }

    /// Each loop: a block at which it is entered, and all its blocks. The cycles that do not pass that
    /// block are loops of their own.
    pub(super) fn loops(&self) -> Vec<(usize, Blocks)> {
        let (mut pending, mut loops) =
            (self.components(&Blocks::from_iter(0..self.blocks.len())), Vec::new());
        while let Some(mut component) = pending.pop() {
            let is_entry = |&&block: &&usize| {
                self.blocks[block].predecessors.iter().any(|before| !component.contains(before))
            };
            let Some(&header) = component.iter().find(is_entry).or(component.first()) else {
                continue;
            };
            loops.push((header, component.clone()));
            component.remove(&header);
            pending.extend(self.components(&component));
        }
        loops
    }

    /// Whether each cycle through `header` that stays `within` these blocks passes `block` too.
    pub(super) fn is_on_each_cycle(&self, block: usize, header: usize, within: &Blocks) -> bool {
        let mut others = within.clone();
        others.remove(&block);
        self.components(&others).iter().all(|cycles| !cycles.contains(&header))
    }

    /// The strongly connected components of the blocks `within`, without those that hold no cycle.
    /// This is Kosaraju's algorithm.
    pub(super) fn components(&self, within: &Blocks) -> Vec<Blocks> {
        let (mut unseen, mut finished) = (within.clone(), Vec::new());
        while let Some(first) = unseen.pop_first() {
            let mut path = vec![(first, self.blocks[first].successors.iter())];
            while let Some((block, rest)) = path.last_mut() {
                match rest.find(|next| unseen.remove(next)) {
                    Some(&next) => path.push((next, self.blocks[next].successors.iter())),
                    None => {
                        finished.push(*block);
                        path.pop();
                    }
                }
            }
        }
        let (mut unseen, mut components) = (within.clone(), Vec::new());
        for last in finished.into_iter().rev() {
            let (mut pending, mut component) = (vec![last], Blocks::new());
            while let Some(block) = pending.pop() {
                if unseen.remove(&block) {
                    component.insert(block);
                    pending.extend(&self.blocks[block].predecessors);
                }
            }
            if self.blocks[last].successors.iter().any(|next| component.contains(next)) {
                components.push(component);
            }
        }
        components
    }
}

fn ends_block(instruction: &Instruction<'_>) -> bool {
    match instruction.name() {
        "bra" | "brx" => true,
        "ret" | "exit" | "trap" => instruction.guard.is_none(),
        _ => false,
    }
}
