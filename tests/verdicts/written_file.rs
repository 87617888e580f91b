use cuport_device::{Gpu, Grid};

use crate::kernels;

const SIDE: usize = 8;

pub fn run(gpu: &Gpu, _: Option<f64>) -> anyhow::Result<String> {
    let mut d = gpu.zeros(SIDE * SIDE)?;
    kernels::fill(gpu, Grid::new(SIDE, SIDE as u32), &mut d)?;
    let (table, mut text) = (d.download()?, String::new());
    for row in 0..SIDE {
        for column in 0..SIDE {
            let end = if column == SIDE - 1 { '\n' } else { ' ' };
            text += &format!("{}{end}", table[row * SIDE + column]);
        }
    }
    std::fs::write("table.txt", text)?;
    Ok("Wrote table.txt".into())
}
