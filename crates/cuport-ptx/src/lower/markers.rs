//! The markers that `cuport/probes.h` leaves in PTX. Each is a `mov` to a register that nothing reads, whose name is
//! `cuport_`, a word and some numbers. A name of the user's is spelt as three numbers of eight bytes.

use cuport_syntax::ptx::Type;

use super::Decoder;
use super::scopes::Placed;
use crate::program::{Check, Step};
use crate::registers::Compute;
use crate::{Part, PartKind, Problem, Undefined};

/// The word and the numbers, if `instruction` is a marker.
pub(super) fn parse<'a>(instruction: &Placed<'a>) -> Option<(&'a str, Vec<u64>)> {
    let target = instruction.operands.first()?.name()?;
    let mut parts = target.strip_prefix("cuport_")?.split('_');
    let word = parts.next().filter(|_| instruction.opcode.starts_with("mov."))?;
    Some((word, parts.map(|it| it.parse().ok()).collect::<Option<_>>()?))
}

fn spelt(numbers: &[u64]) -> String {
    let bytes = numbers.iter().flat_map(|number| number.to_le_bytes());
    bytes.take_while(|&byte| byte != 0).map(char::from).collect()
}

impl Decoder<'_, '_, '_> {
    pub(super) fn marker(&mut self, word: &str, numbers: &[u64]) -> Option<Step> {
        let ty = self.opcode.ty()?;
        let check = match (word, numbers) {
            ("index", &[kind, length, stride, ref name @ ..]) if !self.in_library => {
                let kind =
                    *[PartKind::Local, PartKind::Member, PartKind::Row].get(kind as usize)?;
                let part = Part { kind, name: spelt(name), length, stride };
                Check::Index(self.input(1, Type::U64)?, part)
            }
            ("long", []) => Check::Reached(Problem::WideLong),
            ("order", []) => Check::Reached(Problem::NoStrictOrder),
            ("unset", &[is_part, ref name @ ..]) => {
                self.effects.undefined =
                    (!self.in_library).then(|| Undefined::Variable(spelt(name), is_part != 0));
                return self.raw(ty, [ty], |_| 0);
            }
            _ => {
                if let ("pointee", &[parameter, size]) = (word, numbers) {
                    self.names.linker.pointees.push((parameter as usize, size));
                }
                return Some(Step::Compute(Compute::new(|_, _| {})));
            }
        };
        Some(Step::Check(check.into()))
    }
}
