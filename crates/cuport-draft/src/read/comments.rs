//! Finds the comments of the source.

use super::Reader;
use super::clang::Cursor;
use crate::tree::{Node, Op, Position, Program};

/// Each line of a comment in `gap`, which has no code, with whether it stands on a line of its own.
fn comments(gap: &[u8]) -> Vec<(String, bool)> {
    let (text, mut found) = (String::from_utf8_lossy(gap), Vec::new());
    let (mut rest, mut is_on_own_line) = (&*text, false);
    while let Some(start) =
        rest.match_indices('/').map(|(at, _)| at).find(|&at| rest[at + 1..].starts_with(['/', '*']))
    {
        is_on_own_line |= rest[..start].contains('\n');
        let (inside, closing) =
            (&rest[start + 2..], if rest[start..].starts_with("//") { "\n" } else { "*/" });
        let end = inside.find(closing).unwrap_or(inside.len());
        let lines =
            inside[..end].lines().map(|line| line.trim().trim_matches(['/', '*', '!', '<']).trim());
        let lines = lines.filter(|line| line.chars().any(char::is_alphanumeric));
        found.extend(
            lines.enumerate().map(|(index, line)| (printable(line), is_on_own_line || index > 0)),
        );
        rest = inside.get(end + 2 * usize::from(closing == "*/")..).unwrap_or_default();
    }
    found
}

/// Rust refuses the characters that turn the direction of text, also in a comment.
fn printable(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'),
        " ",
    )
}

/// The line that a position is in.
pub(crate) fn line_at(program: &Program, at: &Position) -> String {
    let ((before, after), is_end) = (program.around(at), |byte: &u8| *byte == b'\n');
    let parts = [before.rsplit(is_end).next(), after.split(is_end).next()];
    printable(String::from_utf8_lossy(&parts.map(Option::unwrap_or_default).concat()).trim())
}

impl Reader<'_> {
    /// The comments between two statements, and a blank line if there is one.
    pub(super) fn comments_between(&mut self, from: &Position, to: &Position) -> Vec<Node> {
        let file = self.file(&from.file);
        let gap =
            file.get(from.offset..to.offset).filter(|_| from.file == to.file).unwrap_or_default();
        let lines = Vec::from_iter(gap.split(|&byte| byte == b'\n').skip(1));
        let has_blank_line = lines.iter().rev().skip(1).any(|line| line.trim_ascii().is_empty());
        let (below, behind): (Vec<_>, Vec<_>) = comments(gap).into_iter().partition(|it| it.1);
        let kinds = [(behind, true), (below, false)].map(|(lines, is_behind)| {
            (!lines.is_empty())
                .then(|| Op::Comment(lines.into_iter().map(|it| it.0).collect(), is_behind))
        });
        let [behind, below] = kinds;
        let kinds = [behind, has_blank_line.then(|| Op::Comment(Vec::new(), false)), below];
        kinds.into_iter().flatten().map(|kind| Node::statement(kind, [])).collect()
    }

    /// The comments in the lines right above a declaration.
    pub(super) fn comments_above(&mut self, declaration: Cursor<'_>) -> Vec<String> {
        let [start, _] = declaration.extent();
        let file = self.file(&start.file);
        let before =
            file.get(..start.offset).filter(|_| !declaration.is_in_system()).unwrap_or_default();
        let mut lines = before.rsplit(|&byte| byte == b'\n');
        let own = lines.next().unwrap_or_default();
        let (mut length, mut is_in_block) = (own.len(), false);
        for line in lines.take_while(|_| !own.iter().any(|byte| b";{".contains(byte))) {
            let code = line.trim_ascii();
            let ends_block = code.ends_with(b"*/") && !code.contains(&b';');
            if !(is_in_block
                || ends_block
                || code.starts_with(b"//")
                || code.starts_with(b"template"))
            {
                break;
            }
            is_in_block = (is_in_block || ends_block) && !line.windows(2).any(|pair| pair == b"/*");
            length += line.len() + 1;
        }
        comments(&before[before.len().saturating_sub(length)..])
            .into_iter()
            .map(|it| it.0)
            .collect()
    }

    /// The comments above a field, and the one behind it.
    pub(super) fn comments_around(&mut self, field: Cursor<'_>) -> Vec<String> {
        let (mut all, [_, end]) = (self.comments_above(field), field.extent());
        let rest =
            self.program.around(&end).1.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let rest = rest
            .strip_prefix(b";")
            .filter(|rest| rest.trim_ascii().starts_with(b"/") && !field.is_in_system());
        all.extend(comments(rest.unwrap_or_default()).into_iter().map(|it| it.0));
        all
    }
}
