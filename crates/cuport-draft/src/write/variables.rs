//! Variables: their names, their declarations and the places that they stand for.

use std::collections::{HashMap, HashSet};

use super::host::in_heap;
use super::places::{Form, Place};
use super::{Result, Writer};
use crate::pointers::{Flags, Memory, Region, Shape};
use crate::rust::{Code, Token, Value, code, identifier, template};
use crate::tree::{Function, Node, Op, Program, Storage, Type, VariableId};

/// The names in one function.
pub(super) struct Names {
    pub(super) thread: String,
    pub(super) warp: String,
    pub(super) heap: String,
    /// The names of the original's variables.
    taken: HashSet<String>,
    /// The first and the last place at which each variable is in use.
    spans: HashMap<VariableId, [usize; 2]>,
    given: HashMap<String, Vec<[usize; 2]>>,
}

/// Numbers the nodes in the order in which their code stands, and notes where each variable occurs.
fn note_spans(node: &Node, count: &mut usize, spans: &mut HashMap<VariableId, [usize; 2]>) {
    match node.kind {
        Op::For(_) => [0, 1, 3, 2]
            .into_iter()
            .for_each(|index| note_spans(&node.children[index], count, spans)),
        _ => node.children.iter().for_each(|child| note_spans(child, count, spans)),
    }
    *count += 1;
    if let Op::Variable(id) | Op::Declare(id) = node.kind {
        spans.entry(id).or_insert([if node.variable().is_some() { 0 } else { *count }; 2])[1] =
            *count;
    }
}

impl Names {
    pub(super) fn new(program: &Program, function: &Function) -> Self {
        let mut spans = HashMap::from_iter(function.parameters.iter().map(|&id| (id, [0; 2])));
        note_spans(&function.body, &mut 0, &mut spans);
        spans.extend(function.outer.iter().map(|&id| (id, [0, usize::MAX])));
        let taken = spans.keys().map(|&id| identifier(&program[id].name)).collect();
        let (thread, warp, heap, given) = Default::default();
        let mut names = Self { thread, warp, heap, taken, spans, given };
        let thread = if names.taken.contains("t") { "thread" } else { "t" };
        [names.thread, names.warp, names.heap] =
            [thread, "warp", "heap"].map(|name| names.temporary(name));
        if program.is_host {
            names.heap = "HEAP".into();
        }
        names
    }

    /// A name for a variable that the original does not have.
    pub(super) fn temporary(&self, name: &str) -> String {
        let mut names =
            [name.into()].into_iter().chain((2..).map(|number| format!("{name}_{number}")));
        names.find(|name| !self.taken.contains(name)).unwrap_or_default()
    }

    /// The name `wanted` for a variable, unless it would hide one that is still needed.
    pub(super) fn give(&mut self, id: VariableId, wanted: &str) -> String {
        let wanted = identifier(if wanted.is_empty() { "unnamed" } else { wanted });
        let [first, last] = self.spans.get(&id).copied().unwrap_or([0, usize::MAX]);
        let is_free = self
            .given
            .get(&wanted)
            .is_none_or(|others| others.iter().all(|other| other[1] < first || last < other[0]));
        let name = if is_free { wanted } else { self.temporary(&wanted) };
        self.given.entry(name.clone()).or_default().push([first, last]);
        self.taken.insert(name.clone());
        name
    }
}

impl<'a> Writer<'_, 'a> {
    pub(super) fn name(&mut self, id: VariableId, wanted: &str) -> String {
        let name = self.names.give(id, wanted);
        self.module.items.variables.insert(name.clone());
        name
    }

    pub(super) fn home(&self, id: VariableId) -> Result<(Region, Memory)> {
        let home = self.instance.home(id).ok_or("this variable")?;
        Ok((home, self.module.memory(home)?))
    }

    pub(super) fn binding(&mut self, id: VariableId) -> Result<Place> {
        if self.program.is_host && self.program[id].storage != Storage::Local {
            return Ok(in_heap(self.module.static_item(id)?.into(), &self.program[id].ty));
        }
        if !self.bindings.contains_key(&id) && self.program[id].storage == Storage::Dynamic {
            let declaration = self.declare_shared(id)?;
            self.preamble.insert(id, code![declaration, "\n"]);
        }
        self.bindings
            .get(&id)
            .cloned()
            .ok_or_else(|| format!("`{}`, whose declaration is not drafted", self.program[id].name))
    }

    /// The variable's type, with the names of the constants that give an array's lengths.
    fn declared_type(&mut self, id: VariableId, ty: &Type, home: Region) -> Result {
        let Type::Array(element, length) = ty else {
            return self.module.stored(ty, Some(home), "");
        };
        Ok(template!("[$; $]", self.declared_type(id, element, home)?, self.length(id, *length)?))
    }

    fn length(&mut self, id: VariableId, length: u64) -> Result {
        let is_named = |it: &&Node| {
            it.fixed() == Some(length.into())
                && it.all().any(|it| matches!(it.kind, Op::Constant(_)))
        };
        let before = self.needs_attribute;
        let written = self.program[id]
            .lengths
            .iter()
            .find(is_named)
            .filter(|it| it.all().all(|it| !matches!(it.ty, Type::Real(_))));
        let code = written
            .map_or(Ok(Token::Length(length).into()), |it| Ok(self.value(it)?.sized("usize").code));
        self.needs_attribute = before;
        code
    }

    fn unset(&mut self, id: VariableId, ty: &Type, home: Region) -> Result<Value> {
        let Type::Array(element, length) = ty else { return self.module.zero(ty, Some(home)) };
        let each = self.unset(id, element, home)?.typed();
        Ok(Value::atom(template!("[$; $]", each, self.length(id, *length)?), ty))
    }

    pub(super) fn declare_shared(&mut self, id: VariableId) -> Result {
        let ((home, memory), variable, thread) =
            (self.home(id)?, &self.program[id], self.names.thread.clone());
        let is_dynamic = variable.storage == Storage::Dynamic;
        let ty = if is_dynamic && variable.ty.is_array() {
            self.module.stored(variable.ty.element(), Some(home), "")?
        } else {
            self.declared_type(id, &variable.ty, home)?
        };
        let name = self.name(id, &variable.name);
        let declaration = match is_dynamic {
            true if variable.ty.is_array() => {
                template!("let $ = $.dynamic_shared::<$>();", &name, thread, ty)
            }
            true => template!("let $ = &$.dynamic_shared::<$>()[0];", &name, thread, ty),
            false => template!("shared!($, $: $);", thread, &name, ty),
        };
        self.bindings.insert(id, Place::new(&name, Form::Reference, memory, &variable.ty));
        Ok(code![declaration, anywhere(&name, memory, is_dynamic && variable.ty.is_array())])
    }

    /// Declares the local variable `id`, and binds it. `value` is as it is stored, unless it is a `bool`.
    pub(super) fn declare_as(
        &mut self,
        id: VariableId,
        name: &str,
        value: Value,
        is_typed: bool,
    ) -> Result {
        let ((home, memory), variable) = (self.home(id)?, &self.program[id]);
        if variable.is_in_heap {
            self.bindings.insert(id, in_heap(name.into(), &variable.ty));
            return Ok(template!("let $ = $;", name, value));
        } else if memory == Memory::Heap {
            let place = in_heap(name.into(), &variable.ty);
            let ty = self.module.stored(&variable.ty, Some(home), "")?;
            let declaration =
                template!("let $ = c::Stack::<$>::new($);", name, ty, place.stored(value));
            self.bindings.insert(id, place);
            return Ok(declaration);
        }
        let mut place = Place::new(name, Form::Direct, memory, &variable.ty);
        place.word.take_if(|_| !variable.is_addressed);
        let value = place.stored(value);
        let is_mutable = !place.has_cells && self.analysis.regions.has(home, Flags::WRITTEN);
        let is_typed = !is_typed
            && variable.owner.is_none()
            && !place.has_cells
            && (value.is_untyped()
                || (variable.ty.innermost().is_pointer()
                    && (!self.program.is_host
                        || value
                            .code
                            .tokens()
                            .any(|it| matches!(it, Token::Text(text) if text.contains("NULL") || text.contains("&[]"))))));
        let ty = is_typed
            .then(|| self.declared_type(id, place.word.as_ref().unwrap_or(&variable.ty), home))
            .transpose()?;
        let value =
            if place.has_cells { code!["Local::new(", value.typed(), ")"] } else { value.code };
        let declaration = template!(
            "$$$ = $;$",
            if is_mutable { "let mut " } else { "let " },
            name,
            ty.map(|ty| code![": ", ty]),
            value,
            anywhere(name, memory, false)
        );
        place.form =
            if memory == Memory::Cells("Anywhere") { Form::Reference } else { Form::Direct };
        self.bindings.insert(id, place);
        Ok(declaration)
    }

    pub(super) fn declare(&mut self, id: VariableId, given: Option<&'a Node>) -> Result {
        let ((home, _), variable) = (self.home(id)?, &self.program[id]);
        match variable.storage {
            Storage::Shared if !variable.is_outer => return self.declare_shared(id),
            Storage::Local => self.module.stored(&variable.ty, Some(home), "")?,
            _ => return Ok(Code::default()),
        };
        // A variable whose value is a gap is declared all the same, so that its uses are no further gaps.
        let value = given
            .map(|it| {
                if variable.ty == Type::Bool {
                    self.value(it)
                } else {
                    self.initial(it, Some(home))
                }
            })
            .transpose();
        let gap = value.as_ref().err().map(|reason| self.gap(&reason.clone()));
        let is_typed = !self.program.is_host
            && given
                .is_some_and(|it| it.ty.is_pointer() && !it.all().any(|it| it.kind == Op::Null))
            && gap.is_none();
        let value = match value {
            Ok(Some(value)) => value,
            _ if variable.is_in_heap => return Ok(gap.unwrap_or_default()),
            _ if variable.owner.is_some() => Value::atom(
                code!["vec![", self.module.zero(variable.ty.element(), None)?.typed(), "; 0]"],
                &variable.ty,
            ),
            _ if !self.program.is_host
                && variable.ty.is_pointer()
                && self.analysis.regions.shape(home) == Shape::Single =>
            {
                Value::atom("todo!()", &variable.ty)
            }
            _ => self.unset(id, &variable.ty, home)?.converted(&variable.ty),
        };
        if given.is_some_and(|it| self.is_uniform(it))
            && !self.analysis.regions.has(home, Flags::WRITTEN)
        {
            self.uniform.insert(id);
        }
        let name = self.name(id, &variable.name);
        let is_typed = is_typed || variable.ty == Type::Bool && !variable.is_addressed;
        Ok(code![gap, self.declare_as(id, &name, value, is_typed)?])
    }
}

/// The statement that hides which memory the cells of `name` are in, if pointers mix that with another.
pub(super) fn anywhere(name: &str, memory: Memory, is_slice: bool) -> Option<String> {
    let hidden = if is_slice { format!("anywhere({name})") } else { format!("{name}.anywhere()") };
    (memory == Memory::Cells("Anywhere")).then(|| format!("\nlet {name} = {hidden};"))
}
