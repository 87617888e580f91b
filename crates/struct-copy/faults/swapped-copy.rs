use cuport_device::{Device, Error, Gpu};
use struct_copy::InputStruct;

fn fault(gpu: &Gpu, on_device: Device<[InputStruct]>) -> Result<Device<[InputStruct]>, Error> {
    gpu.upload_slice(&on_device)
}
