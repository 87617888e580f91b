//! The NaNs that kernels have made and stored.

use crate::Memory;

/// One NaN in an allocation, which stands for all that are in it.
#[derive(Clone, Copy)]
pub(crate) struct Nan {
    pub(crate) address: u64,
    pub(crate) size: u64,
    /// The host's handle for the instruction that has made it.
    pub(crate) birth: usize,
}

fn is_nan(bytes: &[u8]) -> bool {
    bytes.try_into().is_ok_and(|it| f32::from_le_bytes(it).is_nan())
        || bytes.try_into().is_ok_and(|it| f64::from_le_bytes(it).is_nan())
}

impl Memory {
    /// Whether the NaN that is noted for the allocation at `base` is still there.
    pub(crate) fn has_nan(&self, base: u64) -> bool {
        self.nans.get(&base).and_then(|it| self.read(it.address, it.size)).is_some_and(is_nan)
    }

    /// The handle from `Host::first_nan` for a NaN that a kernel has left in these bytes.
    pub fn nan_in(&self, address: u64, size: u64) -> Option<usize> {
        let (&base, nan) = self.nans.range(..=address).next_back()?;
        self.live(address, size).filter(|it| it.base == base && self.has_nan(base))?;
        // Integers beside it may look like a NaN, so only the same bits count.
        let bits = self.read(nan.address, nan.size)?;
        let bytes = self
            .read(address, size)?
            .get((nan.address.wrapping_sub(address) % nan.size) as usize..)?;
        bytes.chunks_exact(bits.len()).any(|it| it == bits).then_some(nan.birth)
    }

    /// As [`nan_in`](Self::nan_in), for all memory that the host can read without a copy.
    pub fn nan_for_host(&self) -> Option<usize> {
        let is_seen = |base: u64| self.live(base, 1).is_some_and(|it| it.kind.is_host_visible());
        let found = self.nans.iter().filter(|&(&base, _)| is_seen(base) && self.has_nan(base));
        found.map(|(_, nan)| nan.birth).min()
    }
}
