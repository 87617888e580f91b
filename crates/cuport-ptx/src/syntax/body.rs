//! The body of a function: instructions, and the scopes that give their names a meaning.

use std::collections::HashMap;

use super::lexer::{Cursor, Parsed};
use super::{Number, Space, Type, Variable};

const DEEPEST_SCOPE: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Body<'a> {
    pub(crate) instructions: Vec<Instruction<'a>>,
    pub(crate) variables: Vec<Variable>,
    pub(crate) places: Vec<Place>,
    scopes: Vec<Scope<'a>>,
}

#[derive(Debug)]
pub(crate) struct Instruction<'a> {
    /// The predicate, and whether it is negated.
    pub(crate) guard: Option<(&'a str, bool)>,
    pub(crate) opcode: &'a str,
    /// `None` if the operands could not be parsed.
    pub(crate) operands: Option<Vec<Operand<'a>>>,
    pub(crate) scope: usize,
    pub(crate) place: Option<u32>,
}

#[derive(Debug, Clone)]
pub(crate) enum Operand<'a> {
    /// A name and an offset from it.
    Name(&'a str, u64),
    Number(Number),
    Not(&'a str),
    /// `d|p`
    Pair(Box<[Operand<'a>; 2]>),
    /// `[...]`
    Address(Vec<Operand<'a>>),
    /// `{...}` or `(...)`
    List(Vec<Operand<'a>>),
}

/// A source line, and the call that it was inlined into.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Place {
    pub(crate) file: u64,
    pub(crate) line: u32,
    pub(crate) caller: Option<u32>,
}

#[derive(Debug, Clone)]
pub(crate) enum Name<'a> {
    Register(Type),
    /// A `.b128` register, which the emulator keeps as two halves.
    WideRegister,
    /// An index into [`Body::variables`].
    Variable(usize),
    /// An index into [`Body::instructions`].
    Label(usize),
    /// The labels of a jump table.
    Targets(Vec<&'a str>),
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
    pub(crate) fn find(&self, name: &str, scope: usize) -> Option<(usize, &Name<'a>)> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let number: Option<u64> = name[stem.len()..].parse().ok();
        std::iter::successors(Some(scope), |&inner| self.scopes[inner].parent).find_map(|index| {
            let scope = &self.scopes[index];
            let numbered =
                scope.numbered.get(stem).filter(|(count, _)| number.is_some_and(|n| n < *count));
            Some((index, numbered.map(|(_, meaning)| meaning).or_else(|| scope.names.get(name))?))
        })
    }

    pub(crate) fn parse(text: &'a str, start: usize) -> Parsed<Self> {
        let mut body = Self::default();
        let mut cursor = Cursor::new(text, start);
        let mut open: Vec<usize> = Vec::new();
        let mut lines = Lines::default();
        loop {
            let scope = open.last().copied();
            if open.len() < DEEPEST_SCOPE && cursor.eat("{") {
                open.push(body.scopes.len());
                body.scopes.push(Scope { parent: scope, ..Scope::default() });
            } else if cursor.eat("}") {
                open.pop();
                if open.is_empty() {
                    return Ok(body);
                }
            } else if cursor.eat(".loc") {
                lines.advance(&mut cursor, &mut body.places)?;
            } else {
                let scope = scope.ok_or_else(|| cursor.expected("`{`"))?;
                body.statement(&mut cursor, scope, lines.current)?;
            }
        }
    }

    fn statement(
        &mut self,
        cursor: &mut Cursor<'a>,
        scope: usize,
        place: Option<u32>,
    ) -> Parsed<()> {
        let directive: Vec<&str> =
            cursor.peek().strip_prefix('.').into_iter().flat_map(|word| word.split('.')).collect();
        match directive.first().copied() {
            Some("reg") => return self.registers(cursor, scope),
            Some(word) if Space::named(word).is_some() => {
                let mut names = cursor.clone();
                let variable = Variable::parse(cursor)?;
                while names.peek() != variable.name {
                    names.take();
                }
                self.scopes[scope].names.insert(names.peek(), Name::Variable(self.variables.len()));
                self.variables.push(variable);
                return cursor.expect(";");
            }
            Some(_) => {
                cursor.skip_statement();
                return Ok(());
            }
            None => {}
        }

        let guard = if cursor.eat("@") {
            let negated = cursor.eat("!");
            Some((cursor.name()?, negated))
        } else {
            None
        };
        let opcode = cursor.name()?;
        if cursor.eat(":") {
            let meaning = match cursor.eat(".branchtargets") {
                true => Name::Targets(cursor.list(";", Cursor::name)?),
                false => Name::Label(self.instructions.len()),
            };
            self.scopes[scope].names.insert(opcode, meaning);
            return Ok(());
        }
        // Operands that cannot be parsed are no error here. The instruction becomes unsupported,
        // which matters only if a thread reaches it.
        let mut attempt = cursor.clone();
        let operands = attempt.list(";", |cursor| operand(cursor, 0)).ok();
        match operands {
            Some(_) => *cursor = attempt,
            None => cursor.skip_statement(),
        }
        self.instructions.push(Instruction { guard, opcode, operands, scope, place });
        Ok(())
    }

    fn registers(&mut self, cursor: &mut Cursor<'a>, scope: usize) -> Parsed<()> {
        let mut words = Vec::new();
        while cursor.peek().starts_with('.') {
            words.extend(cursor.take().split('.').skip(1));
        }
        // Registers of other types stay undeclared, so instructions on them are unsupported.
        let meaning = match words.get(1).copied() {
            Some("b128") => Some(Name::WideRegister),
            ty => ty.and_then(Type::named).map(Name::Register),
        };
        let Some(meaning) = meaning else {
            cursor.skip_statement();
            return Ok(());
        };
        let scope = &mut self.scopes[scope];
        cursor.list(";", |cursor| {
            let name = cursor.name()?;
            if cursor.eat("<") {
                scope.numbered.insert(name, (cursor.integer()?, meaning.clone()));
                cursor.expect(">")?;
            } else {
                scope.names.insert(name, meaning.clone());
            }
            Ok(())
        })?;
        Ok(())
    }
}

fn operand<'a>(cursor: &mut Cursor<'a>, depth: u32) -> Parsed<Operand<'a>> {
    let inner = |cursor: &mut Cursor<'a>| operand(cursor, depth + 1);
    let first = if depth > 3 {
        return Err(cursor.expected("less nesting"));
    } else if cursor.eat("[") {
        Operand::Address(cursor.list("]", inner)?)
    } else if cursor.eat("{") {
        Operand::List(cursor.list("}", inner)?)
    } else if cursor.eat("(") {
        Operand::List(cursor.list(")", inner)?)
    } else if cursor.eat("!") {
        Operand::Not(cursor.name()?)
    } else if cursor.at_name() {
        Operand::Name(cursor.take(), cursor.offset()?)
    } else {
        Operand::Number(cursor.number()?)
    };
    Ok(if cursor.eat("|") { Operand::Pair(Box::new([first, inner(cursor)?])) } else { first })
}

/// Tracks the current source line through `.loc` directives. In inlined code, `inlined_at` gives
/// the call's file, line and column, which match those of an earlier `.loc`.
#[derive(Default)]
struct Lines {
    current: Option<u32>,
    latest: HashMap<[u64; 3], u32>,
}

impl Lines {
    fn advance(&mut self, cursor: &mut Cursor<'_>, places: &mut Vec<Place>) -> Parsed<()> {
        let position =
            |cursor: &mut Cursor<'_>| Ok([cursor.integer()?, cursor.integer()?, cursor.integer()?]);
        let mut add = |[file, line, _]: [u64; 3], caller: Option<u32>| {
            places.push(Place { file, line: line as u32, caller });
            places.len() as u32 - 1
        };
        let here = position(cursor)?;
        let mut caller = None;
        while cursor.eat(",") {
            if cursor.take() == "inlined_at" {
                let call = position(cursor)?;
                caller = Some(self.latest.get(&call).copied().unwrap_or_else(|| add(call, None)));
            } else {
                cursor.take();
                cursor.offset()?;
            }
        }
        let place = add(here, caller);
        self.latest.insert(here, place);
        // Line 0 marks code that belongs to no single line. The previous line is the best guess for
        // it, so that stays current.
        if here[1] != 0 {
            self.current = Some(place);
        }
        Ok(())
    }
}

impl<'a> Operand<'a> {
    /// The name, if the operand is a bare name without an offset.
    pub(crate) fn name(&self) -> Option<&'a str> {
        match *self {
            Self::Name(name, 0) => Some(name),
            _ => None,
        }
    }
}
