//! cuRAND's default generator. Its values come from 4,096 subsequences in turn.

use std::f64::consts::TAU;

use super::xorwow::Xorwow;

const SUBSEQUENCES: u64 = 4096;

#[derive(Clone, Copy)]
pub(crate) enum Distribution {
    Bits,
    Uniform,
    /// The mean, the standard deviation, and whether the distribution is log-normal.
    Normal(f64, f64, bool),
}

#[derive(Default)]
pub(crate) struct Generator {
    /// Whether it fills host memory.
    pub(crate) is_on_host: bool,
    pub(crate) stream: u64,
    seed: u64,
    /// The number of turns that have been taken or skipped. In each turn the next subsequence gives one
    /// value, or one pair of normal values.
    offset: u64,
    /// The state of each subsequence, computed at first use.
    states: Vec<Xorwow>,
}

/// A uniform value above 0 and at most 1.
fn uniform(state: &mut Xorwow, is_double: bool) -> f64 {
    let bits = state.draw();
    if is_double {
        let wide = u64::from(bits) ^ u64::from(state.draw()) << 21;
        (wide as f64).mul_add(0.5_f64.powi(53), 0.5_f64.powi(54))
    } else {
        (bits as f32).mul_add(0.5_f32.powi(32), 0.5_f32.powi(33)).into()
    }
}

impl Generator {
    pub(crate) fn new(is_on_host: bool) -> Self {
        Self { is_on_host, ..Self::default() }
    }

    /// As in cuRAND, a new seed keeps the offset that has been reached.
    pub(crate) fn restart(&mut self, seed: Option<u64>, offset: Option<u64>) {
        (self.seed, self.offset) = (seed.unwrap_or(self.seed), offset.unwrap_or(self.offset));
        self.states.clear();
    }

    fn turn(&mut self) -> &mut Xorwow {
        let (rounds, next) = (self.offset / SUBSEQUENCES, (self.offset % SUBSEQUENCES) as usize);
        if self.states.is_empty() {
            let all = std::iter::successors(Some(Xorwow::new(self.seed, rounds)), |it| {
                Some(it.neighbour())
            });
            self.states.extend(all.take(SUBSEQUENCES as usize));
            self.states[..next].iter_mut().for_each(|state| _ = state.draw());
        }
        self.offset = self.offset.wrapping_add(1);
        &mut self.states[next]
    }

    /// Normal values come in pairs, by the method of Box and Muller.
    pub(crate) fn fill(&mut self, bytes: &mut [u8], distribution: Distribution, is_double: bool) {
        let element =
            super::Element::new(is_double, matches!(distribution, Distribution::Normal(..)));
        for bytes in bytes.chunks_mut(element.size() as usize) {
            let state = self.turn();
            match distribution {
                Distribution::Bits => bytes.copy_from_slice(&state.draw().to_ne_bytes()),
                Distribution::Uniform => element.encode(uniform(state, is_double).into(), bytes),
                Distribution::Normal(mean, deviation, is_logarithm) => {
                    let radius = deviation * (-2.0 * uniform(state, is_double).ln()).sqrt();
                    let (sine, cosine) = (TAU * uniform(state, is_double)).sin_cos();
                    let [first, second] = [sine, cosine].map(|part| mean + radius * part);
                    let pair =
                        if is_logarithm { [first.exp(), second.exp()] } else { [first, second] };
                    element.encode(super::Value::new(pair[0], pair[1]), bytes);
                }
            }
        }
    }
}
