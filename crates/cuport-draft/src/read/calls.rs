//! Reads calls, also those of constructors and of operators.

use clang_sys::*;

use super::Reader;
use super::clang::Cursor;
use super::declarations::FUNCTIONS;
use super::expressions::operator;
use crate::library;
use crate::tree::{Node, Op, Type};

impl<'a> Reader<'a> {
    pub(super) fn default_argument(&mut self, parameter: Cursor<'a>) -> Node {
        match parameter.initializer() {
            Some(value) => self.expression(value),
            None => self.unknown(parameter, "this default argument"),
        }
    }

    /// The arguments of `call`, of which the first `skipped` are for no parameter of `callee`.
    pub(super) fn arguments(
        &mut self,
        call: Cursor<'a>,
        callee: Option<Cursor<'a>>,
        skipped: usize,
    ) -> Vec<Node> {
        let mut given = call.arguments();
        let absent = given.iter().position(|it| it.span().is_empty()).unwrap_or(given.len());
        let count = given.split_off(absent).len();
        let mut values = self.operands(call, &given);
        let parameters = callee.map(Cursor::arguments).unwrap_or_default();
        for &parameter in parameters.iter().skip(absent.saturating_sub(skipped)).take(count) {
            values.push(self.default_argument(parameter));
        }
        values
    }

    /// The call of a function of the program's. `arguments` start with `this`.
    pub(super) fn call_of(&mut self, callee: Cursor<'a>, arguments: Vec<Node>) -> Node {
        let Some(definition) = self.definition(callee) else {
            let result = self.ty(if callee.result().is_reference() {
                callee.result().pointee()
            } else {
                callee.result()
            });
            let scope = if self.program.is_host { "the program" } else { "this file" };
            let what = format!("`{}`, which {scope} does not define", callee.name());
            return Node::unknown(what, &result);
        };
        let id = self.function(definition);
        let (mut arguments, mut first) = (arguments, Vec::new());
        if self.program.is_host && definition.ty().is_variadic() {
            let rest =
                arguments.split_off(arguments.len().min(self.program[id].parameters.len() - 1));
            arguments.push(self.words(rest, &mut first));
        }
        let call = match arguments.len() == self.program[id].parameters.len() {
            // In C, a declaration need not agree with its definition.
            true => {
                let given = arguments
                    .into_iter()
                    .zip(&self.program[id].parameters)
                    .map(|(value, &it)| self.converted(value, &self.program[it].ty));
                Node::new(Op::Call(id), &self.program[id].result, given)
            }
            false => Node::unknown(
                "a call with a variable number of arguments",
                &self.program[id].result,
            ),
        };
        let call = if first.is_empty() { call } else { call.after(first) };
        if self.is_reference(callee.result()) { call.deref() } else { call }
    }

    pub(super) fn all_passed(
        &mut self,
        values: Vec<Node>,
        function: super::clang::Type<'a>,
    ) -> Vec<Node> {
        (0..)
            .zip(values)
            .map(|(index, value)| self.passed(value, function.parameter(index)))
            .collect()
    }

    fn construction(&mut self, cursor: Cursor<'a>) -> Node {
        let (ty, given) = (self.ty(cursor.ty()), cursor.arguments());
        let callee = cursor.referenced().filter(|it| it.kind() == CXCursor_Constructor);
        let is_copy = given.first().is_some_and(|it| self.ty(it.ty()) == ty)
            && given[1..].iter().all(|it| it.span().is_empty());
        if is_copy {
            // C++ makes no copy of a value that is new.
            let source = self.initial(given[0], &ty);
            return self.copied(source);
        } else if given.iter().all(|it| it.span().is_empty()) {
            return self.constructed(&ty).unwrap_or(Node::zero(&ty));
        }
        let Some(callee) = callee else { return Node::unknown("this constructor", &ty) };
        let values = self.arguments(cursor, Some(callee), 0);
        let arguments = self.all_passed(values, callee.ty());
        self.call_of(callee, arguments)
    }

    /// A function of CUDA's or C's library, or an operator of `cutil_math.h` that `cuport-kernel` has.
    fn library_call(
        &mut self,
        callee: Cursor<'a>,
        mut values: Vec<Node>,
        ty: &Type,
    ) -> Result<Node, Vec<Node>> {
        let name = callee.name();
        let is_own =
            !callee.is_in_system() && (!self.program.is_host || self.definition(callee).is_some());
        let is_floats = |it: &Type| {
            self.program.is_vector(it) && matches!(self.program.fields(it)[0].ty, Type::Real(_))
        };
        let has_records = values.iter().any(|it| it.ty.record().is_some());
        let sign =
            name.strip_prefix("operator").filter(|_| values.iter().any(|it| is_floats(&it.ty)));
        let kind = match (sign, &values[..]) {
            _ if is_own => return Err(values),
            // A call has to stay one if the order of its arguments can matter.
            _ if self.program.is_host
                && name.starts_with("make_")
                && values
                    .iter()
                    .flat_map(Node::all)
                    .any(|it| it.is_effect() || matches!(it.kind, Op::Call(_))) =>
            {
                return Err(values);
            }
            _ if self.program.is_host
                && library::knows(&name)
                && !library::is_pure(&name)
                && !library::is_lowered(&name) =>
            {
                Op::Unknown(format!("`{name}`"))
            }
            (Some("-"), [_]) => Op::Unary("-"),
            (Some(sign @ ("+" | "-" | "*" | "/")), [left, _])
                if sign == "*" || !left.ty.is_number() =>
            {
                Op::Binary(operator(sign).unwrap_or_default())
            }
            (Some(sign @ ("+=" | "-=" | "*=" | "/=")), [left, _]) => {
                values[0] = left.clone().materialized();
                return Ok(Node::new(
                    Op::Assign(operator(&sign[..1]).unwrap_or_default(), false),
                    &values[0].ty.clone(),
                    values,
                ));
            }
            _ if name.starts_with("make_")
                && !has_records
                && values.len() == self.program.fields(ty).len()
                && callee.position().file.contains("vector_functions") =>
            {
                Op::List
            }
            (_, [first, ..]) if library::OF_VECTORS.contains(&&*name) && is_floats(&first.ty) => {
                Op::Builtin(name)
            }
            _ if library::knows(&name) && (!has_records || callee.definition().is_none()) => {
                Op::Builtin(name)
            }
            _ if callee.definition().is_none() => Op::Unknown(format!("`{name}`")),
            _ => return Err(values),
        };
        values.truncate(if matches!(kind, Op::Unknown(_)) { 0 } else { usize::MAX });
        Ok(self.lowered(Node::new(kind, ty, values.into_iter().map(Node::decayed))))
    }

    /// The call of a function that has no object.
    pub(super) fn free_call(
        &mut self,
        cursor: Cursor<'a>,
        callee: Cursor<'a>,
        mut values: Vec<Node>,
        ty: &Type,
    ) -> Node {
        let by_library = match (&*callee.name(), values.len()) {
            _ if callee.definition().is_some_and(Cursor::is_stand_in) => Err(values),
            // Clang makes no instance of these.
            ("forward" | "move" | "__addressof", 1) if callee.is_in_system() => {
                let value = values.remove(0);
                Ok(if callee.result().is_reference() { value } else { value.address() })
            }
            _ => self
                .host_call(cursor, callee, values, ty)
                .or_else(|values| self.library_call(callee, values, ty)),
        };
        by_library.unwrap_or_else(|values| {
            let arguments = self.all_passed(values, callee.ty());
            self.call_of(callee, arguments)
        })
    }

    pub(super) fn call(&mut self, cursor: Cursor<'a>) -> Node {
        let (given, ty) = (cursor.arguments(), self.ty(cursor.ty()));
        // All but a constructor's call have an operand that is no argument.
        let Some(named) = cursor
            .operands()
            .into_iter()
            .find(|it| !given.iter().any(|given| given.is(*it)) && !self.ty(it.ty()).is_number())
            .filter(|_| cursor.referenced().is_none_or(|it| it.kind() != CXCursor_Constructor))
        else {
            return match ty {
                Type::Texture(_) | Type::Surface if let [texture] = given[..] => {
                    self.expression(texture)
                }
                // A stream's position is made from a number.
                Type::Whole(..) => {
                    given.first().map_or(Node::whole(0, &ty), |&it| self.expression(it))
                }
                Type::Handle(_) | Type::Other(_) => {
                    self.stream_construction(cursor).unwrap_or_else(|| {
                        let spelt = cursor.ty().spelling();
                        let name = spelt.split('<').next().unwrap_or_default();
                        Node::unknown(format!("an object of the type `{name}`"), &ty)
                    })
                }
                _ => self.construction(cursor),
            };
        };
        let named = named.stripped();
        if let Some(launch) = self.launch(cursor, named) {
            return launch;
        }
        let callee = named
            .referenced()
            .filter(|it| FUNCTIONS.contains(&it.kind()) && named.kind() != CXCursor_CallExpr);
        let Some(callee) = callee else {
            let (pointer, values) = (self.expression(named), self.arguments(cursor, None, 0));
            return self.call_through(pointer, named.ty(), values, &ty);
        };
        if let Some(call) = self.foreign_call(cursor, callee, named) {
            return call;
        }
        let has_object = callee.kind() != CXCursor_FunctionDecl && !callee.is_static_method();
        let is_operator = has_object && named.kind() != CXCursor_MemberRefExpr;
        let mut values = self.arguments(cursor, Some(callee), is_operator.into());
        let Some(class) = callee.parent().filter(|_| has_object).map(|it| self.record(it)) else {
            return self.free_call(cursor, callee, values, &ty);
        };
        let object = if is_operator { values.remove(0) } else { self.owner(named) };
        let object = self.part_of(object, class);
        if callee.kind() == CXCursor_Destructor {
            return self.destruction(object, cursor.is_dynamic_call());
        } else if callee.is_defaulted()
            && let Some(source) = values.pop()
        {
            return self.assigned(object, source);
        }
        let arguments = [vec![object.address()], self.all_passed(values, callee.ty())].concat();
        match callee.is_virtual() && (is_operator || cursor.is_dynamic_call()) {
            true => self.virtual_call(callee, class, arguments),
            false => self.call_of(callee, arguments),
        }
    }
}
