//! Walks each instance of each function, joins the regions that it mixes, and notes what it does to them.

use std::collections::HashMap;

use super::host::Loans;
use super::offsets::subtracts;
use super::parts::{instance_name, spread};
use super::{Analysis, Flags, Instance, InstanceId, Region, Shape, key};
use crate::tree::{FunctionId, Node, Op, Owner, Program, RecordId, Storage, Type, VariableId};
use crate::{Options, library};

/// Once instances have this many nodes for each node of the source, and `FREE_NODES` more, the calls of a
/// function in one kernel share an instance. That keeps the time in proportion to the source.
const MOST_COPIES: usize = 8;
const FREE_NODES: usize = 200_000;

/// A pointer that is put into a slot.
#[derive(Clone, Copy)]
pub(super) struct Flow<'p> {
    pub(super) instance: InstanceId,
    pub(super) value: &'p Node,
    pub(super) slot: Region,
}

pub(super) struct Constraints<'p> {
    pub(super) program: &'p Program,
    pub(super) analysis: Analysis,
    pub(super) flows: Vec<Flow<'p>>,
    /// Each call's arguments that are pointers, as a range of `flows`.
    pub(super) calls: Vec<std::ops::Range<usize>>,
    /// The structs that lie in each region.
    pub(super) records: Vec<(Region, RecordId)>,
    outer: HashMap<(FunctionId, VariableId), Region>,
    /// The first instance of a function in a kernel, or in all kernels if it has nothing to do with pointers.
    shared: HashMap<(Option<FunctionId>, FunctionId), InstanceId>,
    pending: Vec<InstanceId>,
    budget: usize,
    /// For each function, whether it subtracts or is given a negative number, and so may have an index below zero.
    counts_down: Vec<bool>,
    pub(super) current: InstanceId,
    /// The values that are checked pointers, and are lent as cells to the slots that they are put into.
    loans: &'p Loans,
}

pub(super) fn gather<'p>(
    program: &'p Program,
    kernels: &[FunctionId],
    options: &Options,
    loans: &'p Loans,
) -> Constraints<'p> {
    let budget = FREE_NODES
        + MOST_COPIES * program.functions.iter().map(|it| it.body.all().count()).sum::<usize>();
    let (analysis, flows, calls, records, outer, shared, pending) = Default::default();
    let mut counts_down = Vec::from_iter(program.functions.iter().map(|it| subtracts(&it.body)));
    for call in program.functions.iter().flat_map(|it| it.body.all()) {
        if let Op::Call(id) = call.kind {
            counts_down[id.0] |= call.children.iter().any(|it| it.bare().kind == Op::Unary("-"));
        }
    }
    let mut all = Constraints {
        program,
        analysis,
        flows,
        calls,
        records,
        outer,
        shared,
        pending,
        budget,
        counts_down,
        current: InstanceId(0),
        loans,
    };
    all.analysis.regions.is_host = program.is_host;
    for &kernel in kernels {
        // All of the host's roots have the same variables.
        let id = all.instance(kernel, if program.is_host { kernels[0] } else { kernel }, None);
        all.analysis.kernels.insert(kernel, id);
    }
    while let Some(next) = all.pending.pop() {
        all.current = next;
        all.value(&program[all.analysis[next].function].body);
    }
    kernels.iter().for_each(|&root| {
        if program.is_host { all.exported(root) } else { all.launched(root, options) }
    });
    all
}

/// Whether `statements` are sure to follow the pointer in `variable` before they do anything else with it.
fn is_followed(variable: VariableId, statements: &[Node]) -> bool {
    fn follows(node: &Node, variable: VariableId) -> bool {
        let sure = match node.kind {
            Op::Deref if node.children[0].variable() == Some(variable) => return true,
            Op::If | Op::Choice | Op::Match | Op::Binary("&&" | "||") => 1,
            Op::For(_)
            | Op::Do
            | Op::Block
            | Op::Leavable(_)
            | Op::Repeatable(_)
            | Op::AddressOf => 0,
            _ => node.children.len(),
        };
        node.children[..sure].iter().any(|it| follows(it, variable))
    }
    let decides = |it: &Node| {
        it.variable() == Some(variable)
            || matches!(
                it.kind,
                Op::Return | Op::Break | Op::Continue | Op::Leave(_) | Op::Repeat(_)
            )
    };
    statements
        .iter()
        .take(16)
        .find(|it| it.all().any(decides))
        .is_some_and(|it| follows(it, variable))
}

impl<'p> Constraints<'p> {
    pub(super) fn mark(&mut self, region: Region, flags: Flags) {
        self.analysis.regions.mark(region, flags);
    }

    fn own(&mut self) -> &mut Instance {
        &mut self.analysis.instances[self.current.0]
    }

    fn holds(&mut self, region: Region, ty: &Type) {
        self.records.extend(ty.innermost().record().map(|record| (region, record)));
    }

    /// A slot that is no parameter, and that may have to be null.
    fn kept_slot(&mut self, flags: Flags) -> Region {
        let slot =
            self.analysis.regions.add(flags | Flags::KEEPS | Flags::MAY_DANGLE | Flags::STORED);
        self.analysis.regions.widen(slot, Shape::Slice);
        slot
    }

    fn instance(
        &mut self,
        id: FunctionId,
        kernel: FunctionId,
        caller: Option<InstanceId>,
    ) -> InstanceId {
        let (program, function) = (self.program, &self.program[id]);
        let is_lent = |ty: &Type| matches!(ty, Type::Pointer(_) | Type::Texture(_) | Type::Surface);
        let is_open = !function.outer.is_empty()
            || is_lent(&function.result)
            || function.parameters.iter().any(|&it| is_lent(&program[it].ty));
        let mut callers = std::iter::successors(caller, |&it| self.analysis[it].caller);
        let name = (is_open.then_some(kernel), id);
        if let Some(known) = callers.find(|&it| self.analysis[it].function == id).or(self
            .shared
            .get(&name)
            .copied()
            .filter(|_| !is_open || self.budget == 0))
        {
            return known;
        }
        self.budget = self.budget.saturating_sub(function.body.all().count());
        let new = InstanceId(self.analysis.instances.len());
        let result = self
            .analysis
            .regions
            .add(Flags::OWN | Flags::KEEPS | Flags::MAY_DANGLE | Flags::STORED);
        let (needs, homes, places, targets, slots, callees) = Default::default();
        self.analysis.instances.push(Instance {
            function: id,
            needs,
            result,
            kernel,
            caller,
            homes,
            places,
            targets,
            slots,
            callees,
        });
        self.shared.entry(name).or_insert(new);
        self.pending.push(new);
        for &variable in function.parameters.iter().chain(&function.outer) {
            let home = self.home_in(new, variable);
            if !program[variable].is_reference && !is_followed(variable, &function.body.children) {
                self.mark(home, Flags::MAY_DANGLE);
            }
        }
        new
    }

    pub(super) fn home_in(&mut self, instance: InstanceId, id: VariableId) -> Region {
        if let Some(known) = self.analysis[instance].home(id) {
            return known;
        }
        let (variable, name) = (&self.program[id], (self.analysis[instance].kernel, id));
        let home = self.outer.get(&name).copied().unwrap_or_else(|| match variable.storage {
            Storage::Local if variable.is_in_heap => self.kept_slot(Flags::CHECKED),
            Storage::Local if variable.owner == Some(Owner::Device) => {
                self.kept_slot(Flags::DEVICE)
            }
            Storage::Device | Storage::Static if self.program.is_host => {
                self.kept_slot(Flags::VARIABLE)
            }
            Storage::Local if variable.ty.is_array() => self.kept_slot(Flags::OWN),
            Storage::Local => self.analysis.regions.add(if variable.is_addressed {
                Flags::OWN | Flags::KEEPS | Flags::MAY_DANGLE | Flags::STORED
            } else {
                Flags::OWN
            }),
            Storage::Shared | Storage::Dynamic => self.kept_slot(Flags::SHARED),
            Storage::Device | Storage::Static => {
                self.kept_slot(if variable.ty.is_array() { Flags::DEVICE } else { Flags::VARIABLE })
            }
        });
        self.outer.extend(
            (variable.is_outer || (self.program.is_host && variable.storage != Storage::Local))
                .then_some((name, home)),
        );
        self.analysis.instances[instance.0].homes.insert(id, home);
        self.holds(home, &variable.ty);
        if variable.ty.innermost().is_pointer() {
            self.analysis.regions.make_target(home);
        }
        home
    }

    fn field_slot(&mut self, record: RecordId, index: usize) -> Region {
        self.analysis.field(record, index).unwrap_or_else(|| {
            let slot = self.kept_slot(Flags::NONE);
            self.analysis.regions.make_target(slot);
            *self.analysis.fields.entry((record, index)).or_insert(slot)
        })
    }

    /// Notes what the host gives a kernel. For one of Thrust's, replay cannot tell how its pointers lie, so they may lie anyhow.
    fn launched(&mut self, kernel: FunctionId, options: &Options) {
        let (instance, name) = (self.analysis.kernel(kernel), instance_name(&self.program[kernel]));
        for argument in spread(self.program, kernel) {
            let home = self.home_in(instance, argument.variable);
            let named = [name.clone(), crate::identifier(&argument.name)];
            if options.halves.contains(&named) {
                self.mark(home, Flags::HALVES);
            }
            // An array of pointers cannot be passed slice by slice.
            if argument.ty.is_array() && self.program.has_pointers(&argument.ty) {
                self.mark(home, Flags::CAST);
            }
            let slot = argument
                .field
                .map_or(Some(home), |(record, index)| self.analysis.field(record, index));
            let Some(slot) = slot.filter(|_| argument.ty.is_pointer()) else { continue };
            let target = self.analysis.regions.make_target(slot);
            let is_written = self.program[kernel].is_thrust() || options.aliased.contains(&named);
            self.mark(
                target,
                if is_written { Flags::DEVICE | Flags::WRITTEN } else { Flags::DEVICE },
            );
            self.holds(target, argument.ty.element());
            let moves = self.program[kernel].is_thrust() || options.with_offsets.contains(&named);
            self.analysis.regions.widen(slot, if moves { Shape::Cursor } else { Shape::Slice });
        }
    }

    /// The region that `node` lies in, and its slot.
    fn place(&mut self, node: &'p Node) -> [Region; 2] {
        let regions = match node.kind {
            Op::Variable(id) => [self.home_in(self.current, id); 2],
            Op::Deref => [self.pointer(&node.children[0]); 2],
            Op::Field(index) => {
                let [region, _] = self.place(&node.children[0]);
                let record = node.children[0].ty.record();
                [
                    region,
                    record
                        .filter(|_| node.ty.innermost().is_pointer())
                        .map_or(region, |record| self.field_slot(record, index)),
                ]
            }
            _ => {
                let home = self.kept_slot(Flags::OWN);
                match node.kind {
                    Op::Temporary => self.initialise(home, &node.children[0]),
                    _ => self.value(node),
                }
                [home; 2]
            }
        };
        if self.program.is_host && node.kind == Op::Deref {
            self.mark(regions[0], Flags::OWN);
        }
        if node.is_volatile && !self.analysis.regions.has(regions[0], Flags::OWN) {
            self.mark(regions[0], Flags::WRITTEN);
        }
        self.holds(regions[0], &node.ty);
        self.own().places.insert(key(node), regions);
        regions
    }

    /// The slots from whose pointers this pointer or this place is derived.
    pub(super) fn origins(&self, instance: InstanceId, node: &Node, is_place: bool) -> Vec<Region> {
        let of = |inner: &Node, is_place: bool| self.origins(instance, inner, is_place);
        match (&node.kind, &node.children[..]) {
            _ if !is_place && let Some(slot) = self.analysis[instance].slot(node) => vec![slot],
            (Op::Field(_) | Op::AddressOf | Op::Decay, [inner]) => of(inner, true),
            (Op::Choice, [_, first, second]) => [of(first, false), of(second, false)].concat(),
            (Op::Deref | Op::Offset(_) | Op::Recast(_) | Op::Assign(..), [inner, ..])
            | (Op::Sequence, [.., inner]) => of(inner, false),
            _ => Vec::new(),
        }
    }

    /// The slots whose pointers are the value of `pointer`, unchanged.
    pub(super) fn copied(&self, instance: InstanceId, pointer: &Node) -> Vec<Region> {
        match (&pointer.kind, &pointer.children[..]) {
            (Op::Choice, [_, first, second]) => {
                [self.copied(instance, first), self.copied(instance, second)].concat()
            }
            (Op::Assign(..), [inner, _]) | (Op::Sequence, [.., inner]) => {
                self.copied(instance, inner)
            }
            _ => Vec::from_iter(self.analysis[instance].slot(pointer)),
        }
    }

    fn written(&mut self, place: &'p Node) -> [Region; 2] {
        let regions = self.place(place);
        self.mark(regions[0], Flags::WRITTEN);
        self.origins(self.current, place, true)
            .into_iter()
            .for_each(|slot| self.mark(slot, Flags::WRITES));
        regions
    }

    /// A pointer that is used as a value, and not only to reach an object.
    fn held(&mut self, node: &'p Node) -> Region {
        let target = self.pointer(node);
        self.mark(target, Flags::HELD);
        self.origins(self.current, node, false)
            .into_iter()
            .for_each(|slot| self.mark(slot, Flags::KEEPS | Flags::NEEDED));
        target
    }

    /// The region that the pointer `node` leads to.
    pub(super) fn pointer(&mut self, node: &'p Node) -> Region {
        let (children, mut slot) = (&node.children, None);
        let target = match node.kind {
            Op::Variable(_) | Op::Field(_) | Op::Deref | Op::Temporary | Op::Call(_) => {
                let own =
                    if let Op::Call(_) = node.kind { self.call(node) } else { self.place(node)[1] };
                self.analysis.regions.make_target(*slot.insert(own))
            }
            Op::AddressOf | Op::Decay => {
                let [region, slot] = self.place(&children[0]);
                self.analysis.regions.join(region, slot);
                region
            }
            Op::Offset(_) | Op::Recast(_) => {
                let is_plain = matches!(
                    children[0].kind,
                    Op::AddressOf | Op::Decay | Op::Offset(_) | Op::Recast(_)
                ) || children[0].is_place();
                let target =
                    if is_plain { self.pointer(&children[0]) } else { self.held(&children[0]) };
                self.copied(self.current, &children[0])
                    .into_iter()
                    .for_each(|slot| self.mark(slot, Flags::INDEXED));
                children[1..].iter().for_each(|count| self.value(count));
                if self.program.is_host {
                    let counts_down = self.counts_down[self.analysis[self.current].function.0];
                    self.copied(self.current, &children[0])
                        .into_iter()
                        .filter(|_| counts_down)
                        .for_each(|slot| self.mark(slot, Flags::BACKWARD));
                    self.mark(target, Flags::OWN);
                }
                let is_member = children[0].kind == Op::AddressOf
                    && matches!(children[0].children[0].kind, Op::Field(_));
                if is_member || matches!(node.kind, Op::Recast(_)) {
                    self.mark(target, Flags::CAST);
                    self.origins(self.current, &children[0], false)
                        .into_iter()
                        .for_each(|slot| self.mark(slot, Flags::NEEDED));
                }
                target
            }
            Op::Choice => {
                self.value(&children[0]);
                let (first, second) = (self.held(&children[1]), self.held(&children[2]));
                self.analysis.regions.join(first, second);
                self.cast_members(node, first);
                first
            }
            Op::Sequence => {
                (1..children.len())
                    .for_each(|next| self.statement(&children[next - 1], &children[next..]));
                self.pointer(&children[children.len() - 1])
            }
            Op::Assign(..) => {
                let slot = self.assignment(node);
                self.own().slots.insert(key(&children[0]), slot);
                self.analysis.regions.make_target(slot)
            }
            Op::Convert if children[0].ty.is_pointer() => self.held(&children[0]),
            Op::Null if self.program.is_host => self.analysis.regions.add(Flags::OWN),
            Op::Library(ref text) => {
                self.library_call(text, node);
                self.analysis.regions.add(Flags::CHECKED)
            }
            _ => {
                children.iter().for_each(|it| self.value(it));
                self.analysis.regions.add(if matches!(node.kind, Op::Convert | Op::Builtin(_)) {
                    Flags::CHECKED
                } else {
                    Flags::NONE
                })
            }
        };
        self.holds(target, node.ty.element());
        self.own().slots.extend(slot.map(|slot| (key(node), slot)));
        self.own().targets.insert(key(node), target);
        target
    }

    /// Notes that a cursor for `pointer` has to view the object around a member or a row as another type.
    pub(super) fn cast_members(&mut self, pointer: &Node, target: Region) {
        match (&pointer.kind, &pointer.children[..]) {
            (Op::Choice, [_, arms @ ..]) => {
                arms.iter().for_each(|arm| self.cast_members(arm, target))
            }
            (Op::Offset(_), [inner, _]) | (Op::Sequence, [.., inner]) => {
                self.cast_members(inner, target)
            }
            (Op::AddressOf, [Node { kind: Op::Field(_), .. }])
            | (Op::Decay, [Node { kind: Op::Deref, .. }]) => self.mark(target, Flags::CAST),
            (Op::Decay, [Node { kind: Op::Field(_), ty: Type::Array(_, ..=1), .. }]) => {
                self.mark(target, Flags::CAST)
            }
            _ => {}
        }
    }

    /// Notes that `value` is put where `slot` is.
    fn initialise(&mut self, slot: Region, value: &'p Node) {
        match value.kind {
            Op::List | Op::Each if value.ty.is_array() => {
                value.children.iter().for_each(|part| self.initialise(slot, part))
            }
            _ if self.loans.contains(&(self.current, key(value))) => {
                let (source, own) = (self.held(value), self.analysis.regions.make_target(slot));
                self.mark(source, Flags::CHECKED);
                self.mark(own, Flags::LENT);
                if self.analysis.regions.has(slot, Flags::MAY_DANGLE) {
                    self.analysis.regions.widen(slot, Shape::Slice);
                }
            }
            _ if value.ty.is_pointer() => {
                let (target, own) = (self.pointer(value), self.analysis.regions.make_target(slot));
                self.analysis.regions.join(target, own);
                self.flows.push(Flow { instance: self.current, value, slot });
            }
            _ if value.is_place() && value.ty.innermost().is_pointer() => {
                let [_, own] = self.place(value);
                self.analysis.regions.join(own, slot);
            }
            _ => self.value(value),
        }
    }

    /// Returns the slot of the target.
    fn assignment(&mut self, node: &'p Node) -> Region {
        let [target, value] = [&node.children[0], &node.children[1]];
        let [_, slot] = self.written(target);
        if target.ty.is_pointer() {
            self.mark(slot, Flags::KEEPS | Flags::MAY_DANGLE);
            if !value.ty.is_pointer() {
                self.mark(slot, Flags::INDEXED | Flags::NEEDED);
                self.analysis.regions.widen(slot, Shape::Cursor);
            }
        }
        self.initialise(slot, value);
        slot
    }

    /// Returns the slot of the result.
    fn call(&mut self, node: &'p Node) -> Region {
        let Op::Call(id) = node.kind else { return self.kept_slot(Flags::OWN) };
        let callee = self.instance(id, self.analysis[self.current].kernel, Some(self.current));
        self.own().callees.insert(key(node), callee);
        let mut own = Vec::new();
        for (&parameter, argument) in self.program[id].parameters.iter().zip(&node.children) {
            let home = self.home_in(callee, parameter);
            if matches!(argument.ty, Type::Texture(_) | Type::Surface) {
                let [given, _] = self.place(argument);
                self.analysis.regions.join(given, home);
            } else {
                self.initialise(home, argument);
                let has_flow = argument.ty.is_pointer()
                    && !self.loans.contains(&(self.current, key(argument)));
                own.extend(has_flow.then(|| self.flows.pop()).flatten());
            }
        }
        self.calls.push(self.flows.len()..self.flows.len() + own.len());
        self.flows.append(&mut own);
        self.analysis[callee].result
    }

    fn builtin(&mut self, name: &str, node: &'p Node) {
        for (index, argument) in node.children.iter().enumerate() {
            let (region, flags) = match &argument.ty {
                _ if index == 0 && name.starts_with("atomic") => {
                    (self.written(argument)[0], Flags::HELD)
                }
                Type::Texture(_) | Type::Surface if name != "tex1Dfetch" => {
                    (self.place(argument)[0], Flags::SAMPLED)
                }
                Type::Pointer(_) if library::needs(name, "$h") => {
                    (self.held(argument), Flags::CHECKED)
                }
                _ => {
                    self.value(argument);
                    continue;
                }
            };
            self.mark(region, flags);
        }
    }

    /// Walks a statement, or an expression whose value is used.
    pub(super) fn value(&mut self, node: &'p Node) {
        let children = &node.children;
        match &node.kind {
            Op::Unknown(_) if !node.ty.is_pointer() => {}
            Op::Assign(..) if !node.ty.is_pointer() => _ = self.assignment(node),
            _ if node.ty.is_pointer() => _ = self.held(node),
            Op::Variable(_) | Op::Field(_) | Op::Deref | Op::Temporary => _ = self.place(node),
            Op::Call(_) => _ = self.call(node),
            Op::Builtin(name) => self.builtin(name, node),
            Op::Library(text) => self.library_call(text, node),
            Op::Convert if node.ty == Type::Bool && children[0].ty.is_pointer() => {
                _ = self.pointer(&children[0])
            }
            Op::Binary(_)
                if children[0].ty.is_pointer() && children.iter().any(|it| it.kind == Op::Null) =>
            {
                children.iter().for_each(|it| _ = self.pointer(it))
            }
            Op::Binary(_) | Op::Convert if children[0].ty.is_pointer() => {
                let targets = Vec::from_iter(children.iter().map(|it| self.held(it)));
                self.analysis.regions.join(targets[0], targets[targets.len() - 1]);
                children.iter().for_each(|it| self.cast_members(it, targets[0]));
            }
            Op::List if let Some(record) = node.ty.record() => {
                for (index, part) in children.iter().enumerate() {
                    match part.ty.innermost().is_pointer() {
                        true => {
                            let slot = self.field_slot(record, index);
                            self.initialise(slot, part);
                        }
                        false => self.value(part),
                    }
                }
            }
            Op::Return => children
                .iter()
                .for_each(|value| self.initialise(self.analysis[self.current].result, value)),
            _ => (0..children.len())
                .for_each(|index| self.statement(&children[index], &children[index + 1..])),
        }
    }

    fn statement(&mut self, node: &'p Node, later: &[Node]) {
        let Op::Declare(id) = node.kind else { return self.value(node) };
        let home = self.home_in(self.current, id);
        if self.program[id].ty.is_pointer() {
            let dangling = Flags::KEEPS | Flags::MAY_DANGLE;
            self.mark(home, if is_followed(id, later) { Flags::KEEPS } else { dangling });
            self.analysis
                .regions
                .widen(home, if node.children.is_empty() { Shape::Slice } else { Shape::Single });
        }
        node.children.iter().for_each(|value| self.initialise(home, value));
    }
}
