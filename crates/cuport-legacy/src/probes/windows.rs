//! Probes the integers that have another size on Windows.

use std::env;
use std::ops::Range;

use super::outline::{Function, Outline};
use super::source::{Source, is_among};

const HOOK: &str =
    r#"void cuportWideLongHook(void) __asm__("cuportHostHasWideLong") __attribute__((weak)); "#;
/// This is no function, since the finding would then be at that function's line.
const ON_HOST: &str =
    "({ void (*volatile cuportHook)(void) = cuportWideLongHook; if (cuportHook) cuportHook(); })";

/// The operand that ends at `last` and the count, if `sign` shifts it.
fn shift(source: &Source<'_>, last: usize, sign: &str) -> Option<[Range<usize>; 2]> {
    let count = source.has(last + 1, sign).then_some(last + 3)?;
    Some([
        source.operand_start(last)?..last + 1,
        count..source.operand_end(source.partner(count) + 1),
    ])
}

/// Whether two counts of shifts add up to 32, as numbers or as `n` and `32 - n`.
fn make_32(source: &Source<'_>, counts: [&Range<usize>; 2]) -> bool {
    let [a, b] = counts.map(|it| source.spelt(it.clone()).replace([' ', '(', ')'], ""));
    let sum = a.parse::<u32>().ok().zip(b.parse::<u32>().ok()).map(|(a, b)| a.saturating_add(b));
    sum == Some(32) || a == format!("32-{b}") || b == format!("32-{a}")
}

/// The operand that ends at `last`, if it is rotated as one of 32 bits.
fn rotated(source: &Source<'_>, last: usize) -> Option<Range<usize>> {
    let [operand, count] = shift(source, last, "> >")?;
    let is_inside = |it: &usize| !matches!(source.at(*it), ";" | "{" | "}");
    let mut around = (0..last)
        .rev()
        .take(64)
        .take_while(is_inside)
        .chain((last..source.len()).take(64).take_while(is_inside));
    let is_other_half = |[other, back]: [Range<usize>; 2]| {
        source.words(other).eq(source.words(operand.clone())) && make_32(source, [&count, &back])
    };
    around.any(|it| shift(source, it, "< <").is_some_and(is_other_half)).then_some(operand)
}

/// The operand that ends at `last`, if it is divided by 2^32 to get a fraction.
fn scaled(source: &Source<'_>, last: usize) -> Option<Range<usize>> {
    let is_cast = source.at(last + 2) == "(" && is_among(source.at(last + 3), "float double");
    let divisor = source.at(last + if is_cast { 5 } else { 2 }).to_ascii_lowercase();
    let is_range = ["4294967295", "4294967296", "0xffffffff"].iter().any(|it| {
        divisor.strip_prefix(it).is_some_and(|rest| {
            rest.starts_with('.') || (is_cast && rest.chars().all(|c| "ul".contains(c)))
        })
    });
    Some(source.operand_start(last).filter(|_| is_range && source.at(last + 1) == "/")?..last + 1)
}

pub(super) fn probe_longs(source: &mut Source<'_>, outline: &Outline<'_>, function: &Function<'_>) {
    for last in function.body.clone().filter(|_| !outline.longs.is_empty()) {
        let Some(operand) = rotated(source, last).or_else(|| scaled(source, last)) else {
            continue;
        };
        if source.words(operand.clone()).any(|it| outline.longs.contains(it))
            && source.is_repeatable(operand.clone())
        {
            let value = source.spelt(operand.clone());
            let report = if function.is_device { "cuportHasWideLong()" } else { ON_HOST };
            let test = format!("sizeof({value}) == 8 && (unsigned long long)({value}) >> 32");
            source.insert_before(operand.start, format!("({test} ? {report} : (void)0, "));
            source.insert_after(last, ")".into());
            if !function.is_device {
                source.declare(HOOK);
            }
        }
    }
}

/// A sum of constants may stand where no call can, so this one is reported when the program starts.
pub(super) fn probe_rand_max(source: &mut Source<'_>) {
    for index in 0..source.len() {
        let is_sum = ["2147483647 + 1", "1 + 2147483647"].iter().any(|it| source.has(index, it));
        if is_sum
            && is_among(source.before(index), "( = , return")
            && is_among(source.at(index + 3), ") ; ,")
        {
            let (file, line) = source.place(index + 1);
            let folder = env::current_dir()
                .unwrap_or_default()
                .as_os_str()
                .as_encoded_bytes()
                .iter()
                .map(|byte| format!("\\{byte:03o}"))
                .collect::<String>();
            let file = if file.starts_with('/') { file.into() } else { format!("{folder}/{file}") };
            source.declare(r#"void cuportRandMaxHook(const char *, int) __asm__("cuportAddsToRandMax") __attribute__((weak)); "#);
            source.append(format!(
                "static __attribute__((constructor)) void cuportRandMax{index}(void) {{ if (cuportRandMaxHook) cuportRandMaxHook(\"{file}\", {line}); }}\n"
            ));
        }
    }
}
