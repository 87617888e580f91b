//! Says how much of a program has been drafted, and what is left to do.

use std::collections::BTreeSet;
use std::fmt::Write;

use cuport_draft::{Draft, Drafted};

use crate::replay::{KernelStatus, Report};

/// The summary names at most this many gaps for one kernel.
const MOST_NAMED: usize = 3;

fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

pub(super) fn summary(draft: &Draft, report: &Report, left_out: usize) -> String {
    let (mut details, mut counts) = (String::new(), [0; 4]);
    let (steps, kernels): (Vec<_>, Vec<_>) =
        draft.kernels.iter().partition(|it| it.is_thrust && it.gaps.is_empty());
    for Drafted { instance: name, gaps, .. } in kernels.iter().copied() {
        let line = report.lines.iter().find(|line| line.name == *name);
        let (kind, detail) = match line
            .map_or(KernelStatus::Skipped("it has no original"), |line| report.standing(line))
        {
            _ if !gaps.is_empty() => {
                // The earliest gaps are named, because the first is often the cause of the later
                // ones.
                let mut seen = BTreeSet::new();
                let named = gaps.iter().filter(|gap| seen.insert(&gap.reason)).take(MOST_NAMED);
                let named =
                    Vec::from_iter(named.map(|gap| format!("at {}, {}", gap.place, gap.reason)));
                let count = counted(gaps.len(), "place", "places");
                (1, format!("has {count} to do by hand: {}", named.join("; ")))
            }
            KernelStatus::Passed => (0, String::new()),
            KernelStatus::Failed(lines, _) => {
                (2, format!("replays different: {}", lines.join("\n    ")))
            }
            KernelStatus::Skipped(reason) => (3, format!("was not replayed: {reason}")),
        };
        counts[kind] += 1;
        details.extend((kind > 0).then(|| format!("\n  `{name}` {detail}")));
    }
    let mut text = format!(
        "{} drafted, {} replay equal",
        counted(kernels.len(), "kernel", "kernels"),
        counts[0]
    );
    for (count, what) in
        counts[1..].iter().zip(["with a part left to do by hand", "different", "not replayed"])
    {
        text.extend((*count > 0).then(|| format!(", {count} {what}")));
    }
    text += ".";
    text.extend((!steps.is_empty()).then(|| {
        format!(
            " Thrust's algorithms have become {}, which the matrix checks.",
            counted(steps.len(), "further kernel", "further kernels")
        )
    }));
    text += &details;
    if left_out > 0 {
        let _ = write!(
            text,
            "\n  Left out: {} of templates that the first case does not launch.",
            counted(left_out, "instance", "instances")
        );
    }
    draft.unused.iter().for_each(|name| {
        _ = write!(text, "\n  Left out: the template `{name}`, which the program never uses.")
    });
    report
        .troubles
        .iter()
        .for_each(|trouble| _ = write!(text, "\n  Launches may be missing, since {trouble}."));
    text
}
