//! Numbers the values that a trace computes, so that one can be computed before its line.

use std::collections::HashMap;

use cuport_syntax::ptx::{Instruction, Number, Operand, Statement};

use super::line::{Line, Names, copy, stem};
use super::traces::Role;
use crate::rust::registers::{is_register, written};

/// An index into [`Values`]. Two values that are computed in the same way have the same.
pub(super) type Id = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Value<'a> {
    /// What a register holds before the line with this index.
    Held(&'a str, usize),
    Integer(u64),
    /// An operand that is the same throughout a thread, as it is written.
    Constant(String),
    /// The result of an opcode, in a register with this stem.
    Computed(&'a str, Vec<Id>, &'static str),
}

#[derive(Default)]
pub(super) struct Values<'a> {
    /// Each value, and the index of the first line before which it can be computed.
    all: Vec<(Value<'a>, usize)>,
    ids: HashMap<Value<'a>, Id>,
    current: HashMap<&'a str, Id>,
    constants: HashMap<Id, Operand<'a>>,
    /// The new register that has each value which has been computed early.
    early: HashMap<Id, &'a str>,
    /// The first line that computes each value, and its register.
    origins: HashMap<Id, (usize, &'a str)>,
    /// The copies that keep what registers hold, by the index of the line before which they belong.
    pub(super) copies: HashMap<usize, Vec<Statement<'a>>>,
}

/// Whether `instruction` gives the same result for the same operands, and is harmless for any.
pub(super) fn is_pure(instruction: &Instruction<'_>) -> bool {
    const EXACT: [&str; 21] = [
        "mov", "cvt", "cvta", "selp", "setp", "min", "max", "neg", "abs", "not", "and", "or",
        "xor", "shl", "shr", "shf", "bfe", "bfi", "prmt", "popc", "clz",
    ];
    let has = |word: &str| instruction.opcode.split('.').any(|own| own == word);
    let is_float = instruction.ty().starts_with('f');
    let is_steady = |name: &&str| {
        !name.starts_with('%')
            || is_register(name)
            || ["%tid.", "%ntid.", "%ctaid.", "%nctaid.", "%laneid"]
                .iter()
                .any(|it| name.starts_with(it))
    };
    let holds = match instruction.name() {
        // Without a rounding of its own, a float operation may be fused in one place and not in another.
        "add" | "sub" | "mul" | "mad" | "fma" => !has("cc") && (!is_float || has("rn")),
        "div" | "rem" => {
            instruction.operands.last().and_then(Operand::integer).is_some_and(|it| it != 0)
        }
        "ld" => {
            has("param")
                && instruction
                    .operands
                    .iter()
                    .skip(1)
                    .flat_map(Operand::names)
                    .all(|it| !is_register(it))
        }
        name => EXACT.contains(&name),
    };
    holds && instruction.operands.iter().flat_map(Operand::names).all(|it| is_steady(&it))
}

impl<'a> Values<'a> {
    pub(super) fn get(&self, id: Id) -> &Value<'a> {
        &self.all[id].0
    }

    /// The index of the first line before which `id` can be computed.
    pub(super) fn ready(&self, id: Id) -> usize {
        self.all[id].1
    }

    pub(super) fn id(&mut self, value: Value<'a>) -> Id {
        let ready = match &value {
            Value::Held(_, line) => *line,
            Value::Computed(_, operands, _) => {
                operands.iter().map(|&it| self.ready(it)).max().unwrap_or(0)
            }
            _ => 0,
        };
        *self.ids.entry(value).or_insert_with_key(|value| {
            self.all.push((value.clone(), ready));
            self.all.len() - 1
        })
    }

    pub(super) fn computed(&mut self, opcode: &'a str, operands: &[Id], stem: &'static str) -> Id {
        self.id(Value::Computed(opcode, operands.to_vec(), stem))
    }

    /// The opcode and the operands that give `id`. Both are empty if it is not computed.
    pub(super) fn parts(&self, id: Id) -> (&'a str, &[Id]) {
        match self.get(id) {
            Value::Computed(opcode, operands, _) => (opcode, operands),
            _ => ("", &[]),
        }
    }

    /// The stem of the registers that can hold `id`.
    pub(super) fn stem(&self, id: Id) -> &'static str {
        match self.get(id) {
            Value::Held(register, _) => stem(register),
            Value::Computed(.., stem) => stem,
            _ => "",
        }
    }

    /// Splits `id` into another value and the constant that `opcode` has added to that, once or more.
    pub(super) fn offset(&self, mut id: Id, opcode: &str) -> (Id, i64) {
        let mut offset = 0_i64;
        while let (own, &[from, added]) = self.parts(id)
            && let Some(added) = self.integer(added).map(u64::cast_signed).filter(|_| own == opcode)
            && offset.saturating_add(added).unsigned_abs() < 1 << 30
        {
            (id, offset) = (from, offset + added);
        }
        (id, offset)
    }

    pub(super) fn integer(&self, id: Id) -> Option<u64> {
        if let Value::Integer(integer) = self.get(id) { Some(*integer) } else { None }
    }

    /// What `register` holds after the lines that have been read.
    pub(super) fn in_register(&mut self, register: &'a str) -> Id {
        self.current.get(register).copied().unwrap_or_else(|| self.id(Value::Held(register, 0)))
    }

    fn of_operand(&mut self, operand: &Operand<'a>) -> Option<Id> {
        Some(match operand {
            Operand::Name(name, 0) if is_register(name) => self.in_register(name),
            Operand::Number(Number::Integer(integer)) => self.id(Value::Integer(*integer)),
            _ if operand.names().into_iter().any(is_register) => return None,
            _ => {
                let id = self.id(Value::Constant(operand.to_string()));
                self.constants.insert(id, operand.clone());
                id
            }
        })
    }

    fn of_instruction(&mut self, instruction: &Instruction<'a>) -> Option<Id> {
        let [Operand::Name(to, 0), sources @ ..] = &instruction.operands[..] else { return None };
        (instruction.guard.is_none() && is_register(to) && is_pure(instruction)).then_some(())?;
        let sources: Vec<Id> =
            sources.iter().map(|it| self.of_operand(it)).collect::<Option<_>>()?;
        Some(match (instruction.name(), &sources[..]) {
            ("mov", &[from]) if matches!(self.get(from), Value::Held(..) | Value::Computed(..)) => {
                from
            }
            _ => self.computed(instruction.opcode, &sources, stem(to)),
        })
    }

    /// Reads the lines of a trace. Returns for each the value that it computes, the predicate that it
    /// jumps on, or the register of the address that it accesses.
    pub(super) fn read(&mut self, lines: &[Line<'a>], roles: &[Role]) -> Vec<Option<Id>> {
        // What an `if` writes is known only at its end.
        let mut known = vec![0; lines.len()];
        for index in (0..lines.len()).rev() {
            let is_inner = roles[index..].starts_with(&[Role::Conditional; 2]);
            known[index] = if is_inner { known[index + 1] } else { index + 1 };
        }
        let each = |(index, line): (usize, &Line<'a>)| {
            let instruction = line.instruction()?;
            let id = match roles[index] {
                Role::Check | Role::Boundary => {
                    return Some(self.in_register(instruction.guard?.predicate));
                }
                Role::Plain => self.of_instruction(instruction),
                _ => None,
            };
            let address = instruction.operands.iter().find_map(|it| match it {
                Operand::Address(parts) => parts.first()?.name().filter(|it| is_register(it)),
                _ => None,
            });
            let address = address.map(|it| self.in_register(it));
            for register in written(instruction) {
                id.inspect(|&id| _ = self.origins.entry(id).or_insert((index, register)));
                let id = id.unwrap_or_else(|| self.id(Value::Held(register, known[index])));
                self.current.insert(register, id);
            }
            id.or(address)
        };
        lines.iter().enumerate().map(each).collect()
    }

    /// The register that has `id`, if that has been computed early.
    pub(super) fn early(&self, id: Id) -> Option<&'a str> {
        self.early.get(&id).copied()
    }

    /// A register that holds `id` before the line `before`, and that line, if one does already.
    fn held(&self, id: Id, before: usize) -> Option<(&'a str, usize)> {
        match *self.get(id) {
            Value::Held(register, line) => Some((register, line)),
            _ => self
                .origins
                .get(&id)
                .filter(|it| it.0 < before)
                .map(|&(line, register)| (register, line + 1)),
        }
    }

    /// Appends the instructions that are still needed to compute `goal` before the line `before`, and
    /// returns its register.
    pub(super) fn compute(
        &mut self,
        goal: Id,
        before: usize,
        names: &mut Names<'a>,
        code: &mut Vec<Statement<'a>>,
    ) -> &'a str {
        let mut pending = vec![goal];
        while let Some(&id) = pending.last() {
            let is_missing = |id: &&Id| !self.early.contains_key(id) && !self.stem(**id).is_empty();
            let ((opcode, sources), held) = (self.parts(id), self.held(id, before));
            if self.early.contains_key(&id) {
                pending.pop();
            } else if let Some(&source) = sources.iter().find(is_missing).filter(|_| held.is_none())
            {
                pending.push(source);
            } else {
                let to = names.register(self.stem(id));
                let operand = |source: &Id| match self.get(*source) {
                    Value::Integer(integer) => Operand::Number(Number::Integer(*integer)),
                    Value::Constant(_) => self.constants[source].clone(),
                    _ => Operand::Name(self.early[source], 0),
                };
                match held {
                    Some((from, line)) => self.copies.entry(line).or_default().push(copy(to, from)),
                    None => {
                        let operands = [Operand::Name(to, 0)]
                            .into_iter()
                            .chain(sources.iter().map(operand))
                            .collect();
                        code.push(Statement::Instruction(Instruction {
                            guard: None,
                            opcode,
                            operands,
                        }));
                    }
                }
                self.early.insert(id, to);
            }
        }
        self.early[&goal]
    }
}
