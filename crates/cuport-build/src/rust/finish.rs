//! Finishes a PTX function: rewrites its body, and notes the functions and variables that it uses.
//!
//! `cuport-kernel` and `#[kernel]` leave comments in the PTX for this module. `// cuport kernel`
//! and `// cuport depth` describe an entry, `// cuport shared` declares a shared variable, and `// cuport at` names a
//! register that points to the caller's source location.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bumpalo::Bump;
use cuport_syntax::ptx::{Datum, Instruction, Number, Operand, Position, Statement, Type};

use super::floats::{self, fusible};
use super::optimise::optimised;
use super::recursion::callee;
use super::symbols::Symbols;
use super::{Place, loops, parsed};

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
pub(super) struct Finished<'a> {
    pub(super) body: Vec<Statement<'a>>,
    /// The index of each item that the function calls, with the user's last line before the call.
    /// The index is `None` for a call through a pointer.
    pub(super) calls: Vec<(Option<usize>, Option<Place>)>,
    pub(super) variables: BTreeSet<usize>,
    /// The size and the alignment of each shared variable, by its symbol.
    pub(super) shared: BTreeMap<String, [u64; 2]>,
    /// The first line of the user's source that appears in the function.
    pub(super) start: Option<Place>,
    /// For an entry, the text that follows `// cuport kernel`.
    pub(super) about: &'a str,
    /// For an entry, its `max_depth`.
    pub(super) max_depth: u64,
}

pub(super) struct Finisher<'a> {
    pub(super) symbols: Symbols<'a>,
    /// Holds the text of new statements.
    pub(super) arena: &'a Bump,
    /// The folder of the user's sources.
    pub(super) sources: &'a str,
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

/// If `instruction` only moves an address, returns its destination and its source.
fn moved_address<'i, 'a>(instruction: &'i Instruction<'a>) -> Option<(&'a str, &'i Operand<'a>)> {
    let [to, from] = &instruction.operands[..] else { return None };
    let is_move = ["mov.b64", "mov.u64", "cvta.global.u64"].contains(&instruction.opcode);
    Some((
        to.name().filter(|it| is_move && it.starts_with('%') && instruction.guard.is_none())?,
        from,
    ))
}

impl<'a> Finisher<'a> {
    pub(super) fn finish(&mut self, body: &[Statement<'a>]) -> Finished<'a> {
        let (mut done, mut place) = (Finished::default(), None::<Place>);
        let body = floats::exact(body, self.arena);
        let (origins, needed) = addresses(&body);
        let is_fused = body.iter().any(
            |it| matches!(it, Statement::Comment(text) if text.starts_with("cuport kernel fused ")),
        );
        let mut is_in_libm = false;
        for mut statement in body {
            let mut marked = None;
            match &mut statement {
                Statement::Loc(position, _) => {
                    marked = self
                        .position(*position)
                        .inspect(|at| is_in_libm = self.is_in_libm(&at.file));
                }
                Statement::Comment(text) => match text.strip_prefix("cuport at ") {
                    Some(register) => {
                        let chain = std::iter::successors(Some(register), |from| {
                            origins.get(from).copied()
                        });
                        marked = chain.take(8).last().and_then(|symbol| self.location(symbol));
                    }
                    None => self.comment(text, &mut done),
                },
                Statement::Label(name)
                    if name.starts_with("$L__tmp") || name.starts_with("$L__func_") => {}
                Statement::Instruction(it)
                    if moved_address(it).is_some_and(|(to, _)| !needed.contains(to)) => {}
                // Code from `libm` is never fused, because its accuracy depends on each of its roundings.
                Statement::Instruction(instruction) if is_fused && !is_in_libm => {
                    instruction.opcode = fusible(instruction.opcode, self.arena);
                    self.keep(statement, place.as_ref(), &mut done);
                }
                _ => self.keep(statement, place.as_ref(), &mut done),
            }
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
                done.body.push(Statement::Loc(
                    [number as u64, marked.line.into(), marked.column.into()],
                    None,
                ));
            }
            done.start.get_or_insert_with(|| marked.clone());
            place = Some(marked);
        }
        Finished { body: optimised(loops::with_effects(&done.body), self.arena), ..done }
    }

    fn is_in_libm(&self, file: &str) -> bool {
        let package =
            file.rsplit_once("/src/math/").and_then(|(folder, _)| folder.rsplit('/').next());
        !file.starts_with(self.sources) && package.is_some_and(|name| name.starts_with("libm"))
    }

    fn position(&self, [file, line, column]: Position) -> Option<Place> {
        Some(Place {
            file: self.symbols.files.get(&file)?.to_string(),
            line: line as u32,
            column: column as u32,
        })
    }

    /// Reads the `core::panic::Location` in a variable.
    fn location(&self, symbol: &str) -> Option<Place> {
        let number = |datum: &Datum| match datum {
            Datum::Number(number) => Some(number.bits_as(Type::U64)),
            Datum::Address { .. } => None,
        };
        let [Datum::Address { symbol, .. }, length, position, ..] = self.symbols.initial(symbol)?
        else {
            return None;
        };
        let bytes = self.symbols.initial(symbol)?.iter().take(number(length)? as usize);
        let file =
            String::from_utf8(bytes.map(|it| Some(number(it)? as u8)).collect::<Option<_>>()?)
                .ok()?;
        number(position).map(|position| Place {
            file,
            line: position as u32,
            column: (position >> 32) as u32,
        })
    }

    fn comment(&self, text: &'a str, done: &mut Finished<'a>) {
        if let Some(about) = text.strip_prefix("cuport kernel ") {
            done.about = about;
        } else if let Some(depth) = text.strip_prefix("cuport depth ") {
            done.max_depth = depth.parse().unwrap_or(0);
        } else if let Some(shared) = text.strip_prefix("cuport shared ")
            && let [register, identity, size, align, name] =
                *shared.split(' ').collect::<Vec<&str>>()
        {
            let symbol =
                format!("_ZN{}{}E", mangled(&format!("s{identity}_{size}_{align}")), mangled(name));
            done.body
                .extend(parsed(self.arena.alloc_str(&format!("mov.u32 {register}, {symbol};"))));
            done.shared.insert(symbol, [size, align].map(|number| number.parse().unwrap_or(1)));
        }
    }

    fn keep(&self, mut statement: Statement<'a>, place: Option<&Place>, done: &mut Finished<'a>) {
        if let Some(name) = callee(&mut statement) {
            *name = self.stand_in(name).unwrap_or(name);
            done.calls.push((self.symbols.index(name), place.cloned()));
        } else if let Statement::Instruction(instruction) = &mut statement {
            instruction.operands.iter_mut().for_each(|it| self.resolve(it, &mut done.variables));
        }
        done.body.push(statement);
    }

    fn stand_in(&self, callee: &str) -> Option<&'a str> {
        let signature =
            |name: &str| Some(&self.symbols.function(self.symbols.index(name)?)?.signature);
        // The path starts with the crate's name, and the user's code is in a crate named `gpu_...`.
        let path = format!("{:#}", rustc_demangle::demangle(callee));
        let name = path.rsplit("::").next().filter(|_| REPLACED.contains(&&*path))?;
        let stand_in = signature(&format!("cuport_{name}"))?;
        // LLVM may have removed a parameter that no caller needs.
        (stand_in.parameters.len() == signature(callee)?.parameters.len()).then_some(&stand_in.name)
    }

    fn resolve(&self, operand: &mut Operand<'a>, variables: &mut BTreeSet<usize>) {
        match operand {
            Operand::Name(name, _) => {
                self.dummy(name, variables)
                    .into_iter()
                    .for_each(|it| *operand = Operand::Number(it));
            }
            Operand::Address(parts) | Operand::List(parts) => {
                parts.iter_mut().for_each(|it| self.resolve(it, variables))
            }
            _ => variables
                .extend(operand.names().into_iter().filter_map(|it| self.symbols.index(it))),
        }
    }

    /// If `name` is a variable, adds it to `variables`. If it is a function, returns a dummy number for its
    /// address. Calls through a pointer are refused, so a function is never needed just for its address. Most such
    /// functions belong to `core::fmt`.
    pub(super) fn dummy(&self, name: &str, variables: &mut BTreeSet<usize>) -> Option<Number> {
        let index = self.symbols.index(name)?;
        let dummy = self.symbols.function(index).map(|_| Number::Integer(16 * (index as u64 + 1)));
        variables.extend(dummy.is_none().then_some(index));
        dummy
    }
}

/// Returns the register or symbol from which each register gets its address, and the set of
/// registers that real instructions need. An address that only a `// cuport` comment uses is not in
/// the set, so the instructions that move it can be dropped.
fn addresses<'a>(body: &[Statement<'a>]) -> (HashMap<&'a str, &'a str>, BTreeSet<&'a str>) {
    let (mut sources, mut pending) = (HashMap::<&str, Vec<&str>>::new(), Vec::new());
    for instruction in body.iter().filter_map(Statement::instruction) {
        match moved_address(instruction) {
            Some((to, from)) => sources.entry(to).or_default().extend(from.names()),
            None => pending.extend(instruction.operands.iter().flat_map(Operand::names)),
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
