//! Allocating, freeing, copying and filling.

use cuport_ptx::AllocationKind;

use super::{call, export, query};
use crate::device::Device;
use crate::device::copy::{ANY, ON_DEVICE, Shape, Side, TO_DEVICE, TO_HOST};
use crate::error::{Error, Result};
use crate::process::structs::{Copy3d, Pitched, Side3d};
use crate::process::{self, Pointer};

#[repr(C)]
pub(super) struct Extent(pub(super) Shape);

impl Pitched {
    fn at(&self, [x, y, z]: Shape) -> Side {
        let plane = self.pitch.wrapping_mul(self.height);
        Side {
            start: self
                .start
                .at(x.wrapping_add(y.wrapping_mul(self.pitch)).wrapping_add(z.wrapping_mul(plane))),
            pitch: self.pitch,
            plane,
        }
    }
}

fn side(device: &Device, Side3d { array, position, memory }: Side3d, shape: Shape) -> Result<Side> {
    if array == 0 {
        return Ok(memory.at(position));
    }
    let [x, y, z] = position;
    device.array_side(array, [x.saturating_mul(device.array(array)?.texel()), y, z], shape)
}

fn allocate(device: &mut Device, out: Pointer<u64>, size: u64, kind: AllocationKind) -> Result {
    device.give(out, |device| device.allocate(size, kind))
}

/// The recorder calls this before and after its own work. In between, reads of guarded pages are not
/// reported as the program's missing waits. Returns the previous setting.
#[unsafe(no_mangle)]
extern "C" fn cuportRecording(is_at_work: i32) -> i32 {
    process::guard::apply();
    process::set_inside(is_at_work != 0).into()
}

export! {
    call cudaMalloc, cudaMallocAsync, cudaMallocAsync_ptsz, cuMemAllocAsync, cuMemAllocAsync_ptsz(out: Pointer<u64>, size: u64) => |device| allocate(device, out, size, AllocationKind::Device);
    call cuMemAlloc_v2(out: Pointer<u64>, size: u64) => |device| Error::InvalidValue.unless(size > 0).and_then(|()| allocate(device, out, size, AllocationKind::Device));
    call cudaMallocManaged, cuMemAllocManaged(out: Pointer<u64>, size: u64) => |device| allocate(device, out, size, AllocationKind::Managed);
    call cudaMallocHost, cuMemAllocHost_v2(out: Pointer<u64>, size: u64) => |device| allocate(device, out, size, AllocationKind::Pinned);
    call cudaHostAlloc, cuMemHostAlloc(out: Pointer<u64>, size: u64, flags: u32) => |device| device.give(out, |device| device.allocate_pinned(size, flags));
    call cudaHostGetFlags, cuMemHostGetFlags(out: Pointer<u32>, address: u64) => |device| device.give(out, |device| device.pinned_flags(address));
    call cuMemGetAddressRange_v2(base: Pointer<u64>, size: Pointer<u64>, address: u64) => |device| {
        let found = device.memory.live(address, 1).map(|found| (found.base, found.size)).ok_or(Error::NotFound)?;
        device.offer(base, found.0).and(device.offer(size, found.1))
    };
    call cudaMallocPitch, cuMemAllocPitch_v2(out: Pointer<u64>, pitch: Pointer<u64>, width: u64, height: u64) => |device| device.give(out, |device| {
        let [address, step] = device.allocate_rows(width, height)?;
        device.put(pitch, step).map(|()| address)
    });
    call cudaMalloc3D(out: Pointer<[u64; 4]>, extent: Extent) => |device| device.give(out, |device| {
        let [width, height, depth] = extent.0;
        device.allocate_rows(width, height.saturating_mul(depth)).map(|[address, pitch]| [address, pitch, width, height])
    });
    call cudaFree, cuMemFree_v2 | cudaFreeAsync, cudaFreeAsync_ptsz, cuMemFreeAsync, cuMemFreeAsync_ptsz(address: u64) => |device| device.free(address, &[AllocationKind::Device, AllocationKind::Managed]);
    call cudaFreeHost, cuMemFreeHost(address: u64) => |device| device.free(address, &[AllocationKind::Pinned]);
    call cudaHostRegister, cuMemHostRegister_v2(start: Pointer, size: u64) => |device| device.register(start, size);
    call cudaHostUnregister, cuMemHostUnregister(address: u64) => |device| device.unregister(address);
    call cudaHostGetDevicePointer, cuMemHostGetDevicePointer_v2(out: Pointer<u64>, address: u64) => |device| device.give(out, |device| device.shared_address(address));
    call cudaMemAdvise, cudaMemAdvise_v2, cuMemAdvise_v2, cudaMemPrefetchAsync, cudaMemPrefetchAsync_v2, cudaMemPrefetchAsync_ptsz,
        cuMemPrefetchAsync_v2(address: u64, size: u64) => |device| device.advise(address, size);
    call cudaMemGetInfo, cuMemGetInfo_v2(free: Pointer<u64>, total: Pointer<u64>) => |device| {
        let room = device.memory.room();
        device.offer(free, room.0).and(device.offer(total, room.1))
    };
    // `cuportMarkArrays` is not part of CUDA. `cuport-device` calls it to divide one allocation into
    // arrays whose bounds are checked separately.
    call cuportMarkArrays(base: u64, arrays: Pointer<[u64; 2]>, count: u64) => |device| {
        let arrays: Vec<[u64; 2]> = (0..count).map(|index| arrays.at(index).read()).collect();
        device.memory.divide(base, &arrays).ok_or(Error::InvalidValue)
    };
    // `cuportUnwritten` is not part of CUDA either; the recorder calls it. For each byte that
    // nothing has written, it sets a bit in `bits`, counting from bit `first`, and adds 1 to `count`.
    query cuportUnwritten(address: u64, size: u64, bits: Pointer<u8>, first: u64, count: Pointer<u64>) => |device| {
        let Some(found) = device.memory.live(address, size) else { return Ok(()) };
        let start = (address - found.base) as usize;
        found.each_unwritten(start..start + size as usize, &mut |gap| {
            count.write(count.read() + gap.len() as u64);
            for bit in gap.map(|offset| first + (offset - start) as u64) {
                let byte = bits.at(bit / 8);
                byte.write(byte.read() | 1 << (bit % 8));
            }
        });
        Ok(())
    };
    // `cuportSeal` guards the host's stand-in for a device variable. The build has padded the stand-in
    // to whole pages, which it shares with nothing else.
    query cuportSeal(start: u64, size: u64) => |device| {
        device.seal(start..start.saturating_add(size));
        Ok(())
    };
    call cudaPointerGetAttributes(out: Pointer<[u64; 3]>, address: u64) => |device| {
        // The type and the device's number, then the addresses on the device and on the host.
        let fields = match device.memory.live(address, 1).map(|found| &found.kind) {
            None => [u64::from(-2_i32 as u32) << 32, 0, address],
            Some(AllocationKind::Pinned | AllocationKind::Registered) => [1, address, address],
            Some(AllocationKind::Managed) => [3, address, address],
            Some(_) => [2, address, 0],
        };
        device.put(out, fields)
    };

    call cudaMemcpy, cudaMemcpy_ptds | cudaMemcpyAsync, cudaMemcpyAsync_ptsz(to: Pointer, from: Pointer, size: u64, direction: u32) =>
        |device| device.copy(to, from, size, direction);
    call cuMemcpy, cuMemcpy_ptds | cuMemcpyAsync, cuMemcpyAsync_ptsz(to: Pointer, from: Pointer, size: u64) => |device| device.copy(to, from, size, ANY);
    call cuMemcpyHtoD_v2, cuMemcpyHtoD_v2_ptds | cuMemcpyHtoDAsync_v2, cuMemcpyHtoDAsync_v2_ptsz(to: Pointer, from: Pointer, size: u64) => |device| device.copy(to, from, size, TO_DEVICE);
    call cuMemcpyDtoH_v2, cuMemcpyDtoH_v2_ptds | cuMemcpyDtoHAsync_v2, cuMemcpyDtoHAsync_v2_ptsz(to: Pointer, from: Pointer, size: u64) => |device| device.copy(to, from, size, TO_HOST);
    call cuMemcpyDtoD_v2, cuMemcpyDtoD_v2_ptds | cuMemcpyDtoDAsync_v2, cuMemcpyDtoDAsync_v2_ptsz(to: Pointer, from: Pointer, size: u64) => |device| device.copy(to, from, size, ON_DEVICE);
    call cudaMemcpyPeer | cudaMemcpyPeerAsync(to: Pointer, _: i32, from: Pointer, _: i32, size: u64) => |device| device.copy(to, from, size, ON_DEVICE);
    call cudaMemcpy2D, cudaMemcpy2D_ptds | cudaMemcpy2DAsync, cudaMemcpy2DAsync_ptsz(
        to: Pointer, to_pitch: u64, from: Pointer, from_pitch: u64, width: u64, height: u64, direction: u32
    ) => |device| device.copy_shape(Side::rows(to, to_pitch), Side::rows(from, from_pitch), [width, height, 1], direction);
    call cudaMemcpy3D, cudaMemcpy3D_ptds | cudaMemcpy3DAsync, cudaMemcpy3DAsync_ptsz(copy: Pointer<Copy3d>) => |device| {
        let Copy3d { from, to, extent: [width, height, depth], direction } = device.get(copy)?;
        // With an array, the width is in its texels.
        let texel = [from, to].iter().find_map(|side| device.array(side.array).ok()).map_or(1, |array| array.texel());
        let shape = [width.saturating_mul(texel), height, depth];
        device.copy_shape(side(device, to, shape)?, side(device, from, shape)?, shape, direction)
    };

    call cudaMemcpyToSymbol, cudaMemcpyToSymbol_ptds | cudaMemcpyToSymbolAsync, cudaMemcpyToSymbolAsync_ptsz(
        symbol: u64, from: Pointer, size: u64, offset: u64, direction: u32
    ) => |device| device.symbol_side(symbol, offset, direction, TO_DEVICE).and_then(|to| device.copy(to, from, size, direction));
    call cudaMemcpyFromSymbol, cudaMemcpyFromSymbol_ptds | cudaMemcpyFromSymbolAsync, cudaMemcpyFromSymbolAsync_ptsz(
        to: Pointer, symbol: u64, size: u64, offset: u64, direction: u32
    ) => |device| device.symbol_side(symbol, offset, direction, TO_HOST).and_then(|from| device.copy(to, from, size, direction));
    call cudaGetSymbolAddress(out: Pointer<u64>, symbol: u64) => |device| device.give(out, |device| Ok(device.symbol(symbol)?.0));
    call cudaGetSymbolSize(out: Pointer<u64>, symbol: u64) => |device| device.give(out, |device| Ok(device.symbol(symbol)?.1));

    call cudaMemset, cudaMemset_ptds, cuMemsetD8_v2, cuMemsetD8_v2_ptds | cudaMemsetAsync, cudaMemsetAsync_ptsz, cuMemsetD8Async, cuMemsetD8Async_ptsz(to: Pointer, value: u32, count: u64) =>
        |device| device.fill_row(to, count, &[value as u8]);
    call cuMemsetD16_v2, cuMemsetD16_v2_ptds | cuMemsetD16Async, cuMemsetD16Async_ptsz(to: Pointer, value: u16, count: u64) => |device| device.fill_row(to, count, &value.to_le_bytes());
    call cuMemsetD32_v2, cuMemsetD32_v2_ptds | cuMemsetD32Async, cuMemsetD32Async_ptsz(to: Pointer, value: u32, count: u64) => |device| device.fill_row(to, count, &value.to_le_bytes());
    call cudaMemset2D, cudaMemset2D_ptds | cudaMemset2DAsync, cudaMemset2DAsync_ptsz(to: Pointer, pitch: u64, value: u32, width: u64, height: u64) =>
        |device| device.fill(Side::rows(to, pitch), [width, height, 1], &[value as u8]);
    call cudaMemset3D, cudaMemset3D_ptds | cudaMemset3DAsync, cudaMemset3DAsync_ptsz(to: Pitched, value: u32, extent: Extent) => |device| device.fill(to.at([0; 3]), extent.0, &[value as u8]);
}
