use cuport_device::{Error, Gpu, Grid};
use dummy_array::{Row, running_totals};

// The inner arrays cannot be freed alone.
fn fault(gpu: &Gpu, rows: &[Row]) -> Result<(), Error> {
    let mut on_device = gpu.upload_slice(rows)?;
    drop(on_device);
    running_totals(gpu, Grid::covering(rows.len()), &mut on_device)
}
