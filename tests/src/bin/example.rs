//! The example that opens the manual of `cuport-device`.

use cuport_tests::kernels::rows as kernels;

// The manual shows what follows.
use cuport_device::{Error, Gpu, Grid};
use kernels::{Row, scale};

fn main() -> Result<(), Error> {
    let gpu = Gpu::open().unwrap_or_else(|_| Gpu::cpu());
    let mut rows = gpu.upload_slice(&[Row { arr: vec![1.0, 2.0] }, Row { arr: vec![] }])?;
    scale(&gpu, Grid::covering(rows.len()), &mut rows, 10.0)?;
    assert_eq!(rows.download()?[0].arr, [10.0, 20.0]);
    Ok(())
}
