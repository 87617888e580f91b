//! Turns exceptions into jumps. `throw` notes its object and leaves the block of its `try`, or of its
//! function. A function that is left in this way says so, and its caller asks after the call.

use std::collections::{BTreeMap, HashSet};

use super::each_body;
use super::facts::callees;
use crate::tree::{Function, FunctionId, Label, Node, Op, Program, Type, UNSIGNED};

/// For each type that is thrown, the names that catch it and the statement that destroys it.
type Classes = BTreeMap<Vec<String>, Node>;

struct Lowering<'p> {
    program: &'p mut Program,
    classes: &'p Classes,
    may_throw: &'p [bool],
    /// The function that ends a handler.
    end: FunctionId,
}

/// Where an exception goes, and the temporaries that it has to destroy on the way.
#[derive(Clone)]
struct UnwindTarget {
    /// There is none where no `try` can be around.
    label: Option<Label>,
    temporaries: Vec<Node>,
}

impl UnwindTarget {
    fn taken(&self) -> Node {
        let Some(label) = self.label.clone() else {
            return statement("panic!(\"an exception is not caught\")", []);
        };
        let leave = Node::statement(Op::Leave(label), []);
        Node::block(self.temporaries.iter().cloned().chain([leave]))
    }
}

fn statement(text: &str, arguments: impl IntoIterator<Item = Node>) -> Node {
    Node::library(text, &Type::Void, arguments)
}

fn leavable(label: &Label, statements: Vec<Node>) -> Node {
    Node::statement(Op::Leavable(label.clone()), [Node::block(statements)])
}

fn is_left(node: &Node, label: &Label) -> bool {
    node.all().any(|it| matches!(&it.kind, Op::Leave(own) if own == label))
}

impl Lowering<'_> {
    fn handlers(&mut self, all: Vec<Node>, way: &UnwindTarget) -> Node {
        all.into_iter().rev().fold(way.taken(), |other, mut handler| {
            let mut body = handler.children.remove(0);
            self.visit(&mut body, way);
            let scope = self.program.local("handler", &Type::Bool);
            let end = Node::statement(Op::Call(self.end), []);
            scope.variable().into_iter().for_each(|id| self.program[id].cleanup = Some(end.clone()));
            body.children.insert(0, scope.declared(None));
            let is_wanted = |names: &[String]| {
                !matches!(&handler.kind, Op::Catch(Some(wanted)) if !names.contains(wanted))
            };
            let numbers = self.classes.keys().enumerate().filter(|it| is_wanted(it.1)).map(|it| it.0);
            let test = format!("c::catch(&{:?})", Vec::from_iter(numbers));
            Node::block([Node::statement(Op::If, [Node::library(&test, &Type::Bool, []), body, other])])
        })
    }

    fn attempt(&mut self, mut node: Node, way: &UnwindTarget) -> Node {
        let (mut block, done) = (node.children.remove(0), self.program.label("done"));
        let label = self.program.label("attempt");
        self.visit(
            &mut block,
            &UnwindTarget { label: Some(label.clone()), temporaries: Vec::new() },
        );
        if !is_left(&block, &label) {
            return block;
        }
        if !block.leaves() {
            block.children.push(Node::statement(Op::Leave(done.clone()), []));
        }
        leavable(&done, vec![leavable(&label, block.children), self.handlers(node.children, way)])
    }

    fn visit(&mut self, node: &mut Node, way: &UnwindTarget) {
        let (at, program) = (node.at.clone(), &*self.program);
        let is_cleanup = |it: &&Node| {
            it.kind == Op::If && it.children[0].variable().is_some_and(|id| program[id].is_flag)
        };
        match node.kind {
            Op::Try => return *node = Node { at, ..self.attempt(std::mem::take(node), way) },
            // C's library cannot be left by an exception.
            Op::Closure => return,
            Op::Sequence if node.children.iter().any(|it| is_cleanup(&it)) => {
                let own = node.children.iter().filter(is_cleanup).chain(&way.temporaries);
                let inner =
                    UnwindTarget { label: way.label.clone(), temporaries: own.cloned().collect() };
                node.children
                    .iter_mut()
                    .filter(|it| it.kind != Op::If)
                    .for_each(|it| self.visit(it, &inner));
            }
            // A temporary is not made before its flag is set.
            Op::Sequence => {
                let is_later = |flag: &Node| {
                    node.children.iter().any(|it| {
                        matches!(it.kind, Op::Assign(..)) && it.children[0].kind == flag.kind
                    })
                };
                let made = way.temporaries.iter().filter(|it| !is_later(&it.children[0]));
                let inner =
                    UnwindTarget { label: way.label.clone(), temporaries: made.cloned().collect() };
                node.children.iter_mut().for_each(|it| self.visit(it, &inner));
            }
            _ => node.children.iter_mut().for_each(|it| self.visit(it, way)),
        }
        let nothing = Node::group([]);
        let lowered = match &node.kind {
            Op::Throw(_) if way.label.is_none() => way.taken(),
            Op::Throw(names) => nothing.after([
                match self.classes.keys().position(|it| it == names) {
                    Some(number) => {
                        statement(&format!("c::throw({number}, {{p0}})"), node.children.drain(..1))
                    }
                    None => statement("c::rethrow()", []),
                },
                way.taken(),
            ]),
            Op::Call(id) if self.may_throw[id.0] => {
                let call = std::mem::take(node);
                let check =
                    Node::when(Node::library("c::has_thrown()", &Type::Bool, []), way.taken());
                if call.ty == Type::Void {
                    nothing.after([call, check])
                } else {
                    let result = self.program.local("returned", &call.ty);
                    result.clone().after([result.declared(Some(call)), check])
                }
            }
            _ => return,
        };
        *node = Node { at, ..lowered };
    }
}

/// For each function, whether it can run within a `try`.
fn guarded(program: &Program) -> Vec<bool> {
    let attempts =
        program.functions.iter().flat_map(|it| it.body.all()).filter(|it| it.kind == Op::Try);
    let mut pending = Vec::from_iter(attempts.flat_map(|it| callees(&it.children[0])));
    let mut all = vec![false; program.functions.len()];
    while let Some(next) = pending.pop() {
        if !std::mem::replace(&mut all[next], true) {
            pending.extend(callees(&program.functions[next].body));
        }
    }
    all
}

/// For each function, whether it can run within a `try`, and an exception may start in it or below it.
fn may_throw(program: &Program) -> Vec<bool> {
    let (guarded, mut callers) = (guarded(program), vec![HashSet::new(); program.functions.len()]);
    for (caller, function) in program.functions.iter().enumerate().filter(|it| guarded[it.0]) {
        callees(&function.body).for_each(|callee| _ = callers[callee].insert(caller));
    }
    let throws = |it: &Function| it.body.all().any(|it| matches!(it.kind, Op::Throw(_)));
    let mut all = Vec::from_iter(
        program.functions.iter().zip(guarded).map(|(it, is_guarded)| is_guarded && throws(it)),
    );
    let mut pending = Vec::from_iter((0..all.len()).filter(|&id| all[id]));
    while let Some(callee) = pending.pop() {
        pending
            .extend(callers[callee].iter().filter(|&&it| !std::mem::replace(&mut all[it], true)));
    }
    all
}

/// The function that destroys the exception at a handler's end, unless that has been thrown again.
fn handler_end(classes: &Classes) -> Function {
    let arm = |(number, destruction): (i128, &Node)| {
        Node::statement(
            Op::Arm,
            [Node::whole(number, &UNSIGNED), Node::block([destruction.clone()])],
        )
    };
    let arms = (0..).zip(classes.values()).filter(|it| !it.1.is_empty()).map(arm);
    let tested = Node::library("~c::ending_class()", &UNSIGNED, []);
    let destruction = Node::statement(Op::Match, [tested].into_iter().chain(arms));
    let body = Node::block([destruction, statement("c::end_catch()", [])]);
    Function { name: "end_catch".into(), body, ..Function::default() }
}

pub(super) fn lower(program: &mut Program) {
    let nodes = || program.functions.iter().flat_map(|it| it.body.all());
    if !nodes().any(|it| matches!(it.kind, Op::Try | Op::Throw(_))) {
        return;
    }
    let classes = Classes::from_iter(nodes().filter_map(|it| match &it.kind {
        Op::Throw(names) => Some((names.clone(), it.children.get(1)?.clone())),
        _ => None,
    }));
    let may_throw = [may_throw(program), vec![false]].concat();
    let end = program.add(handler_end(&classes));
    each_body(program, |program, id, body| {
        let way = UnwindTarget {
            label: may_throw[id.0].then(|| program.label("unwind")),
            temporaries: Vec::new(),
        };
        let result = Some(&program[id].result).filter(|it| **it != Type::Void);
        let zero =
            result.map(|ty| if ty.is_number() { Node::whole(0, ty) } else { Node::zero(ty) });
        if id != end {
            Lowering { program, classes: &classes, may_throw: &may_throw, end }.visit(body, &way);
        }
        if let Some(label) = way.label.filter(|it| is_left(body, it)) {
            let ending = Node::statement(Op::Return, zero);
            let last = (!body.leaves()).then(|| ending.clone());
            let inside = body.children.drain(..).chain(last).collect();
            body.children = vec![leavable(&label, inside), statement("c::pass_on()", []), ending];
        }
    });
}
