//! Reads the kernels of a source file, and all that they use, with libclang. A node that the reader
//! does not know becomes `Op::Unknown`, so that nothing is dropped in silence.
#![allow(non_upper_case_globals)] // The patterns are libclang's constants.

mod allocation;
mod calls;
mod clang;
mod comments;
mod conversions;
mod declarations;
mod dispatch;
mod expressions;
mod headers;
pub(crate) mod host;
mod instances;
mod lowering;
mod members;
mod printed;
mod probes;
mod records;
mod statements;
mod temporaries;
mod types;

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::rc::Rc;

use clang_sys::*;

use self::clang::{Cursor, Source};
pub(crate) use self::comments::line_at;
use self::dispatch::Dispatch;
use self::headers::PRELUDE;
pub(crate) use self::instances::mentions;
use self::printed::Printed;
use self::probes::Probes;
use crate::tree::{FunctionId, Label, Node, Position, Program, RecordId, Type, VariableId};

/// libclang's flags. Old code is C++14 at the newest. The number of errors is not limited, because
/// libclang drops code that has an error, and each function that is affected has to be known.
const FLAGS: &str = "-x cuda --cuda-host-only -nocudainc -nocudalib -std=c++14 -ferror-limit=0 -fno-spell-checking -fno-access-control -w -Wno-c++11-narrowing -Wno-reserved-user-defined-literal -Wno-return-type -Wno-address-of-temporary -include";

/// The deepest nesting that is read. The reader and the writer recurse, and must not overflow the
/// stack.
const DEEPEST: usize = 300;
/// How often a source is parsed at most. Each time shows one more level of bases and members.
const MOST_PARSES: usize = 8;

struct Reader<'a> {
    program: Program,
    root: Cursor<'a>,
    /// These three have the `Cursor::identity` of a declaration as their key.
    functions: HashMap<usize, FunctionId>,
    variables: HashMap<usize, VariableId>,
    records: HashMap<usize, RecordId>,
    /// Each record as libclang has it.
    classes: HashMap<RecordId, clang::Type<'a>>,
    /// The functions whose bodies have yet to be read.
    pending: Vec<(FunctionId, Cursor<'a>)>,
    errors: Vec<(Position, String)>,
    probes: Probes<'a>,
    dispatch: Dispatch<'a>,
    host: Option<host::Host<'a>>,
    /// Whether the library's function that is being called returns a `cudaError_t`.
    is_status: bool,
    within: FunctionContext,
    depth: usize,
}

/// What is known of the function that is being read.
#[derive(Default)]
struct FunctionContext {
    /// The value of `this`.
    this: Option<Node>,
    /// The names of its template's parameters that are values, and those of its class's.
    parameters: Vec<String>,
    returns_reference: bool,
    /// The parameter that leads to its further arguments, if their number is variable.
    words: Option<Node>,
    /// The variable that each `return` names, which C++ builds in the caller's place.
    returned: Option<usize>,
    labels: HashMap<String, Label>,
    printed: Printed,
    /// The `Cursor::key` of the expression that is the statement being read.
    statement: usize,
    /// The objects that the expression being read has to destroy, each with the flag that says it is made.
    temporaries: Vec<[Node; 2]>,
}

/// Returns `program` with the kernels of `file` added.
pub(crate) fn read(
    program: &Program,
    libclang: &Path,
    file: &Path,
    flags: &[OsString],
    mentions: &str,
) -> Result<Program, String> {
    clang::load(libclang)?;
    let own = FLAGS.split(' ').chain([PRELUDE]).map(OsStr::new);
    let arguments = Vec::from_iter(
        own.chain(flags.iter().map(OsString::as_os_str))
            .chain(["-include".as_ref(), file.as_os_str()]),
    );
    let mut asked = BTreeSet::new();
    for parses in 1.. {
        let text = mentions.to_owned() + &probes::source(&asked);
        let source =
            headers::parse(&arguments, &[("/cuport/instances.cu".as_ref(), text.as_bytes())])
                .ok_or_else(|| format!("libclang cannot read {}", file.display()))?;
        let mut reader = Reader::new(program.clone(), std::slice::from_ref(&source), &asked);
        reader.kernels();
        if reader.probes.wanted.is_empty() || parses == MOST_PARSES {
            return Ok(reader.program);
        }
        asked.append(&mut reader.probes.wanted);
    }
    unreachable!("the loop ends at `MOST_PARSES`")
}

fn is_kernel(function: Cursor<'_>) -> bool {
    function.children().iter().any(|child| child.kind() == CXCursor_CUDAGlobalAttr)
}

/// The kernels below `root`, and the names of the kernel templates. A template's instance is not a child
/// of any cursor, so it is found through its uses, which may be in another instance.
fn find_kernels(root: Cursor<'_>) -> (Vec<Cursor<'_>>, Vec<String>) {
    let (mut pending, mut seen) = (root.children(), BTreeSet::new());
    let (mut kernels, mut templates) = (Vec::new(), Vec::new());
    pending.retain(|child| !child.is_in_system());
    while let Some(cursor) = pending.pop() {
        let instance = match cursor.kind() {
            CXCursor_FunctionTemplate => {
                templates
                    .extend((is_kernel(cursor) && cursor.is_definition()).then(|| cursor.name()));
                continue;
            }
            CXCursor_ClassTemplate | CXCursor_ClassTemplatePartialSpecialization => continue,
            CXCursor_FunctionDecl if is_kernel(cursor) => {
                kernels.extend(cursor.is_definition().then_some(cursor));
                continue;
            }
            CXCursor_DeclRefExpr | CXCursor_MemberRefExpr | CXCursor_CallExpr => {
                cursor.referenced().and_then(Cursor::definition)
            }
            _ => None,
        };
        pending.extend(instance.filter(|it| {
            it.template().is_some()
                && (!it.is_in_system() || it.is_stand_in())
                && seen.insert(it.identity())
        }));
        pending.extend(cursor.children());
    }
    (kernels, templates)
}

impl<'a> Reader<'a> {
    fn new(program: Program, sources: &'a [Source], asked: &BTreeSet<String>) -> Self {
        let root = sources[0].root();
        let mut errors = Vec::from_iter(sources.iter().flat_map(Source::errors));
        // The prelude makes every function `__host__ __device__`. For a kernel that is declared twice,
        // clang reports that this conflicts with `__global__`, but that error is harmless.
        errors.retain(|(_, message)| {
            !(message.contains("'global'") && message.ends_with("are not compatible"))
        });
        let (functions, variables, records, classes, pending, dispatch, within) =
            Default::default();
        let probes = Probes::new(sources, asked);
        Self {
            program,
            root,
            functions,
            variables,
            records,
            classes,
            pending,
            errors,
            probes,
            dispatch,
            host: None,
            is_status: false,
            within,
            depth: 0,
        }
    }

    fn kernels(&mut self) {
        let (mut kernels, mut templates) = find_kernels(self.root);
        kernels.sort_by_cached_key(|kernel| {
            let Position { file, offset, .. } = kernel.position();
            let argument = |at| (kernel.template_type(at).spelling(), kernel.template_value(at));
            (file, offset, Vec::from_iter((0..kernel.template_argument_count()).map(argument)))
        });
        for kernel in &kernels {
            let id = self.function(*kernel);
            if !self.program.roots.contains(&id) {
                self.program.roots.push(id);
            }
        }
        self.read_pending();
        templates.retain(|name| kernels.iter().all(|kernel| kernel.name() != *name));
        self.program.unused.extend(templates);
    }

    fn read_pending(&mut self) {
        while !self.pending.is_empty() {
            while let Some((id, definition)) = self.pending.pop() {
                match self.program[id].initialises {
                    Some(variable) => self.define_initialiser(id, variable, definition),
                    None => self.define(id, definition),
                }
            }
            self.fill_dispatchers();
        }
    }

    /// The bytes of a source file.
    fn file(&mut self, name: &Rc<str>) -> Rc<[u8]> {
        let read = || std::fs::read(&**name).unwrap_or_default().into();
        self.program.files.entry(name.clone()).or_insert_with(read).clone()
    }

    fn deeper(&mut self, cursor: Cursor<'a>, read: fn(&mut Self, Cursor<'a>) -> Node) -> Node {
        if self.depth == DEEPEST {
            return self.unknown(cursor, format!("code that is nested more than {DEEPEST} deep"));
        }
        self.depth += 1;
        let node = read(self, cursor);
        self.depth -= 1;
        node
    }

    fn unknown(&mut self, cursor: Cursor<'a>, what: impl Into<String>) -> Node {
        let ty = if cursor.is_expression() { self.ty(cursor.ty()) } else { Type::Void };
        Node::unknown(what, &ty)
    }
}
