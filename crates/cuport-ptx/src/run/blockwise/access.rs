//! Carries out one load, store or atomic operation for all threads of a block.

use cuport_syntax::ptx::Space;

use super::block::Block;
use super::pattern::Pattern;
use super::threads::Threads;
use super::{DOUBT, Doubt, ensure};
use crate::affine::Form;
use crate::memory::{PARAMETER_WINDOW, slot};
use crate::program::{Action, Transfer};
use crate::registers::{ALL, Bank, LANES, Registers, Value};
use crate::run::access::{Extent, Place, carry_out, resolve};
use crate::run::moves;
use crate::run::offsets::{Offsets, Shape};
use crate::vectors::vectorised;

/// An access that is known to be aligned, and to lie within one piece of memory.
pub(super) struct Access<'a> {
    pub(super) transfer: &'a Transfer,
    pub(super) active: &'a Threads,
    pub(super) pattern: &'a mut Pattern,
    /// The offset of its lowest address in that piece.
    pub(super) origin: usize,
    pub(super) registers: &'a mut [Registers],
}

impl Access<'_> {
    /// Loads from `bytes`, which start at the lowest address.
    #[inline(always)]
    pub(super) fn load(&mut self, bytes: &[u8]) {
        let Self { transfer, active, pattern, registers, .. } = self;
        vectorised!({
            match transfer.data[..] {
                [row] if row.bank == Bank::Narrow && transfer.ty.bytes() == 4 => {
                    for (warp, mask) in active.each() {
                        let (registers, offsets) = (&mut registers[warp], &pattern.warps[warp]);
                        match mask {
                            ALL => moves::read_row(
                                &mut registers.narrow[row.index as usize].0,
                                bytes,
                                offsets,
                                true,
                            ),
                            _ => u32::store(
                                registers,
                                row.index,
                                mask,
                                moves::elements(bytes, offsets, true),
                            ),
                        }
                    }
                }
                _ => {
                    for (warp, mask) in active.each() {
                        moves::load(
                            transfer,
                            &mut registers[warp],
                            bytes,
                            pattern.offsets(warp, mask),
                        );
                    }
                }
            }
        })
    }
}

impl Block<'_, '_> {
    #[inline(always)]
    pub(super) fn access(&mut self, transfer: &Transfer, active: &Threads) -> Result<(), Doubt> {
        let semantics = &transfer.semantics;
        let is_signal = semantics.scope.is_some() && !matches!(transfer.action, Action::Atomic(_));
        ensure(!(is_signal || semantics.polls || semantics.acquires || semantics.releases))?;
        if !matches!(transfer.action, Action::Load) && !self.attempt.memory.ignores_nans {
            ensure(self.warps.iter().all(|it| it.nans.is_empty()))?;
        }
        let pattern = &self.patterns[transfer.accessor as usize];
        let (size, form) = (pattern.size, self.forms.of(transfer.base));
        if let Some([lowest, lead]) = pattern.place(transfer, form, &self.warps, active) {
            let extent = self.locate(transfer, lead)?;
            if extent.holds(lowest, size) && lowest & (transfer.size() - 1) == 0 {
                return self.carry_out(transfer, active, extent, lowest);
            }
        }
        self.forms.fill(transfer.base, &mut self.warps);
        self.access_anew(transfer, active.clone())
    }

    /// Learns the pattern of the threads that use the same piece of memory as the first, until none is left.
    #[inline(always)]
    fn access_anew(&mut self, transfer: &Transfer, mut pending: Threads) -> Result<(), Doubt> {
        vectorised!({
            while let Some((warp, mask)) = { pending.each().next() } {
                let extent = self.locate(
                    transfer,
                    transfer.address(&self.warps[warp], mask.trailing_zeros() as usize % LANES),
                )?;
                let pattern = &mut self.patterns[transfer.accessor as usize];
                let lowest = pattern.learn(
                    transfer,
                    &self.warps,
                    &pending,
                    extent.start..extent.start + extent.size,
                )?;
                pattern.is_lasting = self.attempt.program.functions[0].is_lasting(transfer.base);
                pattern.form = self
                    .forms
                    .of(transfer.base)
                    .map(|it| Form { start: lowest.wrapping_sub(it.start), ..*it });
                let done = pattern.threads.clone();
                self.carry_out(transfer, &done, extent, lowest)?;
                pending.remove(&done);
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn locate(&mut self, transfer: &Transfer, address: u64) -> Result<Extent, Doubt> {
        let (space, window) = resolve(transfer.space, address);
        let index = slot::index(address.wrapping_sub(window));
        let (place, start, size) = match space {
            Space::Shared => (
                Place::Shared(index),
                window + slot::start(index),
                self.arrays.get(index).ok_or(DOUBT)?.bytes.len(),
            ),
            Space::Local => (
                Place::Local { frame: 0, part: index },
                window + slot::start(index),
                self.locals[0].get(index).ok_or(DOUBT)?.len() / LANES,
            ),
            Space::Param => {
                (Place::Parameters, PARAMETER_WINDOW, self.attempt.launch.parameters.len())
            }
            _ => self
                .global
                .find(address, transfer)
                .map(|(index, found)| (Place::Global(index), found.base, found.size as usize))?,
        };
        Ok(Extent { place, start, size: size as u64 })
    }

    #[inline(always)]
    fn carry_out(
        &mut self,
        transfer: &Transfer,
        active: &Threads,
        extent: Extent,
        lowest: u64,
    ) -> Result<(), Doubt> {
        vectorised!({
            let Self { patterns, warps: registers, global, arrays, locals, attempt, .. } = self;
            let (pattern, origin) =
                (&mut patterns[transfer.accessor as usize], (lowest - extent.start) as usize);
            let access = Access { transfer, active, pattern, origin, registers };
            match (extent.place, &transfer.action) {
                (Place::Global(index), _) => global.access(index, access),
                (Place::Shared(index), _) => arrays[index].access(access, global.running.phase),
                (Place::Local { part, .. }, Action::Load | Action::Store) => {
                    for (warp, mask) in active.each() {
                        let of = u32::collect(|lane| {
                            access.pattern.warps[warp].of[lane] + lane as u32 * extent.size as u32
                        });
                        let offsets = Offsets { of, origin, mask, shape: Shape::Loose };
                        carry_out(
                            transfer,
                            &mut access.registers[warp],
                            &mut locals[warp][part],
                            &offsets,
                            false,
                        );
                    }
                    Ok(())
                }
                (Place::Parameters, Action::Load) => {
                    { access }.load(&attempt.launch.parameters[origin..]);
                    Ok(())
                }
                _ => Err(DOUBT),
            }
        })
    }
}
