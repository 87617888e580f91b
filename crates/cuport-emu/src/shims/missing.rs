//! Every other function of the runtime, the driver and the libraries, so that a program which calls one is told
//! so, and one which merely could is not stopped by the loader.

use crate::device::Device;
use crate::findings::unsupported;
use crate::{process, sites};

fn stop(name: &'static str) -> ! {
    let _ = Device::with(name, Device::flush);
    // A copy of the real runtime starts by asking the driver for its private interfaces.
    if !["cuGetExportTable", "cuGetProcAddress", "cuGetProcAddress_v2"].contains(&name) {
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
