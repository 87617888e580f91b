//! The host's side of a heap, into which a kernel's checked pointers lead.

use cuport_kernel::__private::heap::{ENTRY_BYTES, FREED, OFFSET, OFFSET_BITS, STATE_BYTES};
use cuport_kernel::Ptr;

use crate::array::Lent;
use crate::error::{Error, Result};
use crate::{Array, ArrayMut, Device, Flat, Gpu};

/// As those of `cudaMalloc` are.
const ALIGNMENT: u64 = 256;

/// Device memory of a fixed size, whose allocations are reached through [`Ptr`]s. Those may lie in
/// any data, and a kernel may change them. Pass it by `&mut` for a kernel's parameter `heap: Heap<'_>`.
///
/// ```
/// # fn main() -> Result<(), cuport_device::Error> {
/// let mut heap = cuport_device::Gpu::cpu().heap(1 << 20)?;
/// let row = heap.upload(&[1.0_f32, 2.0, 3.0])?;
/// let table = heap.upload(&[row, row + 2])?;
/// assert_eq!(heap.download(heap.download(table, 2)?[1], 1)?, [3.0]);
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Heap(Device<[u64]>);

impl Gpu {
    /// An empty heap of `bytes` bytes. Each allocation takes up to 272 more than it asks for, and one
    /// that a kernel makes is first rounded up to a power of two.
    pub fn heap(&self, bytes: usize) -> Result<Heap> {
        if bytes as u64 > OFFSET {
            return Err(Error::Invalid(format!("a heap has at most {OFFSET} bytes, not {bytes}")));
        }
        self.zeros((bytes + STATE_BYTES as usize).div_ceil(8)).map(Heap)
    }
}

impl Heap {
    fn capacity(&self) -> u64 {
        8 * self.0.len() as u64
    }

    /// An array of zeros.
    pub fn zeros<T: Flat>(&mut self, count: usize) -> Result<Ptr<T>> {
        let state = self.0.read::<u64>(0, 1, None)?[0];
        let (number, start) =
            ((state >> OFFSET_BITS) + 1, (state & OFFSET).next_multiple_of(ALIGNMENT));
        let size = (count as u64).saturating_mul(size_of::<T>() as u64).min(OFFSET);
        let end = start + size.next_multiple_of(16);
        if STATE_BYTES + end + ENTRY_BYTES * number > self.capacity()
            || number >> (64 - OFFSET_BITS) != 0
        {
            return Err(Error::Invalid(format!(
                "a heap of {} bytes has no room for another {size}; make it larger",
                self.capacity() - STATE_BYTES
            )));
        }
        self.0.write_at(
            (self.capacity() - ENTRY_BYTES * number) as usize,
            &[STATE_BYTES + start, size],
        )?;
        self.0.write_at(0, &[number << OFFSET_BITS | end])?;
        Ok(Ptr::from_bits(number << OFFSET_BITS))
    }

    /// A new array with these values.
    pub fn upload<T: Flat>(&mut self, values: &[T]) -> Result<Ptr<T>> {
        let pointer = self.zeros(values.len())?;
        self.write(pointer, values).map(|()| pointer)
    }

    /// Where `count` elements at `pointer` start in the heap, in bytes.
    fn locate<T>(&self, pointer: Ptr<T>, count: usize) -> Result<usize> {
        let (number, offset) = (pointer.address() >> OFFSET_BITS, pointer.address() & OFFSET);
        let entry = self.capacity().checked_sub(ENTRY_BYTES * number).filter(|_| number != 0);
        let entry = entry.map(|at| self.0.read::<u64>(at as usize, 2, None)).transpose()?;
        let end = (count as u64).saturating_mul(size_of::<T>() as u64).saturating_add(offset);
        match entry.as_deref() {
            Some(&[start, size @ ..FREED])
                if end <= size && (start & OFFSET) + size <= self.capacity() =>
            {
                Ok(((start & OFFSET) + offset) as usize)
            }
            _ => Err(Error::Invalid(format!(
                "{count} elements at this pointer do not lie within one allocation of the heap"
            ))),
        }
    }

    /// Overwrites the elements at `pointer`.
    pub fn write<T: Flat>(&mut self, pointer: Ptr<T>, values: &[T]) -> Result<()> {
        self.0.write_at(self.locate(pointer, values.len())?, values)
    }

    /// Copies `count` elements at `pointer` back.
    #[track_caller]
    pub fn download<T: Flat>(&self, pointer: Ptr<T>, count: usize) -> Result<Vec<T>> {
        let source = crate::recording::Source::download(pointer.address());
        self.0.read(self.locate(pointer, count)?, count, Some(source))
    }
}

impl Array<u64> for Heap {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn lend<'a>(&'a self, gpu: &'a Gpu) -> Lent<'a> {
        self.0.lend(gpu)
    }
}

impl ArrayMut<u64> for Heap {
    fn lend_mut<'a>(&'a mut self, gpu: &'a Gpu) -> Lent<'a> {
        self.0.lend_mut(gpu)
    }
}
