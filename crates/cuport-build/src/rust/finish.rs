//! Finishes a PTX function: rewrites its body, and notes the functions and variables that it uses.
//!
//! `cuport-kernel` and `#[kernel]` leave comments in the PTX for this module. `// cuport kernel`
//! and `// cuport depth` describe an entry, `// cuport shared` declares a shared variable, and `// cuport at` names a
//! register that points to the caller's source location.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use super::floats::{self, fusible};
use super::items::{Item, Kind, Module, is_in_word, words};
use super::{Place, loops};

/// The panic functions of `core` whose calls are redirected. The replacement of each is named
/// `cuport_` and the last part of its path.
const REPLACED: [&str; 5] = [
    "core::panicking::panic_bounds_check",
    "core::slice::index::slice_index_fail",
    "core::option::expect_failed",
    "core::result::unwrap_failed",
    "core::panicking::panic_fmt",
];

#[derive(Default)]
pub(super) struct Finished {
    pub(super) body: String,
    /// The index of each item that the function calls, with the user's last line before the call.
    /// The index is `None` for a call through a pointer.
    pub(super) calls: Vec<(Option<usize>, Option<Place>)>,
    pub(super) variables: BTreeSet<usize>,
    /// The size and the alignment of each shared variable, by its symbol.
    pub(super) shared: BTreeMap<String, [u64; 2]>,
    /// The first line of the user's source that appears in the function.
    pub(super) start: Option<Place>,
    /// For an entry, the text that follows `// cuport kernel`.
    pub(super) about: String,
    /// For an entry, its `max_depth`.
    pub(super) max_depth: u64,
}

pub(super) struct Finisher<'m, 'a> {
    pub(super) module: &'m Module<'a>,
    /// The folder of the user's sources.
    pub(super) sources: &'m str,
    /// The user's files that `.loc` directives have named so far. A file's number is its index plus
    /// one.
    pub(super) files: Vec<String>,
}

/// Returns `name` as C++ would mangle it. The emulator and NVIDIA's tools demangle such a name to
/// show it.
pub(super) fn mangled(name: &str) -> String {
    let name =
        name.trim_start_matches("r#").replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    format!("{}{name}", name.len())
}

/// If the instruction on `line` only moves an address, returns its destination and its source.
fn moved_address(line: &str) -> Option<(&str, &str)> {
    let (opcode, operands) = line.trim().split_once(char::is_whitespace)?;
    let (to, from) = operands.trim().strip_suffix(';')?.split_once(", ")?;
    ["mov.b64", "mov.u64", "cvta.global.u64"].contains(&opcode).then_some((to, from))
}

impl Finisher<'_, '_> {
    pub(super) fn finish(&mut self, function: &Item<'_>) -> Finished {
        let (mut done, mut place) = (Finished::default(), None::<Place>);
        let body = floats::exact(function.body);
        let (origins, needed) = addresses(&body);
        let (is_fused, mut is_in_libm) = (function.body.contains("// cuport kernel fused "), false);
        for line in body.lines().map(str::trim) {
            // Code from `libm` is never fused, because its accuracy depends on each of its
            // roundings.
            let line = &*if is_fused && !is_in_libm { fusible(line) } else { line.into() };
            let marked = if let Some(position) = line.strip_prefix(".loc\t") {
                self.position(position).inspect(|at| is_in_libm = self.is_in_libm(&at.file))
            } else if let Some(register) = line.strip_prefix("// cuport at ") {
                std::iter::successors(Some(register), |from| origins.get(from).copied())
                    .take(8)
                    .last()
                    .and_then(|symbol| self.location(symbol))
            } else {
                if moved_address(line).is_none_or(|(to, _)| needed.contains(to)) {
                    self.statement(line, place.as_ref(), &mut done);
                }
                None
            };
            // Positions outside the user's sources are dropped, so that inlined library code keeps
            // the line of the user's call.
            let Some(marked) =
                marked.filter(|marked| marked.line != 0 && marked.file.starts_with(self.sources))
            else {
                continue;
            };
            if place.as_ref().is_none_or(|old| (old.line, &old.file) != (marked.line, &marked.file))
            {
                let known = self.files.iter().position(|file| *file == marked.file);
                let number = known.unwrap_or(self.files.len()) + 1;
                self.files.extend(known.is_none().then(|| marked.file.clone()));
                let _ = writeln!(done.body, ".loc {number} {} {}", marked.line, marked.column);
            }
            done.start.get_or_insert_with(|| marked.clone());
            place = Some(marked);
        }
        Finished { body: loops::with_effects(&done.body), ..done }
    }

    fn is_in_libm(&self, file: &str) -> bool {
        let package =
            file.rsplit_once("/src/math/").and_then(|(folder, _)| folder.rsplit('/').next());
        !file.starts_with(self.sources) && package.is_some_and(|name| name.starts_with("libm"))
    }

    /// Reads `FILE LINE COLUMN`.
    fn position(&self, text: &str) -> Option<Place> {
        let mut numbers = words(text);
        let file = self.module.files.get(numbers.next()?)?.clone();
        Some(Place {
            file,
            line: numbers.next()?.parse().ok()?,
            column: numbers.next()?.parse().ok()?,
        })
    }

    /// Reads the `core::panic::Location` in a variable.
    fn location(&self, symbol: &str) -> Option<Place> {
        let mut fields = self.module.initial(symbol)?;
        let (text, length, position) =
            (fields.next()?, fields.next()?.parse().ok()?, fields.next()?.parse::<u64>().ok()?);
        let file = self
            .module
            .initial(text)?
            .take(length)
            .map(|byte| byte.parse().ok())
            .collect::<Option<Vec<u8>>>()?;
        Some(Place {
            file: String::from_utf8(file).ok()?,
            line: position as u32,
            column: (position >> 32) as u32,
        })
    }

    fn statement(&self, line: &str, place: Option<&Place>, done: &mut Finished) {
        if let Some(about) = line.strip_prefix("// cuport kernel ") {
            done.about = about.into();
        } else if let Some(depth) = line.strip_prefix("// cuport depth ") {
            done.max_depth = depth.parse().unwrap_or(0);
        } else if let Some(shared) = line.strip_prefix("// cuport shared ")
            && let [register, identity, size, align, name] =
                *shared.split(' ').collect::<Vec<&str>>()
        {
            let symbol =
                format!("_ZN{}{}E", mangled(&format!("s{identity}_{size}_{align}")), mangled(name));
            let _ = writeln!(done.body, "mov.u32 {register}, {symbol};");
            done.shared.insert(symbol, [size, align].map(|number| number.parse().unwrap_or(1)));
        } else if line.starts_with("call") {
            let callee = words(line).find_map(|word| self.module.index(word));
            let used = callee.map(|callee| self.stand_in(callee));
            let [old, new] =
                [callee, used].map(|index| index.map_or("", |index| self.module.items[index].name));
            let _ = writeln!(done.body, "{}", line.replacen(old, new, 1));
            done.calls.push((used, place.cloned()));
        } else if !["//", "$L__tmp", "$L__func_"].iter().any(|start| line.starts_with(start))
            && !line.is_empty()
        {
            let code = line.split("//").next().unwrap_or_default();
            let _ = writeln!(done.body, "{}", self.resolved(code, &mut done.variables));
        }
    }

    fn stand_in(&self, callee: usize) -> usize {
        let (items, parameters) =
            (&self.module.items, |item: &Item<'_>| item.head.matches(".param .b64").count());
        // The path starts with the crate's name, and the user's code is in a crate named `gpu_...`.
        let path = format!("{:#}", rustc_demangle::demangle(items[callee].name));
        let name = path.rsplit("::").next().filter(|_| REPLACED.contains(&&*path));
        let stand_in = name.and_then(|name| self.module.index(&format!("cuport_{name}")));
        // LLVM may have removed a parameter that no caller needs.
        stand_in
            .filter(|&index| parameters(&items[index]) == parameters(&items[callee]))
            .unwrap_or(callee)
    }

    /// Adds the variables that `code` names to `variables`, and returns `code` with a dummy number
    /// in place of each function's address. Calls through a pointer are refused, so a function is
    /// never needed just for its address. Most such functions belong to `core::fmt`.
    pub(super) fn resolved(&self, code: &str, variables: &mut BTreeSet<usize>) -> String {
        let mut text = String::new();
        for piece in code.split_inclusive(|letter| !is_in_word(letter)) {
            let word = piece.trim_end_matches(|letter| !is_in_word(letter));
            match self.module.index(word) {
                Some(index) if self.module.items[index].kind != Kind::Variable => {
                    let _ = write!(text, "{}{}", 16 * (index + 1), &piece[word.len()..]);
                }
                variable => {
                    variables.extend(variable);
                    text += piece;
                }
            }
        }
        text
    }
}

/// Returns the register or symbol from which each register gets its address, and the set of
/// registers that real instructions need. An address that only a `// cuport` comment uses is not in
/// the set, so the instructions that move it can be dropped.
fn addresses(body: &str) -> (HashMap<&str, &str>, BTreeSet<&str>) {
    let (mut sources, mut pending) = (HashMap::<&str, Vec<&str>>::new(), Vec::new());
    for line in body.lines().filter(|line| !line.trim_start().starts_with("//")) {
        match moved_address(line) {
            // A destination in braces unpacks a register. Such a move goes to the next arm, and is
            // always kept.
            Some((to, from)) if to.starts_with('%') => {
                sources.entry(to).or_default().extend(words(from))
            }
            found => pending.extend(
                words(line).filter(|word| word.starts_with('%')).chain(found.map(|(to, _)| to)),
            ),
        }
    }
    let mut needed = BTreeSet::new();
    while let Some(register) = pending.pop() {
        if needed.insert(register) {
            pending.extend(sources.get(register).into_iter().flatten());
        }
    }
    (sources.into_iter().filter_map(|(to, from)| Some((to, *from.first()?))).collect(), needed)
}
