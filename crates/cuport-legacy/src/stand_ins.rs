//! Gives the host's stand-in for each device variable pages of its own, so that the emulator can
//! tell when host code uses it. On a GPU that changes nothing.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

/// A registration in nvcc's stub: the variable's name with its namespaces, and its size.
static REGISTERED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"__cudaRegisterVariable\(\w+, __shadow_var\(\w+,\s*::([\w:]+)\), 0, (\d+)")
        .expect("a valid pattern")
});
const PAGE: u64 = 4096;
/// A larger variable would swell the executable, so it only starts on a page and shares its last one.
const LARGEST_PADDED: u64 = 64 << 10;

/// Only the emulator has `cuportSeal`. Host code is meant to set the attributes of a texture
/// reference, and may read a constant object such as Thrust's `_1`.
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
            // The `#` makes a comment of the flags that GCC adds, which differ for a constant.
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
