//! Pairs each transfer of the legacy program with its twin: the port's data that agrees with it.
//!
//! The port may download its data in another order and in other portions, and it may download more.
//! Each byte of the port's data is the twin of at most one transfer, and the twins of one source
//! line's transfers have to come in the same order as those transfers.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Bound;

use crate::compare::{Difference, Measure, Side, Tally};
use crate::recording::{Origin, Piece, Recording};
use crate::{Element, Tolerance};

/// The most pieces of the port that are searched when none has exactly the size of the transfer.
const MOST_REGROUPED: usize = 4096;
/// The most candidates that are compared in full, to find the closest match for a failed transfer.
const MOST_SUSPECTS: usize = 4;
const MOST_LISTED: usize = 8;

/// A position in the port's data: the index of a piece, and an offset into it in bytes.
type Key = (usize, u64);

struct Pairing<'a> {
    legacy: &'a Recording,
    port: &'a Recording,
    tolerance: Tolerance,
    /// Where each stretch of the port's data starts that is not yet the twin of a transfer.
    unused: BTreeSet<Key>,
    /// The unused pieces that are still whole, by their size.
    by_size: BTreeMap<u64, BTreeSet<Key>>,
    /// The keys of `unused`, for each origin of the port.
    by_origin: Vec<BTreeSet<Key>>,
    /// A cache, whose key is an origin of the legacy program and an origin of the port.
    measures: BTreeMap<[usize; 2], Measure>,
}

/// How far the transfers of one of the legacy program's origins have been paired.
#[derive(Clone, Default)]
struct Progress {
    paired: usize,
    last: Option<Key>,
    has_failed: bool,
}

fn after(keys: &BTreeSet<Key>, last: Option<Key>) -> impl Iterator<Item = Key> {
    keys.range((last.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded)).copied()
}

impl Origin {
    /// The element type, unless it is unknown or only bytes, which say nothing about the data.
    fn telling(&self) -> Option<&Element> {
        self.element.as_ref().filter(|element| !element.is_byte())
    }
}

impl Recording {
    /// Compares this recording, the legacy program's, with the `port`'s. Returns a difference for
    /// the first transfer of each origin that has no twin.
    pub fn differences(&self, port: &Self, tolerance: Tolerance) -> io::Result<Vec<Difference>> {
        let (mut pairing, mut all) =
            (Pairing::new(self, port, tolerance), vec![Progress::default(); self.origins.len()]);
        for piece in &self.pieces {
            let progress = &mut all[piece.origin];
            if !progress.has_failed {
                match pairing.pair(piece, progress.last)? {
                    Some(key) => {
                        (progress.paired, progress.last) = (progress.paired + 1, Some(key))
                    }
                    None => progress.has_failed = true,
                }
            }
        }
        let failed =
            self.by_origin().into_iter().zip(all).filter(|(_, progress)| progress.has_failed);
        failed.map(|(pieces, progress)| pairing.explain(&pieces, &progress)).collect()
    }

    /// Compares two recordings that [`of_file`](Self::of_file) has made, the legacy program's and
    /// the `port`'s. Nothing is searched for: each part is compared with the same part of the other
    /// file.
    pub fn file_differences(
        &self,
        port: &Self,
        tolerance: Tolerance,
    ) -> io::Result<Vec<Difference>> {
        let size = |file: &Self| file.pieces.iter().map(|piece| piece.size).collect::<Vec<u64>>();
        if size(self) != size(port) {
            let [legacy, port] = [self, port].map(|file| size(file).iter().sum::<u64>());
            let headline = format!(
                "{}: the legacy program wrote {legacy} bytes, and the port {port}",
                self.origins[1].label
            );
            return Ok(vec![Difference { headline, notes: Vec::new(), picture: None }]);
        }
        let mut found = Vec::new();
        for (&expected, &written) in self.pieces.iter().zip(&port.pieces) {
            let Origin { label, element, .. } = &self.origins[expected.origin];
            let measure = Measure::new(element.clone().unwrap_or(Element::BYTE), tolerance);
            let tally = measure.tally(Side(self, &[expected]), Side(port, &[written]))?;
            found.extend(
                tally.map(|tally| tally.described(&measure.element, label, "the port's file")),
            );
        }
        Ok(found)
    }
}

impl<'a> Pairing<'a> {
    fn new(legacy: &'a Recording, port: &'a Recording, tolerance: Tolerance) -> Self {
        let (unused, by_size, measures) = Default::default();
        let by_origin = vec![BTreeSet::new(); port.origins.len()];
        let mut pairing = Self { legacy, port, tolerance, unused, by_size, by_origin, measures };
        (0..port.pieces.len()).for_each(|index| pairing.offer((index, 0)));
        pairing
    }

    /// The part of one of the port's pieces from `offset` to its end.
    fn piece(&self, (index, offset): Key) -> Piece {
        let whole = self.port.pieces[index];
        Piece { start: whole.start + offset, size: whole.size - offset, has_gaps: false, ..whole }
    }

    fn offer(&mut self, key: Key) {
        let Piece { origin, size, .. } = self.piece(key);
        self.unused.insert(key);
        self.by_origin[origin].insert(key);
        if key.1 == 0 {
            self.by_size.entry(size).or_default().insert(key);
        }
    }

    /// Marks the first `size` bytes at `key` as used. The rest of the piece stays available.
    fn take(&mut self, key: Key, size: u64) {
        let piece = self.piece(key);
        self.unused.remove(&key);
        self.by_origin[piece.origin].remove(&key);
        self.by_size.get_mut(&piece.size).map(|keys| keys.remove(&key));
        if size < piece.size {
            self.offer((key.0, key.1 + size));
        }
    }

    /// Whether `expected` and the port's piece at `key` can be of the same type. Without this test,
    /// the port's integers would pass for floats that are near zero.
    fn fits(&self, expected: &Piece, key: Key) -> bool {
        let port = &self.port.origins[self.piece(key).origin];
        let both = self.legacy.origins[expected.origin].telling().zip(port.telling());
        both.is_none_or(|(legacy, port)| legacy.float_sizes() == port.float_sizes())
    }

    /// Gathers `size` unused bytes of the port's data, from `key` on, out of the pieces of a single
    /// origin. Returns `None` if that origin has too few.
    fn portion(&self, key: Key, mut size: u64) -> Option<Vec<(Key, Piece)>> {
        let mut parts = Vec::new();
        for &key in self.by_origin[self.piece(key).origin].range(key..) {
            let piece = self.piece(key);
            parts.push((key, Piece { size: piece.size.min(size), ..piece }));
            size -= piece.size.min(size);
            if size == 0 {
                return Some(parts);
            }
        }
        None
    }

    /// The positions after `last` at which the twin of `expected` may start.
    ///
    /// These are the pieces of exactly the right size. If there is none, they are the larger pieces
    /// and the first piece of each origin.
    fn candidates(&self, expected: Piece, last: Option<Key>) -> Box<dyn Iterator<Item = Key> + '_> {
        let fits = move |key: &Key| self.fits(&expected, *key);
        let exact =
            self.by_size.get(&expected.size).into_iter().flat_map(move |keys| after(keys, last));
        let mut exact = exact.filter(fits).peekable();
        // If the previous twin used only part of a piece, the rest of that piece is tried first.
        let begun =
            after(&self.unused, last).next().filter(|key| Some(key.0) == last.map(|last| last.0));
        if exact.peek().is_some() {
            return Box::new(begun.into_iter().chain(exact));
        }
        let mut seen = BTreeSet::new();
        Box::new(after(&self.unused, last).take(MOST_REGROUPED).filter(fits).filter(move |&key| {
            seen.insert(self.piece(key).origin) || self.piece(key).size >= expected.size
        }))
    }

    /// Chooses how to compare `expected` with the data at `key`. The legacy program's type is used,
    /// unless only the port knows a type.
    fn measure(&self, expected: &Piece, key: Key) -> Measure {
        let (legacy, port) =
            (&self.legacy.origins[expected.origin], &self.port.origins[self.piece(key).origin]);
        let element = legacy.telling().or(port.telling()).or(legacy.element.as_ref());
        Measure::new(element.cloned().unwrap_or(Element::BYTE), self.tolerance)
    }

    /// Finds the first data after `last` that agrees with `expected`, and marks it as used. Returns
    /// where the last part of that data starts, or `None` if there is no twin.
    fn pair(&mut self, expected: &Piece, last: Option<Key>) -> io::Result<Option<Key>> {
        let (mut measures, mut found) = (std::mem::take(&mut self.measures), None);
        for key in self.candidates(*expected, last) {
            let Some(parts) = self.portion(key, expected.size) else { continue };
            let pieces: Vec<Piece> = parts.iter().map(|&(_, piece)| piece).collect();
            let measure = measures
                .entry([expected.origin, pieces[0].origin])
                .or_insert_with(|| self.measure(expected, key));
            if measure.agree(Side(self.legacy, &[*expected]), Side(self.port, &pieces))? {
                found = Some(parts);
                break;
            }
        }
        self.measures = measures;
        let parts = found.unwrap_or_default();
        parts.iter().for_each(|&(key, piece)| self.take(key, piece.size));
        Ok(parts.last().map(|&(key, _)| key))
    }

    /// Says what is wrong with the first of an origin's `pieces` that has no twin.
    fn explain(&mut self, pieces: &[Piece], progress: &Progress) -> io::Result<Difference> {
        let expected = pieces[progress.paired];
        let mut what = self.legacy.origins[expected.origin].label.clone();
        if pieces.len() > 1 {
            what += &format!(", transfer {} of {}", progress.paired + 1, pieces.len());
        }
        let mut nearest: Option<(Tally, Measure, Key)> = None;
        let portions = self
            .candidates(expected, progress.last)
            .filter_map(|key| self.portion(key, expected.size));
        for parts in portions.take(MOST_SUSPECTS) {
            let (key, found): (Key, Vec<Piece>) =
                (parts[0].0, parts.iter().map(|&(_, piece)| piece).collect());
            let measure = self.measure(&expected, key);
            let tally = measure.tally(Side(self.legacy, &[expected]), Side(self.port, &found))?;
            if let Some(tally) = tally.filter(|new| {
                nearest.as_ref().is_none_or(|(old, ..)| new.differing < old.differing)
            }) {
                nearest = Some((tally, measure, key));
            }
        }
        if let Some((tally, measure, key)) = nearest {
            let against = format!("the port's {}", self.port.origins[self.piece(key).origin].label);
            // Mark the data as used, so that the next failed transfer is compared with other data.
            self.take(key, expected.size);
            return Ok(tally.described(&measure.element, &what, &against));
        }

        let unused = self.unused.iter().take(MOST_LISTED).map(|&key| {
            let piece = self.piece(key);
            let origin = &self.port.origins[piece.origin];
            format!("left over in the port: {} from {}", origin.amount(piece.size), origin.label)
        });
        let mend = "download it, or name it with `cuport_sample::result`; if it is no result, give the case `data-skip` or `data-last`";
        let amount = self.legacy.origins[expected.origin].amount(expected.size);
        Ok(Difference {
            headline: format!("{what}: the port never produced these {amount}"),
            notes: unused.chain([mend.to_owned()]).collect(),
            picture: None,
        })
    }
}
