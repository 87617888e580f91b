//! The device's memory that checked pointers lead into. Each allocation is a buffer of its own, unless a
//! kernel follows pointers: then all lie in one heap.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{Deref, DerefMut};

pub use cuport_device::__private::View;
use cuport_device::__private::{Buffer, peek};
use cuport_device::{Flat, Heap};
use cuport_kernel::__private::heap::{OFFSET, OFFSET_BITS};
use cuport_kernel::Ptr;

use super::{Device, DeviceTarget, Error, Result, gpu};
use crate::c::caller::Address;
use crate::c::memory::is_own;
use crate::c::{Source, Static, values_of};

/// The first buffer's number. A lower one would look like an address of a library's caller.
const FIRST: usize = 1 << (48 - OFFSET_BITS);

/// What a heap keeps free for the kernels' own `malloc`. It is twice CUDA's limit, since sizes are rounded up.
const RESERVE: usize = 16 << 20;

#[derive(Default)]
struct Table {
    buffers: Vec<Option<Buffer>>,
    heap: Option<Heap>,
    /// The freed pointers, by their size if they are in the heap.
    freed: HashMap<usize, Vec<Ptr<u8>>>,
    /// The device's copy of each variable, by the address of its first value on the host.
    symbols: HashMap<u64, Ptr<u8>>,
}

thread_local!(static TABLE: RefCell<Table> = RefCell::default());

/// Makes all later allocations lie in one heap, as kernels need that take a `Heap`.
pub fn use_heap() -> Result {
    let heap = gpu().heap(RESERVE)?;
    TABLE.with_borrow_mut(|table| table.heap = Some(heap));
    Ok(())
}

/// The argument for a kernel's `Heap`.
pub fn heap() -> Result<Heap> {
    TABLE
        .with_borrow(|table| table.heap.clone())
        .ok_or(Error::Invalid("call `cuda::use_heap` at the program's start".into()))
}

/// `cudaMalloc` for an array that has an owner.
pub fn zeros<T: Flat>(count: usize) -> Result<Device<[T]>> {
    gpu().zeros(count)
}

/// An array that has an owner, and into which checked pointers lead too. It is freed at the end of its scope.
#[derive(Debug)]
pub struct Array<T>(Ptr<T>);

impl<T> Array<T> {
    /// An array of zeros.
    pub fn new(count: usize) -> Result<Self> {
        Ok(Self(malloc(count.saturating_mul(size_of::<T>()) as u64)?.cast()))
    }

    /// The address of its first element.
    pub fn ptr(&self) -> Ptr<T> {
        self.0
    }
}

impl<T> Drop for Array<T> {
    fn drop(&mut self) {
        // This fails only if the program has freed it through another pointer.
        _ = free(self.0);
    }
}

/// A global or `static` pointer that only ever holds an allocation of its own.
#[derive(Debug)]
pub struct StaticArray<T>(Static<Ptr<T>>);

impl<T: Flat> StaticArray<T> {
    /// One that has no allocation yet.
    pub const fn null() -> Self {
        Self(Static::zeroed())
    }

    /// Gives it `count` zeros. As in C, its last allocation is not freed.
    pub fn allocate(&self, count: usize) -> Result {
        malloc(count.saturating_mul(size_of::<T>()) as u64).map(|it| self.0.set(it.cast()))
    }

    /// `cudaFree`.
    pub fn free(&self) -> Result {
        free(self.ptr())
    }

    /// Makes it null.
    pub fn clear(&self) {
        self.0.set(Ptr::NULL);
    }

    /// The address of its first element.
    pub fn ptr(&self) -> Ptr<T> {
        self.0.get()
    }
}

/// Whether the pointer leads into the port's memory on the host, or into that of a library's caller.
pub(crate) fn is_on_host<T>(pointer: Ptr<T>) -> bool {
    is_own(pointer) || (Address::of(pointer).is_some() && locate(pointer).is_err())
}

/// `cudaMalloc` for a checked pointer.
pub fn malloc(bytes: u64) -> Result<Ptr<u8>> {
    let bytes = bytes as usize;
    TABLE.with_borrow_mut(|Table { buffers, heap, freed, .. }| {
        let reused = freed.get_mut(&if heap.is_some() { bytes } else { 0 }).and_then(Vec::pop);
        match (heap, reused) {
            _ if bytes == 0 => Ok(Ptr::NULL),
            (Some(heap), Some(pointer)) => heap.write(pointer, &vec![0; bytes]).map(|()| pointer),
            (Some(heap), None) => {
                heap.reserve(bytes.saturating_add(RESERVE)).and_then(|()| heap.zeros(bytes))
            }
            (None, _) => {
                let number = reused
                    .map_or(buffers.len().max(FIRST), |it| (it.address() >> OFFSET_BITS) as usize);
                buffers.resize(buffers.len().max(number + 1), None);
                buffers[number] = Some(Buffer::new(gpu().zeros(bytes)?));
                Ok(Ptr::from_bits((number as u64) << OFFSET_BITS))
            }
        }
    })
}

/// `cudaMallocPitch` gives rows this far apart.
pub fn pitch(width: u64) -> u64 {
    width.next_multiple_of(512)
}

/// The allocation that `pointer` leads into, and the offset in that.
pub(super) fn locate<T>(pointer: Ptr<T>) -> Result<(Buffer, usize)> {
    let number = (pointer.address() >> OFFSET_BITS) as usize;
    let offset = (pointer.address() & OFFSET) as usize;
    let found = TABLE.with_borrow(|table| match &table.heap {
        Some(heap) => heap.allocation(pointer).ok(),
        None => table.buffers.get(number).cloned().flatten(),
    });
    let cause =
        if is_own(pointer) { "leads into the host's memory" } else { "is null or has been freed" };
    found
        .map(|it| (it, offset))
        .ok_or_else(|| Error::Invalid(format!("a pointer that should be the device's {cause}")))
}

/// `cudaFree` for a checked pointer.
pub fn free<T>(pointer: Ptr<T>) -> Result {
    if !pointer.is_null() {
        let (buffer, 0) = locate(pointer)? else {
            return Err(Error::Invalid("`cudaFree` needs the start of an allocation".into()));
        };
        TABLE.with_borrow_mut(|table| {
            table.buffers.get_mut((pointer.address() >> OFFSET_BITS) as usize).map(Option::take);
            table
                .freed
                .entry(if table.heap.is_some() { buffer.size() } else { 0 })
                .or_default()
                .push(pointer.cast());
        });
    }
    Ok(())
}

/// The address of a `__device__` or `__constant__` variable, given that of its first value on the host.
pub fn symbol<T>(variable: Ptr<T>) -> Result<Ptr<u8>> {
    let start = Ptr::<u8>::from_bits(variable.address() & !OFFSET);
    let offset = variable.address() & OFFSET;
    if let Some(known) = TABLE.with_borrow(|table| table.symbols.get(&start.address()).copied()) {
        return Ok(known + offset);
    }
    let pointer = malloc(start.size() as u64)?;
    TABLE.with_borrow_mut(|table| table.symbols.insert(start.address(), pointer));
    super::to_device(pointer, start, start.size() as u64).map(|()| pointer + offset)
}

/// The value at `pointer`, for a kernel that takes a device variable by value.
pub fn load<T: Flat>(pointer: Ptr<u8>) -> Result<T> {
    let (buffer, offset) = locate(pointer)?;
    Ok(values_of(&&buffer.recall(offset, size_of::<T>())?[..], 1)[0])
}

/// The elements from `pointer` to the end of its allocation, as a kernel's argument. A pointer that is null
/// or leads nowhere gives none, since a kernel need not use it.
pub fn view<T: Flat, P>(pointer: Ptr<P>) -> Result<View<T>> {
    let (buffer, offset) =
        locate(pointer).or_else(|_| gpu().zeros(0).map(|it| (Buffer::new(it), 0)))?;
    buffer.view(offset)
}

/// As [`view`], for all of the allocation. [`index`] is the place of `pointer` in that.
pub fn whole<T: Flat, P>(pointer: Ptr<P>) -> Result<View<T>> {
    view(pointer - index(pointer))
}

/// How many elements lie before `pointer` in its allocation.
pub fn index<T>(pointer: Ptr<T>) -> isize {
    (pointer.address() & OFFSET) as isize / size_of::<T>() as isize
}

/// A copy of [`view`], for a kernel that only reads it, and may write the heap in which it lies.
pub fn snapshot<T: Flat>(view: View<T>) -> Result<Device<[T]>> {
    gpu().upload_slice(&view.peek()?)
}

/// A device variable, as a kernel takes one by reference. What the kernel has written is copied back at the end.
#[derive(Debug)]
pub struct Single<T: Flat>(Device<T>, Ptr<u8>);

/// The variable at `pointer`.
pub fn single<T: Flat>(pointer: Ptr<u8>) -> Result<Single<T>> {
    Ok(Single(gpu().upload(&load::<T>(pointer)?)?, pointer))
}

impl<T: Flat> Deref for Single<T> {
    type Target = Device<T>;

    fn deref(&self) -> &Device<T> {
        &self.0
    }
}

impl<T: Flat> DerefMut for Single<T> {
    fn deref_mut(&mut self) -> &mut Device<T> {
        &mut self.0
    }
}

impl<T: Flat> Drop for Single<T> {
    fn drop(&mut self) {
        // This fails only after the launch has failed, which has reported that.
        _ = peek::<T, u8>(&self.0, 0, size_of::<T>()).and_then(|bytes| self.1.store(0, &bytes));
    }
}
