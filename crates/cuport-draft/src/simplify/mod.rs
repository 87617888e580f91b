//! Rewrites the tree into the forms that Rust has. Each pass keeps the program's meaning.

mod cleanups;
mod cursors;
mod exceptions;
mod facts;
mod flags;
mod host;
mod jumps;
mod references;
mod scopes;
mod sequence;
mod temporaries;

pub(crate) use self::host::fold_branches;
use crate::tree::{FunctionId, Node, Op, Program, Storage};

/// Calls `pass` on the body of each function.
fn each_body(program: &mut Program, mut pass: impl FnMut(&mut Program, FunctionId, &mut Node)) {
    for id in (0..program.functions.len()).map(FunctionId) {
        let mut body = std::mem::take(&mut program[id].body);
        pass(program, id, &mut body);
        program[id].body = body;
    }
}

/// Adds the statements that `node` stands for, where its value is not used.
fn flatten(node: Node, statements: &mut Vec<Node>) {
    match node.kind {
        Op::Group
        | Op::Sequence
        | Op::Convert
        | Op::Deref
        | Op::AddressOf
        | Op::Recast(_)
        | Op::Decay
        | Op::Offset(_)
        | Op::Field(_)
        | Op::Temporary => {
            for child in node.children {
                flatten(Node { at: child.at.clone().or(node.at.clone()), ..child }, statements);
            }
        }
        Op::Variable(_) | Op::Number(..) | Op::Constant(_) | Op::Text(_) | Op::Null => {}
        _ => statements.push(node),
    }
}

/// Takes comma expressions apart, and gives the members of a union their values one by one.
fn spell_out(program: &mut Program, _: FunctionId, body: &mut Node) {
    body.rewrite(&mut |node| match node.kind {
        Op::Block | Op::Group => std::mem::take(&mut node.children)
            .into_iter()
            .for_each(|it| flatten(it, &mut node.children)),
        Op::List
            if !node.children.is_empty()
                && node.ty.record().is_some_and(|id| program[id].is_overlaid) =>
        {
            let whole = program.local("whole", &node.ty);
            let parts = node
                .children
                .drain(..)
                .enumerate()
                .map(|(index, value)| whole.clone().field(index, program).assign(value));
            let statements = Vec::from_iter([whole.declared(None)].into_iter().chain(parts));
            *node = whole.after(statements);
        }
        _ => {}
    });
}

/// If a function only sets some fields of a new struct, in their order, and returns it, as most
/// constructors do, it returns a list of those values instead.
fn build_at_once(program: &mut Program, _: FunctionId, body: &mut Node) {
    let [Node { kind: Op::Declare(id), children: unset, .. }, fields @ .., last] =
        &Vec::from_iter(body.code())[..]
    else {
        return;
    };
    let (ty, mut values) = (&program[*id].ty, Vec::new());
    let returns_it =
        last.kind == Op::Return && last.children.first().and_then(Node::variable) == Some(*id);
    if !returns_it
        || !unset.is_empty()
        || ty.record().is_none_or(|it| program[it].is_overlaid)
        || program[*id].storage != Storage::Local
    {
        return;
    }
    for statement in fields {
        let (Op::Assign("", _), [Node { kind: Op::Field(index), children: whole, .. }, value]) =
            (&statement.kind, &statement.children[..])
        else {
            return;
        };
        if whole[0].variable() != Some(*id)
            || *index < values.len()
            || value.all().any(|it| it.variable() == Some(*id))
        {
            return;
        }
        values.extend(
            program.fields(ty)[values.len()..*index].iter().map(|field| Node::zero(&field.ty)),
        );
        values.push(value.clone());
    }
    let ending = Node { children: vec![Node::new(Op::List, ty, values)], ..(*last).clone() };
    body.children.retain(|it| matches!(&it.kind, Op::Comment(lines, _) if !lines.is_empty()));
    body.children.push(ending);
}

pub(crate) fn all(program: &mut Program) {
    references::inline_accessors(program);
    references::drop_chaining(program);
    exceptions::lower(program);
    each_body(program, temporaries::drop_flags);
    each_body(program, spell_out);
    if program.is_host {
        host::drop_checks(program);
    }
    each_body(program, cleanups::insert);
    each_body(program, build_at_once);
    each_body(program, spell_out);
    each_body(program, references::replace_aliases);
    each_body(program, jumps::structure);
    if program.is_host {
        each_body(program, cursors::split);
    }
    facts::mark_addressed(program);
    each_body(program, sequence::separate);
    each_body(program, scopes::narrow);
    facts::gather(program);
    if program.is_host {
        each_body(program, host::order_arguments);
    }
}
