//! Intercepts the libc functions that pass a buffer to Linux, such as `read` and `write`. On a guarded
//! page the system call would fail without raising a signal, so each guarded page of the buffer is
//! touched here first.

use crate::process::guard;
use crate::process::next::call_next;

fn touch(start: u64, size: u64, writes: bool) {
    let end = start.saturating_add(size);
    if !guard::covers(&(start..end)) {
        return;
    }
    let later =
        (start.next_multiple_of(guard::page_size())..end).step_by(guard::page_size() as usize);
    for address in
        [start].into_iter().chain(later).filter(|&address| guard::covers(&(address..address + 1)))
    {
        // SAFETY: the caller has lent these bytes, and a guarded page is mapped.
        unsafe {
            let byte = (address as *const u8).read_volatile();
            if writes {
                (address as *mut u8).write_volatile(byte);
            }
        }
    }
}

macro_rules! touching {
    ($($name:ident $parameters:tt => $before:expr;)*) => {$(touching!(@one $name $parameters $before);)*};
    (@one $name:ident ($($parameter:ident),*) $before:expr) => {
        // Every parameter is an integer or a pointer, and is passed on in its register.
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: u64),*) -> isize {
            $before;
            call_next!($name($($parameter: u64),*) -> isize)
        }
    };
}

touching! {
    fread(buffer, size, count, file) => touch(buffer, size.saturating_mul(count), true);
    __fread_chk(buffer, room, size, count, file) => touch(buffer, size.saturating_mul(count), true);
    read(file, buffer, size) => touch(buffer, size, true);
    pread(file, buffer, size, offset) => touch(buffer, size, true);
    pread64(file, buffer, size, offset) => touch(buffer, size, true);
    recv(socket, buffer, size, flags) => touch(buffer, size, true);
    fwrite(buffer, size, count, file) => touch(buffer, size.saturating_mul(count), false);
    write(file, buffer, size) => touch(buffer, size, false);
    pwrite(file, buffer, size, offset) => touch(buffer, size, false);
    pwrite64(file, buffer, size, offset) => touch(buffer, size, false);
    send(socket, buffer, size, flags) => touch(buffer, size, false);
    writev(file, parts, count) => for index in 0..count as i32 {
        // SAFETY: the caller passes `count` entries of type `iovec`.
        let [buffer, size] = unsafe { (parts as *const [u64; 2]).offset(index as isize).read() };
        touch(buffer, size, false);
    };
}
