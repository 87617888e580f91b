//! Reads statements.

use clang_sys::*;

use super::Reader;
use super::clang::Cursor;
use crate::tree::{Label, Node, Op, SIZE, Storage, Type};

/// The declarations that do nothing where they stand. A type is read where it is used.
const INERT: [CXCursorKind; 11] = [
    CXCursor_StructDecl,
    CXCursor_ClassDecl,
    CXCursor_UnionDecl,
    CXCursor_EnumDecl,
    CXCursor_TypedefDecl,
    CXCursor_TypeAliasDecl,
    CXCursor_FunctionDecl,
    CXCursor_UsingDirective,
    CXCursor_UsingDeclaration,
    CXCursor_NamespaceAlias,
    CXCursor_StaticAssert,
];

/// Adds `statement` to a block's, taking a group apart.
fn append(statements: &mut Vec<Node>, statement: Node) {
    match statement.kind {
        Op::Group => statement.children.into_iter().for_each(|part| append(statements, part)),
        _ => statements.push(statement),
    }
}

impl<'a> Reader<'a> {
    pub(super) fn statement(&mut self, cursor: Cursor<'a>) -> Node {
        let ([start, _], node) = (cursor.extent(), self.deeper(cursor, Self::any_statement));
        self.file(&start.file);
        Node { at: Some(start.into()), ..node }
    }

    /// The body of a loop or a branch, which is always a block.
    fn body(&mut self, cursor: Cursor<'a>) -> Node {
        let (statement, mut statements) = (self.statement(cursor), Vec::new());
        if statement.kind == Op::Block {
            return statement;
        }
        append(&mut statements, statement);
        Node::block(statements)
    }

    fn block(&mut self, cursor: Cursor<'a>) -> Node {
        let ([mut done, end], mut statements) = (cursor.extent(), Vec::new());
        for child in cursor.children() {
            let [start, next] = child.extent();
            statements.extend(self.comments_between(&std::mem::replace(&mut done, next), &start));
            append(&mut statements, self.statement(child));
        }
        statements.extend(self.comments_between(&done, &end));
        Node::block(statements)
    }

    fn full_expression(&mut self, cursor: Cursor<'a>) -> Node {
        self.full(|it| it.expression(cursor))
    }

    /// In C a condition is any number or pointer.
    fn condition(&mut self, cursor: Cursor<'a>) -> Node {
        let value = self.full_expression(cursor);
        self.truth(value)
    }

    fn label(&mut self, name: String) -> Label {
        self.within.labels.entry(name).or_insert_with_key(|name| self.program.label(name)).clone()
    }

    fn any_statement(&mut self, cursor: Cursor<'a>) -> Node {
        let (children, nothing) = (cursor.children(), || Node::group([]));
        let (kind, parts) = match (cursor.kind(), &children[..]) {
            _ if cursor.is_expression() => {
                self.within.statement = cursor.key();
                return self.full(|it| {
                    let value = it.expression(cursor);
                    if it.within.temporaries.is_empty() { value } else { Node::group([value]) }
                });
            }
            (CXCursor_VarDecl, _) => return self.declaration(cursor),
            (CXCursor_CompoundStmt, _) => return self.block(cursor),
            (CXCursor_ForStmt, _) => return self.for_loop(cursor),
            (CXCursor_AsmStmt, _) => return self.assembly(cursor),
            (CXCursor_UnexposedStmt, [.., inner]) if inner.is_statement() => {
                let mut node = self.statement(*inner);
                let count = self.within.printed.unroll(cursor);
                if let Op::For(unroll) = &mut node.kind {
                    *unroll = count;
                }
                return node;
            }
            (CXCursor_WhileStmt, &[declared, condition, body]) => {
                let (declared, condition) = (self.statement(declared), self.condition(condition));
                let test = Node::when(
                    Node::new(Op::Unary("!"), &Type::Bool, [condition]),
                    Node::statement(Op::Break, []),
                );
                let body = Node::block([declared, test, self.body(body)]);
                (Op::For(None), vec![nothing(), Node::whole(1, &Type::Bool), nothing(), body])
            }
            (CXCursor_IfStmt, &[declared, condition, then, ref other @ ..])
                if declared.kind() == CXCursor_VarDecl =>
            {
                let (declared, condition, then) =
                    (self.statement(declared), self.condition(condition), self.body(then));
                let other = other.first().map_or(Node::block([]), |&it| self.body(it));
                (Op::Block, vec![declared, Node::statement(Op::If, [condition, then, other])])
            }
            (CXCursor_IfStmt | CXCursor_SwitchStmt | CXCursor_WhileStmt, [first, ..])
                if !first.is_expression() =>
            {
                return self.unknown(cursor, "a declaration in a condition");
            }
            (CXCursor_WhileStmt, &[condition, body]) => (
                Op::For(None),
                vec![nothing(), self.condition(condition), nothing(), self.body(body)],
            ),
            (CXCursor_DoStmt, &[body, condition]) => {
                (Op::Do, vec![self.body(body), self.condition(condition)])
            }
            (CXCursor_IfStmt, &[condition, then]) => {
                (Op::If, vec![self.condition(condition), self.body(then), Node::block([])])
            }
            (CXCursor_IfStmt, &[condition, then, other]) => {
                (Op::If, vec![self.condition(condition), self.body(then), self.body(other)])
            }
            (CXCursor_SwitchStmt, &[value, body]) => {
                (Op::Switch, vec![self.full_expression(value), self.body(body)])
            }
            (CXCursor_CaseStmt, &[value, rest]) => (
                Op::Group,
                vec![Node::statement(Op::Case, [self.case(value)]), self.statement(rest)],
            ),
            (CXCursor_DefaultStmt, &[rest]) => {
                (Op::Group, vec![Node::statement(Op::Case, []), self.statement(rest)])
            }
            (CXCursor_LabelStmt, &[rest]) => {
                let label = Node::statement(Op::Label(self.label(cursor.name())), []);
                (Op::Group, vec![label, self.statement(rest)])
            }
            (CXCursor_GotoStmt, &[label]) => (Op::Goto(self.label(label.name())), Vec::new()),
            (CXCursor_DeclStmt, all) => {
                (Op::Group, all.iter().map(|&it| self.statement(it)).collect())
            }
            (CXCursor_CXXTryStmt, &[block, ref handlers @ ..]) if self.program.is_host => {
                let block = self.statement(block);
                let handlers = handlers.iter().map(|&it| self.handler(it));
                (Op::Try, [block].into_iter().chain(handlers).collect())
            }
            (CXCursor_BreakStmt, []) => (Op::Break, Vec::new()),
            (CXCursor_ContinueStmt, []) => (Op::Continue, Vec::new()),
            (CXCursor_ReturnStmt, []) => (Op::Return, Vec::new()),
            (CXCursor_ReturnStmt, &[value]) => return self.returning(value),
            (kind, _) if kind == CXCursor_NullStmt || INERT.contains(&kind) => return nothing(),
            _ => return self.unknown(cursor, "this kind of statement"),
        };
        Node::statement(kind, parts)
    }

    fn case(&mut self, cursor: Cursor<'a>) -> Node {
        Some(self.expression(cursor))
            .filter(|it| it.number().is_some())
            .unwrap_or_else(|| self.constant(cursor, "this `case`"))
    }

    fn returning(&mut self, cursor: Cursor<'a>) -> Node {
        let ty = self.ty(cursor.ty());
        let value = match self.within.returned.and_then(|it| self.variables.get(&it)) {
            Some(&variable) => self.program.place_of(variable),
            None if self.within.returns_reference => {
                self.full(|it| it.expression(cursor).address())
            }
            None => self.full(|it| it.initial(cursor, &ty)),
        };
        match ty {
            Type::Void => Node::group([value, Node::statement(Op::Return, [])]),
            _ => Node::statement(Op::Return, [value]),
        }
    }

    fn declaration(&mut self, cursor: Cursor<'a>) -> Node {
        let id = self.variable(cursor);
        let place = self.program.place_of(id);
        match self.program[id].storage {
            // The host gives such a variable its first value.
            Storage::Device | Storage::Static => return Node::group([]),
            Storage::Shared | Storage::Dynamic => return place.declared(None),
            Storage::Local => {}
        }
        if self.within.returned != Some(cursor.identity()) {
            self.program[id].cleanup = self.destroyed(&place);
        }
        if cursor.ty().kind() == CXType_VariableArray
            && place.ty.is_pointer()
            && let Some(&count) = cursor.operands().first()
        {
            let count = self.full_expression(count);
            let size = Node::whole(self.program.size(place.ty.element()).into(), &SIZE);
            let bytes = Node::new(Op::Binary("*"), &SIZE, [self.converted(count, &SIZE), size]);
            self.program[id].cleanup = Some(self.freed(place.clone()));
            return place.declared(Some(self.allocated(bytes).recast(0, &place.ty)));
        }
        if let Some(value) = cursor.initializer().filter(|_| self.program[id].is_reference) {
            return self.reference(&place, value, cursor);
        }
        let value = cursor.initializer().map(|value| self.full(|it| it.initial(value, &place.ty)));
        // A constructor that does nothing leaves the variable unset.
        let is_called = cursor.initializer().is_some_and(|it| it.kind() == CXCursor_CallExpr);
        place.declared(
            value.filter(|it| !(is_called && it.kind == Op::List && it.children.is_empty())),
        )
    }

    /// Declares a reference. A temporary that it is bound to lives as long as it does.
    fn reference(&mut self, reference: &Node, value: Cursor<'a>, declaration: Cursor<'a>) -> Node {
        let (inner, ty) = (value.stripped(), self.ty(value.stripped().ty()));
        let is_new = matches!(inner.kind(), CXCursor_CallExpr | CXCursor_CXXFunctionalCastExpr)
            && inner.referenced().is_none_or(|it| !it.result().is_reference());
        if is_new && self.has_destructor(&ty) {
            let object = self.program.local(&declaration.name(), &ty);
            let value = self.full(|it| it.initial(inner, &ty));
            let cleanup = self.destroyed(&object);
            object
                .variable()
                .into_iter()
                .for_each(|id| self.program[id].cleanup.clone_from(&cleanup));
            return Node::group([
                object.declared(Some(value)),
                reference.declared(Some(self.passed(object, declaration.ty()))),
            ]);
        }
        let value = self.bound(value, declaration.ty());
        let has_temporaries = !std::mem::take(&mut self.within.temporaries).is_empty();
        reference.declared(Some(if has_temporaries {
            Node::unknown("a reference into a temporary that has a destructor", &value.ty)
        } else {
            value
        }))
    }

    /// libclang leaves out the parts of a `for` that are empty.
    fn for_loop(&mut self, cursor: Cursor<'a>) -> Node {
        let mut given = cursor.children();
        let (body, count) = (given.pop(), given.len());
        let present = if count.is_multiple_of(3) {
            Some([count == 3; 3])
        } else {
            self.within.printed.parts(cursor)
        };
        let present = present.filter(|it| {
            it.iter().filter(|&&it| it).count() == count
                && given.iter().all(|it| it.kind() != CXCursor_VarDecl)
        });
        let Some((present, body)) = present.zip(body) else {
            return self.unknown(cursor, "this form of `for`");
        };
        let mut given = given.into_iter();
        let [start, condition, step] =
            present.map(|is_there| is_there.then(|| given.next()).flatten());
        let [mut start, step] = [start, step].map(|part| {
            let mut statements = Vec::new();
            part.into_iter().for_each(|it| append(&mut statements, self.statement(it)));
            Node::group(statements)
        });
        // An object that has a destructor needs a block around the loop.
        let has_cleanup =
            |it: &Node| matches!(it.kind, Op::Declare(id) if self.program[id].cleanup.is_some());
        let before = if start.children.iter().any(has_cleanup) {
            std::mem::take(&mut start.children)
        } else {
            Vec::new()
        };
        let condition = condition.map_or(Node::whole(1, &Type::Bool), |it| self.condition(it));
        let whole = Node::statement(Op::For(None), [start, condition, step, self.body(body)]);
        if before.is_empty() { whole } else { Node::block(before.into_iter().chain([whole])) }
    }

    /// Reads assembly that only moves a special register into a variable.
    fn assembly(&mut self, cursor: Cursor<'a>) -> Node {
        let text = self
            .within
            .printed
            .rest(cursor)
            .and_then(|rest| rest.split('"').nth(1))
            .unwrap_or_default()
            .replace("\\n", " ")
            .replace("\\t", " ");
        let words = Vec::from_iter(text.split([' ', ',', ';']).filter(|word| !word.is_empty()));
        let (&[target], [instruction, "%0", register]) = (&cursor.operands()[..], &words[..])
        else {
            return self.unknown(cursor, "inline assembly");
        };
        let (target, name) = (self.expression(target), register.trim_start_matches('%'));
        let registers = [
            ("tid", "threadIdx"),
            ("ntid", "blockDim"),
            ("ctaid", "blockIdx"),
            ("nctaid", "gridDim"),
        ];
        let vector = name.split_once('.').and_then(|(own, axis)| {
            Some((registers.iter().find(|it| it.0 == own)?.1, axis.chars().next()?))
        });
        let kind = match vector {
            _ if !instruction.starts_with("mov.")
                || !register.starts_with('%')
                || !matches!(target.ty, Type::Whole(..)) =>
            {
                Op::Unknown("inline assembly".into())
            }
            Some((register, axis)) => Op::Register(register, axis),
            None => Op::Builtin(format!("%{name}")),
        };
        let value = Node::leaf(
            kind,
            &Type::Whole(false, if instruction.ends_with("64") { 64 } else { 32 }),
        );
        let value = self.converted(value, &target.ty);
        target.assign(value)
    }
}
