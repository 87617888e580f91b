//! Wraps a float instruction's step, so that its result is moved as a `Jitter` says.

use cuport_syntax::ptx::Type;

use super::flow::Effects;
use super::opcode::Opcode;
use crate::jitter::{Jitter, Jittered};
use crate::program::{Instruction, Step};
use crate::registers::{Compute, Row, Value};
use crate::rounding::Mode;

/// A decoded step, with the rows of its result and of up to three operands.
struct Plain {
    step: Compute,
    target: Row,
    operands: [Row; 3],
}

impl Plain {
    /// `change` gets the step's result and the operands that it had.
    fn then<T: Value<Lanes: Copy>>(
        self,
        change: impl Fn(T, [T; 3]) -> T + Send + Sync + 'static,
    ) -> Step {
        let Self { step, target, operands } = self;
        Step::compute(
            #[inline(always)]
            move |registers, mask| {
                let [a, b, c] = operands.map(|row| *T::row(registers, row.index));
                step.run(registers, mask);
                let results = T::row(registers, target.index);
                let changed = T::collect(
                    #[inline(always)]
                    |lane| {
                        let operands = [T::lane(&a, lane), T::lane(&b, lane), T::lane(&c, lane)];
                        change(T::lane(results, lane), operands)
                    },
                );
                T::store(registers, target.index, mask, changed);
            },
        )
    }

    fn rounded<T>(self, name: &str, jitter: Jitter) -> Step
    where
        T: Value<Lanes: Copy> + Jittered + std::ops::Neg<Output = T> + From<u8>,
    {
        macro_rules! then {
            (|$result:ident, $operands:pat_param| $changed:expr) => {
                self.then(
                    #[inline(always)]
                    move |$result: T, $operands| $changed,
                )
            };
        }
        match name {
            "add" => then!(|result, [a, b, _]| T::sum(jitter, result, [a, b])),
            "sub" => then!(|result, [a, b, _]| T::sum(jitter, result, [a, -b])),
            "mul" => then!(|result, [a, b, _]| T::product(jitter, result, [a, b])),
            "fma" | "mad" => then!(|result, operands| T::fused(jitter, result, operands)),
            "div" => then!(|result, [a, b, _]| T::quotient(jitter, result, [a, b])),
            "rcp" => then!(|result, [a, _, _]| T::quotient(jitter, result, [1.into(), a])),
            "sqrt" => then!(|result, [a, _, _]| T::root(jitter, result, a)),
            _ => Step::Compute(self.step),
        }
    }

    /// Moves the result of an `.approx` instruction by about half of the error that PTX allows it.
    /// That error is `relative` to the result, `absolute`, or `growing` with the operand.
    fn estimated(self, name: &str, jitter: Jitter) -> Step {
        const EPSILON: f32 = f32::EPSILON;
        let [relative, absolute, growing] = match name {
            "sin" | "cos" => [0.0, 2.0 * EPSILON, EPSILON / 2.0],
            "lg2" => [EPSILON, EPSILON, 0.0],
            "tanh" => [2048.0 * EPSILON, 0.0, 0.0],
            _ => [EPSILON, 0.0, 0.0],
        };
        self.then(move |result: f32, [a, _, _]| {
            let error = relative * result.abs() + absolute + growing * a.abs();
            let sign = if jitter.coin(result.to_bits().into()) { 1.0 } else { -1.0 };
            // Results with few digits, such as 1 or 0.25, are exact on a GPU too.
            let is_exact = result.to_bits() & 0xffff == 0 || !result.is_normal();
            if is_exact { result } else { result + sign * error * f32::from(jitter.ulps) }
        })
    }
}

/// Jitters `instruction` if it is float arithmetic that rounds to nearest or estimates.
pub(super) fn apply(
    jitter: Jitter,
    opcode: &str,
    effects: &Effects,
    instruction: Instruction,
) -> Instruction {
    let mut opcode = Opcode::new(opcode);
    let operands = effects.reads.get(instruction.is_guarded().into()..).unwrap_or_default();
    let is_nearest = opcode.rounding("").is_none_or(|mode| mode == Mode::Nearest);
    let is_wanted = (jitter.ulps > 0 || jitter.is_unfused) && is_nearest && !opcode.flag("sat");
    let is_estimate = opcode.one_of(&["approx", "full"]).is_some();
    let is_arithmetic = ["add", "sub", "mul", "fma", "mad", "div", "rcp", "sqrt"];
    let is_wanted = is_wanted && (is_estimate || is_arithmetic.contains(&opcode.name));
    let step = match (instruction.step, opcode.ty(), &effects.writes[..], operands.last()) {
        (Step::Compute(step), Some(Type::Float(bits @ (32 | 64))), &[target], Some(last))
            if is_wanted =>
        {
            let operands = [0, 1, 2].map(|index| *operands.get(index).unwrap_or(last));
            let plain = Plain { step, target, operands };
            match (bits, is_estimate) {
                (32, true) => plain.estimated(opcode.name, jitter),
                (32, false) => plain.rounded::<f32>(opcode.name, jitter),
                // An `f64` estimate only starts Newton's method, which removes its error.
                (_, true) => Step::Compute(plain.step),
                (_, false) => plain.rounded::<f64>(opcode.name, jitter),
            }
        }
        (step, ..) => step,
    };
    Instruction { step, ..instruction }
}
