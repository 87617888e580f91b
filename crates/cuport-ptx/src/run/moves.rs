//! Moves values between a warp's registers and memory. The caller has already checked the bounds.

use std::hint::black_box;

use bytemuck::Pod;

use super::offsets::{OCTET, Offsets, Shape};
use crate::program::{Atomic, Transfer};
use crate::registers::{ALL, Bank, LANES, Mask, Registers, Value, lanes};
use crate::vectors::vectorised;

#[inline(always)]
fn word<T: Pod>(bytes: &[u8], offset: usize) -> T {
    bytemuck::pod_read_unaligned(&bytes[offset..offset + size_of::<T>()])
}

#[inline(always)]
pub(super) fn read(bytes: &[u8], offset: u64, size: u32) -> u64 {
    match size {
        1 => bytes[offset as usize].into(),
        2 => word::<u16>(bytes, offset as usize).into(),
        4 => word::<u32>(bytes, offset as usize).into(),
        _ => word(bytes, offset as usize),
    }
}

/// Writes `value` at `offset`, and returns whether that changed the bytes.
#[inline(always)]
fn replace<T: Pod + PartialEq>(bytes: &mut [u8], offset: usize, value: T) -> bool {
    let place = &mut bytes[offset..offset + size_of::<T>()];
    let changes = bytemuck::pod_read_unaligned::<T>(place) != value;
    place.copy_from_slice(bytemuck::bytes_of(&value));
    changes
}

/// Writes the low `size` bytes of `value` at `offset`, and returns whether that changed the bytes.
#[inline(always)]
pub(super) fn write(bytes: &mut [u8], offset: u64, size: u32, value: u64) -> bool {
    match size {
        1 => replace(bytes, offset as usize, value as u8),
        2 => replace(bytes, offset as usize, value as u16),
        4 => replace(bytes, offset as usize, value as u32),
        _ => replace(bytes, offset as usize, value),
    }
}

/// Reads each lane's element into `row`. `is_alone` says that the load is not a vector load. Only
/// then can the elements of neighbouring lanes be adjacent, so that eight are read at once.
#[inline(always)]
pub(super) fn read_row<T: Pod>(
    row: &mut [T; LANES],
    bytes: &[u8],
    offsets: &Offsets,
    is_alone: bool,
) {
    match offsets.shape {
        Shape::Row if is_alone => *row = word(bytes, offsets.of[0] as usize),
        Shape::Rows if is_alone => {
            for (index, octet) in row.as_chunks_mut::<OCTET>().0.iter_mut().enumerate() {
                *octet = word(bytes, offsets.of[index * OCTET] as usize);
            }
        }
        Shape::Same => {
            for (index, octet) in row.as_chunks_mut::<OCTET>().0.iter_mut().enumerate() {
                *octet = [word(bytes, offsets.of[index * OCTET] as usize); OCTET];
            }
        }
        _ => {
            for (lane, element) in row.iter_mut().enumerate() {
                *element = word(bytes, offsets.of[lane] as usize);
            }
        }
    }
}

#[inline(always)]
pub(super) fn elements<T: Pod>(bytes: &[u8], offsets: &Offsets, is_alone: bool) -> [T; LANES] {
    let mut row = [T::zeroed(); LANES];
    read_row(&mut row, bytes, offsets, is_alone);
    // Without `black_box`, the compiler keeps each lane in a scalar register and does not
    // vectorise.
    *black_box(&row)
}

#[inline(always)]
pub(super) fn load(
    transfer: &Transfer,
    registers: &mut Registers,
    bytes: &[u8],
    offsets: &Offsets,
) {
    let (ty, mask, is_alone) = (transfer.ty, offsets.mask, transfer.data.len() == 1);
    let mut start = offsets.origin;
    for &row in &transfer.data {
        let bytes = &bytes[start..];
        start += ty.bytes() as usize;
        match (ty.bytes(), row.bank) {
            (4, Bank::Narrow) if mask == ALL => {
                read_row(&mut registers.narrow[row.index as usize].0, bytes, offsets, is_alone)
            }
            (4, Bank::Narrow) => {
                u32::store(registers, row.index, mask, elements(bytes, offsets, is_alone))
            }
            (8, Bank::Wide) => {
                u64::store(registers, row.index, mask, elements(bytes, offsets, is_alone))
            }
            _ => load_narrower(transfer, registers, bytes, offsets, row),
        }
    }
}

/// Loads elements that are narrower than their register.
#[inline(always)]
fn load_narrower(
    transfer: &Transfer,
    registers: &mut Registers,
    bytes: &[u8],
    offsets: &Offsets,
    row: crate::registers::Row,
) {
    vectorised!({
        let (size, is_alone) = (transfer.ty.bytes(), transfer.data.len() == 1);
        let raw: [u32; LANES] = match size {
            1 => elements::<u8>(bytes, offsets, is_alone).map(u32::from),
            2 => elements::<u16>(bytes, offsets, is_alone).map(u32::from),
            4 => elements(bytes, offsets, is_alone),
            _ => {
                let wide: [u64; LANES] = elements(bytes, offsets, is_alone);
                return registers.fill(row, offsets.mask, |lane| wide[lane]);
            }
        };
        let sign = if transfer.ty.is_signed() { 1 << (8 * size - 1) } else { 0 };
        registers.fill(row, offsets.mask, |lane| (u64::from(raw[lane]) ^ sign).wrapping_sub(sign));
    })
}

/// Stores one value for each active lane, and returns the lanes that changed memory.
#[inline(always)]
fn put<T: Pod + PartialEq>(
    bytes: &mut [u8],
    offsets: &Offsets,
    values: &[T; LANES],
    is_alone: bool,
) -> Mask {
    if is_alone && offsets.mask == ALL && offsets.shape == Shape::Row {
        let old: [T; LANES] = word(bytes, offsets.of[0] as usize);
        bytes[offsets.of[0] as usize..][..size_of_val(values)]
            .copy_from_slice(bytemuck::bytes_of(values));
        return bool::collect(|lane| old[lane] != values[lane]);
    }
    lanes(offsets.mask).fold(0, |changed, lane| {
        changed | Mask::from(replace(bytes, offsets.of[lane] as usize, values[lane])) << lane
    })
}

/// Carries out a store, and returns the lanes that changed memory.
#[inline(always)]
pub(super) fn store(
    transfer: &Transfer,
    registers: &Registers,
    bytes: &mut [u8],
    offsets: &Offsets,
) -> Mask {
    let (size, bytes, mut changed) = (transfer.ty.bytes(), &mut bytes[offsets.origin..], 0);
    match (&transfer.data[..], size) {
        ([row], 4) if row.bank == Bank::Narrow => {
            return put(bytes, offsets, u32::row(registers, row.index), true);
        }
        ([row], 8) if row.bank == Bank::Wide => {
            return put(bytes, offsets, u64::row(registers, row.index), true);
        }
        ([row], 1) if row.bank == Bank::Narrow => {
            return put(bytes, offsets, &u32::row(registers, row.index).map(|low| low as u8), true);
        }
        _ => {}
    }
    // If several lanes store to one address, each must store its whole vector before the next
    // starts. The lanes of a row do not overlap, so there all lanes can store one element at a
    // time.
    let is_apart = offsets.shape == Shape::Row;
    if is_apart && size == 4 && transfer.data.iter().all(|row| row.bank == Bank::Narrow) {
        for (row, start) in transfer.data.iter().zip((0..).step_by(4)) {
            changed |= put(&mut bytes[start..], offsets, u32::row(registers, row.index), false);
        }
        return changed;
    }
    for lane in lanes(offsets.mask) {
        for (&row, element) in transfer.data.iter().zip(0..) {
            let offset = u64::from(offsets.of[lane] + element * size);
            changed |= Mask::from(write(bytes, offset, size, registers.get(row, lane))) << lane;
        }
    }
    changed
}

/// Carries out an atomic operation one lane at a time, and returns the lanes that changed memory.
#[inline(always)]
pub(super) fn update(
    transfer: &Transfer,
    atomic: &Atomic,
    registers: &mut Registers,
    bytes: &mut [u8],
    offsets: &Offsets,
    global: bool,
) -> Mask {
    vectorised!({
        let (size, mut changed) = (transfer.ty.bytes(), 0);
        let [first, second] = atomic.operands.map(|row| registers.widened(row));
        let mut olds = [0; LANES];
        let (mask, flip) = match atomic.is_reversed {
            true => (offsets.mask.reverse_bits(), LANES - 1),
            false => (offsets.mask, 0),
        };
        for lane in lanes(mask).map(|lane| lane ^ flip) {
            olds[lane] = read(bytes, offsets.at(lane) as u64, size);
            let new = atomic.apply(olds[lane], [first[lane], second[lane]], global);
            changed |= Mask::from(write(bytes, offsets.at(lane) as u64, size, new)) << lane;
        }
        registers.fill(transfer.data[0], offsets.mask, |lane| olds[lane]);
        changed
    })
}
