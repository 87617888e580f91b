//! Local memory whose size is known only when a function runs.

use cuport_syntax::ptx::Type;

use super::Decoder;
use crate::program::{Alloca, Step};
use crate::registers::{Compute, Row, lanes};

fn copy(to: Row, from: Row) -> Step {
    Step::Compute(Compute::new(move |registers, mask| {
        lanes(mask).for_each(|lane| registers.set(to, lane, registers.get(from, lane)));
    }))
}

impl Decoder<'_, '_, '_> {
    pub(super) fn stack(&mut self) -> Option<Step> {
        let ty = self.opcode.ty().filter(|&ty| ty == Type::U64)?;
        let [start, top] = self.names.stack();
        self.effects.reads.push(top);
        self.effects.writes.push(top);
        Some(match self.opcode.name {
            "stacksave" => copy(self.output(0, ty)?, top),
            "stackrestore" => copy(top, self.input(0, ty)?),
            _ => {
                let alignment = self.literal(2).unwrap_or(8).clamp(1, 1 << 16);
                let (result, size) = (self.output(0, ty)?, self.input(1, ty)?);
                Step::Alloca(Box::new(Alloca { result, size, alignment, start, top }))
            }
        })
    }
}
