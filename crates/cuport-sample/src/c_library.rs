//! The pseudo-random sequences of glibc, with which old programs make up their input.

use std::fmt;

const LONG_LAG: usize = 31;
const SHORT_LAG: usize = 3;

/// glibc's `rand` and `random`, which share one sequence. `Rand::default()` gives the sequence of a
/// program that never calls `srand`.
///
/// ```
/// assert_eq!(cuport_sample::Rand::default().rand(), 1_804_289_383);
/// ```
#[derive(Debug, Clone)]
pub struct Rand {
    /// The last 31 numbers, as a ring. Each new number is the sum of those 31 and 3 places before
    /// it.
    recent: [u32; LONG_LAG],
    oldest: usize,
}

impl Rand {
    /// `RAND_MAX`.
    pub const MAX: i32 = i32::MAX;

    /// `srand` and `srandom`.
    pub fn new(seed: u32) -> Self {
        let mut word = i64::from(seed.max(1) as i32);
        let recent = std::array::from_fn(|_| {
            let earlier = word;
            word = (word * 16_807).rem_euclid(Self::MAX.into());
            earlier as u32
        });
        let mut generator = Self { recent, oldest: SHORT_LAG };
        (0..10 * LONG_LAG).for_each(|_| _ = generator.rand());
        generator
    }

    /// `rand`.
    pub fn rand(&mut self) -> i32 {
        let sum = self.recent[self.oldest]
            .wrapping_add(self.recent[(self.oldest + LONG_LAG - SHORT_LAG) % LONG_LAG]);
        self.recent[self.oldest] = sum;
        self.oldest = (self.oldest + 1) % LONG_LAG;
        (sum >> 1) as i32
    }

    /// `random`.
    pub fn random(&mut self) -> i64 {
        self.rand().into()
    }
}

impl Default for Rand {
    fn default() -> Self {
        Self::new(1)
    }
}

/// glibc's `drand48`, `lrand48` and `mrand48`. `Rand48::default()` gives the sequence of a program
/// that never calls `srand48`.
pub struct Rand48(drand48::DRAND48);

impl Rand48 {
    /// `srand48`.
    pub fn new(seed: i64) -> Self {
        Self(drand48::srand48(seed as i32))
    }

    /// `drand48`: a number in [0, 1).
    pub fn drand48(&mut self) -> f64 {
        self.0.drand48()
    }

    /// `lrand48`: an integer in [0, 2^31).
    pub fn lrand48(&mut self) -> i64 {
        self.0.lrand48().into()
    }

    /// `mrand48`: an integer in [-2^31, 2^31).
    pub fn mrand48(&mut self) -> i64 {
        self.0.mrand48().into()
    }
}

impl Default for Rand48 {
    fn default() -> Self {
        Self(drand48::DRAND48::seed(0))
    }
}

impl fmt::Debug for Rand48 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Rand48")
    }
}
