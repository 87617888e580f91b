//! Writes layouts as the Rust expression that `#[kernels]` includes.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use super::dwarf::{Field, Id, Program, TypeKind};

/// A field whose name starts with one of these is taken to be padding.
const FILLERS: [&str; 3] = ["pad", "reserved", "unused"];

/// Returns a Rust expression that lists each kernel's PTX entry with the layouts of its parameters.
/// The layouts are statics, because types may point to each other in a cycle.
pub(super) fn render(
    program: &Program,
    alignments: &HashMap<Id, u64>,
    kernels: &[(&str, &[Id])],
) -> String {
    let mut text = String::from("{\n");
    if !kernels.is_empty() {
        text += "use ::cuport_device::__private as cuport;\n";
    }
    let mut waiting: Vec<Id> = kernels.iter().flat_map(|(_, ids)| *ids).copied().collect();
    let mut written = BTreeSet::new();
    while let Some(id) = waiting.pop() {
        if !written.insert(id) {
            continue;
        }
        let it = &program.types[&id];
        waiting.extend(it.parts());
        let fields = |all: &[Field]| all.iter().map(|it| field(program, it)).collect::<String>();
        let kind = match &it.kind {
            TypeKind::Integer => "Integer".into(),
            TypeKind::Float => "Float".into(),
            TypeKind::Bits => "Bits".into(),
            TypeKind::Opaque => "Opaque".into(),
            TypeKind::Pointer(id) => format!("Pointer(&TYPE_{id})"),
            TypeKind::Array(id) => format!("Array(&TYPE_{id})"),
            TypeKind::Struct(all) => format!("Struct(&[{}])", fields(all)),
            TypeKind::Union(all) => format!("Union(&[{}])", fields(all)),
        };
        let (name, size, alignment) = (&it.name, it.size, alignments.get(&id).unwrap_or(&1));
        let _ = writeln!(
            text,
            "static TYPE_{id}: cuport::Layout = cuport::Layout::new({name:?}, {size}, {alignment}, cuport::LayoutKind::{kind});"
        );
    }
    text += "&[\n";
    for (entry, parameters) in kernels {
        let layouts: String = parameters.iter().map(|id| format!("&TYPE_{id}, ")).collect();
        let _ = writeln!(text, "({entry:?}, &[{layouts}]),");
    }
    text + "]\n}\n"
}

fn field(program: &Program, Field { name, offset, id }: &Field) -> String {
    let word = name.trim_start_matches('_').to_lowercase();
    let is_filler = FILLERS.iter().any(|filler| word.starts_with(filler));
    let is_bytes = matches!(program.types[id].kind, TypeKind::Array(element) if program.types[&element].size == 1);
    // A byte array that is named as padding is left out, so the Rust struct may have anything
    // there.
    if is_filler && is_bytes {
        return String::new();
    }
    format!(
        "\n    cuport::Field {{ name: {name:?}, offset: {offset}, layout: &TYPE_{id}, is_filler: {is_filler} }},"
    )
}
