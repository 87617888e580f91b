//! Finds, for the whole program, what each pointer may lead to, and from that its type in Rust.
//!
//! All objects that one pointer may lead to are joined into a *region*. A region that holds pointers
//! is also a *slot*, with the region that those lead to. Each variable lies in a region, and each field
//! that is a pointer is one slot in all objects of its struct. A function that takes pointers has an
//! *instance* for each call, so that its callers' regions stay apart.
//!
//! A region's `Memory` says how its objects are reached, and a slot's `Shape` says how much of an array
//! its pointers need. The plainest that is right is chosen, and a checked pointer always is.

mod aliases;
mod constraints;
mod host;
mod offsets;
mod owners;
pub(crate) mod parts;
mod regions;
mod solve;

use std::collections::{HashMap, HashSet};

pub(crate) use self::aliases::aliased;
pub(crate) use self::offsets::{counts_down, with_offsets};
pub(crate) use self::owners::with_owners;
pub(crate) use self::regions::{Flags, Memory, Region, Regions, Shape};
use crate::Options;
use crate::tree::{Field, FunctionId, Node, Op, Program, RecordId, Type, VariableId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct InstanceId(usize);

/// What a function needs besides its arguments, for itself or for its callees.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Needs {
    pub(crate) thread: bool,
    pub(crate) heap: bool,
    /// The lanes that run together, for code that counts on a warp running in step.
    pub(crate) warp: bool,
    pub(crate) recursion: bool,
    /// Whether it uses the device from the host, and so returns a `Result`.
    pub(crate) may_fail: bool,
    /// Whether it multiplies floats, and whether it asks for a rounding that must not be fused away.
    pub(crate) products: bool,
    pub(crate) roundings: bool,
}

pub(crate) struct Instance {
    pub(crate) function: FunctionId,
    pub(crate) needs: Needs,
    /// The slot of its result.
    pub(crate) result: Region,
    kernel: FunctionId,
    caller: Option<InstanceId>,
    homes: HashMap<VariableId, Region>,
    /// These have a node's address as their key. For a place they hold its region and its slot. For a
    /// pointer they hold the region that it leads to, and the slot that it is read from.
    places: HashMap<usize, [Region; 2]>,
    targets: HashMap<usize, Region>,
    slots: HashMap<usize, Region>,
    callees: HashMap<usize, InstanceId>,
}

#[derive(Default)]
pub(crate) struct Analysis {
    pub(crate) regions: Regions,
    instances: Vec<Instance>,
    kernels: HashMap<FunctionId, InstanceId>,
    /// The slots of the fields that the program uses.
    fields: HashMap<(RecordId, usize), Region>,
    /// The structs that lie in memory which holds only plain data, so that their pointers are checked ones.
    flat: HashSet<RecordId>,
    /// The structs whose bytes are viewed as another type, so that their padding has to be spelt out.
    padded: HashSet<RecordId>,
}

fn key(node: &Node) -> usize {
    std::ptr::from_ref(node).addr()
}

impl std::ops::Index<InstanceId> for Analysis {
    type Output = Instance;

    fn index(&self, id: InstanceId) -> &Instance {
        &self.instances[id.0]
    }
}

impl Instance {
    pub(crate) fn home(&self, variable: VariableId) -> Option<Region> {
        self.homes.get(&variable).copied()
    }

    pub(crate) fn homes(&self) -> impl Iterator<Item = (VariableId, Region)> {
        self.homes.iter().map(|(&id, &home)| (id, home))
    }

    /// The region that a place lies in, and its slot.
    pub(crate) fn place(&self, node: &Node) -> [Region; 2] {
        self.places[&key(node)]
    }

    pub(crate) fn target(&self, pointer: &Node) -> Region {
        self.targets[&key(pointer)]
    }

    /// The slot that `pointer` is read from, if it is a place or a call.
    pub(crate) fn slot(&self, pointer: &Node) -> Option<Region> {
        self.slots.get(&key(pointer)).copied()
    }

    pub(crate) fn callee(&self, call: &Node) -> InstanceId {
        self.callees[&key(call)]
    }
}

impl Analysis {
    pub(crate) fn of(program: &Program, kernels: &[FunctionId], options: &Options) -> Self {
        let none = host::Loans::new();
        let mut first = constraints::gather(program, kernels, options, &none).solve();
        // A caller's memory has no known length, so in a library it cannot be a slice.
        let loans = if program.is_host && !program.is_library && !options.keeps_checked {
            first.loans()
        } else {
            host::Loans::new()
        };
        if loans.is_empty() {
            first.analysis
        } else {
            constraints::gather(program, kernels, options, &loans).solve().analysis
        }
    }

    pub(crate) fn kernel(&self, function: FunctionId) -> InstanceId {
        self.kernels[&function]
    }

    pub(crate) fn field(&self, record: RecordId, index: usize) -> Option<Region> {
        self.fields.get(&(record, index)).copied()
    }

    pub(crate) fn is_padded(&self, record: RecordId) -> bool {
        self.padded.contains(&record)
    }

    /// Whether the struct holds slices or cursors in Rust.
    pub(crate) fn borrows(&self, program: &Program, record: RecordId) -> bool {
        let borrows = |(index, field): (usize, &Field)| match field.ty.innermost().record() {
            Some(inner) => self.borrows(program, inner),
            None => self.field(record, index).is_some_and(|slot| self.regions.is_borrowed(slot)),
        };
        !self.flat.contains(&record) && program[record].fields.iter().enumerate().any(borrows)
    }

    /// Whether `store` is a write to `volatile` shared memory, with which the lanes of a warp talk.
    pub(crate) fn is_in_step(&self, instance: InstanceId, store: &Node) -> bool {
        let (Op::Assign(..), [target, _]) = (&store.kind, &store.children[..]) else {
            return false;
        };
        target.is_volatile
            && target.ty.is_number()
            && self[instance]
                .places
                .get(&key(target))
                .is_some_and(|it| self.regions.has(it[0], Flags::SHARED))
    }

    /// Whether the node itself, or the function that it calls, counts on a warp running in step.
    pub(crate) fn needs_warp(&self, instance: InstanceId, node: &Node) -> bool {
        match &node.kind {
            Op::Builtin(name) => crate::library::needs(name, "$w"),
            Op::Call(_) => {
                self[instance].callees.get(&key(node)).is_some_and(|&it| self[it].needs.warp)
            }
            _ => self.is_in_step(instance, node),
        }
    }

    /// Whether a pointer to the start of `array` has to reach beyond it: because that is a row of a
    /// matrix, or an array at a struct's end that is longer than declared.
    pub(crate) fn runs_on(&self, instance: InstanceId, array: &Node) -> bool {
        let is_inner = array.kind == Op::Deref
            || (matches!(array.kind, Op::Field(_)) && matches!(array.ty, Type::Array(_, ..=1)));
        let is_lent = || {
            self.regions.has(
                self[instance].place(array)[0],
                Flags::SHARED | Flags::DEVICE | Flags::VARIABLE,
            )
        };
        is_inner
            && if self.regions.is_host { array.outermost().kind == Op::Deref } else { is_lent() }
    }

    /// The shape that `pointer` has by itself. With `is_indexed`, it may be used to reach its neighbours.
    pub(crate) fn shape(&self, instance: InstanceId, pointer: &Node, is_indexed: bool) -> Shape {
        let children = &pointer.children;
        let of = |inner: &Node| self.shape(instance, inner, is_indexed);
        match pointer.kind {
            _ if let Some(slot) = self[instance].slot(pointer) => self.regions.shape(slot),
            Op::Null => Shape::Slice,
            Op::Decay if !self.runs_on(instance, &children[0]) => Shape::Slice,
            Op::AddressOf if is_indexed && !matches!(children[0].kind, Op::Field(_)) => {
                Shape::Slice
            }
            Op::AddressOf if !is_indexed && self.regions.is_host => Shape::Single,
            Op::Offset("+") if self.regions.is_host && children[0].kind != Op::AddressOf => {
                self.shape(instance, &children[0], true)
            }
            Op::AddressOf if !is_indexed => match children[0].outermost() {
                whole if whole.kind == Op::Deref && of(&whole.children[0]) != Shape::Single => {
                    Shape::Cursor
                }
                _ => Shape::Single,
            },
            Op::Choice => of(&children[1]).max(of(&children[2])),
            Op::Sequence => of(&children[children.len() - 1]),
            Op::Assign(..) => of(&children[0]),
            _ => Shape::Cursor,
        }
    }
}
