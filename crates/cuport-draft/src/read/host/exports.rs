//! The functions that a library's callers can name.

use std::collections::HashSet;

use clang_sys::*;

use crate::read::clang::Cursor;
use crate::read::declarations::is_in;
use crate::read::{Reader, is_kernel};
use crate::tree::{Export, Program, RecordId, Type, stand_in};

/// Whether memory of this type means the same to the caller and to the port.
fn is_shared(program: &Program, ty: &Type, seen: &mut HashSet<RecordId>) -> bool {
    match ty {
        Type::Pointer(inner) | Type::Array(inner, _) => is_shared(program, inner, seen),
        Type::Record(id) if seen.insert(*id) => {
            let record = &program[*id];
            stand_in(&record.file).is_none()
                && record.fields.iter().all(|it| is_shared(program, &it.ty, seen))
        }
        _ => ty.is_number() || matches!(ty, Type::Void | Type::Record(_)),
    }
}

/// Whether a value of this type lies in the same registers in C and in Rust.
fn is_passable(program: &Program, ty: &Type) -> bool {
    let ty = ty.innermost();
    ty.record().is_none_or(|id| {
        !program[id].is_overlaid
            && (!program.has_padding(ty) || program.size(ty) > 16)
            && program[id].fields.iter().all(|it| is_passable(program, &it.ty))
    })
}

impl<'a> Reader<'a> {
    pub(super) fn add_exports(&mut self, definitions: Vec<Cursor<'a>>) {
        let is_exported = |it: &Cursor<'_>| {
            it.kind() == CXCursor_FunctionDecl
                && !(it.is_in_system() || it.is_inline() || is_kernel(*it) || is_in(*it, "device"))
        };
        let mut all = Vec::from_iter(definitions.into_iter().filter(is_exported));
        all.sort_by_cached_key(|it| (it.position().file, it.position().offset));
        for definition in all {
            let function = self.function(definition);
            let (program, first) = (&self.program, definition.first_declaration());
            let types = program[function].parameters.iter().map(|&id| &program[id].ty);
            let is_possible = !definition.ty().is_variadic()
                && types.chain([&program[function].result]).all(|ty| {
                    is_shared(program, ty, &mut HashSet::new()) && is_passable(program, ty)
                });
            let parameter =
                |it: &Cursor<'_>| it.printed().split(" = ").next().unwrap_or_default().to_owned();
            let parameters =
                Vec::from_iter(definition.arguments().iter().map(parameter)).join(", ");
            let (result, name) = (definition.result().spelling(), definition.name());
            self.program.roots.extend(is_possible.then_some(function));
            self.program.exports.push(Export {
                function,
                is_possible,
                prototype: format!(
                    "{result} {name}({})",
                    if parameters.is_empty() { "void" } else { &parameters }
                ),
                is_in_header: first.position().file != definition.position().file,
            });
        }
    }
}
