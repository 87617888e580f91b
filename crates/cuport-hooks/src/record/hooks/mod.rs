//! The exported functions. Each intercepts a function of CUDA or libc, and calls the real one.

mod clocks;
mod copies;
mod disguise;
mod execution;
mod files;
mod libraries;
mod lookups;
mod memory;

/// Exports each entry under its names. `before` runs first, and the body if the call has succeeded.
///
/// An entry may declare more parameters than one of its names has, such as the stream of an
/// asynchronous copy: the C calling convention lets both sides ignore those.
macro_rules! hook {
    ($($($name:ident),+ ($($parameters:tt)*) $(before $before:block)? => $after:expr;)*) => {
        $(hook!(@each ($($parameters)*) { $($before)? } $after; $($name)+);)*
    };
    (@each $parameters:tt $before:block $after:expr; $($name:ident)+) => {
        $(hook!(@one $name $parameters $before $after);)+
    };
    (@one $name:ident ($($parameter:ident: $type:ty),* $(,)?) $before:block $after:expr) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $type),*) -> i32 {
            $crate::record::recorder::entered(|is_recorded| {
                if is_recorded $before
                let status = $crate::forward::call_next!($name($($parameter: $type),*));
                if is_recorded && status == 0 {
                    $after;
                }
                status
            })
        }
    };
}

use hook;
