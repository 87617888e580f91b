//! The top level of one PTX text: its variables and its functions. A function's body is skipped
//! here, and parsed only when a kernel that needs it is decoded.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::lexer::{Cursor, Parsed};
use super::{Number, Type};

/// The limit on a variable's size. It keeps a corrupt size from exhausting the host's memory.
const LARGEST_VARIABLE: u64 = 1 << 33;

#[derive(Debug, Default)]
pub(crate) struct Unit {
    pub(crate) text: String,
    /// 75 for `.target sm_75`.
    pub(crate) target: u32,
    /// Whether `cuport-build` compiled this PTX from Rust.
    pub(crate) is_rust: bool,
    pub(crate) files: HashMap<u64, Arc<str>>,
    pub(crate) variables: Vec<Variable>,
    pub(crate) functions: Vec<Function>,
    /// The symbols whose addresses an initialiser or a `mov` takes.
    pub(crate) mentions: BTreeSet<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    Generic,
    Global,
    Const,
    Shared,
    Local,
    Param,
}

impl Space {
    /// Reads a state space's name, without its dot.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "global" => Self::Global,
            "const" => Self::Const,
            "shared" | "shared::cta" => Self::Shared,
            "local" => Self::Local,
            "param" | "param::entry" | "param::func" => Self::Param,
            _ => return None,
        })
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) space: Space,
    pub(crate) ty: Type,
    pub(crate) size: u64,
    pub(crate) align: u64,
    /// Defined in another unit or, for shared memory, sized by the launch.
    pub(crate) external: bool,
    pub(crate) managed: bool,
    pub(crate) initial: Vec<Datum>,
}

/// One element of an initialiser.
#[derive(Debug, Clone)]
pub(crate) enum Datum {
    Number(Number),
    /// A symbol's address plus an offset. `mask` selects the bytes of it that this element holds.
    Address {
        symbol: Box<str>,
        offset: u64,
        mask: u64,
    },
}

#[derive(Debug, Default)]
pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) is_kernel: bool,
    pub(crate) results: Vec<Variable>,
    pub(crate) parameters: Vec<Variable>,
    pub(crate) most_threads: Option<u64>,
    /// Where in the text the body's `{` is.
    pub(crate) body: usize,
}

impl Unit {
    pub(crate) fn parse(text: String) -> Parsed<Self> {
        let mut unit = Self::default();
        let mut cursor = Cursor::new(&text, 0);
        cursor.expect(".version")?;
        cursor.number()?;
        while !cursor.peek().is_empty() {
            unit.item(&mut cursor)?;
        }
        Ok(Self { is_rust: text.starts_with("// cuport: Rust"), text, ..unit })
    }

    fn item(&mut self, cursor: &mut Cursor<'_>) -> Parsed<()> {
        let external = cursor.eat(".extern");
        let _ = cursor.eat(".visible") || cursor.eat(".weak") || cursor.eat(".common");
        if cursor.peek().strip_prefix('.').and_then(Space::named).is_some() {
            let variable = Variable { external, ..Variable::parse(cursor)? };
            for datum in &variable.initial {
                if let Datum::Address { symbol, .. } = datum {
                    self.mentions.insert(symbol.to_string());
                }
            }
            self.variables.push(variable);
            return cursor.expect(";");
        }
        let before = cursor.clone();
        match cursor.take() {
            ".target" => {
                let number = cursor.name()?.trim_matches(|c: char| !c.is_ascii_digit());
                self.target = number.parse().unwrap_or_default();
                while cursor.eat(",") {
                    cursor.take();
                }
            }
            ".address_size" => cursor.expect("64")?,
            ".file" => {
                self.files.insert(cursor.integer()?, unquote(cursor.take()).into());
                while cursor.eat(",") {
                    cursor.take();
                }
            }
            ".section" => {
                cursor.take();
                cursor.skip_block(drop)?;
            }
            ".pragma" | ".alias" => cursor.skip_statement(),
            keyword @ (".entry" | ".func") => self.functions.extend(Function::parse(
                cursor,
                keyword == ".entry",
                &mut self.mentions,
            )?),
            _ => return Err(before.expected("a variable or a function")),
        }
        Ok(())
    }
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

impl Function {
    /// Returns `None` for a declaration without a body.
    fn parse(
        cursor: &mut Cursor<'_>,
        is_kernel: bool,
        mentions: &mut BTreeSet<String>,
    ) -> Parsed<Option<Self>> {
        let variables = |cursor: &mut Cursor<'_>| {
            if cursor.eat("(") { cursor.list(")", Variable::parse) } else { Ok(Vec::new()) }
        };
        let results = variables(cursor)?;
        let name = cursor.name()?.to_owned();
        let parameters = variables(cursor)?;
        let mut most_threads = None;
        while cursor.peek() != "{" {
            match cursor.take() {
                ";" => return Ok(None),
                "" => return Err(cursor.expected("a body")),
                ".pragma" => cursor.skip_statement(),
                ".maxntid" | ".reqntid" => {
                    let mut threads = cursor.integer()?;
                    while cursor.eat(",") {
                        threads = threads.saturating_mul(cursor.integer()?);
                    }
                    most_threads = Some(threads);
                }
                _ => {}
            }
        }
        let body = cursor.position();
        let mut recent = [""; 3];
        cursor.skip_block(|token| {
            if matches!(recent, ["mov.u64" | "mov.b64", _, ","]) && !token.starts_with('%') {
                mentions.insert(token.to_owned());
            }
            recent = [recent[1], recent[2], token];
        })?;
        Ok(Some(Self { name, is_kernel, results, parameters, most_threads, body }))
    }
}

impl Variable {
    /// Parses a declaration, from its state space up to but not including the `;`.
    pub(super) fn parse(cursor: &mut Cursor<'_>) -> Parsed<Self> {
        let (mut space, mut ty, mut align, mut lanes) = (None, None, None, 1);
        let (mut managed, mut pointer) = (false, false);
        while cursor.peek().starts_with('.') {
            for word in cursor.take().split('.').skip(1) {
                match word {
                    // What follows `.ptr` describes the memory pointed to.
                    "ptr" => pointer = true,
                    "align" if pointer => drop(cursor.integer()?),
                    "align" => align = Some(cursor.integer()?),
                    "attribute" => {
                        cursor.expect("(")?;
                        managed =
                            cursor.list(")", |cursor| Ok(cursor.take()))?.contains(&".managed");
                    }
                    "v2" => lanes = 2,
                    "v4" => lanes = 4,
                    _ => (space, ty) = (space.or(Space::named(word)), ty.or(Type::named(word))),
                }
            }
        }
        let (space, ty) =
            space.zip(ty).ok_or_else(|| cursor.expected("a state space and a type before this"))?;
        let element = u64::from(ty.bytes()) * lanes;
        let name = cursor.name()?.to_owned();
        let mut size = element;
        while cursor.eat("[") {
            size = size.saturating_mul(if cursor.peek() == "]" { 0 } else { cursor.integer()? });
            cursor.expect("]")?;
        }
        let initial = if cursor.eat("=") { initialiser(cursor)? } else { Vec::new() };
        let size = size.max(initial.len() as u64 * u64::from(ty.bytes()));
        let align = align.unwrap_or(element);
        if size > LARGEST_VARIABLE || !align.is_power_of_two() || align > 1 << 16 {
            return Err(
                cursor.expected("a size of at most 8 GiB and a valid alignment before this")
            );
        }
        Ok(Self { name, space, ty, size, align, external: false, managed, initial })
    }
}

fn initialiser(cursor: &mut Cursor<'_>) -> Parsed<Vec<Datum>> {
    let address = |cursor: &mut Cursor<'_>, mask: u64| -> Parsed<Datum> {
        let wrapped = cursor.eat("generic") && cursor.eat("(");
        let symbol = cursor.name()?.into();
        if wrapped {
            cursor.expect(")")?;
        }
        Ok(Datum::Address { symbol, offset: cursor.offset()?, mask })
    };
    let mut data = Vec::new();
    while cursor.peek() != ";" {
        if cursor.eat("{") || cursor.eat("}") || cursor.eat(",") {
            continue;
        }
        if cursor.at_name() {
            data.push(address(cursor, u64::MAX)?);
            continue;
        }
        let number = cursor.number()?;
        if cursor.eat("(") {
            data.push(address(cursor, number.bits_as(Type::U64))?);
            cursor.expect(")")?;
        } else {
            data.push(Datum::Number(number));
        }
    }
    Ok(data)
}
