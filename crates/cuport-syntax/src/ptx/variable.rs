//! The declaration of a variable or a parameter.

use super::lexer::{Cursor, Parsed};
use super::{Number, Space, Type};

/// The limit on a variable's size. It keeps a corrupt size from exhausting the host's memory.
const LARGEST_VARIABLE: u64 = 1 << 33;

#[derive(Debug, Clone)]
pub struct Variable {
    pub name: String,
    /// The directives before the name, from the state space on.
    pub(super) qualifiers: String,
    /// For an array, its elements in all dimensions together, or 0 if that is left open.
    pub(super) length: Option<u64>,
    pub space: Space,
    pub ty: Type,
    pub size: u64,
    pub align: u64,
    /// Whether it is defined in another module or, for shared memory, sized by the launch.
    pub is_extern: bool,
    pub is_managed: bool,
    pub initial: Vec<Datum>,
}

/// One element of an initialiser.
#[derive(Debug, Clone)]
pub enum Datum {
    Number(Number),
    /// A symbol's address plus an offset. `mask` selects the bytes of it that this element holds.
    Address {
        symbol: Box<str>,
        offset: u64,
        mask: u64,
        is_generic: bool,
    },
}

impl Variable {
    /// Parses a declaration, from its state space up to but not including the `;`.
    pub(super) fn parse(cursor: &mut Cursor<'_>) -> Parsed<Self> {
        let (mut space, mut ty, mut align, mut lanes) = (None, None, None, 1);
        let (mut is_managed, mut pointer, start) = (false, false, cursor.position());
        while cursor.peek().starts_with('.') {
            for word in cursor.take().split('.').skip(1) {
                match word {
                    // What follows `.ptr` describes the memory pointed to.
                    "ptr" => pointer = true,
                    "align" if pointer => drop(cursor.integer()?),
                    "align" => align = Some(cursor.integer()?),
                    "attribute" => {
                        cursor.expect("(")?;
                        is_managed =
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
        let (qualifiers, name) = (cursor.since(start).to_owned(), cursor.name()?.to_owned());
        let mut length = None;
        while cursor.eat("[") {
            let extent = if cursor.peek() == "]" { 0 } else { cursor.integer()? };
            length = Some(extent.saturating_mul(length.unwrap_or(1)));
            cursor.expect("]")?;
        }
        let size = element.saturating_mul(length.unwrap_or(1));
        let initial = if cursor.eat("=") { initialiser(cursor)? } else { Vec::new() };
        let size = size.max(initial.len() as u64 * u64::from(ty.bytes()));
        let align = align.unwrap_or(element);
        if size > LARGEST_VARIABLE || !align.is_power_of_two() || align > 1 << 16 {
            return Err(
                cursor.expected("a size of at most 8 GiB and a valid alignment before this")
            );
        }
        Ok(Self {
            name,
            qualifiers,
            length,
            space,
            ty,
            size,
            align,
            is_extern: false,
            is_managed,
            initial,
        })
    }
}

fn initialiser(cursor: &mut Cursor<'_>) -> Parsed<Vec<Datum>> {
    let address = |cursor: &mut Cursor<'_>, mask: u64| -> Parsed<Datum> {
        let is_generic = cursor.eat("generic") && cursor.eat("(");
        let symbol = cursor.name()?.into();
        if is_generic {
            cursor.expect(")")?;
        }
        Ok(Datum::Address { symbol, offset: cursor.offset()?, mask, is_generic })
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
