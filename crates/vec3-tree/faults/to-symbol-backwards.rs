use cuport_device::cudarc::driver::sys::CUmemorytype::CU_MEMORYTYPE_HOST;
use cuport_device::{Device, Error};
use vec3_tree::bindings::Params;

// A copy has no direction to get wrong: `write` goes there, and `download` back.
fn fault(mut params: Device<[Params<f32>]>, host: &mut [Params<f32>]) -> Result<(), Error> {
    params.write(host, CU_MEMORYTYPE_HOST)
}
