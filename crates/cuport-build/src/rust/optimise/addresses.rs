//! Computes `base + index * size` in one instruction, where the index has 32 bits. LLVM takes three or more,
//! because the index check needs the widened index too.

use super::values::{Id, Value, Values};

/// `widening` gives `index` 64 bits. The value is that times `scale`, plus `rest`.
struct Sum<'a> {
    widening: &'a str,
    index: Id,
    scale: u64,
    rest: Option<Id>,
}

fn sum<'a>(values: &mut Values<'a>, id: Id, depth: u32) -> Option<Sum<'a>> {
    let depth = depth.checked_sub(1)?;
    match values.parts(id) {
        (widening @ ("cvt.s64.s32" | "cvt.u64.u32"), &[index]) if values.stem(index) == "%r" => {
            Some(Sum { widening, index, scale: 1, rest: None })
        }
        (opcode @ ("shl.b64" | "mul.lo.s64"), &[inner, by]) => {
            let factor = values
                .integer(by)
                .map(|by| if opcode == "shl.b64" { 1 << by.min(32) } else { by })?;
            let inner = sum(values, inner, depth)?;
            let scale = inner.scale.checked_mul(factor).filter(|&it| it < 1 << 31)?;
            Some(Sum {
                scale,
                rest: inner.rest.map(|rest| values.computed(opcode, &[rest, by], "%rd")),
                ..inner
            })
        }
        // A constant stays outside, since an access adds one for nothing. The newer operand is likelier to be the index.
        ("add.s64", &[a, b]) if values.integer(b).is_none() => {
            let (inner, other) = [(a.max(b), a.min(b)), (a.min(b), a.max(b))]
                .into_iter()
                .find_map(|(inner, other)| Some((sum(values, inner, depth)?, other)))?;
            let rest =
                inner.rest.map_or(other, |rest| values.computed("add.s64", &[rest, other], "%rd"));
            Some(Sum { rest: Some(rest), ..inner })
        }
        _ => None,
    }
}

/// The same value as `id`, from one `mul.wide`, which ptxas joins with the addition.
pub(super) fn widened_once(values: &mut Values<'_>, id: Id) -> Option<Id> {
    let Sum { widening, index, scale, rest } = sum(values, id, 6).filter(|it| it.scale > 1)?;
    let (scale, is_signed) = (values.id(Value::Integer(scale)), widening.ends_with("s32"));
    let product = values.computed(
        if is_signed { "mul.wide.s32" } else { "mul.wide.u32" },
        &[index, scale],
        "%rd",
    );
    Some(rest.map_or(product, |rest| values.computed("add.s64", &[rest, product], "%rd")))
}
