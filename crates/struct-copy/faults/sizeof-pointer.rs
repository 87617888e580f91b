use cuport_device::{Error, Gpu};
use struct_copy::InputStruct;

fn fault(gpu: &Gpu, input: InputStruct) -> Result<(), Error> {
    let mut room_for_a_pointer = gpu.zeros::<usize>(1)?;
    room_for_a_pointer.write(&[input])
}
