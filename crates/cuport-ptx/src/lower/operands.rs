//! Resolves the names in a function. Every operand becomes a `Row`, even a constant, an address or
//! a special register, so that instructions need no separate cases for those.

use std::collections::HashMap;
use std::ops::Range;

use cuport_syntax::ptx::{Operand, Signature, Space, Type};

use super::opcode::Opcode;
use super::scopes::{Body, Name, Placed};
use super::{Decoder, Linker, pack};
use crate::memory::{PARAMETER_WINDOW, slot};
use crate::module::Symbol;
use crate::program::{Alloca, Fixed, Function};
use crate::registers::{Bank, LANES, Row};

/// A register's scope and name.
type Register<'a> = (usize, &'a str);

pub(super) struct Names<'a, 'm> {
    pub(super) linker: &'a mut Linker<'m>,
    pub(super) unit: usize,
    pub(super) body: &'a Body<'a>,
    header: &'a Signature,
    function: Function,
    registers: HashMap<Register<'a>, Row>,
    /// The registers that `fold_constants` has found never to change, with their values.
    folded: HashMap<Register<'a>, Fixed>,
    fixed: HashMap<(Fixed, Bank), Row>,
    /// Where each variable of the body lies in its part of the frame.
    variables: Vec<Range<u32>>,
    /// The rows that the `stack` method returns, once it has been called.
    stack: Option<[Row; 2]>,
    /// The last name that could not be resolved, for the message of an unsupported instruction.
    pub(super) undefined: Option<&'a str>,
}

impl<'a, 'm> Names<'a, 'm> {
    /// Fails if the frame is too large.
    pub(super) fn new(
        linker: &'a mut Linker<'m>,
        unit: usize,
        header: &'a Signature,
        body: &'a Body<'a>,
    ) -> Option<Self> {
        let mut function = Function::default();
        let mut variables = vec![0..0; body.variables.len()];
        for (part, space) in [Space::Local, Space::Param].into_iter().enumerate() {
            let signature = header
                .parameters
                .iter()
                .chain(&header.results)
                .filter(|_| part == 1 && !header.is_kernel);
            let own = body
                .variables
                .iter()
                .zip(&mut variables)
                .filter(|(variable, _)| variable.space == space);
            let (own, ranges): (Vec<_>, Vec<_>) = own.unzip();
            let mut packed = pack(signature.chain(own));
            function.frame[part] = packed.last().map_or(0, |last| last.end);
            let own = packed.split_off(packed.len() - ranges.len());
            ranges.into_iter().zip(own).for_each(|(range, place)| *range = place);
            function.results = packed.split_off(header.parameters.len().min(packed.len()));
            function.parameters = packed;
        }
        let fits = function.frame.iter().all(|&size| u64::from(size) <= slot::CAPACITY);
        let (registers, folded, fixed) = Default::default();
        let mut names = Self {
            linker,
            unit,
            body,
            header,
            function,
            registers,
            folded,
            fixed,
            variables,
            stack: None,
            undefined: None,
        };
        names.fixed(Fixed::Constant(1), Row::TRUE.bank);
        fits.then_some(names)
    }

    pub(super) fn finish(mut self) -> Function {
        self.function.fixed.sort_by_key(|(_, value)| value.lasts());
        self.function.variable = self.registers.into_values().collect();
        self.function
    }

    pub(super) fn fresh(&mut self, bank: Bank) -> Row {
        let count = &mut self.function.rows[bank as usize];
        *count += 1;
        Row { bank, index: *count - 1 }
    }

    pub(super) fn fixed(&mut self, value: Fixed, bank: Bank) -> Row {
        self.fixed.get(&(value, bank)).copied().unwrap_or_else(|| {
            let row = self.fresh(bank);
            self.fixed.insert((value, bank), row);
            self.function.fixed.push((row, value));
            row
        })
    }

    fn row(&mut self, register: Register<'a>, bank: Bank) -> Row {
        self.registers.get(&register).copied().unwrap_or_else(|| {
            let row = self.fresh(bank);
            self.registers.insert(register, row);
            row
        })
    }

    /// The carry flag of `add.cc` and similar instructions.
    pub(super) fn carry(&mut self) -> Row {
        self.row((0, "carry flag"), Bank::Predicate)
    }

    /// The two rows for `alloca`: the address of its area in the frame, and the address of the
    /// first free byte there. The first call adds that area to the frame.
    pub(super) fn stack(&mut self) -> [Row; 2] {
        let rows = self.stack.unwrap_or_else(|| {
            let offset = self.function.frame[0].next_multiple_of(16);
            (self.function.frame[0], self.function.spare) = (offset + Alloca::ROOM, Alloca::ROOM);
            let start = Fixed::Frame { part: 0, offset: offset.into() };
            let top = self.fresh(Bank::Wide);
            self.function.fixed.push((top, start));
            [self.fixed(start, Bank::Wide), top]
        });
        *self.stack.insert(rows)
    }

    /// A row for a result that nothing reads.
    pub(super) fn sink(&mut self, bank: Bank) -> Row {
        self.row((bank as usize, "_"), bank)
    }

    fn register(&self, name: &'a str, scope: usize) -> Option<(Register<'a>, Bank)> {
        match self.body.find(name, scope)? {
            (scope, Name::Register(ty)) => Some(((scope, name), Bank::holding(ty.bits()))),
            _ => None,
        }
    }

    /// Finds the registers that are written only once, with a constant or a kernel parameter.
    /// Returns, for each instruction, whether it is such a write and so need not be executed.
    pub(super) fn fold_constants(&mut self) -> Vec<bool> {
        let mut definitions: HashMap<Register<'a>, usize> = HashMap::new();
        for Placed { operands, scope, opcode, .. } in &self.body.instructions {
            let targets = match operands.first() {
                Some(Operand::List(items)) => items.as_slice(),
                Some(Operand::Pair(items)) => items.as_slice(),
                Some(target) if !opcode.starts_with("call") => std::slice::from_ref(target),
                _ => &[],
            };
            for target in targets {
                if let Some((register, _)) =
                    target.name().and_then(|name| self.register(name, *scope))
                {
                    *definitions.entry(register).or_default() += 1;
                }
            }
        }
        let body = self.body;
        let fold = |instruction: &'a Placed<'a>| {
            let [target, source] = instruction.operands else { return None };
            let (register, _) = self
                .register(target.name()?, instruction.scope)
                .filter(|(register, _)| definitions.get(register) == Some(&1))?;
            let mut opcode = Opcode::new(instruction.opcode);
            let ty = opcode.ty()?;
            let value = match (opcode.name, source) {
                ("mov", _) if super::markers::parse(instruction).is_some() => return None,
                ("mov", _) => self.constant(source, ty, instruction.scope)?,
                ("cvta", _) if opcode.flag("global") => {
                    opcode.skip(&["to"]);
                    self.constant(source, ty, instruction.scope)?
                }
                ("ld", Operand::Address(address)) if opcode.flag("param") => {
                    let [Operand::Name(name, offset)] = address[..] else { return None };
                    let range = self.kernel_parameter(name).filter(|range| {
                        offset.saturating_add(ty.bytes().into()) <= range.len() as u64
                    })?;
                    Fixed::Parameter {
                        offset: range.start + offset as u32,
                        bytes: ty.bytes(),
                        signed: ty.is_signed(),
                    }
                }
                _ => return None,
            };
            opcode.is_spent().then(|| self.folded.insert(register, value))
        };
        body.instructions.iter().map(fold).map(|folded| folded.is_some()).collect()
    }

    fn kernel_parameter(&self, name: &str) -> Option<Range<u32>> {
        let index = self
            .header
            .parameters
            .iter()
            .position(|parameter| parameter.name == name)
            .filter(|_| self.header.is_kernel)?;
        Some(pack(&self.header.parameters[..=index]).swap_remove(index))
    }

    /// The part of the frame that holds the variable `name`, and the variable's bytes within it.
    pub(super) fn in_frame(&self, name: &str, scope: usize) -> Option<(u32, Range<u32>)> {
        if let Some((_, &Name::Variable(index))) = self.body.find(name, scope) {
            let part = [Space::Local, Space::Param]
                .iter()
                .position(|&space| space == self.body.variables[index].space)?;
            return Some((part as u32, self.variables[index].clone()));
        }
        let ranges = self.function.parameters.iter().chain(&self.function.results);
        let (_, range) = self
            .header
            .parameters
            .iter()
            .chain(&self.header.results)
            .zip(ranges)
            .find(|(variable, _)| variable.name == name)?;
        Some((1, range.clone()))
    }

    /// The value of an operand that does not change while the function runs.
    pub(super) fn constant(
        &mut self,
        operand: &Operand<'a>,
        ty: Type,
        scope: usize,
    ) -> Option<Fixed> {
        let (name, offset) = match *operand {
            Operand::Number(number) => return Some(Fixed::Constant(number.bits_as(ty))),
            Operand::Name(name, offset) => (name, offset),
            _ => return None,
        };
        if let Some((register, _)) = self.register(name, scope) {
            return self.folded.get(&register).copied().filter(|_| offset == 0);
        }
        if let Some((part, range)) = self.in_frame(name, scope) {
            return Some(Fixed::Frame { part, offset: offset.wrapping_add(range.start.into()) });
        }
        special(name)
            .or_else(|| Some(Fixed::Constant(self.address(name, scope)?.wrapping_add(offset))))
    }

    fn address(&mut self, name: &'a str, scope: usize) -> Option<u64> {
        if let Some((_, &Name::Variable(index))) = self.body.find(name, scope) {
            let variable = Some(&self.body.variables[index])
                .filter(|variable| variable.space == Space::Shared)?;
            return self.linker.shared_address(self.unit, variable);
        }
        if let Some(range) = self.kernel_parameter(name) {
            return Some(PARAMETER_WINDOW + u64::from(range.start));
        }
        let module = self.linker.module;
        let symbol = self.symbol(name)?;
        match symbol {
            Symbol::Variable(u, v) if module.units[u].variables[v].space == Space::Shared => {
                self.linker.shared_address(u, &module.units[u].variables[v])
            }
            _ => module.address(symbol),
        }
    }

    pub(super) fn symbol(&mut self, name: &'a str) -> Option<Symbol> {
        let symbol = self.linker.module.find(name, self.unit);
        self.undefined = symbol.is_none().then_some(name);
        symbol
    }
}

fn special(name: &str) -> Option<Fixed> {
    let (name, axis) = name.split_once('.').unwrap_or((name, ""));
    let axis = ["x", "y", "z"].iter().position(|&known| known == axis);
    Some(match name {
        "%tid" => Fixed::Thread(axis?),
        "%ntid" => Fixed::BlockSize(axis?),
        "%ctaid" => Fixed::Block(axis?),
        "%nctaid" => Fixed::GridSize(axis?),
        "%laneid" => Fixed::Lane,
        "%warpid" => Fixed::Warp,
        "%lanemask_lt" => Fixed::LaneMask([true, false, false]),
        "%lanemask_le" => Fixed::LaneMask([true, true, false]),
        "%lanemask_eq" => Fixed::LaneMask([false, true, false]),
        "%lanemask_ge" => Fixed::LaneMask([false, true, true]),
        "%lanemask_gt" => Fixed::LaneMask([false, false, true]),
        "%dynamic_smem_size" => Fixed::DynamicSharedSize,
        "%gridid" => Fixed::Grid,
        "%envreg1" => Fixed::Workspace { shift: 32 },
        "%envreg2" => Fixed::Workspace { shift: 0 },
        "%smid" => Fixed::Constant(0),
        // The emulated device's `multiProcessorCount`.
        "%nsmid" => Fixed::Constant(4),
        "WARP_SZ" | "%nwarpid" => Fixed::Constant(LANES as u64),
        _ => return None,
    })
}

impl<'a> Decoder<'_, 'a, '_> {
    /// The row to read for an operand. A register may be wider than `ty`.
    pub(super) fn read(&mut self, operand: &Operand<'a>, ty: Type) -> Option<Row> {
        let register = operand.name().and_then(|name| self.names.register(name, self.scope));
        let row = match (self.names.constant(operand, ty, self.scope), register) {
            (Some(value), _) => {
                self.names.fixed(value, register.map_or(Bank::holding(ty.bits()), |(_, bank)| bank))
            }
            (None, register) => register.map(|(register, bank)| self.names.row(register, bank))?,
        };
        self.effects.reads.push(row);
        Some(row)
    }

    /// Like `read`, but fails unless the row is in the bank that holds `ty`.
    pub(super) fn typed(&mut self, operand: &Operand<'a>, ty: Type) -> Option<Row> {
        self.read(operand, ty).filter(|row| row.bank == Bank::holding(ty.bits()))
    }

    pub(super) fn write(&mut self, operand: &Operand<'a>, ty: Type) -> Option<Row> {
        let row = match operand.name()? {
            "_" => self.names.sink(Bank::holding(ty.bits())),
            name => self
                .names
                .register(name, self.scope)
                .map(|(register, bank)| self.names.row(register, bank))?,
        };
        self.effects.writes.push(row);
        Some(row)
    }

    /// The rows of the low and the high half of a `.b128` register, which is read or else written.
    pub(super) fn wide_register(
        &mut self,
        operand: &Operand<'a>,
        is_read: bool,
    ) -> Option<[Row; 2]> {
        let name = operand.name()?;
        let (scope, Name::WideRegister) = self.names.body.find(name, self.scope)? else {
            return None;
        };
        let rows = [scope, !scope].map(|key| self.names.row((key, name), Bank::Wide));
        if is_read { &mut self.effects.reads } else { &mut self.effects.writes }.extend(rows);
        Some(rows)
    }

    pub(super) fn input(&mut self, position: usize, ty: Type) -> Option<Row> {
        self.typed(self.operands.get(position)?, ty)
    }

    pub(super) fn output(&mut self, position: usize, ty: Type) -> Option<Row> {
        self.write(self.operands.get(position)?, ty)
            .filter(|row| row.bank == Bank::holding(ty.bits()))
    }

    /// The destination operand, written as `d` or `d|p`. Without `p`, the second row is a sink.
    pub(super) fn output_pair(&mut self, ty: Type) -> Option<[Row; 2]> {
        Some(match self.operands.first()? {
            Operand::Pair(pair) => {
                [self.write(&pair[0], ty)?, self.write(&pair[1], Type::Predicate)?]
            }
            single => [self.write(single, ty)?, self.names.sink(Bank::Predicate)],
        })
    }

    /// A predicate, and whether `!` stands before it.
    pub(super) fn condition(&mut self, position: usize) -> Option<(Row, bool)> {
        match *self.operands.get(position)? {
            Operand::Not(name) => {
                Some((self.typed(&Operand::Name(name, 0), Type::Predicate)?, true))
            }
            _ => Some((self.input(position, Type::Predicate)?, false)),
        }
    }

    /// The value of an operand that is a number.
    pub(super) fn literal(&self, position: usize) -> Option<u64> {
        match self.operands.get(position)? {
            Operand::Number(number) => Some(number.bits_as(Type::U64)),
            _ => None,
        }
    }
}
