//! Bounds a kernel's recursion, so that the size of its stack is known. Each function that leads to a
//! recursive call is copied once for each depth, and the last copies only panic.

use std::collections::HashSet;
use std::fmt::Write;

use super::items::words;

/// The function of `cuport-kernel` that makes that panic.
pub(super) const TOO_DEEP: &str = "cuport_too_deep";
pub(super) const MOST_DEPTH: u64 = 1024;

pub(super) struct Function<'a> {
    pub(super) name: &'a str,
    pub(super) head: &'a str,
    pub(super) body: &'a str,
}

/// The function that `line` calls, if it is one of `names`.
fn callee<'a>(line: &'a str, names: &HashSet<&str>) -> Option<&'a str> {
    line.starts_with("call").then(|| words(line).find(|word| names.contains(word)))?
}

/// The text of `functions`. Each stands after those that it calls, except where the call is recursive.
pub(super) fn bounded(functions: &[Function<'_>], max_depth: u64) -> String {
    let mut later = HashSet::from_iter(functions.iter().map(|it| it.name));
    let (mut text, mut copied, mut recursive) = (String::new(), HashSet::new(), Vec::new());
    for function @ Function { name, head, body } in functions {
        if body.lines().any(|line| callee(line, &later).or(callee(line, &copied)).is_some()) {
            copied.insert(*name);
            recursive.push(function);
        } else {
            let _ = writeln!(text, "{head}{{\n{body}}}");
        }
        later.remove(name);
    }
    let copy =
        |name: &str, depth: u64| if depth == 0 { name.into() } else { format!("{name}${depth}") };
    for Function { name, head, .. } in &recursive {
        let head = head.replacen(name, &copy(name, max_depth + 1), 1);
        let _ = writeln!(text, "{head}{{\ncall.uni {TOO_DEEP}, ();\nret;\n}}");
    }
    for depth in (0..=max_depth).rev() {
        let mut later = copied.clone();
        for Function { name, head, body } in &recursive {
            let _ = writeln!(text, "{}{{", head.replacen(name, &copy(name, depth), 1));
            for line in body.lines() {
                let called =
                    callee(line, &copied).map(|it| (it, depth + u64::from(later.contains(it))));
                text += &match called {
                    None => format!("{line}\n"),
                    Some((name, depth)) => line.replacen(name, &copy(name, depth), 1) + "\n",
                };
            }
            text += "}\n";
            later.remove(name);
        }
    }
    text
}
