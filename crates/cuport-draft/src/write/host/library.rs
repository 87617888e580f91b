//! Calls of the host's libraries, by their rows.

use super::memory::string_literal;
use crate::library::host::{self, Mode};
use crate::pointers::{Flags, Memory, Shape};
use crate::rust::{Code, Level, Value, code};
use crate::tree::{Node, Op, Type};
use crate::write::builtins::level_of;
use crate::write::places::{Form, Place};
use crate::write::{Result, Writer};

impl<'a> Writer<'_, 'a> {
    fn lent(&mut self, pointer: &'a Node, mode: Mode) -> Result<Value> {
        let target = self.instance.target(pointer);
        let is_own = self.module.memory(target)? == Memory::Own;
        let is_written = matches!(mode, Mode::Write | Mode::DeviceWrite | Mode::Cells);
        let checked = match (&pointer.kind, mode) {
            (_, Mode::Read) if let Some(text) = string_literal(pointer) => {
                return Ok(Value::atom(text, &pointer.ty));
            }
            (Op::Null, _) => {
                let element =
                    self.module.stored(pointer.ty.element(), None, "").unwrap_or("u8".into());
                Value::atom(code!["Ptr::<", element, ">::NULL"], &pointer.ty)
            }
            _ if matches!(self.module.memory(target)?, Memory::Cells(_)) => Value::atom(
                code!["c::Cells(", self.pointer(pointer, Shape::Slice, None)?, ")"],
                &pointer.ty,
            ),
            (Op::AddressOf, _) if is_own => {
                return self.pointer(pointer, Shape::Single, is_written.then_some(target));
            }
            (_, Mode::Read | Mode::Write) if is_own => return self.rest(pointer, is_written),
            _ => self.pointer(pointer, Shape::Slice, is_written.then_some(target))?,
        };
        Ok(match mode {
            Mode::Cells if is_own && self.analysis.regions.has(target, Flags::LENT) => {
                Value::new(code!["&mut ", checked, ".clone()"], Level::Prefix, &pointer.ty)
            }
            Mode::Array | Mode::Cells if !is_own => Value::new(
                code![if is_written { "&mut " } else { "&" }, "cuda::view(", checked, ")?"],
                Level::Prefix,
                &pointer.ty,
            ),
            _ => checked,
        })
    }

    /// What `printf` gets for an argument. It takes a `float` as it is.
    fn printed(&mut self, argument: &'a Node) -> Result {
        let is_widened = argument.kind == Op::Convert
            && argument.ty == Type::Real(64)
            && argument.children[0].ty == Type::Real(32);
        Ok(match &argument.ty {
            Type::Pointer(_) => self.lent(argument, Mode::Read)?.code,
            Type::Handle(_) => code!["c::reinterpreted::<_, u64>(", self.value(argument)?, ")"],
            Type::Whole(..) | Type::Real(_) | Type::Address => {
                let value =
                    self.value(if is_widened { &argument.children[0] } else { argument })?;
                if value.ty == Type::Real(64) && value.number().is_some() {
                    value
                } else {
                    value.count()
                }
                .code
            }
            _ => return Err("this argument of `printf`".into()),
        })
    }

    /// The children are the declarations of its parameters, and its value.
    pub(in crate::write) fn closure(&mut self, node: &'a Node) -> Result<Value> {
        let (value, parameters) = node.children.split_last().ok_or("this function")?;
        let mut names = Vec::new();
        for parameter in parameters {
            let Op::Declare(id) = parameter.kind else { continue };
            let name = self.name(id, &self.program[id].name);
            self.bindings
                .insert(id, Place::new(&name, Form::Direct, Memory::Own, &self.program[id].ty));
            names.push(name);
        }
        Ok(Value::new(
            code!["|", names.join(", "), "| ", self.value(value)?],
            Level::Block,
            &node.ty,
        ))
    }

    pub(in crate::write) fn library_call(&mut self, text: &str, node: &'a Node) -> Result<Value> {
        let ((marks, last), mut parts) = (host::marks(text), Vec::new());
        for (before, mode, index) in marks {
            let later = node.children.get(index..).unwrap_or_default();
            let argument = node.children.get(index).ok_or("a call with too few arguments");
            parts.push(code![
                before,
                match mode {
                    Mode::Element => self.module.stored(node.ty.element(), None, "")?,
                    Mode::Zero => self.module.zero(node.ty.element(), None)?.typed().code,
                    Mode::Printed => later
                        .iter()
                        .map(|it| Ok(code![", ", self.printed(it)?]))
                        .collect::<Result>()?,
                    Mode::Scanned if later.iter().all(|it| it.ty.is_pointer()) => later
                        .iter()
                        .map(|it| Ok(code![", ", self.lent(it, Mode::Write)?]))
                        .collect::<Result>()?,
                    Mode::Scanned => return Err("an argument of `scanf` that is no pointer".into()),
                    Mode::Value => self.value(argument?)?.code,
                    Mode::Count => self.value(argument?)?.sized("usize").code,
                    Mode::Receiver
                        if let Some(id) =
                            argument?.variable().filter(|&id| self.program[id].is_in_heap) =>
                        self.binding(id)?.code,
                    Mode::Receiver => self.value(argument?)?.typed().within(Level::Atom),
                    _ if !argument?.ty.is_pointer() =>
                        return Err(self.value(argument?).err().unwrap_or("this argument".into())),
                    Mode::Checked if text.contains(&format!("{{p{index}}}.")) =>
                        self.lent(argument?, mode)?.within(Level::Atom),
                    _ => self.lent(argument?, mode)?.code,
                }
            ]);
        }
        Ok(Value::new(
            code![Code::from_iter(parts), last],
            if text.starts_with("vec!") { Level::Atom } else { level_of(host::signed(text).1) },
            &node.ty,
        ))
    }
}
