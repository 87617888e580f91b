//! Gives the names in a function's body their meanings, and each instruction its source line.

use std::collections::HashMap;

use cuport_syntax::ptx::{self, Guard, Operand, Position, Statement, Type, Variable};

#[derive(Debug, Default)]
pub(super) struct Body<'a> {
    pub(super) instructions: Vec<Placed<'a>>,
    pub(super) variables: Vec<&'a Variable>,
    pub(super) places: Vec<Place>,
    scopes: Vec<Scope<'a>>,
}

/// An instruction, with its scope and its source line.
#[derive(Debug)]
pub(super) struct Placed<'a> {
    pub(super) guard: Option<Guard<'a>>,
    pub(super) opcode: &'a str,
    pub(super) operands: &'a [Operand<'a>],
    pub(super) scope: usize,
    pub(super) place: Option<u32>,
}

/// A source line, and the call that it was inlined into.
#[derive(Debug, Clone, Copy)]
pub(super) struct Place {
    pub(super) file: u64,
    pub(super) line: u32,
    pub(super) caller: Option<u32>,
}

#[derive(Debug, Clone)]
pub(super) enum Name<'a> {
    Register(Type),
    /// A `.b128` register, which the emulator keeps as two halves.
    WideRegister,
    /// An index into [`Body::variables`].
    Variable(usize),
    /// An index into [`Body::instructions`].
    Label(usize),
    /// The labels of a jump table.
    Targets(&'a [&'a str]),
}

#[derive(Debug, Default)]
struct Scope<'a> {
    parent: Option<usize>,
    names: HashMap<&'a str, Name<'a>>,
    /// Families of registers, by prefix and with their count: `%r<9>` declares `%r0` to `%r8`.
    numbered: HashMap<&'a str, (u64, Name<'a>)>,
}

impl<'a> Body<'a> {
    /// What `name` means in `scope`, and the scope that declares it.
    pub(super) fn find(&self, name: &str, scope: usize) -> Option<(usize, &Name<'a>)> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let number: Option<u64> = name[stem.len()..].parse().ok();
        std::iter::successors(Some(scope), |&inner| self.scopes[inner].parent).find_map(|index| {
            let scope = &self.scopes[index];
            let numbered =
                scope.numbered.get(stem).filter(|(count, _)| number.is_some_and(|n| n < *count));
            Some((index, numbered.map(|(_, meaning)| meaning).or_else(|| scope.names.get(name))?))
        })
    }

    pub(super) fn new(statements: &'a [Statement<'a>]) -> Self {
        let mut body = Self { scopes: vec![Scope::default()], ..Self::default() };
        let (mut scope, mut lines) = (0, Lines::default());
        for statement in statements {
            let Scope { parent, names, numbered } = &mut body.scopes[scope];
            match statement {
                Statement::Open => {
                    body.scopes.push(Scope { parent: Some(scope), ..Scope::default() });
                    scope = body.scopes.len() - 1;
                }
                Statement::Close => scope = parent.unwrap_or_default(),
                Statement::Loc(here, call) => lines.advance(*here, *call, &mut body.places),
                Statement::Label(name) => {
                    _ = names.insert(name, Name::Label(body.instructions.len()))
                }
                Statement::Targets(name, labels) => _ = names.insert(name, Name::Targets(labels)),
                Statement::Registers(words, declared) => {
                    // Registers of other types stay undeclared, so instructions on them are unsupported.
                    let meaning = match words.first().copied() {
                        Some("b128") => Some(Name::WideRegister),
                        ty => ty.and_then(Type::named).map(Name::Register),
                    };
                    for (&(name, count), meaning) in
                        declared.iter().zip(meaning.into_iter().cycle())
                    {
                        match count {
                            Some(count) => _ = numbered.insert(name, (count, meaning)),
                            None => _ = names.insert(name, meaning),
                        }
                    }
                }
                Statement::Variable(variable) => {
                    names.insert(&variable.name, Name::Variable(body.variables.len()));
                    body.variables.push(variable);
                }
                Statement::Instruction(ptx::Instruction { guard, opcode, operands }) => {
                    body.instructions.push(Placed {
                        guard: *guard,
                        opcode,
                        operands,
                        scope,
                        place: lines.current,
                    });
                }
                Statement::Comment(_) | Statement::Directive(_) => {}
            }
        }
        body
    }
}

/// Tracks the current source line through `.loc` directives. In inlined code, `inlined_at` gives
/// the call's file, line and column, which match those of an earlier `.loc`.
#[derive(Default)]
struct Lines {
    current: Option<u32>,
    latest: HashMap<Position, u32>,
}

impl Lines {
    fn advance(&mut self, here: Position, call: Option<Position>, places: &mut Vec<Place>) {
        let mut add = |[file, line, _]: Position, caller: Option<u32>| {
            places.push(Place { file, line: line as u32, caller });
            places.len() as u32 - 1
        };
        let caller =
            call.map(|call| self.latest.get(&call).copied().unwrap_or_else(|| add(call, None)));
        let place = add(here, caller);
        self.latest.insert(here, place);
        // Line 0 marks code that belongs to no single line. The previous line is the best guess for
        // it, so that stays current.
        if here[1] != 0 {
            self.current = Some(place);
        }
    }
}
