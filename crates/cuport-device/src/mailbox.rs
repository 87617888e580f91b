//! A piece of pinned host memory, in which the first thread on a GPU to panic leaves its report.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use cudarc::driver::{CudaStream, result, sys};
use cuport_kernel::__private::kernel;

use crate::compiled::Compiled;
use crate::error::{Panic, Result};
use crate::printing;

pub(crate) struct Mailbox {
    stream: Arc<CudaStream>,
    /// The address of the `kernel::Mailbox` in pinned memory.
    address: usize,
}

pub(crate) struct Report {
    /// The `sender` in the state of the kernel that has panicked.
    pub(crate) sender: usize,
    message: String,
    file: String,
    line: u32,
    block: [u32; 3],
    thread: [u32; 3],
}

impl Report {
    pub(crate) fn of(self, kernel: &Compiled) -> Panic {
        let Self { message, line, block, thread, .. } = self;
        let (kernel, file) = (kernel.name, kernel.spelt_as_on_host(&self.file));
        Panic { kernel, message, file, line, block, thread, queued_at: None, gpu_is_usable: true }
    }
}

impl Mailbox {
    pub(crate) fn new(stream: &Arc<CudaStream>) -> Result<Self> {
        let address = allocate_mapped(stream, size_of::<kernel::Mailbox>())?;
        Ok(Self { stream: stream.clone(), address })
    }

    pub(crate) fn address(&self) -> u64 {
        self.address as u64
    }

    fn flag(&self) -> &AtomicU32 {
        // SAFETY: the field lasts as long as `self`, and a kernel writes it in one access.
        unsafe { AtomicU32::from_ptr(&raw mut (*(self.address as *mut kernel::Mailbox)).is_full) }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.flag().load(Ordering::Acquire) != 0
    }

    /// Empties the mailbox.
    ///
    /// # Safety
    ///
    /// No kernel that knows its address is running.
    pub(crate) unsafe fn take(&self) -> Option<Report> {
        if self.flag().swap(0, Ordering::Acquire) == 0 {
            return None;
        }
        // SAFETY: the caller's promise, and any bytes are a `Mailbox`.
        let report = unsafe { &mut *(self.address as *mut kernel::Mailbox) };
        let text =
            |room: &[u8], bytes: u64| printing::rendered(&room[..room.len().min(bytes as usize)]);
        let [has_numbers, numbers @ ..] = std::mem::take(&mut report.numbers);
        let mut message = text(&report.message, report.message_bytes);
        for number in numbers.into_iter().filter(|_| has_numbers != 0) {
            message = message.replacen("{}", &number.to_string(), 1);
        }
        let (sender, file) = (report.sender as usize, text(&report.file, report.file_bytes));
        Some(Report {
            sender,
            message,
            file,
            line: report.line,
            block: report.block,
            thread: report.thread,
        })
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        // SAFETY: `new` allocated the mailbox, and the queue that owns it has waited for its kernels.
        unsafe { free_mapped(&self.stream, self.address) };
    }
}

/// Allocates zeroed, pinned host memory that kernels reach at the same address as the host.
pub(crate) fn allocate_mapped(stream: &CudaStream, bytes: usize) -> Result<usize> {
    stream.context().bind_to_thread()?;
    // SAFETY: the memory is zeroed before anything reads it.
    unsafe {
        let start = result::malloc_host(bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
        start.cast::<u8>().write_bytes(0, bytes);
        Ok(start as usize)
    }
}

/// # Safety
///
/// `address` is from [`allocate_mapped`], and nothing uses it any more.
pub(crate) unsafe fn free_mapped(stream: &CudaStream, address: usize) {
    let _ = stream.context().bind_to_thread();
    // SAFETY: the caller's promise.
    let _ = unsafe { result::free_host(address as *mut _) };
}
