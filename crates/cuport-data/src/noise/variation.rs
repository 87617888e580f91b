//! The runs from which noise is measured.

/// The environment variable that tells the emulator to run the variation with this index.
pub const VARIATION_VARIABLE: &str = "CUPORT_VARIATION";

/// One way to run a program that is as right as the plain one. `cuport_ptx::Jitter` describes the
/// fields.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct Variation {
    pub is_unfused: bool,
    pub ulps: u8,
    pub seed: u32,
    pub order: u8,
}

impl Variation {
    /// The index of the variation that only rounds each multiplication and addition by itself.
    pub const UNFUSED: usize = 5;

    /// Every variation. Two of them move each result by 8 units in the last place, to find the
    /// thresholds that rounding crosses too rarely to be seen in a few runs. What they change
    /// counts for an eighth.
    pub const ALL: [Self; 10] = [
        Self::reordered(1),
        Self::reordered(2),
        Self::reordered(3),
        Self::rounded(8, 2, false),
        Self::rounded(8, 3, true),
        Self::rounded(0, 0, true),
        Self::rounded(1, 4, false),
        Self::rounded(1, 5, false),
        Self::rounded(1, 6, true),
        Self::rounded(1, 7, true),
    ];

    const fn reordered(order: u8) -> Self {
        Self { is_unfused: false, ulps: 0, seed: 0, order }
    }

    const fn rounded(ulps: u8, seed: u32, is_unfused: bool) -> Self {
        Self { is_unfused, ulps, seed, order: 0 }
    }

    /// By how much this variation overstates real rounding.
    pub fn gain(self) -> f64 {
        self.ulps.max(1).into()
    }

    /// Calls `run` with the index of each variation that is worth running. It returns whether that
    /// run has changed anything. The strongest variations of each kind go first, and if they change
    /// nothing, the others are left out.
    pub fn each<E>(mut run: impl FnMut(usize) -> Result<bool, E>) -> Result<(), E> {
        for (strongest, mut others) in [(0..1, 1..3), (3..5, 5..Self::ALL.len())] {
            if strongest.map(&mut run).collect::<Result<Vec<bool>, E>>()?.contains(&true) {
                others.try_for_each(|index| run(index).map(drop))?;
            }
        }
        Ok(())
    }
}
