//! Variables that outlive a function. Each that has a first value gets a function that assigns it.

use clang_sys::*;

use crate::library::host;
use crate::read::clang::Cursor;
use crate::read::{FunctionContext, Reader};
use crate::tree::{Function, FunctionId, Node, Op, Type, VariableId};

impl<'a> Reader<'a> {
    /// A variable of C's library.
    pub(in crate::read) fn library_variable(
        &mut self,
        target: Cursor<'a>,
        ty: &Type,
    ) -> Option<Node> {
        let (text, is_address) = host::variable(&target.name())
            .filter(|_| self.program.is_host && target.storage() == CX_SC_Extern)?;
        Some(if is_address {
            Node::library(text, &ty.pointer(), []).deref()
        } else {
            Node::library(text, ty, [])
        })
    }

    /// The variable, if its first value comes from a call. That has to be made before `main`.
    pub(super) fn eager_static(&mut self, declaration: Cursor<'a>) -> Option<VariableId> {
        let mut pending = vec![declaration.initializer()?];
        while let Some(cursor) = pending.pop() {
            let callee = cursor.referenced().filter(|_| cursor.kind() == CXCursor_CallExpr);
            if callee.is_some_and(|it| {
                !it.is_defaulted()
                    && (!it.is_in_system()
                        || it.is_stand_in()
                        || host::function(&it.name()).is_some())
            }) {
                let definition = self.definition(declaration).unwrap_or(declaration);
                return Some(self.variable(definition));
            }
            pending.extend(cursor.children());
        }
        None
    }

    pub(in crate::read) fn add_initialiser(&mut self, id: VariableId, declaration: Cursor<'a>) {
        if declaration.initializer().is_some() {
            let [start, _] = declaration.extent();
            let function =
                self.program.add(Function { initialises: Some(id), start, ..Function::default() });
            self.program.roots.push(function);
            self.pending.push((function, declaration));
        }
    }

    pub(in crate::read) fn define_initialiser(
        &mut self,
        id: FunctionId,
        variable: VariableId,
        declaration: Cursor<'a>,
    ) {
        self.within = FunctionContext {
            printed: crate::read::Printed::of(declaration),
            ..FunctionContext::default()
        };
        let (place, Some(value)) = (self.program.place_of(variable), declaration.initializer())
        else {
            return;
        };
        let value = match self.program[variable].is_reference {
            true => self.bound(value, declaration.ty()),
            false => self.full(|it| it.initial(value, &place.ty)),
        };
        let is_zero = value.all().all(|it| {
            matches!(it.kind, Op::List | Op::Null | Op::Convert)
                || it.number().is_some_and(|it| it.real().to_bits() == 0)
        });
        let at = Some(self.program[id].start.clone().into());
        self.program[id].body = Node::block((!is_zero).then(|| Node { at, ..place.assign(value) }));
    }
}
