//! The memory through which a kernel on a GPU reports panics and printed text to the host.

/// The most bytes that one launch can print. Each formatted number takes 33 of them.
pub const MOST_PRINTED: usize = 8 << 20;

/// The global variable `cuport_state` of a kernel's module.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct State {
    /// Not zero once a thread has panicked.
    pub failed: u64,
    /// The number of bytes that threads have reserved in the print buffer, the variable
    /// `cuport_printed`.
    pub printed: u64,
    /// The address of the [`Mailbox`].
    pub mailbox: u64,
    /// The number by which the host knows the module.
    pub sender: u64,
}

/// Pinned memory, in which the first thread to panic leaves its report. The host can read it while
/// the launch runs, and after the GPU has failed.
#[repr(C)]
#[allow(missing_docs)]
pub struct Mailbox {
    /// Not zero once all the other fields have been written.
    pub is_full: u32,
    pub line: u32,
    pub block: [u32; 3],
    pub thread: [u32; 3],
    /// The full lengths of the file's name and of the message, which may exceed the room in `file`
    /// and `message`.
    pub file_bytes: u64,
    pub message_bytes: u64,
    /// A flag that says whether the message has two `{}`, and then the two numbers that replace them.
    pub numbers: [u64; 3],
    pub file: [u8; 4096],
    pub message: [u8; 8192],
    /// That of the module's [`State`].
    pub sender: u64,
}
