use cuport_device::Gpu;
use dummy_array::bindings::dummy;

fn fault(gpu: &Gpu, values: &mut [f64]) {
    gpu.upload(&dummy { arr: values.as_mut_ptr() });
}
