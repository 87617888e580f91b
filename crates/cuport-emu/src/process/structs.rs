//! The C structs that programs pass by address, declared so that the compiler works out their offsets.

use super::Pointer;

/// A type that can be read from the program's memory.
///
/// # Safety
///
/// Any bytes must be a valid value of it.
pub(crate) unsafe trait FromC: Copy {}

macro_rules! integers {
    ($($type:ty),*) => {$(
        // SAFETY: any bytes are an integer.
        unsafe impl FromC for $type {}
    )*};
}

integers!(u8, u16, u32, i32, u64);

// SAFETY: an array has nothing but its elements.
unsafe impl<T: FromC, const N: usize> FromC for [T; N] {}
// SAFETY: any bytes are an address. The program vouches for the pointers inside its structs just as for
// those that it passes directly.
unsafe impl<T> FromC for Pointer<T> {}

/// Declares structs as C lays them out. The number behind a name is the size that it must have.
macro_rules! structs {
    ($($(#[$doc:meta])* struct $name:ident = $size:literal { $($(#[$about:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub(crate) struct $name {
            $($(#[$about])* pub(crate) $field: $type,)*
        }

        const _: () = assert!(size_of::<$name>() == $size);
        // SAFETY: the bounds say that any bytes are valid for each field.
        unsafe impl FromC for $name where $($type: FromC,)* {}
    )*};
}

structs! {
    /// What nvcc registers for a source file.
    struct FatbinWrapper = 24 {
        magic: u32,
        version: u32,
        fatbin: Pointer,
        /// In version 2, the fatbins of the files that were linked, up to a null pointer.
        linked: Pointer<Pointer>,
    }

    /// The start of a fatbin.
    struct FatbinHeader = 16 {
        magic: u32,
        version: u16,
        header_size: u16,
        /// The bytes of the entries that follow.
        size: u64,
    }

    /// `cudaLaunchConfig_t`.
    struct LaunchConfig = 56 {
        grid: [u32; 3],
        block: [u32; 3],
        shared: u64,
        stream: u64,
        attributes: Pointer<LaunchAttribute>,
        count: u32,
    }

    /// `cudaLaunchAttribute`.
    struct LaunchAttribute = 72 {
        id: u32,
        padding: u32,
        value: [u32; 16],
    }

    /// `cudaPitchedPtr`.
    struct Pitched = 32 {
        start: Pointer,
        pitch: u64,
        width: u64,
        height: u64,
    }

    /// The source or the destination of a `cudaMemcpy3DParms`: an array, or else `memory`.
    struct Side3d = 64 {
        array: u64,
        position: [u64; 3],
        memory: Pitched,
    }

    /// `cudaMemcpy3DParms`.
    struct Copy3d = 160 {
        from: Side3d,
        to: Side3d,
        extent: [u64; 3],
        direction: u32,
    }

    /// The source or the destination of a `CUDA_MEMCPY2D`.
    struct Side2d = 56 {
        x: u64,
        y: u64,
        /// A `CUmemorytype`, which says which of the next three counts.
        kind: u32,
        host: Pointer,
        device: Pointer,
        array: u64,
        pitch: u64,
    }

    /// `CUDA_MEMCPY2D`.
    struct Copy2d = 128 {
        from: Side2d,
        to: Side2d,
        width: u64,
        height: u64,
    }

    /// `cudaChannelFormatDesc`.
    struct RuntimeFormat = 20 {
        /// The bits of each channel.
        widths: [u32; 4],
        kind: u32,
    }

    /// How the driver's structs describe a texel.
    struct DriverFormat = 8 {
        /// A `CUarray_format`.
        format: u32,
        channels: u32,
    }

    /// `CUDA_ARRAY_DESCRIPTOR`.
    struct Array2d = 24 {
        size: [u64; 2],
        format: DriverFormat,
    }

    /// The start of a `CUDA_ARRAY3D_DESCRIPTOR`.
    struct Array3d = 32 {
        size: [u64; 3],
        format: DriverFormat,
    }

    /// The start of a `cudaTextureDesc`.
    struct RuntimeSampler = 44 {
        edges: [u32; 3],
        filter: u32,
        reads_floats: u32,
        srgb: u32,
        border: [u32; 4],
        normalized: u32,
    }

    /// The start of a `CUDA_TEXTURE_DESC`.
    struct DriverSampler = 56 {
        edges: [u32; 3],
        filter: u32,
        flags: u32,
        anisotropy_and_mipmaps: [u32; 5],
        border: [u32; 4],
    }
}

/// The start of a `cudaResourceDesc` or a `CUDA_RESOURCE_DESC`, which differ in their format `F`. In C,
/// a union follows `kind`. The fields here are its largest member, and its other members are prefixes
/// of that one.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Resource<F> {
    pub(crate) kind: u32,
    /// The address of the memory, or the handle of an array.
    pub(crate) address: u64,
    pub(crate) format: F,
    /// For linear memory, its size in bytes.
    pub(crate) width: u64,
    pub(crate) height: u64,
    pub(crate) pitch: u64,
}

// SAFETY: any bytes are valid for each field.
unsafe impl<F: FromC> FromC for Resource<F> {}
