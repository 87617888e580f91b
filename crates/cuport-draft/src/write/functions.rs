//! Functions and their parameters.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::items::{NAME, Sort, identifier};
use super::places::{OFFSET, Place, Pointer, Space};
use super::statements::leaves;
use super::value::Value;
use super::{Binding, Module, Result, Writer, comments};
use crate::Gap;
use crate::syntax::{Id, Kind, Storage};
use crate::types::Type;

/// A device variable that is only read, and has at most this many bytes, is passed to a kernel by
/// value. Arrays have a rule of their own.
const LARGEST_VALUE: u64 = 256;

/// How a function gets an argument.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Passing {
    Value,
    /// A reference to one element, with whether a `bool` is stored there as a `u8`.
    Reference(Space, bool),
    /// A slice, with whether an offset parameter follows it.
    Slice(Space, bool),
    Texture,
}

pub(super) struct Written {
    pub(super) name: String,
    pub(super) takes_thread: bool,
    pub(super) takes_self: bool,
    pub(super) gaps: BTreeSet<Gap>,
}

const OPERATORS: [(&str, &str); 18] = [
    ("+", "add"),
    ("-", "sub"),
    ("*", "mul"),
    ("/", "div"),
    ("%", "rem"),
    ("&", "and"),
    ("|", "or"),
    ("^", "xor"),
    ("<<", "shl"),
    (">>", "shr"),
    ("<", "less"),
    (">", "greater"),
    ("!", "not"),
    ("=", "equal"),
    ("()", "call"),
    ("[]", "at"),
    ("", "assign"),
    ("~", "invert"),
];

/// The Rust name of a function. An operator gets a word, such as `add_assign` for `operator+=`.
fn function_name(name: &str) -> String {
    let Some(sign) = name
        .strip_prefix("operator")
        .filter(|sign| !sign.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
    else {
        return name.into();
    };
    let (bare, has_equals) = sign.strip_suffix('=').map_or((sign, false), |bare| (bare, true));
    match OPERATORS.iter().find(|(known, _)| *known == bare) {
        Some((_, word)) if !has_equals || ["", "="].contains(&bare) => (*word).into(),
        Some((_, word)) if ["<", ">", "!"].contains(&bare) => format!("{word}_equal"),
        Some((_, word)) => format!("{word}_assign"),
        None => format!("to{}", identifier(sign)),
    }
}

impl Module<'_> {
    pub(super) fn kernel(&mut self, id: Id) -> Rc<Written> {
        let (program, facts) = (self.program, self.analysis.of(self.program, id));
        let kernel =
            identifier(&(program.functions[&id].name.clone() + &program.functions[&id].suffix));
        let passing = |id: &Id| {
            let (variable, is_written) = (&program.variables[id], facts.written.contains(id));
            let space = if is_written { Space::Global } else { Space::Plain };
            match &variable.ty {
                Type::Pointer(_) => Passing::Slice(
                    space,
                    self.wishes
                        .with_offsets
                        .contains(&[kernel.clone(), identifier(&variable.name)]),
                ),
                // Only arrays of up to 32 elements implement `Default`, so a longer one is passed
                // as a slice.
                Type::Array(element, 1..=32)
                    if element.is_number()
                        && !is_written
                        && variable.storage == Storage::Global =>
                {
                    Passing::Value
                }
                Type::Array(..) => Passing::Slice(space, false),
                Type::Texture(_) => Passing::Texture,
                ty if variable.is_outside_functions
                    && (is_written || ty.size() > LARGEST_VALUE) =>
                {
                    Passing::Reference(space, true)
                }
                _ => Passing::Value,
            }
        };
        let passings =
            program.functions[&id].parameters.iter().chain(&facts.outer).map(passing).collect();
        self.function(id, passings)
    }

    /// Writes the function, unless it has already been written for these `passings`. They are for
    /// its parameters, followed by the outer variables that it uses.
    pub(super) fn function(&mut self, id: Id, passings: Vec<Passing>) -> Rc<Written> {
        let key = (id, passings);
        if let Some(known) = self.written.get(&key) {
            return known.clone();
        }
        let (program, facts) = (self.program, self.analysis.of(self.program, id));
        let function = &program.functions[&id];
        let own = function
            .body
            .all()
            .filter_map(|node| if let Kind::Declare(id) = node.kind { Some(id) } else { None });
        let names = Vec::from_iter(
            own.chain(function.parameters.iter().chain(&facts.outer).copied())
                .map(|id| &*program.variables[&id].name),
        );
        let thread = ["t", "thread", "this_thread"]
            .into_iter()
            .find(|name| !names.contains(name))
            .unwrap_or("cuport_thread")
            .to_owned();
        let (bindings, preamble, postponed, exits, gaps) = Default::default();
        let taken = BTreeSet::from([thread.clone()]);
        let writer = Writer {
            module: self,
            program,
            function,
            facts,
            bindings,
            taken,
            thread,
            uses_thread: false,
            preamble,
            postponed,
            exits,
            gaps,
        };
        let written = Rc::new(writer.write(&key.1));
        self.written.insert(key, written.clone());
        written
    }
}

impl Writer<'_, '_> {
    /// Whether the function returns `*this` or its first argument only so that calls can be
    /// chained. Its draft then returns nothing.
    pub(super) fn returns_its_object(&self) -> bool {
        super::calls::returns_first(self.function)
    }

    /// The name of the variable that a constructor returns. It is empty in any other function.
    pub(super) fn made_object(&mut self) -> String {
        self.function.made.and_then(|id| self.binding(id).ok()).map_or(String::new(), |binding| {
            match binding {
                Binding::Place(place, _) => place.text,
                _ => String::new(),
            }
        })
    }

    /// Binds a parameter. Returns its declaration, and any statements that it needs at the
    /// function's start.
    fn parameter(&mut self, id: Id, passing: &Passing) -> Result<(String, String)> {
        let variable = &self.program.variables[&id];
        let (ty, is_object) = (variable.ty.unreferenced(), variable.name == "self");
        let element = ty
            .element()
            .filter(|_| matches!(ty, Type::Pointer(_)) || matches!(passing, Passing::Slice(..)))
            .unwrap_or(ty);
        let kind = match (passing, ty) {
            (_, Type::Texture(texel)) => self.module.items.stored(texel)?,
            (Passing::Value | Passing::Reference(_, false), _) => {
                self.module.items.type_of(element)?
            }
            _ => self.module.items.stored(element)?,
        };
        let is_self =
            is_object && !matches!(passing, Passing::Reference(space, _) if space.has_cells());
        let name = if is_self {
            "self".into()
        } else {
            self.name(id, *passing != Passing::Value || variable.is_outside_functions)
        };
        let (mut declared, mut first) = (name.clone(), String::new());
        let spelt = match *passing {
            Passing::Value => {
                let is_changed = self.facts.written.contains(&id);
                declared.insert_str(0, if is_changed { "mut " } else { "" });
                let place = Place::variable(
                    &name,
                    if is_changed { Space::Local } else { Space::Plain },
                    ty,
                    false,
                );
                self.bindings.insert(id, Binding::Place(place, None));
                kind
            }
            Passing::Reference(space, is_stored) => {
                let place = Place { is_stored, ..Place::variable(&name, space, element, true) };
                let pointer =
                    Pointer { base: place.clone(), element: element.clone(), terms: Vec::new() };
                self.bindings.insert(
                    id,
                    if matches!(ty, Type::Pointer(_)) {
                        Binding::Pointer(pointer, None, false)
                    } else {
                        Binding::Place(place, None)
                    },
                );
                space.reference(&kind, false)
            }
            Passing::Slice(space, _) if matches!(ty, Type::Array(..)) => {
                self.bindings
                    .insert(id, Binding::Place(Place::variable(&name, space, ty, true), None));
                space.reference(&kind, true)
            }
            Passing::Slice(space, has_offset) => {
                let (is_moved, is_redirected) =
                    (self.facts.moved.contains(&id), self.facts.redirected.contains(&id));
                let (pointer, offset) =
                    (Pointer::slice(&name, space, element), format!("{name}_at"));
                declared.insert_str(0, if is_redirected { "mut " } else { "" });
                if has_offset {
                    let pointer = pointer.plus(Value::atom(&offset, &OFFSET), false);
                    self.bindings
                        .insert(id, Binding::Pointer(pointer, Some(offset.clone()), is_redirected));
                    format!(
                        "{}, {}{offset}: isize",
                        space.reference(&kind, true),
                        if is_moved { "mut " } else { "" }
                    )
                } else {
                    first = self.bind_pointer(id, &name, pointer, is_moved, is_redirected);
                    space.reference(&kind, true)
                }
            }
            Passing::Texture => {
                let sampler = format!("{name}_sampler");
                let further = if self.facts.sampled.contains(&id) {
                    format!(", {sampler}: Sampler")
                } else {
                    String::new()
                };
                self.bindings.insert(id, Binding::Texture(name, sampler));
                format!("&[{kind}]{further}")
            }
        };
        let declaration = match passing {
            Passing::Reference(Space::Local, _) if is_self => "&mut self".into(),
            Passing::Reference(..) if is_self => "&self".into(),
            _ if is_self => declared,
            _ => format!("{declared}: {spelt}"),
        };
        Ok((declaration, first))
    }

    fn write(mut self, passings: &[Passing]) -> Written {
        let (function, facts) = (self.function, self.facts.clone());
        let (is_kernel, mut parameters, mut first) =
            (!function.symbol.is_empty(), Vec::new(), String::new());
        for (&id, passing) in function.parameters.iter().chain(&facts.outer).zip(passings) {
            let declared = match self.program.variables[&id].storage {
                Storage::Shared if is_kernel => {
                    self.declare_shared(id).map(|statement| (String::new(), statement))
                }
                _ => self.parameter(id, passing),
            };
            match declared {
                Ok((declaration, statement)) => {
                    parameters.extend((!declaration.is_empty()).then_some(declaration));
                    first += &statement;
                }
                Err(reason) => {
                    first += &self.gap(
                        &function.start,
                        &format!("{reason}, in `{}`", self.program.variables[&id].name),
                    )
                }
            }
        }
        let owner = function
            .owner
            .as_ref()
            .and_then(|owner| self.module.items.stored(owner).ok())
            .unwrap_or_default();
        if let Some(id) = function.made {
            let name = self.temporary("made");
            self.bindings.insert(
                id,
                Binding::Place(Place::variable(&name, Space::Local, &function.result, false), None),
            );
            first += &format!(
                "let {}{name} = Self::default();",
                if facts.written.contains(&id) { "mut " } else { "" }
            );
        }
        let has_result = function.result != Type::Void && !self.returns_its_object();
        let result = has_result
            .then(|| self.module.items.type_of(function.result.unreferenced()).unwrap_or_default());

        let mut wanted = function_name(&function.name) + &function.suffix;
        // Replay pairs a kernel with its original by name, so a device function of the same name is
        // renamed.
        let mut kernels = self.program.kernels.iter().map(|id| &self.program.functions[id]);
        if !is_kernel
            && owner.is_empty()
            && kernels.any(|kernel| kernel.name.clone() + &kernel.suffix == wanted)
        {
            wanted += "_device";
        }
        let (likely, mut body) = (
            self.module.items.free_name(Sort::Function, &owner, &wanted),
            self.body(&function.body, true),
        );
        if let Some(message) =
            self.module.refused.get(&likely).filter(|_| !function.body.children.is_empty())
        {
            self.gaps.clear();
            (first, body) = (
                String::new(),
                self.gap(
                    &function.start,
                    &format!("a function whose draft Rust refuses ({message})"),
                ),
            );
            self.preamble.clear();
        } else if function.made.is_some() {
            body += &self.made_object();
        } else if has_result && !leaves(&function.body) {
            body += "unreachable!(\"the original returns no value here\")";
        }

        // rustc cannot infer the element type of a pointer that is only assigned in gaps, so it
        // gets `u8`.
        for binding in self.bindings.values() {
            if let Binding::Unset(name, _) = binding {
                body = body
                    .replace(&format!("let mut {name}: &[_]"), &format!("let mut {name}: &[u8]"));
            }
        }
        let takes_self = parameters.first().is_some_and(|first| first.ends_with("self"));
        let takes_thread = is_kernel || self.uses_thread;
        parameters.splice(
            usize::from(takes_self)..usize::from(takes_self),
            takes_thread.then(|| format!("{}: Thread", self.thread)),
        );
        let text = format!(
            "{}{}pub fn {NAME}({}){} {{\n{}{first}{}}}\n",
            comments::above(self.program, &function.start),
            match is_kernel {
                true if self.module.wishes.is_fused && facts.multiplies && !facts.rounds =>
                    "#[kernel(fused)]\n",
                true => "#[kernel]\n",
                false => "",
            },
            parameters.join(", "),
            result.map_or(String::new(), |result| format!(" -> {result}")),
            String::from_iter(self.preamble.iter().map(|line| format!("{line}\n"))),
            if first.is_empty() { body.trim_start_matches('\n') } else { &body },
        );
        let name = self.module.items.define(Sort::Function, &owner, &wanted, text);
        Written { name, takes_thread, takes_self, gaps: self.gaps }
    }
}
