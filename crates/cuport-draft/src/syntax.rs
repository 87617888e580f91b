//! The device code of a program, with the type of each expression. It no longer needs libclang.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use crate::types::Type;

/// A function or a variable, in the order in which they were met.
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

/// What a node is. Each comment lists its children.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind {
    Number(Number),
    Text(String),
    /// A macro, an enumerator, a `const` or a template's parameter: its definition.
    Named {
        name: String,
        is_local: bool,
    },
    Variable(Id),
    /// `threadIdx` and its like.
    Place(String),
    /// The struct.
    Member(String),
    /// The pointer, and the index.
    Index,
    /// The operand.
    Unary(&'static str),
    /// `++` or `--`: the operand.
    Step {
        operator: &'static str,
        is_postfix: bool,
    },
    /// Both operands.
    Binary(String),
    /// The place, and the value. The operator is empty for `=`.
    Assign(String),
    /// The condition, and both values.
    Choice,
    /// The operand. It may be implicit.
    Cast,
    /// The arguments. A method's first is its object.
    Call(Id),
    /// A function of CUDA's or of C's, by its name: the arguments.
    Builtin(String),
    /// The first members or elements. The rest are zero.
    List,

    /// The statements.
    Block,
    /// Its first value, if it has one.
    Declare(Id),
    /// The statements of one declaration.
    Declarations,
    /// The condition, and one or two statements.
    If,
    /// The start, the condition, the step and the body. One that is absent is an empty block.
    For,
    /// The body, and the condition.
    Do,
    /// The value, and the body.
    Switch,
    /// Its value, unless it is the default, and then its statement.
    Case,
    Break,
    Continue,
    /// The value, if there is one.
    Return,
    /// What the translator does not know.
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
    /// Its name in PTX.
    pub(crate) symbol: String,
    /// The expressions that give an array's lengths.
    pub(crate) lengths: Vec<Node>,
    /// If it stands for a member, the variable that has it, and its offset there.
    pub(crate) within: Option<(Id, u64)>,
}

#[derive(Debug, Clone)]
pub(crate) struct Function {
    pub(crate) name: String,
    /// The arguments of a template, each after an underscore.
    pub(crate) suffix: String,
    /// That of a kernel, in PTX.
    pub(crate) symbol: String,
    /// The struct of a method or a constructor.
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
    /// How many have been handed out.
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

    /// The source of a position's file before it, and from it on.
    pub(crate) fn around(&self, at: &Position) -> (&[u8], &[u8]) {
        self.files
            .get(&at.file)
            .and_then(|bytes| bytes.split_at_checked(at.offset))
            .unwrap_or_default()
    }
}

impl Node {
    /// Itself and all below it, parents first.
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

    /// Without the casts around it.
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
