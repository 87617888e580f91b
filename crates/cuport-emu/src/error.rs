use cuport_finding::CODES;
use cuport_ptx::Stop;

/// A CUDA error. The runtime and the driver share these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Error {
    InvalidValue = 1,
    OutOfMemory = 2,
    NotInitialized = 3,
    InvalidPitch = 12,
    InvalidSymbol = 13,
    InvalidChannel = 20,
    InvalidDirection = 21,
    InvalidFilter = 26,
    InvalidNorm = 27,
    MissingConfiguration = 52,
    InvalidDevice = 101,
    InvalidContext = 201,
    InvalidPtx = 218,
    FileNotFound = 301,
    InvalidHandle = 400,
    NotFound = 500,
    IllegalAddress = 700,
    OutOfResources = 701,
    Timeout = 702,
    Assert = 710,
    AlreadyRegistered = 712,
    NotRegistered = 713,
    Misaligned = 716,
    LaunchFailure = 719,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    /// Fails with this error unless `condition` holds.
    pub(crate) fn unless(self, condition: bool) -> Result {
        if condition { Ok(()) } else { Err(self) }
    }

    /// The text that `cudaGetErrorString` returns for this error.
    pub(crate) fn text(self) -> &'static str {
        let code = CODES.iter().find(|code| code.number == self as i32);
        code.and_then(|code| code.string.to_str().ok()).unwrap_or_default()
    }

    /// The sticky error that all later calls return once a kernel has ended with `stop`.
    pub(crate) fn after(stop: Stop) -> Option<Self> {
        Some(match stop {
            Stop::Abandoned => return None,
            Stop::IllegalAddress => Self::IllegalAddress,
            Stop::Misaligned => Self::Misaligned,
            Stop::Assert => Self::Assert,
            Stop::Trap => Self::LaunchFailure,
            Stop::Timeout => Self::Timeout,
        })
    }
}
