use cuport_device::{DeepCopy, Error, Gpu, Grid, kernels};

#[derive(DeepCopy)]
#[device(layout = bindings::row)] // struct row { double *arr; int n; };
struct Row {
    #[device(len = n)]
    arr: Vec<f64>,
}

#[kernels("rows")] // __global__ void scale(row *rows, size_t count, double factor)
// SAFETY: on any grid, it touches only the `n` elements of each of the `count` rows.
unsafe extern "C" {
    safe fn scale(rows: &mut [Row], factor: f64);
}

fn main() -> Result<(), Error> {
    let gpu = Gpu::open()?;
    let mut rows = gpu.upload_slice(&[Row { arr: vec![1.0, 2.0] }, Row { arr: vec![] }])?;
    scale(&gpu, Grid::covering(rows.len()), &mut rows, 10.0)?;
    assert_eq!(rows.download()?[0].arr, [10.0, 20.0]);
    Ok(())
}
