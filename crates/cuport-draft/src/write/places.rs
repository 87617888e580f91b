//! Places in memory, and pointers to them.

use super::items::identifier;
use super::value::{Level, Value};
use super::{Binding, Result, Writer};
use crate::syntax::{Id, Kind, Node, Number, Storage};
use crate::types::Type;

/// The kinds of memory, each of which has its own type of slice.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Space {
    /// A thread's own memory, which it may write: `&mut [T]`.
    Local,
    /// Any memory that is only read: `&[T]`.
    Plain,
    Global,
    Shared,
}

impl Space {
    pub(super) fn has_cells(self) -> bool {
        matches!(self, Self::Global | Self::Shared)
    }

    /// The type of a reference to `element`, or to a slice of them.
    pub(super) fn reference(self, element: &str, is_slice: bool) -> String {
        let (borrow, element) = match self {
            Self::Local => ("&mut ", element.into()),
            Self::Plain => ("&", element.into()),
            Self::Global => ("&", format!("Global<{element}>")),
            Self::Shared => ("&", format!("Shared<{element}>")),
        };
        if is_slice { format!("{borrow}[{element}]") } else { format!("{borrow}{element}") }
    }

    fn borrow(self) -> &'static str {
        if self == Self::Local { "&mut " } else { "&" }
    }
}

/// A Rust place expression, such as `a[i].x`, that can be read or written.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) text: String,
    pub(super) space: Space,
    pub(super) ty: Type,
    /// Whether `text` is a reference to the place (a slice, for an array) and not the place itself.
    pub(super) is_reference: bool,
    /// Whether the place is in an array, a struct or a cell, where a `bool` is stored as a `u8`.
    pub(super) is_stored: bool,
    pub(super) is_volatile: bool,
}

/// The type of an offset, which is an `isize`.
pub(super) const OFFSET: Type = Type::Whole(true, 64);

/// A C pointer, represented as an array and an offset into it.
#[derive(Clone)]
pub(super) struct Pointer {
    /// The array or the slice that the pointer points into. For a pointer to a single variable or
    /// member, it is that place.
    pub(super) base: Place,
    pub(super) element: Type,
    /// The terms whose sum is the offset. Each keeps its own type, and comes with whether it is
    /// subtracted.
    pub(super) terms: Vec<(Value, bool)>,
}

impl Place {
    pub(super) fn variable(name: &str, space: Space, ty: &Type, is_reference: bool) -> Self {
        Self {
            text: name.into(),
            space,
            ty: ty.clone(),
            is_reference,
            is_stored: space.has_cells(),
            is_volatile: false,
        }
    }

    fn part(&self, suffix: String, ty: &Type) -> Self {
        Self {
            text: self.text.clone() + &suffix,
            space: self.space,
            ty: ty.clone(),
            is_reference: false,
            is_stored: true,
            is_volatile: false,
        }
    }

    /// The place as it is written on the left of `=`.
    pub(super) fn direct(&self) -> String {
        format!("{}{}", if self.is_reference { "*" } else { "" }, self.text)
    }

    pub(super) fn borrowed(&self) -> String {
        format!("{}{}", if self.is_reference { "" } else { self.space.borrow() }, self.text)
    }

    pub(super) fn is_byte(&self) -> bool {
        self.is_stored && self.ty == Type::Bool
    }

    pub(super) fn load(&self) -> Value {
        let ty = if self.is_byte() { &Type::Whole(false, 8) } else { &self.ty };
        let value = match self.space.has_cells() {
            true if self.is_volatile => Value::atom(format!("{}.load_relaxed()", self.text), ty),
            true => Value::atom(format!("{}.get()", self.text), ty),
            false => Value::new(
                self.direct(),
                if self.is_reference { Level::Prefix } else { Level::Atom },
                ty,
            ),
        };
        value.converted(&self.ty)
    }

    pub(super) fn store(&self, value: Value) -> String {
        let value = if self.is_byte() { value.converted(&Type::Whole(false, 8)) } else { value };
        match self.space.has_cells() {
            true if self.is_volatile => format!("{}.store_relaxed({});", self.text, value.text),
            true => format!("{}.set({});", self.text, value.text),
            false => format!("{} = {};", self.direct(), value.text),
        }
    }
}

impl Pointer {
    /// A pointer to the start of the slice `name`.
    pub(super) fn slice(name: &str, space: Space, element: &Type) -> Self {
        let base = Place::variable(name, space, &Type::Array(element.clone().into(), 0), true);
        Self { base, element: element.clone(), terms: Vec::new() }
    }

    pub(super) fn plus(mut self, term: Value, is_subtracted: bool) -> Self {
        if term.number != Some(Number::Whole(0)) {
            self.terms.push((term, is_subtracted));
        }
        self
    }

    pub(super) fn is_single(&self) -> bool {
        self.base.ty == self.element
    }

    /// Whether the base is just the name of an array or a slice, so that repeating it gives the
    /// same memory.
    pub(super) fn has_plain_base(&self) -> bool {
        self.base.text.chars().all(|c| c.is_alphanumeric() || c == '_') && !self.is_single()
    }

    pub(super) fn offset(&self) -> Value {
        let wide = |term: &Value| match term.number {
            Some(number) => Value::literal(number, &OFFSET),
            None if term.text.ends_with("_at") && term.level == Level::Atom => term.clone(),
            None => term.clone().spelt_as("isize", &OFFSET),
        };
        let sum = self.terms.iter().fold(None::<Value>, |sum, (term, is_subtracted)| {
            Some(match (sum, is_subtracted) {
                (None, false) => wide(term),
                (None, true) => wide(term).prefixed("-"),
                (Some(sum), _) => sum.binary(if *is_subtracted { "-" } else { "+" }, wide(term)),
            })
        });
        sum.unwrap_or(Value::literal(Number::Whole(0), &OFFSET))
    }

    /// The offset as a `usize`. A negative offset becomes a huge index, which fails the bounds
    /// check.
    fn index(&self) -> String {
        let only = match &self.terms[..] {
            [(only, false)] => only.clone(),
            _ => self.offset(),
        };
        match only.number {
            Some(Number::Whole(whole @ 0..)) => whole.to_string(),
            _ => only.spelt_as("usize", &OFFSET).text,
        }
    }

    /// A reference to the whole array that the pointer points into. A single place becomes a slice
    /// of one.
    pub(super) fn whole(&self) -> String {
        match self.base.space {
            _ if !self.is_single() => self.base.borrowed(),
            Space::Local => format!("core::slice::from_mut({})", self.base.borrowed()),
            _ => format!("core::slice::from_ref({})", self.base.borrowed()),
        }
    }

    /// Like `whole`, but always a slice, for places where Rust does not coerce an array reference
    /// to one.
    pub(super) fn whole_slice(&self) -> String {
        match self.is_single() || self.base.is_reference {
            true => self.whole(),
            false => format!("{}[..]", self.base.borrowed()),
        }
    }

    pub(super) fn target(&self) -> Result<Place> {
        match self.is_single() {
            true if self.terms.is_empty() => Ok(self.base.clone()),
            true => {
                Err("a pointer that leaves the variable or the member that it was taken from"
                    .into())
            }
            false => Ok(self.base.part(format!("[{}]", self.index()), &self.element)),
        }
    }
}

impl Writer<'_, '_> {
    pub(super) fn binding(&mut self, id: Id) -> Result<Binding> {
        let variable = &self.program.variables[&id];
        if let (None, Storage::Dynamic) = (self.bindings.get(&id), variable.storage) {
            let declaration = self.declare_shared(id)?;
            self.preamble.insert(declaration);
        }
        self.bindings
            .get(&id)
            .cloned()
            .ok_or_else(|| format!("`{}`, whose declaration is not drafted", variable.name))
    }

    pub(super) fn place(&mut self, node: &Node) -> Result<Place> {
        let is_volatile = node.is_volatile && node.ty.is_number() && node.ty.size() >= 4;
        self.any_place(node).map(|place| Place { is_volatile, ..place })
    }

    fn any_place(&mut self, node: &Node) -> Result<Place> {
        let children = &node.children;
        match &node.kind {
            Kind::Variable(id) => match self.binding(*id)? {
                Binding::Place(place, _) => Ok(place),
                _ => Err("the address of a pointer".into()),
            },
            Kind::Member(name) => {
                self.module.items.stored(&children[0].ty)?;
                Ok(self.place(&children[0])?.part(format!(".{}", identifier(name)), &node.ty))
            }
            Kind::Index => {
                let pointer = self.pointer(&children[0])?;
                pointer.plus(self.value(&children[1])?, false).target()
            }
            Kind::Unary("*") => self.pointee(&children[0]),
            _ => {
                let value = self.value(node)?.typed();
                Ok(Place::variable(&value.within(Level::Atom), Space::Plain, &node.ty, false))
            }
        }
    }

    /// The place `*pointer`.
    pub(super) fn pointee(&mut self, pointer: &Node) -> Result<Place> {
        match pointer.kind {
            Kind::Unary("&") => self.place(&pointer.children[0]),
            _ => self.pointer(pointer)?.target(),
        }
    }

    /// Casts `pointer` to a pointer to `element`.
    fn recast(&mut self, pointer: Pointer, element: &Type) -> Result<Pointer> {
        let (old, new) =
            (self.module.items.stored(&pointer.element)?, self.module.items.stored(element)?);
        if old == new && !pointer.is_single() {
            return Ok(Pointer { element: element.clone(), ..pointer });
        }
        let cast = match pointer.base.space {
            Space::Local => format!("cast_mut::<{new}>"),
            Space::Plain => format!("cast::<{new}>"),
            _ => format!("cast_cells::<{new}, _>"),
        };
        let (from, to) = (pointer.element.size(), element.size().max(1));
        // If the new element's size divides the old one's, the whole slice is cast and the offset
        // is scaled, so the pointer can still move backwards. Otherwise the new slice starts at the
        // pointer.
        let (slice, terms) = match from.is_multiple_of(to) || pointer.terms.is_empty() {
            true if pointer.terms.is_empty() || from == to => {
                (pointer.whole_slice(), pointer.terms.clone())
            }
            true => {
                let scaled = pointer
                    .offset()
                    .binary("*", Value::literal(Number::Whole((from / to).into()), &OFFSET));
                (pointer.whole_slice(), vec![(scaled, false)])
            }
            false if pointer.is_single() => return pointer.target().map(|_| pointer),
            false => (
                format!(
                    "{}{}[{}..]",
                    pointer.base.space.borrow(),
                    pointer.base.text,
                    pointer.index()
                ),
                Vec::new(),
            ),
        };
        let text = format!("{cast}({slice}).unwrap()");
        Ok(Pointer { terms, ..Pointer::slice(&text, pointer.base.space, element) })
    }

    /// A pointer to the start of `array`. If that is a row of a matrix, the pointer's slice is the
    /// whole matrix, because C code may run on into the next row.
    fn flattened(&mut self, array: &Node, element: &Type) -> Result<Pointer> {
        let is_row =
            array.kind == Kind::Index && matches!(array.children[0].bare().ty, Type::Array(..));
        if !is_row {
            let base = self.place(array)?;
            return Ok(Pointer { base, element: element.clone(), terms: Vec::new() });
        }
        let rows = self.flattened(array.children[0].bare(), &array.ty)?;
        let row = rows.plus(self.value(&array.children[1])?, false);
        self.recast(row, element)
    }

    /// Like `pointer`, for a pointer that is stored or passed on. Such a pointer may later leave
    /// the row of a matrix that it starts in, so it gets the whole matrix.
    pub(super) fn lasting_pointer(&mut self, node: &Node) -> Result<Pointer> {
        let (children, element) = (&node.children, node.ty.element().unwrap_or(&Type::Void));
        match &node.kind {
            Kind::Cast
                if children[0].ty
                    == Type::Array(
                        element.clone().into(),
                        children[0].ty.size() / element.size().max(1),
                    ) =>
            {
                self.flattened(&children[0], element)
            }
            Kind::Unary("&") if children[0].kind == Kind::Index => {
                let [array, index] = [0, 1].map(|which| &children[0].children[which]);
                Ok(self.lasting_pointer(array)?.plus(self.value(index)?, false))
            }
            Kind::Binary(sign) if sign != "," && !children[0].ty.is_number() => {
                Ok(self.lasting_pointer(&children[0])?.plus(self.value(&children[1])?, sign == "-"))
            }
            _ => self.pointer(node),
        }
    }

    pub(super) fn pointer(&mut self, node: &Node) -> Result<Pointer> {
        let (children, element) = (&node.children, node.ty.element().unwrap_or(&Type::Void));
        match &node.kind {
            _ if matches!(node.ty, Type::Array(..))
                && !matches!(node.kind, Kind::Cast | Kind::Binary(_)) =>
            {
                Ok(Pointer { base: self.place(node)?, element: element.clone(), terms: Vec::new() })
            }
            Kind::Variable(id) => match self.binding(*id)? {
                Binding::Pointer(pointer, ..) => Ok(pointer),
                _ => Err("a pointer that is used before it is set".into()),
            },
            Kind::Cast if children[0].ty.is_number() => {
                Err("a pointer that is made from a number".into())
            }
            Kind::Cast => match (self.pointer(&children[0])?, element) {
                (pointer, _) if pointer.element == *element => Ok(pointer),
                (pointer, Type::Void) => Ok(pointer),
                (pointer, _) => self.recast(pointer, element),
            },
            Kind::Unary("&") => match children[0].kind {
                Kind::Index => self.lasting_pointer(node),
                Kind::Unary("*") => self.pointer(&children[0].children[0]),
                _ => Ok(Pointer {
                    base: self.place(&children[0])?,
                    element: children[0].ty.clone(),
                    terms: Vec::new(),
                }),
            },
            Kind::Binary(sign) if sign != "," => {
                let [pointer, term] = if children[0].ty.is_number() { [1, 0] } else { [0, 1] }
                    .map(|which| &children[which]);
                Ok(self.pointer(pointer)?.plus(self.value(term)?, sign == "-"))
            }
            Kind::Step { operator, is_postfix } => {
                let (step, pointer) = (self.effect(node)?, self.pointer(&children[0])?);
                let undone = Value::literal(Number::Whole((*is_postfix).into()), &OFFSET);
                let offset = pointer.clone().plus(undone, *operator == "+").offset().after(&step);
                Ok(Pointer { terms: vec![(offset, false)], ..pointer })
            }
            Kind::Choice => {
                let condition = self.value(&children[0])?;
                let [first, second] =
                    [self.lasting_pointer(&children[1])?, self.lasting_pointer(&children[2])?];
                if first.base.space != second.base.space || node.has_effects() {
                    return Err("a choice between pointers into different kinds of memory".into());
                }
                let has_terms = !(first.terms.is_empty() && second.terms.is_empty());
                let terms = Vec::from_iter(has_terms.then(|| {
                    (Value::choice(&condition, [first.offset(), second.offset()]), false)
                }));
                let slices = [&first, &second]
                    .map(|pointer| Value::atom(pointer.whole_slice(), &Type::Void));
                Ok(match first.base.text == second.base.text {
                    true => Pointer { terms, ..first },
                    false => Pointer {
                        terms,
                        ..Pointer::slice(
                            &Value::choice(&condition, slices).within(Level::Atom),
                            first.base.space,
                            element,
                        )
                    },
                })
            }
            Kind::Call(id) => self.returned_pointer(*id, node),
            Kind::Unknown(what) => Err(what.clone()),
            _ => Err("a pointer that is kept in a struct or an array".into()),
        }
    }
}
