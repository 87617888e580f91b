//! The rows of a block that are known to be affine in the thread's index. An instruction on such rows is carried
//! out once for the block, and its result is written to the lanes only if something needs it there.

use super::threads::Threads;
use crate::affine::{Affine, Form, Linear, Sign};
use crate::program::{Fixed, Function};
use crate::registers::{ALL, Bank, Compute, LANES, Registers, Row, Value};
use crate::run::coordinates;
use crate::vectors::vectorised;

#[derive(Clone, Copy, Default)]
struct Entry {
    form: Option<Form>,
    /// Whether the lanes still hold older values.
    is_stale: bool,
}

pub(super) struct Forms {
    /// By bank and index.
    entries: [Vec<Entry>; 3],
    /// The index of the block's last thread.
    last: [u64; 3],
    /// For each warp and axis, the indices of the threads.
    indices: Vec<[[u32; LANES]; 3]>,
}

/// The form of a row that has the value of `lane` in all threads.
fn as_in(registers: &Registers, row: Row, lane: usize) -> Form {
    Form::uniform(registers.get(row, lane)).within(row.bank)
}

impl Forms {
    pub(super) fn new(kernel: &Function, block: [u32; 3], warps: usize) -> Self {
        let row = |warp: usize, axis: usize| {
            u32::collect(|lane| coordinates((warp * LANES + lane) as u64, block)[axis])
        };
        Self {
            entries: kernel.rows.map(|count| vec![Entry::default(); count as usize]),
            last: block.map(|size| u64::from(size) - 1),
            indices: (0..warps).map(|warp| [0, 1, 2].map(|axis| row(warp, axis))).collect(),
        }
    }

    #[inline(always)]
    fn entry(&mut self, row: Row) -> &mut Entry {
        &mut self.entries[row.bank as usize][row.index as usize]
    }

    #[inline(always)]
    pub(super) fn of(&self, row: Row) -> Option<&Form> {
        self.entries[row.bank as usize][row.index as usize].form.as_ref()
    }

    /// Whether an unsigned row is known to be below `limit` in all threads.
    pub(super) fn is_below(&self, row: Row, limit: u64) -> bool {
        let range = self.of(row).and_then(|it| it.range(row.bank, Sign::Unsigned, self.last));
        range.is_some_and(|[_, most]| most < limit.into())
    }

    /// For when the lanes of `rows` are overwritten.
    pub(super) fn forget(&mut self, rows: &[Row]) {
        rows.iter().for_each(|&row| *self.entry(row) = Entry::default());
    }

    /// Gives `%ctaid` the index of another block.
    #[inline(always)]
    pub(super) fn move_to(&mut self, index: [u32; 3], kernel: &Function, warps: &mut [Registers]) {
        for &(row, value) in kernel.fixed.iter().take_while(|(_, value)| !value.lasts()) {
            if let Fixed::Block(axis) = value {
                *self.entry(row) =
                    Entry { form: Some(Form::uniform(index[axis].into())), is_stale: true };
                if !kernel.lazy.contains(&row) {
                    self.fill(row, warps);
                }
            }
        }
    }

    /// Learns what `call::prepare` has put into new registers, of which `first` are the first warp's.
    pub(super) fn start(&mut self, kernel: &Function, first: &Registers) {
        for &(row, value) in &kernel.fixed {
            let mut form = as_in(first, row, 0);
            match value {
                Fixed::Thread(axis) => form.slopes[axis] = self.last[axis].min(1),
                Fixed::Lane | Fixed::LaneMask(_) | Fixed::Warp | Fixed::Frame { .. } => continue,
                _ => {}
            }
            self.entry(row).form = Some(form);
        }
        for affine in kernel.prelude.iter().filter_map(|it| it.affine.as_deref()) {
            self.entry(affine.output).form = self
                .result(affine)
                .or_else(|| self.is_uniform(affine).then(|| as_in(first, affine.output, 0)));
        }
    }

    #[inline(always)]
    fn result(&self, affine: &Affine) -> Option<Form> {
        let [a, b, c] = affine.inputs;
        affine.apply([*self.of(a)?, *self.of(b)?, *self.of(c)?], self.last)
    }

    /// Whether an instruction that is not linear has the same operands in all threads.
    #[inline(always)]
    fn is_uniform(&self, affine: &Affine) -> bool {
        affine.operation == Linear::Uniform
            && affine.inputs.iter().all(|&row| self.of(row).is_some_and(Form::is_uniform))
    }

    /// Makes sure that the lanes of `row` have their values.
    #[inline(always)]
    pub(super) fn fill(&mut self, row: Row, warps: &mut [Registers]) {
        if self.entry(row).is_stale {
            self.entry(row).is_stale = false;
            self.write(row, warps);
        }
    }

    #[inline(never)]
    fn write(&self, row: Row, warps: &mut [Registers]) {
        let Some(form) = self.of(row) else { return };
        macro_rules! write_as {
            ($type:ty) => {
                for (registers, indices) in warps.iter_mut().zip(&self.indices) {
                    let mut values = [form.start as $type; LANES];
                    for (&slope, indices) in form.slopes.iter().zip(indices).filter(|it| *it.0 != 0)
                    {
                        values = <$type>::collect(|lane| {
                            values[lane]
                                .wrapping_add((slope as $type).wrapping_mul(indices[lane].into()))
                        });
                    }
                    <$type>::store(registers, row.index, ALL, values);
                }
            };
        }
        vectorised!({ if row.bank == Bank::Wide { write_as!(u64) } else { write_as!(u32) } })
    }

    /// Carries out `steps` for the threads `active`. `is_all` says that those are all that the block has.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        steps: &[Compute],
        warps: &mut [Registers],
        active: &Threads,
        is_all: bool,
    ) {
        let (span, widened) = (
            active.warps(),
            u32::collect(|warp| u32::from(active.masks[warp] != 0).wrapping_neg()),
        );
        for step in steps {
            let (affine, is_whole) = (step.affine.as_deref(), is_all || step.is_temporary);
            let is_uniform = is_whole && affine.is_some_and(|it| self.is_uniform(it));
            if affine.is_some_and(|it| self.stands_in(it, warps, active, is_whole)) {
                continue;
            }
            let masks = if step.is_temporary { &widened } else { &active.masks };
            step.run_all(&mut warps[span.clone()], &masks[span.clone()]);
            if let Some(affine) = affine.filter(|_| is_uniform) {
                let lane = masks[span.start].trailing_zeros() as usize % LANES;
                self.entry(affine.output).form =
                    Some(as_in(&warps[span.start], affine.output, lane));
            }
        }
    }

    /// Notes the form of an instruction's result. If it returns false, the instruction has to run on the lanes too.
    /// `is_whole` says that no thread outside `active` will read the result's row.
    #[inline(always)]
    fn stands_in(
        &mut self,
        affine: &Affine,
        warps: &mut [Registers],
        active: &Threads,
        is_whole: bool,
    ) -> bool {
        let (output, is_test) = (affine.output, affine.output.bank == Bank::Predicate);
        let form = if is_whole || is_test { self.result(affine) } else { None };
        match form {
            Some(Form { start, .. }) if is_test => {
                for (warp, mask) in active.each() {
                    bool::store(
                        &mut warps[warp],
                        output.index,
                        mask,
                        (start as u32).wrapping_neg(),
                    );
                }
                true
            }
            // The operands of an instruction that is not lazy are never stale.
            Some(form) => {
                *self.entry(output) = Entry { form: Some(form), is_stale: affine.is_lazy };
                affine.is_lazy
            }
            None => {
                for row in affine.inputs {
                    self.fill(row, warps);
                }
                if !is_whole {
                    self.fill(output, warps);
                }
                *self.entry(output) = Entry::default();
                false
            }
        }
    }
}
