//! A program can ask for a CUDA function by its name, and would then call it past this library. So
//! it is given the hook in place of the function.

use std::arch::naked_asm;
use std::ffi::CString;

use super::hook;
use crate::record::SETTINGS;
use crate::record::process::{self, Host};

/// Replaces the function at `out`, which the driver has looked up, with its hook if it has one.
fn looked_up(name: Host, out: Host, version: u32, flags: u64) {
    let symbols = cuport_data::entry_points(&name.text(), version, flags);
    let mut symbols = symbols.into_iter().filter_map(|symbol| CString::new(symbol).ok());
    let hook = symbols
        .find(|symbol| !crate::forward::next(symbol).is_null())
        .and_then(|it| process::own(&it));
    if let Some(hook) = hook.filter(|_| out.word() != 0) {
        out.write(&hook.to_ne_bytes());
    }
}

hook! {
    cuGetProcAddress, cuGetProcAddress_v2, cudaGetDriverEntryPointByVersion(name: Host, out: Host, version: u32, flags: u64, status: u64) =>
        looked_up(name, out, version, flags);
    cudaGetDriverEntryPointByVersion_ptsz(name: Host, out: Host, version: u32, flags: u64, status: u64) =>
        looked_up(name, out, version, if flags == 0 { 2 } else { flags });
    cudaGetDriverEntryPoint(name: Host, out: Host, flags: u64, status: u64) => looked_up(name, out, runtime_version(), flags);
    cudaGetDriverEntryPoint_ptsz(name: Host, out: Host, flags: u64, status: u64) =>
        looked_up(name, out, runtime_version(), if flags == 0 { 2 } else { flags });
}

fn runtime_version() -> u32 {
    let mut version = 0;
    let out = &raw mut version;
    crate::forward::call_next!(cudaRuntimeGetVersion(out: *mut u32));
    version
}

/// Looks `name` up in a library that the program has opened itself.
extern "C" fn in_library(library: usize, name: Host, caller: usize) -> usize {
    let found = crate::forward::loader()(library, name.0 as *const _);
    // CUDA's own libraries need the real driver, and a port records its data by itself.
    let is_wanted = found != 0
        && name.bytes(1) == b"c"
        && !process::is_in_cuda(caller)
        && SETTINGS.run_folder.is_some();
    let hook = || {
        process::own(&CString::new(name.text()).ok().filter(|it| it.as_bytes().starts_with(b"cu"))?)
    };
    is_wanted.then(hook).flatten().unwrap_or(found)
}

/// The meaning of `RTLD_NEXT` and `RTLD_DEFAULT` depends on the caller, so for those this jumps to
/// the real function with the stack as it was.
#[unsafe(no_mangle)]
#[unsafe(naked)]
extern "C" fn dlsym() {
    naked_asm!(
        "lea rax, [rdi + 1]", "cmp rax, 1", "jbe 2f",
        "mov rdx, [rsp]", "jmp {in_library}",
        "2:", "push rdi", "push rsi", "push rsi", "call {loader}", "pop rsi", "pop rsi", "pop rdi", "jmp rax",
        in_library = sym in_library,
        loader = sym crate::forward::loader,
    )
}
