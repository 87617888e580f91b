//! Rewrites a function so that its index checks cost the driver's compiler, ptxas, as little as they can.
//!
//! ptxas overlaps a thread's loads only between two branches, and each check is a branch. So the checks
//! of a stretch of code are all made at its start. The function still does exactly what it did.

mod addresses;
mod block_shapes;
mod bounds;
mod casts;
mod checks;
mod conditions;
mod dead;
mod layout;
mod line;
mod promote;
mod reuse;
mod simple_loops;
mod traces;
mod unroll;
mod values;
mod weak;

use bumpalo::Bump;
use cuport_syntax::ptx::Statement;

use self::layout::Function;
use self::line::{Line, Names};

pub(super) fn optimised<'a>(body: Vec<Statement<'a>>, arena: &'a Bump) -> Vec<Statement<'a>> {
    let mut names = Names::new(&body, arena);
    let Some(mut function) = layout::arranged(&body, &mut names) else { return body };
    casts::shorten(&mut function.hot);
    block_shapes::limit_checks(&mut function, &mut names);
    reuse::reuse_loads(&mut function, &mut names);
    weak::weaken(&mut function, arena);
    simple_loops::rewrite(&mut function, &mut names, promote::promoted);
    simple_loops::rewrite(&mut function, &mut names, unroll::unrolled);
    anchor_descriptor(&mut function, &mut names);
    checks::hoist(&mut function, &mut names);
    bounds::narrow(&mut function, &mut names);
    let lines = dead::without_unused([function.hot, function.cold].concat());
    line::statements(names.declarations(), lines)
}

/// Reads global memory on the way to the first panic. ptxas fetches what all such accesses need where their paths
/// part. If that is after a check, the warp may have split, and it fetches that again for each access.
fn anchor_descriptor<'a>(function: &mut Function<'a>, names: &mut Names<'a>) {
    let Function { hot, cold } = function;
    let target = |line: &Line<'_>| {
        line.jump().and_then(|(_, to)| cold.iter().position(|it| it.label() == Some(to)))
    };
    if let Some(label) = hot.iter().find_map(target) {
        // No thread writes this word, which is part of the mailbox's address.
        let text = format!("ld.volatile.global.b32 {}, [cuport_state+16];", names.register("%r"));
        let load =
            super::parsed(names.arena.alloc_str(&text)).into_iter().map(|it| cold[label].with(it));
        cold.splice(label + 1..=label, Vec::from_iter(load));
    }
}
