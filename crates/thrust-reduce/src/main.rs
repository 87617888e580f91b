//! The port's command: the arguments and output of `thrust-reduce-legacy`.
#![forbid(unsafe_code)]

use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, ValueEnum, value_parser};
use cuport_sample::{Backend, Digest, Layout, Random, layout};
use thrust_reduce::{Port, Run};

/// Sums values, and sums them by runs of equal keys
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Where to run
    #[arg(long, default_value = "auto")]
    backend: Backend,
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
        let port = Port::new(arguments.backend.open()?.as_ref())?;
        if arguments.layout {
            let layouts = [layout!("Run", Run { key, value })];
            Layout::print(&layouts, port.kernel_layouts()?.as_deref(), out)?;
            return Ok(ExitCode::SUCCESS);
        }
        let (keys, values) = arguments.items();
        let start = Instant::now();
        let (sum, runs) = (port.reduce(&values)?, port.reduce_by_key(&keys, &values)?);
        eprintln!("time: {:.6} ms", start.elapsed().as_secs_f64() * 1e3);

        writeln!(out, "items: {}\nsum: {sum}\nruns: {}", keys.len(), runs.len())?;
        let mut digest = Digest::default();
        for (i, &Run { key, value }) in runs.iter().enumerate() {
            if i < 10 {
                writeln!(out, "key {key}: {value}")?;
            }
            digest.add(key);
            digest.add(value);
        }
        writeln!(out, "digest of the runs: {digest}")?;
        Ok(ExitCode::SUCCESS)
    })
}
