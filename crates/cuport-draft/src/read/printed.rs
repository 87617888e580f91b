//! What libclang's cursors do not say of a function, read from Clang's own print of it: which parts a
//! `for` has, a loop's `#pragma unroll`, the form of a `new` or a `delete`, and the text of assembly.

use std::collections::HashMap;

use clang_sys::*;

use super::clang::Cursor;

const KEYWORDS: [(&str, CXCursorKind); 4] = [
    ("for", CXCursor_ForStmt),
    ("new", CXCursor_CXXNewExpr),
    ("delete", CXCursor_CXXDeleteExpr),
    ("asm", CXCursor_AsmStmt),
];
/// Nothing that is looked at lies further from its keyword, except in the head of a `for`.
const MOST_KEPT: usize = 4096;

/// The print of each such statement or expression from its keyword on, by its `Cursor::key`.
#[derive(Default)]
pub(super) struct Printed(HashMap<usize, String>);

/// Each position in `text` that is outside string and character literals, with its byte.
fn outside_literals(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut quote, mut is_escaped) = (None, false);
    text.bytes().enumerate().filter(move |&(_, byte)| {
        let was_inside = quote.is_some();
        match (quote, byte) {
            _ if is_escaped => is_escaped = false,
            (Some(_), b'\\') => is_escaped = true,
            (Some(open), _) if open == byte => quote = None,
            (None, b'"' | b'\'') => quote = Some(byte),
            _ => {}
        }
        !was_inside && quote.is_none()
    })
}

impl Printed {
    pub(super) fn of(function: Cursor<'_>) -> Self {
        let mut pending = Vec::from_iter(function.children().into_iter().rev());
        let mut found = Vec::new();
        while let Some(cursor) = pending.pop() {
            let children = cursor.children();
            // A statement with an attribute is not exposed. Here that attribute is a loop's pragma.
            found.extend(
                (cursor.kind() == CXCursor_UnexposedStmt
                    || KEYWORDS.iter().any(|it| it.1 == cursor.kind()))
                .then_some(cursor),
            );
            pending.extend(children.into_iter().rev());
        }
        let text = if found.is_empty() { String::new() } else { function.printed() };
        let is_in_word = |at: usize| {
            text.as_bytes()
                .get(at)
                .is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_' || !it.is_ascii())
        };
        let mut printed = Self::default();
        for (word, kind) in KEYWORDS.into_iter().chain([("#pragma", CXCursor_UnexposedStmt)]) {
            let is_word = |at: &usize| {
                text.as_bytes()[*at..].starts_with(word.as_bytes())
                    && !is_in_word(at.wrapping_sub(1))
                    && !is_in_word(at + word.len())
            };
            let places = Vec::from_iter(outside_literals(&text).map(|(at, _)| at).filter(is_word));
            let own = Vec::from_iter(found.iter().filter(|it| it.kind() == kind));
            // If the counts differ, the two cannot be matched, and such nodes stay unknown.
            for (cursor, at) in own.iter().zip(&places).filter(|_| own.len() == places.len()) {
                let line = text[at + word.len()..].lines().next().unwrap_or_default();
                printed.0.insert(cursor.key(), line.trim_start().chars().take(MOST_KEPT).collect());
            }
        }
        printed
    }

    pub(super) fn rest(&self, cursor: Cursor<'_>) -> Option<&str> {
        self.0.get(&cursor.key()).map(String::as_str)
    }

    /// Whether a `for` has a start, a condition and a step.
    pub(super) fn parts(&self, cursor: Cursor<'_>) -> Option<[bool; 3]> {
        let (head, mut depth, mut marks) = (self.rest(cursor)?, 0, vec![0]);
        for (at, byte) in outside_literals(head) {
            depth += i32::from(b"({".contains(&byte)) - i32::from(b")}".contains(&byte));
            marks.extend(((byte == b';' && depth == 1) || depth == 0).then_some(at));
            if let (0, &[a, b, c, d]) = (depth, &marks[..]) {
                return Some(
                    [[a, b], [b, c], [c, d]]
                        .map(|[from, to]| !head[from + 1..to].trim().is_empty()),
                );
            }
        }
        None
    }

    /// The count of a `#pragma unroll`, or 0 if it has none that is a plain number.
    pub(super) fn unroll(&self, cursor: Cursor<'_>) -> Option<u64> {
        let rest = self.rest(cursor)?;
        let count = rest
            .strip_prefix("unroll")
            .map(|count| count.trim_matches([' ', '(', ')', 'U']).parse().unwrap_or(0));
        count.or(rest.starts_with("nounroll").then_some(1))
    }
}
