use cuport_device::{Device, Error, Gpu, Grid};
use vec3_tree::{Body, Field, advance};

// The port has no symbols: parameters are typed arguments.
fn fault(gpu: &Gpu, mut bodies: Device<[Body<f32>]>, fields: Device<[Field<f32>]>) -> Result<(), Error> {
    advance(gpu, Grid::covering(8), &mut bodies, &fields, "params", 0.0)
}
