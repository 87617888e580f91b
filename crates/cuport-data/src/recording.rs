//! The index of a recording: which transfers it has, and where their bytes are.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use crate::Element;
use crate::element::parsed;
use crate::log::{ENDING, FORMAT};

/// A place in a program that transfers come from.
#[derive(Debug)]
pub(crate) struct Origin {
    pub(crate) label: String,
    pub(crate) element: Option<Element>,
    pub(crate) file: usize,
}

/// A transfer, or a part of one.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Piece {
    pub(crate) origin: usize,
    pub(crate) start: u64,
    pub(crate) size: u64,
    /// The bytes in a row of a 2-D or 3-D array, or 0 for a plain one.
    pub(crate) row: u64,
    /// Whether a bitmap follows the data in the file, with a bit set for each byte that nothing
    /// wrote.
    pub(crate) has_gaps: bool,
}

/// What one program brought back from the device, or what one file holds.
#[derive(Debug, Default)]
pub struct Recording {
    pub(crate) files: Vec<File>,
    pub(crate) origins: Vec<Origin>,
    /// The transfers, in the order in which they were made.
    pub(crate) pieces: Vec<Piece>,
    has_launched: bool,
    has_unseen: bool,
}

impl Recording {
    /// Reads the logs in `folder`.
    pub fn open(folder: &Path) -> io::Result<Self> {
        let paths = fs::read_dir(folder)?.map(|entry| entry.map(|entry| entry.path()));
        let mut paths: Vec<PathBuf> = paths.collect::<io::Result<_>>()?;
        paths.retain(|path| path.extension().is_some_and(|ending| ending == ENDING));
        paths.sort();
        let mut recording = Self::default();
        paths.iter().try_for_each(|path| recording.read(File::open(path)?))?;
        Ok(recording)
    }

    /// Treats a file as a recording of up to three transfers: the `header` bytes, the whole
    /// elements, and any bytes that are left over. `row` is the size of a row in bytes, or 0 if
    /// there are no rows.
    pub fn of_file(
        path: &Path,
        label: &str,
        header: u64,
        element: Element,
        row: u64,
    ) -> io::Result<Self> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        let header = header.min(size);
        let whole = (size - header) / element.size() * element.size();
        let parts = [
            (format!("the header of {label}"), Element::BYTE, 0, header, 0),
            (label.to_owned(), element, header, whole, row),
            (
                format!("the last bytes of {label}"),
                Element::BYTE,
                header + whole,
                size - header - whole,
                0,
            ),
        ];
        let mut recording = Self { files: vec![file], ..Self::default() };
        for (origin, (label, element, start, size, row)) in parts.into_iter().enumerate() {
            recording.origins.push(Origin { label, element: Some(element), file: 0 });
            recording.pieces.extend((size > 0).then_some(Piece {
                origin,
                start,
                size,
                row,
                has_gaps: false,
            }));
        }
        Ok(recording)
    }

    /// Whether the program has kept a log at all.
    pub fn has_log(&self) -> bool {
        !self.files.is_empty()
    }

    /// Whether a kernel was launched on a device, if that is known.
    pub fn has_launched(&self) -> Option<bool> {
        (self.has_launched || (self.has_log() && !self.has_unseen)).then_some(self.has_launched)
    }

    fn read(&mut self, file: File) -> io::Result<()> {
        let (length, first_origin) = (file.metadata()?.len(), self.origins.len());
        let (mut reader, mut line, mut position) = (BufReader::new(&file), String::new(), 0);
        while reader.read_line(&mut line)? > 0 {
            let is_first = position == 0;
            position += line.len() as u64;
            let skipped = match line.strip_suffix('\n') {
                Some(line) if is_first && line != FORMAT => {
                    return Err(io::Error::other(
                        "a later cuport has written the log; update cuport",
                    ));
                }
                Some(_) if is_first => Some(0),
                line => line.and_then(|line| self.entry(line, position, first_origin)),
            };
            let skipped = skipped.filter(|skipped| position + skipped <= length);
            let skipped = skipped.ok_or(io::Error::other("the log breaks off in a transfer"))?;
            reader.seek_relative(skipped as i64)?;
            position += skipped;
            line.clear();
        }
        self.files.push(file);
        Ok(())
    }

    /// Parses a line of a log, which ends at the offset `start` in the file. Returns the number of
    /// bytes of data that follow the line, or `None` if the line is malformed.
    fn entry(&mut self, line: &str, start: u64, first_origin: usize) -> Option<u64> {
        let words = &mut line.split('\t');
        match words.next()? {
            "launch" => self.has_launched = true,
            "unseen" => self.has_unseen = true,
            "origin" => {
                let (label, file) = (parsed(words)?, self.files.len());
                let element = Element::read(words).filter(|element| element.size() > 0);
                self.origins.push(Origin { label, element, file });
            }
            sign => {
                let origin = first_origin + parsed::<usize>(words)?;
                let (size, row, has_gaps) = (parsed(words)?, parsed(words)?, words.next()? == "1");
                self.origins.get(origin)?;
                self.pieces.extend((sign == "+").then_some(Piece {
                    origin,
                    start,
                    size,
                    row,
                    has_gaps,
                }));
                return Some(size + if has_gaps { size.div_ceil(8) } else { 0 });
            }
        }
        Some(0)
    }

    /// The pieces of each origin.
    pub(crate) fn by_origin(&self) -> Vec<Vec<Piece>> {
        let mut all = vec![Vec::new(); self.origins.len()];
        self.pieces.iter().for_each(|piece| all[piece.origin].push(*piece));
        all
    }
}
