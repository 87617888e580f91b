//! Runs the cases, and says how each kernel has fared in them.

use std::fmt;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::SystemTime;

use cuport_data::Signature;
use cuport_matrix::Trial;
use cuport_replay::{Hint, LaunchCounts, Outcome, Plan, Port, Unreached, Verdict};

/// The most searches for derived inputs that one kernel gets, over all cases.
const MOST_SEARCHES: u32 = 6;

/// The results of one kernel, summed over all cases.
#[derive(Default)]
pub(crate) struct Line {
    pub(crate) name: String,
    has_port: bool,
    is_own: bool,
    pub(crate) launches: u64,
    pub(crate) overlaps: Vec<Hint>,
    equal: u64,
    equal_on_cpu: u64,
    has_proof: bool,
    void: Option<String>,
    reach: Option<Unreached>,
    has_open_result: bool,
    verdict: Option<Verdict>,
}

pub(crate) enum KernelStatus<'a> {
    Passed,
    Failed(&'a [String], &'a [Hint]),
    Skipped(&'a str),
}

#[derive(Default)]
pub(crate) struct Report {
    /// One line for each of the program's own kernels, in source order, and then for each library
    /// kernel.
    pub(crate) lines: Vec<Line>,
    /// A message for each case whose program did not end as expected. Such a case may lack some
    /// launches.
    pub(crate) troubles: Vec<String>,
    has_cases: bool,
    /// Whether the CPU back end was to run too.
    has_native: bool,
}

impl Report {
    pub(crate) fn of(
        program: &Path,
        kernels: Vec<(Signature, Vec<Port>)>,
        native: Option<&Path>,
        trials: &[Trial],
    ) -> anyhow::Result<Self> {
        let line = |(signature, ports): &(Signature, Vec<Port>)| Line {
            name: signature.instance.clone(),
            has_port: !ports.is_empty(),
            is_own: true,
            ..Line::default()
        };
        let mut report = Self {
            lines: kernels.iter().map(line).collect(),
            has_cases: !trials.is_empty(),
            has_native: native.is_some(),
            ..Self::default()
        };
        let mut plan = Plan { kernels, tolerance: None, native: None, searches: Vec::new() };
        for trial in trials {
            let folder = tempfile::tempdir()?;
            plan.tolerance = trial.tolerance;
            let done =
                report.lines.iter().map(|line| line.reach.as_ref().map_or(0, |it| it.searches));
            plan.searches = done.map(|done| MOST_SEARCHES.saturating_sub(done)).collect();
            // Each request is a file beside the library, so the library is linked into the folder.
            plan.native = native.map(|_| folder.path().join("native.so"));
            native.zip(plan.native.as_ref()).map(|(file, link)| symlink(file, link)).transpose()?;
            plan.write(folder.path())?;
            let mut trouble = trial.run(program, folder.path())?;
            let mut outcomes = Outcome::read_all(folder.path())?;
            for outcome in &mut outcomes {
                if let Some((index, how)) = outcome
                    .running
                    .filter(|(_, due)| *due < SystemTime::now())
                    .and_then(|(index, _)| Some((index, trouble.take()?)))
                {
                    let tally = &mut outcome.tallies[index];
                    let lines = [
                        format!("launch {}", tally.launches),
                        format!("while the port's kernel ran, the program {how}"),
                    ];
                    tally.verdict = Some(Verdict::Failed(lines.into(), Vec::new()));
                }
                outcome.tallies.iter().for_each(|tally| report.add(tally, trial.name()));
            }
            report
                .troubles
                .extend(trouble.map(|how| {
                    format!("in the case `{}`, the legacy program {how}", trial.name())
                }));
        }
        Ok(report)
    }

    fn add(&mut self, tally: &LaunchCounts, case: &str) {
        // A library's kernels come in many instances with long names. Without the template
        // arguments and the namespaces, all instances share one line.
        let name = tally
            .name
            .split('<')
            .next()
            .unwrap_or_default()
            .rsplit("::")
            .next()
            .unwrap_or_default();
        let known = tally
            .planned
            .or_else(|| self.lines.iter().position(|line| !line.is_own && line.name == name));
        let index = known.unwrap_or(self.lines.len());
        self.lines.extend(known.is_none().then(|| Line { name: name.into(), ..Line::default() }));
        let line = &mut self.lines[index];
        line.launches += tally.launches;
        line.equal += tally.equal;
        line.equal_on_cpu += tally.equal_on_cpu;
        line.overlaps.extend_from_slice(&tally.overlaps);
        line.has_proof |= tally.has_proof;
        line.void = line
            .void
            .take()
            .or(tally.void.as_ref().map(|cause| format!("{cause}, so no launch proves anything")));
        if let Some(new) = &tally.reach {
            let reach = line.reach.get_or_insert_with(|| Unreached {
                searches: 0,
                derived: 0,
                ..new.clone()
            });
            let sides = [&mut reach.by_launches, &mut reach.by_all].into_iter().flatten();
            for (known, new) in sides.zip([&new.by_launches, &new.by_all].into_iter().flatten()) {
                known.retain(|line| new.contains(line));
            }
            (reach.searches, reach.derived) =
                (reach.searches + new.searches, reach.derived + new.derived);
        }
        line.has_open_result |= tally.has_open_result;
        if let (None | Some(Verdict::Skipped(_)), Some(mut verdict)) =
            (&line.verdict, tally.verdict.clone())
        {
            if let Verdict::Failed(lines, _) = &mut verdict {
                lines[0].insert_str(0, &format!("case `{case}`, "));
            }
            line.verdict = Some(verdict);
        }
    }

    pub(crate) fn retain(&mut self, wanted: impl Fn(usize) -> bool) {
        let mut indices = 0..;
        self.lines.retain(|_| indices.next().is_some_and(&wanted));
    }

    pub(crate) fn standing<'a>(&self, line: &'a Line) -> KernelStatus<'a> {
        match &line.verdict {
            Some(Verdict::Failed(lines, hints)) => KernelStatus::Failed(lines, hints),
            Some(Verdict::Skipped(reason)) => KernelStatus::Skipped(reason),
            None if !line.is_own => KernelStatus::Skipped("it is not in the program's own sources"),
            None if !line.has_port => KernelStatus::Skipped(
                "the port has no Rust kernel of this name; `[renamed]` in matrix.toml pairs another",
            ),
            None if !self.has_cases => {
                KernelStatus::Skipped("the emulator can run none of the cases")
            }
            None if line.launches == 0 => KernelStatus::Skipped("no case launches it"),
            None if line.equal == 0 && line.has_open_result => {
                KernelStatus::Skipped("the original has a finding, so its result is open")
            }
            None if line.equal == 0 => {
                KernelStatus::Skipped("no launch of the original came to its end")
            }
            None if let (Some(cause), false) = (&line.void, line.has_proof) => {
                KernelStatus::Skipped(cause)
            }
            None => KernelStatus::Passed,
        }
    }

    fn passed(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| matches!(self.standing(line), KernelStatus::Passed))
    }

    /// How many lines of the kernels that passed, and of their ports, no input has reached.
    pub(crate) fn unreached(&self) -> usize {
        let reaches = self.passed().flat_map(|line| &line.reach);
        reaches.flat_map(|reach| &reach.by_all).map(Vec::len).sum()
    }

    /// The numbers of kernels that passed, failed and were skipped. Each entry of `troubles` also
    /// counts as a failure.
    pub(crate) fn counts(&self) -> [usize; 3] {
        let mut counts = [0, self.troubles.len(), 0];
        for line in &self.lines {
            counts[match self.standing(line) {
                KernelStatus::Passed => 0,
                KernelStatus::Failed(..) => 1,
                KernelStatus::Skipped(_) => 2,
            }] += 1;
        }
        counts
    }
}

/// Lists lines such as `a.cu:3` and `a.cu:4` as `a.cu:3, 4`.
fn listed<'a>(lines: impl Iterator<Item = &'a String>) -> String {
    let lines = Vec::from_iter(lines.filter_map(|line| line.rsplit_once(':')));
    let files = lines.chunk_by(|a, b| a.0 == b.0).map(|own| {
        format!("{}:{}", own[0].0, Vec::from_iter(own.iter().map(|(_, line)| *line)).join(", "))
    });
    Vec::from_iter(files).join(" and ")
}

fn write_reach(
    f: &mut fmt::Formatter<'_>,
    Unreached { by_launches, by_all, .. }: &Unreached,
) -> fmt::Result {
    let left = by_all.concat();
    let derived = listed(by_launches.iter().flatten().filter(|line| !left.contains(line)));
    if !derived.is_empty() {
        writeln!(f, "           no launch reached {derived}; derived inputs did, and are equal")?;
    }
    if !left.is_empty() {
        writeln!(f, "           not reached, and so not checked: {}", listed(left.iter()))?;
    }
    Ok(())
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line @ Line { name, launches, equal, .. } in &self.lines {
            match self.standing(line) {
                KernelStatus::Passed => {
                    let count = match (equal, launches) {
                        (1, 1) => "1 launch is equal".into(),
                        _ if equal < launches => {
                            format!("sampled, and {equal} of its {launches} launches are equal")
                        }
                        _ => format!("{equal} launches are equal"),
                    };
                    writeln!(f, "passed   {name}: {count}")?;
                    line.reach.iter().try_for_each(|reach| write_reach(f, reach))?
                }
                KernelStatus::Failed(lines, hints) => {
                    let all = Vec::from_iter(
                        lines.iter().cloned().chain(hints.iter().map(Hint::to_string)),
                    );
                    writeln!(f, "FAILED   {name}: {}", all.join("\n           "))?
                }
                KernelStatus::Skipped(reason) => writeln!(f, "skipped  {name}: {reason}")?,
            }
        }
        let untried = Vec::from_iter(
            self.passed().filter(|line| line.equal_on_cpu == 0).map(|line| &*line.name),
        );
        if !untried.is_empty() {
            let cause = match self.has_native {
                true => {
                    "a kernel has to be in the crate's library and take no pointers in data, and vendor/ may need `cuport update`"
                }
                false => "the crate's library does not compile",
            };
            writeln!(f, "Not run on the CPU back end: {}; {cause}.", untried.join(", "))?;
        }
        self.troubles.iter().try_for_each(|trouble| writeln!(f, "FAILED   {trouble}"))
    }
}
