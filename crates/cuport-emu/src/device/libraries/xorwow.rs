//! Marsaglia's XORWOW generator, seeded and split into subsequences as cuRAND does it.

use std::sync::LazyLock;

/// What each step adds to the counter.
const WEYL: u32 = 362_437;

/// The xorshift part of the state. A step is linear over its bits, so many steps can be taken at once
/// by a matrix.
type Words = [u32; 5];

/// The matrix that advances [`Words`] by some number of steps. Entry `i` is the result for a state with
/// only bit `i` set.
#[derive(Clone)]
struct Jump(Vec<Words>);

fn shifted([x, y, z, w, v]: Words) -> Words {
    let t = x ^ (x >> 2);
    [y, z, w, v, v ^ (v << 4) ^ t ^ (t << 1)]
}

impl Jump {
    fn apply(&self, words: Words) -> Words {
        let set =
            self.0.iter().enumerate().filter(|(bit, _)| words[bit / 32] >> (bit % 32) & 1 == 1);
        set.fold([0; 5], |sum, (_, image)| std::array::from_fn(|word| sum[word] ^ image[word]))
    }
}

/// The jumps by 1, 2, 4 and so on up to 2^67 steps, which is the distance between subsequences.
static JUMPS: LazyLock<Vec<Jump>> = LazyLock::new(|| {
    let unit = |bit: usize| std::array::from_fn(|word| u32::from(word == bit / 32) << (bit % 32));
    let one = Jump((0..160).map(|bit| shifted(unit(bit))).collect());
    let doubled = |jump: &Jump| Some(Jump(jump.0.iter().map(|&image| jump.apply(image)).collect()));
    std::iter::successors(Some(one), doubled).take(68).collect()
});

#[derive(Clone, Copy)]
pub(super) struct Xorwow {
    words: Words,
    counter: u32,
}

impl Xorwow {
    /// The state of subsequence 0 after `steps` steps.
    pub(super) fn new(seed: u64, steps: u64) -> Self {
        let low = (seed as u32 ^ 0xaad2_6b49).wrapping_mul(1_099_087_573);
        let high = ((seed >> 32) as u32 ^ 0xf7dc_efdd).wrapping_mul(2_591_861_531);
        let words = [
            low.wrapping_add(123_456_789),
            low ^ 362_436_069,
            high.wrapping_add(521_288_629),
            high ^ 88_675_123,
            low.wrapping_add(5_783_321),
        ];
        let jumps = JUMPS.iter().take(64).enumerate().filter(|(bit, _)| steps >> bit & 1 == 1);
        let counter = low.wrapping_add(high).wrapping_add(6_615_241);
        Self {
            words: jumps.fold(words, |words, (_, jump)| jump.apply(words)),
            counter: counter.wrapping_add(WEYL.wrapping_mul(steps as u32)),
        }
    }

    /// The state at the same position in the next subsequence.
    pub(super) fn neighbour(&self) -> Self {
        Self { words: JUMPS[67].apply(self.words), ..*self }
    }

    pub(super) fn draw(&mut self) -> u32 {
        (self.words, self.counter) = (shifted(self.words), self.counter.wrapping_add(WEYL));
        self.words[4].wrapping_add(self.counter)
    }
}
