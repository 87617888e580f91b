//! `printf`.

use std::ffi::CStr;

use cuport_device::Flat;
use cuport_kernel::Ptr;

use super::conversion::Conversion;
use super::{Cells, HEAP, Source};

/// What `printf` takes after its format: a number, or a string.
pub trait Argument {
    #[doc(hidden)]
    fn value(&self) -> Value<'_>;
}

pub enum Value<'a> {
    Whole(u64),
    Real(f64),
    Memory(&'a dyn Source),
    Words(Ptr<u64>),
}

/// A `va_list`, as all the arguments of a `printf`.
#[derive(Debug)]
pub struct Words(pub Ptr<Ptr<u64>>);

macro_rules! arguments {
    ($($(<$T:ident>)? for $type:ty => |$it:ident| $value:expr;)*) => {$(
        impl $(<$T: Flat>)? Argument for $type {
            fn value(&self) -> Value<'_> {
                let $it = self;
                $value
            }
        }
    )*};
}

arguments! {
    for i32 => |it| Value::Whole((*it as u32).into());
    for u32 => |it| Value::Whole((*it).into());
    for i64 => |it| Value::Whole(*it as u64);
    for u64 => |it| Value::Whole(*it);
    for f64 => |it| Value::Real(*it);
    for f32 => |it| Value::Real((*it).into());
    for Words => |it| Value::Words(HEAP[it.0].get());
    <T> for Cells<'_, T> => |it| Value::Memory(it);
    for &CStr => |it| Value::Memory(it);
    <T> for &T => |it| Value::Memory(it);
    <T> for &[T] => |it| Value::Memory(it);
    <T> for Ptr<T> => |it| Value::Memory(it);
}

pub(super) fn padded(text: Vec<u8>, width: usize, is_left: bool, fill: u8) -> Vec<u8> {
    let room = vec![fill; width.saturating_sub(text.len())];
    if is_left { [text, room] } else { [room, text] }.concat()
}

/// Takes the bytes at the start of `text` that are wanted.
pub(super) fn leading<'a>(text: &mut &'a [u8], is_wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    text.split_off(..text.iter().take_while(|&&it| is_wanted(it)).count()).unwrap_or_default()
}

/// Takes a length modifier such as `l` from the start of `format`, and returns the bytes of the integer that it means.
pub(super) fn operand_size(format: &mut &[u8]) -> usize {
    match leading(format, |it| matches!(it, b'h' | b'l' | b'L' | b'q' | b'j' | b'z' | b't')) {
        [] => 4,
        b"h" => 2,
        b"hh" => 1,
        _ => 8,
    }
}

/// The number that `digits` spell, or the largest `i32` if that is less.
pub(super) fn count(digits: &[u8]) -> i32 {
    digits.iter().fold(0, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()))
}

/// The text that `printf` writes.
#[track_caller]
pub fn formatted(format: impl Source, arguments: &[&dyn Argument]) -> Vec<u8> {
    filled(&format.borrowed_text(), arguments)
}

#[track_caller]
fn filled(mut rest: &[u8], arguments: &[&dyn Argument]) -> Vec<u8> {
    let values = || arguments.iter().map(|it| it.value());
    let list = values()
        .find_map(|it| if let Value::Words(start) = it { Some(HEAP.slice(start)) } else { None });
    // As in the calling convention, the floats are apart from the rest, so `%d` never gets one's bits.
    let mut reals =
        values().filter_map(|it| if let Value::Real(real) = it { Some(real) } else { None });
    let others = values().filter(|it| !matches!(it, Value::Words(_) | Value::Real(_)));
    let mut others = others.chain(list.unwrap_or_default().iter().map(|it| Value::Whole(it.get())));
    let whole = |value: Option<Value<'_>>| match value {
        Some(Value::Whole(whole)) => whole,
        Some(Value::Memory(memory)) => memory.address().unwrap_or(1 << 40),
        _ => panic!("`printf` lacks an integer for its format"),
    };
    let mut text = Vec::with_capacity(rest.len() + 64);
    loop {
        text.extend_from_slice(leading(&mut rest, |it| it != b'%'));
        let (spelt, start) = (rest, text.len());
        if rest.split_off_first().is_none() {
            return text;
        }
        let flags = leading(&mut rest, |it| matches!(it, b'-' | b'+' | b' ' | b'#' | b'0' | b'\''));
        let mut number = |rest: &mut &[u8]| match leading(rest, |it| it == b'*') {
            [] => count(leading(rest, |it| it.is_ascii_digit())),
            _ => whole(others.next()) as i32,
        };
        let width = number(&mut rest);
        let has_precision = !leading(&mut rest, |it| it == b'.').is_empty();
        let precision =
            has_precision.then(|| number(&mut rest)).and_then(|it| usize::try_from(it).ok());
        let unused = 64 - 8 * operand_size(&mut rest);
        let (is_left, letter) =
            (width < 0 || flags.contains(&b'-'), rest.split_off_first().copied().unwrap_or(0));
        let conversion =
            Conversion { flags, is_left, width: width.unsigned_abs() as usize, precision, letter };
        match letter {
            b'd' | b'i' => {
                let value = (whole(others.next()) << unused) as i64 >> unused;
                conversion.integer(&mut text, value < 0, value.unsigned_abs());
            }
            b'u' | b'o' | b'x' | b'X' => {
                conversion.integer(&mut text, false, whole(others.next()) << unused >> unused)
            }
            b'e' | b'f' | b'g' | b'a' | b'E' | b'F' | b'G' | b'A' => {
                let real =
                    reals.next().or_else(|| list.map(|_| f64::from_bits(whole(others.next()))));
                conversion.float(&mut text, real.expect("`printf` lacks a float for its format"));
            }
            b'c' => text.push(whole(others.next()) as u8),
            b'p' => match whole(others.next()) {
                0 => text.extend(b"(nil)"),
                address => text.extend(format!("{address:#x}").bytes()),
            },
            b's' => text.extend(match others.next() {
                Some(Value::Memory(memory)) if !memory.is_null() => {
                    memory.text_within(precision.unwrap_or(usize::MAX))
                }
                Some(Value::Memory(_) | Value::Whole(0)) => "(null)".into(),
                Some(Value::Whole(bits)) if list.is_some() => {
                    Ptr::<i8>::from_bits(bits).text_within(precision.unwrap_or(usize::MAX))
                }
                _ => panic!("`printf` lacks a string for its format"),
            }),
            b'n' => panic!("`printf` does not take `%n`"),
            b'%' => text.push(b'%'),
            _ => text.extend(&spelt[..spelt.len() - rest.len()]),
        }
        if matches!(letter, b'c' | b'p' | b's') {
            conversion.pad(&mut text, start, None);
        }
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __format {
    ($format:expr $(, $argument:expr)* $(,)?) => { $crate::c::formatted($format, &[$(&$argument),*]) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __fprintf {
    ($file:expr, $($rest:tt)*) => { $crate::c::File::print($file, &$crate::c::format!($($rest)*)) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __printf {
    ($($all:tt)*) => { $crate::c::fprintf!($crate::c::STDOUT, $($all)*) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __snprintf {
    ($to:expr, $room:expr, $($rest:tt)*) => {{
        let (room, text): (u64, _) = ($room, $crate::c::format!($($rest)*));
        if room > 0 {
            $crate::c::Target::write_text(&mut { $to }, 0, &text[..text.len().min(room as usize - 1)]);
        }
        text.len() as i32
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __sprintf {
    ($to:expr, $($rest:tt)*) => { $crate::c::snprintf!($to, u64::MAX, $($rest)*) };
}

#[cfg(test)]
#[allow(unsafe_code)]
mod tests {
    use std::ffi::{CStr, CString, c_char};

    unsafe extern "C" {
        fn snprintf(to: *mut c_char, room: usize, format: *const c_char, ...) -> i32;
    }

    macro_rules! compare {
        ($letters:expr, $values:expr) => {
            for flags in ["", "-", "+0", " ", "#", "#0"] {
                for field in ["", "12", ".0", "9.1", ".3", ".17", ".1200"] {
                    for (letter, value) in
                        $letters.into_iter().flat_map(|it| $values.map(move |value| (it, value)))
                    {
                        let (format, mut room) = (
                            CString::new(format!("<%{flags}{field}{letter}>")).unwrap(),
                            [0_u8; 2048],
                        );
                        // SAFETY: the format takes one value of this type.
                        unsafe {
                            snprintf(room.as_mut_ptr().cast(), room.len(), format.as_ptr(), value)
                        };
                        let own = String::from_utf8(super::formatted(&*format, &[&value])).unwrap();
                        assert_eq!(
                            own,
                            CStr::from_bytes_until_nul(&room).unwrap().to_str().unwrap(),
                            "{format:?} of {value:?}"
                        );
                    }
                }
            }
        };
    }

    #[test]
    fn numbers_are_printed_as_by_the_c_library() {
        compare!(["d", "u", "x", "X", "o", "hhd"], [0, 1, -1, 8, 300, i32::MIN]);
        let floats = [
            0.0,
            -0.0,
            0.5,
            2.5,
            0.25,
            35.0,
            9.96,
            100.0,
            1e-4,
            9.9e-5,
            123456.0,
            -1e100,
            5e-324,
            f64::INFINITY,
            -f64::NAN,
        ];
        compare!(["f", "e", "g", "G"], floats);
    }
}
