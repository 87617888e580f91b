//! Arrays, textures and surfaces. The runtime and the driver describe them in similar structs.

use cuport_ptx::{AllocationKind, Channel, Edge, Image, Sampler};

use super::memory::Extent;
use super::{call, export};
use crate::device::Device;
use crate::device::copy::{ANY, Side};
use crate::device::findings::unsupported;
use crate::device::textures::{Format, image};
use crate::error::{Error, Result};
use crate::process::Pointer;
use crate::process::structs::{
    Array2d, Array3d, Copy2d, DriverFormat, DriverSampler, Resource, RuntimeFormat, RuntimeSampler,
    Side2d,
};

const KINDS: [Channel; 3] = [Channel::Signed, Channel::Unsigned, Channel::Float];

#[unsafe(no_mangle)]
extern "C" fn cudaCreateChannelDesc(x: u32, y: u32, z: u32, w: u32, kind: u32) -> RuntimeFormat {
    RuntimeFormat { widths: [x, y, z, w], kind }
}

fn runtime_format(RuntimeFormat { widths, kind }: RuntimeFormat) -> Result<Format> {
    let count = widths.iter().take_while(|&&bits| bits == widths[0]).count();
    Error::InvalidChannel
        .unless(widths[0] % 8 == 0 && widths[count..].iter().all(|&bits| bits == 0))?;
    Ok((
        *KINDS.get(kind as usize).ok_or(Error::InvalidChannel)?,
        (widths[0] / 8).into(),
        count as u64,
    ))
}

fn driver_format(DriverFormat { format, channels }: DriverFormat) -> Result<Format> {
    let (channel, bytes) = match format {
        1..=3 => (Channel::Unsigned, 1 << (format - 1)),
        8..=10 => (Channel::Signed, 1 << (format - 8)),
        16 | 32 => (Channel::Float, format / 8),
        _ => return Err(Error::InvalidValue),
    };
    Ok((channel, bytes.into(), channels.into()))
}

/// The texels that a texture or a surface is made of. `decode` reads their format.
fn resource<F>(
    device: &Device,
    Resource { kind, address, format, width, height, pitch }: Resource<F>,
    decode: fn(F) -> Result<Format>,
) -> Result<Image> {
    match kind {
        0 => device.array(address),
        1 => unsupported("mipmapped arrays"),
        2 => decode(format).and_then(|format| {
            image(address, format, [width / (format.1 * format.2).max(1), 1, 1], None)
        }),
        _ => image(address, decode(format)?, [width, height, 1], Some(pitch)),
    }
}

/// A sampler with these address modes and this filter mode, which both APIs number alike.
fn sampler(edges: [u32; 3], filter: u32) -> Sampler {
    let edges =
        edges.map(|mode| [Edge::Wrap, Edge::Clamp, Edge::Mirror, Edge::Border][mode as usize % 4]);
    Sampler { edges, linear: filter == 1, ..Sampler::default() }
}

fn side(device: &Device, side: Side2d, shape: [u64; 3]) -> Result<Side> {
    let Side2d { x, y, kind, array, pitch, .. } = side;
    let start = if kind == 1 { side.host } else { side.device };
    match kind {
        3 => device.array_side(array, [x, y, 0], shape),
        _ => Ok(Side::rows(
            start.at(y.wrapping_mul(pitch).wrapping_add(x)),
            pitch.max(if shape[1] == 1 { shape[0] } else { 0 }),
        )),
    }
}

export! {
    call cudaMallocArray(out: Pointer<u64>, format: Pointer<RuntimeFormat>, width: u64, height: u64) => |device| {
        let format = runtime_format(device.get(format)?)?;
        device.give(out, |device| device.create_array(format, [width, height, 0]))
    };
    call cudaMalloc3DArray(out: Pointer<u64>, format: Pointer<RuntimeFormat>, extent: Extent) => |device| {
        let format = runtime_format(device.get(format)?)?;
        device.give(out, |device| device.create_array(format, extent.0))
    };
    call cuArrayCreate_v2(out: Pointer<u64>, description: Pointer<Array2d>) => |device| {
        let Array2d { size: [width, height], format } = device.get(description)?;
        device.give(out, |device| device.create_array(driver_format(format)?, [width, height, 0]))
    };
    call cuArray3DCreate_v2(out: Pointer<u64>, description: Pointer<Array3d>) => |device| {
        let Array3d { size, format } = device.get(description)?;
        device.give(out, |device| device.create_array(driver_format(format)?, size))
    };
    call cudaFreeArray, cuArrayDestroy(array: u64) => |device| device.free(array, &[AllocationKind::Device]);
    call cudaGetChannelDesc(out: Pointer<[u32; 5]>, array: u64) => |device| device.give(out, |device| {
        let Image { channel, bytes, channels, .. } = device.array(array)?;
        let [x, y, z, w] = [0, 1, 2, 3].map(|index| if index < channels { 8 * bytes as u32 } else { 0 });
        Ok([x, y, z, w, channel as u32])
    });

    call cudaMemcpyToArray, cudaMemcpyToArray_ptds | cudaMemcpyToArrayAsync, cudaMemcpyToArrayAsync_ptsz(array: u64, x: u64, y: u64, from: Pointer, size: u64, direction: u32) =>
        |device| device.copy(device.array_start(array, x, y)?, from, size, direction);
    call cudaMemcpyFromArray, cudaMemcpyFromArray_ptds | cudaMemcpyFromArrayAsync, cudaMemcpyFromArrayAsync_ptsz(to: Pointer, array: u64, x: u64, y: u64, size: u64, direction: u32) =>
        |device| device.copy(to, device.array_start(array, x, y)?, size, direction);
    call cudaMemcpyArrayToArray, cudaMemcpyArrayToArray_ptds(to: u64, to_x: u64, to_y: u64, from: u64, x: u64, y: u64, size: u64) =>
        |device| device.copy(device.array_start(to, to_x, to_y)?, device.array_start(from, x, y)?, size, ANY);
    call cudaMemcpy2DToArray, cudaMemcpy2DToArray_ptds | cudaMemcpy2DToArrayAsync, cudaMemcpy2DToArrayAsync_ptsz(array: u64, x: u64, y: u64, from: Pointer, pitch: u64, width: u64, height: u64, direction: u32) =>
        |device| device.copy_shape(device.array_side(array, [x, y, 0], [width, height, 1])?, Side::rows(from, pitch), [width, height, 1], direction);
    call cudaMemcpy2DFromArray, cudaMemcpy2DFromArray_ptds | cudaMemcpy2DFromArrayAsync, cudaMemcpy2DFromArrayAsync_ptsz(to: Pointer, pitch: u64, array: u64, x: u64, y: u64, width: u64, height: u64, direction: u32) =>
        |device| device.copy_shape(Side::rows(to, pitch), device.array_side(array, [x, y, 0], [width, height, 1])?, [width, height, 1], direction);
    call cuMemcpy2D_v2, cuMemcpy2D_v2_ptds, cuMemcpy2DUnaligned_v2, cuMemcpy2DUnaligned_v2_ptds | cuMemcpy2DAsync_v2, cuMemcpy2DAsync_v2_ptsz(copy: Pointer<Copy2d>) => |device| {
        let Copy2d { from, to, width, height } = device.get(copy)?;
        let shape = [width, height, 1];
        device.copy_shape(side(device, to, shape)?, side(device, from, shape)?, shape, ANY)
    };

    call cudaCreateTextureObject(out: Pointer<u64>, memory: Pointer<Resource<RuntimeFormat>>, description: Pointer<RuntimeSampler>) => |device| device.give(out, |device| {
        let image = device.get(memory).and_then(|memory| resource(device, memory, runtime_format))?;
        let RuntimeSampler { edges, filter, reads_floats, srgb, border, normalized } = device.get(description)?;
        if srgb != 0 {
            unsupported("sRGB textures");
        }
        device.create_object(image, Sampler { as_floats: reads_floats != 0, normalized: normalized != 0, border, ..sampler(edges, filter) })
    });
    call cuTexObjectCreate(out: Pointer<u64>, memory: Pointer<Resource<DriverFormat>>, description: Pointer<DriverSampler>) => |device| device.give(out, |device| {
        let image = device.get(memory).and_then(|memory| resource(device, memory, driver_format))?;
        let DriverSampler { edges, filter, flags, border, .. } = device.get(description)?;
        let as_floats = flags & 1 == 0 && image.channel != Channel::Float && image.bytes < 4;
        device.create_object(image, Sampler { as_floats, normalized: flags & 2 != 0, border, ..sampler(edges, filter) })
    });
    // A surface is always made from an array, and for an array the resource structs of the two APIs
    // agree.
    call cudaCreateSurfaceObject, cuSurfObjectCreate(out: Pointer<u64>, memory: Pointer<Resource<RuntimeFormat>>) => |device| device.give(out, |device| {
        let image = device.get(memory).and_then(|memory| resource(device, memory, runtime_format))?;
        device.create_object(image, Sampler::default())
    });
    call cudaDestroyTextureObject, cudaDestroySurfaceObject, cuTexObjectDestroy, cuSurfObjectDestroy(object: u64) =>
        |device| Error::InvalidValue.unless(object == 0 || device.memory.textures.remove(&object).is_some());
}
