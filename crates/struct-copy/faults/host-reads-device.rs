use cuport_device::{Device, Error, Gpu};
use struct_copy::Point;

fn fault(gpu: &Gpu, point: Point) -> Result<f32, Error> {
    let on_device: Device<Point> = gpu.upload(&point)?;
    Ok(on_device.z)
}
