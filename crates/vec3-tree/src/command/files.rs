//! Reads and writes bodies: as tipsy, or as columns of mass, position and velocity.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use cuport_sample::{read_columns, read_input};
use vec3_tree::{Body, Real, Vec3};

use crate::tipsy::{self, Order};

const COLUMNS: [&str; 7] = ["mass", "x", "y", "z", "vx", "vy", "vz"];

/// The numbers of one body, as the file has them.
pub(crate) type Row = [f64; 7];

pub(crate) fn numbers<T: Real>(&Body { mass, position: p, velocity: v }: &Body<T>) -> [T; 7] {
    [mass, p.x, p.y, p.z, v.x, v.y, v.z]
}

/// The bodies that have been read so far.
pub(crate) struct Rows<T> {
    bodies: Vec<Body<T>>,
    /// The largest absolute value in each column, before rounding to `T`.
    largest: Row,
}

impl<T: Real> Rows<T> {
    pub(crate) fn push(&mut self, row: Row) -> anyhow::Result<()> {
        for ((name, value), largest) in COLUMNS.iter().zip(row).zip(&mut self.largest) {
            ensure!(value.is_finite(), "its {name} is {value}, not a finite number");
            ensure!(
                T::rounded(value).is_finite(),
                "its {name} of {value:e} is too large for a float; use --precision double"
            );
            *largest = largest.max(value.abs());
        }
        ensure!(row[0] >= 0.0, "its mass is negative");
        let [mass, x, y, z, vx, vy, vz] = row.map(T::rounded);
        self.bodies.push(Body {
            mass,
            position: Vec3::new(x, y, z),
            velocity: Vec3::new(vx, vy, vz),
        });
        Ok(())
    }

    /// Returns the bodies. A tiny number may round to zero beside larger ones, but it is an error
    /// if all masses, all positions or all velocities are too small for `T`.
    fn finish(self) -> anyhow::Result<Vec<Body<T>>> {
        for (kind, columns) in [("masses", 0..1), ("positions", 1..4), ("velocities", 4..7)] {
            let largest = self.largest[columns].iter().copied().fold(0.0, f64::max);
            ensure!(
                largest == 0.0 || largest >= T::min_positive_value().into(),
                "the {kind}, of at most {largest:e}, are too small; use --precision double, or other units"
            );
        }
        Ok(self.bodies)
    }
}

/// Reads the bodies, and the simulation time of the file. A column file has the time 0.
pub(crate) fn read<T: Real>(path: &Path) -> anyhow::Result<(Vec<Body<T>>, f64)> {
    let bytes = read_input(path)?;
    let parse = || {
        let mut rows = Rows { bodies: Vec::new(), largest: [0.0; 7] };
        let time = match Order::of(&bytes) {
            Some(order) => tipsy::read(&bytes, order, &mut rows)?,
            None if is_tipsy(path) => bail!("this has no whole tipsy header of three dimensions"),
            None => columns(&bytes, &mut rows).map(|()| 0.0)?,
        };
        Ok((rows.finish()?, time))
    };
    parse().with_context(|| path.display().to_string())
}

fn columns<T: Real>(bytes: &[u8], rows: &mut Rows<T>) -> anyhow::Result<()> {
    read_columns(bytes, COLUMNS, |cells| {
        let mut row: Row = [0.0; 7];
        for (number, cell) in row.iter_mut().zip(cells) {
            // Parse straight to `T`. Going through a double rounds twice, and could miss the float
            // that the text was written from.
            let exact = cell.parse::<T>().ok().filter(|exact| exact.is_normal());
            *number = exact.map_or_else(|| cell.parse(), |exact| Ok(exact.into()))?;
        }
        rows.push(row)
    })?;
    ensure!(
        !rows.bodies.is_empty(),
        "there are no bodies; expected the columns {}",
        COLUMNS.join(", ")
    );
    Ok(())
}

pub(crate) fn is_tipsy(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("tipsy"))
}

/// Writes the bodies as tipsy or as columns, by the ending of `path`. Columns get the fewest digits
/// that read back exactly.
pub(crate) fn write<T: Real>(
    path: &Path,
    bodies: &[Body<T>],
    time: f64,
    eps: f64,
) -> anyhow::Result<()> {
    let bytes = if is_tipsy(path) {
        tipsy::encode(bodies, time, eps)
    } else {
        let mut text = COLUMNS.join(",") + "\n";
        for [mass, x, y, z, vx, vy, vz] in bodies.iter().map(numbers) {
            writeln!(text, "{mass:?},{x:?},{y:?},{z:?},{vx:?},{vy:?},{vz:?}")?;
        }
        text.into_bytes()
    };
    Ok(cuport_toolkit::store::write(path, &bytes)?)
}
