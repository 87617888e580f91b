//! The constants, structs and functions of a draft, and their names.

use std::collections::BTreeSet;
use std::fmt;

use super::Result;
use crate::types::{Record, Type};

/// A placeholder for an item's name in its text. It is replaced when the module is printed.
pub(super) const NAME: &str = "\u{1}";

const RESERVED: &str = "abstract as async await become box crate dyn final fn gen impl in let loop macro match mod move mut \
    override priv pub ref Self self super trait type typeof unsafe unsized use where yield _ Some None Ok Err \
    Edge Texel Thread Global Shared Cell Flat Float Sampler Warp WARP Default Option cast cast_cells cast_mut fetch mul24 umul24 \
    u8 u16 u32 u64 i8 i16 i32 i64 f32 f64 usize isize";

/// Turns a C name into a Rust identifier. A name that Rust or `cuport-kernel` reserves gets a `_`
/// at its end.
pub fn identifier(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_alphanumeric() && c != '_', "_");
    if RESERVED.split_whitespace().any(|word| word == plain) { plain + "_" } else { plain }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sort {
    Constant,
    Struct,
    Function,
}

struct Item {
    sort: Sort,
    /// The struct that a method belongs to. It is empty for any other item.
    owner: String,
    wanted: String,
    name: String,
    text: String,
}

#[derive(Default)]
pub(super) struct Items {
    all: Vec<Item>,
    /// The names of all variables. No constant may have one of them, because Rust would read
    /// `let name` as a pattern that matches the constant.
    pub(super) variables: BTreeSet<String>,
}

impl Items {
    /// Adds an item, and returns its name. An item with the same wanted name and text is reused. If
    /// only the name is the same, the new item's name gets a number.
    pub(super) fn define(&mut self, sort: Sort, owner: &str, wanted: &str, text: String) -> String {
        let wanted = identifier(wanted);
        let mut neighbours = self.all.iter().filter(|item| item.owner == owner);
        if let Some(same) = neighbours.find(|item| item.wanted == wanted && item.text == text) {
            return same.name.clone();
        }
        let name = self.free_name(sort, owner, &wanted);
        self.all.push(Item { sort, owner: owner.into(), wanted, name: name.clone(), text });
        name
    }

    pub(super) fn free_name(&self, sort: Sort, owner: &str, wanted: &str) -> String {
        let is_free = |name: &String| {
            self.all.iter().all(|item| item.owner != owner || item.name != *name)
                && !(sort == Sort::Constant && self.variables.contains(name))
        };
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        [identifier(wanted)].into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }

    pub(super) fn is_constant(&self, name: &str) -> bool {
        self.all.iter().any(|item| item.sort == Sort::Constant && item.name == name)
    }

    /// The type of a value in a variable.
    pub(super) fn type_of(&mut self, ty: &Type) -> Result {
        if *ty == Type::Bool { Ok(ty.number()) } else { self.stored(ty) }
    }

    /// The type of a value in an array or a struct, where a `bool` is a byte.
    pub(super) fn stored(&mut self, ty: &Type) -> Result {
        match ty {
            Type::Bool | Type::Void => Ok("u8".into()),
            Type::Whole(..) | Type::Real(_) => Ok(ty.number()),
            Type::Array(element, length) => Ok(format!("[{}; {length}]", self.stored(element)?)),
            Type::Record(record) if record.is_vector => Ok(record.name.clone()),
            Type::Record(record) => self.record(record),
            Type::Pointer(_) | Type::Reference(..) | Type::Texture(_) => {
                Err("a pointer that is kept in a struct or an array".into())
            }
            Type::Other(name) => Err(format!("the type `{name}`")),
        }
    }

    /// The value that a variable starts with where C leaves it unset.
    pub(super) fn zero(&mut self, ty: &Type, is_stored: bool) -> Result {
        Ok(match ty {
            Type::Bool if !is_stored => "false".into(),
            Type::Real(_) => "0.0".into(),
            Type::Array(element, length) => format!("[{}; {length}]", self.zero(element, true)?),
            Type::Bool | Type::Whole(..) => "0".into(),
            _ => format!("{}::default()", self.stored(ty)?),
        })
    }

    fn record(&mut self, record: &Record) -> Result {
        if let Some(obstacle) = record.obstacle {
            return Err(format!("{obstacle} (`{}`)", record.name));
        }
        let (mut fields, mut zeros) = (String::new(), String::new());
        for (name, ty, _) in &record.fields {
            let is_pointer = matches!(ty, Type::Pointer(_));
            let ty = if is_pointer { &Type::Whole(false, 64) } else { ty };
            fields.extend(is_pointer.then_some("/// A pointer in C, which a kernel cannot follow. `DeepCopy` can make it a `Vec`.\n"));
            fields += &format!("pub {}: {},\n", identifier(name), self.stored(ty)?);
            zeros += &format!("{}: {},", identifier(name), self.zero(ty, true)?);
        }
        if fields.is_empty() {
            fields = "/// In C++ an empty struct takes one byte.\npub unused: u8,\n".into();
        }
        let natural = record.fields.iter().map(|(_, ty, _)| ty.alignment()).max().unwrap_or(1);
        let alignment = if record.alignment > natural {
            format!(", align({})", record.alignment)
        } else {
            String::new()
        };
        fn is_long(ty: &Type) -> bool {
            matches!(ty, Type::Array(element, length) if *length > 32 || is_long(element))
        }
        let (derived, written) = match record.fields.iter().any(|(_, ty, _)| is_long(ty)) {
            true => (
                "",
                format!(
                    "\nimpl Default for {NAME} {{ fn default() -> Self {{ Self {{ {zeros} }} }} }}\n"
                ),
            ),
            false => (" Default,", String::new()),
        };
        let text = format!(
            "#[derive(Debug, Clone, Copy,{derived} Flat)]\n#[repr(C{alignment})]\npub struct {NAME} {{\n{fields}}}\n{written}"
        );
        Ok(self.define(Sort::Struct, "", &record.name, text))
    }
}

impl fmt::Display for Items {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |item: &Item| item.text.replace(NAME, &item.name);
        for sort in [Sort::Constant, Sort::Struct, Sort::Function] {
            for item in self.all.iter().filter(|item| item.sort == sort && item.owner.is_empty()) {
                write!(f, "{}{}", text(item), if sort == Sort::Constant { "" } else { "\n" })?;
                let methods = Vec::from_iter(
                    self.all
                        .iter()
                        .filter(|method| sort == Sort::Struct && method.owner == item.name)
                        .map(text),
                );
                if !methods.is_empty() {
                    writeln!(f, "impl {} {{\n{}}}\n", item.name, methods.join("\n"))?;
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
