//! Checks that a twin is to the port's host what the result is to the legacy program's: that it has
//! the result's name or its place in the order of things, and that the port ends with it.

use std::io;

use super::{Key, Pairing, Progress};
use crate::Difference;
use crate::recording::{Origin, Piece};

/// Words of a name that say only where the data lies.
const PLACES: [&str; 8] = ["d", "h", "dev", "device", "host", "gpu", "cpu", "ptr"];

/// A variable's name without its case, its owners and its words of place, so that `grid.d_rowSums`
/// matches `row_sums`. Returns `None` if nothing is left.
fn plain(name: &str) -> Option<String> {
    let (mut words, mut was_lower) = (String::new(), false);
    for letter in name.rsplit('.').next()?.chars() {
        words.extend((was_lower && letter.is_uppercase()).then_some('_'));
        words.extend(letter.to_lowercase());
        was_lower = letter.is_lowercase();
    }
    let kept = words.split(['_', ' ', '-']).filter(|word| !PLACES.contains(word));
    Some(String::from_iter(kept)).filter(|name| !name.is_empty())
}

impl Origin {
    /// Whether one of its first `count` variables has this plain name.
    fn is_called(&self, name: &str, count: usize) -> bool {
        self.names.iter().take(count).any(|own| plain(own).as_deref() == Some(name))
    }
}

impl Pairing<'_> {
    /// Why the twin of a result's last transfer is not that result, although their data agrees.
    pub(super) fn objection(
        &mut self,
        index: usize,
        all: &[Progress],
        is_whole: bool,
    ) -> io::Result<Option<Difference>> {
        let origin = &self.legacy.origins[index];
        let Some((last, twin)) = origin.pieces.last().zip(all[index].first) else {
            return Ok(None);
        };
        if let Some((name, key)) = self.namesake(index) {
            let why = format!("both are the last data under the name `{name}`");
            return if key == twin { Ok(None) } else { self.against(last, key, why) };
        }
        if let Some(key) = self.successor(twin, origin, &all[index], is_whole) {
            // The twin may have agreed by chance, while the right data comes later.
            for other in Vec::from_iter(self.candidates(*last, Some(twin))) {
                if self.piece(other).size == last.size
                    && self.successor(other, origin, &Progress::default(), is_whole).is_none()
                    && self.tally(last, other, &[self.piece(other)])?.is_none()
                {
                    return Ok(None);
                }
            }
            let why =
                "the port had the right data earlier, but then went on, and this is its last state";
            if let Some(difference) = self.against(last, key, why.into())? {
                return Ok(Some(difference));
            }
        }
        self.rivalry(index, all)
    }

    /// The difference between `expected` and the port's whole piece at `key`, if there is one.
    fn against(
        &mut self,
        expected: &Piece,
        key: Key,
        why: String,
    ) -> io::Result<Option<Difference>> {
        let label = &self.legacy.origins[expected.origin].label;
        Ok(self.tally(expected, key, &[self.piece(key)])?.map(|tally| {
            let mut difference = self.described(&tally, expected, key, label);
            difference.notes.push(why);
            difference
        }))
    }

    /// A name of the result, and the port's last data of that name, type and size. The hosts' own
    /// variables are tried first. Only the last result that has a name can claim it.
    fn namesake(&self, index: usize) -> Option<(String, Key)> {
        let (legacy, port) = (self.legacy, self.port);
        let (origin, last) = (&legacy.origins[index], legacy.origins[index].pieces.last()?);
        let end = |origin: &Origin| origin.pieces.last().map(|piece| (origin.file, piece.start));
        [1, usize::MAX].into_iter().find_map(|count| {
            origin.names.iter().take(count).filter_map(|name| plain(name)).find_map(|name| {
                let mut bearers = legacy.origins.iter().filter(|it| it.is_called(&name, count));
                bearers.all(|other| end(other) <= end(origin)).then_some(())?;
                let is_named =
                    Vec::from_iter(port.origins.iter().map(|it| it.is_called(&name, count)));
                let at = (0..port.pieces.len())
                    .rfind(|&at| is_named[port.pieces[at].origin] && self.fits(last, (at, 0)))?;
                // Data in many pieces, such as the rows of a table, has no single last state.
                let is_alike = port.pieces[at].size == last.size
                    && port.pieces[at].home.is_none_or(|[_, offset]| offset == 0);
                is_alike.then_some((name, (at, 0)))
            })
        })
    }

    /// The port's last download of the array that `twin` came from, if that is later than `twin`
    /// and is the twin of nothing.
    fn successor(
        &self,
        twin: Key,
        origin: &Origin,
        progress: &Progress,
        is_whole: bool,
    ) -> Option<Key> {
        let (pieces, own) = (&self.port.pieces, self.port.pieces[twin.0]);
        let offset = |piece: &Piece| piece.home.map(|[_, offset]| offset);
        // A loop may take turns between two arrays, or allocate a new one in each pass.
        let is_in_loop = origin.pieces.len() > 1
            || (own.home.is_some() && pieces[..twin.0].iter().any(|it| it.home == own.home));
        let is_same_array = |piece: &Piece| {
            let is_same_home = piece.home.is_some()
                && (piece.home == own.home
                    || piece.home.is_some_and(|it| progress.homes.contains(&it)));
            let is_same_call = piece.origin == own.origin && offset(piece) == offset(&own);
            piece.size == own.size && ((is_same_home && is_whole) || (is_same_call && is_in_loop))
        };
        let at = (twin.0 + 1..pieces.len()).rfind(|&at| is_same_array(&pieces[at]))?;
        let is_alike = twin.1 == 0 && origin.pieces.last()?.size == own.size;
        (is_alike && self.unused.contains(&(at, 0))).then_some((at, 0))
    }

    /// Objects if the result and another one could be each other: they have one type and size and
    /// no names to go by, and the port both allocates and downloads them in the other order.
    fn rivalry(&mut self, index: usize, all: &[Progress]) -> io::Result<Option<Difference>> {
        let origins = &self.legacy.origins;
        let paired = |index: usize| {
            let progress = Some(&all[index]).filter(|progress| !progress.has_failed)?;
            Some((*origins[index].pieces.last()?, progress.first?))
        };
        let Some((own, twin)) = paired(index) else { return Ok(None) };
        for (other, (rival, rival_twin)) in (0..all.len()).filter_map(|at| Some((at, paired(at)?)))
        {
            let homes = [own.home, rival.home, self.piece(twin).home, self.piece(rival_twin).home];
            let is_allocated_alike = matches!(homes, [Some(a), Some(b), Some(x), Some(y)]
                if a != b && a.cmp(&b) == x.cmp(&y));
            let is_later = (origins[index].file, own.start) < (origins[other].file, rival.start);
            if !(is_later && twin > rival_twin && own.size == rival.size)
                || origins[index].typed() != origins[other].typed()
                || is_allocated_alike
                || self.piece(rival_twin).size < own.size
                || self.namesake(other).is_some()
            {
                continue;
            }
            let found = Piece { size: own.size, ..self.piece(rival_twin) };
            if let Some(tally) = self.tally(&own, rival_twin, &[found])? {
                let mut difference =
                    self.described(&tally, &own, rival_twin, &origins[index].label);
                let name = origins[index].names.first().map_or("its name", String::as_str);
                difference.notes.extend([
                    format!("the port has this data and that of {} in each other's places", origins[other].label),
                    format!("if it only has them in another order, the pairing is ambiguous: name the result as the original does, by its variable or with `cuport_sample::result({name:?}, ..)`"),
                ]);
                return Ok(Some(difference));
            }
        }
        Ok(None)
    }
}
