//! Writes one process's log.
//!
//! A log consists of lines of tab-separated words. A port writes its log with the copy of this
//! crate in its project's `vendor/`, and the `cuport` command that reads the log may be newer.
//! Later releases therefore have to go on reading this format.
//!
//! | line | means |
//! |---|---|
//! | `cuport-log 1` | the format |
//! | `origin LABEL ELEMENT...` | the next place that transfers come from; the element may be missing |
//! | `names NAME...` | the variables of that origin, the host's first |
//! | `+ ORIGIN SIZE ROW GAPS ALLOCATION OFFSET` | a transfer. Its bytes follow, and if `GAPS` is 1, a bit for each, set if nothing wrote it. The last two words may be missing |
//! | `- ...` | one that a later one has replaced |
//! | `wrote ORIGIN OFFSET SIZE` | a stretch of the file that the origin's label names holds its elements |
//! | `launch`, `unseen` | an [`Event`] |

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process;

use crate::Element;

pub(crate) const FORMAT: &str = "cuport-log\t1";
pub(crate) const ENDING: &str = "log";
const MOST_GIB: u64 = 8;
const MOST_TRANSFERS: u64 = 4_000_000;

/// Something that a log notes only once, however often it happens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Event {
    /// A kernel was launched on a device.
    Launch,
    /// The program can launch kernels that this log does not see, for example through cudarc.
    Unseen,
}

/// A place in the program that transfers come from.
#[derive(Debug, Clone, Copy)]
pub struct OriginId(usize);

/// What is known of a transfer besides its bytes.
pub struct Transfer<'a> {
    /// The place in the program that made the transfer.
    pub origin: OriginId,
    /// The size in bytes.
    pub size: u64,
    /// The bytes in a row of a 2-D or 3-D copy, or 0 for a plain copy.
    pub row: u64,
    /// A bit for each byte, which is set if nothing ever wrote that byte.
    pub gaps: Option<&'a [u8]>,
    /// Where the data was on the device, if that is known: the number of its allocation, which
    /// counts up as the program allocates, and its offset in that.
    pub home: Option<[u64; 2]>,
}

struct Origin {
    keeps_only_last: bool,
    /// The offset and the length in the file of this origin's last transfer, including its `+`
    /// line.
    last: Option<[u64; 2]>,
}

/// An open log. Every call flushes what it writes, so the program may end between any two calls.
pub struct Log {
    file: BufWriter<File>,
    length: u64,
    transfers: u64,
    origins: Vec<Origin>,
    noted: Vec<Event>,
}

impl Log {
    /// Creates a log in the folder of a recording. `writer` goes into the file's name, which keeps
    /// the logs of one process apart.
    pub fn create(folder: &Path, writer: &str) -> io::Result<Self> {
        let file = File::create(folder.join(format!("{:010}-{writer}.{ENDING}", process::id())))?;
        let (origins, noted) = Default::default();
        let mut log = Self {
            file: BufWriter::with_capacity(1 << 16, file),
            length: 0,
            transfers: 0,
            origins,
            noted,
        };
        log.line(FORMAT).map(|()| log)
    }

    fn line(&mut self, line: &str) -> io::Result<()> {
        self.length += line.len() as u64 + 1;
        writeln!(self.file, "{line}").and_then(|()| self.file.flush())
    }

    /// Notes `event`, unless the log has it already.
    pub fn note(&mut self, event: Event) -> io::Result<()> {
        if self.noted.contains(&event) {
            return Ok(());
        }
        self.noted.push(event);
        self.line(if event == Event::Launch { "launch" } else { "unseen" })
    }

    /// Declares a place that transfers come from.
    pub fn origin(
        &mut self,
        label: &str,
        element: Option<&Element>,
        keeps_only_last: bool,
    ) -> io::Result<OriginId> {
        let mut line = format!("origin\t{}", label.replace(char::is_control, " "));
        element.inspect(|element| element.innermost().write(&mut line));
        self.origins.push(Origin { keeps_only_last, last: None });
        self.line(&line).map(|()| OriginId(self.origins.len() - 1))
    }

    /// Names the variables of the origin that was declared last, the host's first.
    pub fn names(&mut self, names: &[&str]) -> io::Result<()> {
        self.line(&[&["names"], names].concat().join("\t"))
    }

    /// Notes that the program has written `size` bytes of an origin's elements at `offset` in the
    /// file that is the origin's label.
    pub fn wrote(&mut self, OriginId(id): OriginId, offset: u64, size: u64) -> io::Result<()> {
        self.line(&format!("wrote\t{id}\t{offset}\t{size}"))
    }

    /// Appends a transfer. `fill` must write exactly `size` bytes, which are the transfer's data.
    pub fn add(
        &mut self,
        Transfer { origin: OriginId(id), size, row, gaps, home }: Transfer<'_>,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        if size == 0 {
            return Ok(());
        }
        let home = String::from_iter(home.iter().flatten().map(|word| format!("\t{word}")));
        let line = format!("+\t{id}\t{size}\t{row}\t{}{home}\n", u8::from(gaps.is_some()));
        let length = line.len() as u64 + size + gaps.map_or(0, |gaps| gaps.len() as u64);
        let origin = &mut self.origins[id];
        let start = match origin.last.filter(|_| origin.keeps_only_last) {
            Some([start, earlier]) if earlier == length => start,
            replaced => {
                replaced
                    .map_or(Ok(()), |[start, _]| self.file.get_ref().write_all_at(b"-", start))?;
                (self.length, self.transfers) = (self.length + length, self.transfers + 1);
                self.length - length
            }
        };
        origin.last = Some([start, length]);
        if self.length > MOST_GIB << 30 || self.transfers > MOST_TRANSFERS {
            return Err(io::Error::other(format!(
                "it passes the limit of {MOST_GIB} GiB and {MOST_TRANSFERS} transfers; make the case smaller, or give it `data-skip` or `data-last`"
            )));
        }
        let is_in_place = origin.keeps_only_last;
        if is_in_place {
            self.file.seek(SeekFrom::Start(start))?;
        }
        self.file.write_all(line.as_bytes())?;
        fill(&mut self.file)?;
        self.file.write_all(gaps.unwrap_or_default())?;
        match is_in_place {
            true => self.file.seek(SeekFrom::End(0)).map(drop),
            false => self.file.flush(),
        }
    }
}
