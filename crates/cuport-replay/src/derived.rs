//! Inputs that are derived from a recorded launch, to reach what no launch has reached.
//!
//! Each differs from the recorded one in one scalar, in one array, or in its number of blocks. Only
//! what the port takes is changed. The nearest values come first, so that a part of the kernel is
//! reached by the most ordinary input that can reach it.

use cuport_data::{Argument, ArgumentForm, Holder, Number};
use cuport_ptx::{Memory, Site};

use crate::judge::Judge;
use crate::{LaunchArgument, Original, Passing};

/// A struct with more numbers than these is taken for a table, and only its first ones are changed.
const MOST_FIELDS: usize = 32;
const MOST_THRESHOLDS: usize = 12;
/// An array of floats is faint if it stays below this share of a launch's largest.
const FAINT: f64 = 1e-3;

/// One number of an argument's element.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    argument: usize,
    offset: usize,
    number: Number,
}

#[derive(Clone, Copy)]
pub(crate) enum Change {
    /// The field of every element is one, where it has been too faint to show in a result.
    Raise(Field),
    /// The field of the element with this index gets this value.
    Set(Field, u64, f64),
    /// The field of every element is multiplied by the first number, and the second is added.
    Map(Field, [f64; 2]),
    Grid([u32; 3]),
}

/// A launch's grid, its parameters and its memory.
pub(crate) struct Input {
    pub(crate) grid: [u32; 3],
    pub(crate) parameters: Vec<u8>,
    pub(crate) memory: Memory,
    /// How it differs from the recorded launch.
    pub(crate) description: String,
}

pub(crate) struct Deriver<'a> {
    pub(crate) judge: &'a Judge<'a>,
    pub(crate) original: &'a Original<'a>,
    pub(crate) given: &'a [LaunchArgument],
    pub(crate) memory: &'a Memory,
}

/// The bytes of `value`, unless `number` cannot hold it.
fn encoded(number: Number, value: f64) -> Option<Vec<u8>> {
    match number {
        Number::Float(4) => {
            Some(value as f32).filter(|it| it.is_finite()).map(|it| it.to_le_bytes().into())
        }
        Number::Float(_) => value.is_finite().then(|| value.to_le_bytes().into()),
        Number::Bits { .. } => None,
        _ => {
            let bytes = Vec::from(&(value as i128).to_le_bytes()[..number.size()]);
            (number.integer(number.bits(&bytes)) == value as i128).then_some(bytes)
        }
    }
}

impl Deriver<'_> {
    fn argument(&self, field: Field) -> &Argument {
        &self.judge.signature.arguments[field.argument]
    }

    /// How many elements the argument has.
    fn count(&self, field: Field) -> u64 {
        let size = match &self.given[field.argument] {
            LaunchArgument::Bytes(bytes) => bytes.len() as u64,
            LaunchArgument::Memory { size, .. } => *size,
            _ => 0,
        };
        size / self.argument(field).element.size().max(1)
    }

    /// The field's recorded value in an element, unless nothing has written it.
    fn value(&self, field: Field, index: u64) -> Option<f64> {
        let offset = index * self.argument(field).element.size() + field.offset as u64;
        let bytes = match &self.given[field.argument] {
            LaunchArgument::Bytes(bytes) => bytes.get(offset as usize..)?,
            &LaunchArgument::Memory { address, .. } => {
                let (found, mut is_written) = (self.memory.live(address + offset, 1)?, true);
                let at = (address + offset - found.base) as usize;
                found.each_unwritten(at..at + 1, &mut |_| is_written = false);
                is_written.then(|| &found.bytes()[at..])?
            }
            _ => return None,
        };
        (bytes.len() >= field.number.size()).then(|| field.number.value(field.number.bits(bytes)))
    }

    /// Each change to try, in a fixed order. Faint arrays come first, and then the scalars and the
    /// arrays take turns.
    pub(crate) fn changes(&self, thresholds: &[f64]) -> Vec<Change> {
        let mut thresholds = Vec::from_iter(
            thresholds.iter().copied().filter(|it| (1e-12..1e9).contains(&it.abs())),
        );
        thresholds.sort_by(|a, b| a.abs().total_cmp(&b.abs()));
        thresholds.dedup();
        let stride = thresholds.len().div_ceil(MOST_THRESHOLDS).max(1);
        let edges = Vec::from_iter(thresholds.into_iter().rev().step_by(stride));

        let grid = self.original.launch.grid;
        let fewer =
            [grid.map(|size| size.div_ceil(2)), [1; 3]].into_iter().filter(|it| *it != grid);
        let (mut lists, mut floats) = (vec![Vec::from_iter(fewer.map(Change::Grid))], Vec::new());
        for (argument, Argument { element, form, .. }) in
            self.judge.signature.arguments.iter().enumerate()
        {
            let is_taken = self.judge.bound.iter().any(|bound| bound.index() == Some(argument));
            for (offset, number) in
                element.numbers().into_iter().take(MOST_FIELDS).filter(|_| is_taken)
            {
                let field = Field { argument, offset, number };
                lists.push(if *form == ArgumentForm::Value {
                    self.of_scalar(field, &edges)
                } else {
                    let largest = self.samples(field).map(|(_, it)| it.abs()).reduce(f64::max);
                    let is_float = matches!(number, Number::Float(_));
                    floats.extend(largest.filter(|_| is_float).map(|largest| (field, largest)));
                    self.of_array(field, &edges)
                });
            }
        }
        let rounds = 0..lists.iter().map(Vec::len).max().unwrap_or(0);
        let turns =
            rounds.flat_map(|round| lists.iter().filter_map(move |list| list.get(round).copied()));
        let limit = FAINT * floats.iter().map(|(_, largest)| *largest).fold(0.0, f64::max);
        let faint = floats.into_iter().filter(|(_, largest)| *largest <= limit);
        faint.map(|(field, _)| Change::Raise(field)).chain(turns).collect()
    }

    fn of_scalar(&self, field: Field, edges: &[f64]) -> Vec<Change> {
        let Some(old) = self.value(field, 0) else { return Vec::new() };
        let near = [
            old - 1.0,
            old + 1.0,
            old / 2.0,
            2.0 * old,
            4.0 * old,
            1.0,
            0.0,
            16.0 * old,
            old / 16.0,
        ];
        let edges = edges.iter().flat_map(|edge| [*edge, edge + 1.0, edge - 1.0]);
        let mut values =
            Vec::from_iter(near.into_iter().chain(edges).chain([1024.0 * old, -old, -1.0]));
        // A count below zero is the least ordinary input.
        values.sort_by_key(|value| *value < 0.0 && old >= 0.0);
        values.into_iter().map(|value| Change::Set(field, 0, value)).collect()
    }

    /// Some of an array's recorded values, each with its index.
    fn samples(&self, field: Field) -> impl Iterator<Item = (u64, f64)> {
        let count = self.count(field);
        // The golden ratio scatters the indices, which is all the randomness that this needs.
        let scattered =
            (1..=64_u64).map(move |n| (n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) % count.max(1));
        let indices = scattered.chain([0]).filter(move |_| count > 0);
        indices.filter_map(move |at| Some((at, self.value(field, at)?)))
    }

    fn of_array(&self, field: Field, edges: &[f64]) -> Vec<Change> {
        let known = Vec::from_iter(self.samples(field));
        let Some(largest) = known.iter().map(|(_, value)| *value).reduce(f64::max) else {
            return Vec::new();
        };
        let edges = edges.iter().flat_map(|edge| [*edge, edge + 1.0, edge - 1.0]);
        let values = [0.0, largest, 1.0, largest + 1.0, 16.0 * largest]
            .into_iter()
            .chain(edges)
            .chain([-1.0]);
        let singles =
            values.zip(known.iter().cycle()).map(|(value, (at, _))| Change::Set(field, *at, value));
        let mut changes = Vec::from_iter(singles);
        let maps = [
            [2.0, 0.0],
            [0.0, 0.0],
            [0.0, 1.0],
            [1.0 / 16.0, 0.0],
            [16.0, 0.0],
            [-1.0, 0.0],
            [1024.0, 0.0],
        ];
        for (turn, map) in maps.into_iter().enumerate() {
            changes.insert((2 * turn + 1).min(changes.len()), Change::Map(field, map));
        }
        changes
    }

    /// Stores `value`, and returns it as it is shown. Returns `None` if that changes nothing, or if
    /// the original's or the port's type cannot hold it.
    fn set(&self, input: &mut Input, field: Field, index: u64, value: f64) -> Option<String> {
        let (argument, bytes) = (self.argument(field), encoded(field.number, value)?);
        let bits = field.number.bits(&bytes);
        (self.value(field, index)? != field.number.value(bits)).then_some(())?;
        for (parameter, bound) in self.judge.parameters.iter().zip(&self.judge.bound) {
            let is_own =
                bound.index() == Some(field.argument) && parameter.passing == Passing::Value;
            if let Some(number) = parameter.number().filter(|_| is_own) {
                encoded(number, value).filter(|_| parameter.ty != "bool" || bits <= 1)?;
            }
        }
        let offset = index * argument.element.size() + field.offset as u64;
        let room = match (&self.given[field.argument], &argument.holder) {
            (LaunchArgument::Memory { address, .. }, _) => {
                input.memory.overwrite(address + offset, bytes.len() as u64, Site::default())?
            }
            (_, Holder::Parameter(at)) => {
                let start = self.original.kernel.parameters.get(*at)?.start;
                input.parameters.get_mut(start + (argument.offset + offset) as usize..)?
            }
            _ => return None,
        };
        room.get_mut(..bytes.len())?.copy_from_slice(&bytes);
        Some(field.number.shown(bits))
    }

    /// The recorded input with `change` made, or `None` if it cannot be made.
    pub(crate) fn input(&self, change: Change) -> Option<Input> {
        let launch = self.original.launch;
        let (grid, parameters, description) =
            (launch.grid, launch.parameters.into(), String::new());
        let mut input =
            Input { grid, parameters, memory: self.memory.excerpt(|_| true), description };
        let name = |field: Field, index: &str| {
            let Argument { name, form, element, .. } = self.argument(field);
            let path = element.path(field.offset as u64, field.number).unwrap_or_default();
            if *form == ArgumentForm::Value {
                format!("`{name}{path}`")
            } else {
                format!("`{name}[{index}]{path}`")
            }
        };
        input.description = match change {
            Change::Raise(field) => return self.input(Change::Map(field, [0.0, 1.0])),
            Change::Grid(grid) => {
                input.grid = grid;
                format!("the grid is {grid:?}")
            }
            Change::Set(field, index, value) => {
                let new = self.set(&mut input, field, index, value)?;
                let old = encoded(field.number, self.value(field, index)?)?;
                let old = field.number.shown(field.number.bits(&old));
                format!("{} is {new} in place of {old}", name(field, &index.to_string()))
            }
            Change::Map(field, [factor, term]) => {
                let changed = (0..self.count(field)).filter_map(|index| {
                    self.set(&mut input, field, index, self.value(field, index)? * factor + term)
                });
                (changed.count() > 0).then_some(())?;
                let how = if factor == 0.0 {
                    term.to_string()
                } else {
                    format!("multiplied by {factor}")
                };
                format!("each {} is {how}", name(field, "i"))
            }
        };
        Some(input)
    }
}
