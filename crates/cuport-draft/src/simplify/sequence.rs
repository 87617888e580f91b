//! Gives an assignment inside an expression a statement of its own, where that keeps the order of things.

use crate::tree::{FunctionId, Node, Op, Program, Storage, VariableId};

pub(super) fn separate(program: &mut Program, _: FunctionId, body: &mut Node) {
    body.rewrite(&mut |node| {
        if node.kind == Op::Block {
            std::mem::take(&mut node.children)
                .into_iter()
                .for_each(|it| add(program, it, &mut node.children));
        }
    });
}

/// The variable that `place` is, if only an assignment that names it can change it.
fn private(program: &Program, place: &Node) -> Option<VariableId> {
    place
        .variable()
        .filter(|&id| program[id].storage == Storage::Local && !program[id].is_addressed)
}

/// The first part of `node` that is sure to be evaluated, and that `is_wanted`.
fn find<'n>(node: &'n mut Node, is_wanted: &impl Fn(&Node) -> bool) -> Option<&'n mut Node> {
    let sure = match node.kind {
        _ if is_wanted(node) => return Some(node),
        Op::Choice | Op::Binary("&&" | "||") => 1,
        Op::Sequence | Op::Each | Op::Unknown(_) => 0,
        _ => node.children.len(),
    };
    node.children[..sure].iter_mut().find_map(|it| find(it, is_wanted))
}

/// The part of `node` that is evaluated before all others.
fn foremost(node: &mut Node) -> &mut Node {
    match node.kind {
        Op::Convert | Op::Unary(_) | Op::Binary(_) | Op::Choice => foremost(&mut node.children[0]),
        _ => node,
    }
}

fn add(program: &mut Program, mut statement: Node, statements: &mut Vec<Node>) {
    let at = statement.at.clone();
    let placed = |node: Node| Node { at: at.clone(), ..node };
    let (operands, may_follow) = match statement.kind {
        Op::If | Op::Match | Op::Return => (statement.children.len().min(1), false),
        Op::Assign(..) | Op::Declare(_) | Op::Call(_) => (statement.children.len(), true),
        _ => (0, false),
    };
    // In `a = b = c` and in `if ((b = c) > 0)`, the inner assignment comes first.
    let first = statement.children[..operands]
        .last_mut()
        .filter(|_| !matches!(statement.kind, Op::Call(_)))
        .map(foremost);
    if let Some(inner) = first.filter(|it| {
        matches!(it.kind, Op::Assign(_, false))
            && (it.ty.is_number() || private(program, &it.children[0]).is_some())
    }) {
        let is_bit_field = matches!(inner.children[0].kind, Op::Field(index) if program.fields(&inner.children[0].children[0].ty)[index].bits.is_some());
        if private(program, &inner.children[0]).is_some() {
            let variable = inner.children[0].clone();
            add(program, placed(std::mem::replace(inner, variable)), statements);
        } else if inner.kind == Op::Assign("", false) && !is_bit_field {
            if inner.children[1].number().is_none() {
                let value = program.local("value", &inner.ty);
                let given = std::mem::replace(&mut inner.children[1], value.clone());
                add(program, placed(value.declared(Some(given))), statements);
            }
            let value = inner.children[1].clone();
            add(program, placed(std::mem::replace(inner, value)), statements);
        }
    }
    // A step such as `k++` can move, if nothing else in the statement uses its variable.
    let mut later = Vec::new();
    let used = Vec::from_iter(
        statement.children[..operands].iter().flat_map(Node::all).filter_map(Node::variable),
    );
    let is_step = |it: &Node| {
        matches!(it.kind, Op::Assign("+" | "-", is_postfix) if may_follow || !is_postfix)
            && it.children[1].number().is_some()
            && private(program, &it.children[0])
                .is_some_and(|id| used.iter().filter(|&&it| it == id).count() == 1)
    };
    while let Some(step) =
        statement.children[..operands].iter_mut().find_map(|it| find(it, &is_step))
    {
        let variable = step.children[0].clone();
        let is_postfix = matches!(step.kind, Op::Assign(_, true));
        if is_postfix { &mut later } else { &mut *statements }
            .push(placed(std::mem::replace(step, variable)));
    }
    statements.push(statement);
    statements.append(&mut later);
}
