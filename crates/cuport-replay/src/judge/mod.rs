//! Runs a port on one input, and says how it differs from its original.

mod native;

use std::path::Path;
use std::time::Duration;

use cuport_data::Signature;
use cuport_finding::Origin;
use cuport_ptx::{Fault, Kernel, Location, Memory, Problem, Stop};

use crate::compare::FirstDifference;
use crate::heap::{self, Translation};
use crate::host::ReplayHost;
use crate::port::{LaunchFailure, short};
use crate::reference::Reference;
use crate::{
    Bound, Hint, LaunchArgument, Original, Parameter, Passing, Port, Verdict, arguments, hints,
    pair, printing,
};

/// A port whose parameters have been paired with its original's arguments.
pub(crate) struct Judge<'a> {
    pub(crate) port: &'a Port,
    pub(crate) signature: &'a Signature,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) bound: Vec<Bound>,
}

/// What the port has made of one input on the emulator.
pub(crate) struct Run {
    pub(crate) kernel: Kernel,
    pub(crate) mishap: Option<LaunchFailure>,
    words: Vec<Vec<u8>>,
    pub(crate) memory: Memory,
    /// How the memory has looked to the port, if that is not as it does to the original.
    translation: Option<Translation>,
}

/// The lines of `places` that are the user's own, each as `name:line`.
pub(crate) fn own_lines(places: &[Location]) -> impl Iterator<Item = String> {
    places
        .iter()
        .filter(|at| Origin::of(&at.file) == Origin::Own)
        .map(|at| short(&at.file, at.line))
}

fn failed(line: String) -> Verdict {
    Verdict::Failed(vec![line], Vec::new())
}

fn described(fault: &Fault) -> Verdict {
    let at = |stack: &[Location]| own_lines(stack).next().unwrap_or("an unknown line".into());
    let what = match &fault.problem {
        Problem::Unsupported(what) => {
            return Verdict::Skipped(format!("the emulator lacks {what}"));
        }
        Problem::Race { other, .. } | Problem::GlobalRace { other, .. } => {
            format!("has a race with {}", at(&other.stack))
        }
        Problem::Undefined(name) => format!("uses `{name}`, which nothing defines"),
        Problem::NoProgress(_) => "can never finish".into(),
        _ => "has a fault".into(),
    };
    let Fault { stack, block, thread, .. } = fault;
    failed(format!("the port {what}, at {}, in block {block:?}, thread {thread:?}", at(stack)))
}

impl FirstDifference {
    fn headline(&self, port: &str) -> String {
        let Self { name, values: [original, own], .. } = self;
        format!("`{name}` is {original} after the original, and {own} after {port}")
    }
}

impl<'a> Judge<'a> {
    pub(crate) fn new(port: &'a Port, signature: &'a Signature) -> Result<Self, Verdict> {
        let parameters = port.parameters();
        let bound = pair(&parameters, signature).map_err(Verdict::Skipped)?;
        Ok(Self { port, signature, parameters, bound })
    }

    /// Runs the port on a copy of `before`, with the arguments in `given`. The original has left `after`.
    pub(crate) fn run(
        &self,
        original: &Original<'_>,
        given: &[LaunchArgument],
        [before, after]: [&Memory; 2],
        patience: Duration,
    ) -> Result<Run, Verdict> {
        let codes = heap::numbered(&self.signature.codes, original.module, before);
        let has_heap = self.port.has_heap();
        let translation = (has_heap || !codes.is_empty())
            .then(|| Translation::new(before, codes, has_heap))
            .flatten();
        let mut words = Vec::new();
        for (parameter, &bound) in self.parameters.iter().zip(&self.bound) {
            let mut own =
                arguments::words(parameter, bound, &self.signature.arguments, given, before)
                    .map_err(Verdict::Skipped)?;
            match (&translation, parameter.passing) {
                (Some(it), Passing::Value) => it.argument(&mut own[0]),
                (Some(it), Passing::Heap) => {
                    own = [it.heap.start, (it.heap.end - it.heap.start) / 8]
                        .map(|it| it.to_le_bytes().into())
                        .into()
                }
                _ => {}
            }
            words.append(&mut own);
        }
        let mut memory = translation.as_ref().map_or(before, |it| &it.start).excerpt(|_| true);
        let (kernel, mishap) = (self.port.run(original.launch, &words, &mut memory, patience))
            .map_err(|cause| Verdict::Skipped(format!("the port cannot be started: {cause}")))?;
        translation.iter().for_each(|it| it.restore(&mut memory, before, after));
        Ok(Run { kernel, mishap, words, memory, translation })
    }

    pub(crate) fn verdict(
        &self,
        Run { mishap, words, memory, translation, .. }: &Run,
        given: &[LaunchArgument],
        reference: &Reference<'_>,
    ) -> Result<(), Verdict> {
        let hints = |panic: Option<&str>| -> Vec<Hint> {
            hints::of(&self.parameters, &self.bound, given, reference.before, panic)
        };
        let fault = match mishap {
            Some(LaunchFailure::Panic(message, at))
                if message.starts_with("not yet implemented") =>
            {
                let line = at.split(',').next().unwrap_or_default();
                return Err(Verdict::Skipped(format!("the port has a `todo!` at {line}")));
            }
            Some(LaunchFailure::Panic(message, at)) => {
                let lines = vec![format!("the port panicked at {at}: {message}")];
                return Err(Verdict::Failed(lines, hints(Some(message))));
            }
            Some(LaunchFailure::Stop(Stop::Timeout)) => {
                let seconds = reference.patience.as_secs();
                return Err(failed(format!(
                    "the port has not ended after {seconds} s, which is far longer than the original took"
                )));
            }
            Some(LaunchFailure::Stop(stop)) => {
                return Err(failed(format!("the port was stopped ({stop:?})")));
            }
            Some(LaunchFailure::Fault(fault)) => Some(described(fault)),
            None => None,
        };
        let Some(found) = reference.difference(memory) else { return fault.map_or(Ok(()), Err) };
        // Both kernels run again with a watch on the differing element, to find the line that last
        // wrote it.
        let (original, patience) = (reference.original, reference.patience);
        let writer = |start: &Memory, address: u64, run: &dyn Fn(&mut Memory)| {
            let mut memory = start.excerpt(|_| true);
            memory.watch(address);
            run(&mut memory);
            memory.watched.and_then(|(_, stack)| own_lines(&stack).next())
        };
        let start = translation.as_ref().map_or(reference.before, |it| &it.start);
        let mut places = [found.address]
            .into_iter()
            .chain(translation.as_ref().and_then(|it| it.in_heap(found.address)));
        let writers = [
            writer(reference.before, found.address, &|memory| {
                _ = original.kernel.launch(original.launch, memory, &mut ReplayHost::new(patience))
            }),
            places.find_map(|at| {
                writer(start, at, &|memory| {
                    _ = self.port.run(original.launch, words, memory, patience)
                })
            }),
        ];
        let mut lines = vec![found.headline("the port")];
        let is_old = reference.before.live(found.address, 1).is_some();
        lines.extend(["the original", "the port"].into_iter().zip(writers).filter(|_| is_old).map(
            |(who, line)| match line {
                Some(line) => format!("{who} last wrote it at {line}"),
                None => format!("{who} did not write it in this launch"),
            },
        ));
        lines.push(found.extent);
        match fault {
            Some(Verdict::Failed(cause, _)) => lines.extend(cause),
            Some(skipped) => return Err(skipped),
            None => {}
        }
        Err(Verdict::Failed(lines, hints(None)))
    }

    /// Runs the same input on the CPU back end, whose kernels are in `library`. Returns false if
    /// the kernel is not in there.
    pub(crate) fn on_cpu(
        &self,
        library: &Path,
        run: &Run,
        reference: &Reference<'_>,
    ) -> Result<bool, Verdict> {
        let start = run.translation.as_ref().map_or(reference.before, |it| &it.start);
        let on_cpu = |cause: String| {
            failed(format!("the port is equal on the emulator, but on the CPU back end {cause}"))
        };
        let Some((mut memory, printed)) =
            native::run(library, self, (&run.words, start), reference).map_err(on_cpu)?
        else {
            return Ok(false);
        };
        run.translation
            .iter()
            .for_each(|it| it.restore(&mut memory, reference.before, reference.after));
        let original = reference
            .printed
            .filter(|_| self.port.prints() && !reference.reads_clock())
            .map(String::from_utf8_lossy);
        if let Some([original, own]) =
            original.as_deref().and_then(|original| printing::difference(original, &printed))
        {
            return Err(failed(format!(
                "the original prints `{original}` where the port prints `{own}`"
            )));
        }
        match reference.difference(&memory) {
            None => Ok(true),
            Some(found) => {
                let headline = found.headline("the port on the CPU back end");
                let help = "the port is equal on the emulator, so look for a `cfg`, or for threads that count on running in step";
                Err(Verdict::Failed(vec![headline, found.extent, help.into()], Vec::new()))
            }
        }
    }
}
