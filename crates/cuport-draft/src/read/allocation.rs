//! Reads `new` and `delete`, as calls of `malloc` and `free` with what else they do.

use clang_sys::*;

use super::Reader;
use super::clang::Cursor;
use crate::tree::{Node, Op, SIZE, Type};

/// What follows the parentheses that `text` starts with.
fn after_place(text: &str) -> &str {
    let mut depth = 0;
    text.trim_start_matches(|letter: char| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth > 0
    })
}

impl<'a> Reader<'a> {
    pub(super) fn allocated(&self, bytes: Node) -> Node {
        let kind = if self.program.is_host {
            Op::Library("c::malloc({0})".into())
        } else {
            Op::Builtin("malloc".into())
        };
        Node::new(kind, &Type::Void.pointer(), [bytes])
    }

    pub(super) fn freed(&self, pointer: Node) -> Node {
        let kind = if self.program.is_host {
            Op::Library("c::free({p0})".into())
        } else {
            Op::Builtin("free".into())
        };
        Node::new(kind, &Type::Void, [pointer])
    }

    pub(super) fn new_expression(&mut self, cursor: Cursor<'a>) -> Node {
        let (ty, mut given) = (self.ty(cursor.ty()), cursor.operands());
        let Some(text) = self.within.printed.rest(cursor).map(str::to_owned) else {
            return Node::unknown("this `new`", &ty);
        };
        // Clang prints `(place) Type [count]`, and the type may have lengths and arguments of its own.
        let place = (text.starts_with('(') && !given.is_empty()).then(|| given.remove(0));
        let is_array = place.is_none()
            && text.trim_start_matches(|c: char| c != '[' && c != '(' && c != ';').starts_with('[')
            && !given.is_empty();
        let value = given.pop_if(|it| !is_array || !self.ty(it.ty()).is_number());
        let count = given
            .pop()
            .filter(|_| is_array)
            .map(|it| self.expression(it))
            .map(|it| self.converted(it, &SIZE));
        if ty.element().is_array()
            || (place.is_some()
                && after_place(&text).split(['(', ';']).next().is_some_and(|it| it.contains('[')))
        {
            return Node::unknown("this form of `new`", &ty);
        }
        let pointer = self.program.local("object", &ty);
        let size = Node::whole(self.program.size(ty.element()).into(), &SIZE);
        let counter = count.as_ref().map(|_| self.program.local("count", &SIZE));
        let is_unset = value.is_none_or(|it| {
            it.kind() == CXCursor_CallExpr
                && it.operands().is_empty()
                && self.constructed(ty.element()).is_none()
        });
        if place.is_none() && is_unset && self.program.is_host {
            return self
                .allocated(
                    count.map_or(size.clone(), |count| {
                        Node::new(Op::Binary("*"), &SIZE, [count, size])
                    }),
                )
                .recast(0, &ty);
        }
        let bytes = counter
            .clone()
            .map_or(size.clone(), |count| Node::new(Op::Binary("*"), &SIZE, [count, size]));
        let room = match place {
            Some(place) => self.expression(place).decayed(),
            None => self.allocated(bytes),
        };
        let mut statements = Vec::from_iter(counter.iter().map(|it| it.declared(count.clone())));
        statements.push(pointer.declared(Some(room.recast(0, &ty))));
        match (value, counter) {
            (Some(value), None) => {
                statements.push(pointer.clone().deref().assign(self.initial(value, ty.element())))
            }
            (Some(value), Some(_)) if !value.operands().is_empty() => {
                return Node::unknown("this form of `new`", &ty);
            }
            (Some(value), Some(count)) => {
                let zero = (value.kind() != CXCursor_CallExpr).then(|| Node::zero(ty.element()));
                let value = self.constructed(ty.element()).or(zero);
                statements.extend(value.map(|value| {
                    self.counting(count, |index| {
                        pointer.clone().offset("+", index).deref().assign(value)
                    })
                }));
            }
            (None, _) => {}
        }
        pointer.after(statements)
    }

    pub(super) fn delete_expression(&mut self, cursor: Cursor<'a>) -> Node {
        let is_array = self.within.printed.rest(cursor).map(|text| text.starts_with('['));
        let Some((is_array, given)) = is_array.zip(cursor.operands().pop()) else {
            return Node::unknown("this `delete`", &Type::Void);
        };
        let given = self.expression(given);
        if is_array && self.has_destructor(given.ty.element()) {
            return Node::unknown("`delete[]` of objects that have a destructor", &Type::Void);
        }
        let pointer = self.program.local("object", &given.ty);
        let destruction = self.destruction(pointer.clone().deref(), true);
        if destruction.is_empty() {
            return self.freed(given);
        }
        let is_set = self.converted(pointer.clone(), &Type::Bool);
        self.freed(pointer.clone())
            .after([pointer.declared(Some(given)), Node::when(is_set, destruction)])
    }
}
