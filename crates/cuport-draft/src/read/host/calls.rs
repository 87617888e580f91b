//! Calls of the libraries that host code uses, by their rows.

use clang_sys::*;

use super::types::is_foreign;
use crate::library::host::{self, Mode};
use crate::read::Reader;
use crate::read::clang::Cursor;
use crate::tree::{BYTE, INT, Node, Op, SIZE, SUCCESS, Type};

/// The further functions of C++'s library that are drafted from its headers.
const DRAFTED: [&str; 2] = ["min", "max"];

pub(super) fn is_repeatable(node: &Node) -> bool {
    !node.all().any(|it| it.is_effect() || matches!(it.kind, Op::Call(_)))
}

/// `pointer` without the casts that do not move it. With `is_typed`, only a cast to `void *` goes.
pub(super) fn uncast(mut pointer: Node, is_typed: bool) -> Node {
    let is_idle =
        pointer.kind == Op::Recast(0) && (!is_typed || *pointer.ty.element() == Type::Void);
    if is_idle { pointer.children.remove(0) } else { pointer }
}

impl<'a> Reader<'a> {
    /// The call that `text` describes, whose value in C has the type `ty`.
    pub(super) fn by_row(&mut self, text: &str, values: Vec<Node>, ty: &Type) -> Node {
        let ((signs, rest), mut first, mut arguments) =
            (host::signed(text), Vec::new(), Vec::new());
        let mut stored = None;
        for (index, value) in values.into_iter().map(Node::decayed).enumerate() {
            let value = if index == 0 && signs.contains('^') && !is_repeatable(&value) {
                self.kept("target", value, &mut first)
            } else {
                value
            };
            arguments.push(match host::mode(text, index) {
                Some(Mode::Value | Mode::Receiver) => value,
                Some(mode) => uncast(value, !matches!(mode, Mode::Read | Mode::Write)),
                None if index == 0 && signs.contains('=') => {
                    let is_to_pointer =
                        value.children.first().is_some_and(|it| it.ty.element().is_pointer());
                    stored = Some(if is_to_pointer { uncast(value, false) } else { value }.deref());
                    Node::default()
                }
                None => {
                    first.extend((!is_repeatable(&value)).then_some(value));
                    Node::default()
                }
            });
        }
        let own = signs.replace(['^', '='], "") + rest;
        // CUDA's calls give 0 for a success, and the SDK's give 1.
        let success = match ty {
            Type::Void => Node::group([]),
            _ if rest.starts_with("cutil::") => Node::whole(1, ty),
            _ => Node::new(Op::Constant(SUCCESS.into()), ty, [Node::whole(0, ty)]),
        };
        let is_status = rest.is_empty() || self.is_status;
        let value = match stored {
            Some(place) => {
                let made =
                    if place.ty.is_pointer() { Type::Void.pointer() } else { place.ty.clone() };
                let value = match rest.parse() {
                    Ok(whole) => Node::whole(whole, &made),
                    Err(_) => Node::library(&own, &made, arguments),
                };
                let value = self.converted(value, &place.ty);
                first.push(place.assign(value));
                success
            }
            None if signs.contains('^') => {
                let target = arguments[0].clone().recast(0, ty);
                match signs.contains('?') {
                    true => Node::new(
                        Op::Choice,
                        ty,
                        [Node::library(&own, &Type::Bool, arguments), target, Node::zero(ty)],
                    ),
                    false => target.after([Node::library(&own, &Type::Void, arguments)]),
                }
            }
            None if is_status => {
                first.extend(
                    (!rest.is_empty()).then(|| Node::library(&own, &Type::Void, arguments)),
                );
                success
            }
            None if signs.contains('?') => {
                self.converted(Node::library(&own, &Type::Bool, arguments), ty)
            }
            None => rest.parse().map_or_else(
                |_| Node::library(&own, ty, arguments),
                |whole| Node::whole(whole, ty),
            ),
        };
        if first.is_empty() { value } else { value.after(first) }
    }

    /// `qsort`, whose comparison becomes a closure over two variables of its own.
    fn sorting(&mut self, given: &[Cursor<'a>], mut values: Vec<Node>) -> Option<Node> {
        let (compare, pointer) = (values.pop()?, Type::Void.pointer());
        let operands = ["first", "second"].map(|name| self.program.local(name, &pointer));
        let mut named = given.last()?.stripped();
        while matches!(named.kind(), CXCursor_CStyleCastExpr | CXCursor_UnaryOperator) {
            named = named.operands().pop()?.stripped();
        }
        let call = match named.referenced().filter(|it| it.kind() == CXCursor_FunctionDecl) {
            Some(function) => self.call_of(function, operands.to_vec()),
            None => self.call_through(compare, given.last()?.ty(), operands.to_vec(), &INT),
        };
        values[0] = values[0].clone().decayed().recast(0, &BYTE.pointer());
        values.push(Node::new(
            Op::Closure,
            &INT,
            operands.iter().map(|it| it.declared(None)).chain([call]),
        ));
        Some(Node::library("c::qsort({p0}, {1}, {2}, {3})", &Type::Void, values))
    }

    /// The call of a function that is not the program's own, or else its arguments.
    pub(in crate::read) fn host_call(
        &mut self,
        cursor: Cursor<'a>,
        callee: Cursor<'a>,
        mut values: Vec<Node>,
        ty: &Type,
    ) -> Result<Node, Vec<Node>> {
        let name = callee.name();
        if !self.program.is_host || self.definition(callee).is_some_and(|it| !it.is_in_system()) {
            return Err(values);
        }
        self.is_status = callee.result().spelling().ends_with("cudaError");
        let name = match (&*name, &mut values[..]) {
            ("cuportCheckTrue", [condition, what, ..]) => {
                let failed = Node::new(
                    Op::Unary("!"),
                    &Type::Bool,
                    [self.converted(std::mem::take(condition), &Type::Bool)],
                );
                return Ok(Node::group([]).after([Node::when(
                    failed,
                    Node::library("cutil::fail({r0})", ty, [what.clone().decayed()]),
                )]));
            }
            // Its macro casts the first argument, which in the older form is a mode.
            ("shrLog", [first, rest @ ..]) => {
                *first = first.bare().clone();
                rest.iter_mut()
                    .take(first.ty.is_number().into())
                    .for_each(|error| *error = self.converted(error.clone(), &INT));
                if first.kind == Op::Null || first.ty.is_number() {
                    *first = if first.kind == Op::Null {
                        Node::whole(0, &INT)
                    } else {
                        self.converted(first.clone(), &INT)
                    };
                    "shrLogEx"
                } else {
                    "shrLog"
                }
            }
            // If nothing checks it, a device that is not there leaves the program on the one that it has.
            ("cudaSetDevice", _) if self.within.statement == cursor.key() => {
                return Ok(self.by_row("", values, ty));
            }
            ("qsort", [_, _, _, _]) => {
                return Ok(self
                    .sorting(&cursor.arguments(), values)
                    .unwrap_or(Node::unknown("this `qsort`", ty)));
            }
            // C calls a function that is not declared with whatever it is given.
            ("malloc", [size]) => {
                *size = self.converted(size.clone(), &SIZE);
                "malloc"
            }
            (name, _) => name.trim_start_matches("__builtin_"),
        };
        if let Some(node) =
            self.list_call(name, &values).or_else(|| self.cuda_call(callee, name, &values, ty))
        {
            return Ok(node);
        }
        match host::function(name) {
            Some(text)
                if host::marks(text).0.iter().all(|it| {
                    it.2 < values.len() + usize::from(matches!(it.1, Mode::Printed | Mode::Scanned))
                }) =>
            {
                Ok(self.by_row(text, values, ty))
            }
            _ if is_foreign(callee)
                && !DRAFTED.contains(&name)
                && !crate::library::is_pure(name)
                && !crate::library::is_lowered(name) =>
            {
                Ok(Node::unknown(format!("`{name}` of a C++ library"), ty))
            }
            _ => Err(values),
        }
    }
}
