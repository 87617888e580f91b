//! Blocks, branches and `switch`.

use std::path::Path;

use super::value::{Level, Value};
use super::{Result, Writer, comments};
use crate::Gap;
use crate::syntax::{Id, Kind, Node, Position, Storage};
use crate::types::Type;

/// A loop or a `switch` that is being written.
pub(super) struct Exit {
    /// The Rust statement for a `break`. `go_on` is the one for a `continue`, and is `None` in a
    /// `switch`.
    pub(super) leave: String,
    pub(super) go_on: Option<String>,
}

/// Whether `node` has a `jump` (`break` or `continue`) that belongs to the loop or `switch` around
/// `node`.
pub(super) fn has_jump(node: &Node, jump: &Kind) -> bool {
    let is_own_target = matches!(node.kind, Kind::For | Kind::Do)
        || (node.kind == Kind::Switch && *jump == Kind::Break);
    node.kind == *jump
        || (!is_own_target && node.children.iter().any(|child| has_jump(child, jump)))
}

/// Whether `node` always ends in a `return`, a `break` or a `continue`.
pub(super) fn leaves(node: &Node) -> bool {
    match node.kind {
        Kind::Return | Kind::Break | Kind::Continue => true,
        Kind::Block => node.children.iter().any(leaves),
        Kind::If => node.children.len() == 3 && node.children[1..].iter().all(leaves),
        _ => false,
    }
}

/// The statements of a block. A declaration of several variables gives one statement for each.
pub(super) fn statements_of(node: &Node) -> Vec<&Node> {
    let all =
        if node.kind == Kind::Block { &node.children[..] } else { std::slice::from_ref(node) };
    let parts = all.iter().flat_map(|one| {
        if one.kind == Kind::Declarations { &one.children[..] } else { std::slice::from_ref(one) }
    });
    parts.filter(|part| !part.is_empty()).collect()
}

/// The variable and the value, if `node` is a plain assignment that does not read the variable.
pub(super) fn first_value(node: &Node) -> Option<(Id, &Node)> {
    let (Kind::Assign(operator), [target, value]) = (&node.kind, &node.children[..]) else {
        return None;
    };
    target.variable().filter(|&id| operator.is_empty() && !value.mentions(id)).map(|id| (id, value))
}

impl Writer<'_, '_> {
    /// Records a gap at `at`. Returns its `todo!`, below a comment with the reason and the original
    /// line.
    pub(super) fn gap(&mut self, at: &Position, reason: &str) -> String {
        let name = Path::new(&*at.file).file_name().unwrap_or_default().display();
        let (place, line) = (format!("{name}:{}", at.line), comments::line_at(self.program, at));
        let text = format!(
            "\n// Not drafted: {reason}.\n// {place}: {line}\ntodo!({:?});",
            place.replace(['{', '}'], "")
        );
        self.gaps.insert(Gap { place, reason: reason.into() });
        text
    }

    /// Translates a condition. If that fails, only the condition becomes a gap, and the branches or
    /// the loop body are still drafted.
    pub(super) fn condition(&mut self, node: &Node) -> Value {
        self.value(node).unwrap_or_else(|reason| {
            let gap = self.gap(&node.extent[0], &reason);
            Value::new(format!("{{{}\n}}", gap.trim_end_matches(';')), Level::Block, &Type::Bool)
        })
    }

    /// Whether the declaration of `id`, which has no initial value, can move to the statements of
    /// `scope` that first assign to it.
    fn is_set_later(&mut self, id: Id, scope: &[&Node]) -> bool {
        let mut users = scope.iter().filter(|node| node.mentions(id));
        let Some(first) = users.clone().next() else { return false };
        first_value(first).is_some_and(|(set, _)| set == id)
            || users.all(|node| self.is_set_inside(id, node))
    }

    /// Whether each use of the variable in `node` comes after a statement there that can declare it.
    fn is_set_inside(&mut self, id: Id, node: &Node) -> bool {
        let (heads, bodies) = match node.kind {
            Kind::For if self.range_of(node).is_some_and(|range| range.counter == id) => {
                return true;
            }
            Kind::Block => return self.is_set_later(id, &statements_of(node)),
            Kind::If => node.children.split_at(1),
            Kind::For => node.children.split_at(3),
            _ => return false,
        };
        heads.iter().all(|head| !head.mentions(id))
            && bodies
                .iter()
                .filter(|body| body.mentions(id))
                .all(|body| self.is_set_later(id, &statements_of(body)))
    }

    /// Translates a list of statements, with the comments among them. `extent` is that of the
    /// enclosing block.
    pub(super) fn sequence(
        &mut self,
        all: &[&Node],
        extent: Option<&[Position; 2]>,
        is_last: bool,
    ) -> String {
        let (mut text, mut end, taken) =
            (String::new(), extent.map(|[start, _]| start), self.taken.clone());
        let mut declared = Vec::new();
        for (index, node) in all.iter().enumerate() {
            let scope = &all[index + 1..];
            let written = match (&node.kind, first_value(node)) {
                (&Kind::Declare(id), _) => {
                    let variable = &self.program.variables[&id];
                    let is_simple = variable.storage == Storage::Local
                        && !matches!(variable.ty, Type::Array(..));
                    self.bindings.remove(&id);
                    if node.children.is_empty() && is_simple && self.is_set_later(id, scope) {
                        self.postponed.insert(id);
                        Ok(String::new())
                    } else {
                        self.declare(id, node.children.first(), scope)
                    }
                }
                (_, Some((id, value)))
                    if self.postponed.contains(&id) && !self.bindings.contains_key(&id) =>
                {
                    declared.push(id);
                    self.declare(id, Some(value), scope)
                }
                _ => self.statement(node, is_last && scope.is_empty()),
            };
            let written = written.unwrap_or_else(|reason| {
                let gap = self.gap(&node.extent[0], &reason);
                let unbound = match (&node.kind, first_value(node)) {
                    (&Kind::Declare(id), _) => Some(id),
                    (_, first) => first
                        .map(|(id, _)| id)
                        .filter(|id| declared.contains(id) && !self.bindings.contains_key(id)),
                };
                let start = unbound.and_then(|id| self.declare_undone(id).ok()).unwrap_or_default();
                gap.replace("\ntodo!", &format!("\n{start}todo!"))
            });
            let between = end
                .map_or("\n".into(), |end| comments::between(self.program, end, &node.extent[0]));
            if !written.is_empty() || between.contains("//") {
                text += &(between + &written);
            }
            end = Some(&node.extent[1]);
            if leaves(node) {
                break;
            }
        }
        declared.iter().for_each(|id| _ = self.bindings.remove(id));
        self.taken.retain(|name| {
            taken.contains(name)
                || self.preamble.iter().any(|line| line.starts_with(&format!("let {name} ")))
        });
        let last =
            end.zip(extent).filter(|_| all.last().is_none_or(|last| Some(&last.extent[1]) == end));
        text + &last
            .map_or("\n".into(), |(end, [_, close])| comments::between(self.program, end, close))
    }

    /// Translates a block or a single statement, without the braces around it.
    pub(super) fn body(&mut self, node: &Node, is_last: bool) -> String {
        self.sequence(
            &statements_of(node),
            (node.kind == Kind::Block).then_some(&node.extent),
            is_last,
        )
    }

    /// Translates one statement. `is_last` says that the function ends after it, so that a `return`
    /// can become the function's final expression.
    pub(super) fn statement(&mut self, node: &Node, is_last: bool) -> Result {
        let children = &node.children;
        Ok(match node.kind {
            Kind::Block => format!("{{{}}}", self.body(node, is_last)),
            Kind::If => {
                let condition = self.condition(&children[0]).text;
                // Unless all its branches return, an `if` cannot be the function's final
                // expression.
                let is_last = is_last && (self.function.result == Type::Void || leaves(node));
                let first = format!("if {condition} {{{}}}", self.body(&children[1], is_last));
                match children.get(2).filter(|other| !other.is_empty()) {
                    Some(other)
                        if other.kind == Kind::If
                            && let Ok(chained) = self.statement(other, is_last) =>
                    {
                        format!("{first} else {chained}")
                    }
                    Some(other) => format!("{first} else {{{}}}", self.body(other, is_last)),
                    None => first,
                }
            }
            Kind::For => self.for_loop(node)?,
            Kind::Do => self.do_loop(node)?,
            Kind::Switch => self.switch(node)?,
            Kind::Break => self.exits.last().ok_or("a `break` outside a loop")?.leave.clone(),
            Kind::Continue => self
                .exits
                .iter()
                .rev()
                .find_map(|exit| exit.go_on.clone())
                .ok_or("a `continue` outside a loop")?,
            Kind::Return => {
                let value = match children.first() {
                    Some(value)
                        if self.function.result != Type::Void && !self.returns_its_object() =>
                    {
                        self.value(value)?.text
                    }
                    Some(call) if call.has_effects() => {
                        return Ok(self.effect(call)? + if is_last { "" } else { "return;" });
                    }
                    _ => self.made_object(),
                };
                if is_last { value } else { format!("return {value};") }
            }
            Kind::Case => return Err("a `case` inside another statement".into()),
            _ => self.effect(node)?,
        })
    }

    /// A label for the next loop or block, which differs from those around it.
    pub(super) fn label(&self, word: &str) -> String {
        if self.exits.is_empty() {
            format!("'{word}")
        } else {
            format!("'{word}_{}", self.exits.len() + 1)
        }
    }

    /// Translates a `switch` to a `match`. A case that falls through gets a copy of the statements
    /// after it.
    fn switch(&mut self, node: &Node) -> Result {
        let (value, mut statements) = (self.value(&node.children[0])?, Vec::new());
        let mut arms = Vec::<(Vec<Option<&Node>>, usize)>::new();
        for mut statement in statements_of(&node.children[1]) {
            while statement.kind == Kind::Case {
                let (label, inner) = (
                    statement
                        .children
                        .get(..statement.children.len() - 1)
                        .and_then(<[Node]>::first),
                    statement.children.last(),
                );
                match arms.last_mut().filter(|(_, start)| *start == statements.len()) {
                    Some((labels, _)) => labels.push(label),
                    None => arms.push((vec![label], statements.len())),
                }
                statement = inner.ok_or("an empty `case`")?;
            }
            // In `case 1: { ...; break; }` the `break` is inside the braces, so such a block is
            // flattened.
            let ends_inside = statement.kind == Kind::Block
                && statement.children.last().is_some_and(|last| last.kind == Kind::Break);
            statements.extend(if ends_inside || statement.is_empty() {
                statements_of(statement)
            } else {
                vec![statement]
            });
        }
        let reached = |start: usize| {
            let end = statements[start..]
                .iter()
                .position(|one| leaves(one))
                .map_or(statements.len(), |last| start + last + 1);
            let all = &statements[start..end];
            if all.last().is_some_and(|last| last.kind == Kind::Break) {
                &all[..all.len() - 1]
            } else {
                all
            }
        };
        let is_left_early = arms
            .iter()
            .any(|(_, start)| reached(*start).iter().any(|one| has_jump(one, &Kind::Break)));
        let label = self.label("switch");
        let (mut text, mut default) = (String::new(), "_ => {}\n".to_owned());
        for (labels, start) in &arms {
            let patterns = labels
                .iter()
                .flatten()
                .map(|label| self.value(label))
                .collect::<Result<Vec<_>>>()?;
            let is_pattern = |pattern: &Value| {
                pattern.number.is_some() || self.module.items.is_constant(&pattern.text)
            };
            let head = match patterns.iter().all(is_pattern) {
                true => Vec::from_iter(patterns.iter().map(|pattern| &*pattern.text)).join(" | "),
                false => format!(
                    "other if [{}].contains(&other)",
                    Vec::from_iter(patterns.iter().map(|pattern| &*pattern.text)).join(", ")
                ),
            };
            self.exits.push(Exit { leave: format!("break {label};"), go_on: None });
            let body = self.sequence(reached(*start), None, false);
            self.exits.pop();
            match labels.iter().any(Option::is_none) {
                true => default = format!("_ => {{{body}}}\n"),
                false => text += &format!("{head} => {{{body}}}\n"),
            }
        }
        let text = format!("match {} {{\n{text}{default}}}", value.text);
        Ok(if is_left_early { format!("{label}: {{ {text} }}") } else { text })
    }
}
