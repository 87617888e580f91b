//! What is true of a function wherever it is called.

use std::collections::BTreeSet;

use crate::tree::{Kind, Node, Program, Storage, VariableId};

pub(super) fn mark_addressed(program: &mut Program) {
    let all = program.functions.iter().flat_map(|it| it.body.all());
    let lent = all.filter(|it| it.kind == Kind::AddressOf || it.kind == Kind::Decay);
    for id in Vec::from_iter(lent.filter_map(|it| it.children[0].root())) {
        program[id].is_addressed = true;
    }
}

fn callees(body: &Node) -> impl Iterator<Item = usize> {
    body.all().filter_map(|it| if let Kind::Call(id) = it.kind { Some(id.0) } else { None })
}

/// A function that takes pointers may be written more than once, and all those have to share its shared
/// variables. So the kernel declares them.
fn hoist_shared(program: &mut Program) {
    let mut calls = vec![0; program.functions.len()];
    program.functions.iter().flat_map(|it| callees(&it.body)).for_each(|callee| calls[callee] += 1);
    let functions = program.functions.iter().zip(calls).filter(|(it, calls)| {
        *calls > 1 && it.parameters.iter().any(|&id| program[id].ty.is_pointer())
    });
    let used = functions.flat_map(|(it, _)| it.body.all()).filter_map(Node::variable);
    for id in Vec::from_iter(used.filter(|&id| program[id].storage == Storage::Shared)) {
        program[id].is_outer = true;
    }
}

pub(super) fn gather(program: &mut Program) {
    hoist_shared(program);
    let is_seen_outside = |node: &Node| match node.kind {
        Kind::Assign(..) => {
            node.children[0].root().is_none_or(|id| program[id].storage != Storage::Local)
        }
        _ => node.is_effect() || node.is_volatile,
    };
    let mut facts = Vec::from_iter(program.functions.iter().map(|function| {
        let outer =
            function.body.all().filter_map(Node::variable).filter(|&id| program[id].is_outer);
        (function.body.all().any(is_seen_outside), BTreeSet::<VariableId>::from_iter(outer))
    }));
    let mut callers = vec![BTreeSet::new(); facts.len()];
    for (caller, function) in program.functions.iter().enumerate() {
        callees(&function.body).for_each(|callee| _ = callers[callee].insert(caller));
    }
    let mut pending = BTreeSet::from_iter(0..facts.len());
    while let Some(callee) = pending.pop_last() {
        let (has_effects, outer) = facts[callee].clone();
        for &caller in &callers[callee] {
            if (has_effects && !facts[caller].0) || !outer.is_subset(&facts[caller].1) {
                facts[caller].0 |= has_effects;
                facts[caller].1.extend(&outer);
                pending.insert(caller);
            }
        }
    }
    for (function, (has_effects, outer)) in program.functions.iter_mut().zip(facts) {
        (function.has_effects, function.outer) = (has_effects, outer.into_iter().collect());
    }
}
