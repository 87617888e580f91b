//! Assignments, and other expressions that are evaluated for their effects.

use super::places::{Access, Form, Place};
use super::{Result, Writer};
use crate::rust::{Code, Level, Token, Value, code, template};
use crate::tree::{Node, Number, Op, Storage, Type};

/// What has to be evaluated to find `place`.
fn address_parts(place: &Node) -> &[Node] {
    &place.outermost().children
}

/// Whether `value`, which is written for `node`, can stand in a `const` block.
fn is_constant(node: &Node, value: &Value) -> bool {
    let is_call = |token: &Token| matches!(token, Token::Text(text) if text.contains("default()") || text.contains("to::<"));
    node.all().all(|it| it.kind == Op::List || it.number().is_some())
        && !value.code.tokens().any(is_call)
}

impl<'a> Writer<'_, 'a> {
    /// Whether the place can change only by an assignment that names its variable.
    pub(super) fn is_private(&self, place: &Node) -> bool {
        place.outermost().variable().is_some_and(|id| {
            self.program[id].storage == Storage::Local && !self.program[id].is_addressed
        })
    }

    /// Whether evaluating `first` may change the value of `second`.
    pub(super) fn interferes(&self, first: &Node, second: &Node) -> bool {
        let is_shared = |it: &Node| match it.kind {
            Op::Variable(_) => !it.ty.is_array() && !self.is_private(it),
            _ => matches!(it.kind, Op::Deref | Op::Call(_)) || it.is_effect(),
        };
        first.all().any(|it| match it.kind {
            Op::Assign(..) if self.is_private(&it.children[0]) => {
                second.all().any(|own| own.variable() == it.children[0].outermost().variable())
            }
            Op::Call(id) if !self.program[id].has_effects => false,
            _ => (it.is_effect() || matches!(it.kind, Op::Call(_))) && second.all().any(is_shared),
        })
    }

    fn bind(&mut self, name: &str, value: Value, statements: &mut Vec<Code>) -> Value {
        let (name, ty) = (self.names.temporary(name), value.ty.clone());
        statements.push(template!("let $ = $;", &name, value.typed()));
        Value::atom(name, &ty)
    }

    /// The new value after `old operator= given`.
    fn updated(&mut self, operator: &str, old: Value, given: Value) -> Value {
        let ty = old.ty.clone();
        let common = match operator {
            _ if !ty.is_number() => return old.binary(operator, given),
            "<<" | ">>" => ty.promoted(),
            _ => given.ty.clone(),
        };
        self.note_operator(operator, &common, given.number());
        old.converted(&common).binary(operator, given).converted(&ty)
    }

    fn store(&mut self, node: &Node, place: &Place, value: Value) -> Code {
        match self.analysis.is_in_step(self.id, node) && place.has_cells {
            true => {
                template!("$.store($, $);", self.warp(), place.borrowed(false), place.stored(value))
            }
            false => place.store(value),
        }
    }

    /// The statements of an assignment, and with `has_value` its value.
    fn assignment(
        &mut self,
        node: &'a Node,
        has_value: bool,
    ) -> Result<(Vec<Code>, Option<Value>)> {
        let (Op::Assign(operator, is_postfix), [target, right]) = (&node.kind, &node.children[..])
        else {
            return Err("this assignment".into());
        };
        let (mut statements, slot, is_plain) =
            (Vec::new(), self.instance.place(target)[1], operator.is_empty());
        let mut given = if right.ty.is_pointer() || right.ty.is_array() {
            self.initial(right, Some(slot))?
        } else {
            self.value(right)?
        };
        if target.ty.is_pointer() && !is_plain {
            given = given.count();
        }
        // A table that is built as the program runs takes rustc minutes.
        if self.function.initialises.is_some() && right.ty.is_array() && is_constant(right, &given)
        {
            given = Value::new(code!["const { ", given, " }"], Level::Block, &right.ty);
        }
        // C++ evaluates the right side first, but `cells[i].set(value)` evaluates the place first.
        let is_read = !is_plain
            || self
                .program
                .fields(&target.children.first().map_or(Type::Void, |it| it.ty.clone()))
                .iter()
                .any(|it| it.bits.is_some());
        if (is_read && self.interferes(right, target))
            || address_parts(target)
                .iter()
                .any(|it| self.interferes(right, it) || self.interferes(it, right))
        {
            given = self.bind("value", given, &mut statements);
        }
        let has_effects = address_parts(target).iter().any(|it| self.program.has_effects(it));
        let mut place = self.place(target, Access::Write)?;
        let is_simple = !has_value && !place.is_volatile && place.word.is_none();
        // A closure cannot pass on an error.
        let has_call = self.program.is_host
            && right.all().any(|it| matches!(it.kind, Op::Call(_) | Op::Library(_)));
        if has_call && !is_plain && place.has_cells {
            given = self.bind("value", given, &mut statements);
        }
        if !is_plain && is_simple && place.has_cells {
            let old = self.names.temporary("old");
            let new = self.updated(operator, Value::atom(&old, &target.ty), given);
            statements.push(template!("$.update(|$| $);", place.code, old, new));
            return Ok((statements, None));
        } else if !is_plain
            && is_simple
            && (given.ty == target.ty
                || !target.ty.is_number()
                || (operator.starts_with(['<', '>']) && target.ty.promoted() == target.ty))
        {
            self.note_operator(operator, &target.ty, given.number());
            let given = if given.number().is_none() || target.ty.record().is_some() {
                given.typed()
            } else {
                given
            };
            statements.push(code![place.direct(), format!(" {operator}= "), given, ";"]);
            return Ok((statements, None));
        } else if is_read && has_effects {
            let borrowed =
                if place.has_cells { self.place(target, Access::Borrow)? } else { place.clone() }
                    .borrowed(!place.has_cells);
            place = Place {
                code: self.bind("place", borrowed, &mut statements).code,
                form: Form::Reference,
                ..place
            };
        }
        let old = if has_value && *is_postfix {
            self.bind("old", place.load(), &mut statements)
        } else {
            place.load()
        };
        let mut new = if is_plain { given } else { self.updated(operator, old.clone(), given) };
        let is_reloaded =
            target.variable().is_some_and(|_| !place.has_cells) || place.bits.is_some();
        if has_value && !is_postfix && !is_reloaded {
            new = self.bind("value", new, &mut statements);
        }
        statements.push(self.store(node, &place, new.clone()));
        let value = || match (*is_postfix, is_reloaded) {
            (true, _) => old,
            (_, true) => place.load(),
            _ => new,
        };
        Ok((statements, has_value.then(value)))
    }

    pub(super) fn assigned_value(&mut self, node: &'a Node) -> Result<Value> {
        let (statements, value) = self.assignment(node, true)?;
        Ok(value.ok_or("this assignment")?.after(Code::joined(statements, " ")))
    }

    /// An expression whose value is not used, as statements.
    pub(super) fn effect(&mut self, node: &'a Node) -> Result {
        let children = &node.children;
        Ok(match &node.kind {
            Op::Unknown(what) => return Err(what.clone()),
            Op::Assign(..) => Code::joined(self.assignment(node, false)?.0, "\n"),
            Op::Builtin(name) if name == "assert" => {
                code!["assert!(", self.value(&children[0])?.converted(&Type::Bool), ");"]
            }
            Op::Builtin(name) if name == "printf" => self.printing(children)?,
            Op::Call(_) => code![self.call(node)?, ";"],
            Op::Library(text) if node.is_effect() => match self.library_call(text, node)? {
                value if value.level == Level::Atom => code![value, ";"],
                value => code!["_ = ", value, ";"],
            },
            Op::Builtin(name) if node.is_effect() => match self.builtin(name, node)? {
                value if value.level == Level::Atom => code![value, ";"],
                value => code!["_ = ", value, ";"],
            },
            _ if !node.all().any(|it| it.is_effect() || matches!(it.kind, Op::Call(_))) => {
                Code::default()
            }
            Op::Binary(operator @ ("&&" | "||")) => {
                let condition =
                    self.value(&children[0])?.prefixed(if *operator == "||" { "!" } else { "+" });
                template!(
                    "if $ { $ }",
                    condition.within(Level::Or),
                    self.diverged(|it| it.effect(&children[1]))?
                )
            }
            Op::Choice => {
                let condition = self.value(&children[0])?.within(Level::Or);
                let [first, second] =
                    self.diverged(|it| Ok([it.effect(&children[1])?, it.effect(&children[2])?]))?;
                template!("if $ { $ } else { $ }", condition, first, second)
            }
            Op::Sequence => code!["{ ", self.statements(children, false), " }"],
            _ => Code::joined(
                children.iter().map(|it| self.effect(it)).collect::<Result<Vec<Code>>>()?,
                " ",
            ),
        })
    }
}

/// Whether `node` is the constant 1.
pub(super) fn is_one(node: &Node) -> bool {
    node.number() == Some(Number::Whole(1))
}
