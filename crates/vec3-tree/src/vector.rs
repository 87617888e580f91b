//! Arithmetic on the header's `vec3<T>`.

use std::fmt::Debug;
use std::ops::{Add, Mul, Sub};
use std::str::FromStr;

use cuport_device::Flat;
use num_traits::Float;

use crate::Vec3;

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// `f32` or `f64`.
pub trait Real: Float + Into<f64> + Flat + FromStr + Debug + sealed::Sealed {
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
    /// The vector of these components.
    pub fn new(x: T, y: T, z: T) -> Self {
        Self { x, y, z }
    }

    /// The origin.
    pub fn zero() -> Self {
        Self::new(T::zero(), T::zero(), T::zero())
    }

    /// The squared length.
    pub fn norm2(self) -> T {
        self.x * self.x + self.y * self.y + self.z * self.z
    }

    pub(crate) fn is_finite(self) -> bool {
        self.x.is_finite() && self.y.is_finite() && self.z.is_finite()
    }

    pub(crate) fn zip(self, other: Self, combine: impl Fn(T, T) -> T) -> Self {
        Self::new(combine(self.x, other.x), combine(self.y, other.y), combine(self.z, other.z))
    }

    /// The same vector in another precision.
    pub fn cast<U: Real>(self) -> Vec3<U> {
        Vec3::new(U::rounded(self.x.into()), U::rounded(self.y.into()), U::rounded(self.z.into()))
    }
}

impl<T: Real> Add for Vec3<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl<T: Real> Sub for Vec3<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl<T: Real> Mul<T> for Vec3<T> {
    type Output = Self;

    fn mul(self, factor: T) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}
