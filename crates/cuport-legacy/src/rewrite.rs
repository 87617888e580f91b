//! Rewrites the constructs that nvcc no longer accepts. It works on preprocessed source.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use cuport_syntax::cpp::{self, is_name};
use regex::bytes::Regex;

use crate::pattern;

static MENTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\b(texture|surface)\s*(#.*\s*)*<"));

const PLACE: &str = "__attribute__((constant)) ";

/// The index after the `>` that closes the `<` at `open`, if that reads as template arguments.
fn after_arguments(tokens: &[&str], open: usize) -> Option<usize> {
    let mut depth = 0;
    for (index, &token) in tokens.iter().enumerate().skip(open).take(200) {
        match token {
            "<" => depth += 1,
            ">" if depth == 1 => return Some(index + 1),
            ">" => depth -= 1,
            ";" | "{" | "}" | "&" | "|" | "?" | "=" => return None,
            _ if depth == 0 => return None,
            _ => {}
        }
    }
    None
}

/// Makes a plain kernel of a `__global__ __device__` function.
pub(crate) fn kernels(text: &[u8]) -> Cow<'_, [u8]> {
    let [global, device] =
        ["global", "device"].map(|space| format!(r"__attribute__\(\({space}\)\)"));
    let gap = r"(?:\s|#.*\n)*";
    pattern(&format!("(?-u)({global}{gap}){device}|{device}({gap}{global})"))
        .replace_all(text, b"$1$2")
}

/// Drops two kinds of stray character: the Ctrl-Z with which DOS and Windows editors ended a file,
/// and a semicolon between an `else` and the block of a `cutil.h` macro before it.
pub(crate) fn strays(text: &[u8]) -> Vec<u8> {
    let gap = r"(?:\s|#.*\n)*";
    let unmarked = pattern(r"(?m-u)\x1a[\x1a \r]*$").replace_all(text, b"");
    let semicolon = pattern(&format!(r"(?-u)(\(void\)0; ?\}}{gap});({gap}else\b)"));
    semicolon.replace_all(&unmarked, b"$1$2").into_owned()
}

/// Spells each byte of a literal that is no UTF-8 as an escape, since nvcc refuses it otherwise.
pub(crate) fn foreign_bytes(text: &[u8]) -> Cow<'_, [u8]> {
    if str::from_utf8(text).is_ok() {
        return text.into();
    }
    let (mut out, mut copied) = (Vec::with_capacity(text.len()), 0);
    for cpp::Token { span, .. } in cpp::tokens(text) {
        let token = &text[span.clone()];
        if matches!(token, [b'"' | b'\'', ..]) && str::from_utf8(token).is_err() {
            let spelt = |&byte: &u8| {
                if byte.is_ascii() { vec![byte] } else { format!("\\{byte:o}").into() }
            };
            out.extend(
                text[copied..span.start].iter().copied().chain(token.iter().flat_map(spelt)),
            );
            copied = span.end;
        }
    }
    [&out, &text[copied..]].concat().into()
}

/// Turns texture and surface references into the types of `cuport/textures.h`. Returns `None` if
/// there are no references.
pub(crate) fn references(text: &[u8]) -> Option<Vec<u8>> {
    MENTION.find(text)?;
    let found = cpp::tokens(text).filter(|token| !token.is_directive());
    let (starts, tokens): (Vec<usize>, Vec<&str>) =
        found.map(|token| (token.span.start, token.text)).unzip();
    let at = |index: usize| tokens.get(index).copied().unwrap_or_default();
    // A program may define its own template named `texture` or `surface`, which must be left alone.
    let is_own = |name: &str| {
        tokens.array_windows().any(|&[close, kind, found]| {
            close == ">" && matches!(kind, "struct" | "class") && found == name
        })
    };
    let kinds: Vec<(&str, &str)> = [("texture", "cuportTexture"), ("surface", "cuportSurface")]
        .into_iter()
        .filter(|(name, _)| !is_own(name))
        .collect();

    let (mut out, mut copied, mut aliases) = (Vec::with_capacity(text.len()), 0, HashSet::new());
    // `scopes` tells for each open bracket whether it is that of a namespace or an `extern "C"`
    // block. `statement` is the index of the current statement's first token.
    let (mut scopes, mut statement) = (Vec::<bool>::new(), 0);
    for (index, &token) in tokens.iter().enumerate() {
        let before = &tokens[statement..index];
        match token {
            "{" => scopes.push(before.contains(&"namespace") || matches!(before, ["extern", _])),
            "(" => scopes.push(false),
            "}" | ")" => drop(scopes.pop()),
            _ => {}
        }
        if matches!(token, ";" | "{" | "}") {
            statement = index + 1;
        }
        let kind = kinds
            .iter()
            .find(|(name, _)| *name == token && !matches!(before.last(), Some(&("." | "->"))));
        let (name, end): (&str, usize) =
            match kind.and_then(|kind| Some((kind.1, after_arguments(&tokens, index + 1)?))) {
                Some((name, end)) => (name, end),
                None if aliases.contains(token) => (token, index + 1),
                None => continue,
            };
        match before {
            ["typedef", ..] => drop(aliases.insert(at(end))),
            ["using", alias, "="] => drop(aliases.insert(alias)),
            _ => {}
        }
        // A literal after the `(` tells a variable, `t(1, ...)`, from a function, `f(int)`.
        let has_values = at(end + 2).starts_with(|first: char| first.is_ascii_digit())
            || matches!(at(end + 2), "true" | "false");
        let is_variable = is_name(at(end))
            && (matches!(at(end + 1), ";" | "," | "[" | "=") || (at(end + 1) == "(" && has_values));
        let is_global = scopes.iter().all(|&namespace| namespace)
            && before.iter().all(|&word| matches!(word, "static" | "extern" | "const" | "\"C\""));
        out.extend(&text[copied..starts[index]]);
        out.extend(if is_variable && is_global { PLACE } else { "" }.bytes().chain(name.bytes()));
        copied = starts[index] + token.len();
    }
    out.extend(&text[copied..]);
    (copied > 0).then_some(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(text: &str) -> String {
        let out = references(text.as_bytes()).map(|out| String::from_utf8(out).unwrap());
        out.unwrap_or(text.into()).replace(PLACE, "@").replace("cuportTexture", "T")
    }

    #[test]
    fn only_variables_outside_functions_go_to_the_device() {
        for (old, new) in [
            ("static texture<float, 2> a, b;", "static @T<float, 2> a, b;"),
            (
                "namespace n { texture\n# 1 \"x\"\n<int> a(1); }",
                "namespace n { @T\n# 1 \"x\"\n<int> a(1); }",
            ),
            (
                "typedef texture<int> X; X a; X f(X b) { X c; }",
                "typedef T<int> X; @X a; X f(X b) { X c; }",
            ),
            (
                "texture<int> &f(); void g(texture<int> a, int);",
                "T<int> &f(); void g(T<int> a, int);",
            ),
        ] {
            assert_eq!(rewritten(old), new);
        }
    }

    #[test]
    fn other_uses_of_the_word_stay() {
        for text in [
            "int texture; bool f() { return texture < 3 && texture > 1; }",
            "const char *s = \"texture<int> a;\";",
            "template <class T> struct texture {}; texture<int> a;",
            "bool f() { return g(a.texture < b, c > d); }",
        ] {
            assert_eq!(rewritten(text), text);
        }
    }
}
