//! An entry of the debug information, with the links between entries followed.

use addr2line::gimli::{self, AttributeValue, DwAt, DwTag, UnitOffset, UnitRef};

use super::Reader;

#[derive(Clone)]
pub(super) struct Entry<'a> {
    unit: UnitRef<'a, Reader>,
    raw: gimli::DebuggingInformationEntry<Reader>,
}

const ALIASES: [DwTag; 4] = [
    gimli::DW_TAG_typedef,
    gimli::DW_TAG_const_type,
    gimli::DW_TAG_volatile_type,
    gimli::DW_TAG_restrict_type,
];

impl<'a> Entry<'a> {
    pub(super) fn at(unit: UnitRef<'a, Reader>, offset: UnitOffset) -> Option<Self> {
        Some(Self { unit, raw: unit.entry(offset).ok()? })
    }

    /// That of its translation unit.
    pub(super) fn root(&self) -> Option<Self> {
        Self::at(self.unit, self.unit.header.root_offset())
    }

    pub(super) fn tag(&self) -> DwTag {
        self.raw.tag()
    }

    fn link(&self, attribute: DwAt) -> Option<Self> {
        let AttributeValue::UnitRef(offset) = self.raw.attr_value(attribute)? else { return None };
        Self::at(self.unit, offset)
    }

    /// What an inlined or an optimised copy is a copy of.
    pub(super) fn original(&self) -> Option<Self> {
        self.link(gimli::DW_AT_abstract_origin)
    }

    /// Its own, or that of what it is a copy or the definition of.
    pub(super) fn value(&self, attribute: DwAt) -> Option<AttributeValue<Reader>> {
        let inherited =
            || self.original().or_else(|| self.link(gimli::DW_AT_specification))?.value(attribute);
        self.raw.attr_value(attribute).or_else(inherited)
    }

    pub(super) fn number(&self, attribute: DwAt) -> Option<u64> {
        self.value(attribute)?.udata_value()
    }

    pub(super) fn name(&self) -> Option<String> {
        Some(
            self.unit
                .attr_string(self.value(gimli::DW_AT_name)?)
                .ok()?
                .to_string_lossy()
                .into_owned(),
        )
    }

    pub(super) fn has_name(&self, name: &str) -> bool {
        let own = self.value(gimli::DW_AT_name).and_then(|value| self.unit.attr_string(value).ok());
        own.is_some_and(|own| own.slice() == name.as_bytes())
    }

    /// Its type, or what it points to, without typedefs and qualifiers. None stands for `void`.
    pub(super) fn of_type(&self) -> Option<Self> {
        let AttributeValue::UnitRef(offset) = self.value(gimli::DW_AT_type)? else { return None };
        let found = Self::at(self.unit, offset)?;
        if ALIASES.contains(&found.tag()) { found.of_type() } else { Some(found) }
    }

    pub(super) fn children(&self) -> Vec<Self> {
        let mut children = Vec::new();
        let Ok(mut tree) = self.unit.entries_tree(Some(self.raw.offset())) else { return children };
        let Ok(mut below) = tree.root().map(gimli::EntriesTreeNode::children) else {
            return children;
        };
        while let Ok(Some(child)) = below.next() {
            children.push(Self { unit: self.unit, raw: child.entry().clone() });
        }
        children
    }

    pub(super) fn tagged(&self, tags: &[DwTag]) -> Vec<Self> {
        self.children().into_iter().filter(|child| tags.contains(&child.tag())).collect()
    }

    /// A function's, as it is declared.
    pub(super) fn parameters(&self) -> Vec<Self> {
        let children = self.original().unwrap_or_else(|| self.clone()).children().into_iter();
        let each = children.flat_map(|child| match child.tag() {
            gimli::DW_TAG_GNU_formal_parameter_pack => child.children(),
            gimli::DW_TAG_formal_parameter => vec![child],
            _ => Vec::new(),
        });
        each.collect()
    }

    /// Whether a block has instructions, of which none is at `address`.
    pub(super) fn excludes(&self, address: u64) -> bool {
        let (Ok(mut ranges), mut excludes) = (self.unit.die_ranges(&self.raw), false) else {
            return false;
        };
        while let Ok(Some(range)) = ranges.next() {
            if (range.begin..range.end).contains(&address) {
                return false;
            }
            excludes = true;
        }
        excludes
    }
}
