//! Calls each local object's destructor on every way out of its scope.

use std::collections::HashMap;

use crate::tree::{FunctionId, Label, Node, Op, Program, Type, VariableId};

/// The objects that are alive, and how many of them lie outside the target of each kind of jump.
#[derive(Clone, Default)]
struct PendingCleanups {
    all: Vec<VariableId>,
    outside_break: usize,
    outside_continue: usize,
    outside_blocks: Vec<(Label, usize)>,
}

pub(super) fn insert(program: &mut Program, _: FunctionId, body: &mut Node) {
    if body.all().any(|it| matches!(it.kind, Op::Declare(id) if program[id].cleanup.is_some())) {
        let mut labels = HashMap::new();
        find_labels(program, body, &mut Vec::new(), &mut labels);
        visit(program, &labels, body, PendingCleanups::default());
    }
}

/// Notes the objects that are alive at each label.
fn find_labels(
    program: &Program,
    node: &Node,
    alive: &mut Vec<VariableId>,
    labels: &mut HashMap<Label, Vec<VariableId>>,
) {
    let outside = alive.len();
    node.children.iter().for_each(|child| find_labels(program, child, alive, labels));
    alive.truncate(outside);
    match &node.kind {
        Op::Declare(id) if program[*id].cleanup.is_some() => alive.push(*id),
        Op::Label(label) => _ = labels.insert(label.clone(), alive.clone()),
        _ => {}
    }
}

fn visit(
    program: &mut Program,
    labels: &HashMap<Label, Vec<VariableId>>,
    node: &mut Node,
    mut due: PendingCleanups,
) {
    let since = |program: &Program, due: &PendingCleanups, count: usize| {
        Vec::from_iter(due.all[count..].iter().rev().filter_map(|&id| program[id].cleanup.clone()))
    };
    let cleanups = match node.kind.clone() {
        Op::Block => {
            let outside = due.all.len();
            for statement in &mut node.children {
                match statement.kind {
                    Op::Declare(id) if program[id].cleanup.is_some() => {
                        statement
                            .children
                            .iter_mut()
                            .for_each(|value| visit(program, labels, value, due.clone()));
                        due.all.push(id);
                        // A handler's variable only stands for its scope.
                        if statement.children.is_empty() && program[id].ty == Type::Bool {
                            *statement = Node::group([]);
                        }
                    }
                    _ => visit(program, labels, statement, due.clone()),
                }
            }
            let ends = !node.leaves();
            return node
                .children
                .extend(since(program, &due, outside).into_iter().filter(|_| ends));
        }
        Op::Declare(id) if program[id].cleanup.is_some() => {
            return node.kind =
                Op::Unknown("an object with a destructor in the head of a loop".into());
        }
        Op::Goto(label) => {
            let stays = |id: &&VariableId| labels.get(&label).is_some_and(|it| it.contains(id));
            since(program, &due, due.all.iter().take_while(stays).count())
        }
        Op::Break => since(program, &due, due.outside_break),
        Op::Continue => since(program, &due, due.outside_continue),
        Op::Leave(label) => since(
            program,
            &due,
            due.outside_blocks.iter().find(|it| it.0 == label).map_or(0, |it| it.1),
        ),
        Op::Return => {
            node.children.iter_mut().for_each(|value| visit(program, labels, value, due.clone()));
            since(program, &due, 0)
        }
        _ => {
            if let Op::Leavable(label) = &node.kind {
                due.outside_blocks.push((label.clone(), due.all.len()));
            } else if matches!(node.kind, Op::For(_) | Op::Do | Op::Switch) {
                due.outside_break = due.all.len();
                due.outside_continue =
                    if node.kind == Op::Switch { due.outside_continue } else { due.all.len() };
            }
            return node
                .children
                .iter_mut()
                .for_each(|child| visit(program, labels, child, due.clone()));
        }
    };
    if !cleanups.is_empty() {
        let kept = node.children.first_mut().map(|value| {
            let result = program.local("result", &value.ty);
            result.declared(Some(std::mem::replace(value, result.clone())))
        });
        *node = Node::group(kept.into_iter().chain(cleanups).chain([node.clone()]));
    }
}
