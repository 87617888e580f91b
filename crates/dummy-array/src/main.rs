//! The port's command: the arguments and output of `dummy-array-legacy`.
#![forbid(unsafe_code)]

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, ValueEnum, value_parser};
use cuport_sample::{Backend, Digest, Layout, Random, layout, weighted_sum};
use dummy_array::bindings::{dummy, row};
use dummy_array::{Dummy, Port, Row};

/// The ways to get a struct that holds an array to a kernel
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Where to run
    #[arg(long, default_value = "auto")]
    backend: Backend,
    /// What to do
    #[arg(long, default_value = "reported")]
    mode: Mode,
    /// The length of the array, or the number of rows
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(..=1 << 22))]
    n: u32,
    /// The greatest length of a row
    #[arg(long, default_value_t = 64, value_parser = value_parser!(u32).range(..=256))]
    longest: u32,
    /// The seed of the arrays' contents
    #[arg(long, default_value_t = 1)]
    seed: u32,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// Fill a bare array, print one through a struct, and exit with 1 as the reported program did
    Reported,
    /// Fill a bare array
    Bare,
    /// Fill an array through a struct passed by value
    ByValue,
    /// Add to a random array through a deep copy of its struct
    Deep,
    /// Take running totals in many structs with arrays of different lengths
    Rows,
    /// Print the structs' layouts
    Layout,
}

const FILL: f64 = 123.0;

fn main() -> ExitCode {
    let Arguments { backend, mode, n, longest, seed } = Arguments::parse();
    cuport_sample::run(|out| {
        let port = Port::new(backend.open()?.as_ref());
        let mut random = Random::new(seed);
        match mode {
            Mode::Reported => {
                reported(&port, &mut random, out)?;
                return Ok(ExitCode::from(1));
            }
            Mode::Bare => bare(&port, n, out)?,
            Mode::ByValue => {
                let mut owner = Dummy { arr: vec![0.0; n as usize] };
                port.fill_by_value(&mut owner, FILL)?;
                print(&owner.arr, out)?;
            }
            Mode::Deep => {
                let mut owner = Dummy { arr: random_array(n, &mut random) };
                port.add(&mut owner, FILL)?;
                print(&owner.arr, out)?;
            }
            Mode::Rows => {
                let random_row =
                    |_| Row { arr: random_array(random.below(longest + 1), &mut random) };
                let mut rows: Vec<Row> = (0..n).map(random_row).collect();
                port.accumulate(&mut rows)?;
                let mut lengths = Digest::default();
                rows.iter().for_each(|row| lengths.add(row.arr.len() as i32));
                writeln!(out, "rows: {n}, digest of the lengths: {lengths}")?;
                summarise(rows.iter().flat_map(|row| &row.arr), out)?;
            }
            Mode::Layout => {
                let layouts = [layout!("dummy", dummy { arr }), layout!("row", row { arr, n })];
                Layout::print(&layouts, port.kernel_layouts()?.as_deref(), out)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}

fn random_array(length: u32, random: &mut Random) -> Vec<f64> {
    (0..length).map(|_| random.unit()).collect()
}

fn bare(port: &Port, length: u32, out: &mut dyn Write) -> anyhow::Result<()> {
    let mut values = vec![0.0; length as usize];
    port.fill(&mut values, FILL)?;
    Ok(print(&values, out)?)
}

/// Prints what the reported program prints. The legacy kernels call `printf` themselves, whereas
/// here a kernel reads the array through the struct and writes it back, and the host prints it.
fn reported(port: &Port, random: &mut Random, out: &mut dyn Write) -> anyhow::Result<()> {
    writeln!(out, "test")?;
    bare(port, 10, out)?;
    let mut owner = Dummy { arr: random_array(10, random) };
    port.add(&mut owner, 0.0)?;
    writeln!(out, "test")?;
    for (i, value) in owner.arr.iter().enumerate() {
        writeln!(out, "dum->arr[{i}] = {value:.6}")?;
    }
    Ok(())
}

fn print(values: &[f64], out: &mut dyn Write) -> io::Result<()> {
    for (i, value) in values.iter().take(10).enumerate() {
        writeln!(out, "arr[{i}] = {value:.6}")?;
    }
    summarise(values.iter(), out)
}

fn summarise<'a>(
    values: impl Iterator<Item = &'a f64> + Clone,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (count, sum) = (values.clone().count(), weighted_sum(values.copied()));
    writeln!(out, "values: {count}, weighted sum: {sum:.12}")
}
