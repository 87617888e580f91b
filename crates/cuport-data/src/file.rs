//! A binary file that a program has written, as data.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::compare::Measure;
use crate::recording::{Origin, Piece, Recording};
use crate::stream::Side;
use crate::{Compared, Criteria, Difference, Element, Outcome, Summary};

/// A file whose bytes are shared out among a few parts, each of one type.
#[derive(Debug)]
pub struct FileData {
    name: String,
    size: u64,
    /// It has an origin for each part.
    parts: Recording,
}

impl FileData {
    fn open(path: &Path, name: &str) -> io::Result<Self> {
        let (file, mut parts) = (File::open(path)?, Recording::default());
        let size = file.metadata()?.len();
        parts.files.push(file);
        Ok(Self { name: name.into(), size, parts })
    }

    /// Gives the stretch of `size` bytes at `start` to the part with this label.
    fn add(&mut self, label: String, element: &Element, [start, size]: [u64; 2], row: u64) {
        let origins = &mut self.parts.origins;
        let origin = origins.iter().position(|it| it.label == label).unwrap_or_else(|| {
            origins.push(Origin { label, element: Some(element.clone()), ..Origin::default() });
            origins.len() - 1
        });
        let piece = Piece { origin, start, size, row, ..Piece::default() };
        origins[origin].pieces.extend((size > 0).then_some(piece));
    }

    /// A file of `header` bytes, whole elements, and any bytes that are left over. `row` is the size
    /// of a row in bytes, or 0 if there are no rows.
    pub fn uniform(
        path: &Path,
        name: &str,
        header: u64,
        element: &Element,
        row: u64,
    ) -> io::Result<Self> {
        let mut file = Self::open(path, name)?;
        let header = header.min(file.size);
        let end = header + (file.size - header) / element.size() * element.size();
        file.add(format!("the header of {name}"), &Element::BYTE, [0, header], 0);
        file.add(name.into(), element, [header, end - header], row);
        file.add(format!("the last bytes of {name}"), &Element::BYTE, [end, file.size - end], 0);
        Ok(file)
    }

    /// A file whose types are those that `writer`, the recording of its program, has seen written to
    /// it. All else is bytes.
    pub fn as_written(path: &Path, name: &str, writer: &Recording) -> io::Result<Self> {
        let (mut file, mut done) = (Self::open(path, name)?, 0);
        let origins = writer.origins.iter().filter(|origin| origin.label == name);
        let stretches =
            origins.flat_map(|origin| origin.written.iter().map(move |&it| (it, origin)));
        let mut stretches = Vec::from_iter(stretches);
        stretches.sort_by_key(|([start, _], _)| *start);
        for ([start, size], origin) in stretches {
            let element = origin.typed();
            if start >= done && start + size <= file.size && size.is_multiple_of(element.size()) {
                file.add(name.into(), &Element::BYTE, [done, start - done], 0);
                let variable = origin.names.first().cloned().unwrap_or(element.to_string());
                file.add(format!("{name} ({variable}, as {element})"), element, [start, size], 0);
                done = start + size;
            }
        }
        file.add(name.into(), &Element::BYTE, [done, file.size - done], 0);
        Ok(file)
    }

    /// A summary for each part.
    pub fn summaries(&self) -> io::Result<Vec<Summary>> {
        self.parts.summaries()
    }

    /// The same parts in the file at `path`, or `None` if that has another size.
    pub fn applied_to(&self, path: &Path) -> io::Result<Option<Self>> {
        let mut other = Self::open(path, &self.name)?;
        other.parts.origins.clone_from(&self.parts.origins);
        Ok((other.size == self.size).then_some(other))
    }

    /// The type and the data of each part.
    pub fn parts(&self) -> Vec<(&Element, Side<'_>)> {
        let results = self.parts.results();
        results.map(|(_, part)| (part.typed(), Side::of(&self.parts, &part.pieces))).collect()
    }

    /// Compares the file at `path`, the port's, with this one. `standards` has an entry for each part.
    pub fn compare(&self, path: &Path, standards: &[Criteria<'_>]) -> io::Result<Compared> {
        let mut compared = Compared::default();
        let Some(port) = self.applied_to(path)? else {
            let Self { name, size, .. } = self;
            let found = path.metadata()?.len();
            let headline =
                format!("{name}: the legacy program wrote {size} bytes, and the port {found}");
            compared.differences.push(Difference { headline, notes: Vec::new(), picture: None });
            return Ok(compared);
        };
        for ((_, part), &standard) in self.parts.results().zip(standards) {
            let sides = [self, &port].map(|file| Side::of(&file.parts, &part.pieces));
            let mut measure = Measure::new(part.typed().clone(), Some(sides[0].size()), standard);
            if measure.agree(sides)? {
                compared.outcomes.push(Outcome::of(&self.parts.summary(part)?, &measure));
            } else if let Some(tally) = measure.tally(sides)? {
                compared.differences.push(tally.described(
                    &measure,
                    &part.label,
                    "the port's file",
                ));
            }
        }
        Ok(compared)
    }
}
