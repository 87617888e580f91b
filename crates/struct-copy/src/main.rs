//! The port's command: the arguments and output of `struct-copy-legacy`.
#![forbid(unsafe_code)]

use std::array;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, ValueEnum, value_parser};
use cuport_sample::{Backend, Digest, Layout, Random, layout, weighted_sum};
use struct_copy::{InputStruct, Point, Port, float3, int3};

/// Copies structs to the device, changes them in a kernel and copies them back
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Where to run
    #[arg(long, default_value = "auto")]
    backend: Backend,
    /// What to do
    #[arg(long, default_value = "reported")]
    mode: Mode,
    /// The length of the arrays
    #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(..=1 << 26))]
    n: u32,
    /// The seed of the arrays' contents
    #[arg(long, default_value_t = 1)]
    seed: u32,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// Copy one point there and back, and print its z
    Reported,
    /// Transform one point
    One,
    /// Transform an array of random points
    Array,
    /// Print the structs' layouts
    Layout,
}

const POINT: Point =
    Point { x: float3 { x: 1.0, y: 2.0, z: 3.0 }, y: int3 { x: 1, y: 2, z: 3 }, z: 10.0, w: 3 };

const INPUT: InputStruct =
    InputStruct { mirror: 1, scale: 2.0, shift: float3 { x: 0.5, y: 0.25, z: -1.0 }, step: 7 };

fn main() -> ExitCode {
    let Arguments { backend, mode, n, seed } = Arguments::parse();
    cuport_sample::run(|out| {
        let port = Port::new(backend.open()?.as_ref());
        match mode {
            Mode::Reported => {
                writeln!(out, "the copy exists\nz = {:.6}", port.round_trip(POINT)?.z)?
            }
            Mode::One => transform(&port, vec![POINT], vec![INPUT], out)?,
            Mode::Array => {
                let mut random = Random::new(seed);
                let (points, inputs) = (0..n).map(|_| random_pair(&mut random)).unzip();
                transform(&port, points, inputs, out)?;
            }
            Mode::Layout => {
                let layouts = [
                    layout!("Point", Point { x, y, z, w }),
                    layout!("InputStruct", InputStruct { mirror, scale, shift, step }),
                ];
                Layout::print(&layouts, port.kernel_layouts()?.as_deref(), out)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}

fn random_pair(random: &mut Random) -> (Point, InputStruct) {
    let f: [f32; 7] = array::from_fn(|_| (2.0 * random.unit() - 1.0) as f32);
    let k: [i32; 5] = array::from_fn(|_| random.below(2_000_001) as i32 - 1_000_000);
    let point = Point {
        x: float3 { x: f[0], y: f[1], z: f[2] },
        y: int3 { x: k[0], y: k[1], z: k[2] },
        z: f[3],
        w: k[3],
    };
    let input = InputStruct {
        mirror: random.below(2) as u8,
        scale: 2.0 * random.unit(),
        shift: float3 { x: f[4], y: f[5], z: f[6] },
        step: k[4],
    };
    (point, input)
}

fn transform(
    port: &Port,
    mut points: Vec<Point>,
    mut inputs: Vec<InputStruct>,
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    port.transform(&mut points, &mut inputs)?;
    Ok(print(&points, &inputs, out)?)
}

fn print(points: &[Point], inputs: &[InputStruct], out: &mut dyn Write) -> io::Result<()> {
    let pairs = || points.iter().zip(inputs);
    let text = |v: &float3| format!("{:.6} {:.6} {:.6}", v.x, v.y, v.z);
    writeln!(out, "structs: {}", points.len())?;
    for (i, (point, input)) in pairs().take(2).enumerate() {
        let Point { x, y, z, w } = point;
        let InputStruct { mirror, scale, shift, step } = input;
        let (x, y, shift) = (text(x), format!("{} {} {}", y.x, y.y, y.z), text(shift));
        writeln!(out, "point {i}: x = {x}, y = {y}, z = {z:.6}, w = {w}")?;
        writeln!(
            out,
            "input {i}: mirror = {mirror}, scale = {scale:.6}, shift = {shift}, step = {step}"
        )?;
    }
    let mut integers = Digest::default();
    pairs()
        .flat_map(|(p, i)| [p.y.x, p.y.y, p.y.z, p.w, i.mirror.into(), i.step])
        .for_each(|value| integers.add(value));
    let floats = weighted_sum(pairs().flat_map(|(p, i)| {
        let point = [p.x.x, p.x.y, p.x.z, p.z].map(f64::from);
        let shift = [i.shift.x, i.shift.y, i.shift.z].map(f64::from);
        point.into_iter().chain([i.scale]).chain(shift)
    }));
    writeln!(out, "digest of the integers: {integers}\nweighted sum of the floats: {floats:.9}")
}
