//! The back end that launches the kernels. The bodies stay on the device, and the tree is built there.

use cuport_device::{Device, Flat, Grid};
use cuport_kernel::Float;

use crate::kernels::{self, DEEPEST, DIGITS, FORCES_WARPS, SAMPLES, SORT_WARPS, TILE};
use crate::records::{Body, Field, Gravity, Moments, Node, Source, Tally};
use crate::{Error, Gpu};

/// Seals `Real`, and calls the kernels for `f32` and `f64`. `Real` cannot simply extend
/// `cuport_kernel::Float`, which the kernels need, because that trait's methods have the same names
/// as those of `num_traits::Float`.
pub trait OnGpu: Sized {
    #[doc(hidden)]
    fn advance_on_gpu(resident: &mut Resident<Self>, kick: Self, drift: Self) -> Result<(), Error>;
    #[doc(hidden)]
    fn evaluate_on_gpu(resident: &mut Resident<Self>, gravity: Gravity<Self>) -> Result<(), Error>;
}

macro_rules! on_gpu {
    ($($type:ty),*) => {$(
        impl OnGpu for $type {
            fn advance_on_gpu(resident: &mut Resident<Self>, kick: Self, drift: Self) -> Result<(), Error> {
                let Resident { gpu, bodies, fields, .. } = resident;
                kernels::advance(gpu, Grid::covering(bodies.len()), bodies, fields, kick, drift)?;
                gpu.synchronize()
            }

            fn evaluate_on_gpu(resident: &mut Resident<Self>, gravity: Gravity<Self>) -> Result<(), Error> {
                resident.evaluate(gravity)
            }
        }
    )*};
}

on_gpu!(f32, f64);

/// A system of 1 to 2^26 bodies in device memory, with the scratch arrays for its tree. All arrays
/// that are indexed by body have one length, and all that are indexed by node have another.
#[derive(Debug)]
pub struct Resident<T> {
    gpu: Gpu,
    pub(crate) bodies: Device<[Body<T>]>,
    pub(crate) fields: Device<[Field<T>]>,
    cube: Device<[f64]>,
    /// The Morton keys. This and `order` each have a second array, into which a pass of the sort
    /// writes.
    keys: [Device<[u64]>; 2],
    order: [Device<[u32]>; 2],
    digit_counts: Device<[u32]>,
    sources: Device<[Source<T>]>,
    nodes: Device<[Node]>,
    moments: Device<[Moments<T>]>,
    groups: Device<[u32]>,
    tally: Device<[Tally]>,
    /// The number of blocks that have finished a level.
    finished: Device<[u32]>,
    /// The index of each level's first node, and how many levels the last tree had.
    levels: Device<[u32]>,
    depth: usize,
}

/// The host does not wait for each level. It queues as many as the last tree had, and then this many at a time.
const FURTHER_LEVELS: usize = 4;

fn sort_blocks(count: usize) -> usize {
    count.div_ceil(TILE)
}

impl<T: Flat> Resident<T> {
    pub(crate) fn new(gpu: &Gpu, bodies: &[Body<T>]) -> Result<Self, Error> {
        let (count, nodes) = (bodies.len(), bodies.len() / 4 + 2);
        assert!((1..=crate::MOST_BODIES).contains(&count));
        Ok(Self {
            gpu: gpu.queued(),
            bodies: gpu.upload_slice(bodies)?,
            fields: gpu.zeros(count)?,
            cube: gpu.zeros(4)?,
            keys: [gpu.zeros(count)?, gpu.zeros(count)?],
            order: [gpu.zeros(count)?, gpu.zeros(count)?],
            digit_counts: gpu.zeros(DIGITS * (sort_blocks(count) + 1))?,
            sources: gpu.zeros(count)?,
            nodes: gpu.zeros(nodes)?,
            moments: gpu.zeros(nodes)?,
            groups: gpu.zeros(nodes)?,
            tally: gpu.zeros(1)?,
            finished: gpu.zeros(1)?,
            levels: gpu.zeros(DEEPEST as usize + FURTHER_LEVELS + 2)?,
            depth: 0,
        })
    }
}

impl<T: Flat + Float> Resident<T> {
    fn evaluate(&mut self, gravity: Gravity<T>) -> Result<(), Error> {
        self.sort()?;
        let levels = self.split()?;
        let Self { gpu, nodes, moments, sources, groups, order: [order, _], tally, fields, .. } =
            self;
        let count = levels[levels.len() - 1];
        let all = Grid::covering(count as usize);
        kernels::sum_leaves(gpu, all, nodes, count, sources, gravity, moments)?;
        // The deepest level has only leaves.
        for level in levels.windows(2).rev().skip(1) {
            let grid = Grid::covering((level[1] - level[0]) as usize);
            kernels::sum_up(gpu, grid, nodes, level[0], level[1], gravity, moments)?;
        }
        let blocks = (count as usize).div_ceil(4 * FORCES_WARPS).min(2048);
        let grid = Grid::new(blocks, 32 * FORCES_WARPS as u32);
        kernels::forces(gpu, grid, nodes, moments, sources, groups, gravity, order, tally, fields)?;
        gpu.synchronize()
    }

    fn sort(&mut self) -> Result<(), Error> {
        let Self { gpu, bodies, cube, keys, order, digit_counts: counts, tally, .. } = self;
        let ([keys, spare_keys], [order, spare_order]) = (keys, order);
        let (each, blocks) = (Grid::covering(bodies.len()), sort_blocks(bodies.len()));
        let [tiles, digits] =
            [blocks, DIGITS / SORT_WARPS].map(|blocks| Grid::new(blocks, DIGITS as u32));
        tally.write(&[Tally { nodes: 0, groups: 0, next_group: 0, not_finite: 0 }])?;
        kernels::choose_cube(gpu, Grid::new(1, SAMPLES as u32), bodies, cube)?;
        kernels::make_keys(gpu, each, bodies, cube, keys, order, tally)?;
        for shift in (0..64).step_by(8) {
            kernels::count_digits(gpu, tiles, keys, shift, counts)?;
            kernels::sum_digits(gpu, digits, counts, blocks)?;
            kernels::move_keys(gpu, tiles, keys, order, shift, counts, spare_keys, spare_order)?;
            std::mem::swap(keys, spare_keys);
            std::mem::swap(order, spare_order);
        }
        kernels::gather(gpu, each, bodies, order, &mut self.sources)?;
        if tally.download()?[0].not_finite == 0 { Ok(()) } else { Err(crate::not_finite()) }
    }

    /// Builds the nodes, a level at a time. Returns the index of each level's first node followed
    /// by the total number of nodes.
    fn split(&mut self) -> Result<Vec<u32>, Error> {
        let Self { gpu, nodes, groups, tally, finished, levels, .. } = self;
        let empty = Node { first: 0, count: 0, children: 0, parent_count: 0 };
        let root = Node { count: self.bodies.len() as u32, parent_count: u32::MAX, ..empty };
        nodes.write_first(&[root, empty])?;
        levels.write_first(&[0, 2])?;
        tally.write(&[Tally { nodes: 2, groups: 0, next_group: 0, not_finite: 0 }])?;
        let (grid, mut due) = (Grid::covering((nodes.len() / 4 + 1).min(1 << 17)), 0..self.depth);
        loop {
            for level in due.clone() {
                kernels::split(
                    gpu,
                    grid,
                    nodes,
                    level,
                    levels,
                    &self.keys[0],
                    groups,
                    tally,
                    finished,
                )?;
            }
            let mut starts = levels.download_first(due.end + 2)?;
            let count = starts[due.end + 1] as usize;
            starts.dedup();
            if count > nodes.len() {
                let room = count * 3 / 2;
                (*nodes, self.moments, *groups) =
                    (gpu.zeros(room)?, gpu.zeros(room)?, gpu.zeros(room)?);
                return self.split();
            } else if starts.len() < due.end + 2 {
                self.depth = starts.len() - 1;
                return Ok(starts);
            }
            due = due.end..due.end + FURTHER_LEVELS;
        }
    }
}
