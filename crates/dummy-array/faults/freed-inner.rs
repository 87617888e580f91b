use cuport_device::{Error, Gpu, Grid, kernels};
use dummy_array::Row;

#[kernels("arrays")]
unsafe extern "C" {
    safe fn running_totals(rows: &mut [Row]);
}

// The inner arrays cannot be freed alone.
fn fault(gpu: &Gpu, rows: &[Row]) -> Result<(), Error> {
    let mut on_device = gpu.upload_slice(rows)?;
    drop(on_device);
    running_totals(gpu, Grid::covering(rows.len()), &mut on_device)
}
