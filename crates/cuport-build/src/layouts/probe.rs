//! The probe: generated C++ that reveals the alignments of types, which nvcc's debug information
//! does not state.
//!
//! The probe puts each type after a `char` in a struct, so that the type's offset equals its
//! alignment.

use std::collections::HashMap;
use std::fmt::Write;

use super::dwarf::{Id, Program, TypeKind};

pub(super) const KERNEL: &str = "cuport_alignment_";

/// The probe's templates. `cuport_bare` strips pointers, array bounds and qualifiers.
/// `cuport_aligned` is the measuring struct, and has no `cuport_value` for a type that is only
/// declared.
///
/// They come before the user's source, whose `#pragma pack` would otherwise apply to them. Their
/// names are chosen so that no macro of the user's, such as `-DN=4`, replaces one.
const TEMPLATES: &str = "
template <class _T> struct cuport_bare { typedef _T cuport_type; };
template <class _T> struct cuport_bare<const _T> : cuport_bare<_T> {};
template <class _T> struct cuport_bare<volatile _T> : cuport_bare<_T> {};
template <class _T> struct cuport_bare<const volatile _T> : cuport_bare<_T> {};
template <class _T> struct cuport_bare<_T *> : cuport_bare<_T> {};
template <class _T> struct cuport_bare<_T *__restrict__> : cuport_bare<_T> {};
template <class _T, size_t _N> struct cuport_bare<_T[_N]> : cuport_bare<_T> {};
template <class _T, size_t _N> struct cuport_bare<const _T[_N]> : cuport_bare<_T> {};
template <class _T, class = void> struct cuport_aligned { char cuport_before; };
template <class _T> struct cuport_aligned<_T, decltype(void(sizeof(_T)))> {
    char cuport_before;
    _T cuport_value;
};
";

/// The types to measure.
#[derive(Default)]
pub(super) struct Probe {
    code: String,
    /// The name of the typedef in `code` for each C++ spelling that has been added.
    names: HashMap<String, String>,
}

impl Probe {
    /// Adds the C++ type `spelt`, stripped of its pointers, and returns the name of a typedef for
    /// it.
    pub(super) fn add(&mut self, spelt: &str) -> String {
        let index = self.names.len();
        let name = self.names.entry(spelt.to_owned()).or_insert_with(|| {
            let _ = writeln!(
                self.code,
                "typedef cuport_bare<{spelt} >::cuport_type cuport_type_{index};
                extern \"C\" __global__ void {KERNEL}{index}(cuport_aligned<cuport_type_{index}> *cuport_it)
                {{ cuport_it->cuport_before = 0; }}"
            );
            format!("cuport_type_{index}")
        });
        name.clone()
    }

    /// As `add`, for the type of `field` in `owner`. A private field's type cannot be named, so
    /// `void` is added in its place.
    pub(super) fn add_field(&mut self, owner: &str, field: &str) -> String {
        let function = format!("cuport_field_{}", self.names.len());
        let _ = writeln!(
            self.code,
            "template <class cuport_T> decltype(cuport_T::{field}) *{function}(int);
            template <class cuport_T> void *{function}(...);"
        );
        self.add(&format!("decltype({function}<{owner}>(0))"))
    }

    /// The C++ that goes before the user's source, and the C++ that goes after it.
    pub(super) fn source(&self) -> [&str; 2] {
        [TEMPLATES, &self.code]
    }
}

/// Returns the alignments of the types that a probe has measured.
pub(super) fn alignments(program: &Program) -> HashMap<Id, u64> {
    let probes = program.functions.iter().filter(|(name, _)| name.starts_with(KERNEL));
    let found = probes.filter_map(|(_, parameters)| {
        let TypeKind::Pointer(id) = program.types[parameters.first()?].kind else { return None };
        program.types[&id].fields().get(1).map(|value| (value.id, value.offset))
    });
    let measured: HashMap<Id, u64> = found.collect();

    // nvcc may describe one struct twice, under two ids. The only sign of that is that the name,
    // the size and the fields are the same, so such structs share a measurement.
    let shape = |id: &Id| {
        let it = &program.types[id];
        let fields = it.fields().iter().map(|field| (&field.name, field.offset));
        (&it.name, it.size, fields.collect::<Vec<_>>())
    };
    let mut by_shape = HashMap::new();
    for (id, &alignment) in &measured {
        let least = by_shape.entry(shape(id)).or_insert(alignment);
        *least = alignment.min(*least);
    }
    let alignment = |id: &Id| Some((*id, *measured.get(id).or(by_shape.get(&shape(id)))?));
    program.types.keys().filter_map(alignment).collect()
}
