//! The streams of C++, as methods of a [`File`].

use std::io::SeekFrom;

use super::files::{Channel, Stream, opened};
use super::numbers::{Input, Lexeme};
use super::strings::is_space;
use super::{File, Source, Target};

/// An `fstream`, or a `stringstream`. It is closed with `fclose` when its variable ends.
pub type FileStream = File;
pub type StringStream = File;

/// The bits of `std::ios::openmode`.
const APPEND: i32 = 1;
const AT_END: i32 = 2;
const IN: i32 = 8;
const OUT: i32 = 16;
const TRUNCATE: i32 = 32;

impl Stream {
    /// Runs `read` unless the stream has failed, which it has if that gives nothing.
    fn extract<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let value = (!self.has_failed && !self.is_at_end).then(|| read(self)).flatten();
        self.has_failed = value.is_none();
        value
    }

    /// As `extract`, for a call that does not skip spaces. `read` takes its bytes with `next`, which counts them.
    fn unformatted<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.last_count = 0;
        self.extract(read)
    }

    fn next(&mut self, is_wanted: impl FnOnce(u8) -> bool) -> Option<u8> {
        self.take_if(is_wanted).inspect(|_| self.last_count += 1)
    }

    fn start_field(&mut self) {
        if self.format.skips_spaces() {
            self.skip_spaces();
        }
    }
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
                    $it.start_field();
                    was_tried = $it.peek().is_some();
                    $read
                };
                file.with(|it| it.extract(read)).or($other.filter(|_| was_tried))
            }
        }
    )*)*};
}

readables! {
    i16, u16, i32, u32, i64, u64 => |it| Some(it.format.radix()).map(|radix| Lexeme::whole(it, usize::MAX, radix)).filter(|it| it.valid > 0).map(|it| it.integer() as Self), Some(0);
    f32, f64 => |it| Some(Lexeme::real(it, usize::MAX)).filter(|it| it.valid > 0).map(|it| it.float()), Some(0.0);
    i8, u8 => |it| it.take_if(|_| true).map(|byte| Self::from_le_bytes([byte])), None;
}

impl File {
    /// An `fstream` that is not open.
    pub fn stream() -> Self {
        Self::of(Stream::default())
    }

    /// An empty `stringstream`.
    pub fn of_text() -> Self {
        Self::of(Stream::on(Channel::Text(Default::default(), 0)))
    }

    /// A `stringstream`'s `str()`.
    pub fn text(self) -> Vec<u8> {
        self.with(|it| {
            if let Channel::Text(text, _) = &it.channel {
                text.get_ref().clone()
            } else {
                Vec::new()
            }
        })
    }

    pub fn copy_text(self, mut to: impl Target) {
        to.write(0, &self.text());
    }

    /// A `stringstream`'s `str(text)`.
    pub fn set_text(self, text: impl Source, count: u64, mode: i32) {
        let next = if mode & (APPEND | AT_END) != 0 { count as usize } else { 0 };
        let channel = Channel::Text(std::io::Cursor::new(text.bytes(count as usize)), next);
        self.with(|it| it.switch_to(channel));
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
        let channel = (!self.is_open()).then(|| opened(&name, mode_of_c)).flatten();
        self.with(|it| {
            (it.has_failed, it.is_at_end) = (channel.is_none(), false);
            channel.into_iter().for_each(|channel| it.switch_to(channel));
        });
        if mode & AT_END != 0 { self.seekg(0, 2) } else { self }
    }

    pub fn close(self) {
        self.with(|it| {
            it.has_failed |= !it.flush() || matches!(it.channel, Channel::Closed);
            it.switch_to(Channel::Closed);
        });
    }

    pub fn is_open(self) -> bool {
        self.with(|it| !matches!(it.channel, Channel::Closed))
    }

    pub fn fail(self) -> bool {
        self.with(|it| it.has_failed)
    }

    pub fn good(self) -> bool {
        !self.fail() && !super::feof(self)
    }

    pub fn clear(self) {
        self.with(|it| (it.has_failed, it.is_at_end) = (false, false));
    }

    /// `>>`. It returns the variable's new value, given its old one.
    pub fn scan<T: Readable>(self, old: T) -> T {
        T::read_from(self).unwrap_or(old)
    }

    /// `>>` for a string.
    pub fn word(self, mut to: impl Target) -> Self {
        let word = |it: &mut Stream| {
            it.start_field();
            Some(Vec::from_iter(std::iter::from_fn(|| it.take_if(|byte| !is_space(byte)))))
                .filter(|it| !it.is_empty())
        };
        self.with(|it| it.extract(word)).inspect(|word| to.write_text(0, word));
        self
    }

    pub fn get(self) -> i32 {
        self.with(|it| it.unformatted(|it| it.next(|_| true))).map_or(-1, i32::from)
    }

    /// `get(letter)`, in the manner of [`scan`](Self::scan).
    pub fn get_or(self, old: i8) -> i8 {
        u8::try_from(self.get()).map_or(old, |byte| byte as i8)
    }

    pub fn peek(self) -> i32 {
        self.with(|it| it.unformatted(|it| Some(it.peek()))).flatten().map_or(-1, i32::from)
    }

    pub fn gcount(self) -> i64 {
        self.with(|it| it.last_count as i64)
    }

    pub fn ignore(self, most: i64, end: i32) -> Self {
        let skip = |it: &mut Stream| {
            Some((0..most).map_while(|_| it.next(|_| true)).any(|byte| i32::from(byte) == end))
        };
        self.with(|it| it.unformatted(skip));
        self
    }

    pub fn getline(self, mut to: impl Target, room: i64, end: i8) -> Self {
        let mut line = Vec::new();
        let read = |it: &mut Stream| {
            line.extend((1..room).map_while(|_| it.next(|byte| byte != end as u8)));
            (it.next(|byte| byte == end as u8).is_some() || (it.is_at_end && !line.is_empty()))
                .then_some(())
        };
        self.with(|it| it.unformatted(read));
        to.write_text(0, &line);
        self
    }

    pub fn read(self, mut to: impl Target, count: i64) -> Self {
        let read = |it: &mut Stream| {
            let bytes = it.take(count as usize);
            to.write(0, &bytes);
            it.last_count = bytes.len();
            (bytes.len() == count as usize).then_some(())
        };
        self.with(|it| it.unformatted(read));
        self
    }

    pub fn write(self, from: impl Source, count: i64) -> Self {
        self.with(|it| it.insert(&from.bytes(count as usize)));
        self
    }

    pub fn seekg(self, offset: i64, origin: i32) -> Self {
        let has_failed = self.fail() || super::fseek(self, offset, origin) != 0;
        self.with(|it| (it.has_failed, it.is_at_end) = (has_failed, false));
        self
    }

    pub fn tellg(self) -> i64 {
        self.with(|it| it.extract(|it| it.seek(SeekFrom::Current(0)))).map_or(-1, |at| at as i64)
    }

    /// Where a `stringstream` writes next, after `change`. A file writes where it reads.
    fn next_in_text(self, change: impl FnOnce(i64, i64) -> i64) -> Option<i64> {
        self.with(|it| {
            let Channel::Text(text, next) = &mut it.channel else { return None };
            let end = text.get_ref().len() as i64;
            *next = change(*next as i64, end).clamp(0, end) as usize;
            Some(*next as i64)
        })
    }

    pub fn seekp(self, offset: i64, origin: i32) -> Self {
        let moved = self.next_in_text(|next, end| offset + [0, next, end][origin as usize]);
        moved.map_or_else(|| self.seekg(offset, origin), |_| self)
    }

    pub fn tellp(self) -> i64 {
        self.next_in_text(|next, _| next).unwrap_or_else(|| self.tellg())
    }
}
