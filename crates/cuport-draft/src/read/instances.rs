//! Makes the instances of kernel templates visible to libclang, which does not show what
//! `template void launch<int>();` instantiates. Their names are read from the binary that nvcc has
//! built, and a function that mentions each instance is appended to the source.

use std::collections::BTreeSet;

use cpp_demangle::{DemangleOptions, Symbol};

const ENTRY: &[u8] = b".entry _Z";
const LIBRARIES: [&str; 2] = ["thrust::", "cub::"];

fn mention(symbol: &[u8]) -> Option<String> {
    let (parsed, options) = (Symbol::new(symbol).ok()?, DemangleOptions::new().no_return_type());
    let [whole, name] =
        [options, options.no_params()].map(|options| parsed.demangle_with_options(&options).ok());
    let name = name.filter(|name| {
        name.ends_with('>') && !LIBRARIES.iter().any(|library| name.starts_with(library))
    })?;
    let parameters = whole.as_ref()?.strip_prefix(&name)?;
    Some(
        format!("static_cast<void (*){parameters}>({name});\n")
            .replace("(anonymous namespace)::", ""),
    )
}

/// The source of a function that mentions each template instance in the binary `program`, which
/// holds its PTX as text. In a source that lacks the template, a mention is an error, but a
/// harmless one.
pub(crate) fn mentions(program: &[u8]) -> String {
    let starts =
        memchr::memmem::find_iter(program, ENTRY).map(|start| &program[start + ENTRY.len() - 2..]);
    let all = BTreeSet::from_iter(
        starts.filter_map(|rest| mention(rest.split(|&byte| byte == b'(').next()?)),
    );
    format!("void cuport_instances() {{\n{}}}\n", String::from_iter(all))
}
