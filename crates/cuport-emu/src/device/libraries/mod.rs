//! cuBLAS, cuFFT and cuRAND. A routine loads its operands, computes in doubles, and rounds once.

pub(crate) mod blas;
pub(crate) mod fft;
mod operands;
pub(crate) mod random;
mod xorwow;

use std::collections::HashMap;

pub(crate) use self::operands::{Element, Operand, Routine, Value};

/// The objects behind the libraries' handles.
#[derive(Default)]
pub(crate) struct Libraries {
    handles: u64,
    pub(crate) blas: HashMap<u64, blas::Handle>,
    pub(crate) plans: HashMap<u64, fft::Plan>,
    pub(crate) generators: HashMap<u64, random::Generator>,
}

impl Libraries {
    pub(crate) fn handle(&mut self) -> u64 {
        self.handles += 1;
        self.handles
    }
}
