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
    /// The arguments cannot be worked on.
    #[error("{0}")]
    Invalid(String),
}
