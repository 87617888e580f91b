//! What the host gives a kernel, as replay needs to know it.

use std::collections::HashMap;

use cuport_data::{Argument, Form, Holder, Pointee, Signature};

use crate::identifier;
use crate::pointers::Analysis;
use crate::tree::{Function, FunctionId, Kind, Program, RecordId, Storage, Type, VariableId};

/// A parameter or a device variable, or a member of one that holds pointers.
pub(crate) struct Part {
    pub(crate) name: String,
    pub(crate) ty: Type,
    pub(crate) variable: VariableId,
    pub(crate) field: Option<(RecordId, usize)>,
    /// The indices of the fields that lead to it.
    pub(crate) path: Vec<usize>,
    offset: u64,
}

pub(crate) fn instance_name(kernel: &Function) -> String {
    identifier(&(kernel.name.clone() + &kernel.suffix))
}

impl Part {
    pub(crate) fn whole(program: &Program, variable: VariableId) -> Self {
        Self {
            name: program[variable].name.clone(),
            ty: program[variable].ty.clone(),
            variable,
            field: None,
            path: Vec::new(),
            offset: 0,
        }
    }

    /// Its members, if it is a struct that holds pointers.
    pub(crate) fn members(&self, program: &Program) -> Option<Vec<Self>> {
        let record = self
            .ty
            .record()
            .filter(|&id| program.has_pointers(&self.ty) && !program[id].is_overlaid)?;
        let member = |(index, field): (usize, &crate::tree::Field)| Self {
            name: if field.is_transparent {
                self.name.clone()
            } else {
                format!("{}_{}", self.name, field.name)
            },
            ty: field.ty.clone(),
            variable: self.variable,
            field: Some((record, index)),
            path: [&self.path[..], &[index]].concat(),
            offset: self.offset + field.offset,
        };
        Some(program[record].fields.iter().enumerate().map(member).collect())
    }

    fn spread(self, program: &Program) -> Vec<Self> {
        self.members(program).map_or(vec![self], |members| {
            members.into_iter().flat_map(|it| it.spread(program)).collect()
        })
    }
}

pub(crate) fn holder(program: &Program, kernel: &Function, variable: VariableId) -> Holder {
    match kernel.parameters.iter().position(|&it| it == variable) {
        Some(index) => Holder::Parameter(index),
        None => Holder::Variable(
            [&program[variable].symbol, &program[variable].name].map(String::clone),
        ),
    }
}

fn wholes(program: &Program, kernel: FunctionId) -> impl Iterator<Item = Part> {
    let outer = program[kernel].outer.iter().filter(|&&id| program[id].storage == Storage::Device);
    program[kernel].parameters.iter().chain(outer).map(|&id| Part::whole(program, id))
}

/// The kernel's parameters and device variables, with each struct that holds pointers taken apart.
pub(crate) fn spread(program: &Program, kernel: FunctionId) -> Vec<Part> {
    wholes(program, kernel).flat_map(|whole| whole.spread(program)).collect()
}

/// The types that a kernel's pointers lead to.
struct Pointees<'p> {
    program: &'p Program,
    known: HashMap<&'p Type, usize>,
    all: Vec<Pointee>,
}

impl<'p> Pointees<'p> {
    fn pointers(&mut self, ty: &'p Type, start: u64, found: &mut Vec<(u64, usize)>) {
        match ty {
            _ if !self.program.has_pointers(ty) => {}
            Type::Pointer(target) => found.push((start, self.index(target))),
            Type::Array(element, length) => (0..*length).for_each(|at| {
                self.pointers(element, start + at * self.program.size(element), found)
            }),
            _ => self
                .program
                .fields(ty)
                .iter()
                .for_each(|field| self.pointers(&field.ty, start + field.offset, found)),
        }
    }

    fn index(&mut self, ty: &'p Type) -> usize {
        let index = *self.known.entry(ty).or_insert(self.all.len());
        if index == self.all.len() {
            self.all.push(Pointee { element: self.program.layout(ty), pointers: Vec::new() });
            let mut found = Vec::new();
            self.pointers(ty, 0, &mut found);
            self.all[index].pointers = found;
        }
        index
    }
}

pub(crate) fn of(program: &Program, analysis: &Analysis, id: FunctionId) -> Signature {
    let (kernel, mut parts) = (&program[id], spread(program, id));
    // A port may also take such a struct as a whole, with checked pointers in it.
    parts.extend(wholes(program, id).filter(|it| it.members(program).is_some()));
    let mut pointees = Pointees { program, known: HashMap::new(), all: Vec::new() };
    let arguments = parts.iter().map(|Part { name, ty, variable, offset, .. }| {
        let (form, element) = match ty {
            Type::Pointer(element) => (Form::Pointer, &**element),
            Type::Texture(texel) => (Form::Texture, &**texel),
            Type::Surface => (Form::Surface, &crate::tree::BYTE),
            Type::Array(element, length) => (Form::Array(*length), &**element),
            other => (Form::Value, other),
        };
        let holder = holder(program, kernel, *variable);
        Argument {
            name: name.clone(),
            holder,
            offset: *offset,
            form,
            element: program.layout(element),
            pointee: pointees.index(element),
        }
    });
    let arguments = arguments.collect();
    let has_gaps = kernel.body.all().any(|it| matches!(it.kind, Kind::Unknown(_)));
    Signature {
        name: kernel.name.clone(),
        instance: instance_name(kernel),
        symbol: kernel.symbol.clone(),
        occurrences: kernel.occurrences.clone(),
        may_follow_pointers: has_gaps || analysis[analysis.kernel(id)].needs.heap,
        arguments,
        pointees: pointees.all,
        codes: program.addresses.iter().map(|it| it.code.clone()).collect(),
    }
}
