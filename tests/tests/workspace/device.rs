//! The safe device layer, on the emulator.
#![allow(unsafe_code)]

use std::process::Command;

use cuport_device::cudarc::driver::LaunchConfig;
use cuport_device::{DeepCopy, Error, Flat, Gpu, Grid, kernels};
use cuport_tests::bindings::{self, Padded, float4};
use cuport_tests::kernels::nested::{Row, Scene, Tree};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;

use crate::ports::check;
use crate::{emulated, on_device, on_each_layout};

#[derive(DeepCopy)]
#[device(layout = bindings::Tiny)]
struct Tiny {
    #[device(len = n)]
    x: Vec<i32>,
    #[device(len = n)]
    y: Vec<i32>,
}

#[kernels("shapes")]
// SAFETY: `twice` checks its index.
unsafe extern "C" {
    unsafe fn survey(scene: &mut Scene, sum: &mut f64);
    unsafe fn poke(rows: *mut Row, index: i32);
    safe fn twice<T: Flat>(values: &mut [T], negate: bool);
}

fn total(tree: &Tree<f64>) -> f64 {
    f64::from(tree.tag) + tree.value + tree.children.iter().map(total).sum::<f64>()
}

pub(crate) fn scene() -> impl Strategy<Value = Scene> {
    let row = || vec(any::<i8>().prop_map(f64::from), 0..5).prop_map(|arr| Row { arr });
    let padded = || {
        any::<[i8; 3]>().prop_map(|[tag, x, w]| Padded {
            tag,
            vector: float4 { x: x.into(), y: 0.5, z: -0.5, w: w.into() },
        })
    };
    let leaf = any::<[i8; 2]>().prop_map(|[tag, value]| Tree {
        tag,
        value: f64::from(value),
        children: vec![],
    });
    let tree = leaf.prop_recursive(3, 20, 4, |inner| {
        (inner.clone(), vec(inner, 0..4)).prop_map(|(tree, children)| Tree { children, ..tree })
    });
    let arrays = (
        vec((any::<u8>(), padded()), 0..4),
        option::of(vec(any::<i16>(), 0..3)),
        vec(vec(-1.0..1.0_f32, 0..3), 0..3),
    );
    (any::<bool>(), padded(), [row(), row()], option::of(row()), arrays, tree).prop_map(
        |(lit, corner, pair, spare, (items, maybe, jagged), tree)| {
            let (flags, items): (Vec<_>, _) = items.into_iter().unzip();
            Scene {
                lit,
                corner,
                flags: flags.into(),
                items,
                pair,
                spare,
                maybe,
                jagged,
                tree: Box::new(tree),
            }
        },
    )
}

#[test]
fn nested_values_reach_the_kernel_and_come_back_whatever_it_writes() {
    on_each_layout(|gpu| {
        check(200, scene(), |scene| {
            let (mut copy, mut sum) = (gpu.upload(&scene).unwrap(), gpu.upload(&0.0).unwrap());
            // SAFETY: one thread runs. `survey` corrupts the copy's pointers and counts, but no
            // kernel uses the copy afterwards.
            unsafe { survey(gpu, Grid::new(1, 1), &mut copy, &mut sum) }.unwrap();
            let items = scene.items.iter().zip(&scene.flags).map(|(item, &flag)| {
                f64::from(f32::from(flag) + f32::from(item.tag) + item.vector.x + item.vector.w)
            });
            let rows = scene.pair.iter().chain(&scene.spare).flat_map(|row| row.arr.clone());
            let own = [
                f64::from(scene.lit),
                scene.corner.vector.w.into(),
                total(&scene.tree),
                1000.0 * f64::from(scene.maybe.is_some()),
            ];
            assert_eq!(sum.download().unwrap(), items.chain(rows).chain(own).sum::<f64>());
            assert_eq!(copy.download().unwrap(), scene);
        });
    });
}

#[test]
fn graphs_larger_than_the_staging_buffer_come_back() {
    on_each_layout(|gpu| {
        check(
            8,
            vec(prop_oneof![0..50_u32, 131_000..131_100_u32, Just(400_000)], 0..7),
            |lengths| {
                let rows: Vec<Row> = lengths
                    .iter()
                    .map(|&n| Row { arr: (n..2 * n).map(f64::from).collect() })
                    .collect();
                assert!(gpu.upload_slice(&rows).unwrap().download().unwrap() == rows);
            },
        );
    });
}

#[test]
fn threads_that_share_a_slice_write_the_right_pointers() {
    on_each_layout(|gpu| {
        let rows: Vec<_> = (0..1001)
            .map(|n| dummy_array::Row { arr: (n..n + 600 + n % 7).map(f64::from).collect() })
            .collect();
        let [mut there, mut here] = [rows.clone(), rows];
        dummy_array::Port::new(Some(gpu)).accumulate(&mut there).unwrap();
        for row in &mut here {
            (1..row.arr.len()).for_each(|i| row.arr[i] += row.arr[i - 1]);
        }
        assert!(there == here);
    });
}

/// The number of values alone makes threads share this slice. The first shares own no array.
#[test]
fn many_small_values_come_back() {
    on_each_layout(|gpu| {
        let value =
            |n: u32| (n > 9000 && !n.is_multiple_of(3)).then(|| vec![n as u8; n as usize % 5]);
        let values = Vec::from_iter((0..40_001).map(value));
        assert!(gpu.upload_slice(&values).unwrap().download().unwrap() == values);
    });
}

/// The threads' shares are uneven, and a long array fills its staging buffer several times.
#[test]
fn long_arrays_among_short_ones_come_back() {
    on_each_layout(|gpu| {
        let length = |n: usize| if [0, 30, 31, 99].contains(&n) { 4_300_000 } else { 200_000 + n };
        let values = Vec::from_iter((0..100).map(|n| vec![n as u8; length(n)]));
        for part in [&values[..], &values[30..32]] {
            assert!(gpu.upload_slice(part).unwrap().download().unwrap() == part);
        }
    });
}

#[test]
fn an_overrun_into_the_next_array_is_found() {
    let Some(report) = emulated(|gpu| {
        let mut rows = gpu.upload_slice(&vec![Row { arr: vec![0.0; 4] }; 2]).unwrap();
        // SAFETY: the write is out of bounds on purpose, but it stays inside the upload's
        // allocation.
        unsafe { poke(gpu, Grid::new(1, 1), &mut rows, 4) }.unwrap();
    }) else {
        return;
    };
    let [finding] = &report.findings[..] else { panic!("{report:?}") };
    assert!(
        finding.message.contains("offset 32, past the end of an array of 32 bytes"),
        "{finding:?}"
    );
}

#[test]
fn an_error_names_its_kernel() {
    emulated(|gpu| {
        let mut rows = gpu.upload_slice(&[Row { arr: vec![0.0] }]).unwrap();
        let error =
            twice(gpu, Grid::new(1, 2000), &mut gpu.zeros::<f32>(1).unwrap(), false).unwrap_err();
        assert!(matches!(error, Error::Kernel { name: "twice", .. }));
        // SAFETY: the write is out of bounds on purpose. Nothing is mapped at that address, so it
        // only faults.
        let error = unsafe { poke(gpu, Grid::new(1, 1), &mut rows, i32::MAX) }.unwrap_err();
        assert!(
            error.to_string().contains("`poke` failed with CUDA_ERROR_ILLEGAL_ADDRESS"),
            "{error}"
        );
    });
}

#[test]
fn running_out_of_memory_and_bad_counts_are_errors_that_leak_nothing() {
    on_device(|gpu| {
        let free = || {
            gpu.stream()
                .synchronize()
                .and_then(|()| gpu.stream().context().mem_get_info())
                .unwrap()
                .0
        };
        drop(gpu.upload(&1).unwrap());
        let before = free();
        for count in [1 << 40, usize::MAX] {
            assert!(matches!(gpu.zeros::<f64>(count), Err(Error::OutOfMemory { .. })));
        }
        let error = |x: usize, y: usize| {
            gpu.upload(&Tiny { x: vec![0; x], y: vec![0; y] }).unwrap_err().to_string()
        };
        assert!(error(256, 256).contains("`Tiny::x` has 256 elements, too many"));
        assert!(error(2, 3).contains("shares its count"));
        assert_eq!(gpu.upload(&7).unwrap().download().unwrap(), 7);
        assert_eq!(free(), before);
    });
}

#[test]
fn cudarc_s_streams_slices_and_views_work_with_it() {
    on_device(|first| {
        let stream = first.stream().context().new_stream().unwrap();
        let gpu = Gpu::from(stream.clone());
        let mut theirs = stream.clone_htod(&[1_i64, 2, 3]).unwrap();
        twice(&gpu, Grid::new(1, 32), &mut theirs.slice_mut(1..), true).unwrap();
        assert_eq!(stream.clone_dtoh(&theirs).unwrap(), [1, -4, -6]);

        let mut ours = first.zeros::<f32>(3).unwrap();
        ours.write(&[1.0, 2.0, 3.0]).unwrap();
        twice(&gpu, Grid::new(1, 32), &mut ours.view_mut().slice_mut(..2), false).unwrap();
        assert_eq!(stream.clone_dtoh(&ours.view()).unwrap(), [2.0, 4.0, 3.0]);
        assert_eq!(ours.download_first(1).unwrap(), [2.0]);
        assert!(ours.write(&[0.0]).is_err());
    });
}

#[test]
fn the_example_in_the_documentation_works() {
    let manual = include_str!("../../../crates/cuport-device/README.md");
    let (_, kernel) = include_str!("../../src/kernels/rows.rs").split_once("\n\n").unwrap();
    let (_, main) = include_str!("../../src/bin/example.rs").split_once("follows.\n").unwrap();
    assert!(manual.contains(kernel) && manual.contains(main));
    on_device(|_| assert!(Command::new(env!("CARGO_BIN_EXE_example")).status().unwrap().success()));
}

#[test]
fn only_the_emulator_gets_arrays_that_lie_apart() {
    emulated(|gpu| {
        let bytes = |gpu: &Gpu| {
            format!("{:?}", gpu.upload_slice(&vec![Row { arr: vec![0.0; 4] }; 10]).unwrap())
        };
        // Each row has a header of 8 bytes, 32 of numbers, and a C struct of 16.
        assert!(
            bytes(&gpu.packed()).ends_with(" of 560 bytes")
                && bytes(&Gpu::cpu()).ends_with(" of 560 bytes")
        );
        assert_eq!(bytes(gpu) != bytes(&gpu.packed()), gpu.name().unwrap().contains("emulat"));
    });
}

#[test]
fn a_safe_cpp_kernel_takes_only_the_grids_that_it_always_took() {
    on_device(|gpu| {
        let mut values = gpu.upload_slice(&[1.0_f32]).unwrap();
        for grid in [
            Grid::new_2d([1, 2], [1, 1]),
            Grid::new_3d([1; 3], [1, 1, 2]),
            Grid::covering_2d([1, 1]),
        ] {
            let error = twice(gpu, grid, &mut values, false).unwrap_err();
            assert!(error.to_string().contains("declare it `unsafe fn`"), "{error}");
        }
        twice(gpu, Grid::new_2d([1, 1], [8, 1]).with_shared::<u8>(16), &mut values, false).unwrap();
        let raw = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 2, 1), shared_mem_bytes: 0 };
        twice(gpu, raw.into(), &mut gpu.zeros::<f32>(0).unwrap(), false).unwrap();
        assert_eq!(values.download().unwrap(), [2.0]);

        let cpu = Gpu::cpu();
        let error =
            twice(&cpu, Grid::new(1, 1), &mut cpu.zeros::<f32>(1).unwrap(), false).unwrap_err();
        assert!(error.to_string().contains("runs only Rust kernels"), "{error}");
    });
}
