//! The C++ signatures of kernels, which PTX has only in mangled names.

use std::fmt::Write;

use cuport_syntax::ptx::Module;

const PROBE: &str = "cuport_probe_";

/// Returns C++ that reveals the parameter types of each `extern "C"` kernel, whose own name is not
/// mangled. It instantiates a template kernel, the probe, with those types as its arguments, so
/// they appear in the probe's mangled name.
pub(crate) fn probes(ptx: &Module<'_>) -> String {
    let mut source = String::new();
    for name in ptx.kernels().filter(|name| !name.starts_with("_Z")) {
        let _ = writeln!(
            source,
            "template <class... A> __global__ void {PROBE}{name}() {{}}
            template <class... A> void *cuport_use_{name}(void (*)(A...)) {{ return (void *){PROBE}{name}<A...>; }}
            void *cuport_used_{name} = cuport_use_{name}({name});"
        );
    }
    source
}

/// A kernel of a PTX file.
pub(crate) struct Kernel {
    name: String,
    pub(crate) entry: String,
    /// See [`identity`].
    pub(crate) identity: String,
    /// The types of the parameters, as C++ spells them.
    pub(crate) parameters: Vec<String>,
}

/// Returns the kernels in `ptx` that have mangled names. Each of the [`probes`] is returned as the
/// `extern "C"` kernel that it stands for.
pub(crate) fn kernels(ptx: &Module<'_>) -> impl Iterator<Item = Kernel> {
    ptx.kernels().filter_map(kernel)
}

/// Returns a name for the function `entry` that is the same in every file that includes its source.
/// The mangled name will not do, since that of an anonymous namespace differs from file to file.
pub(crate) fn identity(entry: &str) -> String {
    demangled(entry).unwrap_or_else(|| entry.to_owned())
}

fn demangled(entry: &str) -> Option<String> {
    // Only names that start with `_Z` are demangled: a plain name such as `f` would be read as a
    // type.
    let symbol = cpp_demangle::Symbol::new(entry).ok().filter(|_| entry.starts_with("_Z"))?;
    let options = cpp_demangle::DemangleOptions::new().no_return_type();
    Some(symbol.demangle_with_options(&options).ok()?.replace("(anonymous namespace)::", ""))
}

fn kernel(entry: &str) -> Option<Kernel> {
    let text = demangled(entry)?;
    let (head, parameters) = text.strip_suffix(')')?.rsplit_once('(')?;
    let (name, arguments) = head.split_once('<').unwrap_or((head, ">"));
    let (name, entry, parameters) = match name.strip_prefix(PROBE) {
        Some(name) => (name, name, arguments.strip_suffix('>')?.trim_end()),
        None => (name.rsplit("::").next()?, entry, parameters),
    };
    // Rust cannot declare a kernel that takes a function or a pointer to an array.
    if head.matches('(').count() != head.matches(')').count() || name.contains('(') {
        return None;
    }
    let mut depth = 0;
    let parameters = parameters.split(|c| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        c == ',' && depth == 0
    });
    Some(Kernel {
        name: name.to_owned(),
        entry: entry.to_owned(),
        identity: identity(entry),
        parameters: parameters.map(|parameter| parameter.trim().to_owned()).collect(),
    })
}

impl Kernel {
    /// The comment line in the PTX against which `cuport-device` checks the kernel's Rust
    /// declaration.
    pub(crate) fn line(&self) -> String {
        // The spelling is normalised to what Rust can tell apart. `long long` and `long` are one
        // type there, as are `signed char` and `char`, and bindgen's names have no namespace.
        let parameters = self.parameters.join(", ").replace("long long", "long").replace(" >", ">");
        let word = |word: &str| word.rsplit("::").next().unwrap_or_default().to_owned();
        let words = parameters.split_inclusive([' ', '<']).map(word);
        let words: String = words.filter(|word| word != "signed ").collect();
        format!("//# {};{};{words}\n", self.name, self.entry)
    }
}
