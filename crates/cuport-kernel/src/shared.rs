//! A block's shared memory.
#![allow(unsafe_code)]

use crate::{Plain, Shared, Thread};

/// Declares variables in shared memory, like `__shared__`. Each is a `&Shared<T>`.
///
/// ```
/// # use cuport_kernel::{Thread, shared};
/// fn first_of_block(t: Thread, value: f32) -> f32 {
///     shared!(t, first: f32, tile: [[f32; 17]; 16]);
///     if t.rank() == 0 {
///         first.set(value);
///     }
///     t.sync_threads();
///     first.get()
/// }
/// ```
///
/// A block has one variable for each place in the source and each type, however often its threads
/// run the declaration. The variable starts with an arbitrary value, and the emulator reports a
/// read before the first write. A kernel's variables may take 48 KiB together.
#[macro_export]
macro_rules! shared {
    ($thread:expr, $($name:ident: $type:ty),+ $(,)?) => {$(
        let $name: &$crate::Shared<$type> = $crate::__shared!($thread, $name, $type, {
            $crate::__private::kernel::Fingerprint::of(::core::concat!(
                ::core::file!(), ":", ::core::line!(), ":", ::core::column!(), ":", ::core::stringify!($name)
            ))
            .and(<$type as $crate::Stored>::FINGERPRINT)
            .0
        });
    )+};
}

impl<'a> Thread<'a> {
    /// `extern __shared__`: as many values as fit into the bytes that the launch has asked for.
    ///
    /// Every call gives the same memory. Split the slice, and use [`cast_cells`](crate::cast_cells),
    /// to keep several arrays there.
    #[inline(always)]
    pub fn dynamic_shared<T: Plain>(self) -> &'a [Shared<T>] {
        const {
            assert!(
                size_of::<T>() > 0 && align_of::<T>() <= 16,
                "dynamic shared memory holds types that have a size, and are aligned to at most 16"
            );
        }
        let (address, bytes) = self.0.dynamic_shared();
        // SAFETY: the block has these bytes, aligned to 16, for as long as the thread runs.
        unsafe { Shared::slice(address, bytes / size_of::<T>()) }
    }
}
