//! The emulator's access to the process that it is loaded into: its memory, its signals and libc.

pub(crate) mod guard;
pub(crate) mod heap;
mod mapping;
pub(crate) mod next;
mod pointer;
pub(crate) mod structs;

use std::cell::Cell;
use std::ffi::{CStr, CString, c_int, c_void};
use std::mem::MaybeUninit;

use cuport_ptx::Argument;

pub(crate) use self::mapping::{Borrowed, Mapping, Part};
pub(crate) use self::pointer::Pointer;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    fn fegetenv(environment: *mut c_void) -> c_int;
    fn fesetenv(environment: *const c_void) -> c_int;
}

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread runs cuport's code, and not the program's.
pub(crate) fn is_inside() -> bool {
    IS_INSIDE.get()
}

/// Sets whether this thread is running cuport's code, and returns the previous value.
pub(crate) fn set_inside(is_inside: bool) -> bool {
    IS_INSIDE.replace(is_inside)
}

/// Marks this thread as one that only ever runs blocks of a launch.
pub(crate) fn become_worker() {
    set_inside(true);
    heap::ignore_this_thread();
}

/// The address of the function that the program would get if it were linked with `name`.
pub(crate) fn function(name: String) -> Option<u64> {
    let name = CString::new(name).ok()?;
    // SAFETY: the name is a string.
    Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) } as u64)
        .filter(|&found| found != 0)
}

/// Where the program's first instruction is in memory.
pub(crate) fn entry() -> u64 {
    // SAFETY: it has no preconditions.
    unsafe { libc::getauxval(libc::AT_ENTRY) }
}

/// Flushes the program's C streams, so that the emulator's next message comes after the program's
/// output.
pub(crate) fn flush() {
    // SAFETY: null stands for every open stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// Ends the program without running its destructors, which may call CUDA.
pub(crate) fn exit(status: u8) -> ! {
    flush();
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(status.into()) }
}

/// Prints through C's `stdout`, in order with what the program has printed.
pub(crate) fn print(bytes: &[u8]) {
    // SAFETY: the slice is valid for its length, and `stdout` is libc's own.
    unsafe {
        libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout);
        libc::fflush(stdout);
    }
}

/// Formats one argument of a kernel's `printf` with C's `snprintf`. `conversion` has to match the
/// argument's type.
pub(crate) fn format(conversion: &[u8], argument: Argument) -> Vec<u8> {
    let conversion = CString::new(conversion).unwrap_or_default();
    let format = |buffer: &mut [u8]| {
        let (to, room, conversion) =
            (buffer.as_mut_ptr().cast(), buffer.len(), conversion.as_ptr());
        // SAFETY: `cuport-ptx` pairs a conversion with the one argument that it takes.
        unsafe {
            match &argument {
                Argument::Int(value) => libc::snprintf(to, room, conversion, *value),
                Argument::Long(value) => libc::snprintf(to, room, conversion, *value),
                Argument::Double(value) => libc::snprintf(to, room, conversion, *value),
                Argument::Text(text) => libc::snprintf(
                    to,
                    room,
                    conversion,
                    CString::new(&text[..]).unwrap_or_default().as_ptr(),
                ),
            }
        }
    };
    let length = format(&mut []).clamp(0, 1 << 20) as usize;
    let mut text = vec![0; length + 1];
    format(&mut text);
    text.truncate(length);
    text
}

/// Runs `work` with default rounding and subnormal numbers, whatever the program has set.
pub(crate) fn with_default_floats<T>(work: impl FnOnce() -> T) -> T {
    let mut saved = [0_u64; 16];
    // SAFETY: the buffer is larger than any `fenv_t`, and glibc's `FE_DFL_ENV` is -1.
    unsafe {
        fegetenv(saved.as_mut_ptr().cast());
        fesetenv(usize::MAX as *const c_void);
    }
    let result = work();
    // SAFETY: `fegetenv` has filled it.
    unsafe { fesetenv(saved.as_ptr().cast()) };
    result
}

/// The path of the loaded library or executable that contains the address `code`.
pub(crate) fn owner(code: usize) -> Option<String> {
    let mut found = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: any address may be asked about. The name is null or a string that the loader keeps.
    unsafe {
        libc::dladdr(code as *const c_void, found.as_mut_ptr());
        let name = found.assume_init().dli_fname;
        (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
    }
}
