//! The forms in which a copy takes device memory.

use cuport_device::__private::{
    View, copy_on_device, download_with, fill, peek, poke, upload_with,
};
use cuport_device::{ArrayMut, Device, Flat};
use cuport_kernel::Ptr;

use super::memory::locate;
use super::{Result, gpu};

/// These get each piece of a copy, and its offset.
type Take<'a> = &'a mut dyn FnMut(usize, &[u8]);
type Supply<'a> = &'a mut dyn FnMut(usize, &mut [u8]);

fn bytes_at<T>(pointer: Ptr<T>) -> Result<View<u8>> {
    locate(pointer).and_then(|(buffer, offset)| buffer.view(offset))
}

/// Device memory that a copy reads: a `&Device<[T]>`, a `&View<T>` or a checked pointer.
pub trait DeviceSource {
    /// The type of its elements.
    type Element: Flat;

    /// `count` values from the byte `offset` on. With `is_result`, the matrix compares them.
    #[track_caller]
    fn fetch<U: Flat>(&self, offset: usize, count: usize, is_result: bool) -> Result<Vec<U>>;

    /// Hands over its first bytes.
    #[doc(hidden)]
    fn hand_over(&self, bytes: usize, take: Take<'_>) -> Result;

    /// Copies its first bytes within the device. Returns false if they overlap `to`.
    #[doc(hidden)]
    fn copy_to<U: Flat>(&self, to: &mut impl ArrayMut<U>, bytes: usize) -> Result<bool>;
}

/// Device memory that a copy writes: a `&mut Device<[T]>`, a `&View<T>` or a checked pointer.
pub trait DeviceTarget {
    /// Overwrites the bytes from `offset` on.
    fn store(&mut self, offset: usize, bytes: &[u8]) -> Result;

    /// Overwrites its first bytes.
    #[doc(hidden)]
    fn receive(&mut self, bytes: usize, supply: Supply<'_>) -> Result;

    /// Sets its first bytes.
    #[doc(hidden)]
    fn fill(&mut self, byte: u8, bytes: usize) -> Result;

    /// As [`DeviceSource::copy_to`].
    #[doc(hidden)]
    fn copy_from(&mut self, from: &impl DeviceSource, bytes: usize) -> Result<bool>;
}

impl<T: Flat> DeviceSource for &Device<[T]> {
    type Element = T;

    fn fetch<U: Flat>(&self, offset: usize, count: usize, is_result: bool) -> Result<Vec<U>> {
        if is_result { self.download_at(offset, count) } else { peek(self, offset, count) }
    }

    fn copy_to<U: Flat>(&self, to: &mut impl ArrayMut<U>, bytes: usize) -> Result<bool> {
        copy_on_device(&gpu(), to, *self, bytes)
    }

    fn hand_over(&self, bytes: usize, take: Take<'_>) -> Result {
        download_with(&gpu(), *self, bytes, take)
    }
}

impl<T: Flat> DeviceSource for Ptr<T> {
    type Element = T;

    fn fetch<U: Flat>(&self, offset: usize, count: usize, is_result: bool) -> Result<Vec<U>> {
        let (buffer, start) = locate(*self)?;
        if is_result {
            buffer.download(start + offset, count)
        } else {
            buffer.peek(start + offset, count)
        }
    }

    fn copy_to<U: Flat>(&self, to: &mut impl ArrayMut<U>, bytes: usize) -> Result<bool> {
        copy_on_device(&gpu(), to, &bytes_at(*self)?, bytes)
    }

    fn hand_over(&self, bytes: usize, take: Take<'_>) -> Result {
        download_with(&gpu(), &bytes_at(*self)?, bytes, take)
    }
}

impl<T: Flat> DeviceSource for &View<T> {
    type Element = T;

    fn fetch<U: Flat>(&self, offset: usize, count: usize, is_result: bool) -> Result<Vec<U>> {
        if is_result {
            self.buffer().download(offset, count)
        } else {
            self.buffer().peek(offset, count)
        }
    }

    fn copy_to<U: Flat>(&self, to: &mut impl ArrayMut<U>, bytes: usize) -> Result<bool> {
        copy_on_device(&gpu(), to, *self, bytes)
    }

    fn hand_over(&self, bytes: usize, take: Take<'_>) -> Result {
        download_with(&gpu(), *self, bytes, take)
    }
}

impl<T: Flat> DeviceTarget for &View<T> {
    fn store(&mut self, offset: usize, bytes: &[u8]) -> Result {
        self.buffer().write(offset, bytes)
    }

    fn fill(&mut self, byte: u8, bytes: usize) -> Result {
        fill(&gpu(), &mut View::clone(self), byte, bytes)
    }

    fn receive(&mut self, bytes: usize, supply: Supply<'_>) -> Result {
        upload_with(&gpu(), &mut View::clone(self), bytes, supply)
    }

    fn copy_from(&mut self, from: &impl DeviceSource, bytes: usize) -> Result<bool> {
        from.copy_to(&mut View::clone(self), bytes)
    }
}

impl<T: Flat> DeviceTarget for &mut Device<[T]> {
    fn store(&mut self, offset: usize, bytes: &[u8]) -> Result {
        poke(self, offset, bytes)
    }

    fn fill(&mut self, byte: u8, bytes: usize) -> Result {
        fill(&gpu(), *self, byte, bytes)
    }

    fn receive(&mut self, bytes: usize, supply: Supply<'_>) -> Result {
        upload_with(&gpu(), *self, bytes, supply)
    }

    fn copy_from(&mut self, from: &impl DeviceSource, bytes: usize) -> Result<bool> {
        from.copy_to(*self, bytes)
    }
}

impl<T> DeviceTarget for Ptr<T> {
    fn store(&mut self, offset: usize, bytes: &[u8]) -> Result {
        let (buffer, start) = locate(*self)?;
        buffer.write(start + offset, bytes)
    }

    fn fill(&mut self, byte: u8, bytes: usize) -> Result {
        fill(&gpu(), &mut bytes_at(*self)?, byte, bytes)
    }

    fn receive(&mut self, bytes: usize, supply: Supply<'_>) -> Result {
        upload_with(&gpu(), &mut bytes_at(*self)?, bytes, supply)
    }

    fn copy_from(&mut self, from: &impl DeviceSource, bytes: usize) -> Result<bool> {
        from.copy_to(&mut bytes_at(*self)?, bytes)
    }
}
