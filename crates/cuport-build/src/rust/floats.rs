//! Mends the float operations for which LLVM picks PTX that does not do what Rust says.
//!
//! That is a matter of safety too. LLVM knows the sign of `x.abs()` and of `x % y`, and so drops the
//! check of an index that is made from their bits.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::instruction::Instruction;

/// The instructions whose result does not depend on the sign or the payload of a NaN operand.
const ARITHMETIC: [&str; 17] = [
    "add", "sub", "mul", "div", "fma", "min", "max", "setp", "testp", "cvt", "rcp", "sqrt",
    "rsqrt", "sin", "cos", "ex2", "lg2",
];

fn is_float(instruction: &Instruction<'_>) -> bool {
    matches!(instruction.ty(), "f32" | "f64")
}

/// Returns `body` with an exact `%`, and with an `abs` and a `neg` that treat a NaN as Rust does.
pub(super) fn exact(body: &str) -> String {
    // `truncated` has the registers that hold a quotient rounded towards zero, or its negation.
    // Nothing but LLVM's code for `%` rounds so, since `core` has no `trunc`.
    let (mut truncated, mut observed, mut signs) = (HashSet::new(), Vec::new(), HashMap::new());
    for instruction in body.lines().flat_map(Instruction::all) {
        match (instruction.opcode, &instruction.operands[..]) {
            ("cvt.rzi.f32.f32" | "cvt.rzi.f64.f64", &[to, _]) => _ = truncated.insert(to),
            ("abs.f32" | "abs.f64" | "neg.f32" | "neg.f64", &[to, from]) => {
                signs.entry(to).or_insert_with(Vec::new).push(from);
            }
            _ if is_float(&instruction) && ARITHMETIC.contains(&instruction.name()) => {}
            _ => observed.extend(instruction.read()),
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

    let mended = |instruction: Instruction<'_>| {
        let bits = if instruction.ty() == "f32" { 32 } else { 64 };
        let sign = 1_u64 << (bits - 1);
        match (instruction.name(), &instruction.operands[..]) {
            _ if !is_float(&instruction) => None,
            // PTX leaves open what these two do to a NaN. Where only arithmetic takes the result
            // they stay, since they cost nothing there.
            ("abs", [to, from]) if with_bits.contains(to) => {
                Some(format!("and.b{bits} {to}, {from}, {:#x};", sign - 1))
            }
            ("neg", [to, from]) if with_bits.contains(to) => {
                Some(format!("xor.b{bits} {to}, {from}, {sign:#x};"))
            }
            // LLVM computes `x - trunc(x / y) * y`, which is far off for a large quotient.
            ("fma", [to, quotient, y, x] | [to, y, quotient, x])
                if truncated.contains(quotient) =>
            {
                Some(remainder(bits, to, x, y))
            }
            // It then picks `x` if `y` is infinite, which is wrong if both are. It tests so nowhere else.
            ("testp", [to, _]) if instruction.opcode.starts_with("testp.infinite") => {
                Some(format!("mov.pred {to}, 0;"))
            }
            _ => None,
        }
    };
    let line = |line: &str| Instruction::all(line).next().and_then(mended).unwrap_or(line.into());
    body.lines().map(|text| line(text) + "\n").collect()
}

/// A call of `cuport-kernel`'s exact `fmod`.
fn remainder(bits: u32, to: &str, x: &str, y: &str) -> String {
    format!(
        "{{\n.param .b{bits} param0;\n.param .b{bits} param1;\n.param .b{bits} retval0;\n\
         st.param.b{bits} [param0], {x};\nst.param.b{bits} [param1], {y};\n\
         call.uni (retval0), cuport_remainder_{bits}, (param0, param1);\n\
         ld.param.b{bits} {to}, [retval0];\n}}"
    )
}

/// Removes `.rn` from a float addition, subtraction or multiplication. The driver's compiler may
/// fuse a product and a sum only if neither instruction names its rounding.
pub(super) fn fusible(line: &str) -> Cow<'_, str> {
    let is_candidate =
        ["add.rn.f", "sub.rn.f", "mul.rn.f"].iter().any(|start| line.starts_with(start));
    if is_candidate { line.replacen(".rn", "", 1).into() } else { line.into() }
}

#[cfg(test)]
mod tests {
    use super::exact;

    #[test]
    fn a_sign_is_changed_in_the_bits_unless_only_arithmetic_takes_it() {
        let arithmetic = "abs.f64 %rd2, %rd1;\nneg.f64 %rd3, %rd2;\nmul.rn.f64 %rd4, %rd3, %rd3;\n";
        assert_eq!(exact(arithmetic), arithmetic);
        let stored = exact(&format!("{arithmetic}st.local.b64 [%rd9], %rd3;"));
        let expected =
            "and.b64 %rd2, %rd1, 0x7fffffffffffffff;\nxor.b64 %rd3, %rd2, 0x8000000000000000;";
        assert!(stored.starts_with(expected), "{stored}");
    }
}
