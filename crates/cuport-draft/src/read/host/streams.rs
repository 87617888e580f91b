//! The streams of C++, each of which is a handle.

use clang_sys::*;

use super::calls::is_repeatable;
use super::types::{FILE, is_foreign};
use crate::library::host;
use crate::read::Reader;
use crate::read::clang::{self, Cursor};
use crate::tree::{INT, Kind, Node, Type};

const MANIPULATORS: &str = "endl:Endl flush:Flush fixed:Fixed scientific:Scientific dec:Dec hex:Hex left:Left right:Right \
    setw:Width width:Width setprecision:Precision precision:Precision setfill:Fill fill:Fill";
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

impl<'a> Reader<'a> {
    /// The statement that closes a local file stream.
    pub(in crate::read) fn stream_closed(
        &self,
        place: &Node,
        declaration: Cursor<'a>,
    ) -> Option<Node> {
        file_mode(declaration.ty())
            .filter(|_| self.program.is_host)
            .map(|_| Node::library("c::fclose({0})", &INT, [place.clone()]))
    }

    fn opened(&mut self, stream: Node, own: i128, given: &[Cursor<'a>]) -> Option<Node> {
        let name = Some(self.expression(*given.first()?).decayed()).filter(|it| is_text(&it.ty))?;
        let mode =
            given.get(1).map_or(Some(if own == 0 { 24 } else { 0 }), |it| it.value()?.whole())?;
        Some(Node::library(
            "{v0}.open({r1}, {2})",
            &FILE,
            [stream, name, Node::whole(mode | own, &INT)],
        ))
    }

    pub(in crate::read) fn stream_construction(&mut self, cursor: Cursor<'a>) -> Option<Node> {
        let (own, given) = (
            file_mode(cursor.ty())?,
            Vec::from_iter(cursor.arguments().into_iter().filter(|it| !it.span().is_empty())),
        );
        let stream = Node::library("c::File::stream()", &FILE, []);
        if given.is_empty() { Some(stream) } else { self.opened(stream, own, &given) }
    }

    /// `stream << name(given)`, if that is a manipulator.
    fn manipulated(
        &mut self,
        stream: &Node,
        function: Cursor<'a>,
        given: &[Cursor<'a>],
    ) -> Option<Node> {
        let variant = MANIPULATORS
            .split_whitespace()
            .find_map(|it| it.strip_prefix(&function.name())?.strip_prefix(':'))
            .filter(|_| is_foreign(function))?;
        let has_value = ["Width", "Precision", "Fill"].contains(&variant);
        let value = if has_value { Some(self.expression(*given.first()?)) } else { None };
        let value = value.map(|it| if variant == "Fill" { it } else { self.converted(it, &LONG) });
        Some(Node::library(
            &format!(
                "{{v0}}.put(c::Manipulator::{variant}{})",
                if has_value { "({1})" } else { "" }
            ),
            &FILE,
            [stream.clone()].into_iter().chain(value),
        ))
    }

    fn inserted(&mut self, stream: Node, given: Cursor<'a>) -> Option<Node> {
        let mut inner = given.stripped();
        while inner.kind() == CXCursor_CallExpr
            && inner.referenced().is_none_or(|it| it.kind() == CXCursor_Constructor)
        {
            inner = inner.arguments().first()?.stripped();
        }
        inner.referenced().and_then(|it| self.manipulated(&stream, it, &inner.arguments())).or_else(
            || {
                let value = self.expression(given).decayed();
                let text = if value.ty.is_number() {
                    "{v0}.put({v1})"
                } else {
                    Some("{v0}.put({r1})").filter(|_| is_text(&value.ty))?
                };
                Some(Node::library(text, &FILE, [stream, value]))
            },
        )
    }

    fn extracted(&mut self, mut stream: Node, given: Cursor<'a>) -> Option<Node> {
        let target = self.expression(given);
        if is_text(&target.ty) {
            return Some(Node::library("{v0}.word({w1})", &FILE, [stream, target.decayed()]));
        }
        (is_repeatable(&target) && matches!(target.ty, Type::Whole(..) | Type::Real(_)))
            .then_some(())?;
        let mut first = if stream.kind == Kind::Sequence {
            std::mem::take(&mut stream.children)
        } else {
            vec![stream]
        };
        let stream = first.pop()?;
        let stream =
            if is_repeatable(&stream) { stream } else { self.kept("stream", stream, &mut first) };
        first.push(target.clone().assign(Node::library(
            "{v0}.scan({1})",
            &target.ty.clone(),
            [stream.clone(), target],
        )));
        Some(stream.after(first))
    }

    /// A call of a method or an operator of C++'s library. `member` names the method, unless it is an operator.
    pub(in crate::read) fn foreign_call(
        &mut self,
        cursor: Cursor<'a>,
        callee: Cursor<'a>,
        member: Cursor<'a>,
    ) -> Option<Node> {
        let (name, mut given) = (
            callee.name(),
            Vec::from_iter(cursor.arguments().into_iter().filter(|it| !it.span().is_empty())),
        );
        let is_member = callee.kind() != CXCursor_FunctionDecl && !callee.is_static_method();
        (self.program.is_host && is_foreign(callee) && (is_member || name.starts_with("operator")))
            .then_some(())?;
        let is_named = member.kind() == CXCursor_MemberRefExpr;
        let (object, ty) = (
            if is_named { self.owner(member) } else { self.expression(given.drain(..1).next()?) },
            self.ty(cursor.ty()),
        );
        let unknown = Node::unknown(
            format!(
                "`{name}` of {}",
                if let Type::Other(class) = &object.ty {
                    format!("`{class}`")
                } else {
                    "a C++ library".into()
                }
            ),
            &ty,
        );
        let known = match (&*name, &given[..]) {
            _ if object.ty != FILE => None,
            ("operator<<", &[value]) => self.inserted(object, value),
            ("operator>>", &[target]) => self.extracted(object, target),
            ("open", _) => callee
                .parent()
                .and_then(|it| file_mode(it.ty()))
                .and_then(|own| self.opened(object, own, &given)),
            ("clear", []) => Some(Node::library("{v0}.clear()", &ty, [object])),
            ("getline", [_, _] | [_, _, _]) => {
                let values = Vec::from_iter(given.iter().map(|&it| self.expression(it).decayed()));
                Some(Node::library(
                    "{v0}.getline({w1}, {2}, {3})",
                    &FILE,
                    [object]
                        .into_iter()
                        .chain(values)
                        .chain([Node::whole(10, &Type::Whole(true, 8))])
                        .take(4),
                ))
            }
            // These return the old setting, so only a statement can have them.
            ("width" | "precision" | "fill", [_]) => self
                .manipulated(&object, callee, &given)
                .map(|it| Node::unknown("a stream's old setting", &ty).after([it])),
            _ => host::function(&format!(".{}", name.trim_end_matches(" bool"))).map(|text| {
                let values = Vec::from_iter(given.iter().map(|&it| self.expression(it)));
                self.is_status = false;
                self.by_row(text, [vec![object], values].concat(), &ty)
            }),
        };
        Some(known.unwrap_or(unknown))
    }
}
