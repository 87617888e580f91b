//! Statements, other than loops.
//!
//! Where code counts on a warp running in step, the function has a `Warp` with the lanes that are at
//! this point of it. Each branch narrows that to the lanes that take it.

use std::path::Path;

use super::{Result, Writer};
use crate::Gap;
use crate::read::line_at;
use crate::rust::{Code, Level, code, identifier, template};
use crate::tree::{Label, Node, Op, Type};

pub(super) fn label(label: &Label, ending: &str) -> String {
    format!("'{}{ending}_{}", identifier(&label.name), label.number)
}

impl<'a> Writer<'_, 'a> {
    pub(super) fn gap(&mut self, reason: &str) -> Code {
        let file = Path::new(&*self.at.file).file_name().unwrap_or_default().display().to_string();
        let place = format!("{}:{}", file.replace(char::is_control, " "), self.at.line);
        let reason = reason.replace(char::is_control, " ");
        let code = format!(
            "\n// Not drafted: {reason}.\n// {place}: {}\ntodo!({:?});\n",
            line_at(self.program, self.at),
            place.replace(['{', '}'], "_")
        );
        self.gaps.insert(Gap { place, reason });
        code.into()
    }

    /// Whether the value of `node` is the same in all threads of a block.
    pub(super) fn is_uniform(&self, node: &Node) -> bool {
        node.all().all(|it| match it.kind {
            Op::Variable(id) => self.uniform.contains(&id),
            Op::Register(name, _) => name != "threadIdx",
            Op::Number(..) | Op::Constant(_) | Op::Parameter(_) | Op::Convert => true,
            _ => matches!(it.kind, Op::Unary(_) | Op::Binary(_) | Op::Choice | Op::Field(_)),
        })
    }

    pub(super) fn needs_warp(&self, node: &Node) -> bool {
        self.instance.needs.warp && node.all().any(|it| self.analysis.needs_warp(self.id, it))
    }

    /// Whether some lanes may jump out of `statement`, and go on running elsewhere.
    pub(super) fn loses_lanes(&self, statement: &Node) -> bool {
        let is_inner = |label: &Label| {
            statement.all().any(
                |it| matches!(&it.kind, Op::Leavable(own) | Op::Repeatable(own) if own == label),
            )
        };
        let is_far = |it: &Node| match &it.kind {
            Op::Leave(label) | Op::Repeat(label) => !is_inner(label),
            kind => *kind == Op::Return && !self.function.is_kernel,
        };
        statement.has_own(&Op::Break)
            || statement.has_own(&Op::Continue)
            || statement.all().any(is_far)
    }

    /// The statement that makes the lanes wait for each other after a branch or a loop in which they have
    /// written in step. Without it, those that leave first could read before the others have written.
    fn rejoined(&self, statement: &Node) -> Option<String> {
        let may_part = matches!(
            statement.kind,
            Op::If | Op::For(_) | Op::Do | Op::Match | Op::Leavable(_) | Op::Repeatable(_)
        );
        let writes =
            |it: &Node| !matches!(it.kind, Op::Builtin(_)) && self.analysis.needs_warp(self.id, it);
        (self.instance.needs.warp
            && may_part
            && statement.all().any(writes)
            && !self.loses_lanes(statement))
        .then(|| format!("\n{}.sync();", self.warp()))
    }

    /// The statements of a block. With `is_tail`, the function ends with them.
    pub(super) fn statements(&mut self, all: &'a [Node], is_tail: bool) -> Code {
        let (last, mut parts) = (all.iter().rposition(|it| !it.is_empty()), Vec::new());
        let last_in_step = all
            .iter()
            .rposition(|it| self.needs_warp(it))
            .map(|last| if self.loops.is_empty() { last } else { all.len() });
        for (index, statement) in all.iter().enumerate() {
            let outer = self.at;
            self.at = statement.at.as_deref().unwrap_or(outer);
            let is_narrowed =
                last_in_step.is_some_and(|last| index < last) && self.loses_lanes(statement);
            let code = self
                .statement(statement, is_tail && last == Some(index), is_narrowed)
                .unwrap_or_else(|reason| self.gap(&reason));
            let code = code![code, self.rejoined(statement)];
            let is_own_line = !code.is_empty()
                && !parts.is_empty()
                && !matches!(statement.kind, Op::Comment(_, true));
            parts.extend(
                [is_own_line.then_some("\n").into(), code]
                    .into_iter()
                    .filter(|it: &Code| !it.is_empty()),
            );
            self.at = outer;
        }
        let ends_in_comment = all.last().is_some_and(|it| matches!(it.kind, Op::Comment(..)));
        code![Code::from_iter(parts), ends_in_comment.then_some("\n")]
    }

    pub(super) fn block(&mut self, block: &'a Node, is_tail: bool) -> Code {
        code!["{\n", self.statements(&block.children, is_tail), "\n}"]
    }

    /// `code` with a `Warp` of its own, which it may narrow.
    pub(super) fn with_own_warp(&self, code: Code) -> Code {
        template!("{\nlet mut $ = $;\n$\n}", &self.names.warp, self.warp(), code)
    }

    pub(super) fn condition(&mut self, node: &'a Node, is_narrowing: bool) -> Result {
        let value = self.value(node)?.converted(&Type::Bool);
        Ok(if is_narrowing {
            code![&self.names.warp, ".branch(", value, ")"]
        } else {
            value.within(Level::Or)
        })
    }

    /// With `is_narrowed`, the lanes that stay must be known afterwards.
    fn branch(&mut self, node: &'a Node, is_tail: bool, is_narrowed: bool) -> Result {
        let [condition, then, other] = [0, 1, 2].map(|index| &node.children[index]);
        let is_uniform = self.is_uniform(condition);
        let is_parting = is_narrowed
            && [(then, other), (other, then)]
                .iter()
                .any(|(gone, stays)| gone.leaves() && !self.loses_lanes(stays));
        let is_narrowing =
            !is_uniform && (is_parting || self.needs_warp(then) || self.needs_warp(other));
        let head = template!(
            "if $ $",
            self.condition(condition, is_narrowing)?,
            self.block(then, is_tail && !other.is_empty())
        );
        let is_chain =
            matches!(&other.children[..], [only] if only.kind == Op::If) && !self.needs_warp(other);
        let code = match is_chain {
            _ if other.children.is_empty() => head,
            true => {
                let rest = self.branch(&other.children[0], is_tail, false);
                code![
                    head,
                    " else ",
                    rest.unwrap_or_else(|reason| code!["{", self.gap(&reason), "}"])
                ]
            }
            false => code![head, " else ", self.block(other, is_tail && !other.is_empty())],
        };
        let code = if is_narrowing && !is_parting { self.with_own_warp(code) } else { code };
        Ok(code![code, self.found_anew(is_narrowed && !is_parting)])
    }

    /// The statement that asks which lanes are here, after a jump that `branch` cannot follow.
    pub(super) fn found_anew(&self, is_needed: bool) -> Option<String> {
        is_needed
            .then(|| format!("\n{} = {}.active_lanes();\n", self.names.warp, self.names.thread))
    }

    fn matching(&mut self, node: &'a Node, is_tail: bool) -> Result {
        let (tested, mut arms) = (self.value(&node.children[0])?.typed(), Vec::new());
        let has_default =
            node.children.last().is_some_and(|arm| arm.kind == Op::Arm && arm.children.len() == 1);
        for arm in &node.children[1..] {
            let Some((body, values)) = arm.children.split_last() else { continue };
            let pattern = |value: &'a Node, writer: &mut Self| match (&value.kind, value.number()) {
                (Op::Constant(_) | Op::Address(_), _) if value.ty == tested.ty => {
                    writer.value(value).map(Code::from)
                }
                (_, number) => {
                    Ok(crate::rust::Value::literal(number.ok_or("this `case`")?, &tested.ty, false)
                        .code)
                }
            };
            let patterns =
                values.iter().map(|value| pattern(value, self)).collect::<Result<Vec<Code>>>()?;
            let start =
                self.found_anew(self.needs_warp(body) && !self.is_uniform(&node.children[0]));
            let body = template!(
                " => {$\n$\n}\n",
                start,
                self.statements(&body.children, is_tail && has_default)
            );
            arms.push(code![
                if values.is_empty() { "_".into() } else { Code::joined(patterns, " | ") },
                body
            ]);
        }
        Ok(template!(
            "match $ {\n$$}",
            tested.within(Level::Or),
            Code::from_iter(arms),
            (!has_default).then_some("_ => {}\n")
        ))
    }

    fn returning(&mut self, value: Option<&'a Node>, is_tail: bool) -> Result {
        let value = match value {
            Some(value) if value.ty.is_pointer() => {
                self.pointer_for(value, self.instance.result)?
            }
            Some(value) => self.value(value)?,
            None if self.instance.needs.may_fail => return Ok("return Ok(());".into()),
            None => return Ok((!is_tail).then_some("return;").into()),
        };
        let value =
            if self.instance.needs.may_fail { code!["Ok(", value, ")"] } else { value.code };
        Ok(if is_tail { value } else { code!["return ", value, ";"] })
    }

    fn statement(&mut self, node: &'a Node, is_tail: bool, is_narrowed: bool) -> Result {
        // A value can end the function only if every way through the statement gives one.
        let is_tail = is_tail && (node.leaves() || self.function.result == Type::Void);
        let code = match &node.kind {
            Op::Comment(lines, is_behind) => {
                let lines =
                    Code::joined(lines.iter().map(|line| format!("// {line}").into()), "\n");
                return Ok(code![if *is_behind { " " } else { "\t" }, lines]);
            }
            Op::Declare(id) => return self.declare(*id, node.children.first()),
            Op::If => return self.branch(node, is_tail, is_narrowed),
            Op::Return => return self.returning(node.children.first(), is_tail),
            Op::Break | Op::Continue => return Ok(self.jump(&node.kind)),
            Op::Leave(to) => return Ok(format!("break {};", label(to, "")).into()),
            Op::Repeat(to) => return Ok(format!("continue {};", label(to, "_again")).into()),
            Op::Group => return Ok(self.statements(&node.children, is_tail)),
            Op::Block => self.block(node, is_tail),
            Op::Match => self.matching(node, is_tail)?,
            Op::For(_) => self.for_loop(node)?,
            Op::Do => self.do_loop(node)?,
            Op::Leavable(_) | Op::Repeatable(_) => self.labelled(node),
            _ => return self.effect(node),
        };
        let is_own = matches!(node.kind, Op::Match | Op::Leavable(_) | Op::Repeatable(_))
            && self.needs_warp(node);
        Ok(code![
            if is_own { self.with_own_warp(code) } else { code },
            self.found_anew(is_narrowed)
        ])
    }
}
