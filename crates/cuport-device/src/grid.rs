//! The shape of a launch.

use cudarc::driver::LaunchConfig;

use crate::error::{Error, Result};

/// The most dynamic shared memory that any GPU gives a block.
const MOST_SHARED: u32 = 227 << 10;

/// The blocks and threads of a launch. With no blocks, nothing is launched.
#[derive(Debug, Clone, Copy)]
pub struct Grid {
    pub(crate) blocks: [u32; 3],
    pub(crate) threads: [u32; 3],
    pub(crate) shared_bytes: u32,
    /// Whether the grid was made from a cudarc `LaunchConfig`, which exempts it from `check_row`.
    is_raw: bool,
}

impl Grid {
    /// A row of `blocks` blocks, each a row of `threads` threads.
    pub fn new(blocks: usize, threads: u32) -> Self {
        Self::new_3d([blocks, 1, 1], [threads, 1, 1])
    }

    /// Blocks and their threads along x and y.
    pub fn new_2d([columns, rows]: [usize; 2], [x, y]: [u32; 2]) -> Self {
        Self::new_3d([columns, rows, 1], [x, y, 1])
    }

    /// Blocks and their threads along x, y and z.
    pub fn new_3d(blocks: [usize; 3], threads: [u32; 3]) -> Self {
        // A count beyond `u32` becomes `u32::MAX`, which the launch then refuses.
        let blocks = blocks.map(|count| count.try_into().unwrap_or(u32::MAX));
        Self { blocks, threads, shared_bytes: 0, is_raw: false }
    }

    /// At least `threads` threads, in blocks of 256.
    pub fn covering(threads: usize) -> Self {
        Self::new(threads.div_ceil(256), 256)
    }

    /// At least so many threads along x and y, in blocks of 16 by 16.
    pub fn covering_2d(threads: [usize; 2]) -> Self {
        Self::new_2d(threads.map(|count| count.div_ceil(16)), [16, 16])
    }

    /// At least so many threads along x, y and z, in blocks of 8 by 8 by 4.
    pub fn covering_3d([x, y, z]: [usize; 3]) -> Self {
        Self::new_3d([x.div_ceil(8), y.div_ceil(8), z.div_ceil(4)], [8, 8, 4])
    }

    /// Gives each block dynamic shared memory for `count` values of `T`.
    #[must_use]
    pub fn with_shared<T>(self, count: usize) -> Self {
        let bytes = count.saturating_mul(size_of::<T>());
        Self { shared_bytes: bytes.try_into().unwrap_or(u32::MAX), ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.blocks.contains(&0)
    }

    /// Refuses a 2-D or 3-D grid for a C++ kernel that is declared `safe fn`. Such a kernel may
    /// read only `.x` of its indices. On any grid but a single row, several of its threads would
    /// then get the same index, and race.
    pub(crate) fn check_row(&self, kernel: &str) -> Result<()> {
        match self.is_raw || (self.blocks[1..] == [1, 1] && self.threads[1..] == [1, 1]) {
            true => Ok(()),
            false => Err(Error::Invalid(format!(
                "the C++ kernel `{kernel}` is a `safe fn`, which takes one row of threads; if it is written for more dimensions, declare it `unsafe fn`"
            ))),
        }
    }

    /// Checks the grid against CUDA's limits and the kernel's `max_threads`. The limits apply on
    /// the CPU too, although the CPU could exceed them.
    pub(crate) fn check_limits(&self, kernel: &str, max_threads: u32) -> Result<()> {
        let Self { blocks, threads, shared_bytes, .. } = *self;
        let count = threads.into_iter().fold(1, u32::saturating_mul);
        let most = max_threads.min(1024);
        let problem = if !(1..=most).contains(&count) || threads[2] > 64 {
            format!(
                "blocks of {threads:?} threads; it takes from 1 to {most} in all, and up to 64 along z"
            )
        } else if blocks[0] > i32::MAX as u32 || blocks[1].max(blocks[2]) > 65_535 {
            format!("{blocks:?} blocks; a grid has fewer than 2^31 along x, and 2^16 along y and z")
        } else if shared_bytes > MOST_SHARED {
            format!(
                "{shared_bytes} bytes of dynamic shared memory; no GPU has more than {MOST_SHARED}"
            )
        } else {
            return Ok(());
        };
        Err(Error::Invalid(format!("the kernel `{kernel}` cannot be launched with {problem}")))
    }
}

/// A grid that is made from a `LaunchConfig` may have any shape, even for a C++ `safe fn`.
impl From<LaunchConfig> for Grid {
    fn from(LaunchConfig { grid_dim, block_dim, shared_mem_bytes }: LaunchConfig) -> Self {
        Self {
            blocks: grid_dim.into(),
            threads: block_dim.into(),
            shared_bytes: shared_mem_bytes,
            is_raw: true,
        }
    }
}
