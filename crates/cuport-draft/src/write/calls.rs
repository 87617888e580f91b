//! Calls of the program's own functions.

use std::collections::BTreeMap;

use super::functions::Passing;
use super::places::{Pointer, Space};
use super::value::Value;
use super::variables::is_null;
use super::{Binding, Result, Writer};
use crate::facts::roots;
use crate::syntax::{Function, Id, Kind, Node, Storage};
use crate::types::Type;

/// Whether a function returns a reference to its first argument, as `operator+=` does.
pub(super) fn returns_first(function: &Function) -> bool {
    let mut returned = function
        .body
        .all()
        .filter(|node| node.kind == Kind::Return)
        .filter_map(|node| node.children.first());
    let is_first = |value: &Node| match value.kind {
        Kind::Unary("*" | "&") => {
            value.all().last().and_then(Node::variable) == function.parameters.first().copied()
        }
        _ => value.variable() == function.parameters.first().copied(),
    };
    matches!(function.result, Type::Reference(_, false)) && returned.all(is_first)
}

impl Writer<'_, '_> {
    /// How one argument is passed, and its Rust text. The three flags say how the callee uses the
    /// parameter.
    fn argument(
        &mut self,
        node: &Node,
        declared: &Type,
        [is_written, is_indexed, is_sampled]: [bool; 3],
    ) -> Result<(Passing, String)> {
        // A local variable that the callee only reads is passed as `&`, and not as `&mut`.
        let lent =
            |space: Space| if space == Space::Local && !is_written { Space::Plain } else { space };
        match declared {
            Type::Texture(_) => match node.variable().map(|id| self.binding(id)).transpose()? {
                Some(Binding::Texture(texels, sampler)) if is_sampled => {
                    Ok((Passing::Texture, format!("{texels}, {sampler}")))
                }
                Some(Binding::Texture(texels, _)) => Ok((Passing::Texture, texels)),
                _ => Err("this use of a texture".into()),
            },
            Type::Pointer(_) if is_null(node) && !is_written => {
                Ok((Passing::Slice(Space::Plain, false), "&[]".into()))
            }
            Type::Pointer(_) if is_null(node) => {
                Ok((Passing::Slice(Space::Global, false), "&[]".into()))
            }
            Type::Pointer(_) | Type::Array(..)
                if is_indexed || matches!(declared, Type::Array(..)) =>
            {
                let mut pointer = self.lasting_pointer(node)?;
                if Some(&pointer.element) != declared.element() {
                    return Err("a `void *` as a parameter".into());
                }
                pointer.base.space = lent(pointer.base.space);
                let passing = Passing::Slice(pointer.base.space, !pointer.terms.is_empty());
                let offset = if pointer.terms.is_empty() {
                    String::new()
                } else {
                    format!(", {}", pointer.offset().text)
                };
                Ok((passing, pointer.whole() + &offset))
            }
            Type::Reference(inner, _) if matches!(**inner, Type::Pointer(_)) => {
                Err("a reference to a pointer".into())
            }
            Type::Reference(inner, _) if matches!(**inner, Type::Array(..)) => {
                self.argument(node, inner, [is_written, true, false])
            }
            Type::Reference(..) if !is_written && node.ty.size() <= 32 => {
                Ok((Passing::Value, self.value(node)?.text))
            }
            Type::Pointer(_) | Type::Reference(..) => {
                let mut place = if matches!(declared, Type::Pointer(_)) {
                    self.pointee(node)?
                } else {
                    self.place(node)?
                };
                // Nothing else refers to a temporary, so the callee may get it as `&mut`.
                let is_temporary = !matches!(
                    node.kind,
                    Kind::Variable(_) | Kind::Member(_) | Kind::Index | Kind::Unary(_)
                );
                place.space = if is_written && is_temporary && place.space == Space::Plain {
                    Space::Local
                } else {
                    lent(place.space)
                };
                Ok((Passing::Reference(place.space, place.is_byte()), place.borrowed()))
            }
            _ => Ok((Passing::Value, self.value(node)?.text)),
        }
    }

    /// The expression and the parameter type with which the outer variable `id` is passed on to a
    /// callee.
    fn passed_on(&mut self, id: Id, at: &Node) -> Result<(Node, Type)> {
        let ty = self.program.variables[&id].ty.clone();
        let declared = match self.binding(id)? {
            Binding::Place(place, _) if place.is_reference && ty.element().is_none() => {
                Type::Reference(ty.clone().into(), false)
            }
            _ => ty.clone(),
        };
        Ok((
            Node {
                is_volatile: false,
                kind: Kind::Variable(id),
                ty,
                extent: at.extent.clone(),
                children: Vec::new(),
            },
            declared,
        ))
    }

    pub(super) fn call(&mut self, id: Id, node: &Node) -> Result<Value> {
        let (callee, facts) =
            (&self.program.functions[&id], self.module.analysis.of(self.program, id));
        let owner =
            callee.owner.as_ref().map(|owner| self.module.items.stored(owner)).transpose()?;
        if facts.is_recursive {
            return Err(format!("recursion, in `{}`", callee.name));
        } else if matches!(callee.result, Type::Reference(_, false))
            && !returns_first(callee)
            && !self.is_getter(callee)
        {
            return Err(format!("a reference that is returned, by `{}`", callee.name));
        } else if callee.parameters.len() != node.children.len() {
            return Err("a function with a variable number of arguments".into());
        } else if callee.result != Type::Void {
            self.module.items.type_of(callee.result.unreferenced())?;
        }
        let (mut passings, mut arguments) = (Vec::new(), Vec::new());
        let given = callee
            .parameters
            .iter()
            .zip(&node.children)
            .map(|(id, node)| Ok((*id, node.clone(), self.program.variables[id].ty.clone())));
        let mut all = given.collect::<Result<Vec<_>>>()?;
        for &id in &facts.outer {
            let (node, declared) = self.passed_on(id, node)?;
            all.push((id, node, declared));
        }
        for (id, node, declared) in &all {
            let is_shared = self.program.variables[id].storage == Storage::Shared;
            let is_indexed = facts.indexed.contains(id) || facts.moved.contains(id);
            let (passing, text) = self.argument(
                node,
                declared,
                [facts.written.contains(id) || is_shared, is_indexed, facts.sampled.contains(id)],
            )?;
            passings.push(passing);
            arguments.push(text);
        }
        let before = self.untangle(&all, &passings, &mut arguments)?;
        let written = self.module.function(id, passings);
        self.gaps.extend(written.gaps.iter().cloned());
        let object = written.takes_self.then(|| arguments.remove(0));
        arguments.splice(..0, written.takes_thread.then(|| self.thread()));
        let start = match (object, owner) {
            (Some(object), _) => {
                let object = object.trim_start_matches("&mut ").trim_start_matches(['&', '*']);
                if object.starts_with("if ")
                    || object.starts_with(['{', '-'])
                    || object.ends_with('}')
                {
                    format!("({object}).")
                } else {
                    format!("{object}.")
                }
            }
            (None, owner) => owner.map_or(String::new(), |owner| owner + "::"),
        };
        let ty = if returns_first(callee) { &Type::Void } else { &node.ty };
        let call = Value::atom(format!("{start}{}({})", written.name, arguments.join(", ")), ty);
        Ok(if before.is_empty() { call } else { call.after(&before) })
    }

    /// Rewrites `arguments` for the borrow checker, which lets no other argument use a variable
    /// that is passed as `&mut`. Returns the statements to put before the call. They evaluate the
    /// other arguments first, and borrow several elements of one array with `get_disjoint_mut`.
    fn untangle(
        &mut self,
        all: &[(Id, Node, Type)],
        passings: &[Passing],
        arguments: &mut [String],
    ) -> Result {
        let is_lent = |index: &usize| {
            matches!(
                passings[*index],
                Passing::Reference(Space::Local, _) | Passing::Slice(Space::Local, _)
            )
        };
        let (lent, mut before) = (Vec::from_iter((0..all.len()).filter(is_lent)), String::new());
        let root = |index: usize| roots(&all[index].1).first().copied();
        for (index, (parameter, node, declared)) in all.iter().enumerate() {
            let meets = |&other: &usize| {
                other != index && root(other).is_some_and(|root| node.mentions(root))
            };
            if passings[index] == Passing::Value && lent.iter().any(meets) {
                // In C++ the callee would see its own writes through this second reference, so a
                // copy would change the result.
                let is_same = |&other: &usize| {
                    arguments[other].strip_prefix("&mut ").unwrap_or(&arguments[other])
                        == arguments[index].trim_start_matches('*')
                };
                if matches!(declared, Type::Reference(..)) && lent.iter().any(is_same) {
                    return Err(
                        "a variable that is passed by reference twice, and is written".into()
                    );
                }
                let name =
                    self.temporary(&format!("given_{}", self.program.variables[parameter].name));
                before += &format!(
                    "let {name} = {};",
                    std::mem::replace(&mut arguments[index], name.clone())
                );
            }
        }
        let element = |text: &str| {
            let (array, index) = text.strip_prefix("&mut ")?.strip_suffix(']')?.split_once('[')?;
            (!index.contains("][")).then(|| (array.to_owned(), index.to_owned()))
        };
        let mut arrays = BTreeMap::<String, Vec<(usize, String)>>::new();
        for &index in &lent {
            element(&arguments[index])
                .into_iter()
                .for_each(|(array, at)| arrays.entry(array).or_default().push((index, at)));
        }
        for (array, uses) in arrays.into_iter().filter(|(_, uses)| uses.len() > 1) {
            let (mut names, indices) =
                (Vec::new(), Vec::from_iter(uses.iter().map(|(_, at)| &**at)).join(", "));
            for &(index, _) in &uses {
                arguments[index] = self
                    .temporary(&format!("given_{}", self.program.variables[&all[index].0].name));
                names.push(arguments[index].clone());
            }
            before += &format!(
                "let [{}] = {array}.get_disjoint_mut([{indices}]).ok().unwrap();",
                names.join(", ")
            );
        }
        Ok(before)
    }

    /// Whether `callee` returns a reference to a number, so that its draft can return a copy. An
    /// assignment to that copy becomes a gap, like any write to read-only memory.
    fn is_getter(&self, callee: &Function) -> bool {
        callee.result.unreferenced().is_number()
    }

    /// Translates a call that returns a pointer. The only supported case is the common idiom of a
    /// function that returns the `extern __shared__` array.
    pub(super) fn returned_pointer(&mut self, id: Id, node: &Node) -> Result<Pointer> {
        let callee = &self.program.functions[&id];
        let returned = callee
            .body
            .children
            .last()
            .filter(|last| last.kind == Kind::Return)
            .and_then(|last| last.children.first());
        let is_dynamic = |value: &&Node| {
            value
                .bare()
                .variable()
                .is_some_and(|id| self.program.variables[&id].storage == Storage::Dynamic)
        };
        match (returned.filter(is_dynamic), node.ty.element()) {
            (Some(_), Some(element)) if callee.body.children.len() <= 2 => {
                let stored = self.module.items.stored(element)?;
                Ok(Pointer::slice(
                    &format!("{}.dynamic_shared::<{stored}>()", self.thread()),
                    Space::Shared,
                    element,
                ))
            }
            _ => Err(format!("a pointer that is returned, by `{}`", callee.name)),
        }
    }
}
