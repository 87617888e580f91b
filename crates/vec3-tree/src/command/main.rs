//! The port's command: the arguments and output of `vec3-tree-legacy`.
#![forbid(unsafe_code)]

mod models;
mod report;

use std::io::Write;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, ValueEnum, value_parser};
use cuport_sample::{Backend, Layout, layout};
use vec3_tree::bindings::{Cell, Params};
use vec3_tree::{Port, Real, Settings, Vec3};

use crate::models::Model;

/// A Barnes-Hut n-body solver
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Where to run
    #[arg(long, default_value = "auto")]
    backend: Backend,
    /// The number of bodies to make up
    #[arg(long, default_value_t = 256, value_parser = value_parser!(u32).range(..=1 << 26))]
    n: u32,
    /// How they are arranged
    #[arg(long, default_value = "plummer")]
    model: Model,
    /// The seed of the model
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// The arithmetic
    #[arg(long, default_value = "float")]
    precision: Precision,
    /// The opening angle, from 0 (a direct sum) to 1
    #[arg(long, default_value_t = 0.5)]
    theta: f64,
    /// The softening length
    #[arg(long, default_value_t = 0.05)]
    eps: f64,
    /// The time step
    #[arg(long, default_value_t = 0.01)]
    dt: f64,
    /// The number of steps
    #[arg(long, default_value_t = 1)]
    steps: u32,
    /// Exit with 1 if a checked force is further than this from a direct sum
    #[arg(long, default_value_t = 0.1)]
    bound: f64,
    /// Print the layouts of the shared structs instead
    #[arg(long)]
    layout: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Precision {
    Float,
    Double,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    cuport_sample::run(|out| {
        let port = Port::new(arguments.backend.open()?.as_ref())?;
        if arguments.layout {
            let layouts = [layouts::<f32>(), layouts::<f64>()].concat();
            Layout::print(&layouts, port.kernel_layouts()?.as_deref(), out)?;
            return Ok(ExitCode::SUCCESS);
        }
        match arguments.precision {
            Precision::Float => simulate::<f32>(&port, &arguments, out),
            Precision::Double => simulate::<f64>(&port, &arguments, out),
        }
    })
}

fn layouts<T>() -> [Layout; 3] {
    [
        layout!("vec3<T>", Vec3<T> { x, y, z }),
        layout!("Cell<T>", Cell<T> { com, mass, size, offset }),
        layout!("Params<T>", Params<T> { theta, eps2, dt, n }),
    ]
}

fn simulate<T: Real>(
    port: &Port,
    arguments: &Arguments,
    out: &mut dyn Write,
) -> anyhow::Result<ExitCode> {
    let &Arguments { n, model, seed, theta, eps, dt, steps, bound, .. } = arguments;
    let mut bodies = model.bodies::<T>(n, seed);
    let start = Instant::now();
    let fields = port.run(&mut bodies, Settings { theta, eps, dt }, steps)?;
    eprintln!("time: {:.6} ms", start.elapsed().as_secs_f64() * 1e3);
    report::summary(&bodies, &fields, out)?;
    let within = report::check(&bodies, &fields, eps, bound, out)?;
    Ok(if within { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
