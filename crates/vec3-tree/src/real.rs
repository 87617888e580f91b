//! The precisions that the solver works in.

use std::fmt::Debug;
use std::str::FromStr;

use cuport_device::Flat;
use num_traits::Float;

use crate::Vec3;
use crate::gpu::OnGpu;

/// `f32` or `f64`.
pub trait Real: Float + Into<f64> + Flat + FromStr + Debug + OnGpu {
    /// The nearest value to `value`.
    fn rounded(value: f64) -> Self;
}

impl Real for f32 {
    fn rounded(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    fn rounded(value: f64) -> Self {
        value
    }
}

impl<T: Real> Vec3<T> {
    /// The origin.
    pub fn zero() -> Self {
        Self::new(T::zero(), T::zero(), T::zero())
    }

    pub(crate) fn is_finite(self) -> bool {
        self.x.is_finite() && self.y.is_finite() && self.z.is_finite()
    }

    /// The same vector in another precision.
    pub fn cast<U: Real>(self) -> Vec3<U> {
        self.map(|component| U::rounded(component.into()))
    }
}
