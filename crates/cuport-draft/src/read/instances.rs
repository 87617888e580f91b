//! Makes the instances of kernel templates visible to libclang, which does not show what
//! `template void launch<int>();` instantiates. Their names are read from the binary that nvcc has
//! built, and a function that mentions each instance is appended to the source.

use std::collections::BTreeSet;
use std::ffi::CStr;

use cpp_demangle::{DemangleOptions, Symbol};
use cuport_syntax::ptx::Module;

const LIBRARIES: [&str; 2] = ["thrust::", "cub::"];

fn mention(symbol: &str) -> Option<String> {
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
    let texts = memchr::memmem::find_iter(program, b".version ")
        .filter_map(|start| CStr::from_bytes_until_nul(&program[start..]).ok()?.to_str().ok());
    let modules = Vec::from_iter(texts.flat_map(Module::parse));
    let all = BTreeSet::from_iter(modules.iter().flat_map(Module::kernels).filter_map(mention));
    format!("void cuport_instances() {{\n{}}}\n", String::from_iter(all))
}
