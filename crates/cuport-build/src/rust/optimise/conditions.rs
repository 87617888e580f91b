//! Makes one predicate of the conditions under which several checks fail, from few instructions.

use std::collections::BTreeMap;

use super::values::{Id, Value, Values};

/// A predicate, and whether the check fails if that is false rather than true.
pub(super) type Condition = (Id, bool);

/// A check that `index` is below `bound`, both unsigned.
struct Bounded<'a> {
    index: Id,
    bound: Id,
    /// The `cvt` that gives the index 64 bits, or nothing if both have 32.
    widening: &'a str,
}

fn bounded<'a>(values: &mut Values<'a>, (predicate, is_negated): Condition) -> Option<Bounded<'a>> {
    let (opcode, &[a, b]) = values.parts(predicate) else { return None };
    let (relation, ty) = opcode.strip_prefix("setp.")?.split_once('.')?;
    let (index, bound) = match (relation, is_negated) {
        ("ge", false) | ("lt", true) => (a, b),
        ("le", false) | ("gt", true) if values.integer(b).is_none() => (b, a),
        ("gt", false) | ("le", true) => {
            let bound = values.integer(b).filter(|&it| it < 1 << 31)? + 1;
            (a, values.id(Value::Integer(bound)))
        }
        _ => return None,
    };
    match (ty, values.parts(index)) {
        _ if values.integer(index).is_some() => None,
        ("u32", _) => Some(Bounded { index, bound, widening: "" }),
        ("u64", (widening @ ("cvt.s64.s32" | "cvt.u64.u32"), &[index]))
            if values.stem(index) == "%r" =>
        {
            let is_small = values.integer(bound).is_some_and(|it| it < 1 << 31);
            Some(Bounded { index, bound, widening: if is_small { "" } else { widening } })
        }
        _ => None,
    }
}

/// Of the indices that differ by constants, keeps the two at the ends. If both are below a bound of less
/// than 2^31, and they are less than 2^31 apart, so are those between.
fn outermost(values: &Values<'_>, indices: &[Id]) -> Vec<Id> {
    let mut families = BTreeMap::<Id, BTreeMap<i64, Id>>::new();
    for &index in indices {
        let (base, offset) = values.offset(index, "add.s32");
        families.entry(base).or_default().insert(offset, index);
    }
    let ends = |family: &BTreeMap<i64, Id>| {
        [family.first_key_value(), family.last_key_value()].map(|it| Some(*it?.1))
    };
    let mut kept = Vec::from_iter(families.values().flat_map(ends).flatten());
    kept.dedup();
    kept
}

/// A condition that holds exactly if one of `conditions` does.
pub(super) fn any<'a>(values: &mut Values<'a>, conditions: &[Condition]) -> Option<Condition> {
    let (mut by_bound, mut all) = (BTreeMap::<(Id, &str), Vec<Id>>::new(), Vec::new());
    for &condition in conditions {
        match bounded(values, condition) {
            Some(it) => by_bound.entry((it.bound, it.widening)).or_default().push(it.index),
            None if condition.1 => all.push(values.computed("not.pred", &[condition.0], "%p")),
            None => all.push(condition.0),
        }
    }
    // Either widening keeps the unsigned order, so only the largest index has to be compared.
    for ((bound, widening), mut indices) in by_bound {
        if values.integer(bound).is_some_and(|it| it < 1 << 31) {
            indices = outermost(values, &indices);
        }
        let largest =
            indices.into_iter().reduce(|a, b| values.computed("max.u32", &[a, b], "%r"))?;
        all.push(if widening.is_empty() {
            values.computed("setp.ge.u32", &[largest, bound], "%p")
        } else {
            let wide = values.computed(widening, &[largest], "%rd");
            values.computed("setp.ge.u64", &[wide, bound], "%p")
        });
    }
    all.into_iter().reduce(|a, b| values.computed("or.pred", &[a, b], "%p")).map(|it| (it, false))
}

/// A condition that holds if one of `conditions` does, and may hold otherwise too. Where a counter is
/// compared with one end several times, it holds if that end lies within the counter's range.
pub(super) fn at_least_any(values: &mut Values<'_>, conditions: &[Condition]) -> Option<Condition> {
    let (mut ranges, mut all) = (BTreeMap::<(Id, Id, bool), [i64; 2]>::new(), Vec::new());
    for &(predicate, is_negated) in conditions {
        match (values.parts(predicate), is_negated) {
            ((opcode @ ("setp.eq.b32" | "setp.eq.b64"), &[a, b]), false)
            | ((opcode @ ("setp.ne.b32" | "setp.ne.b64"), &[a, b]), true) => {
                let is_wide = opcode.ends_with("64");
                let [(a, from), (b, to)] =
                    [a, b].map(|it| values.offset(it, if is_wide { "add.s64" } else { "add.s32" }));
                let [least, most] = ranges.entry((a, b, is_wide)).or_insert([from - to; 2]);
                (*least, *most) = ((from - to).min(*least), (from - to).max(*most));
            }
            _ => all.push((predicate, is_negated)),
        }
    }
    for ((a, b, is_wide), [least, most]) in ranges {
        let (sub, compare, stem) = if is_wide {
            ("sub.s64", "setp.le.u64", "%rd")
        } else {
            ("sub.s32", "setp.le.u32", "%r")
        };
        let [least, span] =
            [least, most - least].map(|it| values.id(Value::Integer(it.cast_unsigned())));
        let difference = values.computed(sub, &[b, a], stem);
        let beyond = values.computed(sub, &[difference, least], stem);
        all.push((values.computed(compare, &[beyond, span], "%p"), false));
    }
    any(values, &all)
}
