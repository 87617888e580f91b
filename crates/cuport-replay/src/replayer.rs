//! Follows the launches of one process.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use cuport_data::{Argument, ArgumentForm, Noise, Signature};
use cuport_finding::Place;
use cuport_ptx::{AllocationKind, Launch, Memory};

use crate::judge::Judge;
use crate::original::{Original, demangled, patience};
use crate::port::short;
use crate::reach::{self, Reached};
use crate::reference::Reference;
use crate::{
    Hint, LaunchArgument, LaunchCounts, Outcome, Plan, Port, Verdict, arguments, compare, heap,
    hints,
};

/// A kernel's launches are all replayed up to this number. After that, about 16 are replayed each
/// time the number of launches doubles.
const ALL_UP_TO: u64 = 256;
/// Once this many bytes have been copied for a kernel, only two launches are replayed for each
/// doubling.
const MOST_COPIED: u64 = 256 << 20;
/// Inputs are derived from the equal launches with these numbers. The first is often a special one.
const SEARCHED: [u64; 3] = [1, 4, 16];
/// Once the noise of this many launches has been measured, the last one's is tried for later ones.
const MOST_MEASURED: u32 = 8;

/// The arguments and a copy of the memory from just before a launch, kept for the port to run on.
pub struct Checkpoint {
    tally: usize,
    planned: usize,
    given: Vec<LaunchArgument>,
    memory: Memory,
    start: Instant,
}

/// What is kept from one replay of a kernel to the next.
#[derive(Default)]
struct History {
    by_launches: Reached,
    by_all: Reached,
    measured: u32,
    noises: Vec<Noise>,
}

/// The replays of one process.
pub struct Replayer {
    folder: PathBuf,
    plan: Plan,
    outcome: Outcome,
    /// The index in `outcome.tallies` for each occurrence of a symbol.
    tallies: HashMap<(String, usize), usize>,
    /// One for each tally.
    histories: Vec<History>,
}

fn is_sampled(&LaunchCounts { launches, copied, .. }: &LaunchCounts) -> bool {
    // The stride is odd, so that if two kinds of launch alternate, both are sampled.
    match copied < MOST_COPIED {
        true => {
            launches <= ALL_UP_TO || launches.is_multiple_of(launches.next_power_of_two() / 32 + 1)
        }
        false => launches.is_power_of_two() || (launches - 1).is_power_of_two(),
    }
}

impl Replayer {
    /// Reads the plan in `folder`.
    pub fn open(folder: PathBuf) -> io::Result<Self> {
        let (outcome, tallies, histories) = Default::default();
        Ok(Self { plan: Plan::read(&folder)?, folder, outcome, tallies, histories })
    }

    /// Writes the outcome so far.
    pub fn save(&self) -> io::Result<()> {
        self.outcome.write(&self.folder)
    }

    fn tally(&mut self, symbol: &str, occurrence: usize) -> usize {
        let key = (symbol.to_owned(), occurrence);
        if let Some(&known) = self.tallies.get(&key) {
            return known;
        }
        let (whole, kernels) = (cpp_demangle::DemangleOptions::new(), &self.plan.kernels);
        let alike = |options: cpp_demangle::DemangleOptions| {
            let name = demangled(symbol, options);
            let is_it = |it: &Signature| {
                it.occurrences.contains(&occurrence) && demangled(&it.symbol, options) == name
            };
            Vec::from_iter((0..kernels.len()).filter(|&index| is_it(&kernels[index].0)))
        };
        // nvcc and clang may give a parameter different types, as they do for a texture. If no full
        // signature matches, the name alone is used, provided that only one kernel has it.
        let bare = whole.no_params().no_return_type();
        let planned = alike(whole)
            .first()
            .copied()
            .or_else(|| Some(alike(bare)).filter(|all| all.len() == 1)?.pop());
        self.outcome.tallies.push(LaunchCounts {
            planned,
            name: demangled(symbol, bare),
            ..LaunchCounts::default()
        });
        self.histories.push(History::default());
        self.tallies.insert(key, self.outcome.tallies.len() - 1);
        self.outcome.tallies.len() - 1
    }

    /// Counts a launch that is about to run. If it is to be replayed, this returns its input.
    pub fn before(&mut self, original: &Original<'_>, memory: &Memory) -> Option<Checkpoint> {
        let index = self.tally(original.symbol, original.occurrence);
        let planned = self.outcome.tallies[index].planned;
        let arguments = planned.map_or(&[][..], |planned| &self.plan.kernels[planned].0.arguments);
        let given = arguments::all(arguments, original, memory);
        let is_spread = |whole: &Argument| {
            whole.form == ArgumentForm::Value
                && arguments.iter().filter(|it| it.holder == whole.holder).count() > 1
        };
        let nested = arguments.iter().find(|argument| {
            argument.form != ArgumentForm::Texture
                && argument.element.has_ignored()
                && !is_spread(argument)
        });
        let has_heap =
            planned.is_some_and(|planned| self.plan.kernels[planned].1.iter().any(Port::has_heap));
        let follows = !has_heap
            && planned.is_some_and(|planned| self.plan.kernels[planned].0.may_follow_pointers);
        let obstacle = nested.filter(|_| follows).map(|nested| format!("`{}` holds pointers, which replay follows only for a port that takes a `Heap`; the matrix checks such a kernel", nested.name));
        let tally = &mut self.outcome.tallies[index];
        tally.launches += 1;
        let planned = planned.filter(|&planned| !self.plan.kernels[planned].1.is_empty())?;
        tally.verdict = tally.verdict.take().or(obstacle.map(Verdict::Skipped));
        (tally.verdict.is_none() && is_sampled(tally)).then_some(())?;
        let starts = given.iter().filter(|_| has_heap).flat_map(|given| match given {
            LaunchArgument::Bytes(bytes) => Vec::from_iter(heap::pointers_in(bytes)),
            LaunchArgument::Memory { address, .. } => vec![*address],
            _ => Vec::new(),
        });
        let reachable = heap::reachable(memory, starts);
        let memory = memory.excerpt(|found| {
            let leads_there = |given: &LaunchArgument| matches!(*given, LaunchArgument::Memory { address, .. } | LaunchArgument::Texture { address, .. } if found.holds(address, 0));
            matches!(found.kind, AllocationKind::Variable(_) | AllocationKind::Constant(_)) || reachable.contains(&found.base) || given.iter().any(leads_there)
        });
        tally.copied += memory.allocations().map(|found| found.size).sum::<u64>();
        original.kernel.take_probes();
        Some(Checkpoint { tally: index, planned, given, memory, start: Instant::now() })
    }

    /// Runs the port on the input in `kept`, and compares its result with the memory after the original,
    /// and with what that has printed. `is_sound` is false if the original had a finding. Its result is then only one
    /// of several possible ones, so a difference is not a failure.
    pub fn after(
        &mut self,
        kept: &Checkpoint,
        is_sound: bool,
        original: &Original<'_>,
        (memory, printed): (&Memory, Option<&[u8]>),
        place: &dyn Fn() -> Option<Place>,
    ) -> io::Result<()> {
        let (pace, probes) = (kept.start.elapsed(), original.kernel.take_probes());
        self.outcome.running =
            Some((kept.tally, SystemTime::now() + 20 * pace + Duration::from_secs(1)));
        self.save()?;
        let history = &self.histories[kept.tally];
        let earlier =
            if history.measured < MOST_MEASURED { Vec::new() } else { history.noises.clone() };
        let (signature, ports) = &self.plan.kernels[kept.planned];
        let reference = Reference {
            original,
            before: &kept.memory,
            after: memory,
            printed,
            stretches: compare::stretches(
                signature,
                &kept.given,
                [&kept.memory, memory],
                ports.iter().any(Port::has_heap),
            ),
            tolerance: self.plan.tolerance,
            patience: patience(pace * original.launch.cores.count as u32),
            noises: Default::default(),
            earlier: &earlier,
        };
        // It is enough that one instance of a generic kernel gives an equal result. That instance
        // is tried first from then on.
        let mut verdict = None;
        let equal = (0..self.plan.kernels[kept.planned].1.len()).find(|&port| {
            let own = self.judge(port, kept, &reference, (&probes, pace), is_sound).err();
            let is_equal = own.is_none();
            verdict = verdict.take().filter(|first| matches!(first, Verdict::Failed(..))).or(own);
            is_equal
        });
        let tally = &mut self.outcome.tallies[kept.tally];
        let history = &mut self.histories[kept.tally];
        if let Some(noises) = reference.noises.get() {
            (history.measured, history.noises) = (history.measured + 1, noises.clone());
        }
        if let Some(equal) = equal {
            self.plan.kernels[kept.planned].1.swap(0, equal);
            (tally.equal, verdict) = (tally.equal + 1, None);
            if !tally.has_proof {
                let void = reference.void();
                (tally.has_proof, tally.void) = (void.is_none(), void);
            }
        } else if !is_sound {
            (tally.has_open_result, verdict) = (true, None);
        } else if let Some(Verdict::Failed(lines, _)) = &mut verdict {
            let from = place()
                .map(|place| format!(" from {}", short(&place.file, place.line)))
                .unwrap_or_default();
            let Launch { grid, block, .. } = original.launch;
            let shape = format!("with the grid {grid:?} and the block {block:?}");
            lines.insert(0, format!("launch {}{from}, {shape}", tally.launches));
        }
        (tally.verdict, self.outcome.running) = (verdict, None);
        self.save()
    }

    /// Judges the instance of the port with the index `port`: on the emulator, on the CPU, and on
    /// derived inputs. `probes` are those that the original has set, in the time `pace`.
    fn judge(
        &mut self,
        port: usize,
        kept: &Checkpoint,
        reference: &Reference<'_>,
        (probes, pace): (&[bool], Duration),
        is_sound: bool,
    ) -> Result<(), Verdict> {
        let ((signature, ports), original) = (&self.plan.kernels[kept.planned], reference.original);
        let judge = Judge::new(&ports[port], signature)?;
        let run = judge.run(
            original,
            &kept.given,
            [&kept.memory, reference.after],
            reference.patience,
        )?;
        // The further checks take a time of their own, which says nothing of the port. An outcome that
        // cannot be saved here is reported when the launch ends.
        self.outcome.running = None;
        _ = self.save();
        judge.verdict(&run, &kept.given, reference)?;

        let tally = &mut self.outcome.tallies[kept.tally];
        let history = &mut self.histories[kept.tally];
        let hints = hints::of(&judge.parameters, &judge.bound, &kept.given, &kept.memory, None);
        let new = Vec::from_iter(
            hints
                .into_iter()
                .filter(|it| matches!(it, Hint::Overlap(..)) && !tally.overlaps.contains(it)),
        );
        tally.overlaps.extend(new);
        // The memory of a struct that owns arrays has addresses, which would lead nowhere on the CPU.
        let has_addresses = !judge.port.has_heap() && signature.may_follow_pointers;
        let native = self.plan.native.as_deref().filter(|_| is_sound && !has_addresses);
        if let Some(library) = native.filter(|_| (tally.equal + 1).is_power_of_two()) {
            tally.equal_on_cpu += u64::from(judge.on_cpu(library, &run, reference)?);
        }
        let probes = [probes.into(), run.kernel.take_probes()];
        let kernels = [original.kernel, &run.kernel];
        let before = history.by_launches.clone();
        [&mut history.by_launches, &mut history.by_all].into_iter().for_each(|it| it.add(&probes));
        let mut reach = tally.reach.clone().unwrap_or_default();
        let is_searched = is_sound
            && SEARCHED.contains(&(tally.equal + 1))
            && reach.searches < self.plan.searches[kept.planned];
        if is_searched {
            reach.derived += reach::search(
                &judge,
                (reference, &run, &kept.given, pace),
                native,
                &mut history.by_all,
            )?;
            reach.searches += 1;
        }
        if is_searched || before != history.by_launches {
            (reach.by_launches, reach.by_all) =
                (history.by_launches.left(kernels), history.by_all.left(kernels));
        }
        tally.reach = Some(reach);
        Ok(())
    }
}
