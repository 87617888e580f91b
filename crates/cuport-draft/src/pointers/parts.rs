//! The parts of a kernel's arguments that the host passes one by one.

use cuport_data::Holder;

use crate::identifier;
use crate::tree::{Field, Function, FunctionId, Program, RecordId, Storage, Type, VariableId};

/// A parameter or a device variable, or a member of one that holds pointers.
pub(crate) struct Part {
    pub(crate) name: String,
    pub(crate) ty: Type,
    pub(crate) variable: VariableId,
    pub(crate) field: Option<(RecordId, usize)>,
    /// The indices of the fields that lead to it.
    pub(crate) path: Vec<usize>,
    pub(crate) offset: u64,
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
        let member = |(index, field): (usize, &Field)| Self {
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

pub(crate) fn wholes(program: &Program, kernel: FunctionId) -> impl Iterator<Item = Part> {
    let outer = program[kernel].outer.iter().filter(|&&id| program[id].storage == Storage::Device);
    program[kernel].parameters.iter().chain(outer).map(|&id| Part::whole(program, id))
}

/// The kernel's parameters and device variables, with each struct that holds pointers taken apart.
pub(crate) fn spread(program: &Program, kernel: FunctionId) -> Vec<Part> {
    wholes(program, kernel).flat_map(|whole| whole.spread(program)).collect()
}
