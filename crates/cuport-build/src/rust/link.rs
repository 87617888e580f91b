//! Makes a separate PTX module for each kernel, holding only what that kernel reaches. The driver
//! compiles everything in a module, and gives a kernel as many registers as any function whose
//! address is taken needs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use bumpalo::Bump;
use cuport_syntax::ptx::{Datum, Item, Module, Number, Statement, SyntaxError, Type, Variable};

use super::finish::{Finished, Finisher, mangled};
use super::recursion::{self, Function, MOST_DEPTH, TOO_DEEP};
use super::symbols::Symbols;
use super::{Place, UserError, limits};

/// The first version of PTX that loads and stores 128 bits as one scalar. It needs a driver for CUDA
/// 12.3, so only the kernels with such accesses ask for it.
const WIDE_ACCESSES: &str = "8.3";

struct Linker<'a> {
    finisher: Finisher<'a>,
    finished: HashMap<usize, Finished<'a>>,
}

/// Returns the PTX module of each kernel in `ptx`, by its file name. `sources` is the folder of the
/// user's sources.
pub(super) fn kernels(
    ptx: &str,
    sources: &str,
) -> Result<BTreeMap<String, String>, Vec<UserError>> {
    let module = Module::parse(ptx).map_err(|error| vec![unreadable(error)])?;
    let arena = Bump::new();
    let finisher =
        Finisher { symbols: Symbols::new(&module), arena: &arena, sources, files: Vec::new() };
    let mut linker = Linker { finisher, finished: HashMap::new() };
    let (mut files, mut mistakes) = (BTreeMap::new(), Vec::new());
    for entry in module.kernels() {
        let Some(entry) = linker.finisher.symbols.index(entry) else { continue };
        let mistake = match linker.kernel(entry) {
            Ok((name, text)) => files.insert(name, text).map(|_| {
                let message = "two instances of this kernel have types of the same names; list each type once";
                UserError(linker.finished[&entry].start.clone().unwrap_or_default(), message.into())
            }),
            Err(mistake) => Some(mistake),
        };
        if let Some(mistake) = mistake.filter(|it| !mistakes.contains(it)) {
            mistakes.push(mistake);
        }
    }
    if mistakes.is_empty() { Ok(files) } else { Err(mistakes) }
}

fn unreadable(error: SyntaxError) -> UserError {
    UserError(Place::default(), format!("an `asm!` is not valid PTX: {error}"))
}

impl<'a> Linker<'a> {
    /// Finishes a function unless that has been done. `at` is the user's line that calls it.
    fn finish(&mut self, index: usize, at: &Place) -> Result<&Finished<'a>, UserError> {
        if !self.finished.contains_key(&index) {
            let function = self.finisher.symbols.function(index);
            let Some(body) = function.and_then(|it| it.body.as_ref()) else {
                let name = function.map_or("", |it| &it.signature.name);
                return Err(UserError(
                    at.clone(),
                    format!("there is no function `{name}` to call"),
                ));
            };
            self.finished
                .insert(index, self.finisher.finish(&body.statements().map_err(unreadable)?));
        }
        Ok(&self.finished[&index])
    }

    /// Adds the functions that `function` calls to `order`, and then `function` itself. `at` is the
    /// user's line that led here, and `open` is the chain of callers, which reveals recursion.
    fn visit(
        &mut self,
        function: usize,
        at: &Place,
        open: &mut Vec<usize>,
        order: &mut Vec<usize>,
    ) -> Result<(), UserError> {
        open.push(function);
        for (callee, place) in self.finish(function, at)?.calls.clone() {
            let place = place.unwrap_or_else(|| at.clone());
            let problem = match callee {
                None => "a call through a function pointer or a `dyn` has no bound on its stack; use a `match` or generics".into(),
                Some(callee) if open.contains(&callee) && (1..=MOST_DEPTH).contains(&self.finished[&open[0]].max_depth) => continue,
                Some(callee) if open.contains(&callee) => format!("recursion has no bound on its stack; give the kernel a `max_depth` of up to {MOST_DEPTH}, or use a loop"),
                Some(callee) if order.contains(&callee) => continue,
                Some(callee) => {
                    self.visit(callee, &place, open, order)?;
                    continue;
                }
            };
            return Err(UserError(place, problem));
        }
        open.pop();
        order.push(function);
        Ok(())
    }

    fn kernel(&mut self, entry: usize) -> Result<(String, String), UserError> {
        let (max_depth, mut order) = (self.finish(entry, &Place::default())?.max_depth, Vec::new());
        for start in self
            .finisher
            .symbols
            .index(TOO_DEEP)
            .filter(|_| max_depth > 0)
            .into_iter()
            .chain([entry])
        {
            self.visit(start, &Place::default(), &mut Vec::new(), &mut order)?;
        }
        let (symbols, arena) = (&self.finisher.symbols, self.finisher.arena);
        let functions = || order.iter().map(|index| &self.finished[index]);
        let mistake = |message: String| {
            UserError(self.finished[&entry].start.clone().unwrap_or_default(), message)
        };
        let [_, fingerprint, max_threads, min_blocks, name, ref parameters @ ..] =
            *self.finished[&entry].about.split(' ').collect::<Vec<&str>>()
        else {
            return Err(mistake("only `#[kernel]` may make an entry point".into()));
        };
        let shared: BTreeMap<&String, &[u64; 2]> =
            functions().flat_map(|function| &function.shared).collect();

        let named = functions().flat_map(|function| &function.variables).copied();
        let variables = self.variables(named.chain(symbols.index("cuport_state")).collect());
        limits::check_shared(name, shared.values().map(|&&layout| layout)).map_err(mistake)?;
        limits::check_statics(name, variables.values()).map_err(mistake)?;
        let bodies = order.iter().map(|&index| (index, &self.finished[&index]));
        let stack = limits::check_stack(name, bodies, max_depth).map_err(mistake)?;
        let prints =
            symbols.index("cuport_printed").is_some_and(|index| variables.contains_key(&index));
        let symbol = format!("_Z{}v", mangled(name));
        let mut all = functions().flat_map(|it| &it.body).filter_map(Statement::instruction);
        let version = if all.any(|it| it.opcode.contains(".b128")) {
            WIDE_ACCESSES
        } else {
            symbols.module.version
        };
        let items = variables.into_values().map(Item::Variable).collect();
        let preamble = Module { version, target: symbols.module.target.clone(), items };
        let mut text = format!(
            "// cuport: Rust, {}; {symbol}\n// takes: {}\n// stack: {stack}\n{preamble}",
            if prints { "prints" } else { "silent" },
            parameters.join(" "),
        );
        text += ".extern .shared .align 16 .b8 cuport_dynamic[];\n";
        for (name, [size, align]) in shared {
            let _ = writeln!(text, ".shared .align {align} .b8 {name}[{}];", size.max(&1));
        }
        let function = |&index: &usize| {
            let signature = symbols.function(index)?.signature.clone();
            Some(Function { signature, body: self.finished[&index].body.clone() })
        };
        let (kernels, called) =
            order.iter().filter_map(function).partition(|it| it.signature.is_kernel);
        recursion::bounded(called, max_depth, arena).iter().for_each(|it| _ = write!(text, "{it}"));
        for mut kernel in kernels {
            let [threads, blocks] = [max_threads, min_blocks].map(|it| it.parse().unwrap_or(0));
            kernel.signature.name = symbol.clone();
            kernel.signature.directives.push((".maxntid".into(), vec![threads, 1, 1]));
            kernel
                .signature
                .directives
                .extend((blocks != 0).then(|| (".minnctapersm".into(), vec![blocks])));
            let _ = write!(text, ".visible {kernel}");
        }
        text += ".visible .entry cuport_stop()\n{\ntrap;\n}\n";
        for (file, number) in self.finisher.files.iter().zip(1..) {
            let _ = writeln!(text, "{}", Item::File(number, file.clone()));
        }
        Ok((format!("{name}-{fingerprint}.ptx"), text))
    }

    /// Returns the definitions of the variables in `pending` and of all that they point to, in
    /// LLVM's order.
    fn variables(&self, mut pending: BTreeSet<usize>) -> BTreeMap<usize, Variable> {
        let mut found = BTreeMap::new();
        while let Some(index) = pending.pop_last() {
            let Item::Variable(variable) = &self.finisher.symbols.module.items[index] else {
                continue;
            };
            found.entry(index).or_insert_with(|| {
                let mut variable = variable.clone();
                for datum in &mut variable.initial {
                    if let Datum::Address { symbol, mask, .. } = datum
                        && let Some(dummy) = self.finisher.dummy(symbol, &mut pending)
                    {
                        let bits =
                            (dummy.bits_as(Type::U64) & *mask).unbounded_shr(mask.trailing_zeros());
                        *datum = Datum::Number(Number::Integer(bits));
                    }
                }
                variable
            });
        }
        found
    }
}
