use cuport_device::{Device, Error, Gpu};
use dummy_array::Dummy;

fn fault(gpu: &Gpu, mut on_device: Device<Dummy>) -> Result<(), Error> {
    on_device.arr = gpu.zeros::<f64>(10)?;
    Ok(())
}
