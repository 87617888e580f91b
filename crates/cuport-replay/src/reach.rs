//! Which parts of a kernel and its port have been reached, and the search for inputs that reach more.

use std::path::Path;
use std::time::{Duration, Instant};

use cuport_ptx::{Cores, Kernel, Launch};

use crate::compare::{self, ComparedRange};
use crate::derived::{Change, Deriver};
use crate::host::ReplayHost;
use crate::judge::{Judge, Run, own_lines};
use crate::port::LaunchFailure;
use crate::reference::Reference;
use crate::{LaunchArgument, Original, Verdict, arguments};

/// The fewest and the most inputs that one search tries. Between them, it tries so many that they
/// have about `WORK` threads and 32-byte units of memory together.
const TRIES: [u64; 2] = [16, 400];
const WORK: u64 = 1 << 23;

/// The probes that have been set, of the original and of its port.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Reached([Vec<bool>; 2]);

impl Reached {
    pub(crate) fn add(&mut self, probes: &[Vec<bool>; 2]) {
        for (known, new) in self.0.iter_mut().zip(probes) {
            known.resize(new.len(), false);
            known.iter_mut().zip(new).for_each(|(known, new)| *known |= new);
        }
    }

    /// The lines of the original and of the port that have not been reached.
    pub(crate) fn left(&self, kernels: [&Kernel; 2]) -> [Vec<String>; 2] {
        [0, 1].map(|side| own_lines(&kernels[side].unreached(&self.0[side])).collect())
    }
}

/// Tries inputs that are derived from the launch of `recorded`, which took the time `pace`. An
/// input is compared only if it reaches something new, or if it raises a faint array that the port
/// reads. The count of those is returned. `first` is the port's run on the launch itself.
pub(crate) fn search(
    judge: &Judge<'_>,
    (recorded, first, given, pace): (&Reference<'_>, &Run, &[LaunchArgument], Duration),
    native: Option<&Path>,
    reached: &mut Reached,
) -> Result<u64, Verdict> {
    let Original { kernel, launch, .. } = *recorded.original;
    let deriver = Deriver { judge, original: recorded.original, given, memory: recorded.before };
    let bytes: u64 = recorded.before.allocations().map(|found| found.size).sum();
    let threads = launch.blocks() * launch.block.map(u64::from).iter().product::<u64>();
    let tries = (WORK / (threads + bytes / 32)).clamp(TRIES[0], TRIES[1]) as usize;
    let changes = deriver.changes(kernel.thresholds());
    let inputs = changes.into_iter().filter_map(|change| Some((change, deriver.input(change)?)));
    let (start, mut count) = (Instant::now(), 0);
    for (change, input) in inputs.take(tries) {
        let is_raised = matches!(change, Change::Raise(_));
        let is_done = !is_raised && !reached.0[0].contains(&false);
        if is_done || start.elapsed() > Duration::from_secs(3) + 16 * pace {
            break;
        }
        let launch =
            Launch { grid: input.grid, parameters: &input.parameters, cores: Cores::ONE, ..launch };
        let original = Original { launch, ..*recorded.original };
        let limit =
            Duration::from_millis(200) + 8 * pace * recorded.original.launch.cores.count as u32;
        let (mut after, mut watcher, began) =
            (input.memory.excerpt(|_| true), ReplayHost::new(limit), Instant::now());
        kernel.take_probes();
        let ended = kernel.launch(launch, &mut after, &mut watcher);
        let (probes, patience) = (kernel.take_probes(), crate::original::patience(began.elapsed()));
        let is_new = probes.iter().zip(&reached.0[0]).any(|(now, before)| now > before);
        if ended.is_err() || watcher.fault.is_some() || watcher.has_doubt {
            continue;
        }
        let given = arguments::all(&judge.signature.arguments, &original, &input.memory);
        let stretches = compare::stretches(
            judge.signature,
            &given,
            [&input.memory, &after],
            judge.port.has_heap(),
        );
        // What a kernel makes of a NaN is rarely meant, so such an input is left out like a fault.
        let has_nan = stretches.iter().any(|stretch| stretch.changes(&input.memory, &after)[1] > 0);
        if has_nan || (!is_new && matches!(change, Change::Grid(_))) {
            continue;
        }
        let Ok(run) = judge.run(&original, &given, [&input.memory, &after], patience) else {
            continue;
        };
        let mut further = reached.clone();
        further.add(&[probes, run.kernel.take_probes()]);
        let lines = |reached: &Reached| run.kernel.unreached(&reached.0[1]).len();
        // A port may count on an array of zeros and never read it. It then stores what it did before.
        let stores_other_values = |stretch: &ComparedRange| {
            let [old, now, earlier] =
                [&input.memory, &run.memory, &first.memory].map(|it| stretch.bytes(it));
            now.iter()
                .zip(old)
                .zip(earlier)
                .any(|((now, old), earlier)| now != old && now != earlier)
        };
        let counts = match &run.mishap {
            None if is_raised && stretches.iter().any(stores_other_values) => true,
            // Any other panic states a limit of the port's, as an `assert!` or a sub-slice does.
            Some(LaunchFailure::Panic(message, _)) => {
                is_new && message.starts_with("index out of bounds")
            }
            None => is_new || (further.0[1] != reached.0[1] && lines(&further) < lines(reached)),
            Some(_) => is_new,
        };
        if !counts {
            continue;
        }
        let (before, after, noises) = (&input.memory, &after, Default::default());
        let tolerance = recorded.tolerance;
        let reference = Reference {
            original: &original,
            before,
            after,
            printed: None,
            stretches,
            tolerance,
            patience,
            noises,
            earlier: &[],
        };
        let verdict = judge.verdict(&run, &given, &reference);
        match verdict
            .and_then(|()| native.map_or(Ok(false), |it| judge.on_cpu(it, &run, &reference)))
        {
            Ok(_) => (*reached, count) = (further, count + 1),
            Err(Verdict::Skipped(_)) => {}
            Err(Verdict::Failed(mut lines, hints)) => {
                lines.insert(
                    0,
                    format!("the launch itself is equal, but not if {}", input.description),
                );
                return Err(Verdict::Failed(lines, hints));
            }
        }
    }
    Ok(count)
}
