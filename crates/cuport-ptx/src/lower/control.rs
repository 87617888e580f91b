//! Branches, calls, barriers and the operations between the lanes of a warp.
//!
//! A branch target is an index into the instructions in their source order. `layout` rewrites the
//! targets when it reorders the code.

use std::ops::Range;

use cuport_syntax::ptx::{Operand, Type};

use super::Decoder;
use super::scopes::Name;
use crate::Undefined;
use crate::module::Symbol;
use crate::program::{Barrier, Builtin, Call, Callee, Exchange, ExchangeKind, Shuffle, Step, Vote};
use crate::registers::{Bank, Row};

const U32: Type = Type::U32;

impl<'a> Decoder<'_, 'a, '_> {
    pub(super) fn jump(&mut self) -> Option<Step> {
        self.opcode.skip(&["uni"]);
        match (self.opcode.name, self.operands) {
            ("bra", [target]) => {
                Some(Step::Branch { target: self.label(target.name()?)?, otherwise: 0 })
            }
            ("brx", [_, table]) if self.opcode.flag("idx") => {
                let (_, Name::Targets(labels)) = self.names.body.find(table.name()?, self.scope)?
                else {
                    return None;
                };
                let targets =
                    labels.iter().map(|label| self.label(label)).collect::<Option<_>>()?;
                Some(Step::Switch { index: self.input(0, U32)?, targets })
            }
            ("call", [Operand::Parameters(results), rest @ ..]) => self.call(results, rest),
            ("call", rest) => self.call(&[], rest),
            ("ret", []) => Some(Step::Return),
            ("exit", []) => Some(Step::Exit),
            ("trap" | "brkpt", []) => Some(Step::Trap),
            _ => None,
        }
    }

    fn label(&self, name: &str) -> Option<u32> {
        match self.names.body.find(name, self.scope)? {
            (_, &Name::Label(index)) => Some(index as u32),
            _ => None,
        }
    }

    fn call(&mut self, results: &[Operand<'a>], rest: &[Operand<'a>]) -> Option<Step> {
        let arguments = match rest.get(1) {
            Some(Operand::Parameters(arguments)) => arguments.as_slice(),
            _ => &[],
        };
        let places = |operands: &[Operand<'a>]| -> Option<Vec<Range<u32>>> {
            let place = |operand: &Operand<'a>| {
                self.names.in_frame(operand.name()?, self.scope).filter(|(part, _)| *part == 1)
            };
            operands.iter().map(|operand| place(operand).map(|(_, range)| range)).collect()
        };
        let (arguments, results) = (places(arguments)?, places(results)?);
        let target = rest.first()?;
        let name = target.name()?;
        let builtin = match name {
            "vprintf" => Some(Builtin::Printf),
            "malloc" => Some(Builtin::Malloc),
            "free" => Some(Builtin::Free),
            "__assertfail" => Some(Builtin::AssertFail),
            _ => None,
        };
        let callee = if name == "cuport_abandon" && self.names.linker.is_rust {
            Callee::Builtin(Builtin::Abandon)
        } else if self.names.body.find(name, self.scope).is_some() {
            self.names.linker.link_pointed_functions();
            Callee::Pointer(self.typed(target, Type::U64)?)
        } else if let Some(Symbol::Function(u, f)) = self.names.symbol(name) {
            Callee::Function(self.names.linker.function((u, f)))
        } else {
            Callee::Builtin(builtin?)
        };
        Some(Step::Call(Box::new(Call { callee, arguments, results })))
    }

    pub(super) fn barrier(&mut self) -> Option<Step> {
        self.opcode.skip(&["cta"]);
        let is_aligned = self.opcode.flag("aligned") || self.opcode.name == "bar";
        let kind = self.opcode.one_of(&["sync", "arrive", "red"])?;
        let (mut vote, mut rest) = (None, 0..self.operands.len());
        if kind == "red" {
            let tally: fn(u32, u32) -> u32 = match self.opcode.one_of(&["popc", "and", "or"])? {
                "popc" => |votes, _| votes,
                "and" => |votes, threads| (votes == threads).into(),
                _ => |votes, _| (votes != 0).into(),
            };
            let ty = self.opcode.ty()?;
            let result = self.output(rest.next()?, ty)?;
            vote = Some(Vote { predicate: self.condition(rest.next_back()?)?, result, tally });
        }
        let is_simple = kind == "sync" && rest.len() == 1 && self.literal(0).is_some();
        let id = self.input(rest.next()?, U32)?;
        let threads = match rest.next() {
            Some(position) => Some(self.input(position, U32)?),
            None => None,
        };
        Some(Step::Barrier(Box::new(Barrier {
            id,
            threads,
            waits: kind != "arrive",
            is_aligned,
            vote,
            is_simple,
        })))
    }

    pub(super) fn exchange(&mut self) -> Option<Step> {
        self.opcode.flag("sync").then_some(())?;
        let members = self.input(self.operands.len().checked_sub(1)?, U32)?;
        let unused = self.names.sink(Bank::Predicate);
        let mut exchange = Exchange {
            kind: ExchangeKind::Sync,
            members,
            value: (Row::TRUE, false),
            result: unused,
            flag: unused,
            taints: None,
        };
        if self.opcode.name != "bar" {
            let ty = self.opcode.ty()?;
            exchange.kind = self.exchange_kind(ty)?;
            exchange.value = if self.opcode.name == "vote" {
                self.condition(1)?
            } else {
                (self.input(1, ty)?, false)
            };
            [exchange.result, exchange.flag] = self.output_pair(ty)?;
        }
        Some(Step::Exchange(Box::new(exchange)))
    }

    fn exchange_kind(&mut self, ty: Type) -> Option<ExchangeKind> {
        let mode = match (self.opcode.name, self.opcode.take(Some)?) {
            ("shfl", "up") => Shuffle::Up,
            ("shfl", "down") => Shuffle::Down,
            ("shfl", "bfly") => Shuffle::Butterfly,
            ("shfl", "idx") => Shuffle::Index,
            ("vote", "ballot") => return Some(ExchangeKind::Ballot),
            ("vote", "all") => return Some(ExchangeKind::All),
            ("vote", "any") => return Some(ExchangeKind::Any),
            ("vote", "uni") => return Some(ExchangeKind::Uniform),
            ("match", "any") => return Some(ExchangeKind::MatchAny),
            ("match", "all") => return Some(ExchangeKind::MatchAll),
            ("redux", operation) => {
                return Some(ExchangeKind::Reduce(match (operation, ty.is_signed()) {
                    ("add", _) => u32::wrapping_add,
                    ("min", false) => u32::min,
                    ("max", false) => u32::max,
                    ("min", true) => |a, b| (a as i32).min(b as i32) as u32,
                    ("max", true) => |a, b| (a as i32).max(b as i32) as u32,
                    ("and", _) => |a, b| a & b,
                    ("or", _) => |a, b| a | b,
                    ("xor", _) => |a, b| a ^ b,
                    _ => return None,
                }));
            }
            _ => return None,
        };
        self.effects.repacks = true;
        self.effects.undefined =
            (!self.in_library && !self.names.linker.is_rust).then_some(Undefined::Lane(0));
        Some(ExchangeKind::Shuffle { mode, lane: self.input(2, U32)?, bounds: self.input(3, U32)? })
    }
}
