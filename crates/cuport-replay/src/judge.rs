//! Runs a port on one input, and says how it differs from its original.

use std::path::Path;
use std::time::Duration;

use cuport_data::Signature;
use cuport_finding::Origin;
use cuport_ptx::{Fault, Kernel, Launch, Location, Memory, Problem, Stop};

use crate::compare::{Found, short};
use crate::port::Mishap;
use crate::reference::Reference;
use crate::watcher::Watcher;
use crate::{Bound, Given, Hint, Parameter, Port, Verdict, arguments, hints, native, pair};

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
    pub(crate) mishap: Option<Mishap>,
    words: Vec<Vec<u8>>,
    memory: Memory,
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
        Problem::NoProgress(_) => "can never finish".into(),
        _ => "has a fault".into(),
    };
    let Fault { stack, block, thread, .. } = fault;
    failed(format!("the port {what}, at {}, in block {block:?}, thread {thread:?}", at(stack)))
}

impl Found {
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

    /// Runs the port on a copy of `before`, with the arguments in `given`.
    pub(crate) fn run(
        &self,
        launch: Launch<'_>,
        given: &[Given],
        before: &Memory,
        patience: Duration,
    ) -> Result<Run, Verdict> {
        let words = self.parameters.iter().zip(&self.bound).map(|(parameter, &bound)| {
            arguments::words(parameter, bound, &self.signature.arguments, given, before)
        });
        let words = words.collect::<Result<Vec<_>, String>>().map_err(Verdict::Skipped)?.concat();
        let mut memory = before.excerpt(|_| true);
        let (kernel, mishap) = (self.port.run(launch, &words, &mut memory, patience))
            .map_err(|cause| Verdict::Skipped(format!("the port cannot be started: {cause}")))?;
        Ok(Run { kernel, mishap, words, memory })
    }

    pub(crate) fn verdict(
        &self,
        Run { mishap, words, memory, .. }: &Run,
        given: &[Given],
        reference: &Reference<'_>,
    ) -> Result<(), Verdict> {
        let hints = |panic: Option<&str>| -> Vec<Hint> {
            hints::of(&self.parameters, &self.bound, given, reference.before, panic)
        };
        let fault = match mishap {
            Some(Mishap::Panic(message, at)) if message.starts_with("not yet implemented") => {
                let line = at.split(',').next().unwrap_or_default();
                return Err(Verdict::Skipped(format!("the port has a `todo!` at {line}")));
            }
            Some(Mishap::Panic(message, at)) => {
                let lines = vec![format!("the port panicked at {at}: {message}")];
                return Err(Verdict::Failed(lines, hints(Some(message))));
            }
            Some(Mishap::Stop(Stop::Timeout)) => {
                let seconds = reference.patience.as_secs();
                return Err(failed(format!(
                    "the port has not ended after {seconds} s, which is far longer than the original took"
                )));
            }
            Some(Mishap::Stop(stop)) => {
                return Err(failed(format!("the port was stopped ({stop:?})")));
            }
            Some(Mishap::Fault(fault)) => Some(described(fault)),
            None => None,
        };
        let Some(found) = reference.difference(memory) else { return fault.map_or(Ok(()), Err) };
        // Both kernels run again with a watch on the differing element, to find the line that last
        // wrote it.
        let (original, patience) = (reference.original, reference.patience);
        let writer = |run: &dyn Fn(&mut Memory)| {
            let mut memory = reference.before.excerpt(|_| true);
            memory.watch(found.address);
            run(&mut memory);
            memory.watched.and_then(|(_, stack)| own_lines(&stack).next())
        };
        let writers = [
            writer(&|memory| {
                _ = original.kernel.launch(original.launch, memory, &mut Watcher::new(patience))
            }),
            writer(&|memory| _ = self.port.run(original.launch, words, memory, patience)),
        ];
        let mut lines = vec![found.headline("the port")];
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

    /// Runs the same input on the CPU back end, whose kernels are in `library`. Returns false if
    /// the kernel is not in there.
    pub(crate) fn on_cpu(
        &self,
        library: &Path,
        run: &Run,
        reference: &Reference<'_>,
    ) -> Result<bool, Verdict> {
        let memory = native::run(library, self, &run.words, reference).map_err(|cause| {
            failed(format!("the port is equal on the emulator, but on the CPU back end {cause}"))
        })?;
        match memory.as_ref().and_then(|memory| reference.difference(memory)) {
            None => Ok(memory.is_some()),
            Some(found) => Err(Verdict::Failed(
                vec![
                    found.headline("the port on the CPU back end"),
                    found.extent,
                    "the port is equal on the emulator, so look for a `cfg`, or for threads that count on running in step".into(),
                ],
                Vec::new(),
            )),
        }
    }
}
