//! Draws the conclusions from the constraints, in an order in which none undoes an earlier one.

use std::collections::{HashMap, HashSet};

use super::constraints::{Constraints, Flow};
use super::{Flags, InstanceId, Memory, Needs, Region, Shape};
use crate::library;
use crate::tree::{Node, Op, RecordId, Storage, Type};

/// The variable that a pointer or a place is reached from, and the fields that lead there from it.
fn path(mut node: &Node) -> (&Op, Vec<usize>) {
    let mut fields = Vec::new();
    loop {
        match node.kind {
            Op::Field(index) if node.children[0].ty.record().is_some() => fields.insert(0, index),
            Op::Offset(_) | Op::Recast(_) => fields.clear(),
            Op::Deref | Op::AddressOf | Op::Decay => {}
            _ => return (&node.kind, fields),
        }
        node = &node.children[0];
    }
}

impl<'p> Constraints<'p> {
    /// Gives `flags` to each slot whose pointers flow into a slot that has them.
    pub(super) fn spread_back(
        &mut self,
        flags: Flags,
        sources: impl Fn(&Self, &Flow<'_>) -> Vec<Region>,
    ) {
        let mut earlier = HashMap::<Region, Vec<Region>>::new();
        self.flows.iter().for_each(|flow| {
            earlier
                .entry(self.analysis.regions.find(flow.slot))
                .or_default()
                .extend(sources(self, flow))
        });
        let regions = &mut self.analysis.regions;
        let mut pending =
            Vec::from_iter(earlier.keys().copied().filter(|&slot| regions.has(slot, flags)));
        while let Some(slot) = pending.pop() {
            let sources = earlier.remove(&regions.find(slot)).into_iter().flatten();
            pending.extend(sources.filter(|&source| regions.mark(source, flags)));
        }
    }

    fn find_shapes(&mut self) {
        let mut readers = HashMap::<Region, Vec<usize>>::new();
        for (index, flow) in self.flows.iter().enumerate() {
            for slot in self.origins(flow.instance, flow.value, false) {
                readers.entry(self.analysis.regions.find(slot)).or_default().push(index);
            }
        }
        let mut pending = Vec::from_iter(0..self.flows.len());
        while let Some(index) = pending.pop() {
            let Flow { instance, value, slot } = self.flows[index];
            let regions = &self.analysis.regions;
            if regions.has(slot, Flags::INDEXED | Flags::MAY_DANGLE) || value.kind == Op::Null {
                let is_cut =
                    matches!(value.kind, Op::Offset(_)) && regions.has(slot, Flags::BACKWARD);
                let shape = if is_cut {
                    Shape::Cursor
                } else {
                    self.analysis.shape(instance, value, regions.has(slot, Flags::INDEXED))
                };
                if self.analysis.regions.widen(slot, shape) {
                    pending.extend(
                        readers.get(&self.analysis.regions.find(slot)).into_iter().flatten(),
                    );
                }
            }
        }
    }

    /// Whether two arguments of one call are sure to lead to different objects.
    fn are_apart(&self, first: &Flow<'_>, second: &Flow<'_>) -> bool {
        let [(a, to_a), (b, to_b)] = [first, second].map(|it| path(it.value));
        let is_overlaid = |flow: &Flow<'_>| {
            flow.value.all().any(|it| it.ty.record().is_some_and(|id| self.program[id].is_overlaid))
        };
        match (a, b) {
            (Op::Variable(a), Op::Variable(b)) => {
                a != b || (to_a.iter().zip(&to_b).any(|(a, b)| a != b) && !is_overlaid(first))
            }
            _ => *a == Op::Temporary || *b == Op::Temporary,
        }
    }

    fn find_held(&mut self) {
        for index in 0..self.flows.len() {
            let Flow { value, slot, .. } = self.flows[index];
            let target = self.analysis.regions.make_target(slot);
            let is_cursor = self.analysis.regions.shape(slot) == Shape::Cursor;
            let is_lent = self.analysis.regions.has(target, Flags::LENT);
            if is_cursor || (self.analysis.regions.has(slot, Flags::KEEPS) && !is_lent) {
                self.analysis.regions.mark(target, Flags::HELD);
            }
            if is_cursor {
                self.cast_members(value, target);
            }
        }
        for call in std::mem::take(&mut self.calls) {
            for (a, b) in call.clone().flat_map(|a| (a + 1..call.end).map(move |b| (a, b))) {
                let (first, second, regions) =
                    (&self.flows[a], &self.flows[b], &self.analysis.regions);
                let targets =
                    [first, second].map(|it| regions.target(it.slot).map(|it| regions.find(it)));
                let is_written =
                    [first, second].iter().any(|it| regions.has(it.slot, Flags::WRITES));
                if let Some(target) = targets[0].filter(|&it| {
                    !regions.has(it, Flags::LENT)
                        && targets[0] == targets[1]
                        && is_written
                        && !self.are_apart(first, second)
                }) {
                    self.analysis.regions.mark(target, Flags::HELD);
                }
            }
        }
    }

    /// Marks `record` and the structs in it as flat, and returns whether that has made a pointer a checked one.
    fn flatten(&mut self, record: RecordId) -> bool {
        let mut has_changed = false;
        if self.analysis.flat.insert(record) {
            for (index, field) in self.program[record].fields.iter().enumerate() {
                let target = self
                    .analysis
                    .field(record, index)
                    .and_then(|slot| self.analysis.regions.target(slot));
                has_changed |=
                    target.is_some_and(|target| self.analysis.regions.mark(target, Flags::CHECKED));
                has_changed |=
                    field.ty.innermost().record().is_some_and(|inner| self.flatten(inner));
            }
        }
        has_changed
    }

    fn overlaid(&self) -> impl Iterator<Item = RecordId> + use<'p> {
        let program = self.program;
        (0..program.records.len()).map(RecordId).filter(|&it| program[it].is_overlaid)
    }

    fn pad(&mut self, record: RecordId) {
        if self.analysis.padded.insert(record) {
            self.program[record]
                .fields
                .iter()
                .filter_map(|it| it.ty.innermost().record())
                .for_each(|inner| self.pad(inner));
        }
    }

    /// A pointer that lies in memory which holds only plain data is a checked one, and so what it leads to
    /// lies in such memory too.
    fn find_checked(&mut self) {
        let found = self
            .records
            .iter()
            .map(|&(region, record)| (self.analysis.regions.find(region), record));
        let records = HashSet::<(Region, RecordId)>::from_iter(found);
        for record in self.overlaid().chain(Vec::from_iter(
            records.iter().filter(|it| self.analysis.regions.has(it.0, Flags::CAST)).map(|it| it.1),
        )) {
            self.flatten(record);
            self.pad(record);
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for slot in self.analysis.regions.all() {
                let target = self
                    .analysis
                    .regions
                    .target(slot)
                    .filter(|_| !self.analysis.regions.can_borrow(slot));
                has_changed |=
                    target.is_some_and(|target| self.analysis.regions.mark(target, Flags::CHECKED));
            }
            for &(region, record) in &records {
                has_changed |= !self.analysis.regions.can_borrow(region) && self.flatten(record);
            }
        }
    }

    fn own_needs(&self, id: InstanceId) -> Needs {
        let (instance, program) = (&self.analysis[id], self.program);
        let mut needs = Needs {
            may_fail: program.is_host && program.roots[0] == instance.function,
            heap: !program.is_host
                && instance
                    .places
                    .values()
                    .any(|it| self.analysis.regions.memory(it[0]) == Memory::Heap),
            ..Needs::default()
        };
        for node in program[instance.function].body.all() {
            needs.warp |= self.analysis.needs_warp(id, node);
            match &node.kind {
                Op::Register(..) => needs.thread = true,
                Op::Library(text) => needs.may_fail |= library::host::may_fail(text),
                Op::Variable(id) | Op::Declare(id) => {
                    needs.thread |=
                        matches!(program[*id].storage, Storage::Shared | Storage::Dynamic)
                            && !program[*id].is_outer
                }
                Op::Binary("*") | Op::Assign("*", _) => {
                    needs.products |= matches!(node.children[1].ty, Type::Real(_) | Type::Record(_))
                }
                Op::Builtin(name) => {
                    needs.thread |= library::needs(name, "$t") || library::needs(name, "$m");
                    needs.heap |= library::needs(name, "$h");
                    needs.products |= library::OF_VECTORS.contains(&&**name);
                    needs.roundings |= library::needs(name, "Rounding::")
                        || ["add_rn", "sub_rn", "mul_rn"]
                            .iter()
                            .any(|ending| name.ends_with(ending));
                }
                _ => {}
            }
        }
        // An instance is made after its first caller, so a call of an earlier one may close a cycle.
        needs.recursion = instance.callees.values().any(|&callee| self.leads_to(callee, id));
        Needs { thread: needs.thread || needs.warp, ..needs }
    }

    fn leads_to(&self, callee: InstanceId, caller: InstanceId) -> bool {
        let mut pending = Vec::from_iter((callee.0 <= caller.0).then_some(callee));
        let mut seen = HashSet::new();
        while let Some(next) = pending.pop() {
            pending.extend(self.analysis[next].callees.values().filter(|&&it| seen.insert(it)));
        }
        seen.contains(&caller)
    }

    fn find_needs(&mut self) {
        let mut callers = vec![Vec::new(); self.analysis.instances.len()];
        for id in 0..callers.len() {
            self.analysis.instances[id].needs = self.own_needs(InstanceId(id));
            self.analysis.instances[id]
                .callees
                .values()
                .for_each(|callee| callers[callee.0].push(id));
        }
        let mut pending = Vec::from_iter(0..callers.len());
        while let Some(callee) = pending.pop() {
            let new = self.analysis.instances[callee].needs;
            for &caller in &callers[callee] {
                let old = self.analysis.instances[caller].needs;
                let both = Needs {
                    thread: old.thread || new.thread,
                    heap: old.heap || new.heap,
                    warp: old.warp || new.warp,
                    recursion: old.recursion || new.recursion,
                    may_fail: old.may_fail || new.may_fail,
                    products: old.products || new.products,
                    roundings: old.roundings || new.roundings,
                };
                pending.extend((both != old).then_some(caller));
                self.analysis.instances[caller].needs = both;
            }
        }
    }

    pub(super) fn solve(mut self) -> Self {
        self.spread_back(Flags::INDEXED, |all, flow| all.copied(flow.instance, flow.value));
        for flags in [Flags::WRITES, Flags::KEEPS, Flags::BACKWARD] {
            self.spread_back(flags, |all, flow| all.origins(flow.instance, flow.value, false));
        }
        self.find_shapes();
        self.find_held();
        if self.program.is_host {
            self.overlaid().for_each(|record| self.pad(record));
            self.find_checked_on_host()
        } else {
            self.find_checked()
        }
        self.find_needs();
        self
    }
}
