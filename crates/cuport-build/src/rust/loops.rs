//! Gives an effect to each loop that is not known to end.
//!
//! ptxas, the driver's compiler, assumes that a loop without an effect ends. It then deletes the
//! loop, or moves later code before it. In Rust a loop may run for ever, and LLVM relies on that:
//! it drops the index check from `while i >= a.len() {} a[i]`. A store does not count as an effect,
//! since it may be skipped, or moved out of the loop.

use std::collections::BTreeSet;

use cuport_syntax::ptx::{Instruction, Operand, Statement};

use super::counters::Counters;
use super::flow::Graph;

/// An instruction that ptxas must keep in its place, and that only a profiler notices.
const EFFECT: &str = "pmevent 0;";

/// Whether CUDA lets a loop go on for ever if each iteration runs `instruction`. That holds for a
/// barrier, and for the look at the clock and the panic flag that comes before each signal's load.
fn is_effect(instruction: &Instruction<'_>) -> bool {
    instruction.guard.is_none()
        && (instruction.name() == "barrier"
            || instruction.operands.get(1).and_then(Operand::name) == Some("%clock"))
}

/// Returns `body` with an effect on each cycle that may never end.
pub(super) fn with_effects<'a>(body: &[Statement<'a>]) -> Vec<Statement<'a>> {
    let graph = Graph::new(body);
    let counters = Counters::new(&graph);
    let mut places = BTreeSet::new();
    for (header, component) in graph.loops() {
        let has_effect = |&block: &usize| {
            graph.blocks[block].instructions.iter().any(|it| is_effect(it))
                && graph.is_on_each_cycle(block, header, &component)
        };
        if !counters.ends(&component, header) && !component.iter().any(has_effect) {
            places.insert(graph.blocks[header].start);
        }
    }
    // A loop's pragma has to come before its first instruction.
    let (mut all, mut is_due) = (Vec::new(), false);
    for (number, statement) in body.iter().enumerate() {
        is_due |= places.contains(&number);
        if is_due && !matches!(statement, Statement::Directive(_) | Statement::Loc(..)) {
            all.extend(super::parsed(EFFECT));
            is_due = false;
        }
        all.push(statement.clone());
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The number of effects in a loop with this `body`. `%r1` starts at `%r7 * 4`, and `%r4` is small.
    fn effects(body: &str) -> usize {
        let body = body.replace("TABLE", "$T: .branchtargets $A, $END; ");
        let whole =
            format!("shl.b32 %r1, %r7, 2;\nmin.u32 %r4, %r7, 4096;\n$LOOP:\n{body}\n$END:\nret;\n");
        let body = Statement::parse_all(&whole).unwrap();
        with_effects(&body).len() - body.len()
    }

    fn counting(step: &str, comparison: &str, bound: &str) -> usize {
        effects(&format!(
            "add.s32 %r1, %r1, {step}; setp.{comparison} %p1, %r1, {bound}; @%p1 bra $LOOP;"
        ))
    }

    #[test]
    fn a_counter_that_must_reach_its_bound_needs_no_effect() {
        for (step, comparison, bound) in [
            ("1", "lt.u32", "%r2"),
            ("-1", "ne.b32", "%r2"),
            ("-4", "ne.b32", "0"),
            ("256", "lt.s32", "1000"),
            ("256", "lt.s32", "%r4"),
            ("1", "le.u32", "7"),
            ("-8", "gt.u32", "7"),
        ] {
            assert_eq!(counting(step, comparison, bound), 0, "{step} {comparison} {bound}");
        }
        let copied = "add.s32 %r3, %r1, 1; setp.eq.b32 %p1, %r2, %r3; mov.b32 %r1, %r3; @%p1 bra $END; bra.uni $LOOP;";
        assert_eq!(effects(copied), 0);
    }

    #[test]
    fn a_counter_that_can_miss_its_bound_gets_an_effect() {
        for (step, comparison, bound) in [
            ("0", "lt.u32", "%r2"),
            ("%r3", "lt.u32", "%r2"),
            ("2", "lt.u32", "%r2"),
            ("-2", "gt.u32", "%r4"),
            ("1", "le.u32", "%r2"),
            ("1", "le.s32", "2147483647"),
            ("1", "ge.u32", "0"),
            ("4", "ne.b32", "%r2"),
            ("4", "ne.b32", "2"),
            ("8", "ne.b32", "0"),
            ("256", "lt.u32", "-16"),
            ("-8", "gt.u32", "6"),
            ("1", "lt.u32", "%clock"),
            ("1", "lt.f32", "%r2"),
        ] {
            assert_eq!(counting(step, comparison, bound), 1, "{step} {comparison} {bound}");
        }
    }

    #[test]
    fn each_way_round_counts() {
        let (step, test) = ("add.s32 %r1, %r1, 1;", "setp.lt.u32 %p1, %r1, %r2; @%p1 bra $LOOP;");
        for (body, expected) in [
            ("bra.uni $LOOP;".to_owned(), 1),
            ("barrier.sync 0; bra.uni $LOOP;".to_owned(), 0),
            ("@%p2 bra $A; barrier.sync 0; $A: bra.uni $LOOP;".to_owned(), 1),
            ("@%p2 st.relaxed.cta.global.b32 [%rd1], %r1; @%p1 bra $LOOP;".to_owned(), 1),
            (format!("@%p2 bra $A; {step} $A: {test}"), 1),
            (format!("@%p2 {step} {test}"), 1),
            (format!("{step} @%p2 bra $LOOP; {test}"), 1),
            (format!("{step} add.s32 %r2, %r2, 1; {test}"), 1),
            (format!("{step} ld.v2.b32 {{%r3, %r1}}, [%rd1]; {test}"), 1),
            (format!("$A: {step} @%p2 bra $A; {test}"), 2),
            (format!("{step} $A: @%p2 bra $A; {test}"), 1),
            (format!("{step} $A: TABLEbrx.idx %r5, $T;"), 1),
            (
                format!("{step} setp.lt.u32 %p3, %r1, %r2; or.pred %p1, %p3, %p2; @%p1 bra $LOOP;"),
                1,
            ),
            (
                format!(
                    "{step} setp.lt.u32 %p3, %r1, %r2; and.pred %p1, %p3, %p2; @%p1 bra $LOOP;"
                ),
                0,
            ),
            ("@%p2 bra $B; $A: @%p3 bra $END; $B: bra.uni $A;".to_owned(), 1),
        ] {
            assert_eq!(effects(&body), expected, "{body}");
        }
    }
}
