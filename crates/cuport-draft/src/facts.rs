//! What a function does to its variables, which decides their types in Rust.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::syntax::{Function, Id, Kind, Node, Program, Storage};
use crate::types::Type;

/// Whether the built-in function `name` writes through one of its arguments.
pub(crate) fn writes(name: &str) -> bool {
    ["atomic", "sincos", "__sincos", "frexp", "modf"].iter().any(|start| name.starts_with(start))
        || (name.starts_with("operator") && name.ends_with('='))
}

#[derive(Default)]
pub(crate) struct Facts {
    /// The variables whose memory is written. For a pointer or a reference, that is the memory it
    /// refers to.
    pub(crate) written: BTreeSet<Id>,
    /// The pointers that are assigned to or incremented. `redirected` holds those of them that may
    /// then point into another array.
    pub(crate) moved: BTreeSet<Id>,
    pub(crate) redirected: BTreeSet<Id>,
    /// The pointers that may reach more than the one element they point to, and so have to become
    /// slices.
    pub(crate) indexed: BTreeSet<Id>,
    /// The variables from outside any function that this function or its callees use.
    pub(crate) outer: BTreeSet<Id>,
    /// The textures that are read with `tex2D` or the like, and so need a sampler. `tex1Dfetch`
    /// needs none.
    pub(crate) sampled: BTreeSet<Id>,
    pub(crate) is_recursive: bool,
    /// Whether the function may load a pointer from memory, or make one from an integer.
    pub(crate) follows: bool,
    /// Whether the function multiplies floats. `rounds` says whether it calls an intrinsic with
    /// explicit rounding, such as `__fmul_rn`. Together they decide whether a kernel is marked
    /// `fused`.
    pub(crate) multiplies: bool,
    pub(crate) rounds: bool,
}

/// The variables whose memory the expression `node`, a place or a pointer, may refer to.
pub(crate) fn roots(node: &Node) -> Vec<Id> {
    let inner = |children: &[Node]| {
        children
            .iter()
            .filter(|child| !child.ty.is_number() || node.ty.element().is_none())
            .flat_map(roots)
            .collect()
    };
    match &node.kind {
        Kind::Variable(id) => vec![*id],
        Kind::Member(_)
        | Kind::Index
        | Kind::Unary("*" | "&")
        | Kind::Cast
        | Kind::Step { .. }
        | Kind::Assign(_) => roots(&node.children[0]),
        Kind::Choice => inner(&node.children[1..]),
        Kind::Binary(_) | Kind::Call(_) if node.ty.element().is_some() => inner(&node.children),
        // A call may return a reference to its first argument, which for a method is the object.
        Kind::Call(_) => node.children.first().map(roots).unwrap_or_default(),
        _ => Vec::new(),
    }
}

#[derive(Default)]
pub(crate) struct Analysis {
    /// The facts of each function. They are `None` while it is being analysed, which reveals
    /// recursion.
    known: BTreeMap<Id, Option<Rc<Facts>>>,
}

impl Analysis {
    pub(crate) fn of(&mut self, program: &Program, id: Id) -> Rc<Facts> {
        match self.known.get(&id) {
            Some(Some(facts)) => return facts.clone(),
            Some(None) => return Rc::new(Facts { is_recursive: true, ..Facts::default() }),
            None => self.known.insert(id, None),
        };
        let facts = Rc::new(self.gather(program, &program.functions[&id]));
        self.known.insert(id, Some(facts.clone()));
        facts
    }

    fn gather(&mut self, program: &Program, function: &Function) -> Facts {
        let (mut facts, mut links) = (Facts::default(), Vec::<(Id, Vec<Id>)>::new());
        let is_pointer = |id: Id| matches!(program.variables[&id].ty, Type::Pointer(_));
        for node in function.body.all() {
            let children = &node.children;
            let is_product = matches!(&node.kind, Kind::Binary(sign) | Kind::Assign(sign) if sign == "*")
                && matches!(node.ty, Type::Real(_));
            if let Kind::Builtin(name) = &node.kind {
                facts.multiplies |= children.iter().any(|child| child.ty.is_vector());
                facts.rounds |=
                    ["add_rn", "sub_rn", "mul_rn"].iter().any(|ending| name.ends_with(ending));
            }
            facts.multiplies |= is_product;
            facts.follows |= match node.kind {
                Kind::Member(_) | Kind::Index | Kind::Unary("*") => {
                    matches!(node.ty, Type::Pointer(_))
                }
                Kind::Cast => {
                    matches!(node.ty, Type::Pointer(_))
                        && children[0].ty.size() == 8
                        && children[0].ty.is_number()
                }
                ref kind => matches!(kind, Kind::Unknown(_)),
            };
            // Another thread may change `volatile` memory, so it counts as written and is read
            // through a cell.
            facts.written.extend(roots(node).into_iter().filter(|_| node.is_volatile));
            // `*p`, `p->x` and `p[0]` need no more than one element.
            let is_direct = |index: usize| match &node.kind {
                Kind::Index => {
                    index == 0 && children[1].kind == Kind::Number(crate::syntax::Number::Whole(0))
                }
                Kind::Builtin(name) => name.starts_with("atomic"),
                kind => *kind == Kind::Unary("*"),
            };
            let uses = children.iter().enumerate().filter(|(index, _)| !is_direct(*index));
            facts.indexed.extend(uses.filter_map(|(_, child)| child.variable()));
            match &node.kind {
                Kind::Variable(id) => {
                    let variable = &program.variables[id];
                    facts.outer.extend(
                        (variable.is_outside_functions && variable.storage != Storage::Dynamic)
                            .then_some(*id),
                    );
                }
                Kind::Unary("&")
                    if children[0].kind == Kind::Index || children[0].kind == Kind::Unary("*") =>
                {
                    facts.indexed.extend(roots(&children[0]));
                }
                Kind::Declare(id)
                    if matches!(
                        program.variables[id].ty,
                        Type::Pointer(_) | Type::Reference(..)
                    ) =>
                {
                    links.extend(children.first().map(|value| (*id, roots(value))));
                }
                Kind::Assign(_) | Kind::Step { .. } => {
                    match children[0].variable().filter(|&id| is_pointer(id)) {
                        Some(id) => {
                            facts.moved.insert(id);
                            let sources =
                                children.get(1).filter(|value| !value.ty.is_number()).map(roots);
                            if let Some(sources) = sources.filter(|sources| {
                                *sources != [id]
                                    || children[1]
                                        .all()
                                        .any(|part| part.kind == Kind::Cast && !part.ty.is_number())
                            }) {
                                facts.redirected.insert(id);
                                links.push((id, sources));
                            }
                        }
                        None => facts.written.extend(roots(&children[0])),
                    }
                }
                Kind::Builtin(name) if name.starts_with("operator") && writes(name) => {
                    facts.written.extend(roots(&children[0]))
                }
                Kind::Builtin(name) if writes(name) => {
                    facts.written.extend(
                        children.iter().filter(|child| !child.ty.is_number()).flat_map(roots),
                    );
                }
                Kind::Builtin(name) if name.starts_with("tex") && name != "tex1Dfetch" => {
                    facts.sampled.extend(roots(&children[0]))
                }
                Kind::Call(id) => {
                    let callee = self.of(program, *id);
                    facts.is_recursive |= callee.is_recursive;
                    facts.multiplies |= callee.multiplies;
                    facts.rounds |= callee.rounds;
                    facts.follows |= callee.follows;
                    facts.outer.extend(&callee.outer);
                    facts.written.extend(callee.outer.intersection(&callee.written));
                    facts.sampled.extend(callee.outer.intersection(&callee.sampled));
                    for (parameter, argument) in
                        program.functions[id].parameters.iter().zip(children)
                    {
                        let is_lent = matches!(
                            program.variables[parameter].ty,
                            Type::Pointer(_) | Type::Reference(..)
                        );
                        facts.written.extend(
                            roots(argument)
                                .into_iter()
                                .filter(|_| is_lent && callee.written.contains(parameter)),
                        );
                        facts.sampled.extend(
                            roots(argument)
                                .into_iter()
                                .filter(|_| callee.sampled.contains(parameter)),
                        );
                    }
                }
                _ => {}
            }
        }
        // All arrays that one pointer may point into need the same type of slice. So if the pointer
        // or one of those arrays is written, they all count as written.
        loop {
            let count = facts.written.len();
            for (pointer, sources) in &links {
                let is_shared = facts.redirected.contains(pointer) || sources.len() > 1;
                if facts.written.contains(pointer)
                    || (is_shared && sources.iter().any(|source| facts.written.contains(source)))
                {
                    facts.written.extend(sources.iter().chain([pointer]));
                }
            }
            if facts.written.len() == count {
                return facts;
            }
        }
    }
}
