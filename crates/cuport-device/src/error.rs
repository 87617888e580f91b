use std::fmt;
use std::panic::Location;

use cudarc::driver::DriverError;

/// Why work on the device failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The machine has no NVIDIA driver library.
    #[error("no NVIDIA driver is installed (libcuda.so did not load)")]
    NoDriver,
    /// The driver is there, but offers no GPU.
    #[error("the NVIDIA driver offers no usable GPU ({:?})", .0.0)]
    NoDevice(DriverError),
    /// There is a GPU, but it or its driver is too old. The text says which, and what is needed instead.
    #[error("{0}")]
    TooOld(String),
    /// The driver refused a call.
    #[error("the CUDA driver failed with {:?}", .0.0)]
    Driver(#[from] DriverError),
    /// There is no room for an allocation. Nothing has been allocated.
    #[error("the GPU has no room for {bytes} bytes; free something, or work in smaller parts")]
    OutOfMemory {
        /// The size that was asked for.
        bytes: usize,
    },
    /// A kernel could not be launched, or failed as it ran.
    #[error("the kernel `{name}` failed with {:?}; `cuport exec --on emu` looks for the cause", .cause.0)]
    Kernel {
        /// The kernel's name, as it was declared.
        name: &'static str,
        /// What the driver said.
        cause: DriverError,
    },
    /// A thread of a Rust kernel panicked. What the launch has written is incomplete.
    #[error("{0}")]
    Panic(Box<Panic>),
    /// The arguments of a call are not valid. The text says why.
    #[error("{0}")]
    Invalid(String),
}

/// A failed index check, `assert!` or `panic!` in a kernel. If several threads panic, only the
/// first is reported.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panic {
    /// The kernel's name.
    pub kernel: &'static str,
    /// The panic's message.
    pub message: String,
    /// The source file.
    pub file: String,
    /// The line in the source file.
    pub line: u32,
    /// `blockIdx`.
    pub block: [u32; 3],
    /// `threadIdx`.
    pub thread: [u32; 3],
    /// The line that launched the kernel, if it did so on a [`Gpu::queued`](crate::Gpu::queued).
    pub queued_at: Option<&'static Location<'static>>,
    /// False if the launch had to be ended by force, after which CUDA fails in the whole process.
    pub gpu_is_usable: bool,
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, message, file, line, .. } = self;
        let [block, thread] = [self.block, self.thread].map(|[x, y, z]| format!("({x},{y},{z})"));
        write!(
            f,
            "the kernel `{kernel}` panicked at {file}:{line}, in block {block}, thread {thread}: {message}"
        )?;
        if let Some(site) = self.queued_at {
            write!(f, "\nIt was launched at {}:{}.", site.file(), site.line())?;
        }
        if !self.gpu_is_usable {
            f.write_str("\nThe other threads did not end by themselves, so the GPU cannot be used again until the program is restarted.")?;
        }
        Ok(())
    }
}

/// The result of work on the device.
pub type Result<T> = std::result::Result<T, Error>;
