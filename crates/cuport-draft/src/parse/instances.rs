//! libclang does not show what `template void launch<int>();` instantiates. So the instances are taken from the
//! program that nvcc has built, and a function that mentions each is put behind the source.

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

/// `program` holds its PTX as text. A mention is an error in a source that lacks its template, which does no harm.
pub(crate) fn mentions(program: &[u8]) -> String {
    let starts =
        memchr::memmem::find_iter(program, ENTRY).map(|start| &program[start + ENTRY.len() - 2..]);
    let all = BTreeSet::from_iter(
        starts.filter_map(|rest| mention(rest.split(|&byte| byte == b'(').next()?)),
    );
    format!("void cuport_instances() {{\n{}}}\n", String::from_iter(all))
}
