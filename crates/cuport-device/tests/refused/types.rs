//! The types and the kernel that the programs in this folder share.
#![allow(dead_code, non_camel_case_types)]

use cuport_device::{CType, DeepCopy, Flat};
use cuport_kernel::{Global, Thread, kernel};

#[derive(CType)]
#[repr(C)]
pub struct row {
    arr: *mut f64,
    n: i32,
}

#[derive(DeepCopy)]
#[device(layout = row)]
pub struct Row {
    #[device(len = n)]
    pub arr: Vec<f64>,
}

#[derive(Clone, Copy, Flat)]
#[repr(C)]
pub struct Padded {
    pub tag: u8,
    pub value: u32,
}

#[derive(Clone, Copy, Flat)]
#[repr(C, packed)]
pub struct Packed {
    pub tag: u8,
    pub value: u32,
}

#[kernel]
pub fn copy(t: Thread, from: &[f32], to: &[Global<f32>]) {
    to[t.global_x()].set(from[0]);
}
