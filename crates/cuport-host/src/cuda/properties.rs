//! What a program can ask about its device. The CPU answers as the emulator does, so that a program takes the same
//! branches on both.

use cuport_device::__private::{device_attribute, device_memory, zeroed};
use cuport_device::Flat;

use super::{Error, Result, gpu, set_device};
use crate::c::Target;

macro_rules! properties {
    ($($name:ident: $type:ty = $number:literal, $on_cpu:expr;)*) => {
        /// `cudaDeviceProp`, with the fields that it had in 2012.
        #[derive(Debug, Clone, Copy, Flat)]
        #[repr(C)]
        #[allow(missing_docs, nonstandard_style)]
        pub struct Properties {
            pub name: [i8; 256],
            pub totalGlobalMem: u64,
            pub maxThreadsDim: [i32; 3],
            pub maxGridSize: [i32; 3],
            $(pub $name: $type,)*
            /// Room for a `memset` with C's size of the struct.
            pub reserved: [u8; 1024],
        }

        const ON_CPU: &[(i32, i32)] = &[$(($number, $on_cpu),)* (2, 1024), (3, 1024), (4, 64), (5, i32::MAX), (6, 65_535), (7, 65_535)];

        /// `cudaGetDeviceProperties`.
        pub fn properties(device: i32) -> Result<Properties> {
            set_device(device)?;
            let axes = |first: i32| Ok::<_, Error>([attribute(first)?, attribute(first + 1)?, attribute(first + 2)?]);
            let mut all = Properties {
                totalGlobalMem: device_memory(&gpu())?.map_or(CAPACITY, |[_, all]| all),
                maxThreadsDim: axes(2)?,
                maxGridSize: axes(5)?,
                $($name: attribute($number)? as $type,)*
                ..zeroed()
            };
            (&mut all.name[..]).write_text(0, gpu().name()?.as_bytes());
            Ok(all)
        }
    };
}

const CAPACITY: u64 = 32 << 30;

// `cuport-draft` has these fields, in this order.
properties! {
    sharedMemPerBlock: u64 = 8, 48 << 10;
    totalConstMem: u64 = 9, 65_536;
    memPitch: u64 = 11, i32::MAX;
    textureAlignment: u64 = 14, 512;
    maxThreadsPerBlock: i32 = 1, 1024;
    warpSize: i32 = 10, 32;
    regsPerBlock: i32 = 12, 65_536;
    clockRate: i32 = 13, 1_000_000;
    deviceOverlap: i32 = 15, 1;
    multiProcessorCount: i32 = 16, 4;
    kernelExecTimeoutEnabled: i32 = 17, 0;
    integrated: i32 = 18, 0;
    canMapHostMemory: i32 = 19, 1;
    computeMode: i32 = 20, 0;
    concurrentKernels: i32 = 31, 0;
    ECCEnabled: i32 = 32, 0;
    pciBusID: i32 = 33, 0;
    pciDeviceID: i32 = 34, 0;
    tccDriver: i32 = 35, 0;
    memoryClockRate: i32 = 36, 1_000_000;
    memoryBusWidth: i32 = 37, 256;
    l2CacheSize: i32 = 38, 1 << 20;
    maxThreadsPerMultiProcessor: i32 = 39, 1024;
    asyncEngineCount: i32 = 40, 1;
    unifiedAddressing: i32 = 41, 1;
    pciDomainID: i32 = 50, 0;
    major: i32 = 75, 7;
    minor: i32 = 76, 5;
}

impl Default for Properties {
    fn default() -> Self {
        zeroed()
    }
}

/// `cudaDeviceGetAttribute`.
pub fn attribute(number: i32) -> Result<i32> {
    let on_cpu = || ON_CPU.iter().find(|it| it.0 == number).map(|it| it.1);
    device_attribute(&gpu(), number)?
        .or_else(on_cpu)
        .ok_or_else(|| Error::Invalid(format!("the CPU has no device attribute {number}")))
}

/// `cudaMemGetInfo`. On the CPU, all memory counts as free.
pub fn memory_info(mut free: impl Target, mut all: impl Target) -> Result {
    let [unused, whole] = device_memory(&gpu())?.unwrap_or([CAPACITY; 2]).map(u64::to_le_bytes);
    free.write(0, &unused);
    all.write(0, &whole);
    Ok(())
}
