//! The host's side of a heap, into which a kernel's checked pointers lead.

use cuport_kernel::__private::heap::{ENTRY_BYTES, FREED, OFFSET, OFFSET_BITS, STATE_BYTES};
use cuport_kernel::Ptr;

use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::lent::Lent;
use crate::{Array, ArrayMut, Flat, Gpu};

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
///
/// Its clones share its memory.
#[derive(Debug, Clone)]
pub struct Heap(Buffer);

impl Gpu {
    /// An empty heap of `bytes` bytes. Each allocation takes up to 272 more than it asks for, and one
    /// that a kernel makes is first rounded up to a power of two.
    pub fn heap(&self, bytes: usize) -> Result<Heap> {
        if bytes as u64 > OFFSET {
            return Err(Error::Invalid(format!("a heap has at most {OFFSET} bytes, not {bytes}")));
        }
        self.zeros((bytes + STATE_BYTES as usize).next_multiple_of(8))
            .map(|it| Heap(Buffer::new(it)))
    }
}

impl Heap {
    fn capacity(&self) -> u64 {
        self.0.size() as u64
    }

    /// An array of zeros.
    pub fn zeros<T: Flat>(&mut self, count: usize) -> Result<Ptr<T>> {
        let state = self.0.peek::<u64>(0, 1)?[0];
        let number = (state >> OFFSET_BITS) + 1;
        let start = (state & OFFSET).next_multiple_of(ALIGNMENT);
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
        self.0.write(
            (self.capacity() - ENTRY_BYTES * number) as usize,
            &[STATE_BYTES + start, size],
        )?;
        self.0.write(0, &[number << OFFSET_BITS | end])?;
        Ok(Ptr::from_bits(number << OFFSET_BITS))
    }

    /// A new array with these values.
    pub fn upload<T: Flat>(&mut self, values: &[T]) -> Result<Ptr<T>> {
        let pointer = self.zeros(values.len())?;
        self.write(pointer, values).map(|()| pointer)
    }

    /// Makes the heap larger, if it has no room for another `bytes`. Its pointers stay valid, but its clones
    /// keep the old memory.
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        let state = self.0.peek::<u64>(0, 1)?[0];
        let [front, table] = [STATE_BYTES + (state & OFFSET), ENTRY_BYTES * (state >> OFFSET_BITS)]
            .map(|it| it.min(self.capacity()) as usize);
        let needed = (front + table + 2 * ALIGNMENT as usize).saturating_add(bytes);
        if needed > self.0.size() {
            let larger = self.0.gpu().heap(needed.saturating_add(front))?;
            larger.0.write(0, &self.0.peek::<u8>(0, front)?)?;
            larger.0.write(
                larger.0.size() - table,
                &self.0.peek::<u8>(self.0.size() - table, table)?,
            )?;
            *self = larger;
        }
        Ok(())
    }

    /// All of the allocation that `pointer` leads into.
    #[doc(hidden)]
    pub fn allocation<T>(&self, pointer: Ptr<T>) -> Result<Buffer> {
        let number = pointer.address() >> OFFSET_BITS;
        let entry = self.capacity().checked_sub(ENTRY_BYTES * number).filter(|_| number != 0);
        match entry.map(|at| self.0.peek::<u64>(at as usize, 2)).transpose()?.as_deref() {
            Some(&[start, size @ ..FREED]) => self.0.part((start & OFFSET) as usize, size as usize),
            _ => Err(Error::Invalid("this pointer leads into no allocation of the heap".into())),
        }
    }

    /// Overwrites the elements at `pointer`.
    pub fn write<T: Flat>(&mut self, pointer: Ptr<T>, values: &[T]) -> Result<()> {
        self.allocation(pointer)?.write((pointer.address() & OFFSET) as usize, values)
    }

    /// Copies `count` elements at `pointer` back.
    #[track_caller]
    pub fn download<T: Flat>(&self, pointer: Ptr<T>, count: usize) -> Result<Vec<T>> {
        self.allocation(pointer)?.download((pointer.address() & OFFSET) as usize, count)
    }
}

impl Array<u64> for Heap {
    fn count(&self) -> usize {
        self.0.size() / 8
    }

    fn lend<'a>(&'a self, gpu: &'a Gpu) -> Lent<'a> {
        self.0.lend::<u64>(gpu)
    }
}

impl ArrayMut<u64> for Heap {
    fn lend_mut<'a>(&'a mut self, gpu: &'a Gpu) -> Lent<'a> {
        self.0.lend_mut::<u64>(gpu)
    }
}
