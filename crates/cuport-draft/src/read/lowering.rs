//! Rewrites the library's functions that work through pointers, so that the rest of the translator
//! sees their reads and writes.

use super::Reader;
use crate::tree::{BYTE, INT, Node, Op, SIZE, Type};

fn call(name: &str, ty: &Type, argument: &Node) -> Node {
    Node::new(Op::Builtin(name.into()), ty, [argument.clone()])
}

impl Reader<'_> {
    /// A loop that runs `body` with each index below `count`.
    pub(super) fn counting(&mut self, count: Node, body: impl FnOnce(Node) -> Node) -> Node {
        let index = self.program.local("index", &SIZE);
        let start = Node::group([index.declared(Some(Node::whole(0, &SIZE)))]);
        let step = Node::group([Node::new(
            Op::Assign("+", false),
            &SIZE,
            [index.clone(), Node::whole(1, &SIZE)],
        )]);
        Node::statement(
            Op::For(None),
            [start, index.clone().test("<", count), step, Node::block([body(index)])],
        )
    }

    /// `value`, or a variable that has it if evaluating it again could differ or cost.
    pub(super) fn kept(&mut self, name: &str, value: Node, statements: &mut Vec<Node>) -> Node {
        if value.number().is_some() {
            return value;
        }
        let variable = self.program.local(name, &value.ty);
        statements.push(variable.declared(Some(value)));
        variable
    }

    pub(super) fn lowered(&mut self, mut node: Node) -> Node {
        let Op::Builtin(name) = node.kind.clone() else { return node };
        let (ty, mut first) = (node.ty.clone(), Vec::new());
        match (&*name, &node.children.clone()[..]) {
            ("__ldg", [pointer]) => Node::new(Op::Convert, &ty, [pointer.clone().deref()]),
            ("abs", _) if matches!(ty, Type::Real(_)) => {
                Node { kind: Op::Builtin("fabs".into()), ..node }
            }
            ("nan" | "nanf" | "__builtin_nan" | "__builtin_nanf", _) => Node::leaf(node.kind, &ty),
            ("sincos" | "sincosf" | "__sincosf", [angle, sine, cosine]) => {
                let angle = self.kept("angle", angle.clone(), &mut first);
                let start = if name.starts_with('_') { "__" } else { "" };
                for (function, target) in [("sin", sine), ("cos", cosine)] {
                    first.push(target.clone().deref().assign(call(
                        &format!("{start}{function}"),
                        &angle.ty,
                        &angle,
                    )));
                }
                Node::group([]).after(first)
            }
            ("frexp" | "frexpf" | "modf" | "modff", [number, rest]) => {
                let number = self.kept("number", self.converted(number.clone(), &ty), &mut first);
                let stem = &name[..if name.starts_with('f') { 5 } else { 4 }];
                let other = if stem == "modf" {
                    call("trunc", &ty, &number)
                } else {
                    call("frexp.exponent", &INT, &number)
                };
                first.push(rest.clone().deref().assign(other));
                call(&format!("{stem}.fraction"), &ty, &number).after(first)
            }
            ("memcpy" | "memset", [to, from, count]) => {
                let to = self.kept("to", to.clone().recast(0, &BYTE.pointer()), &mut first);
                let from = if name == "memset" {
                    self.converted(from.clone(), &BYTE)
                } else {
                    from.clone().recast(0, &BYTE.pointer())
                };
                let from = self.kept("from", from, &mut first);
                let count = self.kept("count", count.clone(), &mut first);
                let byte = |start: &Node, index: &Node| {
                    if start.ty.is_pointer() {
                        start.clone().offset("+", index.clone()).deref()
                    } else {
                        start.clone()
                    }
                };
                first.push(
                    self.counting(count, |index| byte(&to, &index).assign(byte(&from, &index))),
                );
                to.recast(0, &ty).after(first)
            }
            (_, [target, ..])
                if name.starts_with("surf") && name.ends_with("read") && target.ty.is_pointer() =>
            {
                let target = node.children.remove(0).deref();
                let value = Node { ty: target.ty.clone(), ..node };
                target.assign(value)
            }
            (_, [target, ..]) if name.starts_with("atomic") => {
                node.children[0] = target.clone().deref();
                node
            }
            _ => node,
        }
    }
}
