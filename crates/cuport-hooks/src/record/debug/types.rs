//! Converts the C++ types in the debug information into the `Element`s of `cuport-data`.

use std::sync::Arc;

use cuport_data::{Element, Field, Number};
use cuport_source::Entry;
use cuport_source::gimli::{self, AttributeValue};

use super::Guess;

pub(super) fn guess(target: &Entry<'_>, variable: Option<Arc<str>>) -> Option<Guess> {
    let element = element(target)?.innermost().clone();
    (element.size() > 0).then(|| Guess { element: element.into(), variable, most_bytes: None })
}

pub(super) fn is_pointer(found: &Entry<'_>) -> bool {
    [gimli::DW_TAG_pointer_type, gimli::DW_TAG_reference_type, gimli::DW_TAG_rvalue_reference_type]
        .contains(&found.tag())
}

/// The members that take up room, and the base classes, with their offsets.
pub(super) fn members<'a>(class: &Entry<'a>) -> Vec<(u64, Entry<'a>)> {
    let members = class.tagged(&[gimli::DW_TAG_member, gimli::DW_TAG_inheritance]).into_iter();
    let placed = members.filter(|member| member.value(gimli::DW_AT_declaration).is_none());
    placed
        .map(|member| (member.number(gimli::DW_AT_data_member_location).unwrap_or(0), member))
        .collect()
}

/// The layout of a type, or `None` if the type is declared but not defined.
pub(super) fn element(found: &Entry<'_>) -> Option<Element> {
    if is_pointer(found) {
        return Some(Element::Ignored(8));
    } else if found.tag() == gimli::DW_TAG_array_type {
        return Some(
            found.lengths().into_iter().rfold(element(&found.of_type()?)?, |inner, length| {
                Element::Array(inner.into(), length)
            }),
        );
    }
    let size = found.number(gimli::DW_AT_byte_size)?;
    let fields =
        || members(found).iter().filter_map(|(offset, member)| field(*offset, member)).collect();
    let name = found.name().unwrap_or_default();
    let encoding = match found.value(gimli::DW_AT_encoding) {
        Some(AttributeValue::Encoding(encoding)) => encoding,
        _ => gimli::DW_ATE_signed,
    };
    Some(match (found.tag(), encoding, size as u8) {
        (gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type, ..) => {
            Element::Struct(name, size, fields())
        }
        (gimli::DW_TAG_union_type, ..) => Element::union(name, size, fields()),
        (_, gimli::DW_ATE_float, size @ (4 | 8)) => Element::Number(Number::Float(size)),
        (_, gimli::DW_ATE_complex_float, size @ (8 | 16)) => {
            Element::Array(Element::Number(Number::Float(size / 2)).into(), 2)
        }
        (_, gimli::DW_ATE_signed | gimli::DW_ATE_signed_char, size @ (1 | 2 | 4 | 8)) => {
            Element::Number(Number::Signed(size))
        }
        (.., size @ (1 | 2 | 4 | 8)) => Element::Number(Number::Unsigned(size)),
        _ => Element::bytes(size),
    })
}

fn field(offset: u64, member: &Entry<'_>) -> Option<Field> {
    let name = member.name().unwrap_or_default();
    let Some(width) = member.number(gimli::DW_AT_bit_size) else {
        let element = element(&member.of_type()?).filter(|element| element.size() > 0)?;
        return Some(Field { name, offset, element });
    };
    // Before DWARF 4, bits were counted from the top of their storage unit.
    let start = member.number(gimli::DW_AT_data_bit_offset).or_else(|| {
        let end = 8 * (offset + member.number(gimli::DW_AT_byte_size)?);
        end.checked_sub(member.number(gimli::DW_AT_bit_offset)? + width)
    })?;
    let number = Number::Bits { shift: (start % 8) as u8, width: width.min(64 - start % 8) as u8 };
    (width > 0).then_some(Field { name, offset: start / 8, element: Element::Number(number) })
}

/// Calls `visit` with the offset and the target of each pointer in a value that starts at `offset`.
pub(super) fn pointers<'a>(
    value: &Entry<'a>,
    offset: u64,
    visit: &mut dyn FnMut(u64, Option<Entry<'a>>),
) {
    if is_pointer(value) {
        return visit(offset, value.of_type());
    }
    for (start, member) in members(value) {
        member.of_type().inspect(|inner| pointers(inner, offset + start, visit));
    }
}
