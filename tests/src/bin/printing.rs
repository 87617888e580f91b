//! Prints before, in and after a kernel. With an argument it runs on a GPU, and else on the CPU.

use std::process::ExitCode;

use cuport_device::{Gpu, Grid};
use cuport_kernel::uchar3;
use cuport_tests::kernels::memory::{Pair, Settings};
use cuport_tests::kernels::printing::print_all;

fn main() -> ExitCode {
    cuport_sample::run(|out| {
        let gpu = if std::env::args().len() > 1 { Gpu::open()? } else { Gpu::cpu() };
        let settings =
            Settings { tag: 1, scale: 0.1, table: [-2; 5], pair: Pair(1e-7, uchar3::splat(3)) };
        let list = gpu.upload_slice(&[1, 2, 3])?;
        for (x, n) in [(1234.56789, -42), (0.5, 7)] {
            writeln!(out, "before")?;
            print_all(&gpu, Grid::new(1, 1), x, n, settings, &list)?;
        }
        writeln!(out, "after")?;
        Ok(ExitCode::SUCCESS)
    })
}
