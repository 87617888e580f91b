//! Just enough of C++ to find a call and its arguments in a few lines.

/// Whether a token is a name or a keyword.
pub fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// Splits a line into words, `->`, `::`, `==` and single punctuation marks. Comments are dropped.
pub fn tokens(mut line: &str) -> Vec<&str> {
    let mut found = Vec::new();
    while let Some(first) = line.chars().next().filter(|_| !line.starts_with("//")) {
        let word = line.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(line.len());
        let length = match line.get(..2) {
            Some("/*") => line[2..].find("*/").map_or(line.len(), |end| end + 4),
            _ if first == '"' || first == '\'' => literal(line, first),
            Some("->" | "::" | "==") => 2,
            _ => word.max(first.len_utf8()),
        };
        found.extend((!first.is_whitespace() && !line.starts_with("/*")).then(|| &line[..length]));
        line = &line[length..];
    }
    found
}

/// If `tokens` starts with an opening bracket, returns the tokens inside that pair of brackets and the
/// tokens after it.
pub fn bracketed<'a, 'b>(tokens: &'a [&'b str]) -> Option<(&'a [&'b str], &'a [&'b str])> {
    let (open, mut depth) = (*tokens.first()?, 0);
    let close = [("(", ")"), ("[", "]"), ("<", ">")].into_iter().find(|pair| pair.0 == open)?.1;
    let end = tokens.iter().position(|&token| {
        depth += i32::from(token == open) - i32::from(token == close);
        depth == 0
    })?;
    Some((&tokens[1..end], &tokens[end + 1..]))
}

/// The length of the string or character literal that `line` starts with. A lone `quote` has length 1.
fn literal(line: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let end = line[1..].find(|next: char| {
        let ends = next == quote && !is_escaped;
        is_escaped = next == '\\' && !is_escaped;
        ends
    });
    end.map_or(1, |end| end + 2)
}

#[cfg(test)]
mod tests {
    #[test]
    fn signs_in_literals_and_comments_do_not_count() {
        let line = r#"f("a//\")", '(') /*/ g( */; // h"#;
        assert_eq!(super::tokens(line), ["f", "(", r#""a//\")""#, ",", "'('", ")", ";"]);
    }
}
