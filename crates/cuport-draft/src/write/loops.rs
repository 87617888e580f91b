//! Loops.

use super::places::{OFFSET, Place, Space};
use super::statements::{Exit, first_value, has_jump, leaves, statements_of};
use super::value::{Level, Value};
use super::{Binding, Result, Writer};
use crate::syntax::{Id, Kind, Node, Number, Storage};
use crate::types::Type;

/// A `for` that counts up or down by a constant, to a limit that does not change.
pub(super) struct Range<'n> {
    pub(super) counter: Id,
    start: &'n Node,
    comparison: &'n str,
    limit: &'n Node,
    /// The amount of `+=`, or `None` for `++` and `--`.
    step: Option<&'n Node>,
}

fn is_positive_constant(node: &Node) -> bool {
    match &node.bare().kind {
        Kind::Named { .. } => is_positive_constant(&node.bare().children[0]),
        kind => matches!(kind, Kind::Number(Number::Whole(1..))),
    }
}

/// Whether the loop body `node` has a `switch` outside any inner loop. A `switch` may become a
/// labelled block, and Rust requires a label on each `break` or `continue` inside one.
fn has_switch(node: &Node) -> bool {
    node.kind == Kind::Switch
        || (!matches!(node.kind, Kind::For | Kind::Do) && node.children.iter().any(has_switch))
}

impl Writer<'_, '_> {
    /// Whether the expression `node` has the same value before and after the statements in `body`.
    fn is_steady(&mut self, node: &Node, body: &[&Node]) -> bool {
        !node.has_effects()
            && node.all().filter_map(Node::variable).all(|id| {
                let variable = &self.program.variables[&id];
                match (variable.storage, &variable.ty) {
                    (Storage::Local, Type::Pointer(_) | Type::Reference(..))
                    | (Storage::Shared | Storage::Dynamic, _) => false,
                    (Storage::Local, _) => !self.is_changed(id, body),
                    (Storage::Global, _) => {
                        !self.facts.written.contains(&id) && variable.ty.element().is_none()
                    }
                }
            })
    }

    pub(super) fn range_of<'n>(&mut self, node: &'n Node) -> Option<Range<'n>> {
        let [start, condition, step, body] = &node.children[..] else { return None };
        let (counter, start) = match statements_of(start)[..] {
            [Node { kind: Kind::Declare(id), children, .. }] => (*id, children.first()?),
            [assignment] => first_value(assignment)?,
            _ => return None,
        };
        let (Kind::Binary(comparison), [tested, limit]) =
            (&condition.kind, &condition.children[..])
        else {
            return None;
        };
        let (direction, amount) = match &step.kind {
            Kind::Step { operator, .. } => (*operator, None),
            Kind::Assign(operator) => (
                &**operator,
                Some(step.children.get(1).filter(|amount| is_positive_constant(amount))?),
            ),
            _ => return None,
        };
        let is_signed = matches!(tested.ty, Type::Whole(true, _));
        let is_range = match (direction, &**comparison) {
            ("+", "<" | "<=") => true,
            ("-", ">") => amount.is_none(),
            ("-", ">=") => amount.is_none() && is_signed,
            _ => false,
        };
        let counts =
            [tested, &step.children[0]].iter().all(|part| part.variable() == Some(counter));
        let is_own = self.program.variables[&counter].ty == tested.ty
            && matches!(tested.ty, Type::Whole(_, 32..));
        (is_range
            && counts
            && is_own
            && !self.is_changed(counter, &[body])
            && self.is_steady(limit, &[body, step]))
        .then_some(Range { counter, start, comparison, limit, step: amount })
    }

    fn range_head(
        &mut self,
        Range { counter, start, comparison, limit, step }: &Range<'_>,
    ) -> Result {
        let (start, limit) = (self.value(start)?, self.value(limit)?);
        let is_default = start.ty == crate::types::INT;
        let (most, ty) = (
            start.most.and(if comparison.starts_with('<') {
                limit.most.or(Some(i32::MAX as u64).filter(|_| is_default))
            } else {
                None
            }),
            start.ty.clone(),
        );
        // If both ends are untyped, Rust would infer the counter's type from its first use.
        let start = if limit.is_untyped() { start.typed() } else { start };
        let bound = |value: &Value| value.within(Level::Or);
        // These ranges avoid `..=`, which is never unrolled and can be several times slower on a
        // GPU.
        let range = match *comparison {
            "<" => format!("{}..{}", bound(&start), bound(&limit)),
            "<=" => format!("{}..{}", bound(&start), bound(&limit.successor())),
            ">=" => format!("({}..{}).rev()", bound(&limit), bound(&start.successor())),
            _ => format!("({}..{}).rev()", bound(&limit.successor()), bound(&start.successor())),
        };
        let range = match step.map(|step| self.value(step)).transpose()? {
            Some(step) if step.number.is_some() => format!("({range}).step_by({})", step.text),
            Some(step) => format!("({range}).step_by({})", step.spelt_as("usize", &OFFSET).text),
            None => range,
        };
        let name = self.name(*counter, false);
        self.bindings.insert(
            *counter,
            Binding::Place(Place::variable(&name, Space::Plain, &ty, false), most),
        );
        Ok(format!("for {name} in {range}"))
    }

    /// Writes a loop that starts with `head`. In each iteration, `tail` runs after `body`, even if
    /// the body ends with a `continue`.
    fn rounds(&mut self, head: &str, body: &Node, tail: &str) -> String {
        let (outer, round) = (self.label("rounds"), self.label("round"));
        let has_round = !tail.is_empty() && has_jump(body, &Kind::Continue);
        let label = if has_round || has_switch(body) { format!(" {outer}") } else { String::new() };
        let go_on = if has_round { format!("break {round};") } else { format!("continue{label};") };
        self.exits.push(Exit { leave: format!("break{label};"), go_on: Some(go_on) });
        let inside = self.body(body, false);
        self.exits.pop();
        // If the body declares a name that the tail uses, the body gets its own block.
        let names =
            |node: &Node| {
                Vec::from_iter(node.all().filter_map(|part| {
                    if let Kind::Declare(id) = part.kind { Some(id) } else { None }
                }))
            };
        let words = Vec::from_iter(tail.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let hides = names(body).iter().any(|id| words.contains(&&*self.program.variables[id].name));
        let inside = match () {
            () if has_round => format!("{round}: {{{inside}}}\n{tail}"),
            () if leaves(body) => inside,
            () if hides => format!("{{{inside}}}\n{tail}"),
            () => inside + tail,
        };
        let label = if inside.contains(&format!("{outer};")) {
            format!("{outer}: ")
        } else {
            String::new()
        };
        format!("{label}{head} {{{inside}}}")
    }

    pub(super) fn for_loop(&mut self, node: &Node) -> Result {
        let [start, condition, step, body] = [0, 1, 2, 3].map(|index| &node.children[index]);
        // A counter that is declared outside the loop keeps its last value afterwards, which a Rust
        // `for` would lose. So only a counter that belongs to the loop can become a range.
        let is_own = |id: Id| {
            start.kind == Kind::Declarations
                || (self.postponed.contains(&id) && !self.bindings.contains_key(&id))
        };
        let is_own = Vec::from_iter(
            start
                .all()
                .filter_map(|part| {
                    if let Kind::Declare(id) = part.kind { Some(id) } else { part.variable() }
                })
                .filter(|&id| is_own(id)),
        );
        if let Some(range) = self.range_of(node).filter(|range| is_own.contains(&range.counter)) {
            let head = self.range_head(&range)?;
            let text = self.rounds(&head, body, "");
            self.bindings.remove(&range.counter);
            return Ok(text);
        }
        let (mut first, starts) = (String::new(), statements_of(start));
        for (index, part) in starts.iter().enumerate() {
            first += &match part.kind {
                Kind::Declare(id) => self.declare(
                    id,
                    part.children.first(),
                    &[&starts[index + 1..], &[condition, step, body]].concat(),
                )?,
                _ => self.effect(part)?,
            };
        }
        let head = match (!condition.is_empty()).then(|| self.condition(condition)) {
            Some(condition) if condition.text != "true" => format!("while {}", condition.text),
            _ => "loop".into(),
        };
        let tail = if step.is_empty() { String::new() } else { self.effect(step)? };
        let text = first + "\n" + &self.rounds(&head, body, &tail);
        // The loop's variable is declared before the `while`, where it may shadow a variable that
        // is used after the loop. If so, both go into a block.
        let hides = |id: &Id| {
            let name = &self.program.variables[id].name;
            self.function.body.all().filter_map(Node::variable).any(|other| {
                other != *id
                    && self.program.variables[&other].name == *name
                    && (self.bindings.contains_key(&other) || self.postponed.contains(&other))
            })
        };
        let needs_scope = start.kind == Kind::Declarations && is_own.iter().any(hides);
        starts.iter().for_each(|part| {
            if let Kind::Declare(id) = part.kind {
                self.bindings.remove(&id);
            }
        });
        Ok(if needs_scope { format!("{{{text}}}") } else { text.trim_start().into() })
    }

    pub(super) fn do_loop(&mut self, node: &Node) -> Result {
        let (body, condition) = (&node.children[0], self.condition(&node.children[1]));
        if condition.text == "false"
            && !has_jump(body, &Kind::Break)
            && !has_jump(body, &Kind::Continue)
        {
            return Ok(format!("{{{}}}", self.body(body, false)));
        }
        let tail = if condition.text == "true" {
            String::new()
        } else {
            format!("if {} {{ break; }}", condition.prefixed("!").text)
        };
        Ok(self.rounds("loop", body, &tail))
    }
}
