//! `FILE`.

use std::cell::RefCell;
use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;

use cuport_device::__private::Output;
use cuport_device::Flat;
use cuport_kernel::Ptr;

use super::insertion::Format;
use super::numbers::Input;
use super::{Source, Static, Target};

const BUFFER_BYTES: usize = 1 << 16;
const EOF: i32 = -1;

/// A `FILE *`, or a stream of C++. The default is null.
#[derive(Debug, Clone, Copy, Default, PartialEq, Flat)]
#[repr(C)]
pub struct File(u64);

pub const STDIN: File = File(1);
pub const STDOUT: File = File(2);
pub const STDERR: File = File(3);

#[derive(Default)]
pub(super) enum Channel {
    #[default]
    Closed,
    Input,
    Output,
    Errors,
    Disk(fs::File),
    /// The text of a `stringstream` with the place at which it is read, and the place at which it is written.
    Text(io::Cursor<Vec<u8>>, usize),
}

#[derive(Default)]
pub(super) struct Stream {
    pub(super) channel: Channel,
    /// What has been read ahead, with the next byte last.
    ahead: Vec<u8>,
    unwritten: Vec<u8>,
    pub(super) is_at_end: bool,
    has_error: bool,
    /// These are a C++ stream's. The count is what `gcount` gives.
    pub(super) format: Format,
    pub(super) has_failed: bool,
    pub(super) last_count: usize,
}

thread_local! {
static STREAMS: RefCell<Vec<Option<Stream>>> = RefCell::new(
    [None, Some(Channel::Input), Some(Channel::Output), Some(Channel::Errors)].map(|it| it.map(Stream::on)).into()
);
}

pub static ERRNO: Static<i32> = Static::zeroed();

/// Keeps the cause of a failure for `perror`.
fn noted<T>(result: io::Result<T>) -> Option<T> {
    result.inspect_err(|error| ERRNO.set(error.raw_os_error().unwrap_or(22))).ok()
}

impl Stream {
    pub(super) fn on(channel: Channel) -> Self {
        Self { channel, ..Self::default() }
    }

    pub(super) fn switch_to(&mut self, channel: Channel) {
        self.channel = channel;
        self.ahead.clear();
    }

    fn checked<T>(&mut self, result: io::Result<T>) -> Option<T> {
        self.has_error |= result.is_err();
        noted(result)
    }

    pub(super) fn flush(&mut self) -> bool {
        let result = match &mut self.channel {
            Channel::Disk(file) => file.write_all(self.unwritten.drain(..).as_slice()),
            Channel::Output => Output.flush(),
            _ => Ok(()),
        };
        self.checked(result).is_some()
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> bool {
        let result = match self.channel {
            Channel::Output => Output.write_all(bytes),
            Channel::Errors => io::stderr().write_all(bytes),
            Channel::Text(ref mut text, ref mut next) => {
                let (start, text) = (std::mem::replace(next, *next + bytes.len()), text.get_mut());
                text.splice(start..text.len().min(*next), bytes.iter().copied());
                Ok(())
            }
            Channel::Disk(_) => {
                if !self.ahead.is_empty() {
                    self.seek(SeekFrom::Current(0));
                }
                self.unwritten.extend(bytes);
                return self.unwritten.len() < BUFFER_BYTES || self.flush();
            }
            _ => Err(io::ErrorKind::InvalidInput.into()),
        };
        self.checked(result).is_some()
    }

    pub(super) fn seek(&mut self, to: SeekFrom) -> Option<u64> {
        self.flush();
        let file: &mut dyn Seek = match &mut self.channel {
            Channel::Disk(file) => file,
            Channel::Text(text, _) => text,
            _ => return None,
        };
        let to = if let SeekFrom::Current(offset) = to {
            SeekFrom::Current(offset - self.ahead.len() as i64)
        } else {
            to
        };
        noted(file.seek(to)).inspect(|_| self.ahead.clear())
    }

    pub(super) fn take(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        while bytes.len() < count && self.peek().is_some() {
            bytes.extend(
                self.ahead.drain(self.ahead.len().saturating_sub(count - bytes.len())..).rev(),
            );
        }
        bytes
    }

    #[cold]
    fn read_ahead(&mut self) {
        if !self.is_at_end && self.flush() {
            self.ahead
                .resize(if let Channel::Text(..) = self.channel { 256 } else { BUFFER_BYTES }, 0);
            let result = match &mut self.channel {
                Channel::Disk(file) => file.read(&mut self.ahead),
                Channel::Text(text, _) => text.read(&mut self.ahead),
                Channel::Input => Output.flush().and_then(|()| io::stdin().read(&mut self.ahead)),
                _ => Err(io::ErrorKind::InvalidInput.into()),
            };
            let count = self.checked(result);
            self.is_at_end = count == Some(0);
            self.ahead.truncate(count.unwrap_or(0));
            self.ahead.reverse();
        }
    }
}

impl Input for Stream {
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        if self.ahead.is_empty() {
            self.read_ahead();
        }
        self.ahead.last().copied()
    }

    #[inline]
    fn advance(&mut self) {
        self.ahead.pop();
    }
}

impl File {
    pub(super) fn of(stream: Stream) -> Self {
        STREAMS.with_borrow_mut(|all| {
            let index = (4..all.len()).find(|&index| all[index].is_none()).unwrap_or(all.len());
            all.resize_with(all.len().max(index + 1), || None);
            all[index] = Some(stream);
            Self(index as u64)
        })
    }

    #[track_caller]
    pub(super) fn with<T>(self, work: impl FnOnce(&mut Stream) -> T) -> T {
        STREAMS
            .with_borrow_mut(|all| all.get_mut(self.0 as usize)?.as_mut().map(work))
            .expect("a file is null, or has been closed")
    }

    /// The file that has this descriptor.
    pub fn numbered(descriptor: i32) -> Self {
        Self((descriptor as u64).wrapping_add(1))
    }

    /// Writes `bytes`, and returns their count or a negative number.
    #[track_caller]
    pub fn print(self, bytes: &[u8]) -> i32 {
        if self.with(|it| it.write(bytes)) { bytes.len() as i32 } else { EOF }
    }
}

fn path(name: &impl Source) -> OsString {
    OsString::from_vec(if name.is_null() { Vec::new() } else { name.text() })
}

pub(super) fn opened(name: &impl Source, mode: &[u8]) -> Option<Channel> {
    let [reads, writes, appends, updates] = [b'r', b'w', b'a', b'+']
        .map(|letter| mode.first() == Some(&letter) || (letter == b'+' && mode.contains(&letter)));
    let mut options = OpenOptions::new();
    options
        .read(reads || updates)
        .write(writes || updates)
        .append(appends)
        .create(writes || appends)
        .truncate(writes);
    noted(options.open(path(name))).map(Channel::Disk)
}

pub fn fopen(name: impl Source, mode: impl Source) -> File {
    opened(&name, &mode.text()).map(|it| File::of(Stream::on(it))).unwrap_or_default()
}

/// A new file gets the usual permissions, and what is written to it is buffered.
pub fn open(name: impl Source, flags: i32) -> i32 {
    let opened = OpenOptions::new()
        .read(flags & 3 != 1)
        .write(flags & 3 != 0)
        .custom_flags(flags)
        .open(path(&name));
    noted(opened).map_or(-1, |file| File::of(Stream::on(Channel::Disk(file))).0 as i32 - 1)
}

#[track_caller]
pub fn fclose(file: File) -> i32 {
    let status = file.with(|it| i32::from(it.flush()) - 1);
    STREAMS.with_borrow_mut(|all| all[file.0 as usize] = None);
    status
}

#[track_caller]
pub fn fflush(file: File) -> i32 {
    let is_done = match file {
        File(0) => STREAMS.with_borrow_mut(|all| {
            all.iter_mut().flatten().filter_map(|it| (!it.flush()).then_some(())).count() == 0
        }),
        file => file.with(Stream::flush),
    };
    i32::from(is_done) - 1
}

#[track_caller]
pub fn fread(mut to: impl Target, size: u64, count: u64, file: File) -> u64 {
    let bytes = file.with(|it| it.take(size.saturating_mul(count) as usize));
    to.write(0, &bytes);
    bytes.len() as u64 / size.max(1)
}

#[track_caller]
pub fn fwrite(from: impl Source, size: u64, count: u64, file: File) -> u64 {
    if size > 0 && file.print(&from.bytes(size.saturating_mul(count) as usize)) != EOF {
        count
    } else {
        0
    }
}

#[track_caller]
pub fn fgetc(file: File) -> i32 {
    file.with(|it| it.take_if(|_| true)).map_or(EOF, i32::from)
}

#[track_caller]
pub fn ungetc(character: i32, file: File) -> i32 {
    if character != EOF {
        file.with(|it| {
            it.ahead.push(character as u8);
            it.is_at_end = false;
        });
    }
    character
}

/// Returns whether it has read anything.
#[track_caller]
pub fn fgets(mut to: impl Target, room: i32, file: File) -> bool {
    let (most, mut line) = ((room.max(1) - 1) as usize, Vec::new());
    file.with(|it| {
        while line.len() < most && line.last() != Some(&b'\n') && it.peek().is_some() {
            let first = it.ahead.len().saturating_sub(most - line.len());
            let end = it.ahead[first..].iter().rposition(|&byte| byte == b'\n').unwrap_or(0);
            line.extend(it.ahead.drain(first + end..).rev());
        }
    });
    (room == 1 || !line.is_empty()).then(|| to.write_text(0, &line)).is_some()
}

#[track_caller]
pub fn fputc(character: i32, file: File) -> i32 {
    if file.print(&[character as u8]) == EOF { EOF } else { character & 0xff }
}

#[track_caller]
pub fn fputs(text: impl Source, file: File) -> i32 {
    if file.print(&text.text()) == EOF { EOF } else { 1 }
}

#[track_caller]
pub fn puts(text: impl Source) -> i32 {
    STDOUT.print(&[text.text(), vec![b'\n']].concat())
}

#[track_caller]
pub fn feof(file: File) -> bool {
    file.with(|it| it.is_at_end)
}

#[track_caller]
pub fn ferror(file: File) -> bool {
    file.with(|it| it.has_error)
}

#[track_caller]
pub fn fseek(file: File, offset: i64, origin: i32) -> i32 {
    let to = [SeekFrom::Start(offset as u64), SeekFrom::Current(offset), SeekFrom::End(offset)]
        .get(origin as usize)
        .copied();
    file.with(|it| it.seek(to?).map(|_| it.is_at_end = false)).map_or(EOF, |()| 0)
}

#[track_caller]
pub fn ftell(file: File) -> i64 {
    file.with(|it| it.seek(SeekFrom::Current(0))).map_or(-1, |at| at as i64)
}

#[track_caller]
pub fn lseek(descriptor: i32, offset: i64, origin: i32) -> i64 {
    let file = File::numbered(descriptor);
    if fseek(file, offset, origin) == 0 { ftell(file) } else { -1 }
}

#[track_caller]
pub fn rewind(file: File) {
    fseek(file, 0, 0);
    file.with(|it| it.has_error = false);
}

pub fn remove(name: impl Source) -> i32 {
    noted(fs::remove_file(path(&name))).map_or(-1, |()| 0)
}

fn cause(number: i32) -> Vec<u8> {
    io::Error::from_raw_os_error(number).to_string().split(" (os").next().unwrap_or_default().into()
}

pub fn strerror(number: i32) -> Ptr<i8> {
    thread_local!(static TEXT: Ptr<i8> = super::malloc(256).cast());
    let mut text = TEXT.with(|it| *it);
    text.write_text(0, &cause(number));
    text
}

fn complain(parts: &[Vec<u8>]) {
    let parts = Vec::from_iter(parts.iter().filter(|it| !it.is_empty()).cloned());
    STDERR.print(&[parts.join(&b": "[..]), vec![b'\n']].concat());
}

pub fn perror(what: impl Source) {
    complain(&[path(&what).into_vec(), cause(ERRNO.get())]);
}

/// `error`, with its text formatted.
pub fn error(status: i32, number: i32, text: &[u8]) {
    let name = std::env::args_os().next().unwrap_or_default().into_vec();
    complain(&[name, text.into(), if number == 0 { Vec::new() } else { cause(number) }]);
    if status != 0 {
        super::exit(status);
    }
}
