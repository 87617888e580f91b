//! The pure Rust back end.
#![forbid(unsafe_code)]

use rayon::prelude::*;

use crate::bindings::Params;
use crate::tree::Tree;
use crate::{Field, Real, Vec3};

pub(crate) fn fields<T: Real>(tree: &Tree<T>, params: Params<T>) -> Vec<Field<T>> {
    let (theta, eps2) = (params.theta, params.eps2);
    (0..tree.order.len()).into_par_iter().map(|body| walk(tree, body, theta, eps2)).collect()
}

fn walk<T: Real>(tree: &Tree<T>, body: usize, theta: T, eps2: T) -> Field<T> {
    let position = tree.positions[body];
    let mut field = Field { acceleration: Vec3::zero(), potential: T::zero() };
    let mut attract = |towards: Vec3<T>, mass: T| {
        let r2 = towards.norm2() + eps2;
        if r2 > T::zero() {
            let inverse = r2.sqrt().recip();
            field.acceleration =
                field.acceleration + towards * (mass * inverse * inverse * inverse);
            field.potential = field.potential - mass * inverse;
        }
    };
    let mut index = 0;
    while let (Some(cell), Some(link)) = (tree.cells.get(index), tree.links.get(index)) {
        let towards = cell.com - position;
        if cell.size < theta * (towards.norm2().sqrt() - cell.offset) {
            attract(towards, cell.mass);
            index = link.skip as usize;
            continue;
        }
        let members = link.first as usize..(link.first + link.count) as usize;
        for other in members.filter(|&other| other != body) {
            attract(tree.positions[other] - position, tree.masses[other]);
        }
        index += 1;
    }
    field
}
