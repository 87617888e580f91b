//! Splits each struct variable that contains pointers into one variable for each member, since a
//! drafted struct cannot hold a slice. Any remaining use of the struct as a whole is left to do by
//! hand.

use std::collections::BTreeMap;

use crate::syntax::{Id, Kind, Node, Program, Storage, Variable};
use crate::types::{Record, Type};

/// For each struct variable that is split, the variables that replace its members.
struct Members(BTreeMap<Id, Vec<Id>>);

fn with_pointers(ty: &Type) -> Option<&Record> {
    let (Type::Record(record), false) =
        (ty.unreferenced(), matches!(ty, Type::Reference(_, false)))
    else {
        return None;
    };
    let has_any = record
        .fields
        .iter()
        .any(|(_, ty, _)| matches!(ty, Type::Pointer(_)) || with_pointers(ty).is_some());
    (has_any && record.obstacle.is_none()).then_some(record)
}

/// An expression for each member of `node`, if that is a struct with pointers and has no side
/// effects.
fn parts(node: &Node) -> Option<Vec<Node>> {
    let record = with_pointers(&node.ty).filter(|_| !node.has_effects())?;
    let member = |(name, ty, _): &(String, Type, u64)| Node {
        is_volatile: false,
        kind: Kind::Member(name.clone()),
        ty: ty.clone(),
        extent: node.extent.clone(),
        children: vec![node.clone()],
    };
    Some(match node.kind {
        Kind::List => {
            Some(node.children.clone()).filter(|given| given.len() == record.fields.len())?
        }
        _ => record.fields.iter().map(member).collect(),
    })
}

impl Members {
    fn of(&self, id: Id) -> Vec<Id> {
        self.0.get(&id).map_or(vec![id], |members| {
            members.iter().flat_map(|&member| self.of(member)).collect()
        })
    }

    /// Splits `value` into one expression for each variable that replaces `id`.
    fn values(&self, id: Id, value: Node) -> Vec<Node> {
        match self.0.get(&id) {
            None => vec![value],
            Some(members) => {
                let unknown = Node {
                    kind: Kind::Unknown("a struct with pointers that is used as a whole".into()),
                    ..value.clone()
                };
                let parts = parts(&value).unwrap_or(vec![unknown; members.len()]);
                members
                    .iter()
                    .zip(parts)
                    .flat_map(|(&member, part)| self.values(member, part))
                    .collect()
            }
        }
    }

    fn rewrite(&self, node: &mut Node, parameters: &BTreeMap<Id, Vec<Id>>) {
        let like = |kind: Kind, ty: &Type, children: Vec<Node>| Node {
            is_volatile: false,
            kind,
            ty: ty.clone(),
            extent: node.extent.clone(),
            children,
        };
        match &node.kind {
            Kind::Call(callee) if parameters[callee].len() == node.children.len() => {
                let given = parameters[callee].iter().zip(std::mem::take(&mut node.children));
                node.children =
                    given.flat_map(|(&parameter, value)| self.values(parameter, value)).collect();
            }
            &Kind::Declare(id) if self.0.contains_key(&id) => {
                let mut values = node
                    .children
                    .first()
                    .map(|value| self.values(id, value.clone()))
                    .unwrap_or_default()
                    .into_iter();
                let declared = self.of(id).into_iter().map(|member| {
                    like(Kind::Declare(member), &Type::Void, Vec::from_iter(values.next()))
                });
                *node = like(Kind::Declarations, &Type::Void, declared.collect());
            }
            Kind::Assign(operator)
                if operator.is_empty()
                    && let [Some(targets), Some(values)] =
                        [0, 1].map(|side| parts(&node.children[side])) =>
            {
                let each = targets.into_iter().zip(values).map(|(target, value)| {
                    like(node.kind.clone(), &target.ty.clone(), vec![target, value])
                });
                *node = each
                    .reduce(|all, next| {
                        like(Kind::Binary(",".into()), &Type::Void, vec![all, next])
                    })
                    .unwrap_or(node.clone());
                return self.rewrite(node, parameters);
            }
            _ => {}
        }
        node.children.iter_mut().for_each(|child| self.rewrite(child, parameters));
        if node.kind == Kind::Declarations {
            let flat = |child: Node| {
                if child.kind == Kind::Declarations { child.children } else { vec![child] }
            };
            node.children = std::mem::take(&mut node.children).into_iter().flat_map(flat).collect();
        }
        let (Kind::Member(name), [owner]) = (&node.kind, &node.children[..]) else { return };
        // The parser represents `this->x` as `(*&self).x`, so the `*&` is skipped.
        let whole = if owner.kind == Kind::Unary("*") && owner.children[0].kind == Kind::Unary("&")
        {
            &owner.children[0].children[0]
        } else {
            owner
        };
        let index = with_pointers(&owner.ty)
            .and_then(|record| record.fields.iter().position(|(own, ..)| own == name));
        if let Some((members, index)) = whole.variable().and_then(|id| self.0.get(&id)).zip(index) {
            (node.kind, node.children) = (Kind::Variable(members[index]), Vec::new());
        }
    }
}

pub(crate) fn spread(program: &mut Program) {
    let (mut members, mut pending) =
        (Members(BTreeMap::new()), Vec::from_iter(program.variables.keys().rev().copied()));
    while let Some(id) = pending.pop() {
        let whole = program.variables[&id].clone();
        let Some(record) = with_pointers(&whole.ty)
            .filter(|_| matches!(whole.storage, Storage::Local | Storage::Global))
        else {
            continue;
        };
        let (outermost, start) = whole.within.unwrap_or((id, 0));
        for (name, ty, offset) in &record.fields {
            program.ids += 1;
            let name =
                if whole.name == "self" { name.clone() } else { format!("{}_{name}", whole.name) };
            let member = Variable {
                name,
                ty: ty.clone(),
                lengths: Vec::new(),
                within: Some((outermost, start + offset)),
                ..whole.clone()
            };
            program.variables.insert(Id(program.ids), member);
            members.0.entry(id).or_default().push(Id(program.ids));
            pending.push(Id(program.ids));
        }
    }
    let parameters =
        program.functions.iter().map(|(id, function)| (*id, function.parameters.clone())).collect();
    for function in program.functions.values_mut() {
        members.rewrite(&mut function.body, &parameters);
        function.owner.take_if(|owner| with_pointers(owner).is_some());
        function.parameters = function.parameters.iter().flat_map(|&id| members.of(id)).collect();
    }
}
