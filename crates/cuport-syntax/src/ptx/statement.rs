//! What a function's body consists of.

use super::lexer::{Cursor, Parsed};
use super::{Number, Space, SyntaxError, Variable};

const DEEPEST_SCOPE: usize = 64;

/// A source file's number, a line and a column.
pub type Position = [u64; 3];

#[derive(Debug, Clone)]
pub enum Statement<'a> {
    /// The brace that starts an inner scope.
    Open,
    Close,
    Comment(&'a str),
    /// A `.loc`, with the position of the call if the code is inlined.
    Loc(Position, Option<Position>),
    Label(&'a str),
    /// A jump table, and the labels in it.
    Targets(&'a str, Vec<&'a str>),
    /// The words of a `.reg`, such as `b32`, and its names. `%r<9>` declares `%r0` to `%r8`, and has the count 9.
    Registers(Vec<&'a str>, Vec<(&'a str, Option<u64>)>),
    Variable(Variable),
    Instruction(Instruction<'a>),
    /// Any other directive, as it is written.
    Directive(&'a str),
}

#[derive(Debug, Clone)]
pub struct Instruction<'a> {
    pub guard: Option<Guard<'a>>,
    pub opcode: &'a str,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Guard<'a> {
    pub predicate: &'a str,
    pub is_negated: bool,
}

#[derive(Debug, Clone)]
pub enum Operand<'a> {
    /// A name and an offset from it.
    Name(&'a str, u64),
    Number(Number),
    Not(&'a str),
    /// `d|p`
    Pair(Box<[Operand<'a>; 2]>),
    /// `[...]`
    Address(Vec<Operand<'a>>),
    /// `{...}`
    List(Vec<Operand<'a>>),
    /// `(...)`
    Parameters(Vec<Operand<'a>>),
    /// All operands of an instruction, if they cannot be parsed. That matters only where it is used.
    Unknown(&'a str),
}

pub(super) fn all(mut cursor: Cursor<'_>) -> Parsed<Vec<Statement<'_>>> {
    let (mut statements, mut depth) = (Vec::new(), 0);
    loop {
        statements.extend(cursor.comments().map(Statement::Comment));
        statements.push(match cursor.peek() {
            "" => return Ok(statements),
            _ if depth < DEEPEST_SCOPE && cursor.eat("{") => {
                depth += 1;
                Statement::Open
            }
            _ if depth > 0 && cursor.eat("}") => {
                depth -= 1;
                Statement::Close
            }
            word if word.starts_with('.') => directive(&mut cursor)?,
            _ => instruction(&mut cursor)?,
        });
    }
}

fn directive<'a>(cursor: &mut Cursor<'a>) -> Parsed<Statement<'a>> {
    let position =
        |cursor: &mut Cursor<'_>| Ok([cursor.integer()?, cursor.integer()?, cursor.integer()?]);
    Ok(match cursor.peek().split('.').nth(1).unwrap_or_default() {
        _ if cursor.eat(".loc") => {
            let (here, mut call) = (position(cursor)?, None);
            while cursor.eat(",") {
                if cursor.take() == "inlined_at" {
                    call = Some(position(cursor)?);
                } else {
                    cursor.take();
                    cursor.offset()?;
                }
            }
            Statement::Loc(here, call)
        }
        "reg" => {
            let mut words = Vec::new();
            while cursor.peek().starts_with('.') {
                words.extend(cursor.take().split('.').skip(1));
            }
            let names = cursor.list(";", |cursor| {
                let name = cursor.name()?;
                let count = cursor.eat("<").then(|| cursor.integer()).transpose()?;
                count.map_or(Ok(()), |_| cursor.expect(">")).map(|()| (name, count))
            })?;
            Statement::Registers(words.split_off(1), names)
        }
        word if Space::named(word).is_some() => {
            let variable = Variable::parse(cursor)?;
            cursor.expect(";")?;
            Statement::Variable(variable)
        }
        _ => Statement::Directive(cursor.skip_statement()),
    })
}

/// Parses an instruction or a label, since both start with a name.
fn instruction<'a>(cursor: &mut Cursor<'a>) -> Parsed<Statement<'a>> {
    let guard = match cursor.eat("@") {
        true => Some(Guard { is_negated: cursor.eat("!"), predicate: cursor.name()? }),
        false => None,
    };
    let opcode = cursor.name()?;
    if cursor.eat(":") {
        return Ok(match cursor.eat(".branchtargets") {
            true => Statement::Targets(opcode, cursor.list(";", Cursor::name)?),
            false => Statement::Label(opcode),
        });
    }
    let mut start = cursor.clone();
    let operands = cursor.list(";", |cursor| operand(cursor, 0)).unwrap_or_else(|_| {
        let text = start.skip_statement();
        *cursor = start;
        vec![Operand::Unknown(text.trim_end_matches(';'))]
    });
    Ok(Statement::Instruction(Instruction { guard, opcode, operands }))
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
        Operand::Parameters(cursor.list(")", inner)?)
    } else if cursor.eat("!") {
        Operand::Not(cursor.name()?)
    } else if cursor.at_name() {
        Operand::Name(cursor.take(), cursor.offset()?)
    } else {
        Operand::Number(cursor.number()?)
    };
    Ok(if cursor.eat("|") { Operand::Pair(Box::new([first, inner(cursor)?])) } else { first })
}

impl<'a> Statement<'a> {
    /// Parses statements that are in no function.
    pub fn parse_all(text: &'a str) -> Result<Vec<Self>, SyntaxError> {
        all(Cursor::new(text, 0))
    }

    pub fn instruction(&self) -> Option<&Instruction<'a>> {
        if let Self::Instruction(instruction) = self { Some(instruction) } else { None }
    }

    pub fn variable(&self) -> Option<&Variable> {
        if let Self::Variable(variable) = self { Some(variable) } else { None }
    }
}

impl<'a> Instruction<'a> {
    /// The opcode without its modifiers, such as `add` for `add.rn.f32`.
    pub fn name(&self) -> &'a str {
        self.opcode.split('.').next().unwrap_or_default()
    }

    /// The last modifier, which is the type of the sources.
    pub fn ty(&self) -> &'a str {
        self.opcode.rsplit('.').next().unwrap_or_default()
    }
}

impl<'a> Operand<'a> {
    /// The name, if the operand is a bare name without an offset.
    pub fn name(&self) -> Option<&'a str> {
        if let Self::Name(name, 0) = *self { Some(name) } else { None }
    }

    pub fn integer(&self) -> Option<u64> {
        if let Self::Number(Number::Integer(value)) = *self { Some(value) } else { None }
    }

    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Pair(parts) => &parts[..],
            Self::Address(parts) | Self::List(parts) | Self::Parameters(parts) => parts,
            _ => &[],
        }
    }

    /// The registers and the symbols in it.
    pub fn names(&self) -> Vec<&'a str> {
        match *self {
            Self::Name(name, _) | Self::Not(name) => vec![name],
            Self::Unknown(text) => {
                let mut cursor = Cursor::new(text, 0);
                std::iter::from_fn(|| Some(cursor.take()).filter(|it| !it.is_empty())).collect()
            }
            _ => self.parts().iter().flat_map(Self::names).collect(),
        }
    }
}
