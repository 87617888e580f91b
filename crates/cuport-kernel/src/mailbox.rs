//! What a kernel on a GPU and the host have in common besides its arguments.

/// The bytes that one launch can print, with 33 for each number.
pub const MOST_PRINTED: usize = 8 << 20;

/// The global variable `cuport_state` of a kernel's module.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct State {
    /// Not zero once a thread has panicked.
    pub failed: u64,
    /// The bytes that threads have claimed of the variable `cuport_printed`.
    pub printed: u64,
    /// The address of the [`Mailbox`].
    pub mailbox: u64,
}

/// Pinned memory, in which the first thread to panic leaves its report. The host can read it while
/// the launch runs, and after the GPU has failed.
#[repr(C)]
#[allow(missing_docs)]
pub struct Mailbox {
    /// Not zero once the rest is written.
    pub is_full: u32,
    pub line: u32,
    pub block: [u32; 3],
    pub thread: [u32; 3],
    /// What the two would take, which may be more than there is room for.
    pub file_bytes: u64,
    pub message_bytes: u64,
    /// Whether the message has two `{}`, and the numbers for them.
    pub numbers: [u64; 3],
    pub file: [u8; 4096],
    pub message: [u8; 8192],
}
