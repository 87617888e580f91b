//! Finds the launches that may pass one array twice, also on input that no case has.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::tree::{FunctionId, Node, Op, Program, VariableId};

/// The variable whose array `pointer` leads into.
fn array_of(pointer: &Node) -> Option<VariableId> {
    match pointer.kind {
        Op::Offset(_) | Op::Recast(_) | Op::Decay => array_of(&pointer.children[0]),
        _ => pointer.variable(),
    }
}

/// The parameters that get the same variable as another, of which one is written. Each has its kernel's
/// instance and its own name. A variable is followed through calls, but not through assignments, since
/// two pointers that are swapped are seldom the same.
pub(crate) fn aliased(program: &Program) -> BTreeSet<[String; 2]> {
    let mut calls = HashMap::<FunctionId, Vec<&Node>>::new();
    for node in program.functions.iter().flat_map(|it| it.body.all()) {
        if let Op::Call(id) = node.kind {
            calls.entry(id).or_default().push(node);
        }
    }
    let parameters = program.functions.iter().enumerate().flat_map(|(function, it)| {
        it.parameters
            .iter()
            .enumerate()
            .map(move |(index, &id)| (id, (FunctionId(function), index)))
    });
    let parameters = HashMap::<_, _>::from_iter(parameters);
    let may_be_same = |first: [VariableId; 2]| {
        let (mut pending, mut seen) = (vec![first], HashSet::new());
        while let Some(pair) = pending.pop() {
            if pair[0] == pair[1] {
                return true;
            }
            let Some(&(function, _)) = pair.iter().find_map(|it| parameters.get(it)) else {
                continue;
            };
            for call in calls.get(&function).into_iter().flatten() {
                let given = pair.map(|id| match parameters.get(&id) {
                    Some(&(owner, index)) if owner == function => {
                        array_of(call.children.get(index)?)
                    }
                    _ => Some(id),
                });
                pending.extend(
                    given[0].zip(given[1]).map(<[_; 2]>::from).filter(|&it| seen.insert(it)),
                );
            }
        }
        false
    };
    let mut found = BTreeSet::new();
    for slices in &program.launches {
        for (read, written) in slices.iter().flat_map(|a| slices.iter().map(move |b| (a, b))) {
            if !read.is_written
                && written.is_written
                && array_of(&read.pointer)
                    .zip(array_of(&written.pointer))
                    .is_some_and(|pair| may_be_same(pair.into()))
            {
                found.insert(read.parameter.clone());
            }
        }
    }
    found
}
