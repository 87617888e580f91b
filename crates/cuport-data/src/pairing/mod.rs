//! Pairs each transfer of the legacy program with its twin in the port.
//!
//! The port may download its data in another order and in other portions, and it may download more.
//! So this module first searches for data that agrees with each transfer. Each byte of the port's
//! data serves at most once, and the twins of one source line's transfers have to come in the same
//! order as those transfers. Then `identity` checks that each twin is the same thing to the host.

mod identity;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::{io, slice};

use crate::compare::{Difference, DifferenceCount, Measure};
use crate::recording::{Origin, Piece, Recording};
use crate::stream::Side;
use crate::{Compared, Criteria, Element, Noise, Outcome};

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
    /// The standard of each of the legacy program's origins.
    standards: Vec<Criteria<'a>>,
    /// Where each stretch of the port's data starts that is not yet the twin of a transfer.
    unused: BTreeSet<Key>,
    /// The unused pieces that are still whole, by their size.
    by_size: BTreeMap<u64, BTreeSet<Key>>,
    /// The keys of `unused`, for each origin of the port.
    by_origin: Vec<BTreeSet<Key>>,
    /// The measure of each of the legacy program's origins, for each type that it is compared as.
    measures: BTreeMap<usize, Vec<Measure<'a>>>,
}

/// How far the transfers of one of the legacy program's origins have been paired.
#[derive(Clone, Default)]
struct Progress {
    paired: usize,
    /// Where the last twin starts, and where its last part does.
    first: Option<Key>,
    last: Option<Key>,
    /// Where the twins were on the device.
    homes: BTreeSet<[u64; 2]>,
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
    /// Compares this recording, the legacy program's, with the `port`'s. `standards` has an entry
    /// for each result. Unless `is_whole`, the case has left some transfers out.
    pub fn compare(
        &self,
        port: &Self,
        standards: &[Criteria<'_>],
        is_whole: bool,
    ) -> io::Result<Compared> {
        let mut pairing = Pairing::new(self, port, standards);
        let mut all = vec![Progress::default(); self.origins.len()];
        for piece in &self.pieces {
            let (progress, own) = (&mut all[piece.origin], &self.origins[piece.origin].pieces);
            let noise = pairing.standards[piece.origin].noise.unwrap_or(Noise::NONE);
            if noise.is_only_last && progress.paired + 1 < own.len() {
                progress.paired += 1;
            } else if !progress.has_failed {
                progress.has_failed = !pairing.pair(piece, progress)?;
            }
        }
        let mut compared = Compared::default();
        for (index, origin) in self.results() {
            let (progress, standard) = (&all[index], pairing.standards[index]);
            let difference = match progress.has_failed {
                true if pairing.has_other_size(origin, standard) => {
                    compared.outcomes.push(Outcome::of_other_size(&origin.label));
                    continue;
                }
                true => Some(pairing.explain(&origin.pieces, progress)?),
                false => pairing.objection(index, &all, is_whole)?,
            };
            match (difference, pairing.measures.get(&index).and_then(|all| all.last())) {
                (None, Some(measure)) => {
                    compared.outcomes.push(Outcome::of(&self.summary(origin)?, measure))
                }
                (difference, _) => compared.differences.extend(difference),
            }
        }
        Ok(compared)
    }
}

impl<'a> Pairing<'a> {
    fn new(legacy: &'a Recording, port: &'a Recording, given: &[Criteria<'a>]) -> Self {
        let mut standards = vec![Criteria::default(); legacy.origins.len()];
        legacy.results().zip(given).for_each(|((index, _), standard)| standards[index] = *standard);
        let (unused, by_size, measures) = Default::default();
        let by_origin = vec![BTreeSet::new(); port.origins.len()];
        let mut pairing = Self { legacy, port, standards, unused, by_size, by_origin, measures };
        (0..port.pieces.len()).for_each(|index| pairing.offer((index, 0)));
        pairing
    }

    /// Whether the port has data for `origin` in another size, which is within the noise of that size.
    fn has_other_size(&self, origin: &Origin, standard: Criteria<'_>) -> bool {
        let slack = standard.noise.map_or(0, |noise| noise.size_slack);
        origin.pieces.last().filter(|_| slack > 0).is_some_and(|last| {
            let fitting = self.unused.iter().filter(|&&key| self.fits(last, key));
            let gaps = fitting.map(|&key| self.piece(key).size.abs_diff(last.size));
            gaps.min().is_some_and(|gap| (1..=slack).contains(&gap))
        })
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

    /// The measure by which `expected` is compared with the data at `key`. The legacy program's
    /// type is used, unless only the port knows a type.
    fn measure(&mut self, expected: &Piece, key: Key) -> &mut Measure<'a> {
        let legacy = &self.legacy.origins[expected.origin];
        let port = &self.port.origins[self.piece(key).origin];
        let element = legacy.telling().or(port.telling()).unwrap_or(legacy.typed());
        let measures = self.measures.entry(expected.origin).or_default();
        if let Some(known) = measures.iter().position(|known| known.element == *element) {
            // The one that was used last stays at the end, for the result's outcome.
            let end = measures.len() - 1;
            measures.swap(known, end);
            return &mut measures[end];
        }
        let mut standard = self.standards[expected.origin];
        // The noise of bytes says nothing about the numbers that they make up.
        standard.noise =
            standard.noise.map(|it| if element == legacy.typed() { it } else { Noise::ASSUMED });
        let size = Side::common_size(&self.legacy.sides(legacy));
        measures.push_mut(Measure::new(element.clone(), size, standard))
    }

    /// Finds the next data that agrees with `expected`, and marks it as used. Returns whether
    /// there is any.
    fn pair(&mut self, expected: &Piece, progress: &mut Progress) -> io::Result<bool> {
        let (legacy, port) = (self.legacy, self.port);
        // The search borrows the pairing, so it hands out its candidates in growing batches.
        let (mut tried, mut batch) = (0, 1);
        loop {
            let keys = self.candidates(*expected, progress.last).skip(tried).take(batch);
            let keys = Vec::from_iter(keys);
            if keys.is_empty() {
                return Ok(false);
            }
            (tried, batch) = (tried + batch, 4 * batch);
            for key in keys {
                let Some(parts) = self.portion(key, expected.size) else { continue };
                let pieces = Vec::from_iter(parts.iter().map(|&(_, piece)| piece));
                let sides = [Side::of(legacy, slice::from_ref(expected)), Side::of(port, &pieces)];
                if self.measure(expected, key).agree(sides)? {
                    parts.iter().for_each(|&(key, piece)| self.take(key, piece.size));
                    (progress.first, progress.last) = (Some(key), parts.last().map(|part| part.0));
                    progress.homes.extend(pieces[0].home);
                    progress.paired += 1;
                    return Ok(true);
                }
            }
        }
    }

    /// Compares `expected` with the port's `pieces` at `key`, without using up any budget.
    fn tally(
        &mut self,
        expected: &Piece,
        key: Key,
        pieces: &[Piece],
    ) -> io::Result<Option<DifferenceCount>> {
        let sides = [Side::of(self.legacy, slice::from_ref(expected)), Side::of(self.port, pieces)];
        let Measure { element, standard, .. } = self.measure(expected, key).clone();
        let size = Side::common_size(&self.legacy.sides(&self.legacy.origins[expected.origin]));
        Measure::new(element, size, standard).tally(sides)
    }

    fn described(
        &mut self,
        tally: &DifferenceCount,
        expected: &Piece,
        key: Key,
        what: &str,
    ) -> Difference {
        let against = format!("the port's {}", self.port.origins[self.piece(key).origin].label);
        tally.described(self.measure(expected, key), what, &against)
    }

    /// Says what is wrong with the first of an origin's `pieces` that has no twin.
    fn explain(&mut self, pieces: &[Piece], progress: &Progress) -> io::Result<Difference> {
        let expected = pieces[progress.paired];
        let mut what = self.legacy.origins[expected.origin].label.clone();
        if pieces.len() > 1 {
            what += &format!(", transfer {} of {}", progress.paired + 1, pieces.len());
        }
        let mut nearest: Option<(DifferenceCount, Key)> = None;
        let portions = self
            .candidates(expected, progress.last)
            .filter_map(|key| self.portion(key, expected.size));
        for parts in Vec::from_iter(portions.take(MOST_SUSPECTS)) {
            let (key, found): (Key, Vec<Piece>) =
                (parts[0].0, parts.iter().map(|&(_, piece)| piece).collect());
            let sides =
                [Side::of(self.legacy, slice::from_ref(&expected)), Side::of(self.port, &found)];
            if let Some(tally) = self
                .measure(&expected, key)
                .tally(sides)?
                .filter(|new| nearest.as_ref().is_none_or(|(old, _)| new.differing < old.differing))
            {
                nearest = Some((tally, key));
            }
        }
        if let Some((tally, key)) = nearest {
            let difference = self.described(&tally, &expected, key, &what);
            // Mark the data as used, so that the next failed transfer is compared with other data.
            self.take(key, expected.size);
            return Ok(difference);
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
