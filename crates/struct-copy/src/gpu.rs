//! The cudarc back end.
#![allow(unsafe_code)]

use std::sync::Arc;

use cuport_device::cudarc::driver::{
    CudaModule, CudaStream, DeviceRepr, LaunchConfig, PushKernelArg,
};

use crate::{Error, Gpu, InputStruct, Point};

// SAFETY: bindgen gives it the kernel's layout, and it holds only numbers.
unsafe impl DeviceRepr for Point {}
// SAFETY: as for `Point`.
unsafe impl DeviceRepr for InputStruct {}

#[derive(Debug)]
pub(crate) struct Kernels {
    stream: Arc<CudaStream>,
    module: Arc<CudaModule>,
}

impl Kernels {
    pub(crate) fn load(gpu: &Gpu) -> Result<Self, Error> {
        let module = gpu.load(include_str!(concat!(env!("OUT_DIR"), "/transform.ptx")))?;
        Ok(Self { stream: gpu.stream().clone(), module })
    }

    pub(crate) fn round_trip(&self, point: Point) -> Result<Point, Error> {
        let on_device = self.stream.clone_htod(&[point])?;
        Ok(self.stream.clone_dtoh(&on_device)?[0])
    }

    pub(crate) fn transform(
        &self,
        points: &mut [Point],
        inputs: &mut [InputStruct],
    ) -> Result<(), Error> {
        let count = points.len().min(inputs.len());
        if count == 0 {
            return Ok(());
        }
        let threads =
            u32::try_from(count).map_err(|_| Error::Invalid("over 2^32 points".into()))?;
        let mut device_points = self.stream.clone_htod(points)?;
        let mut device_inputs = self.stream.clone_htod(inputs)?;
        let kernel = self.module.load_function("transform")?;
        let mut launch = self.stream.launch_builder(&kernel);
        launch.arg(&mut device_points).arg(&mut device_inputs).arg(&count);
        // SAFETY: the kernel touches the first `count` elements of each array.
        unsafe { launch.launch(LaunchConfig::for_num_elems(threads)) }?;
        self.stream.memcpy_dtoh(&device_points, points)?;
        self.stream.memcpy_dtoh(&device_inputs, inputs)?;
        Ok(self.stream.synchronize()?)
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
