//! An opcode and its modifiers. Decoding removes each modifier that it understands, and an
//! instruction with any left over is unsupported.

use cuport_syntax::ptx::Type;

use crate::races::Scope;
use crate::rounding::Mode;

pub(super) struct Opcode<'a> {
    pub(super) name: &'a str,
    modifiers: Vec<&'a str>,
}

impl<'a> Opcode<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut words = text.split('.');
        Self { name: words.next().unwrap_or_default(), modifiers: words.collect() }
    }

    /// Takes the first modifier that `read` understands.
    pub(super) fn take<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, meaning) = self
            .modifiers
            .iter()
            .enumerate()
            .find_map(|(index, word)| Some((index, read(word)?)))?;
        self.modifiers.remove(index);
        Some(meaning)
    }

    pub(super) fn one_of(&mut self, words: &[&str]) -> Option<&'a str> {
        self.take(|word| words.contains(&word).then_some(word))
    }

    pub(super) fn flag(&mut self, word: &str) -> bool {
        self.one_of(&[word]).is_some()
    }

    /// Removes modifiers that make no difference to the emulator.
    pub(super) fn skip(&mut self, words: &[&str]) {
        self.modifiers.retain(|word| !words.contains(word));
    }

    pub(super) fn ty(&mut self) -> Option<Type> {
        self.take(Type::named)
    }

    pub(super) fn scope(&mut self) -> Option<Scope> {
        self.take(|word| match word {
            "cta" => Some(Scope::Block),
            "gl" | "gpu" | "cluster" => Some(Scope::Device),
            "sys" => Some(Scope::System),
            _ => None,
        })
    }

    /// Takes a rounding modifier. `suffix` is `"i"` for those that round to an integer, such as
    /// `rni`, and empty for the others.
    pub(super) fn rounding(&mut self, suffix: &str) -> Option<Mode> {
        self.take(|word| match word.strip_suffix(suffix)? {
            "rn" => Some(Mode::Nearest),
            "rz" => Some(Mode::Zero),
            "rm" => Some(Mode::Down),
            "rp" => Some(Mode::Up),
            _ => None,
        })
    }

    pub(super) fn is_spent(&self) -> bool {
        self.modifiers.is_empty()
    }
}
