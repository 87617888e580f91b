//! An entry of the debug information, with the links between entries followed.

use addr2line::gimli::{self, AttributeValue, DwAt, DwTag, UnitOffset, UnitRef};

use crate::Reader;

/// A function, a block, a variable, a type or a member.
#[derive(Clone)]
pub struct Entry<'a> {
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
    pub(crate) fn at(unit: UnitRef<'a, Reader>, offset: UnitOffset) -> Option<Self> {
        Some(Self { unit, raw: unit.entry(offset).ok()? })
    }

    /// The root entry of this entry's translation unit.
    pub fn root(&self) -> Option<Self> {
        Self::at(self.unit, self.unit.header.root_offset())
    }

    /// Which sort of entry it is.
    pub fn tag(&self) -> DwTag {
        self.raw.tag()
    }

    fn link(&self, attribute: DwAt) -> Option<Self> {
        let AttributeValue::UnitRef(offset) = self.raw.attr_value(attribute)? else { return None };
        Self::at(self.unit, offset)
    }

    /// For an inlined or optimised copy of a function or a variable, the entry that it is a copy of.
    pub fn original(&self) -> Option<Self> {
        self.link(gimli::DW_AT_abstract_origin)
    }

    /// The value of `attribute`. If this entry lacks it, it comes from the original that this entry is
    /// a copy of, or from the declaration that this entry defines.
    pub fn value(&self, attribute: DwAt) -> Option<AttributeValue<Reader>> {
        let inherited =
            || self.original().or_else(|| self.link(gimli::DW_AT_specification))?.value(attribute);
        self.raw.attr_value(attribute).or_else(inherited)
    }

    /// An attribute that is a number.
    pub fn number(&self, attribute: DwAt) -> Option<u64> {
        self.value(attribute)?.udata_value()
    }

    /// The entry's name, as the source spells it.
    pub fn name(&self) -> Option<String> {
        let name = self.unit.attr_string(self.value(gimli::DW_AT_name)?).ok()?;
        Some(name.to_string_lossy().into_owned())
    }

    /// Compares its name without making a copy.
    pub fn has_name(&self, name: &str) -> bool {
        let own = self.value(gimli::DW_AT_name).and_then(|value| self.unit.attr_string(value).ok());
        own.is_some_and(|own| own.slice() == name.as_bytes())
    }

    /// The entry's type, or for a pointer type the type that it points to, without typedefs and
    /// qualifiers. `None` stands for `void`.
    pub fn of_type(&self) -> Option<Self> {
        let AttributeValue::UnitRef(offset) = self.value(gimli::DW_AT_type)? else { return None };
        let found = Self::at(self.unit, offset)?;
        if ALIASES.contains(&found.tag()) { found.of_type() } else { Some(found) }
    }

    /// The name of the first typedef in the entry's type.
    pub(crate) fn alias(&self) -> Option<String> {
        let AttributeValue::UnitRef(offset) = self.value(gimli::DW_AT_type)? else { return None };
        let found = Self::at(self.unit, offset)?;
        if found.tag() == gimli::DW_TAG_typedef { found.name() } else { found.alias() }
    }

    /// The entries directly inside it.
    pub fn children(&self) -> Vec<Self> {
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

    /// Those of its children that have one of `tags`.
    pub fn tagged(&self, tags: &[DwTag]) -> Vec<Self> {
        self.children().into_iter().filter(|child| tags.contains(&child.tag())).collect()
    }

    /// A function's parameters as they are declared, with parameter packs expanded.
    pub fn parameters(&self) -> Vec<Self> {
        let children = self.original().unwrap_or_else(|| self.clone()).children().into_iter();
        let each = children.flat_map(|child| match child.tag() {
            gimli::DW_TAG_GNU_formal_parameter_pack => child.children(),
            gimli::DW_TAG_formal_parameter => vec![child],
            _ => Vec::new(),
        });
        each.collect()
    }

    /// The number of elements along each dimension of an array type; 0 where that is not fixed.
    pub fn lengths(&self) -> Vec<u64> {
        let length = |range: &Self| {
            let last = range.number(gimli::DW_AT_upper_bound);
            range.number(gimli::DW_AT_count).or(last.map(|last| last.wrapping_add(1))).unwrap_or(0)
        };
        self.tagged(&[gimli::DW_TAG_subrange_type]).iter().map(length).collect()
    }

    /// The bytes in a value of this type.
    pub(crate) fn size(&self) -> Option<u64> {
        match self.tag() {
            gimli::DW_TAG_array_type => {
                self.lengths().into_iter().try_fold(self.of_type()?.size()?, u64::checked_mul)
            }
            gimli::DW_TAG_pointer_type => Some(8),
            _ => self.number(gimli::DW_AT_byte_size),
        }
    }

    /// The operation that an attribute's expression consists of, if it has just one.
    pub(crate) fn operation(&self, attribute: DwAt) -> Option<gimli::Operation<Reader>> {
        let mut operations =
            self.raw.attr_value(attribute)?.exprloc_value()?.operations(self.unit.encoding());
        operations.next().ok()?.filter(|_| matches!(operations.next(), Ok(None)))
    }

    /// Whether this block is known not to contain `address`: it has address ranges, and none of them
    /// covers it.
    pub fn excludes(&self, address: u64) -> bool {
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
