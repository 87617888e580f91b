//! Launching kernels, and asking about them.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

use cuport_ptx::Site;

use super::{call, export, query};
use crate::attributes::MOST_THREADS;
use crate::device::Device;
use crate::device::findings::unsupported;
use crate::device::launch::{Configuration, Parameters};
use crate::error::{Error, Result};
use crate::process::Pointer;
use crate::process::structs::LaunchConfig;

#[repr(C)]
#[derive(Clone, Copy)]
struct Dim3([u32; 3]);

thread_local! {
    /// The configurations that `<<<...>>>` has pushed, each with its site. The push happens in the
    /// user's function, while the stub that pops and launches has the line numbers of the kernel's
    /// definition. So the site of the launch is taken at the push.
    ///
    /// The stack is never dropped, since destructors that run at exit may still launch kernels.
    static PUSHED: ManuallyDrop<RefCell<Vec<(Configuration, Site)>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
    static POPPED: Cell<Option<Site>> = const { Cell::new(None) };
}

fn launch(
    device: &mut Device,
    function: u64,
    configuration: Configuration,
    parameters: Parameters<'_>,
) -> Result {
    let popped = POPPED.take();
    let site = popped.unwrap_or_else(|| device.here());
    device.launch(
        function,
        Configuration { has_brackets: popped.is_some(), ..configuration },
        parameters,
        site,
    )
}

/// Reads the `extra` parameter of `cuLaunchKernel`, a list of keys and values that gives a buffer of
/// arguments (key 1) and its size (key 2).
fn packed<'a>(extra: Pointer<Pointer>) -> Parameters<'a> {
    let word = |index: u64| extra.at(index).read();
    let value = |key: u64| {
        (0..)
            .step_by(2)
            .take_while(|&index| !word(index).is_null())
            .find(|&index| word(index).address() == key)
            .map(|index| word(index + 1))
    };
    Parameters::Packed(
        value(1).zip(value(2)).map_or(&[], |(buffer, size)| buffer.bytes(size.cast().read())),
    )
}

export! {
    query __cudaPushCallConfiguration(grid: Dim3, block: Dim3, shared: u64, stream: u64) => |device| {
        let pushed = (Configuration::new(grid.0, block.0, shared, stream), device.here());
        PUSHED.with(|stack| stack.borrow_mut().push(pushed));
        Ok(())
    };
    query __cudaPopCallConfiguration(grid: Pointer<[u32; 3]>, block: Pointer<[u32; 3]>, shared: Pointer<u64>, stream: Pointer<u64>) => |_| {
        let (configuration, site) = PUSHED.with(|stack| stack.borrow_mut().pop()).ok_or(Error::MissingConfiguration)?;
        POPPED.set(Some(site));
        grid.write(configuration.grid);
        block.write(configuration.block);
        shared.write(configuration.shared);
        stream.write(configuration.stream);
        Ok(())
    };
    query __cudaGetKernel, cudaGetKernel, cudaGetFuncBySymbol(out: Pointer<u64>, stub: u64) => |device| device.put(out, stub);
    call __cudaLaunchKernel, __cudaLaunchKernel_ptsz, cudaLaunchKernel, cudaLaunchKernel_ptsz(
        function: u64, grid: Dim3, block: Dim3, list: Pointer<Pointer>, shared: u64, stream: u64
    ) => |device| launch(device, function, Configuration::new(grid.0, block.0, shared, stream), Parameters::List(list));
    call cudaLaunchKernelExC, cudaLaunchKernelExC_ptsz(launch_as: Pointer<LaunchConfig>, function: u64, list: Pointer<Pointer>) => |device| {
        let LaunchConfig { grid, block, shared, stream, attributes, count } = device.get(launch_as)?;
        let mut configuration = Configuration::new(grid, block, shared, stream);
        for index in 0..count {
            let attribute = device.get(attributes.at(index.into()))?;
            match attribute.id {
                2 => configuration.cooperative = attribute.value[0] != 0,
                // These attributes have no effect here. They concern caching, how the host waits,
                // priority, and permission to overlap with the previous kernel.
                0 | 1 | 3 | 6 | 8 | 9 | 10 | 14 => {}
                other => unsupported(&format!("launch attribute {other} of `cudaLaunchKernelEx`")),
            }
        }
        launch(device, function, configuration, Parameters::List(list))
    };
    call cudaLaunchCooperativeKernel, cudaLaunchCooperativeKernel_ptsz(
        function: u64, grid: Dim3, block: Dim3, list: Pointer<Pointer>, shared: u64, stream: u64
    ) => |device| {
        let configuration = Configuration { cooperative: true, ..Configuration::new(grid.0, block.0, shared, stream) };
        launch(device, function, configuration, Parameters::List(list))
    };
    call cuLaunchKernel, cuLaunchKernel_ptsz(
        function: u64, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, shared: u32, stream: u64, list: Pointer<Pointer>, extra: Pointer<Pointer>
    ) => |device| {
        let parameters = if extra.is_null() { Parameters::List(list) } else { packed(device.reachable(extra, 8)?) };
        launch(device, function, Configuration::new([gx, gy, gz], [bx, by, bz], shared.into(), stream), parameters)
    };

    call cudaFuncGetAttributes(out: Pointer<[i32; 19]>, function: u64) => |device| device.give(out, |device| {
        // `cudaFuncAttributes` has three sizes, and then the driver's attributes in their order.
        let (function, mut fields) = (device.function_for(function, MOST_THREADS)?, [0; 19]);
        for (field, which) in [(0, 1), (2, 2), (4, 3), (6, 0), (7, 4), (8, 5), (9, 6), (10, 7), (11, 8), (12, 9)] {
            fields[field] = function.attribute(which)?;
        }
        Ok(fields)
    });
    call cuFuncGetAttribute(out: Pointer<i32>, which: u32, function: u64) => |device| device.give(out, |device| device.function_for(function, MOST_THREADS)?.attribute(which));
    call cudaFuncSetAttribute, cuFuncSetAttribute(function: u64, which: u32, value: i32) => |device| device.function(function)?.set_attribute(which, value);
    call cudaFuncSetCacheConfig, cudaFuncSetSharedMemConfig, cuFuncSetCacheConfig(function: u64) => |device| device.function(function).map(drop);
    call cudaOccupancyMaxActiveBlocksPerMultiprocessor, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
        cuOccupancyMaxActiveBlocksPerMultiprocessor, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        out: Pointer<i32>, function: u64, threads: i32, shared: u64
    ) => |device| device.give(out, |device| device.function(function)?.occupancy(threads, shared));
    call cuOccupancyMaxPotentialBlockSize, cuOccupancyMaxPotentialBlockSizeWithFlags(
        blocks: Pointer<i32>, threads: Pointer<i32>, function: u64, _: Pointer, _: u64, limit: i32
    ) => |device| {
        let most = device.function_for(function, MOST_THREADS)?.attribute(0)?;
        device.put(blocks, crate::attributes::attribute(16, 0)?).and(device.put(threads, if limit > 0 { most.min(limit) } else { most }))
    };
}
