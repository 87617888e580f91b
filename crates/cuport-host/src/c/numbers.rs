//! Reads numbers from text.

use std::ops::Range;
use std::str::FromStr;

use cuport_kernel::{Float, Ptr};

use super::strings::is_space;
use super::{Source, Target};

/// Text that is read a byte at a time.
pub(super) trait Input {
    fn peek(&mut self) -> Option<u8>;
    fn advance(&mut self);

    #[inline(always)]
    fn take_if(&mut self, is_wanted: impl FnOnce(u8) -> bool) -> Option<u8> {
        self.peek().filter(|&byte| is_wanted(byte)).inspect(|_| self.advance())
    }

    fn skip_spaces(&mut self) {
        while self.take_if(is_space).is_some() {}
    }
}

/// A string, and how much of it has been read.
pub(super) struct Text<S> {
    source: S,
    pub(super) position: usize,
    /// A copy of the bytes in the range `held`.
    piece: [u8; 32],
    held: Range<usize>,
}

impl<S: Source> Text<S> {
    pub(super) fn new(source: S) -> Self {
        Self { source, position: 0, piece: [0; _], held: 0..0 }
    }

    #[inline(never)]
    #[track_caller]
    fn read_ahead(&mut self) {
        // The end of a caller's array is not known, so nothing may be read beyond the zero.
        let left = Some(self.source.size())
            .filter(|&it| it != usize::MAX)
            .map_or(1, |it| it.saturating_sub(self.position));
        self.held = self.position..self.position + left.clamp(1, self.piece.len());
        self.source.read(self.position, &mut self.piece[..self.held.len()]);
    }
}

impl<S: Source> Input for Text<S> {
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        if self.position >= self.held.end {
            self.read_ahead();
        }
        Some(self.piece[self.position - self.held.start]).filter(|&byte| byte != 0)
    }

    #[inline]
    fn advance(&mut self) {
        self.position += 1;
    }
}

/// What has been read of a number, and how many of those bytes make a whole one.
pub(super) struct Lexeme {
    text: String,
    pub(super) valid: usize,
    radix: u32,
}

impl Lexeme {
    fn new(radix: u32) -> Self {
        Self { text: String::with_capacity(32), valid: 0, radix }
    }

    #[inline(always)]
    fn add(
        &mut self,
        input: &mut impl Input,
        width: usize,
        is_wanted: impl FnOnce(char) -> bool,
    ) -> bool {
        let byte = (self.text.len() < width)
            .then(|| input.take_if(|byte| is_wanted(byte.to_ascii_lowercase().into())))
            .flatten();
        byte.inspect(|byte| self.text.push(byte.to_ascii_lowercase().into()));
        byte.is_some()
    }

    #[inline(always)]
    fn add_digits(&mut self, input: &mut impl Input, width: usize, radix: u32) {
        while self.add(input, width, |it| it.is_ascii_digit() && radix == 10 || it.is_digit(radix))
        {
            self.valid = self.text.len();
        }
    }

    /// With the `radix` 0, the number's start tells its radix.
    pub(super) fn whole(input: &mut impl Input, width: usize, radix: u32) -> Self {
        let mut own = Self::new(if radix == 0 { 10 } else { radix });
        own.add(input, width, |it| matches!(it, '+' | '-'));
        if [0, 16].contains(&radix) && own.add(input, width, |it| it == '0') {
            own.valid = own.text.len();
            own.radix = if own.add(input, width, |it| it == 'x') { 16 } else { radix.max(8) };
        }
        own.add_digits(input, width, own.radix);
        own
    }

    pub(super) fn real(input: &mut impl Input, width: usize) -> Self {
        let mut own = Self::new(10);
        own.add(input, width, |it| matches!(it, '+' | '-'));
        let start = own.text.len();
        for word in ["infinity", "nan"] {
            let count =
                word.chars().take_while(|&letter| own.add(input, width, |it| it == letter)).count();
            if count > 0 {
                own.valid =
                    [word.len(), 3].into_iter().find(|&it| count >= it).map_or(0, |it| start + it);
                return own;
            }
        }
        own.add_digits(input, width, 10);
        own.radix = if own.text[start..] == *"0" && own.add(input, width, |it| it == 'x') {
            16
        } else {
            10
        };
        own.add_digits(input, width, own.radix);
        if own.add(input, width, |it| it == '.') {
            own.valid += usize::from(own.valid + 1 == own.text.len() && own.valid > 0);
            own.add_digits(input, width, own.radix);
        }
        let mark = if own.radix == 16 { 'p' } else { 'e' };
        if own.valid > 0 && own.add(input, width, |it| it == mark) {
            own.add(input, width, |it| matches!(it, '+' | '-'));
            own.add_digits(input, width, 10);
        }
        own
    }

    /// Its value, which is far beyond 64 bits if that is too large.
    pub(super) fn integer(&self) -> i128 {
        let mut digits =
            self.text[..self.valid].bytes().filter_map(|it| char::from(it).to_digit(self.radix));
        let next =
            |sum: u64, digit: u32| sum.checked_mul(self.radix.into())?.checked_add(digit.into());
        let size = digits.try_fold(0, next).map_or(1 << 70, i128::from);
        if self.text.starts_with('-') { -size } else { size }
    }

    pub(super) fn signed(&self) -> i64 {
        self.integer().clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    pub(super) fn unsigned(&self) -> u64 {
        if self.integer().abs() > u64::MAX.into() { u64::MAX } else { self.integer() as u64 }
    }

    pub(super) fn float<T: FromStr + Default>(&self) -> T {
        let text = &self.text[..self.valid];
        let Some((sign, rest)) = (self.radix == 16).then(|| text.split_once("0x")).flatten() else {
            return text.parse().unwrap_or_default();
        };
        let (digits, power) = rest.split_once('p').unwrap_or((rest, "0"));
        let size = digits
            .chars()
            .filter_map(|it| it.to_digit(16))
            .fold(0.0, |sum, digit| sum * 16.0 + f64::from(digit));
        let places = digits.split_once('.').map_or(0, |it| it.1.len() as i32);
        format!(
            "{sign}{:.60e}",
            size.ldexp(power.parse::<i32>().unwrap_or(0).saturating_sub(4 * places))
        )
        .parse()
        .unwrap_or_default()
    }
}

/// Reads the number at the start of `text`, and writes where it ends to `end`, unless that is null.
fn leading<S: Source>(
    text: S,
    mut end: impl Target,
    read: impl FnOnce(&mut Text<S>) -> Lexeme,
) -> Lexeme {
    let mut input = Text::new(text);
    input.skip_spaces();
    let (start, lexeme) = (input.position, read(&mut input));
    if let Some(address) = input.source.address().filter(|_| !end.is_null()) {
        end.write(
            0,
            &(address + if lexeme.valid > 0 { start + lexeme.valid } else { 0 } as u64)
                .to_le_bytes(),
        );
    }
    lexeme
}

pub fn strtol(text: Ptr<i8>, end: impl Target, radix: i32) -> i64 {
    leading(text, end, |input| Lexeme::whole(input, usize::MAX, radix as u32)).signed()
}

pub fn strtoul(text: Ptr<i8>, end: impl Target, radix: i32) -> u64 {
    leading(text, end, |input| Lexeme::whole(input, usize::MAX, radix as u32)).unsigned()
}

pub fn strtod(text: Ptr<i8>, end: impl Target) -> f64 {
    leading(text, end, |input| Lexeme::real(input, usize::MAX)).float()
}

pub fn strtof(text: Ptr<i8>, end: impl Target) -> f32 {
    leading(text, end, |input| Lexeme::real(input, usize::MAX)).float()
}

/// It also serves as `atoi`.
pub fn atol(text: impl Source) -> i64 {
    leading(text, Ptr::<u8>::NULL, |input| Lexeme::whole(input, usize::MAX, 10)).signed()
}

pub fn atof(text: impl Source) -> f64 {
    leading(text, Ptr::<u8>::NULL, |input| Lexeme::real(input, usize::MAX)).float()
}
