//! What differs on the host. A variable of a function's own is only lent to parameters. Whatever else a pointer
//! leads to lies in the heap, from where a checked pointer lends it as cells to parameters and plain variables.

use std::collections::HashSet;

use super::constraints::{Constraints, Flow};
use super::{Flags, InstanceId, Memory, key};
use crate::library::host::{self, Mode};
use crate::tree::{FunctionId, Node, Op, RecordId, Type};

/// Values, each by its instance and its `key`.
pub(super) type Loans = HashSet<(InstanceId, usize)>;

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
            let indexed = if argument.kind == Op::AddressOf { Flags::NONE } else { Flags::INDEXED };
            let writes = if is_written { Flags::WRITES } else { Flags::NONE };
            let slot = self.analysis.regions.add(Flags::OWN | indexed | writes | Flags::ARGUMENT);
            let target = self.pointer(argument);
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
                let is_held = base.is_some() && others.any(|it| it.variable() == base);
                self.mark(
                    target,
                    if is_held { Flags::WRITTEN | Flags::HELD } else { Flags::WRITTEN },
                );
            }
            own.push(Flow { instance: self.current, value: argument, slot });
        }
        self.calls.push(self.flows.len()..self.flows.len() + own.len());
        self.flows.append(&mut own);
    }

    /// A library's callers have only addresses.
    pub(super) fn exported(&mut self, root: FunctionId) {
        for &parameter in &self.program[root].parameters {
            let home = self.home_in(self.analysis.kernel(root), parameter);
            if let Some(target) = self.analysis.regions.target(home) {
                self.mark(target, Flags::CHECKED);
            }
        }
    }

    /// The checked pointers that are put into slots which could do with cells. A slice cannot reach what lies before
    /// it, so that is not enough where a pointer may have moved and may be used backwards.
    pub(super) fn loans(&mut self) -> Loans {
        for slot in self.analysis.regions.all() {
            let regions = &self.analysis.regions;
            let is_needed = regions.has(slot, Flags::STORED)
                || !regions.has(slot, Flags::OWN)
                || regions.memory(slot) == Memory::Heap;
            self.mark(slot, if is_needed { Flags::NEEDED } else { Flags::NONE });
        }
        self.spread_back(Flags::NEEDED, |all, flow| all.origins(flow.instance, flow.value, false));
        let regions = &self.analysis.regions;
        let target =
            |flow: &Flow<'_>| regions.find(self.analysis[flow.instance].target(flow.value));
        let moves = |flow: &&Flow<'_>| {
            !regions.has(flow.slot, Flags::ARGUMENT)
                && flow.value.all().any(|it| {
                    matches!(it.kind, Op::Offset(_) | Op::Assign(..)) && it.ty.is_pointer()
                })
        };
        let moved = HashSet::<_>::from_iter(self.flows.iter().filter(moves).map(target));
        let is_loan = |flow: &&Flow<'_>| {
            let origins = self.origins(flow.instance, flow.value, false);
            regions.memory(target(flow)) == Memory::Heap
                && flow.value.kind != Op::Null
                && *flow.value.ty.element() != Type::Void
                && !regions.has(flow.slot, Flags::NEEDED | Flags::ARGUMENT)
                && !(regions.has(flow.slot, Flags::BACKWARD) && moved.contains(&target(flow)))
                && origins.iter().all(|&it| regions.has(it, Flags::NEEDED))
        };
        self.flows.iter().filter(is_loan).map(|it| (it.instance, key(it.value))).collect()
    }

    pub(super) fn find_checked_on_host(&mut self) {
        self.analysis.flat.extend((0..self.program.records.len()).map(RecordId));
        let regions = &mut self.analysis.regions;
        let mut pending = Vec::from_iter(regions.all());
        while let Some(slot) = pending.pop() {
            let is_in_heap = regions.memory(slot) == Memory::Heap;
            let is_plain = regions.memory(slot) == Memory::Own && regions.has(slot, Flags::OWN);
            let target = regions.target(slot).filter(|&it| {
                !is_plain
                    || regions.has(
                        slot,
                        if regions.memory(it) == Memory::Cells("Local") {
                            Flags::STORED
                        } else {
                            Flags::KEEPS
                        },
                    )
            });
            regions.mark(slot, if is_in_heap { Flags::CHECKED } else { Flags::NONE });
            pending.extend(target.filter(|&it| regions.mark(it, Flags::CHECKED)));
        }
    }
}
