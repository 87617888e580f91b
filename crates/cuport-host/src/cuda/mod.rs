//! CUDA's runtime calls, on `cuport-device`. All work is done in the order of the calls, so a stream needs
//! no object.

mod copies;
mod memory;
mod properties;
mod sides;
mod textures;

use std::cell::OnceCell;

pub use cuport_device::{Device, Error};
use cuport_device::{Flat, Gpu, Grid};

pub use self::copies::*;
pub use self::memory::*;
pub use self::properties::{Properties, attribute, memory_info, properties};
pub use self::sides::{DeviceSource, DeviceTarget};
pub use self::textures::*;

/// What a function returns that uses the device.
pub type Result<T = ()> = std::result::Result<T, Error>;

thread_local!(static GPU: OnceCell<Gpu> = const { OnceCell::new() });

pub(crate) fn start(gpu: Gpu) {
    GPU.with(|own| _ = own.set(gpu));
}

/// The program's GPU, which may be the CPU.
pub fn gpu() -> Gpu {
    GPU.with(|own| own.get_or_init(Gpu::cpu).clone())
}

/// Waits for the kernels, if there is a GPU yet. That keeps the error of one.
pub(crate) fn settle() {
    GPU.with(|own| _ = own.get().map(Gpu::settle));
}

/// The same GPU, for a launch that need not wait for its kernel. A copy and a look at a clock wait for it, and its
/// error comes from the next call that can return one, or at the program's end.
pub fn queue() -> Gpu {
    gpu().queued()
}

/// The `<<<blocks, threads, bytes>>>` of a launch. The axes that are left out count 1.
///
/// # Panics
///
/// If the launch has no threads. CUDA refuses that, and the original may count on the error.
#[track_caller]
pub fn grid<const N: usize, const M: usize>(
    blocks: [u32; N],
    threads: [u32; M],
    shared_bytes: u64,
) -> Grid {
    assert!(
        !blocks.contains(&0) && !threads.contains(&0),
        "a launch has no threads, which CUDA refuses"
    );
    let axes = |counts: &[u32]| [0, 1, 2].map(|axis| counts.get(axis).copied().unwrap_or(1));
    Grid::new_3d(axes(&blocks).map(|it| it as usize), axes(&threads))
        .with_shared::<u8>(shared_bytes as usize)
}

/// `cudaSetDevice`. There is one device.
pub fn set_device(number: i32) -> Result {
    (number == 0).then_some(()).ok_or(Error::Invalid(format!(
        "there is no device {number}; choose another GPU with CUDA_VISIBLE_DEVICES"
    )))
}

/// `cudaEvent_t`. The default is null.
#[derive(Debug, Clone, Copy, Default, PartialEq, Flat)]
#[repr(C)]
pub struct Event(cuport_kernel::Ptr<f64>);

impl Event {
    /// `cudaEventCreate`.
    pub fn create() -> Self {
        Self(crate::c::malloc(8).cast())
    }

    /// `cudaEventDestroy`.
    #[track_caller]
    pub fn destroy(self) {
        crate::c::free(self.0);
    }

    /// `cudaEventRecord`.
    #[track_caller]
    pub fn record(self) {
        crate::c::HEAP[self.0].set(crate::c::elapsed().as_secs_f64());
    }

    /// `cudaEventElapsedTime`: the milliseconds from this event to `end`.
    #[track_caller]
    pub fn until(self, end: Self) -> f32 {
        (1e3 * (crate::c::HEAP[end.0].get() - crate::c::HEAP[self.0].get())) as f32
    }
}

#[cfg(test)]
mod tests {
    #[test]
    #[should_panic = "has no threads"]
    fn an_empty_launch_is_not_skipped_in_silence() {
        super::grid([4, 0], [32], 0);
    }
}
