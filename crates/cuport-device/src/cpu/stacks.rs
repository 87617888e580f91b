//! The stacks of fibers.
#![allow(unsafe_code)] // Maps memory.

use std::sync::{Mutex, PoisonError};
use std::{io, ptr};

use crate::error::{Error, Result};

pub(super) const PAGE: usize = 4096;
/// The stack of a kernel that has no large local variables. Only the pages that are touched take memory.
const STACK_BYTES: usize = 1 << 20;
/// How many copies of its local variables a kernel has room for. A debug build makes several.
const COPIES: usize = 32;
/// The most stacks that a launch uses. Each stack takes two memory mappings, and Linux allows a
/// process 65,530 of them.
pub(super) const MOST_STACKS: usize = 24 << 10;

static SPARE: Mutex<Vec<Stack>> = Mutex::new(Vec::new());

pub(super) struct Stack {
    /// The address of the page at its lower end, which cannot be accessed.
    guard: usize,
    bytes: usize,
}

impl Stack {
    fn new(bytes: usize) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_STACK | libc::MAP_NORESERVE;
        // SAFETY: the mapping is new, and only it is changed.
        unsafe {
            let start = libc::mmap(
                ptr::null_mut(),
                bytes,
                libc::PROT_READ | libc::PROT_WRITE,
                flags,
                -1,
                0,
            );
            let stack = (start != libc::MAP_FAILED)
                .then(|| Self { guard: start.expose_provenance(), bytes });
            stack
                .filter(|_| libc::mprotect(start, PAGE, libc::PROT_NONE) == 0)
                .ok_or_else(io::Error::last_os_error)
        }
    }

    pub(super) fn guard(&self) -> usize {
        self.guard
    }

    /// The address after its last byte.
    pub(super) fn top(&self) -> usize {
        self.guard + self.bytes
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: `new` has mapped these bytes, and a stack is given back only when its fiber has ended.
        unsafe { libc::munmap(ptr::with_exposed_provenance_mut(self.guard), self.bytes) };
    }
}

/// The stacks that one core uses during a launch.
pub(super) struct Stacks {
    free: Vec<Stack>,
    /// How many it has, free or not.
    count: usize,
    bytes: usize,
}

impl Stacks {
    /// Stacks for a kernel whose local variables take `locals` bytes on a GPU.
    pub(super) fn new(locals: usize) -> Self {
        // With an odd number of pages each, the stacks' tops use all sets of the CPU's cache of addresses.
        Self {
            free: Vec::new(),
            count: 0,
            bytes: (STACK_BYTES.max(COPIES * locals).div_ceil(PAGE) | 1) * PAGE,
        }
    }

    #[inline]
    pub(super) fn take(&mut self) -> Result<Stack> {
        self.free.pop().map_or_else(|| self.another(), Ok)
    }

    #[cold]
    fn another(&mut self) -> Result<Stack> {
        self.count += 1;
        self.free.reserve(self.count);
        let spare = SPARE
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .pop_if(|it| it.bytes == self.bytes);
        spare.map_or_else(|| Stack::new(self.bytes), Ok).map_err(|cause| {
            Error::Invalid(format!("there is no room for a thread's stack ({cause}); use smaller blocks, or lower RAYON_NUM_THREADS"))
        })
    }

    /// Whether `take` allocates.
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.free.is_empty()
    }

    #[inline]
    pub(super) fn give_back(&mut self, stack: Stack) {
        self.free.push(stack);
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        if self.bytes == STACK_BYTES + PAGE {
            SPARE.lock().unwrap_or_else(PoisonError::into_inner).append(&mut self.free);
        }
    }
}
