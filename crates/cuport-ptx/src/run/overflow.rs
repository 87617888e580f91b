//! Looks for an overflow of 32-bit arithmetic behind a bad address, in the values that the registers still hold.

use std::collections::{HashSet, VecDeque};

use crate::program::{Arithmetic, Definition, Function};
use crate::registers::{Bank, Registers, Row};

/// What `definition` would have given with more bits, if it has given `result` by an overflow.
fn exact(definition: &Definition, result: i32, value: impl Fn(Row) -> i32) -> Option<i64> {
    let values = Vec::from_iter(definition.operands.iter().map(|&row| i64::from(value(row))));
    let exact = match (definition.arithmetic, &values[..]) {
        // In `at += step`, the result has taken the place of an operand.
        (Arithmetic::Add, &[at, step] | &[step, at]) if at == result.into() => {
            i64::from(result.wrapping_sub(step as i32)) + step
        }
        (Arithmetic::Add, [a, b]) => a + b,
        (Arithmetic::Subtract, [a, b]) => a - b,
        (Arithmetic::Multiply, [a, b]) => a * b,
        (Arithmetic::MultiplyAdd, [a, b, c]) => a * b + c,
        (Arithmetic::Shift, &[a, bits @ 0..32]) => a << bits,
        _ => return None,
    };
    (exact as i32 == result && exact > i32::MAX.into()).then_some(exact)
}

/// The place and the exact result of an overflow that has made a negative index for the address in `base`.
pub(super) fn find(
    function: &Function,
    registers: &Registers,
    base: Row,
    lane: usize,
) -> Option<(Option<u32>, i64)> {
    let value = |row: Row| registers.get(row, lane) as i32;
    let (mut pending, mut seen) = (VecDeque::from([base]), HashSet::new());
    while let Some(row) = pending.pop_front() {
        for definition in
            function.definitions.get(&row).filter(|_| seen.insert(row)).into_iter().flatten()
        {
            if row.bank == Bank::Narrow
                && let Some(exact) = exact(definition, value(row), value)
            {
                return Some((definition.place, exact));
            }
            let is_index = |&operand: &Row| {
                row.bank == operand.bank
                    || (definition.arithmetic == Arithmetic::Extension && value(operand) < 0)
            };
            pending.extend(definition.operands.iter().copied().filter(is_index));
        }
    }
    None
}
