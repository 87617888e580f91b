//! The recorder's access to the process that it is loaded into: its memory, and the real CUDA
//! functions.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::sync::LazyLock;
use std::{io, slice};

use crate::forward::{self, call_next, loader, next};

/// This library's hook for the function `name`, if it has one.
pub(crate) fn own(name: &CStr) -> Option<usize> {
    Some(loader()(0, name.as_ptr()))
        .filter(|&found| file_of(found) == file_of(own as *const () as usize))
}

pub(crate) static IS_EMULATED: LazyLock<bool> =
    LazyLock::new(|| !next(c"cuportUnwritten").is_null());

/// Runs `work` while the emulator knows that the recorder is at work, so that it does not report the
/// recorder's reads as the program's missing waits.
pub(crate) fn unseen<T>(work: impl FnOnce() -> T) -> T {
    let say = |is_at_work: i32| {
        if *IS_EMULATED { call_next!(cuportRecording(is_at_work: i32)) } else { 0 }
    };
    let before = say(1);
    let result = work();
    say(before);
    result
}

/// Asks the emulator which of the `size` bytes at `address` nothing has written. It sets a bit in
/// `bits` for each, counting from bit `first`. Returns whether there were any.
pub(crate) fn ask_unwritten(address: u64, size: u64, bits: &mut [u8], first: u64) -> bool {
    assert!((first + size).div_ceil(8) <= bits.len() as u64);
    let (bits, mut count) = (bits.as_mut_ptr(), 0);
    let found = &raw mut count;
    call_next!(cuportUnwritten(address: u64, size: u64, bits: *mut u8, first: u64, found: *mut u64));
    count > 0
}

/// Fills new memory on a GPU with a word.
pub(crate) fn fill(address: u64, size: u64, word: u32) {
    // The last bytes are set one by one. An allocation is padded well beyond a whole word, but the
    // driver rejects a fill past the size that was asked for.
    let count = size / 4;
    call_next!(cuMemsetD32_v2(address: u64, word: u32, count: u64));
    for (place, byte) in (address + 4 * count..address + size).zip(word.to_le_bytes()) {
        call_next!(cuMemsetD8_v2(place: u64, byte: u8, 1: u64));
    }
    call_next!(cuStreamSynchronize(0: u64));
}

/// Waits for all work on a GPU. On the emulator the work is done already, and an extra wait would hide
/// the program's missing ones.
pub(crate) fn wait() {
    if !*IS_EMULATED {
        call_next!(cuCtxSynchronize());
    }
}

/// Gives a module's managed variables their addresses.
pub(crate) fn load_module(module: u64) {
    call_next!(__cudaInitModule(module: u64));
}

/// Memory that the host can read, because CUDA has just accepted or returned it as such.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Host(pub(crate) u64);

impl Host {
    pub(crate) fn at(self, offset: u64) -> Self {
        Self(self.0 + offset)
    }

    pub(crate) fn bytes<'a>(self, size: u64) -> &'a [u8] {
        if size == 0 {
            return &[];
        }
        // SAFETY: CUDA has used as many bytes there, and the slice is dropped within the same call.
        unsafe { slice::from_raw_parts(self.0 as *const u8, size as usize) }
    }

    /// The pointer or the size that lies there.
    pub(crate) fn word(self) -> u64 {
        // SAFETY: as for `bytes`.
        unsafe { (self.0 as *const u64).read_unaligned() }
    }

    /// The `int` that lies there.
    pub(crate) fn int(self) -> u32 {
        // SAFETY: as for `bytes`.
        unsafe { (self.0 as *const u32).read_unaligned() }
    }

    pub(crate) fn text(self) -> String {
        // SAFETY: CUDA has just read a C string at this address.
        unsafe { CStr::from_ptr(self.0 as *const _) }.to_string_lossy().into_owned()
    }

    /// Overwrites a result that CUDA or libc has just put there.
    pub(crate) fn write(self, bytes: &[u8]) {
        // SAFETY: that result was at least as long.
        unsafe { (self.0 as *mut u8).copy_from(bytes.as_ptr(), bytes.len()) };
    }
}

/// The path of the library or the program that holds the address `code`, or an empty one.
fn file_of(code: usize) -> &'static CStr {
    let mut found = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: any address may be asked about. The name is null or a string that the loader keeps.
    unsafe {
        libc::dladdr(code as *const c_void, found.as_mut_ptr());
        let path = found.assume_init().dli_fname;
        if path.is_null() { c"" } else { CStr::from_ptr(path) }
    }
}

/// Has `work` run when the program exits.
pub(crate) fn at_exit(work: extern "C" fn()) {
    // SAFETY: this library is preloaded, so it is never unloaded before the exit.
    unsafe { libc::atexit(work) };
}

/// Whether the address `code` is in one of NVIDIA's libraries or cuport's, judged by the file's name.
pub(crate) fn is_in_cuda(code: usize) -> bool {
    let path = file_of(code);
    let name = path.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    name.starts_with(b"libcu") || name.starts_with(b"libnv")
}

/// Where the program's first instruction is in memory.
pub(crate) fn entry() -> u64 {
    // SAFETY: it has no preconditions.
    unsafe { libc::getauxval(libc::AT_ENTRY) }
}

/// Ends the program, since an incomplete recording could wrongly pass a comparison.
pub(crate) fn give_up(cause: &io::Error) -> ! {
    forward::exit(125, &format!("the program's data cannot be recorded: {cause}"))
}
