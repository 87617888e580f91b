//! The sizes of the program's own buffers, where they can be known.

use std::cell::OnceCell;
use std::collections::HashMap;

use cuport_source::{Executable, Variable};

use crate::process::{self, heap};

/// How far above the present call a thread's stack is searched.
const DEEPEST_STACK: u64 = 1 << 30;

/// Where a buffer of the host's is kept.
#[derive(Clone, Copy)]
pub(crate) enum Storage {
    Heap,
    Stack,
    Static,
}

#[derive(Default)]
pub(crate) struct Buffers {
    executable: OnceCell<Executable>,
    globals: OnceCell<Vec<Variable>>,
    /// By return address.
    locals: HashMap<u64, Vec<Variable>>,
}

fn open() -> Executable {
    Executable::open(process::entry())
}

fn holds(variable: &Variable, address: u64) -> bool {
    address.wrapping_sub(variable.start) < variable.size
}

impl Buffers {
    /// The buffer that `address` is in. One on the heap has no name.
    pub(crate) fn at(&mut self, address: u64) -> Option<(Storage, Variable)> {
        if let Some((start, size)) = heap::block_at(address) {
            return Some((Storage::Heap, Variable { name: String::new(), start, size }));
        }
        let local = self.local(address).map(|found| (Storage::Stack, found));
        local.or_else(|| Some((Storage::Static, self.global(address)?)))
    }

    fn local(&mut self, address: u64) -> Option<Variable> {
        (address.wrapping_sub((&raw const address) as u64) < DEEPEST_STACK).then_some(())?;
        // A frame's canonical address is its caller's stack pointer.
        let (mut inner, mut found) = (None, None);
        backtrace::trace(|frame| {
            let canonical = frame.sp() as u64;
            if canonical > address {
                found = inner.map(|instruction: u64| (instruction, canonical));
            }
            inner = Some(frame.ip() as u64);
            canonical <= address
        });
        let (instruction, canonical) = found?;
        let locals = self.locals.entry(instruction);
        let locals =
            locals.or_insert_with(|| self.executable.get_or_init(open).locals(instruction - 1));
        let placed = locals
            .iter()
            .map(|local| Variable { start: local.start.wrapping_add(canonical), ..local.clone() });
        // Variables that are never live together may share their bytes.
        placed.filter(|local| holds(local, address)).max_by_key(|local| local.start + local.size)
    }

    fn global(&mut self, address: u64) -> Option<Variable> {
        // Only what lies in a loaded file is worth reading the symbols for.
        process::owner(address as usize)?;
        let globals = self.globals.get_or_init(|| self.executable.get_or_init(open).globals());
        let below = globals[..globals.partition_point(|global| global.start <= address)].last();
        below.filter(|global| holds(global, address)).cloned()
    }
}
