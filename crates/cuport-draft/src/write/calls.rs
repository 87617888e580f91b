//! Calls of the program's own functions.

use super::parameters::Passing;
use super::places::Access;
use super::{Result, Writer};
use crate::pointers::{Flags, Memory};
use crate::rust::{Code, Level, Value, code, template};
use crate::tree::{Node, Type, VariableId};

/// The variable from which a pointer is reached.
fn base(node: &Node) -> Option<VariableId> {
    std::iter::successors(Some(node), |it| it.children.first()).find_map(Node::variable)
}

impl<'a> Writer<'_, 'a> {
    pub(super) fn call(&mut self, node: &'a Node) -> Result<Value> {
        let id = self.instance.callee(node);
        let (instance, regions) = (&self.analysis[id], &self.analysis.regions);
        let function = &self.program[instance.function];
        let (item, has_self) = (self.module.function(id), self.module.has_self(id));
        self.callees.push(id);
        let parameters = Vec::from_iter(
            function.parameters.iter().filter_map(|&it| Some((it, instance.home(it)?))),
        );
        let is_mutable = |index: usize| {
            let target = regions
                .target(parameters[index].1)
                .filter(|_| node.children[index].ty.is_pointer());
            target.is_some_and(|it| regions.memory(it) == Memory::Own)
                && regions.has(parameters[index].1, Flags::WRITES)
        };
        // A variable cannot be read while it is lent as mutable, so the values are taken first.
        let lent = Vec::from_iter(
            (0..parameters.len())
                .map(|index| base(&node.children[index]).filter(|_| is_mutable(index))),
        );
        let has_conflict = node.children.iter().enumerate().any(|(index, argument)| {
            let inner =
                argument.all().filter_map(Node::variable).skip(argument.ty.is_pointer().into());
            inner.into_iter().any(|it| lent[..index].contains(&Some(it)))
                || (index > 0
                    && self.program.has_effects(argument)
                    && argument.all().any(|it| {
                        it.variable().is_some() && it.variable() == base(&node.children[0])
                    }))
        });
        let (mut first, mut arguments, mut receiver) = (Vec::new(), Vec::new(), None);
        for (index, (argument, &(parameter, home))) in
            node.children.iter().zip(&parameters).enumerate()
        {
            let value = match (&argument.ty, self.module.passing(id, parameter)) {
                _ if index == 0 && has_self => {
                    let access = if is_mutable(0) { Access::Write } else { Access::Borrow };
                    receiver = Some(self.pointee(argument, access)?.code);
                    continue;
                }
                (Type::Texture(_) | Type::Surface, _) => Value::atom(
                    self.texture_arguments(argument.variable().ok_or("this texture")?)?,
                    &argument.ty,
                ),
                (Type::Pointer(_), Passing::Copy) => self.pointee(argument, Access::Read)?.load(),
                (Type::Pointer(_), _) => {
                    arguments.push(self.pointer_for(argument, home)?.code);
                    continue;
                }
                _ => self.value(argument)?,
            };
            let is_kept = has_conflict
                && value.number().is_none()
                && !matches!(argument.ty, Type::Texture(_) | Type::Surface);
            let name = is_kept.then(|| self.names.temporary(&format!("argument_{index}")));
            first.extend(name.as_ref().map(|name| template!("let $ = $;", name, &value)));
            arguments.push(name.map_or(value.code, Code::from));
        }
        for &variable in &function.outer {
            let place = self.binding(variable)?;
            arguments.push(match self.module.passing(id, variable) {
                _ if matches!(place.ty, Type::Texture(_) | Type::Surface) => {
                    self.texture_arguments(variable)?
                }
                Passing::Checked => place.pointer.unwrap_or_default(),
                Passing::Slice => place.slice(false, false).code,
                Passing::Reference => place.borrowed(false).code,
                _ => place.load().code,
            });
        }
        let needs = instance.needs;
        let leading = [
            needs.thread.then(|| self.names.thread.clone()),
            needs.warp.then(|| self.warp()),
            needs.heap.then(|| self.names.heap.clone()),
        ];
        let arguments =
            Code::joined(leading.into_iter().flatten().map(Code::from).chain(arguments), ", ");
        let path = match (receiver, function.owner) {
            (Some(receiver), _) => code![receiver, "."],
            (None, Some(owner)) if !self.program[owner].is_vector => {
                code![self.module.record(owner)?, "::"]
            }
            _ => Code::default(),
        };
        Ok(Value::new(
            code![path, item, "(", arguments, ")", needs.may_fail.then_some("?")],
            Level::Atom,
            &function.result,
        )
        .after(Code::joined(first, " ")))
    }
}
