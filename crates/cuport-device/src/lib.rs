#![doc = include_str!("../README.md")]

mod array;
mod buffer;
mod compiled;
mod cpu;
mod device;
mod error;
mod gpu;
mod grid;
mod heap;
mod host_memory;
mod launch;
mod layout;
mod lent;
mod mailbox;
mod memory;
mod modules;
mod on_device;
mod pinned;
mod printing;
mod queue;
mod replay;
mod signature;
mod staging;
mod text;
mod transfer;
mod upload;

pub use array::{Aliased, Array, ArrayMut};
pub use cudarc;
pub use cuport_derive::{CType, DeepCopy, Flat, kernels};
pub use device::Device;
pub use error::{Error, Panic};
pub use gpu::Gpu;
pub use grid::Grid;
pub use heap::Heap;
pub use layout::c_type::CType;
pub use pinned::Pinned;
pub use transfer::deep::DeepCopy;
pub use transfer::flat::Flat;

/// What the macros expand to. None of it is stable.
#[doc(hidden)]
pub mod __private {
    pub use cuport_kernel::__private::kernel;

    pub use crate::buffer::{Buffer, View};
    pub use crate::compiled::{Compiled, instance, is_plain};
    pub use crate::cpu::loops::{each_task, each_thread};
    pub use crate::device::{peek, poke};
    pub use crate::error::Result;
    pub use crate::gpu::{device_attribute, device_memory};
    pub use crate::host_memory::Bytes;
    pub use crate::host_memory::copy as copy_frozen;
    pub use crate::launch::Launch;
    pub use crate::layout::c_type::Name;
    pub use crate::layout::{
        Depth, Described, Field, Layout, LayoutKind, Of, Undescribed, of, twins,
    };
    pub use crate::on_device::{copy as copy_on_device, download_with, fill, upload_with};
    pub use crate::printing::Output;
    pub use crate::replay::Request;
    pub use crate::signature::entry;
    pub use crate::transfer::deep::{Counted, Matches, send_count, send_field};
    pub use crate::transfer::flat::{assign_flat, send_flat, zeroed};
    pub use crate::transfer::recording::{is_recording, open_recording, record_result};
    pub use crate::transfer::{Receiver, Sender};
}
