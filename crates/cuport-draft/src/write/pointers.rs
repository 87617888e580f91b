//! Pointers as values: references, slices, cursors and checked pointers.

use super::places::{Access, Form, Place};
use super::{Result, Writer};
use crate::pointers::{Flags, Memory, Region, Shape};
use crate::rust::{Level, Value, code, template};
use crate::tree::{Node, Number, Op, SIZE, Type};

fn call(function: &str, argument: Value) -> Value {
    Value::atom(code![function, "(", argument, ")"], &Type::Void)
}

impl<'a> Writer<'_, 'a> {
    /// `node` as the value for a slot.
    pub(super) fn pointer_for(&mut self, node: &'a Node, slot: Region) -> Result<Value> {
        if let Some(cells) = self.loan(node, slot)? {
            return Ok(cells);
        }
        self.pointer(
            node,
            self.analysis.regions.shape(slot),
            Some(slot).filter(|&it| self.analysis.regions.has(it, Flags::WRITES)),
        )
    }

    /// `node` in this shape, or as a checked pointer if it leads into the heap. If there is a `writer`,
    /// something is written through it.
    pub(super) fn pointer(
        &mut self,
        node: &'a Node,
        shape: Shape,
        writer: Option<Region>,
    ) -> Result<Value> {
        Ok(self.shaped(node, shape, writer, false)?.with_type(&node.ty))
    }

    /// With `is_exact`, Rust gets no chance to coerce the value.
    pub(super) fn shaped(
        &mut self,
        node: &'a Node,
        shape: Shape,
        writer: Option<Region>,
        is_exact: bool,
    ) -> Result<Value> {
        let (memory, children) = (self.module.memory(self.instance.target(node))?, &node.children);
        let shape = if memory == Memory::Heap { Shape::Cursor } else { shape };
        let is_mutable = writer.is_some() && memory == Memory::Own;
        let access = if is_mutable { Access::Write } else { Access::Borrow };
        let own = self.analysis.shape(self.id, node, shape != Shape::Single);
        match &node.kind {
            Op::Unknown(what) => Err(what.clone()),
            _ if let Some(value) = self.host_pointer(node, shape, is_mutable)? => Ok(value),
            Op::Null if shape != Shape::Single => {
                Ok(Value::new(self.module.null(memory, shape), Level::Prefix, &node.ty))
            }
            Op::Choice => {
                let condition = self.value(&children[0])?;
                let arms = self.diverged(|it| {
                    Ok([
                        it.shaped(&children[1], shape, writer, true)?,
                        it.shaped(&children[2], shape, writer, true)?,
                    ])
                })?;
                Ok(Value::choice(&condition, arms, children[2].kind == Op::Choice))
            }
            Op::Sequence => {
                let first = self.statements(&children[..children.len() - 1], false);
                Ok(self
                    .shaped(&children[children.len() - 1], shape, writer, is_exact)?
                    .after(first))
            }
            _ if node.is_place()
                || matches!(node.kind, Op::Field(_) | Op::Call(_) | Op::Assign(..)) =>
            {
                if let Some(copy) = node
                    .variable()
                    .and_then(|id| self.bindings.get(&id))
                    .filter(|it| it.ty != node.ty)
                {
                    return Ok(copy.borrowed(false));
                }
                let value = self.plain_value(node)?;
                Ok(if memory == Memory::Heap {
                    value
                } else {
                    reshaped(value, [own, shape], is_mutable)
                })
            }
            Op::Decay
                if shape != Shape::Single && own == Shape::Slice && memory != Memory::Heap =>
            {
                let slice = self
                    .place(&children[0], access)?
                    .slice(is_mutable, is_exact && shape == Shape::Slice);
                Ok(reshaped(slice, [Shape::Slice, shape], is_mutable))
            }
            _ if shape != Shape::Cursor => Ok(reshaped(
                self.pointee(node, access)?.borrowed(is_mutable),
                [Shape::Single, shape],
                is_mutable,
            )),
            Op::Offset(sign) => {
                let start = self.shaped(&children[0], shape, None, false)?;
                let count = self.value(&children[1])?;
                Ok(if count.number() == Some(Number::Whole(0)) {
                    start
                } else {
                    start.binary(sign, count.count())
                })
            }
            Op::Recast(bytes) => {
                let start = self.shaped(&children[0], shape, None, false)?;
                self.recast(start, *bytes, node)
            }
            Op::AddressOf | Op::Decay => {
                let (whole, bytes) = (children[0].outermost(), self.offset_in_whole(&children[0]));
                let start = match whole.kind {
                    Op::Deref => self.shaped(&whole.children[0], shape, None, false)?,
                    _ => match self.place(whole, access)? {
                        Place { pointer: Some(pointer), .. } => Value::atom(pointer, &node.ty),
                        place if whole.ty.is_array() => {
                            call("Cursor::new", place.slice(false, false))
                        }
                        place => call("Cursor::of", place.borrowed(false)),
                    },
                };
                let is_owner = whole.variable().is_some_and(|id| self.program[id].is_in_heap)
                    && whole.ty.element() == node.ty.element();
                if is_owner
                    || (whole.kind != Op::Deref
                        && whole.ty == *node.ty.element()
                        && !whole.ty.is_array())
                {
                    Ok(start)
                } else {
                    self.recast(start, bytes, node)
                }
            }
            Op::Convert if children[0].ty.is_pointer() => {
                self.shaped(&children[0], shape, writer, is_exact)
            }
            Op::Convert => {
                let element =
                    self.module.stored(node.ty.element(), Some(self.instance.target(node)), "")?;
                let bits = self.value(&children[0])?.converted(&SIZE);
                Ok(Value::atom(template!("Ptr::<$>::from_bits($)", element, bits), &node.ty))
            }
            Op::Builtin(name) => self.builtin(name, node),
            _ => Err("this kind of pointer".into()),
        }
    }

    /// `start`, moved by `bytes` and given the type of `node`.
    fn recast(&mut self, start: Value, bytes: i64, node: &Node) -> Result<Value> {
        let element =
            self.module.stored(node.ty.element(), Some(self.instance.target(node)), "")?;
        let offset = (bytes != 0).then(|| Value::whole(bytes.into(), &Type::Whole(true, 64)));
        Ok(start.method(
            code![if bytes == 0 { "cast::<" } else { "part::<" }, element, ">"],
            offset,
            &node.ty,
        ))
    }

    /// Whether `pointer` is null, or with `is_set` whether it is not.
    pub(super) fn null_test(&mut self, pointer: &'a Node, is_set: bool) -> Result<Value> {
        let is_checked = self.module.memory(self.instance.target(pointer))? == Memory::Heap;
        let shape =
            if is_checked { Shape::Cursor } else { self.analysis.shape(self.id, pointer, false) };
        let is_own = self.module.memory(self.instance.target(pointer))? == Memory::Own
            && shape == Shape::Cursor;
        if pointer.kind == Op::Null || shape == Shape::Single || is_own {
            return Ok(Value::whole(((pointer.kind == Op::Null) != is_set).into(), &Type::Bool)
                .after(self.effect(pointer)?));
        }
        let test = self.pointer(pointer, shape, None)?.method(
            if shape == Shape::Slice { "is_empty" } else { "is_null" },
            [],
            &Type::Bool,
        );
        Ok(if is_set { test.prefixed("!") } else { test })
    }

    /// A comparison of two pointers, or their difference.
    pub(super) fn between_pointers(
        &mut self,
        operator: &str,
        [left, right]: [&'a Node; 2],
        ty: &Type,
    ) -> Result<Value> {
        let other = [(left, right), (right, left)]
            .into_iter()
            .find_map(|(null, other)| (null.kind == Op::Null).then_some(other));
        match other {
            Some(other) if ["==", "!="].contains(&operator) => {
                self.null_test(other, operator == "!=")
            }
            Some(_) => Err("this use of a null pointer".into()),
            None => {
                let [left, right] = [
                    self.pointer(left, Shape::Cursor, None)?,
                    self.pointer(right, Shape::Cursor, None)?,
                ];
                Ok(if operator == "-" {
                    left.method("offset_from", [right], ty)
                } else {
                    left.binary(operator, right)
                })
            }
        }
    }
}

/// A pointer of the first shape as one of the second.
fn reshaped(value: Value, shapes: [Shape; 2], is_mutable: bool) -> Value {
    match shapes {
        [Shape::Single, Shape::Slice] => {
            call(if is_mutable { "core::slice::from_mut" } else { "core::slice::from_ref" }, value)
        }
        [Shape::Single, Shape::Cursor] => call("Cursor::of", value),
        [Shape::Slice, Shape::Cursor] => call("Cursor::new", value),
        [Shape::Slice, Shape::Single] => Place::new(
            code![value.within(Level::Atom), "[0]"],
            Form::Direct,
            Memory::Own,
            &Type::Void,
        )
        .borrowed(is_mutable),
        [Shape::Cursor, Shape::Single] => value.method("element", [], &Type::Void),
        [Shape::Cursor, Shape::Slice] => reshaped(
            reshaped(value, [Shape::Cursor, Shape::Single], false),
            [Shape::Single, Shape::Slice],
            false,
        ),
        _ => value,
    }
}
