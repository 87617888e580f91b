//! Reads the types of kernels from the debug information that `nvcc -G` writes into PTX.

use std::collections::BTreeMap;

use cuport_syntax::ptx::Module;
use gimli::{AttributeValue, DebugAbbrev, DebugInfo, EndianSlice, LittleEndian, Reader};

/// The offset of a type in the debug information.
pub(super) type Id = usize;

pub(super) struct Type {
    pub(super) name: String,
    pub(super) size: u64,
    pub(super) kind: TypeKind,
}

pub(super) enum TypeKind {
    Integer,
    Float,
    /// A bit-field. Its size is the number of bytes that hold any of its bits.
    Bits,
    Pointer(Id),
    Array(Id),
    Struct(Vec<Field>),
    Union(Vec<Field>),
    /// A type whose contents are unknown, such as `void`, a function, or a struct that no code
    /// looks into.
    Opaque,
}

pub(super) struct Field {
    /// The name is empty for a base class, and for an anonymous struct or union.
    pub(super) name: String,
    pub(super) offset: u64,
    pub(super) id: Id,
}

#[derive(Default)]
pub(super) struct Program {
    /// The types of each function's parameters, by the function's linkage name.
    pub(super) functions: BTreeMap<String, Vec<Id>>,
    /// The types of those parameters, and every type that they hold or point to. Typedefs and
    /// qualifiers are resolved to the type behind them.
    pub(super) types: BTreeMap<Id, Type>,
}

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a> = gimli::DebuggingInformationEntry<Bytes<'a>>;

/// The id of a type that is not given. No real type has it, since offset 0 is inside the unit's
/// header.
const VOID: Id = 0;

impl Program {
    /// Reads from `ptx` the functions whose linkage names `is_wanted` accepts, and their types.
    pub(super) fn read(ptx: &Module<'_>, is_wanted: impl Fn(&str) -> bool) -> gimli::Result<Self> {
        let (info, abbreviations) = (ptx.section(".debug_info"), ptx.section(".debug_abbrev"));
        let unit =
            DebugInfo::new(&info, LittleEndian).header_from_offset(gimli::DebugInfoOffset(0))?;
        let abbreviations = unit.abbreviations(&DebugAbbrev::new(&abbreviations, LittleEndian))?;
        let (mut cursor, mut entries) = (unit.entries(&abbreviations), Entries::default());
        while let Some(entry) = cursor.next_dfs()? {
            entries.0.insert(entry.offset().0, entry.clone());
        }

        let mut program = Self::default();
        for function in entries.0.values().filter(|entry| entry.tag() == gimli::DW_TAG_subprogram) {
            let name = text(function, gimli::DW_AT_MIPS_linkage_name)
                .or_else(|| text(function, gimli::DW_AT_linkage_name));
            let Some(name) = name.filter(|name| is_wanted(name)) else { continue };
            let parameters = entries.children(function, gimli::DW_TAG_formal_parameter);
            program.functions.insert(name, parameters.map(|it| entries.type_of(it)).collect());
        }
        let mut waiting: Vec<Id> = program.functions.values().flatten().copied().collect();
        while let Some(id) = waiting.pop() {
            program.types.entry(id).or_insert_with(|| {
                let found = entries.read(id);
                waiting.extend(found.parts());
                found
            });
        }
        Ok(program)
    }
}

impl Type {
    pub(super) fn fields(&self) -> &[Field] {
        match &self.kind {
            TypeKind::Struct(fields) | TypeKind::Union(fields) => fields,
            _ => &[],
        }
    }

    /// The types that this type holds or points to.
    pub(super) fn parts(&self) -> Vec<Id> {
        match self.kind {
            TypeKind::Pointer(id) | TypeKind::Array(id) => vec![id],
            _ => self.fields().iter().map(|field| field.id).collect(),
        }
    }
}

/// All entries of the debug information, by their offsets.
#[derive(Default)]
struct Entries<'a>(BTreeMap<Id, Entry<'a>>);

impl<'a> Entries<'a> {
    fn children(&self, parent: &Entry<'a>, tag: gimli::DwTag) -> impl Iterator<Item = &Entry<'a>> {
        let (later, depth) = (self.0.range(parent.offset().0 + 1..), parent.depth());
        let below = later.map(|(_, entry)| entry).take_while(move |entry| entry.depth() > depth);
        below.filter(move |entry| entry.depth() == depth + 1 && entry.tag() == tag)
    }

    fn type_of(&self, entry: &Entry<'a>) -> Id {
        let id = match entry.attr_value(gimli::DW_AT_type) {
            Some(AttributeValue::UnitRef(offset)) => offset.0,
            Some(AttributeValue::DebugInfoRef(offset)) => offset.0,
            _ => VOID,
        };
        let aliases = [
            gimli::DW_TAG_typedef,
            gimli::DW_TAG_const_type,
            gimli::DW_TAG_volatile_type,
            gimli::DW_TAG_restrict_type,
        ];
        match self.0.get(&id) {
            Some(alias) if aliases.contains(&alias.tag()) => self.type_of(alias),
            _ => id,
        }
    }

    fn read(&self, id: Id) -> Type {
        let Some(entry) = self.0.get(&id) else {
            return Type { name: String::new(), size: 0, kind: TypeKind::Opaque };
        };
        let size = number(entry, gimli::DW_AT_byte_size).unwrap_or(0);
        let fields = || {
            let members = self.children(entry, gimli::DW_TAG_member);
            members.filter_map(|member| self.field(member)).collect()
        };
        let is_float = matches!(
            entry.attr_value(gimli::DW_AT_encoding),
            Some(AttributeValue::Encoding(gimli::DW_ATE_float))
        );
        let (size, kind) = match entry.tag() {
            gimli::DW_TAG_base_type if is_float => (size, TypeKind::Float),
            gimli::DW_TAG_base_type | gimli::DW_TAG_enumeration_type => (size, TypeKind::Integer),
            gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type => {
                (8, TypeKind::Pointer(self.type_of(entry)))
            }
            // An array of arrays becomes one long array.
            gimli::DW_TAG_array_type => {
                let lengths = self.children(entry, gimli::DW_TAG_subrange_type).map(|range| {
                    let bound = number(range, gimli::DW_AT_upper_bound);
                    number(range, gimli::DW_AT_count).or(bound.map(|last| last.wrapping_add(1)))
                });
                let (count, element) = (lengths.product::<Option<u64>>(), self.type_of(entry));
                (count.unwrap_or(0) * self.read(element).size, TypeKind::Array(element))
            }
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type if size > 0 => {
                (size, TypeKind::Struct(fields()))
            }
            gimli::DW_TAG_union_type if size > 0 => (size, TypeKind::Union(fields())),
            // `field` uses a bit-field's member entry as its type, since only that entry gives the
            // width.
            gimli::DW_TAG_member => {
                (bytes_of_bits(entry).map_or(0, |(_, size)| size), TypeKind::Bits)
            }
            _ => (size, TypeKind::Opaque),
        };
        Type { name: text(entry, gimli::DW_AT_name).unwrap_or_default(), size, kind }
    }

    fn field(&self, member: &Entry<'a>) -> Option<Field> {
        let name = text(member, gimli::DW_AT_name);
        if member.has_attr(gimli::DW_AT_bit_size) {
            // A bit-field without a name is padding, and is left out.
            let (offset, _) = bytes_of_bits(member)?;
            return Some(Field { name: name?, offset, id: member.offset().0 });
        }
        // nvcc describes each base class as a member whose name starts with `__b_`.
        let name = name.filter(|name| !name.starts_with("__b_")).unwrap_or_default();
        Some(Field { name, offset: offset(member)?, id: self.type_of(member) })
    }
}

fn text(entry: &Entry<'_>, attribute: gimli::DwAt) -> Option<String> {
    let AttributeValue::String(bytes) = entry.attr_value(attribute)? else { return None };
    Some(bytes.to_string_lossy().into_owned())
}

fn number(entry: &Entry<'_>, attribute: gimli::DwAt) -> Option<u64> {
    entry.attr(attribute)?.udata_value()
}

/// Returns a member's offset, which DWARF gives as a number or as an expression that adds a number.
fn offset(member: &Entry<'_>) -> Option<u64> {
    let location = member.attr(gimli::DW_AT_data_member_location)?;
    let Some(gimli::Expression(mut code)) = location.exprloc_value() else {
        return location.udata_value();
    };
    (code.read_u8().ok()? == gimli::DW_OP_plus_uconst.0).then(|| code.read_uleb128().ok())?
}

/// Returns the offset and the number of the bytes that hold any bit of a bit-field. DWARF counts
/// the field's position down from the highest bit of its storage unit. That position is negative
/// where a packed bit-field reaches beyond the unit.
fn bytes_of_bits(member: &Entry<'_>) -> Option<(u64, u64)> {
    let above = member.attr(gimli::DW_AT_bit_offset)?.sdata_value()?;
    let unit_end = offset(member)?.wrapping_add(number(member, gimli::DW_AT_byte_size)?);
    let end = unit_end.checked_mul(8)?.checked_sub_signed(above)?;
    let start = end.checked_sub(number(member, gimli::DW_AT_bit_size)?)?;
    Some((start / 8, end.div_ceil(8) - start / 8))
}
