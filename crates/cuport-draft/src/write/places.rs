//! Places, and how they are read and written.

use super::host::in_heap;
use super::types::number;
use super::{Result, Writer};
use crate::pointers::{Memory, Region, Shape};
use crate::rust::{Code, Level, Value, code, identifier};
use crate::tree::{BYTE, INT, Node, Number, Op, Type};

/// What is done with a place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
    /// A reference to it is kept beyond the expression that leads there.
    Borrow,
}

/// What a place's code stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// The place itself.
    Direct,
    /// A reference to it. For an array, that may be a slice.
    Reference,
    /// Something that dereferences to it, as a cursor or a cell's field does.
    Indirect,
}

#[derive(Clone)]
pub(super) struct Place {
    pub(super) code: Code,
    pub(super) form: Form,
    pub(super) has_cells: bool,
    pub(super) ty: Type,
    /// The type that is stored, if that is not `ty`: a byte for a `bool`, or the word around a bit-field.
    pub(super) word: Option<Type>,
    /// A bit-field's first bit in that word, and its width.
    pub(super) bits: Option<[u32; 2]>,
    pub(super) is_volatile: bool,
    /// The checked pointer of a device variable that lies in the heap.
    pub(super) pointer: Option<Code>,
}

impl Place {
    /// A place in which a `bool` is a byte.
    pub(super) fn new(code: impl Into<Code>, form: Form, memory: Memory, ty: &Type) -> Self {
        let has_cells = matches!(memory, Memory::Cells(_) | Memory::Heap);
        let word = (*ty == Type::Bool).then_some(BYTE);
        Self {
            code: code.into(),
            form,
            has_cells,
            ty: ty.clone(),
            word,
            bits: None,
            is_volatile: false,
            pointer: None,
        }
    }

    fn part(&self, suffix: Code, form: Form, ty: &Type) -> Self {
        Self {
            has_cells: self.has_cells,
            ..Self::new(code![&self.code, suffix], form, Memory::Own, ty)
        }
    }

    /// The place as it is written on the left of `=`.
    pub(super) fn direct(&self) -> Code {
        code![(self.form != Form::Direct).then_some("*"), &self.code]
    }

    pub(super) fn borrowed(&self, is_mutable: bool) -> Value {
        match self.form {
            Form::Reference => Value::atom(&self.code, &Type::Void),
            _ => Value::new(
                code![if is_mutable { "&mut " } else { "&" }, self.direct()],
                Level::Prefix,
                &Type::Void,
            ),
        }
    }

    /// The slice of an array. Unless `is_exact`, Rust may have to coerce it to one.
    pub(super) fn slice(&self, is_mutable: bool, is_exact: bool) -> Value {
        match is_exact {
            true => Value::new(
                code![if is_mutable { "&mut " } else { "&" }, &self.code, "[..]"],
                Level::Prefix,
                &Type::Void,
            ),
            false if self.form == Form::Indirect => {
                Self { form: Form::Direct, ..self.clone() }.borrowed(is_mutable)
            }
            false => self.borrowed(is_mutable),
        }
    }

    fn load_word(&self) -> Value {
        let ty = self.word.as_ref().unwrap_or(&self.ty);
        match self.has_cells {
            true => Value::atom(
                code![&self.code, if self.is_volatile { ".load_relaxed()" } else { ".get()" }],
                ty,
            ),
            false => Value::new(
                self.direct(),
                if self.form == Form::Direct { Level::Atom } else { Level::Prefix },
                ty,
            ),
        }
    }

    pub(super) fn load(&self) -> Value {
        let word = self.load_word();
        let count = |bits: u32| Value::whole(bits.into(), &INT);
        let (ty, all) = (word.ty.clone(), word.ty.bits());
        match (self.bits, &self.ty) {
            (Some([first, width]), Type::Whole(true, _)) => word
                .binary("<<", count(all - first - width))
                .cast(&Type::Whole(true, all))
                .binary(">>", count(all - width)),
            (Some([first, width]), _) => word
                .binary(">>", count(first))
                .binary("&", Value::literal(Number::Whole((1 << width) - 1), &ty, true)),
            _ => word,
        }
        .converted(&self.ty)
    }

    /// What is stored in the place to give it `value`.
    pub(super) fn stored(&self, value: Value) -> Value {
        let value = self.word.iter().fold(value, Value::converted);
        let Some([first, width]) = self.bits else { return value };
        let (mask, ty) = (((1 << width) - 1) << first, value.ty.clone());
        let [own, others] =
            [mask, !mask].map(|mask| Value::literal(Number::Whole(mask), &ty, true));
        let own = value.binary("<<", Value::whole(first.into(), &INT)).binary("&", own);
        self.load_word().binary("&", others).binary("|", own)
    }

    pub(super) fn store(&self, value: Value) -> Code {
        match self.has_cells {
            true => code![
                &self.code,
                if self.is_volatile { ".store_relaxed(" } else { ".set(" },
                self.stored(value),
                ");"
            ],
            false => code![self.direct(), " = ", self.stored(value), ";"],
        }
    }
}

/// A pointer as the place that it starts from, and the counts by which it has moved.
pub(super) struct Chain<'n> {
    pub(super) start: &'n Node,
    /// Each count, with its sign and the type of which it counts elements.
    pub(super) terms: Vec<(&'n Node, &'static str, &'n Type)>,
    /// The bytes that casts have added, if there are any casts.
    bytes: Option<i64>,
}

pub(super) fn chain(pointer: &Node) -> Chain<'_> {
    let mut chain = match pointer.kind {
        Op::Offset(_) | Op::Recast(_) => chain(&pointer.children[0]),
        _ => Chain { start: pointer, terms: Vec::new(), bytes: None },
    };
    match pointer.kind {
        Op::Offset(sign) => chain.terms.push((&pointer.children[1], sign, pointer.ty.element())),
        Op::Recast(bytes) => *chain.bytes.get_or_insert(0) += bytes,
        _ => {}
    }
    chain
}

impl<'a> Writer<'_, 'a> {
    pub(super) fn place(&mut self, node: &'a Node, access: Access) -> Result<Place> {
        let [region, slot] = if node.is_place() || matches!(node.kind, Op::Field(_)) {
            self.instance.place(node).map(Some)
        } else {
            [None; 2]
        };
        let place = match node.kind {
            Op::Variable(id) => self.binding(id)?,
            Op::Field(index) => self.field(node, index, access)?,
            Op::Deref => self.pointee(&node.children[0], access)?,
            Op::Temporary => {
                let memory = self.module.memory(region.ok_or("this temporary")?)?;
                let value = self.initial(&node.children[0], slot)?.typed();
                let (code, form) = self.in_memory(value.within(Level::Atom), memory);
                if memory == Memory::Heap {
                    in_heap(code, &node.ty)
                } else {
                    Place::new(code, form, memory, &node.ty)
                }
            }
            _ => Place {
                word: None,
                ..Place::new(
                    self.value(node)?.within(Level::Atom),
                    Form::Direct,
                    Memory::Own,
                    &node.ty,
                )
            },
        };
        Ok(Place {
            is_volatile: node.is_volatile && (node.ty.is_number() || node.ty.is_pointer()),
            ..place
        })
    }

    /// `value` as an object in a thread's own memory.
    pub(super) fn in_memory(&self, value: Code, memory: Memory) -> (Code, Form) {
        match memory {
            Memory::Heap => (code!["c::Stack::new(", value, ")"], Form::Indirect),
            Memory::Cells("Local") => (code!["Local::new(", value, ")"], Form::Direct),
            Memory::Cells(_) => (code!["Local::new(", value, ").anywhere()"], Form::Reference),
            _ => (value, Form::Direct),
        }
    }

    /// The `ty` that lies `bytes` into `whole`.
    fn reinterpreted(
        &mut self,
        whole: &Place,
        bytes: Code,
        ty: &Type,
        slot: Option<Region>,
        access: Access,
    ) -> Result<Place> {
        let method =
            if access == Access::Write && !whole.has_cells { ".part_mut::<" } else { ".part::<" };
        let whole = Place {
            code: if whole.form == Form::Indirect {
                code!["(*", &whole.code, ")"]
            } else {
                whole.code.clone()
            },
            ..whole.clone()
        };
        Ok(whole.part(
            code![method, self.module.stored(ty, slot, "")?, ">(", bytes, ")"],
            Form::Reference,
            ty,
        ))
    }

    fn field(&mut self, node: &'a Node, index: usize, access: Access) -> Result<Place> {
        let whole = self.place(&node.children[0], access)?;
        let slot = Some(self.instance.place(node)[1]);
        let id = whole.ty.record().ok_or("this member")?;
        let (record, field) = (&self.program[id], &self.program[id].fields[index]);
        self.module.stored(&whole.ty, None, "")?;
        if !record.is_overlaid {
            return Ok(whole.part(
                code![".", identifier(&field.name)],
                if whole.has_cells { Form::Indirect } else { Form::Direct },
                &node.ty,
            ));
        }
        let Some([first, width]) = field.bits else {
            let offset = self.module.offset_of(id, index, field.offset)?;
            return self.reinterpreted(&whole, offset, &node.ty, slot, access);
        };
        let first = |size: u64| first + 8 * (field.offset % size) as u32;
        let size = [1, 2, 4, 8]
            .into_iter()
            .find(|&size| size <= record.alignment && first(size) + width <= 8 * size as u32)
            .ok_or("this bit-field")?;
        let word = Type::Whole(false, 8 * size as u32);
        let offset = self.module.offset_of(id, index, field.offset / size * size)?;
        let place = self.reinterpreted(&whole, offset, &word, None, access)?;
        Ok(Place {
            ty: node.ty.clone(),
            word: Some(word),
            bits: Some([first(size), width]),
            ..place
        })
    }

    /// The sum of `terms`, each of which is first multiplied by `scale` of its type.
    fn sum(
        &mut self,
        terms: &[(&'a Node, &'static str, &Type)],
        start: i64,
        scale: impl Fn(&Type) -> u64,
    ) -> Result<Value> {
        let (wide, mut sum) = (Type::Whole(true, 64), None::<Value>);
        for (count, sign, ty) in terms {
            let (count, factor) = (self.value(count)?.sized("isize"), scale(ty));
            let term = if factor == 1 {
                count
            } else {
                count.binary("*", Value::whole(factor.into(), &wide))
            };
            sum = Some(if let Some(sum) = sum {
                sum.binary(sign, term)
            } else {
                term.prefixed(sign)
            });
        }
        let start = Value::whole(start.into(), &wide);
        Ok(match sum {
            Some(sum) if start.number() == Some(Number::Whole(0)) => sum,
            _ => sum.into_iter().fold(start, |start, sum| sum.binary("+", start)),
        })
    }

    /// `terms` as an index. One that is negative becomes a huge one, which fails its check.
    pub(super) fn position(&mut self, terms: &[(&'a Node, &'static str, &Type)]) -> Result {
        match terms {
            [(only, "+", _)]
                if let Some(axis) =
                    super::values::global_axis(only.bare()).filter(|_| only.ty.bits() >= 32) =>
            {
                Ok(format!("{}.global_{axis}()", self.names.thread).into())
            }
            [(only, "+", _)] => Ok(self.value(only)?.sized("usize").code),
            _ => Ok(self.sum(terms, 0, |_| 1)?.sized("usize").code),
        }
    }

    /// The place that `pointer` leads to.
    pub(super) fn pointee(&mut self, pointer: &'a Node, access: Access) -> Result<Place> {
        let target = self.instance.target(pointer);
        let Chain { start, terms, bytes } = chain(pointer);
        let (memory, ty, slot) = (self.module.memory(target)?, pointer.ty.element(), Some(target));
        let place = |code: Code, form: Form| Place::new(code, form, memory, ty);
        let (is_plain, is_moved) = (bytes.is_none(), bytes.is_some() || !terms.is_empty());
        if let Some(value) = start
            .variable()
            .and_then(|id| self.bindings.get(&id))
            .filter(|it| it.ty == *ty && !is_moved)
        {
            return Ok(value.clone());
        } else if memory == Memory::Heap
            && !(start.kind == Op::Decay
                && is_plain
                && !self.analysis.runs_on(self.id, &start.children[0]))
        {
            if let Some(cell) = self.near(pointer, access)? {
                return Ok(place(cell, Form::Direct));
            }
            let heap = self.names.heap.clone();
            let pointer = self.pointer(pointer, Shape::Cursor, None)?;
            return Ok(if access == Access::Borrow {
                place(code![heap, ".cell(", pointer, ")"], Form::Reference)
            } else {
                place(code![heap, "[", pointer, "]"], Form::Direct)
            });
        }
        let is_short = start.kind == Op::Decay
            && start.children[0].kind != Op::Deref
            && self.analysis.runs_on(self.id, &start.children[0]);
        let shape = if start.kind == Op::Decay && !is_short {
            Shape::Slice
        } else {
            self.analysis.shape(self.id, start, is_moved)
        };
        let is_indexed = shape == Shape::Slice && is_plain && start.kind != Op::AddressOf;
        if !(is_indexed || memory == Memory::Own || (shape == Shape::Single && !is_moved)) {
            let (cursor, count) = match pointer.kind {
                Op::Offset("+") if access != Access::Borrow => {
                    (&pointer.children[0], Some(&pointer.children[1]))
                }
                _ => (pointer, None),
            };
            let cursor = self.pointer(cursor, Shape::Cursor, None)?.within(Level::Atom);
            return Ok(match count {
                Some(count) => {
                    place(code![cursor, "[", self.value(count)?.count(), "]"], Form::Direct)
                }
                None if access == Access::Borrow => {
                    place(code![cursor, ".element()"], Form::Reference)
                }
                None => place(cursor, Form::Indirect),
            });
        }
        let (whole, offset) = match start.kind {
            Op::Decay => (self.place(&start.children[0], access)?, 0),
            Op::AddressOf if is_moved => (
                self.place(start.children[0].outermost(), access)?,
                self.offset_in_whole(&start.children[0]),
            ),
            Op::AddressOf => return self.place(&start.children[0], access),
            _ => {
                let slot = self.instance.slot(start).or(Some(target));
                let pointer =
                    self.pointer(start, shape, slot.filter(|_| access == Access::Write))?;
                (place(pointer.within(Level::Atom), Form::Reference), 0)
            }
        };
        if is_indexed {
            let index = code!["[", self.position(&terms)?, "]"];
            let code = self.looked_up(start, whole.code.clone());
            Ok(Place { code, ..whole }.part(index, Form::Direct, ty))
        } else if is_moved {
            let program = self.program;
            let bytes = self.sum(&terms, offset + bytes.unwrap_or(0), |ty| program.size(ty))?;
            self.reinterpreted(&whole, bytes.code, ty, slot, access)
        } else {
            Ok(whole)
        }
    }

    /// Where `place` starts in its outermost struct.
    pub(super) fn offset_in_whole(&self, place: &Node) -> i64 {
        let Op::Field(index) = place.kind else { return 0 };
        self.offset_in_whole(&place.children[0])
            + self.program.fields(&place.children[0].ty)[index].offset as i64
    }

    /// Reads a number's bits as another type of the same size, if that is what `*pointer` does.
    pub(super) fn punned(&mut self, pointer: &'a Node) -> Result<Option<Value>> {
        let (Op::Recast(0), [Node { kind: Op::AddressOf, children, .. }]) =
            (&pointer.kind, &pointer.children[..])
        else {
            return Ok(None);
        };
        let (ty, bits) = (pointer.ty.element(), Type::Whole(false, children[0].ty.bits()));
        Ok(match (&children[0].ty, ty) {
            (Type::Real(from), Type::Whole(_, to)) if from == to => {
                Some(self.value(&children[0])?.method("to_bits", [], &bits).converted(ty))
            }
            (Type::Whole(_, from), Type::Real(to)) if from == to => Some(Value::atom(
                code![number(ty), "::from_bits(", self.value(&children[0])?.converted(&bits), ")"],
                ty,
            )),
            _ => None,
        })
    }
}
