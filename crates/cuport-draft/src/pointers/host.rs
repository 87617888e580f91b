//! What differs on the host. There only a parameter borrows: any other pointer is a checked one, and
//! what it leads to lies in the heap.

use super::constraints::{Constraints, Flow};
use super::{Flags, Memory};
use crate::library::host::{self, Mode};
use crate::tree::{Kind, Node, RecordId};

impl<'p> Constraints<'p> {
    /// A call by a row, each of whose pointers is as the argument for a parameter of its own.
    pub(super) fn library_call(&mut self, text: &str, node: &'p Node) {
        let mut own = Vec::new();
        for (index, argument) in node.children.iter().enumerate() {
            let mode = host::mode(text, index).unwrap_or(Mode::Value);
            if !argument.ty.is_pointer()
                || matches!(mode, Mode::Checked | Mode::Value | Mode::Receiver)
            {
                self.value(argument);
                continue;
            }
            let is_written = matches!(mode, Mode::Write | Mode::DeviceWrite | Mode::Cells);
            let (indexed, writes) = (
                if argument.kind == Kind::AddressOf { Flags::NONE } else { Flags::INDEXED },
                if is_written { Flags::WRITES } else { Flags::NONE },
            );
            let (slot, target) =
                (self.analysis.regions.add(Flags::OWN | indexed | writes), self.pointer(argument));
            let lent = self.analysis.regions.make_target(slot);
            self.analysis.regions.join(lent, target);
            self.mark(
                target,
                if matches!(mode, Mode::Read | Mode::Write) { Flags::OWN } else { Flags::DEVICE },
            );
            if is_written {
                // What is lent as mutable cannot be read for another argument.
                let base = std::iter::successors(Some(argument), |it| it.children.first())
                    .find_map(Node::variable);
                let mut others = node
                    .children
                    .iter()
                    .enumerate()
                    .filter(|(at, it)| *at != index && !it.ty.is_pointer())
                    .flat_map(|it| it.1.all());
                self.mark(
                    target,
                    if base.is_some() && others.any(|it| it.variable() == base) {
                        Flags::WRITTEN | Flags::HELD
                    } else {
                        Flags::WRITTEN
                    },
                );
            }
            own.push(Flow { instance: self.current, value: argument, slot });
        }
        self.calls.push(self.flows.len()..self.flows.len() + own.len());
        self.flows.append(&mut own);
    }

    pub(super) fn find_checked_on_host(&mut self) {
        self.analysis.flat.extend((0..self.program.records.len()).map(RecordId));
        let regions = &mut self.analysis.regions;
        let mut pending = Vec::from_iter(regions.all());
        while let Some(slot) = pending.pop() {
            let is_in_heap = regions.memory(slot) == Memory::Heap;
            let target = regions.target(slot).filter(|_| {
                is_in_heap || regions.has(slot, Flags::KEEPS) || !regions.has(slot, Flags::OWN)
            });
            regions.mark(slot, if is_in_heap { Flags::CHECKED } else { Flags::NONE });
            pending.extend(target.filter(|&it| regions.mark(it, Flags::CHECKED)));
        }
    }
}
