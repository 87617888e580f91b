//! Arrays, and texture and surface objects. An array is an allocation, and its handle its address.

use cuport_ptx::{AllocationKind, Channel, Image, Memory, Sampler};

use super::Device;
use super::copy::{Shape, Side};
use crate::error::{Error, Result};
use crate::process::Pointer;

/// The format of a texel: the type of its channels, the bytes in each, and their number.
pub(crate) type Format = (Channel, u64, u64);

pub(crate) fn image(
    address: u64,
    (channel, bytes, channels): Format,
    size: Shape,
    pitch: Option<u64>,
) -> Result<Image> {
    Error::InvalidChannel.unless(
        [bytes, channels].iter().all(|count| [1, 2, 4].contains(count))
            && (channel, bytes) != (Channel::Float, 1),
    )?;
    Error::InvalidValue.unless(
        size[0] > 0
            && size[0] <= 1 << 32
            && size[1].max(size[2]).max(pitch.unwrap_or(0) >> 8) <= 1 << 17,
    )?;
    Ok(Image {
        address,
        size: size.map(|count| count.max(1)),
        pitch: pitch.unwrap_or(size[0] * bytes * channels),
        channel,
        bytes,
        channels,
    })
}

impl Device {
    pub(crate) fn create_array(&mut self, format: Format, size: Shape) -> Result<u64> {
        let mut array = image(0, format, size, None)?;
        array.address = self.allocate(
            array.pitch.saturating_mul(array.size[1] * array.size[2]),
            AllocationKind::Device,
        )?;
        self.arrays.insert(array.address, array);
        Ok(array.address)
    }

    /// The array with this handle. A freed array is still returned, so that using it gives a finding
    /// and not just an error code.
    pub(crate) fn array(&self, handle: u64) -> Result<Image> {
        self.arrays.get(&handle).copied().ok_or(Error::InvalidHandle)
    }

    /// An array as one side of a copy of `shape`. The first coordinate is in bytes.
    pub(crate) fn array_side(&self, handle: u64, [x, y, z]: Shape, shape: Shape) -> Result<Side> {
        let Image { address, size, pitch, .. } = self.array(handle)?;
        let limits = [pitch, size[1], size[2]];
        Error::InvalidValue.unless(
            (0..3).all(|axis| [x, y, z][axis].saturating_add(shape[axis]) <= limits[axis]),
        )?;
        Ok(Side {
            start: Pointer::on_device(address + (z * size[1] + y) * pitch + x),
            pitch,
            plane: pitch * size[1],
        })
    }

    /// The start of a linear copy, such as `cudaMemcpyToArray`, which may run on from one row into the
    /// next.
    pub(crate) fn array_start(&self, handle: u64, x: u64, y: u64) -> Result<Pointer> {
        self.array_side(handle, [x, y, 0], [0; 3]).map(|side| side.start)
    }

    pub(crate) fn create_object(&mut self, image: Image, sampler: Sampler) -> Result<u64> {
        Error::InvalidValue.unless(
            Memory::ADDRESSES.contains(&image.address)
                && image.address.is_multiple_of(512)
                && image.pitch >= image.size[0] * image.texel(),
        )?;
        Error::InvalidNorm
            .unless(!sampler.as_floats || (image.channel != Channel::Float && image.bytes < 4))?;
        Error::InvalidFilter
            .unless(!sampler.linear || sampler.as_floats || image.channel == Channel::Float)?;
        self.objects += 1;
        self.memory.textures.insert(self.objects, (image, sampler));
        Ok(self.objects)
    }
}
