//! Reads a program's host side: `main` and all that it uses, in whichever source that is defined.

mod calls;
mod cuda;
mod exceptions;
mod exports;
mod launches;
mod statics;
mod streams;
mod types;
mod variadic;

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use clang_sys::*;
use memchr::memmem;

pub(super) use self::cuda::is_unknown_attribute;
pub(super) use self::streams::new_stream;
use super::clang::{self, Cursor};
use super::declarations::{FUNCTIONS, is_in};
use super::headers::{self, STANDARD};
use super::{FLAGS, MOST_PARSES, PRELUDE, Reader, probes};
use crate::launcher::Interface;
use crate::tree::{Function, FunctionId, INT, Node, Op, Program, RecordId, Type, VariableId};

/// As `FLAGS`, for sources in C and in C++. With `__NO_CTYPE`, `isdigit` and its kin are functions.
const COMMON: &str =
    "-ferror-limit=0 -fno-spell-checking -w -Wno-return-type -D__NO_CTYPE -DCUPORT_HOST";
const FOR_C: &str = "-x c -std=gnu11 -Wno-implicit-function-declaration -Wno-implicit-int -Wno-int-conversion -Wno-incompatible-function-pointer-types";
const FOR_CPP: &str = "-x c++ -std=gnu++14 -fno-access-control -Wno-c++11-narrowing -Wno-reserved-user-defined-literal";

pub(super) struct Host<'a> {
    pub(super) interface: &'a Interface,
    /// The root of each source.
    units: Vec<Cursor<'a>>,
    /// The functions and variables that other sources can name, by their symbols.
    definitions: HashMap<String, Cursor<'a>>,
    /// The variables outside any function, in their order.
    globals: Vec<Cursor<'a>>,
    kernels: Vec<Cursor<'a>>,
    /// A struct that several sources declare is one record.
    records: HashMap<String, RecordId>,
}

impl<'a> Host<'a> {
    fn new(interface: &'a Interface, units: Vec<Cursor<'a>>) -> Self {
        let (mut definitions, mut globals) = (HashMap::<String, Cursor<'a>>::new(), Vec::new());
        let mut pending = Vec::from_iter(units.iter().rev().copied());
        while let Some(cursor) = pending.pop() {
            let is_variable = cursor.kind() == CXCursor_VarDecl
                && (cursor.storage() != CX_SC_Extern || cursor.is_definition());
            if matches!(
                cursor.kind(),
                CXCursor_TranslationUnit | CXCursor_LinkageSpec | CXCursor_UnexposedDecl
            ) || (cursor.kind() == CXCursor_Namespace && !cursor.is_in_system())
            {
                pending.extend(cursor.children().into_iter().rev());
            } else if is_variable || (FUNCTIONS.contains(&cursor.kind()) && cursor.is_definition())
            {
                globals.extend((is_variable && !cursor.is_in_system()).then_some(cursor));
                // A program's own definition wins over a weak one of the SDK's, and one with a value over one without.
                let rank = |it: Cursor<'_>| (!it.is_in_system(), it.initializer().is_some());
                if cursor.is_external() && !cursor.symbol().is_empty() {
                    let known = definitions.entry(cursor.symbol()).or_insert(cursor);
                    *known = if rank(cursor) > rank(*known) { cursor } else { *known };
                }
            }
        }
        let kernels = units.iter().flat_map(|&unit| super::find_kernels(unit).0).collect();
        Self { interface, kernels, units, definitions, globals, records: HashMap::new() }
    }
}

/// `text` with each launch as `<<<...>>>`. Editors have often made `<< <...>> >` of that, which only nvcc takes.
fn with_whole_brackets(mut text: Vec<u8>) -> Vec<u8> {
    for start in Vec::from_iter(memmem::find_iter(&text, b"<< <")) {
        let launch = text[start..].split_mut(|&byte| byte == b';').next().unwrap_or_default();
        if let Some(end) = memmem::find(launch, b">> >") {
            launch[..4].copy_from_slice(b"<<< ");
            launch[end..][..4].copy_from_slice(b" >>>");
        }
    }
    text
}

/// The program, whose first root is the function that calls `main`. In a library, that only sets up.
pub(crate) fn read(
    libclang: &Path,
    files: &[PathBuf],
    flags: &[OsString],
    interface: &Interface,
    is_library: bool,
) -> Result<Program, String> {
    clang::load(libclang)?;
    let mut asked = BTreeSet::new();
    for parses in 1.. {
        let questions = probes::source(&asked);
        let parse = |file: &PathBuf| {
            let (own, questions) = match file.extension().and_then(OsStr::to_str) {
                Some("c") => (Vec::from_iter(FOR_C.split(' ')), ""),
                Some("cu" | "CU") => {
                    (FLAGS.split(' ').chain([PRELUDE, "-include", STANDARD]).collect(), &*questions)
                }
                _ => (FOR_CPP.split(' ').chain(["-include", STANDARD]).collect(), &*questions),
            };
            let words = COMMON
                .split(' ')
                .chain(own)
                .map(OsStr::new)
                .chain(flags.iter().map(OsString::as_os_str));
            let arguments = Vec::from_iter(words.chain(["-include".as_ref(), file.as_os_str()]));
            let text = with_whole_brackets(
                fs::read(file)
                    .map_err(|cause| format!("cannot read {}: {cause}", file.display()))?,
            );
            headers::parse(
                &arguments,
                &[("/cuport/questions".as_ref(), questions.as_bytes()), (file.as_os_str(), &text)],
            )
            .ok_or_else(|| format!("libclang cannot read {}", file.display()))
        };
        let sources = files.iter().map(parse).collect::<Result<Vec<_>, String>>()?;
        let mut reader = Reader::new(
            Program { is_host: true, is_library, ..Program::default() },
            &sources,
            &asked,
        );
        reader.host = Some(Host::new(interface, sources.iter().map(|it| it.root()).collect()));
        reader.start()?;
        if reader.probes.wanted.is_empty() || parses == MOST_PARSES {
            return Ok(reader.program);
        }
        asked.append(&mut reader.probes.wanted);
    }
    unreachable!("the loop ends at `MOST_PARSES`")
}

impl<'a> Reader<'a> {
    /// The definition of a function or a variable, which on the host may be in another source.
    pub(super) fn definition(&mut self, declaration: Cursor<'a>) -> Option<Cursor<'a>> {
        let has_symbol =
            declaration.kind() == CXCursor_VarDecl || FUNCTIONS.contains(&declaration.kind());
        let is_linked = has_symbol
            && declaration.is_external()
            && !is_in(declaration, "constant")
            && (declaration.kind() != CXCursor_VarDecl || !is_in(declaration, "device"));
        let own = declaration.definition();
        if own.is_none()
            && self.host.is_some()
            && declaration.kind() == CXCursor_FunctionDecl
            && declaration.template().is_some()
            && !declaration.is_in_system()
        {
            return self.probes.instance(declaration);
        }
        let is_settled = own.is_some_and(|it| it.kind() != CXCursor_VarDecl && !it.is_in_system());
        self.host
            .as_ref()
            .filter(|_| is_linked && !is_settled)
            .and_then(|host| host.definitions.get(&declaration.symbol()).copied())
            .or(own)
    }

    fn start(&mut self) -> Result<(), String> {
        let host = self.host.as_ref().ok_or("there is no host side")?;
        let (main, globals) = (host.definitions.get("main").copied(), host.globals.clone());
        let definitions = Vec::from_iter(host.definitions.values().copied());
        let has_heap = host.interface.launchers.iter().any(|it| it.has_heap);
        let start = has_heap.then(|| Node::library("cuda::use_heap()?", &Type::Void, []));
        let mut statements = Vec::from_iter(start);
        let start =
            self.program.add(Function { name: "start".into(), result: INT, ..Function::default() });
        self.program.roots.push(start);
        let eager = Vec::from_iter(globals.into_iter().filter_map(|it| self.eager_static(it)));
        statements.extend(eager.into_iter().map(|id: VariableId| {
            Node::library("{p0}", &Type::Void, [self.program.place_of(id).address()])
        }));
        let status = match (main, self.program.is_library) {
            (Some(main), false) => self.main_call(main),
            (None, true) => {
                self.add_exports(definitions);
                Node::whole(0, &INT)
            }
            (None, false) => return Err("the program has no `main`".into()),
            (Some(_), true) => {
                return Err(
                    "the library has the `main`; name only the other sources with --library".into(),
                );
            }
        };
        statements.push(Node::statement(Op::Return, [status]));
        self.program[start].body = Node::block(statements);
        self.read_pending();
        Ok(())
    }

    /// The call of `main`, whose value is the exit status.
    fn main_call(&mut self, main: Cursor<'a>) -> Node {
        let id: FunctionId = self.function(main);
        let given =
            self.program[id].parameters.iter().zip(["~c::argc()", "~c::argv()", "~Ptr::NULL"]);
        let call = Node::new(
            Op::Call(id),
            &self.program[id].result,
            given.map(|(&it, text)| Node::library(text, &self.program[it].ty, [])),
        );
        if call.ty == INT { call } else { Node::whole(0, &INT).after([call]) }
    }
}
