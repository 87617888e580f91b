//! The constants, structs and functions of a draft, their names, and the module's text.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Code, Token, Value};
use crate::tree::{TemplateArgument, Type};

const RESERVED: &str = "abstract as async await become box crate dyn final fn gen impl in let loop macro match mod move mut \
    override priv pub ref Self self super trait type typeof unsafe unsized use where yield _ Some None Ok Err \
    Edge Texel Thread Global Shared Local Anywhere Cell Cursor HEAP Heap Ptr Flat Float Number Rounding Sampler Warp WARP Default Option Reinterpret \
    anywhere byte_perm core fetch halves mul24 rolled umul24 u8 u16 u32 u64 i8 i16 i32 i64 f32 f64 usize isize";

/// Turns a C name into a Rust identifier. A name that Rust or `cuport-kernel` reserves gets a `_`
/// at its end.
pub fn identifier(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_alphanumeric() && c != '_', "_");
    if RESERVED.split(' ').any(|word| word == plain) { plain + "_" } else { plain }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ItemId(pub(super) usize);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ItemKind {
    #[default]
    Constant,
    Struct,
    Function,
    /// A kernel, or the start of the host's side.
    Entry,
}

#[derive(Clone, Default)]
pub(crate) struct Item {
    pub(crate) sort: ItemKind,
    /// The struct in whose `impl` it stands.
    pub(crate) owner: Option<ItemId>,
    pub(crate) name: String,
    /// The module that it stands in, which is empty for the root.
    pub(crate) module: String,
    /// What is added to the name of a template's instance, unless that is the only one.
    pub(crate) suffix: String,
    pub(crate) generics: Vec<(String, TemplateArgument)>,
    /// Whether a struct has a lifetime.
    pub(crate) borrows: bool,
    pub(crate) code: Code,
}

#[derive(Default)]
pub(crate) struct Items {
    pub(super) all: Vec<Item>,
    /// The items that are printed, each after those that it uses.
    pub(super) order: Vec<ItemId>,
    known: HashMap<String, ItemId>,
    /// For an item that is printed as another one, that one and its generic arguments.
    pub(super) merged: HashMap<ItemId, (ItemId, Vec<TemplateArgument>)>,
    /// The names of all variables. No constant may have one of them, because Rust would read
    /// `let name` as a pattern that matches the constant.
    pub(crate) variables: HashSet<String>,
    /// The names of members that a struct has elsewhere.
    pub(crate) taken: HashSet<(Option<ItemId>, String)>,
    names: HashMap<ItemId, String>,
}

impl Items {
    /// An id for an item that has yet to be written, and that may refer to itself.
    pub(crate) fn reserve(&mut self) -> ItemId {
        self.all.push(Item::default());
        ItemId(self.all.len() - 1)
    }

    /// Returns the id of an earlier item that is the same, or else `id`.
    pub(crate) fn define(&mut self, id: ItemId, item: Item) -> ItemId {
        let key = format!(
            "{:?}",
            (item.sort, item.owner, &item.name, &item.suffix, Vec::from_iter(item.code.tokens()))
        );
        let first = *self.known.entry(key).or_insert(id);
        match first == id {
            true => self.order.push(id),
            false => _ = self.merged.insert(id, (first, Vec::new())),
        }
        self.all[id.0] = item;
        first
    }

    /// Defines an item that stays apart from any other that looks the same.
    pub(crate) fn define_anew(&mut self, id: ItemId, item: Item) {
        self.order.push(id);
        self.all[id.0] = item;
    }

    /// The names of a struct's functions and constants.
    pub(crate) fn members(&self, owner: ItemId) -> Vec<String> {
        self.order
            .iter()
            .filter(|id| self.all[id.0].owner == Some(owner))
            .map(|&id| self.name(id).into())
            .collect()
    }

    /// The item's name, with its generic arguments.
    pub(crate) fn path(&self, id: ItemId) -> String {
        match Vec::from_iter(self.resolved(id).1.iter().map(Self::argument)).join(", ") {
            arguments if arguments.is_empty() => self.name(id).into(),
            arguments => format!("{}::<{arguments}>", self.name(id)),
        }
    }

    pub(crate) fn add(&mut self, item: Item) -> ItemId {
        let id = self.reserve();
        self.define(id, item)
    }

    /// The item that is printed for `id`, and its generic arguments.
    pub(super) fn resolved(&self, id: ItemId) -> (ItemId, &[TemplateArgument]) {
        match self.merged.get(&id) {
            Some((other, arguments)) if arguments.is_empty() => self.resolved(*other),
            Some((other, arguments)) => (*other, arguments),
            None => (id, &[]),
        }
    }

    /// The item's name in the printed module.
    pub(crate) fn name(&self, id: ItemId) -> &str {
        self.names.get(&self.resolved(id).0).map_or("", String::as_str)
    }

    /// Entries get their names first, since other code finds them by those.
    fn give_names(&mut self) {
        let (mut taken, mut namesakes) = (self.taken.clone(), HashMap::<_, HashSet<&str>>::new());
        for Item { sort, owner, name, suffix, .. } in self.order.iter().map(|id| &self.all[id.0]) {
            namesakes.entry((sort, owner, name)).or_default().insert(suffix);
        }
        let mut order = self.order.clone();
        order.sort_by_key(|id| self.all[id.0].sort != ItemKind::Entry);
        for id in order {
            let Item { sort, owner, name, suffix, .. } = &self.all[id.0];
            let wanted = identifier(&if namesakes[&(sort, owner, name)].len() > 1 {
                format!("{name}{suffix}")
            } else {
                name.clone()
            });
            let is_hidden = |name: &String| {
                *sort != ItemKind::Entry
                    && *sort != ItemKind::Struct
                    && owner.is_none()
                    && self.variables.contains(name)
            };
            let mut names = [wanted.clone()]
                .into_iter()
                .chain((2..).map(|number| format!("{wanted}_{number}")));
            self.names.extend(
                names
                    .find(|name| !is_hidden(name) && taken.insert((*owner, name.clone())))
                    .map(|name| (id, name)),
            );
        }
    }

    pub(super) fn argument(argument: &TemplateArgument) -> String {
        match argument {
            TemplateArgument::Type(ty) => ty.number(),
            TemplateArgument::Value(value, Type::Bool) => (*value != 0).to_string(),
            TemplateArgument::Value(value, _) => value.to_string(),
        }
    }

    fn text(&self, id: ItemId) -> String {
        let (mut text, code) = (String::new(), &self.all[id.0].code);
        for token in code.tokens() {
            text += &match token {
                Token::Text(own) | Token::Literal(.., own) | Token::Parameter(own, ..) => {
                    own.to_string()
                }
                Token::Type(ty) => ty.number(),
                Token::Length(length) => length.to_string(),
                Token::Name => self.name(id).into(),
                Token::Bare(other) => self.name(*other).into(),
                Token::Item(other) => self.path(*other),
                Token::CastEnd([_, ty], _) => format!(" as {}", ty.number()),
                Token::Generics(lifetime) if !lifetime.is_empty() => format!("<{lifetime}>"),
                Token::Constants => {
                    let all = code.tokens().filter_map(|it| {
                        if let Token::Parameter(name, number, ty) = it {
                            Some((name, (*number, ty)))
                        } else {
                            None
                        }
                    });
                    let constant = |(name, (number, ty)): (_, (_, &Type))| {
                        let value = Value::literal(number, ty, false).code;
                        let value = value
                            .tokens()
                            .map(|it| {
                                if let Token::Text(own) | Token::Literal(.., own) = it {
                                    own
                                } else {
                                    ""
                                }
                            })
                            .collect::<String>();
                        format!("const {name}: {} = {value};\n", ty.number())
                    };
                    BTreeMap::from_iter(all).into_iter().map(constant).collect()
                }
                Token::CastStart(..) | Token::Generics(_) => continue,
                Token::Attribute(attribute) => attribute.to_string(),
            };
        }
        text
    }

    /// The text of each module. No template of the names in `apart` becomes generic.
    pub(crate) fn print(&mut self, apart: &HashSet<&str>) -> BTreeMap<String, String> {
        self.merge_instances(apart);
        self.give_names();
        let (mut modules, mut owned) =
            (BTreeMap::<&str, Vec<ItemId>>::new(), HashMap::<Option<ItemId>, Vec<ItemId>>::new());
        self.order.iter().for_each(|&id| {
            owned.entry(self.all[id.0].owner.map(|it| self.resolved(it).0)).or_default().push(id)
        });
        owned
            .values_mut()
            .for_each(|ids| ids.sort_by_key(|id| self.all[id.0].sort.min(ItemKind::Function)));
        let separated = |ids: &[ItemId], each: &dyn Fn(ItemId) -> String| -> String {
            let is_tight =
                |pair: &[ItemId]| pair.iter().all(|id| self.all[id.0].sort == ItemKind::Constant);
            (0..ids.len())
                .map(|at| {
                    each(ids[at]) + if ids.get(at..at + 2).is_none_or(is_tight) { "" } else { "\n" }
                })
                .collect()
        };
        owned
            .get(&None)
            .into_iter()
            .flatten()
            .for_each(|&id| modules.entry(&self.all[id.0].module).or_default().push(id));
        let whole = |id: ItemId| {
            let lifetime = if self.all[id.0].borrows { "<'a>" } else { "" };
            let members = owned.get(&Some(id)).map(|ids| separated(ids, &|id| self.text(id)));
            self.text(id)
                + &members.map_or(String::new(), |it| {
                    format!("\nimpl{lifetime} {}{lifetime} {{\n{it}}}\n", self.name(id))
                })
        };
        modules.into_iter().map(|(name, ids)| (name.into(), separated(&ids, &whole))).collect()
    }
}
