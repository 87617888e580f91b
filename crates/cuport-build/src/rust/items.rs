//! Splits the PTX that LLVM writes into its top-level items: entries, functions and variables.

use std::collections::HashMap;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Entry,
    Function,
    Variable,
    /// A function that nothing defines.
    Undefined,
}

#[derive(Debug)]
pub(super) struct Item<'a> {
    pub(super) name: &'a str,
    pub(super) kind: Kind,
    /// The whole definition of a variable, or the part of a function before its body.
    pub(super) head: &'a str,
    /// The lines between a function's braces.
    pub(super) body: &'a str,
}

#[derive(Default)]
pub(super) struct Module<'a> {
    /// The version, the target and the address size.
    pub(super) preamble: String,
    pub(super) items: Vec<Item<'a>>,
    by_name: HashMap<&'a str, usize>,
    pub(super) files: HashMap<&'a str, String>,
}

pub(super) fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_$%".contains(letter)
}

/// The names, registers and numbers in some PTX.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_word(letter)).filter(|word| !word.is_empty())
}

impl<'a> Module<'a> {
    pub(super) fn parse(mut rest: &'a str) -> Self {
        let mut module = Self::default();
        while let Some((line, after)) = rest.split_once('\n') {
            let start = std::mem::replace(&mut rest, after);
            let has = |directive: &str| {
                line.starts_with('.') && line.split([' ', '\t']).any(|word| word == directive)
            };
            if [".version", ".target", ".address_size"].into_iter().any(has) {
                module.preamble += &format!("{line}\n");
            } else if let Some((number, name)) =
                line.strip_prefix("\t.file\t").and_then(|file| file.split_once(' '))
            {
                module.files.insert(number, unquoted(name));
            } else if has(".func") || has(".entry") {
                let head = &start[..start.find([';', '{']).unwrap_or(start.len())];
                let (has_body, body);
                (has_body, rest) = (
                    start[head.len()..].starts_with('{'),
                    start.get(head.len() + 1..).unwrap_or_default(),
                );
                (body, rest) = if has_body {
                    rest.split_once("\n}").unwrap_or((rest, ""))
                } else {
                    ("", rest)
                };
                let kind = match () {
                    () if has(".extern") => Kind::Undefined,
                    () if !has_body => continue,
                    () if has(".entry") => Kind::Entry,
                    () => Kind::Function,
                };
                // A function's return value is declared in parentheses before its name.
                let named = line
                    .split_once(')')
                    .filter(|(before, _)| before.contains(".param"))
                    .map_or(line, |(_, after)| after);
                module.add(named.split('(').next(), kind, head, body);
            } else if has(".global") {
                module.add(line.split(['[', '=', ';']).next(), Kind::Variable, line, "");
            }
        }
        module
    }

    /// Adds an item, whose name is the last word of `named`.
    fn add(&mut self, named: Option<&'a str>, kind: Kind, head: &'a str, body: &'a str) {
        let name = named.into_iter().flat_map(words).last().unwrap_or_default();
        self.by_name.insert(name, self.items.len());
        self.items.push(Item { name, kind, head, body });
    }

    pub(super) fn index(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The elements of a variable's initialiser.
    pub(super) fn initial(&self, name: &str) -> Option<impl Iterator<Item = &'a str>> {
        let (_, list) = self.items[self.index(name)?].head.split_once('=')?;
        Some(words(list).filter(|&word| word != "generic"))
    }
}

/// Decodes a PTX string literal. PTX is ASCII, so other bytes are written as octal escapes.
fn unquoted(token: &str) -> String {
    let token = token.trim().strip_prefix('"').and_then(|inner| inner.strip_suffix('"'));
    let (mut rest, mut bytes) = (token.unwrap_or_default().as_bytes(), Vec::new());
    loop {
        let byte;
        (byte, rest) = match rest {
            [b'\\', a @ b'0'..=b'3', b, c, after @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, after)
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
    }
}

pub(super) fn quoted(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
