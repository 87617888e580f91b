//! The streams of C++, as methods of a [`File`].

use std::ffi::CStr;

use cuport_kernel::Ptr;
use cuport_sample::sprintf;

use super::files::{Channel, Stream, opened};
use super::format::padded;
use super::numbers::{Input, Lexeme};
use super::strings::is_space;
use super::{File, Source, Target};

/// The bits of `std::ios::openmode`.
const APPEND: i32 = 1;
const AT_END: i32 = 2;
const IN: i32 = 8;
const OUT: i32 = 16;
const TRUNCATE: i32 = 32;

pub(super) struct Format {
    width: usize,
    precision: usize,
    fill: u8,
    /// The letters with which `printf` writes a float and an integer.
    notation: char,
    radix: char,
    is_left: bool,
    has_failed: bool,
}

impl Default for Format {
    fn default() -> Self {
        Self {
            width: 0,
            precision: 6,
            fill: b' ',
            notation: 'g',
            radix: 'd',
            is_left: false,
            has_failed: false,
        }
    }
}

/// What changes a stream when it is put into it.
#[derive(Debug, Clone, Copy)]
pub enum Manipulator {
    Endl,
    Flush,
    Fixed,
    Scientific,
    Dec,
    Hex,
    Left,
    Right,
    Width(i64),
    Precision(i64),
    Fill(i8),
}

/// What `<<` takes.
pub trait Printable {
    #[doc(hidden)]
    fn print_to(self, file: File);
}

impl Stream {
    fn put(&mut self, text: Vec<u8>) {
        let text = padded(
            text,
            std::mem::take(&mut self.format.width),
            self.format.is_left,
            self.format.fill,
        );
        self.format.has_failed = self.format.has_failed || !self.write(&text);
    }

    /// Runs `read` unless the stream has failed, which it has if that gives nothing.
    fn extract<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let value = (!self.format.has_failed && !self.is_at_end).then(|| read(self)).flatten();
        self.format.has_failed = value.is_none();
        value
    }
}

impl Printable for Manipulator {
    fn print_to(self, file: File) {
        file.with(|it| match self {
            Self::Endl => {
                it.format.has_failed = it.format.has_failed || !(it.write(b"\n") && it.flush())
            }
            Self::Flush => _ = it.flush(),
            Self::Fixed => it.format.notation = 'f',
            Self::Scientific => it.format.notation = 'e',
            Self::Dec => it.format.radix = 'd',
            Self::Hex => it.format.radix = 'x',
            Self::Left | Self::Right => it.format.is_left = matches!(self, Self::Left),
            Self::Width(width) => it.format.width = width.try_into().unwrap_or(0),
            Self::Precision(precision) => it.format.precision = precision.try_into().unwrap_or(6),
            Self::Fill(fill) => it.format.fill = fill as u8,
        });
    }
}

macro_rules! printables {
    ($($($type:ty),* => |$value:ident, $format:pat_param| $text:expr;)*) => {$($(
        impl Printable for $type {
            fn print_to(self, file: File) {
                file.with(|it| {
                    let ($value, $format) = (self, &it.format);
                    it.put($text.into());
                });
            }
        }
    )*)*};
}

printables! {
    i16, u16, i32, u32, i64, u64 => |value, format| if format.radix == 'x' { format!("{value:x}") } else { value.to_string() };
    f32, f64 => |value, format| sprintf!(&*format!("%.{}{}", format.precision, format.notation), value);
    i8, u8 => |value, _| value.to_le_bytes();
    bool => |value, _| [b'0' + u8::from(value)];
    &CStr, &[i8], &[u8], &i8, Ptr<i8>, Ptr<u8> => |value, _| Source::text(&value);
}

/// What `>>` reads.
pub trait Readable: Sized {
    /// The value that the variable gets, if any.
    #[doc(hidden)]
    fn read_from(file: File) -> Option<Self>;
}

macro_rules! readables {
    ($($($type:ty),* => |$it:ident| $read:expr, $other:expr;)*) => {$($(
        impl Readable for $type {
            fn read_from(file: File) -> Option<Self> {
                let mut was_tried = false;
                let read = |$it: &mut Stream| {
                    $it.skip_spaces();
                    was_tried = $it.peek().is_some();
                    $read
                };
                file.with(|it| it.extract(read)).or($other.filter(|_| was_tried))
            }
        }
    )*)*};
}

readables! {
    i16, u16, i32, u32, i64, u64 => |it| Some(Lexeme::whole(it, usize::MAX, 10)).filter(|it| it.valid > 0).map(|it| it.integer() as Self), Some(0);
    f32, f64 => |it| Some(Lexeme::real(it, usize::MAX)).filter(|it| it.valid > 0).map(|it| it.float()), Some(0.0);
    i8, u8 => |it| it.take_if(|_| true).map(|byte| Self::from_le_bytes([byte])), None;
}

impl File {
    /// An `fstream` that is not open.
    pub fn stream() -> Self {
        Self::of(Stream::default())
    }

    pub fn open(self, name: impl Source, mode: i32) -> Self {
        let mode_of_c: &[u8] = match [IN, OUT, APPEND, TRUNCATE].map(|bit| mode & bit != 0) {
            [true, _, true, _] => b"a+",
            [_, _, true, _] => b"a",
            [true, true, _, true] => b"w+",
            [true, true, ..] => b"r+",
            [true, ..] => b"r",
            _ => b"w",
        };
        let channel = opened(&name, mode_of_c);
        self.with(|it| {
            let format = Format { has_failed: channel.is_none(), ..std::mem::take(&mut it.format) };
            *it = Stream::on(channel.unwrap_or_default());
            it.format = format;
        });
        if mode & AT_END != 0 {
            super::fseek(self, 0, 2);
        }
        self
    }

    pub fn close(self) {
        self.with(|it| {
            it.format.has_failed |= !it.flush();
            it.channel = Channel::Closed;
        });
    }

    pub fn is_open(self) -> bool {
        self.with(|it| !matches!(it.channel, Channel::Closed))
    }

    pub fn fail(self) -> bool {
        self.with(|it| it.format.has_failed)
    }

    pub fn good(self) -> bool {
        !self.fail() && !super::feof(self)
    }

    pub fn clear(self) {
        self.with(|it| (it.format.has_failed, it.is_at_end) = (false, false));
    }

    /// `<<`.
    pub fn put(self, value: impl Printable) -> Self {
        value.print_to(self);
        self
    }

    /// `>>`. It returns the variable's new value, given its old one.
    pub fn scan<T: Readable>(self, old: T) -> T {
        T::read_from(self).unwrap_or(old)
    }

    /// `>>` for a string.
    pub fn word(self, mut to: impl Target) -> Self {
        let word = |it: &mut Stream| {
            it.skip_spaces();
            Some(Vec::from_iter(std::iter::from_fn(|| it.take_if(|byte| !is_space(byte)))))
                .filter(|it| !it.is_empty())
        };
        self.with(|it| it.extract(word)).inspect(|word| to.write_text(0, word));
        self
    }

    pub fn getline(self, mut to: impl Target, room: i64, end: i8) -> Self {
        let mut line = Vec::new();
        let read = |it: &mut Stream| {
            line.extend((1..room).map_while(|_| it.take_if(|byte| byte != end as u8)));
            (it.take_if(|byte| byte == end as u8).is_some() || (it.is_at_end && !line.is_empty()))
                .then_some(())
        };
        self.with(|it| it.extract(read));
        to.write_text(0, &line);
        self
    }

    pub fn read(self, mut to: impl Target, count: i64) -> Self {
        self.with(|it| {
            it.extract(|it| {
                Some(it.take(count as usize))
                    .inspect(|bytes| to.write(0, bytes))
                    .filter(|it| it.len() == count as usize)
            })
        });
        self
    }

    pub fn write(self, from: impl Source, count: i64) -> Self {
        self.with(|it| {
            it.format.has_failed = it.format.has_failed || !it.write(&from.bytes(count as usize))
        });
        self
    }
}
