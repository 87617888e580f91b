//! What the host side of a drafted program calls: [`c`] for C's library and C++'s streams, and [`cuda`]
//! for CUDA's runtime. A function keeps its C name, and the behaviour that it has in glibc. Where that is
//! undefined, as for a string without an end, it panics. All state belongs to the thread of [`run`].

pub mod c;
pub mod cuda;
pub mod cutil;
pub mod library;

use std::{panic, thread};

use cuport_device::Gpu;

/// What each module of a drafted program imports.
pub mod prelude {
    pub use cuport_kernel::{Flat, Float, Local, Number, Ptr, Reinterpret, wrapping};

    pub use crate::c::{self, HEAP};
    pub use crate::{cuda, cutil};

    macro_rules! vector {
        ($name:ident, $($rest:tt)*) => {
            pub use cuport_kernel::$name;
        };
    }

    cuport_kernel::__vectors!(vector);
}

/// Rust copies large local arrays that C does not, so a program gets far more than C's 8 MiB of stack.
const STACK_BYTES: usize = 1 << 30;
/// The exit status after a panic, which is that of a kernel's fault.
const FAULT: i32 = 86;

/// Runs a program's `main`, with its kernels on `gpu` or else on the CPU. If `main` returns a status other
/// than 0, or panics, the process exits.
pub fn run(
    gpu: Option<&Gpu>,
    arguments: &[String],
    main: fn() -> cuda::Result<i32>,
) -> anyhow::Result<()> {
    // The system frees a context at the end of the process sooner than the driver does.
    std::mem::forget(gpu.cloned());
    let program = || {
        cuda::start(gpu.cloned().unwrap_or_else(Gpu::cpu));
        c::set_arguments(arguments);
        let ended = panic::catch_unwind(main).unwrap_or(Ok(FAULT));
        match cuda::gpu().synchronize().and(ended) {
            Ok(status) if status != 0 => c::exit(status),
            ended => {
                c::finish();
                ended.map(drop)
            }
        }
    };
    let ended = thread::scope(|scope| {
        thread::Builder::new()
            .name("main".into())
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, program)
            .map(|it| it.join())
    })?;
    Ok(ended.unwrap_or_else(|cause| panic::resume_unwind(cause))?)
}
