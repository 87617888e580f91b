//! The parameters of functions and of kernels, which include the outer variables that they use.

use super::places::{Form, Place};
use super::types::in_cell;
use super::variables::anywhere;
use super::{Module, Result, Writer};
use crate::launcher::{Lending, Lent};
use crate::pointers::parts::{Part, holder, instance_name};
use crate::pointers::{Flags, InstanceId, Memory, Region, Shape};
use crate::rust::{Code, Level, Value, code, identifier, template};
use crate::tree::{Storage, Type, VariableId};

/// The largest device variable that is only read and is passed by value, and the largest object that
/// is so in place of a reference to it.
const LARGEST_VARIABLE: u64 = 256;
const LARGEST_COPY: u64 = 32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Passing {
    /// As the original passes it.
    Value,
    /// The object in place of a reference to it.
    Copy,
    /// These three are for an outer variable.
    Reference,
    Slice,
    Checked,
}

/// The declarations in a function's head, and the statements that it starts with.
#[derive(Default)]
pub(super) struct Head {
    pub(super) parameters: Vec<Code>,
    pub(super) statements: Vec<Code>,
    /// What a kernel's parameters get.
    pub(super) lent: Vec<Lent>,
}

impl Module<'_> {
    pub(super) fn passing(&self, instance: InstanceId, id: VariableId) -> Passing {
        let variable = &self.program[id];
        let regions = &self.analysis.regions;
        let function = &self.program[self.analysis[instance].function];
        let Some(home) = self.analysis[instance].home(id) else { return Passing::Value };
        if variable.is_outer {
            let is_small = self.program.size(&variable.ty) <= LARGEST_VARIABLE
                && (function.is_kernel || !regions.has(home, Flags::HELD));
            return match (regions.memory(home), &variable.ty) {
                (Memory::Heap, _) => Passing::Checked,
                // A kernel takes by value only the arrays that implement `Default`.
                (Memory::Plain, Type::Array(element, 1..=32))
                    if function.is_kernel && element.is_number() =>
                {
                    Passing::Value
                }
                (Memory::Plain, Type::Array(element, 1..=4))
                    if function.is_kernel && self.program.is_vector(element) =>
                {
                    Passing::Value
                }
                (_, Type::Array(..)) => Passing::Slice,
                (Memory::Plain, _)
                    if is_small
                        || (function.is_kernel && self.borrows(&variable.ty, Some(home))) =>
                {
                    Passing::Value
                }
                _ => Passing::Reference,
            };
        }
        let is_plain = regions
            .target(home)
            .is_some_and(|it| matches!(regions.memory(it), Memory::Own | Memory::Plain));
        let is_small = self.program.size(variable.ty.element()) <= LARGEST_COPY
            && !self.program.has_pointers(variable.ty.element());
        let is_copy = variable.is_reference
            && function.this != Some(id)
            && is_plain
            && is_small
            && !variable.ty.element().is_array()
            && *variable.ty.element() != Type::Bool;
        if is_copy
            && !regions.has(home, Flags::WRITES | Flags::KEEPS)
            && regions.shape(home) == Shape::Single
        {
            Passing::Copy
        } else {
            Passing::Value
        }
    }

    /// Whether a method's `this` is `&self` or `&mut self`.
    pub(super) fn has_self(&self, instance: InstanceId) -> bool {
        let function = &self.program[self.analysis[instance].function];
        let regions = &self.analysis.regions;
        let home = function
            .this
            .and_then(|this| self.analysis[instance].home(this))
            .filter(|&it| regions.shape(it) == Shape::Single);
        home.and_then(|it| regions.target(it))
            .is_some_and(|it| matches!(regions.memory(it), Memory::Own | Memory::Plain))
    }
}

impl Writer<'_, '_> {
    fn lend(&self, part: &Part, lending: Lending, head: &mut Head) {
        if self.function.is_kernel {
            head.lent.push(Lent {
                parameter: [instance_name(self.function), identifier(&part.name)],
                holder: holder(self.program, self.function, part.variable),
                path: part.path.clone(),
                lending,
            });
        }
    }

    /// A pointer that the host passes as a slice, unless it is a checked one. Returns its value.
    fn launched_pointer(
        &mut self,
        name: &str,
        part: &Part,
        slot: Option<Region>,
        head: &mut Head,
    ) -> Result<Value> {
        let Some((slot, target)) =
            slot.and_then(|it| Some((it, self.analysis.regions.target(it)?)))
        else {
            return self.module.zero(&part.ty, None);
        };
        let memory = self.module.memory(target)?;
        let element = self.module.stored(part.ty.element(), Some(target), "")?;
        let mut value = Value::atom(name, &part.ty);
        if memory == Memory::Heap {
            head.parameters.push(code![name, ": Ptr<", element, ">"]);
            self.lend(part, Lending::Value, head);
            return Ok(value);
        }
        head.parameters.push(code![name, ": &[", in_cell(given(memory), element), "]"]);
        if memory == Memory::Cells("Anywhere") {
            value.code = code!["anywhere(", name, ")"];
        }
        if self.analysis.regions.shape(slot) == Shape::Cursor {
            value.code = code!["Cursor::new(", value.code, ")"];
        }
        let has_offset = self.function.is_thrust()
            || self
                .module
                .options
                .with_offsets
                .contains(&[instance_name(self.function), identifier(&part.name)]);
        self.lend(part, Lending::Slice { is_written: memory != Memory::Plain, has_offset }, head);
        if has_offset {
            head.parameters.push(code![name, "_at: isize"]);
            value = value.binary("+", Value::atom(code![name, "_at"], &Type::Void));
        }
        Ok(value)
    }

    /// Declares the kernel's parameters for `part`, and returns its value. A struct that holds slices is
    /// put together from its members.
    fn launched(
        &mut self,
        name: &str,
        part: &Part,
        slot: Option<Region>,
        head: &mut Head,
    ) -> Result<Value> {
        if part.ty.is_pointer() {
            return self.launched_pointer(name, part, slot, head);
        }
        let Some(members) =
            part.members(self.program).filter(|_| self.module.borrows(&part.ty, slot))
        else {
            let ty = if part.field.is_none() {
                self.module.type_of(&part.ty, slot, "")?
            } else {
                self.module.stored(&part.ty, slot, "")?
            };
            head.parameters.push(code![name, ": ", ty]);
            self.lend(part, Lending::Value, head);
            return Ok(Value::atom(name, &part.ty));
        };
        let mut fields = Vec::new();
        for (member, field) in members.iter().zip(self.program.fields(&part.ty)) {
            let name = self.name(part.variable, &member.name);
            let slot = member.field.and_then(|(record, index)| self.analysis.field(record, index));
            fields.push(template!(
                "$: $, ",
                identifier(&field.name),
                self.launched(&name, member, slot, head)?
            ));
        }
        let rest = part
            .ty
            .record()
            .is_some_and(|it| self.module.rust_fields(it).len() > members.len())
            .then_some("..Default::default()");
        let name = self.module.stored(&part.ty, None, "")?;
        Ok(Value::new(
            code![name, " { ", Code::from_iter(fields), rest, " }"],
            Level::Block,
            &part.ty,
        ))
    }

    fn outer_parameter(
        &mut self,
        id: VariableId,
        name: &str,
        passing: Passing,
        lifetime: &str,
        head: &mut Head,
    ) -> Result<()> {
        let ((home, memory), ty, is_kernel) =
            (self.home(id)?, &self.program[id].ty, self.function.is_kernel);
        let element = self.module.stored(
            if passing == Passing::Slice { ty.element() } else { ty },
            Some(home),
            lifetime,
        )?;
        let mut place = Place::new(name, Form::Reference, memory, ty);
        let cell = in_cell(if is_kernel { given(memory) } else { memory }, element.clone());
        let borrow = format!(": &{lifetime} ");
        let lending = match passing {
            Passing::Checked => Lending::Address,
            Passing::Slice => {
                Lending::Slice { is_written: memory != Memory::Plain, has_offset: false }
            }
            _ => Lending::Reference { is_written: memory != Memory::Plain },
        };
        self.lend(&Part::whole(self.program, id), lending, head);
        head.parameters.push(match passing {
            Passing::Checked => {
                (place.code, place.form, place.pointer) =
                    (code![&self.names.heap, "[", name, "]"], Form::Direct, Some(name.into()));
                code![name, ": Ptr<", element, ">"]
            }
            Passing::Slice => code![name, borrow, "[", cell, "]"],
            _ => code![name, borrow, cell],
        });
        head.statements.extend(
            anywhere(name, memory, passing == Passing::Slice).filter(|_| is_kernel).map(Code::from),
        );
        self.bindings.insert(id, place);
        Ok(())
    }

    pub(super) fn parameter(
        &mut self,
        id: VariableId,
        lifetime: &str,
        head: &mut Head,
    ) -> Result<()> {
        let ((home, memory), variable, passing) =
            (self.home(id)?, &self.program[id], self.module.passing(self.id, id));
        let (ty, is_kernel, regions) =
            (&variable.ty, self.function.is_kernel, &self.analysis.regions);
        if variable.storage == Storage::Shared && is_kernel {
            return self.declare_shared(id).map(|it| head.statements.push(it));
        }
        let is_self = self.function.this == Some(id) && self.module.has_self(self.id);
        let name = if is_self { "self".into() } else { self.name(id, &variable.name) };
        let mut place = Place { word: None, ..Place::new(&name, Form::Direct, Memory::Own, ty) };
        let (is_written, count) = (regions.has(home, Flags::WRITTEN), head.parameters.len());
        let value = match (ty, passing) {
            (Type::Texture(_) | Type::Surface, _) => {
                head.parameters.push(self.texture_parameters(id, &place.code)?);
                let has_sampler = regions.has(home, Flags::SAMPLED);
                let lending = Lending::Texture { is_written: *ty == Type::Surface, has_sampler };
                self.lend(&Part::whole(self.program, id), lending, head);
                None
            }
            (_, Passing::Checked | Passing::Slice | Passing::Reference) => {
                return self.outer_parameter(id, &name, passing, lifetime, head);
            }
            (_, Passing::Copy) => {
                place.ty = ty.element().clone();
                head.parameters.push(code![&name, ": ", self.module.type_of(&place.ty, None, "")?]);
                None
            }
            _ if is_self => {
                let is_own =
                    regions.target(home).is_some_and(|it| regions.memory(it) == Memory::Own);
                let borrow = if !is_own {
                    format!("&{lifetime} ")
                } else if regions.has(home, Flags::WRITES) {
                    "&mut ".into()
                } else {
                    "&".into()
                };
                head.parameters.push(code![borrow, "self"]);
                None
            }
            _ if is_kernel => {
                Some(self.launched(&name, &Part::whole(self.program, id), Some(home), head)?)
            }
            _ => {
                head.parameters.push(code![
                    &name,
                    ": ",
                    self.module.type_of(ty, Some(home), lifetime)?
                ]);
                Some(Value::atom(&name, ty))
            }
        };
        if is_kernel && !is_written {
            self.uniform.insert(id);
        }
        let is_changed = |it: &Value| {
            it.code.tokens().count() > 1
                || matches!(memory, Memory::Cells(_) | Memory::Heap)
                || (variable.is_addressed && *ty == Type::Bool)
        };
        match value.filter(is_changed) {
            Some(value) => head.statements.push(self.declare_as(id, &name, value, true)?),
            None => {
                if let Some(own) = head.parameters.get_mut(count).filter(|_| {
                    is_written && memory == Memory::Own && !is_self && passing == Passing::Value
                }) {
                    *own = code!["mut ", &*own];
                }
                self.bindings.insert(id, place);
            }
        }
        Ok(())
    }
}

/// The memory of a kernel's parameter, whose cells may be hidden among others afterwards.
fn given(memory: Memory) -> Memory {
    if let Memory::Cells(_) = memory { Memory::Cells("Global") } else { memory }
}
