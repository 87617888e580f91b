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
        /// The name that it was declared with.
        name: &'static str,
        /// What the driver said.
        cause: DriverError,
    },
    /// The arguments cannot be worked on.
    #[error("{0}")]
    Invalid(String),
}

/// The result of work on the device.
pub type Result<T> = std::result::Result<T, Error>;
