//! Statements that carry their source position, so that they can be moved and copied.

use std::collections::{BTreeMap, HashMap};

use bumpalo::Bump;
use cuport_syntax::ptx::{Guard, Instruction, Operand, Position, Statement};

use crate::rust::registers::is_register;

#[derive(Clone)]
pub(super) struct Line<'a> {
    pub(super) position: Option<Position>,
    pub(super) statement: Statement<'a>,
}

impl<'a> Line<'a> {
    pub(super) fn instruction(&self) -> Option<&Instruction<'a>> {
        self.statement.instruction()
    }

    /// Another statement at the same position.
    pub(super) fn with(&self, statement: Statement<'a>) -> Self {
        Self { position: self.position, statement }
    }

    pub(super) fn label(&self) -> Option<&'a str> {
        if let Statement::Label(label) = self.statement { Some(label) } else { None }
    }

    /// The condition and the target, if this is a `bra`.
    pub(super) fn jump(&self) -> Option<(Option<Guard<'a>>, &'a str)> {
        let jump = self.instruction().filter(|it| it.name() == "bra")?;
        Some((jump.guard, jump.operands.first()?.name()?))
    }
}

pub(super) fn jump<'a>(guard: Option<Guard<'a>>, target: &'a str) -> Statement<'a> {
    let operands = vec![Operand::Name(target, 0)];
    Statement::Instruction(Instruction { guard, opcode: "bra", operands })
}

pub(super) fn negated(guard: Guard<'_>) -> Guard<'_> {
    Guard { is_negated: !guard.is_negated, ..guard }
}

/// LLVM's kinds of register: the stem of their names, and their type.
const CLASSES: [(&str, &str); 4] = [("%p", "pred"), ("%rs", "b16"), ("%r", "b32"), ("%rd", "b64")];

pub(super) fn stem(register: &str) -> &'static str {
    let own = register.trim_end_matches(|letter: char| letter.is_ascii_digit());
    CLASSES.iter().find(|class| class.0 == own).map_or("", |class| class.0)
}

/// `mov to, from`
pub(super) fn copy<'a>(to: &'a str, from: &'a str) -> Statement<'a> {
    let opcode = match stem(to) {
        "%p" => "mov.pred",
        "%rs" => "mov.b16",
        "%r" => "mov.b32",
        _ => "mov.b64",
    };
    let operands = vec![Operand::Name(to, 0), Operand::Name(from, 0)];
    Statement::Instruction(Instruction { guard: None, opcode, operands })
}

/// Hands out registers and labels that the function does not have yet.
pub(super) struct Names<'a> {
    pub(super) arena: &'a Bump,
    registers: BTreeMap<&'a str, u64>,
    labels: usize,
    /// The declarations of all but LLVM's numbered registers.
    pub(super) others: Vec<Statement<'a>>,
}

/// The stem and the number of the registers that `statement` declares, if they are LLVM's.
pub(super) fn declared<'a>(statement: &Statement<'a>) -> Option<(&'a str, u64)> {
    let Statement::Registers(_, names) = statement else { return None };
    let [(stem, Some(count))] = names[..] else { return None };
    is_register(stem).then_some((stem, count))
}

impl<'a> Names<'a> {
    pub(super) fn new(body: &[Statement<'a>], arena: &'a Bump) -> Self {
        Self {
            arena,
            registers: body.iter().filter_map(declared).collect(),
            labels: 0,
            others: Vec::new(),
        }
    }

    pub(super) fn register(&mut self, stem: &'static str) -> &'a str {
        let count = self.registers.entry(stem).or_default();
        *count += 1;
        self.arena.alloc_str(&format!("{stem}{}", *count - 1))
    }

    pub(super) fn label(&mut self) -> &'a str {
        self.labels += 1;
        self.arena.alloc_str(&format!("$L__{}", self.labels))
    }

    /// A copy of `lines` that has labels of its own.
    pub(super) fn relabelled(&mut self, lines: &[Line<'a>]) -> Vec<Line<'a>> {
        let new: HashMap<&str, &str> =
            lines.iter().filter_map(Line::label).map(|old| (old, self.label())).collect();
        let copied = |line: &Line<'a>| match (line.label(), line.jump()) {
            (Some(label), _) => line.with(Statement::Label(new[label])),
            (_, Some((guard, target))) => {
                line.with(jump(guard, new.get(target).unwrap_or(&target)))
            }
            _ => line.clone(),
        };
        lines.iter().map(copied).collect()
    }

    pub(super) fn declarations(&self) -> Vec<Statement<'a>> {
        let declaration = |&(stem, ty): &(&'a str, &'a str)| {
            Some(Statement::Registers(vec![ty], vec![(stem, Some(*self.registers.get(stem)?))]))
        };
        CLASSES.iter().filter_map(declaration).chain(self.others.clone()).collect()
    }
}

/// Appends `lines` to `body`, with a `.loc` wherever the position changes.
pub(super) fn statements<'a>(
    mut body: Vec<Statement<'a>>,
    lines: Vec<Line<'a>>,
) -> Vec<Statement<'a>> {
    let mut last = None;
    for Line { position, statement } in lines {
        if statement.instruction().is_some() && position.is_some() && position != last {
            body.extend(position.map(|position| Statement::Loc(position, None)));
            last = position;
        }
        body.push(statement);
    }
    body
}
