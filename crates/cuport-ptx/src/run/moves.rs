//! Moves values between registers and bytes whose bounds have been checked.

use crate::program::{Atomic, Transfer};
use crate::registers::{Bank, LANES, Mask, Registers, Value, lanes};

/// Where each lane goes within one piece of memory. Idle lanes have a valid offset too.
pub(super) struct Offsets {
    pub(super) of: [u64; LANES],
    pub(super) mask: Mask,
    /// Whether all lanes take part, each right behind the one before.
    pub(super) contiguous: bool,
}

#[inline(always)]
fn array<const N: usize>(bytes: &[u8], offset: u64) -> [u8; N] {
    let mut word = [0; N];
    word.copy_from_slice(&bytes[offset as usize..][..N]);
    word
}

#[inline(always)]
pub(super) fn read(bytes: &[u8], offset: u64, size: u32) -> u64 {
    match size {
        1 => bytes[offset as usize].into(),
        2 => u16::from_le_bytes(array(bytes, offset)).into(),
        4 => u32::from_le_bytes(array(bytes, offset)).into(),
        _ => u64::from_le_bytes(array(bytes, offset)),
    }
}

/// Returns whether that changed anything.
#[inline(always)]
fn write(bytes: &mut [u8], offset: u64, size: u32, value: u64) -> bool {
    let changes = read(bytes, offset, size) << (64 - 8 * size) != value << (64 - 8 * size);
    let (place, value) = (&mut bytes[offset as usize..], value.to_le_bytes());
    match size {
        1 => place[0] = value[0],
        2 => place[..2].copy_from_slice(&value[..2]),
        4 => place[..4].copy_from_slice(&value[..4]),
        _ => place[..8].copy_from_slice(&value),
    }
    changes
}

#[inline(always)]
pub(super) fn load(
    transfer: &Transfer,
    registers: &mut Registers,
    bytes: &[u8],
    offsets: &Offsets,
) {
    let (ty, mask) = (transfer.ty, offsets.mask);
    let whole = offsets.contiguous && transfer.data.len() == 1;
    for (&row, element) in transfer.data.iter().zip(0..) {
        let at = |lane: usize| offsets.of[lane] + element * u64::from(ty.bytes());
        match (ty.bytes(), row.bank) {
            (4, Bank::Narrow) if whole => {
                registers.narrow[row.index as usize].0 =
                    bytemuck::pod_read_unaligned(&bytes[at(0) as usize..][..4 * LANES])
            }
            (8, Bank::Wide) if whole => {
                registers.wide[row.index as usize].0 =
                    bytemuck::pod_read_unaligned(&bytes[at(0) as usize..][..8 * LANES])
            }
            (4, Bank::Narrow) => u32::store(
                registers,
                row.index,
                mask,
                u32::collect(|lane| read(bytes, at(lane), 4) as u32),
            ),
            (8, Bank::Wide) => u64::store(
                registers,
                row.index,
                mask,
                u64::collect(|lane| read(bytes, at(lane), 8)),
            ),
            (size, _) => {
                registers.fill(row, mask, |lane| ty.value(read(bytes, at(lane), size)) as u64)
            }
        }
    }
}

/// Returns the lanes that changed something, if `compares`.
#[inline(always)]
pub(super) fn store(
    transfer: &Transfer,
    registers: &Registers,
    bytes: &mut [u8],
    offsets: &Offsets,
    compares: bool,
) -> Mask {
    let size = transfer.ty.bytes();
    if let ([row], true, false) = (&transfer.data[..], offsets.contiguous, compares) {
        let values: &[u8] = match (size, row.bank) {
            (4, Bank::Narrow) => bytemuck::bytes_of(u32::row(registers, row.index)),
            (8, Bank::Wide) => bytemuck::bytes_of(u64::row(registers, row.index)),
            _ => &[],
        };
        if !values.is_empty() {
            bytes[offsets.of[0] as usize..][..values.len()].copy_from_slice(values);
            return 0;
        }
    }
    let mut changed = 0;
    for lane in lanes(offsets.mask) {
        for (&row, element) in transfer.data.iter().zip(0..) {
            changed |= Mask::from(write(
                bytes,
                offsets.of[lane] + element * u64::from(size),
                size,
                registers.get(row, lane),
            )) << lane;
        }
    }
    changed
}

/// Returns the lanes that changed something.
pub(super) fn update(
    transfer: &Transfer,
    atomic: &Atomic,
    registers: &mut Registers,
    bytes: &mut [u8],
    offsets: &Offsets,
    global: bool,
) -> Mask {
    let (size, mut changed) = (transfer.ty.bytes(), 0);
    for lane in lanes(offsets.mask) {
        let old = read(bytes, offsets.of[lane], size);
        let new = (atomic.update)(old, atomic.operands.map(|row| registers.get(row, lane)), global);
        changed |= Mask::from(write(bytes, offsets.of[lane], size, new)) << lane;
        registers.set(transfer.data[0], lane, old);
    }
    changed
}
