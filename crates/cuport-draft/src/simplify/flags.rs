//! The last resort for `goto`, which serves any jump. The jump notes its label in a variable, and starts
//! the function's body again, where every statement is skipped until that label is reached.

use super::jumps::hoisted;
use crate::tree::{INT, Label, Node, Op, Program, Type};

struct Flag {
    variable: Node,
    start: Label,
}

pub(super) fn rewrite(program: &mut Program, body: &mut Node) {
    let flag = Flag { variable: program.local("jump", &INT), start: program.label("jumps") };
    let mut statements = vec![flag.variable.declared(Some(Node::whole(0, &INT)))];
    body.rewrite(&mut |node| {
        statements.extend(hoisted(program, node));
        if let Op::Goto(label) = &node.kind {
            *node = Node::block([
                flag.set(label.number),
                Node::statement(Op::Repeat(flag.start.clone()), []),
            ]);
        }
    });
    flag.enter(body);
    statements.push(Node::statement(Op::Repeatable(flag.start), [std::mem::take(body)]));
    *body = Node::block(statements);
}

fn either(first: Node, operator: &'static str, second: Node) -> Node {
    Node::new(Op::Binary(operator), &Type::Bool, [first, second])
}

impl Flag {
    fn set(&self, number: usize) -> Node {
        self.variable.clone().assign(Node::whole(number as i128, &INT))
    }

    fn is(&self, number: usize) -> Node {
        self.variable.clone().test("==", Node::whole(number as i128, &INT))
    }

    /// Whether the jump leads into `node`, or `None` if that has no label.
    fn leads_into(&self, node: &Node) -> Option<Node> {
        let mut tests = Vec::from_iter(node.all().filter_map(|it| {
            if let Op::Label(label) = &it.kind { Some(self.is(label.number)) } else { None }
        }));
        // Pairs of tests are joined, so that many labels do not nest deeply.
        while tests.len() > 1 {
            tests = tests
                .chunks(2)
                .filter_map(|pair| pair.iter().cloned().reduce(|a, b| either(a, "||", b)))
                .collect();
        }
        tests.pop()
    }

    /// Rewrites a statement that has a label, so that a jump finds its way there.
    fn enter(&self, node: &mut Node) {
        let Some(leads_here) = self.leads_into(node) else { return };
        match node.kind {
            Op::Block => {
                let rest = node.children.split_off(
                    node.children
                        .iter()
                        .rposition(|it| self.leads_into(it).is_some())
                        .map_or(0, |last| last + 1),
                );
                for mut statement in std::mem::take(&mut node.children) {
                    let guard = self
                        .leads_into(&statement)
                        .map_or(self.is(0), |it| either(self.is(0), "||", it));
                    self.enter(&mut statement);
                    node.children.push(if statement.is_empty() {
                        statement
                    } else {
                        Node::when(guard, statement)
                    });
                }
                return node.children.extend(rest);
            }
            Op::Label(_) => return *node = self.set(0),
            Op::If => {
                let plain = either(self.is(0), "&&", std::mem::take(&mut node.children[0]));
                node.children[0] = self
                    .leads_into(&node.children[1])
                    .into_iter()
                    .fold(plain, |plain, it| either(it, "||", plain));
            }
            Op::For(_) => {
                let start = std::mem::take(&mut node.children[0].children);
                node.children[0].children.push(Node::when(self.is(0), Node::block(start)));
                node.children[1] = either(leads_here, "||", std::mem::take(&mut node.children[1]));
            }
            _ => {}
        }
        node.children.iter_mut().filter(|it| it.kind == Op::Block).for_each(|it| self.enter(it));
    }
}
