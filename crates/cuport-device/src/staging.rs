//! Pinned memory in two halves, of which the host uses one while the other is being copied.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;
use std::sync::Arc;

use cudarc::driver::{CudaEvent, CudaStream, result, sys};

use crate::error::Result;
use crate::host_memory::{Bytes, HostMemory, copy};

const HALF: usize = 1 << 20;

pub(crate) struct Staging {
    address: usize,
    copier: Copier,
}

enum Copier {
    /// With the last copy of each half.
    Stream(Arc<CudaStream>, [CudaEvent; 2]),
    /// Where the CPU runs the kernels, the halves are ordinary memory.
    Cpu { _halves: HostMemory },
}

impl Staging {
    pub(crate) fn new(stream: Option<&Arc<CudaStream>>) -> Result<Self> {
        let Some(stream) = stream else {
            let halves = HostMemory::zeroed(2 * HALF)?;
            return Ok(Self { address: halves.address(), copier: Copier::Cpu { _halves: halves } });
        };
        let copies = [stream.context().new_event(None)?, stream.context().new_event(None)?];
        // SAFETY: it is read only once it has been written. (cudarc's own pinned memory is
        // write-combined, and slow to read.)
        let address = unsafe { result::malloc_host(2 * HALF, 0) }? as usize;
        Ok(Self { address, copier: Copier::Stream(stream.clone(), copies) })
    }

    #[inline]
    fn start(&self, chunk: usize) -> usize {
        self.address + chunk % 2 * HALF
    }

    /// The half that holds the `chunk`-th part of an allocation, once no copy uses it.
    fn wait(&mut self, chunk: usize) -> Result<()> {
        let Copier::Stream(_, copies) = &self.copier else { return Ok(()) };
        Ok(copies[chunk % 2].synchronize()?)
    }

    #[inline]
    fn half(&mut self, chunk: usize) -> &mut Bytes {
        // SAFETY: this is inside the allocation, and callers have waited for its last copy.
        unsafe { slice::from_raw_parts_mut(self.start(chunk) as *mut MaybeUninit<u8>, HALF) }
    }

    /// Copies `size` bytes to the device, of which `fill` supplies each piece. It also gets the piece's offset.
    pub(crate) fn upload(
        &mut self,
        base: u64,
        size: usize,
        fill: &mut dyn FnMut(usize, &mut [u8]),
    ) -> Result<()> {
        for chunk in 0..size.div_ceil(HALF) {
            self.wait(chunk)?;
            fill(chunk * HALF, self.frozen(chunk, size));
            self.copy(chunk, (base, size), true)?;
        }
        Ok(())
    }

    /// Copies `size` bytes from the device, and gives each piece to `take`.
    pub(crate) fn download(
        &mut self,
        base: u64,
        size: usize,
        take: &mut dyn FnMut(usize, &[u8]),
    ) -> Result<()> {
        self.copy(0, (base, size), false)?;
        for chunk in 0..size.div_ceil(HALF) {
            self.copy(chunk + 1, (base, size), false)?;
            self.wait(chunk)?;
            take(chunk * HALF, self.frozen(chunk, size));
        }
        Ok(())
    }

    /// The part of a half that holds a chunk of `size` bytes. What was uninitialised there is arbitrary.
    fn frozen(&mut self, chunk: usize, size: usize) -> &mut [u8] {
        let (start, length) = (self.start(chunk), (size - chunk * HALF).min(HALF));
        // SAFETY: `copy` makes the bytes at its target count as initialised.
        unsafe {
            copy(start, start, 0);
            self.half(chunk)[..length].assume_init_mut()
        }
    }

    /// Starts to copy a chunk of the `size` bytes at `base`, if they have such a chunk.
    fn copy(&mut self, chunk: usize, (base, size): (u64, usize), to_device: bool) -> Result<()> {
        let device = base + (chunk * HALF) as u64;
        let length = size.saturating_sub(chunk * HALF).min(HALF);
        let host = self.start(chunk);
        match &self.copier {
            _ if length == 0 => {}
            Copier::Stream(stream, copies) => {
                // SAFETY: both sides have `length` bytes. The half outlives the copy, and device
                // memory is freed in the order of this stream.
                unsafe {
                    if to_device {
                        sys::cuMemcpyHtoDAsync_v2(
                            device,
                            host as *mut _,
                            length,
                            stream.cu_stream(),
                        )
                    } else {
                        sys::cuMemcpyDtoHAsync_v2(
                            host as *mut _,
                            device,
                            length,
                            stream.cu_stream(),
                        )
                    }
                }
                .result()?;
                copies[chunk % 2].record(stream)?;
            }
            Copier::Cpu { .. } => {
                let [from, to] =
                    if to_device { [host, device as usize] } else { [device as usize, host] };
                // SAFETY: both sides have `length` bytes, and the caller has borrowed the allocation.
                unsafe { copy(from, to, length) };
            }
        }
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if let Copier::Stream(stream, _) = &self.copier {
            let _ = stream.synchronize();
            // SAFETY: `new` allocated it, and no copy is under way.
            let _ = unsafe { result::free_host(self.address as *mut _) };
        }
    }
}

/// Fills a part of an allocation from front to back. What it skips becomes zero.
pub(crate) struct Writer<'a> {
    staging: &'a mut Staging,
    /// The offset of the part in its allocation.
    origin: usize,
    /// The part's address and size, and how much of it has been written.
    base: u64,
    size: usize,
    position: usize,
}

impl<'a> Writer<'a> {
    /// A writer for the offsets `part` of the allocation at `address`.
    pub(crate) fn new(staging: &'a mut Staging, address: u64, part: Range<usize>) -> Self {
        let (origin, base) = (part.start, address + part.start as u64);
        Self { staging, origin, base, size: part.len(), position: 0 }
    }

    /// Writes `bytes` at an `offset` in the allocation that is not before the end of the last write.
    /// Returns their address on the device.
    #[inline]
    pub(crate) fn write(&mut self, offset: usize, bytes: &Bytes) -> Result<u64> {
        let start = offset - self.origin;
        self.write_in_part(start, bytes).map(|()| self.base + start as u64)
    }

    #[inline]
    fn write_in_part(&mut self, start: usize, bytes: &Bytes) -> Result<()> {
        // Most writes are short, and neither start nor finish a half.
        let (offset, end) = (start % HALF, start + bytes.len());
        if start != self.position || offset == 0 || offset + bytes.len() >= HALF || end >= self.size
        {
            return self.write_across(start, bytes);
        }
        self.staging.half(start / HALF)[offset..][..bytes.len()].copy_from_slice(bytes);
        self.position = end;
        Ok(())
    }

    fn write_across(&mut self, start: usize, bytes: &Bytes) -> Result<()> {
        while self.position < start + bytes.len() {
            let (chunk, offset) = (self.position / HALF, self.position % HALF);
            if offset == 0 {
                self.staging.wait(chunk)?;
            }
            let end = if self.position < start { start } else { start + bytes.len() };
            let length = (end - self.position).min(HALF - offset);
            let room = &mut self.staging.half(chunk)[offset..][..length];
            match self.position.checked_sub(start) {
                Some(done) => room.copy_from_slice(&bytes[done..][..length]),
                None => room.fill(MaybeUninit::new(0)),
            }
            self.position += length;
            if offset + length == HALF || self.position == self.size {
                self.staging.copy(chunk, (self.base, self.size), true)?;
            }
        }
        Ok(())
    }

    /// Zeroes the rest of the part, and starts its last copy.
    pub(crate) fn finish(mut self) -> Result<()> {
        self.write_in_part(self.size, &[])
    }
}

/// Reads an allocation from front to back.
pub(crate) struct Reader<'a> {
    staging: &'a mut Staging,
    allocation: (u64, usize),
    /// The number of chunks that have arrived.
    arrived: usize,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(staging: &'a mut Staging, base: u64, size: usize) -> Result<Self> {
        staging.copy(0, (base, size), false)?;
        Ok(Self { staging, allocation: (base, size), arrived: 0 })
    }

    /// Fills `out`. `start` is not before the end of the last read.
    pub(crate) fn read(&mut self, mut start: usize, mut out: &mut Bytes) -> Result<()> {
        assert!(start + out.len() <= self.allocation.1);
        while !out.is_empty() {
            while self.arrived <= start / HALF {
                self.staging.copy(self.arrived + 1, self.allocation, false)?;
                self.staging.wait(self.arrived)?;
                self.arrived += 1;
            }
            let (part, rest) = out.split_at_mut(out.len().min(HALF - start % HALF));
            part.copy_from_slice(&self.staging.half(start / HALF)[start % HALF..][..part.len()]);
            (start, out) = (start + part.len(), rest);
        }
        Ok(())
    }
}
