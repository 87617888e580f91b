//! What is true of a function wherever it is called.

use std::collections::BTreeSet;

use crate::tree::{Function, Kind, Node, Program, Storage, VariableId};

pub(super) fn mark_addressed(program: &mut Program) {
    let all = program.functions.iter().flat_map(|it| it.body.all());
    let lent = all.filter(|it| it.kind == Kind::AddressOf || it.kind == Kind::Decay);
    for id in Vec::from_iter(lent.filter_map(|it| it.children[0].root())) {
        program[id].is_addressed = true;
    }
}

pub(super) fn callees(body: &Node) -> impl Iterator<Item = usize> {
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

/// How far beyond its own variables a function may change things.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Nothing,
    /// Only the object that is its `this`.
    Object,
    Anything,
}

/// The reach of a write to this place, or through this pointer.
fn reach_of_write(program: &Program, function: &Function, node: &Node) -> Reach {
    match node.kind {
        Kind::Variable(id) if function.this == Some(id) => Reach::Object,
        Kind::Field(_) | Kind::AddressOf => reach_of_write(program, function, &node.children[0]),
        Kind::Deref
            if node.children[0].variable().is_some()
                && node.children[0].variable() == function.this =>
        {
            Reach::Object
        }
        _ if node.root().is_some_and(|id| program[id].storage == Storage::Local) => Reach::Nothing,
        _ => Reach::Anything,
    }
}

/// `callees` has the reach of each function, as far as that is known.
fn reach(program: &Program, function: &Function, callees: &[Reach]) -> Reach {
    let of = |node: &Node| match node.kind {
        Kind::Assign(..) => reach_of_write(program, function, &node.children[0]),
        Kind::Call(id) if callees[id.0] == Reach::Object => {
            let object = &node.children[0];
            if object.kind == Kind::AddressOf
                || (object.variable().is_some() && object.variable() == function.this)
            {
                reach_of_write(program, function, object)
            } else {
                Reach::Anything
            }
        }
        Kind::Call(id) => callees[id.0],
        _ if node.is_effect() || node.is_volatile => Reach::Anything,
        _ => Reach::Nothing,
    };
    function.body.all().map(of).max().unwrap_or(Reach::Nothing)
}

pub(super) fn gather(program: &mut Program) {
    hoist_shared(program);
    let count = program.functions.len();
    let (mut reaches, mut outers) =
        (vec![Reach::Nothing; count], vec![BTreeSet::<VariableId>::new(); count]);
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
            (reach != Reach::Nothing, outer.into_iter().collect());
    }
}
