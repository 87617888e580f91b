//! The port's command: the arguments and output of `vec3-tree-legacy`.
#![forbid(unsafe_code)]

mod files;
mod plot;
mod report;
mod tipsy;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::ensure;
use clap::{Parser, ValueEnum, value_parser};
use cuport_sample::{Backend, Layout, layout};
use indicatif::{ProgressBar, ProgressStyle};
use vec3_tree::bindings::{Cell, Params};
use vec3_tree::{Model, Port, Real, Settings, System, Vec3};

use crate::report::Totals;

/// A Barnes-Hut n-body solver
#[derive(Parser)]
#[command(version, allow_negative_numbers = true)]
struct Arguments {
    /// Where to run
    #[arg(long, default_value = "auto")]
    backend: Backend,
    /// Read the bodies: tipsy, or columns of mass, x, y, z, vx, vy, vz (`-`: stdin)
    #[arg(long, value_name = "FILE", conflicts_with_all = ["n", "model", "seed", "bound", "layout"])]
    input: Option<PathBuf>,
    /// Write the bodies at the end: as tipsy if the name ends in .tipsy, else as columns
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write them every K steps, with the step's number in the name
    #[arg(long, value_name = "K", requires = "output", value_parser = value_parser!(u32).range(1..))]
    every: Option<u32>,
    /// Draw the bodies at the end
    #[arg(long, value_name = "F.png")]
    plot: Option<PathBuf>,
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
        let port = Port::new(arguments.backend.open()?.as_ref());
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
    let is_tipsy = arguments.output.as_deref().is_some_and(files::is_tipsy);
    ensure!(
        !is_tipsy || size_of::<T>() == 4,
        "tipsy holds only floats; give --output a name such as bodies.csv"
    );
    // Check now that the outputs can be written, so that a long run is not wasted.
    let outputs = Vec::from_iter(arguments.output.iter().chain(&arguments.plot));
    cuport_toolkit::check_reports(&outputs, &[]).map_err(anyhow::Error::msg)?;
    for path in outputs {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        ensure!(
            folder.is_none_or(|folder| folder.is_dir()),
            "cannot write {}; name a file in a folder that exists",
            path.display()
        );
        cuport_toolkit::store::check_writable(path)?;
    }
    let (bodies, epoch) = match &arguments.input {
        Some(path) => files::read(path)?,
        None => (model.bodies::<T>(n, seed), 0.0),
    };
    let start = Instant::now();
    let mut system = port.load(&bodies, Settings { theta, eps, dt })?;
    let before = Totals::of(&bodies, &system.fields()?);
    integrate(&mut system, epoch, arguments)?;
    let (bodies, fields) = (system.bodies()?, system.fields()?);
    eprintln!("time: {:.6} ms", start.elapsed().as_secs_f64() * 1e3);

    let after = Totals::of(&bodies, &fields);
    write!(out, "{after}")?;
    arguments
        .output
        .iter()
        .try_for_each(|path| files::write(path, &bodies, epoch + dt * f64::from(steps), eps))?;
    arguments.plot.iter().try_for_each(|path| plot::draw(path, &bodies))?;
    if arguments.input.is_some() {
        writeln!(out, "drift {:e}", after.drift_from(&before))?;
        return Ok(ExitCode::SUCCESS);
    }
    report::summary(&bodies, &fields, out)?;
    let within = report::check(&bodies, &fields, eps, bound, out)?;
    Ok(if within { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Takes all steps, starting at the simulation time `epoch`. Progress is shown as a bar if stderr
/// is a terminal, and otherwise as a line every two seconds.
fn integrate<T: Real>(
    system: &mut System<T>,
    epoch: f64,
    arguments: &Arguments,
) -> anyhow::Result<()> {
    let &Arguments { steps, every, dt, eps, .. } = arguments;
    let bar = ProgressBar::new(steps.into())
        .with_style(ProgressStyle::with_template("{bar:30} step {pos} of {len}, {eta} left")?);
    let mut logged = Instant::now();
    for step in 1..=steps {
        system.step()?;
        bar.inc(1);
        if logged.elapsed().as_secs() >= 2 && !io::stderr().is_terminal() {
            eprintln!("step {step} of {steps}");
            logged = Instant::now();
        }
        if let Some(path) = arguments
            .output
            .as_ref()
            .filter(|_| every.is_some_and(|every| step.is_multiple_of(every)))
        {
            let numbered = path
                .with_extension(format!("{step:06}"))
                .with_added_extension(path.extension().unwrap_or_default());
            files::write(&numbered, &system.bodies()?, epoch + dt * f64::from(step), eps)?;
        }
    }
    bar.finish_and_clear();
    Ok(())
}
