use cuport_device::{Device, Error, Gpu, Grid};
use vec3_tree::{Body, Field, Vec3, advance};

// A field is four floats, and a vector three.
fn fault(gpu: &Gpu, mut bodies: Device<[Body<f32>]>, vectors: Device<[Vec3<f32>]>) -> Result<(), Error> {
    advance(gpu, Grid::covering(8), &mut bodies, &vectors, 0.0, 0.0)
}
