//! The C++ signatures of kernels, which PTX has only in mangled names.

use std::fmt::Write;

const PROBE: &str = "cuport_probe_";

fn entries(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.lines()
        .filter(|line| line.starts_with('.'))
        .filter_map(|line| line.split_once(".entry ")?.1.split('(').next())
}

/// C++ that has the parameters of each `extern "C"` kernel as the arguments of a template.
pub(crate) fn probes(ptx: &str) -> String {
    let mut source = String::new();
    for name in entries(ptx).filter(|name| !name.starts_with("_Z")) {
        let _ = writeln!(
            source,
            "template <class... A> __global__ void {PROBE}{name}() {{}}
            template <class... A> void *cuport_use_{name}(void (*)(A...)) {{ return (void *){PROBE}{name}<A...>; }}
            void *cuport_used_{name} = cuport_use_{name}({name});"
        );
    }
    source
}

/// The lines that `cuport-device` holds declarations against.
pub(crate) fn table(ptx: &str) -> String {
    entries(ptx).filter_map(line).collect()
}

fn line(entry: &str) -> Option<String> {
    let options = cpp_demangle::DemangleOptions::new().no_return_type();
    let text = cpp_demangle::Symbol::new(entry).ok()?.demangle_with_options(&options).ok()?;
    let text = text.replace("(anonymous namespace)::", "");
    let (head, parameters) = text.strip_suffix(')')?.rsplit_once('(')?;
    let (name, arguments) = head.split_once('<').unwrap_or((head, ">"));
    let (name, entry, parameters) = match name.strip_prefix(PROBE) {
        Some(name) => (name, name, arguments.strip_suffix('>')?.trim_end()),
        None => (name.rsplit("::").next()?, entry, parameters),
    };
    // Rust has one type for each of these pairs, and bindgen's names have no namespace.
    let parameters = parameters.replace("long long", "long").replace(" >", ">");
    let word = |word: &str| word.rsplit("::").next().unwrap_or_default().to_owned();
    let words: String =
        parameters.split_inclusive([' ', '<']).map(word).filter(|word| word != "signed ").collect();
    Some(format!("//# {name};{entry};{words}\n"))
}
