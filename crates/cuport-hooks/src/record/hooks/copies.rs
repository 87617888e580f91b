//! Every form of copy that can end on the host.

use super::hook;
use crate::forward::call_next;
use crate::record::allocations::AllocationKind;
use crate::record::process::{self, Host};
use crate::record::recorder::{Recorder, Source};
use crate::record::rows::Rows;

/// The values of `cudaMemcpyKind`.
const TO_HOST: u32 = 2;
const ON_DEVICE: u32 = 3;
const ANY: u32 = 4;
/// The values of `CUmemorytype`.
const HOST: u32 = 1;
const DEVICE: u32 = 2;
const ARRAY: u32 = 3;

/// Tells the recorder of a copy that has succeeded. `to` or `from` is `None` if that side is a symbol
/// or an array. `is_done` says that the call has waited for the copy.
fn copied(to: Option<Rows>, from: Option<Rows>, direction: u32, is_done: bool) {
    let source = from.map_or(
        Source::Opaque,
        if direction == TO_HOST { Source::Device } else { Source::Anywhere },
    );
    Recorder::with(|recorder| {
        let is_managed =
            |to: &Rows| recorder.allocations.kind(to.start) == Some(AllocationKind::Managed);
        let managed = to.filter(is_managed).filter(|_| direction == ON_DEVICE);
        match to.filter(|_| [TO_HOST, ANY].contains(&direction)).or(managed) {
            Some(to) => recorder.copied(to, source, is_done),
            None if is_done => recorder.waited(),
            None => Ok(()),
        }
    });
}

fn flat(start: u64, size: u64) -> Option<Rows> {
    Some(Rows::flat(start, size))
}

/// Reads a `cudaMemcpy3DParms`. Its source and its destination each have an array, a position and a
/// pitched pointer.
fn copied_3d(copy: Host, is_done: bool) {
    let [width, height, depth] = [128, 136, 144].map(|offset| copy.at(offset).word());
    // With an array, the width is in its texels.
    let (array, mut format) = (copy.word(), [0_u32; 5]);
    if array != 0 {
        let out = &raw mut format;
        call_next!(cudaGetChannelDesc(out: *mut [u32; 5], array: u64));
    }
    let width = width * u64::from(format[..4].iter().sum::<u32>() / 8).max(1);
    let side = |half: Host| {
        let [array, x, y, z, start, pitch, _, rows] =
            std::array::from_fn(|i| half.at(8 * i as u64).word());
        let start = start + x + (y + z * rows) * pitch;
        (array == 0).then_some(Rows {
            start,
            steps: [pitch, pitch * rows],
            shape: [width, height, depth],
        })
    };
    copied(side(copy.at(64)), side(copy), copy.at(152).int(), is_done);
}

/// Reads a `CUDA_MEMCPY2D` or a `CUDA_MEMCPY3D`. Each starts with two halves, the source and the
/// destination. A 3D half has two more 8-byte words after `x` and `y`, and two more around the pitch.
fn copied_by_driver(copy: Host, is_3d: bool, is_done: bool) {
    let (more, half) = if is_3d { (16, 88) } else { (0, 56) };
    let deep = |place: Host, otherwise: u64| if is_3d { place.word() } else { otherwise };
    let extent = copy.at(2 * half);
    let shape = [extent.word(), extent.at(8).word(), deep(extent.at(16), 1)];
    let side = |half: Host| {
        let kind = half.at(16 + more).int();
        let start = half.at(more + if kind == HOST { 24 } else { 32 }).word();
        let pitch = half.at(48 + more * 3 / 2).word();
        let plane = pitch * deep(half.at(80), 0);
        let start = start + half.word() + half.at(8).word() * pitch + deep(half.at(16), 0) * plane;
        (kind, (kind != ARRAY).then_some(Rows { start, steps: [pitch, plane], shape }))
    };
    let ((from_kind, from), (to_kind, to)) = (side(copy), side(copy.at(half)));
    copied(
        to.filter(|_| to_kind != DEVICE),
        from,
        if from_kind == DEVICE { TO_HOST } else { ANY },
        is_done,
    );
}

/// A cuBLAS copy of `columns` runs of `rows` elements of `size` bytes. `sides` are the destination and
/// the source, each as its start and the number of elements from one run to the next.
fn copied_by_blas(shape: [i32; 3], sides: [(u64, i32); 2], is_done: bool) {
    let [rows, columns, size] = shape.map(|count| count as u64);
    let [to, from] = sides.map(|(start, step)| match sides.iter().all(|side| side.1 == shape[0]) {
        true => flat(start, rows * columns * size),
        false => Some(Rows::pitched(start, step as u64 * size, rows * size, columns)),
    });
    copied(to, from, TO_HOST, is_done);
}

/// Hooks each copy in its synchronous form (before the `|`) and its asynchronous form. The body is told
/// whether the call has waited.
macro_rules! copies {
    ($($($waiting:ident)+ | $($other:ident)+ ($($parameters:tt)*) => $body:expr;)*) => {$(
        hook! {
            $($waiting),+ ($($parameters)*) => ($body)(true);
            $($other),+ ($($parameters)*, stream: u64) => ($body)(false);
        }
    )*};
}

copies! {
    cudaMemcpy cudaMemcpy_ptds | cudaMemcpyAsync cudaMemcpyAsync_ptsz (to: u64, from: u64, size: u64, direction: u32) =>
        |is_done| copied(flat(to, size), flat(from, size), direction, is_done);
    cudaMemcpy2D cudaMemcpy2D_ptds | cudaMemcpy2DAsync cudaMemcpy2DAsync_ptsz (
        to: u64, to_pitch: u64, from: u64, from_pitch: u64, width: u64, height: u64, direction: u32
    ) => |is_done| {
        let [to, from] = [(to, to_pitch), (from, from_pitch)].map(|(start, pitch)| Some(Rows::pitched(start, pitch, width, height)));
        copied(to, from, direction, is_done);
    };
    cudaMemcpy3D cudaMemcpy3D_ptds | cudaMemcpy3DAsync cudaMemcpy3DAsync_ptsz (copy: Host) => |is_done| copied_3d(copy, is_done);
    cudaMemcpyFromSymbol cudaMemcpyFromSymbol_ptds | cudaMemcpyFromSymbolAsync cudaMemcpyFromSymbolAsync_ptsz (
        to: u64, symbol: u64, size: u64, offset: u64, direction: u32
    ) => |is_done| copied(flat(to, size), None, direction, is_done);
    cudaMemcpyFromArray cudaMemcpyFromArray_ptds | cudaMemcpyFromArrayAsync cudaMemcpyFromArrayAsync_ptsz (
        to: u64, array: u64, x: u64, y: u64, size: u64, direction: u32
    ) => |is_done| copied(flat(to, size), None, direction, is_done);
    cudaMemcpy2DFromArray cudaMemcpy2DFromArray_ptds | cudaMemcpy2DFromArrayAsync cudaMemcpy2DFromArrayAsync_ptsz (
        to: u64, pitch: u64, array: u64, x: u64, y: u64, width: u64, height: u64, direction: u32
    ) => |is_done| copied(Some(Rows::pitched(to, pitch, width, height)), None, direction, is_done);

    cublasGetVector | cublasGetVectorAsync (count: i32, size: i32, from: u64, from_step: i32, to: u64, to_step: i32) =>
        |is_done| copied_by_blas([1, count, size], [(to, to_step), (from, from_step)], is_done);
    cublasGetMatrix | cublasGetMatrixAsync (rows: i32, columns: i32, size: i32, from: u64, from_step: i32, to: u64, to_step: i32) =>
        |is_done| copied_by_blas([rows, columns, size], [(to, to_step), (from, from_step)], is_done);

    cuMemcpy cuMemcpy_ptds | cuMemcpyAsync cuMemcpyAsync_ptsz (to: u64, from: u64, size: u64) =>
        |is_done| copied(flat(to, size), flat(from, size), ANY, is_done);
    cuMemcpyDtoH_v2 cuMemcpyDtoH_v2_ptds | cuMemcpyDtoHAsync_v2 cuMemcpyDtoHAsync_v2_ptsz (to: u64, from: u64, size: u64) =>
        |is_done| copied(flat(to, size), flat(from, size), TO_HOST, is_done);
    cuMemcpyAtoH_v2 cuMemcpyAtoH_v2_ptds | cuMemcpyAtoHAsync_v2 cuMemcpyAtoHAsync_v2_ptsz (to: u64, array: u64, offset: u64, size: u64) =>
        |is_done| copied(flat(to, size), None, TO_HOST, is_done);
    cuMemcpy2D_v2 cuMemcpy2D_v2_ptds cuMemcpy2DUnaligned_v2 cuMemcpy2DUnaligned_v2_ptds | cuMemcpy2DAsync_v2 cuMemcpy2DAsync_v2_ptsz (copy: Host) =>
        |is_done| copied_by_driver(copy, false, is_done);
    cuMemcpy3D_v2 cuMemcpy3D_v2_ptds | cuMemcpy3DAsync_v2 cuMemcpy3DAsync_v2_ptsz (copy: Host) =>
        |is_done| copied_by_driver(copy, true, is_done);
    cuMemcpyDtoD_v2 cuMemcpyDtoD_v2_ptds | cuMemcpyDtoDAsync_v2 cuMemcpyDtoDAsync_v2_ptsz (to: u64, from: u64, size: u64) =>
        |_| copied(flat(to, size), flat(from, size), ON_DEVICE, false);
}

/// Ends a program that copies in a way which is not followed, since its results would be missed.
fn refuse(what: &str) {
    let cause = format!("it copies with {what}; give the case `data = false`");
    Recorder::with(|_| process::give_up(&std::io::Error::other(cause)));
}

hook! {
    cudaMemcpyBatchAsync, cudaMemcpyBatchAsync_ptsz, cuMemcpyBatchAsync, cuMemcpyBatchAsync_ptsz, cuMemcpyBatchAsync_v2, cuMemcpyBatchAsync_v2_ptsz(
        targets: Host, sources: Host, sizes: Host, count: u64, attributes: u64, indices: u64, kinds: u64, eighth: u64, ninth: u64
    ) => for index in 0..count {
        let [to, from, size] = [targets, sources, sizes].map(|list| list.at(8 * index).word());
        copied(flat(to, size), flat(from, size), ANY, false);
    };
    cudaMemcpy3DBatchAsync, cudaMemcpy3DBatchAsync_ptsz, cuMemcpy3DBatchAsync, cuMemcpy3DBatchAsync_ptsz, cuMemcpy3DBatchAsync_v2,
        cuMemcpy3DBatchAsync_v2_ptsz(count: u64, list: u64, third: u64, fourth: u64, fifth: u64) => refuse("a batch of 3-D copies");
    cudaGraphAddMemcpyNode, cudaGraphAddMemcpyNode1D, cudaGraphAddMemcpyNodeFromSymbol, cuGraphAddMemcpyNode(
        node: u64, graph: u64, after: u64, count: u64, fifth: u64, sixth: u64, seventh: u64, eighth: u64, ninth: u64
    ) => refuse("a node of a graph");
}
