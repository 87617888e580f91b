//! Asks Clang what libclang does not show, such as the bases of a template's instance, or the
//! constructor that copies it. A question is an expression, which is appended to the source when that is
//! parsed again.

use std::collections::{BTreeSet, HashMap};

use clang_sys::*;

use super::clang::{Cursor, Source, Type};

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

/// The definition of the function whose address `answer` is.
fn named_function(mut answer: Cursor<'_>) -> Option<Cursor<'_>> {
    while answer.kind() != CXCursor_DeclRefExpr {
        answer = answer.operands().pop()?;
    }
    answer.referenced()?.definition().filter(|it| it.kind() == CXCursor_FunctionDecl)
}

impl<'a> Probes<'a> {
    pub(super) fn new(sources: &'a [Source], asked: &BTreeSet<String>) -> Self {
        let answers_of = |source: &'a Source| {
            let functions = source.root().children().into_iter().rev().take(asked.len());
            let errors = source.errors();
            functions.filter_map(move |function| {
                let at = function.position();
                let answer = function
                    .children()
                    .pop()?
                    .children()
                    .pop()
                    .filter(|last| last.is_expression())?;
                let is_sound = !errors
                    .iter()
                    .any(|(error, _)| (&error.file, error.line) == (&at.file, at.line));
                Some(((is_sound, named_function(answer).is_some()), (function.name(), answer)))
            })
        };
        // Of several sources, the one answers that knows most.
        let mut functions = Vec::from_iter(sources.iter().flat_map(answers_of));
        functions.sort_by_key(|it| it.0);
        let functions =
            HashMap::<String, Cursor<'_>>::from_iter(functions.into_iter().map(|it| it.1));
        let answer = |number: usize| functions.get(&format!("{NAME}{number}")).copied();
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
        self.answer(question)
    }

    /// The definition of a template's instance, which is in another source than `declaration`.
    pub(super) fn instance(&mut self, declaration: Cursor<'_>) -> Option<Cursor<'a>> {
        let argument = |index: u32| match declaration.template_argument_kind(index) {
            CXTemplateArgumentKind_Type => declaration.template_type(index).spelling(),
            _ => declaration.template_value(index).to_string(),
        };
        let arguments =
            Vec::from_iter((0..declaration.template_argument_count()).map(argument)).join(", ");
        let spaces = std::iter::successors(declaration.parent(), |it| it.parent())
            .filter(|it| it.kind() == CXCursor_Namespace);
        let name =
            spaces.fold(declaration.name(), |name, space| format!("{}::{name}", space.name()));
        named_function(self.answer(format!(
            "(__typeof__({}) *)&{name}<{arguments} >",
            declaration.ty().spelling()
        ))?)
    }

    fn answer(&mut self, question: String) -> Option<Cursor<'a>> {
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
