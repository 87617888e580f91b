//! The top level of a PTX text. A function's body is skipped here, and parsed only when it is needed.

use std::ops::Range;

use super::lexer::{Cursor, Parsed};
use super::{Number, Space, Statement, SyntaxError, Type, Variable, statement};

#[derive(Debug)]
pub struct Module<'a> {
    pub version: &'a str,
    /// The architecture, such as `sm_75`, and its options.
    pub target: Vec<&'a str>,
    pub items: Vec<Item<'a>>,
}

#[derive(Debug)]
pub enum Item<'a> {
    /// A source file's number and path.
    File(u64, String),
    Variable(Variable),
    Function(Function<'a>),
    /// Debug information, by its name.
    Section(&'a str, Body<'a>),
    /// A `.pragma` or an `.alias`, as it is written.
    Directive(&'a str),
}

#[derive(Debug)]
pub struct Function<'a> {
    /// `.visible`, `.weak`, `.extern` or nothing.
    pub linkage: &'a str,
    pub signature: Signature,
    /// A declaration has none.
    pub body: Option<Body<'a>>,
    /// The symbols whose addresses a `mov` in the body takes.
    pub addressed: Vec<&'a str>,
}

#[derive(Debug, Clone)]
pub struct Signature {
    pub name: String,
    pub is_kernel: bool,
    pub results: Vec<Variable>,
    pub parameters: Vec<Variable>,
    /// The directives after the parameters, such as `.maxntid`, each with its numbers.
    pub directives: Vec<(String, Vec<u64>)>,
}

/// What stands between a pair of braces, not yet parsed.
#[derive(Debug, Clone)]
pub struct Body<'a> {
    /// The whole module, so that an error can name its line.
    pub text: &'a str,
    pub range: Range<usize>,
}

impl<'a> Module<'a> {
    pub fn parse(text: &'a str) -> Result<Self, SyntaxError> {
        let mut cursor = Cursor::new(text, 0);
        cursor.expect(".version")?;
        let mut module = Self { version: cursor.peek(), target: Vec::new(), items: Vec::new() };
        cursor.number()?;
        while !cursor.peek().is_empty() {
            if cursor.eat(".target") {
                module.target = cursor.separated(Cursor::name)?;
            } else if cursor.eat(".address_size") {
                cursor.expect("64")?;
            } else {
                module.items.push(item(&mut cursor, text)?);
            }
        }
        Ok(module)
    }

    /// The functions that have a body.
    pub fn definitions(&self) -> impl Iterator<Item = (&Signature, &Body<'a>)> {
        self.items.iter().filter_map(|item| match item {
            Item::Function(function) => Some((&function.signature, function.body.as_ref()?)),
            _ => None,
        })
    }

    /// The names of the kernels.
    pub fn kernels(&self) -> impl Iterator<Item = &str> {
        self.definitions().filter(|(it, _)| it.is_kernel).map(|(it, _)| &*it.name)
    }

    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.items.iter().filter_map(|item| match item {
            Item::Variable(variable) => Some(variable),
            _ => None,
        })
    }

    /// The bytes of the debug section `name`. A value that is a label is read as zero.
    pub fn section(&self, name: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        for item in &self.items {
            let &Item::Section(own, Body { text, ref range }) = item else { continue };
            let (mut cursor, mut width) = (Cursor::new(&text[..range.end], range.start), 0);
            while own == name && !cursor.peek().is_empty() {
                let token = cursor.take();
                let ty = token.strip_prefix('.').and_then(Type::named);
                width = ty.map_or(width, |ty| ty.bytes() as usize);
                if ty.is_some() || token == "," {
                    let value = cursor.number().map_or(0, |it: Number| it.bits_as(Type::U64));
                    bytes.extend(&value.to_le_bytes()[..width]);
                }
            }
        }
        bytes
    }
}

fn item<'a>(cursor: &mut Cursor<'a>, text: &'a str) -> Parsed<Item<'a>> {
    let linkage = [".extern", ".visible", ".weak", ".common"].into_iter().find(|it| cursor.eat(it));
    let body = |cursor: &mut Cursor<'a>, see: &mut dyn FnMut(&'a str)| -> Parsed<Body<'a>> {
        let open = cursor.position();
        cursor.skip_block(see)?;
        Ok(Body { text, range: open + 1..open + cursor.since(open).len() - 1 })
    };
    Ok(match cursor.peek() {
        word if word.strip_prefix('.').and_then(Space::named).is_some() => {
            let variable = Variable::parse(cursor)?;
            cursor.expect(";")?;
            Item::Variable(Variable { is_extern: linkage == Some(".extern"), ..variable })
        }
        ".pragma" | ".alias" => Item::Directive(cursor.skip_statement()),
        ".entry" | ".func" => {
            let (signature, mut addressed, mut recent) =
                (Signature::parse(cursor)?, Vec::new(), [""; 3]);
            let mut see = |token: &'a str| {
                if matches!(recent, ["mov.u64" | "mov.b64", _, ","]) && !token.starts_with('%') {
                    addressed.push(token);
                }
                recent = [recent[1], recent[2], token];
            };
            let body = (!cursor.eat(";")).then(|| body(cursor, &mut see)).transpose()?;
            Item::Function(Function {
                linkage: linkage.unwrap_or_default(),
                signature,
                body,
                addressed,
            })
        }
        _ if cursor.eat(".section") => Item::Section(cursor.take(), body(cursor, &mut |_| {})?),
        _ if cursor.eat(".file") => {
            Item::File(cursor.integer()?, unquote(cursor.separated(|it| Ok(it.take()))?[0]))
        }
        _ => return Err(cursor.expected("a variable or a function")),
    })
}

/// The text of a string, in which the compiler writes bytes beyond ASCII as octal escapes.
fn unquote(token: &str) -> String {
    let mut rest = token.trim_matches('"').as_bytes();
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4)
            }
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

impl Signature {
    fn parse(cursor: &mut Cursor<'_>) -> Parsed<Self> {
        let variables = |cursor: &mut Cursor<'_>| {
            if cursor.eat("(") { cursor.list(")", Variable::parse) } else { Ok(Vec::new()) }
        };
        let (is_kernel, results) = (cursor.take() == ".entry", variables(cursor)?);
        let (name, parameters, mut directives) =
            (cursor.name()?.into(), variables(cursor)?, Vec::new());
        while cursor.peek().starts_with('.') {
            let word =
                if cursor.peek() == ".pragma" { cursor.skip_statement() } else { cursor.take() };
            let has_numbers = cursor.peek().starts_with(|first: char| first.is_ascii_digit());
            let numbers = if has_numbers { cursor.separated(Cursor::integer)? } else { Vec::new() };
            directives.push((word.into(), numbers));
        }
        Ok(Self { name, is_kernel, results, parameters, directives })
    }

    /// The limit on the threads of a block.
    pub fn most_threads(&self) -> Option<u64> {
        let (_, extents) =
            self.directives.iter().rfind(|(word, _)| word == ".maxntid" || word == ".reqntid")?;
        extents.iter().copied().reduce(u64::saturating_mul)
    }
}

impl<'a> Body<'a> {
    pub fn statements(&self) -> Result<Vec<Statement<'a>>, SyntaxError> {
        statement::all(Cursor::new(&self.text[..self.range.end], self.range.start))
    }
}
