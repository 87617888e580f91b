//! Kernels on structs that own memory.

use cuport_device::Flat;
use cuport_kernel::{DeepCopy, Global, ReadOnly, Thread, kernel};

use crate::bindings::{self, Padded};

#[derive(Debug, Clone, PartialEq, DeepCopy)]
#[device(layout = bindings::row)]
pub struct Row {
    #[device(len = n)]
    pub arr: Vec<f64>,
}

#[derive(Debug, Clone, PartialEq, DeepCopy)]
#[device(layout = bindings::Tree<T>)]
pub struct Tree<T: Flat> {
    pub tag: i8,
    pub value: T,
    #[device(len = count)]
    pub children: Vec<Tree<T>>,
}

#[derive(Debug, PartialEq, DeepCopy)]
#[device(layout = bindings::Scene)]
pub struct Scene {
    pub lit: bool,
    pub corner: Padded,
    #[device(len = count)]
    pub flags: Box<[u8]>,
    #[device(len = count)]
    pub items: Vec<Padded>,
    pub pair: [Row; 2],
    pub spare: Option<Row>,
    pub maybe: Option<Vec<i16>>,
    pub jagged: Vec<Vec<f32>>,
    pub tree: Box<Tree<f64>>,
}

/// Adds up every number of a scene.
#[kernel]
pub fn survey(_: Thread, scene: &ReadOnly<Scene>, sum: &Global<f64>) {
    let mut total = f64::from(scene.lit.get()) + f64::from(scene.corner.vector.w.get());
    for (item, flag) in scene.items.iter().zip(scene.flags.iter()) {
        total += f64::from(item.get().vector.x) + f64::from(item.tag.get()) + f64::from(flag.get());
    }
    for row in scene.pair.iter().chain(scene.spare.as_ref()) {
        total += row.arr.iter().map(|cell| cell.get()).sum::<f64>();
    }
    total += scene.maybe.as_ref().map_or(0.0, |list| 1000.0 + list.len() as f64);
    total += scene.jagged.iter().map(|list| list.len() as f64).sum::<f64>();
    let (mut stack, mut depth): ([&ReadOnly<Tree<f64>>; 64], usize) = ([&scene.tree; 64], 1);
    while depth > 0 {
        depth -= 1;
        let tree = stack[depth];
        total += tree.value.get();
        for child in tree.children.iter() {
            stack[depth] = child;
            depth += 1;
        }
    }
    sum.set(total);
}

#[kernel]
pub fn alter(_: Thread, scenes: &[Global<Scene>]) {
    for scene in scenes {
        scene.lit.set(!scene.lit.get());
        scene.tree.tag.set(7);
        scene.jagged.iter().flat_map(|list| list.iter()).for_each(|cell| cell.set(2.0));
    }
}

#[kernel]
pub fn poke(_: Thread, rows: &[Global<Row>], index: usize) {
    rows[0].arr[index].set(1.0); // inner
}
