//! Times the vec3-tree port on a Plummer sphere: on a GPU against the legacy program, and on the
//! CPU against a scalar Barnes-Hut.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, ensure};
use cuport_device::Gpu;
use rayon::prelude::*;
use vec3_tree::{Body, Model, Port, Settings, System, Vec3};

use crate::{median, scalar};

const SETTINGS: Settings = Settings { theta: 0.5, eps: 0.001, dt: 0.0 };
/// How many bodies have their error measured. The bodies are in random order, so the first ones are
/// a fair sample.
const SAMPLE: usize = 4096;
const GOAL: f64 = 5e-4;

fn direct(bodies: &[Body<f32>]) -> Vec<Vec3<f64>> {
    let pull = |at: Vec3<f64>, other: &Body<f32>| {
        let towards = other.position.cast() - at;
        let r2 = towards.norm2() + SETTINGS.eps * SETTINGS.eps;
        towards * (f64::from(other.mass) / (r2 * r2.sqrt()))
    };
    // Eight sums are formed at a time, so that the array of bodies is read less often.
    let sums = bodies[..SAMPLE].par_chunks(8).flat_map_iter(|some| {
        let at: [Vec3<f64>; 8] = std::array::from_fn(|i| some[i].position.cast());
        bodies.iter().fold([Vec3::zero(); 8], |sums, other| {
            std::array::from_fn(|i| sums[i] + pull(at[i], other))
        })
    });
    sums.collect()
}

/// The median and the 99th percentile of the relative error.
fn errors(exact: &[Vec3<f64>], found: impl IntoIterator<Item = Vec3<f32>>) -> [f64; 2] {
    let mut errors: Vec<f64> = exact
        .iter()
        .zip(found)
        .map(|(&exact, found)| ((found.cast() - exact).norm2() / exact.norm2()).sqrt())
        .collect();
    errors.sort_by(f64::total_cmp);
    [errors[SAMPLE / 2], errors[SAMPLE * 99 / 100]]
}

fn checked(system: &System<f32>, exact: &[Vec3<f64>]) -> anyhow::Result<[f64; 2]> {
    let found = errors(exact, system.fields()?.iter().map(|field| field.acceleration));
    ensure!(found[1] <= GOAL, "the 99th percentile of the error is {:e}, above {GOAL:e}", found[1]);
    Ok(found)
}

/// Returns the time that the legacy program takes for one warm evaluation of the forces. Its
/// executable lies beside this one. Its error is larger than the port's.
fn legacy(count: u32) -> anyhow::Result<f64> {
    const STEPS: u32 = 6;
    let program = std::env::current_exe()?.with_file_name("vec3-tree-legacy");
    let time = |steps: u32| -> anyhow::Result<f64> {
        let output = Command::new(&program)
            .args([format!("--n={count}"), format!("--steps={steps}")])
            .args(["--theta=0.5", "--eps=0.001"])
            .output()
            .with_context(|| program.display().to_string())?;
        let text = String::from_utf8_lossy(&output.stderr);
        let rest = text.split_once("time: ").filter(|_| output.status.success());
        rest.and_then(|(_, rest)| rest.split(' ').next()?.parse().ok())
            .with_context(|| format!("the legacy program failed: {text}"))
    };
    // Each step evaluates the forces once more. The difference leaves out the start of CUDA and the
    // first evaluation.
    Ok((time(STEPS)? - time(0)?) / f64::from(STEPS))
}

/// Runs the program `ryoanji` of the folder, if there is one, on the same bodies. Its file has `x y z mass` for each,
/// as `f32`s. Its last line has the milliseconds of its forces, and the 99th percentile of its error.
fn ryoanji(folder: Option<&Path>, bodies: &[Body<f32>]) -> anyhow::Result<Option<[f64; 2]>> {
    let Some(program) = folder.map(|it| it.join("ryoanji")).filter(|it| it.exists()) else {
        return Ok(None);
    };
    let file = tempfile::NamedTempFile::new()?;
    let numbers =
        bodies.iter().flat_map(|it| [it.position.x, it.position.y, it.position.z, it.mass]);
    std::fs::write(&file, Vec::from_iter(numbers.flat_map(f32::to_le_bytes)))?;
    let output = Command::new(program).arg(file.path()).output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let figures =
        text.lines().last().unwrap_or_default().split(' ').map_while(|it| it.parse().ok());
    let figures = Vec::from_iter(figures).try_into().ok().filter(|_| output.status.success());
    figures
        .map(Some)
        .with_context(|| format!("`ryoanji` has not printed its two figures: {output:?}"))
}

pub(crate) fn on_gpu(gpu: &Gpu, folder: Option<&Path>) -> anyhow::Result<()> {
    println!(
        "| bodies | port | median error | 99th percentile | bytes a body | legacy program | Ryoanji |"
    );
    let free = || {
        gpu.stream()
            .synchronize()
            .and_then(|()| gpu.stream().context().mem_get_info())
            .map(|(free, _)| free)
    };
    // Load the kernels first, so that their code is not counted as memory that the bodies take.
    Port::new(Some(gpu)).load(&Model::Plummer.bodies::<f32>(1000, 1), SETTINGS)?;
    for log in [20, 23] {
        let (bodies, before) = (Model::Plummer.bodies(1 << log, 1), free()?);
        let mut system = Port::new(Some(gpu)).load(&bodies, SETTINGS)?;
        let bytes = before.saturating_sub(free()?) >> log;
        let [middle, tail] = checked(&system, &direct(&bodies))?;
        let time = median(9, || Ok(system.evaluate()?))?;
        let legacy = if log == 20 { format!("{:.0}", legacy(1 << log)?) } else { "not run".into() };
        let peer = ryoanji(folder, &bodies)?.map_or("not run".into(), |[peer, tail]| {
            format!("{peer:.2} at {tail:.1e}: {:.2}x", peer / time)
        });
        println!(
            "| 2^{log} | {time:.2} | {middle:.1e} | {tail:.1e} | {bytes} | {legacy} | {peer} |"
        );
    }
    Ok(())
}

pub(crate) fn on_cpu() -> anyhow::Result<()> {
    let (bodies, eps) = (Model::Plummer.bodies(1 << 16, 1), SETTINGS.eps as f32);
    let (exact, mut system) = (direct(&bodies), Port::new(None).load(&bodies, SETTINGS)?);
    let [_, tail] = errors(&exact, system.fields()?.iter().map(|field| field.acceleration));
    ensure!(tail <= 2.0 * GOAL, "the 99th percentile of the error is {tail:e}");
    let all = median(5, || Ok(system.evaluate()?))?;
    let one = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()?
        .install(|| median(5, || Ok(system.evaluate()?)))?;

    // To be fair to the scalar peer, give it the smallest opening angle at which it is still less
    // accurate than the port.
    let angles = (0..40).map(|step| 0.8 * 0.95_f32.powi(step));
    let theta = angles
        .take_while(|&theta| {
            errors(&exact, scalar::accelerations(&bodies, theta, eps, SAMPLE))[1] > tail
        })
        .last()
        .unwrap_or(0.8);
    let start = Instant::now();
    let found = scalar::accelerations(&bodies, theta, eps, bodies.len());
    let (peer, [_, peer_tail]) = (start.elapsed().as_secs_f64() * 1e3, errors(&exact, found));
    println!(
        "2^16 bodies: port {one:.0} on one core and {all:.0} on all, with a 99th percentile of {tail:.1e}."
    );
    println!(
        "Scalar, at theta {theta:.2}: {peer:.0}, with {peer_tail:.1e}. On one core the port is {:.1}x as fast.",
        peer / one
    );

    let mut system = Port::new(Some(&Gpu::cpu())).load(&bodies, SETTINGS)?;
    checked(&system, &exact)?;
    let kernels = median(1, || Ok(system.evaluate()?))?;
    println!("The kernels take {kernels:.0} on all cores: {:.1}x.", kernels / all);
    Ok(())
}
