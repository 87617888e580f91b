//! Fast paths for the two commonest accesses: a row of words in global memory, and a whole warp's
//! load from shared memory. If anything is unusual, such as a bad address or a read of unwritten
//! bytes, they change nothing and return `None`, and the general path in `access` takes over.

use std::hint::black_box;

use super::offsets::Offsets;
use super::warp::LaneGroup;
use super::{Runner, moves, unwritten};
use crate::Stop;
use crate::memory::slot;
use crate::program::{Action, Transfer};
use crate::races::order::Epoch;
use crate::registers::{ALL, LANES, Mask, Value, union};
use crate::vectors::vectorised;

/// How many bytes ahead of the current row `stream` prefetches.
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
    /// Loads or stores a row, in which the lanes use consecutive words of global memory. All lanes
    /// must be active, except in a load that need not be recorded. There, lanes may be inactive as
    /// long as their addresses continue the row.
    #[inline(always)]
    pub(super) fn stream(
        &mut self,
        group: LaneGroup,
        transfer: &Transfer,
    ) -> Option<Result<(), Stop>> {
        vectorised!({
            let registers = &mut self.warp.frames[group.frame].registers;
            let size = u64::from(transfer.ty.bytes());
            let bases = u64::row(registers, transfer.base.index);
            let address = bases[0].wrapping_add(transfer.offset);
            (address & (size - 1) == 0 && follows(bases, &STEPS[usize::from(size == 8)]))
                .then_some(())?;
            let index = self.grid.view.find(address, transfer.accessor)?;
            let track = &self.grid.view.tracks[index];
            let (offset, length) = ((address - track.base) as usize, LANES * size as usize);
            let is_load = matches!(transfer.action, Action::Load);
            let is_usual = !track.has_arrays
                && (is_load || !track.steers)
                && (group.mask == ALL || (is_load && !track.is_followed()));
            (is_usual && offset + length <= track.size as usize).then_some(())?;
            let (is_followed, row) = (track.is_followed(), transfer.data[0].index as usize);
            // Too much time passes between two rows for the CPU's own prefetcher to help.
            #[cfg(target_arch = "x86_64")]
            if let Some(later) =
                self.grid.view.allocation(index).bytes.get(offset + AHEAD..offset + AHEAD + 65)
            {
                [&later[0], &later[64]].into_iter().for_each(safe_arch::prefetch_t0);
            }
            let changed = if is_load {
                let (bytes, written, start) =
                    self.grid.view.readable(index, offset..offset + length)?;
                (written.count(start..start + length) == length).then_some(())?;
                match size {
                    4 => u32::store(
                        registers,
                        row as u32,
                        group.mask,
                        bytemuck::pod_read_unaligned(&bytes[start..][..4 * LANES]),
                    ),
                    _ => u64::store(
                        registers,
                        row as u32,
                        group.mask,
                        bytemuck::pod_read_unaligned(&bytes[start..][..8 * LANES]),
                    ),
                }
                if !is_followed {
                    return Some(Ok(()));
                }
                0
            } else {
                let (bytes, written, start) =
                    self.grid.view.writable(index, offset..offset + length)?;
                let count = written.count(start..start + length);
                (count == 0 || count == length).then_some(())?;
                let changed = match size {
                    4 => replace(&mut bytes[start..], &registers.narrow[row].0),
                    _ => replace(&mut bytes[start..], &registers.wide[row].0),
                };
                if count == 0 && written.mark(start..start + length) { ALL } else { changed }
            };
            Some(self.share_row(group, transfer, index, offset as u64, changed))
        })
    }

    /// Carries out a whole warp's load from a shared array that nothing has written since the last
    /// barrier. Such a load cannot race with an earlier access, so it is only logged.
    #[inline(always)]
    pub(super) fn load_shared_fast(&mut self, group: LaneGroup, transfer: &Transfer) -> Option<()> {
        vectorised!({
            let (registers, size) = (&mut self.warp.frames[group.frame].registers, transfer.size());
            let lead =
                u32::row(registers, transfer.base.index)[0].wrapping_add(transfer.offset as u32);
            let (lead, index) = (u64::from(lead), slot::index(lead.into()));
            let array = self.block.arrays.get_mut(index)?;
            let span = slot::start(index)..slot::start(index) + array.bytes.len() as u64;
            let is_inside = lead >= span.start && lead + size <= span.end && lead & (size - 1) == 0;
            (is_inside && array.is_quiet(&self.block.order)).then_some(())?;
            let offsets = Offsets::gather(transfer, registers, (ALL, lead), span);
            (offsets.mask == ALL && !unwritten::meets_gap(transfer, &array.written, &offsets))
                .then_some(())?;
            let epoch = Epoch::new(self.block.order.now, transfer.accessor, self.warp.index);
            array.log(offsets.visit(epoch, transfer));
            moves::load(transfer, registers, &array.bytes, &offsets);
            Some(())
        })
    }
}

/// Stores a row, and returns the lanes that changed memory.
#[inline(always)]
fn replace<T: bytemuck::Pod + PartialEq>(bytes: &mut [u8], values: &[T; LANES]) -> Mask {
    let bytes = &mut bytes[..size_of_val(values)];
    let old: [T; LANES] = bytemuck::pod_read_unaligned(bytes);
    bytes.copy_from_slice(bytemuck::bytes_of(values));
    bool::collect(|lane| old[lane] != values[lane])
}

/// Whether each lane's address is that of lane 0 plus the lane's entry in `steps`.
#[inline(always)]
fn follows(addresses: &[u64; LANES], steps: &[u64; LANES]) -> bool {
    // Without `black_box`, the compiler knows the result for lane 0 and handles that lane
    // separately, which misaligns the vector code for the others.
    let (first, steps) = (addresses[0], black_box(steps));
    union(|lane| addresses[lane].wrapping_sub(steps[lane]) ^ first) == 0
}
