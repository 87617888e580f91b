//! The textbook Barnes-Hut: an octree, centres of mass, and a walk for each body.

use vec3_tree::{Body, Vec3};

const LEAF_SIZE: usize = 8;

/// A node of the octree. Cells are stored in depth-first order, so a walk needs no stack. Each body
/// is stored as a cell too, one of no size.
struct Cell {
    centre: Vec3<f32>,
    mass: f32,
    /// The square of the distance beyond which the cell counts as a single mass.
    reach2: f32,
    /// The index of the first cell after this cell's subtree.
    skip: u32,
}

/// Appends to `cells` the subtree for the cube of edge `size` around `middle`, and sorts `members`,
/// the bodies in that cube, into the order of the tree.
fn add(
    cells: &mut Vec<Cell>,
    members: &mut [(usize, Body<f32>)],
    middle: Vec3<f32>,
    size: f32,
    theta: f32,
) {
    let sums = (0.0, Vec3::zero());
    let (mass, moment) = members.iter().fold(sums, |(mass, moment), (_, body)| {
        (mass + f64::from(body.mass), moment + body.position.cast() * f64::from(body.mass))
    });
    let (index, centre) = (cells.len(), (moment * mass.recip()).cast());
    cells.push(Cell {
        centre,
        mass: mass as f32,
        reach2: (size / theta + (centre - middle).norm2().sqrt()).powi(2),
        skip: 0,
    });
    if members.len() <= LEAF_SIZE {
        let bodies = members.iter().zip(index as u32 + 2..);
        cells.extend(bodies.map(|((_, body), skip)| Cell {
            centre: body.position,
            mass: body.mass,
            reach2: -1.0,
            skip,
        }));
    } else {
        let octant = |(_, body): &(usize, Body<f32>)| {
            [body.position.x > middle.x, body.position.y > middle.y, body.position.z > middle.z]
        };
        members.sort_unstable_by_key(octant);
        for part in members.chunk_by_mut(|a, b| octant(a) == octant(b)) {
            let [x, y, z] = octant(&part[0]).map(|upper| if upper { 0.25 } else { -0.25 });
            add(cells, part, middle + Vec3::new(x, y, z) * size, size / 2.0, theta);
        }
    }
    cells[index].skip = cells.len() as u32;
}

/// Returns the accelerations of the first `wanted` bodies. No two bodies may coincide.
pub(crate) fn accelerations(
    bodies: &[Body<f32>],
    theta: f32,
    eps: f32,
    wanted: usize,
) -> Vec<Vec3<f32>> {
    let mut cells = Vec::new();
    let mut members = bodies.iter().copied().enumerate().collect::<Vec<_>>();
    let size = 2.0 * bodies.iter().map(|body| body.position.norm2()).fold(0.0, f32::max).sqrt();
    add(&mut cells, &mut members, Vec3::zero(), size, theta);
    let mut found = vec![Vec3::zero(); wanted];
    for (index, body) in members.into_iter().filter(|&(index, _)| index < wanted) {
        let (mut next, mut sum) = (0, Vec3::zero());
        while let Some(cell) = cells.get(next) {
            let towards = cell.centre - body.position;
            next += 1;
            if towards.norm2() > cell.reach2 {
                let r2 = towards.norm2() + eps * eps;
                (sum, next) = (sum + towards * (cell.mass / (r2 * r2.sqrt())), cell.skip as usize);
            }
        }
        found[index] = sum;
    }
    found
}
