//! Destroys each temporary object at the end of the full expression that has made it.

use super::Reader;
use crate::tree::{Node, Op, Type};

impl Reader<'_> {
    /// `value` as a temporary. If it has a destructor, it gets a variable, and a flag that says whether it is made.
    pub(super) fn temporary(&mut self, value: Node) -> Node {
        if value.is_lvalue() || !self.has_destructor(&value.ty) {
            return value;
        }
        let object = self.program.local("temporary", &value.ty);
        let flag = self.program.local("is_made", &Type::Bool);
        flag.variable().into_iter().for_each(|id| self.program[id].is_flag = true);
        self.within.temporaries.push([object.clone(), flag.clone()]);
        object.clone().after([object.assign(value), flag.assign(Node::whole(1, &Type::Bool))])
    }

    /// Reads a full expression.
    pub(super) fn full(&mut self, read: impl FnOnce(&mut Self) -> Node) -> Node {
        let outer = std::mem::take(&mut self.within.temporaries);
        let value = read(self);
        let temporaries = std::mem::replace(&mut self.within.temporaries, outer);
        if temporaries.is_empty() {
            return value;
        }
        let declared = |[object, flag]: &[Node; 2]| {
            [object.declared(None), flag.declared(Some(Node::whole(0, &Type::Bool)))]
        };
        let mut statements = Vec::from_iter(temporaries.iter().flat_map(declared));
        let result = (value.ty != Type::Void).then(|| self.program.local("result", &value.ty));
        statements.push(if let Some(result) = &result {
            result.declared(Some(value))
        } else {
            value
        });
        for [object, flag] in temporaries.into_iter().rev() {
            statements
                .extend(self.destroyed(&object).map(|destruction| Node::when(flag, destruction)));
        }
        // The conversion makes it a value, to which no reference can be bound.
        let value = |it: Node| {
            if it.ty.is_number() { Node::new(Op::Convert, &it.ty.clone(), [it]) } else { it }
        };
        result.map_or(Node::group([]), value).after(statements)
    }
}
