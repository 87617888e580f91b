//! `reduce` and `reduce_by_key` without Thrust.
//!
//! ```
//! use thrust_reduce::{Operation, Port};
//!
//! let runs = Port::new(None).reduce_by_key(&[7, 7, -1, 7], &[1, 2, 3, 4], Operation::Sum)?;
//! assert_eq!((runs.keys, runs.values), (vec![7, -1, 7], vec![3, 3, 4]));
//! # Ok::<(), thrust_reduce::Error>(())
//! ```
//!
//! [`Port`] takes host slices, and [`Reducer`] arrays that are on the device already. A run is a
//! stretch of equal, adjacent keys. On one back end, a float result is the same every time.
#![forbid(unsafe_code)]

mod cpu;
mod gpu;
mod kernels;
mod numbers;

#[allow(missing_docs, unreachable_pub, non_upper_case_globals, non_camel_case_types, dead_code)]
mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

#[doc(hidden)]
pub use bindings::Run;
pub use cuport_device::{Error, Gpu};
use cuport_sample::LayoutFacts;
pub use gpu::Reducer;
pub use numbers::{Key, Operation, Value};

/// The key and the combined value of each run.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub struct Runs<K, V> {
    pub keys: Vec<K>,
    pub values: Vec<V>,
}

/// The port, on a GPU or on the CPU.
#[derive(Debug)]
pub struct Port(Option<Gpu>);

impl Port {
    /// Runs on `gpu`, or in pure Rust if there is none.
    pub fn new(gpu: Option<&Gpu>) -> Self {
        Self(gpu.cloned())
    }

    /// Combines all `values`. Returns `None` if there are none.
    pub fn reduce<V: Value>(&self, values: &[V], operation: Operation) -> Result<Option<V>, Error> {
        match &self.0 {
            Some(gpu) => Reducer::new(gpu)?.reduce(&gpu.upload_slice(values)?, operation),
            None => Ok(cpu::reduce(values, operation)),
        }
    }

    /// Combines the values of each run.
    pub fn reduce_by_key<K: Key, V: Value>(
        &self,
        keys: &[K],
        values: &[V],
        operation: Operation,
    ) -> Result<Runs<K, V>, Error> {
        check_lengths(keys.len(), values.len())?;
        let Some(gpu) = &self.0 else {
            let ends = cpu::find_ends(keys);
            let mut runs =
                Runs { keys: vec![K::default(); ends.runs], values: vec![V::default(); ends.runs] };
            cpu::write_runs(keys, values, operation, &ends, &mut runs.keys, &mut runs.values);
            return Ok(runs);
        };
        let (mut run_keys, mut run_values) = (gpu.zeros(keys.len())?, gpu.zeros(keys.len())?);
        let (keys, values) = (gpu.upload_slice(keys)?, gpu.upload_slice(values)?);
        let mut reducer = Reducer::new(gpu)?;
        let count =
            reducer.reduce_by_key(&keys, &values, operation, &mut run_keys, &mut run_values)?;
        Ok(Runs {
            keys: run_keys.download_first(count)?,
            values: run_values.download_first(count)?,
        })
    }

    /// As [`reduce_by_key`](Self::reduce_by_key), into the caller's memory. Returns the number of
    /// runs; it is an error if they do not fit.
    pub fn reduce_by_key_into<K: Key, V: Value>(
        &self,
        keys: &[K],
        values: &[V],
        operation: Operation,
        run_keys: &mut [K],
        run_values: &mut [V],
    ) -> Result<usize, Error> {
        check_lengths(keys.len(), values.len())?;
        let room = run_keys.len().min(run_values.len());
        if self.0.is_some() {
            let runs = self.reduce_by_key(keys, values, operation)?;
            let count = check_room(runs.keys.len(), room)?;
            run_keys[..count].copy_from_slice(&runs.keys);
            run_values[..count].copy_from_slice(&runs.values);
            return Ok(count);
        }
        if rayon::current_num_threads() == 1 && room >= keys.len() {
            return Ok(cpu::reduce_in_order(keys, values, operation, run_keys, run_values));
        }
        let ends = cpu::find_ends(keys);
        check_room(ends.runs, room)
            .inspect(|_| cpu::write_runs(keys, values, operation, &ends, run_keys, run_values))
    }

    /// The sizes, alignments and offsets of the header's structs, as a kernel sees them.
    #[doc(hidden)]
    pub fn kernel_layouts(&self) -> Result<Option<Vec<u32>>, Error> {
        LayoutFacts::measure_in_rust(&self.0.clone().unwrap_or_else(Gpu::cpu), kernels::layouts)
            .map(Some)
    }
}

fn check_lengths(keys: usize, values: usize) -> Result<(), Error> {
    (keys == values)
        .then_some(())
        .ok_or_else(|| Error::Invalid(format!("{keys} keys but {values} values; give one each")))
}

fn check_room(runs: usize, room: usize) -> Result<usize, Error> {
    (runs <= room).then_some(runs).ok_or_else(|| {
        Error::Invalid(format!(
            "there are {runs} runs, but room for {room}; make the outputs longer"
        ))
    })
}
