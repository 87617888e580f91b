//! Turns `switch` and `goto` into `match`, and into blocks that are left or repeated.

use std::collections::HashMap;

use super::flags;
use crate::tree::{FunctionId, Label, Node, Op, Program, Storage};

/// A block with more labels than these would nest too deeply, and gets a flag instead.
const MOST_LABELS: usize = 64;

pub(super) fn structure(program: &mut Program, _: FunctionId, body: &mut Node) {
    body.rewrite(&mut |node| {
        if node.kind == Op::Switch {
            *node = Node { at: node.at.take(), ..switch(program, std::mem::take(node)) };
        }
    });
    let mut jumps = HashMap::<Label, usize>::new();
    for node in body.all() {
        if let Op::Goto(label) = &node.kind {
            *jumps.entry(label.clone()).or_default() += 1;
        }
    }
    body.rewrite(&mut |node| {
        node.children
            .retain(|it| !matches!(&it.kind, Op::Label(label) if !jumps.contains_key(label)));
        if node.kind == Op::Block && node.children.iter().any(|it| matches!(it.kind, Op::Label(_)))
        {
            nest(program, node, &jumps);
        }
    });
    if body.all().any(|it| matches!(it.kind, Op::Label(_))) {
        flags::rewrite(program, body);
    }
}

/// Replaces the declaration in `statement` by an assignment, and returns it without its value.
pub(super) fn hoisted(program: &Program, statement: &mut Node) -> Option<Node> {
    let Op::Declare(id) = statement.kind else { return None };
    let value = statement.children.pop().filter(|_| program[id].storage == Storage::Local);
    let rest = value.map_or(Node::group([]), |value| program.place_of(id).assign(value));
    Some(std::mem::replace(statement, Node { at: statement.at.clone(), ..rest }))
}

/// Calls `change` on each node of a `switch`'s body that is in no inner loop, or with `is_deep` on all.
fn each_own(node: &mut Node, is_deep: bool, change: &mut impl FnMut(&mut Node)) {
    if is_deep || !matches!(node.kind, Op::For(_) | Op::Do) {
        node.children.iter_mut().for_each(|child| each_own(child, is_deep, change));
        change(node);
    }
}

/// Removes the `break` with which a case ends.
fn drop_last_break(block: &mut Node) {
    if let Some(last) = block.children.iter_mut().rfind(|it| !it.is_empty()) {
        match last.kind {
            Op::Break => *last = Node::group([]),
            Op::Block => drop_last_break(last),
            _ => {}
        }
    }
}

/// The arms of a `switch` in which no case runs on into the next, and no label stands.
fn arms(body: &Node) -> Option<Vec<Node>> {
    let mut arms = Vec::<(Vec<Node>, bool, Node)>::new();
    let is_case = |it: &Node| it.kind == Op::Case;
    for statement in
        body.children.iter().skip_while(|it| it.is_empty() || matches!(it.kind, Op::Declare(_)))
    {
        if !is_case(statement) {
            (!statement.all().any(|it| is_case(it) || matches!(it.kind, Op::Label(_))))
                .then_some(())?;
            arms.last_mut()?.2.children.push(statement.clone());
            continue;
        }
        if arms.last().is_none_or(|(.., block)| !block.is_empty()) {
            arms.last().is_none_or(|(.., block)| block.leaves()).then_some(())?;
            arms.push((Vec::new(), false, Node::block([])));
        }
        let (values, is_default, _) = arms.last_mut()?;
        *is_default |= statement.children.is_empty();
        values.extend(statement.children.clone());
    }
    arms.sort_by_key(|(_, is_default, _)| *is_default);
    let arm = |(values, is_default, mut block): (Vec<Node>, bool, Node)| {
        drop_last_break(&mut block);
        Node::statement(Op::Arm, values.into_iter().filter(|_| !is_default).chain([block]))
    };
    Some(arms.into_iter().map(arm).collect())
}

fn switch(program: &mut Program, mut node: Node) -> Node {
    let (mut body, tested, end) =
        (node.children.remove(1), node.children.remove(0), program.label("switch"));
    let mut statements =
        Vec::from_iter(body.children.iter_mut().filter_map(|it| hoisted(program, it)));
    let mut whole = match arms(&body) {
        Some(arms) => Node::block([Node::statement(Op::Match, [tested].into_iter().chain(arms))]),
        None => {
            let (mut arms, mut default) = (Vec::new(), Node::statement(Op::Break, []));
            each_own(&mut body, true, &mut |it| {
                if it.kind == Op::Case {
                    let label = program.label("case");
                    let jump = Node::statement(Op::Goto(label.clone()), []);
                    match it.children.pop() {
                        Some(value) => {
                            arms.push(Node::statement(Op::Arm, [value, Node::block([jump])]))
                        }
                        None => default = jump,
                    }
                    it.kind = Op::Label(label);
                }
            });
            arms.push(Node::statement(Op::Arm, [Node::block([default])]));
            drop_last_break(&mut body);
            body.children.insert(0, Node::statement(Op::Match, [tested].into_iter().chain(arms)));
            body
        }
    };
    if whole.has_own(&Op::Break) {
        each_own(&mut whole, false, &mut |it| {
            if it.kind == Op::Break {
                it.kind = Op::Leave(end.clone())
            }
        });
        whole = Node::statement(Op::Leavable(end), [whole]);
    } else if whole.children.len() == 1 {
        whole = whole.children.remove(0);
    }
    if statements.is_empty() {
        return whole;
    }
    statements.push(whole);
    Node::block(statements)
}

/// The statements from `start` up to `end`, which jumps leave or repeat.
struct Span {
    start: usize,
    end: usize,
    kind: Op,
}

/// The spans for the labels that stand in `statements`, unless a jump leads into a block or a loop.
fn spans(statements: &[Node], jumps: &HashMap<Label, usize>) -> Option<Vec<Span>> {
    let (mut spans, mut sources) = (Vec::new(), HashMap::<&Label, Vec<usize>>::new());
    for (index, node) in
        statements.iter().enumerate().flat_map(|(index, it)| it.all().map(move |it| (index, it)))
    {
        if let Op::Goto(label) = &node.kind {
            sources.entry(label).or_default().push(index);
        }
    }
    for (at, statement) in statements.iter().enumerate() {
        let Op::Label(label) = &statement.kind else { continue };
        let from = sources
            .get(label)
            .filter(|it| it.len() == jumps[label] && spans.len() < MOST_LABELS)?;
        spans.extend((from[0] < at).then(|| Span {
            start: from[0],
            end: at,
            kind: Op::Leavable(label.clone()),
        }));
        spans.extend(from.last().filter(|&&last| last > at).map(|last| Span {
            start: at,
            end: last + 1,
            kind: Op::Repeatable(label.clone()),
        }));
    }
    // A block may start earlier, and a loop may end later.
    let pairs =
        Vec::from_iter((0..spans.len()).flat_map(|a| (0..spans.len()).map(move |b| (a, b))));
    while let Some(&(a, b)) = pairs.iter().find(|&&(a, b)| {
        spans[a].start < spans[b].start
            && spans[b].start < spans[a].end
            && spans[a].end < spans[b].end
    }) {
        match (&spans[a].kind, &spans[b].kind) {
            (_, Op::Leavable(_)) => spans[b].start = spans[a].start,
            (Op::Repeatable(_), _) => spans[a].end = spans[b].end,
            _ => return None,
        }
    }
    Some(spans)
}

fn nest(program: &Program, block: &mut Node, jumps: &HashMap<Label, usize>) {
    let Some(mut spans) = spans(&block.children, jumps) else { return };
    let declarations =
        Vec::from_iter(block.children.iter_mut().filter_map(|it| hoisted(program, it)));
    spans.sort_by_key(|span| span.end - span.start);
    let mut slots = Vec::from_iter(
        block.children.drain(..).map(|it| Some(it).filter(|it| !matches!(it.kind, Op::Label(_)))),
    );
    for Span { start, end, kind } in spans {
        let mut inside = Node::block(slots[start..end].iter_mut().filter_map(Option::take));
        inside.rewrite(&mut |it| match (&it.kind, &kind) {
            (Op::Goto(to), Op::Leavable(label)) if to == label => {
                it.kind = Op::Leave(label.clone())
            }
            (Op::Goto(to), Op::Repeatable(label)) if to == label => {
                it.kind = Op::Repeat(label.clone())
            }
            _ => {}
        });
        slots[start] = Some(Node::statement(kind, [inside]));
    }
    block.children = declarations.into_iter().chain(slots.into_iter().flatten()).collect();
}
