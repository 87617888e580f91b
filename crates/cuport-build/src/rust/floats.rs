//! Mends the float operations for which LLVM picks PTX that does not do what Rust says.
//!
//! That is a matter of safety too. LLVM knows the sign of `x.abs()` and of `x % y`, and so drops the
//! check of an index that is made from their bits.

use std::collections::{HashMap, HashSet};

use bumpalo::Bump;
use cuport_syntax::ptx::{Instruction, Operand, Statement};

use super::{parsed, registers};

/// The instructions whose result does not depend on the sign or the payload of a NaN operand.
const ARITHMETIC: [&str; 17] = [
    "add", "sub", "mul", "div", "fma", "min", "max", "setp", "testp", "cvt", "rcp", "sqrt",
    "rsqrt", "sin", "cos", "ex2", "lg2",
];

fn is_float(instruction: &Instruction<'_>) -> bool {
    matches!(instruction.ty(), "f32" | "f64")
}

/// Returns `body` with an exact `%`, and with an `abs` and a `neg` that treat a NaN as Rust does.
pub(super) fn exact<'a>(body: &[Statement<'a>], arena: &'a Bump) -> Vec<Statement<'a>> {
    // `truncated` has the registers that hold a quotient rounded towards zero, or its negation.
    // Nothing but LLVM's code for `%` rounds so, since `core` has no `trunc`.
    let (mut truncated, mut observed, mut signs) = (HashSet::new(), Vec::new(), HashMap::new());
    for instruction in body.iter().filter_map(Statement::instruction) {
        match (instruction.opcode, &instruction.operands[..]) {
            ("cvt.rzi.f32.f32" | "cvt.rzi.f64.f64", &[Operand::Name(to, _), _]) => {
                _ = truncated.insert(to)
            }
            ("abs.f32" | "abs.f64" | "neg.f32" | "neg.f64", [Operand::Name(to, _), from]) => {
                signs.entry(*to).or_insert_with(Vec::new).push(from.name().unwrap_or_default());
            }
            _ if is_float(instruction) && ARITHMETIC.contains(&instruction.name()) => {}
            _ => observed.extend(registers::read(instruction)),
        }
    }
    let negated = signs.iter().filter(|(_, from)| from.iter().all(|it| truncated.contains(it)));
    truncated.extend(Vec::from_iter(negated.map(|(&to, _)| to)));
    let mut with_bits = HashSet::new();
    while let Some(register) = observed.pop() {
        if with_bits.insert(register) {
            observed.extend(signs.get(register).into_iter().flatten());
        }
    }

    let is_in = |set: &HashSet<&str>, operand: &Operand<'_>| {
        operand.name().is_some_and(|it| set.contains(it))
    };
    let mended = |instruction: &Instruction<'_>| {
        let bits = if instruction.ty() == "f32" { 32 } else { 64 };
        let sign = 1_u64 << (bits - 1);
        match (instruction.name(), &instruction.operands[..]) {
            _ if !is_float(instruction) => None,
            // PTX leaves open what these two do to a NaN. Where only arithmetic takes the result
            // they stay, since they cost nothing there.
            ("abs", [to, from]) if is_in(&with_bits, to) => {
                Some(format!("and.b{bits} {to}, {from}, {:#x};", sign - 1))
            }
            ("neg", [to, from]) if is_in(&with_bits, to) => {
                Some(format!("xor.b{bits} {to}, {from}, {sign:#x};"))
            }
            // LLVM computes `x - trunc(x / y) * y`, which is far off for a large quotient.
            ("fma", [to, quotient, y, x] | [to, y, quotient, x]) if is_in(&truncated, quotient) => {
                Some(remainder(bits, to, x, y))
            }
            // It then picks `x` if `y` is infinite, which is wrong if both are. It tests so nowhere else.
            ("testp", [to, _]) if instruction.opcode.starts_with("testp.infinite") => {
                Some(format!("mov.pred {to}, 0;"))
            }
            _ => None,
        }
    };
    let replaced = |statement: &Statement<'a>| match statement.instruction().and_then(mended) {
        Some(text) => parsed(arena.alloc_str(&text)),
        None => vec![statement.clone()],
    };
    body.iter().flat_map(replaced).collect()
}

/// A call of `cuport-kernel`'s exact `fmod`.
fn remainder(bits: u32, to: &Operand<'_>, x: &Operand<'_>, y: &Operand<'_>) -> String {
    format!(
        "{{\n.param .b{bits} param0;\n.param .b{bits} param1;\n.param .b{bits} retval0;\n\
         st.param.b{bits} [param0], {x};\nst.param.b{bits} [param1], {y};\n\
         call.uni (retval0), cuport_remainder_{bits}, (param0, param1);\n\
         ld.param.b{bits} {to}, [retval0];\n}}"
    )
}

/// Removes `.rn` from a float addition, subtraction or multiplication. The driver's compiler may
/// fuse a product and a sum only if neither instruction names its rounding.
pub(super) fn fusible<'a>(opcode: &'a str, arena: &'a Bump) -> &'a str {
    let is_candidate =
        ["add.rn.f", "sub.rn.f", "mul.rn.f"].iter().any(|start| opcode.starts_with(start));
    if is_candidate { arena.alloc_str(&opcode.replacen(".rn", "", 1)) } else { opcode }
}

#[cfg(test)]
mod tests {
    fn exact(body: &str) -> String {
        let arena = bumpalo::Bump::new();
        super::exact(&super::parsed(body), &arena).iter().map(|it| format!("{it}\n")).collect()
    }

    #[test]
    fn a_sign_is_changed_in_the_bits_unless_only_arithmetic_takes_it() {
        let arithmetic = "abs.f64 %rd2, %rd1;\nneg.f64 %rd3, %rd2;\nmul.rn.f64 %rd4, %rd3, %rd3;\n";
        assert_eq!(exact(arithmetic), arithmetic);
        let stored = exact(&format!("{arithmetic}st.local.b64 [%rd9], %rd3;"));
        let expected =
            "and.b64 %rd2, %rd1, 9223372036854775807;\nxor.b64 %rd3, %rd2, -9223372036854775808;";
        assert!(stored.starts_with(expected), "{stored}");
    }
}
