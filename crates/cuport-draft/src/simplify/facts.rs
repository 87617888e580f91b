//! What is true of a function wherever it is called.

use std::collections::BTreeSet;

use crate::tree::{Function, Node, Op, Program, Storage, VariableId};

pub(super) fn mark_addressed(program: &mut Program) {
    let all = program.functions.iter().flat_map(|it| it.body.all());
    let lent = all.filter(|it| it.kind == Op::AddressOf || it.kind == Op::Decay);
    for id in Vec::from_iter(lent.filter_map(|it| it.children[0].root())) {
        program[id].is_addressed = true;
    }
}

pub(super) fn callees(body: &Node) -> impl Iterator<Item = usize> {
    body.all().filter_map(|it| if let Op::Call(id) = it.kind { Some(id.0) } else { None })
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

/// How far beyond its own variables a function may change things.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SideEffects {
    Nothing,
    /// Only the object that is its `this`.
    Object,
    Anything,
}

/// The reach of a write to this place, or through this pointer.
fn reach_of_write(program: &Program, function: &Function, node: &Node) -> SideEffects {
    match node.kind {
        Op::Variable(id) if function.this == Some(id) => SideEffects::Object,
        Op::Field(_) | Op::AddressOf => reach_of_write(program, function, &node.children[0]),
        Op::Deref
            if node.children[0].variable().is_some()
                && node.children[0].variable() == function.this =>
        {
            SideEffects::Object
        }
        _ if node.root().is_some_and(|id| program[id].storage == Storage::Local) => {
            SideEffects::Nothing
        }
        _ => SideEffects::Anything,
    }
}

/// `callees` has the reach of each function, as far as that is known.
fn reach(program: &Program, function: &Function, callees: &[SideEffects]) -> SideEffects {
    let of = |node: &Node| match node.kind {
        Op::Assign(..) => reach_of_write(program, function, &node.children[0]),
        Op::Call(id) if callees[id.0] == SideEffects::Object => {
            let object = &node.children[0];
            if object.kind == Op::AddressOf
                || (object.variable().is_some() && object.variable() == function.this)
            {
                reach_of_write(program, function, object)
            } else {
                SideEffects::Anything
            }
        }
        Op::Call(id) => callees[id.0],
        _ if node.is_effect() || node.is_volatile => SideEffects::Anything,
        _ => SideEffects::Nothing,
    };
    function.body.all().map(of).max().unwrap_or(SideEffects::Nothing)
}

pub(super) fn gather(program: &mut Program) {
    hoist_shared(program);
    let count = program.functions.len();
    let mut reaches = vec![SideEffects::Nothing; count];
    let mut outers = vec![BTreeSet::<VariableId>::new(); count];
    let mut callers = vec![BTreeSet::new(); count];
    for (caller, function) in program.functions.iter().enumerate() {
        callees(&function.body).for_each(|callee| _ = callers[callee].insert(caller));
    }
    let mut pending = BTreeSet::from_iter(0..count);
    while let Some(id) = pending.pop_last() {
        let function = &program.functions[id];
        let own = function.body.all().filter_map(Node::variable).filter(|&id| program[id].is_outer);
        let outer = BTreeSet::from_iter(
            own.chain(callees(&function.body).flat_map(|it| outers[it].clone())),
        );
        let reach = reach(program, function, &reaches);
        if (reach, &outer) != (reaches[id], &outers[id]) {
            (reaches[id], outers[id]) = (reach, outer);
            pending.extend(&callers[id]);
        }
    }
    for ((function, reach), outer) in program.functions.iter_mut().zip(reaches).zip(outers) {
        (function.has_effects, function.outer) =
            (reach != SideEffects::Nothing, outer.into_iter().collect());
    }
}
