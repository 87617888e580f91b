//! What only host code needs: it removes the checks of calls that cannot fail in Rust, and evaluates
//! arguments in the order that GCC does.

use std::collections::{HashMap, HashSet};

use super::{each_body, flatten};
use crate::tree::{FunctionId, Node, Op, Program, SUCCESS, Storage, Type, VariableId};

fn is_success(node: &Node) -> bool {
    matches!(&node.bare().kind, Op::Constant(name) if name == SUCCESS)
}

/// `x`, if `node` is `x ? pointer : NULL`, as a call of `fgets` is.
fn deciding(node: &Node) -> Option<&Node> {
    matches!(&node.children[..], [first, _, null] if node.kind == Op::Choice && null.kind == Op::Null && matches!(first.kind, Op::Library(_))).then(|| &node.children[0])
}

fn negated(mut condition: Node) -> Node {
    if condition.kind == Op::Unary("!") {
        condition.children.remove(0)
    } else {
        Node::new(Op::Unary("!"), &Type::Bool, [condition])
    }
}

/// Moves the statements that an expression starts with in front of it, and takes blocks apart that declare nothing.
fn lift(statement: Node, statements: &mut Vec<Node>) {
    let mut parts = Vec::new();
    flatten(statement, &mut parts);
    for mut statement in parts {
        let at = statement.at.clone();
        let placed = |node: Node| Node { at: node.at.clone().or(at.clone()), ..node };
        let is_once = statement.kind == Op::Do
            && statement.children[1].fixed() == Some(0)
            && !statement.children[0].has_own(&Op::Break)
            && !statement.children[0].has_own(&Op::Continue);
        if is_once || deciding(&statement).is_some() {
            lift(placed(statement.children.remove(0)), statements);
            continue;
        } else if statement.kind == Op::Block
            && !statement
                .children
                .iter()
                .any(|it| matches!(it.kind, Op::Declare(_) | Op::Label(_) | Op::Case))
        {
            statements.extend(statement.children.into_iter().map(placed));
            continue;
        }
        let is_plain = |it: &Node| {
            it.all().all(|it| {
                !it.is_effect() && !matches!(it.kind, Op::Call(_) | Op::Variable(_) | Op::Deref)
            })
        };
        let index = match statement.kind {
            Op::If | Op::Switch | Op::Return | Op::Declare(_) => 0,
            Op::Assign("", _) => 1,
            Op::Call(_) => statement.children.iter().position(|it| !is_plain(it)).unwrap_or(0),
            _ => usize::MAX,
        };
        let mut first = statement.children.get_mut(index);
        while let Some(node) = first {
            if node.kind == Op::Sequence
                && let Some(value) = node.children.pop()
            {
                std::mem::replace(node, value)
                    .children
                    .into_iter()
                    .for_each(|it| lift(placed(it), statements));
                first = Some(node);
            } else {
                let inner = usize::from(
                    matches!(node.kind, Op::Binary("==" | "!=")) && is_plain(&node.children[0]),
                );
                first =
                    matches!(node.kind, Op::Convert | Op::Unary(_) | Op::Binary(_) | Op::Recast(_))
                        .then(|| &mut node.children[inner]);
            }
        }
        statements.push(statement);
    }
}

/// The local variables that only ever get the value `cudaSuccess`, each with that value.
fn statuses(program: &Program, body: &Node) -> HashMap<VariableId, Node> {
    let (mut found, mut others) = (HashMap::new(), HashSet::new());
    let statements = HashSet::<*const Node>::from_iter(
        body.all()
            .filter(|it| it.kind == Op::Block)
            .flat_map(|it| &it.children)
            .map(std::ptr::from_ref),
    );
    for node in body.all() {
        match (&node.kind, &node.children[..]) {
            (&Op::Declare(id), [value])
                if is_success(value) && program[id].storage == Storage::Local =>
            {
                _ = found.insert(id, value.clone())
            }
            (&Op::Declare(id), [_]) => _ = others.insert(id),
            (Op::Assign("", _), [target, value])
                if is_success(value) && statements.contains(&std::ptr::from_ref(node)) =>
            {
                found.extend(target.variable().map(|id| (id, value.clone())))
            }
            (Op::Assign(..) | Op::AddressOf, [target, ..]) => others.extend(target.variable()),
            _ => {}
        }
    }
    let declared = HashSet::<VariableId>::from_iter(
        body.all().filter_map(|it| if let Op::Declare(id) = it.kind { Some(id) } else { None }),
    );
    found.retain(|id, _| !others.contains(id) && declared.contains(id));
    found
}

/// Whether the call does nothing, since its function only reacts to a status that is not a success.
fn is_idle_check(program: &Program, call: &Node) -> bool {
    let Op::Call(id) = call.kind else { return false };
    let (Some(index), true) = (
        call.children.iter().position(is_success),
        call.children
            .iter()
            .flat_map(Node::all)
            .all(|it| !it.is_effect() && !matches!(it.kind, Op::Call(_))),
    ) else {
        return false;
    };
    program[id].body.code().all(|statement| {
        let Op::If = statement.kind else {
            return statement.kind == Op::Return
                && statement.children.iter().all(|it| it.variable().is_some());
        };
        let mut condition = statement.children[0].clone();
        condition.rewrite(&mut |it| {
            if it.variable() == Some(program[id].parameters[index]) {
                *it = call.children[index].clone()
            }
        });
        condition.fixed() == Some(0) && statement.children[2].is_empty()
    })
}

/// Replaces each `if` whose condition has become a constant by its branch.
pub(crate) fn fold_branches(body: &mut Node) {
    body.rewrite(&mut |node| {
        let is_folded = |it: &Node| {
            it.all().all(|it| !matches!(&it.kind, Op::Constant(name) if name != SUCCESS))
        };
        if node.kind == Op::If
            && is_folded(&node.children[0])
            && !node.all().any(|it| matches!(it.kind, Op::Label(_) | Op::Case))
            && let Some(holds) = node.children[0].fixed()
        {
            *node = node.children.remove(if holds != 0 { 1 } else { 2 });
        } else if node.kind == Op::Block {
            std::mem::take(&mut node.children)
                .into_iter()
                .for_each(|it| lift(it, &mut node.children));
        }
    });
}

/// Removes the `= NULL` of each pointer whose first use is an assignment to it.
fn drop_nulls(block: &mut Node) {
    let mut unused = HashMap::<VariableId, usize>::new();
    for index in 0..block.children.len() {
        let statement = &block.children[index];
        let assigned = super::scopes::first_assigned(statement).and_then(|id| unused.remove(&id));
        if !unused.is_empty() {
            statement.all().filter_map(Node::variable).for_each(|id| _ = unused.remove(&id));
            unused.retain(|_, _| !matches!(statement.kind, Op::Label(_) | Op::Case));
        }
        if let (Op::Declare(id), [Node { kind: Op::Null, .. }]) =
            (&statement.kind, &statement.children[..])
        {
            unused.insert(*id, index);
        }
        assigned.into_iter().for_each(|at| block.children[at].children.clear());
    }
}

pub(super) fn drop_checks(program: &mut Program) {
    for _ in 0..2 {
        each_body(program, |program, _, body| {
            body.rewrite(&mut |node| match (node.kind.clone(), &node.children[..]) {
                (Op::Convert, [pointer])
                    if node.ty == Type::Bool
                        && let Some(read) = deciding(pointer) =>
                {
                    *node = read.clone()
                }
                (
                    Op::Binary(sign @ ("==" | "!=")),
                    [it, Node { kind: Op::Null, .. }] | [Node { kind: Op::Null, .. }, it],
                ) if let Some(read) = deciding(it).cloned() => {
                    *node = if sign == "==" { negated(read) } else { read };
                }
                (Op::Unary("!"), [inner]) if inner.kind == Op::Unary("!") => {
                    *node = negated(inner.clone())
                }
                _ => {}
            });
            fold_branches(body);
            let statuses = statuses(program, body);
            body.rewrite(&mut |node| {
                let is_set = |it: &Node| {
                    matches!(it.kind, Op::Declare(id) if statuses.contains_key(&id))
                        || (it.kind == Op::Assign("", false) && is_success(&it.children[0]))
                };
                if node.kind == Op::Block {
                    node.children.retain(|it| !is_set(it) && !is_idle_check(program, it));
                    drop_nulls(node);
                } else if let Some(value) = node.variable().and_then(|id| statuses.get(&id)) {
                    *node = value.clone();
                }
            });
            fold_branches(body);
        });
    }
}

/// GCC evaluates a call's arguments from the last to the first.
pub(super) fn order_arguments(program: &mut Program, _: FunctionId, body: &mut Node) {
    body.rewrite(&mut |node| {
        let is_call = matches!(&node.kind, Op::Call(_) | Op::Builtin(_)) || matches!(&node.kind, Op::Library(text) if !text.starts_with("{v0}") && !text.starts_with("kernels::"));
        let is_open = |it: &Node| program.has_effects(it) || it.all().any(|it| it.kind == Op::Deref || it.variable().is_some_and(|id| program[id].storage != Storage::Local || program[id].is_addressed));
        let is_moved = Vec::from_iter(node.children.iter().filter(|_| is_call).map(|it| (it.ty.is_number() || it.ty.record().is_some()) && it.kind != Op::Closure && is_open(it)));
        if is_moved.iter().filter(|&&it| it).count() > 1 && node.children.iter().zip(&is_moved).any(|(it, &is_moved)| is_moved && program.has_effects(it)) {
            let mut first = Vec::new();
            for (index, argument) in node.children.iter_mut().enumerate().rev().filter(|it| is_moved[it.0]) {
                let variable = program.local(&format!("argument_{index}"), &argument.ty);
                first.push(variable.declared(Some(std::mem::replace(argument, variable.clone()))));
            }
            *node = Node { at: node.at.take(), ..std::mem::take(node).after(first) };
        }
    });
    fold_branches(body);
}
