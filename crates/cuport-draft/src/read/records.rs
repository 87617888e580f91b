//! Reads structs, classes and unions, and lays out what libclang does not: their bases.

use clang_sys::*;

use super::Reader;
use super::clang::Cursor;
use crate::tree::{Field, Node, Op, Record, RecordId, TemplateArgument, Type};

const SCALARS: [&str; 10] =
    ["char", "uchar", "short", "ushort", "int", "uint", "longlong", "ulonglong", "float", "double"];

/// What a class declares. libclang shows nothing in a template's instance, so for one of those these
/// are the template's own declarations.
pub(super) fn declared(class: Cursor<'_>) -> Vec<Cursor<'_>> {
    let own = class.children();
    let has_own = own.iter().any(|it| {
        (CXCursor_StructDecl..=CXCursor_CXXBaseSpecifier).contains(&it.kind())
            && it.kind() != CXCursor_TypeRef
    });
    let is_empty_specialization = || {
        Some(class.printed())
            .is_some_and(|it| it.trim_end().ends_with("{\n}") && !it.contains(" : "))
    };
    match class.template().filter(|_| !has_own && !is_empty_specialization()) {
        Some(template) => template.definition().unwrap_or(template).children(),
        None => own,
    }
}

impl<'a> Reader<'a> {
    fn base(&mut self, class: Cursor<'a>, specifier: Cursor<'a>) -> Option<RecordId> {
        if specifier.ty().kind() == CXType_Record {
            return self.ty(specifier.ty()).record();
        }
        let named =
            specifier.children().into_iter().find(|it| it.kind() != CXCursor_NamespaceRef)?;
        if named.kind() != CXCursor_TemplateRef {
            let name = named.referenced()?.name();
            let (_, argument) = self.generics(class).into_iter().find(|(own, _)| *own == name)?;
            return if let TemplateArgument::Type(ty) = argument { ty.record() } else { None };
        }
        let answer =
            self.probes.ask(class.ty(), &format!("(struct {{T}}::{} *)0", named.name()))?;
        self.ty(answer.ty().pointee())
            .record()
            .filter(|id| self.records.get(&class.identity()) != Some(id))
    }

    /// The bytes of a base that its derived class must leave alone.
    fn data_size(&self, id: RecordId) -> u64 {
        let end = |field: &Field| match (
            field.bits,
            field.ty.record().filter(|_| field.is_transparent),
        ) {
            (Some([first, width]), _) => field.offset + u64::from(first + width).div_ceil(8),
            (_, Some(base)) => field.offset + self.data_size(base),
            _ => field.offset + self.program.size(&field.ty),
        };
        let record = &self.program[id];
        let is_whole = self.classes[&id].is_plain_data()
            && record.fields.first().is_none_or(|it| !it.is_transparent);
        if is_whole { record.size } else { record.fields.iter().map(end).max().unwrap_or(0) }
    }

    /// Gives `record` its bases and its table of virtual functions.
    fn lay_out_bases(&mut self, class: Cursor<'a>, record: &mut Record) {
        let (parts, mut bases) = (declared(class), Vec::new());
        for &specifier in parts.iter().filter(|it| it.kind() == CXCursor_CXXBaseSpecifier) {
            match self.base(class, specifier) {
                _ if specifier.is_virtual_base() => {
                    record.obstacle = Some("a class with a virtual base")
                }
                None => record.obstacle = Some("a class whose base cannot be found"),
                Some(base)
                    if self.program[base].fields.is_empty()
                        && self.program[base].obstacle.is_none() =>
                {
                    record.empty_bases.push(base)
                }
                Some(base) => bases.push(base),
            }
        }
        let dynamic = Vec::from_iter(bases.iter().map(|&base| self.program[base].is_polymorphic));
        if dynamic.iter().skip(1).any(|&it| it) {
            record.obstacle = Some("a class with virtual functions in a base other than its first");
        }
        let mut end = 0_u64;
        record.is_polymorphic = dynamic.contains(&true) || parts.iter().any(|it| it.is_virtual());
        if record.is_polymorphic && !dynamic.contains(&true) {
            record.fields.push(Field {
                name: "class".into(),
                ty: Type::Address,
                ..Field::default()
            });
            end = 8;
        }
        for &base in &bases {
            let Record { name, alignment, obstacle, .. } = &self.program[base];
            let name = if bases.len() == 1 { "base".into() } else { name.clone() };
            let offset = end.next_multiple_of(*alignment);
            record.fields.push(Field {
                name,
                ty: Type::Record(base),
                offset,
                is_transparent: true,
                ..Field::default()
            });
            (end, record.obstacle) = (offset + self.data_size(base), record.obstacle.or(*obstacle));
        }
    }

    fn field(&mut self, member: Cursor<'a>, index: usize) -> Field {
        let (name, start) = (member.name(), member.bit_offset().unwrap_or(0));
        let (ty, comments) = (self.ty(member.ty()), self.comments_around(member));
        let is_transparent = !member.is_bit_field() && (name.is_empty() || name.contains('('));
        let name =
            if is_transparent || name.is_empty() { format!("unnamed_{index}") } else { name };
        let bits = member.is_bit_field().then(|| [(start % 8) as u32, member.width()]);
        Field { name, ty, offset: start / 8, bits, is_transparent, comments }
    }

    pub(super) fn record(&mut self, class: Cursor<'a>) -> RecordId {
        if let Some(known) = self.records.get(&class.identity()) {
            return *known;
        }
        // A field may point to its own struct, so the struct is known before its fields are.
        let (class, ty) = (class.definition().unwrap_or(class), class.ty());
        if let Some(known) = self.known_record(class) {
            return known;
        }
        let (size, alignment) = (ty.size().unwrap_or(1), ty.alignment().unwrap_or(1));
        let id = self.program.add(Record { size, alignment, ..Record::default() });
        self.records.insert(class.identity(), id);
        self.classes.insert(id, ty);
        self.note_record(class, id);
        let file = self.file_of(class);
        let name = match class.name() {
            name if name.is_empty() || name.contains('(') => "Unnamed".into(),
            name => name + &self.suffix(class),
        };
        let is_vector = (class.is_in_system() || file.ends_with("/vector_types.h"))
            && name.strip_suffix(['2', '3', '4']).is_some_and(|stem| SCALARS.contains(&stem));
        let (is_union, comments) = (class.kind() == CXCursor_UnionDecl, self.comments_above(class));
        self.program[id].name.clone_from(&name);
        // The fields are there before any other struct is read, since one of those may have this as a base.
        let members = Vec::from_iter(
            ty.fields().into_iter().filter(|it| !it.is_bit_field() || it.width() > 0),
        );
        self.program[id].fields.resize(members.len(), Field::default());
        let mut record = Record {
            name,
            file,
            size,
            alignment,
            is_vector,
            is_union,
            comments,
            ..Record::default()
        };
        self.lay_out_bases(class, &mut record);
        self.program[id].is_polymorphic = record.is_polymorphic;
        let mut own = Vec::new();
        for (index, member) in members.into_iter().enumerate() {
            own.push(self.field(member, index));
        }
        record.fields.append(&mut own);
        record.is_overlaid = is_union
            || record.fields.iter().any(|it| it.bits.is_some())
            || record
                .fields
                .array_windows()
                .any(|[a, b]| a.offset + self.program.size(&a.ty) > b.offset);
        let is_aligned = |field: &Field| {
            let needed = if field.bits.is_some() { 1 } else { self.program.alignment(&field.ty) };
            field.offset.is_multiple_of(needed) && needed <= alignment
        };
        if ty.size().is_none() {
            record.obstacle = Some("a struct that is not defined");
        } else if !record.fields.iter().all(is_aligned) {
            record.obstacle = Some("a packed struct");
        }
        self.program[id] = record;
        id
    }

    /// The indices of the fields that lead from `from` to its base or its unnamed member `to`.
    pub(super) fn path(&self, from: RecordId, to: RecordId) -> Option<Vec<usize>> {
        let through = |(index, field): (usize, &Field)| {
            let rest = self.path(field.ty.record().filter(|_| field.is_transparent)?, to)?;
            Some([&[index][..], &rest].concat())
        };
        if from == to {
            Some(Vec::new())
        } else {
            self.program[from].fields.iter().enumerate().find_map(through)
        }
    }

    /// Where the base `to` starts in `from`.
    pub(super) fn base_offset(&self, from: RecordId, to: RecordId) -> Option<i64> {
        let record = &self.program[from];
        let bases = record
            .fields
            .iter()
            .filter(|it| it.is_transparent)
            .filter_map(|it| Some((it.ty.record()?, it.offset as i64)));
        let mut bases = bases.chain(record.empty_bases.iter().map(|&base| (base, 0)));
        if from == to {
            Some(0)
        } else {
            bases.find_map(|(base, offset)| Some(offset + self.base_offset(base, to)?))
        }
    }

    /// The part of `object` that is its base or its unnamed member `class`.
    pub(super) fn part_of(&self, object: Node, class: RecordId) -> Node {
        let (own, ty) = (object.ty.record(), Type::Record(class));
        match (
            own.and_then(|own| self.path(own, class)),
            own.and_then(|own| self.base_offset(own, class)),
        ) {
            _ if matches!(object.kind, Op::Unknown(_)) => Node { ty, ..object },
            (Some(path), _) => {
                path.into_iter().fold(object, |object, index| object.field(index, &self.program))
            }
            (None, Some(offset)) => object.address().recast(offset, &ty.pointer()).deref(),
            _ => Node::unknown(
                own.and_then(|own| self.program[own].obstacle).unwrap_or("this conversion"),
                &ty,
            ),
        }
    }
}
