#![doc = include_str!("../README.md")]
#![no_std]
// Only the build for a GPU turns these on, and only `machine::gpu` uses them.
#![cfg_attr(
    target_arch = "nvptx64",
    feature(abi_unadjusted, asm_experimental_arch, link_llvm_intrinsics),
    allow(internal_features)
)]

// The derives generate paths that start with `::cuport_device`, as users' code needs. This alias
// makes those paths work inside this crate too.
extern crate self as cuport_device;
#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

mod atomic;
mod cell;
mod cursor;
mod data;
#[cfg(any(target_arch = "nvptx64", test))]
mod elementary;
mod float;
mod heap;
mod integer;
mod layouts;
mod machine;
mod mailbox;
mod number;
mod operators;
mod parts;
mod reach;
mod rounding;
mod scan;
mod shared;
mod show;
mod slices;
mod texture;
mod thread;
mod vectors;
mod warp;

pub use atomic::{Atomic, AtomicInteger};
pub use cell::{Anywhere, Cell, Global, Local, ReadOnly, Shared, Space, Writable, anywhere};
pub use cuport_derive::{DeepCopy, Flat, kernel, wrapping};
pub use cursor::{Cursor, Element, Offset};
pub use data::{Plain, Stored};
pub use float::Float;
pub use heap::{Heap, Ptr};
pub use integer::{byte_perm, mul24, umul24};
pub use number::Number;
pub use rounding::Rounding;
pub use scan::Scan;
pub use slices::{
    Reinterpret, cast, cast_cells, cast_mut, copy_bits, prefetch, read_once, read_only,
};
pub use texture::{Edge, Sampler, Texel, fetch, halves};
pub use thread::{Dim3, Thread, rolled};
pub use vectors::*;
pub use warp::{WARP, Warp};
// On a GPU this crate stands in for `cuport_device`, so that shared modules can name its traits.
#[cfg(target_arch = "nvptx64")]
pub use {
    cuport_derive::CType,
    data::{Plain as Flat, Stored as DeepCopy},
};

/// What the macros and `cuport-device` use. None of it is stable.
#[doc(hidden)]
pub mod __private {
    pub use crate::heap::layout as heap;

    pub mod kernel {
        pub mod operators {
            pub use crate::operators::*;
        }

        pub use crate::data::{Fingerprint, header, largest};
        pub use crate::machine::exported::*;
        pub use crate::machine::stay_rolled;
        pub use crate::mailbox::*;
        pub use crate::parts::{Field, Fields, Parts, fields};
        pub use crate::reach::{Deepest, Depth, Reach, reached};
        pub use crate::show::*;
        pub use crate::texture::simple_sampler;
        pub use crate::{Cell, Global, Heap, Plain, ReadOnly, Space, Stored, Thread};
    }
}
