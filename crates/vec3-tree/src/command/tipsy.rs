//! The tipsy format: a header, and then records of gas, of dark matter and of stars.

use anyhow::{Context, ensure};
use vec3_tree::{Body, MOST_BODIES, Real};

use crate::files::{Row, Rows, numbers};

/// The size in bytes of a record of gas, of dark matter and of a star. Each record starts with the
/// mass, the position and the velocity.
const RECORDS: [usize; 3] = [48, 36, 44];
const HEADER: usize = 32;

#[derive(Clone, Copy)]
pub(crate) enum Order {
    Little,
    Big,
}

impl Order {
    /// The byte order of a tipsy file, or `None` if `bytes` are not tipsy. The format has no magic
    /// number, so this looks at the header's count of dimensions, which has to be 3.
    pub(crate) fn of(bytes: &[u8]) -> Option<Self> {
        match bytes.get(12..16)? {
            [3, 0, 0, 0] => Some(Self::Little),
            [0, 0, 0, 3] => Some(Self::Big),
            _ => None,
        }
    }

    fn integer(self, bytes: &[u8]) -> u64 {
        let append = |high: u64, &byte: &u8| high << 8 | u64::from(byte);
        match self {
            Self::Little => bytes.iter().rev().fold(0, append),
            Self::Big => bytes.iter().fold(0, append),
        }
    }

    fn float(self, bytes: &[u8]) -> f64 {
        match bytes.len() {
            4 => f32::from_bits(self.integer(bytes) as u32).into(),
            _ => f64::from_bits(self.integer(bytes)),
        }
    }
}

/// Adds the bodies to `rows`, and returns the header's time.
pub(crate) fn read<T: Real>(bytes: &[u8], order: Order, rows: &mut Rows<T>) -> anyhow::Result<f64> {
    ensure!(bytes.len() >= HEADER - 4, "the tipsy header is truncated");
    let [total, gas, dark, stars] =
        [8, 16, 20, 24].map(|at| order.integer(&bytes[at..at + 4]) as usize);
    ensure!(
        total == gas + dark + stars,
        "the header counts {total} bodies, but {gas} of gas, {dark} dark and {stars} stars"
    );
    ensure!(total <= MOST_BODIES, "the header counts {total} bodies; the limit is 2^26");
    let kinds = [gas, dark, stars].into_iter().zip(RECORDS);
    let sizes = kinds.flat_map(|(count, size)| std::iter::repeat_n(size, count));
    let length: usize = sizes.clone().sum();
    // Only the file's length tells whether the header has its padding, and how many of a record's
    // numbers are doubles: none, those of the position, or those of the velocity too.
    let (mut offset, doubles) = [0, 3, 6]
        .into_iter()
        .flat_map(|doubles| [(HEADER, doubles), (HEADER - 4, doubles)])
        .find(|(header, doubles)| header + length + 4 * doubles * total == bytes.len())
        .unwrap_or((HEADER, 0));
    for (number, size) in (1_usize..).zip(sizes.map(|size| size + 4 * doubles)) {
        let record = bytes.get(offset..offset + size).with_context(|| {
            format!("the file is truncated at byte {}, in body {number} of {total}", bytes.len())
        })?;
        offset += size;
        let start = |column: usize| 4 * (column + column.saturating_sub(1).min(doubles));
        let row: Row = std::array::from_fn(|k| order.float(&record[start(k)..start(k + 1)]));
        rows.push(row).with_context(|| format!("body {number}"))?;
    }
    ensure!(
        offset == bytes.len(),
        "{} bytes follow the last body, which fits neither single- nor double-precision tipsy",
        bytes.len().abs_diff(offset)
    );
    Ok(order.float(&bytes[..8]))
}

/// A big-endian file that has every body as dark matter.
pub(crate) fn encode<T: Real>(bodies: &[Body<T>], time: f64, eps: f64) -> Vec<u8> {
    let count = bodies.len() as u32;
    let counts = [count, 3, 0, count, 0, 0].into_iter().flat_map(u32::to_be_bytes);
    let records =
        bodies.iter().flat_map(|body| numbers(body).map(Into::into).into_iter().chain([eps, 0.0]));
    let records = records.flat_map(|number| (number as f32).to_be_bytes());
    time.to_be_bytes().into_iter().chain(counts).chain(records).collect()
}
