//! The tokens of C and C++, preprocessed or not.

use std::collections::HashMap;
use std::ops::Range;

use logos::{Lexer, Logos};

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(utf8 = false)]
#[logos(skip(br"[ \t\r\n\x0b\x0c]+|//[^\n]*|/\*([^*]|\*+[^*/])*\*+/", allow_greedy = true))]
enum Lexeme {
    #[regex(br"#([^\n\\]|\\\r?(?s:.))*", allow_greedy = true)]
    Directive,
    #[regex(br#"[A-Za-z_][A-Za-z0-9_]*|[0-9][A-Za-z0-9_.']*|::|->"#)]
    #[regex(br#""([^"\\\n]|\\(?s:.))*"|'([^'\\\n]|\\.)*'"#)]
    #[regex(br#"R"[A-Za-z0-9_]*\("#, raw_string)]
    #[regex(br"[^ \t\r\n\x0b\x0c]", priority = 0)]
    Code,
}

fn raw_string(lexer: &mut Lexer<'_, Lexeme>) {
    let closer = [b")", &lexer.slice()[2..lexer.slice().len() - 1], b"\""].concat();
    let start = lexer.remainder().windows(closer.len()).position(|it| it == closer);
    lexer.bump(start.map_or(0, |start| start + closer.len()));
}

/// A name, a literal, `::`, `->`, one punctuation mark, or a whole directive.
#[derive(Debug, Clone)]
pub struct Token<'a> {
    /// The text. If that is not UTF-8, it is `#` for a directive and otherwise `''`.
    pub text: &'a str,
    /// Where its bytes are.
    pub span: Range<usize>,
    /// The file that the last line marker has named, if any.
    pub file: &'a str,
    /// The line in that file.
    pub line: u32,
    /// Whether that file is a system header.
    pub is_system: bool,
}

impl Token<'_> {
    /// Whether it is a line that starts with `#`.
    pub fn is_directive(&self) -> bool {
        self.text.starts_with('#')
    }
}

impl AsRef<str> for Token<'_> {
    fn as_ref(&self) -> &str {
        self.text
    }
}

/// The tokens of `source`. Comments are dropped, and the preprocessor's line markers are followed.
pub fn tokens(source: &[u8]) -> impl Iterator<Item = Token<'_>> {
    let (mut file, mut line, mut is_system, mut counted) = ("", 1_u32, false, 0);
    let mut system_headers = HashMap::new();
    Lexeme::lexer(source).spanned().filter_map(move |(lexeme, span)| {
        let breaks = source[counted..span.start].iter().filter(|&&byte| byte == b'\n').count();
        (line, counted) = (line.wrapping_add(breaks as u32), span.start);
        let otherwise = if lexeme == Ok(Lexeme::Directive) { "#" } else { "''" };
        let text = str::from_utf8(&source[span.clone()]).unwrap_or(otherwise);
        let Some((number, name, flags)) = line_marker(text) else {
            return Some(Token { text, span, file, line, is_system });
        };
        // The flag 3 also marks a system header's macro in another file, so a file's first marker counts.
        is_system = *system_headers.entry(name).or_insert(flags.contains('3'));
        (line, file) = (number.wrapping_sub(1), name);
        None
    })
}

/// The parts of `# 12 "file.cu" 3`.
fn line_marker(directive: &str) -> Option<(u32, &str, &str)> {
    let (number, rest) = directive.strip_prefix("# ")?.split_once(" \"")?;
    let (file, flags) = rest.rsplit_once('"')?;
    Some((number.parse().ok()?, file, flags))
}

/// Whether a token is a name or a keyword.
pub fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

/// If `tokens` starts with an opening bracket, returns the tokens inside that pair of brackets and the
/// tokens after it.
pub fn bracketed<T: AsRef<str>>(tokens: &[T]) -> Option<(&[T], &[T])> {
    let (open, mut depth) = (tokens.first()?.as_ref(), 0);
    let close =
        [("(", ")"), ("[", "]"), ("{", "}"), ("<", ">")].into_iter().find(|it| it.0 == open)?.1;
    let end = tokens.iter().map(T::as_ref).position(|token| {
        depth += i32::from(token == open) - i32::from(token == close);
        depth == 0
    })?;
    Some((&tokens[1..end], &tokens[end + 1..]))
}

/// The words of the code around a line of `source`, and which of them are on that line. Several lines on either
/// side are read, since debug information may name any line of a statement.
pub fn around(source: &[u8], line: u32) -> (Vec<&str>, Range<usize>) {
    const REACH: u32 = 8;
    let near = tokens(source).take_while(|it| it.line < line + REACH);
    let near = Vec::from_iter(near.filter(|it| it.line + REACH >= line && !it.is_directive()));
    let [start, end] = [line, line + 1].map(|line| near.partition_point(|it| it.line < line));
    (near.iter().map(|it| it.text).collect(), start..end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signs_in_literals_and_comments_do_not_count() {
        let source =
            b"# 7 \"a.cu\"\nf(\"a//\\\")\", '(') /*/ g(\n \xe9 */; // h\nR\"x()\")x\" it's";
        let found = Vec::from_iter(tokens(source).map(|it| (it.text, it.line)));
        let first = ["f", "(", r#""a//\")""#, ",", "'('", ")"].map(|text| (text, 7));
        assert_eq!(found[..6], first);
        assert_eq!(found[6..], [(";", 8), (r#"R"x()")x""#, 9), ("it", 9), ("'", 9), ("s", 9)]);
    }

    #[test]
    fn a_long_token_needs_no_stack() {
        let long = "a* \\n".repeat(200_000);
        assert_eq!(tokens(format!("/*{long}*/ \"{long}\"\n#{long}").as_bytes()).count(), 2);
    }
}
