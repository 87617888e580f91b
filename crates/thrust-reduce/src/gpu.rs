//! The cudarc back end.
#![allow(unsafe_code)]

use std::sync::Arc;

use cuport_device::cudarc::driver::{
    CudaModule, CudaStream, DeviceRepr, LaunchConfig, PushKernelArg, ValidAsZeroBits,
};

use crate::{Error, Gpu, Run};

// SAFETY: bindgen gives it the kernel's layout, and it holds only integers.
unsafe impl DeviceRepr for Run {}
// SAFETY: it holds only integers.
unsafe impl ValidAsZeroBits for Run {}

/// The items that one warp works on.
const TILE: usize = 1024;

fn warp_a_tile(count: usize) -> LaunchConfig {
    let blocks = count.div_ceil(4 * TILE) as u32;
    LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (128, 1, 1), shared_mem_bytes: 0 }
}

#[derive(Debug)]
pub(crate) struct Kernels {
    stream: Arc<CudaStream>,
    module: Arc<CudaModule>,
}

impl Kernels {
    pub(crate) fn load(gpu: &Gpu) -> Result<Self, Error> {
        let module = gpu.load(include_str!(concat!(env!("OUT_DIR"), "/reduce.ptx")))?;
        Ok(Self { stream: gpu.stream().clone(), module })
    }

    pub(crate) fn reduce(&self, values: &[i32]) -> Result<i32, Error> {
        let count = values.len();
        if count == 0 {
            return Ok(0);
        }
        let values = self.stream.clone_htod(values)?;
        let mut total = self.stream.alloc_zeros::<i32>(1)?;
        let kernel = self.module.load_function("sum")?;
        let mut launch = self.stream.launch_builder(&kernel);
        launch.arg(&values).arg(&count).arg(&TILE).arg(&mut total);
        // SAFETY: the kernel reads `count` values and adds to one total.
        unsafe { launch.launch(warp_a_tile(count)) }?;
        Ok(self.stream.clone_dtoh(&total)?[0])
    }

    pub(crate) fn reduce_by_key(&self, keys: &[i32], values: &[i32]) -> Result<Vec<Run>, Error> {
        let count = keys.len().min(values.len());
        if count == 0 {
            return Ok(Vec::new());
        }
        let (keys, values) = (self.stream.clone_htod(keys)?, self.stream.clone_htod(values)?);
        let mut counts = self.stream.alloc_zeros::<usize>(count.div_ceil(TILE))?;
        let kernel = self.module.load_function("count_runs")?;
        let mut launch = self.stream.launch_builder(&kernel);
        launch.arg(&keys).arg(&count).arg(&TILE).arg(&mut counts);
        // SAFETY: the kernel reads `count` keys and writes one number a tile.
        unsafe { launch.launch(warp_a_tile(count)) }?;

        let mut runs_before = self.stream.clone_dtoh(&counts)?;
        let mut total = 0;
        for tile in &mut runs_before {
            (*tile, total) = (total, total + *tile);
        }
        let runs_before = self.stream.clone_htod(&runs_before)?;
        let mut runs = self.stream.alloc_zeros::<Run>(total)?;
        let kernel = self.module.load_function("sum_runs")?;
        let mut launch = self.stream.launch_builder(&kernel);
        launch.arg(&keys).arg(&values).arg(&count).arg(&TILE).arg(&runs_before).arg(&mut runs);
        // SAFETY: the kernel finds the same `total` runs in the same keys as `count_runs` did.
        unsafe { launch.launch(warp_a_tile(count)) }?;
        Ok(self.stream.clone_dtoh(&runs)?)
    }

    pub(crate) fn layouts(&self) -> Result<Vec<u32>, Error> {
        let mut facts = self.stream.alloc_zeros::<u32>(128)?;
        let kernel = self.module.load_function("layouts")?;
        let mut launch = self.stream.launch_builder(&kernel);
        launch.arg(&mut facts);
        let one = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
        // SAFETY: `LayoutFacts` is a count and 127 values, and the kernel stays inside it.
        unsafe { launch.launch(one) }?;
        let facts = self.stream.clone_dtoh(&facts)?;
        Ok(facts[1..].iter().copied().take(facts[0] as usize).collect())
    }
}
