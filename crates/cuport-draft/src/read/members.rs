//! What C++ does to an object where the source names no function: it builds, copies, assigns and
//! destroys it, member by member or through the class's own functions.

use clang_sys::*;

use super::Reader;
use super::clang::Cursor;
use super::host::new_stream;
use super::records::declared;
use crate::tree::{INT, Node, Op, RecordId, SIZE, Type};

/// The longest array whose elements are copied or destroyed one by one.
const MOST_ELEMENTS: u64 = 64;

#[derive(Clone, Copy, PartialEq)]
enum Special {
    Construct,
    Copy,
    Assign,
    Destroy,
}

impl Special {
    /// Whether `member` may be this function. Clang is asked only about classes that have such a member.
    fn may_be(self, member: Cursor<'_>) -> bool {
        let may_be_called = |count: usize| {
            member.arguments().len() >= count
                && member.arguments().iter().skip(count).all(|it| !it.operands().is_empty())
        };
        !member.is_defaulted()
            && match self {
                Self::Construct => {
                    member.kind() == CXCursor_Constructor
                        && may_be_called(0)
                        && !does_nothing(member)
                }
                Self::Copy => {
                    member.kind() == CXCursor_Constructor
                        && may_be_called(1)
                        && member.arguments()[0].ty().is_reference()
                }
                Self::Assign => member.name() == "operator=",
                Self::Destroy => member.kind() == CXCursor_Destructor && !does_nothing(member),
            }
    }

    fn question(self) -> &'static str {
        match self {
            Self::Construct => "::new {T}",
            Self::Copy => "::new {T}(*{t})",
            Self::Assign => "*{t} = *{t}",
            Self::Destroy => "{t}->{T}::~{T}()",
        }
    }
}

/// Whether a constructor or a destructor has neither initialisers nor statements.
fn does_nothing(member: Cursor<'_>) -> bool {
    let is_idle = |part: &Cursor<'_>| {
        !part.is_expression() && (!part.is_statement() || part.children().is_empty())
    };
    member.definition().is_some_and(|it| it.children().iter().all(is_idle))
}

impl<'a> Reader<'a> {
    fn declares(&self, id: RecordId, special: Special) -> bool {
        self.classes[&id]
            .declaration()
            .map(declared)
            .unwrap_or_default()
            .into_iter()
            .any(|it| special.may_be(it))
    }

    /// Whether nothing but bytes have to be moved.
    fn is_trivial(&self, ty: &Type, special: Special) -> bool {
        let Some(id) = ty.innermost().record() else {
            return matches!(special, Special::Copy | Special::Assign)
                || new_stream(ty.innermost()).is_none();
        };
        let record = &self.program[id];
        !(self.declares(id, special) || (record.is_polymorphic && special != Special::Destroy))
            && (special != Special::Construct
                || self.classes[&id].fields().into_iter().all(|it| default_value(it).is_none()))
            && (record.is_union
                || record.fields.iter().all(|field| self.is_trivial(&field.ty, special)))
            && record.empty_bases.iter().all(|&base| self.is_trivial(&Type::Record(base), special))
    }

    /// The class's default constructor or its destructor, where that needs no question, which an abstract class cannot be asked.
    fn only_member(&self, id: RecordId, special: Special) -> Option<Cursor<'a>> {
        let class = self.classes[&id].declaration().filter(|it| {
            it.template().is_none() && matches!(special, Special::Construct | Special::Destroy)
        })?;
        let mut fitting = declared(class).into_iter().filter(|&it| special.may_be(it));
        fitting.next().filter(|_| fitting.next().is_none())
    }

    /// The call of the class's own function, or `None` if the compiler makes that function.
    fn own_call(&mut self, id: RecordId, special: Special, given: &[&Node]) -> Option<Node> {
        let unknown = |what: &str| Some(Node::unknown(what, &Type::Record(id)));
        if self.program[id]
            .empty_bases
            .iter()
            .any(|&base| !self.is_trivial(&Type::Record(base), special))
        {
            return unknown("a base without data that has a constructor or a destructor");
        } else if !self.declares(id, special) {
            return None;
        }
        let Some(callee) = self
            .only_member(id, special)
            .or_else(|| self.probes.call(self.classes[&id], special.question())?.referenced())
        else {
            return unknown("a class whose constructor or destructor cannot be found");
        };
        let (mut given, mut arguments) = (given.iter().map(|&it| it.clone()), Vec::new());
        arguments.extend(
            matches!(special, Special::Assign | Special::Destroy)
                .then(|| given.next())
                .flatten()
                .map(Node::address),
        );
        for parameter in callee.arguments() {
            let value = given.next().unwrap_or_else(|| self.default_argument(parameter));
            let value = if parameter.ty().is_reference() { value } else { self.copied(value) };
            let value = self.temporary(value);
            arguments.push(self.passed(value, parameter.ty()));
        }
        (!callee.is_defaulted()).then(|| self.call_of(callee, arguments))
    }

    /// The fields or the elements of `object`, without the table of virtual functions.
    fn parts(&self, object: &Node) -> Option<Vec<Node>> {
        (!object.all().any(|it| it.is_effect() || matches!(it.kind, Op::Call(_) | Op::Temporary)))
            .then_some(())?;
        Some(match object.ty {
            Type::Array(_, length) => {
                let element = |index: u64| {
                    object.clone().offset("+", Node::whole(index.into(), &INT)).deref()
                };
                (0..Some(length).filter(|&it| it <= MOST_ELEMENTS)?).map(element).collect()
            }
            _ => (0..self.program.fields(&object.ty).len())
                .map(|index| object.clone().field(index, &self.program))
                .collect(),
        })
    }

    fn is_table(&self, part: &Node) -> bool {
        part.kind == Op::Field(0)
            && part.ty == Type::Address
            && part.children[0].ty.record().is_some_and(|id| self.program[id].is_polymorphic)
    }

    /// The statement that gives `object` the table of virtual functions of its own class.
    pub(super) fn set_table(&mut self, object: &Node) -> Option<Node> {
        let id = object.ty.record().filter(|&id| self.program[id].is_polymorphic)?;
        Some(self.table_of(object.clone()).assign(self.class_address(id)))
    }

    pub(super) fn table_of(&self, object: Node) -> Node {
        if self.program.fields(&object.ty).is_empty() {
            object
        } else {
            self.table_of(object.field(0, &self.program))
        }
    }

    /// An object of `ty` whose fields or elements have these values.
    fn assembled(&mut self, ty: &Type, parts: Vec<Node>) -> Node {
        let whole = Node::new(Op::List, ty, parts);
        let is_polymorphic = ty.record().is_some_and(|id| self.program[id].is_polymorphic);
        let Some(object) = is_polymorphic.then(|| self.program.local("object", ty)) else {
            return whole;
        };
        let statements = [Some(object.declared(Some(whole))), self.set_table(&object)];
        object.after(statements.into_iter().flatten())
    }

    /// The value of a field that no constructor names, or `None` if it is left unset.
    pub(super) fn field_default(&mut self, id: RecordId, index: usize) -> Option<Node> {
        let field = self.program[id].fields[index].clone();
        match self.classes[&id]
            .fields()
            .into_iter()
            .find(|it| it.name() == field.name)
            .and_then(default_value)
        {
            Some(Some(value)) => Some(self.initial(value, &field.ty)),
            Some(None) => Some(Node::unknown("this member's initial value", &field.ty)),
            None => self.constructed(&field.ty),
        }
    }

    /// The value of an object that is declared without one, or `None` if it is left unset.
    pub(super) fn constructed(&mut self, ty: &Type) -> Option<Node> {
        if self.is_trivial(ty, Special::Construct) {
            return None;
        }
        let Some(id) = ty.record() else {
            return new_stream(ty)
                .or_else(|| Some(Node::new(Op::Each, ty, self.constructed(ty.element()))));
        };
        self.own_call(id, Special::Construct, &[]).or_else(|| {
            let types = Vec::from_iter(self.program[id].fields.iter().map(|it| it.ty.clone()));
            let parts = types
                .iter()
                .enumerate()
                .map(|(index, ty)| self.field_default(id, index).unwrap_or(Node::zero(ty)));
            let parts = parts.collect();
            Some(self.assembled(ty, parts))
        })
    }

    /// A copy of `source`, unless that is a new value already.
    pub(super) fn copied(&mut self, source: Node) -> Node {
        if !source.is_lvalue() || self.is_trivial(&source.ty, Special::Copy) {
            return source;
        }
        source
            .ty
            .record()
            .and_then(|id| self.own_call(id, Special::Copy, &[&source]))
            .unwrap_or_else(|| {
                let Some(parts) = self.parts(&source) else {
                    return self.copied_through_pointer(source);
                };
                let parts = parts.into_iter().map(|part| self.copied(part)).collect();
                self.assembled(&source.ty, parts)
            })
    }

    /// A copy of a long array, or of an object that a call leads to.
    fn copied_through_pointer(&mut self, source: Node) -> Node {
        let ty = source.ty.clone();
        let start = if source.ty.is_array() { source.decayed() } else { source.address() };
        let pointer = self.program.local("source", &start.ty);
        let mut statements = vec![pointer.declared(Some(start))];
        let Type::Array(_, length) = ty else {
            return self.copied(pointer.deref()).after(statements);
        };
        let (copy, index) = (self.program.local("copy", &ty), self.program.local("next", &INT));
        let element = self.copied(pointer.offset("+", index.clone()).deref());
        statements.push(copy.declared(None));
        statements.push(self.counting(Node::whole(length.into(), &SIZE), |at| {
            Node::group([
                index.declared(Some(Node::new(Op::Convert, &INT, [at.clone()]))),
                copy.clone().offset("+", at).deref().assign(element),
            ])
        }));
        copy.after(statements)
    }

    pub(super) fn assigned(&mut self, target: Node, source: Node) -> Node {
        let target = target.materialized();
        // A derived class may keep its own fields in the padding at the end of a base.
        let shares_padding = target.kind != Op::Deref
            && matches!(target.kind, Op::Field(index) if target.children[0].ty.record().is_some_and(|id| self.program[id].is_overlaid && self.program[id].fields[index].is_transparent));
        if self.is_trivial(&target.ty, Special::Assign) && !shares_padding {
            return target.assign(source);
        } else if let Some(call) = target
            .ty
            .record()
            .and_then(|id| self.own_call(id, Special::Assign, &[&target, &source]))
        {
            return call;
        }
        let kept = (!source.is_place()).then(|| self.program.local("source", &source.ty));
        let Some((targets, sources)) =
            self.parts(&target).zip(self.parts(kept.as_ref().unwrap_or(&source)))
        else {
            return Node::unknown("this assignment of an object", &target.ty);
        };
        let mut statements = Vec::from_iter(kept.map(|it| it.declared(Some(source))));
        for (target, source) in targets.into_iter().zip(sources) {
            if !self.is_table(&target) {
                statements.push(self.assigned(target, source));
            }
        }
        target.after(statements)
    }

    pub(super) fn has_destructor(&self, ty: &Type) -> bool {
        !self.is_trivial(ty, Special::Destroy)
    }

    /// The statement that destroys `object`, or `None` if there is nothing to do.
    pub(super) fn destroyed(&mut self, object: &Node) -> Option<Node> {
        self.has_destructor(&object.ty).then_some(())?;
        if let Type::Handle(_) = object.ty {
            return Some(Node::library("c::fclose({0})", &INT, [object.clone()]));
        }
        let own = object.ty.record().and_then(|id| self.own_call(id, Special::Destroy, &[object]));
        Some(own.unwrap_or_else(|| self.parts_destroyed(object)))
    }

    pub(super) fn parts_destroyed(&mut self, object: &Node) -> Node {
        match self.parts(object) {
            Some(parts) => Node::group(parts.iter().rev().filter_map(|part| self.destroyed(part))),
            None => Node::unknown("the destructors of this array", &Type::Void),
        }
    }
}

/// The value after `=` in a field's declaration. The inner `None` is one that libclang does not show.
fn default_value(field: Cursor<'_>) -> Option<Option<Cursor<'_>>> {
    let is_named = !field.ty().spelling().contains('(');
    (is_named && field.printed().contains(['=', '{'])).then(|| field.operands().pop())
}
