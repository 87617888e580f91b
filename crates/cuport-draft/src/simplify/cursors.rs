//! Splits each pointer that only walks through its array into a pointer that stays and an index. The first of
//! those can be a slice.

use std::collections::{BTreeSet, HashMap};

use super::spell_out;
use crate::tree::{FunctionId, Node, Op, Program, Storage, Type, VariableId};

const INDEX: Type = Type::Whole(true, 64);

/// The pointer variable that `node` moves, by a count whose sign is known.
fn moved(node: &Node) -> Option<VariableId> {
    let (Op::Assign("+" | "-", _), [target, count]) = (&node.kind, &node.children[..]) else {
        return None;
    };
    let has_sign = matches!(count.bare().ty, Type::Whole(false, ..64))
        || count.fixed().is_some_and(|it| it >= 0);
    target.variable().filter(|_| target.ty.is_pointer() && has_sign)
}

/// Adds each variable that is used for more than to move it, to follow it or to lend it to a call.
fn note_other_uses(node: &Node, is_lent: bool, others: &mut BTreeSet<VariableId>) {
    if let Some(id) = node.variable().or(moved(node)).filter(|_| !is_lent) {
        others.insert(id);
    }
    for (index, child) in node.children.iter().enumerate() {
        let is_lent = match &node.kind {
            Op::Deref | Op::Block | Op::Call(_) => true,
            Op::Library(text) => !text.contains(&format!("{{p{index}}}")),
            Op::Offset(_) => is_lent && index == 0,
            _ => index == 0 && moved(node).is_some(),
        };
        note_other_uses(child, is_lent, others);
    }
}

fn rewrite(node: &mut Node, indices: &HashMap<VariableId, Node>) {
    let index = |id: Option<VariableId>| indices.get(&id?).cloned();
    if let Some(index) = index(moved(node)) {
        let mut count = node.children.remove(1);
        rewrite(&mut count, indices);
        let count = Node::new(Op::Convert, &INDEX, [count]);
        let step = Node::new(node.kind.clone(), &INDEX, [index, count]);
        *node = Node { at: node.at.take(), ..node.children.remove(0).offset("+", step) };
    } else if let Some(index) = index(node.variable()) {
        *node = std::mem::take(node).offset("+", index);
    } else {
        node.children.iter_mut().for_each(|child| rewrite(child, indices));
        if let Op::Declare(id) = node.kind
            && let Some(index) = index(Some(id))
        {
            *node = Node::group([std::mem::take(node), at_start(&index)]);
        }
    }
}

fn at_start(index: &Node) -> Node {
    index.declared(Some(Node::whole(0, &INDEX)))
}

pub(super) fn split(program: &mut Program, function: FunctionId, body: &mut Node) {
    let mut others = BTreeSet::new();
    note_other_uses(body, true, &mut others);
    let mut walkers = &BTreeSet::from_iter(body.all().filter_map(moved)) - &others;
    walkers.retain(|&id| program[id].storage == Storage::Local);
    if walkers.is_empty() {
        return;
    }
    let indices = HashMap::from_iter(
        walkers
            .into_iter()
            .map(|id| (id, program.local(&format!("{}_at", program[id].name), &INDEX))),
    );
    rewrite(body, &indices);
    let parameters = program[function].parameters.iter().filter_map(|id| indices.get(id));
    body.children.splice(..0, parameters.map(at_start));
    spell_out(program, function, body);
}
