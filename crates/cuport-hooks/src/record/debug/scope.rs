//! The type of an expression, in the scope of a call.

use cuport_source::{Entry, gimli};

use super::types::{self, is_pointer};
use super::{Frame, Guess};
use crate::record::source::{Operand, Step};

/// The classes whose first template argument is what they hold.
const CONTAINERS: [&str; 7] = [
    "vector<",
    "host_vector<",
    "device_vector<",
    "array<",
    "valarray<",
    "unique_ptr<",
    "shared_ptr<",
];

/// The type of an expression: a type entry, and the number of pointer or array levels that are wrapped
/// around it.
struct Value<'a>(Entry<'a>, u32);

pub(super) fn global<'a>(function: &Entry<'a>, name: &str) -> Option<Entry<'a>> {
    fn within<'a>(space: &Entry<'a>, name: &str) -> Option<Entry<'a>> {
        let children = space.tagged(&[gimli::DW_TAG_variable, gimli::DW_TAG_namespace]);
        let own = children
            .iter()
            .find(|child| child.tag() == gimli::DW_TAG_variable && child.has_name(name));
        own.cloned().or_else(|| children.iter().find_map(|child| within(child, name)))
    }
    within(&function.root()?, name)
}

fn member<'a>(class: &Entry<'a>, name: &str) -> Option<Entry<'a>> {
    if is_pointer(class) {
        return member(&class.of_type()?, name);
    }
    types::members(class).into_iter().find_map(|(_, found)| match found.name() {
        Some(own) => (own == name).then_some(found),
        None => member(&found.of_type()?, name),
    })
}

impl<'a> Value<'a> {
    fn of(variable: &Entry<'a>) -> Option<Self> {
        let found = variable.of_type()?;
        let is_reference = is_pointer(&found) && found.tag() != gimli::DW_TAG_pointer_type;
        Some(Self(if is_reference { found.of_type()? } else { found }, 0))
    }

    /// The type that this pointer points to, or that this array or container holds.
    fn element(self) -> Option<Self> {
        let Self(found, around) = self;
        let is_container = || {
            found.name().is_some_and(|name| CONTAINERS.iter().any(|start| name.starts_with(start)))
        };
        match found.tag() {
            _ if around > 0 => Some(Self(found, around - 1)),
            gimli::DW_TAG_pointer_type => Some(Self(found.of_type()?, 0)),
            gimli::DW_TAG_array_type => {
                let dimensions = found.tagged(&[gimli::DW_TAG_subrange_type]).len() as u32;
                Some(Self(found.of_type()?, dimensions.saturating_sub(1)))
            }
            _ if is_container() => Some(Self(
                found.tagged(&[gimli::DW_TAG_template_type_parameter]).first()?.of_type()?,
                0,
            )),
            _ => None,
        }
    }
}

impl<'a> Frame<'a> {
    /// The declaration that `name` refers to here: the last one up to this line in an enclosing block,
    /// or else a member of `this`, or else a global.
    fn variable(&self, name: &str) -> Option<Entry<'a>> {
        let function = self.function.as_ref()?;
        let local = |name: &str| {
            // An optimised or inlined copy of a function may lack the variables that were optimised
            // away, so the original's entry is searched too.
            let (mut scopes, mut found) = (Vec::from_iter(function.original()), Vec::new());
            scopes.push(function.clone());
            while let Some(child) = scopes.pop().map(|scope| scope.children()) {
                for child in child {
                    match child.tag() {
                        gimli::DW_TAG_lexical_block if !child.excludes(self.address) => {
                            scopes.push(child)
                        }
                        gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter
                            if child.has_name(name) =>
                        {
                            found.push(child)
                        }
                        _ => {}
                    }
                }
            }
            let line = |variable: &Entry<'_>| variable.number(gimli::DW_AT_decl_line).unwrap_or(0);
            found
                .into_iter()
                .filter(|variable| line(variable) <= self.place.line.into())
                .max_by_key(line)
        };
        local(name)
            .or_else(|| member(&local("this")?.of_type()?, name))
            .or_else(|| global(function, name))
    }

    /// The type that is reached by dereferencing an argument `depth` times: once for a copy's pointer,
    /// and twice for the out-parameter of an allocation.
    pub(crate) fn target(&self, operand: &Operand, depth: i32) -> Option<Guess> {
        let mut value = Value::of(&self.variable(&operand.name)?)?;
        for step in &operand.steps {
            value = match step {
                Step::Member(name) => Value::of(&member(&value.0, name)?)?,
                Step::Element => value.element()?,
                Step::Start if value.1 > 0 => value,
                Step::Start => {
                    value.element().map(|Value(held, around)| Value(held, around + 1))?
                }
            };
        }
        // A container that is passed whole to a helper stands for its elements.
        let Value(target, _) =
            (operand.addresses..depth).try_fold(value, |value, _| value.element())?;
        let is_alone = operand.addresses >= depth
            && !matches!(operand.steps.last(), Some(Step::Element | Step::Start));
        let most_bytes =
            types::element(&target).map(|whole| whole.size()).filter(|&size| is_alone && size > 0);
        Some(Guess { most_bytes, ..types::guess(&target, Some(operand.variable().into()))? })
    }

    /// For a frame in a library such as Thrust, the element type that it copies: the type that its
    /// first two pointer parameters point to, if they agree.
    pub(crate) fn copied(&self) -> Option<Guess> {
        let pointers = self
            .function
            .as_ref()?
            .parameters()
            .into_iter()
            .filter_map(|parameter| parameter.of_type());
        let mut targets = pointers
            .filter(|found| found.tag() == gimli::DW_TAG_pointer_type)
            .map(|pointer| types::guess(&pointer.of_type()?, None));
        let (to, from) = (targets.next()??, targets.next()??);
        (to.element == from.element).then_some(to)
    }
}
