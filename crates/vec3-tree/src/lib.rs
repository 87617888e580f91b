//! A Barnes-Hut n-body solver, with G = 1 and Plummer softening.
//!
//! ```
//! use vec3_tree::{Body, Port, Settings, Vec3};
//!
//! let at = |x| Body { mass: 1.0, position: Vec3::new(x, 0.0, 0.0), velocity: Vec3::zero() };
//! let mut bodies = [at(0.0), at(2.0)];
//! let fields = Port::new(None)?.run(&mut bodies, Settings { theta: 0.5, eps: 0.0, dt: 0.01 }, 0)?;
//! assert_eq!((fields[0].acceleration.x, fields[0].potential), (0.25, -0.5));
//! # Ok::<(), vec3_tree::Error>(())
//! ```

mod cpu;
mod gpu;
mod tree;
mod vector;

/// The structs as the legacy header declares them, which is how kernels see them.
#[allow(missing_docs, non_camel_case_types)]
pub mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

pub use bindings::vec3 as Vec3;
pub use cuport_device::{Error, Gpu};
pub use vector::Real;

use crate::bindings::Params;
use crate::tree::Tree;

/// A point mass.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Body<T> {
    /// Zero or more.
    pub mass: T,
    /// Where it is.
    pub position: Vec3<T>,
    /// How it moves.
    pub velocity: Vec3<T>,
}

/// The gravity of all other bodies at one body.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Field<T> {
    /// The force per unit of mass.
    pub acceleration: Vec3<T>,
    /// The potential energy per unit of mass.
    pub potential: T,
}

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
pub struct Port(Option<gpu::Kernels>);

impl Port {
    /// Runs on `gpu`, or in pure Rust if there is none.
    pub fn new(gpu: Option<&Gpu>) -> Result<Self, Error> {
        Ok(Self(gpu.map(gpu::Kernels::load).transpose()?))
    }

    /// Takes `steps` leapfrog steps, and returns the field at each body's last position.
    pub fn run<T: Real>(
        &self,
        bodies: &mut [Body<T>],
        settings: Settings,
        steps: u32,
    ) -> Result<Vec<Field<T>>, Error> {
        let Settings { theta, eps, dt } = settings;
        if !((0.0..=1.0).contains(&theta) && eps.is_finite() && dt.is_finite()) {
            return Err(Error::Invalid(format!(
                "{settings:?}: theta must be from 0 to 1, and eps and dt finite"
            )));
        }
        if bodies.len() > 1 << 26 {
            return Err(Error::Invalid(format!("{} bodies; the limit is 2^26", bodies.len())));
        }
        let [theta, eps2, dt, half] = [theta, eps * eps, dt, dt / 2.0].map(T::rounded);
        let params = Params { theta, eps2, dt, n: bodies.len() as i32 };
        let mut fields = self.fields(bodies, params)?;
        for _ in 0..steps {
            for (body, field) in bodies.iter_mut().zip(&fields) {
                body.velocity = body.velocity + field.acceleration * half;
                body.position = body.position + body.velocity * dt;
            }
            fields = self.fields(bodies, params)?;
            for (body, field) in bodies.iter_mut().zip(&fields) {
                body.velocity = body.velocity + field.acceleration * half;
            }
        }
        Ok(fields)
    }

    fn fields<T: Real>(
        &self,
        bodies: &[Body<T>],
        params: Params<T>,
    ) -> Result<Vec<Field<T>>, Error> {
        let sound = |b: &Body<T>| b.mass >= T::zero() && (b.mass + b.position.norm2()).is_finite();
        if let Some(index) = bodies.iter().position(|body| !sound(body)) {
            return Err(Error::Invalid(format!(
                "body {index} needs a finite position and a finite mass of zero or more"
            )));
        }
        if bodies.is_empty() {
            return Ok(Vec::new());
        }
        let tree = Tree::build(bodies);
        let sorted = match &self.0 {
            Some(kernels) => kernels.fields(&tree, params)?,
            None => cpu::fields(&tree, params),
        };
        let mut fields = sorted.clone();
        tree.order.iter().zip(sorted).for_each(|(&body, field)| fields[body] = field);
        Ok(fields)
    }

    /// The sizes, alignments and offsets of the header's structs in a kernel, if this is a GPU.
    #[doc(hidden)]
    pub fn kernel_layouts(&self) -> Result<Option<Vec<u32>>, Error> {
        self.0.as_ref().map(gpu::Kernels::layouts).transpose()
    }
}
