//! The functions and the declarations in the user's code, as far as its tokens show them.

use std::collections::HashSet;
use std::ops::Range;

use super::source::{Source, is_among};

pub(super) const BUILT_IN: &str = "void bool char short int long signed unsigned float double auto";
const QUALIFIERS: &str =
    "const volatile register __restrict__ __restrict struct class union enum typename";
const NOT_LOCAL: &str = "static extern typedef constexpr shared constant";

/// One name that a declaration declares.
pub(super) struct Declarator {
    /// The index of the name, and that of the token after its last `]`.
    pub(super) span: Range<usize>,
    /// The index of the declaration's first token, and that of its `;`.
    pub(super) statement: Range<usize>,
    pub(super) is_local: bool,
}

pub(super) struct Function<'a> {
    pub(super) name: &'a str,
    pub(super) parameters: Vec<Range<usize>>,
    /// The indices of its braces.
    pub(super) body: Range<usize>,
    pub(super) is_device: bool,
    pub(super) is_kernel: bool,
    pub(super) declarators: Vec<Declarator>,
    /// The indices of the `[` that open a subscript, and not a declaration's length.
    pub(super) subscripts: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub(super) functions: Vec<Function<'a>>,
    /// The names of the members that are arrays.
    pub(super) member_arrays: HashSet<&'a str>,
    /// The names that are declared as `unsigned long`, and those of the typedefs for that.
    pub(super) longs: HashSet<&'a str>,
}

/// The index after the specifiers of the declaration that starts at `start`, if one may start there.
fn after_type(source: &Source<'_>, start: usize) -> Option<usize> {
    let (mut next, mut has_type) = (start, false);
    loop {
        let word = source.at(next);
        next += 1;
        if word == "__attribute__" {
            next = source.partner(next) + 1;
        } else if is_among(word, BUILT_IN) {
            has_type = true;
        } else if word == "::" {
            has_type = false;
        } else if word == "<" && has_type {
            let mut depth = 1;
            let mut rest = source
                .outer(next..source.len())
                .take_while(|&it| !matches!(source.at(it), ";" | "{" | ")" | "}"));
            next = 1 + rest.find(|&it| {
                depth += i32::from(source.at(it) == "<") - i32::from(source.at(it) == ">");
                depth == 0
            })?;
        } else if is_among(word, QUALIFIERS) || is_among(word, NOT_LOCAL) {
        } else if source.is_name(next - 1) && !has_type {
            has_type = true;
        } else {
            return has_type.then_some(next - 1);
        }
    }
}

fn declarators(source: &Source<'_>, start: usize) -> Option<Vec<Declarator>> {
    let mut next = after_type(source, start)?;
    let end =
        source.outer(next..source.len()).find(|&it| matches!(source.at(it), ";" | "}" | ")"))?;
    let is_local = !source.words(start..next).any(|it| is_among(it, NOT_LOCAL));
    let mut all = Vec::new();
    while source.at(end) == ";" && next < end {
        let name = (next..end)
            .find(|&it| !is_among(source.at(it), "* & const volatile __restrict__ __restrict"))?;
        let after = source.outer(name + 1..end + 1).find(|&it| source.at(it) != "[")?;
        if !source.is_name(name) || !is_among(source.at(after), "; , = ( { :") {
            break;
        }
        all.push(Declarator { span: name..after, statement: start..end, is_local });
        let comma = source.outer(after..end).find(|&it| source.at(it) == ",").unwrap_or(end);
        // That comma may belong to a template's arguments.
        let is_unsure = source.outer(after..comma).any(|it| source.at(it) == "<")
            && source.outer(comma..end).any(|it| source.at(it) == ">");
        next = if is_unsure { end } else { comma + 1 };
    }
    Some(all)
}

impl<'a> Function<'a> {
    /// `head` is all that stands before the body, and `open` the `(` of the parameters.
    fn new(source: &Source<'a>, head: Range<usize>, open: usize) -> Self {
        let has = |space: &str| {
            head.clone().any(|it| source.has(it, &format!("__attribute__ ( ( {space}")))
        };
        let (body, is_kernel) = (head.end..source.partner(head.end), has("global"));
        let (mut declared, mut subscripts, mut index, mut parentheses) =
            (Vec::<Declarator>::new(), Vec::new(), body.start, 0..0);
        while index < body.end {
            let word = source.at(index);
            let is_class = is_among(word, "struct class union enum")
                && [1, 2].iter().any(|it| source.at(index + it) == "{");
            if is_class {
                index = source.partner(index + if source.at(index + 1) == "{" { 1 } else { 2 });
            } else if (matches!(word, ";" | "{" | "}") && !parentheses.contains(&index))
                || source.has(index - 1, "for (")
            {
                declared.extend(declarators(source, index + 1).into_iter().flatten());
            } else if word == "["
                && !declared.iter().rev().take(64).any(|it| it.span.contains(&index))
            {
                subscripts.push(index);
            }
            if word == "(" && !parentheses.contains(&index) {
                parentheses = index..source.partner(index);
            }
            index += 1;
        }
        let (name, parameters) = (source.before(open), source.list(open));
        Self {
            name,
            parameters,
            body,
            is_device: is_kernel || has("device"),
            is_kernel,
            declarators: declared,
            subscripts,
        }
    }
}

impl<'a> Outline<'a> {
    pub(super) fn of(source: &Source<'a>) -> Self {
        let mut outline = Self::default();
        outline.read_scope(source, 0..source.len(), false);
        for index in 0..source.len() {
            let is_long =
                source.has(index, "unsigned long") || outline.longs.contains(source.at(index));
            let mut rest = (index + 1..source.len())
                .skip_while(|&it| is_among(source.at(it), "int * & const"));
            let name = if source.at(index) == "unsigned" {
                rest.find(|&it| it > index + 1 && !is_among(source.at(it), "int * & const"))
            } else {
                rest.next()
            };
            if let Some(name) =
                name.filter(|&it| is_long && source.is_name(it) && source.at(it) != "long")
            {
                let listed =
                    declarators(source, index).into_iter().flatten().map(|it| it.span.start);
                outline.longs.extend(listed.chain([name]).map(|it| source.at(it)));
            }
        }
        outline
    }

    /// Reads what stands in a file, a namespace or a class.
    fn read_scope(&mut self, source: &Source<'a>, range: Range<usize>, is_class: bool) {
        let mut start = range.start;
        for index in source.outer(range) {
            let has =
                |words: &str| source.outer(start..index).any(|it| is_among(source.at(it), words));
            match source.at(index) {
                ";" if is_class => {
                    let members = declarators(source, start).into_iter().flatten();
                    let arrays = members.filter(|it| it.is_local && it.span.len() > 1);
                    self.member_arrays.extend(arrays.map(|it| source.at(it.span.start)));
                }
                ":" if is_among(source.before(index), "public protected private") => {}
                "{" => {
                    let is_list = |&it: &usize| {
                        source.at(it) == "("
                            && !is_among(source.before(it), "__attribute__ alignas operator")
                    };
                    match source.outer(start..index).find(is_list) {
                        _ if source.before(index) == "=" || has("constexpr enum") => {}
                        Some(open) => {
                            self.functions.push(Function::new(source, start..index, open))
                        }
                        None => self.read_scope(
                            source,
                            index + 1..source.partner(index),
                            has("struct class union"),
                        ),
                    }
                }
                ";" => {}
                _ => continue,
            }
            start = source.partner(index) + 1;
        }
    }
}
