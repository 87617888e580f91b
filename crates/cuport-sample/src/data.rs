//! Seeded data, and short summaries of long outputs.

use std::fmt;

/// A seeded generator (SplitMix64).
#[derive(Debug, Clone)]
pub struct Random(u64);

impl Random {
    /// The sequence of `seed`.
    pub fn new(seed: u32) -> Self {
        Self(seed.into())
    }

    /// 32 random bits.
    pub fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((z ^ (z >> 31)) >> 32) as u32
    }

    /// An integer in `0..limit`, or 0 if that range is empty.
    pub fn below(&mut self, limit: u32) -> u32 {
        ((u64::from(self.bits()) * u64::from(limit)) >> 32) as u32
    }

    /// A number in [0, 1).
    pub fn unit(&mut self) -> f64 {
        f64::from(self.bits()) / 4_294_967_296.0
    }
}

/// A hash of exact results (64-bit FNV-1a). It prints in hexadecimal.
#[derive(Debug, Clone)]
pub struct Digest(u64);

impl Default for Digest {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Digest {
    /// Adds an integer to the hash.
    pub fn add(&mut self, value: i32) {
        for byte in value.to_le_bytes() {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#018x}", self.0)
    }
}

/// A summary of floats that, unlike a hash, can be compared under a tolerance.
///
/// Each value has its own weight, of size 1/2 to 3/2 and random sign, so order matters. `asinh`
/// keeps an outlier from drowning the rest. After division by √n, rounding errors of size ε move
/// the sum by about ε, and one value that is wrong by δ moves it by about δ/√n.
pub fn weighted_sum(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut weights = Random::new(0);
    let (mut sum, mut count) = (0.0, 0.0_f64);
    for value in values {
        let offset = 2.0 * weights.unit() - 1.0;
        sum += (offset + 0.5_f64.copysign(offset)) * value.asinh();
        count += 1.0;
    }
    sum / count.max(1.0).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weighted_sum_sees_every_element_beside_an_outlier() {
        let mut values: Vec<f64> = (0..400).map(|i| f64::from(i) / 400.0).collect();
        values[7] = 1e30;
        let whole = weighted_sum(values.clone());
        for index in 0..values.len() {
            let mut changed = values.clone();
            changed[index] += 0.01 * changed[index].max(1.0);
            assert!((weighted_sum(changed) - whole).abs() > 1e-4, "element {index}");
        }
    }

    #[test]
    fn the_digest_depends_on_order() {
        let digest = |values: [i32; 2]| {
            let mut digest = Digest::default();
            values.into_iter().for_each(|value| digest.add(value));
            digest.to_string()
        };
        assert_ne!(digest([1, 2]), digest([2, 1]));
    }
}
