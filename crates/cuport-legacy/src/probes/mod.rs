//! Puts probes into preprocessed source, with which the emulator sees what optimised code no longer shows: the bounds
//! of an array inside an object, a variable that was never set, or what a sort's comparison answers.
//!
//! The probes are found by the shape of the tokens, and `cuport/probes.h` sorts them out by their types. A probe stays
//! on its line, and changes no result. If a file does not compile with them, it is built without.

mod arrays;
mod copies;
mod outline;
mod sorts;
mod source;
mod variables;
mod windows;

use std::env;
use std::path::Path;

use self::outline::Outline;
use self::source::Source;

/// The environment variable that asks the stand-ins for probes, if it is `1`.
pub const VARIABLE: &str = "CUPORT_PROBES";

/// What a preprocessed text is compiled for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pass {
    Device,
    /// The host code of a `.cu` file.
    Host,
    /// A file in C or C++, which does not get `cuport/probes.h`.
    Plain,
}

pub(crate) fn are_wanted() -> bool {
    env::var_os(VARIABLE).is_some_and(|it| it == "1")
}

/// Whether a file in C or C++ with this text may get a probe.
pub(crate) fn may_apply(text: &[u8]) -> bool {
    crate::pattern(r"RAND_MAX\s*\+|\+\s*RAND_MAX|unsigned\s+long\s+[^l]").is_match(text)
}

pub(crate) fn insert(text: &[u8], pass: Pass, tools: &Path) -> Vec<u8> {
    let mut source = Source::read(text, tools);
    let outline = Outline::of(&source);
    for function in outline.functions.iter().filter(|it| it.is_device == (pass == Pass::Device)) {
        if pass == Pass::Device {
            arrays::probe(&mut source, &outline, function);
            variables::probe(&mut source, function);
        }
        windows::probe_longs(&mut source, &outline, function);
    }
    if pass != Pass::Device {
        windows::probe_rand_max(&mut source);
    }
    if pass == Pass::Host {
        copies::probe(&mut source, &outline);
    }
    if pass != Pass::Plain {
        sorts::probe(&mut source, &outline);
    }
    source.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn probed(code: &str, pass: Pass) -> String {
        let text =
            format!("# 1 \"own.cu\"\n{}", code.replace("KERNEL", "__attribute__((global)) void"));
        String::from_utf8(insert(text.as_bytes(), pass, "/none".as_ref())).unwrap()
    }

    #[test]
    fn declarations_addresses_and_flat_uses_of_a_matrix_get_no_index_probe() {
        for body in [
            "__attribute__((shared)) float t[N][M], u[N]; u[i] = t[0][i];",
            "float (*rows)[M] = 0; p = (float *)&t[i][M]; q = new int[i][M];",
            "typedef int Rows[N][M]; struct Own { int a[N][M], b; };",
        ] {
            let probed = probed(&format!("KERNEL k() {{ {body} }}"), Pass::Device);
            assert!(!probed.contains("cuport"), "{probed}");
        }
    }

    #[test]
    fn a_variable_that_its_own_declaration_may_set_is_left_alone() {
        let probed =
            probed("KERNEL k() { float s, c = both(&s), t; for (; a * b;) {} }", Pass::Device);
        assert!(probed.matches("cuportUnset").count() == 1 && probed.contains(">(t);"), "{probed}");
    }

    #[test]
    fn only_an_int_sum_with_rand_max_counts() {
        let has_probe = |sum: &str| {
            probed(&format!("float f() {{ return {sum}; }}"), Pass::Plain).contains("cuport")
        };
        assert!(has_probe("r / (2147483647 + 1)") && has_probe("r / (1 + 2147483647)"));
        for sum in [
            "2147483647 + 1.0",
            "(float)2147483647 + 1",
            "r / 2147483647 + 1",
            "2147483647 + 1 * 2.",
        ] {
            assert!(!has_probe(sum), "{sum}");
        }
    }
}
