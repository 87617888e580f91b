//! Probes the host's uses of the arrays that it copies back from the device. Those are known by their names.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::outline::{BUILT_IN, Outline};
use super::source::{Source, is_among};

/// The names in the destination of each copy to the host, and those that they are passed or assigned as.
fn destinations<'a>(source: &Source<'a>, outline: &Outline<'a>) -> HashSet<&'a str> {
    let functions = HashMap::<_, _>::from_iter(
        outline.functions.iter().filter(|it| !it.is_device).map(|it| (it.name, it)),
    );
    let last_name = |range: &Range<usize>| {
        source.outer(range.clone()).filter(|&it| source.is_name(it)).last().map(|it| source.at(it))
    };
    let (mut pending, mut links) = (Vec::new(), HashMap::<&str, Vec<&str>>::new());
    let mut link = |a: &'a str, b: &'a str| {
        [(a, b), (b, a)].map(|(from, to)| links.entry(from).or_default().push(to))
    };
    for index in functions.values().flat_map(|it| it.body.clone()).filter(|&it| source.is_name(it))
    {
        if source.at(index + 1) == "=" && source.is_name(index + 2) && source.at(index + 3) == ";" {
            link(source.at(index), source.at(index + 2));
        } else if source.at(index + 1) != "(" {
        } else if let Some(function) = functions.get(source.at(index)) {
            let pairs = source.list(index + 1).into_iter().zip(&function.parameters);
            pairs
                .filter_map(|(given, own)| last_name(&given).zip(last_name(own)))
                .for_each(|(a, b)| _ = link(a, b));
        } else if source.at(index).starts_with("cudaMemcpy")
            && source
                .words(index..source.partner(index + 1))
                .any(|it| it == "cudaMemcpyDeviceToHost")
        {
            pending.extend(source.words(source.list(index + 1).remove(0)));
        }
    }
    let mut names = HashSet::new();
    while let Some(name) = pending.pop() {
        pending.extend(links.remove(name).into_iter().flatten());
        names.insert(name);
    }
    names
}

pub(super) fn probe<'a>(source: &mut Source<'a>, outline: &Outline<'a>) {
    let names = destinations(source, outline);
    let has_lambda = |body: Range<usize>| body.into_iter().any(|it| source.has(it, "( ( device"));
    let functions = Vec::from_iter(
        outline.functions.iter().filter(|it| !it.is_device && !has_lambda(it.body.clone())),
    );
    for &open in functions.into_iter().flat_map(|it| &it.subscripts) {
        let is_wanted = source.is_name(open - 1) && names.contains(source.before(open));
        let Some(start) = source.operand_start(open - 1).filter(|_| is_wanted) else { continue };
        let (close, end) = (source.partner(open), source.operand_end(open));
        let is_type = source.before(start) == "new" || is_among(source.before(open), BUILT_IN);
        if close > open + 1
            && !is_type
            && !source.is_addressed(start)
            && source.is_repeatable(start..open)
        {
            let is_write = source.at(end) == "=" && source.at(end + 1) != "=";
            source.insert_after(open, format!("cuportUses({}, (", source.spelt(start..open)));
            source.insert_before(close, format!("), {}, 0)", u8::from(is_write)));
        }
    }
}
