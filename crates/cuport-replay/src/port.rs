//! Reads the parameters of a port's kernel, and runs the kernel on the emulator.

use std::path::Path;
use std::time::Duration;

use cuport_data::Number;
use cuport_ptx::{AllocationKind, Decoding, Fault, Kernel, Launch, Memory, Module, Site, Stop};
use serde::{Deserialize, Serialize};

use crate::host::ReplayHost;

/// The offset of the mailbox's address in `cuport_kernel`'s `State`. The mailbox is the memory into
/// which a kernel writes its panic. The constants after this one give the layout of that `Mailbox`.
const MAILBOX: u64 = 16;
const LINE: usize = 4;
const BLOCK: usize = 8;
const THREAD: usize = 20;
const LENGTHS: usize = 32;
const NUMBERS: usize = 48;
const FILE: usize = 72;
const MESSAGE: usize = FILE + 4096;
const MAILBOX_SIZE: u64 = MESSAGE as u64 + 8192 + 8;

/// One instance of a Rust kernel.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Port {
    /// The kernel's name in Rust.
    pub name: String,
    /// The number by which the host's build knows this instance.
    pub fingerprint: u64,
    /// The PTX that `cuport-build` has written, whose first two lines name the entry and the
    /// parameters.
    pub ptx: String,
}

/// A parameter of a [`Port`].
#[derive(Debug, Clone)]
pub struct Parameter {
    /// The parameter's name in Rust.
    pub name: String,
    /// How it is passed.
    pub passing: Passing,
    /// The size in bytes of the value, or of one element of a slice.
    pub size: u64,
    /// The type of the value or of one element, as the source spells it.
    pub ty: String,
}

/// How a [`Parameter`] is passed: by value, as a reference to one element, as a slice or as a heap. The flag
/// says whether the kernel can write the memory.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Passing {
    Value,
    Single(bool),
    Slice(bool),
    Heap,
}

impl Parameter {
    /// Whether it is a checked pointer.
    pub fn is_pointer(&self) -> bool {
        self.passing == Passing::Value
            && self.ty.split('<').next().is_some_and(|name| name.ends_with("Ptr"))
    }

    /// Its type, if that is a number.
    pub fn number(&self) -> Option<Number> {
        self.ty.replace("size", "64").replace("bool", "u8").parse().ok()
    }
}

/// Why a launch of the port did not end cleanly.
pub(crate) enum LaunchFailure {
    /// The port panicked. This holds the message, and then the source line, the block and the
    /// thread.
    Panic(String, String),
    Fault(Box<Fault>),
    Stop(Stop),
}

impl Port {
    pub(crate) fn has_heap(&self) -> bool {
        self.parameters().iter().any(|it| it.passing == Passing::Heap)
    }

    pub(crate) fn prints(&self) -> bool {
        self.ptx.starts_with("// cuport: Rust, prints")
    }

    /// The kernel's parameters after the `Thread`, from the `// takes:` line of its PTX.
    pub fn parameters(&self) -> Vec<Parameter> {
        let line = self.ptx.lines().nth(1).and_then(|line| line.strip_prefix("// takes:"));
        let parameter = |word: &str| {
            let [name, form, size, ty] = *Vec::from_iter(word.splitn(4, ':')) else { return None };
            let passing = match form {
                "slice" | "cells" => Passing::Slice(form == "cells"),
                "reference" | "cell" => Passing::Single(form == "cell"),
                "heap" => Passing::Heap,
                _ => Passing::Value,
            };
            Some(Parameter { name: name.into(), passing, size: size.parse().ok()?, ty: ty.into() })
        };
        line.unwrap_or_default().split_whitespace().filter_map(parameter).collect()
    }

    /// Runs the kernel with the grid, the block and the shared memory size of `launch`. `words`
    /// holds the bytes of each PTX parameter, of which a slice has two. An `Err` says why the
    /// kernel cannot be started.
    pub(crate) fn run(
        &self,
        launch: Launch<'_>,
        words: &[Vec<u8>],
        memory: &mut Memory,
        patience: Duration,
    ) -> Result<(Kernel, Option<LaunchFailure>), String> {
        let module = Module::load(vec![self.ptx.clone()], memory, |_, _| None)
            .map_err(|error| error.to_string())?;
        let entry =
            self.ptx.lines().next().and_then(|line| line.rsplit(' ').next()).unwrap_or_default();
        let decoding = Decoding { has_probes: true, ..Decoding::default() };
        let kernel = module.kernel(entry, decoding).ok_or("its PTX has no entry")?;
        let threads = launch.block.iter().map(|&size| u64::from(size)).product();
        if kernel.most_threads.is_some_and(|most| most < threads) {
            return Err(format!("its `max_threads` is below the original's block of {threads}"));
        } else if !kernel.parameters.iter().map(|range| range.len()).eq(words.iter().map(Vec::len))
        {
            return Err("it takes a value that has no size".into());
        }
        let mut parameters = vec![0; kernel.parameters.last().map_or(0, |last| last.end)];
        kernel
            .parameters
            .iter()
            .zip(words)
            .for_each(|(range, word)| parameters[range.clone()].copy_from_slice(word));
        let mailbox = memory
            .allocate(MAILBOX_SIZE, AllocationKind::Variable("mailbox".into()), Site::default())
            .ok_or("memory is short")?;
        let slot = module
            .variable("cuport_state")
            .and_then(|(state, _)| memory.overwrite(state + MAILBOX, 8, Site::default()));
        slot.ok_or("its PTX has no state")?.copy_from_slice(&mailbox.to_le_bytes());

        let mut watcher = ReplayHost::new(patience);
        let ended =
            kernel.launch(Launch { parameters: &parameters, ..launch }, memory, &mut watcher);
        let mishap = match (ended, watcher.fault) {
            (Err(Stop::Abandoned), _) => memory.read(mailbox, MAILBOX_SIZE).map(panic_in),
            (_, Some(fault)) => Some(LaunchFailure::Fault(fault.into())),
            (ended, None) => ended.err().map(LaunchFailure::Stop),
        };
        Ok((kernel, mishap))
    }
}

fn panic_in(mailbox: &[u8]) -> LaunchFailure {
    let number = |size: u8, at: usize| Number::Unsigned(size).bits(&mailbox[at..]);
    // A message's formatted values follow a byte that is not valid UTF-8. They are shown as `...`
    // here.
    let text = |room: &[u8], length: u64| {
        let chunk = room[..room.len().min(length as usize)].utf8_chunks().next();
        chunk.map_or(String::new(), |chunk| {
            chunk.valid().to_owned() + if chunk.invalid().is_empty() { "" } else { "..." }
        })
    };
    let mut message = text(&mailbox[MESSAGE..], number(8, LENGTHS + 8));
    for index in (1..3).filter(|_| number(8, NUMBERS) != 0) {
        message = message.replacen("{}", &number(8, NUMBERS + 8 * index).to_string(), 1);
    }
    let [block, thread] =
        [BLOCK, THREAD].map(|start| [0, 4, 8].map(|axis| number(4, start + axis)));
    let file = text(&mailbox[FILE..MESSAGE], number(8, LENGTHS));
    let place = short(&file, number(4, LINE) as u32);
    LaunchFailure::Panic(message, format!("{place}, in block {block:?}, thread {thread:?}"))
}

/// Formats a source line as `name:line`, without the file's folder.
pub(crate) fn short(file: &str, line: u32) -> String {
    format!("{}:{line}", Path::new(file).file_name().unwrap_or_default().display())
}
