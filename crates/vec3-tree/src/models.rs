//! Initial conditions, bit for bit those of the legacy program's `models.h`.

use cuport_sample::Random;

use crate::{Body, Real, Vec3};

/// A way to generate initial conditions.
#[derive(Debug, Clone, Copy, clap::ValueEnum)]
#[non_exhaustive]
pub enum Model {
    /// A Plummer sphere of unit mass, cut at 100 scale radii
    Plummer,
    /// A cube of unequal masses, every seventh of them zero
    Cube,
    /// A Plummer sphere with every second body at one point
    Coincident,
    /// A Plummer sphere with every hundredth body a million times further out
    Outliers,
}

impl Model {
    /// The same bodies for the same seed, on every machine.
    pub fn bodies<T: Real>(self, count: u32, seed: u32) -> Vec<Body<T>> {
        let mut random = Random::new(seed);
        let body = |i: u32| {
            let Body { mut mass, mut position, mut velocity } = plummer_body(count, &mut random);
            match self {
                Self::Cube => {
                    mass *= if i % 7 == 6 { 0.0 } else { 2.0 * random.unit() };
                    position = in_cube(&mut random);
                }
                Self::Coincident if i.is_multiple_of(2) => {
                    (position, velocity) = (Vec3::new(0.25, -0.5, 0.125), Vec3::zero());
                }
                Self::Outliers if i % 100 == 1 => position = position * 1e6,
                _ => {}
            }
            Body { mass: T::rounded(mass), position: position.cast(), velocity: velocity.cast() }
        };
        (0..count).map(body).collect()
    }
}

fn in_cube(random: &mut Random) -> Vec3<f64> {
    let mut component = || 2.0 * random.unit() - 1.0;
    Vec3::new(component(), component(), component())
}

fn direction(random: &mut Random) -> Vec3<f64> {
    loop {
        let v = in_cube(random);
        if v.norm2() <= 1.0 && v.norm2() > 1e-4 {
            return v * (1.0 / v.norm2().sqrt());
        }
    }
}

fn plummer_body(count: u32, random: &mut Random) -> Body<f64> {
    const SCALE: f64 = 0.589;
    let r = loop {
        // The greatest of three uniform numbers has the same distribution as the cube root of one
        // such number.
        let s = random.unit().max(random.unit()).max(random.unit());
        let r = s / (1.0 - s * s).sqrt();
        if r <= 100.0 {
            break r;
        }
    };
    let q = loop {
        let q = random.unit();
        let u = 1.0 - q * q;
        if 0.1 * random.unit() < q * q * u * u * u * u.sqrt() {
            break q;
        }
    };
    Body {
        mass: 1.0 / f64::from(count),
        position: direction(random) * (SCALE * r),
        velocity: direction(random) * (q * (2.0 / (SCALE * (1.0 + r * r).sqrt())).sqrt()),
    }
}
