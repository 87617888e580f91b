use cuport_device::{Error, Gpu, Grid, kernels};
use dummy_array::Row;

#[kernels("arrays")]
unsafe extern "C" {
    safe fn running_totals(rows: &mut [Row]);
}

fn fault(gpu: &Gpu, mut rows: Vec<Row>) -> Result<(), Error> {
    running_totals(gpu, Grid::covering(rows.len()), &mut rows)
}
