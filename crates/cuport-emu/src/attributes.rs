//! What the emulated device says of itself.

use crate::error::{Error, Result};

pub(crate) const NAME: &str = "cuport emulator";
pub(crate) const VERSION: i32 = 13_000;
pub(crate) const CAPACITY: u64 = 32 << 30;
/// The shared memory that a block gets, and the most that it can ask for, at compute capability 7.5.
pub(crate) const SHARED: u64 = 48 << 10;
pub(crate) const MOST_SHARED: u64 = 64 << 10;
pub(crate) const MOST_THREADS: u64 = 1024;

/// The offset of `totalGlobalMem` in the `cudaDeviceProp` of both versions.
const TOTAL_MEMORY: usize = 288;
/// The highest attribute number that is accepted.
const LAST: i32 = 160;

/// An attribute's number, its value, and its offsets in the `cudaDeviceProp` of CUDA 12 and 13
/// (0 where that has no such field). The attributes that are not listed are 0.
#[rustfmt::skip]
const ATTRIBUTES: &[(i32, i32, [usize; 2])] = &[
    (1, 1024, [320, 320]), // maxThreadsPerBlock
    (2, 1024, [324, 324]), // maxThreadsDim[0]
    (3, 1024, [328, 328]), // maxThreadsDim[1]
    (4, 64, [332, 332]), // maxThreadsDim[2]
    (5, i32::MAX, [336, 336]), // maxGridSize[0]
    (6, 65_535, [340, 340]), // maxGridSize[1]
    (7, 65_535, [344, 344]), // maxGridSize[2]
    (8, SHARED as i32, [296, 296]), // sharedMemPerBlock
    (9, 65_536, [352, 352]), // totalConstMem
    (10, 32, [308, 308]), // warpSize
    (11, i32::MAX, [312, 312]), // memPitch
    (12, 65_536, [304, 304]), // regsPerBlock
    (13, 1_000_000, [348, 0]), // clockRate
    (14, 512, [368, 368]), // textureAlignment
    (15, 1, [384, 0]), // deviceOverlap
    (16, 4, [388, 384]), // multiProcessorCount
    (19, 1, [400, 392]), // canMapHostMemory
    (21, 131_072, [408, 396]), // maxTexture1D
    (22, 131_072, [420, 404]), // maxTexture2D[0]
    (23, 65_536, [424, 408]), // maxTexture2D[1]
    (24, 16_384, [456, 440]), // maxTexture3D[0]
    (25, 16_384, [460, 444]), // maxTexture3D[1]
    (26, 16_384, [464, 448]), // maxTexture3D[2]
    (27, 32_768, [492, 476]), // maxTexture2DLayered[0]
    (28, 32_768, [496, 480]), // maxTexture2DLayered[1]
    (29, 2048, [500, 484]), // maxTexture2DLayered[2]
    (30, 512, [568, 552]), // surfaceAlignment
    (36, 1_000_000, [608, 0]), // memoryClockRate
    (37, 256, [612, 592]), // memoryBusWidth
    (38, 1 << 20, [616, 596]), // l2CacheSize
    (39, 1024, [624, 604]), // maxThreadsPerMultiProcessor
    (40, 1, [600, 584]), // asyncEngineCount
    (41, 1, [604, 588]), // unifiedAddressing
    (51, 32, [376, 376]), // texturePitchAlignment
    (69, 1 << 28, [416, 0]), // maxTexture1DLinear
    (70, 131_072, [436, 420]), // maxTexture2DLinear[0]
    (71, 65_000, [440, 424]), // maxTexture2DLinear[1]
    (72, 2_097_120, [444, 428]), // maxTexture2DLinear[2]
    (75, 7, [360, 360]), // major
    (76, 5, [364, 364]), // minor
    (81, MOST_SHARED as i32, [640, 624]), // sharedMemPerMultiprocessor
    (82, 65_536, [648, 632]), // regsPerMultiprocessor
    (83, 1, [652, 636]), // managedMemory
    (87, 2, [668, 0]), // singleToDoublePrecisionPerfRatio
    (89, 1, [676, 656]), // concurrentManagedAccess
    (91, 1, [684, 664]), // canUseHostPointerForRegisteredMem
    (95, 1, [688, 668]), // cooperativeLaunch
    (97, MOST_SHARED as i32, [696, 672]), // sharedMemPerBlockOptin
    (99, 1, [728, 704]), // hostRegisterSupported
    (106, 16, [712, 688]), // maxBlocksPerMultiProcessor
    (115, 1, [0, 0]), // memory pools, with which cudarc allocates as it does on a GPU
];

pub(crate) fn check_ordinal(device: i32) -> Result {
    Error::InvalidDevice.unless(device == 0)
}

pub(crate) fn attribute(which: i32, device: i32) -> Result<i32> {
    check_ordinal(device)?;
    Error::InvalidValue.unless((1..=LAST).contains(&which))?;
    Ok(ATTRIBUTES.iter().find(|(number, ..)| *number == which).map_or(0, |&(_, value, _)| value))
}

/// The bytes of the `cudaDeviceProp` of CUDA 12 or 13.
pub(crate) fn properties(major: usize) -> Vec<u8> {
    let mut bytes = vec![0; [1032, 1008][major - 12]];
    bytes[..NAME.len()].copy_from_slice(NAME.as_bytes());
    bytes[TOTAL_MEMORY..][..8].copy_from_slice(&CAPACITY.to_le_bytes());
    for (_, value, offsets) in ATTRIBUTES.iter().filter(|(.., offsets)| offsets[major - 12] != 0) {
        bytes[offsets[major - 12]..][..4].copy_from_slice(&value.to_le_bytes());
    }
    bytes
}
