//! Pointers that the program passes in.

use std::ffi::CStr;
use std::marker::PhantomData;

use bytemuck::NoUninit;
use cuport_ptx::Memory;

use super::structs::FromC;

/// A pointer that was passed to a CUDA call, or was read through such a pointer.
///
/// Rust code cannot create a `Pointer` into host memory. Such a pointer comes in through an exported
/// function, and those are `unsafe`: as with the real libraries, the caller vouches that the pointer is
/// valid for what the call does with it. That justifies each `unsafe` block in this file.
/// `Device::reachable` checks that a pointer is neither null nor an address that only the device can
/// reach.
#[repr(transparent)]
pub(crate) struct Pointer<T = u8>(u64, PhantomData<T>);

impl<T> Clone for Pointer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Pointer<T> {}

impl<T> Pointer<T> {
    pub(crate) fn address(self) -> u64 {
        self.0
    }

    pub(crate) fn is_null(self) -> bool {
        self.0 == 0
    }

    /// The pointer `count` elements further on.
    pub(crate) fn at(self, count: u64) -> Self {
        Self(self.0.wrapping_add(count.wrapping_mul(size_of::<T>() as u64)), PhantomData)
    }

    /// Gives a `void *` the type that its call or its first bytes say it has.
    pub(crate) fn cast<U>(self) -> Pointer<U> {
        Pointer(self.0, PhantomData)
    }

    pub(crate) fn read(self) -> T
    where
        T: FromC,
    {
        // SAFETY: see the type.
        unsafe { (self.0 as *const T).read_unaligned() }
    }

    pub(crate) fn write(self, value: T)
    where
        T: NoUninit,
    {
        // SAFETY: see the type.
        unsafe { (self.0 as *mut T).write_unaligned(value) }
    }
}

impl Pointer {
    /// Wraps a device address that the emulator has handed out. Any other address becomes null, so that
    /// it is never dereferenced as host memory.
    pub(crate) fn on_device(address: u64) -> Self {
        Self(if Memory::ADDRESSES.contains(&address) { address } else { 0 }, PhantomData)
    }

    pub(crate) fn bytes<'a>(self, length: u64) -> &'a [u8] {
        if length == 0 {
            &[]
        } else {
            // SAFETY: see the type.
            unsafe { std::slice::from_raw_parts(self.0 as *const u8, length as usize) }
        }
    }

    pub(crate) fn bytes_mut<'a>(self, length: u64) -> &'a mut [u8] {
        if length == 0 {
            &mut []
        } else {
            // SAFETY: see the type.
            unsafe { std::slice::from_raw_parts_mut(self.0 as *mut u8, length as usize) }
        }
    }

    pub(crate) fn fill(self, bytes: &[u8]) {
        // SAFETY: see the type. The two may overlap.
        unsafe { std::ptr::copy(bytes.as_ptr(), self.0 as *mut u8, bytes.len()) }
    }

    pub(crate) fn text(self) -> String {
        if self.is_null() {
            String::new()
        } else {
            // SAFETY: see the type.
            unsafe { CStr::from_ptr(self.0 as *const _) }.to_string_lossy().into_owned()
        }
    }
}
