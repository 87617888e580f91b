//! Finds the loops whose body is one trace, but for the jumps that leave it.

use super::layout::Function;
use super::line::{Line, Names, jump, negated};
use super::traces::{self, Role};
use cuport_syntax::ptx::Statement;

/// One pass of a loop, without the label before it and the jump back to that.
pub(super) struct Pass<'a> {
    /// The label's line.
    pub(super) start: Line<'a>,
    pub(super) lines: Vec<Line<'a>>,
    /// Here `Boundary` stands for a conditional jump out of the loop.
    pub(super) roles: Vec<Role>,
}

impl<'a> Pass<'a> {
    pub(super) fn line(&self, statement: Statement<'a>) -> Line<'a> {
        self.lines.last().unwrap_or(&self.start).with(statement)
    }
}

/// Replaces each such loop by what `change` makes of it, if that is anything. The new lines follow the
/// loop's label, and have to end with a jump.
pub(super) fn rewrite<'a>(
    function: &mut Function<'a>,
    names: &mut Names<'a>,
    change: impl Fn(&Pass<'a>, &mut Names<'a>) -> Option<Vec<Line<'a>>>,
) {
    let (roles, old) = (traces::roles(function), std::mem::take(&mut function.hot));
    let mut index = 0;
    while let Some(start) = old.get(index) {
        function.hot.push(start.clone());
        index += 1;
        let Some(label) = start.label().filter(|_| roles[index - 1] == Role::Boundary) else {
            continue;
        };
        let is_inside = |&at: &usize| {
            roles[at] != Role::Boundary
                || old[at].jump().is_some_and(|(guard, to)| guard.is_some() && to != label)
        };
        let end = index + (index..old.len()).take_while(is_inside).count();
        let Some((guard, _)) = old.get(end).and_then(Line::jump).filter(|it| it.1 == label) else {
            continue;
        };
        let mut pass = Pass {
            start: start.clone(),
            lines: old[index..end].to_vec(),
            roles: roles[index..end].to_vec(),
        };
        let after = guard.map(|guard| {
            let after = names.label();
            pass.lines.push(old[end].with(jump(Some(negated(guard)), after)));
            pass.roles.push(Role::Boundary);
            pass.line(Statement::Label(after))
        });
        if let Some(lines) = change(&pass, names) {
            function.hot.extend(lines.into_iter().chain(after));
            index = end + 1;
        }
    }
}
