//! Reads expressions, other than calls and conversions.

use clang_sys::*;

use super::Reader;
use super::clang::Cursor;
use super::declarations::{FUNCTIONS, is_local};
use crate::tree::{INT, Node, Number, Op, Type, UNSIGNED};

const REGISTERS: [&str; 4] = ["threadIdx", "blockIdx", "blockDim", "gridDim"];
const OPERATORS: [&str; 19] = [
    "+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "&&", "||", "<", "<=", ">", ">=", "==",
    "!=", "",
];

pub(super) fn operator(sign: &str) -> Option<&'static str> {
    OPERATORS.into_iter().find(|known| *known == sign)
}

/// The bytes of a string literal as Clang prints it.
fn unquoted(literal: &str) -> Option<Vec<u8>> {
    let mut rest = literal.strip_prefix('"')?.strip_suffix('"')?.as_bytes();
    let mut bytes = Vec::new();
    loop {
        let byte;
        (byte, rest) = match rest {
            [b'\\', a @ b'0'..=b'3', b, c, after @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, after)
            }
            [b'\\', letter, after @ ..] => (
                b"\n\t\r\x07\x08\x0c\x0b\\\""[b"ntrabfv\\\"".iter().position(|it| it == letter)?],
                after,
            ),
            [byte, after @ ..] => (*byte, after),
            [] => return Some(bytes),
        };
        bytes.push(byte);
    }
}

impl<'a> Reader<'a> {
    /// The source from the start of `cursor` to its end.
    fn written(&mut self, cursor: Cursor<'a>) -> String {
        let [start, end] = cursor.extent();
        let file = self.file(&start.file);
        let text = file
            .get(start.offset..end.offset)
            .filter(|text| start.file == end.file && text.len() < 200);
        String::from_utf8_lossy(text.unwrap_or_default()).into()
    }

    /// Reads an expression. A constant that is written as one name gets that name, which is a macro's or a
    /// template parameter's.
    pub(super) fn expression(&mut self, cursor: Cursor<'a>) -> Node {
        let mut node = self.unnamed(cursor);
        let is_constant = |it: &Node| {
            it.ty.is_number()
                && matches!(
                    it.kind,
                    Op::Number(..)
                        | Op::Constant(_)
                        | Op::Convert
                        | Op::Binary(_)
                        | Op::Choice
                        | Op::Unary(_)
                )
        };
        if !node.all().all(is_constant) {
            return node;
        }
        let name = self.written(cursor);
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        // An implicit conversion belongs to the use, and not to the name.
        let (mut inner, own) = (&mut node, self.ty(cursor.stripped().ty()));
        while inner.kind == Op::Convert && inner.ty != own {
            inner = &mut inner.children[0];
        }
        if is_name
            && !["true", "false"].contains(&&*name)
            && inner.kind != Op::Constant(name.clone())
            && inner.number().is_some()
        {
            let kind = if self.within.parameters.contains(&name) {
                Op::Parameter(name)
            } else {
                Op::Constant(name)
            };
            *inner = Node::new(kind, &inner.ty.clone(), [std::mem::take(inner)]);
        }
        node
    }

    /// Reads the operands of `parent`. One that has its parent's place in the source, or overlaps its
    /// neighbour, is only a part of a macro's expansion, and does not get the macro's name.
    pub(super) fn operands(&mut self, parent: Cursor<'a>, cursors: &[Cursor<'a>]) -> Vec<Node> {
        let (whole, spans) = (parent.span(), Vec::from_iter(cursors.iter().map(|it| it.span())));
        let operand = |(index, &cursor): (usize, &Cursor<'a>)| {
            let mut neighbours =
                [index.wrapping_sub(1), index + 1].into_iter().filter_map(|at| spans.get(at));
            if spans[index] == whole || neighbours.any(|it| it.overlaps(spans[index])) {
                self.unnamed(cursor)
            } else {
                self.expression(cursor)
            }
        };
        cursors.iter().enumerate().map(operand).collect()
    }

    pub(super) fn constant(&mut self, cursor: Cursor<'a>, what: &str) -> Node {
        let ty = self.ty(cursor.ty());
        match cursor.value().filter(|_| ty.is_number()) {
            Some(number) => Node::leaf(Op::Number(number, false), &ty),
            None => Node::unknown(what, &ty),
        }
    }

    pub(super) fn unnamed(&mut self, cursor: Cursor<'a>) -> Node {
        let node = self.deeper(cursor, Self::any_expression);
        Node {
            is_volatile: node.is_volatile
                || (node.is_place() && cursor.ty().is_volatile() && !self.program.is_host),
            ..node
        }
    }

    fn any_expression(&mut self, cursor: Cursor<'a>) -> Node {
        let (given, ty) = (cursor.operands(), self.ty(cursor.ty()));
        match cursor.kind() {
            CXCursor_IntegerLiteral if let Some(number) = cursor.value() => Node::leaf(
                Op::Number(number, self.written(cursor).to_lowercase().starts_with("0x")),
                &ty,
            ),
            CXCursor_FloatingLiteral
            | CXCursor_CharacterLiteral
            | CXCursor_CXXBoolLiteralExpr
            | CXCursor_UnaryExpr
            | CXCursor_SizeOfPackExpr => self.constant(cursor, "this constant"),
            CXCursor_GNUNullExpr => Node::whole(0, &ty),
            CXCursor_CXXNullPtrLiteralExpr => Node::leaf(Op::Null, &ty),
            CXCursor_StringLiteral if let Some(bytes) = unquoted(&cursor.name()) => {
                Node::leaf(Op::Text(bytes), &ty)
            }
            CXCursor_DeclRefExpr => self.named(cursor),
            CXCursor_StmtExpr if let Some(&block) = cursor.children().first() => {
                let mut statements = self.statement(block).children;
                statements.retain(|it| !it.is_empty());
                let value = statements.pop_if(|_| ty != Type::Void);
                value.map_or(Node::group([]), |it| self.converted(it, &ty)).after(statements)
            }
            CXCursor_CXXThisExpr if let Some(this) = self.within.this.clone() => this,
            CXCursor_MemberRefExpr => self.member(cursor),
            CXCursor_CallExpr => {
                let value = self.call(cursor);
                self.temporary(value)
            }
            CXCursor_CXXThrowExpr if self.program.is_host => self.throw(cursor),
            CXCursor_UnexposedExpr if let Some(value) = self.next_argument(cursor) => value,
            CXCursor_CXXDynamicCastExpr if let Some(&operand) = given.last() => {
                let pointer = self.expression(operand);
                self.dynamic_cast(pointer, &ty)
            }
            CXCursor_CXXNewExpr => self.new_expression(cursor),
            CXCursor_CXXDeleteExpr => self.delete_expression(cursor),
            CXCursor_InitListExpr => self.initial(cursor, &ty),
            CXCursor_CompoundLiteralExpr if let Some(&list) = given.last() => {
                self.initial(list, &ty)
            }
            CXCursor_ParenExpr | CXCursor_UnexposedExpr => self.implicit_conversion(cursor, &given),
            CXCursor_CStyleCastExpr
            | CXCursor_CXXFunctionalCastExpr
            | CXCursor_CXXStaticCastExpr
            | CXCursor_CXXReinterpretCastExpr
            | CXCursor_CXXConstCastExpr
                if let Some(&operand) = given.last() =>
            {
                self.cast(cursor, operand)
            }
            CXCursor_ArraySubscriptExpr
            | CXCursor_BinaryOperator
            | CXCursor_CompoundAssignOperator
                if let Ok(operands) = self.operands(cursor, &given).try_into() =>
            {
                self.binary(cursor, operands, &ty)
            }
            CXCursor_UnaryOperator if let Some(operand) = self.operands(cursor, &given).pop() => {
                self.unary(cursor, operand, &ty)
            }
            CXCursor_ConditionalOperator if given.len() == 3 => {
                let mut parts = self.operands(cursor, &given);
                parts[0] = self.truth(std::mem::take(&mut parts[0]));
                if matches!(&parts[2].kind, Op::Library(text) if text.starts_with("panic!"))
                    || parts[2].kind == Op::Builtin("__assert_fail".into())
                {
                    return Node::new(Op::Builtin("assert".into()), &ty, [parts.remove(0)]);
                }
                if parts[1..].iter().any(|it| it.ty.is_pointer()) {
                    parts = parts.into_iter().map(Node::decayed).collect();
                }
                Node::new(Op::Choice, &parts[1].ty.clone(), parts)
            }
            _ => Node::unknown("this kind of expression", &ty),
        }
    }

    fn binary(&mut self, cursor: Cursor<'a>, [left, right]: [Node; 2], ty: &Type) -> Node {
        let moved = |sign: &'static str, left: Node, right: Node| {
            if left.ty.is_number() { right.offset(sign, left) } else { left.offset(sign, right) }
        };
        if cursor.kind() == CXCursor_ArraySubscriptExpr {
            return moved("+", left, right).deref();
        }
        let sign = cursor.binary_operator();
        match operator(&sign) {
            _ if sign == "," => right.after([left]),
            Some(sign @ ("+" | "-")) if left.ty.is_number() != right.ty.is_number() => {
                moved(sign, left, right)
            }
            Some(sign @ ("&&" | "||")) => {
                self.converted(self.truth(left).test(sign, self.truth(right)), ty)
            }
            Some(sign @ ("<" | "<=" | ">" | ">=" | "==" | "!=")) => {
                self.converted(left.decayed().test(sign, right.decayed()), ty)
            }
            Some(sign) => Node::new(Op::Binary(sign), ty, [left, right].map(Node::decayed)),
            None => match sign.strip_suffix('=').and_then(operator) {
                Some(sign) => Node::new(
                    Op::Assign(sign, false),
                    &left.ty.clone(),
                    [left.materialized(), right.decayed()],
                ),
                None => Node::unknown("a pointer to a member", ty),
            },
        }
    }

    fn unary(&mut self, cursor: Cursor<'a>, operand: Node, ty: &Type) -> Node {
        match cursor.unary_operator() {
            step @ CXUnaryOperator_PostInc..=CXUnaryOperator_PreDec => {
                let sign = if [CXUnaryOperator_PostInc, CXUnaryOperator_PreInc].contains(&step) {
                    "+"
                } else {
                    "-"
                };
                let one = Node::whole(
                    1,
                    &if operand.ty.is_number() { operand.ty.promoted() } else { INT },
                );
                Node::new(
                    Op::Assign(sign, step <= CXUnaryOperator_PostDec),
                    &operand.ty.clone(),
                    [operand.materialized(), one],
                )
            }
            CXUnaryOperator_AddrOf | CXUnaryOperator_Deref
                if *ty == Type::Address && operand.ty == Type::Address =>
            {
                operand
            }
            CXUnaryOperator_AddrOf if !matches!(ty, Type::Other(_)) => operand.address(),
            CXUnaryOperator_Deref => operand.deref(),
            CXUnaryOperator_Extension => operand,
            CXUnaryOperator_LNot => {
                self.converted(Node::new(Op::Unary("!"), &Type::Bool, [self.truth(operand)]), ty)
            }
            sign @ CXUnaryOperator_Plus..=CXUnaryOperator_LNot if operand.ty.is_number() => {
                Node::new(
                    Op::Unary(["+", "-", "~", "!"][(sign - CXUnaryOperator_Plus) as usize]),
                    ty,
                    [operand],
                )
            }
            _ => Node::unknown("this operator", ty),
        }
    }

    /// The value of a constant that is declared outside any function, written as in its declaration.
    fn declared_constant(&mut self, target: Cursor<'a>, value: Number, ty: &Type) -> Node {
        let written = target.initializer().filter(|_| {
            !target.is_in_system() && target.parent().is_none_or(|it| it.template().is_none())
        });
        let written = written
            .map(|it| self.initial(it, ty))
            .filter(|it| it.number() == Some(value.converted(ty)));
        Node::new(
            Op::Constant(target.name()),
            ty,
            [written.unwrap_or(Node::leaf(Op::Number(value, false), ty))],
        )
    }

    fn named(&mut self, cursor: Cursor<'a>) -> Node {
        let Some(target) =
            cursor.referenced().filter(|it| it.kind() != CXCursor_NonTypeTemplateParameter)
        else {
            // This is a template's parameter, which libclang can only evaluate, or show as its argument.
            return match (cursor.value(), &cursor.operands()[..]) {
                (None, &[argument]) => self.unnamed(argument),
                _ => self.constant(cursor, "a name that libclang does not know"),
            };
        };
        let (target, ty) = (self.definition(target).unwrap_or(target), self.ty(cursor.ty()));
        let is_constant = target.kind() == CXCursor_EnumConstantDecl
            || (target.kind() == CXCursor_VarDecl
                && !is_local(target)
                && target.ty().is_const()
                && !target.ty().is_volatile());
        let register =
            REGISTERS.into_iter().find(|name| target.is_in_system() && *name == target.name());
        match target.kind() {
            _ if let Some(variable) = self.library_variable(target, &ty) => variable,
            CXCursor_VarDecl
                if self.program.is_host
                    && target.storage() == CX_SC_Extern
                    && !target.is_definition()
                    && !is_constant =>
            {
                Node::unknown(format!("`{}`", target.name()), &ty)
            }
            _ if let Some(register) = register => {
                let axes =
                    ['x', 'y', 'z'].map(|axis| Node::leaf(Op::Register(register, axis), &UNSIGNED));
                Node::new(Op::List, &ty, axes)
            }
            _ if is_constant
                && ty.is_number()
                && let Some(value) = target.value().or(cursor.value()) =>
            {
                self.declared_constant(target, value, &ty)
            }
            CXCursor_VarDecl | CXCursor_ParmDecl => {
                let id = self.variable(target);
                let place = self.program.place_of(id);
                if self.program[id].is_reference { place.deref() } else { place }
            }
            kind if FUNCTIONS.contains(&kind) => self.function_address(target),
            _ => Node::unknown("a pointer to a member", &ty),
        }
    }

    /// The object whose member is named: the operand of `.`, the target of `->`, or else `*this`.
    pub(super) fn owner(&mut self, member: Cursor<'a>) -> Node {
        // The arguments of a member template come after the object.
        let written = member.operands().first().copied().filter(|it| !self.ty(it.ty()).is_number());
        let owner = written.map(|it| self.unnamed(it)).or(self.within.this.clone());
        let owner = owner.unwrap_or(Node::unknown("`this`", &Type::Void));
        if owner.ty.is_pointer() || owner.ty.is_array() { owner.deref() } else { owner }
    }

    pub(super) fn member_of(&mut self, object: Node, field: Cursor<'a>) -> Node {
        let class = field.parent().map(|it| self.record(it));
        let index = class
            .and_then(|it| self.program[it].fields.iter().rposition(|it| it.name == field.name()));
        let Some((class, index)) =
            class.zip(index).filter(|_| !super::host::is_unknown_attribute(field))
        else {
            return self.unknown(field, "this member");
        };
        match self.part_of(object, class) {
            mut whole
                if whole.kind == Op::List
                    && matches!(
                        whole.children.get(index),
                        Some(Node { kind: Op::Register(..), .. })
                    ) =>
            {
                whole.children.remove(index)
            }
            whole => whole.field(index, &self.program),
        }
    }

    fn member(&mut self, cursor: Cursor<'a>) -> Node {
        let Some(field) = cursor.referenced().filter(|it| it.kind() == CXCursor_FieldDecl) else {
            return self.named(cursor);
        };
        let object = self.owner(cursor);
        let place = self.member_of(object, field);
        if self.is_reference(field.ty()) { place.deref() } else { place }
    }
}
