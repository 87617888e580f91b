//! Structs that own memory.

use cuport_device::{Error, Gpu, Grid};
use cuport_tests::kernels::nested::*;

use super::marked;
use crate::device::scene;
use crate::on_device;
use crate::ports::check;

fn in_each_layout(test: impl Fn(&Gpu)) {
    on_device(|gpu| [gpu, &gpu.packed(), &Gpu::cpu()].into_iter().for_each(&test));
}

fn total(tree: &Tree<f64>) -> f64 {
    tree.value + tree.children.iter().map(total).sum::<f64>()
}

#[test]
fn a_kernel_reads_and_writes_every_kind_of_field() {
    in_each_layout(|gpu| {
        check(60, scene(), |mut scene| {
            let mut sum = gpu.upload(&0.0).unwrap();
            survey(gpu, Grid::new(1, 1), &gpu.upload(&scene).unwrap(), &mut sum).unwrap();
            let items = scene.items.iter().zip(&scene.flags).map(|(item, &flag)| {
                f64::from(item.vector.x) + f64::from(item.tag) + f64::from(flag)
            });
            let rows = scene.pair.iter().chain(&scene.spare).flat_map(|row| row.arr.clone());
            let lengths = scene
                .jagged
                .iter()
                .map(Vec::len)
                .chain(scene.maybe.iter().map(|list| 1000 + list.len()));
            let own = [
                scene.lit.into(),
                scene.corner.vector.w.into(),
                total(&scene.tree),
                lengths.sum::<usize>() as f64,
            ];
            assert_eq!(sum.download().unwrap(), items.chain(rows).chain(own).sum::<f64>());

            let mut copy = gpu.upload_slice(std::slice::from_ref(&scene)).unwrap();
            alter(gpu, Grid::new(1, 1), &mut copy).unwrap();
            (scene.lit, scene.tree.tag) = (!scene.lit, 7);
            scene.jagged.iter_mut().for_each(|list| list.fill(2.0));
            assert_eq!(copy.download().unwrap(), [scene]);
        });
    });
}

#[test]
fn an_inner_array_ends_at_its_own_length() {
    in_each_layout(|gpu| {
        let rows = vec![Row { arr: vec![0.0; 4] }; 2];
        let mut copy = gpu.upload_slice(&rows).unwrap();
        let Err(Error::Panic(panic)) = poke(gpu, Grid::new(1, 1), &mut copy, 4) else {
            panic!("it passed")
        };
        assert_eq!(panic.message, "index out of bounds: the len is 4 but the index is 4");
        assert_eq!(panic.line, marked(include_str!("../../../src/kernels/nested.rs"), "inner"));
        assert_eq!(copy.download().unwrap(), rows);
    });
}
