//! Follows the launches of one process.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use cuport_data::{Argument, Form};
use cuport_finding::{Origin, Place};
use cuport_ptx::{Fault, Kernel, Kind, Launch, Location, Memory, Module, Problem, Site};

use crate::compare::{self, short};
use crate::port::{Mishap, Watcher};
use crate::{Action, Given, Outcome, Plan, Port, Step, Tally, Verdict, arguments, hints, pair};

/// A kernel's launches are all replayed up to this number. After that, about 16 are replayed each
/// time the number of launches doubles.
const ALL_UP_TO: u64 = 256;
/// Once this many bytes have been copied for a kernel, only two launches are replayed for each
/// doubling.
const MOST_COPIED: u64 = 256 << 20;
const MOST_STEPS: usize = 200;

/// A launch of the legacy program's.
#[allow(missing_docs)]
pub struct Original<'a> {
    pub symbol: &'a str,
    pub module: &'a Module,
    pub kernel: &'a Kernel,
    pub launch: Launch<'a>,
    pub site: Site,
}

/// The arguments and a copy of the memory from just before a launch, kept for the port to run on.
pub struct Kept {
    tally: usize,
    planned: usize,
    given: Vec<Given>,
    memory: Memory,
    start: Instant,
}

/// The replays of one process.
pub struct Replayer {
    folder: PathBuf,
    plan: Plan,
    outcome: Outcome,
    /// The index in `outcome.tallies` for each kernel symbol. `steps` likewise indexes
    /// `outcome.steps`.
    tallies: HashMap<String, usize>,
    steps: HashMap<(Site, Option<usize>), usize>,
}

fn is_sampled(&Tally { launches, copied, .. }: &Tally) -> bool {
    // The stride is odd, so that if two kinds of launch alternate, both are sampled.
    match copied < MOST_COPIED {
        true => {
            launches <= ALL_UP_TO || launches.is_multiple_of(launches.next_power_of_two() / 32 + 1)
        }
        false => launches.is_power_of_two() || (launches - 1).is_power_of_two(),
    }
}

/// Demangles a kernel's symbol. Kernels are matched by this form, because nvcc and clang mangle a
/// `static` kernel, or one in an anonymous namespace, in different ways.
fn demangled(symbol: &str, options: cpp_demangle::DemangleOptions) -> String {
    let parsed = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    parsed.and_then(|parsed| parsed.demangle_with_options(&options).ok()).unwrap_or(symbol.into())
}

fn own_line(stack: &[Location]) -> Option<String> {
    stack.iter().find(|at| Origin::of(&at.file) == Origin::Own).map(|at| short(&at.file, at.line))
}

fn described(fault: &Fault) -> Verdict {
    let at = |stack: &[Location]| own_line(stack).unwrap_or("an unknown line".into());
    let what = match &fault.problem {
        Problem::Unsupported(what) => {
            return Verdict::Skipped(format!("the emulator lacks {what}"));
        }
        Problem::Race { other, .. } | Problem::GlobalRace { other, .. } => {
            format!("has a race with {}", at(&other.stack))
        }
        Problem::NoProgress(_) => "can never finish".into(),
        _ => "has a fault".into(),
    };
    Verdict::Failed(
        vec![format!(
            "the port {what}, at {}, in block {:?}, thread {:?}",
            at(&fault.stack),
            fault.block,
            fault.thread
        )],
        Vec::new(),
    )
}

impl Replayer {
    /// Reads the plan in `folder`.
    pub fn open(folder: PathBuf) -> io::Result<Self> {
        let (outcome, tallies, steps) = Default::default();
        Ok(Self { plan: Plan::read(&folder)?, folder, outcome, tallies, steps })
    }

    /// Writes the outcome so far.
    pub fn save(&self) -> io::Result<()> {
        self.outcome.write(&self.folder)
    }

    /// Records an allocation, a copy or a fill that the host code makes.
    pub fn note(&mut self, site: Site, place: &dyn Fn() -> Option<Place>, action: Action) {
        self.add_step((site, None), place, || action);
    }

    fn add_step(
        &mut self,
        key: (Site, Option<usize>),
        place: &dyn Fn() -> Option<Place>,
        action: impl FnOnce() -> Action,
    ) {
        let steps = &mut self.outcome.steps;
        match self.steps.get(&key) {
            Some(&known) => steps[known].times += 1,
            None if steps.len() == MOST_STEPS => self.outcome.has_more_steps = true,
            None => {
                self.steps.insert(key, steps.len());
                steps.push(Step { place: place(), times: 1, action: action() });
            }
        }
    }

    fn tally(&mut self, symbol: &str) -> usize {
        if let Some(&known) = self.tallies.get(symbol) {
            return known;
        }
        let (whole, kernels) = (cpp_demangle::DemangleOptions::new(), &self.plan.kernels);
        let alike = |options: cpp_demangle::DemangleOptions| {
            let name = demangled(symbol, options);
            Vec::from_iter(
                (0..kernels.len())
                    .filter(|&index| demangled(&kernels[index].0.symbol, options) == name),
            )
        };
        // nvcc and clang may give a parameter different types, as they do for a texture. If no full
        // signature matches, the name alone is used, provided that only one kernel has it.
        let bare = whole.no_params().no_return_type();
        let planned = alike(whole)
            .first()
            .copied()
            .or_else(|| Some(alike(bare)).filter(|all| all.len() == 1)?.pop());
        self.outcome.tallies.push(Tally {
            planned,
            name: demangled(symbol, bare),
            launches: 0,
            equal: 0,
            copied: 0,
            has_open_result: false,
            verdict: None,
        });
        self.tallies.insert(symbol.into(), self.outcome.tallies.len() - 1);
        self.outcome.tallies.len() - 1
    }

    /// Counts a launch that is about to run. If it is to be replayed, this returns its input.
    pub fn before(
        &mut self,
        original: &Original<'_>,
        memory: &Memory,
        place: &dyn Fn() -> Option<Place>,
    ) -> Option<Kept> {
        let index = self.tally(original.symbol);
        let planned = self.outcome.tallies[index].planned;
        let arguments = planned.map_or(&[][..], |planned| &self.plan.kernels[planned].0.arguments);
        let read = |argument: &Argument| {
            arguments::given(argument, original, memory).unwrap_or(Given::Nothing(0))
        };
        let given = Vec::from_iter(arguments.iter().map(read));
        let nested = arguments
            .iter()
            .find(|argument| argument.form != Form::Texture && argument.element.has_ignored());
        let follows =
            planned.is_some_and(|planned| self.plan.kernels[planned].0.may_follow_pointers);
        let obstacle = nested.filter(|_| follows).map(|nested| format!("`{}` holds pointers, which replay does not follow; the matrix checks such a kernel", nested.name));
        let Launch { grid, block, dynamic_shared: shared, .. } = original.launch;
        self.add_step((original.site, Some(index)), place, || Action::Launch {
            planned,
            grid,
            block,
            shared,
            given: given.clone(),
        });

        let tally = &mut self.outcome.tallies[index];
        tally.launches += 1;
        let planned = planned.filter(|&planned| !self.plan.kernels[planned].1.is_empty())?;
        tally.verdict = tally.verdict.take().or(obstacle.map(Verdict::Skipped));
        (tally.verdict.is_none() && is_sampled(tally)).then_some(())?;
        let memory = memory.excerpt(|found| {
            let leads_there = |given: &Given| matches!(*given, Given::Memory { address, .. } | Given::Texture { address, .. } if found.holds(address, 0));
            matches!(found.kind, Kind::Variable(_) | Kind::Constant(_)) || given.iter().any(leads_there)
        });
        tally.copied += memory.allocations().map(|found| found.size).sum::<u64>();
        Some(Kept { tally: index, planned, given, memory, start: Instant::now() })
    }

    /// Runs the port on the input in `kept`, and compares its result with `memory`, the state after
    /// the original. `is_sound` is false if the original had a finding. Its result is then only one
    /// of several possible ones, so a difference is not a failure.
    pub fn after(
        &mut self,
        kept: &Kept,
        is_sound: bool,
        original: &Original<'_>,
        memory: &Memory,
        place: &dyn Fn() -> Option<Place>,
    ) -> io::Result<()> {
        self.outcome.running = Some((
            kept.tally,
            SystemTime::now() + 20 * kept.start.elapsed() + Duration::from_secs(1),
        ));
        self.save()?;
        // It is enough that one instance of a generic kernel gives an equal result. That instance
        // is tried first from then on.
        let (mut verdict, ports) = (None, &self.plan.kernels[kept.planned].1);
        let equal = ports.iter().position(|port| match self.judge(port, kept, original, memory) {
            Ok(()) => true,
            Err(own) => {
                verdict = verdict
                    .take()
                    .filter(|first| matches!(first, Verdict::Failed(..)))
                    .or(Some(own));
                false
            }
        });
        let tally = &mut self.outcome.tallies[kept.tally];
        if let Some(equal) = equal {
            self.plan.kernels[kept.planned].1.swap(0, equal);
            (tally.equal, verdict) = (tally.equal + 1, None);
        } else if !is_sound {
            (tally.has_open_result, verdict) = (true, None);
        } else if let Some(Verdict::Failed(lines, _)) = &mut verdict {
            let from = place()
                .map(|place| format!(" from {}", short(&place.file, place.line)))
                .unwrap_or_default();
            let Launch { grid, block, .. } = original.launch;
            lines.insert(
                0,
                format!(
                    "launch {}{from}, with the grid {grid:?} and the block {block:?}",
                    tally.launches
                ),
            );
        }
        (tally.verdict, self.outcome.running) = (verdict, None);
        self.save()
    }

    fn judge(
        &self,
        port: &Port,
        kept: &Kept,
        original: &Original<'_>,
        left: &Memory,
    ) -> Result<(), Verdict> {
        let (signature, parameters) = (&self.plan.kernels[kept.planned].0, port.parameters());
        let bound = pair(&parameters, signature).map_err(Verdict::Skipped)?;
        let hints =
            |panic: Option<&str>| hints::of(&parameters, &bound, &kept.given, &kept.memory, panic);
        let words = parameters.iter().zip(&bound).map(|(parameter, &bound)| {
            arguments::words(parameter, bound, &signature.arguments, &kept.given, &kept.memory)
        });
        let words = words.collect::<Result<Vec<_>, String>>().map_err(Verdict::Skipped)?.concat();
        let run = |memory: &mut Memory| {
            let started = port.run(original.launch, &words, memory);
            started
                .map_err(|cause| Verdict::Skipped(format!("the port cannot be started: {cause}")))
        };
        let mut memory = kept.memory.excerpt(|_| true);
        let fault = match run(&mut memory)? {
            Some(Mishap::Panic(message, at)) if message.starts_with("not yet implemented") => {
                return Err(Verdict::Skipped(format!(
                    "the port has a `todo!` at {}",
                    at.split(',').next().unwrap_or_default()
                )));
            }
            Some(Mishap::Panic(message, at)) => {
                let lines = vec![format!("the port panicked at {at}: {message}")];
                return Err(Verdict::Failed(lines, hints(Some(&message))));
            }
            Some(Mishap::Stop(stop)) => {
                return Err(Verdict::Failed(
                    vec![format!("the port was stopped ({stop:?})")],
                    Vec::new(),
                ));
            }
            Some(Mishap::Fault(fault)) => Some(described(&fault)),
            None => None,
        };
        let stretches = compare::stretches(&signature.arguments, &kept.given, &kept.memory);
        let Some(found) = stretches
            .iter()
            .find_map(|stretch| stretch.compare(left, &memory, self.plan.tolerance))
        else {
            return fault.map_or(Ok(()), Err);
        };
        drop(memory);
        // Both kernels run again with a watch on the differing element, to find the line that last
        // wrote it.
        let writer = |run: &dyn Fn(&mut Memory)| {
            let mut memory = kept.memory.excerpt(|_| true);
            memory.watch(found.address);
            run(&mut memory);
            memory.watched.and_then(|(_, stack)| own_line(&stack))
        };
        let writers = [
            writer(&|memory| {
                _ = original.kernel.launch(original.launch, memory, &mut Watcher::default())
            }),
            writer(&|memory| _ = run(memory)),
        ];
        let mut lines = vec![format!(
            "`{}` is {} after the original, and {} after the port",
            found.name, found.values[0], found.values[1]
        )];
        lines.extend(["the original", "the port"].into_iter().zip(writers).map(|(who, line)| {
            match line {
                Some(line) => format!("{who} last wrote it at {line}"),
                None => format!("{who} did not write it in this launch"),
            }
        }));
        lines.push(found.extent);

        match fault {
            Some(Verdict::Failed(cause, _)) => lines.extend(cause),
            Some(skipped) => return Err(skipped),
            None => {}
        }
        Err(Verdict::Failed(lines, hints(None)))
    }
}
