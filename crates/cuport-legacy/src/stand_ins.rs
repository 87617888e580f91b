//! Gives the host's stand-in for each device variable pages of its own, so that the emulator can
//! tell when host code uses it. On a GPU that changes nothing.

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

/// A registration in nvcc's stub: the variable's name with its namespaces, and its size.
static REGISTERED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"__cudaRegisterVariable\(\w+, __shadow_var\(\w+,\s*::([\w:]+)\), 0, (\d+)")
        .expect("a valid pattern")
});
/// A static variable's declaration up to the `=` of its initial value.
static INITIALISED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"static [^;{}()=]*=").expect("a valid pattern"));
const PAGE: u64 = 4096;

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

/// What to append to nvcc's `stub`, if it registers any variable. `host` is the code that includes it.
pub(crate) fn seals(stub: &str, host: &str) -> Option<String> {
    REGISTERED.find(stub)?;
    // A constant keeps its initial value on the host, where it then reads the same.
    let heads = INITIALISED.find_iter(host).map(|head| head.as_str());
    let constants: HashSet<&str> =
        heads.flat_map(|head| head.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
    let mut text = String::new();
    for (index, (_, [path, size])) in
        REGISTERED.captures_iter(stub).map(|found| found.extract()).enumerate()
    {
        let (spaces, name) = path.rsplit_once("::").unwrap_or(("", path));
        if constants.contains(name) {
            continue;
        }
        let (section, size) =
            (format!(".bss.cuport.{index}"), size.parse::<u64>().ok()?.next_multiple_of(PAGE));
        let spaces: Vec<&str> = spaces.split("::").filter(|space| !space.is_empty()).collect();
        let (open, close): (String, String) =
            spaces.iter().map(|space| (format!("namespace {space} {{ "), "} ")).unzip();
        let _ = writeln!(
            text,
            r#"{open}extern __typeof__({name}) {name} __attribute__((section("{section}"), aligned({PAGE}))); {close}
asm(".pushsection {section}, 1, \"aw\", @nobits\n.balign {PAGE}\n.popsection");
static int cuportSealed{index} __attribute__((unused)) = cuportSealUnless(&::{path}, {size}UL, (int *)0);"#
        );
    }
    (!text.is_empty()).then(|| format!("{PRELUDE}{text}#endif\n"))
}
