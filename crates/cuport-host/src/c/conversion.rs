//! One conversion of `printf`, such as `%-8.3f`.

use std::io::Write;

use cuport_sample::sprintf;

#[derive(Default)]
pub(super) struct Conversion<'a> {
    pub(super) flags: &'a [u8],
    pub(super) is_left: bool,
    pub(super) width: usize,
    pub(super) precision: Option<usize>,
    pub(super) letter: u8,
}

/// Rust formats no more digits than this after the point. No `f64` has any there but zeros.
const MOST_DIGITS: usize = 1100;

impl Conversion<'_> {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> Option<u8> {
        if is_negative { Some(b'-') } else { [b'+', b' '].into_iter().find(|&flag| self.has(flag)) }
    }

    /// Fills the field that begins at `start`. If zeros may fill it, `digits` says where they go.
    pub(super) fn pad(&self, text: &mut Vec<u8>, start: usize, digits: Option<usize>) {
        let (at, fill) = match digits {
            _ if text.len() - start >= self.width => return,
            _ if self.is_left => (text.len(), b' '),
            Some(digits) if self.has(b'0') => (digits, b'0'),
            _ => (start, b' '),
        };
        text.splice(at..at, std::iter::repeat_n(fill, start + self.width - text.len()));
    }

    pub(super) fn integer(&self, text: &mut Vec<u8>, is_negative: bool, size: u64) {
        let (start, letter) = (text.len(), self.letter);
        text.extend(self.sign(is_negative).filter(|_| matches!(letter, b'd' | b'i')));
        if size != 0 && matches!(letter, b'x' | b'X') && self.has(b'#') {
            text.extend([b'0', letter]);
        }
        let digits = text.len();
        _ = match letter {
            _ if size == 0 && self.precision == Some(0) => Ok(()),
            b'x' => write!(text, "{size:x}"),
            b'X' => write!(text, "{size:X}"),
            b'o' => write!(text, "{size:o}"),
            _ => {
                let reversed = std::iter::successors(Some(size), |&it| (it > 9).then_some(it / 10));
                reversed.for_each(|it| text.push(b'0' + (it % 10) as u8));
                text[digits..].reverse();
                Ok(())
            }
        };
        let needs_zero = letter == b'o' && self.has(b'#') && text.get(digits) != Some(&b'0');
        let zeros =
            self.precision.unwrap_or(0).saturating_sub(text.len() - digits).max(needs_zero.into());
        if zeros > 0 {
            text.splice(digits..digits, std::iter::repeat_n(b'0', zeros));
        }
        self.pad(text, start, Some(digits).filter(|_| self.precision.is_none()));
    }

    pub(super) fn float(&self, text: &mut Vec<u8>, value: f64) {
        let (start, letter) = (text.len(), self.letter.to_ascii_lowercase());
        text.extend(self.sign(value.is_sign_negative()));
        let (digits, size) = (text.len() + if letter == b'a' { 2 } else { 0 }, value.abs());
        match (letter, self.precision) {
            _ if !value.is_finite() => text.extend(if value.is_nan() { b"nan" } else { b"inf" }),
            (b'a', None) => text.extend(sprintf!("%a", size).bytes()),
            (b'a', Some(precision)) => text.extend(sprintf!("%.*a", precision, size).bytes()),
            (_, precision) => self.decimal(text, size, precision.unwrap_or(6)),
        }
        if letter != self.letter {
            text[start..].make_ascii_uppercase();
        }
        self.pad(text, start, Some(digits).filter(|_| value.is_finite()));
    }

    /// `%f`, `%e` or `%g` of a finite number that is not negative.
    fn decimal(&self, text: &mut Vec<u8>, size: f64, precision: usize) {
        let (start, letter) = (text.len(), self.letter.to_ascii_lowercase());
        let places = if letter == b'g' { precision.saturating_sub(1) } else { precision };
        let (known, mut exponent) = (places.min(MOST_DIGITS), None);
        if letter == b'f' {
            _ = write!(text, "{size:.known$}");
        } else {
            _ = write!(text, "{size:.known$e}");
            let mark = text.iter().rposition(|&it| it == b'e').unwrap_or(start);
            exponent = str::from_utf8(&text[mark + 1..]).ok().and_then(|it| it.parse::<i64>().ok());
            text.truncate(mark);
        }
        text.resize(text.len() + places - known, b'0');
        if places == 0 {
            text.push(b'.');
        }
        match exponent.take_if(|&mut it| letter == b'g' && (-4..=places as i64).contains(&it)) {
            Some(power @ 0..) => text[start + 1..][..=power as usize].rotate_left(1),
            Some(power) => {
                text.remove(start + 1);
                text.splice(
                    start..start,
                    b"0.000"[..=power.unsigned_abs() as usize].iter().copied(),
                );
            }
            None => {}
        }
        if !self.has(b'#') {
            while letter == b'g' && text.pop_if(|it| *it == b'0').is_some() {}
            text.pop_if(|it| *it == b'.');
        }
        exponent.inspect(|power| _ = write!(text, "e{power:+03}"));
    }
}
