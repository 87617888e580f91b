//! Inlines accessors, which are functions whose only statement returns a pointer or a mutable
//! reference. A drafted function can return neither, since a draft represents a pointer as a slice
//! and an offset.

use std::collections::BTreeMap;

use crate::syntax::{Function, Id, Kind, Node, Program};
use crate::types::Type;

/// Accessors that call other accessors are inlined up to this depth.
const DEEPEST: usize = 8;

/// If `function` is an accessor, its parameters and the expression that it returns.
fn accessor(function: &Function) -> Option<(Vec<Id>, Node)> {
    let [Node { kind: Kind::Return, children, .. }] = &function.body.children[..] else {
        return None;
    };
    let changes = |node: &Node| {
        matches!(
            node.kind,
            Kind::Assign(_) | Kind::Step { .. } | Kind::Named { is_local: true, .. }
        )
    };
    let value = children.first().filter(|value| !value.all().any(changes))?;
    matches!(function.result, Type::Pointer(_) | Type::Reference(_, false))
        .then(|| (function.parameters.clone(), value.clone()))
}

fn substitute(node: &mut Node, parameters: &[Id], call: &Node) {
    match parameters.iter().position(|&parameter| node.variable() == Some(parameter)) {
        Some(index) => *node = call.children[index].clone(),
        None => {
            node.extent = call.extent.clone();
            node.children.iter_mut().for_each(|child| substitute(child, parameters, call));
        }
    }
}

fn rewrite(node: &mut Node, accessors: &BTreeMap<Id, (Vec<Id>, Node)>, depth: usize) {
    node.children.iter_mut().for_each(|child| rewrite(child, accessors, depth));
    let Kind::Call(id) = node.kind else { return };
    let is_plain = |(parameters, _): &&(Vec<Id>, Node)| {
        parameters.len() == node.children.len() && !node.children.iter().any(Node::has_effects)
    };
    if let Some((parameters, value)) =
        accessors.get(&id).filter(is_plain).filter(|_| depth < DEEPEST)
    {
        let mut value = value.clone();
        substitute(&mut value, parameters, node);
        rewrite(&mut value, accessors, depth + 1);
        *node = value;
    }
}

pub(crate) fn inline(program: &mut Program) {
    let accessors = program
        .functions
        .iter()
        .filter_map(|(id, function)| Some((*id, accessor(function)?)))
        .collect();
    program.functions.values_mut().for_each(|function| rewrite(&mut function.body, &accessors, 0));
}
