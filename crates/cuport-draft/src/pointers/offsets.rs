//! Finds the launches that may pass a pointer into the middle of an array, to a kernel that may look before it.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::tree::{FunctionId, Kind, Node, Program, RecordId, Type, VariableId};

/// Whether `body` subtracts, and so may have an index below zero.
pub(super) fn subtracts(body: &Node) -> bool {
    body.all().any(|it| {
        matches!(
            it.kind,
            Kind::Unary("-" | "~") | Kind::Binary("-") | Kind::Assign("-", _) | Kind::Offset("-")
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
            Kind::Call(id) => seen.insert(id).then_some(id),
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
        (&Kind::Variable(id), _) => vec![Origin::Variable(id)],
        (&Kind::Field(index), [whole]) => {
            Vec::from_iter(whole.ty.record().map(|record| Origin::Field(record, index)))
        }
        (&Kind::Call(id), _) => vec![Origin::Result(id)],
        (Kind::Deref, _) => vec![Origin::Memory],
        (Kind::Choice, [_, arms @ ..]) => arms.iter().flat_map(origins).collect(),
        (Kind::Recast(0) | Kind::Assign(..) | Kind::Temporary, [inner, ..])
        | (Kind::Sequence, [.., inner]) => origins(inner),
        (Kind::Offset(_) | Kind::AddressOf | Kind::Convert | Kind::Recast(_), _) => {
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
                    Kind::Assign("", _) if place == 1 => flow(&own, &origins(&node.children[0])),
                    Kind::Assign("", _) => {}
                    Kind::Assign(..) => flow(&[Origin::Arithmetic], &own),
                    Kind::Declare(id) => flow(&own, &[Origin::Variable(id)]),
                    Kind::Return => flow(&own, &[Origin::Result(FunctionId(index))]),
                    Kind::Call(id) if let Some(&to) = program[id].parameters.get(place) => {
                        flow(&own, &[Origin::Variable(to)])
                    }
                    Kind::List => {
                        let to = node.ty.record().map(|record| Origin::Field(record, place));
                        flow(&own, &[to.unwrap_or(Origin::Memory)])
                    }
                    Kind::AddressOf => {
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
