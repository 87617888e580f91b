//! A cursor over PTX text.

use super::Number;

/// Text that is not PTX, or not PTX that this parser knows.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line} of the PTX: {message}")]
pub struct SyntaxError {
    line: usize,
    message: String,
}

pub(super) type Parsed<T> = Result<T, SyntaxError>;

/// Hands out tokens: words (names, directives, opcodes and numbers), strings and single punctuation
/// marks.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    /// The start of the next token.
    position: usize,
    next: &'a str,
    /// The end of the token before it.
    end: usize,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$%.".contains(&byte)
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str, position: usize) -> Self {
        let mut cursor = Self { text, position, next: "", end: position };
        cursor.take();
        cursor
    }

    pub(super) fn position(&self) -> usize {
        self.position
    }

    /// The text from `start` to the end of the last token taken.
    pub(super) fn since(&self, start: usize) -> &'a str {
        &self.text[start.min(self.end)..self.end]
    }

    /// The text of each line comment before the next token.
    pub(super) fn comments(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let gap = &self.text[self.end..self.position];
        gap.lines()
            .filter_map(|line| Some(line.trim_ascii_start().strip_prefix("//")?.trim_ascii()))
    }

    /// The next token, which is empty at the end.
    pub(super) fn peek(&self) -> &'a str {
        self.next
    }

    pub(super) fn take(&mut self) -> &'a str {
        let taken = self.next;
        self.end = self.position + taken.len();
        let mut rest = &self.text[self.end..];
        loop {
            rest = rest.trim_ascii_start();
            let closer = match rest.as_bytes() {
                [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => break,
            };
            rest = rest[2..].split_once(closer).map_or("", |(_, after)| after);
        }
        self.position = self.text.len() - rest.len();
        self.next = &rest[..token_length(rest)];
        taken
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        let found = self.next == token;
        if found {
            self.take();
        }
        found
    }

    pub(super) fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub(super) fn expected(&self, what: &str) -> SyntaxError {
        let found = if self.next.is_empty() { "the end" } else { self.next };
        let line = self.text[..self.position].bytes().filter(|&byte| byte == b'\n').count() + 1;
        SyntaxError { line, message: format!("expected {what}, found `{found}`") }
    }

    pub(super) fn at_name(&self) -> bool {
        self.next.starts_with(|c: char| c.is_ascii_alphabetic() || "_$%".contains(c))
    }

    pub(super) fn name(&mut self) -> Parsed<&'a str> {
        if self.at_name() { Ok(self.take()) } else { Err(self.expected("a name")) }
    }

    pub(super) fn number(&mut self) -> Parsed<Number> {
        let negative = self.eat("-");
        let number = literal(self.next).ok_or_else(|| self.expected("a number"))?;
        self.take();
        Ok(match number {
            _ if !negative => number,
            Number::Integer(value) => Number::Integer(value.wrapping_neg()),
            Number::Single(bits) => Number::Single(bits ^ 1 << 31),
            Number::Double(value) => Number::Double(-value),
        })
    }

    pub(super) fn integer(&mut self) -> Parsed<u64> {
        match self.number()? {
            Number::Integer(value) => Ok(value),
            _ => Err(self.expected("an integer before this")),
        }
    }

    /// `+4`, `+-4`, `-4` or nothing.
    pub(super) fn offset(&mut self) -> Parsed<u64> {
        if self.eat("+") || self.next == "-" { self.integer() } else { Ok(0) }
    }

    /// Items separated by commas, up to and including `closer`.
    pub(super) fn list<T>(
        &mut self,
        closer: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Skips a `{ ... }` with all the blocks nested in it, and passes each token other than a brace
    /// to `see`.
    pub(super) fn skip_block(&mut self, mut see: impl FnMut(&'a str)) -> Parsed<()> {
        self.expect("{")?;
        let mut depth = 1_usize;
        while depth > 0 {
            match self.take() {
                "{" => depth += 1,
                "}" => depth -= 1,
                "" => return Err(self.expected("`}`")),
                token => see(token),
            }
        }
        Ok(())
    }

    /// Skips past the next `;`, and returns all that it has skipped.
    pub(super) fn skip_statement(&mut self) -> &'a str {
        let start = self.position;
        while !matches!(self.take(), ";" | "") {}
        self.since(start)
    }

    /// One item or more, with commas between them.
    pub(super) fn separated<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }
}

fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut end = 0;
    if bytes.first() == Some(&b'"') {
        end = 1;
        while end < bytes.len() && bytes[end] != b'"' {
            end += if bytes[end] == b'\\' { 2 } else { 1 };
        }
        return (end + 1).min(bytes.len());
    }
    loop {
        end += match bytes[end..] {
            [byte, ..] if is_word_byte(byte) => 1,
            // As in `ld.shared::cta`.
            [b':', b':', ..] if end > 0 => 2,
            // As in `1.5e-3`.
            [b'+' | b'-', ..] if is_open_exponent(&text[..end]) => 1,
            _ if end > 0 => return end,
            _ => return text.chars().next().map_or(0, char::len_utf8),
        };
    }
}

fn is_open_exponent(word: &str) -> bool {
    word.strip_suffix(['e', 'E'])
        .is_some_and(|mantissa| mantissa.parse::<f64>().is_ok() && mantissa.contains('.'))
}

fn literal(word: &str) -> Option<Number> {
    if !word.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let integer = |digits: &str, radix: u32| {
        u64::from_str_radix(digits.trim_end_matches('U'), radix).ok().map(Number::Integer)
    };
    match word.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => integer(digits, 16),
        Some(("0b" | "0B", digits)) => integer(digits, 2),
        Some(("0f" | "0F", digits)) => u32::from_str_radix(digits, 16).ok().map(Number::Single),
        Some(("0d" | "0D", digits)) => {
            u64::from_str_radix(digits, 16).ok().map(f64::from_bits).map(Number::Double)
        }
        _ if word.contains(['.', 'e', 'E']) => word.parse().ok().map(Number::Double),
        _ => integer(word, if word.starts_with('0') { 8 } else { 10 }),
    }
}
