//! Expressions, for their values.

use super::places::Access;
use super::types::number;
use super::{Result, Writer};
use crate::pointers::{Region, Shape};
use crate::rust::{Code, Item, Level, Token, Value, code, identifier, template};
use crate::tree::{BYTE, Node, Number, Op, SIZE, Type, UNSIGNED};

/// The axis, if `node` is `blockIdx.x * blockDim.x + threadIdx.x` in any order.
pub(super) fn global_axis(node: &Node) -> Option<char> {
    let (Op::Binary("+"), [a, b]) = (&node.kind, &node.children[..]) else { return None };
    let (product, Op::Register("threadIdx", axis)) =
        [(a, &b.kind), (b, &a.kind)].into_iter().find(|(it, _)| it.kind == Op::Binary("*"))?
    else {
        return None;
    };
    let has =
        |name: &'static str| product.children.iter().any(|it| it.kind == Op::Register(name, *axis));
    (has("blockIdx") && has("blockDim")).then_some(*axis)
}

/// A field in a struct's literal. One that has its value's name is written once.
pub(super) fn field_value(name: &str, value: Value) -> Code {
    let name = identifier(name);
    let is_short = value.code.tokens().eq([&Token::Text(name.as_str().into())]);
    code![(!is_short).then(|| format!("{name}: ")), value, ", "]
}

impl<'a> Writer<'_, 'a> {
    /// Writes code that only some of the warp's lanes may run.
    pub(super) fn diverged<T>(&mut self, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = std::mem::replace(&mut self.has_diverged, true);
        let written = write(self);
        self.has_diverged = before;
        written
    }

    fn constant(&mut self, name: &str, value: Value, ty: &Type) -> Value {
        let code = template!("pub const $: $ = $;\n", Token::Name, number(ty), value);
        let module = self.module.module_of(&self.function.start.file);
        let item = Item { name: name.into(), module, code, ..Item::default() };
        Value::atom(self.module.items.add(item), ty)
    }

    /// The value of a constant, in the forms that a `const` may have.
    fn constant_value(&mut self, node: &'a Node) -> Result<Value> {
        let is_awkward = |it: &Node| {
            matches!(it.kind, Op::Parameter(_))
                || (it.kind == Op::Convert
                    && matches!((&it.children[0].ty, &it.ty), (Type::Real(_), Type::Whole(..))))
        };
        let before = self.needs_attribute;
        let folded = node.number().filter(|_| node.all().any(is_awkward));
        let value = folded
            .map_or_else(|| self.value(node), |number| Ok(Value::literal(number, &node.ty, false)));
        self.needs_attribute = before;
        value
    }

    /// `node` as the value of an object in memory, whose pointers have this slot.
    pub(super) fn initial(&mut self, node: &'a Node, slot: Option<Region>) -> Result<Value> {
        match (&node.kind, &node.ty, slot) {
            (_, Type::Pointer(_), Some(slot)) if let Some(cells) = self.loan(node, slot)? => {
                Ok(cells)
            }
            (_, Type::Pointer(_), Some(slot)) => {
                self.shaped(node, self.analysis.regions.shape(slot), None, true)
            }
            (_, Type::Bool, _) => Ok(self.value(node)?.converted(&BYTE)),
            (Op::List, Type::Array(element, length), _)
                if !node
                    .children
                    .iter()
                    .all(|it| it.number().is_some_and(|it| it.real().to_bits() == 0)) =>
            {
                let mut parts = node
                    .children
                    .iter()
                    .take(*length as usize)
                    .map(|it| self.initial(it, slot))
                    .collect::<Result<Vec<Value>>>()?;
                let zero = self.module.zero(element, slot)?;
                if *length as usize > parts.len() + 64 {
                    let name = self.names.temporary("all");
                    let each = parts
                        .into_iter()
                        .enumerate()
                        .map(|(index, part)| code![&name, format!("[{index}] = "), part, ";"]);
                    let start = template!(
                        "let mut $ = $;$",
                        &name,
                        self.module.zero(&node.ty, slot)?,
                        Code::from_iter(each)
                    );
                    return Ok(Value::atom(name, &node.ty).after(start));
                }
                parts.resize(*length as usize, zero);
                let parts = parts
                    .into_iter()
                    .enumerate()
                    .map(|(index, part)| if index == 0 { part.typed().code } else { part.code });
                Ok(Value::atom(code!["[", Code::joined(parts, ", "), "]"], &node.ty))
            }
            (Op::List, Type::Array(..), _) => self.module.zero(&node.ty, slot),
            (Op::Each, Type::Array(_, length), _) => {
                let each = self.initial(&node.children[0], slot)?;
                let length = Token::Length(*length);
                let code = template!("core::array::from_fn::<_, $, _>(|_| $)", length, each);
                Ok(Value::atom(code, &node.ty))
            }
            _ => self.value(node),
        }
    }

    fn struct_value(&mut self, node: &'a Node) -> Result<Value> {
        let Some(id) = node.ty.record().filter(|_| !node.children.is_empty()) else {
            return Ok(self.module.zero(&node.ty, None)?.converted(&node.ty));
        };
        let (name, record, mut parts) =
            (self.module.stored(&node.ty, None, "")?, &self.program[id], Vec::new());
        for (index, part) in node.children.iter().enumerate() {
            parts.push(self.initial(part, self.analysis.field(id, index))?);
        }
        if record.is_vector && parts.len() == record.fields.len() {
            return Ok(Value::atom(
                code![name, "::new(", Code::joined(parts.into_iter().map(Code::from), ", "), ")"],
                &node.ty,
            ));
        }
        let rest = (parts.len() < self.module.rust_fields(id).len()
            || self.module.twin(id).is_some_and(|_| self.program.has_padding(&node.ty)))
        .then_some("..Default::default()");
        let fields =
            record.fields.iter().zip(parts).map(|(field, part)| field_value(&field.name, part));
        Ok(Value::new(
            code![name, " { ", Code::from_iter(fields), rest, " }"],
            Level::Block,
            &node.ty,
        ))
    }

    fn conversion(&mut self, operand: &'a Node, ty: &Type) -> Result<Value> {
        Ok(match (&operand.ty, &operand.kind) {
            (Type::Pointer(_), _) if *ty == Type::Bool => self.null_test(operand, true)?,
            (Type::Pointer(_), _) => self
                .pointer(operand, Shape::Cursor, None)?
                .method("address", [], &SIZE)
                .converted(ty),
            _ if ty.bits() == 32
                && matches!(ty, Type::Whole(..))
                && let Some(axis) = global_axis(operand) =>
            {
                self.global_index(axis, ty)
            }
            // A constant is no NaN, so `as` converts it as a GPU does.
            (Type::Real(_), _)
                if ty.bits() >= 32
                    && operand.number().is_some()
                    && !matches!(operand.kind, Op::Number(..)) =>
            {
                self.value(operand)?.cast(ty)
            }
            _ => self.value(operand)?.converted(ty),
        })
    }

    fn global_index(&self, axis: char, ty: &Type) -> Value {
        Value::new(
            code![&self.names.thread, format!(".global_{axis}() as "), number(ty)],
            Level::Cast,
            ty,
        )
    }

    /// Notes an operator that behaves as on a GPU only in a function that is marked `wrapping`.
    pub(super) fn note_operator(&mut self, operator: &str, ty: &Type, right: Option<Number>) {
        let is_safe = match (operator, right.and_then(Number::whole)) {
            ("/" | "%", Some(divisor)) => divisor != -1,
            ("<<" | ">>", Some(amount)) => (0..ty.bits().into()).contains(&amount),
            _ => !["+", "-", "*", "/", "%", "<<", ">>"].contains(&operator),
        };
        self.needs_attribute |= matches!(ty, Type::Whole(..)) && !is_safe;
    }

    fn binary(&mut self, operator: &str, node: &'a Node) -> Result<Value> {
        let [left, right] = [&node.children[0], &node.children[1]];
        if left.ty.is_pointer() {
            return self.between_pointers(operator, [left, right], &node.ty);
        } else if let Some(axis) = global_axis(node) {
            return Ok(self.global_index(axis, &node.ty));
        } else if node.fixed().is_none() {
            self.note_operator(operator, &node.ty, right.fixed().map(Number::Whole));
        }
        let first = self.value(left)?;
        let second = if ["&&", "||"].contains(&operator) {
            self.diverged(|it| it.value(right))?
        } else {
            self.value(right)?
        };
        let [first, second] = if node.ty.record().is_some() {
            [first.typed(), second.typed()]
        } else {
            [first, second]
        };
        Ok(first.binary(operator, second).with_type(&node.ty))
    }

    /// The value of a place, a call or an assignment. It may be a pointer, in its slot's shape.
    pub(super) fn plain_value(&mut self, node: &'a Node) -> Result<Value> {
        match node.kind {
            Op::Deref if let Some(value) = self.punned(&node.children[0])? => Ok(value),
            Op::Call(_) => self.call(node),
            Op::Assign(..) => self.assigned_value(node),
            _ => Ok(self.place(node, Access::Read)?.load()),
        }
    }

    pub(super) fn value(&mut self, node: &'a Node) -> Result<Value> {
        let (children, ty) = (&node.children, &node.ty);
        Ok(match &node.kind {
            Op::Unknown(what) => return Err(what.clone()),
            _ if ty.is_pointer() => self.pointer(node, Shape::Cursor, None)?,
            Op::Number(number, is_hex) => Value::literal(*number, ty, *is_hex),
            Op::Text(bytes) => {
                let parts = bytes
                    .iter()
                    .chain(&[0])
                    .map(|&byte| Value::whole(byte.into(), ty.element()).typed().code);
                Value::atom(code!["[", Code::joined(parts, ", "), "]"], ty)
            }
            Op::Constant(name) => {
                let value = self.constant_value(&children[0])?;
                self.constant(name, value, ty)
            }
            Op::Parameter(name) => {
                let number = node.number().ok_or("this constant")?;
                Value::atom(Token::Parameter(identifier(name).into(), number, ty.clone()), ty)
            }
            Op::Address(id) => self.constant(
                &self.program[*id].name,
                Value::literal(Number::Whole(self.program[*id].code.number.into()), ty, true),
                ty,
            ),
            Op::Register(name, axis) => {
                let method = [
                    ("threadIdx", "thread_idx"),
                    ("blockIdx", "block_idx"),
                    ("blockDim", "block_dim"),
                ]
                .into_iter()
                .find(|it| it.0 == *name);
                let method = method.map_or("grid_dim", |it| it.1);
                Value::atom(format!("{}.{method}().{axis}", self.names.thread), &UNSIGNED)
            }
            Op::Variable(_)
            | Op::Field(_)
            | Op::Deref
            | Op::Temporary
            | Op::Call(_)
            | Op::Assign(..) => self.plain_value(node)?,
            Op::Unary(operator) => {
                self.needs_attribute |= *operator == "-"
                    && matches!(ty, Type::Whole(true, _))
                    && node.fixed().is_none();
                self.value(&children[0])?.prefixed(operator)
            }
            Op::Binary(operator) => self.binary(operator, node)?,
            Op::Convert if *ty != Type::Void => self.conversion(&children[0], ty)?,
            Op::Choice => {
                let condition = self.value(&children[0])?;
                let arms =
                    self.diverged(|it| Ok([it.value(&children[1])?, it.value(&children[2])?]))?;
                Value::choice(&condition, arms, children[2].kind == Op::Choice)
            }
            Op::Sequence => {
                let first = self.statements(&children[..children.len() - 1], false);
                self.value(&children[children.len() - 1])?.after(first)
            }
            Op::List | Op::Each if ty.is_array() => self.initial(node, None)?,
            Op::List => self.struct_value(node)?,
            Op::Builtin(name) => self.builtin(name, node)?,
            Op::Library(text) => self.library_call(text, node)?,
            Op::Closure => self.closure(node)?,
            _ => return Err("this kind of expression".into()),
        })
    }
}
