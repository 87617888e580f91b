//! `<<` on C++'s streams, and the settings that it follows.

use std::ffi::CStr;
use std::mem::replace;

use cuport_device::Flat;
use cuport_kernel::Ptr;
use cuport_sample::sprintf;

use super::files::Stream;
use super::format::padded;
use super::numbers::Input;
use super::{Cells, File, Source};

/// The bits of `std::ios::fmtflags`, as GCC's library has them.
const BOOLALPHA: i32 = 1;
const DEC: i32 = 2;
const FIXED: i32 = 4;
const HEX: i32 = 8;
const INTERNAL: i32 = 16;
const LEFT: i32 = 32;
const OCT: i32 = 64;
const RIGHT: i32 = 128;
const SCIENTIFIC: i32 = 256;
const SHOWBASE: i32 = 512;
const SHOWPOINT: i32 = 1024;
const SHOWPOS: i32 = 2048;
const SKIPWS: i32 = 4096;
const UPPERCASE: i32 = 16384;
const BASE: i32 = DEC | HEX | OCT;
const NOTATION: i32 = FIXED | SCIENTIFIC;
const ADJUSTMENT: i32 = LEFT | RIGHT | INTERNAL;

pub(super) struct Format {
    flags: i32,
    width: i64,
    precision: i64,
    fill: i8,
}

impl Default for Format {
    fn default() -> Self {
        Self { flags: DEC | SKIPWS, width: 0, precision: 6, fill: b' ' as i8 }
    }
}

impl Format {
    fn has(&self, flag: i32) -> bool {
        self.flags & flag != 0
    }

    pub(super) fn skips_spaces(&self) -> bool {
        self.has(SKIPWS)
    }

    pub(super) fn radix(&self) -> u32 {
        match self.flags & BASE {
            HEX => 16,
            OCT => 8,
            _ => 10,
        }
    }

    fn cased(&self, text: String) -> String {
        if self.has(UPPERCASE) { text.to_uppercase() } else { text }
    }

    /// `bits` are those of the number in its own width.
    fn whole(&self, decimal: String, bits: impl Into<u64>, is_signed: bool) -> String {
        let bits: u64 = bits.into();
        let base = |prefix: &'static str| if self.has(SHOWBASE) && bits != 0 { prefix } else { "" };
        match self.radix() {
            16 => self.cased(format!("{}{bits:x}", base("0x"))),
            8 => format!("{}{bits:o}", base("0")),
            _ if is_signed && self.has(SHOWPOS) && !decimal.starts_with('-') => {
                format!("+{decimal}")
            }
            _ => decimal,
        }
    }

    fn real(&self, value: impl Into<f64>) -> String {
        let value: f64 = value.into();
        let flags = [(SHOWPOS, '+'), (SHOWPOINT, '#')].into_iter().filter(|it| self.has(it.0));
        let flags = String::from_iter(flags.map(|it| it.1));
        let precision = u32::try_from(self.precision).unwrap_or(6);
        match self.flags & NOTATION {
            FIXED => sprintf!(&*format!("%{flags}.{precision}f"), value),
            SCIENTIFIC => self.cased(sprintf!(&*format!("%{flags}.{precision}e"), value)),
            NOTATION => self.cased(sprintf!(&*format!("%{flags}a"), value)),
            _ => self.cased(sprintf!(&*format!("%{flags}.{precision}g"), value)),
        }
    }
}

impl Stream {
    pub(super) fn insert(&mut self, bytes: &[u8]) {
        self.has_failed = self.has_failed || self.is_at_end || !self.write(bytes);
    }

    fn put(&mut self, mut text: Vec<u8>, is_number: bool) {
        let width = replace(&mut self.format.width, 0).max(0) as usize;
        let adjustment = self.format.flags & ADJUSTMENT;
        let prefix = match text[..] {
            _ if !is_number || adjustment != INTERNAL => 0,
            [b'+' | b'-', ..] => 1,
            [b'0', b'x' | b'X', ..] => 2,
            _ => 0,
        };
        let rest = padded(
            text.split_off(prefix),
            width.saturating_sub(prefix),
            adjustment == LEFT,
            self.format.fill as u8,
        );
        self.insert(&[text, rest].concat());
    }
}

/// What changes a stream when it is put into it. `Set` and `Unset` take bits of `std::ios::fmtflags`.
#[derive(Debug, Clone, Copy)]
pub enum Manipulator {
    Endl,
    Flush,
    Spaces,
    Fixed,
    Scientific,
    Dec,
    Hex,
    Oct,
    Left,
    Right,
    Internal,
    Set(i64),
    Unset(i64),
    Width(i64),
    Precision(i64),
    Fill(i8),
}

/// What `<<` takes.
pub trait Printable {
    #[doc(hidden)]
    fn print_to(self, file: File);
}

impl Printable for Manipulator {
    fn print_to(self, file: File) {
        let set = |flags: i32, field: i32| _ = file.setf(flags, field);
        match self {
            Self::Endl => _ = file.write(c"\n", 1).put(Self::Flush),
            Self::Flush => file.with(|it| it.has_failed |= !it.flush()),
            Self::Spaces => file.with(Stream::skip_spaces),
            Self::Fixed => set(FIXED, NOTATION),
            Self::Scientific => set(SCIENTIFIC, NOTATION),
            Self::Dec => set(DEC, BASE),
            Self::Hex => set(HEX, BASE),
            Self::Oct => set(OCT, BASE),
            Self::Left => set(LEFT, ADJUSTMENT),
            Self::Right => set(RIGHT, ADJUSTMENT),
            Self::Internal => set(INTERNAL, ADJUSTMENT),
            Self::Set(flags) => set(flags as i32, 0),
            Self::Unset(flags) => set(0, flags as i32),
            Self::Width(width) => _ = file.width(width),
            Self::Precision(precision) => _ = file.precision(Some(precision)),
            Self::Fill(fill) => _ = file.fill(fill),
        }
    }
}

macro_rules! printables {
    ($($is_number:literal: $($type:ty),* => |$value:ident, $format:pat_param| $text:expr;)*) => {$($(
        impl Printable for $type {
            fn print_to(self, file: File) {
                file.with(|it| {
                    let ($value, $format) = (self, &it.format);
                    it.put($text.into(), $is_number);
                });
            }
        }
    )*)*};
}

printables! {
    true: i16, i32, i64 => |value, format| format.whole(value.to_string(), value.cast_unsigned(), true);
    true: u16, u32, u64 => |value, format| format.whole(value.to_string(), value, false);
    true: f32, f64 => |value, format| format.real(value);
    false: i8, u8 => |value, _| value.to_le_bytes();
    false: bool => |value, format| if format.has(BOOLALPHA) { value.to_string() } else { u8::from(value).to_string() };
    false: &CStr, &[i8], &[u8], &i8, Ptr<i8>, Ptr<u8> => |value, _| Source::text(&value);
}

impl<T: Flat> Printable for Cells<'_, T> {
    fn print_to(self, file: File) {
        file.with(|it| it.put(self.text(), false));
    }
}

/// Each method that changes a setting returns the old one.
impl File {
    /// `<<`.
    pub fn put(self, value: impl Printable) -> Self {
        value.print_to(self);
        self
    }

    /// Clears the bits of `field`, and sets those of `flags` in it. If `field` is 0, all of `flags` are set.
    pub fn setf(self, flags: i32, field: i32) -> i32 {
        let new = if field == 0 { flags } else { flags & field };
        self.with(|Stream { format, .. }| {
            let all = format.flags & !field | new;
            replace(&mut format.flags, all)
        })
    }

    pub fn precision(self, new: Option<i64>) -> i64 {
        self.with(|Stream { format, .. }| {
            new.map_or(format.precision, |it| replace(&mut format.precision, it))
        })
    }

    pub fn width(self, new: i64) -> i64 {
        self.with(|it| replace(&mut it.format.width, new))
    }

    pub fn fill(self, new: i8) -> i8 {
        self.with(|it| replace(&mut it.format.fill, new))
    }
}
