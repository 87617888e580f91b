use cuport_device::Device;
use dummy_array::Dummy;

fn fault(on_device: Device<Dummy>) {
    drop(on_device.arr);
}
