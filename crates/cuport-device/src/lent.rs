//! Device memory while work on a stream uses it.

use cudarc::driver::{SyncOnDrop, sys};

use crate::Gpu;

/// Device memory that is lent to work on a stream, such as a launch or a copy.
///
/// No other crate can name this type, so no other crate can implement `Array` or `ArrayMut`.
pub struct Lent<'a> {
    pub(crate) address: u64,
    pub(crate) count: usize,
    pub(crate) owner: Owner,
    pub(crate) guard: SyncOnDrop<'a>,
    /// The `Gpu` of a `Device`. The host reaches such memory only by copies that wait for that one's queue, and
    /// frees it in the order of that one's stream.
    pub(crate) home: Option<&'a Gpu>,
}

/// Whose kernels can reach an allocation: those of one CUDA context, or those that run on the CPU.
#[derive(PartialEq)]
pub(crate) enum Owner {
    Context(sys::CUcontext),
    Cpu,
    /// The memory is CUDA's, but the `Gpu` that wants to borrow it is `Gpu::cpu`. No `Gpu` has this
    /// owner, so the launch is refused.
    Other,
}

impl Lent<'_> {
    pub(crate) const FOREIGN: Self = Self {
        address: 0,
        count: 0,
        owner: Owner::Other,
        guard: SyncOnDrop::Sync(None),
        home: None,
    };
}
