//! The cudarc back end.
#![allow(unsafe_code)]

use std::sync::Arc;

use cuport_device::cudarc::driver::{
    CudaModule, CudaStream, DeviceRepr, LaunchConfig, PushKernelArg, ValidAsZeroBits,
};

use crate::bindings::{Cell, Params};
use crate::tree::{Link, Tree};
use crate::{Error, Field, Gpu, Real, Vec3};

// SAFETY: bindgen gives it the kernel's layout, and it holds only numbers.
unsafe impl<T: Real> DeviceRepr for Vec3<T> {}
// SAFETY: it holds only numbers.
unsafe impl<T: Real> ValidAsZeroBits for Vec3<T> {}
// SAFETY: as for `Vec3`.
unsafe impl<T: Real> DeviceRepr for Cell<T> {}
// SAFETY: as for `Vec3`.
unsafe impl<T: Real> DeviceRepr for Params<T> {}
// SAFETY: three `u32` here and in the kernel.
unsafe impl DeviceRepr for Link {}

#[derive(Debug)]
pub(crate) struct Kernels {
    stream: Arc<CudaStream>,
    module: Arc<CudaModule>,
}

impl Kernels {
    pub(crate) fn load(gpu: &Gpu) -> Result<Self, Error> {
        let module = gpu.load(include_str!(concat!(env!("OUT_DIR"), "/forces.ptx")))?;
        Ok(Self { stream: gpu.stream().clone(), module })
    }

    pub(crate) fn fields<T: Real>(
        &self,
        tree: &Tree<T>,
        params: Params<T>,
    ) -> Result<Vec<Field<T>>, Error> {
        let count = tree.order.len();
        let params = Params { n: count as i32, ..params };
        let cells = self.stream.clone_htod(&tree.cells)?;
        let links = self.stream.clone_htod(&tree.links)?;
        let positions = self.stream.clone_htod(&tree.positions)?;
        let masses = self.stream.clone_htod(&tree.masses)?;
        let mut accelerations = self.stream.alloc_zeros::<Vec3<T>>(count)?;
        let mut potentials = self.stream.alloc_zeros::<T>(count)?;

        let kernel = self.module.load_function(&format!("forces_f{}", 8 * size_of::<T>()))?;
        let mut launch = self.stream.launch_builder(&kernel);
        launch.arg(&params).arg(&cells).arg(&links).arg(&positions).arg(&masses);
        launch.arg(&mut accelerations).arg(&mut potentials);
        let grid_dim = (count.div_ceil(128) as u32, 1, 1);
        // SAFETY: `Tree::build` links only to cells and bodies that it has made, and each of the
        // other arrays has `params.n` elements.
        unsafe {
            launch.launch(LaunchConfig { grid_dim, block_dim: (128, 1, 1), shared_mem_bytes: 0 })
        }?;

        let pairs = self
            .stream
            .clone_dtoh(&accelerations)?
            .into_iter()
            .zip(self.stream.clone_dtoh(&potentials)?);
        Ok(pairs.map(|(acceleration, potential)| Field { acceleration, potential }).collect())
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
