//! The two commonest accesses, where their addresses and contents are in order. If anything is out of the
//! ordinary, these change nothing and return `None`, and the general path takes over.

use super::Runner;
use super::warp::Strand;
use crate::memory::{Touch, slot};
use crate::program::{Action, Transfer};
use crate::registers::{ALL, LANES, Mask, Registers, Value};
use crate::{Operation, Stop};

/// How far ahead of a row memory is fetched.
const AHEAD: usize = 2048;
/// Each lane's offset in a row of 4-byte words, and in one of 8-byte words.
static STEPS: [[u64; LANES]; 2] = {
    let (mut steps, mut lane) = ([[0; LANES]; 2], 0);
    while lane < LANES {
        (steps[0][lane], steps[1][lane]) = (4 * lane as u64, 8 * lane as u64);
        lane += 1;
    }
    steps
};

impl Runner<'_, '_> {
    /// A whole row, to or from consecutive words of global memory.
    #[inline(never)]
    pub(super) fn stream(
        &mut self,
        strand: Strand,
        transfer: &Transfer,
    ) -> Option<Result<(), Stop>> {
        let (registers, size) =
            (&mut self.warp.frames[strand.frame].registers, u64::from(transfer.ty.bytes()));
        let bases = u64::row(registers, transfer.base.index);
        let address = bases[0].wrapping_add(transfer.offset);
        (address & (size - 1) == 0 && follows(bases, bases[0], &STEPS[usize::from(size == 8)]))
            .then_some(())?;
        let found = self
            .grid
            .memory
            .hinted(address, &transfer.hint)
            .filter(|found| !found.steers && found.arrays.is_empty())?;
        let start = (address - found.base) as usize;
        let (span, bytes) = (start..start + LANES * size as usize, &mut found.bytes[start..]);
        // Rows come too far apart in time for the CPU to fetch ahead by itself.
        #[cfg(target_arch = "x86_64")]
        if let Some(later) = bytes.get(AHEAD..AHEAD + 65) {
            [&later[0], &later[64]].into_iter().for_each(safe_arch::prefetch_t0);
        }
        let (bytes, row) = (bytes.get_mut(..span.len())?, transfer.data[0].index as usize);
        let (written, is_load) =
            (found.written.count(span.clone()), matches!(transfer.action, Action::Load));
        let changed = match size {
            _ if written == 0 && !is_load => ALL,
            _ if written != span.len() => return None,
            _ if is_load => 0,
            4 => differences(bytes, &registers.narrow[row].0),
            _ => differences(bytes, &registers.wide[row].0),
        };
        match (&transfer.action, size) {
            (Action::Load, 4) => registers.narrow[row].0 = bytemuck::pod_read_unaligned(bytes),
            (Action::Load, _) => registers.wide[row].0 = bytemuck::pod_read_unaligned(bytes),
            (_, 4) => bytes.copy_from_slice(bytemuck::bytes_of(&registers.narrow[row].0)),
            _ => bytes.copy_from_slice(bytemuck::bytes_of(&registers.wide[row].0)),
        }
        found.written.mark(span);
        let base = found.base;
        Some(match self.grid.interest.covers(found, transfer) {
            true => self.share_row(strand, transfer, base, start as u64, changed),
            false => Ok(()),
        })
    }

    /// A whole warp's load from a shared array that nothing has written since the last barrier.
    #[inline(never)]
    pub(super) fn glance(&mut self, strand: Strand, transfer: &Transfer) -> Option<()> {
        let frame = &mut self.warp.frames[strand.frame];
        let (bases, size) =
            (u32::row(&frame.registers, transfer.base.index), transfer.size() as u32);
        let index = slot::index(bases[0].wrapping_add(transfer.offset as u32).into());
        let shift = transfer.offset.wrapping_sub(slot::start(index)) as u32;
        let offsets = u32::collect(|lane| bases[lane].wrapping_add(shift));
        let array = self.block.arrays.get_mut(index)?;
        let (highest, bits) = offsets
            .iter()
            .fold((0, 0), |(highest, bits), &offset| (offset.max(highest), bits | offset));
        (highest as usize + size as usize <= array.bytes.len() && bits & (size - 1) == 0)
            .then_some(())?;
        let is_written = |&offset: &u32| {
            array.written.count(offset as usize..(offset + size) as usize) == size as usize
        };
        (array.written.is_complete() || offsets.iter().all(is_written)).then_some(())?;

        let touch = Touch {
            time: self.block.order.now,
            pc: strand.pc,
            function: frame.function as u32,
            thread: (self.warp.index * LANES) as u16,
            operation: Operation::Read,
            volatile: transfer.manner.volatile,
            signals: false,
        };
        array.log_read(&self.block.order, touch, strand.mask, offsets, size).then_some(())?;
        match transfer.ty.bytes() {
            4 => gather::<u32>(transfer, &mut frame.registers, &array.bytes, &offsets),
            _ => gather::<u64>(transfer, &mut frame.registers, &array.bytes, &offsets),
        }
        Some(())
    }
}

/// The lanes whose value is not what `bytes` holds for them.
#[inline(always)]
fn differences<T: bytemuck::Pod + PartialEq>(bytes: &[u8], values: &[T; LANES]) -> Mask {
    let old: [T; LANES] = bytemuck::pod_read_unaligned(bytes);
    bool::collect(|lane| old[lane] != values[lane])
}

/// Inlined, this has its first lane taken apart and is half as fast.
#[inline(never)]
fn follows(addresses: &[u64; LANES], first: u64, steps: &[u64; LANES]) -> bool {
    (0..LANES).fold(0, |all, lane| all | addresses[lane].wrapping_sub(steps[lane]) ^ first) == 0
}

#[inline(always)]
fn gather<T: Value + bytemuck::Pod>(
    transfer: &Transfer,
    registers: &mut Registers,
    bytes: &[u8],
    offsets: &[u32; LANES],
) {
    let is_uniform = offsets.iter().fold(0, |all, offset| all | offset ^ offsets[0]) == 0;
    for (row, start) in transfer.data.iter().zip((0..).step_by(size_of::<T>())) {
        let read = |lane: usize| {
            bytemuck::pod_read_unaligned(&bytes[start + offsets[lane] as usize..][..size_of::<T>()])
        };
        if is_uniform {
            let value = read(0);
            T::store(registers, row.index, !0, T::collect(|_| value));
        } else {
            T::store(registers, row.index, !0, T::collect(read));
        }
    }
}
