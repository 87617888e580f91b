//! What the host gives a kernel, as replay needs to know it.

use std::collections::HashMap;

use cuport_data::{Argument, ArgumentForm, Pointee, Signature};

use crate::pointers::Analysis;
use crate::pointers::parts::{Part, holder, instance_name, spread, wholes};
use crate::tree::{BYTE, FunctionId, Op, Program, Type};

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
            Type::Pointer(element) => (ArgumentForm::Pointer, &**element),
            Type::Texture(texel) => (ArgumentForm::Texture, &**texel),
            Type::Surface => (ArgumentForm::Surface, &BYTE),
            Type::Array(element, length) => (ArgumentForm::Array(*length), &**element),
            other => (ArgumentForm::Value, other),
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
    let has_gaps = kernel.body.all().any(|it| matches!(it.kind, Op::Unknown(_)));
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
