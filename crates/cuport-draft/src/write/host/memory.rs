//! The places of host code that a kernel does not have: statics, variables in the heap, the rest of a slice
//! and string literals.

use crate::pointers::{Flags, Memory, Region, Shape};
use crate::rust::{Code, Item, ItemId, Level, Token, Value, code, template};
use crate::tree::{Node, Op, Owner, Storage, Type, VariableId};
use crate::write::places::{Access, Form, Place, chain};
use crate::write::types::comments;
use crate::write::{Module, Result, Writer};

fn literal_bytes(pointer: &Node) -> Option<&[u8]> {
    let (Op::Decay, [Node { kind: Op::Temporary, children, .. }]) =
        (&pointer.kind, &pointer.children[..])
    else {
        return None;
    };
    if let Op::Text(bytes) = &children[0].kind { Some(bytes) } else { None }
}

fn quoted(bytes: &[u8]) -> String {
    let spelt =
        |&byte: &u8| if byte == b'\'' { "'".into() } else { byte.escape_ascii().to_string() };
    format!("\"{}\"", String::from_iter(bytes.iter().map(spelt)))
}

/// `pointer` as a literal of C's in Rust, if it leads to the start of a string that has no zero in it.
pub(in crate::write) fn string_literal(pointer: &Node) -> Option<Code> {
    literal_bytes(pointer).filter(|it| !it.contains(&0)).map(|it| code!["c", quoted(it)])
}

/// A variable in the heap, whose code dereferences to its cell.
pub(in crate::write) fn in_heap(code: Code, ty: &Type) -> Place {
    Place {
        pointer: Some(code![&code, ".ptr()"]),
        ..Place::new(code, Form::Indirect, Memory::Heap, ty)
    }
}

impl Module<'_> {
    pub(in crate::write) fn static_item(&mut self, id: VariableId) -> Result<ItemId> {
        if let Some(known) = self.statics.get(&id) {
            return Ok(*known);
        }
        let (program, variable) = (self.program, &self.program[id]);
        let (holder, held) = match variable.owner {
            None => ("c::Static", &variable.ty),
            Some(Owner::Host) => ("c::StaticArray", variable.ty.element()),
            Some(Owner::Device) => ("cuda::StaticArray", variable.ty.element()),
        };
        let (ty, reserved) = (self.stored(held, None, "")?, self.items.reserve());
        self.statics.insert(id, reserved);
        let initialiser = program
            .roots
            .iter()
            .find(|&&it| program[it].initialises == Some(id) && !program[it].body.is_empty());
        let empty = if variable.owner.is_some() { "null()" } else { "zeroed()" };
        let value = initialiser.map_or(empty.into(), |&it| {
            code!["new(|| {\n", self.written(self.analysis.kernel(it)), "\n})"]
        });
        let code = template!(
            "$pub static $$$$$;\n",
            comments(&variable.comments),
            Token::Name,
            format!(": {holder}<"),
            ty,
            format!("> = {holder}::"),
            value
        );
        let (name, module) = (variable.name.clone(), self.module_of(&variable.file));
        self.items.define_anew(reserved, Item { name, module, code, ..Item::default() });
        Ok(reserved)
    }
}

impl<'a> Writer<'_, 'a> {
    /// `pointer` as a reference to an array that has an owner on the device.
    fn device_array(&mut self, pointer: &'a Node, is_mutable: bool) -> Result<Value> {
        if self.analysis.regions.has(self.instance.target(pointer), Flags::LENT) {
            return self.plain_value(pointer);
        }
        let place = match pointer.kind {
            Op::Decay => self.place(&pointer.children[0], Access::Borrow)?.code,
            _ => code!["*", self.plain_value(pointer)?],
        };
        Ok(Value::new(
            code![if is_mutable { "&mut " } else { "&" }, place],
            Level::Prefix,
            &pointer.ty,
        ))
    }

    /// The cells that a checked pointer leads to, if that is what `slot` takes.
    pub(in crate::write) fn loan(
        &mut self,
        pointer: &'a Node,
        slot: Region,
    ) -> Result<Option<Value>> {
        let regions = &self.analysis.regions;
        let Some(lent) = regions
            .target(slot)
            .filter(|&it| regions.has(it, Flags::LENT) && regions.memory(it) != Memory::Heap)
        else {
            return Ok(None);
        };
        let is_checked = regions.memory(self.instance.target(pointer)) == Memory::Heap;
        let chain = chain(pointer);
        if !is_checked {
            // A variable may be given a place beyond the end, as long as it is not used.
            let may_dangle = regions.has(slot, Flags::KEEPS)
                && regions.has(slot, Flags::MAY_DANGLE)
                && chain.start.is_place();
            if !may_dangle || chain.terms.is_empty() {
                return Ok(None);
            }
            let whole = self.pointer(chain.start, Shape::Slice, None)?.within(Level::Atom);
            return Ok(Some(Value::atom(
                code![whole, ".get(", self.position(&chain.terms)?, "..).unwrap_or_default()"],
                &pointer.ty,
            )));
        } else if regions.has(lent, Flags::DEVICE) {
            let checked = self.pointer(pointer, Shape::Cursor, None)?;
            return Ok(Some(Value::new(
                code!["&cuda::view(", checked, ")?"],
                Level::Prefix,
                &pointer.ty,
            )));
        }
        if let (Op::Decay, [array]) = (&pointer.kind, &pointer.children[..])
            && let Some(id) = array.variable().filter(|&id| self.program[id].is_in_heap)
            && (self.program[id].storage, regions.shape(slot)) == (Storage::Static, Shape::Slice)
        {
            let whole = code!["&", self.binding(id)?.code, "[..]"];
            return Ok(Some(Value::new(whole, Level::Prefix, &pointer.ty)));
        }
        let method =
            if regions.shape(slot) == Shape::Single { "HEAP.cell(" } else { "HEAP.slice(" };
        Ok(Some(Value::atom(
            code![method, self.pointer(pointer, Shape::Cursor, None)?, ")"],
            &pointer.ty,
        )))
    }

    /// The slice from `pointer` to the end of its array.
    pub(in crate::write) fn rest(&mut self, pointer: &'a Node, is_mutable: bool) -> Result<Value> {
        let chain = chain(pointer);
        let access = if is_mutable { Access::Write } else { Access::Borrow };
        let whole = match chain.start.kind {
            Op::Decay if string_literal(chain.start).is_none() => {
                self.place(&chain.start.children[0], access)?.code
            }
            _ => self
                .pointer(
                    chain.start,
                    Shape::Slice,
                    is_mutable.then(|| self.instance.target(pointer)),
                )?
                .within(Level::Atom),
        };
        let start = (!chain.terms.is_empty()).then(|| self.position(&chain.terms)).transpose()?;
        Ok(Value::new(
            code![if is_mutable { "&mut " } else { "&" }, whole, "[", start, "..]"],
            Level::Prefix,
            &pointer.ty,
        ))
    }

    /// `pointer` in a form that only the host has, if it needs one.
    pub(in crate::write) fn host_pointer(
        &mut self,
        pointer: &'a Node,
        shape: Shape,
        is_mutable: bool,
    ) -> Result<Option<Value>> {
        let target = self.instance.target(pointer);
        let is_own = self.analysis.regions.memory(target) == Memory::Own;
        Ok(Some(match (&pointer.kind, string_literal(pointer)) {
            _ if !self.program.is_host => return Ok(None),
            (_, Some(text)) if !is_own => Value::atom(code!["c::literal(", text, ")"], &pointer.ty),
            _ if !is_own && let Some(bytes) = literal_bytes(pointer) => {
                Value::atom(code!["c::literal_bytes(b", quoted(bytes), ")"], &pointer.ty)
            }
            (_, Some(text)) if shape == Shape::Slice && !is_mutable => {
                Value::atom(code!["c::chars(", text, ")"], &pointer.ty)
            }
            (Op::Library(text), _) => self.library_call(text, pointer)?,
            (Op::Decay | Op::Variable(_), _)
                if is_own && self.analysis.regions.has(target, Flags::DEVICE) =>
            {
                self.device_array(pointer, is_mutable)?
            }
            (Op::Offset(_), _)
                if self.analysis.regions.memory(target) != Memory::Heap
                    && shape == Shape::Slice =>
            {
                self.rest(pointer, is_mutable)?
            }
            _ => return Ok(None),
        }))
    }
}
