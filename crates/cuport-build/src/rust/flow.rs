//! The control-flow graph of a function, and its cycles.

use std::collections::{BTreeSet, HashMap};

use super::instruction::Instruction;

/// A set of blocks, by their indices.
pub(super) type Blocks = BTreeSet<usize>;

/// Instructions that run one after another. Only the last can jump.
#[derive(Default)]
pub(super) struct Block<'a> {
    /// The number of the body's lines that come before the first instruction.
    pub(super) start: usize,
    pub(super) instructions: Vec<Instruction<'a>>,
    /// The blocks that can run next. Those that a jump names come first.
    pub(super) successors: Vec<usize>,
    pub(super) predecessors: Vec<usize>,
}

pub(super) struct Graph<'a> {
    /// The function starts with the first.
    pub(super) blocks: Vec<Block<'a>>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(body: &'a str) -> Self {
        let (mut blocks, mut labels) = (vec![Block::default()], HashMap::new());
        let (mut tables, mut table) = (HashMap::<&str, Vec<&str>>::new(), "");
        for (line, start) in body.lines().map(str::trim).zip(1..) {
            if let Some(label) = line.strip_suffix(':') {
                labels.insert(label, blocks.len());
                blocks.push(Block { start, ..Block::default() });
            } else if let Some(name) = line.strip_suffix(": .branchtargets") {
                table = name;
            } else if let Some(target) =
                line.strip_suffix([',', ';']).filter(|_| line.starts_with('$'))
            {
                tables.entry(table).or_default().push(target);
            }
            for instruction in Instruction::all(line) {
                let (last, is_over) = (blocks.len() - 1, ends_block(&instruction));
                blocks[last].instructions.push(instruction);
                blocks.extend(is_over.then(|| Block { start, ..Block::default() }));
            }
        }
        // A block that cannot be reached gets no edges, so that it does not look like a way into a loop.
        let (mut pending, mut seen) = (vec![0], Blocks::from([0]));
        while let Some(index) = pending.pop() {
            let last = blocks[index].instructions.last().filter(|last| ends_block(last));
            let named = match last.map(|last| (last.name(), &last.operands[..])) {
                Some(("bra", label)) => label,
                Some(("brx", [_, table])) => tables.get(table).map_or(&[][..], Vec::as_slice),
                _ => &[],
            };
            let goes_on = last.is_none_or(|last| last.guard.is_some()) && index + 1 < blocks.len();
            let jumps = named.iter().filter_map(|label| labels.get(label).copied());
            let successors = Vec::from_iter(jumps.chain(goes_on.then_some(index + 1)));
            successors.iter().for_each(|&next| blocks[next].predecessors.push(index));
            pending.extend(successors.iter().filter(|&&next| seen.insert(next)));
            blocks[index].successors = successors;
        }
        Self { blocks }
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
