//! Calls of the library's functions, by their rows.

use super::places::Access;
use super::types::number;
use super::{Result, Writer};
use crate::library;
use crate::rust::{Code, Level, Value, code};
use crate::tree::{Node, Op, Type, UNSIGNED};

/// The precedence of a row's text, from the operators outside its parentheses.
pub(super) fn level_of(text: &str) -> Level {
    let mut depth = 0;
    let outside = String::from_iter(text.chars().filter(|&letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    }));
    match outside.replace(" as ", "") {
        rest if rest.contains(' ') => Level::Or,
        rest if rest != outside => Level::Cast,
        rest if rest.starts_with('!') => Level::Prefix,
        _ => Level::Atom,
    }
}

impl<'a> Writer<'_, 'a> {
    /// The lanes that run this code together.
    pub(super) fn warp(&self) -> String {
        if self.has_diverged {
            format!("{}.active_lanes()", self.names.thread)
        } else {
            self.names.warp.clone()
        }
    }

    /// What a mark such as `$0` in a row stands for.
    fn filling(&mut self, mark: &str, node: &'a Node, is_method: bool) -> Result {
        let (arguments, thread) = (&node.children, self.names.thread.clone());
        let argument = |index: &str| {
            arguments
                .get(index.parse::<usize>().unwrap_or(0))
                .ok_or("a call with too few arguments")
        };
        let ty = if is_method { &node.ty } else { &Type::Void };
        Ok(match mark.split_at(1) {
            (_, "t") => thread.into(),
            (_, "w") => self.warp().into(),
            (_, "h") => self.names.heap.clone().into(),
            (_, "T") => number(&node.ty),
            (_, "m") if argument("0")?.fixed() == Some(u32::MAX.into()) => code![thread, ".warp()"],
            (_, "m") => code![thread, ".lanes(", self.value(argument("0")?)?, ")"],
            (_, "s") => match arguments.last().filter(|width| width.fixed() != Some(32)) {
                Some(width) => code![".segments(", self.value(width)?.converted(&UNSIGNED), ")"],
                None => Code::default(),
            },
            (_, "*") => {
                let values = arguments[1..].iter().map(|it| Ok(self.value(it)?.converted(ty).code));
                Code::joined(values.collect::<Result<Vec<Code>>>()?, ", ")
            }
            ("&", index) => self.place(argument(index)?, Access::Write)?.code,
            ("#", index) => self.value(argument(index)?)?.converted(&UNSIGNED).code,
            ("?", index) => {
                let vote = argument(index)?;
                self.value(if vote.kind == Op::Convert && vote.children[0].ty == Type::Bool {
                    &vote.children[0]
                } else {
                    vote
                })?
                .converted(&Type::Bool)
                .code
            }
            ("@", index) => self.value(argument(index)?)?.code,
            ("^", index) => self.value(argument(index)?)?.typed().code,
            (_, index) => self.value(argument(index)?)?.converted(ty).typed().within(Level::Atom),
        })
    }

    pub(super) fn builtin(&mut self, name: &str, node: &'a Node) -> Result<Value> {
        if library::is_texture(name) {
            return self.of_texture(name, node);
        }
        let row = library::row(name).ok_or_else(|| {
            if name.starts_with('%') { "inline assembly".into() } else { format!("`{name}`") }
        })?;
        let (mut rest, ty) =
            row.text.strip_prefix('?').map_or((&*row.text, &node.ty), |text| (text, &Type::Bool));
        let (level, mut parts) = (level_of(rest), Vec::new());
        while let Some(at) = rest.find(['$', '@', '&', '#', '?', '^']) {
            parts
                .extend([rest[..at].into(), self.filling(&rest[at..at + 2], node, row.is_method)?]);
            rest = &rest[at + 2..];
        }
        Ok(Value::new(code![Code::from_iter(parts), rest], level, ty).converted(&node.ty))
    }
}
