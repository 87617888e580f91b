//! Declarations, and assignments to pointers.

use super::items::identifier;
use super::places::{OFFSET, Place, Pointer, Space};
use super::value::Value;
use super::{Binding, Result, Writer};
use crate::facts::roots;
use crate::syntax::{Id, Kind, Node, Number, Storage};
use crate::types::Type;

pub(super) fn is_null(node: &Node) -> bool {
    let bare = node.bare();
    bare.kind == Kind::Number(Number::Whole(0))
        || (matches!(bare.kind, Kind::Named { .. }) && is_null(&bare.children[0]))
}

impl Writer<'_, '_> {
    /// A name for a temporary that shadows no constant and no variable of this function.
    pub(super) fn temporary(&mut self, wanted: &str) -> String {
        let mut name = identifier(wanted);
        let is_variable = |name: &str| {
            self.function.body.all().any(|node| {
                node.variable().is_some_and(|id| self.program.variables[&id].name == name)
            })
        };
        while self.taken.contains(&name)
            || self.module.items.is_constant(&name)
            || is_variable(&name)
        {
            name.push('_');
        }
        name
    }

    /// Chooses the Rust name of a variable. With `is_lasting`, the text of other variables, such as
    /// pointers into it, may contain this name, so no later variable may shadow it.
    pub(super) fn name(&mut self, id: Id, is_lasting: bool) -> String {
        let own = &self.program.variables[&id].name;
        let mut name = if own.is_empty() { "_unnamed".into() } else { identifier(own) };
        // Only the offset of a pointer may have a name that ends in `_at`.
        name.extend(name.ends_with("_at").then_some('_'));
        while self.taken.contains(&name) || self.module.items.is_constant(&name) {
            name.push('_');
        }
        self.taken.extend((is_lasting || own.is_empty()).then(|| name.clone()));
        self.module.items.variables.insert(name.clone());
        name
    }

    /// The Rust type `ty`, with array lengths written as in the source where possible, such as
    /// `[f32; N as usize]`. With `fill`, it is an array expression of that value and not a type.
    fn spelt(&mut self, id: Id, ty: &Type, fill: Option<&str>) -> Result {
        let Type::Array(element, length) = ty else {
            return fill.map_or_else(|| self.module.items.stored(ty), |fill| Ok(fill.into()));
        };
        let (inner, mut spelt) = (self.spelt(id, element, fill)?, length.to_string());
        for given in &self.program.variables[&id].lengths {
            let value = self
                .value(given)
                .ok()
                .filter(|value| value.most == Some(*length) && value.number.is_none());
            let is_exact = given.all().all(|part| {
                !matches!(&part.kind, Kind::Variable(_))
                    && !matches!(&part.kind, Kind::Binary(sign) if sign != "+" && sign != "*")
            });
            spelt = value
                .filter(|_| is_exact)
                .map_or(spelt, |value| value.spelt_as("usize", &OFFSET).text);
        }
        Ok(format!("[{inner}; {spelt}]"))
    }

    pub(super) fn declare_shared(&mut self, id: Id) -> Result {
        let variable = &self.program.variables[&id];
        let (ty, thread) = (&variable.ty, self.thread());
        let stored = match variable.storage {
            Storage::Dynamic => self.module.items.stored(ty.element().unwrap_or(ty))?,
            _ => self.spelt(id, ty, None)?,
        };
        let name = self.name(id, true);
        self.bindings
            .insert(id, Binding::Place(Place::variable(&name, Space::Shared, ty, true), None));
        Ok(match variable.storage {
            Storage::Dynamic => format!("let {name} = {thread}.dynamic_shared::<{stored}>();"),
            _ => format!("shared!({thread}, {name}: {stored});"),
        })
    }

    /// Whether any statement in `scope` may change the variable.
    pub(super) fn is_changed(&mut self, id: Id, scope: &[&Node]) -> bool {
        // Whether `node` is the variable `id`, or is reached from it through members, indices,
        // casts and operators. A copy that a call returns does not count.
        fn is_within(node: &Node, id: Id) -> bool {
            match node.kind {
                Kind::Variable(own) => own == id,
                Kind::Member(_)
                | Kind::Index
                | Kind::Unary("*" | "&")
                | Kind::Cast
                | Kind::Binary(_) => is_within(&node.children[0], id),
                _ => false,
            }
        }
        let mut nodes = scope.iter().flat_map(|node| node.all());
        self.facts.written.contains(&id)
            && nodes.any(|node| match &node.kind {
                Kind::Assign(_) | Kind::Step { .. } => {
                    is_within(&node.children[0], id)
                        || node.children.get(1).is_some_and(|value| {
                            !value.ty.is_number()
                                && value.ty.element().is_some()
                                && value.mentions(id)
                        })
                }
                Kind::Declare(other) => {
                    self.facts.written.contains(other)
                        && matches!(
                            self.program.variables[other].ty,
                            Type::Pointer(_) | Type::Reference(..)
                        )
                        && node.children.iter().any(|value| roots(value).contains(&id))
                }
                Kind::Builtin(name) => {
                    crate::facts::writes(name)
                        && node.children.iter().any(|child| is_within(child, id))
                }
                Kind::Call(callee) => {
                    let (facts, parameters) = (
                        self.module.analysis.of(self.program, *callee),
                        &self.program.functions[callee].parameters,
                    );
                    parameters.iter().zip(&node.children).any(|(parameter, child)| {
                        let is_lent = matches!(
                            self.program.variables[parameter].ty,
                            Type::Pointer(_) | Type::Reference(..)
                        );
                        is_lent && facts.written.contains(parameter) && is_within(child, id)
                    })
                }
                _ => false,
            })
    }

    /// Translates the declaration of `id`. `scope` holds all the code that can use the variable.
    pub(super) fn declare(&mut self, id: Id, value: Option<&Node>, scope: &[&Node]) -> Result {
        let variable = &self.program.variables[&id];
        let ty = variable.ty.unreferenced();
        match (&variable.ty, value) {
            _ if variable.is_outside_functions && variable.storage != Storage::Dynamic => {
                return Ok(String::new());
            }
            _ if !scope.iter().any(|node| node.mentions(id))
                && value.is_none_or(|value| !value.has_effects()) =>
            {
                return Ok(String::new());
            }
            _ if variable.storage != Storage::Local => return self.declare_shared(id),
            (Type::Pointer(_), _) => {
                return self.declare_pointer(id, value.filter(|value| !is_null(value)), scope);
            }
            (Type::Reference(_, false), Some(value)) => {
                let (place, name) = (self.place(value)?, self.name(id, true));
                let text = format!("let {name} = {};", place.borrowed());
                self.bindings.insert(
                    id,
                    Binding::Place(Place { text: name, is_reference: true, ..place }, None),
                );
                return Ok(text);
            }
            _ => {}
        }
        let (value, is_changed) =
            (value.map(|value| self.value(value)).transpose()?, self.is_changed(id, scope));
        let kind = if *ty == Type::Bool { ty.number() } else { self.spelt(id, ty, None)? };
        let (annotation, text) = match &value {
            Some(value) if value.is_untyped() || matches!(ty, Type::Array(..)) => {
                (format!(": {kind}"), value.text.clone())
            }
            Some(value) => (String::new(), value.text.clone()),
            None if matches!(ty, Type::Record(_)) => {
                (String::new(), self.module.items.zero(ty, false)?)
            }
            None => {
                let mut innermost = ty;
                while let Type::Array(element, _) = innermost {
                    innermost = element;
                }
                let zero = self.module.items.zero(innermost, innermost != ty)?;
                (format!(": {kind}"), self.spelt(id, ty, Some(&zero))?)
            }
        };
        let name = self.name(id, !ty.is_number());
        let place =
            Place::variable(&name, if is_changed { Space::Local } else { Space::Plain }, ty, false);
        self.bindings.insert(
            id,
            Binding::Place(place, value.and_then(|value| value.most).filter(|_| !is_changed)),
        );
        Ok(format!("let {}{name}{annotation} = {text};", if is_changed { "mut " } else { "" }))
    }

    /// The start of a declaration, up to its `=`, for a variable whose initial value is a gap.
    pub(super) fn declare_undone(&mut self, id: Id) -> Result {
        let ty = self.program.variables[&id].ty.unreferenced();
        let Type::Pointer(element) = ty else {
            let (kind, name) = (self.module.items.type_of(ty)?, self.name(id, !ty.is_number()));
            self.bindings
                .insert(id, Binding::Place(Place::variable(&name, Space::Local, ty, false), None));
            return Ok(format!("let mut {name}: {kind} = "));
        };
        let space = if self.facts.written.contains(&id) { Space::Global } else { Space::Plain };
        let (kind, name) =
            (space.reference(&self.module.items.stored(element)?, true), self.name(id, true));
        let offset = self.bind_pointer(
            id,
            &name,
            Pointer::slice(&name, space, element),
            self.facts.moved.contains(&id),
            true,
        );
        Ok(format!("{offset}let mut {name}: {kind} = "))
    }

    /// Whether `scope` changes the pointer `id`, and whether it may make it point into another
    /// array. `first` is the pointer's initial value.
    fn moves(&self, id: Id, first: Option<&Node>, scope: &[&Node]) -> (bool, bool) {
        let changes = scope
            .iter()
            .flat_map(|node| node.all())
            .filter(|node| matches!(node.kind, Kind::Assign(_) | Kind::Step { .. }));
        let changes =
            Vec::from_iter(changes.filter(|node| node.children[0].variable() == Some(id)));
        // `home` is the array, or the pointer that never changes its array, from which the initial
        // value is derived. Assigning another position in `home` changes only the offset.
        let home = first.and_then(|first| {
            roots(first)
                .pop()
                .filter(|&home| is_step_from(first, home) && !self.facts.redirected.contains(&home))
        });
        let redirects = |node: &&Node| {
            node.children.get(1).is_some_and(|value| {
                !value.ty.is_number()
                    && !is_step_from(value, id)
                    && !home.is_some_and(|home| is_step_from(value, home))
            })
        };
        (!changes.is_empty(), changes.iter().any(redirects))
    }

    /// Binds `id` to `pointer`. If the pointer has an offset or is moved, it gets an offset
    /// variable, and this returns the declaration of that variable.
    pub(super) fn bind_pointer(
        &mut self,
        id: Id,
        name: &str,
        pointer: Pointer,
        is_moved: bool,
        has_own_slice: bool,
    ) -> String {
        if pointer.terms.is_empty() && !is_moved {
            self.bindings.insert(id, Binding::Pointer(pointer, None, has_own_slice));
            return String::new();
        }
        let (offset, value) = (format!("{name}_at"), pointer.offset());
        let annotation = if value.is_untyped() { ": isize" } else { "" };
        let statement = format!(
            "let {}{offset}{annotation} = {};",
            if is_moved { "mut " } else { "" },
            value.text
        );
        let pointer = Pointer { terms: vec![(Value::atom(&offset, &OFFSET), false)], ..pointer };
        self.bindings.insert(id, Binding::Pointer(pointer, Some(offset), has_own_slice));
        statement
    }

    fn declare_pointer(&mut self, id: Id, value: Option<&Node>, scope: &[&Node]) -> Result {
        let (is_moved, is_redirected) = self.moves(id, value, scope);
        let Some(value) = value else {
            let name = self.name(id, true);
            self.bindings.insert(id, Binding::Unset(name.clone(), format!("{name}_at")));
            return Ok(format!("let mut {name}: &[_] = &[]; let mut {name}_at: isize = 0;"));
        };
        let (pointer, name) = (self.lasting_pointer(value)?, self.name(id, true));
        // The new pointer cannot share the slice variable of another pointer that may be given
        // another slice.
        let is_steady = self.bindings.values().all(|other| !matches!(other, Binding::Pointer(known, _, true) if known.base.text == pointer.base.text));
        let is_compared = |node: &Node| {
            matches!(node.kind, Kind::Binary(_))
                && node.children.iter().all(|side| side.ty.element().is_some())
                && node.mentions(id)
        };
        let is_alias = pointer.base.space == Space::Local
            || !pointer.terms.is_empty()
            || pointer.is_single()
            || is_moved
            || scope.iter().flat_map(|node| node.all()).any(is_compared);
        let is_plain = pointer.has_plain_base()
            || (pointer.is_single() && !value.bare().all().any(|part| part.kind == Kind::Index));
        if is_plain && is_steady && is_alias && !is_redirected {
            return Ok(self.bind_pointer(id, &name, pointer, is_moved, false));
        }
        let slice = format!(
            "let {}{name} = {};",
            if is_redirected { "mut " } else { "" },
            pointer.whole_slice()
        );
        let own = Pointer {
            terms: pointer.terms,
            ..Pointer::slice(&name, pointer.base.space, &pointer.element)
        };
        Ok(slice + &self.bind_pointer(id, &name, own, is_moved, is_redirected))
    }

    /// Translates an assignment to a pointer, or a `++` or `--` of one.
    pub(super) fn move_pointer(&mut self, node: &Node) -> Result {
        let id =
            node.children[0].variable().ok_or("a pointer that is kept in a struct or an array")?;
        let (old, slice, offset) = match self.binding(id)? {
            Binding::Pointer(old, Some(offset), _) => (Some(old.clone()), old.base.text, offset),
            Binding::Unset(slice, offset) => (None, slice, offset),
            _ => return Err("a change to a pointer that belongs to the caller".into()),
        };
        let value = match &node.kind {
            Kind::Step { operator, .. } => return Ok(format!("{offset} {operator}= 1;")),
            Kind::Assign(operator) if !operator.is_empty() => {
                let step = Pointer::slice("", Space::Plain, &Type::Void)
                    .plus(self.value(&node.children[1])?, false);
                return Ok(format!("{offset} {operator}= {};", step.offset().text));
            }
            _ if is_null(&node.children[1]) => return Ok(format!("{slice} = &[];")),
            _ => self.lasting_pointer(&node.children[1])?,
        };
        match old {
            Some(old) if old.base.space != value.base.space || old.element != value.element => {
                return Err("a pointer that leads into different kinds of memory in turn".into());
            }
            Some(_) if value.base.text == slice => {
                let new = value.offset().text;
                let step = new.strip_prefix(&format!("{offset} + "));
                return Ok(step
                    .map_or(format!("{offset} = {new};"), |step| format!("{offset} += {step};")));
            }
            _ if value.base.space == Space::Local => {
                return Err("a pointer that leads into several local arrays in turn".into());
            }
            _ => {}
        }
        let own = Pointer::slice(&slice, value.base.space, &value.element)
            .plus(Value::atom(&offset, &OFFSET), false);
        self.bindings.insert(id, Binding::Pointer(own, Some(offset.clone()), true));
        Ok(format!("({slice}, {offset}) = ({}, {});", value.whole_slice(), value.offset().text))
    }
}

/// Whether `value` is the pointer `id`, with or without an offset added.
fn is_step_from(value: &Node, id: Id) -> bool {
    match &value.kind {
        Kind::Binary(_) => {
            value.children.iter().any(|part| !part.ty.is_number() && is_step_from(part, id))
        }
        Kind::Unary("&") | Kind::Index if !matches!(value.ty, Type::Array(..)) => {
            is_step_from(&value.children[0], id)
        }
        Kind::Cast if value.children[0].ty.element() == value.ty.element() => {
            is_step_from(&value.children[0], id)
        }
        _ => value.variable() == Some(id),
    }
}
