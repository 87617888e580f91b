//! Arithmetic on the header's `vec3<T>`, for the host and for the kernels.

use std::ops::{Add, Mul, Sub};

use crate::bindings::vec3;

impl<T: Copy> vec3<T> {
    /// The vector of these components.
    pub fn new(x: T, y: T, z: T) -> Self {
        Self { x, y, z }
    }

    /// The squared length.
    pub fn norm2(self) -> T
    where
        T: Add<Output = T> + Mul<Output = T>,
    {
        self.x * self.x + self.y * self.y + self.z * self.z
    }

    pub(crate) fn map<U: Copy>(self, change: impl Fn(T) -> U) -> vec3<U> {
        vec3::new(change(self.x), change(self.y), change(self.z))
    }

    pub(crate) fn zip(self, other: Self, combine: impl Fn(T, T) -> T) -> Self {
        Self::new(combine(self.x, other.x), combine(self.y, other.y), combine(self.z, other.z))
    }
}

impl<T: Copy + Add<Output = T>> Add for vec3<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, T::add)
    }
}

impl<T: Copy + Sub<Output = T>> Sub for vec3<T> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, T::sub)
    }
}

impl<T: Copy + Mul<Output = T>> Mul<T> for vec3<T> {
    type Output = Self;

    fn mul(self, factor: T) -> Self {
        self.map(|component| component * factor)
    }
}
