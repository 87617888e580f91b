//! cuFFT.

use super::export;
use crate::device::Device;
use crate::device::libraries::Element;
use crate::device::libraries::fft::{Layout, Plan, Shape, Transform};
use crate::error::{Error, Result};
use crate::process::Pointer;

/// The values of `cufftType`.
const R2C: u32 = 0x2a;
const C2R: u32 = 0x2c;
const C2C: u32 = 0x29;
const D2Z: u32 = 0x6a;
const Z2D: u32 = 0x6c;
const Z2Z: u32 = 0x69;
const FORWARD: i32 = -1;
const INVERSE: i32 = 1;
const VERSION: i32 = 12_000;

/// Runs a call, and returns a `cufftResult`. This module spells cuFFT's errors as the closest CUDA
/// errors, such as `InvalidPitch` for `CUFFT_INVALID_SIZE`, and they are translated here.
fn cufft(name: &'static str, work: super::Work<'_>) -> i32 {
    let statuses = [
        (Error::InvalidHandle, 1),
        (Error::InvalidChannel, 3),
        (Error::InvalidValue, 4),
        (Error::InvalidPitch, 8),
    ];
    match super::call(name, work) {
        0 => 0,
        code => statuses
            .iter()
            .find(|(error, _)| *error as i32 == code)
            .map_or(6, |(_, status)| *status),
    }
}

fn elements(kind: u32) -> Result<[Element; 2]> {
    let are_complex = match kind {
        R2C | D2Z => [false, true],
        C2R | Z2D => [true, false],
        C2C | Z2Z => [true, true],
        _ => return Err(Error::InvalidChannel),
    };
    Ok(are_complex.map(|is_complex| Element::new(kind >= Z2Z, is_complex)))
}

fn shape(sizes: &[i32]) -> Shape {
    let mut shape = [1; 3];
    shape.iter_mut().rev().zip(sizes.iter().rev()).for_each(|(to, &size)| *to = size.max(0) as u64);
    shape
}

fn basic(device: &mut Device, sizes: &[i32], kind: u32, batch: i32) -> Result<Transform> {
    if sizes.iter().any(|&size| size < 1) || batch < 1 {
        device.cause = Some(format!(
            "its sizes are {sizes:?} and its batch is {batch}, and each has to be at least 1"
        ));
        return Err(Error::InvalidPitch);
    }
    Ok(Transform {
        shape: shape(sizes),
        batch: batch as u64,
        elements: elements(kind)?,
        layouts: None,
    })
}

/// The embedding, the stride and the distance of the input or of the output.
type Side = (Pointer<i32>, i32, i32);

fn many(
    device: &mut Device,
    rank: i32,
    sizes: Pointer<i32>,
    sides: [Side; 2],
    kind: u32,
    batch: i32,
) -> Result<Transform> {
    Error::InvalidPitch.unless((1..=3).contains(&rank))?;
    let mut read = |sizes: Pointer<i32>| -> Result<Vec<i32>> {
        let sizes = device.reachable(sizes, 4 * rank as u64)?;
        Ok((0..rank as u64).map(|axis| sizes.at(axis).read()).collect())
    };
    let sizes = read(sizes)?;
    let layouts = if sides.iter().any(|(embedding, ..)| embedding.is_null()) {
        None
    } else {
        let [input, output] = sides.map(|(embedding, stride, distance)| {
            Error::InvalidValue.unless(stride > 0 && distance >= 0)?;
            Ok(Layout {
                embedding: shape(&read(embedding)?),
                stride: stride as u64,
                distance: distance as u64,
            })
        });
        Some([input?, output?])
    };
    Ok(Transform { layouts, ..basic(device, &sizes, kind, batch)? })
}

fn create(device: &mut Device, out: Pointer<i32>, transform: Option<Transform>) -> Result {
    let handle = device.libraries.handle();
    device.libraries.plans.insert(handle, Plan { transform, stream: 0 });
    device.put(out, handle as i32)
}

fn plan(device: &mut Device, handle: u32) -> Result<&mut Plan> {
    device.libraries.plans.get_mut(&handle.into()).ok_or(Error::InvalidHandle)
}

/// Completes a plan from `cufftCreate`. The emulator needs no work area, so `work_size` is set to 0.
fn make(device: &mut Device, handle: u32, transform: Transform, work_size: Pointer<u64>) -> Result {
    plan(device, handle)?.transform = Some(transform);
    device.offer(work_size, 0)
}

fn execute(
    device: &mut Device,
    handle: u32,
    kind: u32,
    starts: [u64; 2],
    direction: i32,
) -> Result {
    let Plan { transform, stream } = *plan(device, handle)?;
    let (transform, elements) = (transform.ok_or(Error::InvalidHandle)?, elements(kind)?);
    device.routine(stream, |routine| {
        routine.demand(transform.elements == elements, || {
            "its plan is for another type of transform".into()
        })?;
        routine.demand([FORWARD, INVERSE].contains(&direction), || {
            format!("{direction} is no direction")
        })?;
        transform.execute(routine, starts, direction == FORWARD)
    })
}

export! {
    cufft cufftCreate(out: Pointer<i32>) => |device| create(device, out, None);
    cufft cufftPlan1d(out: Pointer<i32>, x: i32, kind: u32, batch: i32) => |device| basic(device, &[x], kind, batch).and_then(|it| create(device, out, Some(it)));
    cufft cufftPlan2d(out: Pointer<i32>, x: i32, y: i32, kind: u32) => |device| basic(device, &[x, y], kind, 1).and_then(|it| create(device, out, Some(it)));
    cufft cufftPlan3d(out: Pointer<i32>, x: i32, y: i32, z: i32, kind: u32) => |device| basic(device, &[x, y, z], kind, 1).and_then(|it| create(device, out, Some(it)));
    cufft cufftPlanMany(
        out: Pointer<i32>, rank: i32, sizes: Pointer<i32>, from: Pointer<i32>, from_stride: i32, from_distance: i32,
        to: Pointer<i32>, to_stride: i32, to_distance: i32, kind: u32, batch: i32
    ) => |device| many(device, rank, sizes, [(from, from_stride, from_distance), (to, to_stride, to_distance)], kind, batch).and_then(|it| create(device, out, Some(it)));
    cufft cufftMakePlan1d(handle: u32, x: i32, kind: u32, batch: i32, work_size: Pointer<u64>) =>
        |device| basic(device, &[x], kind, batch).and_then(|it| make(device, handle, it, work_size));
    cufft cufftMakePlan2d(handle: u32, x: i32, y: i32, kind: u32, work_size: Pointer<u64>) =>
        |device| basic(device, &[x, y], kind, 1).and_then(|it| make(device, handle, it, work_size));
    cufft cufftMakePlan3d(handle: u32, x: i32, y: i32, z: i32, kind: u32, work_size: Pointer<u64>) =>
        |device| basic(device, &[x, y, z], kind, 1).and_then(|it| make(device, handle, it, work_size));
    cufft cufftMakePlanMany(
        handle: u32, rank: i32, sizes: Pointer<i32>, from: Pointer<i32>, from_stride: i32, from_distance: i32,
        to: Pointer<i32>, to_stride: i32, to_distance: i32, kind: u32, batch: i32, work_size: Pointer<u64>
    ) => |device| many(device, rank, sizes, [(from, from_stride, from_distance), (to, to_stride, to_distance)], kind, batch).and_then(|it| make(device, handle, it, work_size));
    cufft cufftGetSize(handle: u32, out: Pointer<u64>) => |device| device.give(out, |device| plan(device, handle).map(|_| 0));
    cufft cufftSetAutoAllocation, cufftSetWorkArea(handle: u32) => |device| plan(device, handle).map(drop);
    cufft cufftSetStream(handle: u32, stream: u64) => |device| plan(device, handle).map(|found| found.stream = stream);
    cufft cufftDestroy(handle: u32) => |device| Error::InvalidHandle.unless(device.libraries.plans.remove(&handle.into()).is_some());
    cufft cufftGetVersion(out: Pointer<i32>) => |device| device.put(out, VERSION);

    cufft cufftExecC2C(handle: u32, from: u64, to: u64, direction: i32) => |device| execute(device, handle, C2C, [from, to], direction);
    cufft cufftExecZ2Z(handle: u32, from: u64, to: u64, direction: i32) => |device| execute(device, handle, Z2Z, [from, to], direction);
    cufft cufftExecR2C(handle: u32, from: u64, to: u64) => |device| execute(device, handle, R2C, [from, to], FORWARD);
    cufft cufftExecD2Z(handle: u32, from: u64, to: u64) => |device| execute(device, handle, D2Z, [from, to], FORWARD);
    cufft cufftExecC2R(handle: u32, from: u64, to: u64) => |device| execute(device, handle, C2R, [from, to], INVERSE);
    cufft cufftExecZ2D(handle: u32, from: u64, to: u64) => |device| execute(device, handle, Z2D, [from, to], INVERSE);
}
