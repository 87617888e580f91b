//! Drafted kernels on `Gpu::cpu()`, against the same kernels in OpenCL on PoCL.

use anyhow::ensure;
use cuport_device::cudarc::driver::LaunchConfig;
use cuport_device::{Device, Error, Gpu, Grid};

use crate::kernels::{self, BINS, BODIES, CUBE, ITEMS, ROWS, SIDE};
use crate::median;
use crate::opencl::Pocl;

type Launcher =
    fn(&Gpu, Grid, &Device<[f32]>, &Device<[f32]>, &mut Device<[f32]>) -> Result<(), Error>;

/// The name, the kernel, its blocks, their threads, and the number of its results.
type Case = (&'static str, Launcher, [u32; 3], [u32; 3], usize);

pub(crate) fn run() -> anyhow::Result<()> {
    let pocl = match Pocl::open(include_str!("../kernels.cl")) {
        Ok(pocl) => pocl,
        Err(error) => {
            println!("not run: no PoCL ({error:#}); install Debian's pocl-opencl-icd");
            return Ok(());
        }
    };
    let [items, side, bodies, rows, cube, bins] =
        [ITEMS, SIDE, BODIES, ROWS, CUBE, BINS].map(|it| it as usize);
    let all: [Case; _] = [
        ("saxpy", kernels::saxpy, [ITEMS as u32 / 256, 1, 1], [256, 1, 1], items),
        (
            "multiply",
            kernels::multiply,
            [SIDE as u32 / 16, SIDE as u32 / 16, 1],
            [16, 16, 1],
            side * side,
        ),
        ("attract", kernels::attract, [BODIES as u32 / 128, 1, 1], [128, 1, 1], 3 * bodies),
        ("apply", kernels::apply, [ROWS as u32 / 128, 1, 1], [128, 1, 1], rows),
        (
            "smooth",
            kernels::smooth,
            [CUBE as u32 / 32, CUBE as u32 / 8, CUBE as u32],
            [32, 8, 1],
            cube.pow(3),
        ),
        ("wander", kernels::wander, [1024, 1, 1], [256, 1, 1], 1 << 18),
        ("gather", kernels::gather, [ITEMS as u32 / 256, 1, 1], [256, 1, 1], items),
        ("count", kernels::count, [ITEMS as u32 / 256, 1, 1], [256, 1, 1], bins),
        ("total", kernels::total, [ITEMS as u32 / 512, 1, 1], [256, 1, 1], items / 512),
    ];
    let random = |index: usize| {
        ((index as u64).wrapping_pow(3).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as f32
            / (1 << 24) as f32
    };
    let (gpu, input) = (Gpu::cpu(), Vec::from_iter((0..2 * items).map(random)));
    let (first, second) = input.split_at(items);
    let (a, b, mut logarithms) = (gpu.upload_slice(first)?, gpu.upload_slice(second)?, 0.0);
    println!("| kernel | PoCL | draft | ratio |");
    for (name, launch, blocks, threads, count) in all {
        let config = LaunchConfig {
            grid_dim: blocks.into(),
            block_dim: threads.into(),
            shared_mem_bytes: 0,
        };
        let grid = Grid::from(config);
        let (peer, mut out) =
            (pocl.kernel(name, [first, second, &vec![0.0; count]])?, gpu.zeros(count)?);
        peer.run(config)?;
        launch(&gpu, grid, &a, &b, &mut out)?;
        // The counts are integers, which look like tiny floats.
        let slack =
            |expected: f32| if name == "count" { 0.0 } else { 1e-2 + 1e-4 * expected.abs() };
        let is_near = |(expected, found): (f32, f32)| (expected - found).abs() <= slack(expected);
        ensure!(
            peer.results()?.into_iter().zip(out.download()?).all(is_near),
            "the results of `{name}` differ"
        );
        let (peer, own) = (
            median(9, || peer.run(config))?,
            median(9, || Ok(launch(&gpu, grid, &a, &b, &mut out)?))?,
        );
        println!("| {name} | {peer:.1} | {own:.1} | {:.1}x |", own / peer);
        logarithms += (own / peer).ln();
    }
    println!("Geometric mean {:.2}x.", (logarithms / all.len() as f64).exp());
    Ok(())
}
