//! The port's command: the arguments and output of `thrust-reduce-legacy`.
#![forbid(unsafe_code)]

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, anyhow};
use clap::{Parser, ValueEnum, value_parser};
use cuport_sample::{Backend, Digest, Layout, Random, layout, read_columns, read_input, result};
use thrust_reduce::{Operation, Port, Run, Runs};

/// Sums values, and sums them by runs of equal keys
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Where to run
    #[arg(long, default_value = "auto")]
    backend: Backend,
    /// Read a column of integer keys and one of values (`-` or no name: stdin), and print a line a run
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-", conflicts_with_all = ["n", "keys", "run", "values", "seed", "layout"])]
    input: Option<PathBuf>,
    /// How the values are combined
    #[arg(long, default_value = "sum")]
    op: Operation,
    /// The number of items to make up
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(..=1 << 30))]
    n: u32,
    /// Their keys
    #[arg(long, default_value = "zeros")]
    keys: Keys,
    /// The mean length of a run, for --keys=runs
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u32).range(1..))]
    run: u32,
    /// Their values
    #[arg(long, default_value = "zeros")]
    values: Values,
    /// The seed of the keys and values
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// Print the layout of the shared struct instead
    #[arg(long)]
    layout: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Keys {
    Zeros,
    Equal,
    Distinct,
    Negative,
    Runs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Values {
    Zeros,
    Small,
    Huge,
}

impl Arguments {
    fn items(&self) -> (Vec<i32>, Vec<i32>) {
        let mut random = Random::new(self.seed);
        let mut key = 0;
        let item = |i: u32| {
            key = match self.keys {
                Keys::Zeros => 0,
                Keys::Equal => 7,
                Keys::Distinct => i as i32,
                Keys::Negative => i32::MIN + random.below(3) as i32,
                Keys::Runs => key + i32::from(random.below(self.run) == 0),
            };
            let value = match self.values {
                Values::Zeros => 0,
                Values::Small => random.below(201) as i32 - 100,
                Values::Huge => random.bits() as i32,
            };
            (key, value)
        };
        (0..self.n).map(item).unzip()
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    cuport_sample::run(|out| {
        let port = Port::new(arguments.backend.open()?.as_ref());
        if arguments.layout {
            let layouts = [layout!("Run", Run { key, value })];
            Layout::print(&layouts, port.kernel_layouts()?.as_deref(), out)?;
            return Ok(ExitCode::SUCCESS);
        }
        match &arguments.input {
            Some(path) => from_file(&port, path, arguments.op, out)?,
            None => made_up(&port, &arguments, out)?,
        }
        Ok(ExitCode::SUCCESS)
    })
}

fn made_up(port: &Port, arguments: &Arguments, out: &mut dyn Write) -> anyhow::Result<()> {
    let ((keys, values), start) = (arguments.items(), Instant::now());
    let sum = port.reduce(&values, Operation::Sum)?.unwrap_or(0);
    let runs = port.reduce_by_key(&keys, &values, arguments.op)?;
    eprintln!("time: {:.6} ms", start.elapsed().as_secs_f64() * 1e3);

    result("sum", &[sum]);
    result("runs", &[runs.keys.len() as i32]);
    // The legacy program downloads its whole output arrays, which have room for every item, so the
    // runs are padded with zeros to that length.
    for (name, found) in [("keys", &runs.keys), ("values", &runs.values)] {
        result(name, &[found, &vec![0; keys.len() - found.len()][..]].concat());
    }
    writeln!(out, "items: {}\nsum: {sum}\nruns: {}", keys.len(), runs.keys.len())?;
    let mut digest = Digest::default();
    for (i, (key, value)) in runs.keys.into_iter().zip(runs.values).enumerate() {
        if i < 10 {
            writeln!(out, "key {key}: {value}")?;
        }
        digest.add(key);
        digest.add(value);
    }
    Ok(writeln!(out, "digest of the runs: {digest}")?)
}

/// Reduces the columns of a file. The values are read as 64-bit integers if all of them fit that
/// type, and otherwise as doubles.
fn from_file(
    port: &Port,
    path: &Path,
    operation: Operation,
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    let (mut keys, mut integers, mut floats) =
        (Vec::new(), Some(Vec::<i64>::new()), Vec::<f64>::new());
    read_columns(&read_input(path)?, ["key", "value"], |[key, value]| {
        keys.push(key.parse()?);
        floats.push(value.parse()?);
        if integers
            .as_mut()
            .is_some_and(|integers| value.parse().map(|value| integers.push(value)).is_err())
        {
            integers = None;
        }
        Ok(())
    })
    .with_context(|| path.display().to_string())?;
    if keys.is_empty() {
        let name = if path == "-" { "stdin".into() } else { path.to_string_lossy() };
        eprintln!("warning: {name} has no rows, and so no runs; expected the columns key, value");
    }
    let overflow = |key: i64, what: &str| {
        anyhow!("the sum for key {key} does not fit {what}; scale the values down")
    };
    if let Some(integers) = integers {
        if operation == Operation::Sum
            && let Some(key) = first_to_wrap(&keys, &integers)
        {
            return Err(overflow(key, "a 64-bit integer"));
        }
        return print_runs(&port.reduce_by_key(&keys, &integers, operation)?, out);
    }
    let runs = port.reduce_by_key(&keys, &floats, operation)?;
    match runs.values.iter().position(|value| !value.is_finite()) {
        Some(index) => Err(overflow(runs.keys[index], "a double")),
        None => print_runs(&runs, out),
    }
}

/// The key of the first run whose sum overflows an `i64`. The library's sums wrap, as Thrust's do,
/// but for a file of measurements that would be a wrong answer.
fn first_to_wrap(keys: &[i64], values: &[i64]) -> Option<i64> {
    let mut values = values.iter().map(|&value| i128::from(value));
    let mut wraps =
        |run: &[i64]| i64::try_from(values.by_ref().take(run.len()).sum::<i128>()).is_err();
    keys.chunk_by(i64::eq).find(|run| wraps(run)).map(|run| run[0])
}

fn print_runs<V: Display>(runs: &Runs<i64, V>, out: &mut dyn Write) -> anyhow::Result<()> {
    let mut pairs = runs.keys.iter().zip(&runs.values);
    Ok(pairs.try_for_each(|(key, value)| writeln!(out, "{key},{value}"))?)
}
