//! Texture references and `cudaArray`s. A texture is the address of its `textureReference`, whose
//! settings are read at each launch.

use std::cell::RefCell;
use std::collections::HashMap;

use cuport_device::__private::View;
use cuport_device::Flat;
use cuport_kernel::{Edge, Ptr, Sampler};

use super::{Error, Result, copy_rows, malloc, view};
use crate::c::{Source, Target, bytes_of, values_of};

/// Texels in device memory.
#[derive(Clone, Copy, Default)]
struct Image {
    start: Ptr<u8>,
    bytes: u64,
    size: [u64; 3],
    texel: u64,
    pitch: u64,
}

thread_local! {
    /// The arrays by their memory's address, and the bound textures by their own.
    static IMAGES: RefCell<HashMap<u64, Image>> = RefCell::default();
}

fn image<T>(key: Ptr<T>) -> Option<Image> {
    IMAGES.with_borrow(|all| all.get(&key.address()).copied())
}

fn array(key: Ptr<u8>) -> Result<Image> {
    image(key).ok_or(Error::Invalid("a pointer is no `cudaArray`".into()))
}

fn keep<T>(key: Ptr<T>, image: Image) {
    IMAGES.with_borrow_mut(|all| all.insert(key.address(), image));
}

/// The bytes of a texel, by its `cudaChannelFormatDesc`.
fn texel(format: &impl Source) -> u64 {
    u64::from(values_of::<u32>(format, 4).iter().sum::<u32>() / 8).max(1)
}

/// `cudaMallocArray` and `cudaMalloc3DArray`.
pub fn malloc_array(format: impl Source, size: [u64; 3]) -> Result<Ptr<u8>> {
    let (size, texel) = (size.map(|it| it.max(1)), texel(&format));
    let bytes = size.into_iter().fold(texel, u64::saturating_mul);
    malloc(bytes)
        .inspect(|&start| keep(start, Image { start, bytes, size, texel, pitch: size[0] * texel }))
}

/// The place in an array that lies `x` bytes into the row `y`, and the distance between its rows.
pub fn row(key: Ptr<u8>, x: u64, y: u64) -> Result<(Ptr<u8>, u64)> {
    array(key).map(|it| (it.start + y * it.pitch + x, it.pitch))
}

/// `cudaMemcpy3D`, with its `cudaMemcpy3DParms`.
pub fn copy_box(parameters: impl Source) -> Result {
    let words = values_of::<u64>(&parameters, 19);
    let (sides, extent) = ([&words[8..16], &words[..8]], &words[16..]);
    let texel =
        sides.iter().find_map(|side| image(Ptr::<u8>::from_bits(side[0]))).map_or(1, |it| it.texel);
    let layer = |side: &[u64], z: u64| {
        let (start, each, pitch, height) = match image(Ptr::<u8>::from_bits(side[0])) {
            Some(array) => (array.start, array.texel, array.pitch, array.size[1]),
            None => (Ptr::from_bits(side[4]), 1, side[5], side[7]),
        };
        (start + ((side[3] + z) * height + side[2]) * pitch + side[1] * each, pitch)
    };
    (0..extent[2]).try_for_each(|z| {
        copy_rows(layer(sides[0], z), layer(sides[1], z), extent[0] * texel, extent[1])
    })
}

/// `cudaBindTexture`. The offset that it writes is always zero.
pub fn bind<R, T>(mut offset: impl Target, texture: Ptr<R>, memory: Ptr<T>, bytes: u64) {
    if !offset.is_null() {
        offset.write(0, &bytes_of(&[0_u64]));
    }
    keep(texture, Image { start: memory.cast(), bytes, size: [0, 1, 1], texel: 1, pitch: 0 });
}

/// `cudaBindTexture2D`.
pub fn bind_rows<R, T>(
    offset: impl Target,
    texture: Ptr<R>,
    memory: Ptr<T>,
    format: impl Source,
    [width, height, pitch]: [u64; 3],
) {
    bind(offset, texture, memory, 0);
    let (start, size) = (memory.cast(), [width, height, 1]);
    keep(texture, Image { start, bytes: height * pitch, size, texel: texel(&format), pitch });
}

/// `cudaBindTextureToArray` and `cudaBindSurfaceToArray`.
pub fn bind_array<R>(texture: Ptr<R>, key: Ptr<u8>) -> Result {
    array(key).map(|array| keep(texture, array))
}

/// What a texture is bound to, as a kernel's argument.
pub fn texels<T: Flat, R>(texture: Ptr<R>) -> Result<View<T>> {
    let image = image(texture).unwrap_or_default();
    Ok(view(image.start)?.first(image.bytes as usize / size_of::<T>()))
}

/// A texture's shape and settings, as a kernel's argument.
pub fn sampler<R>(texture: Ptr<R>) -> Sampler {
    let image = image(texture).unwrap_or_default();
    let mut settings = values_of::<u32>(&texture, texture.size().min(28) / 4);
    settings.resize(7, 0);
    let edge = |axis: usize| {
        [Edge::Wrap, Edge::Clamp, Edge::Mirror, Edge::Border][settings[4 + axis] as usize % 4]
    };
    let plain = Sampler::new(image.size.map(|it| it as u32))
        .pitched((image.pitch / image.texel.max(1)) as u32)
        .with_edges([0, 1, 2].map(edge));
    let scaled = if settings[2] == 0 { plain } else { plain.normalized() };
    if settings[3] == 0 { scaled } else { scaled.linear() }
}
