use cuport_device::{Device, Error, Gpu, Grid, kernels};
use vec3_tree::{Body, Field};

#[kernels("motion")]
unsafe extern "C" {
    safe fn advance(bodies: &mut [Body<f32>], fields: &[Field<f32>], kick: f32, drift: f32);
}

// The port has no symbols: parameters are typed arguments.
fn fault(gpu: &Gpu, mut bodies: Device<[Body<f32>]>, fields: Device<[Field<f32>]>) -> Result<(), Error> {
    advance(gpu, Grid::covering(8), &mut bodies, &fields, "params", 0.0)
}
