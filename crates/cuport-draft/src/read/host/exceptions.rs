//! Reads `throw` and `try`. A thrown object lies in the heap, and a handler is matched by its type's name.

use crate::read::Reader;
use crate::read::clang::{self, Cursor};
use crate::tree::{Node, Op, RecordId, SIZE, Type};

fn name(ty: clang::Type<'_>) -> String {
    ty.spelling().replace("const ", "").replace("*const", "*")
}

impl<'a> Reader<'a> {
    /// The names of the class's bases, unless one of those does not start where the class does.
    fn bases(&self, class: RecordId) -> Option<Vec<String>> {
        let record = &self.program[class];
        let fields = record.fields.iter().filter(|it| it.is_transparent);
        let bases = fields.filter_map(|it| Some((it.ty.record()?, it.offset)));
        let mut names = Vec::new();
        for (base, offset) in bases.chain(record.empty_bases.iter().map(|&it| (it, 0))) {
            names.push(name(self.classes[&base]));
            names.extend(self.bases(base).filter(|_| offset == 0)?);
        }
        Some(names)
    }

    pub(in crate::read) fn throw(&mut self, cursor: Cursor<'a>) -> Node {
        let Some(given) = cursor.operands().pop() else {
            return Node::statement(Op::Throw(Vec::new()), []);
        };
        let ty = self.ty(given.ty());
        let class = ty.record().or(ty.element().record());
        let Some(mut names) = class.map_or(Some(Vec::new()), |it| self.bases(it)) else {
            return Node::unknown("an exception with several bases", &Type::Void);
        };
        if ty.is_pointer() {
            names = names.into_iter().chain(["void".into()]).map(|it| it + " *").collect();
        }
        names.insert(0, name(given.ty()));
        let (object, size) = (self.program.local("thrown", &ty.pointer()), self.program.size(&ty));
        let room = self.allocated(Node::whole(size.into(), &SIZE)).recast(0, &object.ty);
        let destruction = self.destroyed(&caught(&ty).deref()).unwrap_or_default();
        Node::group([]).after([
            object.declared(Some(room)),
            object.clone().deref().assign(self.initial(given, &ty)),
            Node::statement(Op::Throw(names), [object, destruction]),
        ])
    }

    /// One `catch` of a `try`.
    pub(in crate::read) fn handler(&mut self, cursor: Cursor<'a>) -> Node {
        let (mut parts, mut statements) = (cursor.children(), Vec::new());
        let body = parts.pop();
        let wanted = parts.pop().map(|declaration| {
            let (id, ty) = (self.variable(declaration), declaration.ty());
            let place = self.program.place_of(id);
            statements.push(place.declared(Some(if ty.is_reference() {
                caught(place.ty.element())
            } else {
                self.program[id].cleanup = self.destroyed(&place);
                self.copied(caught(&place.ty).deref())
            })));
            name(if ty.is_reference() { ty.pointee() } else { ty })
        });
        statements.extend(body.into_iter().flat_map(|it| self.statement(it).children));
        Node::statement(Op::Catch(wanted), [Node::block(statements)])
    }
}

/// A pointer to the exception that is being handled.
fn caught(ty: &Type) -> Node {
    Node::library("~c::caught::<{e}>()", &ty.pointer(), [])
}
