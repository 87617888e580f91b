//! Makes one generic function of a template's instances, if they differ in nothing but its arguments.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Attribute, Code, Item, ItemId, ItemKind, Items, Token, identifier};
use crate::tree::{Number, SIZE, TemplateArgument, Type};

/// A parameter whose argument is not the same in all instances.
struct Generic {
    name: String,
    /// One for each instance.
    arguments: Vec<TemplateArgument>,
    /// Whether it is an array's length, and so has to be a `usize`.
    is_length: bool,
}

impl Generic {
    fn is_type(&self, types: impl Iterator<Item = Type>) -> bool {
        self.arguments.iter().cloned().eq(types.map(TemplateArgument::Type))
    }

    fn is_value(&self, values: impl Iterator<Item = Option<i128>>) -> bool {
        self.arguments
            .iter()
            .map(|it| {
                if let TemplateArgument::Value(value, _) = it {
                    Some(*value)
                } else {
                    Some(i128::MIN)
                }
            })
            .eq(values)
    }

    fn is_float(&self) -> bool {
        self.arguments.iter().all(|it| matches!(it, TemplateArgument::Type(Type::Real(_))))
    }

    fn value_type(&self) -> Option<Type> {
        let TemplateArgument::Value(_, ty) = &self.arguments[0] else { return None };
        Some(if self.is_length { Type::Other("usize".into()) } else { ty.clone() })
    }

    /// The parameter as a value of the type `ty`.
    fn as_value(&self, ty: &Type) -> String {
        if self.value_type().as_ref() == Some(ty) {
            self.name.clone()
        } else {
            format!("({} as {})", self.name, ty.number())
        }
    }

    fn declaration(&self, has_atomics: bool) -> String {
        match self.value_type() {
            Some(Type::Other(name)) => format!("const {}: {name}", self.name),
            Some(ty) => format!("const {}: {}", self.name, ty.number()),
            None => format!(
                "{}: {}{}",
                self.name,
                if self.is_float() { "Float" } else { "Number" },
                if has_atomics { " + Atomic" } else { "" }
            ),
        }
    }
}

/// The tokens at one place in all instances.
struct Column<'a> {
    tokens: Vec<&'a Token>,
    generics: &'a [Generic],
}

impl Column<'_> {
    fn all<T>(&self, pick: impl Fn(&Token) -> Option<T>) -> Option<Vec<T>> {
        self.tokens.iter().map(|token| pick(token)).collect()
    }

    /// The name of the type that is each of `types` in its instance.
    fn type_name(&self, types: &[Type]) -> Option<String> {
        let generic = self
            .generics
            .iter()
            .find(|it| it.is_type(types.iter().cloned()))
            .map(|it| it.name.clone());
        generic.or(types.iter().all(|it| *it == types[0]).then(|| types[0].number()))
    }

    fn by_value(&self, numbers: &[Number]) -> Option<&Generic> {
        self.generics.iter().find(|it| it.is_value(numbers.iter().map(|it| it.whole())))
    }

    fn literal(&self, numbers: &[Number], types: &[Type]) -> Option<String> {
        let Some(generic) = self.generics.iter().find(|it| it.is_type(types.iter().cloned()))
        else {
            return self
                .type_name(types)
                .and(self.by_value(numbers))
                .map(|it| it.as_value(&types[0]));
        };
        let is_common = |number: &&Number| {
            numbers.iter().zip(types).all(|(own, ty)| number.converted(ty) == *own)
        };
        let (real, name) = (numbers.iter().find(is_common)?.real(), &generic.name);
        Some(match real.to_bits() {
            0 => format!("{name}::default()"),
            _ if generic.is_float() => format!("{name}::of({real:?})"),
            _ => format!("({real:?}_f64).to::<{name}>()"),
        })
    }

    fn callee(&self, items: &Items, own: &[ItemId], ids: &[ItemId]) -> Option<Code> {
        let (first, arguments) = items.resolved(ids[0]);
        if ids == own {
            let names = Vec::from_iter(self.generics.iter().map(|it| &*it.name)).join(", ");
            return Some(super::code![Token::Name, format!("::<{names}>")]);
        }
        ids.iter().all(|&id| items.resolved(id).0 == first).then_some(())?;
        let argument = |index: usize| {
            let all = Vec::from_iter(ids.iter().map(|&id| items.resolved(id).1[index].clone()));
            let is_own = |generic: &&Generic| match &all[0] {
                TemplateArgument::Type(_) => generic.arguments == all,
                TemplateArgument::Value(_, ty) => {
                    generic.value_type().as_ref() == Some(ty)
                        && generic
                            .arguments
                            .iter()
                            .map(Items::argument)
                            .eq(all.iter().map(Items::argument))
                }
            };
            self.generics
                .iter()
                .find(is_own)
                .map(|it| it.name.clone())
                .or(all.iter().all(|it| *it == all[0]).then(|| Items::argument(&all[0])))
        };
        let arguments =
            (0..arguments.len()).map(argument).collect::<Option<Vec<String>>>()?.join(", ");
        Some(super::code![
            Token::Bare(first),
            (!arguments.is_empty()).then(|| format!("::<{arguments}>"))
        ])
    }

    fn merged(&self, items: &Items, own: &[ItemId]) -> Option<Code> {
        let first = self.tokens[0];
        let text = match first {
            _ if self.tokens.iter().all(|it| *it == first) => return Some(first.clone().into()),
            Token::Type(_) => self.type_name(
                &self.all(|it| if let Token::Type(ty) = it { Some(ty.clone()) } else { None })?,
            )?,
            Token::Length(_) => self.by_value(&self.all(length)?)?.name.clone(),
            Token::Literal(..) | Token::Parameter(..) => {
                let all = self.all(|it| {
                    if let Token::Literal(number, ty, _) | Token::Parameter(_, number, ty) = it {
                        Some((*number, ty.clone()))
                    } else {
                        None
                    }
                })?;
                let (numbers, types): (Vec<Number>, Vec<Type>) = all.into_iter().unzip();
                let named = self
                    .generics
                    .iter()
                    .find(|it| matches!(first, Token::Parameter(name, ..) if **name == it.name));
                named.map(|it| it.as_value(&types[0])).or_else(|| self.literal(&numbers, &types))?
            }
            Token::CastStart(_, is_loose) | Token::CastEnd(_, is_loose) => {
                let types = self.all(|it| {
                    if let Token::CastStart(types, _) | Token::CastEnd(types, _) = it {
                        Some(types.clone())
                    } else {
                        None
                    }
                })?;
                let [from, to] = [0, 1].map(|side| {
                    self.type_name(&Vec::from_iter(types.iter().map(|it| it[side].clone())))
                });
                let (to, _) = (to?, from.filter(|from| from != "bool")?);
                match first {
                    Token::CastStart(..) => if *is_loose { "(" } else { "" }.into(),
                    _ => format!("{}.to::<{to}>()", if *is_loose { ")" } else { "" }),
                }
            }
            Token::Item(_) => {
                return self.callee(
                    items,
                    own,
                    &self.all(|it| if let Token::Item(id) = it { Some(*id) } else { None })?,
                );
            }
            _ => return None,
        };
        Some(text.into())
    }
}

fn length(token: &Token) -> Option<Number> {
    if let Token::Length(length) = token { Some(Number::Whole((*length).into())) } else { None }
}

impl Items {
    /// The generic function of which `ids` are the instances, with the arguments of each.
    fn generic(&self, ids: &[ItemId]) -> Option<(Code, Vec<Vec<TemplateArgument>>)> {
        let items = Vec::from_iter(ids.iter().map(|id| &self.all[id.0]));
        let mut generics = Vec::new();
        let rows = Vec::from_iter(items.iter().map(|it| Vec::from_iter(it.code.tokens())));
        (rows.iter().all(|row| row.len() == rows[0].len())
            && items.iter().all(|it| it.generics.len() == items[0].generics.len()))
        .then_some(())?;
        let column = |at: usize| Vec::from_iter(rows.iter().map(|row| row[at]));
        for (index, (name, first)) in items[0].generics.iter().enumerate() {
            let mut generic = Generic {
                name: identifier(name),
                arguments: items.iter().map(|it| it.generics[index].1.clone()).collect(),
                is_length: false,
            };
            generic.is_length = (0..rows[0].len()).any(|at| {
                length(rows[0][at]).is_some()
                    && generic.is_value(column(at).into_iter().map(|it| length(it)?.whole()))
            });
            let is_plain = |it: &TemplateArgument| {
                matches!(
                    it,
                    TemplateArgument::Value(..)
                        | TemplateArgument::Type(Type::Whole(..) | Type::Real(_))
                )
            };
            if generic.arguments.iter().any(|it| it != first) {
                generics.push(
                    Some(generic)
                        .filter(|it| !name.is_empty() && it.arguments.iter().all(is_plain))?,
                );
            }
        }
        let has_atomics =
            rows[0].iter().any(|it| matches!(it, Token::Text(text) if text.contains("atomic_")));
        let merged = |at: usize| match rows[0][at] {
            Token::Generics(lifetime) => {
                let lifetime = (!lifetime.is_empty()).then(|| lifetime.to_string());
                let declared = generics.iter().map(|it| it.declaration(has_atomics));
                let all = Vec::from_iter(lifetime.into_iter().chain(declared));
                Some(format!("<{}>", all.join(", ")).into())
            }
            Token::Attribute(first) => {
                let list = |generic: &Generic| {
                    let mut seen = BTreeSet::new();
                    let arguments = generic.arguments.iter().map(Self::argument);
                    Vec::from_iter(arguments.filter(|it| seen.insert(it.clone()))).join(", ")
                };
                let any = |flag: fn(&Attribute) -> bool| {
                    column(at)
                        .into_iter()
                        .any(|it| matches!(it, Token::Attribute(own) if flag(own)))
                };
                let instances = Some(
                    Vec::from_iter(
                        generics.iter().map(|it| format!("{} = [{}]", it.name, list(it))),
                    )
                    .join(", "),
                );
                let (is_fused, is_wrapping) = (any(|it| it.is_fused), any(|it| it.is_wrapping));
                let attribute = Attribute { instances, is_fused, is_wrapping, ..first.clone() };
                Some(Token::Attribute(attribute).into())
            }
            _ => Column { tokens: column(at), generics: &generics }.merged(self, ids),
        };
        let code = (0..rows[0].len())
            .map(merged)
            .collect::<Option<Code>>()
            .filter(|_| !generics.is_empty())?;
        let argument = |generic: &Generic, at: usize| match &generic.arguments[at] {
            TemplateArgument::Value(value, _) => {
                TemplateArgument::Value(*value, generic.value_type().unwrap_or(SIZE))
            }
            ty => ty.clone(),
        };
        Some((
            code,
            (0..ids.len()).map(|at| generics.iter().map(|it| argument(it, at)).collect()).collect(),
        ))
    }

    pub(super) fn merge_instances(&mut self, apart: &HashSet<&str>) {
        let (mut groups, mut known) = (Vec::<Vec<ItemId>>::new(), HashMap::new());
        for &id in &self.order {
            let Item { sort, owner, name, generics, code, .. } = &self.all[id.0];
            // The instances of a kernel become one or stay apart. A function may also differ in its pointers.
            let texts = code
                .tokens()
                .filter_map(|it| if let Token::Text(text) = it { Some(text) } else { None });
            let texts = Vec::from_iter(texts.filter(|_| *sort == ItemKind::Function));
            if !generics.is_empty() && !apart.contains(&*identifier(name)) {
                let group = *known.entry((sort, owner, name, texts)).or_insert(groups.len());
                groups.resize(groups.len().max(group + 1), Vec::new());
                groups[group].push(id);
            }
        }
        for ids in groups {
            let Some((code, arguments)) = self.generic(&ids) else { continue };
            self.merged.extend(
                ids.iter().zip(arguments).map(|(&id, arguments)| (id, (ids[0], arguments))),
            );
            self.order.retain(|id| !ids[1..].contains(id));
            let first = &mut self.all[ids[0].0];
            (first.code, first.suffix) = (code, String::new());
        }
    }

    /// The names of the generic functions in the printed module.
    pub(crate) fn generic_names(&self) -> HashSet<String> {
        self.merged
            .values()
            .filter(|(_, arguments)| !arguments.is_empty())
            .map(|(id, _)| self.name(*id).into())
            .collect()
    }
}
