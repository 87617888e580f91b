//! Orders a function's blocks so that the code which can return comes first, and runs straight on past
//! each check. The code that panics comes last.

use std::collections::HashSet;

use cuport_syntax::ptx::{Guard, Statement};

use super::line::{Line, Names, declared, jump, negated};
use crate::rust::flow::{Blocks, Graph};

pub(super) struct Function<'a> {
    pub(super) hot: Vec<Line<'a>>,
    /// The blocks that always end the thread.
    pub(super) cold: Vec<Line<'a>>,
}

struct Block<'a> {
    label: &'a str,
    lines: Vec<Line<'a>>,
    /// The `bra` that ends it, which is not among its lines.
    end: Option<Line<'a>>,
    /// The block that follows if the condition holds.
    taken: Option<(Guard<'a>, usize)>,
    /// The block that follows otherwise.
    next: Option<usize>,
}

/// Returns `None` if an `asm!` has a label or a jump in a scope of its own, which must not be taken apart.
pub(super) fn arranged<'a>(body: &[Statement<'a>], names: &mut Names<'a>) -> Option<Function<'a>> {
    let graph = Graph::new(body);
    let mut blocks = blocks(body, &graph, names)?;
    let is_cold = cold_blocks(&graph);
    // A block that only jumps on is skipped. A cycle of such blocks has an effect, so there is none.
    let onward = |blocks: &[Block<'_>], mut to: usize| {
        while let Block { lines, taken: None, next: Some(next), .. } = &blocks[to]
            && lines.is_empty()
        {
            to = *next;
        }
        to
    };
    for index in 0..blocks.len() {
        blocks[index].next = blocks[index].next.map(|to| onward(&blocks, to));
        blocks[index].taken = blocks[index].taken.map(|(guard, to)| (guard, onward(&blocks, to)));
    }
    let successors = |index: usize| match &blocks[index] {
        Block { next: None, .. } => graph.blocks[index].successors.clone(),
        Block { taken, next, .. } => taken.map(|it| it.1).into_iter().chain(*next).collect(),
    };
    let (cold, hot): (Vec<usize>, Vec<usize>) = reverse_postorder(&graph, successors)
        .into_iter()
        .partition(|&index| index != 0 && is_cold[index]);
    let [hot, cold] = [hot, cold].map(|order| lines(&blocks, &order, &is_cold));
    let named = hot.iter().chain(&cold).flat_map(|line| match &line.statement {
        Statement::Targets(_, targets) => targets.clone(),
        _ => Vec::from_iter(line.jump().map(|it| it.1)),
    });
    let named: HashSet<&str> = named.collect();
    let is_needed = |line: &Line<'_>| line.label().is_none_or(|label| named.contains(label));
    Some(Function {
        hot: hot.into_iter().filter(is_needed).collect(),
        cold: cold.into_iter().filter(is_needed).collect(),
    })
}

/// The blocks of `graph`. `names` takes the declarations of the outermost scope, so that none is ever copied.
fn blocks<'a>(
    body: &[Statement<'a>],
    graph: &Graph<'_>,
    names: &mut Names<'a>,
) -> Option<Vec<Block<'a>>> {
    let (mut blocks, mut position, mut depth) = (Vec::new(), None, 0);
    let ends = graph.blocks.iter().skip(1).map(|it| it.start).chain([body.len()]);
    for (own, end) in graph.blocks.iter().zip(ends) {
        let label = match body[..own.start].last() {
            Some(Statement::Label(label)) => label,
            _ => names.label(),
        };
        let mut lines = Vec::new();
        for statement in &body[own.start..end] {
            let line = Line { position, statement: statement.clone() };
            depth += i32::from(matches!(statement, Statement::Open))
                - i32::from(matches!(statement, Statement::Close));
            match statement {
                Statement::Loc(at, _) => position = Some(*at),
                Statement::Label(_) | Statement::Comment(_) => {}
                _ if depth == 0 && declared(statement).is_some() => {}
                Statement::Registers(..) | Statement::Variable(_) if depth == 0 => {
                    names.others.push(line.statement)
                }
                _ => lines.push(line),
            }
        }
        let end = lines.pop_if(|last| last.jump().is_some());
        let has_table =
            lines.last().and_then(Line::instruction).is_some_and(|it| it.name() == "brx");
        let guard = end.as_ref().and_then(|it| it.jump()?.0);
        let taken = guard.zip(own.successors.first().copied());
        let next = own.successors.last().copied().filter(|_| !has_table);
        blocks.push((depth == 0).then_some(Block { label, lines, end, taken, next })?);
    }
    Some(blocks)
}

/// Whether each way on from a block ends the thread, without a loop.
fn cold_blocks(graph: &Graph<'_>) -> Vec<bool> {
    let mut is_cold = vec![false; graph.blocks.len()];
    let mut pending = Vec::from_iter(0..graph.blocks.len());
    while let Some(index) = pending.pop() {
        let block = &graph.blocks[index];
        let holds = match block.successors[..] {
            [] => block.instructions.last().is_some_and(|it| matches!(it.name(), "exit" | "trap")),
            _ => block.successors.iter().all(|&next| is_cold[next]),
        };
        if holds && !std::mem::replace(&mut is_cold[index], true) {
            pending.extend(&block.predecessors);
        }
    }
    is_cold
}

/// The blocks that can be reached. Each comes before its successors, but for the start of a loop, and
/// what follows a loop comes after it.
fn reverse_postorder(graph: &Graph<'_>, successors: impl Fn(usize) -> Vec<usize>) -> Vec<usize> {
    let mut depths = vec![0; graph.blocks.len()];
    graph.loops().iter().flat_map(|it| &it.1).for_each(|&block| depths[block] += 1);
    let sorted = |block: usize| {
        let mut all = successors(block);
        all.sort_by_key(|&next| (depths[next], usize::MAX - next));
        all.into_iter()
    };
    let (mut seen, mut path, mut order) = (Blocks::from([0]), vec![(0, sorted(0))], Vec::new());
    while let Some((block, rest)) = path.last_mut() {
        match rest.find(|&next| seen.insert(next)) {
            Some(next) => path.push((next, sorted(next))),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

fn lines<'a>(blocks: &[Block<'a>], order: &[usize], is_cold: &[bool]) -> Vec<Line<'a>> {
    let mut all = Vec::new();
    for (place, &index) in order.iter().enumerate() {
        let (block, following) = (&blocks[index], order.get(place + 1).copied());
        let (mut taken, mut next) = (block.taken, block.next);
        if let (Some((guard, to)), Some(other)) = (taken, next)
            && !is_cold[to]
            && (is_cold[other] || Some(to) == following)
        {
            (taken, next) = (Some((negated(guard), other)), Some(to));
        }
        let position = block.end.as_ref().or(block.lines.last()).and_then(|it| it.position);
        let line = |statement: Statement<'a>| Line { position, statement };
        all.push(line(Statement::Label(block.label)));
        all.extend_from_slice(&block.lines);
        all.extend(taken.map(|(guard, to)| line(jump(Some(guard), blocks[to].label))));
        all.extend(next.filter(|_| next != following).map(|to| line(jump(None, blocks[to].label))));
    }
    all
}
