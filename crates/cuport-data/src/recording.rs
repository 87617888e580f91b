//! The index of a recording: which transfers it has, and where their bytes are.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use crate::Element;
use crate::element::parsed;
use crate::log::{ENDING, FORMAT};

/// A place in a program that transfers come from.
#[derive(Debug, Clone, Default)]
pub(crate) struct Origin {
    pub(crate) label: String,
    pub(crate) element: Option<Element>,
    pub(crate) file: usize,
    /// The variables that hold its data, the host's first.
    pub(crate) names: Vec<String>,
    /// The transfers that it has made, in their order.
    pub(crate) pieces: Vec<Piece>,
    /// The offset and the size of each stretch that it has written, if its label is a file's name.
    pub(crate) written: Vec<[u64; 2]>,
}

/// A transfer, or a part of one.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Piece {
    pub(crate) origin: usize,
    pub(crate) start: u64,
    pub(crate) size: u64,
    /// The bytes in a row of a 2-D or 3-D array, or 0 for a plain one.
    pub(crate) row: u64,
    /// Whether a bitmap follows the data in the file, with a bit set for each byte that nothing
    /// wrote.
    pub(crate) has_gaps: bool,
    /// The number of the allocation that it came from, and its offset in that.
    pub(crate) home: Option<[u64; 2]>,
}

/// What one program brought back from the device.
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
                self.origins.push(Origin { label, element, file, ..Origin::default() });
            }
            "names" => self.origins.last_mut()?.names.extend(words.map(str::to_owned)),
            "wrote" => {
                let origin = self.origins.get_mut(first_origin + parsed::<usize>(words)?)?;
                match ([parsed(words)?, parsed(words)?], origin.written.last_mut()) {
                    ([start, size], Some(last)) if last[0] + last[1] == start => last[1] += size,
                    (stretch, _) => origin.written.push(stretch),
                }
            }
            sign => {
                let origin = first_origin + parsed::<usize>(words)?;
                let (size, row, has_gaps) = (parsed(words)?, parsed(words)?, words.next()? == "1");
                let home = parsed(words).zip(parsed(words)).map(Into::into);
                let piece =
                    (sign == "+").then_some(Piece { origin, start, size, row, has_gaps, home });
                self.origins.get_mut(origin)?.pieces.extend(piece);
                self.pieces.extend(piece);
                return Some(size + if has_gaps { size.div_ceil(8) } else { 0 });
            }
        }
        Some(0)
    }

    /// The program's results, which are the origins that have brought back any numbers, each with
    /// its index among all origins.
    pub(crate) fn results(&self) -> impl Iterator<Item = (usize, &Origin)> {
        self.origins.iter().enumerate().filter(|(_, origin)| {
            let first =
                origin.typed().runs().iter().map(|run| run.offset + run.number.size()).min();
            origin.pieces.iter().any(|piece| first.is_some_and(|end| end as u64 <= piece.size))
        })
    }

    /// Gives each of a port's origins the variables that `names` finds for its label. Origins
    /// with the same label and type get one list each, in their order.
    pub fn name_origins(&mut self, names: impl Fn(&str) -> Vec<Vec<String>>) {
        let mut seen = HashMap::<(String, Option<Element>), usize>::new();
        for origin in &mut self.origins {
            let count = seen.entry((origin.label.clone(), origin.element.clone())).or_default();
            origin.names.extend(names(&origin.label).into_iter().nth(*count).unwrap_or_default());
            *count += 1;
        }
    }
}

impl Origin {
    /// The element type, or bytes if that is unknown.
    pub(crate) fn typed(&self) -> &Element {
        self.element.as_ref().unwrap_or(&Element::BYTE)
    }
}
