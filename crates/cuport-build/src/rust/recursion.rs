//! Bounds a kernel's recursion, so that the size of its stack is known. Each function that leads to a
//! recursive call is copied once for each depth, and the last copies only panic.

use std::collections::HashSet;
use std::fmt::{self, Display};

use bumpalo::Bump;
use cuport_syntax::ptx::{Operand, Signature, Statement};

/// The function of `cuport-kernel` that makes that panic.
pub(super) const TOO_DEEP: &str = "cuport_too_deep";
pub(super) const MOST_DEPTH: u64 = 1024;

#[derive(Clone)]
pub(super) struct Function<'a> {
    pub(super) signature: Signature,
    pub(super) body: Vec<Statement<'a>>,
}

impl Display for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n{{", self.signature)?;
        self.body.iter().try_for_each(|statement| writeln!(f, "{statement}"))?;
        writeln!(f, "}}")
    }
}

/// The function or the register that `statement` calls, if it is a call.
pub(super) fn callee<'s, 'a>(statement: &'s mut Statement<'a>) -> Option<&'s mut &'a str> {
    let Statement::Instruction(call) = statement else { return None };
    let is_call = call.name() == "call";
    call.operands.iter_mut().find_map(|operand| match operand {
        Operand::Name(name, _) if is_call => Some(name),
        _ => None,
    })
}

/// Each of `functions` stands after those that it calls, except where the call is recursive. In the result, each does.
pub(super) fn bounded<'a>(
    functions: Vec<Function<'a>>,
    max_depth: u64,
    arena: &'a Bump,
) -> Vec<Function<'a>> {
    let (mut all, mut recursive) = (Vec::<Function<'a>>::new(), Vec::new());
    let mut plain = HashSet::new();
    for mut function in functions {
        if function.body.iter_mut().filter_map(callee).all(|name| plain.contains(*name)) {
            plain.insert(function.signature.name.clone());
            all.push(function);
        } else {
            recursive.push(function);
        }
    }
    let copy =
        |name: &str, depth: u64| if depth == 0 { name.into() } else { format!("{name}${depth}") };
    let too_deep = super::parsed(arena.alloc_str(&format!("call.uni {TOO_DEEP}, (); ret;")));
    for depth in (0..=max_depth + 1).rev() {
        let mut earlier = HashSet::new();
        for original in &recursive {
            let mut function = original.clone();
            function.signature.name = copy(&original.signature.name, depth);
            if depth > max_depth {
                function.body = too_deep.clone();
            }
            for name in
                function.body.iter_mut().filter_map(callee).filter(|it| !plain.contains(**it))
            {
                *name = arena.alloc_str(&copy(name, depth + u64::from(!earlier.contains(*name))));
            }
            earlier.insert(&*original.signature.name);
            all.push(function);
        }
    }
    all
}
