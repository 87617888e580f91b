//! Decodes parsed PTX into a `Program`. Each kernel is decoded once, together with every function
//! that it can call.
//!
//! A `Decoder` turns each instruction into a `Step`. Then `flow`, `semantics` and `affine` analyse the
//! function, `invariants` moves out what needs to be computed only once, and `layout` orders the
//! rest.
//!
//! Decoding returns `None` for anything that it does not know, even a single modifier. Such an
//! instruction becomes a `Step::Failure`.

mod affine;
mod bits;
mod compare;
mod compute;
mod control;
mod convert;
mod definitions;
mod float;
mod flow;
mod half;
mod integer;
mod invariants;
mod jitter;
mod layout;
mod markers;
mod opcode;
mod operands;
mod probes;
mod scopes;
mod semantics;
mod stack;
mod taint;
mod textures;
mod transfer;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use cuport_syntax::ptx::{self, Guard, Operand, Type, Variable};

use self::flow::Effects;
use self::opcode::Opcode;
use self::operands::Names;
use self::scopes::{Body, Placed};
use crate::coverage::Coverage;
use crate::memory::slot;
use crate::module::Symbol;
use crate::program::{Action, Fixed, Function, Instruction, Program, Step};
use crate::races::{ACCESSOR_BITS, Accessor, Scope, Semantics};
use crate::registers::{ALL, Compute, Row};
use crate::{Decoding, Jitter, Location, Module, Operation, Region, Source, Undefined};

/// What the functions of one program share.
struct Linker<'m> {
    module: &'m Module,
    decoding: Decoding,
    coverage: Coverage,
    is_rust: bool,
    /// The functions that have been referred to, by unit and index.
    functions: Vec<(usize, usize)>,
    shared: Vec<(Region, u32)>,
    /// A shared array's slot, by its unit and name.
    slots: HashMap<(usize, String), usize>,
    pointees: Vec<(usize, u64)>,
}

impl Linker<'_> {
    fn function(&mut self, function: (usize, usize)) -> usize {
        self.functions.iter().position(|&known| known == function).unwrap_or_else(|| {
            self.functions.push(function);
            self.functions.len() - 1
        })
    }

    /// Adds every function whose address is taken anywhere in the module. An indirect call may
    /// reach any of them, because its pointer may have been stored by another kernel.
    fn link_pointed_functions(&mut self) {
        for &function in &self.module.pointed_to {
            self.function(function);
        }
    }

    fn shared_address(&mut self, unit: usize, variable: &Variable) -> Option<u64> {
        if variable.is_extern {
            return Some(slot::start(0));
        }
        let index = *self.slots.entry((unit, variable.name.clone())).or_insert_with(|| {
            self.shared.push((
                Region::Shared(variable.name.clone()),
                variable.size.min(slot::CAPACITY) as u32,
            ));
            self.shared.len() - 1
        });
        (index < slot::COUNT).then(|| slot::start(index))
    }
}

pub(crate) fn program(module: &Module, kernel: (usize, usize), decoding: Decoding) -> Program {
    let shared = vec![(Region::DynamicShared, 0)];
    let is_rust = module.units[kernel.0].is_rust;
    let (coverage, slots, pointees) = Default::default();
    let mut linker = Linker {
        module,
        decoding,
        coverage,
        is_rust,
        functions: vec![kernel],
        shared,
        slots,
        pointees,
    };
    let mut functions: Vec<Function> = Vec::new();
    while let Some(&(unit, index)) = linker.functions.get(functions.len()) {
        functions.push(function(&mut linker, unit, index).unwrap_or_else(|reason| Function {
            code: vec![Instruction::plain(Step::unsupported(reason), None)],
            rows: [1, 0, 0],
            fixed: vec![(Row::TRUE, Fixed::Constant(1))],
            ..Function::default()
        }));
    }
    let addresses = linker
        .functions
        .iter()
        .zip(0..)
        .filter_map(|(&(u, f), index)| Some((module.address(Symbol::Function(u, f))?, index)));
    let addresses = addresses.collect();
    let (accessors, has_fences) = number_accesses(&mut functions);
    if accessors.len() > 1 << ACCESSOR_BITS {
        let reason = "a kernel with more than 131,072 loads and stores in its code";
        functions[0].code[0] = Instruction::plain(Step::unsupported(reason), None);
    }
    let (shared, coverage, record) = (linker.shared, linker.coverage, Default::default());
    let has_atomics = accessors.iter().any(|accessor| accessor.operation == Operation::Atomic);
    let schedule = if has_atomics { decoding.jitter } else { Jitter::default() };
    let atomics_commute = atomics_commute(&functions);
    Program {
        functions,
        addresses,
        shared,
        is_rust,
        accessors,
        has_fences,
        atomics_commute,
        record,
        blockwise: Default::default(),
        needs: 0.into(),
        schedule,
        coverage,
        pointees: linker.pointees,
    }
}

fn atomics_commute(functions: &[Function]) -> bool {
    let mut size = None;
    functions.iter().flat_map(|function| &function.code).all(|instruction| {
        let Step::Access(transfer) = &instruction.step else { return true };
        let Action::Atomic(atomic) = &transfer.action else { return true };
        atomic.update.is_none() && *size.get_or_insert(transfer.size()) == transfer.size()
    })
}

/// Lists the memory accesses, and stores each one's index in its `Transfer`. Also returns whether
/// the program has a fence or an access with release order.
fn number_accesses(functions: &mut [Function]) -> (Vec<Accessor>, bool) {
    let (mut accessors, mut has_fences) = (Vec::new(), false);
    for (code, function) in functions.iter_mut().map(|function| &mut function.code).zip(0..) {
        for (instruction, pc) in code.iter_mut().zip(0..) {
            has_fences |= matches!(instruction.step, Step::Fence(_));
            if let Step::Access(transfer) = &mut instruction.step {
                has_fences |= transfer.semantics.releases;
                transfer.accessor = accessors.len() as u32;
                let (operation, semantics) = (transfer.operation(), transfer.semantics);
                accessors.push(Accessor { function, pc, operation, semantics });
            } else if let Step::Texture(lookup) = &mut instruction.step {
                lookup.accessor = accessors.len() as u32;
                let semantics =
                    Semantics { is_texture: true, is_data: lookup.is_data, ..Semantics::default() };
                accessors.push(Accessor { function, pc, operation: Operation::Read, semantics });
            }
        }
    }
    (accessors, has_fences)
}

/// Lays variables out one after another, each at its alignment.
pub(crate) fn pack<'v>(variables: impl IntoIterator<Item = &'v Variable>) -> Vec<Range<u32>> {
    let mut end = 0_u64;
    let place = |variable: &Variable| {
        let start = end.next_multiple_of(variable.align);
        end = (start + variable.size).min(u32::MAX.into());
        start.min(end) as u32..end as u32
    };
    variables.into_iter().map(place).collect()
}

fn function(linker: &mut Linker<'_>, unit: usize, index: usize) -> Result<Function, String> {
    let text = &linker.module.units[unit];
    let header = &text.functions[index];
    let body = ptx::Body { text: &text.text, range: text.bodies[index].clone() };
    let statements = body.statements().map_err(|error| error.to_string())?;
    let body = Body::new(&statements);
    let places = body.places.iter().map(|place| {
        let file = text.files.get(&place.file);
        let line = file.map_or(0, |_| place.line);
        (Location { file: file.cloned().unwrap_or_default(), line }, place.caller)
    });
    let places: Vec<(Location, Option<u32>)> = places.collect();
    // A wrapper counts as library code only if its caller does. A place comes after the one that it
    // was inlined into, so the caller's entry is already there.
    let mut in_library: Vec<bool> = Vec::new();
    for (location, caller) in &places {
        in_library.push(match (linker.decoding.source)(&location.file) {
            Source::Wrapper => {
                caller.is_some_and(|caller| in_library.get(caller as usize) == Some(&true))
            }
            source => source == Source::Library,
        });
    }
    let Decoding { jitter, has_probes, source } = linker.decoding;
    let mut names = Names::new(linker, unit, header, &body)
        .ok_or("a function with more than 512 KiB of local memory")?;
    let folded = names.fold_constants();

    let (mut code, mut effects) = (Vec::new(), Vec::new());
    for (instruction, folded) in body.instructions.iter().zip(folded) {
        let in_library = instruction.place.is_some_and(|place| in_library[place as usize]);
        let mut decoder = Decoder::new(&mut names, instruction, in_library);
        let plain = (!folded).then(|| decoder.instruction(instruction));
        code.push(
            plain.map(|plain| jitter::apply(jitter, instruction.opcode, &decoder.effects, plain)),
        );
        effects.push(decoder.effects);
    }
    let own_line = |place: u32| {
        let calls = std::iter::successors(Some(&places[place as usize]), |(_, caller)| {
            caller.map(|place| &places[place as usize])
        });
        calls.map(|(location, _)| location).find(|it| source(&it.file) == Source::Own)
    };
    let declarations = body.instructions.iter().zip(&effects);
    let declarations = HashSet::<&Location>::from_iter(
        declarations
            .filter(|(_, effects)| matches!(effects.undefined, Some(Undefined::Variable(..))))
            .filter_map(|(instruction, _)| own_line(instruction.place?)),
    );
    let (mut before, undefined) =
        taint::follow(&mut names, &body.instructions, &mut code, &effects, |place| {
            own_line(place).is_none_or(|line| declarations.contains(line))
        });
    let mut function = Function { places, undefined, ..names.finish() };
    flow::analyse(&mut code, &effects, &mut function);
    semantics::analyse(&mut code, &effects, &mut function);
    definitions::note(&body.instructions, &code, &effects, &mut function);
    if has_probes {
        let probes =
            probes::place(&mut linker.coverage, &function, &body.instructions, &code, &effects);
        before.iter_mut().zip(probes).for_each(|(before, probes)| before.extend(probes));
    }
    affine::mark(&body.instructions, &mut code, &before, &effects, &mut function);
    invariants::hoist(&mut code, &effects, &mut function);
    function.code = layout::arrange(code, before);
    Ok(function)
}

/// Decodes one instruction.
struct Decoder<'d, 'a, 'm> {
    names: &'d mut Names<'a, 'm>,
    opcode: Opcode<'a>,
    operands: &'a [Operand<'a>],
    scope: usize,
    in_library: bool,
    place: Option<u32>,
    effects: Effects,
}

impl<'d, 'a, 'm> Decoder<'d, 'a, 'm> {
    fn new(names: &'d mut Names<'a, 'm>, instruction: &'a Placed<'a>, in_library: bool) -> Self {
        Self {
            names,
            opcode: Opcode::new(instruction.opcode),
            operands: instruction.operands,
            scope: instruction.scope,
            in_library,
            place: instruction.place,
            effects: Effects::default(),
        }
    }

    fn instruction(&mut self, syntax: &Placed<'a>) -> Instruction {
        self.names.undefined = None;
        let guard = match syntax.guard {
            Some(Guard { predicate, is_negated }) => self
                .typed(&Operand::Name(predicate, 0), Type::Predicate)
                .map(|row| (row.index, if is_negated { ALL } else { 0 })),
            None => Some((Row::TRUE.index, 0)),
        };
        let step = guard
            .filter(|_| !matches!(syntax.operands, [Operand::Unknown(_)]))
            .and_then(|_| match markers::parse(syntax) {
                Some((word, numbers)) => self.marker(word, &numbers),
                None => self.step(),
            })
            .filter(|_| self.opcode.is_spent());
        let step = step.unwrap_or_else(|| match self.names.undefined.take() {
            Some(name) => Step::Failure(crate::Problem::Undefined(name.into()).into()),
            None => Step::unsupported(format!("the instruction `{}`", syntax.opcode)),
        });
        Instruction { step, guard: guard.unwrap_or((Row::TRUE.index, 0)), place: syntax.place }
    }

    fn step(&mut self) -> Option<Step> {
        let name = self.opcode.name;
        match name {
            "ld" | "ldu" | "st" | "atom" | "red" => self.transfer(),
            "tex" | "tld4" | "suld" | "sust" => self.lookup(),
            "alloca" | "stacksave" | "stackrestore" => self.stack(),
            "mov" => self.copy(),
            "cvt" => self.convert(),
            "cvta" | "isspacep" => self.address_space(),
            "setp" | "set" => self.comparison(),
            "selp" | "slct" => self.selection(),
            "bra" | "brx" | "call" | "ret" | "exit" | "trap" | "brkpt" => self.jump(),
            "bar" | "barrier" if !self.opcode.flag("warp") => self.barrier(),
            "bar" | "shfl" | "vote" | "match" | "redux" => self.exchange(),
            "activemask" => self.opcode.ty().and(self.output(0, Type::U32)).map(Step::ActiveMask),
            "membar" | "fence" => {
                self.opcode.skip(&["sc", "acq_rel", "acquire", "release"]);
                Some(Step::Fence(self.opcode.scope().unwrap_or(Scope::Device)))
            }
            // These affect nothing but timing.
            "nanosleep" | "prefetch" | "prefetchu" | "pmevent" => {
                self.opcode.skip(&["u32", "global", "local", "L1", "L2"]);
                Some(Step::Compute(Compute::new(|_, _| {})))
            }
            _ if self.opcode.flag("f16x2") => self.half(2),
            _ => match self.opcode.ty()? {
                Type::Float(16) => self.half(1),
                Type::Float(bits) => self.float(bits),
                ty => self.bitwise(ty).or_else(|| self.integer(ty)),
            },
        }
    }
}
