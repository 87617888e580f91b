//! The program's allocations, and what is known of the type of each.

use std::collections::BTreeMap;

use super::debug::Guess;
use super::process::Host;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AllocationKind {
    /// The host cannot read it.
    Device,
    Managed,
    /// Page-locked host memory that a kernel has been given.
    Mapped,
    /// Page-locked host memory that has served only for copies so far.
    Pinned,
}

pub(crate) struct Allocation {
    pub(crate) size: u64,
    pub(crate) kind: AllocationKind,
    /// The allocation's position in the order of creation. It is used for sorting, since addresses
    /// differ from machine to machine.
    pub(crate) number: u64,
    /// Guesses at its type, from the variable that received its address.
    pub(crate) declared: Vec<Guess>,
    /// Guesses at its type, from the kernel parameters that pointed into it, by the address that was
    /// passed.
    pub(crate) passed: BTreeMap<u64, Guess>,
    /// A hash of its contents before the kernels that the host has not yet waited for.
    pub(crate) before: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Allocations {
    all: BTreeMap<u64, Allocation>,
    /// The addresses of the managed and mapped allocations, which both the host and kernels use.
    shared: Vec<u64>,
    made: u64,
}

fn hash(base: u64, size: u64) -> u64 {
    let (words, rest) = Host(base).bytes(size).as_chunks::<8>();
    let words = words.iter().map(|&word| u64::from_ne_bytes(word));
    words.chain(rest.iter().map(|&byte| byte.into())).fold(0, |hash, word| {
        let product = (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ product >> 32
    })
}

impl Allocations {
    pub(crate) fn add(&mut self, base: u64, size: u64, kind: AllocationKind, declared: Vec<Guess>) {
        if size == 0 || self.all.contains_key(&base) {
            return;
        }
        self.made += 1;
        self.shared.extend((kind == AllocationKind::Managed).then_some(base));
        let (number, passed) = (self.made, BTreeMap::new());
        self.all.insert(base, Allocation { size, kind, number, declared, passed, before: None });
    }

    pub(crate) fn remove(&mut self, base: u64) {
        if self.all.remove(&base).is_some_and(|gone| {
            matches!(gone.kind, AllocationKind::Managed | AllocationKind::Mapped)
        }) {
            self.shared.retain(|&other| other != base);
        }
    }

    /// Forgets all allocations, as after a reset. Later ones still get higher numbers.
    pub(crate) fn clear(&mut self) {
        *self = Self { made: self.made, ..Self::default() };
    }

    /// The number of the allocation that contains `address`, and the offset in it.
    pub(crate) fn home(&mut self, address: u64) -> Option<[u64; 2]> {
        self.find(address).map(|(base, found)| [found.number, address - base])
    }

    /// The allocation that contains `address`, with its start.
    pub(crate) fn find(&mut self, address: u64) -> Option<(u64, &mut Allocation)> {
        let (&base, found) = self.all.range_mut(..=address).next_back()?;
        (address - base < found.size).then_some((base, found))
    }

    pub(crate) fn kind(&mut self, address: u64) -> Option<AllocationKind> {
        self.find(address).map(|(_, found)| found.kind)
    }

    /// Notes that kernels can reach `address`. If it was passed as a kernel's parameter, `guess` is the
    /// type that the parameter points to.
    pub(crate) fn hand_over(&mut self, address: u64, guess: Option<&Guess>) {
        let Some((base, found)) = self.find(address) else { return };
        // A guess of plain bytes does not replace an earlier guess, since a kernel that only clears
        // memory takes it as bytes.
        if let Some(guess) =
            guess.filter(|guess| !guess.element.is_byte() || !found.passed.contains_key(&address))
        {
            found.passed.insert(address, guess.clone());
        }
        if found.kind == AllocationKind::Pinned {
            found.kind = AllocationKind::Mapped;
            self.shared.push(base);
        }
    }

    /// The guesses at the type of the data at `address`, the likeliest first.
    pub(crate) fn guesses(&mut self, address: u64) -> Vec<Guess> {
        let Some((_, found)) = self.find(address) else { return Vec::new() };
        let passed = found.passed.range(..=address).next_back().or(found.passed.first_key_value());
        found.declared.iter().chain(passed.map(|(_, guess)| guess)).cloned().collect()
    }

    /// Hashes each allocation that the host and kernels share, so that `changed` can tell what a launch
    /// wrote.
    pub(crate) fn before_launch(&mut self) {
        for &base in &self.shared {
            if let Some(found) = self.all.get_mut(&base).filter(|found| found.before.is_none()) {
                found.before = Some(hash(base, found.size));
            }
        }
    }

    pub(crate) fn may_have_changed(&self) -> bool {
        self.shared.iter().any(|base| self.all[base].before.is_some())
    }

    /// The start and the size of each shared allocation that kernels have changed, the oldest first.
    pub(crate) fn changed(&mut self) -> Vec<[u64; 2]> {
        let mut changed = BTreeMap::new();
        for &base in &self.shared {
            let Some(found) = self.all.get_mut(&base) else { continue };
            if found.before.take().is_some_and(|before| before != hash(base, found.size)) {
                changed.insert(found.number, [base, found.size]);
            }
        }
        changed.into_values().collect()
    }
}
