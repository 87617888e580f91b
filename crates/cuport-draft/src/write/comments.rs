//! Copies the comments of the C source into the draft.

use crate::syntax::{Position, Program};

/// Each comment line in `gap`, the source between two statements, with whether it belongs on a line
/// of its own. Otherwise it follows the first statement on the same line.
fn comments(gap: &[u8]) -> Vec<(String, bool)> {
    let (text, mut found) = (String::from_utf8_lossy(gap), Vec::new());
    let (mut rest, mut is_on_own_line) = (&*text, false);
    while let Some(start) = [rest.find("//"), rest.find("/*")].into_iter().flatten().min() {
        is_on_own_line |= rest[..start].contains('\n');
        let (inside, closing) =
            (&rest[start + 2..], if rest[start..].starts_with("//") { "\n" } else { "*/" });
        let end = inside.find(closing).unwrap_or(inside.len());
        let lines =
            inside[..end].lines().map(|line| line.trim().trim_matches(['/', '*', '!']).trim());
        let lines = lines.filter(|line| line.chars().any(char::is_alphanumeric));
        found.extend(lines.enumerate().map(|(index, line)| {
            (format!("// {}", line.replace(char::is_control, " ")), is_on_own_line || index > 0)
        }));
        rest = &inside[end..];
    }
    found
}

/// The text to put between two drafted statements: a newline, with any comments and one blank line
/// if the source has them between `from` and `to`.
pub(super) fn between(program: &Program, from: &Position, to: &Position) -> String {
    let gap = program.between(from, to);
    let has_blank_line = gap
        .split(|&byte| byte == b'\n')
        .skip(1)
        .collect::<Vec<_>>()
        .split_last()
        .is_some_and(|(_, lines)| lines.iter().any(|line| line.trim_ascii().is_empty()));
    let (behind, below): (Vec<_>, Vec<_>) =
        comments(gap).into_iter().partition(|(_, is_on_own_line)| !is_on_own_line);
    let behind = String::from_iter(behind.into_iter().map(|(comment, _)| format!(" {comment}")));
    let below = String::from_iter(below.into_iter().map(|(comment, _)| comment + "\n"));
    format!("{behind}\n{}{below}", if has_blank_line { "\n" } else { "" })
}

/// The comments in the lines right above a function.
pub(super) fn above(program: &Program, start: &Position) -> String {
    let before = program.around(start).0;
    let mut lines = before.rsplit(|&byte| byte == b'\n').skip(1).peekable();
    let (mut length, mut is_in_block) =
        (before.rsplit(|&byte| byte == b'\n').next().map_or(0, <[u8]>::len), false);
    while let Some(line) = lines.next_if(|line| {
        let line = line.trim_ascii();
        is_in_block
            || line.starts_with(b"//")
            || line.starts_with(b"template")
            || (line.ends_with(b"*/") && !line.contains(&b';'))
    }) {
        is_in_block = (is_in_block || line.trim_ascii().ends_with(b"*/"))
            && !line.windows(2).any(|pair| pair == b"/*");
        length += line.len() + 1;
    }
    comments(&before[before.len().saturating_sub(length)..])
        .into_iter()
        .map(|(comment, _)| comment + "\n")
        .collect()
}

/// The line that a position is in.
pub(super) fn line_at(program: &Program, at: &Position) -> String {
    let (before, after) = program.around(at);
    let is_end = |byte: &u8| *byte == b'\n';
    let parts = [before.rsplit(is_end).next(), after.split(is_end).next()];
    String::from_utf8_lossy(&parts.map(Option::unwrap_or_default).concat())
        .trim()
        .replace(char::is_control, " ")
}
