//! What a running kernel needs from the process around it.

use crate::{Fault, Location, Memory, Site};

/// Why a kernel ended before its threads had finished.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)] // These mirror CUDA's errors.
pub enum Stop {
    IllegalAddress,
    Misaligned,
    Assert,
    Trap,
    Timeout,
    /// A Rust kernel has panicked. A GPU would go on running the other threads, but their results
    /// would be discarded, so the emulator stops at once.
    Abandoned,
}

/// A value for one conversion of a device `printf`.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub enum Argument {
    Int(i32),
    Long(i64),
    Double(f64),
    Text(Vec<u8>),
}

/// The process around a running kernel.
pub trait Host {
    /// Takes note of a fault. On `Ok` the kernel carries on where it can: a bad read gives zero
    /// and a bad write is dropped.
    fn fault(&mut self, fault: Fault, memory: &Memory) -> Result<(), Stop>;

    /// Takes note of the instruction that has made a NaN which is now stored to global memory. Returns a handle,
    /// which `Memory::nan_in` gives back.
    fn first_nan(&mut self, _: Fault) -> usize {
        0
    }

    /// Prints text, or one argument under a C conversion such as `%8.3f`.
    fn print(&mut self, text: &[u8], argument: Option<Argument>);

    /// Prints the message of a failed `assert`.
    fn assertion(&mut self, message: &str);

    /// Called often during a launch, with the number of blocks that have ended.
    fn progress(&mut self, _blocks: u64) {}

    /// Asked now and then in a long launch. Once it is true, the launch ends with `Stop::Timeout`.
    fn has_given_up(&mut self) -> bool {
        false
    }

    /// Returns a handle for the source lines at which device code calls `malloc` or `free`.
    fn site(&mut self, stack: Vec<Location>) -> Site;
}
