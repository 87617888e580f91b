//! Types and structs, and the values that they start with.

use super::{Module, Result};
use crate::pointers::{Flags, Memory, Region, Shape};
use crate::rust::{Code, Item, ItemId, ItemKind, Token, Value, code, identifier, template};
use crate::tree::{BYTE, Field, Record, RecordId, SIZE, Type};

pub(super) const UNREACHABLE: &str = "a pointer to shared or local memory that is kept in device memory, or mixed with checked pointers";

pub(super) fn number(ty: &Type) -> Code {
    Token::Type(ty.clone()).into()
}

pub(super) fn comments(lines: &[String]) -> Code {
    lines.iter().map(|line| format!("// {line}\n").into()).collect()
}

/// `element` as it lies in this memory.
pub(super) fn in_cell(memory: Memory, element: Code) -> Code {
    if let Memory::Cells(cell) = memory { code![cell, "<", element, ">"] } else { element }
}

impl Module<'_> {
    pub(super) fn memory(&self, region: Region) -> Result<Memory> {
        Some(self.analysis.regions.memory(region))
            .filter(|it| *it != Memory::Unreachable)
            .ok_or(UNREACHABLE.into())
    }

    /// Whether values of the type hold references. `slot` is theirs, if they are pointers.
    pub(super) fn borrows(&self, ty: &Type, slot: Option<Region>) -> bool {
        match ty.innermost() {
            Type::Pointer(_) => {
                !self.program.is_host
                    && slot.is_some_and(|slot| self.analysis.regions.is_borrowed(slot))
            }
            other => other.record().is_some_and(|id| self.analysis.borrows(self.program, id)),
        }
    }

    /// The type of a value in an array, a struct or a cell, where a `bool` is a byte. `lifetime` is
    /// that of its references, or empty.
    pub(super) fn stored(&mut self, ty: &Type, slot: Option<Region>, lifetime: &str) -> Result {
        Ok(match ty {
            Type::Bool | Type::Void => number(&BYTE),
            Type::Whole(..) | Type::Real(_) => number(ty),
            Type::Array(element, length) => {
                template!("[$; $]", self.stored(element, slot, lifetime)?, Token::Length(*length))
            }
            Type::Record(id) if self.program[*id].is_vector => {
                self.program[*id].name.as_str().into()
            }
            Type::Record(id) => code![
                self.record(*id)?,
                (!lifetime.is_empty() && self.borrows(ty, None)).then(|| format!("<{lifetime}>"))
            ],
            Type::Handle(name) => (*name).into(),
            Type::Pointer(element)
                if self.program.is_host
                    && slot.is_none_or(|it| !self.analysis.regions.is_borrowed(it)) =>
            {
                code!["Ptr<", self.stored(element, None, "").unwrap_or_else(|_| number(&BYTE)), ">"]
            }
            Type::Pointer(element)
                if let Some((slot, target)) =
                    slot.and_then(|it| Some((it, self.analysis.regions.target(it)?))) =>
            {
                let memory = self.memory(target)?;
                let element = self.stored(element, Some(target), lifetime)?;
                let element = in_cell(memory, element);
                let is_mutable = self.analysis.regions.has(slot, Flags::WRITES);
                let borrow = match memory {
                    Memory::Own if is_mutable => "&mut ".into(),
                    Memory::Cells(_)
                        if self.program.is_host
                            && self.analysis.regions.has(slot, Flags::KEEPS) =>
                    {
                        "&'static ".into()
                    }
                    _ if memory == Memory::Own || lifetime.is_empty() => "&".into(),
                    _ => format!("&{lifetime} "),
                };
                match self.analysis.regions.shape(slot) {
                    _ if memory == Memory::Heap => code!["Ptr<", element, ">"],
                    _ if memory == Memory::Own
                        && self.analysis.regions.has(target, Flags::LENT) =>
                    {
                        code!["&cuda::View<", element, ">"]
                    }
                    _ if self.program.is_host
                        && self.analysis.regions.has(target, Flags::DEVICE) =>
                    {
                        code![borrow, "cuda::Device<[", element, "]>"]
                    }
                    Shape::Single => code![borrow, element],
                    Shape::Slice => code![borrow, "[", element, "]"],
                    Shape::Cursor => template!(
                        "Cursor<$$>",
                        (!lifetime.is_empty()).then(|| format!("{lifetime}, ")),
                        element
                    ),
                }
            }
            // This is also a pointer that no kernel uses.
            Type::Pointer(_) | Type::Address => number(&SIZE),
            Type::Texture(_) | Type::Surface => {
                return Err("a texture that is kept in a variable".into());
            }
            Type::Other(name) => return Err(format!("the type `{name}`")),
        })
    }

    pub(super) fn type_of(&mut self, ty: &Type, slot: Option<Region>, lifetime: &str) -> Result {
        if *ty == Type::Bool { Ok(number(ty)) } else { self.stored(ty, slot, lifetime) }
    }

    /// The value that a stored object starts with where C leaves it unset.
    pub(super) fn zero(&mut self, ty: &Type, slot: Option<Region>) -> Result<Value> {
        let target = slot.and_then(|slot| Some((slot, self.analysis.regions.target(slot)?)));
        let code = match (ty, target) {
            (Type::Array(element, length), _) => {
                template!("[$; $]", self.zero(element, slot)?.typed(), Token::Length(*length))
            }
            (Type::Pointer(_), None) if self.program.is_host => {
                code!["<", self.stored(ty, None, "")?, ">::NULL"]
            }
            (Type::Record(_) | Type::Handle(_), _) => {
                code![self.stored(ty, None, "")?, "::default()"]
            }
            (Type::Pointer(_), Some((slot, target))) => {
                self.null(self.memory(target)?, self.analysis.regions.shape(slot)).into()
            }
            (Type::Pointer(_) | Type::Address, _) => return Ok(Value::whole(0, &SIZE)),
            _ => {
                return self
                    .stored(ty, None, "")
                    .map(|_| Value::whole(0, if *ty == Type::Bool { &BYTE } else { ty }));
            }
        };
        Ok(Value::atom(code, ty))
    }

    pub(super) fn null(&self, memory: Memory, shape: Shape) -> &'static str {
        match (memory, shape) {
            (Memory::Heap, _) => "Ptr::NULL",
            (_, Shape::Cursor) => "Cursor::default()",
            (Memory::Own, _) => "&mut []",
            _ => "&[]",
        }
    }

    /// The name that a struct of the host's has among the kernels, and those of its members there.
    pub(super) fn twin(&self, id: RecordId) -> Option<&(String, Vec<String>)> {
        self.interface?.structs.get(&self.program.twin_key(&Type::Record(id)))
    }

    pub(super) fn record(&mut self, id: RecordId) -> Result<ItemId> {
        if let Some(known) = self.records.get(&id) {
            return known.clone();
        }
        let (record, reserved) = (&self.program[id], self.items.reserve());
        self.records.insert(id, Ok(reserved));
        let borrows = self.analysis.borrows(self.program, id);
        let module = self.module_of(&record.file);
        let blank = || Item {
            sort: ItemKind::Struct,
            name: record.name.clone(),
            module: module.clone(),
            ..Item::default()
        };
        let item = self
            .definition(id, record)
            .map(|code| self.items.define(reserved, Item { borrows, code, ..blank() }));
        // A struct that points to this one has named it already.
        if item.is_err() {
            let code = code!["pub type ", Token::Name, " = u8;\n"];
            self.items.define(reserved, Item { code, ..blank() });
        }
        let members =
            self.twin(id).zip(item.as_ref().ok()).into_iter().flat_map(|((_, names), &item)| {
                names.iter().map(move |name| (Some(item), name.clone()))
            });
        self.items.taken.extend(Vec::from_iter(members));
        self.records.insert(id, item.clone());
        item
    }

    /// The struct's fields in Rust, each with its index in C unless it is padding.
    pub(super) fn rust_fields(&self, id: RecordId) -> Vec<(Field, Option<usize>)> {
        let (record, program, mut fields, mut end) =
            (&self.program[id], self.program, Vec::new(), 0);
        let filler = |name: String, element: Type, count: u64| {
            (Field { name, ty: Type::Array(element.into(), count), ..Field::default() }, None)
        };
        if record.is_overlaid {
            let word = record.alignment.min(8);
            return vec![filler(
                "bits".into(),
                Type::Whole(false, 8 * word as u32),
                record.size / word,
            )];
        }
        let starts = record
            .fields
            .iter()
            .map(|it| (it.offset, program.alignment(&it.ty)))
            .chain([(record.size, record.alignment)]);
        for (index, (start, alignment)) in starts.enumerate() {
            if start > end
                && (self.analysis.is_padded(id) || start != end.next_multiple_of(alignment))
            {
                fields.push(filler(format!("padding_{index}"), BYTE, start - end));
            }
            let Some(field) = record.fields.get(index) else { break };
            fields.push((field.clone(), Some(index)));
            end = start + program.size(&field.ty);
        }
        fields
    }

    fn definition(&mut self, id: RecordId, record: &Record) -> Result {
        if let Some(obstacle) = record.obstacle {
            return Err(format!("{obstacle} (`{}`)", record.name));
        }
        if let Some((name, _)) = self.twin(id) {
            return Ok(template!("pub type $ = kernels::$;\n", Token::Name, name));
        }
        let (fields, mut declared, mut zeros) = (self.rust_fields(id), Vec::new(), Vec::new());
        for (field, index) in &fields {
            let slot = index.and_then(|index| self.analysis.field(id, index));
            let name = identifier(&field.name);
            let note =
                (field.ty.innermost().is_pointer() && slot.is_none() && !self.program.is_host)
                    .then_some("// A pointer in C, which no kernel follows.\n");
            declared.push(template!(
                "$$pub $: $,\n",
                comments(&field.comments),
                note,
                &name,
                self.stored(&field.ty, slot, "'a")?
            ));
            zeros.push(code![name, ": ", self.zero(&field.ty, slot)?, ","]);
        }
        fn is_long(ty: &Type) -> bool {
            matches!(ty, Type::Array(element, length) if *length > 32 || is_long(element))
        }
        let is_long = fields.iter().any(|(it, _)| is_long(&it.ty));
        let borrows = self.analysis.borrows(self.program, id);
        let (lifetime, default) = (borrows.then_some("<'a>"), (!is_long).then_some(", Default"));
        let natural =
            fields.iter().map(|(it, _)| self.program.alignment(&it.ty)).max().unwrap_or(1);
        let alignment =
            (record.alignment > natural).then(|| format!(", align({})", record.alignment));
        let head = match borrows {
            true => code!["#[derive(Clone, Copy", default, ")]\n"],
            false => {
                template!("#[derive(Debug, Clone, Copy$, Flat)]\n#[repr(C$)]\n", default, alignment)
            }
        };
        let zeros = is_long.then(|| {
            template!(
                "\nimpl$ Default for $$ { fn default() -> Self { Self { $ } } }\n",
                lifetime,
                Token::Name,
                lifetime,
                Code::from_iter(zeros)
            )
        });
        Ok(template!(
            "$$pub struct $$ {\n$}\n$",
            comments(&record.comments),
            head,
            Token::Name,
            lifetime,
            Code::from_iter(declared),
            zeros
        ))
    }

    /// The constant with the offset of a field that shares its bytes.
    pub(super) fn offset_of(&mut self, id: RecordId, index: usize, offset: u64) -> Result {
        let (owner, field) = (self.record(id)?, &self.program[id].fields[index]);
        let code = code![
            comments(&field.comments),
            "pub const ",
            Token::Name,
            format!(": usize = {offset};\n")
        ];
        let item = Item { owner: Some(owner), name: field.name.clone(), code, ..Item::default() };
        Ok(code![owner, "::", self.items.add(item)])
    }
}
