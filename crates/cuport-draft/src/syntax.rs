//! The syntax tree of a program's device code, with the type of each expression. The tree does not
//! depend on libclang.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use crate::types::Type;

/// Identifies a function or a variable. Ids are numbered in the order in which the parser meets
/// them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(pub(crate) usize);

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Position {
    pub(crate) file: Rc<str>,
    pub(crate) line: u32,
    pub(crate) offset: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Number {
    Whole(i128),
    Real(f64),
}

/// What a node is. Each comment also says what the node's children are.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind {
    Number(Number),
    Text(String),
    /// A named constant: a macro, an enumerator, a `const` or, with `is_local`, a template
    /// parameter. The child is its value.
    Named {
        name: String,
        is_local: bool,
    },
    Variable(Id),
    /// `threadIdx`, `blockIdx`, `blockDim` or `gridDim`.
    Place(String),
    /// An access to the member of this name. The child is the struct.
    Member(String),
    /// `a[i]`. The children are the pointer or array, and the index.
    Index,
    /// A prefix operator. The child is the operand.
    Unary(&'static str),
    /// `++` or `--`. The child is the operand.
    Step {
        operator: &'static str,
        is_postfix: bool,
    },
    /// A binary operator. The children are the two operands.
    Binary(String),
    /// An assignment, whose operator is `+` for `+=` and empty for `=`. The children are the target
    /// and the value.
    Assign(String),
    /// `a ? b : c`. The children are the condition and the two values.
    Choice,
    /// An explicit or implicit conversion. The child is the operand.
    Cast,
    /// A call of one of the program's functions. The children are the arguments, starting with the
    /// object for a method.
    Call(Id),
    /// A call of the CUDA or C function of this name. The children are the arguments.
    Builtin(String),
    /// An initialiser list. The children are the first members or elements, and the rest are zero.
    List,

    /// A block. The children are its statements.
    Block,
    /// The declaration of one variable. The child, if there is one, is its initial value.
    Declare(Id),
    /// A declaration statement such as `int a, b;`. It has a child for each thing that it declares.
    Declarations,
    /// The children are the condition, the first branch and, if there is one, the `else` branch.
    If,
    /// A `for` or a `while` loop. The children are the start, the condition, the step and the body.
    /// A part that is absent is an empty block.
    For,
    /// The children are the body and the condition.
    Do,
    /// The children are the tested value and the body.
    Switch,
    /// A `case` or a `default`. The children are the value, which `default` lacks, and the
    /// statement.
    Case,
    Break,
    Continue,
    /// The child, if there is one, is the returned value.
    Return,
    /// Code that cannot be translated, with a description for the user.
    Unknown(String),
}

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) ty: Type,
    pub(crate) is_volatile: bool,
    pub(crate) extent: [Position; 2],
    pub(crate) children: Vec<Node>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    Local,
    Shared,
    /// `extern __shared__`.
    Dynamic,
    /// `__device__`, `__constant__` or a texture.
    Global,
}

#[derive(Debug, Clone)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) ty: Type,
    pub(crate) storage: Storage,
    pub(crate) is_outside_functions: bool,
    /// The variable's name in PTX. It is empty unless the storage is `Global`.
    pub(crate) symbol: String,
    /// The expressions that give an array's lengths.
    pub(crate) lengths: Vec<Node>,
    /// If this variable replaces a member of a split struct (see `members`), the outermost struct
    /// variable and the member's byte offset in it.
    pub(crate) within: Option<(Id, u64)>,
}

#[derive(Debug, Clone)]
pub(crate) struct Function {
    pub(crate) name: String,
    /// What tells this function from others of its name, such as `_f32_256` for a template's
    /// instance.
    pub(crate) suffix: String,
    /// A kernel's symbol in PTX. It is empty for any other function.
    pub(crate) symbol: String,
    /// The struct that a method or a constructor belongs to.
    pub(crate) owner: Option<Type>,
    /// The object that a constructor makes.
    pub(crate) made: Option<Id>,
    pub(crate) parameters: Vec<Id>,
    pub(crate) result: Type,
    pub(crate) start: Position,
    pub(crate) body: Node,
}

#[derive(Default)]
pub(crate) struct Program {
    /// How many `Id`s have been given out.
    pub(crate) ids: usize,
    pub(crate) kernels: Vec<Id>,
    pub(crate) functions: BTreeMap<Id, Function>,
    pub(crate) variables: BTreeMap<Id, Variable>,
    /// The bytes of each source file that has device code.
    pub(crate) files: HashMap<Rc<str>, Vec<u8>>,
    /// Templates of kernels that nothing instantiates.
    pub(crate) unused: Vec<String>,
}

impl Program {
    /// The source from one position to another in the same file.
    pub(crate) fn between(&self, from: &Position, to: &Position) -> &[u8] {
        let file = self.files.get(&from.file).filter(|_| from.file == to.file);
        file.and_then(|bytes| bytes.get(from.offset..to.offset)).unwrap_or_default()
    }

    /// The text of the file that `at` is in, split at that position.
    pub(crate) fn around(&self, at: &Position) -> (&[u8], &[u8]) {
        self.files
            .get(&at.file)
            .and_then(|bytes| bytes.split_at_checked(at.offset))
            .unwrap_or_default()
    }
}

impl Node {
    /// This node and all its descendants, with each parent before its children.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children.iter().rev());
            Some(node)
        })
    }

    pub(crate) fn variable(&self) -> Option<Id> {
        if let Kind::Variable(id) = self.kind { Some(id) } else { None }
    }

    pub(crate) fn mentions(&self, id: Id) -> bool {
        self.all().any(|node| node.kind == Kind::Variable(id))
    }

    /// This expression without the casts around it.
    pub(crate) fn bare(&self) -> &Self {
        if self.kind == Kind::Cast { self.children[0].bare() } else { self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.kind == Kind::Block && self.children.iter().all(Self::is_empty)
    }

    /// Whether evaluating it may change something.
    pub(crate) fn has_effects(&self) -> bool {
        self.all().any(|node| match &node.kind {
            Kind::Builtin(name) => name.starts_with("atomic"),
            kind => matches!(kind, Kind::Assign(_) | Kind::Step { .. } | Kind::Call(_)),
        })
    }
}
