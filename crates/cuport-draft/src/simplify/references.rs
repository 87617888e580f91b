//! Removes the pointers that only give a place another name. A variable to which no pointer lasts can
//! stay a plain variable in Rust.

use std::collections::{HashMap, HashSet};

use super::each_body;
use crate::tree::{Function, FunctionId, Node, Op, Program, Type, VariableId};

/// Accessors that call other accessors are inlined up to this depth.
const DEEPEST: usize = 4;

/// Whether `node` may be evaluated twice, or not at all.
fn is_repeatable(node: &Node) -> bool {
    !node.all().any(|it| it.is_effect() || matches!(it.kind, Op::Call(_) | Op::Temporary))
}

fn substitute(node: &mut Node, values: &HashMap<VariableId, Node>) {
    node.rewrite(&mut |it| match it.variable().and_then(|id| values.get(&id)) {
        Some(value) => *it = value.clone(),
        None if it.kind == Op::Deref && it.children[0].kind == Op::AddressOf => {
            *it = Node {
                is_volatile: it.is_volatile,
                at: it.at.take(),
                ..it.children.remove(0).deref()
            };
        }
        None => {}
    });
}

/// What the function returns, if that is all it does and is a part of an object that it is given.
fn accessed(program: &Program, function: &Function) -> Option<Node> {
    let [Node { kind: Op::Return, children, .. }] = Vec::from_iter(function.body.code())[..] else {
        return None;
    };
    let value = children.first().filter(|it| it.ty.is_pointer() && is_repeatable(it))?;
    let mut chain = std::iter::successors(Some(value), |it| it.children.first());
    let loaded = chain.find(|it| it.ty.is_pointer() && it.is_place())?.variable()?;
    let lends_own =
        value.all().any(|it| it.kind == Op::AddressOf && it.children[0].root().is_some());
    let mut value = (program[loaded].is_reference && !lends_own).then(|| value.clone())?;
    value.rewrite(&mut |it| {
        it.at = None;
        if let Op::Parameter(name) = &it.kind {
            it.kind = Op::Constant(name.clone());
        }
    });
    Some(value)
}

pub(super) fn inline_accessors(program: &mut Program) {
    for _ in 0..DEEPEST {
        let all = Vec::from_iter(
            program
                .functions
                .iter()
                .map(|it| Some((it.parameters.clone(), accessed(program, it)?))),
        );
        each_body(program, |_, _, body| {
            body.rewrite(&mut |node| {
                if let Op::Call(id) = node.kind
                    && let Some((parameters, mut value)) =
                        all[id.0].clone().filter(|_| node.children.iter().all(is_repeatable))
                {
                    substitute(
                        &mut value,
                        &parameters.into_iter().zip(node.children.drain(..)).collect(),
                    );
                    *node = value;
                }
            });
            substitute(body, &HashMap::new());
        });
    }
}

/// A function that returns its first argument, as `operator+=` does, returns nothing from now on.
pub(super) fn drop_chaining(program: &mut Program) {
    let returns_first = |function: &Function| {
        let first = function
            .parameters
            .first()
            .copied()
            .filter(|&id| program[id].is_reference && program[id].ty == function.result);
        let mut returned = function
            .body
            .all()
            .filter(|it| it.kind == Op::Return)
            .map(|it| it.children.first().and_then(Node::variable));
        first.is_some() && returned.all(|it| it == first)
    };
    let mut chained = HashSet::<usize>::from_iter(
        (0..program.functions.len()).filter(|&id| returns_first(&program.functions[id])),
    );
    // Only a statement has a position, and a call that is a whole statement has no use for its result.
    let users = program
        .functions
        .iter()
        .flat_map(|it| it.body.all())
        .filter(|it| it.kind != Op::Deref || it.at.is_none());
    for call in users.flat_map(|it| &it.children) {
        if let Op::Call(id) = call.kind
            && call.children.first().is_some_and(|it| !is_repeatable(it))
        {
            chained.remove(&id.0);
        }
    }
    each_body(program, |program, id, body| {
        let is_own = chained.contains(&id.0);
        if is_own {
            program[id].result = Type::Void;
        }
        body.rewrite(&mut |node| match node.kind {
            Op::Return if is_own => node.children.clear(),
            Op::Call(callee) if chained.contains(&callee.0) => {
                let object = node.children[0].clone();
                let call = Node { ty: Type::Void, ..node.clone() };
                *node =
                    if is_repeatable(&object) { object } else { Node::leaf(Op::Null, &node.ty) }
                        .after([call]);
            }
            _ => {}
        });
    });
}

/// Replaces each reference that is bound to a variable, to a field of one, or to a temporary.
pub(super) fn replace_aliases(program: &mut Program, _: FunctionId, body: &mut Node) {
    let mut aliases = HashMap::new();
    body.rewrite(&mut |node| {
        let (Op::Declare(id), [value]) = (&node.kind, &mut node.children[..]) else { return };
        let id = *id;
        substitute(value, &aliases);
        if !program[id].is_reference || value.kind != Op::AddressOf {
            return;
        }
        let mut whole = &mut value.children[0];
        while let Op::Field(_) = whole.kind {
            whole = &mut whole.children[0];
        }
        let statement = match whole.kind {
            Op::Variable(_) => Node::group([]),
            Op::Deref
                if whole.children[0].variable().is_some_and(|it| program[it].is_reference) =>
            {
                Node::group([])
            }
            Op::Temporary => {
                let variable = program.local(&program[id].name.clone(), &whole.ty);
                variable.declared(std::mem::replace(whole, variable.clone()).children.pop())
            }
            _ => return,
        };
        aliases.insert(id, value.clone());
        *node = Node { at: node.at.take(), ..statement };
    });
    substitute(body, &aliases);
}
