//! Arrays, textures and surfaces. The runtime and the driver describe them in like structs.

use cuport_ptx::{Channel, Edge, Image, Kind, Sampler};

use super::memory::Extent;
use super::{call, export};
use crate::copy::{ANY, Side};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::findings::unsupported;
use crate::process::Pointer;
use crate::textures::{Format, image};

const KINDS: [Channel; 3] = [Channel::Signed, Channel::Unsigned, Channel::Float];

/// `cudaChannelFormatDesc`: the bits of four channels, and their kind.
#[repr(C)]
struct Description([u32; 5]);

#[unsafe(no_mangle)]
extern "C" fn cudaCreateChannelDesc(x: u32, y: u32, z: u32, w: u32, kind: u32) -> Description {
    Description([x, y, z, w, kind])
}

fn runtime_format(description: Pointer) -> Result<Format> {
    let [widths @ .., kind] = description.at::<[u32; 5]>(0).read();
    let count = widths.iter().take_while(|&&bits| bits == widths[0]).count();
    Error::InvalidChannel
        .unless(widths[0] % 8 == 0 && widths[count..].iter().all(|&bits| bits == 0))?;
    Ok((
        *KINDS.get(kind as usize).ok_or(Error::InvalidChannel)?,
        (widths[0] / 8).into(),
        count as u64,
    ))
}

/// A `CUarray_format`, and then the number of channels.
fn driver_format(description: Pointer) -> Result<Format> {
    let [format, channels] = description.at::<[u32; 2]>(0).read();
    let (channel, bytes) = match format {
        1..=3 => (Channel::Unsigned, 1 << (format - 1)),
        8..=10 => (Channel::Signed, 1 << (format - 8)),
        16 | 32 => (Channel::Float, format / 8),
        _ => return Err(Error::InvalidValue),
    };
    Ok((channel, bytes.into(), channels.into()))
}

/// `format` reads the format in it, which takes `length` bytes with its padding.
fn resource(
    device: &mut Device,
    resource: Pointer,
    format: fn(Pointer) -> Result<Format>,
    length: u64,
) -> Result<Image> {
    let address: u64 = device.reachable(resource, 64)?.at(8).read();
    let [width, height, pitch] = resource.at(16 + length).read();
    match resource.at::<u32>(0).read() {
        0 => device.array(address),
        1 => unsupported("mipmapped arrays"),
        2 => format(resource.at(16)).and_then(|format| {
            image(address, format, [width / (format.1 * format.2).max(1), 1, 1], None)
        }),
        _ => image(address, format(resource.at(16))?, [width, height, 1], Some(pitch)),
    }
}

/// The edges and the filter, with which both APIs' descriptions start.
fn sampler(description: Pointer) -> Sampler {
    let [x, y, z, filter] = description.at::<[u32; 4]>(0).read();
    let edges = [x, y, z]
        .map(|mode| [Edge::Wrap, Edge::Clamp, Edge::Mirror, Edge::Border][mode as usize % 4]);
    Sampler { edges, linear: filter == 1, ..Sampler::default() }
}

/// One half of a `CUDA_MEMCPY2D`.
fn half(device: &Device, half: Pointer, shape: [u64; 3]) -> Result<Side> {
    let [x, y, kind, _, _, array, pitch] = half.at::<[u64; 7]>(0).read();
    let start: Pointer = half.at::<Pointer>(if kind as u32 == 1 { 24 } else { 32 }).follow();
    match kind as u32 {
        3 => device.array_side(array, [x, y, 0], shape),
        _ => Ok(Side::rows(
            start.at(y.wrapping_mul(pitch).wrapping_add(x)),
            pitch.max(if shape[1] == 1 { shape[0] } else { 0 }),
        )),
    }
}

export! {
    call cudaMallocArray(out: Pointer<u64>, format: Pointer, width: u64, height: u64) => |device| {
        let format = runtime_format(device.reachable(format, 20)?)?;
        device.give(out, |device| device.create_array(format, [width, height, 0]))
    };
    call cudaMalloc3DArray(out: Pointer<u64>, format: Pointer, extent: Extent) => |device| {
        let format = runtime_format(device.reachable(format, 20)?)?;
        device.give(out, |device| device.create_array(format, extent.0))
    };
    call cuArrayCreate_v2(out: Pointer<u64>, description: Pointer) => |device| {
        let [width, height] = device.reachable(description, 24)?.at(0).read();
        device.give(out, |device| device.create_array(driver_format(description.at(16))?, [width, height, 0]))
    };
    call cuArray3DCreate_v2(out: Pointer<u64>, description: Pointer) => |device| {
        let size = device.reachable(description, 32)?.at(0).read();
        device.give(out, |device| device.create_array(driver_format(description.at(24))?, size))
    };
    call cudaFreeArray, cuArrayDestroy(array: u64) => |device| device.free(array, &[Kind::Device]);
    call cudaGetChannelDesc(out: Pointer<[u32; 5]>, array: u64) => |device| device.give(out, |device| {
        let Image { channel, bytes, channels, .. } = device.array(array)?;
        let [x, y, z, w] = [0, 1, 2, 3].map(|index| if index < channels { 8 * bytes as u32 } else { 0 });
        Ok([x, y, z, w, channel as u32])
    });

    call cudaMemcpyToArray | cudaMemcpyToArrayAsync(array: u64, x: u64, y: u64, from: Pointer, size: u64, direction: u32) =>
        |device| device.copy(device.array_start(array, x, y)?, from, size, direction);
    call cudaMemcpyFromArray | cudaMemcpyFromArrayAsync(to: Pointer, array: u64, x: u64, y: u64, size: u64, direction: u32) =>
        |device| device.copy(to, device.array_start(array, x, y)?, size, direction);
    call cudaMemcpyArrayToArray(to: u64, to_x: u64, to_y: u64, from: u64, x: u64, y: u64, size: u64) =>
        |device| device.copy(device.array_start(to, to_x, to_y)?, device.array_start(from, x, y)?, size, ANY);
    call cudaMemcpy2DToArray | cudaMemcpy2DToArrayAsync(array: u64, x: u64, y: u64, from: Pointer, pitch: u64, width: u64, height: u64, direction: u32) =>
        |device| device.copy_shape(device.array_side(array, [x, y, 0], [width, height, 1])?, Side::rows(from, pitch), [width, height, 1], direction);
    call cudaMemcpy2DFromArray | cudaMemcpy2DFromArrayAsync(to: Pointer, pitch: u64, array: u64, x: u64, y: u64, width: u64, height: u64, direction: u32) =>
        |device| device.copy_shape(Side::rows(to, pitch), device.array_side(array, [x, y, 0], [width, height, 1])?, [width, height, 1], direction);
    call cuMemcpy2D_v2, cuMemcpy2DUnaligned_v2 | cuMemcpy2DAsync_v2(copy: Pointer) => |device| {
        let [width, height] = device.reachable(copy, 128)?.at(112).read();
        let shape = [width, height, 1];
        device.copy_shape(half(device, copy.at(56), shape)?, half(device, copy, shape)?, shape, ANY)
    };

    call cudaCreateTextureObject(out: Pointer<u64>, memory: Pointer, description: Pointer) => |device| device.give(out, |device| {
        let image = resource(device, memory, runtime_format, 24)?;
        let [as_floats, srgb, border @ .., normalized] = device.reachable(description, 44)?.at::<[u32; 7]>(16).read();
        if srgb != 0 {
            unsupported("sRGB textures");
        }
        device.create_object(image, Sampler { as_floats: as_floats != 0, normalized: normalized != 0, border, ..sampler(description) })
    });
    call cuTexObjectCreate(out: Pointer<u64>, memory: Pointer, description: Pointer) => |device| device.give(out, |device| {
        let (image, flags) = (resource(device, memory, driver_format, 8)?, device.reachable(description, 56)?.at::<u32>(16).read());
        let as_floats = flags & 1 == 0 && image.channel != Channel::Float && image.bytes < 4;
        device.create_object(image, Sampler { as_floats, normalized: flags & 2 != 0, border: description.at(40).read(), ..sampler(description) })
    });
    call cudaCreateSurfaceObject, cuSurfObjectCreate(out: Pointer<u64>, memory: Pointer) =>
        |device| device.give(out, |device| resource(device, memory, runtime_format, 24).and_then(|image| device.create_object(image, Sampler::default())));
    call cudaDestroyTextureObject, cudaDestroySurfaceObject, cuTexObjectDestroy, cuSurfObjectDestroy(object: u64) =>
        |device| Error::InvalidValue.unless(object == 0 || device.memory.textures.remove(&object).is_some());
}
