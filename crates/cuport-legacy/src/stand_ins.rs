//! Lets the emulator notice when host code uses a device variable.
//!
//! For each device variable, nvcc defines a host variable of the same name, its stand-in. This
//! module adds code to nvcc's stub that gives each stand-in pages of its own and seals them: it
//! hands them to the emulator's `cuportSeal`, which guards them. On a GPU, this changes nothing.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

/// Matches the registration of a variable in nvcc's stub, and captures the variable's qualified
/// name and its size.
static REGISTERED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"__cudaRegisterVariable\(\w+, __shadow_var\(\w+,\s*::([\w:]+)\), 0, (\d+)")
        .expect("a valid pattern")
});
const PAGE: u64 = 4096;
/// The size of the largest variable that is padded to whole pages. Padding a larger one would swell
/// the executable, so it is only aligned to a page, and shares its last page with other data.
const LARGEST_PADDED: u64 = 64 << 10;

/// The C++ that seals a stand-in. `cuportSeal` is weak, because only the emulator defines it. Two
/// kinds of variable are not sealed: texture references, whose attributes host code is meant to
/// set, and constant objects such as Thrust's `_1`, which host code may read.
const PRELUDE: &str = r#"
#pragma GCC system_header
#ifndef __clang__
extern "C" __attribute__((weak)) int cuportSeal(const volatile void *, unsigned long);
template <class T> static int cuportSealUnless(T *, unsigned long, typename T::CuportIsReference *) { return 0; }
template <class T, unsigned long N> static int cuportSealUnless(T (*)[N], unsigned long, typename T::CuportIsReference *) { return 0; }
template <class T> static int cuportSealUnless(const T *, unsigned long, ...) { return 0; }
template <class T> static int cuportSealUnless(T *start, unsigned long size, ...) { return cuportSeal ? cuportSeal(start, size) : 0; }
"#;

/// What to append to nvcc's `stub`, if it registers any variable.
pub(crate) fn seals(stub: &str) -> Option<String> {
    let mut text = String::new();
    for (index, (_, [path, size])) in
        REGISTERED.captures_iter(stub).map(|found| found.extract()).enumerate()
    {
        let (spaces, name) = path.rsplit_once("::").unwrap_or(("", path));
        let (mut size, mut attributes) = (size.parse::<u64>().ok()?, format!("aligned({PAGE})"));
        if size <= LARGEST_PADDED {
            // GCC appends its own section flags, which differ for a constant. The `#` turns them
            // into an assembler comment, so that the flags given here apply.
            let (section, flags) = (format!(".data.cuport.{index}"), r#"\"aw\", @progbits"#);
            attributes += &format!(r#", section("{section}, {flags} #")"#);
            size = size.next_multiple_of(PAGE);
            let _ = writeln!(
                text,
                r#"asm(".pushsection {section}, 1, {flags}\n.balign {PAGE}\n.popsection");"#
            );
        }
        let spaces = spaces.split("::").filter(|space| !space.is_empty());
        let (open, close): (String, String) =
            spaces.map(|space| (format!("namespace {space} {{ "), "} ")).unzip();
        let _ = writeln!(
            text,
            "{open}extern __typeof__({name}) {name} __attribute__(({attributes})); {close}"
        );
        let _ = writeln!(
            text,
            "static int cuportSealed{index} = cuportSealUnless(&::{path}, {size}UL, (int *)0);"
        );
    }
    (!text.is_empty()).then(|| format!("{PRELUDE}{text}#endif\n"))
}
