//! Reads expressions. Parentheses are dropped, and so are the conversions that change no type.

use clang_sys::*;

use super::Reader;
use super::clang::Cursor;
use crate::syntax::{Kind, Node, Number, Position};
use crate::types::{INT, Type};

const PLACES: [&str; 4] = ["threadIdx", "blockIdx", "blockDim", "gridDim"];
/// The functions of `cutil_math.h` that `cuport-kernel`'s vectors have as methods. The vectors also
/// have all of that header's operators.
const OF_VECTORS: [&str; 4] = ["dot", "cross", "length", "normalize"];

fn operands(cursor: Cursor<'_>) -> Vec<Cursor<'_>> {
    cursor.children().into_iter().filter(|child| child.is_expression()).collect()
}

impl Reader<'_> {
    /// The source text of an expression, if that is a single identifier. For a constant, it is the
    /// name of a macro or of a template parameter.
    fn written_name(&self, [start, end]: &[Position; 2]) -> Option<String> {
        let text = str::from_utf8(self.program.between(start, end)).ok()?;
        let is_name = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        (is_name && !["true", "false"].contains(&text)).then(|| text.into())
    }

    pub(super) fn expression(&mut self, cursor: Cursor<'_>) -> Node {
        let node = self.unnamed(cursor);
        self.named(node)
    }

    /// If a constant expression is the whole expansion of a macro or a template parameter, wraps it
    /// in a `Kind::Named` with that name.
    fn named(&self, node: Node) -> Node {
        let is_constant = |part: &Node| {
            matches!(
                part.kind,
                Kind::Number(_)
                    | Kind::Named { .. }
                    | Kind::Cast
                    | Kind::Binary(_)
                    | Kind::Choice
                    | Kind::Unary("-" | "+" | "~" | "!")
            ) && part.ty.is_number()
        };
        match self.written_name(&node.extent).filter(|_| node.all().all(is_constant)) {
            Some(_) if matches!(node.kind, Kind::Named { .. }) => node,
            Some(_) if node.kind == Kind::Cast => Node {
                children: node.children.into_iter().map(|inner| self.named(inner)).collect(),
                ..node
            },
            Some(name) => {
                let kind = Kind::Named { is_local: self.template_parameters.contains(&name), name };
                Node {
                    is_volatile: false,
                    kind,
                    ty: node.ty.clone(),
                    extent: node.extent.clone(),
                    children: vec![node],
                }
            }
            None => node,
        }
    }

    /// Reads the operands of `parent`. An operand whose extent equals its parent's or overlaps
    /// another operand's is only a part of a macro's expansion, so it does not get the macro's
    /// name.
    fn parts(&mut self, parent: Cursor<'_>, cursors: &[Cursor<'_>]) -> Vec<Node> {
        let (whole, extents) =
            (parent.extent(), Vec::from_iter(cursors.iter().map(|part| part.extent())));
        let part = |(index, cursor): (usize, &Cursor<'_>)| {
            let [start, end] = &extents[index];
            let overlaps = |other: usize| {
                other != index
                    && extents[other][0].offset < end.offset
                    && start.offset < extents[other][1].offset
            };
            let is_part = (0..extents.len()).any(overlaps) || extents[index] == whole;
            if is_part { self.unnamed(*cursor) } else { self.expression(*cursor) }
        };
        cursors.iter().enumerate().map(part).collect()
    }

    fn constant(&mut self, cursor: Cursor<'_>, what: &str) -> Node {
        match cursor.value() {
            Some(number) => self.node(cursor, Kind::Number(number), Vec::new()),
            None => self.unknown(cursor, what),
        }
    }

    fn unnamed(&mut self, cursor: Cursor<'_>) -> Node {
        self.deeper(cursor, Self::any_expression)
    }

    fn any_expression(&mut self, cursor: Cursor<'_>) -> Node {
        let given = operands(cursor);
        let kind = match cursor.kind() {
            CXCursor_IntegerLiteral
            | CXCursor_FloatingLiteral
            | CXCursor_CharacterLiteral
            | CXCursor_CXXBoolLiteralExpr
            | CXCursor_UnaryExpr => {
                return self.constant(cursor, "this constant");
            }
            CXCursor_GNUNullExpr | CXCursor_CXXNullPtrLiteralExpr => {
                return self.node(cursor, Kind::Number(Number::Whole(0)), Vec::new());
            }
            CXCursor_StringLiteral => Kind::Text(cursor.name()),
            CXCursor_DeclRefExpr => return self.reference(cursor),
            CXCursor_CXXThisExpr => return self.address_of_this(cursor),
            CXCursor_MemberRefExpr => return self.member(cursor, given.first().copied()),
            CXCursor_CallExpr => return self.call(cursor),
            CXCursor_ParenExpr
            | CXCursor_UnexposedExpr
            | CXCursor_CStyleCastExpr
            | CXCursor_CXXFunctionalCastExpr
            | CXCursor_CXXStaticCastExpr
            | CXCursor_CXXReinterpretCastExpr
            | CXCursor_CXXConstCastExpr
            | CXCursor_CompoundLiteralExpr => {
                return self.conversion(cursor, &given);
            }
            CXCursor_ArraySubscriptExpr => Kind::Index,
            CXCursor_ConditionalOperator => Kind::Choice,
            CXCursor_InitListExpr => Kind::List,
            CXCursor_BinaryOperator if cursor.binary_operator() != "=" => {
                Kind::Binary(cursor.binary_operator())
            }
            CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator => {
                Kind::Assign(cursor.binary_operator().trim_end_matches('=').into())
            }
            CXCursor_UnaryOperator => match cursor.unary_operator() {
                step @ CXUnaryOperator_PostInc..=CXUnaryOperator_PreDec => Kind::Step {
                    operator: if [CXUnaryOperator_PostInc, CXUnaryOperator_PreInc].contains(&step) {
                        "+"
                    } else {
                        "-"
                    },
                    is_postfix: step <= CXUnaryOperator_PostDec,
                },
                other @ CXUnaryOperator_AddrOf..=CXUnaryOperator_LNot => Kind::Unary(
                    ["&", "*", "+", "-", "~", "!"][(other - CXUnaryOperator_AddrOf) as usize],
                ),
                _ => return self.conversion(cursor, &given),
            },
            CXCursor_CXXNewExpr | CXCursor_CXXDeleteExpr => {
                return self.unknown(cursor, "allocation in a kernel");
            }
            _ => return self.unknown(cursor, "this kind of expression"),
        };
        let mut children = self.parts(cursor, &given);
        if kind == Kind::Index && children[0].ty.is_number() {
            children.reverse();
        }
        self.node(cursor, kind, children)
    }

    fn conversion(&mut self, cursor: Cursor<'_>, given: &[Cursor<'_>]) -> Node {
        let is_explicit = !matches!(cursor.kind(), CXCursor_UnexposedExpr | CXCursor_ParenExpr);
        let inner = match given {
            [inner] => *inner,
            [.., inner] if is_explicit => *inner,
            // This is a default argument or an implicit zero, which has no operand to read.
            _ => return self.constant(cursor, "this implicit value"),
        };
        let (inner, ty) = (self.parts(cursor, &[inner]).remove(0), self.ty(cursor.ty()));
        // A parameter that is declared as an array is a pointer.
        let is_same = inner.ty == ty
            || (matches!(ty, Type::Array(..)) && matches!(inner.ty, Type::Pointer(_)));
        let casts_reference = is_explicit
            && ty.is_number()
            && self.program.between(&cursor.extent()[0], &inner.extent[0]).contains(&b'&');
        match is_same {
            true => Node { extent: cursor.extent(), ..inner },
            false if casts_reference => self.unknown(cursor, "a cast to a reference"),
            false => self.node(cursor, Kind::Cast, vec![inner]),
        }
    }

    fn reference(&mut self, cursor: Cursor<'_>) -> Node {
        let Some(target) = cursor.referenced() else {
            // libclang gives no declaration for a template parameter that is passed on to another
            // template, but can evaluate it.
            return self.constant(cursor, "a name that libclang does not know");
        };
        let (name, is_variable) =
            (target.name(), matches!(target.kind(), CXCursor_VarDecl | CXCursor_ParmDecl));
        let is_global = target.parent().is_none_or(|parent| {
            !matches!(
                parent.kind(),
                CXCursor_FunctionDecl | CXCursor_CXXMethod | CXCursor_Constructor
            )
        });
        let is_constant = target.kind() == CXCursor_EnumConstantDecl
            || (is_variable
                && is_global
                && target.ty().is_const()
                && self.ty(target.ty()).is_number()
                && target.value().is_some());
        if is_constant {
            let number = target
                .value()
                .or(cursor.value())
                .map_or(Kind::Unknown("this constant".into()), Kind::Number);
            let value = self.node(cursor, number, Vec::new());
            self.node(cursor, Kind::Named { name, is_local: false }, vec![value])
        } else if target.is_in_system() && PLACES.contains(&&*name) {
            self.node(cursor, Kind::Place(name), Vec::new())
        } else if is_variable {
            let id = self.variable(target.definition().unwrap_or(target));
            let ty = self.program.variables[&id].ty.unreferenced().clone();
            Node { ty, ..self.node(cursor, Kind::Variable(id), Vec::new()) }
        } else {
            self.unknown(cursor, "a pointer to a function")
        }
    }

    fn this(&mut self, cursor: Cursor<'_>) -> Node {
        let Some(id) = self.this else { return self.unknown(cursor, "`this`") };
        let ty = self.program.variables[&id].ty.unreferenced().clone();
        Node {
            is_volatile: false,
            kind: Kind::Variable(id),
            ty,
            extent: cursor.extent(),
            children: Vec::new(),
        }
    }

    fn address_of_this(&mut self, cursor: Cursor<'_>) -> Node {
        let object = self.this(cursor);
        self.node(cursor, Kind::Unary("&"), vec![object])
    }

    /// The struct whose member is accessed: the operand of `.`, the target of `->`, or else
    /// `*this`.
    fn owner(&mut self, member: Cursor<'_>, given: Option<Cursor<'_>>) -> Node {
        let Some(given) = given else { return self.this(member) };
        let owner = self.unnamed(given);
        match owner.ty.element().cloned() {
            Some(ty) => Node {
                is_volatile: false,
                kind: Kind::Unary("*"),
                ty,
                extent: owner.extent.clone(),
                children: vec![owner],
            },
            None => owner,
        }
    }

    fn member(&mut self, cursor: Cursor<'_>, given: Option<Cursor<'_>>) -> Node {
        if cursor.referenced().is_some_and(|target| target.kind() != CXCursor_FieldDecl) {
            return self.reference(cursor);
        }
        let owner = self.owner(cursor, given);
        let Type::Record(record) = owner.ty.clone() else {
            return self.node(cursor, Kind::Member(cursor.name()), vec![owner]);
        };
        if !record.is_overlaid {
            return self.node(cursor, Kind::Member(cursor.name()), vec![owner]);
        }
        // A union has the one field `bits`, so a member becomes
        // `((T *)u.bits)[offset / sizeof(T)]`.
        let class = given
            .map(Cursor::ty)
            .map(|ty| if ty.kind() == CXType_Pointer { ty.pointee() } else { ty });
        let (offset, ty) =
            (class.and_then(|class| class.offset_of(&cursor.name())), self.ty(cursor.ty()));
        let Some(offset) = offset else {
            return self.unknown(cursor, "this member of a union");
        };
        let (name, words, _) = &record.fields[0];
        let node = |kind: Kind, ty: Type, children: Vec<Node>| Node {
            is_volatile: false,
            kind,
            ty,
            extent: cursor.extent(),
            children,
        };
        let bits = node(Kind::Member(name.clone()), words.clone(), vec![owner]);
        let number = |whole: u64| node(Kind::Number(Number::Whole(whole.into())), INT, Vec::new());
        let (size, byte) = (ty.size().max(1), Type::Pointer(Type::Whole(false, 8).into()));
        let (start, index) = match offset.is_multiple_of(size) {
            true => (bits, offset / size),
            false => (
                node(
                    Kind::Binary("+".into()),
                    byte.clone(),
                    vec![node(Kind::Cast, byte, vec![bits]), number(offset)],
                ),
                0,
            ),
        };
        node(
            Kind::Index,
            ty.clone(),
            vec![node(Kind::Cast, Type::Pointer(ty.into()), vec![start]), number(index)],
        )
    }

    fn call(&mut self, cursor: Cursor<'_>) -> Node {
        let is_function = |callee: &Cursor<'_>| {
            matches!(
                callee.kind(),
                CXCursor_FunctionDecl
                    | CXCursor_CXXMethod
                    | CXCursor_Constructor
                    | CXCursor_ConversionFunction
            )
        };
        let given =
            Vec::from_iter((0..cursor.argument_count()).filter_map(|index| cursor.argument(index)));
        // A copy that C++ may elide is skipped, because libclang confuses it with the call that
        // makes the copied object.
        let copied = matches!(given[..], [only] if only.extent() == cursor.extent() && self.ty(only.ty()) == self.ty(cursor.ty()));
        if copied {
            return self.unnamed(given[0]);
        }
        let Some(callee) = cursor.referenced().filter(is_function) else {
            return self.unknown(cursor, "a call through a pointer");
        };
        let mut arguments = self.parts(cursor, &given);
        let takes_object =
            matches!(callee.kind(), CXCursor_CXXMethod | CXCursor_ConversionFunction)
                && !callee.is_static_method();
        if takes_object && given.len() as u32 == callee.argument_count() {
            let mut member = operands(cursor).first().copied().unwrap_or(cursor);
            while let (CXCursor_UnexposedExpr | CXCursor_ParenExpr, [inner]) =
                (member.kind(), &operands(member)[..])
            {
                member = *inner;
            }
            arguments.insert(0, self.owner(member, operands(member).first().copied()));
        }
        let (name, is_constructor) = (callee.name(), callee.kind() == CXCursor_Constructor);
        let is_of_vectors = name.starts_with("operator") || OF_VECTORS.contains(&&*name);
        let is_helper = callee.position().file.ends_with("cutil_math.h")
            && !(callee.is_in_system() && is_of_vectors);
        let definition = callee.definition().filter(|found| !found.is_in_system() || is_helper);
        let kind = match definition {
            _ if callee.is_defaulted() && !is_constructor => Kind::Assign(String::new()),
            _ if callee.is_defaulted() && arguments.len() == 1 => return arguments.remove(0),
            _ if callee.is_defaulted() && self.has_constructed_members(callee) => {
                Kind::Unknown("a struct whose members have constructors".into())
            }
            _ if callee.is_defaulted() => Kind::List,
            Some(definition) => Kind::Call(self.function(definition)),
            None if callee.is_in_system() => Kind::Builtin(name),
            None => Kind::Unknown(format!("`{name}`, which this file does not define")),
        };
        self.node(cursor, kind, arguments)
    }

    /// Whether an implicit constructor calls a member's default constructor that is not empty.
    fn has_constructed_members(&mut self, constructor: Cursor<'_>) -> bool {
        let fields = constructor.parent().map(|class| class.ty().fields()).unwrap_or_default();
        fields.into_iter().any(|field| {
            let mut ty = field.ty();
            while ty.length().is_some() {
                ty = ty.element();
            }
            let class = ty.declaration().map(|class| class.template().unwrap_or(class));
            let is_busy = |part: &Cursor<'_>| {
                part.kind() == CXCursor_Constructor
                    && part.argument_count() == 0
                    && part.definition().is_some_and(|found| {
                        found
                            .children()
                            .iter()
                            .any(|child| child.is_expression() || !child.children().is_empty())
                    })
            };
            class.is_some_and(|class| class.children().iter().any(is_busy))
        })
    }
}
