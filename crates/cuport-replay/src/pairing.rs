//! Finds, for each parameter of a port, the original's argument that it stands for.

use cuport_data::{Argument, ArgumentForm, Element, Holder, Number, Signature};

use crate::{Parameter, Passing};

/// What a parameter of the port receives. Each variant holds the index of one of the original's
/// arguments.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Bound {
    /// The argument itself.
    Argument(usize),
    /// The sampler of the argument, which is a texture.
    Sampler(usize),
    /// The offset of the pointer argument in its allocation, counted in elements of the given size.
    Offset(usize, u64),
    /// The whole allocation that the pointer argument points into.
    Whole(usize),
    /// All that the arguments lead to. It has no index.
    Heap,
}

impl Bound {
    /// The index of the original's argument.
    pub fn index(self) -> Option<usize> {
        match self {
            Self::Argument(index)
            | Self::Sampler(index)
            | Self::Offset(index, _)
            | Self::Whole(index) => Some(index),
            Self::Heap => None,
        }
    }
}

/// A name without underscores and in lower case, so that `numItems` matches `num_items`.
fn plain(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

/// Whether `argument` can be passed as `parameter`. `is_named` says that their names match, and
/// only then may an integer be converted to a float or the other way round.
fn fits(parameter: &Parameter, argument: &Argument, is_named: bool) -> bool {
    let is_variable = matches!(argument.holder, Holder::Variable(_));
    let is_float = |number: Number| matches!(number, Number::Float(_));
    match (parameter.passing, argument.form, &argument.element, parameter.number()) {
        (_, form, ..) if parameter.is_pointer() => form == ArgumentForm::Pointer || is_variable,
        (Passing::Value, ArgumentForm::Value, Element::Number(own), Some(number)) => {
            is_named || is_float(*own) == is_float(number)
        }
        (Passing::Value, ArgumentForm::Value, element, _) => element.size() == parameter.size,
        (Passing::Value, ArgumentForm::Array(length), element, _) => {
            element.size() * length == parameter.size
        }
        (Passing::Value, ..) => false,
        (_, form, ..) => {
            is_variable
                || matches!(
                    form,
                    ArgumentForm::Pointer | ArgumentForm::Texture | ArgumentForm::Surface
                )
        }
    }
}

fn is_sampled(argument: &Argument) -> bool {
    matches!(argument.form, ArgumentForm::Texture | ArgumentForm::Surface)
}

/// Pairs the port's parameters with the original's arguments, first by name and then in order. The
/// port may omit an argument, such as a length that its slice already has.
pub fn pair(parameters: &[Parameter], signature: &Signature) -> Result<Vec<Bound>, String> {
    let arguments = &signature.arguments;
    let named = |name: &str| {
        let exact = arguments.iter().position(|argument| argument.name == name);
        exact.or_else(|| arguments.iter().position(|argument| plain(&argument.name) == plain(name)))
    };
    let by_name =
        |parameter: &Parameter| match parameter.name.strip_suffix("_sampler").and_then(named) {
            _ if parameter.passing == Passing::Heap => Some(Bound::Heap),
            Some(index) if is_sampled(&arguments[index]) => Some(Bound::Sampler(index)),
            _ => named(&parameter.name)
                .filter(|&index| fits(parameter, &arguments[index], true))
                .map(Bound::Argument),
        };
    let mut bound = Vec::from_iter(parameters.iter().map(by_name));
    for (at, Parameter { name, .. }) in parameters.iter().enumerate() {
        let slice = parameters.iter().position(|slice| {
            matches!(slice.passing, Passing::Slice(_))
                && name.strip_suffix("_at") == Some(&slice.name)
        });
        if let (None, Some(slice)) = (bound[at], slice)
            && let Some(Bound::Argument(index)) = bound[slice]
        {
            (bound[slice], bound[at]) =
                (Some(Bound::Whole(index)), Some(Bound::Offset(index, parameters[slice].size)));
        }
    }
    for (at, parameter) in parameters.iter().enumerate() {
        let is_sampler = parameter.ty.ends_with("Sampler");
        let make = if is_sampler { Bound::Sampler } else { Bound::Argument };
        let serves = |&index: &usize| {
            let argument = &arguments[index];
            !bound.contains(&Some(make(index)))
                && !bound.contains(&Some(Bound::Whole(index)))
                && if is_sampler { is_sampled(argument) } else { fits(parameter, argument, false) }
        };
        bound[at] = bound[at].or_else(|| (0..arguments.len()).find(serves).map(make));
    }
    let names = Vec::from_iter(arguments.iter().map(|argument| &*argument.name)).join(", ");
    let found = bound.into_iter().zip(parameters).map(|(bound, Parameter { name, .. })| {
        bound.ok_or_else(|| format!("the port's `{name}` fits none of the original's arguments ({names}); give it the name and the form of one"))
    });
    found.collect()
}
