//! Makes a separate PTX module for each kernel, holding only what that kernel reaches. The driver
//! compiles everything in a module, and gives a kernel as many registers as any function whose
//! address is taken needs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use super::finish::{Finished, Finisher, mangled};
use super::items::{Item, Kind, Module, quoted};
use super::recursion::{self, Function, MOST_DEPTH, TOO_DEEP};
use super::{Mistake, Place, limits};

/// The first version of PTX that loads and stores 128 bits as one scalar. It needs a driver for CUDA
/// 12.3, so only the kernels with such accesses ask for it.
const WIDE_ACCESSES: &str = ".version 8.3";

struct Linker<'m, 'a> {
    finisher: Finisher<'m, 'a>,
    finished: HashMap<usize, Finished>,
}

/// Returns the PTX module of each kernel in `ptx`, by its file name. `sources` is the folder of the
/// user's sources.
pub(super) fn kernels(ptx: &str, sources: &str) -> Result<BTreeMap<String, String>, Vec<Mistake>> {
    let module = Module::parse(ptx);
    let mut linker = Linker {
        finisher: Finisher { module: &module, sources, files: Vec::new() },
        finished: HashMap::new(),
    };
    let (mut files, mut mistakes) = (BTreeMap::new(), Vec::new());
    for entry in (0..module.items.len()).filter(|&index| module.items[index].kind == Kind::Entry) {
        let mistake = match linker.kernel(entry) {
            Ok((name, text)) => files.insert(name, text).map(|_| {
                let message = "two instances of this kernel have types of the same names; list each type once";
                Mistake(linker.finished[&entry].start.clone().unwrap_or_default(), message.into())
            }),
            Err(mistake) => Some(mistake),
        };
        mistakes.extend(
            mistake
                .filter(|mistake| !mistakes.contains(mistake))
                .into_iter()
                .collect::<Vec<Mistake>>(),
        );
    }
    if mistakes.is_empty() { Ok(files) } else { Err(mistakes) }
}

impl Linker<'_, '_> {
    /// Adds the functions that `function` calls to `order`, and then `function` itself. `at` is the
    /// user's line that led here, and `open` is the chain of callers, which reveals recursion.
    fn visit(
        &mut self,
        function: usize,
        at: &Place,
        open: &mut Vec<usize>,
        order: &mut Vec<usize>,
    ) -> Result<(), Mistake> {
        let items = &self.finisher.module.items;
        let finished =
            self.finished.entry(function).or_insert_with(|| self.finisher.finish(&items[function]));
        open.push(function);
        for (callee, place) in finished.calls.clone() {
            let place = place.unwrap_or_else(|| at.clone());
            let problem = match callee {
                None => "a call through a function pointer or a `dyn` has no bound on its stack; use a `match` or generics".into(),
                Some(callee) if open.contains(&callee) && (1..=MOST_DEPTH).contains(&self.finished[&open[0]].max_depth) => continue,
                Some(callee) if open.contains(&callee) => format!("recursion has no bound on its stack; give the kernel a `max_depth` of up to {MOST_DEPTH}, or use a loop"),
                Some(callee) if items[callee].kind == Kind::Undefined => format!("there is no function `{}` to call", items[callee].name),
                Some(callee) if order.contains(&callee) => continue,
                Some(callee) => {
                    self.visit(callee, &place, open, order)?;
                    continue;
                }
            };
            return Err(Mistake(place, problem));
        }
        open.pop();
        order.push(function);
        Ok(())
    }

    fn kernel(&mut self, entry: usize) -> Result<(String, String), Mistake> {
        let (module, mut order) = (self.finisher.module, Vec::new());
        let max_depth = self
            .finished
            .entry(entry)
            .or_insert_with(|| self.finisher.finish(&module.items[entry]))
            .max_depth;
        for start in module.index(TOO_DEEP).filter(|_| max_depth > 0).into_iter().chain([entry]) {
            self.visit(start, &Place::default(), &mut Vec::new(), &mut order)?;
        }
        let functions = || order.iter().map(|index| &self.finished[index]);
        let mistake = |message: String| {
            Mistake(self.finished[&entry].start.clone().unwrap_or_default(), message)
        };
        let [_, fingerprint, max_threads, min_blocks, name, ref parameters @ ..] =
            *self.finished[&entry].about.split(' ').collect::<Vec<&str>>()
        else {
            return Err(mistake("only `#[kernel]` may make an entry point".into()));
        };
        let shared: BTreeMap<&String, &[u64; 2]> =
            functions().flat_map(|function| &function.shared).collect();

        let variables = self.variables(
            functions()
                .flat_map(|function| &function.variables)
                .copied()
                .chain(module.index("cuport_state"))
                .collect(),
        );
        limits::check_shared(name, shared.values().map(|&&layout| layout)).map_err(mistake)?;
        limits::check_statics(name, variables.values()).map_err(mistake)?;
        let bodies = order.iter().map(|&index| (index, &self.finished[&index]));
        let stack = limits::check_stack(name, bodies, max_depth).map_err(mistake)?;
        let prints =
            module.index("cuport_printed").is_some_and(|index| variables.contains_key(&index));
        let symbol = format!("_Z{}v", mangled(name));
        let mut preamble = module.preamble.clone();
        if functions().any(|function| function.body.contains(".b128")) {
            preamble = preamble.replace(".version 6.3", WIDE_ACCESSES);
        }
        let mut text = format!(
            "// cuport: Rust, {}; {symbol}\n// takes: {}\n// stack: {stack}\n{preamble}",
            if prints { "prints" } else { "silent" },
            parameters.join(" "),
        );
        variables.values().for_each(|line| _ = writeln!(text, "{line}"));
        text += ".extern .shared .align 16 .b8 cuport_dynamic[];\n";
        for (name, [size, align]) in shared {
            let _ = writeln!(text, ".shared .align {align} .b8 {name}[{}];", size.max(&1));
        }
        let function = |index: &usize| {
            let Item { name, head, .. } = module.items[*index];
            let head = head.trim_start_matches(".visible ").trim_start_matches(".weak ");
            Function { name, head, body: &self.finished[index].body }
        };
        let called = Vec::from_iter(order.iter().filter(|&&index| index != entry).map(function));
        text += &recursion::bounded(&called, max_depth);
        let mut bounds = format!(".maxntid {max_threads}, 1, 1\n");
        bounds.extend((min_blocks != "0").then(|| format!(".minnctapersm {min_blocks}\n")));
        let Function { name: own, head, body } = function(&entry);
        let _ = writeln!(text, ".visible {}{bounds}{{\n{body}}}", head.replacen(own, &symbol, 1));
        text += ".visible .entry cuport_stop()\n{\ntrap;\n}\n";
        for (file, number) in self.finisher.files.iter().zip(1..) {
            let _ = writeln!(text, ".file {number} {}", quoted(file));
        }
        Ok((format!("{name}-{fingerprint}.ptx"), text))
    }

    /// Returns the definitions of the variables in `pending` and of all that they point to, in
    /// LLVM's order.
    fn variables(&self, mut pending: BTreeSet<usize>) -> BTreeMap<usize, String> {
        let mut found = BTreeMap::new();
        while let Some(index) = pending.pop_last() {
            found.entry(index).or_insert_with(|| {
                self.finisher.resolved(self.finisher.module.items[index].head, &mut pending)
            });
        }
        found
    }
}
