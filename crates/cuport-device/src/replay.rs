//! Serves `cuport replay`, which runs a kernel on the CPU back end with its original's input.
//!
//! Only a library that `cuport replay` has built calls this module, when that library is loaded. A
//! request is a file of little-endian words: the grid, the block, the bytes of shared memory and the
//! size of the memory. The memory follows, and then each argument: a value's bytes, or the offset
//! and the length of a slice. The memory is overwritten with what the kernel leaves.
#![allow(unsafe_code)]

use std::path::PathBuf;
use std::{env, fs, process, ptr, slice};

use cuport_kernel::{Plain, Stored};

use crate::compiled::Compiled;
use crate::host_memory::{HostMemory, copy};
use crate::{Grid, cpu};

const HEADER_WORDS: usize = 8;
/// The exit status after a kernel has run to its end.
const SERVED: i32 = 85;

/// A launch that `cuport replay` asks for.
pub struct Request {
    path: PathBuf,
    bytes: Vec<u8>,
    /// Where the next argument starts in `bytes`.
    next: usize,
    grid: Grid,
    memory: HostMemory,
}

fn give_up(cause: impl std::fmt::Display) -> ! {
    eprintln!("{}", cause.to_string().replace('\n', " "));
    process::exit(86)
}

impl Request {
    /// The request, if it is for the kernel with this fingerprint.
    pub fn of(fingerprint: u64) -> Option<Self> {
        (env::var("CUPORT_REPLAY_KERNEL").ok()?.parse() == Ok(fingerprint)).then_some(())?;
        let path = PathBuf::from(env::var_os("CUPORT_REPLAY_REQUEST")?);
        let bytes = fs::read(&path).unwrap_or_else(|cause| give_up(cause));
        let words: &[[u8; 8]; HEADER_WORDS] = bytes.as_chunks().0.first_chunk()?;
        let [x, y, z, width, height, depth, shared, size] = words.map(usize::from_le_bytes);
        let threads = [width, height, depth].map(|count| count as u32);
        let grid = Grid::new_3d([x, y, z], threads).with_shared::<u8>(shared);
        let image = bytes.get(8 * HEADER_WORDS..)?.get(..size)?;
        let memory = HostMemory::zeroed(size).unwrap_or_else(|cause| give_up(cause));
        // SAFETY: both have `size` bytes, and the second is new.
        unsafe { copy(image.as_ptr().expose_provenance(), memory.address(), size) };
        Some(Self { path, bytes, next: 8 * HEADER_WORDS + size, grid, memory })
    }

    /// The next argument, which is a value.
    pub fn value<T: Plain>(&mut self) -> T {
        let bytes = self.bytes.get(self.next..self.next + size_of::<T>());
        let bytes = bytes.unwrap_or_else(|| give_up("an argument is missing"));
        self.next += size_of::<T>();
        // SAFETY: any bytes are a `Plain` value.
        unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }
    }

    /// The address and the length of the next argument, which is in memory.
    pub fn memory<T: Stored>(&mut self) -> (usize, usize) {
        let (offset, count): (usize, usize) = (self.value(), self.value());
        let end = count.saturating_mul(size_of::<T::InMemory>()).saturating_add(offset);
        if end > self.memory.len() || !offset.is_multiple_of(align_of::<T::InMemory>()) {
            // The kernel cannot be given this argument, so it counts as one that is not here.
            process::exit(0);
        }
        (self.memory.address() + offset, count)
    }

    /// Runs the kernel, and ends the process.
    pub fn run(mut self, kernel: Compiled, body: &cpu::Body<'_>) -> ! {
        let checked = self.grid.check_limits(kernel.name, kernel.max_threads);
        checked.and_then(|()| cpu::run(&kernel, self.grid, body)).unwrap_or_else(|it| give_up(it));
        let size = self.memory.len();
        // SAFETY: the memory has this size, and the kernel has ended.
        let left = unsafe {
            slice::from_raw_parts(ptr::with_exposed_provenance(self.memory.address()), size)
        };
        self.bytes[8 * HEADER_WORDS..][..size].copy_from_slice(left);
        fs::write(&self.path, &self.bytes).unwrap_or_else(|cause| give_up(cause));
        process::exit(SERVED)
    }
}
