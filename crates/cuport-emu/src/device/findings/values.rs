//! The findings about the values that a program computes with.

use cuport_finding::{Finding, FindingKind, Place};
use cuport_ptx::{Part, PartKind, Problem, Stop, Undefined};

use super::kernel::Diagnosis;
use super::words;
use crate::device::Device;
use crate::sites::own_line;

pub(crate) fn wide_long() -> Finding {
    Finding::new(
        FindingKind::WindowsInteger,
        "this line takes a `long` for 32 bits, but its value has more",
        "a `long` has 32 bits on Windows and 64 here; use `uint32_t` or `unsigned`",
    )
}

pub(crate) fn no_strict_order() -> Finding {
    Finding::new(
        FindingKind::BadComparison,
        "the sort's comparison is not a strict weak order: for two of the items, it is true both ways round",
        "it has to be false for equal items, so use `>` for `>=` and `<` for `<=`, as `thrust::greater` and `thrust::less` do; compare a second key only where the first ones are equal",
    )
}

fn past_part(Part { kind, name, length, stride }: &Part, index: i64) -> Finding {
    let (what, neighbour) = match kind {
        PartKind::Local => (format!("the local array `{name}`"), "another variable"),
        PartKind::Member => (format!("the member `{name}`"), "another member"),
        PartKind::Row => (format!("a row of `{name}`"), "another row"),
    };
    let side = if index < 0 { "before the start" } else { "past the end" };
    let (size, last) = (words::bytes(length * stride), length - 1);
    Finding::new(
        FindingKind::OutOfBounds,
        format!("index {index} is {side} of {what}, which has {length} elements, or {size}"),
        format!(
            "keep the index from 0 to {last}, or make the array longer; beyond that it may reach {neighbour}"
        ),
    )
}

pub(super) fn diagnose(problem: &Problem) -> Option<Diagnosis> {
    let (finding, outcome) = match problem {
        Problem::PastPart { array, index } => (past_part(array, *index), Ok(())),
        Problem::WideLong => (wide_long(), Ok(())),
        // The sort may leave its arrays.
        Problem::NoStrictOrder => (no_strict_order(), Err(Stop::IllegalAddress)),
        Problem::IndexOverflow { exact, access } => {
            let wrapped = *exact as i32;
            let finding = Finding::new(
                FindingKind::IndexOverflow,
                format!("32-bit index arithmetic overflows here: {exact} becomes {wrapped}"),
                "compute the index in `size_t`, and cast before the multiplication or the addition",
            );
            (
                finding.with("the negative index is used here", own_line(access)),
                Err(Stop::IllegalAddress),
            )
        }
        Problem::UndefinedValue { source, origin, effect } => {
            let finding = match source {
                Undefined::Variable(name, is_part) => Finding::new(
                    FindingKind::UnsetVariable,
                    format!("{}`{name}` is used before it has been set", if *is_part { "a part of " } else { "" }),
                    "give it a value where it is declared; a register holds whatever was left in it",
                )
                .with("declared here", own_line(origin)),
                Undefined::Lane(lane) => Finding::new(
                    FindingKind::MissingLane,
                    format!("this shuffle reads lane {lane}, which is not there or takes no part in it"),
                    "launch whole warps, and let the spare threads take part with a neutral value; or use the result only if that lane is there",
                ),
            };
            (finding.with("the value has its effect here", own_line(effect)), Ok(()))
        }
        _ => return None,
    };
    Some(Diagnosis::new(finding, outcome))
}

pub(super) fn birth(problem: &Problem) -> Finding {
    let mut finding = Finding::new(
        FindingKind::NotANumber,
        "this line makes the first NaN that reaches a result",
        "look for 0 / 0, 0 times infinity, or a root or a logarithm of a negative number, and guard against that case",
    );
    if let Problem::NotANumber(instruction, operands) = problem {
        let operands = Vec::from_iter(operands.iter().map(|it| format!("{:?}", *it as f32)));
        finding
            .notes
            .push(format!("the instruction `{instruction}` was given {}", operands.join(" and ")));
    }
    finding
}

impl Device {
    /// Reports the birth with this handle, if there is one. No later NaN is followed.
    pub(crate) fn report_nan(&mut self, birth: Option<usize>) {
        // Unwritten memory reads as zero here, so a NaN after such a read may not exist on a GPU.
        let is_real =
            self.journal.seen.iter().all(|(kind, _)| *kind != FindingKind::UninitializedRead);
        let birth = birth.filter(|_| is_real);
        if let Some(finding) = birth.and_then(|it| self.journal.births.get(it)).cloned() {
            self.memory.ignores_nans =
                !finding.place.as_ref().is_some_and(|it| it.allows(finding.kind));
            self.report_placed(finding, None);
        }
    }

    pub(crate) fn report_rand_max(&mut self, place: Place) {
        let finding = Finding::new(
            FindingKind::WindowsInteger,
            "`RAND_MAX + 1` overflows an `int`, and is negative",
            "`RAND_MAX` is 32767 on Windows and the largest `int` here; write `RAND_MAX + 1.0`",
        );
        self.report_placed(finding.at(vec![place]), None);
    }
}
