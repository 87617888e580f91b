//! The sizes of the program's own buffers, where they can be known.

use std::cell::OnceCell;
use std::collections::HashMap;

use cuport_source::{Executable, Variable};

use crate::process::{self, heap};

/// An address is looked for on the stack only if it is less than this far above the current frame.
const DEEPEST_STACK: u64 = 1 << 30;

/// Where a host buffer is stored.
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
    /// The local variables of a frame, cached by the return address that leads into that frame.
    locals: HashMap<u64, Vec<Variable>>,
}

fn open() -> Executable {
    Executable::open(process::entry())
}

fn holds(variable: &Variable, address: u64) -> bool {
    address.wrapping_sub(variable.start) < variable.size
}

impl Buffers {
    pub(crate) fn executable(&self) -> &Executable {
        self.executable.get_or_init(open)
    }

    /// The buffer that contains `address`. A heap block has an empty name.
    pub(crate) fn at(&mut self, address: u64) -> Option<(Storage, Variable)> {
        if let Some((start, size)) = heap::block_at(address) {
            return Some((
                Storage::Heap,
                Variable { name: String::new(), start, size, is_scalar: false },
            ));
        }
        let local = self.local(address).map(|found| (Storage::Stack, found));
        local.or_else(|| Some((Storage::Static, self.global(address)?)))
    }

    fn local(&mut self, address: u64) -> Option<Variable> {
        (address.wrapping_sub((&raw const address) as u64) < DEEPEST_STACK).then_some(())?;
        // A frame's canonical frame address (DWARF's CFA) is its caller's stack pointer. The first
        // frame whose stack pointer is above `address` is therefore the caller of the frame that holds
        // it.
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
        // Reading the symbol table is slow, so it is skipped for an address outside every loaded file.
        process::owner(address as usize)?;
        let globals = self.globals.get_or_init(|| self.executable.get_or_init(open).globals());
        let below = globals[..globals.partition_point(|global| global.start <= address)].last();
        below.filter(|global| holds(global, address)).cloned()
    }
}
