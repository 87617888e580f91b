//! Finds the types and the integer constants in preprocessed source.

use std::collections::HashMap;
use std::path::Path;

use cuport_syntax::cpp::{self, bracketed, is_name};

/// A declaration that holds no code.
#[derive(Debug, PartialEq)]
pub struct Declaration {
    /// The declaration as C++, wrapped in its namespaces.
    pub text: String,
    /// The names of the types that it defines.
    pub names: Vec<String>,
}

/// A token, and the white space before it.
#[derive(Clone, Copy)]
struct Token<'a> {
    space: &'a str,
    text: &'a str,
}

impl AsRef<str> for Token<'_> {
    fn as_ref(&self) -> &str {
        self.text
    }
}

const KINDS: [&str; 4] = ["struct", "class", "union", "enum"];
const INTEGERS: [&str; 5] = ["int", "unsigned", "long", "size_t", "uint"];

/// Returns the declarations that come from the files that `is_own` accepts, in source order.
pub fn declarations(preprocessed: &[u8], is_own: impl Fn(&Path) -> bool) -> Vec<Declaration> {
    let source = String::from_utf8_lossy(preprocessed);
    let (mut tokens, mut files, mut end) = (Vec::new(), HashMap::new(), 0);
    for token in cpp::tokens(source.as_bytes()) {
        let gap = source
            .get(std::mem::replace(&mut end, token.span.end)..token.span.start)
            .unwrap_or(" ");
        // Directives are skipped except for `#pragma pack`, the only one that changes a layout.
        if (!token.is_directive() || token.text.starts_with("#pragma pack"))
            && *files.entry(token.file).or_insert_with(|| is_own(token.file.as_ref()))
        {
            tokens.push(Token { space: &gap[gap.rfind('\n').unwrap_or(0)..], text: token.text });
        }
    }
    let mut found = Vec::new();
    collect(&tokens, "", &mut found);
    found
}

/// If the first token opens a bracket, returns the number of tokens up to and including the closing
/// bracket. Otherwise returns one.
fn extent(tokens: &[Token<'_>]) -> usize {
    match tokens[0].text {
        "(" | "[" | "{" => bracketed(tokens).map_or(tokens.len(), |(inside, _)| inside.len() + 2),
        _ => 1,
    }
}

/// A run of tokens that ends with `;` or with the body of a function or a namespace. A pragma and
/// an access label are statements too.
struct Statement<'a, 'b> {
    tokens: &'b [Token<'a>],
    /// The tokens outside brackets, with each bracketed group reduced to its opening bracket.
    outline: Vec<&'a str>,
    is_function: bool,
}

fn statements<'a, 'b>(mut tokens: &'b [Token<'a>]) -> impl Iterator<Item = Statement<'a, 'b>> {
    std::iter::from_fn(move || {
        let (mut outline, mut length, mut is_function) = (Vec::new(), 0, false);
        while let Some(token) = tokens.get(length) {
            let before = outline.last().copied();
            let after = tokens.get(length + 1).map(|next| next.text);
            length += extent(&tokens[length..]);
            if token.text == "(" && matches!(before, Some("__attribute__" | "alignas")) {
                outline.pop();
                continue;
            }
            // A `(` marks a function, except in a function pointer such as `(*f)(int)`, and after
            // `=`, where it is part of a value.
            is_function |= token.text == "operator"
                || token.text == "("
                    && after != Some("*")
                    && before != Some("(")
                    && !outline.contains(&"=");
            outline.push(token.text);
            let is_scope = outline[0] == "namespace" || matches!(outline[..], ["extern", _, "{"]);
            let is_label = matches!(outline[..], ["public" | "protected" | "private", ":"]);
            if token.text == ";"
                || token.text.starts_with('#')
                || is_label
                || token.text == "{" && (is_function || is_scope)
            {
                break;
            }
        }
        let (statement, rest) = tokens.split_at(length);
        tokens = rest;
        (!outline.is_empty()).then_some(Statement { tokens: statement, outline, is_function })
    })
}

impl<'a, 'b> Statement<'a, 'b> {
    /// Splits the statement at its first pair of braces: the tokens up to and including `{`, those
    /// between the braces, and the rest.
    fn parts(&self) -> Option<[&'b [Token<'a>]; 3]> {
        let open = self.tokens.iter().position(|token| token.text == "{")?;
        let close = (open + extent(&self.tokens[open..]) - 1).max(open + 1);
        Some([&self.tokens[..=open], &self.tokens[open + 1..close], &self.tokens[close..]])
    }

    /// The statement's text without member functions. A virtual function stays, since it makes the
    /// type larger.
    fn data(&self) -> String {
        let spelt = |tokens: &[Token<'_>]| {
            tokens.iter().flat_map(|token| [token.space, token.text]).collect::<String>()
        };
        let Some([head, body, tail]) =
            self.parts().filter(|_| !self.is_function && !self.outline.contains(&"enum"))
        else {
            return spelt(self.tokens);
        };
        let members = statements(body).filter(|member| {
            member.outline != [";"] && (!member.is_function || member.outline.contains(&"virtual"))
        });
        spelt(head) + &members.map(|member| member.data()).collect::<String>() + &spelt(tail)
    }
}

fn collect(tokens: &[Token<'_>], namespace: &str, found: &mut Vec<Declaration>) {
    for mut statement in statements(tokens) {
        let outline = statement.outline.clone();
        let tag = outline
            .array_windows()
            .rfind(|[kind, _]| KINDS.contains(kind))
            .map(|[_, name]| *name)
            .filter(|_| outline.contains(&"{"));
        let names = match (&outline[..], statement.parts()) {
            (["namespace", "{"] | ["extern", _, "{"], Some([_, body, _])) => {
                collect(body, namespace, found);
                continue;
            }
            (["namespace", name, "{"], Some([_, body, _])) => {
                collect(body, &format!("{namespace}{name}::"), found);
                continue;
            }
            _ if statement.is_function => continue,
            (["typedef", .., "{", alias, ";"], _) => vec![*alias],
            (["typedef", ..], _) => Vec::from_iter(tag),
            ([.., "{", _, _] | [.., "{", _, "[", ";"], Some([head, body, _])) if tag.is_some() => {
                // The statement defines a type and also a variable of that type. Only the type is
                // kept.
                statement.tokens = &statement.tokens[..=head.len() + body.len()];
                Vec::from_iter(tag)
            }
            ([.., "{", ";"], _) if tag.is_some() && !outline.contains(&"=") => Vec::from_iter(tag),
            (["template", .., "{", ";"], _) => Vec::from_iter(tag),
            (["struct" | "class" | "union", _, ";"], _) => Vec::new(),
            ([pragma], _) if pragma.starts_with('#') => Vec::new(),
            // An integer constant is kept, because a type may use it as an array's length.
            (["const", ..] | ["static", "const", ..], None)
                if outline
                    .array_windows()
                    .any(|[kind, _, sign]| INTEGERS.contains(kind) && *sign == "=") =>
            {
                Vec::new()
            }
            _ => continue,
        };
        let mut text = statement.data().trim().to_owned();
        if text.ends_with('}') {
            text.push(';');
        }
        if let Some(path) = namespace.strip_suffix("::") {
            text = format!("namespace {path} {{\n{text}\n}}");
        }
        let names =
            names.iter().filter(|name| is_name(name)).map(|name| format!("{namespace}{name}"));
        found.push(Declaration { text, names: names.collect() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_are_kept_and_code_is_not() {
        let source = r#"# 1 "library.h"
            struct Foreign {};
# 1 "own.cu"
            const int N = 2 * 2;
            struct __attribute__((aligned(16))) A { public: float x[N]; A() : x() {} A &operator=(A) { return *this; }; void (*f)(int); };
            void run(struct A a) { k<<<1, 1>>>(); struct Local {}; }
            extern "C" { typedef struct { A *a; } B; }
            namespace n { template <class T> struct C { T t; T get(); }; }
            struct D { int d; } d; struct D e = {1};"#;
        let found = declarations(source.as_bytes(), |file| file == "own.cu");
        let texts = [
            "const int N = 2 * 2;",
            "struct __attribute__((aligned(16))) A { public: float x[N]; void (*f)(int); };",
            "typedef struct { A *a; } B;",
            "namespace n {\ntemplate <class T> struct C { T t; };\n}",
            "struct D { int d; };",
        ];
        assert_eq!(found.iter().map(|it| &*it.text).collect::<Vec<_>>(), texts);
        assert_eq!(
            found.into_iter().flat_map(|it| it.names).collect::<Vec<_>>(),
            ["A", "B", "n::C", "D"]
        );
    }
}
