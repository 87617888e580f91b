//! The arrays that a library routine reads and writes. They get the same checks as a kernel's accesses.
//!
//! A *run* is a range of indices of adjacent elements in such an array.

use std::ops::Range;

use cuport_ptx::{Footprint, Operation, Site};
use rustfft::num_complex::Complex64;

use crate::device::{Device, findings, variation};
use crate::error::{Error, Result};
use crate::process;
use crate::streams::WaitTarget;

/// A complex double, which can hold an element of any of the four types exactly.
pub(crate) type Value = Complex64;

/// The type of an array's elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Element {
    pub(crate) is_double: bool,
    pub(crate) is_complex: bool,
}

impl Element {
    pub(crate) const fn new(is_double: bool, is_complex: bool) -> Self {
        Self { is_double, is_complex }
    }

    pub(crate) const fn real(self) -> Self {
        Self::new(self.is_double, false)
    }

    pub(crate) fn size(self) -> u64 {
        4 << (u32::from(self.is_double) + u32::from(self.is_complex))
    }

    pub(crate) fn decode(self, bytes: &[u8]) -> Value {
        let mut parts =
            bytes.chunks(self.real().size() as usize).map(|part| match self.is_double {
                true => bytemuck::pod_read_unaligned(part),
                false => bytemuck::pod_read_unaligned::<f32>(part).into(),
            });
        Value::new(parts.next().unwrap_or(0.0), parts.next().unwrap_or(0.0))
    }

    pub(crate) fn encode(self, value: Value, bytes: &mut [u8]) {
        for (bytes, part) in bytes.chunks_mut(self.real().size() as usize).zip([value.re, value.im])
        {
            match self.is_double {
                true => bytes.copy_from_slice(&part.to_ne_bytes()),
                false => bytes.copy_from_slice(&(part as f32).to_ne_bytes()),
            }
        }
    }
}

/// An array in device memory.
#[derive(Clone, Copy)]
pub(crate) struct Operand {
    /// The parameter's name in the library's manual.
    pub(crate) name: &'static str,
    pub(crate) start: u64,
    pub(crate) element: Element,
}

/// A library call in progress on the device.
pub(crate) struct Routine<'a> {
    pub(crate) device: &'a mut Device,
    site: Site,
    footprint: Footprint,
    /// Whether the call returns a result to the host, which means that the host waits for it.
    pub(crate) host_waits: bool,
}

impl Device {
    /// Does `work` as one launch in `stream`.
    pub(crate) fn routine<T>(
        &mut self,
        stream: u64,
        work: impl FnOnce(&mut Routine<'_>) -> Result<T>,
    ) -> Result<T> {
        let (stream, site) = (self.stream(stream)?, self.here());
        let mut routine =
            Routine { device: self, site, footprint: Footprint::default(), host_waits: false };
        let result = process::with_default_floats(|| work(&mut routine))?;
        let Routine { footprint, host_waits, .. } = routine;
        findings::note_launch();
        self.streams.pass(5);
        self.issue(stream, site, true, footprint);
        if host_waits {
            self.wait(WaitTarget::Stream(stream))?;
        }
        Ok(result)
    }
}

impl Routine<'_> {
    /// Checks an argument. Unless `is_valid`, prints `cause` as a note and fails with `InvalidValue`.
    pub(crate) fn demand(&mut self, is_valid: bool, cause: impl FnOnce() -> String) -> Result {
        if !is_valid {
            let (cause, device) = (cause(), &mut *self.device);
            let text = format!("`{}` did nothing, since {cause}", device.call);
            device.journal.remark(&device.sites, self.site, &text);
            device.cause = Some(cause);
        }
        Error::InvalidValue.unless(is_valid)
    }

    /// Checks that the first `count` elements of `operand` lie in one allocation.
    pub(crate) fn reach(&mut self, operand: Operand, count: u64) -> Result {
        let (Operand { start, element, .. }, device) = (operand, &mut *self.device);
        let size = count.saturating_mul(element.size());
        if size == 0
            || (device.memory.live(start, size).is_some() && start % element.real().size() == 0)
        {
            return Ok(());
        }
        device.report_operand(operand.name, start, size, element.size());
        Err(Error::IllegalAddress)
    }

    /// Returns the addresses of a run, which `reach` must have checked. The access goes into the
    /// footprint if the host or another stream could use that memory.
    fn touch(&mut self, operand: Operand, run: &Range<u64>, operation: Operation) -> Range<u64> {
        let [start, end] =
            [run.start, run.end].map(|index| operand.start + index * operand.element.size());
        let memory = &self.device.memory;
        let is_shared = memory.live(start, 1).is_some_and(|found| found.kind.is_host_visible());
        if is_shared || self.device.streams.are_several() {
            self.footprint.spans.push((operation, start..end));
        }
        start..end
    }

    /// Appends a run of elements to `values`.
    pub(crate) fn load(&mut self, operand: Operand, run: Range<u64>, values: &mut Vec<Value>) {
        let span = self.touch(operand, &run, Operation::Read);
        let Some(found) = self.device.memory.live(span.start, span.end - span.start) else {
            return;
        };
        let offsets = (span.start - found.base) as usize..(span.end - found.base) as usize;
        let elements = found.bytes()[offsets.clone()].chunks(operand.element.size() as usize);
        values.extend(elements.map(|bytes| operand.element.decode(bytes)));
        let mut unwritten = None;
        found.each_unwritten(offsets, &mut |gap| {
            _ = unwritten.get_or_insert(found.base + gap.start as u64)
        });
        if let Some(address) = unwritten {
            let index = (address - operand.start) / operand.element.size();
            self.device.report_unwritten_operand(operand.name, index, address);
        }
    }

    /// Returns the bytes of a run of elements, for the caller to overwrite.
    pub(crate) fn overwrite(&mut self, operand: Operand, run: Range<u64>) -> &mut [u8] {
        let span = self.touch(operand, &run, Operation::Write);
        self.device
            .memory
            .overwrite(span.start, span.end - span.start, self.site)
            .unwrap_or_default()
    }

    /// Fills a run of elements from `values`, taking only as many as it needs.
    pub(crate) fn store(
        &mut self,
        operand: Operand,
        run: Range<u64>,
        values: &mut dyn Iterator<Item = Value>,
    ) {
        let mut values = Vec::from_iter(values.take((run.end - run.start) as usize));
        variation::disturb(&mut values, operand.element);
        let elements = self.overwrite(operand, run).chunks_mut(operand.element.size() as usize);
        elements.zip(values).for_each(|(bytes, value)| operand.element.encode(value, bytes));
    }
}

/// The runs that hold `count` elements which lie `step` apart, from the index `first` on.
pub(super) fn runs(first: u64, count: u64, step: u64) -> impl Iterator<Item = Range<u64>> {
    let (count, length) = if step == 1 { (count.min(1), count) } else { (count, 1) };
    (0..count).map(move |run| first + run * step..first + run * step + length)
}
