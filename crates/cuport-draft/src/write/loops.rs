//! Loops, and the blocks that jumps leave or repeat.

use super::assignments::is_one;
use super::places::{Form, Place};
use super::statements::label;
use super::{Result, Writer};
use crate::pointers::Memory;
use crate::rust::{Code, Level, Value, code, template};
use crate::tree::{Node, Number, Op, Type, VariableId};

/// The most copies of a body that `#pragma unroll` gives, counting those of the loops around it.
const MOST_COPIES: u64 = 128;

/// A loop that is being written.
#[derive(Default)]
pub(super) struct Loop<'a> {
    /// The whole statement, once its body is being written.
    pub(super) node: Option<&'a Node>,
    /// The variables that are declared before it, with their values.
    pub(super) lookups: Vec<(String, Code)>,
    /// Whether its body is a block that `continue` leaves, because a step or a test has to follow.
    has_tail: bool,
    /// How many labelled blocks lie between it and the code that is being written.
    blocks: usize,
    is_named: bool,
    copies: u64,
}

/// A `for` that counts up or down by a constant, to a limit that does not change.
struct Range<'n> {
    counter: VariableId,
    start: &'n Node,
    comparison: &'static str,
    limit: &'n Node,
    step: &'n Node,
}

impl Range<'_> {
    fn passes(&self) -> Option<u64> {
        let [start, limit, step] = [self.start, self.limit, self.step].map(Node::fixed);
        let distance = (limit? - start?) * if self.comparison.starts_with('<') { 1 } else { -1 }
            + i128::from(self.comparison.ends_with('='));
        Some(u64::try_from(distance).ok()?.div_ceil(step? as u64))
    }
}

impl<'a> Writer<'_, 'a> {
    fn changes(&self, body: &Node, variable: VariableId) -> bool {
        body.all().any(|it| {
            matches!(it.kind, Op::Assign(..))
                && it.children[0].outermost().variable() == Some(variable)
        })
    }

    /// Whether `node` has the same value before and after `body`.
    pub(super) fn is_steady(&self, node: &Node, body: &Node) -> bool {
        node.all().all(|it| match it.kind {
            Op::Variable(id) if self.is_private(it) => !self.changes(body, id),
            Op::Variable(id) if self.program.is_host && !it.ty.is_array() => {
                let is_own = self.analysis.regions.memory(self.instance.place(it)[0]) == Memory::Own;
                let may_change = |part: &Node| match part.kind {
                    Op::Assign(..) | Op::AddressOf | Op::Decay => part.children[0].root().map_or(!is_own && self.program[id].is_addressed, |root| root == id),
                    _ => !is_own && (part.is_effect() && self.program[id].is_addressed || matches!(part.kind, Op::Call(callee) if self.program[callee].has_effects)),
                };
                !body.all().any(may_change)
            }
            Op::Library(_) => false,
            Op::Variable(_) | Op::Deref => {
                self.analysis.regions.memory(self.instance.place(it)[0]) == Memory::Plain
            }
            _ => !it.is_effect() && !matches!(it.kind, Op::Call(_)),
        })
    }

    fn range_of(&self, node: &'a Node) -> Option<Range<'a>> {
        let [start, condition, step, body] = &node.children[..] else { return None };
        let ([Node { kind: Op::Declare(counter), children: start, .. }], [step]) =
            (&start.children[..], &step.children[..])
        else {
            return None;
        };
        let (Op::Binary(comparison), [tested, limit], Op::Assign(direction, _)) =
            (&condition.kind, &condition.children[..], &step.kind)
        else {
            return None;
        };
        let (amount, is_signed) = (&step.children[1], matches!(tested.ty, Type::Whole(true, _)));
        let is_range = match (*direction, *comparison) {
            ("+", "<" | "<=") => {
                amount.number().and_then(Number::whole).is_some_and(|it| it > 0)
                    && amount.ty == tested.ty
            }
            ("-", ">") => {
                is_one(amount)
                    && limit.fixed().is_some_and(|it| Number::Whole(it + 1).fits(&tested.ty))
            }
            ("-", ">=") => is_one(amount) && is_signed,
            _ => false,
        };
        let counts = [tested, &step.children[0]]
            .iter()
            .all(|it| it.variable() == Some(*counter) && self.is_private(it));
        let is_steady = || {
            !self.changes(body, *counter)
                && self.is_steady(limit, body)
                && self.is_steady(limit, step)
        };
        let range =
            Range { counter: *counter, start: start.first()?, comparison, limit, step: amount };
        (is_range && counts && matches!(tested.ty, Type::Whole(_, 32..)) && is_steady())
            .then_some(range)
    }

    /// The end of a range that includes `last`. One without `=` is much faster on a GPU, but needs a value
    /// that is one more.
    fn end_after(&mut self, last: &'a Node) -> Result {
        let is_safe = |whole: i128| Number::Whole(whole + 1).fits(&last.ty);
        Ok(match (&last.kind, last.fixed().filter(|&it| is_safe(it))) {
            (Op::Binary("-"), _)
                if is_one(&last.children[1]) && matches!(last.ty, Type::Whole(true, _)) =>
            {
                code!["..", self.value(&last.children[0])?.within(Level::Or)]
            }
            (_, Some(whole)) if !last.all().any(|it| matches!(it.kind, Op::Constant(_))) => {
                code!["..", Value::whole(whole + 1, &last.ty)]
            }
            (_, Some(_)) => code!["..", self.value(last)?.binary("+", Value::whole(1, &last.ty))],
            _ => code!["..=", self.value(last)?.within(Level::Or)],
        })
    }

    fn range_head(
        &mut self,
        Range { counter, start, comparison, limit, step }: &Range<'a>,
        is_rolled: bool,
    ) -> Result {
        let ty = &start.ty;
        let [low, high] =
            if comparison.starts_with('<') { [*start, *limit] } else { [*limit, *start] };
        let low = self.value(low)?;
        let low = match (low.number().and_then(Number::whole), *comparison) {
            (Some(whole), ">") => Value::whole(whole + 1, ty),
            (None, ">") => low.binary("+", Value::whole(1, ty)),
            _ => low,
        };
        // If both ends are untyped, Rust would infer the counter's type from its first use.
        let low = if self.value(high)?.is_untyped()
            || high.kind == Op::Binary("-") && high.number().is_some()
        {
            low.typed()
        } else {
            low
        }
        .within(Level::Or);
        let range = match *comparison {
            "<" => code![low, "..", self.value(high)?.within(Level::Or)],
            _ => code![low, self.end_after(high)?],
        };
        let range = match *comparison {
            ">" | ">=" => code!["(", range, ").rev()"],
            _ if !is_one(step) || step.fixed().is_none() => {
                template!("($).step_by($)", range, self.value(step)?.sized("usize"))
            }
            "<" if is_rolled => code!["rolled(", range, ")"],
            _ => range,
        };
        let name = self.name(*counter, &self.program[*counter].name);
        self.bindings.insert(*counter, Place::new(&name, Form::Direct, Memory::Own, ty));
        Ok(code!["for ", name, " in ", range])
    }

    pub(super) fn jump(&mut self, kind: &Op) -> Code {
        let depth = self.loops.len();
        let Some(own) = self.loops.last_mut() else { return Code::default() };
        let word = match kind {
            Op::Continue if own.has_tail => return format!("break 'pass_{depth};").into(),
            Op::Continue => "continue",
            _ => "break",
        };
        // Inside a labelled block, Rust wants a label on each jump.
        let is_named = own.blocks > 0 || own.has_tail;
        own.is_named |= is_named;
        code![word, is_named.then(|| format!(" 'loop_{depth}")), ";"]
    }

    pub(super) fn labelled(&mut self, node: &'a Node) -> Code {
        self.loops.last_mut().into_iter().for_each(|it| it.blocks += 1);
        let body = self.statements(&node.children[0].children, false);
        let leaves = node.children[0].leaves();
        self.loops.last_mut().into_iter().for_each(|it| it.blocks -= 1);
        match &node.kind {
            Op::Repeatable(own) => {
                let (start, own) = (self.found_anew(self.needs_warp(node)), label(own, "_again"));
                template!(
                    "$: loop {$\n$$\n}",
                    &own,
                    start,
                    body,
                    (!leaves).then(|| format!("\nbreak {own};"))
                )
            }
            Op::Leavable(own) => code![label(own, ""), ": {\n", body, "\n}"],
            _ => body,
        }
    }

    /// A loop that starts with `head`. `tail` writes what follows the body in each pass.
    fn passes(
        &mut self,
        head: Code,
        [node, body]: [&'a Node; 2],
        copies: u64,
        tail: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let (continues, depth) = (body.has_own(&Op::Continue), self.loops.len() + 1);
        self.loops.push(Loop::default());
        let tail = tail(self);
        let has_tail = continues && tail.as_ref().is_ok_and(|it| !it.is_empty());
        self.loops[depth - 1] = Loop { node: Some(node), has_tail, copies, ..Loop::default() };
        let mut inside = self.statements(&body.children, false);
        let Loop { is_named, lookups, .. } = self.loops.pop().unwrap_or_default();
        let lookups =
            lookups.into_iter().map(|(name, value)| template!("let $ = $;\n", name, value));
        // The lanes that `continue` join the others again, but those that leave the loop do not.
        if continues && self.needs_warp(body) {
            let leaves = body.has_own(&Op::Break)
                || body
                    .all()
                    .any(|it| matches!(it.kind, Op::Return | Op::Leave(_) | Op::Repeat(_)));
            inside = code![self.found_anew(leaves), self.with_own_warp(inside)];
        }
        let inside =
            if has_tail { code![format!("'pass_{depth}: {{\n"), inside, "\n}"] } else { inside };
        self.needs_attribute |= copies > 1;
        let attribute = (copies > 1).then(|| format!("#[unroll({copies})]\n"));
        Ok(template!(
            "$$$$ {\n$\n$\n}",
            Code::from_iter(lookups),
            attribute,
            is_named.then(|| format!("'loop_{depth}: ")),
            head,
            inside,
            tail?
        ))
    }

    /// Whether all threads count alike in this `for`. If so, its counter is noted as uniform.
    fn counts_uniformly(&mut self, node: &'a Node) -> bool {
        let [start, condition, step, body] = [0, 1, 2, 3].map(|index| &node.children[index]);
        let ([Node { kind: Op::Declare(counter), children: first, .. }], [step]) =
            (&start.children[..], &step.children[..])
        else {
            return false;
        };
        let is_stepped = matches!(step.kind, Op::Assign(..))
            && step.children[0].variable() == Some(*counter)
            && self.is_private(&step.children[0]);
        self.uniform.insert(*counter);
        let is_uniform = is_stepped
            && !first.is_empty()
            && !self.changes(body, *counter)
            && [&first[0], condition, &step.children[1]].into_iter().all(|it| self.is_uniform(it));
        is_uniform || !self.uniform.remove(counter)
    }

    pub(super) fn for_loop(&mut self, node: &'a Node) -> Result {
        let [start, condition, step, body] = [0, 1, 2, 3].map(|index| &node.children[index]);
        let in_step = self.needs_warp(node);
        let unroll = if let Op::For(unroll) = node.kind { unroll } else { None };
        let range = self.range_of(node);
        let mut is_uniform =
            range.as_ref().is_some_and(|it| self.is_uniform(it.start) && self.is_uniform(it.limit));
        let copies = match unroll {
            Some(0) => range.as_ref().and_then(Range::passes).unwrap_or(1),
            count => count.unwrap_or(1),
        };
        let around = self.loops.iter().map(|it| it.copies.max(1)).product::<u64>();
        let copies = if copies.saturating_mul(around) <= MOST_COPIES && !is_one(condition) {
            copies
        } else {
            1
        };
        let code = match range.filter(|_| is_uniform || !in_step) {
            Some(range) => {
                self.uniform.extend(is_uniform.then_some(range.counter));
                let head = self.range_head(&range, unroll == Some(1))?;
                self.passes(head, [node, body], copies, |_| Ok(Code::default()))?
            }
            None => {
                let first = self.statements(&start.children, false);
                is_uniform = self.counts_uniformly(node);
                let head = if is_one(condition) {
                    "loop".into()
                } else {
                    code![
                        "while ",
                        self.condition(condition, in_step && !self.is_uniform(condition))?
                    ]
                };
                let line = (!first.is_empty()).then_some("\n");
                code![
                    first,
                    line,
                    self.passes(head, [node, body], copies, |it| Ok(
                        it.statements(&step.children, false)
                    ))?
                ]
            }
        };
        let is_narrowed = in_step
            && (!is_uniform || body.all().any(|it| it.kind == Op::If && self.loses_lanes(it)));
        Ok(if is_narrowed { self.with_own_warp(code) } else { code })
    }

    pub(super) fn do_loop(&mut self, node: &'a Node) -> Result {
        let [body, condition] = [&node.children[0], &node.children[1]];
        let in_step = self.needs_warp(node);
        if condition.fixed() == Some(0) && !body.has_own(&Op::Break) && !body.has_own(&Op::Continue)
        {
            return Ok(self.block(body, false));
        }
        let test = |writer: &mut Self| match condition.fixed() {
            Some(whole) => Ok((whole == 0).then_some("break;").into()),
            None if in_step => Ok(code!["if !", writer.condition(condition, true)?, " { break; }"]),
            None => Ok(code!["if ", writer.value(condition)?.prefixed("!"), " { break; }"]),
        };
        let code = self.passes("loop".into(), [node, body], 1, test)?;
        Ok(if in_step { self.with_own_warp(code) } else { code })
    }
}
