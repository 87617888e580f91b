//! Probes the comparison that one of Thrust's sorts is given.

use super::outline::Outline;
use super::source::{Source, is_among};

const SORTS: &str = "sort stable_sort sort_by_key stable_sort_by_key";

pub(super) fn probe(source: &mut Source<'_>, outline: &Outline<'_>) {
    let is_open = (0..source.len()).any(|it| source.has(it, "using namespace thrust"));
    for index in outline.functions.iter().filter(|it| !it.is_device).flat_map(|it| it.body.clone())
    {
        let name = source.at(index);
        if !is_among(name, SORTS) || source.at(index + 1) != "(" {
            continue;
        }
        let is_bare = !matches!(source.before(index), "::" | "." | "->")
            && outline.functions.iter().all(|it| it.name != name);
        let arguments = source.list(index + 1);
        let [_, _, .., last] = &arguments[..] else { continue };
        // These two are right, and Thrust sorts faster if it sees them.
        let is_plain =
            ["thrust :: less <", "thrust :: greater <"].iter().any(|it| source.has(last.start, it));
        if (source.has(index - 2, "thrust ::") || (is_open && is_bare)) && !is_plain {
            source.insert_before(last.start, "cuportLastArgument(".into());
            source.insert_before(last.end, ", 0)".into());
        }
    }
}
