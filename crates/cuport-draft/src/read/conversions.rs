//! Reads conversions, and the initial values of variables. libclang does not say what kind a conversion
//! is, so that is told from its two types.

use std::iter::Peekable;

use clang_sys::*;

use super::Reader;
use super::clang::{self, Cursor};
use crate::tree::{Node, Number, Op, Type};

/// Whether the operand of a cast is an lvalue whose value has not been read.
fn is_unread(operand: Cursor<'_>) -> bool {
    match (operand.kind(), &operand.operands()[..]) {
        (CXCursor_ParenExpr, &[inner]) => is_unread(inner),
        (CXCursor_DeclRefExpr | CXCursor_MemberRefExpr, _) => {
            operand.referenced().is_some_and(|it| {
                matches!(it.kind(), CXCursor_VarDecl | CXCursor_ParmDecl | CXCursor_FieldDecl)
            })
        }
        (CXCursor_UnaryOperator, _) => operand.unary_operator() == CXUnaryOperator_Deref,
        (CXCursor_CallExpr, _) => operand.referenced().is_some_and(|it| it.result().is_reference()),
        (kind, _) => kind == CXCursor_ArraySubscriptExpr,
    }
}

impl<'a> Reader<'a> {
    /// A pointer to one class as a pointer to its base or to a class that is derived from it.
    fn between_classes(&self, pointer: Node, ty: &Type) -> Node {
        let classes = pointer.ty.element().record().zip(ty.element().record());
        let up = classes.and_then(|(from, to)| self.base_offset(from, to));
        let offset =
            up.or(classes.and_then(|(from, to)| Some(-self.base_offset(to, from)?))).unwrap_or(0);
        let is_sure = pointer.kind == Op::AddressOf
            || pointer.variable().is_some_and(|id| self.program[id].is_reference);
        match classes {
            Some((_, to)) if up.is_some() && is_sure => self.part_of(pointer.deref(), to).address(),
            _ if offset == 0 || is_sure => pointer.recast(offset, ty),
            _ if pointer.all().any(|it| it.is_effect() || matches!(it.kind, Op::Call(_))) => {
                Node::unknown("this conversion to a base", ty)
            }
            _ => {
                let is_set = Node::new(Op::Convert, &Type::Bool, [pointer.clone()]);
                Node::new(
                    Op::Choice,
                    ty,
                    [is_set, pointer.recast(offset, ty), Node::leaf(Op::Null, ty)],
                )
            }
        }
    }

    pub(super) fn converted(&self, node: Node, ty: &Type) -> Node {
        let is_zero = node.bare().number() == Some(Number::Whole(0));
        match (&node.ty, ty) {
            _ if matches!(node.kind, Op::Unknown(_)) => Node { ty: ty.clone(), ..node },
            (own, _) if own == ty => node,
            // In C a comparison gives an `int`.
            (_, Type::Bool) if node.kind == Op::Convert && node.children[0].ty == Type::Bool => {
                Vec::from_iter(node.children).remove(0)
            }
            (Type::Handle(_), Type::Handle(_)) => node,
            (_, Type::Handle(_)) if is_zero || node.kind == Op::Null => Node::zero(ty),
            (Type::Handle(_), Type::Pointer(_)) => {
                Node::library("~c::reinterpreted::<_, Ptr<{e}>>({0})", ty, [node])
            }
            (Type::Pointer(_), Type::Handle(name)) => {
                Node::library(&format!("~c::reinterpreted::<_, {name}>({{p0}})"), ty, [node])
            }
            (own @ Type::Handle(_), Type::Bool) => node.clone().test("!=", Node::zero(own)),
            // A CPU converts a float to a wider signed integer first, and so wraps where a GPU saturates.
            (Type::Real(_), &Type::Whole(is_signed, bits @ ..=32))
                if self.program.is_host && (!is_signed || bits < 32) && node.number().is_none() =>
            {
                let wide = Type::Whole(true, if bits < 32 { 32 } else { 64 });
                Node::new(Op::Convert, ty, [Node::new(Op::Convert, &wide, [node])])
            }
            // A parameter that is declared as an array is a pointer, but libclang gives its declared type.
            (Type::Array(own, _), Type::Array(wanted, _)) if own == wanted => node,
            (_, Type::Array(element, _)) => self.converted(node, &element.pointer()),
            (_, Type::Void) => Node::new(Op::Convert, ty, [node]),
            (Type::Array(..), _) => self.converted(node.decayed(), ty),
            (Type::Pointer(_), Type::Pointer(_)) => self.between_classes(node, ty),
            (_, Type::Pointer(_)) if is_zero => Node::leaf(Op::Null, ty),
            (_, Type::Address) if is_zero || node.kind == Op::Null => Node::whole(0, ty),
            (Type::Record(_), Type::Record(base)) => self.part_of(node, *base),
            (Type::Whole(..), Type::Pointer(_))
            | (Type::Pointer(_), Type::Bool | Type::Whole(..))
            | (Type::Address, Type::Bool) => Node::new(Op::Convert, ty, [node]),
            (own, _) if own.is_number() && ty.is_number() => Node::new(Op::Convert, ty, [node]),
            _ => Node::unknown("this conversion", ty),
        }
    }

    /// `value` as a condition.
    pub(super) fn truth(&self, value: Node) -> Node {
        self.converted(value, &Type::Bool)
    }

    /// Parentheses, an implicit conversion, or any expression that libclang does not expose.
    pub(super) fn implicit_conversion(&mut self, cursor: Cursor<'a>, given: &[Cursor<'a>]) -> Node {
        let ty = self.ty(cursor.ty());
        match given {
            &[inner]
                if cursor.children().len() == 1
                    && (cursor.kind() == CXCursor_ParenExpr || inner.span() == cursor.span()) =>
            {
                let inner = self.operands(cursor, &[inner]).remove(0);
                self.converted(inner, &ty)
            }
            [] if ty.is_pointer()
                && cursor.children().iter().all(|it| it.kind() == CXCursor_TypeRef)
                && !cursor.span().is_empty() =>
            {
                Node::leaf(Op::Null, &ty)
            }
            // Such as `offsetof`, or the zero of `T()`.
            _ => self.constant(cursor, "this kind of expression"),
        }
    }

    pub(super) fn cast(&mut self, cursor: Cursor<'a>, operand: Cursor<'a>) -> Node {
        let (inner, ty) = (self.operands(cursor, &[operand]).remove(0), self.ty(cursor.ty()));
        let is_unrelated = cursor.kind() == CXCursor_CXXReinterpretCastExpr;
        match () {
            () if is_unread(operand)
                && ty != Type::Void
                && inner.is_place()
                && !(inner.ty.is_pointer() && operand.ty().length().is_some()) =>
            {
                let pointer = inner.address();
                if is_unrelated {
                    pointer.recast(0, &ty.pointer())
                } else {
                    self.between_classes(pointer, &ty.pointer())
                }
                .deref()
            }
            () if is_unrelated && ty.is_pointer() && inner.ty.is_pointer() => inner.recast(0, &ty),
            () if inner.ty == ty && ty.is_number() && inner.is_lvalue() => {
                Node::new(Op::Convert, &ty, [inner])
            }
            () => self.converted(inner, &ty),
        }
    }

    /// The pointer with which a reference of the type `reference` is bound to `value`.
    pub(super) fn bound(&mut self, value: Cursor<'a>, reference: clang::Type<'a>) -> Node {
        let value = self.expression(value);
        self.passed(value, reference)
    }

    /// `value` as the argument for a parameter of this type.
    pub(super) fn passed(&mut self, value: Node, parameter: clang::Type<'a>) -> Node {
        let ty = self.ty(parameter);
        match self.is_reference(parameter) {
            _ if parameter.kind() == CXType_Invalid => value.decayed(),
            true => self.converted(value, ty.element()).address(),
            false if self.is_indirect(parameter) => self.converted(value, &ty).address(),
            false => self.converted(value.decayed(), &ty),
        }
    }

    /// The value with which `cursor` initialises an object of the type `ty`.
    pub(super) fn initial(&mut self, cursor: Cursor<'a>, ty: &Type) -> Node {
        let inner = cursor.stripped();
        if inner.kind() == CXCursor_InitListExpr {
            let mut given = inner.operands().into_iter().peekable();
            let whole = self.filled(ty, &mut given, true);
            return if given.next().is_none() {
                whole
            } else {
                Node::unknown("this list of values", ty)
            };
        }
        // No temporary is made for such a value, so none has to be destroyed.
        let is_whole = inner.kind() == CXCursor_CallExpr
            && matches!(ty.innermost(), Type::Record(_) | Type::Handle(_))
            && self.ty(inner.ty()) == *ty;
        let value = match inner.kind() {
            _ if is_whole => self.deeper(inner, Self::call),
            CXCursor_CXXFunctionalCastExpr
                if self.has_destructor(ty)
                    && let Some(operand) = inner.operands().pop() =>
            {
                return self.initial(operand, ty);
            }
            _ => self.expression(cursor),
        };
        match (value.kind.clone(), ty) {
            (Op::Text(bytes), Type::Array(element, _)) => Node::new(
                Op::List,
                ty,
                bytes.into_iter().map(|byte| Node::whole(byte.into(), element)),
            ),
            _ if is_whole => value,
            _ => self.converted(value, ty),
        }
    }

    /// An object of the type `ty`, with the next of the values in `given`. libclang shows a list as it is
    /// written, where the braces of inner arrays and structs may be missing.
    fn filled(
        &mut self,
        ty: &Type,
        given: &mut Peekable<impl Iterator<Item = Cursor<'a>>>,
        has_braces: bool,
    ) -> Node {
        let Some(&next) = given.peek() else {
            return self.constructed(ty).unwrap_or(Node::zero(ty));
        };
        let is_text = next.stripped().kind() == CXCursor_StringLiteral && ty.element().is_number();
        let is_list = next.kind() == CXCursor_InitListExpr;
        let types: Box<dyn Iterator<Item = Type>> = match ty {
            _ if (is_list && !has_braces) || is_text || (!is_list && self.ty(next.ty()) == *ty) => {
                Box::new([].into_iter())
            }
            Type::Array(element, length) => {
                Box::new(std::iter::repeat_n((**element).clone(), *length as usize))
            }
            Type::Record(id) => {
                let fields = self.program[*id].fields.iter().take(if self.program[*id].is_union {
                    1
                } else {
                    usize::MAX
                });
                Box::new(Vec::from_iter(fields.map(|it| it.ty.clone())).into_iter())
            }
            _ => Box::new([].into_iter()),
        };
        let mut parts = Vec::new();
        for part in types {
            if given.peek().is_none() && self.constructed(ty).is_none() {
                break;
            }
            parts.push(self.filled(&part, given, false));
        }
        if !parts.is_empty() {
            return Node::new(Op::List, ty, parts);
        }
        given.next();
        let value = self.initial(next, ty);
        self.copied(value)
    }
}
