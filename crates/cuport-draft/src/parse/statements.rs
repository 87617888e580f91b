//! Reads statements.

use clang_sys::*;

use super::Reader;
use super::clang::Cursor;
use crate::syntax::{Kind, Node};

impl Reader<'_> {
    fn statements(&mut self, cursor: Cursor<'_>) -> Vec<Node> {
        cursor.children().into_iter().map(|child| self.statement(child)).collect()
    }

    pub(super) fn statement(&mut self, cursor: Cursor<'_>) -> Node {
        self.deeper(cursor, Self::any_statement)
    }

    fn any_statement(&mut self, cursor: Cursor<'_>) -> Node {
        let kind = match cursor.kind() {
            _ if cursor.is_expression() => return self.expression(cursor),
            CXCursor_VarDecl => return self.declaration(cursor),
            CXCursor_ForStmt => return self.for_loop(cursor),
            CXCursor_WhileStmt if let [condition, body] = cursor.children()[..] => {
                let absent = self.absent(cursor);
                let parts =
                    vec![absent.clone(), self.statement(condition), absent, self.statement(body)];
                return self.node(cursor, Kind::For, parts);
            }
            // libclang wraps a loop that has `#pragma unroll` in an unexposed statement.
            CXCursor_UnexposedStmt
                if let Some(inner) =
                    cursor.children().into_iter().rfind(|child| child.is_statement()) =>
            {
                return self.statement(inner);
            }
            CXCursor_IfStmt | CXCursor_SwitchStmt
                if !cursor.children().first().is_some_and(|first| first.is_expression()) =>
            {
                return self.unknown(cursor, "a declaration in a condition");
            }
            CXCursor_CompoundStmt | CXCursor_NullStmt => Kind::Block,
            CXCursor_DeclStmt => Kind::Declarations,
            CXCursor_IfStmt => Kind::If,
            CXCursor_DoStmt => Kind::Do,
            CXCursor_SwitchStmt => Kind::Switch,
            CXCursor_CaseStmt | CXCursor_DefaultStmt => Kind::Case,
            CXCursor_BreakStmt => Kind::Break,
            CXCursor_ContinueStmt => Kind::Continue,
            CXCursor_ReturnStmt => Kind::Return,
            CXCursor_GotoStmt | CXCursor_LabelStmt => return self.unknown(cursor, "`goto`"),
            CXCursor_AsmStmt => return self.unknown(cursor, "inline assembly"),
            _ if cursor.is_statement() => return self.unknown(cursor, "this kind of statement"),
            // This declares a type, which is read later, where it is used.
            _ => return self.absent(cursor),
        };
        let children = self.statements(cursor);
        self.node(cursor, kind, children)
    }

    fn absent(&mut self, cursor: Cursor<'_>) -> Node {
        let [start, _] = cursor.extent();
        Node { extent: [start.clone(), start], ..self.node(cursor, Kind::Block, Vec::new()) }
    }

    fn declaration(&mut self, cursor: Cursor<'_>) -> Node {
        let id = self.variable(cursor);
        let value = cursor.initializer().map(|value| self.expression(value));
        // An empty list here is the call of an implicit default constructor, which sets nothing.
        let value = value.filter(|value| !(value.kind == Kind::List && value.children.is_empty()));
        self.node(cursor, Kind::Declare(id), Vec::from_iter(value))
    }

    /// Reads a `for` loop. libclang omits the parts of the header that are empty, so each remaining
    /// part is identified by the number of semicolons before it.
    fn for_loop(&mut self, cursor: Cursor<'_>) -> Node {
        let (given, [start, _]) = (cursor.children(), cursor.extent());
        let mut parts = vec![self.absent(cursor); 4];
        for (index, part) in given.iter().enumerate() {
            let before = self.program.between(&start, &part.extent()[0]);
            let slot = match () {
                () if index + 1 == given.len() => 3,
                () if given.len() == 4 => index,
                () if before.starts_with(b"for") => {
                    before.iter().filter(|&&byte| byte == b';').count().min(2)
                }
                () => {
                    return self.unknown(cursor, "a `for` in a macro that lacks one of its parts");
                }
            };
            parts[slot] = self.statement(*part);
        }
        self.node(cursor, Kind::For, parts)
    }
}
