//! Expressions and statements.

use std::rc::Rc;

use super::{AddressId, FunctionId, Number, Position, Program, Type, VariableId};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Label {
    pub(crate) number: usize,
    pub(crate) name: Rc<str>,
}

/// A node's operation. Each comment also says what the node's children are.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Op {
    /// A literal, with whether it is written in hexadecimal.
    Number(Number, bool),
    Text(Vec<u8>),
    Null,
    /// A macro, an enumerator or a `const`. The child is its value.
    Constant(String),
    /// A template's parameter. The child is its value.
    Parameter(String),
    Address(AddressId),
    /// `threadIdx`, `blockIdx`, `blockDim` or `gridDim`, with an axis.
    Register(&'static str, char),

    Variable(VariableId),
    /// The field with this index. The child is the struct.
    Field(usize),
    /// The place that the child points to.
    Deref,
    /// A place that holds the child's value until the statement ends.
    Temporary,

    /// A pointer to the child, which is a place.
    AddressOf,
    /// A pointer to the first element of the child, which is an array.
    Decay,
    /// A pointer that is moved by `+` or `-`. The children are the pointer and the count.
    Offset(&'static str),
    /// The child, which is a pointer, moved by these bytes and given another type.
    Recast(i64),

    /// The child is the operand.
    Unary(&'static str),
    /// The children are the operands. They may be pointers, which are compared or subtracted.
    Binary(&'static str),
    /// The operator is `+` for `+=` and `++`, and empty for `=`. The children are the target and the
    /// value. The flag says that the expression's value is the target's old one.
    Assign(&'static str, bool),
    /// The children are the condition and the two values.
    Choice,
    /// The last child is the value, and the others are statements that run first.
    Sequence,
    /// A conversion to a number, or from one to a pointer. Without a change of type, it is a copy.
    Convert,
    /// The children are the arguments.
    Call(FunctionId),
    /// A call of the CUDA or C function of this name.
    Builtin(String),
    /// A call on the host, by the text of its row in `library::host`.
    Library(Rc<str>),
    /// A function as an argument. The children declare its parameters, and the last is its value.
    Closure,
    /// The children are the first members or elements, and the rest are zero.
    List,
    /// An array for each of whose elements the child is evaluated.
    Each,

    /// The children are statements.
    #[default]
    Block,
    /// Statements that have no scope of their own, such as the parts of `int a, b;`.
    Group,
    /// The lines of a comment, with whether it stands behind the statement before it. Without lines, it
    /// is a blank line.
    Comment(Vec<String>, bool),
    /// The child, if there is one, is the initial value.
    Declare(VariableId),
    /// The children are the condition and two blocks.
    If,
    /// A `for` or a `while`, with the count of its `#pragma unroll`, which is 0 for all passes. The
    /// children are the start, the condition, the step and the body.
    For(Option<u64>),
    /// The children are the body and the condition.
    Do,
    /// The children are the tested value and the body.
    Switch,
    /// A place in a `switch`. The child is its value, which `default` lacks.
    Case,
    Break,
    Continue,
    /// The child, if there is one, is the returned value.
    Return,
    Label(Label),
    Goto(Label),

    /// The names of the types that catch it, its own first. The children are the object's address and the
    /// statement that destroys it. Without them, it throws the last exception again.
    Throw(Vec<String>),
    /// The children are a block and its `Catch`es, each with the name of its type and a block as its child.
    Try,
    Catch(Option<String>),
    /// A block that `Leave` ends. `simplify` makes this and the next five of jumps.
    Leavable(Label),
    Leave(Label),
    /// A block that `Repeat` starts again.
    Repeatable(Label),
    Repeat(Label),
    /// The children are the tested value and the `Arm`s.
    Match,
    /// The children are the values and a block. The arm without values takes all others.
    Arm,

    /// Code that cannot be translated, with a description for the user. Children are ignored.
    Unknown(String),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Node {
    pub(crate) kind: Op,
    pub(crate) ty: Type,
    pub(crate) is_volatile: bool,
    /// Where a statement starts.
    pub(crate) at: Option<Rc<Position>>,
    pub(crate) children: Vec<Node>,
}

impl Node {
    pub(crate) fn new(kind: Op, ty: &Type, children: impl IntoIterator<Item = Self>) -> Self {
        Self {
            kind,
            ty: ty.clone(),
            is_volatile: false,
            at: None,
            children: Vec::from_iter(children),
        }
    }

    pub(crate) fn leaf(kind: Op, ty: &Type) -> Self {
        Self::new(kind, ty, [])
    }

    pub(crate) fn statement(kind: Op, children: impl IntoIterator<Item = Self>) -> Self {
        Self::new(kind, &Type::Void, children)
    }

    pub(crate) fn block(children: impl IntoIterator<Item = Self>) -> Self {
        Self::statement(Op::Block, children)
    }

    pub(crate) fn group(children: impl IntoIterator<Item = Self>) -> Self {
        Self::statement(Op::Group, children)
    }

    pub(crate) fn whole(whole: i128, ty: &Type) -> Self {
        Self::leaf(Op::Number(Number::Whole(whole), false), ty)
    }

    pub(crate) fn zero(ty: &Type) -> Self {
        Self::leaf(if ty.is_pointer() { Op::Null } else { Op::List }, ty)
    }

    pub(crate) fn unknown(what: impl Into<String>, ty: &Type) -> Self {
        Self::leaf(Op::Unknown(what.into()), ty)
    }

    pub(crate) fn library(
        text: &str,
        ty: &Type,
        arguments: impl IntoIterator<Item = Self>,
    ) -> Self {
        Self::new(Op::Library(text.into()), ty, arguments)
    }

    pub(crate) fn when(condition: Self, then: Self) -> Self {
        Self::statement(Op::If, [condition, Self::block([then]), Self::block([])])
    }

    pub(crate) fn test(self, operator: &'static str, other: Self) -> Self {
        Self::new(Op::Binary(operator), &Type::Bool, [self, other])
    }

    pub(crate) fn assign(self, value: Self) -> Self {
        Self::new(Op::Assign("", false), &self.ty.clone(), [self, value])
    }

    /// The declaration of this variable.
    pub(crate) fn declared(&self, value: Option<Self>) -> Self {
        Self::statement(self.variable().map_or(Op::Block, Op::Declare), value)
    }

    /// This value, after `statements` have run.
    pub(crate) fn after(self, statements: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Op::Sequence, &self.ty.clone(), statements.into_iter().chain([self]))
    }

    /// The pointer that an array stands for. Any other node is unchanged.
    pub(crate) fn decayed(self) -> Self {
        match self.ty.is_array() {
            true => Self::new(Op::Decay, &self.ty.element().pointer(), [self.materialized()]),
            false => self,
        }
    }

    pub(crate) fn offset(self, sign: &'static str, count: Self) -> Self {
        let pointer = self.decayed();
        Self::new(Op::Offset(sign), &pointer.ty.clone(), [pointer, count])
    }

    pub(crate) fn deref(mut self) -> Self {
        match self.kind {
            Op::AddressOf => self.children.remove(0),
            _ => {
                let pointer = self.decayed();
                Self::new(Op::Deref, &pointer.ty.element().clone(), [pointer])
            }
        }
    }

    pub(crate) fn recast(self, bytes: i64, ty: &Type) -> Self {
        match self.kind {
            Op::Null => Self::leaf(Op::Null, ty),
            _ if bytes == 0 && self.ty == *ty => self,
            // A cast through `void *` is one cast.
            Op::Recast(first) => Vec::from_iter(self.children).remove(0).recast(first + bytes, ty),
            _ => Self::new(Op::Recast(bytes), ty, [self]),
        }
    }

    pub(crate) fn field(self, index: usize, program: &Program) -> Self {
        let (ty, is_volatile) = (program.fields(&self.ty)[index].ty.clone(), self.is_volatile);
        Self { is_volatile, ..Self::new(Op::Field(index), &ty, [self]) }
    }

    pub(crate) fn is_place(&self) -> bool {
        match self.kind {
            Op::Field(_) => self.children[0].is_place(),
            _ => matches!(self.kind, Op::Variable(_) | Op::Deref | Op::Temporary),
        }
    }

    /// Whether C++ counts it as an lvalue.
    pub(crate) fn is_lvalue(&self) -> bool {
        match self.kind {
            Op::Choice => self.children[1..].iter().all(Self::is_lvalue),
            Op::Sequence => self.children.last().is_some_and(Self::is_lvalue),
            Op::Field(_) => self.children[0].is_lvalue(),
            Op::Assign(_, is_postfix) => !is_postfix,
            _ => self.is_place(),
        }
    }

    /// The same as a place. A value that is no lvalue becomes a temporary.
    pub(crate) fn materialized(mut self) -> Self {
        let pointer = self.ty.pointer();
        match self.kind {
            _ if self.is_place() => self,
            Op::Field(_) => {
                self.children[0] = std::mem::take(&mut self.children[0]).materialized();
                self
            }
            _ if !self.is_lvalue() => Self::new(Op::Temporary, &self.ty.clone(), [self]),
            Op::Assign(..)
                if self.children[0]
                    .all()
                    .any(|it| it.is_effect() || matches!(it.kind, Op::Call(_))) =>
            {
                Self::unknown("an assignment that is used as a place", &pointer).deref()
            }
            Op::Assign(..) => self.children[0].clone().address().after([self]).deref(),
            _ => {
                let first = if self.kind == Op::Choice { 1 } else { self.children.len() - 1 };
                self.children[first..].iter_mut().for_each(|it| *it = std::mem::take(it).address());
                Self { ty: pointer, ..self }.deref()
            }
        }
    }

    pub(crate) fn address(self) -> Self {
        let mut place = self.materialized();
        match place.kind {
            Op::Deref => place.children.remove(0),
            _ => Self::new(Op::AddressOf, &place.ty.pointer(), [place]),
        }
    }

    /// This node and all its descendants, with each parent before its children.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children.iter().rev());
            Some(node)
        })
    }

    /// Calls `change` on each descendant and then on this node, children first.
    pub(crate) fn rewrite(&mut self, change: &mut impl FnMut(&mut Self)) {
        self.children.iter_mut().for_each(|child| child.rewrite(change));
        change(self);
    }

    pub(crate) fn variable(&self) -> Option<VariableId> {
        if let Op::Variable(id) = self.kind { Some(id) } else { None }
    }

    /// The place of which this one is a field, a field's field and so on.
    pub(crate) fn outermost(&self) -> &Self {
        if let Op::Field(_) = self.kind { self.children[0].outermost() } else { self }
    }

    /// The variable that this place or this pointer leads into, if no other pointer is followed.
    pub(crate) fn root(&self) -> Option<VariableId> {
        match self.kind {
            Op::Deref if self.children[0].is_place() => None,
            Op::Field(_) | Op::Deref | Op::AddressOf | Op::Decay => self.children[0].root(),
            Op::Offset(_) | Op::Recast(_) if !self.children[0].is_place() => {
                self.children[0].root()
            }
            _ => self.variable(),
        }
    }

    /// This expression without the conversions around it.
    pub(crate) fn bare(&self) -> &Self {
        if self.kind == Op::Convert { self.children[0].bare() } else { self }
    }

    /// Whether it is a statement that does nothing.
    pub(crate) fn is_empty(&self) -> bool {
        match self.kind {
            Op::Block | Op::Group => self.children.iter().all(Self::is_empty),
            _ => matches!(self.kind, Op::Comment(..)),
        }
    }

    /// Whether the node itself may change something, unless it calls one of the program's functions.
    pub(crate) fn is_effect(&self) -> bool {
        match &self.kind {
            Op::Builtin(name) => !crate::library::is_pure(name),
            Op::Library(text) => !text.starts_with('~'),
            kind => {
                matches!(kind, Op::Assign(..) | Op::Unknown(_) | Op::Throw(_))
            }
        }
    }

    /// The statements of a block, without its comments.
    pub(crate) fn code(&self) -> impl DoubleEndedIterator<Item = &Self> {
        self.children.iter().filter(|it| !it.is_empty())
    }

    /// Whether control never comes out at the end of this statement.
    pub(crate) fn leaves(&self) -> bool {
        match &self.kind {
            Op::Block | Op::Group => self
                .code()
                .rev()
                .take_while(|it| !matches!(it.kind, Op::Label(_) | Op::Case))
                .any(Self::leaves),
            Op::Builtin(name) => crate::library::needs(name, "panic!"),
            Op::Library(text) => crate::library::host::never_returns(text),
            Op::If => self.children[1..].iter().all(Self::leaves),
            Op::Match => {
                let arms = &self.children[1..];
                arms.iter().any(|arm| arm.children.len() == 1)
                    && arms.iter().all(|arm| arm.children.last().is_some_and(Self::leaves))
            }
            Op::For(_) => {
                self.children[1].number() == Some(Number::Whole(1))
                    && !self.children[3].has_own(&Op::Break)
            }
            kind => matches!(
                kind,
                Op::Return | Op::Break | Op::Continue | Op::Leave(_) | Op::Repeat(_) | Op::Goto(_)
            ),
        }
    }

    /// Whether this body of a loop has a `break` or a `continue` that belongs to that loop.
    pub(crate) fn has_own(&self, jump: &Op) -> bool {
        let is_inner = matches!(self.kind, Op::For(_) | Op::Do)
            || (self.kind == Op::Switch && *jump == Op::Break);
        self.kind == *jump || (!is_inner && self.children.iter().any(|child| child.has_own(jump)))
    }
}
