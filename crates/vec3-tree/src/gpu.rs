//! The cudarc back end. The bodies stay on the device, and the tree is built there.
#![allow(unsafe_code)]

use cuport_device::{Device, Grid, kernels};
use cuport_sample::LayoutFacts;

use crate::bindings::{Moments, Node, Source, Tally};
use crate::{Body, Error, Field, Gpu, Gravity, Real};

/// As in `sort.cu`, `build.cu` and `forces.cu`.
const TILE: usize = 2048;
const DIGITS: usize = 256;
const SAMPLES: u32 = 256;
const LEAF_SIZE: u32 = 16;
const GROUP_SIZE: u32 = 64;

#[kernels("motion")]
// SAFETY: `advance` checks its index against both lengths, and `layouts` stays inside its struct.
unsafe extern "C" {
    safe fn advance<T: Real>(bodies: &mut [Body<T>], fields: &[Field<T>], kick: T, drift: T);
    pub(crate) safe fn layouts(facts: &mut LayoutFacts);
}

#[kernels("sort")]
unsafe extern "C" {
    unsafe fn count_digits(keys: &[u64], shift: u32, counts: *mut u32);
    unsafe fn sum_digits(counts: *mut u32, tiles: u32);
    unsafe fn move_keys(
        keys: &[u64],
        order: *const u32,
        shift: u32,
        counts: *const u32,
        new_keys: *mut u64,
        new_order: *mut u32,
    );
}

#[kernels("build")]
unsafe extern "C" {
    unsafe fn choose_cube<T: Real>(bodies: &[Body<T>], cube: *mut f64);
    unsafe fn make_keys<T: Real>(
        bodies: &[Body<T>],
        cube: *const f64,
        keys: *mut u64,
        order: *mut u32,
        tally: *mut Tally,
    );
    unsafe fn gather<T: Real>(bodies: &[Body<T>], order: *const u32, sources: *mut Source<T>);
    unsafe fn split(
        nodes: &mut [Node],
        begin: u32,
        end: u32,
        keys: *const u64,
        leaf_size: u32,
        group_size: u32,
        groups: *mut u32,
        tally: *mut Tally,
    );
    unsafe fn sum_up<T: Real>(
        nodes: *const Node,
        begin: u32,
        end: u32,
        sources: *const Source<T>,
        theta: T,
        total_mass: T,
        moments: *mut Moments<T>,
    );
}

#[kernels("forces")]
unsafe extern "C" {
    unsafe fn forces<T: Real>(
        nodes: *const Node,
        moments: *const Moments<T>,
        sources: *const Source<T>,
        groups: *const u32,
        eps2: T,
        order: *const u32,
        tally: *mut Tally,
        fields: *mut Field<T>,
    );
}

/// From 1 to 2^26 bodies, and room to work on them. All arrays that are indexed by a body have the
/// same length, and so have those that are indexed by a node.
#[derive(Debug)]
pub(crate) struct Resident<T> {
    gpu: Gpu,
    pub(crate) bodies: Device<[Body<T>]>,
    pub(crate) fields: Device<[Field<T>]>,
    cube: Device<[f64]>,
    /// Each with a spare to sort into.
    keys: [Device<[u64]>; 2],
    order: [Device<[u32]>; 2],
    digit_counts: Device<[u32]>,
    sources: Device<[Source<T>]>,
    nodes: Device<[Node]>,
    moments: Device<[Moments<T>]>,
    groups: Device<[u32]>,
    tally: Device<[Tally]>,
}

fn sort_blocks(count: usize) -> usize {
    count.div_ceil(8 * TILE)
}

impl<T: Real> Resident<T> {
    pub(crate) fn new(gpu: &Gpu, bodies: &[Body<T>]) -> Result<Self, Error> {
        let (count, nodes) = (bodies.len(), bodies.len() / 4 + 2);
        assert!((1..=crate::MOST_BODIES).contains(&count));
        Ok(Self {
            gpu: gpu.clone(),
            bodies: gpu.upload_slice(bodies)?,
            fields: gpu.zeros(count)?,
            cube: gpu.zeros(4)?,
            keys: [gpu.zeros(count)?, gpu.zeros(count)?],
            order: [gpu.zeros(count)?, gpu.zeros(count)?],
            digit_counts: gpu.zeros(DIGITS * (8 * sort_blocks(count) + 1))?,
            sources: gpu.zeros(count)?,
            nodes: gpu.zeros(nodes)?,
            moments: gpu.zeros(nodes)?,
            groups: gpu.zeros(nodes)?,
            tally: gpu.zeros(1)?,
        })
    }

    pub(crate) fn advance(&mut self, kick: T, drift: T) -> Result<(), Error> {
        advance(
            &self.gpu,
            Grid::covering(self.bodies.len()),
            &mut self.bodies,
            &self.fields,
            kick,
            drift,
        )
    }

    pub(crate) fn evaluate(
        &mut self,
        Gravity { theta, eps2, total_mass }: Gravity<T>,
    ) -> Result<(), Error> {
        self.sort()?;
        let (levels, groups) = self.split()?;
        let Self { gpu, nodes, moments, sources, tally, fields, .. } = self;
        for level in levels.windows(2).rev() {
            let grid = Grid::covering((level[1] - level[0]) as usize);
            // SAFETY: `split` has made these nodes, from ranges of the bodies.
            unsafe {
                sum_up(gpu, grid, nodes, level[0], level[1], sources, theta, total_mass, moments)
            }?;
        }
        let grid = Grid::new(groups.div_ceil(4).min(2048) as usize, 128);
        // SAFETY: the blocks have the kernel's size, and so have the leaves and the groups. `order`
        // is a permutation of the bodies. Allocations are aligned for the kernel's wide loads.
        unsafe {
            forces(
                gpu,
                grid,
                nodes,
                moments,
                sources,
                &self.groups,
                eps2,
                &self.order[0],
                tally,
                fields,
            )
        }
    }

    fn sort(&mut self) -> Result<(), Error> {
        let Self {
            gpu,
            bodies,
            cube,
            keys: [keys, spare_keys],
            order: [order, spare_order],
            digit_counts,
            ..
        } = self;
        let (each, blocks) = (Grid::covering(bodies.len()), sort_blocks(bodies.len()));
        self.tally.write(&[Tally { nodes: 0, groups: 0, next_group: 0, not_finite: 0 }])?;
        // SAFETY: there is a body to sample. Each pass has a warp for each tile, and then for each
        // digit, and counts the keys that it then moves; so it permutes them.
        unsafe {
            choose_cube(gpu, Grid::new(1, SAMPLES), bodies, cube)?;
            make_keys(gpu, each, bodies, cube, keys, order, &mut self.tally)?;
            for shift in (0..64).step_by(8) {
                count_digits(gpu, Grid::new(blocks, 256), keys, shift, digit_counts)?;
                sum_digits(gpu, Grid::new(DIGITS / 8, 256), digit_counts, 8 * blocks as u32)?;
                move_keys(
                    gpu,
                    Grid::new(blocks, 256),
                    keys,
                    order,
                    shift,
                    digit_counts,
                    spare_keys,
                    spare_order,
                )?;
                std::mem::swap(keys, spare_keys);
                std::mem::swap(order, spare_order);
            }
            gather(gpu, each, bodies, order, &mut self.sources)?;
        }
        if self.tally.download()?[0].not_finite == 0 { Ok(()) } else { Err(crate::not_finite()) }
    }

    /// Makes the nodes. Returns where each level starts, with the end, and the number of groups.
    fn split(&mut self) -> Result<(Vec<u32>, u32), Error> {
        let Self { gpu, nodes, groups, tally, .. } = self;
        let empty = Node { first: 0, count: 0, children: 0, parent_count: 0 };
        let root = Node { count: self.bodies.len() as u32, parent_count: u32::MAX, ..empty };
        gpu.stream().memcpy_htod(&[root, empty], &mut nodes.view_mut())?;
        tally.write(&[Tally { nodes: 2, groups: 0, next_group: 0, not_finite: 0 }])?;
        let mut levels = vec![0, 2];
        loop {
            let (begin, end) = (levels[levels.len() - 2], levels[levels.len() - 1]);
            // SAFETY: these nodes exist, the keys are sorted, and a group is a node.
            unsafe {
                split(
                    gpu,
                    Grid::covering((end - begin) as usize),
                    nodes,
                    begin,
                    end,
                    &self.keys[0],
                    LEAF_SIZE,
                    GROUP_SIZE,
                    groups,
                    tally,
                )
            }?;
            let made = tally.download()?[0];
            if made.nodes == end {
                return Ok((levels, made.groups));
            } else if made.nodes as usize > nodes.len() {
                let room = made.nodes as usize * 3 / 2;
                (*nodes, self.moments, *groups) =
                    (gpu.zeros(room)?, gpu.zeros(room)?, gpu.zeros(room)?);
                return self.split();
            }
            levels.push(made.nodes);
        }
    }
}
