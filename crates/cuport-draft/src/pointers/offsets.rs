//! Finds the launches that may pass a pointer into the middle of an array, to a kernel that may look before it.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::tree::{FunctionId, Node, Op, Program, RecordId, Type, VariableId};

/// Whether `body` subtracts, and so may have an index below zero.
pub(super) fn subtracts(body: &Node) -> bool {
    body.all().any(|it| {
        matches!(
            it.kind,
            Op::Unary("-" | "~") | Op::Binary("-") | Op::Assign("-", _) | Op::Offset("-")
        ) && !matches!(it.ty, Type::Real(_))
    })
}

/// Whether `kernel` or a function that it calls subtracts.
pub(crate) fn counts_down(program: &Program, kernel: FunctionId) -> bool {
    let (mut pending, mut seen) = (vec![kernel], HashSet::new());
    while let Some(next) = pending.pop() {
        if subtracts(&program[next].body) {
            return true;
        }
        pending.extend(program[next].body.all().filter_map(|it| match it.kind {
            Op::Call(id) => seen.insert(id).then_some(id),
            _ => None,
        }));
    }
    false
}

/// Where the value of a pointer comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Arithmetic,
    Variable(VariableId),
    Field(RecordId, usize),
    Result(FunctionId),
    /// Any pointer that is reached through another.
    Memory,
}

fn origins(pointer: &Node) -> Vec<Origin> {
    match (&pointer.kind, &pointer.children[..]) {
        (&Op::Variable(id), _) => vec![Origin::Variable(id)],
        (&Op::Field(index), [whole]) => {
            Vec::from_iter(whole.ty.record().map(|record| Origin::Field(record, index)))
        }
        (&Op::Call(id), _) => vec![Origin::Result(id)],
        (Op::Deref, _) => vec![Origin::Memory],
        (Op::Choice, [_, arms @ ..]) => arms.iter().flat_map(origins).collect(),
        (Op::Recast(0) | Op::Assign(..) | Op::Temporary, [inner, ..])
        | (Op::Sequence, [.., inner]) => origins(inner),
        (Op::Offset(_) | Op::AddressOf | Op::Convert | Op::Recast(_), _) => {
            vec![Origin::Arithmetic]
        }
        _ => Vec::new(),
    }
}

/// The kernels' parameters that may be given a pointer which has moved. Each has its kernel's instance and its own name.
pub(crate) fn with_offsets(program: &Program) -> BTreeSet<[String; 2]> {
    let mut readers = HashMap::<Origin, Vec<Origin>>::new();
    let mut flow = |from: &[Origin], to: &[Origin]| {
        from.iter().for_each(|&from| readers.entry(from).or_default().extend(to));
    };
    for (index, function) in program.functions.iter().enumerate() {
        for node in function.body.all() {
            let values = node.children.iter().enumerate().filter(|it| it.1.ty.is_pointer());
            for (place, value) in values {
                let own = origins(value);
                match node.kind {
                    Op::Assign("", _) if place == 1 => flow(&own, &origins(&node.children[0])),
                    Op::Assign("", _) => {}
                    Op::Assign(..) => flow(&[Origin::Arithmetic], &own),
                    Op::Declare(id) => flow(&own, &[Origin::Variable(id)]),
                    Op::Return => flow(&own, &[Origin::Result(FunctionId(index))]),
                    Op::Call(id) if let Some(&to) = program[id].parameters.get(place) => {
                        flow(&own, &[Origin::Variable(to)])
                    }
                    Op::List => {
                        let to = node.ty.record().map(|record| Origin::Field(record, place));
                        flow(&own, &[to.unwrap_or(Origin::Memory)])
                    }
                    Op::AddressOf => {
                        flow(&own, &[Origin::Memory]);
                        flow(&[Origin::Memory], &own);
                    }
                    _ => {}
                }
            }
        }
    }
    let (mut pending, mut moved) = (vec![Origin::Arithmetic], HashSet::new());
    while let Some(next) = pending.pop() {
        pending.extend(readers.remove(&next).unwrap_or_default());
        moved.insert(next);
    }
    let passed = program.launches.iter().flatten();
    passed
        .filter(|it| it.counts_down && origins(&it.pointer).iter().any(|it| moved.contains(it)))
        .map(|it| it.parameter.clone())
        .collect()
}
