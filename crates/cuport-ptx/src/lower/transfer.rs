//! Loads, stores and atomic operations.

use cuport_syntax::ptx::{Operand, Space, Type};

use super::float::{SINGLE_NAN, flushed};
use super::{Decoder, half};
use crate::jitter::Jittered;
use crate::program::{Action, Atomic, Step, Transfer, Update};
use crate::races::{Scope, Semantics};
use crate::registers::{Bank, Row};

/// Cache policies and similar hints. The emulator has no caches, so they change nothing.
const HINTS: [&str; 8] = ["weak", "nc", "ca", "cs", "lu", "wb", "wt", "mmio"];

impl Decoder<'_, '_, '_> {
    pub(super) fn transfer(&mut self) -> Option<Step> {
        let is_wide = matches!(self.opcode.name, "ld" | "st") && self.opcode.flag("b128");
        let ty = if self.opcode.flag("f16x2") {
            Type::U32
        } else if is_wide {
            Type::U64
        } else {
            self.opcode.ty().filter(|&ty| ty != Type::Predicate)?
        };
        let space = self.opcode.take(Space::named).unwrap_or(Space::Generic);
        let mut semantics = self.semantics();
        let count = self
            .opcode
            .one_of(&["v2", "v4"])
            .map_or(1 + usize::from(is_wide), |vector| if vector == "v2" { 2 } else { 4 });
        self.opcode.skip(&HINTS);
        while self
            .opcode
            .take(|word| {
                word.strip_prefix("L1::")
                    .or(word.strip_prefix("L2::"))
                    .filter(|&hint| hint != "cache_hint")
            })
            .is_some()
        {}

        let name = self.opcode.name;
        let address = usize::from(!matches!(name, "st" | "red"));
        let (base, offset) = self.address(address)?;
        let operands = self.operands;
        let elements = |position: usize| match operands.get(position)? {
            Operand::List(items) => Some(items.as_slice()).filter(|items| items.len() == count),
            single => Some(std::slice::from_ref(single)).filter(|_| count == 1),
        };
        let data: Option<Vec<Row>> = match name {
            _ if is_wide => {
                self.wide_register(operands.get(1 - address)?, name == "st").map(Vec::from)
            }
            "st" => elements(1)?.iter().map(|element| self.read(element, ty)).collect(),
            "red" => (count == 1).then(|| vec![self.names.sink(Bank::holding(ty.bits()))]),
            _ => elements(0)?.iter().map(|element| self.write(element, ty)).collect(),
        };
        let action = match name {
            "st" => Action::Store,
            "atom" | "red" => {
                Action::Atomic(self.atomic(ty, address + 1, &mut semantics).filter(|_| count == 1)?)
            }
            _ => Action::Load,
        };
        let data = data?;
        let fills_rows =
            ty.bytes() >= 4 && data.iter().all(|row| row.bank == Bank::holding(ty.bits()));
        let has_shortcut = match (space, base.bank, &action) {
            (Space::Global, Bank::Wide, Action::Load | Action::Store) => count == 1,
            (Space::Shared, Bank::Narrow, Action::Load) => true,
            _ => false,
        };
        let is_plain = fills_rows
            && has_shortcut
            && semantics.scope.is_none()
            && !(semantics.volatile && space == Space::Global);
        Some(Step::Access(Box::new(Transfer {
            action,
            space,
            base,
            offset,
            ty,
            data,
            is_plain,
            semantics,
            accessor: 0,
            uses: Vec::new(),
            warned: false.into(),
            is_forwarded: false,
        })))
    }

    /// The part of the access's `Semantics` that its own modifiers give. `flow` and `semantics` infer
    /// the rest.
    fn semantics(&mut self) -> Semantics {
        let volatile = self.opcode.one_of(&["volatile", "cv"]).is_some();
        let order = self.opcode.one_of(&["relaxed", "acquire", "release", "acq_rel"]);
        let scope = self.opcode.scope().unwrap_or(Scope::Device);
        // Rust kernels use `.relaxed.cta` for the ordinary `get` and `set` of a cell. PTX allows
        // such accesses to race, but a race there is still a bug, so they do not count as atomic.
        let is_cell = self.names.linker.is_rust && scope == Scope::Block;
        let is_atomic = matches!(self.opcode.name, "atom" | "red") || (order.is_some() && !is_cell);
        Semantics {
            volatile,
            skips_cache: self.opcode.flag("cg"),
            scope: is_atomic.then_some(scope),
            acquires: matches!(order, Some("acquire" | "acq_rel")),
            releases: matches!(order, Some("release" | "acq_rel")),
            in_library: self.in_library,
            ..Semantics::default()
        }
    }

    fn address(&mut self, position: usize) -> Option<(Row, u64)> {
        let Operand::Address(parts) = self.operands.get(position)? else { return None };
        match parts[..] {
            [Operand::Name(name, offset)] => {
                Some((self.read(&Operand::Name(name, 0), Type::U64)?, offset))
            }
            [ref absolute] => Some((self.read(absolute, Type::U64)?, 0)),
            _ => None,
        }
        .filter(|(base, _)| base.bank != Bank::Predicate)
    }

    fn atomic(&mut self, ty: Type, first: usize, semantics: &mut Semantics) -> Option<Atomic> {
        let name = self
            .opcode
            .one_of(&["add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"])?;
        let operands =
            [self.input(first, ty)?, self.input(first + usize::from(name == "cas"), ty)?];
        let integer: fn([i128; 3]) -> i128 = match name {
            "add" => |[old, b, _]| old + b,
            "min" => |[old, b, _]| old.min(b),
            "max" => |[old, b, _]| old.max(b),
            "inc" => |[old, b, _]| if old >= b { 0 } else { old + 1 },
            "dec" => |[old, b, _]| if old == 0 || old > b { b } else { old - 1 },
            "and" => |[old, b, _]| old & b,
            "or" => |[old, b, _]| old | b,
            "xor" => |[old, b, _]| old ^ b,
            "exch" => |[_, b, _]| b,
            _ => |[old, b, c]| if old == b { c } else { old },
        };
        let is_half = self.opcode.flag("noftz");
        let is_integer = !(is_half || matches!(ty, Type::Float(_)));
        let jitter = self.names.linker.decoding.jitter;
        let update: Update = match (name, ty) {
            // In global memory, an atomic `f32` addition flushes subnormal numbers to zero.
            ("add", Type::Float(32)) => Box::new(move |old, [b, _], global| {
                let [old, b] = [old, b].map(|bits| flushed(f32::from_bits(bits as u32), global));
                u64::from(if (old + b).is_nan() {
                    SINGLE_NAN
                } else {
                    flushed(f32::sum(jitter, old + b, [old, b]), global).to_bits()
                })
            }),
            ("add", Type::Float(64)) => Box::new(move |old, [b, _], _| {
                let [old, b] = [old, b].map(f64::from_bits);
                f64::sum(jitter, old + b, [old, b]).to_bits()
            }),
            ("add", _) if is_half => {
                Box::new(move |old, [b, _], _| half::sums(ty.bits() / 16, old, b))
            }
            (_, Type::Float(_)) => return None,
            _ => {
                Box::new(move |old, [b, c], _| integer([old, b, c].map(|raw| ty.value(raw))) as u64)
            }
        };
        (semantics.swaps, semantics.compares) = (matches!(name, "exch" | "cas"), name == "cas");
        Some(Atomic {
            update: (name != "add" || !is_integer).then_some(update),
            is_associative: is_integer
                && matches!(name, "add" | "min" | "max" | "and" | "or" | "xor"),
            operands,
            is_reversed: jitter.order % 2 == 1,
            is_idempotent: matches!(name, "min" | "max" | "and" | "or"),
            ignores_zero: matches!(name, "add" | "or" | "xor"),
        })
    }
}
