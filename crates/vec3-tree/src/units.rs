//! The units in which a back end sees lengths and masses.
//!
//! The force calculation uses up to the fourth power of a distance, so a galaxy in metres would
//! leave the range of `f32`. Both units are powers of two, so converting to them rounds nothing.

use std::collections::HashMap;

use crate::{Body, Error, Field, Real, Vec3};

/// For `f32`, a system's size and mass are not rescaled if they lie between two to these powers.
/// The range is widened for `f64`.
const COMFORTABLE: [f64; 2] = [-10.0, 30.0];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Units {
    pub(crate) length: f64,
    mass: f64,
}

/// The largest absolute value among the coordinates of `position`.
fn reach<T: Real>(position: Vec3<T>) -> f64 {
    position.x.abs().max(position.y.abs()).max(position.z.abs()).into()
}

/// The error for something, described by `what`, that does not fit the precision `T`.
fn beyond<T>(what: &str) -> Error {
    let mend = if size_of::<T>() == 4 { "use double precision" } else { "choose other units" };
    Error::Invalid(format!("{what} for this precision; {mend}"))
}

impl Units {
    pub(crate) fn suiting<T: Real>(bodies: &[Body<T>], eps: f64) -> Result<Self, Error> {
        let widening = (T::max_value().into().log2() / 128.0).round();
        let [low, high] = COMFORTABLE.map(|exponent| exponent * widening);
        let unit = |amount: f64| {
            let exponent = if amount > 0.0 { amount.min(f64::MAX).log2().round() } else { 0.0 };
            (exponent - exponent.clamp(low, high)).exp2()
        };
        let size = bodies.iter().map(|body| reach(body.position)).fold(eps.abs(), f64::max);
        let mass = bodies.iter().map(|body| body.mass.into()).sum();
        let units = Self { length: unit(size), mass: unit(mass) };
        match units.merged_pair(bodies, eps) {
            Some([first, second]) => Err(beyond::<T>(&format!(
                "bodies {first} and {second} are too close together, beside the size of the system,"
            ))),
            None => Ok(units),
        }
    }

    /// Finds two bodies whose softened distance is above zero, but so small that its square
    /// underflows in `T`. A back end would treat them as coincident, and leave out their pull.
    /// Returns their numbers, counted from 1.
    fn merged_pair<T: Real>(self, bodies: &[Body<T>], eps: f64) -> Option<[usize; 2]> {
        let least = T::min_positive_value().into().sqrt() * self.length;
        // Two different coordinates can be as near as `least` only if they are close to zero, where
        // floats are densest.
        let is_fine = |x: T| x != T::zero() && x.abs().into() * T::epsilon().into() < 2.0 * least;
        let has_fine = |body: &Body<T>| {
            is_fine(body.position.x) || is_fine(body.position.y) || is_fine(body.position.z)
        };
        if eps.abs() >= least || (eps == 0.0 && !bodies.iter().any(has_fine)) {
            return None;
        }
        // Two bodies that are that near share a cell in at least one of four grids, which are
        // shifted against each other along the diagonal.
        (0..4).find_map(|shift: u8| {
            let mut firsts = HashMap::<[u64; 3], usize>::new();
            bodies.iter().enumerate().find_map(|(index, body)| {
                let Vec3 { x, y, z } = body.position;
                let cell = |x: T| ((x.into() / least + f64::from(shift)) / 4.0).floor().to_bits();
                let first = *firsts.entry([x, y, z].map(cell)).or_insert(index);
                let is_apart = eps != 0.0 || bodies[first].position != body.position;
                (first != index && is_apart).then_some([first + 1, index + 1])
            })
        })
    }

    /// Converts an acceleration from these units to the user's. It also serves to scale a factor
    /// that will multiply an acceleration, such as the time of a kick.
    pub(crate) fn acceleration(self, value: f64) -> f64 {
        value * (self.mass / self.length) / self.length
    }

    /// Converts a body's mass and position to these units. Its velocity stays in the user's units.
    pub(crate) fn enter<T: Real>(self, body: &Body<T>) -> Body<T> {
        Body {
            mass: T::rounded(body.mass.into() / self.mass),
            position: body.position.map(|x| T::rounded(x.into() / self.length)),
            ..*body
        }
    }

    pub(crate) fn leave<T: Real>(self, body: &mut Body<T>) -> Result<(), Error> {
        // The square of the distance across the system has to be finite.
        let has_escaped = reach(body.position) > T::max_value().into().sqrt() / 4.0;
        body.mass = T::rounded(body.mass.into() * self.mass);
        body.position = body.position.map(|x| T::rounded(x.into() * self.length));
        match has_escaped || !body.position.is_finite() {
            true => Err(beyond::<T>("a body has flown too far")),
            false => Ok(()),
        }
    }

    pub(crate) fn leave_field<T: Real>(self, field: &mut Field<T>) -> Result<(), Error> {
        let potential = T::rounded(field.potential.into() * (self.mass / self.length));
        if field.potential.is_normal() && potential.abs() < T::min_positive_value() {
            return Err(beyond::<T>("the potential is too small"));
        }
        field.potential = potential;
        field.acceleration = field.acceleration.map(|x| T::rounded(self.acceleration(x.into())));
        Ok(())
    }
}
