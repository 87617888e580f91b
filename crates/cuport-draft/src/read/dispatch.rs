//! Calls whose callee is known only as the kernel runs. A function's address and a class's table of
//! virtual functions are numbers, and each such call goes to a function that switches on that number.

use std::collections::BTreeMap;

use clang_sys::*;
use cuport_data::Code;

use super::Reader;
use super::clang::{self, Cursor};
use super::declarations::is_in;
use super::records::declared;
use crate::tree::{Address, AddressId, Function, FunctionId, Node, Op, RecordId, Type, Variable};

/// What a dispatcher calls.
#[derive(Clone, Copy)]
enum Slot<'a> {
    /// Any function of this type.
    Function(clang::Type<'a>),
    /// What overrides this method of this class.
    Method(Cursor<'a>, RecordId),
    Destructor(RecordId),
    /// No function, but a `dynamic_cast` from the first class to the second.
    Cast([RecordId; 2]),
}

#[derive(Default)]
pub(super) struct Dispatch<'a> {
    dispatchers: BTreeMap<String, (FunctionId, Slot<'a>)>,
    /// The functions whose addresses are taken, and the classes of which objects are made.
    functions: BTreeMap<FunctionId, (AddressId, Cursor<'a>)>,
    classes: BTreeMap<RecordId, AddressId>,
    has_read_variables: bool,
}

/// What a method has to share with one that overrides it.
fn prototype(method: Cursor<'_>) -> (Vec<String>, bool) {
    let types = method.arguments().into_iter().zip(0..).map(|(_, at)| method.ty().parameter(at));
    (types.map(|it| it.spelling()).collect(), method.is_const_method())
}

impl<'a> Reader<'a> {
    fn address(
        &mut self,
        name: String,
        code: fn(String, u64) -> Code,
        symbol: String,
    ) -> AddressId {
        let known = self.host.as_ref().map_or(&[][..], |it| &it.interface.codes);
        let same = known.iter().position(|it| it.name == symbol).map(|it| it as u64);
        let number = same.unwrap_or((known.len() + self.program.addresses.len()) as u64);
        self.program.add(Address { name, code: code(symbol, number) })
    }

    pub(super) fn class_address(&mut self, class: RecordId) -> Node {
        if !self.dispatch.classes.contains_key(&class) {
            let id = self.address(
                format!("{}_CLASS", self.program[class].name),
                Code::of_class,
                self.classes[&class].spelling(),
            );
            self.dispatch.classes.insert(class, id);
        }
        Node::leaf(Op::Address(self.dispatch.classes[&class]), &Type::Address)
    }

    pub(super) fn function_address(&mut self, function: Cursor<'a>) -> Node {
        // A function of C's library gets a body that calls it.
        let is_of_library =
            self.program.is_host && function.is_in_system() && !function.ty().is_variadic();
        let Some(definition) = self
            .definition(function)
            .or(is_of_library.then_some(function))
            .filter(|it| it.kind() == CXCursor_FunctionDecl || it.is_static_method())
        else {
            return Node::unknown(format!("the address of `{}`", function.name()), &Type::Address);
        };
        let id = self.function(definition);
        if !self.dispatch.functions.contains_key(&id) {
            let Function { name, suffix, symbol, .. } = &self.program[id];
            let address =
                self.address(format!("{name}{suffix}_ADDRESS"), Code::of_function, symbol.clone());
            self.dispatch.functions.insert(id, (address, definition));
        }
        Node::leaf(Op::Address(self.dispatch.functions[&id].0), &Type::Address)
    }

    /// A call of the dispatcher for `slot`. `parameters` has the name of each, and whether it is a reference.
    fn dispatched(
        &mut self,
        (key, slot): (String, Slot<'a>),
        mut function: Function,
        parameters: Vec<(String, bool)>,
        arguments: Vec<Node>,
    ) -> Node {
        if !self.dispatch.dispatchers.contains_key(&key) {
            for ((name, is_reference), argument) in parameters.into_iter().zip(&arguments) {
                function.parameters.push(self.program.add(Variable {
                    name,
                    is_reference,
                    ty: argument.ty.clone(),
                    ..Variable::default()
                }));
            }
            function.this = function.owner.and(function.parameters.first().copied());
            let id = self.program.add(function);
            self.dispatch.dispatchers.insert(key.clone(), (id, slot));
        }
        let id = self.dispatch.dispatchers[&key].0;
        Node::new(Op::Call(id), &self.program[id].result, arguments)
    }

    pub(super) fn call_through(
        &mut self,
        pointer: Node,
        declared: clang::Type<'a>,
        values: Vec<Node>,
        result: &Type,
    ) -> Node {
        let ty = if declared.is_function() { declared } else { declared.pointee() };
        if !ty.is_function() || pointer.ty != Type::Address {
            return Node::unknown("this kind of call", result);
        }
        let names = (0..values.len() as u32)
            .map(|index| (format!("argument_{}", index + 1), ty.parameter(index).is_reference()));
        let names = [("function".into(), false)].into_iter().chain(names).collect();
        let arguments = [vec![pointer], self.all_passed(values, ty)].concat();
        let function =
            Function { name: "call".into(), result: self.ty(ty.result()), ..Function::default() };
        let call = self.dispatched((ty.spelling(), Slot::Function(ty)), function, names, arguments);
        if self.is_reference(ty.result()) { call.deref() } else { call }
    }

    pub(super) fn virtual_call(
        &mut self,
        method: Cursor<'a>,
        class: RecordId,
        arguments: Vec<Node>,
    ) -> Node {
        let own = (1..).zip(method.arguments()).map(|(number, it)| {
            (
                Some(it.name())
                    .filter(|name| !name.is_empty())
                    .unwrap_or(format!("argument_{number}")),
                it.ty().is_reference(),
            )
        });
        let names = [("this".into(), true)].into_iter().chain(own).collect();
        let function = Function {
            name: format!("virtual_{}", method.name()),
            result: self.ty(method.result()),
            owner: Some(class),
            ..Function::default()
        };
        let call = self.dispatched(
            (method.symbol(), Slot::Method(method, class)),
            function,
            names,
            arguments,
        );
        if self.is_reference(method.result()) { call.deref() } else { call }
    }

    /// A `dynamic_cast` of a pointer.
    pub(super) fn dynamic_cast(&mut self, pointer: Node, ty: &Type) -> Node {
        let Some(classes) =
            pointer.ty.element().record().zip(ty.element().record()).map(<[_; 2]>::from)
        else {
            return Node::unknown("this `dynamic_cast`", ty);
        };
        if self.base_offset(classes[0], classes[1]).is_some() {
            return self.converted(pointer, ty);
        }
        let name = format!("as_{}", self.program[classes[1]].name);
        let function = Function { name, result: ty.clone(), ..Function::default() };
        let mut first = Vec::new();
        let pointer = self.kept("object", pointer, &mut first);
        let key = (format!("{classes:?}"), Slot::Cast(classes));
        let call =
            self.dispatched(key, function, vec![("object".into(), false)], vec![pointer.clone()]);
        Node::new(Op::Choice, ty, [self.truth(pointer), call, Node::zero(ty)]).after(first)
    }

    fn has_virtual_destructor(&self, class: RecordId) -> bool {
        let own = self.classes[&class].declaration().map(declared).unwrap_or_default();
        own.iter().any(|it| it.kind() == CXCursor_Destructor && it.is_virtual())
            || self.first_base(class).is_some_and(|it| self.has_virtual_destructor(it))
    }

    fn first_base(&self, class: RecordId) -> Option<RecordId> {
        self.program[class].fields.first().filter(|it| it.is_transparent)?.ty.record()
    }

    pub(super) fn destruction(&mut self, object: Node, is_dynamic: bool) -> Node {
        let Some(class) =
            object.ty.record().filter(|&it| is_dynamic && self.has_virtual_destructor(it))
        else {
            return self.destroyed(&object).unwrap_or(Node::group([]));
        };
        let function =
            Function { name: "virtual_destroy".into(), owner: Some(class), ..Function::default() };
        self.dispatched(
            (format!("~{}", class.0), Slot::Destructor(class)),
            function,
            vec![("this".into(), true)],
            vec![object.address()],
        )
    }

    /// What an object of `class` has for `method`, with the class that declares it.
    fn overrider(&mut self, class: RecordId, method: Cursor<'a>) -> Option<(Cursor<'a>, RecordId)> {
        let declaration = self.classes[&class].declaration()?;
        let mut namesakes = declared(declaration);
        namesakes.retain(|it| it.kind() == method.kind() && it.name() == method.name());
        if namesakes
            .iter()
            .any(|it| it.parent().is_none_or(|it| it.identity() != declaration.identity()))
        {
            let answer =
                self.probes.ask(self.classes[&class], &format!("&{{T}}::{}", method.name()))?;
            namesakes = vec![
                answer.operands().pop()?.referenced().filter(|it| it.kind() == method.kind())?,
            ];
        }
        let own = namesakes.into_iter().find(|it| prototype(*it) == prototype(method));
        own.map(|it| (it, class)).or_else(|| self.overrider(self.first_base(class)?, method))
    }

    /// What the dispatcher does for an object of `class`, or `None` if that can have no such call.
    fn case_of_class(
        &mut self,
        slot: Slot<'a>,
        class: RecordId,
        mut arguments: Vec<Node>,
    ) -> Option<Node> {
        let (Slot::Method(_, base) | Slot::Destructor(base) | Slot::Cast([base, _])) = slot else {
            return None;
        };
        let start = self.base_offset(class, base)?;
        if let Slot::Cast([_, wanted]) = slot {
            let ty = Type::Record(wanted).pointer();
            return Some(
                self.base_offset(class, wanted)
                    .map_or(Node::zero(&ty), |it| arguments.remove(0).recast(it - start, &ty)),
            );
        }
        let Slot::Method(method, _) = slot else {
            let object = arguments.remove(0).recast(0, &Type::Record(class).pointer()).deref();
            return Some(self.destruction(object, false));
        };
        let Some((callee, owner)) = self.overrider(class, method) else {
            return Some(Node::unknown("this virtual function", &Type::Void));
        };
        arguments[0] = arguments[0].clone().recast(0, &Type::Record(owner).pointer());
        let call = (!callee.is_pure_virtual()).then(|| self.call_of(callee, arguments))?;
        Some(if self.is_reference(callee.result()) { call.address() } else { call })
    }

    /// Notes the functions whose addresses are the first values of device variables.
    fn read_variables(&mut self) {
        let mut pending = Vec::from_iter(
            self.root.children().into_iter().filter(|it| !it.is_in_system()).map(|it| (it, false)),
        );
        while let Some((cursor, is_inside)) = pending.pop() {
            let is_inside = is_inside
                || (cursor.kind() == CXCursor_VarDecl
                    && (is_in(cursor, "device") || is_in(cursor, "constant")));
            if is_inside || matches!(cursor.kind(), CXCursor_Namespace | CXCursor_LinkageSpec) {
                pending.extend(cursor.children().into_iter().rev().map(|it| (it, is_inside)));
            }
            if let Some(function) = cursor
                .referenced()
                .filter(|it| cursor.kind() == CXCursor_DeclRefExpr && it.ty().is_function())
            {
                self.function_address(function);
            }
        }
    }

    /// Gives each dispatcher a case for each callee that is known so far.
    pub(super) fn fill_dispatchers(&mut self) {
        if !self.dispatch.dispatchers.is_empty()
            && !std::mem::replace(&mut self.dispatch.has_read_variables, true)
        {
            self.read_variables();
        }
        for (id, slot) in Vec::from_iter(self.dispatch.dispatchers.values().copied()) {
            let (result, mut cases) = (self.program[id].result.clone(), Vec::new());
            let arguments = Vec::from_iter(
                self.program[id].parameters.iter().map(|&it| self.program.place_of(it)),
            );
            for (function, (address, definition)) in self.dispatch.functions.clone() {
                if !self.program[function].is_kernel
                    && matches!(slot, Slot::Function(ty) if ty.spelling() == definition.ty().spelling())
                {
                    cases.push((
                        address,
                        Node::new(Op::Call(function), &result, arguments[1..].to_vec()),
                    ));
                }
            }
            for (class, address) in self.dispatch.classes.clone() {
                cases.extend(
                    self.case_of_class(slot, class, arguments.clone()).map(|it| (address, it)),
                );
            }
            let arm = |(address, call): (AddressId, Node)| {
                let statement = if result == Type::Void {
                    call
                } else {
                    Node::statement(Op::Return, [self.converted(call, &result)])
                };
                Node::statement(
                    Op::Arm,
                    [Node::leaf(Op::Address(address), &Type::Address), Node::block([statement])],
                )
            };
            let tested = if let Slot::Function(_) = slot {
                arguments[0].clone()
            } else {
                self.table_of(arguments[0].clone().deref())
            };
            let panic = Node::leaf(Op::Builtin(crate::library::NO_CALLEE.into()), &Type::Void);
            let other = Node::statement(Op::Arm, [Node::block([panic])]);
            let arms = [tested].into_iter().chain(cases.into_iter().map(arm)).chain([other]);
            self.program[id].body = Node::block([Node::statement(Op::Match, arms)]);
        }
    }
}
