//! Calls a few compute steps one after another, in a way that the CPU can predict.
//!
//! Each step is a boxed closure, so running it is an indirect call. In many virtual machines, the
//! CPU only predicts that such a call goes where it went last time. A single loop over all steps
//! would then be mispredicted at nearly every call, which costs more than the step itself. So there
//! are many copies of the calling code, and neighbouring sequences use different copies.

use std::hint::black_box;

use crate::registers::{Compute, Mask, Registers};

const COPIES: usize = 64;

/// Compute steps without a predicate that follow each other in one basic block.
pub(crate) struct Sequence {
    pub(crate) steps: Vec<Compute>,
    /// Whether any step is affine or temporary.
    pub(crate) has_shortcuts: bool,
    /// Which copy of [`call`] runs them.
    copy: u8,
}

impl Sequence {
    /// The `number`-th sequence of its function, which starts with `first`.
    pub(crate) fn new(number: usize, first: Compute) -> Self {
        let mut own =
            Self { steps: Vec::new(), has_shortcuts: false, copy: (number % COPIES) as u8 };
        own.push(first);
        own
    }

    pub(crate) fn has_room(&self) -> bool {
        self.steps.len() < 8
    }

    pub(crate) fn push(&mut self, step: Compute) {
        self.has_shortcuts |= step.affine.is_some() || step.is_temporary;
        self.steps.push(step);
    }

    #[inline(always)]
    pub(crate) fn run(&self, warps: &mut [Registers], masks: &[Mask]) {
        macro_rules! copies {
            ($($copy:literal)*) => {
                match self.copy {
                    $($copy => call::<$copy>(&self.steps, warps, masks),)*
                    _ => unreachable!("there are {COPIES} copies"),
                }
            };
        }
        copies!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
            32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63)
    }
}

/// Gives each of up to eight steps a call instruction of its own.
#[inline(never)]
fn call<const COPY: u8>(steps: &[Compute], warps: &mut [Registers], masks: &[Mask]) {
    // Without this, the compiler would merge the copies.
    black_box(COPY);
    macro_rules! steps {
        ($($index:literal)*) => {$(
            let Some(step) = steps.get($index) else { return };
            step.run_all(warps, masks);
        )*};
    }
    steps!(0 1 2 3 4 5 6 7);
}
