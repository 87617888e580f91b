//! cuFFT's plans and their layouts, on rustfft.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{Array3, Axis, s};
use rustfft::algorithm::{BluesteinsAlgorithm, Radix4};
use rustfft::{Fft, FftDirection};

use super::operands::runs;
use super::{Element, Operand, Routine, Value};
use crate::error::Result;

/// The sizes along the three axes, the slowest first. A transform of lower rank starts with ones.
pub(crate) type Shape = [u64; 3];

/// How the signals lie in an array, counted in its elements.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// The sizes of the larger array that each signal is embedded in: cuFFT's `inembed` or `onembed`.
    pub(crate) embedding: Shape,
    pub(crate) stride: u64,
    /// The distance from the start of one signal of a batch to the next.
    pub(crate) distance: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Transform {
    pub(crate) shape: Shape,
    pub(crate) batch: u64,
    /// In `elements` and `layouts`, index 0 is the input and index 1 is the output.
    pub(crate) elements: [Element; 2],
    pub(crate) layouts: Option<[Layout; 2]>,
}

#[derive(Default, Clone, Copy)]
pub(crate) struct Plan {
    /// None until the plan is made.
    pub(crate) transform: Option<Transform>,
    pub(crate) stream: u64,
}

impl Layout {
    fn index(&self, signal: u64, [z, y, x]: Shape) -> u64 {
        let row = z.saturating_mul(self.embedding[1]).saturating_add(y);
        let inside = row.saturating_mul(self.embedding[2]).saturating_add(x);
        signal.saturating_mul(self.distance).saturating_add(inside.saturating_mul(self.stride))
    }

    fn runs(self, signal: u64, [depth, height, width]: Shape) -> impl Iterator<Item = Range<u64>> {
        let rows = (0..depth).flat_map(move |z| (0..height).map(move |y| [z, y, 0]));
        rows.flat_map(move |row| runs(self.index(signal, row), width, self.stride))
    }
}

/// rustfft's planner would choose faster ways for some lengths, but takes long to compile.
fn algorithm(length: usize, direction: FftDirection) -> Arc<dyn Fft<f64>> {
    match length.is_power_of_two() {
        true => Arc::new(Radix4::new(length, direction)),
        false => Arc::new(BluesteinsAlgorithm::new(
            length,
            algorithm((2 * length).next_power_of_two(), direction),
        )),
    }
}

fn transform_along(signal: &mut Array3<Value>, axis: usize, fft: &dyn Fft<f64>) {
    if fft.len() > 1 {
        let mut line = Vec::new();
        let mut scratch = vec![Value::ZERO; fft.get_inplace_scratch_len()];
        for mut lane in signal.lanes_mut(Axis(axis)) {
            line.extend(lane.iter());
            fft.process_with_scratch(&mut line, &mut scratch);
            lane.iter_mut().zip(line.drain(..)).for_each(|(to, value)| *to = value);
        }
    }
}

impl Transform {
    /// The shape of one signal as it is stored in the input (`side` 0) or the output (`side` 1). Only
    /// half the spectrum of a real signal is stored.
    fn held(&self, side: usize) -> Shape {
        let ([z, y, x], is_half) = (self.shape, !self.elements[1 - side].is_complex);
        [z, y, if is_half { x / 2 + 1 } else { x }]
    }

    fn layout(&self, side: usize, is_in_place: bool) -> Layout {
        let mut embedding = self.held(side);
        if is_in_place && !self.elements[side].is_complex {
            embedding[2] = 2 * self.held(1 - side)[2];
        }
        let distance = embedding.into_iter().fold(1, u64::saturating_mul);
        self.layouts.map_or(Layout { embedding, stride: 1, distance }, |layouts| layouts[side])
    }

    /// Runs the transform. Like cuFFT, it does not scale the result.
    pub(crate) fn execute(
        &self,
        routine: &mut Routine<'_>,
        starts: [u64; 2],
        is_forward: bool,
    ) -> Result {
        let [input, output] = [0, 1].map(|side| {
            let operand = Operand {
                name: ["idata", "odata"][side],
                start: starts[side],
                element: self.elements[side],
            };
            (operand, self.layout(side, starts[0] == starts[1]), self.held(side))
        });
        for (operand, layout, held) in [input, output] {
            routine.reach(
                operand,
                layout.index(self.batch - 1, held.map(|size| size - 1)).saturating_add(1),
            )?;
        }
        let direction = if is_forward { FftDirection::Forward } else { FftDirection::Inverse };
        let (ffts, length) =
            (self.shape.map(|size| algorithm(size as usize, direction)), self.shape[2] as usize);
        // All signals are loaded first, because in place one signal's output may overwrite the input of
        // later ones.
        let load = |signal: u64| {
            let mut values = Vec::new();
            input.1.runs(signal, input.2).for_each(|run| routine.load(input.0, run, &mut values));
            Array3::from_shape_vec(input.2.map(|size| size as usize), values).unwrap_or_default()
        };
        for (mut signal, index) in Vec::from_iter((0..self.batch).map(load)).into_iter().zip(0..) {
            (0..2).for_each(|axis| transform_along(&mut signal, axis, &*ffts[axis]));
            if !output.0.element.is_complex {
                let (depth, height, half) = signal.dim();
                signal =
                    Array3::from_shape_fn([depth, height, length], |(z, y, x)| match x < half {
                        true => signal[[z, y, x]],
                        false => signal[[z, y, length - x]].conj(),
                    });
            }
            transform_along(&mut signal, 2, &*ffts[2]);
            let mut values = signal.slice(s![.., .., ..output.2[2] as usize]).into_iter().copied();
            output
                .1
                .runs(index, output.2)
                .for_each(|run| routine.store(output.0, run, &mut values));
        }
        Ok(())
    }
}
