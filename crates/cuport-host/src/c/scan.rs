//! `scanf`.

use super::format::{count as number, leading, operand_size};
use super::numbers::{Input, Lexeme, Text};
use super::strings::is_space;
use super::{File, Source, Target};

/// An input, and how many bytes have been taken from it.
struct Counted<'a, I>(&'a mut I, usize);

impl<I: Input> Input for Counted<'_, I> {
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        self.0.peek()
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.1 += 1;
        self.0.advance();
    }
}

enum Scanned {
    /// Its bits, and its size in bytes.
    Number(u64, usize),
    Text(Vec<u8>),
}

/// Takes the set of a `%[` from the start of `format`.
fn set(format: &mut &[u8]) -> [bool; 256] {
    let is_negated =
        format.split_off(..usize::from(format.starts_with(b"^"))).is_some_and(|it| !it.is_empty());
    let end =
        format.iter().skip(1).position(|&byte| byte == b']').map_or(format.len(), |at| at + 1);
    let (mut members, mut all) = (&format[..end], [is_negated; 256]);
    *format = format.get(end + 1..).unwrap_or_default();
    while let [low, b'-', high, rest @ ..] | [low @ high, rest @ ..] = members {
        (*low..=*high).for_each(|byte| all[usize::from(byte)] = !is_negated);
        members = rest;
    }
    all
}

fn run(input: &mut impl Input, width: usize, is_wanted: impl Fn(u8) -> bool) -> Option<Vec<u8>> {
    Some(Vec::from_iter((0..width).map_while(|_| input.take_if(&is_wanted))))
        .filter(|it| !it.is_empty())
}

#[track_caller]
fn scan(input: &mut impl Input, mut format: &[u8], targets: &mut [&mut dyn Target]) -> i32 {
    let (input, mut targets, mut count) = (&mut Counted(input, 0), targets.iter_mut(), 0);
    let ended = |count: i32| if count == 0 { -1 } else { count };
    while let Some(&first) = format.split_off_first() {
        if is_space(first) {
            input.skip_spaces();
            continue;
        }
        let mut option =
            |is_wanted: fn(u8) -> bool| leading(&mut format, |it| first == b'%' && is_wanted(it));
        let (is_skipped, width) =
            (!option(|it| it == b'*').is_empty(), option(|it| it.is_ascii_digit()));
        let size = if first == b'%' { operand_size(&mut format) } else { 0 };
        let letter = if first == b'%' { format.split_off_first().copied() } else { None };
        if letter.is_some_and(|it| !matches!(it, b'c' | b'[' | b'n')) {
            input.skip_spaces();
        }
        if input.peek().is_none() && letter != Some(b'n') {
            return ended(count);
        }
        let width = match width {
            [] if letter == Some(b'c') => 1,
            [] => usize::MAX,
            digits => number(digits) as usize,
        };
        let valid = |lexeme: Lexeme| Some(lexeme).filter(|it| it.valid > 0);
        let whole = |whole: u64| Scanned::Number(whole, size);
        let terminated = |text: Vec<u8>| Scanned::Text([text, vec![0]].concat());
        let value = match letter {
            None | Some(b'%') if input.take_if(|byte| byte == first).is_some() => continue,
            Some(b'd' | b'i') => {
                valid(Lexeme::whole(input, width, if letter == Some(b'd') { 10 } else { 0 }))
                    .map(|it| whole(it.signed() as u64))
            }
            Some(letter @ (b'u' | b'o' | b'x' | b'X')) => {
                let radix = [(b'u', 10), (b'o', 8)]
                    .into_iter()
                    .find(|it| it.0 == letter)
                    .map_or(16, |it| it.1);
                valid(Lexeme::whole(input, width, radix)).map(|it| whole(it.unsigned()))
            }
            Some(b'e' | b'f' | b'g' | b'E' | b'F' | b'G') => {
                valid(Lexeme::real(input, width)).map(|it| {
                    if size == 8 {
                        whole(it.float::<f64>().to_bits())
                    } else {
                        Scanned::Number(it.float::<f32>().to_bits().into(), 4)
                    }
                })
            }
            Some(b'c') => run(input, width, |_| true).map(Scanned::Text),
            Some(b's') => run(input, width, |byte| !is_space(byte)).map(terminated),
            Some(b'[') => {
                let set = set(&mut format);
                run(input, width, |byte| set[usize::from(byte)]).map(terminated)
            }
            Some(b'n') => Some(whole(input.1 as u64)),
            _ => None,
        };
        let Some(value) = value else { break };
        if !is_skipped {
            let target = targets.next().expect("`scanf` has too few arguments");
            match value {
                Scanned::Number(bits, size) => target.write(0, &bits.to_le_bytes()[..size]),
                Scanned::Text(text) => target.write(0, &text),
            }
            count += i32::from(letter != Some(b'n'));
        }
    }
    count
}

#[track_caller]
pub fn sscanf(text: impl Source, format: impl Source, targets: &mut [&mut dyn Target]) -> i32 {
    scan(&mut Text::new(text), &format.borrowed_text(), targets)
}

#[track_caller]
pub fn fscanf(file: File, format: impl Source, targets: &mut [&mut dyn Target]) -> i32 {
    file.with(|stream| scan(stream, &format.borrowed_text(), targets))
}

#[doc(hidden)]
#[macro_export]
macro_rules! __sscanf {
    ($text:expr, $format:expr $(, $target:expr)* $(,)?) => { $crate::c::sscanf($text, $format, &mut [$(&mut { $target }),*]) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __fscanf {
    ($file:expr, $format:expr $(, $target:expr)* $(,)?) => { $crate::c::fscanf($file, $format, &mut [$(&mut { $target }),*]) };
}
