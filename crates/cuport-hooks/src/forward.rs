//! Finds and calls the functions that these libraries stand in front of.

use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

type Dlsym = extern "C" fn(library: usize, name: *const c_char) -> usize;

/// The loader's own `dlsym`. This takes no lock and allocates nothing, since the emulator's `malloc`
/// needs it.
pub(crate) extern "C" fn loader() -> Dlsym {
    static KNOWN: AtomicUsize = AtomicUsize::new(0);
    // SAFETY: the names are strings, and every glibc for x86-64 has this version of this function.
    unsafe {
        if KNOWN.load(Relaxed) == 0 {
            let found = libc::dlvsym(libc::RTLD_NEXT, c"dlsym".as_ptr(), c"GLIBC_2.2.5".as_ptr());
            KNOWN.store(found as usize, Relaxed);
        }
        std::mem::transmute::<usize, Dlsym>(KNOWN.load(Relaxed))
    }
}

/// The function that the program would have called without this library, or null.
pub(crate) fn next(name: &CStr) -> *mut c_void {
    // A library that is loaded privately, as the runtime loads the driver, is not among the next.
    let private = |library: &CStr| {
        // SAFETY: the name is a string, and no library is loaded that was not there.
        let library =
            unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
        (!library.is_null())
            .then(|| loader()(library as usize, name.as_ptr()))
            .filter(|&it| it != 0)
    };
    let found = Some(loader()(libc::RTLD_NEXT as usize, name.as_ptr())).filter(|&it| it != 0);
    let found =
        found.or_else(|| [c"libcuda.so.1", c"libstdc++.so.6"].into_iter().find_map(private));
    found.unwrap_or(0) as *mut c_void
}

/// Calls the C function `$name` that comes after this library, or the one that `$find` looks up. It returns an
/// `i32`, unless another type is given. This takes no lock, since an allocator may call a hook.
macro_rules! call_next {
    ($name:ident($($argument:tt: $type:ty),*)) => {
        $crate::forward::call_next!($name($($argument: $type),*) -> i32)
    };
    ($name:ident($($argument:tt: $type:ty),*) -> $result:ty) => {
        $crate::forward::call_next!([stringify!($name)]($($argument: $type),*) -> $result)
    };
    ([$name:expr] $($rest:tt)*) => {{
        use $crate::forward::next;
        $crate::forward::call_next!(next[$name] $($rest)*)
    }};
    ($find:ident[$name:expr]($($argument:tt: $type:ty),*) -> $result:ty) => {{
        static KNOWN: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
        let address = $crate::forward::cached(&KNOWN, concat!($name, "\0"), $find);
        // SAFETY: the arguments are spelt as the function's header has them. Callers pass pointers to as much
        // memory as their other arguments say.
        unsafe { std::mem::transmute::<usize, extern "C" fn($($type),*) -> $result>(address)($($argument),*) }
    }};
}

pub(crate) use call_next;

pub(crate) fn cached(known: &AtomicUsize, name: &str, find: fn(&CStr) -> *mut c_void) -> usize {
    let name = CStr::from_bytes_until_nul(name.as_bytes()).unwrap_or_default();
    if known.load(Relaxed) == 0 {
        known.store(find(name) as usize, Relaxed);
    }
    match known.load(Relaxed) {
        0 => exit(
            cuport_finding::UNSUPPORTED,
            &format!("none of the program's libraries has {name:?}"),
        ),
        address => address,
    }
}

pub(crate) fn exit(status: u8, message: &str) -> ! {
    eprintln!("cuport: {message}");
    // SAFETY: null stands for every open stream. Destructors are skipped, as they may call CUDA.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(status.into())
    }
}
