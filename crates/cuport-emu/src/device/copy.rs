//! Copies and fills.

use std::ops::Range;

use cuport_ptx::{AllocationKind, Footprint, Memory, Operation, Site};

use super::Device;
use super::findings::{CopyError, Role};
use crate::error::{Error, Result};
use crate::process::Pointer;
use crate::streams::WaitTarget;

/// The values of `cudaMemcpyKind`.
pub(crate) const TO_DEVICE: u32 = 1;
pub(crate) const TO_HOST: u32 = 2;
pub(crate) const ON_DEVICE: u32 = 3;
pub(crate) const ANY: u32 = 4;

/// The bytes that a copy or a fill moves in one microsecond of the emulated clock.
const RATE: u64 = 10_000;
/// The most bytes of pageable memory that a driver may take at once, without waiting for the stream.
const MOST_STAGED: u64 = 64 << 10;

/// One side of a copy: where it starts, and the distances between rows and between planes.
#[derive(Clone, Copy)]
pub(crate) struct Side {
    pub(crate) start: Pointer,
    pub(crate) pitch: u64,
    pub(crate) plane: u64,
}

/// The bytes in a row, the rows in a plane, and the planes.
pub(crate) type Shape = [u64; 3];

impl Side {
    pub(crate) fn rows(start: Pointer, pitch: u64) -> Self {
        Self { start, pitch, plane: 0 }
    }

    fn span(self, [width, height, depth]: Shape) -> u64 {
        self.plane
            .saturating_mul(depth - 1)
            .saturating_add(self.pitch.saturating_mul(height - 1))
            .saturating_add(width)
    }

    fn starts(self, [_, height, depth]: Shape) -> impl Iterator<Item = Pointer> {
        (0..depth).flat_map(move |z| {
            (0..height).map(move |y| self.start.at(z * self.plane + y * self.pitch))
        })
    }
}

/// Whether a copy has ended when its call returns, according to the CUDA manual's section "API
/// synchronization behavior". `kinds` are those of the destination and the source, and `None` means
/// pageable host memory.
fn host_waits(kinds: &[Option<AllocationKind>; 2], is_asynchronous: bool) -> bool {
    let is_hosts = |kind: &Option<AllocationKind>| {
        matches!(kind, None | Some(AllocationKind::Pinned | AllocationKind::Registered))
    };
    match kinds {
        [None, _] => true,
        _ if kinds.iter().all(is_hosts) => true,
        // When the call returns, a pageable source has been copied to the driver's staging buffer, but
        // the data may not have reached the device.
        _ => !is_asynchronous && kinds.iter().flatten().any(AllocationKind::is_host_visible),
    }
}

fn add_span(footprint: &mut Footprint, operation: Operation, span: Range<u64>) {
    match footprint
        .spans
        .iter_mut()
        .rev()
        .take(2)
        .find(|(other, last)| *other == operation && last.end == span.start)
    {
        Some((_, last)) => last.end = span.end,
        None => footprint.spans.push((operation, span)),
    }
}

impl Device {
    pub(crate) fn copy(&mut self, to: Pointer, from: Pointer, size: u64, direction: u32) -> Result {
        self.copy_shape(Side::rows(to, size), Side::rows(from, size), [size, 1, 1], direction)
    }

    pub(crate) fn copy_shape(
        &mut self,
        to: Side,
        from: Side,
        shape: Shape,
        direction: u32,
    ) -> Result {
        self.flush()?;
        if direction > ANY {
            return Err(
                self.report_bad_copy(CopyError::Direction(direction), Error::InvalidDirection)
            );
        } else if shape.contains(&0) {
            return Ok(());
        }
        let other = |side: Side| Memory::ADDRESSES.contains(&side.start.address());
        let is_named = matches!(direction, TO_DEVICE | ON_DEVICE);
        let to_device = self.check_side(to, shape, Role::Destination, is_named, other(from))?;
        let is_named = matches!(direction, TO_HOST | ON_DEVICE);
        let from_device = self.check_side(from, shape, Role::Source, is_named, other(to))?;

        let (site, width, mut footprint) = (self.here(), shape[0], Footprint::default());
        let kinds = [to, from]
            .map(|side| self.memory.live(side.start.address(), 1).map(|found| found.kind.clone()));
        if kinds[1].is_none()
            && self.asynchronous.is_none()
            && shape.iter().product::<u64>() > MOST_STAGED
        {
            let stream = self.stream(0)?;
            self.wait(WaitTarget::Stream(stream))?;
        }
        let [notes_writes, notes_reads] =
            kinds.each_ref().map(|kind| self.is_tracked(kind.as_ref()));
        for (to, from) in to.starts(shape).zip(from.starts(shape)) {
            let new =
                || self.memory.read(from.address(), width).unwrap_or_else(|| from.bytes(width));
            if notes_writes && !self.holds(to, width, |old| old == new()) {
                add_span(&mut footprint, Operation::Write, to.address()..to.address() + width);
            }
            if notes_reads {
                add_span(&mut footprint, Operation::Read, from.address()..from.address() + width);
            }
            if !self.memory.ignores_nans
                && kinds[0].as_ref().is_none_or(AllocationKind::is_host_visible)
            {
                self.report_nan(self.memory.nan_in(from.address(), width));
            }
            let done = match (to_device, from_device) {
                (true, true) => self.memory.copy(to.address(), from.address(), width, site),
                (true, false) => self
                    .memory
                    .overwrite(to.address(), width, site)
                    .map(|bytes| bytes.copy_from_slice(from.bytes(width))),
                (false, true) => {
                    self.note_gaps([to, from].map(Pointer::address), width, site);
                    self.memory.read(from.address(), width).map(|bytes| to.fill(bytes))
                }
                (false, false) => {
                    to.fill(from.bytes(width));
                    Some(())
                }
            };
            done.ok_or(Error::InvalidValue)?;
        }
        self.finish(site, shape, footprint, host_waits(&kinds, self.asynchronous.is_some()))
    }

    /// Whether a copy's accesses to memory of this kind have to be tracked, because another stream or
    /// the host could use the memory while the copy runs.
    fn is_tracked(&self, kind: Option<&AllocationKind>) -> bool {
        kind.is_some_and(|kind| {
            self.streams.are_several() || (kind.is_host_visible() && self.asynchronous.is_some())
        })
    }

    /// Whether `row` already holds the bytes that are about to be written, as judged by `is_new`. Such
    /// a write changes nothing, so it cannot race with anything.
    fn holds(&self, row: Pointer, width: u64, is_new: impl FnOnce(&[u8]) -> bool) -> bool {
        let is_written =
            self.memory.live(row.address(), width).is_some_and(|found| !found.is_untouched());
        is_written && self.memory.read(row.address(), width).is_some_and(is_new)
    }

    /// Enters a copy or a fill, whose bytes have already been moved, as pending work in its stream.
    fn finish(
        &mut self,
        site: Site,
        shape: Shape,
        footprint: Footprint,
        host_waits: bool,
    ) -> Result {
        let stream = self.stream(self.asynchronous.unwrap_or(0))?;
        self.streams.pass(1 + shape.iter().product::<u64>() / RATE);
        self.issue(stream, site, false, footprint);
        if host_waits { self.wait(WaitTarget::Stream(stream)) } else { Ok(()) }
    }

    /// Checks the source or the destination of a copy, and returns whether it is in memory that the
    /// emulator allocated. As on a GPU, device memory is accepted where the direction says "host", but
    /// ordinary host memory is not accepted where it says "device".
    fn check_side(
        &mut self,
        side: Side,
        shape: Shape,
        role: Role,
        on_device: bool,
        other_on_device: bool,
    ) -> Result<bool> {
        let (address, size) = (side.start.address(), side.span(shape));
        let misfit = if side.pitch < shape[0] {
            return Err(self.report_bad_copy(
                CopyError::Pitch { role, pitch: side.pitch, width: shape[0] },
                Error::InvalidPitch,
            ));
        } else if let Some(found) = self.memory.live(address, size) {
            return Ok(found.kind != AllocationKind::Registered);
        } else if address == 0 {
            CopyError::Null(role)
        } else if Memory::ADDRESSES.contains(&address) {
            CopyError::Outside { role, address, size }
        } else if on_device {
            CopyError::OnHost { role, address, swapped: other_on_device }
        } else if let Some((storage, buffer)) =
            self.buffers.at(address).filter(|(_, found)| size > found.start + found.size - address)
        {
            CopyError::SmallBuffer { role, address, size, storage, buffer }
        } else {
            return Ok(false);
        };
        Err(self.report_bad_copy(misfit, Error::InvalidValue))
    }

    /// Checks a host buffer that a library routine is to fill, and returns its bytes.
    pub(crate) fn host_buffer<'a>(&mut self, to: Pointer, size: u64) -> Result<&'a mut [u8]> {
        if size > 0 {
            self.check_side(Side::rows(to, size), [size, 1, 1], Role::Destination, false, false)?;
            self.reachable(to, size)?;
        }
        Ok(to.bytes_mut(size))
    }

    /// Repeats `pattern` over each row.
    pub(crate) fn fill(&mut self, to: Side, shape: Shape, pattern: &[u8]) -> Result {
        if shape.contains(&0) {
            return Ok(());
        }
        self.check_side(to, shape, Role::Destination, true, false)?;
        let (site, mut footprint) = (self.here(), Footprint::default());
        let kind = self.memory.live(to.start.address(), 1).map(|found| found.kind.clone());
        for row in to.starts(shape) {
            let is_filled =
                |old: &[u8]| old.chunks(pattern.len()).all(|element| element == pattern);
            if self.is_tracked(kind.as_ref()) && !self.holds(row, shape[0], is_filled) {
                add_span(&mut footprint, Operation::Write, row.address()..row.address() + shape[0]);
            }
            let bytes =
                self.memory.overwrite(row.address(), shape[0], site).ok_or(Error::InvalidValue)?;
            match pattern {
                &[byte] => bytes.fill(byte),
                _ => bytes
                    .chunks_exact_mut(pattern.len())
                    .for_each(|element| element.copy_from_slice(pattern)),
            }
        }
        let host_waits =
            self.asynchronous.is_none() && kind.is_some_and(|kind| kind.is_host_visible());
        self.finish(site, shape, footprint, host_waits)
    }

    pub(crate) fn fill_row(&mut self, to: Pointer, count: u64, pattern: &[u8]) -> Result {
        let size = count.saturating_mul(pattern.len() as u64);
        self.fill(Side::rows(to, size), [size, 1, 1], pattern)
    }

    /// The device address for `cudaMemcpyToSymbol` or `cudaMemcpyFromSymbol`. `usual` is the direction
    /// that the call's name implies.
    pub(crate) fn symbol_side(
        &mut self,
        symbol: u64,
        offset: u64,
        direction: u32,
        usual: u32,
    ) -> Result<Pointer> {
        let (address, _) = self.symbol(symbol)?;
        if ![usual, ON_DEVICE, ANY].contains(&direction) {
            return Err(self.report_bad_copy(
                CopyError::SymbolDirection { to_symbol: usual == TO_DEVICE },
                Error::InvalidDirection,
            ));
        }
        Ok(Pointer::on_device(address.wrapping_add(offset)))
    }
}
