//! Takes the PTX out of what nvcc embeds in a program, or what a program gives the driver.

use std::io::Read;
use std::mem::offset_of;

use crate::process::Pointer;
use crate::process::structs::{FatbinHeader, FatbinWrapper};

const WRAPPER: u32 = 0x4662_43b1;
const FATBIN: u32 = 0xba55_ed50;
const HEADER: usize = size_of::<FatbinHeader>();
const PTX: u16 = 1;
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;

/// The flag for ptxas that an entry's header may have. It is kept in a comment on the PTX's last line.
pub(crate) const REGISTER_FLAG: &str = "-maxrregcount=";

pub(crate) const NO_PTX: &str = "machine code without PTX; build with `-gencode arch=compute_75,code=compute_75`, as `cuport run` does";

/// The PTX texts of a module. The error names what is not supported.
pub(crate) fn in_memory(image: Pointer) -> Result<Vec<String>, String> {
    let fatbin = |start: Pointer| {
        in_file(start.bytes(HEADER as u64 + start.cast::<FatbinHeader>().read().size))
    };
    match image.cast::<u32>().read() {
        WRAPPER => {
            let wrapper: FatbinWrapper = image.cast().read();
            if wrapper.version != 2 {
                return Ok(vec![fatbin(wrapper.fatbin)?]);
            }
            // With separate compilation, the PTX is in the fatbins of the linked files, which the
            // wrapper lists.
            let parts = (0..)
                .map(|index| wrapper.linked.at(index).read())
                .take_while(|part| !part.is_null());
            let texts: Vec<String> = parts.filter_map(|part| fatbin(part).ok()).collect();
            if texts.is_empty() { Err(NO_PTX.into()) } else { Ok(texts) }
        }
        FATBIN => Ok(vec![fatbin(image)?]),
        _ => Ok(vec![in_file(image.text().as_bytes())?]),
    }
}

pub(crate) fn in_file(bytes: &[u8]) -> Result<String, String> {
    let text = if bytes.starts_with(b"\x7fELF") {
        return Err(NO_PTX.into());
    } else if bytes.starts_with(&FATBIN.to_le_bytes()) {
        let entries = std::iter::successors(bytes.get(HEADER..).and_then(Entry::read), |entry| {
            Entry::read(entry.rest)
        });
        let oldest = entries
            .filter(|entry| entry.kind == PTX)
            .min_by_key(|entry| entry.target)
            .ok_or(NO_PTX)?;
        let mut text = oldest
            .unpack()
            .ok_or("the compression of this program's PTX; build with `--no-compress`")?;
        let flags = String::from_utf8_lossy(oldest.header);
        if let Some(flag) = flags.split([' ', '\0']).find(|it| it.starts_with(REGISTER_FLAG)) {
            text.retain(|&byte| byte != 0);
            text.extend(format!("\n// {flag}").bytes());
        }
        text
    } else {
        bytes.to_vec()
    };
    Ok(String::from_utf8_lossy(&text).trim_end_matches('\0').to_owned())
}

/// The header of a fatbin entry. A real header may be shorter than this struct, so the struct only
/// supplies offsets and each field is read separately.
#[repr(C)]
struct EntryHeader {
    kind: u16,
    version: u16,
    header_size: u32,
    size: u64,
    packed_size: u32,
    unknown: [u32; 2],
    /// The compute capability.
    target: u32,
    name: [u32; 2],
    flags: u64,
    reserved: u64,
    unpacked_size: u32,
}

struct Entry<'a> {
    kind: u16,
    target: u32,
    header: &'a [u8],
    payload: &'a [u8],
    rest: &'a [u8],
}

fn field<T: bytemuck::Pod>(bytes: &[u8], offset: usize) -> Option<T> {
    Some(bytemuck::pod_read_unaligned(bytes.get(offset..offset + size_of::<T>())?))
}

impl<'a> Entry<'a> {
    fn read(bytes: &'a [u8]) -> Option<Self> {
        let (header, rest) = bytes
            .split_at_checked(field::<u32>(bytes, offset_of!(EntryHeader, header_size))? as usize)?;
        let (payload, rest) =
            rest.split_at_checked(field::<u64>(header, offset_of!(EntryHeader, size))? as usize)?;
        Some(Self {
            kind: field(header, offset_of!(EntryHeader, kind))?,
            target: field(header, offset_of!(EntryHeader, target))?,
            header,
            payload,
            rest,
        })
    }

    fn unpack(&self) -> Option<Vec<u8>> {
        let flags: u64 = field(self.header, offset_of!(EntryHeader, flags))?;
        if flags & (LZ4 | ZSTD) == 0 {
            return Some(self.payload.to_vec());
        }
        let packed = self
            .payload
            .get(..field::<u32>(self.header, offset_of!(EntryHeader, packed_size))? as usize)?;
        let size = field::<u32>(self.header, offset_of!(EntryHeader, unpacked_size))?;
        if flags & LZ4 != 0 {
            return lz4_flex::block::decompress(packed, size as usize).ok();
        }
        let mut text = Vec::new();
        ruzstd::decoding::StreamingDecoder::new(packed).ok()?.read_to_end(&mut text).ok()?;
        Some(text)
    }
}
