//! Carries out the `Check`s that markers and taints have left in the code.

use super::Runner;
use super::warp::LaneGroup;
use crate::program::{Check, Effect, Function, Origin};
use crate::registers::{Mask, Registers, Value, lanes};
use crate::vectors::vectorised;
use crate::{Fault, Problem, Stop, Undefined};

/// Whether an undefined value is at fault. A lane whose result nobody wants may still branch on what it has read. An
/// unset variable may be copied to where nothing reads it, and so may an unset part of one to anywhere.
fn matters(source: &Undefined, origin: Origin, effect: Effect) -> bool {
    match (source, effect) {
        (Undefined::Lane(_), _) => effect != Effect::Branch,
        (_, Effect::Branch | Effect::Address) | (Undefined::Variable(_, false), Effect::Global) => {
            true
        }
        _ => origin.first_use().is_some(),
    }
}

impl Check {
    /// The lanes of `mask` that have the fault which this looks for.
    #[inline(always)]
    pub(super) fn failing(&self, function: &Function, registers: &Registers, mask: Mask) -> Mask {
        match *self {
            Self::Index(row, ref array) => {
                let indices = u64::row(registers, row.index);
                mask & bool::collect(|lane| indices[lane] >= array.length)
            }
            Self::Reached(_) => mask,
            Self::Defined { origins, guard: (row, negation), effect } => {
                let fails = |&lane: &usize| {
                    let origin = Origin(registers.get(origins, lane) as u32);
                    function
                        .undefined
                        .get(origin.source())
                        .is_some_and(|it| matters(&it.0, origin, effect))
                };
                let used = lanes(mask & (registers.predicates[row as usize] ^ negation));
                used.filter(fails).fold(0, |all, lane| all | 1 << lane)
            }
        }
    }
}

impl Runner<'_, '_> {
    #[inline(never)]
    pub(super) fn check(&mut self, group: LaneGroup, check: &Check) -> Result<(), Stop> {
        let frame = &self.warp.frames[group.frame];
        let registers = &frame.registers;
        let function = &self.grid.program.functions[frame.function];
        let Some(lane) =
            lanes(vectorised!({ check.failing(function, registers, group.mask) })).next()
        else {
            return Ok(());
        };
        let fault = match *check {
            Check::Index(row, ref array) => {
                let index = registers.get(row, lane) as i64;
                self.fault(group, lane, Problem::PastPart { array: array.clone(), index })
            }
            Check::Reached(ref problem) => self.fault(group, lane, problem.clone()),
            Check::Defined { origins, .. } => {
                let origin = Origin(registers.get(origins, lane) as u32);
                let ((source, place), effect) =
                    (&function.undefined[origin.source()], self.stack(group));
                let (source, stack) = match source {
                    Undefined::Lane(_) => {
                        (Undefined::Lane(origin.lane()), self.stack_at(group, *place))
                    }
                    _ => (
                        source.clone(),
                        origin
                            .first_use()
                            .map_or(effect.clone(), |it| self.stack_at(group, Some(it))),
                    ),
                };
                let problem = Problem::UndefinedValue {
                    source,
                    origin: self.stack_at(group, *place),
                    effect,
                };
                Fault { stack, ..self.fault(group, lane, problem) }
            }
        };
        if self.is_new(group, (u32::MAX, 0)) {
            self.grid.host.fault(fault, &self.grid.view.memory)
        } else {
            Ok(())
        }
    }
}
