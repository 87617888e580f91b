use cuport_device::{Error, Gpu};
use struct_copy::InputStruct;

fn fault(gpu: &Gpu, input: InputStruct) -> Result<(), Error> {
    let mut on_device = gpu.zeros(1)?;
    for step in 0..2 {
        on_device.write(&[InputStruct { step, ..input }])?;
        drop(on_device);
    }
    Ok(())
}
