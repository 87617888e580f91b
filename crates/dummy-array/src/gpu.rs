//! The cudarc back end.
#![allow(unsafe_code)]

use std::sync::Arc;

use cuport_device::cudarc::driver::{
    CudaModule, CudaStream, DevicePtrMut, DeviceRepr, LaunchConfig, PushKernelArg,
};

use crate::bindings::{dummy, row};
use crate::{Dummy, Error, Gpu, Row};

// SAFETY: bindgen gives it the kernel's layout, and this module puts only device addresses in it.
unsafe impl DeviceRepr for dummy {}
// SAFETY: as for `dummy`.
unsafe impl DeviceRepr for row {}

fn threads(count: usize) -> Result<LaunchConfig, Error> {
    let count = u32::try_from(count).map_err(|_| Error::Invalid("over 2^32 elements".into()))?;
    Ok(LaunchConfig::for_num_elems(count.max(1)))
}

#[derive(Debug)]
pub(crate) struct Kernels {
    stream: Arc<CudaStream>,
    module: Arc<CudaModule>,
}

impl Kernels {
    pub(crate) fn load(gpu: &Gpu) -> Result<Self, Error> {
        let module = gpu.load(include_str!(concat!(env!("OUT_DIR"), "/arrays.ptx")))?;
        Ok(Self { stream: gpu.stream().clone(), module })
    }

    /// Lends `work` a device copy of `values` by address, and copies the result back.
    fn on_device(
        &self,
        values: &mut [f64],
        work: impl FnOnce(*mut f64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if values.is_empty() {
            return Ok(());
        }
        let mut array = self.stream.clone_htod(values)?;
        work(array.device_ptr_mut(&self.stream).0 as *mut f64)?;
        self.stream.memcpy_dtoh(&array, values)?;
        Ok(self.stream.synchronize()?)
    }

    pub(crate) fn fill(&self, values: &mut [f64], value: f64) -> Result<(), Error> {
        let count = values.len();
        self.on_device(values, |array| {
            let (kernel, array) = (self.module.load_function("fill")?, array as u64);
            let mut launch = self.stream.launch_builder(&kernel);
            launch.arg(&array).arg(&count).arg(&value);
            // SAFETY: the kernel writes `count` elements, which the array has.
            unsafe { launch.launch(threads(count)?) }?;
            Ok(())
        })
    }

    pub(crate) fn fill_by_value(&self, owner: &mut Dummy, value: f64) -> Result<(), Error> {
        let count = owner.arr.len();
        self.on_device(&mut owner.arr, |arr| {
            let (kernel, by_value) = (self.module.load_function("fill_by_value")?, dummy { arr });
            let mut launch = self.stream.launch_builder(&kernel);
            launch.arg(&by_value).arg(&count).arg(&value);
            // SAFETY: the kernel writes `count` elements, which `arr` has.
            unsafe { launch.launch(threads(count)?) }?;
            Ok(())
        })
    }

    pub(crate) fn add(&self, owner: &mut Dummy, value: f64) -> Result<(), Error> {
        let count = owner.arr.len();
        self.on_device(&mut owner.arr, |arr| {
            let kernel = self.module.load_function("add")?;
            let patched = self.stream.clone_htod(&[dummy { arr }])?;
            let mut launch = self.stream.launch_builder(&kernel);
            launch.arg(&patched).arg(&count).arg(&value);
            // SAFETY: the kernel changes `count` elements, which `arr` has.
            unsafe { launch.launch(threads(count)?) }?;
            Ok(())
        })
    }

    pub(crate) fn accumulate(&self, rows: &mut [Row]) -> Result<(), Error> {
        let count = rows.len();
        let mut all: Vec<f64> = rows.iter().flat_map(|row| &row.arr).copied().collect();
        self.on_device(&mut all, |mut arr| {
            let mut patched = Vec::with_capacity(count);
            for Row { arr: values } in &*rows {
                let n = i32::try_from(values.len())
                    .map_err(|_| Error::Invalid("a row is over 2^31 long".into()))?;
                patched.push(row { arr, n });
                arr = arr.wrapping_add(values.len());
            }
            let kernel = self.module.load_function("accumulate")?;
            let patched = self.stream.clone_htod(&patched)?;
            let mut launch = self.stream.launch_builder(&kernel);
            launch.arg(&patched).arg(&count);
            // SAFETY: each of the `count` rows points to its own `n` elements of the array.
            unsafe { launch.launch(threads(count)?) }?;
            Ok(())
        })?;
        rows.iter_mut().flat_map(|row| &mut row.arr).zip(all).for_each(|(to, from)| *to = from);
        Ok(())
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
