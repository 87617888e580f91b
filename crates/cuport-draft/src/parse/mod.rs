//! Reads the kernels of a source file, and all that they use, with libclang.
#![allow(non_upper_case_globals)] // The patterns are libclang's constants.

mod clang;
mod declarations;
mod expressions;
mod instances;
mod statements;
mod types;

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::rc::Rc;

use clang_sys::*;

use self::clang::{Cursor, Source};
pub(crate) use self::instances::mentions;
use crate::syntax::{Id, Kind, Node, Position, Program};
use crate::types::Type;

const PRELUDE: [&str; 2] = ["/cuport/prelude.h", include_str!("prelude.h")];
/// libclang's flags. Old code is C++14 at the newest. The number of errors is not limited, because
/// libclang drops code that has an error, and each function that is affected has to be known.
const FLAGS: &str = "-x cuda --cuda-host-only -nocudainc -nocudalib -std=c++14 -ferror-limit=0 -fno-spell-checking -w -Wno-c++11-narrowing -Wno-reserved-user-defined-literal -Wno-return-type -Wno-address-of-temporary -include";

/// The deepest nesting that is read. The reader and the writer recurse, and must not overflow the
/// stack.
const DEEPEST: usize = 300;

struct Reader<'a> {
    program: &'a mut Program,
    /// The `Id` of each declaration, by its `Cursor::identity`. `records` has the same keys.
    ids: HashMap<usize, Id>,
    records: HashMap<usize, Type>,
    errors: Vec<(Position, String)>,
    /// The variable for `*this` in the method that is being read. `template_parameters` names the
    /// non-type parameters of the current function's template and of its class's.
    this: Option<Id>,
    template_parameters: Vec<String>,
    depth: usize,
}

/// Adds the kernels of `file` to `program`.
pub(crate) fn read(
    program: &mut Program,
    libclang: &Path,
    file: &Path,
    flags: &[OsString],
    mentions: &str,
) -> Result<(), String> {
    clang::load(libclang)?;
    let own = FLAGS.split(' ').chain([PRELUDE[0]]).map(OsStr::new);
    let arguments = Vec::from_iter(
        own.chain(flags.iter().map(OsString::as_os_str))
            .chain(["-include".as_ref(), file.as_os_str()]),
    );
    let source = Source::parse(&arguments, [["/cuport/instances.cu", mentions], PRELUDE])
        .ok_or_else(|| format!("libclang cannot read {}", file.display()))?;
    let (ids, records, mut errors) = (HashMap::new(), HashMap::new(), source.errors());
    // The prelude makes every function `__host__ __device__`. For a kernel that is declared twice,
    // clang reports that this conflicts with `__global__`, but that error is harmless.
    errors.retain(|(_, message)| {
        !(message.contains("'global'") && message.ends_with("are not compatible"))
    });
    let mut reader = Reader {
        program,
        ids,
        records,
        errors,
        this: None,
        template_parameters: Vec::new(),
        depth: 0,
    };
    let (mut kernels, mut templates, mut seen) = (Vec::new(), Vec::new(), Vec::new());
    find_kernels(source.root(), &mut kernels, &mut templates, &mut seen);
    kernels.sort_by_cached_key(|kernel| {
        let Position { file, offset, .. } = kernel.position();
        (file, offset)
    });
    for kernel in &kernels {
        let id = reader.function(*kernel);
        if !reader.program.kernels.contains(&id) {
            reader.program.kernels.push(id);
        }
    }
    templates.retain(|name| kernels.iter().all(|kernel| kernel.name() != *name));
    reader.program.unused.extend(templates);
    Ok(())
}

fn is_kernel(function: Cursor<'_>) -> bool {
    function.children().iter().any(|child| child.kind() == CXCursor_CUDAGlobalAttr)
}

/// Collects the kernels and the names of the kernel templates below `parent`. A template's instance
/// is not a child of any cursor, so it is found through its uses, which may be in another instance.
fn find_kernels<'a>(
    parent: Cursor<'a>,
    kernels: &mut Vec<Cursor<'a>>,
    templates: &mut Vec<String>,
    seen: &mut Vec<usize>,
) {
    let mut pending = parent.children();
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
        let is_new = |found: &Cursor<'_>| {
            found.template().is_some() && !found.is_in_system() && !seen.contains(&found.identity())
        };
        if let Some(found) = instance.filter(is_new) {
            seen.push(found.identity());
            pending.push(found);
        }
        pending.extend(cursor.children());
    }
}

impl Reader<'_> {
    /// Returns the declaration's `Id`, and whether the declaration is seen for the first time.
    fn id(&mut self, declaration: Cursor<'_>) -> (Id, bool) {
        match self.ids.get(&declaration.identity()) {
            Some(&known) => (known, false),
            None => {
                let id = self.fresh();
                self.ids.insert(declaration.identity(), id);
                (id, true)
            }
        }
    }

    fn fresh(&mut self) -> Id {
        self.program.ids += 1;
        Id(self.program.ids)
    }

    fn keep_file(&mut self, file: &Rc<str>) {
        self.program
            .files
            .entry(file.clone())
            .or_insert_with(|| std::fs::read(&**file).unwrap_or_default());
    }

    fn node(&mut self, cursor: Cursor<'_>, kind: Kind, children: Vec<Node>) -> Node {
        let ty = if cursor.is_expression() { self.ty(cursor.ty()) } else { Type::Void };
        Node {
            is_volatile: cursor.is_expression() && cursor.ty().is_volatile(),
            kind,
            ty,
            extent: cursor.extent(),
            children,
        }
    }

    fn deeper(&mut self, cursor: Cursor<'_>, read: fn(&mut Self, Cursor<'_>) -> Node) -> Node {
        if self.depth == DEEPEST {
            return self.unknown(cursor, format!("code that is nested more than {DEEPEST} deep"));
        }
        self.depth += 1;
        let node = read(self, cursor);
        self.depth -= 1;
        node
    }

    fn unknown(&mut self, cursor: Cursor<'_>, what: impl Into<String>) -> Node {
        self.node(cursor, Kind::Unknown(what.into()), Vec::new())
    }
}
