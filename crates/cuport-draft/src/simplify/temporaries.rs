//! Removes the flag of each temporary object that is sure to have been made when it is destroyed.

use crate::tree::{FunctionId, Node, Op, Program, VariableId};

fn is_set(node: &Node, flag: VariableId) -> bool {
    matches!(node.kind, Op::Assign(..)) && node.children[0].variable() == Some(flag)
}

fn is_sure(node: &Node, flag: VariableId) -> bool {
    let is_branch =
        matches!(node.kind, Op::Choice | Op::If | Op::Binary("&&" | "||") | Op::For(_) | Op::Each);
    is_set(node, flag)
        || node
            .children
            .iter()
            .take(if is_branch { 1 } else { usize::MAX })
            .any(|it| is_sure(it, flag))
}

pub(super) fn drop_flags(program: &mut Program, _: FunctionId, body: &mut Node) {
    body.rewrite(&mut |node| {
        let flags = node.children.iter().filter_map(|it| match it.kind {
            Op::Declare(id) if program[id].is_flag => Some(id),
            _ => None,
        });
        for flag in Vec::from_iter(flags) {
            // An exception's way out tests the flag too.
            if is_sure(node, flag)
                && node.all().filter(|it| it.variable() == Some(flag)).count() == 2
            {
                node.rewrite(&mut |it| {
                    it.children.retain(|it| it.kind != Op::Declare(flag) && !is_set(it, flag));
                    if it.kind == Op::If && it.children[0].variable() == Some(flag) {
                        *it = Node::group(it.children.remove(1).children);
                    }
                });
            }
        }
    });
}
