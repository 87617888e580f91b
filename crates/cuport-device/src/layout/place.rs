//! A field or an element within a struct, and how an error message describes it.

use super::{Field, Layout, LayoutKind};
use crate::text::Text;

#[derive(Clone, Copy)]
enum Step {
    Field(&'static str),
    Index(usize),
    Pointee,
}

/// A part of the outermost struct: its layout, its offset, and the path of fields, indices and
/// pointers that leads to it.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) layout: &'a Layout,
    pub(super) start: usize,
    parent: Option<(&'a Place<'a>, Step)>,
}

impl<'a> Place<'a> {
    pub(super) const fn outermost(layout: &'a Layout) -> Self {
        Self { layout, start: 0, parent: None }
    }

    pub(super) const fn end(&self) -> usize {
        self.start + self.layout.size
    }

    pub(super) const fn field(&'a self, field: &Field) -> Self {
        let parent = Some((self, Step::Field(field.name)));
        Self { layout: field.layout, start: self.start + field.offset, parent }
    }

    pub(super) const fn element(&'a self, layout: &'a Layout, index: usize) -> Self {
        let parent = Some((self, Step::Index(index)));
        Self { layout, start: self.start + index * layout.size, parent }
    }

    /// The place that this pointer leads to. Offsets there count from the address that the pointer
    /// holds.
    pub(super) const fn pointee(&'a self, layout: &'a Layout, start: usize) -> Self {
        Self { layout, start, parent: Some((self, Step::Pointee)) }
    }

    /// Writes, for example, "`Body.at.x` in `float3` is a float of size 4 at offset 8".
    pub(super) const fn describe(&self, text: &mut Text) {
        let kind = match self.layout.kind {
            LayoutKind::Padding => return text.add(&["no field is there"]),
            LayoutKind::Integer => "an integer",
            LayoutKind::Float => "a float",
            LayoutKind::Bits => "a bit-field",
            LayoutKind::Pointer(_) => "a pointer",
            LayoutKind::Array(_) => "an array",
            LayoutKind::Struct(_) => "a struct",
            LayoutKind::Union(_) => "a union",
            LayoutKind::Opaque => "a value",
        };
        text.add(&["`"]);
        self.path(text);
        if let Some((Self { layout, parent: Some(_), .. }, Step::Field(_))) = self.parent
            && !layout.name.is_empty()
        {
            text.add(&["` in `", layout.name]);
        }
        text.add(&["` is ", kind, " of size "]);
        text.add_number(self.layout.size);
        text.add(&[" at offset "]);
        text.add_number(self.start);
    }

    const fn path(&self, text: &mut Text) {
        let Some((parent, step)) = self.parent else { return text.add(&[self.layout.name]) };
        parent.path(text);
        match step {
            Step::Field(name) => text.add(&[if name.is_empty() { "" } else { "." }, name]),
            Step::Index(index) => {
                text.add(&["["]);
                text.add_number(index);
                text.add(&["]"]);
            }
            Step::Pointee => text.add(&["[..]"]),
        }
    }
}
