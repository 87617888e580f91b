//! Makes an owner, a `Vec` or a `Device`, of each local pointer on the host that only ever holds a new
//! allocation, and from which no pointer is taken that outlasts a call. If one is taken, the owner can
//! still be an `Array` in the heap. A global pointer that only ever holds a new allocation is a `StaticArray`.

use std::collections::{HashMap, HashSet};

use super::{Analysis, Memory};
use crate::Options;
use crate::simplify::fold_branches;
use crate::tree::{
    Function, FunctionId, Node, Op, Owner, Program, SIZE, Storage, Type, VariableId,
};

/// Whose memory `value` allocates, and how many bytes.
fn allocation(value: &Node) -> Option<(Owner, Node)> {
    let call = if value.kind == Op::Recast(0) { &value.children[0] } else { value };
    let Op::Library(text) = &call.kind else { return None };
    let size = call.children.get(crate::library::host::marks(text).0.first()?.2)?;
    match text.split('(').next()? {
        "c::malloc" => Some((Owner::Host, size.clone())),
        "c::calloc" => {
            Some((Owner::Host, Node::new(Op::Binary("*"), &SIZE, call.children.clone())))
        }
        "cuda::malloc" => Some((Owner::Device, size.clone())),
        _ => None,
    }
}

fn freed(node: &Node) -> Option<VariableId> {
    matches!(&node.kind, Op::Library(text) if text.starts_with("c::free(") || text.starts_with("cuda::free(")).then(|| node.children[0].variable())?
}

/// The variable that `node` compares with null, and whether that gives `true` if it is set.
fn tested(node: &Node) -> Option<(VariableId, bool)> {
    match (&node.kind, &node.children[..]) {
        (Op::Convert, [pointer]) if node.ty == Type::Bool => Some((pointer.variable()?, true)),
        (
            Op::Binary(sign @ ("==" | "!=")),
            [Node { kind: Op::Null, .. }, pointer] | [pointer, Node { kind: Op::Null, .. }],
        ) => Some((pointer.variable()?, *sign == "!=")),
        _ => None,
    }
}

/// The variable that a statement gives a value, and that value.
fn given(node: &Node) -> Option<(VariableId, Option<&Node>)> {
    match node.kind {
        Op::Declare(id) => Some((id, node.children.first())),
        Op::Assign("", _) => Some((node.children[0].variable()?, node.children.get(1))),
        _ => None,
    }
}

/// The variables that `bodies` give nothing but allocations and null.
fn allocated<'a>(bodies: impl Iterator<Item = &'a Node>) -> HashMap<VariableId, Owner> {
    let (mut found, mut refused) = (HashMap::new(), HashSet::new());
    for (node, is_statement) in bodies.flat_map(Node::all).flat_map(|it| {
        it.children.iter().map(|child| (child, matches!(it.kind, Op::Block | Op::Group)))
    }) {
        match given(node).filter(|_| is_statement) {
            Some((_, None | Some(Node { kind: Op::Null, .. }))) => {}
            Some((id, Some(value))) => refused.extend(
                allocation(value)
                    .is_none_or(|(owner, _)| *found.entry(id).or_insert(owner) != owner)
                    .then_some(id),
            ),
            None if matches!(node.kind, Op::Assign(..)) => {
                refused.extend(node.children[0].variable())
            }
            None => refused.extend(if let Op::Declare(id) = node.kind { Some(id) } else { None }),
        }
    }
    found.retain(|id, _| !refused.contains(id));
    found
}

fn candidates(program: &Program) -> HashMap<VariableId, Owner> {
    let bodies = program.functions.iter().map(|it| &it.body);
    let [mut declared, mut nulled, mut tests] = [(); 3].map(|()| HashSet::new());
    for node in bodies.clone().flat_map(Node::all) {
        tests.extend(tested(node).map(|it| it.0));
        declared.extend(if let Op::Declare(id) = node.kind { Some(id) } else { None });
        let is_null = |value: &Node| value.kind == Op::Null;
        nulled.extend(given(node).filter(|it| it.1.is_some_and(is_null)).map(|it| it.0));
    }
    let has_first_value = program.functions.iter().filter(|it| !it.body.is_empty());
    let has_first_value = HashSet::<_>::from_iter(has_first_value.filter_map(|it| it.initialises));
    let mut found = allocated(bodies);
    found.retain(|id, _| {
        let variable = &program[*id];
        let fits = match variable.storage {
            // An empty `Vec` could not be told from a null pointer.
            Storage::Local => declared.contains(id) && !(nulled.contains(id) && tests.contains(id)),
            Storage::Static => !has_first_value.contains(id),
            _ => false,
        };
        fits && !variable.is_addressed
            && !variable.is_reference
            && *variable.ty.element() != Type::Void
    });
    found
}

/// The variables that get their one allocation where they are declared, and are freed on every way to the end of
/// that block. Dropping one of those at the end frees nothing that the original keeps. `is_last` says that the
/// program ends with this function.
fn scoped(body: &Node, is_last: bool) -> HashSet<VariableId> {
    let mut found = HashSet::new();
    for block in body.all().filter(|it| it.kind == Op::Block) {
        let mut open = HashSet::new();
        for statement in &block.children {
            let is_jump = |it: &Node| {
                matches!(it.kind, Op::Leave(_) | Op::Repeat(_))
                    || (it.kind == Op::Return && !is_last)
            };
            if !open.is_empty()
                && (statement.all().any(is_jump)
                    || statement.has_own(&Op::Break)
                    || statement.has_own(&Op::Continue))
            {
                open.clear();
            }
            if let Op::Declare(id) = statement.kind
                && statement.children.first().and_then(allocation).is_some()
            {
                open.insert(id);
            }
            found.extend(freed(statement).filter(|id| open.contains(id)));
        }
    }
    body.all()
        .filter(|it| matches!(it.kind, Op::Assign(..)))
        .filter_map(|it| it.children[0].variable())
        .for_each(|id| _ = found.remove(&id));
    found
}

/// How many elements of `size` bytes there are in `bytes`.
fn count(mut bytes: Node, size: u64) -> Node {
    let is_size = |it: &Node| {
        it.fixed() == Some(size.into()) && !it.all().any(|it| matches!(it.kind, Op::Constant(_)))
    };
    let factor = bytes.children.iter().position(is_size).filter(|_| bytes.kind == Op::Binary("*"));
    let mut count = match factor {
        Some(index) => bytes.children.remove(1 - index),
        None if size == 1 => bytes,
        None => {
            Node::library("~{v0}.div_ceil({1})", &SIZE, [bytes, Node::whole(size.into(), &SIZE)])
        }
    };
    if count.kind == Op::Convert && matches!(count.children[0].ty, Type::Whole(..)) {
        count.children.remove(0)
    } else {
        count
    }
}

fn rewrite(program: &Program, node: &mut Node) {
    let owner = |id: VariableId| program[id].owner.map(|owner| (owner, &program[id].ty));
    let is_static = |id: VariableId| program[id].storage == Storage::Static;
    let method = |node: &mut Node, id: VariableId, text: &str, count: Option<Node>| {
        let call =
            Node::library(text, &Type::Void, [program.place_of(id)].into_iter().chain(count));
        *node = Node { at: node.at.take(), ..call };
    };
    if let Some((id, value)) = given(node)
        && let Some((owner, ty)) = owner(id)
    {
        let mut count = value
            .and_then(allocation)
            .map(|(_, bytes)| count(bytes, program.size(ty.element()).max(1)));
        count.iter_mut().for_each(|count| rewrite(program, count));
        if is_static(id) {
            let text = match (&count, owner) {
                _ if node.kind == Op::Declare(id) => return,
                (None, _) => "{v0}.clear()",
                (_, Owner::Host) => "{v0}.allocate({n1})",
                (_, Owner::Device) => "{v0}.allocate({n1})?",
            };
            return method(node, id, text, count);
        }
        let count = count.unwrap_or(Node::whole(0, &SIZE));
        let text = match (owner, program[id].is_in_heap) {
            (Owner::Host, false) => "vec![{z}; {n0}]",
            (Owner::Host, true) => "c::Array::<{e}>::new({n0})",
            (Owner::Device, false) => "cuda::zeros::<{e}>({n0})?",
            (Owner::Device, true) => "cuda::Array::<{e}>::new({n0})?",
        };
        let value = Node::library(text, ty, [count]);
        let place = program.place_of(id);
        *node = Node {
            at: node.at.take(),
            ..if node.kind == Op::Declare(id) {
                place.declared(Some(value))
            } else {
                place.assign(value)
            }
        };
    } else if let Some(id) = freed(node)
        && let Some((owner, _)) = owner(id)
    {
        match owner {
            _ if !is_static(id) => *node = Node::group([]),
            Owner::Host => method(node, id, "{v0}.free()", None),
            Owner::Device => method(node, id, "{v0}.free()?", None),
        }
    } else if let Some((_, is_set)) =
        tested(node).filter(|it| owner(it.0).is_some() && !is_static(it.0))
    {
        *node = Node::whole(is_set.into(), &Type::Bool);
    } else if let Some(id) = node.variable().filter(|&id| owner(id).is_some()) {
        *node = program.place_of(id).decayed();
    } else {
        node.children.iter_mut().for_each(|child| rewrite(program, child));
    }
}

/// A `Vec` cannot be read while an element of it is borrowed to be written, so such an index is taken first.
fn take_indices(program: &mut Program, node: &mut Node) {
    let Some(root) = node
        .children
        .first()
        .filter(|_| matches!(node.kind, Op::Assign(..)))
        .and_then(Node::root)
        .filter(|&id| program[id].owner.is_some() && !program[id].is_in_heap)
    else {
        return;
    };
    let (mut first, mut part) = (Vec::new(), node.children.first_mut());
    while let Some(place) = part {
        if let Some(index) =
            place.children.get_mut(1).filter(|it| it.all().any(|it| it.variable() == Some(root)))
        {
            let variable = program.local("index", &index.ty);
            first.push(variable.declared(Some(std::mem::replace(index, variable.clone()))));
        }
        part = place.children.first_mut();
    }
    if !first.is_empty() {
        *node = Node { at: node.at.take(), ..std::mem::take(node).after(first) };
    }
}

/// Each candidate is made an owner, and those to which the analysis then finds lasting pointers are taken back.
pub(crate) fn with_owners(original: &Program) -> Program {
    let mut owners = candidates(original);
    let is_last = |function: &Function| function.symbol == "main";
    let scoped = HashSet::<VariableId>::from_iter(
        original.functions.iter().flat_map(|it| scoped(&it.body, is_last(it))),
    );
    let mut in_heap = HashSet::<VariableId>::from_iter(
        owners.keys().copied().filter(|&id| original[id].storage == Storage::Static),
    );
    loop {
        let mut program = original.clone();
        for (&id, &owner) in &owners {
            let variable = &mut program[id];
            variable.is_in_heap = in_heap.contains(&id);
            (variable.ty, variable.owner, variable.is_addressed) =
                (Type::Array(variable.ty.element().clone().into(), 0), Some(owner), true);
        }
        for id in (0..program.functions.len()).map(FunctionId) {
            let mut body = std::mem::take(&mut program[id].body);
            rewrite(&program, &mut body);
            body.rewrite(&mut |node| take_indices(&mut program, node));
            fold_branches(&mut body);
            program[id].body = body;
        }
        let analysis = Analysis::of(&program, &program.roots, &Options::default());
        let homes = analysis.instances.iter().flat_map(|it| &it.homes);
        let lost = homes.filter(|(id, home)| {
            owners.contains_key(id)
                && !in_heap.contains(*id)
                && analysis.regions.memory(**home) != Memory::Own
        });
        let lost = HashSet::<VariableId>::from_iter(lost.map(|it| *it.0));
        in_heap.extend(lost.intersection(&scoped));
        owners.retain(|id, _| !lost.contains(id) || scoped.contains(id));
        if lost.is_empty() {
            return program;
        }
    }
}
