//! Device memory with several owners and no type, as the checked pointers of a drafted program need it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::marker::PhantomData;
use std::rc::Rc;

use crate::device::{peek, within};
use crate::error::{Error, Result};
use crate::lent::Lent;
use crate::transfer::recording::Source;
use crate::{Array, ArrayMut, Device, Flat, Gpu};

type Recalled = HashMap<[usize; 2], Vec<u8>>;

/// A range of an allocation. It cannot leave its thread.
#[derive(Debug, Clone)]
pub struct Buffer {
    memory: Rc<Device<[u8]>>,
    /// The bytes that `recall` has read since the allocation last changed, by their offset and their number.
    recalled: Rc<RefCell<Recalled>>,
    start: usize,
    size: usize,
}

/// A buffer as an array. A launch checks that it overlaps no argument that it must not.
#[derive(Debug, Clone)]
pub struct View<T>(Buffer, PhantomData<T>);

#[allow(missing_docs)]
impl Buffer {
    pub fn new(memory: Device<[u8]>) -> Self {
        Self { start: 0, size: memory.len(), memory: memory.into(), recalled: Rc::default() }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub(crate) fn gpu(&self) -> &Gpu {
        &self.memory.gpu
    }

    pub(crate) fn part(&self, offset: usize, size: usize) -> Result<Self> {
        within::<u8>(self.size, offset, size).map(|()| Self {
            start: self.start + offset,
            size,
            ..self.clone()
        })
    }

    pub fn write<T: Flat>(&self, offset: usize, values: &[T]) -> Result<()> {
        within::<T>(self.size, offset, values.len())?;
        self.recalled.borrow_mut().clear();
        self.memory.write_shared(self.start + offset, values)
    }

    /// Copies values back without recording them.
    pub fn peek<T: Flat>(&self, offset: usize, count: usize) -> Result<Vec<T>> {
        within::<T>(self.size, offset, count)?;
        peek(&*self.memory, self.start + offset, count)
    }

    /// As `peek`, but the device is asked only if the allocation may have changed.
    pub fn recall(&self, offset: usize, count: usize) -> Result<Vec<u8>> {
        let (key, mut recalled) = ([self.start + offset, count], self.recalled.borrow_mut());
        within::<u8>(self.size, offset, count)?;
        let bytes = recalled.remove(&key).map_or_else(|| self.peek(offset, count), Ok)?;
        Ok(recalled.entry(key).or_insert(bytes).clone())
    }

    #[track_caller]
    pub fn download<T: Flat>(&self, offset: usize, count: usize) -> Result<Vec<T>> {
        within::<T>(self.size, offset, count)?;
        // The allocations in a heap count as arrays of their own.
        let source = Source::download(self.memory.number + ((self.start as u64) << 24)).at(offset);
        self.memory.read(self.start + offset, count, Some(source))
    }

    /// The elements from the byte `offset` on.
    pub fn view<T: Flat>(&self, offset: usize) -> Result<View<T>> {
        if !(self.start + offset).is_multiple_of(align_of::<T>()) {
            return Err(Error::Invalid(format!(
                "the offset {offset} is not aligned for `{}`",
                std::any::type_name::<T>()
            )));
        }
        let offset = if offset < self.size { offset } else { self.size };
        self.part(offset, self.size - offset).map(|it| View(it, PhantomData))
    }

    pub(crate) fn lend_mut<'a, T>(&'a self, gpu: &'a Gpu) -> Lent<'a> {
        self.recalled.borrow_mut().clear();
        self.lend::<T>(gpu)
    }

    pub(crate) fn lend<'a, T>(&'a self, gpu: &'a Gpu) -> Lent<'a> {
        let lent = self.memory.lend(gpu);
        Lent {
            address: lent.address + self.start as u64,
            count: self.size / size_of::<T>().max(1),
            ..lent
        }
    }
}

#[allow(missing_docs)]
impl<T: Flat> View<T> {
    /// No more than the first `count` elements.
    #[must_use]
    pub fn first(self, count: usize) -> Self {
        Self(
            Buffer { size: self.0.size.min(count.saturating_mul(size_of::<T>())), ..self.0 },
            PhantomData,
        )
    }

    pub fn buffer(&self) -> &Buffer {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.size == 0
    }

    pub fn peek(&self) -> Result<Vec<T>> {
        self.0.peek(0, self.count())
    }
}

impl<T: Flat> Array<T> for View<T> {
    fn count(&self) -> usize {
        self.0.size / size_of::<T>().max(1)
    }

    fn lend<'a>(&'a self, gpu: &'a Gpu) -> Lent<'a> {
        self.0.lend::<T>(gpu)
    }
}

impl<T: Flat> ArrayMut<T> for View<T> {
    fn lend_mut<'a>(&'a mut self, gpu: &'a Gpu) -> Lent<'a> {
        self.0.lend_mut::<T>(gpu)
    }
}
