//! Runs the cases, and says how each kernel has fared in them.

use std::fmt;
use std::path::Path;
use std::time::SystemTime;

use cuport_data::Signature;
use cuport_matrix::Trial;
use cuport_replay::{Hint, Outcome, Plan, Port, Tally, Verdict};

/// The results of one kernel, summed over all cases.
#[derive(Default)]
pub(crate) struct Line {
    pub(crate) name: String,
    has_port: bool,
    is_own: bool,
    pub(crate) launches: u64,
    equal: u64,
    has_open_result: bool,
    verdict: Option<Verdict>,
}

pub(crate) enum Standing<'a> {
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
    /// The outcome of the first case. If the case has several processes, it is the one with the
    /// most steps.
    pub(crate) first: Option<Outcome>,
    has_cases: bool,
}

impl Report {
    pub(crate) fn of(
        program: &Path,
        kernels: Vec<(Signature, Vec<Port>)>,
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
            ..Self::default()
        };
        let mut plan = Plan { kernels, tolerance: Default::default() };
        for trial in trials {
            let folder = tempfile::tempdir()?;
            plan.tolerance = trial.tolerance;
            plan.write(folder.path())?;
            let (mut trouble, mut outcomes) =
                (trial.run(program, folder.path())?, Outcome::read_all(folder.path())?);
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
            report.first =
                report.first.or(outcomes.into_iter().max_by_key(|outcome| outcome.steps.len()));
        }
        Ok(report)
    }

    fn add(&mut self, tally: &Tally, case: &str) {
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

    pub(crate) fn standing<'a>(&self, line: &'a Line) -> Standing<'a> {
        match &line.verdict {
            Some(Verdict::Failed(lines, hints)) => Standing::Failed(lines, hints),
            Some(Verdict::Skipped(reason)) => Standing::Skipped(reason),
            None if !line.is_own => Standing::Skipped("it is not in the program's own sources"),
            None if !line.has_port => Standing::Skipped(
                "the port has no Rust kernel of this name; `[renamed]` in matrix.toml pairs another",
            ),
            None if !self.has_cases => Standing::Skipped("the emulator can run none of the cases"),
            None if line.launches == 0 => Standing::Skipped("no case launches it"),
            None if line.equal == 0 && line.has_open_result => {
                Standing::Skipped("the original has a finding, so its result is open")
            }
            None if line.equal == 0 => {
                Standing::Skipped("no launch of the original came to its end")
            }
            None => Standing::Passed,
        }
    }

    /// The numbers of kernels that passed, failed and were skipped. Each entry of `troubles` also
    /// counts as a failure.
    pub(crate) fn counts(&self) -> [usize; 3] {
        let mut counts = [0, self.troubles.len(), 0];
        for line in &self.lines {
            counts[match self.standing(line) {
                Standing::Passed => 0,
                Standing::Failed(..) => 1,
                Standing::Skipped(_) => 2,
            }] += 1;
        }
        counts
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line @ Line { name, launches, equal, .. } in &self.lines {
            match self.standing(line) {
                Standing::Passed if equal < launches => writeln!(
                    f,
                    "passed   {name}: sampled, and {equal} of its {launches} launches are equal"
                )?,
                Standing::Passed if *equal == 1 => {
                    writeln!(f, "passed   {name}: 1 launch is equal")?
                }
                Standing::Passed => writeln!(f, "passed   {name}: {equal} launches are equal")?,
                Standing::Failed(lines, hints) => {
                    let all = Vec::from_iter(
                        lines.iter().cloned().chain(hints.iter().map(Hint::to_string)),
                    );
                    writeln!(f, "FAILED   {name}: {}", all.join("\n           "))?
                }
                Standing::Skipped(reason) => writeln!(f, "skipped  {name}: {reason}")?,
            }
        }
        self.troubles.iter().try_for_each(|trouble| writeln!(f, "FAILED   {trouble}"))
    }
}
