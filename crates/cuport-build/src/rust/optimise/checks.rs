//! Makes each check of a trace as soon as its operands can be computed, together with the others that can.
//!
//! If one of them will fail, the thread goes on in a copy of the trace as it was. So it still does all
//! that comes before the first check that fails, and panics there.

use std::collections::BTreeMap;

use cuport_syntax::ptx::{Guard, Statement};

use super::addresses;
use super::conditions::{self, Condition};
use super::layout::Function;
use super::line::{Line, Names, copy, jump};
use super::traces::{self, Role};
use super::values::{Id, Values, is_pure};
use crate::rust::registers::written;

pub(super) fn hoist<'a>(function: &mut Function<'a>, names: &mut Names<'a>) {
    let roles = traces::roles(function);
    let (mut hot, mut slow) = (Vec::new(), Vec::new());
    for (lines, roles) in traces::split(&function.hot, &roles) {
        if roles[0] != Role::Boundary {
            trace(lines, roles, names, &mut hot, &mut slow);
        } else {
            hot.extend_from_slice(lines);
        }
    }
    function.hot = hot;
    function.cold.splice(..0, slow);
}

/// The indices of the checks that are made together, by the index of the line before which they are.
/// The first group is made at the start, and each other one in the place of its first check.
fn groups(roles: &[Role], ids: &[Option<Id>], values: &Values<'_>) -> BTreeMap<usize, Vec<usize>> {
    let mut groups = BTreeMap::from([(0, Vec::new())]);
    for check in (0..roles.len()).filter(|&index| roles[index] == Role::Check) {
        let ready = ids[check].map_or(check, |it| values.ready(it));
        match groups.range_mut(ready..).next() {
            Some((_, group)) => group.push(check),
            None => _ = groups.insert(check, vec![check]),
        }
    }
    groups.retain(|place, group| !group.is_empty() && *group != [*place]);
    groups
}

fn trace<'a>(
    lines: &[Line<'a>],
    roles: &[Role],
    names: &mut Names<'a>,
    hot: &mut Vec<Line<'a>>,
    slow: &mut Vec<Line<'a>>,
) {
    let mut values = Values::default();
    let ids = values.read(lines, roles);
    let groups = groups(roles, &ids, &values);
    let (mut fast, mut entries) = (Vec::<Vec<Line<'a>>>::new(), BTreeMap::new());
    let mut is_hoisted = vec![false; lines.len()];
    for (index, line) in lines.iter().enumerate() {
        let mut code = Vec::new();
        let group = groups.get(&index).map_or(&[][..], |it| it);
        let condition = |&check: &usize| Some((ids[check]?, lines[check].jump()?.0?.is_negated));
        let conditions: Vec<Condition> = group.iter().filter_map(condition).collect();
        if let Some((id, is_negated)) = conditions::any(&mut values, &conditions) {
            let predicate = values.compute(id, index, names, &mut code);
            let entry = *entries.entry(index).or_insert_with(|| names.label());
            code.push(jump(Some(Guard { predicate, is_negated }), entry));
            group.iter().for_each(|&check| is_hoisted[check] = true);
        }
        let result = line
            .instruction()
            .filter(|it| is_pure(it))
            .and_then(|it| written(it).next())
            .zip(ids[index]);
        let better = result.and_then(|(to, id)| {
            let address = addresses::widened_once(&mut values, id)
                .map(|it| values.compute(it, index, names, &mut code));
            Some(copy(to, address.or(values.early(id))?))
        });
        code.extend((!is_hoisted[index]).then(|| better.unwrap_or_else(|| line.statement.clone())));
        fast.push(code.into_iter().map(|it| line.with(it)).collect());
    }
    for (index, code) in fast.into_iter().enumerate() {
        let copies = values.copies.remove(&index).into_iter().flatten();
        hot.extend(copies.map(|it| lines[index].with(it)).chain(code));
    }
    let (Some(&first), Some(last)) = (entries.keys().next(), is_hoisted.iter().rposition(|&it| it))
    else {
        return;
    };
    for (line, index) in names.relabelled(&lines[first..=last]).into_iter().zip(first..) {
        slow.extend(entries.get(&index).map(|&label| line.with(Statement::Label(label))));
        // If no earlier check has failed, the last one does.
        let target = line.jump().filter(|_| index == last).map(|it| it.1);
        slow.push(target.map_or(line.clone(), |target| line.with(jump(None, target))));
    }
}
