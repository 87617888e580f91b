//! C++ that makes the debug information tell the alignments of types, which it does not state.
//!
//! Each type is put behind a `char` in a struct, where its offset is its alignment.

use std::collections::HashMap;
use std::fmt::Write;

use super::dwarf::{Id, Kind, Program};

pub(super) const KERNEL: &str = "cuport_alignment_";

/// A type that is only declared has no value. These come before the user's source, whose
/// `#pragma pack` would apply to them otherwise. No macro, such as `-DN=4`, may hit their names.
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
    /// The name in `code` of each type that has been spelt so.
    names: HashMap<String, String>,
}

impl Probe {
    /// Adds the type that is left of `spelt` without its pointers, and returns a name for that.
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

    /// As `add`, for the type of a field. That of a private one is taken for `void`.
    pub(super) fn add_field(&mut self, owner: &str, field: &str) -> String {
        let function = format!("cuport_field_{}", self.names.len());
        let _ = writeln!(
            self.code,
            "template <class cuport_T> decltype(cuport_T::{field}) *{function}(int);
            template <class cuport_T> void *{function}(...);"
        );
        self.add(&format!("decltype({function}<{owner}>(0))"))
    }

    /// What comes before the user's source, and what after.
    pub(super) fn source(&self) -> [&str; 2] {
        [TEMPLATES, &self.code]
    }
}

/// Of the types that a probe has measured.
pub(super) fn alignments(program: &Program) -> HashMap<Id, u64> {
    let probes = program.functions.iter().filter(|(name, _)| name.starts_with(KERNEL));
    let found = probes.filter_map(|(_, parameters)| {
        let Kind::Pointer(id) = program.types[parameters.first()?].kind else { return None };
        program.types[&id].fields().get(1).map(|value| (value.id, value.offset))
    });
    let measured: HashMap<Id, u64> = found.collect();

    // nvcc may describe one struct twice. The same name and fields are the only sign of that.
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
