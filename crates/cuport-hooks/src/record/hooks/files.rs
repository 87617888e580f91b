//! Writes to files, which tell the types of what a binary file holds.

use std::fs;
use std::path::Path;

use crate::forward::call_next;
use crate::record::SETTINGS;
use crate::record::process::Host;
use crate::record::recorder::{Recorder, entered};

/// Where libstdc++ keeps things, which its ABI has fixed since 2004: an `ostream`'s offset to its
/// `ios` in its virtual table, the buffer in an `ios`, and the C stream in a `filebuf`.
const IOS_OFFSET: u64 = 24;
const BUFFER: u64 = 232;
const C_STREAM: u64 = 104;
/// A virtual table's symbol lies this far before the address that objects hold.
const TABLE_HEADER: u64 = 16;

/// Notes a write of `size` bytes to the descriptor `file`, which has just ended at the offset that
/// `end` gives.
fn wrote(file: i32, size: u64, end: impl FnOnce() -> i64) {
    let Some(folder) = SETTINGS.run_folder.as_ref().filter(|_| size > 1 && file > 2) else {
        return;
    };
    let path = fs::read_link(Path::new("/proc/self/fd").join(file.to_string())).unwrap_or_default();
    if let Ok(name) = path.strip_prefix(folder)
        && let Some(start) = u64::try_from(end()).ok().and_then(|end| end.checked_sub(size))
    {
        Recorder::with(|recorder| recorder.wrote(&name.to_string_lossy(), start, size));
    }
}

macro_rules! c_streams {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(data: u64, size: u64, count: u64, stream: u64) -> u64 {
            entered(|is_recorded| {
                let done = call_next!($name(data: u64, size: u64, count: u64, stream: u64) -> u64);
                if is_recorded && done > 0 {
                    let end = || call_next!(ftell(stream: u64) -> i64);
                    wrote(call_next!(fileno(stream: u64)), done * size, end);
                }
                done
            })
        }
    )*};
}

c_streams!(fwrite fwrite_unlocked);

#[unsafe(no_mangle)]
extern "C" fn write(file: i32, data: u64, size: u64) -> i64 {
    entered(|is_recorded| {
        let done = call_next!(write(file: i32, data: u64, size: u64) -> i64);
        let from = libc::SEEK_CUR;
        if is_recorded && done > 0 {
            wrote(file, done as u64, || call_next!(lseek(file: i32, 0: i64, from: i32) -> i64));
        }
        done
    })
}

/// `std::ostream::write`.
#[unsafe(no_mangle)]
extern "C" fn _ZNSo5writeEPKcl(out: Host, data: u64, size: u64) -> u64 {
    entered(|is_recorded| {
        let same = call_next!(_ZNSo5writeEPKcl(out: Host, data: u64, size: u64) -> u64);
        let buffer = Host(out.at(Host(out.word() - IOS_OFFSET).word() + BUFFER).word());
        let table =
            crate::forward::loader()(0, c"_ZTVSt13basic_filebufIcSt11char_traitsIcEE".as_ptr());
        if is_recorded && buffer.0 != 0 && buffer.word() == table as u64 + TABLE_HEADER {
            let stream = buffer.at(C_STREAM).word();
            if stream != 0 {
                // This is `tellp`, whose result starts with the offset.
                let end = || call_next!(_ZNSo5tellpEv(out: Host) -> i64);
                wrote(call_next!(fileno(stream: u64)), size, end);
            }
        }
        same
    })
}
