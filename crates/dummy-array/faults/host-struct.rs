use cuport_device::{Error, Gpu, Grid};
use dummy_array::{Row, running_totals};

fn fault(gpu: &Gpu, mut rows: Vec<Row>) -> Result<(), Error> {
    running_totals(gpu, Grid::covering(rows.len()), &mut rows)
}
