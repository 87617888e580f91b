//! The streams of C++, each of which is a handle.

use clang_sys::*;

use super::calls::is_repeatable;
use super::types::{FILE, FILE_STREAM, STRING_STREAM, is_foreign};
use crate::library::host;
use crate::read::Reader;
use crate::read::clang::{self, Cursor};
use crate::read::expressions::operator;
use crate::tree::{INT, Node, Number, Op, Type};

/// Each function's `c::Manipulator`. One that ends in `:` takes the function's argument.
const MANIPULATORS: &str = "endl=Endl flush=Flush ws=Spaces fixed=Fixed scientific=Scientific dec=Dec hex=Hex oct=Oct \
    left=Left right=Right internal=Internal boolalpha=Set(1) noboolalpha=Unset(1) showbase=Set(512) noshowbase=Unset(512) \
    showpoint=Set(1024) noshowpoint=Unset(1024) showpos=Set(2048) noshowpos=Unset(2048) skipws=Set(4096) noskipws=Unset(4096) \
    uppercase=Set(16384) nouppercase=Unset(16384) setw=Width: setprecision=Precision: setfill=Fill: setiosflags=Set: \
    resetiosflags=Unset:";

const LONG: Type = Type::Whole(true, 64);

/// The bits of the mode that a file stream of this type always has.
fn file_mode(ty: clang::Type<'_>) -> Option<i128> {
    let name = ty.declaration().filter(|_| ty.kind() == CXType_Record)?.name();
    [("basic_ifstream", 8), ("basic_ofstream", 16), ("basic_fstream", 0)]
        .into_iter()
        .find(|it| it.0 == name)
        .map(|it| it.1)
}

fn is_text(ty: &Type) -> bool {
    matches!(ty.element(), Type::Whole(_, 8))
}

/// The value that a variable of this type starts with, if it owns a stream.
pub(in crate::read) fn new_stream(ty: &Type) -> Option<Node> {
    let texts = [(FILE_STREAM, "c::File::stream()"), (STRING_STREAM, "c::File::of_text()")];
    texts.into_iter().find(|it| it.0 == *ty).map(|it| Node::library(it.1, ty, []))
}

/// The arguments that are written in the source.
fn written(call: Cursor<'_>) -> Vec<Cursor<'_>> {
    call.arguments().into_iter().filter(|it| !it.span().is_empty()).collect()
}

impl<'a> Reader<'a> {
    /// A call of one of the functions at the end of `standard/streams.h`.
    fn stand_in_call(&mut self, name: &str, arguments: Vec<Node>) -> Option<Node> {
        let callee = *self.host.as_ref()?.definitions.get(name)?;
        Some(self.call_of(callee, arguments))
    }

    /// A file's name, which may be a `std::string` that is converted.
    fn file_name(&mut self, given: Cursor<'a>) -> Option<Node> {
        let inner = given.stripped();
        let is_converted = inner.kind() == CXCursor_CallExpr
            && inner
                .referenced()
                .is_some_and(|it| it.kind() == CXCursor_ConversionFunction && it.is_stand_in());
        if is_converted {
            return Some(self.owner(inner.operands().first()?.stripped()).field(0, &self.program));
        }
        Some(self.expression(given).decayed()).filter(|it| is_text(&it.ty))
    }

    fn opened(&mut self, stream: Node, own: i128, given: &[Cursor<'a>]) -> Option<Node> {
        let (name, ty) = (self.file_name(*given.first()?)?, stream.ty.clone());
        let mode =
            given.get(1).map_or(Some(if own == 0 { 24 } else { 0 }), |it| it.value()?.whole())?;
        Some(Node::library(
            "{v0}.open({r1}, {2})",
            &ty,
            [stream, name, Node::whole(mode | own, &INT)],
        ))
    }

    pub(in crate::read) fn stream_construction(&mut self, cursor: Cursor<'a>) -> Option<Node> {
        let (stream, given) = (new_stream(&self.ty(cursor.ty()))?, written(cursor));
        let Some(&first) =
            given.first().filter(|it| stream.ty == FILE_STREAM || it.ty().kind() == CXType_Record)
        else {
            return Some(stream);
        };
        if stream.ty == FILE_STREAM {
            return self.opened(stream, file_mode(cursor.ty())?, &given);
        }
        let (mut statements, text) = (Vec::new(), self.expression(first));
        let mode = given.get(1).map_or(Node::whole(0, &INT), |&it| self.expression(it));
        let stream = self.kept("stream", stream, &mut statements);
        statements.push(self.stand_in_call("cuport_set_str", vec![stream.clone(), text, mode])?);
        Some(stream.after(statements))
    }

    /// `stream << given`, if that is a manipulator.
    fn manipulated(&mut self, stream: &Node, given: Cursor<'a>) -> Option<Node> {
        let mut inner = given.stripped();
        while inner.kind() == CXCursor_CallExpr
            && inner.referenced().is_none_or(|it| it.kind() == CXCursor_Constructor)
        {
            inner = inner.arguments().first()?.stripped();
        }
        let name = inner.referenced().filter(|&it| is_foreign(it))?.name();
        let variant = MANIPULATORS
            .split_whitespace()
            .find_map(|it| it.strip_prefix(&name)?.strip_prefix('='))?;
        let value = inner.arguments().first().map(|&it| self.expression(it));
        let value = value.map(|it| if variant == "Fill:" { it } else { self.converted(it, &LONG) });
        let text = format!("{{v0}}.put(c::Manipulator::{})", variant.replace(':', "({1})"));
        Some(Node::library(&text, &FILE, [stream.clone()].into_iter().chain(value)))
    }

    fn inserted(&mut self, stream: Node, given: Cursor<'a>) -> Option<Node> {
        let mut value = self.expression(given).decayed();
        if let (Type::Whole(_, 8), Op::Number(Number::Whole(letter @ 1..128), _)) =
            (&value.ty, &value.kind)
        {
            value =
                Node::leaf(Op::Text(vec![*letter as u8]), &Type::Array(value.ty.clone().into(), 2))
                    .decayed();
        }
        let text = if value.ty.is_number() {
            "{v0}.put({v1})"
        } else {
            Some("{v0}.put({r1})").filter(|_| is_text(&value.ty))?
        };
        Some(Node::library(text, &FILE, [stream, value]))
    }

    /// `text` is the call that gives the variable's new value.
    fn extracted(&mut self, text: &str, mut stream: Node, given: Cursor<'a>) -> Option<Node> {
        let mut target = self.expression(given);
        if is_text(&target.ty) {
            return Some(Node::library("{v0}.word({w1})", &FILE, [stream, target.decayed()]));
        }
        matches!(target.ty, Type::Whole(..) | Type::Real(_)).then_some(())?;
        let mut first = if stream.kind == Op::Sequence {
            std::mem::take(&mut stream.children)
        } else {
            vec![stream]
        };
        let stream = Node { ty: FILE, ..first.pop()? };
        let stream =
            if is_repeatable(&stream) { stream } else { self.kept("stream", stream, &mut first) };
        if !is_repeatable(&target) {
            target = self.kept("target", target.address(), &mut first).deref();
        }
        first.push(target.clone().assign(Node::library(
            text,
            &target.ty.clone(),
            [stream.clone(), target],
        )));
        Some(stream.after(first))
    }

    /// An operator of a stream's flags or positions, which are numbers here.
    fn of_numbers(
        &mut self,
        name: &str,
        object: Node,
        given: &[Cursor<'a>],
        ty: &Type,
    ) -> Option<Node> {
        let operands =
            Vec::from_iter([object].into_iter().chain(given.iter().map(|&it| self.expression(it))));
        match (name.strip_prefix("operator")?, operands.len()) {
            (" long", 1) => operands.into_iter().next(),
            ("~", 1) => Some(Node::new(Op::Unary("~"), ty, operands)),
            (sign, 2) => Some(Node::new(Op::Binary(operator(sign)?), ty, operands)),
            _ => None,
        }
    }

    /// A call of a method or an operator of C++'s library. `member` names the method, unless it is an operator.
    pub(in crate::read) fn foreign_call(
        &mut self,
        cursor: Cursor<'a>,
        callee: Cursor<'a>,
        member: Cursor<'a>,
    ) -> Option<Node> {
        let (name, mut given) = (callee.name(), written(cursor));
        let is_member = callee.kind() != CXCursor_FunctionDecl && !callee.is_static_method();
        let is_known = is_foreign(callee) || (name == "str" && callee.is_stand_in());
        (self.program.is_host && is_known && (is_member || name.starts_with("operator")))
            .then_some(())?;
        let is_named = member.kind() == CXCursor_MemberRefExpr;
        let object = if is_named {
            let own = member.operands().pop().filter(|it| it.ty().kind() == CXType_Record);
            own.map(|it| self.expression(it)).unwrap_or_else(|| self.owner(member))
        } else {
            self.expression(given.drain(..1).next()?)
        };
        let ty = self.ty(cursor.ty());
        let unknown = match &object.ty {
            Type::Other(class) => Node::unknown(format!("`{name}` of `{class}`"), &ty),
            _ => Node::unknown(format!("`{name}` of a C++ library"), &ty),
        };
        let known = match (&*name, &given[..]) {
            _ if object.ty.is_number() => self.of_numbers(&name, object, &given, &ty),
            _ if ![FILE, FILE_STREAM, STRING_STREAM].contains(&object.ty) => None,
            ("operator<<" | "operator>>", &[value])
                if let Some(call) = self.manipulated(&object, value) =>
            {
                Some(call)
            }
            ("operator<<", &[value]) => self.inserted(object, value),
            ("operator>>", &[target]) => self.extracted("{v0}.scan({1})", object, target),
            ("get", &[target]) => self.extracted("{v0}.get_or({1})", object, target),
            ("str", []) => self.stand_in_call("cuport_get_str", vec![object]),
            ("str", &[text]) => {
                let arguments = vec![object, self.expression(text), Node::whole(0, &INT)];
                self.stand_in_call("cuport_set_str", arguments)
            }
            ("open", _) => callee
                .parent()
                .and_then(|it| file_mode(it.ty()))
                .and_then(|own| self.opened(object, own, &given))
                .map(|it| Node { ty: FILE, ..it }),
            _ => host::function(&format!(".{}/{}", name.trim_end_matches(" bool"), given.len()))
                .map(|text| {
                    let values = Vec::from_iter(given.iter().map(|&it| self.expression(it)));
                    self.is_status = false;
                    let ty = if matches!(ty, Type::Handle(_)) { &FILE } else { &ty };
                    self.by_row(text, [vec![object], values].concat(), ty)
                }),
        };
        Some(known.unwrap_or(unknown))
    }
}
