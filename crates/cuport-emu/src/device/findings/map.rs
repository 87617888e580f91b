//! Builds the pointer map, in which allocations are boxes and pointers are arrows. Allocations that
//! were made at the same site share a box.

use std::collections::HashMap;

use cuport_finding::Place;
use cuport_finding::map::{Map, Node, Pointer};
use cuport_ptx::{Allocation, AllocationKind, Memory, Site};

use super::pointers::{Arguments, HostMemory, PointerHolder, stored};
use super::words;
use crate::sites::Sites;

const MOST_BOXES: usize = 12;
const MOST_ARROWS: usize = 8;
/// Only this many bytes at the start of each allocation are searched for pointers.
const SEARCHED: usize = 1 << 16;

/// The state of memory from which a map is drawn.
pub(super) struct MemoryState<'a> {
    pub(super) memory: &'a Memory,
    pub(super) sites: &'a Sites,
    /// The arguments of the running kernel. `None` means that host code is at fault.
    pub(super) arguments: Option<Arguments<'a>>,
    /// The address that the fault is about. `carrier` is where the pointer to it was stored.
    pub(super) followed: Option<u64>,
    pub(super) carrier: Option<PointerHolder>,
}

/// What a box stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    Code,
    Host(&'static str),
    One(u64),
    Made(Site, bool),
    /// The allocations that did not get a box because of `MOST_BOXES`. The flag is true for those on
    /// the device.
    Rest(bool),
}

#[derive(Default)]
struct Members<'a> {
    allocations: Vec<&'a Allocation>,
    arrows: Vec<Arrow>,
}

struct Arrow {
    first: Option<PointerHolder>,
    count: usize,
    target: usize,
    faulty: bool,
}

struct Boxes<'a> {
    scene: &'a MemoryState<'a>,
    host: HostMemory,
    groups: Vec<(Group, Members<'a>)>,
    /// The box of each allocation, by its address.
    placed: HashMap<u64, usize>,
}

impl MemoryState<'_> {
    pub(super) fn draw(&self) -> Map {
        let mut boxes = Boxes {
            scene: self,
            host: HostMemory::read(),
            groups: Vec::new(),
            placed: HashMap::new(),
        };
        boxes.index(Group::Code);
        for (carrier, word) in self.arguments.iter().flat_map(Arguments::words) {
            boxes.link(0, Some(carrier), word);
        }
        if let Some(PointerHolder::Stored { base, offset }) = self.carrier
            && let Some(holder) = boxes.target(base)
        {
            boxes.link(
                holder,
                Some(PointerHolder::Stored { base, offset }),
                self.followed.unwrap_or(0),
            );
        }
        let faulty = self.followed.and_then(|address| {
            boxes.target(self.memory.nearest(address).map_or(address, |found| found.base))
        });
        if let (Some(target), None) = (faulty, self.arguments) {
            boxes.groups[0].1.arrows.push(Arrow { first: None, count: 1, target, faulty: true });
        }
        // The compiler's own variables, such as the formats of `printf`, are of no interest.
        let is_own = |found: &&Allocation| !matches!(&found.kind, AllocationKind::Variable(name) if name.starts_with('$') || name.starts_with("__") || name.contains("_INTERNAL_"));
        for found in self.memory.allocations().filter(|found| found.freed.is_none()).filter(is_own)
        {
            let from = boxes.place(found);
            for (carrier, word) in
                stored(found, SEARCHED).filter(|&(carrier, _)| Some(carrier) != self.carrier)
            {
                boxes.link(from, Some(carrier), word);
            }
        }
        let nodes = boxes.groups.iter().zip(0..).map(|((group, members), index)| Node {
            faulty: Some(index) == faulty,
            ..self.node(*group, members)
        });
        Map { nodes: nodes.collect(), ..Map::default() }
    }

    fn node(&self, group: Group, Members { allocations, arrows }: &Members<'_>) -> Node {
        let mut pointers: Vec<Pointer> = arrows
            .iter()
            .map(|arrow| Pointer {
                label: arrow.label(),
                target: arrow.target,
                faulty: arrow.faulty,
            })
            .collect();
        let mut kept = 0;
        pointers.retain(|pointer| {
            kept += 1;
            kept <= MOST_ARROWS || pointer.faulty
        });
        let mut node = Node { pointers, ..Node::default() };
        let at = |verb: &str, site: Site| {
            self.sites.place(site).map(|place| format!("{verb} at {place}"))
        };
        let total = words::bytes(allocations.iter().map(|found| found.size).sum());
        match (group, &allocations[..], self.arguments) {
            (Group::Host(kind), ..) => {
                (node.title, node.details) =
                    (kind.into(), vec!["which a kernel cannot reach".into()])
            }
            (Group::Rest(on_device), ..) => {
                (node.on_device, node.title, node.details) =
                    (on_device, format!("{} more allocations", allocations.len()), vec![total])
            }
            (_, [first, others @ ..], _) => {
                node.title = match &first.kind {
                    AllocationKind::Variable(name) | AllocationKind::Constant(name) => {
                        words::variable(name)
                    }
                    _ => self
                        .sites
                        .place(first.made)
                        .as_ref()
                        .and_then(name_at)
                        .unwrap_or_else(|| "allocation".into()),
                };
                (node.on_device, node.freed) = (is_on_device(first), first.freed.is_some());
                node.details.push(if others.is_empty() {
                    total
                } else {
                    format!("{} allocations, {total} in all", allocations.len())
                });
                node.details.extend(
                    at("allocated", first.made)
                        .into_iter()
                        .chain(first.freed.and_then(|site| at("freed", site))),
                );
            }
            (_, [], Some(arguments)) => {
                node.title = format!("arguments of {}", words::demangled(arguments.kernel));
                node.details.extend(at("launched", arguments.site));
            }
            (_, [], None) => node.title = "host code".into(),
        }
        if arrows.len() > node.pointers.len() {
            node.details
                .push(format!("{} more arrows are left out", arrows.len() - node.pointers.len()));
        }
        node
    }
}

fn is_on_device(found: &Allocation) -> bool {
    !matches!(found.kind, AllocationKind::Pinned | AllocationKind::Registered)
}

/// The variable in a line such as `cudaMalloc((void **)&name, size)`.
fn name_at(place: &Place) -> Option<String> {
    let line = place.text()?;
    let (_, rest) = line.split_once("lloc")?.1.split_once('&')?;
    Some(rest.split(',').next()?.trim_matches([' ', '(', ')']).to_owned())
}

impl Arrow {
    fn label(&self) -> String {
        let first = match self.first {
            Some(PointerHolder::Argument { number, offset: None }) => format!("argument {number}"),
            Some(PointerHolder::Argument { number, offset: Some(offset) }) => {
                format!("argument {number}, offset {offset}")
            }
            Some(PointerHolder::Stored { offset, .. }) => format!("pointer at offset {offset}"),
            None => "the pointer that it used".into(),
        };
        if self.count == 1 { first } else { format!("{first}, and {} more", self.count - 1) }
    }
}

impl<'a> Boxes<'a> {
    fn index(&mut self, group: Group) -> usize {
        self.groups.iter().position(|(known, _)| *known == group).unwrap_or_else(|| {
            self.groups.push((group, Members::default()));
            self.groups.len() - 1
        })
    }

    fn place(&mut self, found: &'a Allocation) -> usize {
        if let Some(&index) = self.placed.get(&found.base) {
            return index;
        }
        let holds_culprit = matches!(self.scene.carrier, Some(PointerHolder::Stored { base, .. }) if base == found.base);
        let at_fault = holds_culprit
            || self.scene.followed.is_some_and(|address| found.distance(address) == 0);
        let group = if at_fault || found.made == Site::default() {
            Group::One(found.base)
        } else {
            Group::Made(found.made, found.freed.is_some())
        };
        let has_room = at_fault
            || self.groups.len() < MOST_BOXES
            || self.groups.iter().any(|(known, _)| *known == group);
        let index = self.index(if has_room { group } else { Group::Rest(is_on_device(found)) });
        self.groups[index].1.allocations.push(found);
        self.placed.insert(found.base, index);
        index
    }

    /// The box that `word` points into, if it is a pointer.
    fn target(&mut self, word: u64) -> Option<usize> {
        let memory = self.scene.memory;
        let host =
            self.host.kind(word).or((self.scene.followed == Some(word)).then_some("host memory"));
        match (Memory::ADDRESSES.contains(&word) || host.is_some()).then(|| memory.nearest(word))? {
            Some(found) if found.distance(word) == 0 => Some(self.place(found)),
            _ => Some(self.index(Group::Host(host?))),
        }
    }

    fn link(&mut self, from: usize, first: Option<PointerHolder>, word: u64) {
        let Some(target) = self.target(word) else { return };
        let is_overrun = || {
            self.scene.carrier.is_none()
                && matches!(self.groups[target].0, Group::One(base) if Some(base) == self.scene.followed)
        };
        let faulty = first == self.scene.carrier || is_overrun();
        let arrows = &mut self.groups[from].1.arrows;
        match arrows.iter_mut().find(|arrow| (arrow.target, arrow.faulty) == (target, faulty)) {
            Some(arrow) => arrow.count += 1,
            None => arrows.push(Arrow { first, count: 1, target, faulty }),
        }
    }
}
