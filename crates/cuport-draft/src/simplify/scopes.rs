//! Moves each declaration without a value to the assignments that give it one. Old C declares all at the
//! top of a function, and uses one counter for many loops. Each such use becomes a variable of its own.

use std::collections::{HashMap, HashSet};

use crate::tree::{FunctionId, Node, Op, Program, Storage, VariableId};

type Variables = HashSet<VariableId>;

pub(super) fn narrow(program: &mut Program, _: FunctionId, body: &mut Node) {
    Mover { program, renamed: HashMap::new() }.list(body, &Variables::new());
}

struct Mover<'a> {
    program: &'a mut Program,
    /// What stands for a variable at this point, since an assignment became its declaration.
    renamed: HashMap<VariableId, VariableId>,
}

/// The variable that `statement` assigns to, if the value does not depend on it.
pub(super) fn first_assigned(statement: &Node) -> Option<VariableId> {
    let (Op::Assign("", _), [target, value]) = (&statement.kind, &statement.children[..]) else {
        return None;
    };
    target.variable().filter(|&id| value.all().all(|it| it.variable() != Some(id)))
}

impl Mover<'_> {
    /// The variables whose earlier values `node` may need, or that it sets for what comes after it.
    fn open(&self, node: &Node) -> Variables {
        let lent =
            || node.all().filter_map(Node::variable).filter(|&id| self.program[id].is_addressed);
        match node.kind {
            Op::Block => self.open_in(node.children.iter()).into_iter().chain(lent()).collect(),
            Op::For(_) => self
                .open_in(node.children[0].children.iter().chain(&node.children[1..]))
                .into_iter()
                .chain(lent())
                .collect(),
            _ => node
                .variable()
                .into_iter()
                .chain(node.children.iter().flat_map(|it| self.open(it)))
                .collect(),
        }
    }

    /// The variables that some of `statements` need, before one of them has assigned to it.
    fn open_in<'n>(&self, statements: impl Iterator<Item = &'n Node>) -> Variables {
        let (mut open, mut closed) = (Variables::new(), Variables::new());
        for statement in statements {
            closed.extend(first_assigned(statement).filter(|id| !open.contains(id)));
            open.extend(self.open(statement).into_iter().filter(|id| !closed.contains(id)));
        }
        open
    }

    /// `moved` has the variables whose declarations have been taken away further up.
    fn list(&mut self, node: &mut Node, moved: &Variables) {
        let rest = if let Op::For(_) = node.kind { node.children.split_off(1) } else { Vec::new() };
        let statements =
            if rest.is_empty() { &mut node.children } else { &mut node.children[0].children };
        let (open, mut own, mut declared) =
            (self.open_in(statements.iter().chain(&rest)), Variables::new(), Vec::new());
        statements.retain(|it| match it.kind {
            Op::Declare(id)
                if it.children.is_empty()
                    && self.program[id].storage == Storage::Local
                    && !open.contains(&id) =>
            {
                !own.insert(id)
            }
            _ => true,
        });
        let is_moved = |id: &VariableId| own.contains(id) || moved.contains(id);
        for statement in statements.iter_mut() {
            let inner = Variables::from_iter(
                statement
                    .all()
                    .filter_map(Node::variable)
                    .filter(|id| is_moved(id) && !self.renamed.contains_key(id)),
            );
            let first = first_assigned(statement).filter(|id| inner.contains(id));
            statement.children.drain(..first.iter().len());
            self.any(statement, &inner);
            if let Some(id) = first {
                let new = self.program.add(self.program[id].clone());
                (statement.kind, statement.ty) = (Op::Declare(new), Default::default());
                self.renamed.insert(id, new);
                declared.push(id);
            }
        }
        for mut part in rest {
            self.any(&mut part, &moved.union(&own).copied().collect());
            node.children.push(part);
        }
        declared.iter().for_each(|id| _ = self.renamed.remove(id));
    }

    fn any(&mut self, node: &mut Node, moved: &Variables) {
        match node.kind {
            Op::Variable(id) => {
                node.kind = Op::Variable(self.renamed.get(&id).copied().unwrap_or(id))
            }
            Op::Block | Op::For(_) => self.list(node, moved),
            _ => node.children.iter_mut().for_each(|child| self.any(child, moved)),
        }
    }
}
