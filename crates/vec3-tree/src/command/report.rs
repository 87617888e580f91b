//! What the command prints of a system, and the check of its forces against a direct sum.

use std::fmt;
use std::io::{self, Write};

use cuport_sample::{result, weighted_sum};
use rayon::prelude::*;
use vec3_tree::{Body, Field, Real, Vec3};

const MOST_CHECKED: usize = 256;

pub(crate) struct Totals {
    bodies: usize,
    mass: f64,
    kinetic: f64,
    potential: f64,
}

impl Totals {
    pub(crate) fn of<T: Real>(bodies: &[Body<T>], fields: &[Field<T>]) -> Self {
        let mut totals = Self { bodies: bodies.len(), mass: 0.0, kinetic: 0.0, potential: 0.0 };
        for (body, field) in bodies.iter().zip(fields) {
            let mass: f64 = body.mass.into();
            totals.mass += mass;
            totals.kinetic += 0.5 * mass * body.velocity.cast::<f64>().norm2();
            totals.potential += 0.5 * mass * field.potential.into();
        }
        totals
    }

    /// The change in total energy since `before`, relative to the energy then. If that energy was
    /// zero, the change is absolute.
    pub(crate) fn drift_from(&self, before: &Self) -> f64 {
        let (now, then) = (self.kinetic + self.potential, before.kinetic + before.potential);
        (now - then) / if then == 0.0 { 1.0 } else { then.abs() }
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "bodies {}", self.bodies)?;
        [("mass", self.mass), ("kinetic", self.kinetic), ("potential", self.potential)]
            .iter()
            .try_for_each(|&(name, value)| match value.abs() {
                // Very small and very large values get an exponent, since fixed decimals would not
                // show them well.
                0.0 | 1e-6..1e15 => writeln!(f, "{name} {value:.14}"),
                _ => writeln!(f, "{name} {value:.14e}"),
            })
    }
}

pub(crate) fn summary<T: Real>(
    bodies: &[Body<T>],
    fields: &[Field<T>],
    out: &mut dyn Write,
) -> io::Result<()> {
    // The legacy program downloads each of these quantities as an array of its own.
    result("positions", &Vec::from_iter(bodies.iter().map(|body| body.position)));
    result("velocities", &Vec::from_iter(bodies.iter().map(|body| body.velocity)));
    result("accelerations", &Vec::from_iter(fields.iter().map(|field| field.acceleration)));
    result("potentials", &Vec::from_iter(fields.iter().map(|field| field.potential)));
    sums("positions", bodies.iter().map(|body| body.position.cast()), out)?;
    sums("velocities", bodies.iter().map(|body| body.velocity.cast()), out)?;
    sums("accelerations", fields.iter().map(|field| field.acceleration.cast()), out)
}

fn sums(
    name: &str,
    vectors: impl Iterator<Item = Vec3<f64>> + Clone,
    out: &mut dyn Write,
) -> io::Result<()> {
    let [x, y, z] = [0, 1, 2].map(|k| weighted_sum(vectors.clone().map(|v| [v.x, v.y, v.z][k])));
    writeln!(out, "{name} {x:.14} {y:.14} {z:.14}")
}

/// Checks a sample of the forces against a direct sum, and prints how many have an error above
/// `bound`. Returns true if none has.
pub(crate) fn check<T: Real>(
    bodies: &[Body<T>],
    fields: &[Field<T>],
    eps: f64,
    bound: f64,
    out: &mut dyn Write,
) -> io::Result<bool> {
    let checked = bodies.len().min(MOST_CHECKED);
    let errors: Vec<f64> = (0..checked)
        .into_par_iter()
        .map(|k| k * bodies.len() / checked)
        .map(|i| force_error(bodies, bodies[i].position.cast(), fields[i].acceleration.cast(), eps))
        .collect();
    let beyond = checked - errors.iter().filter(|&&error| error <= bound).count();
    eprintln!("worst force error: {:e}", errors.into_iter().fold(0.0, f64::max));
    writeln!(out, "forces beyond the bound from a direct sum: {beyond} of {checked}")?;
    Ok(beyond == 0)
}

/// The distance of `found` from a direct sum in f64, relative to the sum of the pulls' sizes. (The
/// net force would do badly as a scale: in the middle of a cluster it is near zero.)
fn force_error<T: Real>(bodies: &[Body<T>], at: Vec3<f64>, found: Vec3<f64>, eps: f64) -> f64 {
    let (mut direct, mut scale) = (Vec3::zero(), 0.0);
    for body in bodies {
        let towards = body.position.cast() - at;
        let r2 = towards.norm2() + eps * eps;
        if r2 > 0.0 {
            let pull = towards * (body.mass.into() / (r2 * r2.sqrt()));
            direct = direct + pull;
            scale += pull.norm2().sqrt();
        }
    }
    let error = (found - direct).norm2().sqrt();
    if error == 0.0 { 0.0 } else { error / scale }
}
