//! Asks Clang what libclang does not show, such as the bases of a template's instance, or the
//! constructor that copies it. A question is an expression, which is appended to the source when that is
//! parsed again.

use std::collections::{BTreeSet, HashMap};

use clang_sys::*;

use super::clang::{Cursor, Type};

const NAME: &str = "cuport_probe_";

pub(super) struct Probes<'a> {
    /// Each question that has been asked, with its expression unless that has an error.
    answers: HashMap<String, Option<Cursor<'a>>>,
    /// The questions for the next parse.
    pub(super) wanted: BTreeSet<String>,
}

pub(super) fn source(asked: &BTreeSet<String>) -> String {
    asked
        .iter()
        .enumerate()
        .map(|(number, text)| format!("void {NAME}{number}() {{ {text}; }}\n"))
        .collect()
}

impl<'a> Probes<'a> {
    pub(super) fn new(root: Cursor<'a>, asked: &BTreeSet<String>) -> Self {
        let functions = root.children().into_iter().rev().take(asked.len());
        let functions =
            HashMap::<String, Cursor<'_>>::from_iter(functions.map(|it| (it.name(), it)));
        let answer = |number: usize| {
            let body = functions.get(&format!("{NAME}{number}"))?.children().pop()?;
            body.children().pop().filter(|last| last.is_expression())
        };
        let answers = asked.iter().enumerate().map(|(number, text)| (text.clone(), answer(number)));
        Self { answers: answers.collect(), wanted: BTreeSet::new() }
    }

    /// The expression `text`, in which `{T}` is `class` and `{t}` points to one.
    pub(super) fn ask(&mut self, class: Type<'_>, text: &str) -> Option<Cursor<'a>> {
        let name = class.declaration()?.ty().spelling().replace("(anonymous namespace)::", "");
        let question = format!(
            "typedef {name} CuportClass; CuportClass *cuport_object; {}",
            text.replace("{T}", "CuportClass").replace("{t}", "cuport_object")
        );
        self.answers.get(&question).copied().unwrap_or_else(|| {
            self.wanted.insert(question);
            None
        })
    }

    /// The call that the expression `text` makes.
    pub(super) fn call(&mut self, class: Type<'_>, text: &str) -> Option<Cursor<'a>> {
        let mut found = self.ask(class, text)?.stripped();
        if found.kind() == CXCursor_CXXNewExpr {
            found = found.operands().pop()?;
        }
        Some(found).filter(|it| it.kind() == CXCursor_CallExpr)
    }
}
