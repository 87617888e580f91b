//! Formatted output on a GPU. The GPU formats nothing itself: it writes text, and numbers together
//! with their format, into a buffer, and the host formats them.
//!
//! `core::fmt` is too costly on a GPU. With it a kernel needs up to 255 registers, and the driver
//! takes half a minute to compile its code for floats.
#![allow(unsafe_code)]

use core::{mem, ptr};

/// The byte that comes before each [`Number`] in the buffer. It never occurs in UTF-8 text.
pub const ESCAPE: u8 = 0xff;

/// What stands after the colon in `{:>8.3e}`.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Format {
    pub fill: u32,
    /// `u16::MAX` if the format gives no precision.
    pub precision: u16,
    pub width: u16,
    /// One of `<^>`, or a space.
    pub align: u8,
    /// One of `?xXobeE`, or a space.
    pub letter: u8,
    pub plus: u8,
    pub alternate: u8,
    pub zero: u8,
}

impl Format {
    /// The format of `{}`.
    pub const PLAIN: Self = Self {
        fill: ' ' as u32,
        precision: u16::MAX,
        width: 0,
        align: b' ',
        letter: b' ',
        plus: 0,
        alternate: 0,
        zero: 0,
    };
}

/// A value and its format, as they are sent to the host. The struct has no padding, and any bytes
/// are a valid `Number`.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Number {
    pub bits: [u64; 2],
    pub fill: u32,
    pub precision: u16,
    pub width: u16,
    /// `align`, `letter`, `plus`, `alternate` and `zero`.
    pub flags: [u8; 5],
    /// The kind of value: `i` (signed), `u` (unsigned), `f` (float), `c` (`char`) or `s` (string).
    /// For a string, `bits[0]` is its length in bytes, and its text follows the `Number`.
    pub kind: u8,
    /// The size of the value's type, in bytes.
    pub size: u16,
}

/// Appends bytes to a buffer. Bytes that do not fit are dropped, but `at` still advances past them,
/// so a writer also measures the whole output.
pub struct Writer {
    pub(crate) at: usize,
    pub(crate) end: usize,
}

/// Writes `count` bytes at `at`, or as many as fit before `end`. Returns `at + count` either way.
#[inline(always)]
fn put(at: usize, end: usize, count: usize, byte: impl Fn(usize) -> u8) -> usize {
    for index in crate::rolled(0..count.min(end.saturating_sub(at))) {
        // SAFETY: a writer is made only for a buffer that ends at `end`.
        unsafe { ptr::with_exposed_provenance_mut::<u8>(at + index).write_volatile(byte(index)) };
    }
    at + count
}

// Messages are rare, so these two are not inlined: each place that writes a message should add no
// more than a few calls to the kernel's code.
#[inline(never)]
fn put_word(at: usize, end: usize, word: u64, count: usize) -> usize {
    put(at, end, count, |index| word.wrapping_shr(8 * index as u32) as u8)
}

#[inline(never)]
fn put_text(at: usize, end: usize, text: &str) -> usize {
    let mut writer = Writer { at, end };
    writer.text_in_place(text);
    writer.at
}

impl Writer {
    /// Appends text as it is.
    #[inline(always)]
    pub fn text(&mut self, text: &str) {
        if !text.is_empty() {
            self.at = put_text(self.at, self.end, text);
        }
    }

    /// As `text`, but inlined, so that it makes no call.
    #[inline(always)]
    pub(crate) fn text_in_place(&mut self, text: &str) {
        // This avoids indexing, which could panic while the message of a panic is being written.
        let byte = |index: usize| text.as_bytes().get(index).copied().unwrap_or_default();
        self.at = put(self.at, self.end, text.len(), byte);
    }

    #[inline(always)]
    fn number(&mut self, format: Format, kind: u8, size: usize, bits: u128) {
        let Format { fill, precision, width, align, letter, plus, alternate, zero } = format;
        let bits = [bits as u64, (bits >> 64) as u64];
        let flags = [align, letter, plus, alternate, zero];
        let number = Number { bits, fill, precision, width, flags, kind, size: size as u16 };
        self.at = put_word(self.at, self.end, ESCAPE.into(), 1);
        // SAFETY: `Number` has no padding.
        for word in unsafe { mem::transmute::<Number, [u64; 4]>(number) } {
            self.at = put_word(self.at, self.end, word, 8);
        }
    }
}

/// What a GPU can hand to the host for formatting.
#[diagnostic::on_unimplemented(
    message = "a GPU cannot print a `{Self}`",
    note = "it prints numbers, `bool`, `char`, `&str`, `Flat` structs, and arrays, slices, tuples and options of those"
)]
pub trait Show {
    /// Writes the value as its `Display` or its derived `Debug` would.
    #[doc(hidden)]
    fn cuport_show(&self, to: &mut Writer, format: Format);
}

macro_rules! show {
    ($([$($generics:tt)*] $type:ty => |$value:pat_param, $to:ident, $format:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Show for $type {
            #[inline(always)]
            fn cuport_show(&self, $to: &mut Writer, $format: Format) {
                let $value = self;
                $body
            }
        }
    )*};
}

macro_rules! integers {
    ($kind:literal: $($type:ty),*) => {
        show!($([] $type => |&value, to, format| to.number(format, $kind, size_of::<$type>(), value as u128);)*);
    };
}

macro_rules! tuples {
    ($(($First:ident $first:ident $(, $Type:ident $item:ident)*))*) => {
        show!($([$First: Show $(, $Type: Show)*] ($First $(, $Type)*) => |($first $(, $item)*), to, format| {
            to.text("(");
            $first.cuport_show(to, format);
            $(to.text(", "); $item.cuport_show(to, format);)*
            to.text(")");
        };)*);
    };
}

integers!(b'i': i8, i16, i32, i64, i128, isize);
integers!(b'u': u8, u16, u32, u64, usize);
integers!(b'c': char);
tuples!((A a, B b) (A a, B b, C c) (A a, B b, C c, D d));

show! {
    [] u128 => |&value, to, format| to.number(format, b'u', 16, value);
    [] f32 => |value, to, format| to.number(format, b'f', 4, value.to_bits().into());
    [] f64 => |value, to, format| to.number(format, b'f', 8, value.to_bits().into());
    [] bool => |&value, to, format| {
        if value { "true" } else { "false" }.cuport_show(to, Format { letter: b' ', ..format })
    };
    [] str => |text, to, format| {
        to.number(format, b's', 0, text.len() as u128);
        to.text(text);
    };
    [T: Show + ?Sized] &T => |&value, to, format| T::cuport_show(value, to, format);
    [T: Show + ?Sized] &mut T => |value, to, format| T::cuport_show(value, to, format);
    [T: Show, const N: usize] [T; N] => |items, to, format| items[..].cuport_show(to, format);
    [T: Show] [T] => |items, to, format| {
        to.text("[");
        for index in crate::rolled(0..items.len()) {
            to.text(if index == 0 { "" } else { ", " });
            items[index].cuport_show(to, format);
        }
        to.text("]");
    };
    [T: Show] Option<T> => |option, to, format| {
        let Some(value) = option else { return to.text("None") };
        to.text("Some(");
        value.cuport_show(to, format);
        to.text(")");
    };
    [] crate::Dim3 => |size, to, format| {
        for (label, value) in [("Dim3 { x: ", size.x), (", y: ", size.y), (", z: ", size.z)] {
            to.text(label);
            value.cuport_show(to, format);
        }
        to.text(" }");
    };
}

/// Wraps an argument of a panic's message. An argument whose type is not `Show` is then written as
/// `_`, instead of being a compile error.
pub struct Lenient<'a, T: ?Sized>(pub &'a T);

impl<T: Show + ?Sized> Lenient<'_, T> {
    /// Shows the argument. As an inherent method, this takes precedence over the method of [`Unshown`].
    #[inline(always)]
    pub fn cuport_show(&self, to: &mut Writer, format: Format) {
        self.0.cuport_show(to, format);
    }
}

/// The fallback of [`Lenient`], for an argument whose type is not `Show`.
pub trait Unshown {
    /// Writes `_`.
    #[inline(always)]
    fn cuport_show(&self, to: &mut Writer, _: Format) {
        to.text("_");
    }
}

impl<T: ?Sized> Unshown for Lenient<'_, T> {}
