//! What the C interface of a drafted library calls.

#![allow(unsafe_code)]

use std::sync::OnceLock;
use std::sync::mpsc::{self, Sender};
use std::{env, panic, thread};

use cuport_device::Gpu;
use cuport_kernel::Ptr;
use cuport_sample::Backend;

use crate::c::{self, HEAP, caller};
use crate::{FAULT, STACK_BYTES, cuda};

/// The exit status after an error, which an interface in C has no way to return.
const FAILED: i32 = 125;

type Work = Box<dyn FnOnce() + Send>;

fn fail(cause: impl std::fmt::Display) -> ! {
    eprintln!("error: {cause:#}");
    c::exit(FAILED)
}

fn finished<T>(work: impl FnOnce() -> cuda::Result<T>) -> T {
    match panic::catch_unwind(panic::AssertUnwindSafe(|| {
        let ended = work();
        cuda::gpu()
            .synchronize()
            .and(ended)
            .inspect(|_| assert!(!c::has_thrown(), "an exception leaves the library"))
    })) {
        Ok(Ok(value)) => value,
        Ok(Err(cause @ (cuda::Error::Panic(_) | cuda::Error::Kernel { .. }))) => {
            eprintln!("error: {cause:#}");
            c::exit(FAULT)
        }
        Ok(Err(cause)) => fail(cause),
        Err(_) => c::exit(FAULT),
    }
}

fn open() -> Option<Gpu> {
    let backend = match env::var("CUPORT_BACKEND").as_deref() {
        Err(_) => return Gpu::open().ok(),
        Ok("auto") => Backend::Auto,
        Ok("gpu") => Backend::Gpu,
        Ok("cpu") => Backend::Cpu,
        Ok(other) => fail(format!("CUPORT_BACKEND is `{other}`; set it to auto, gpu or cpu")),
    };
    backend.open().unwrap_or_else(|cause| fail(cause))
}

/// Runs `work` on the library's own thread, which has all its state, and waits for that. The first call runs
/// `start` before it. A panic or an error ends the process, with 86 or 125.
///
/// # Safety
///
/// `start` and `work` may follow the caller's addresses, which nothing checks. They must do that only where it
/// would be defined in C. They must not use memory that they have [`published`] after the caller has freed it.
pub unsafe fn call<T: Send + 'static>(
    start: fn() -> cuda::Result<i32>,
    work: impl FnOnce() -> cuda::Result<T> + Send + 'static,
) -> T {
    static QUEUE: OnceLock<Sender<Work>> = OnceLock::new();
    let queue = QUEUE.get_or_init(|| {
        let (queue, waiting) = mpsc::channel::<Work>();
        let serve = move || {
            // SAFETY: this thread runs nothing but what `call` is given.
            unsafe { caller::trust() };
            cuport_device::__private::open_recording();
            cuda::start(open().unwrap_or_else(Gpu::cpu));
            finished(start);
            waiting.iter().for_each(|work| work());
        };
        let builder = thread::Builder::new().name("library".into()).stack_size(STACK_BYTES);
        builder.spawn(serve).map_or_else(|cause| fail(cause), |_| queue)
    });
    let (answer, answered) = mpsc::channel();
    caller::flush();
    _ = queue.send(Box::new(move || {
        let value = finished(work);
        c::finish();
        _ = answer.send(value);
    }));
    answered.recv().unwrap_or_else(|cause| fail(cause))
}

/// The address that the caller needs for a pointer into the port's memory. The caller may pass it to `free`.
/// A device's pointer stays as it is.
pub fn published<T>(pointer: Ptr<T>) -> Ptr<T> {
    c::memory::address_for_caller(pointer).unwrap_or(pointer)
}

/// Replaces the pointers at these offsets in `*object` by their [`published`] forms.
pub fn publish_within<T>(object: Ptr<T>, offsets: &[u64]) {
    for &offset in offsets.iter().filter(|_| cuda::is_on_host(object)) {
        let cell = HEAP.cell(object.part::<Ptr<u8>>(offset));
        c::memory::address_for_caller(cell.get()).into_iter().for_each(|it| cell.set(it));
    }
}
