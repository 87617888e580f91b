//! `printf`.

use std::ffi::CStr;

use cuport_device::Flat;
use cuport_kernel::Ptr;
use cuport_sample::sprintf;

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

/// The text that `printf` writes.
#[track_caller]
pub fn formatted(format: impl Source, arguments: &[&dyn Argument]) -> Vec<u8> {
    let (format, mut text) = (format.text(), Vec::new());
    // As in the calling convention, the floats are apart from the rest, so `%d` never gets one's bits.
    let (reals, others): (Vec<_>, Vec<_>) =
        arguments.iter().map(|it| it.value()).partition(|it| matches!(it, Value::Real(_)));
    let words = if let [Value::Words(start)] = others[..] { HEAP.slice(start) } else { &[] };
    let others = others.into_iter().filter(|it| !matches!(it, Value::Words(_)));
    let mut others = others.chain(words.iter().map(|it| Value::Whole(it.get())));
    let (mut reals, mut rest, is_list) = (reals.into_iter(), &format[..], !words.is_empty());
    let whole = |value: Option<Value<'_>>| match value {
        Some(Value::Whole(whole)) => whole,
        Some(Value::Memory(memory)) => memory.address().unwrap_or(1 << 40),
        _ => panic!("`printf` lacks an integer for its format"),
    };
    while let Some(at) = rest.iter().position(|&byte| byte == b'%') {
        text.extend(&rest[..at]);
        let start = &rest[at..];
        rest = &start[1..];
        let mut take = |set: &[u8]| {
            String::from_utf8_lossy(
                rest.split_off(..rest.iter().take_while(|it| set.contains(it)).count())
                    .unwrap_or_default(),
            )
            .into_owned()
        };
        let mut flags = take(b"-+ #0'").replace('\'', "");
        let mut count = |word: String| {
            if word == "*" { whole(others.next()) as i32 } else { word.parse().unwrap_or(0) }
        };
        let width = count(take(b"*0123456789"));
        let precision = (!take(b".").is_empty())
            .then(|| count(take(b"*0123456789")))
            .and_then(|it| usize::try_from(it).ok());
        let unused = 64
            - [("", 32), ("h", 16), ("hh", 8)]
                .into_iter()
                .find({
                    let length = take(b"hlLqjzt");
                    move |it| it.0 == length
                })
                .map_or(64, |it| it.1);
        flags.extend((width < 0).then_some('-'));
        let width = width.unsigned_abs() as usize;
        let letter = char::from(rest.split_off_first().copied().unwrap_or(0));
        let own = format!(
            "%{flags}{}{}{letter}",
            if width > 0 { width.to_string() } else { String::new() },
            precision.map_or(String::new(), |it| format!(".{it}"))
        );
        let padded = |text: Vec<u8>| padded(text, width, flags.contains('-'), b' ');
        text.extend(match letter {
            '%' => vec![b'%'],
            'd' | 'i' => sprintf!(&*own, (whole(others.next()) << unused) as i64 >> unused).into(),
            'u' | 'o' | 'x' | 'X' => {
                sprintf!(&*own, whole(others.next()) << unused >> unused).into()
            }
            'e' | 'f' | 'g' | 'a' | 'E' | 'F' | 'G' | 'A' => match reals.next() {
                Some(Value::Real(real)) => sprintf!(&*own, real).into(),
                _ if is_list => sprintf!(&*own, f64::from_bits(whole(others.next()))).into(),
                _ => panic!("`printf` lacks a float for its format"),
            },
            'c' => padded(vec![whole(others.next()) as u8]),
            'p' => padded(
                Some(whole(others.next()))
                    .filter(|&it| it != 0)
                    .map_or("(nil)".into(), |it| format!("{it:#x}").into()),
            ),
            's' => match others.next() {
                Some(Value::Memory(memory)) if !memory.is_null() => {
                    padded(memory.text_within(precision.unwrap_or(usize::MAX)))
                }
                Some(Value::Memory(_) | Value::Whole(0)) => padded("(null)".into()),
                Some(Value::Whole(bits)) if is_list => {
                    padded(Ptr::<i8>::from_bits(bits).text_within(precision.unwrap_or(usize::MAX)))
                }
                _ => panic!("`printf` lacks a string for its format"),
            },
            'n' => panic!("`printf` does not take `%n`"),
            _ => start[..start.len() - rest.len()].into(),
        });
    }
    text.extend(rest);
    text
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
