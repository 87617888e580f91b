//! cuRAND's host API, for its default generator.

use super::export;
use crate::device::Device;
use crate::device::findings::unsupported;
use crate::device::libraries::random::Distribution::{Bits, Normal, Uniform};
use crate::device::libraries::random::{Distribution, Generator};
use crate::device::libraries::{Element, Operand};
use crate::error::{Error, Result};
use crate::process::Pointer;

/// `CURAND_RNG_PSEUDO_DEFAULT` and `CURAND_RNG_PSEUDO_XORWOW`.
const XORWOW: [u32; 2] = [100, 101];
/// `CURAND_ORDERING_PSEUDO_BEST`, `_DEFAULT` and `_LEGACY`, which are the same for that generator.
const ORDERINGS: [u32; 3] = [100, 101, 103];
const VERSION: i32 = 10_400;

/// Returns a `curandStatus_t`.
fn curand(name: &'static str, work: super::Work<'_>) -> i32 {
    match super::call(name, work) {
        0 => 0,
        code if code == Error::InvalidHandle as i32 => 101,
        // The only source of `InvalidValue` that is expected here is an odd count of normal values,
        // which is `CURAND_STATUS_LENGTH_NOT_MULTIPLE`.
        code if code == Error::InvalidValue as i32 => 105,
        _ => 201,
    }
}

fn create(device: &mut Device, out: Pointer<u64>, kind: u32, is_on_host: bool) -> Result {
    if !XORWOW.contains(&kind) {
        unsupported(&format!(
            "`{}` of the type {kind}, which is not cuRAND's default, XORWOW",
            device.call
        ));
    }
    Error::InvalidHandle.unless(out.address() != 0)?;
    let handle = device.libraries.handle();
    device.libraries.generators.insert(handle, Generator::new(is_on_host));
    device.put(out, handle)
}

fn generator(device: &mut Device, handle: u64) -> Result<&mut Generator> {
    device.libraries.generators.get_mut(&handle).ok_or(Error::InvalidHandle)
}

fn generate(
    device: &mut Device,
    (handle, out, count): (u64, Pointer, u64),
    distribution: Distribution,
    is_double: bool,
) -> Result {
    let mut taken = std::mem::take(generator(device, handle)?);
    let operand = Operand {
        name: "outputPtr",
        start: out.address(),
        element: Element::new(is_double, false),
    };
    let result = device.routine(taken.stream, |routine| {
        routine.demand(count % 2 == 0 || !matches!(distribution, Normal(..)), || {
            format!("normal values come in pairs, and it was asked for {count}")
        })?;
        let bytes = if taken.is_on_host {
            routine.device.host_buffer(out, count.saturating_mul(operand.element.size()))?
        } else {
            routine.reach(operand, count)?;
            routine.overwrite(operand, 0..count)
        };
        taken.fill(bytes, distribution, is_double);
        Ok(())
    });
    device.libraries.generators.insert(handle, taken);
    result
}

export! {
    curand curandCreateGenerator(out: Pointer<u64>, kind: u32) => |device| create(device, out, kind, false);
    curand curandCreateGeneratorHost(out: Pointer<u64>, kind: u32) => |device| create(device, out, kind, true);
    curand curandDestroyGenerator(handle: u64) => |device| Error::InvalidHandle.unless(device.libraries.generators.remove(&handle).is_some());
    curand curandGetVersion(out: Pointer<i32>) => |device| device.put(out, VERSION).or(Err(Error::InvalidHandle));
    curand curandSetStream(handle: u64, stream: u64) => |device| generator(device, handle).map(|found| found.stream = stream);
    curand curandSetPseudoRandomGeneratorSeed(handle: u64, seed: u64) => |device| generator(device, handle).map(|found| found.restart(Some(seed), None));
    curand curandSetGeneratorOffset(handle: u64, offset: u64) => |device| generator(device, handle).map(|found| found.restart(None, Some(offset)));
    curand curandGenerateSeeds(handle: u64) => |device| generator(device, handle).map(drop);
    curand curandSetGeneratorOrdering(handle: u64, ordering: u32) => |device| match ORDERINGS.contains(&ordering) {
        true => generator(device, handle).map(|found| found.restart(None, None)),
        false => unsupported(&format!("`curandSetGeneratorOrdering` with the ordering {ordering}")),
    };

    curand curandGenerate(handle: u64, out: Pointer, count: u64) => |device| generate(device, (handle, out, count), Bits, false);
    curand curandGenerateUniform(handle: u64, out: Pointer, count: u64) => |device| generate(device, (handle, out, count), Uniform, false);
    curand curandGenerateUniformDouble(handle: u64, out: Pointer, count: u64) => |device| generate(device, (handle, out, count), Uniform, true);
    curand curandGenerateNormal(handle: u64, out: Pointer, count: u64, mean: f32, deviation: f32) =>
        |device| generate(device, (handle, out, count), Normal(mean.into(), deviation.into(), false), false);
    curand curandGenerateNormalDouble(handle: u64, out: Pointer, count: u64, mean: f64, deviation: f64) =>
        |device| generate(device, (handle, out, count), Normal(mean, deviation, false), true);
    curand curandGenerateLogNormal(handle: u64, out: Pointer, count: u64, mean: f32, deviation: f32) =>
        |device| generate(device, (handle, out, count), Normal(mean.into(), deviation.into(), true), false);
    curand curandGenerateLogNormalDouble(handle: u64, out: Pointer, count: u64, mean: f64, deviation: f64) =>
        |device| generate(device, (handle, out, count), Normal(mean, deviation, true), true);
}
