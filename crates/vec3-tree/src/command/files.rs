//! Reads and writes bodies: as tipsy, or as columns of mass, position and velocity.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, ensure};
use cuport_sample::{read_columns, read_input};
use vec3_tree::{Body, MOST_BODIES, Real, Vec3};

const COLUMNS: [&str; 7] = ["mass", "x", "y", "z", "vx", "vy", "vz"];
/// The bytes of a tipsy record of gas, of dark matter and of a star. Each starts with the columns.
const RECORDS: [usize; 3] = [48, 36, 44];
const HEADER: usize = 32;

fn body<T>([mass, x, y, z, vx, vy, vz]: [T; 7]) -> Body<T> {
    Body { mass, position: Vec3 { x, y, z }, velocity: Vec3 { x: vx, y: vy, z: vz } }
}

fn numbers<T: Real>(&Body { mass, position: p, velocity: v }: &Body<T>) -> [T; 7] {
    [mass, p.x, p.y, p.z, v.x, v.y, v.z]
}

fn checked<T: Real>(numbers: [T; 7]) -> anyhow::Result<Body<T>> {
    if let Some((name, value)) = COLUMNS.iter().zip(numbers).find(|(_, value)| !value.is_finite()) {
        anyhow::bail!("its {name} is {value:?} at this precision, not a finite number");
    }
    ensure!(numbers[0] >= T::zero(), "its mass is negative");
    Ok(body(numbers))
}

pub(crate) fn read<T: Real>(path: &Path) -> anyhow::Result<Vec<Body<T>>> {
    let bytes = read_input(path)?;
    // Tipsy has no magic number, but it has three dimensions.
    let bodies = match bytes.get(12..16) {
        Some([3, 0, 0, 0]) => tipsy(&bytes, u32::from_le_bytes),
        Some([0, 0, 0, 3]) => tipsy(&bytes, u32::from_be_bytes),
        _ if is_tipsy(path) => {
            Err(anyhow::anyhow!("this has no whole tipsy header of three dimensions"))
        }
        _ => columns(&bytes),
    };
    bodies.with_context(|| path.display().to_string())
}

fn columns<T: Real>(bytes: &[u8]) -> anyhow::Result<Vec<Body<T>>> {
    let mut bodies = Vec::new();
    read_columns(bytes, COLUMNS, |cells| {
        let mut numbers = [T::zero(); 7];
        for (number, cell) in numbers.iter_mut().zip(cells) {
            *number = cell.parse()?;
        }
        checked(numbers).map(|body| bodies.push(body))
    })?;
    ensure!(!bodies.is_empty(), "there are no bodies; expected the columns {}", COLUMNS.join(", "));
    Ok(bodies)
}

fn tipsy<T: Real>(bytes: &[u8], word: fn([u8; 4]) -> u32) -> anyhow::Result<Vec<Body<T>>> {
    let words = bytes.as_chunks::<4>().0;
    let [_, _, total, _, gas, dark, stars] = words
        .first_chunk()
        .context("the tipsy header is truncated")?
        .map(|bytes| word(bytes) as usize);
    ensure!(
        total == gas + dark + stars,
        "the header counts {total} bodies, but {gas} of gas, {dark} dark and {stars} stars"
    );
    ensure!(total <= MOST_BODIES, "the header counts {total} bodies; the limit is 2^26");
    let sizes = [gas, dark, stars]
        .into_iter()
        .zip(RECORDS)
        .flat_map(|(count, size)| std::iter::repeat_n(size, count));
    let length: usize = sizes.clone().sum();
    // Some writers leave out the header's padding.
    let mut offset = if bytes.len() == HEADER - 4 + length { HEADER - 4 } else { HEADER };
    let record = |(index, size): (usize, usize)| {
        let record = words.get(offset / 4..(offset + size) / 4);
        let record = record.with_context(|| {
            format!(
                "the file is truncated at byte {}, in body {} of {total}",
                bytes.len(),
                index + 1
            )
        })?;
        offset += size;
        checked(std::array::from_fn(|k| T::rounded(f32::from_bits(word(record[k])).into())))
            .with_context(|| format!("body {}", index + 1))
    };
    let bodies = sizes.enumerate().map(record).collect::<anyhow::Result<Vec<Body<T>>>>()?;
    ensure!(
        offset == bytes.len(),
        "{} bytes follow the last body; only single-precision tipsy is read",
        bytes.len().abs_diff(offset)
    );
    Ok(bodies)
}

pub(crate) fn is_tipsy(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("tipsy"))
}

/// Tipsy is big-endian and has every body as dark matter. Columns have the fewest digits that read
/// back exactly.
pub(crate) fn write<T: Real>(
    path: &Path,
    bodies: &[Body<T>],
    time: f64,
    eps: f64,
) -> anyhow::Result<()> {
    let bytes = if is_tipsy(path) {
        let count = bodies.len() as u32;
        let header = time
            .to_be_bytes()
            .into_iter()
            .chain([count, 3, 0, count, 0, 0].into_iter().flat_map(u32::to_be_bytes));
        let records = bodies
            .iter()
            .flat_map(|body| numbers(body).map(Into::into).into_iter().chain([eps, 0.0]));
        header.chain(records.flat_map(|number| (number as f32).to_be_bytes())).collect()
    } else {
        let mut text = COLUMNS.join(",") + "\n";
        for [mass, x, y, z, vx, vy, vz] in bodies.iter().map(numbers) {
            writeln!(text, "{mass:?},{x:?},{y:?},{z:?},{vx:?},{vy:?},{vz:?}")?;
        }
        text.into_bytes()
    };
    Ok(cuport_toolkit::store::write(path, &bytes)?)
}
