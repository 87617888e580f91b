//! Converts a layout to the `Element` of `cuport-data`, with which the matrix compares recorded data.

use cuport_data::{Element, Field, Number};

use super::{Layout, LayoutKind};

impl Layout {
    pub(crate) fn element(&self) -> Element {
        let (name, size) = (self.name.to_owned(), self.size as u64);
        let field = |field: &super::Field| Field {
            name: field.name.into(),
            offset: field.offset as u64,
            element: field.layout.element(),
        };
        // bindgen turns some padding into fields, whose bytes must not be compared.
        let has_numbers = |field: &&super::Field| {
            field.layout.size > 0 && !field.name.starts_with("__bindgen_padding")
        };
        let fields = || self.fields().iter().filter(has_numbers).map(field).collect();
        match self.kind {
            LayoutKind::Integer if self.is_signed => Element::Number(Number::Signed(size as u8)),
            LayoutKind::Integer if size <= 8 => Element::Number(Number::Unsigned(size as u8)),
            LayoutKind::Float => Element::Number(Number::Float(size as u8)),
            LayoutKind::Pointer(_) | LayoutKind::Padding => Element::Ignored(size),
            LayoutKind::Array(element) => {
                Element::Array(element.element().into(), size / element.size.max(1) as u64)
            }
            LayoutKind::Struct(_) => Element::Struct(name, size, fields()),
            LayoutKind::Union(_) => Element::union(name, size, fields()),
            LayoutKind::Integer | LayoutKind::Bits | LayoutKind::Opaque => Element::bytes(size),
        }
    }
}
