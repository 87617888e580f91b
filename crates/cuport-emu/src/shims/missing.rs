//! Stubs for every function of the runtime, the driver and the libraries that is not emulated. With
//! them, a program that only links such a function still loads, and one that calls it is told its name.

use crate::device::Device;
use crate::device::findings::unsupported;
use crate::{process, sites};

/// The real runtime, when linked into the program or a library, starts by asking the driver for its
/// private interfaces through this function.
pub(super) const PRIVATE_TABLES: &str = "cuGetExportTable";

fn stop(name: &'static str) -> ! {
    let _ = Device::with(name, Device::flush);
    if name != PRIVATE_TABLES {
        let place = Device::with(name, |device| {
            let site = device.here();
            device.sites.place(site)
        });
        unsupported(&format!(
            "`{name}`{}",
            place
                .map(|place| format!(", which is called at {}:{}", place.file, place.line))
                .unwrap_or_default()
        ));
    }
    stop_real_runtime()
}

pub(super) fn stop_real_runtime() -> ! {
    let mut owners = sites::trace().into_iter().filter_map(process::owner);
    let own = owners.next();
    let caller = owners.find(|owner| Some(owner) != own.as_ref()).unwrap_or_default();
    match caller.rsplit('/').next().filter(|file| file.starts_with("lib")) {
        Some(library) => unsupported(&format!("`{library}`, which talks to the driver by itself")),
        None => unsupported(
            "a program with the static CUDA runtime; link it with `-cudart shared`, as `cuport run` does",
        ),
    }
}

macro_rules! missing {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            stop(stringify!($name))
        }
    )*};
}

include!("missing.in");
