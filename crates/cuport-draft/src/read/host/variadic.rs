//! Functions with a variable number of arguments. The caller puts the further ones into an array of 64-bit
//! words, and a `va_list` holds a pointer to the next of those.

use crate::read::Reader;
use crate::read::clang::Cursor;
use crate::tree::{INT, Node, Op, SIZE, Type};

pub(super) const LIST: &str = "__va_list_tag";

impl<'a> Reader<'a> {
    /// The array for these arguments, after the statements in `first`.
    pub(in crate::read) fn words(&mut self, values: Vec<Node>, first: &mut Vec<Node>) -> Node {
        let ty = Type::Array(SIZE.into(), values.len().max(1) as u64);
        let words = self.program.local("arguments", &ty);
        first.push(words.declared(None));
        for (index, value) in values.into_iter().enumerate().rev() {
            let word = words.clone().offset("+", Node::whole(index as i128, &INT));
            first.push(word.recast(0, &value.ty.pointer()).deref().assign(value));
        }
        words.decayed()
    }

    /// A call of `va_start`, `va_copy` or `va_end`.
    pub(super) fn list_call(&self, name: &str, values: &[Node]) -> Option<Node> {
        Some(match (name, values) {
            ("va_start", [list, _]) => list.clone().deref().assign(self.within.words.clone()?),
            ("va_copy", [to, from]) => to.clone().deref().assign(from.clone().deref()),
            ("va_end", _) => Node::group([]),
            _ => return None,
        })
    }

    /// The value, if `cursor` is a `va_arg`, which libclang does not expose.
    pub(in crate::read) fn next_argument(&mut self, cursor: Cursor<'a>) -> Option<Node> {
        let is_list =
            |it: Cursor<'_>| it.ty().pointee().declaration().is_some_and(|it| it.name() == LIST);
        let list = cursor.operands().pop().filter(|&it| is_list(it))?;
        let ty = self.ty(cursor.ty());
        (self.program.is_host && !is_list(cursor) && self.program.size(&ty) <= 8).then_some(())?;
        let next = self.expression(list).deref();
        let word = Node::new(Op::Assign("+", true), &next.ty.clone(), [next, Node::whole(1, &INT)]);
        Some(word.recast(0, &ty.pointer()).deref())
    }
}
