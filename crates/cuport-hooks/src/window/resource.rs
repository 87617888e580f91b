//! An OpenGL buffer or texture, and the copy of it that CUDA works on while it is mapped.

use super::foreign;

/// A `cudaError_t`.
pub(crate) type Result<T = ()> = std::result::Result<T, i32>;

pub(crate) const INVALID_VALUE: i32 = 1;
pub(crate) const INVALID_HANDLE: i32 = 400;
const ALREADY_MAPPED: i32 = 208;
const NOT_MAPPED: i32 = 211;
const NOT_AN_ARRAY: i32 = 212;
const NOT_A_POINTER: i32 = 213;
const TO_DEVICE: u32 = 1;
const TO_HOST: u32 = 2;
const READ_ONLY: u32 = 1;
const SURFACE: u32 = 2;

const BUFFER_SIZE: u32 = 0x8764;
const TEXTURE_SIZES: [u32; 2] = [0x1000, 0x1001];
/// The bits in red, green, blue and alpha, and the type of red.
const CHANNEL_SIZES: [u32; 4] = [0x805c, 0x805d, 0x805e, 0x805f];
const RED_TYPE: u32 = 0x8c10;
const INT: i32 = 0x1404;
const UNSIGNED_INT: i32 = 0x1405;
const FLOAT: i32 = 0x1406;
const SIGNED_NORMALIZED: i32 = 0x8f9c;

fn checked(code: i32) -> Result {
    if code == 0 { Ok(()) } else { Err(code) }
}

/// The size and the format of level 0 of a 2D or rectangle texture.
#[derive(Clone, Copy, PartialEq)]
struct Picture {
    size: [i32; 2],
    /// The texel's format, laid out as a `cudaChannelFormatDesc`.
    channels: [i32; 5],
    /// The `format` and `type` arguments with which OpenGL transfers such texels.
    pixels: [u32; 2],
}

impl Picture {
    fn of(texture: u32) -> Self {
        let ask = |which: u32| {
            let mut value = 0;
            foreign::texture_parameter(texture, 0, which, &mut value);
            value
        };
        let ([red, green, blue, alpha], kind) = (CHANNEL_SIZES.map(ask), ask(RED_TYPE));
        let is_whole = [INT, UNSIGNED_INT].contains(&kind);
        let is_signed = [INT, SIGNED_NORMALIZED].contains(&kind);
        let formats = match [green, blue, alpha] {
            [0, 0, 0] if red > 0 => [0x1903, 0x8d94],
            [_, 0, 0] if green == red => [0x8227, 0x8228],
            all if all == [red; 3] => [0x1908, 0x8d99],
            _ => foreign::give_up("a texture whose channels are not 1, 2 or 4 of one size"),
        };
        let (class, scalar) = match (kind, red) {
            (FLOAT, 16) => (2, 0x140b),
            (FLOAT, _) => (2, FLOAT as u32),
            // From 0x1400 on, OpenGL numbers the signed and the unsigned type of 8, then 16, then 32
            // bits.
            _ => (i32::from(!is_signed), 0x1400 + 2 * (red as u32 / 16) + u32::from(!is_signed)),
        };
        let pixels = [formats[usize::from(is_whole)], scalar];
        Self { size: TEXTURE_SIZES.map(ask), channels: [red, green, blue, alpha, class], pixels }
    }

    /// The bytes in a row, and the rows.
    fn extent(&self) -> [u64; 2] {
        let bits: i32 = self.channels[..4].iter().sum();
        [self.size[0] as u64 * bits as u64 / 8, self.size[1] as u64]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Bytes(u64),
    Picture(Picture),
}

pub(crate) struct Resource {
    /// OpenGL's name for the buffer or the texture.
    name: u32,
    is_texture: bool,
    /// The flags from registering or for mapping. Both sets use the same bit for "read-only".
    pub(crate) flags: u32,
    /// The copy on the device (an address or an array's handle) and its shape. It is reused until the
    /// shape changes, since programs keep the pointer from one mapping to the next.
    copy: Option<(u64, Shape)>,
    is_mapped: bool,
}

impl Resource {
    pub(crate) fn new(name: u32, is_texture: bool, flags: u32) -> Result<Self> {
        let exists = if is_texture { foreign::is_texture(name) } else { foreign::is_buffer(name) };
        (exists != 0)
            .then_some(Self { name, is_texture, flags, copy: None, is_mapped: false })
            .ok_or(INVALID_VALUE)
    }

    /// Frees the copy.
    pub(crate) fn release(&mut self) -> Result {
        self.copy.take().map_or(Ok(()), |(copy, _)| {
            checked(if self.is_texture { foreign::free_array(copy) } else { foreign::free(copy) })
        })
    }

    fn copy_of(&mut self, shape: Shape) -> Result<u64> {
        if let Some((copy, _)) = self.copy.filter(|(_, known)| *known == shape) {
            return Ok(copy);
        }
        self.release()?;
        let mut copy = 0;
        checked(match shape {
            Shape::Bytes(size) => foreign::allocate(&mut copy, size),
            Shape::Picture(Picture { size: [width, height], channels, .. }) => {
                foreign::allocate_array(&mut copy, &channels, width as u64, height as u64, SURFACE)
            }
        })?;
        Ok(self.copy.insert((copy, shape)).0)
    }

    pub(crate) fn map(&mut self) -> Result {
        if self.is_mapped {
            return Err(ALREADY_MAPPED);
        } else if self.is_texture {
            let picture @ Picture { pixels: [format, scalar], .. } = Picture::of(self.name);
            let (array, [row, rows]) = (self.copy_of(Shape::Picture(picture))?, picture.extent());
            let mut bytes = vec![0_u8; (row * rows) as usize];
            foreign::with_plain_pixels(|| {
                let size = bytes.len() as i32;
                foreign::read_texture(self.name, 0, format, scalar, size, bytes.as_mut_ptr());
            });
            let from = bytes.as_ptr();
            checked(foreign::copy_to_array(array, 0, 0, from, row, row, rows, TO_DEVICE))?;
        } else {
            let mut size = 0;
            foreign::buffer_parameter(self.name, BUFFER_SIZE, &mut size);
            let address = self.copy_of(Shape::Bytes(size))?;
            let mut bytes = vec![0_u8; size as usize];
            foreign::read_buffer(self.name, 0, size, bytes.as_mut_ptr());
            checked(foreign::copy(address, bytes.as_ptr() as u64, size, TO_DEVICE))?;
        }
        self.is_mapped = true;
        // Wait for the copy, so that later work in any stream sees the data.
        checked(foreign::wait(0))
    }

    fn mapped(&self) -> Result<(u64, Shape)> {
        self.copy.filter(|_| self.is_mapped).ok_or(NOT_MAPPED)
    }

    pub(crate) fn unmap(&mut self, stream: u64) -> Result {
        let (copy, shape) = self.mapped()?;
        self.is_mapped = false;
        checked(foreign::wait(stream))?;
        match shape {
            _ if self.flags & READ_ONLY != 0 => {}
            Shape::Bytes(size) => {
                let mut bytes = vec![0_u8; size as usize];
                checked(foreign::copy(bytes.as_mut_ptr() as u64, copy, size, TO_HOST))?;
                foreign::write_buffer(self.name, 0, size, bytes.as_ptr());
            }
            Shape::Picture(
                picture @ Picture { size: [width, height], pixels: [format, scalar], .. },
            ) => {
                let [row, rows] = picture.extent();
                let mut bytes = vec![0_u8; (row * rows) as usize];
                let to = bytes.as_mut_ptr();
                checked(foreign::copy_from_array(to, row, copy, 0, 0, row, rows, TO_HOST))?;
                foreign::with_plain_pixels(|| {
                    let (name, from) = (self.name, bytes.as_ptr());
                    foreign::write_texture(name, 0, 0, 0, width, height, format, scalar, from);
                });
            }
        }
        Ok(())
    }

    /// The address and the size of a mapped buffer.
    pub(crate) fn pointer(&self) -> Result<[u64; 2]> {
        match self.mapped()? {
            (address, Shape::Bytes(size)) => Ok([address, size]),
            _ => Err(NOT_A_POINTER),
        }
    }

    pub(crate) fn array(&self) -> Result<u64> {
        self.mapped().and_then(|(array, _)| self.is_texture.then_some(array).ok_or(NOT_AN_ARRAY))
    }
}
