//! The tokens of the user's own files in a preprocessed text, and the insertions between them.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::Path;

use cuport_syntax::cpp::{self, Token};

/// The words that can stand before a name which they do not declare.
pub(super) const KEYWORDS: &str = "return else do case goto new delete throw sizeof if while for switch asm __asm__ using operator";

pub(super) fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

pub(super) struct Source<'a> {
    text: &'a [u8],
    tokens: Vec<Token<'a>>,
    /// For each token, the index of the matching bracket, or else its own.
    partners: Vec<usize>,
    insertions: Vec<(usize, String)>,
}

impl<'a> Source<'a> {
    pub(super) fn read(text: &'a [u8], tools: &Path) -> Self {
        let libraries = ["include", "toolkit-include"].map(|it| fs::canonicalize(tools.join(it)));
        let is_library = |file: &str| {
            fs::canonicalize(file)
                .is_ok_and(|path| libraries.iter().flatten().any(|it| path.starts_with(it)))
        };
        let mut own = HashMap::new();
        let tokens =
            Vec::from_iter(cpp::tokens(text).filter(|it| !it.is_directive()).filter(|it| {
                *own.entry(it.file).or_insert_with(|| {
                    !(it.is_system
                        || it.file.is_empty()
                        || it.file.starts_with('<')
                        || is_library(it.file))
                })
            }));
        let (mut partners, mut open) = (Vec::from_iter(0..tokens.len()), Vec::new());
        for (index, token) in tokens.iter().enumerate() {
            open.extend(matches!(token.text, "(" | "[" | "{").then_some(index));
            if let Some(partner) = open.pop_if(|_| matches!(token.text, ")" | "]" | "}")) {
                partners.swap(index, partner);
            }
        }
        Self { text, tokens, partners, insertions: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.tokens.len()
    }

    /// The token's text, which is empty beyond either end.
    pub(super) fn at(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |it| it.text)
    }

    pub(super) fn before(&self, index: usize) -> &'a str {
        self.at(index.wrapping_sub(1))
    }

    /// Whether the tokens from `index` on are the words of `text`.
    pub(super) fn has(&self, index: usize, text: &str) -> bool {
        text.split(' ')
            .enumerate()
            .all(|(offset, word)| self.at(index.wrapping_add(offset)) == word)
    }

    pub(super) fn words(&self, range: Range<usize>) -> impl Iterator<Item = &'a str> {
        range.map(|index| self.at(index))
    }

    /// Whether the token is a name, and not one of `KEYWORDS`.
    pub(super) fn is_name(&self, index: usize) -> bool {
        cpp::is_name(self.at(index)) && !is_among(self.at(index), KEYWORDS)
    }

    pub(super) fn partner(&self, index: usize) -> usize {
        self.partners.get(index).copied().unwrap_or(index)
    }

    /// The indices in `range` that are not inside brackets. Of a pair of those, it has the first.
    pub(super) fn outer(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let all = std::iter::successors(Some(range.start), |&index| {
            Some(self.partner(index).max(index) + 1)
        });
        all.take_while(move |&index| index < range.end)
    }

    /// The parts between the commas of the brackets that open at `open`.
    pub(super) fn list(&self, open: usize) -> Vec<Range<usize>> {
        let (close, mut start, mut angles, mut parts) =
            (self.partner(open), open + 1, 0, Vec::new());
        let closes = |index: usize| self.outer(index..close).any(|it| self.at(it) == ">");
        for index in self.outer(start..close).chain([close]) {
            match self.at(index) {
                "<" if self.is_name(index - 1) && closes(index) => angles += 1,
                ">" if angles > 0 => angles -= 1,
                word if index == close || (word == "," && angles == 0) => {
                    parts.push(std::mem::replace(&mut start, index + 1)..index)
                }
                _ => {}
            }
        }
        parts
    }

    /// Where the postfix expression starts whose last token is at `last`, as in `(*grid).cells[y]`.
    pub(super) fn operand_start(&self, mut last: usize) -> Option<usize> {
        loop {
            last = match self.at(last) {
                "]" => self.partner(last).checked_sub(1)?,
                ")" if self.is_name(self.partner(last).wrapping_sub(1)) => self.partner(last) - 1,
                ")" => {
                    return Some(self.partner(last))
                        .filter(|&open| self.before(open) != ">" || self.has(open - 2, "> >"));
                }
                _ if !self.is_name(last) => return None,
                _ if matches!(self.before(last), "." | "->" | "::") => last.checked_sub(2)?,
                _ => return Some(last),
            };
        }
    }

    /// The index after the postfix expression that goes on at `next`.
    pub(super) fn operand_end(&self, mut next: usize) -> usize {
        loop {
            next = match self.at(next) {
                "[" | "(" => self.partner(next) + 1,
                "." | "->" => next + 2,
                _ => return next,
            };
        }
    }

    /// Whether the expression may be evaluated once more.
    pub(super) fn is_repeatable(&self, range: Range<usize>) -> bool {
        !range.into_iter().any(|it| {
            self.at(it) == "="
                || self.has(it, "+ +")
                || self.has(it, "- -")
                || (self.is_name(it) && self.at(it + 1) == "(")
        })
    }

    /// Whether a `&` takes the address of the operand that starts at `start`. After a `)`, it is taken to.
    pub(super) fn is_addressed(&self, start: usize) -> bool {
        let left = start.wrapping_sub(2);
        self.before(start) == "&"
            && !(self.is_name(left)
                || matches!(self.at(left), "&" | "]")
                || self.at(left).starts_with(char::is_numeric))
    }

    /// The text of these tokens, on one line.
    pub(super) fn spelt(&self, range: Range<usize>) -> String {
        let gap = |index: usize| {
            if index > 0 && self.tokens[index - 1].span.end < self.tokens[index].span.start {
                " "
            } else {
                ""
            }
        };
        range.flat_map(|index| [gap(index), self.at(index)]).collect()
    }

    pub(super) fn place(&self, index: usize) -> (&'a str, u32) {
        (self.tokens[index].file, self.tokens[index].line)
    }

    pub(super) fn insert_before(&mut self, index: usize, text: String) {
        self.insertions.push((self.tokens[index].span.start, text));
    }

    pub(super) fn insert_after(&mut self, index: usize, text: String) {
        self.insertions.push((self.tokens[index].span.end, text));
    }

    /// Puts `text` before the user's first token, unless it is there already.
    pub(super) fn declare(&mut self, text: &str) {
        if self.insertions.iter().all(|(_, known)| known != text) {
            self.insert_before(0, text.into());
        }
    }

    pub(super) fn append(&mut self, text: String) {
        self.insertions.push((self.text.len(), text));
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        self.insertions.sort_by_key(|it| it.0);
        let (mut out, mut copied) = (Vec::with_capacity(self.text.len()), 0);
        for (at, text) in self.insertions {
            out.extend([&self.text[copied..at], text.as_bytes()].concat());
            copied = at;
        }
        [&out, &self.text[copied..]].concat()
    }
}

/// The three numbers in which `cuport/probes.h` takes a name.
pub(super) fn numbers(name: &str) -> String {
    let mut bytes = [0; 24];
    bytes.iter_mut().zip(name.bytes()).for_each(|(place, byte)| *place = byte);
    Vec::from_iter(
        bytes.as_chunks().0.iter().map(|&word| format!("{}LL", i64::from_le_bytes(word))),
    )
    .join(", ")
}
