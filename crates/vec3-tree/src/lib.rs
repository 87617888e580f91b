//! A Barnes-Hut n-body solver, with G = 1 and Plummer softening.
//!
//! ```
//! use vec3_tree::{Body, Port, Settings, Vec3};
//!
//! let at = |x| Body { mass: 1.0, position: Vec3::new(x, 0.0, 0.0), velocity: Vec3::zero() };
//! let mut bodies = [at(0.0), at(2.0)];
//! let fields = Port::new(None).run(&mut bodies, Settings { theta: 0.5, eps: 0.0, dt: 0.01 }, 0)?;
//! assert_eq!((fields[0].acceleration.x, fields[0].potential), (0.25, -0.5));
//! # Ok::<(), vec3_tree::Error>(())
//! ```
#![forbid(unsafe_code)]

mod cpu;
mod gpu;
mod kernels;
mod models;
mod real;
mod records;
mod units;
mod vector;

/// The structs that the legacy header declares, and those of the kernels.
#[allow(missing_docs, non_camel_case_types)]
pub mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));

    pub use crate::records::{Body, Field, Moments, Node, Source, Tally};
}

pub use bindings::vec3 as Vec3;
pub use cuport_device::{Error, Gpu};
use cuport_sample::LayoutFacts;

use self::records::Gravity;
use self::units::Units;
// Exported only for the programs in `faults`.
#[doc(hidden)]
pub use kernels::advance;
pub use models::Model;
pub use real::Real;
pub use records::{Body, Field};

/// The most bodies that a [`System`] takes.
pub const MOST_BODIES: usize = 1 << 26;

/// How to integrate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    /// The opening angle, from 0 (a direct sum) to 1.
    pub theta: f64,
    /// The softening length.
    pub eps: f64,
    /// The time step.
    pub dt: f64,
}

/// The port, on a GPU or on the CPU.
#[derive(Debug)]
pub struct Port(Option<Gpu>);

impl Port {
    /// Runs on `gpu`, or in pure Rust if there is none.
    pub fn new(gpu: Option<&Gpu>) -> Self {
        Self(gpu.cloned())
    }

    /// Hands `bodies` to the back end, and computes their fields.
    pub fn load<T: Real>(
        &self,
        bodies: &[Body<T>],
        settings: Settings,
    ) -> Result<System<T>, Error> {
        let Settings { theta, eps, dt } = settings;
        let is_sound = |body: &Body<T>| {
            body.mass >= T::zero()
                && body.mass.is_finite()
                && body.position.is_finite()
                && body.velocity.is_finite()
        };
        if !((0.0..=1.0).contains(&theta) && eps.is_finite() && dt.is_finite()) {
            return Err(Error::Invalid(format!(
                "{settings:?}: theta must be from 0 to 1, and eps and dt finite"
            )));
        } else if bodies.len() > MOST_BODIES {
            return Err(Error::Invalid(format!("{} bodies; the limit is 2^26", bodies.len())));
        } else if let Some(index) = bodies.iter().position(|body| !is_sound(body)) {
            return Err(Error::Invalid(format!(
                "body {} needs a mass of zero or more, and numbers that are finite at this precision",
                index + 1
            )));
        }
        let units = Units::suiting(bodies, eps)?;
        let bodies = Vec::from_iter(bodies.iter().map(|body| units.enter(body)));
        let gravity = Gravity {
            theta: T::rounded(theta),
            eps2: T::rounded((eps / units.length).powi(2)),
            total_mass: T::rounded(bodies.iter().map(|body| body.mass.into()).sum()),
        };
        let place = match self.0.as_ref().filter(|_| !bodies.is_empty()) {
            Some(gpu) => Place::Gpu(Box::new(gpu::Resident::new(gpu, &bodies)?)),
            None => {
                let still = Field { acceleration: Vec3::zero(), potential: T::zero() };
                let fields = vec![still; bodies.len()];
                Place::Cpu(bodies, fields)
            }
        };
        let mut system = System { place, gravity, units, dt };
        system.evaluate().map(|()| system)
    }

    /// Takes `steps` steps, and returns the field at each body's last position.
    pub fn run<T: Real>(
        &self,
        bodies: &mut [Body<T>],
        settings: Settings,
        steps: u32,
    ) -> Result<Vec<Field<T>>, Error> {
        let mut system = self.load(bodies, settings)?;
        (0..steps).try_for_each(|_| system.step())?;
        bodies.copy_from_slice(&system.bodies()?);
        system.fields()
    }

    /// The sizes, alignments and offsets of the header's structs, as a kernel sees them.
    #[doc(hidden)]
    pub fn kernel_layouts(&self) -> Result<Option<Vec<u32>>, Error> {
        LayoutFacts::measure_in_rust(&self.0.clone().unwrap_or_else(Gpu::cpu), kernels::layouts)
            .map(Some)
    }
}

/// Bodies in motion. On a GPU they stay in its memory from step to step.
#[derive(Debug)]
pub struct System<T> {
    place: Place<T>,
    gravity: Gravity<T>,
    /// The units of the numbers in `place` and `gravity`.
    units: Units,
    dt: f64,
}

#[derive(Debug)]
enum Place<T> {
    Cpu(Vec<Body<T>>, Vec<Field<T>>),
    Gpu(Box<gpu::Resident<T>>),
}

impl<T: Real> System<T> {
    /// Takes one leapfrog step: kick, drift, kick.
    pub fn step(&mut self) -> Result<(), Error> {
        self.advance(self.dt)?;
        self.evaluate()?;
        self.advance(0.0)
    }

    fn advance(&mut self, drift: f64) -> Result<(), Error> {
        let kick = T::rounded(self.units.acceleration(self.dt / 2.0));
        let drift = T::rounded(drift / self.units.length);
        match &mut self.place {
            Place::Cpu(bodies, fields) => cpu::advance(bodies, fields, kick, drift),
            Place::Gpu(resident) => T::advance_on_gpu(resident, kick, drift)?,
        }
        Ok(())
    }

    /// Builds the tree and computes the fields, as each step does.
    pub fn evaluate(&mut self) -> Result<(), Error> {
        match &mut self.place {
            Place::Cpu(bodies, fields) => cpu::evaluate(bodies, self.gravity, fields),
            Place::Gpu(resident) => T::evaluate_on_gpu(resident, self.gravity),
        }
    }

    /// The bodies now, in the order in which they were given.
    pub fn bodies(&self) -> Result<Vec<Body<T>>, Error> {
        let mut bodies = match &self.place {
            Place::Cpu(bodies, _) => bodies.clone(),
            Place::Gpu(resident) => resident.bodies.download()?,
        };
        if bodies.iter().all(|body| body.velocity.is_finite()) {
            bodies.iter_mut().try_for_each(|body| self.units.leave(body)).map(|()| bodies)
        } else {
            Err(not_finite())
        }
    }

    /// The field at each body, in the same order as [`bodies`](Self::bodies).
    pub fn fields(&self) -> Result<Vec<Field<T>>, Error> {
        let mut fields = match &self.place {
            Place::Cpu(_, fields) => fields.clone(),
            Place::Gpu(resident) => resident.fields.download()?,
        };
        fields.iter_mut().try_for_each(|field| self.units.leave_field(field))?;
        if fields.iter().all(|field| field.acceleration.is_finite() && field.potential.is_finite())
        {
            Ok(fields)
        } else {
            Err(not_finite())
        }
    }
}

fn not_finite() -> Error {
    Error::Invalid(
        "the forces have overflowed; soften them more, take shorter steps, or use double precision"
            .into(),
    )
}
