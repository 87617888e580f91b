//! Indices, barriers and warp operations.

use cuport_device::Grid;
use cuport_kernel::float4;
use cuport_tests::bindings::Padded;
use cuport_tests::kernels::threads::*;

use super::written;
use crate::everywhere;

#[test]
fn threads_know_their_place_in_three_dimensions() {
    everywhere(|gpu| {
        let found =
            written(gpu, 14 * 9 * 8, |out| positions(gpu, Grid::new_3d([2, 3, 4], [7, 3, 2]), out));
        for (index, found) in (0..).zip(found) {
            let [x, y, z] = [index % 14, index / 14 % 9, index / 126];
            let rank = (z % 2 * 3 + y % 3) * 7 + x % 7;
            assert_eq!(found, [x, y, z, rank, rank % 32]);
        }
    });
}

#[test]
fn a_block_shares_static_and_dynamic_memory() {
    everywhere(|gpu| {
        let from = gpu.upload_slice(&Vec::from_iter((0..37 * 21).map(|i| i as f32))).unwrap();
        let expected = Vec::from_iter((0..37 * 21).map(|i| (i % 21 * 37 + i / 21) as f32));
        let (size, small) = ([37, 21], Grid::new_2d([5, 3], [8, 8]));
        assert_eq!(
            written(gpu, 777, |to| transpose::<16>(gpu, Grid::covering_2d(size), &from, size, to)),
            expected
        );
        assert_eq!(written(gpu, 777, |to| transpose::<8>(gpu, small, &from, size, to)), expected);

        // A spread of 7 needs more than the 48 KiB of shared memory that a block gets by default.
        for spread in [1, 7] {
            let mut values = gpu.upload_slice(&Vec::from_iter(0..3072)).unwrap();
            reverse_blocks(gpu, Grid::new(3, 1024).with_shared::<u64>(1024 * spread), &mut values)
                .unwrap();
            assert!(values.download().unwrap().into_iter().eq((0..3072).map(|i| i ^ 1023)));
        }
    });
}

#[test]
fn a_barrier_and_a_shuffle_work_between_branches_on_one_condition() {
    everywhere(|gpu| {
        let flags = Vec::from_iter((0..64).map(|i| u32::from(i % 3 == 0)));
        let found = written(gpu, 64, |out| {
            between_branches(gpu, Grid::new(1, 64), &gpu.upload_slice(&flags)?, out)
        });
        let source = |i: usize| 63 - (i ^ 1);
        assert!(
            found
                .into_iter()
                .eq((0..64).map(|i| 100 * flags[source(i)] + source(i) as u32 + flags[i]))
        );
    });
}

#[test]
fn barriers_and_warps_vote() {
    everywhere(|gpu| {
        assert_eq!(
            written(gpu, 70, |out| block_votes(gpu, Grid::new(1, 128), out)),
            [[24, 1, 0, 1, 0]; 70]
        );
        // The block has 52 threads, so its second warp has only 20.
        for (rank, found) in
            (0_u32..).zip(written(gpu, 52, |out| warp_votes(gpu, Grid::new(1, 52), out)))
        {
            let (lane, present) = (rank % 32, if rank < 32 { u32::MAX } else { 0xfffff });
            let whole = [0x1111_1111, 0xff << (lane / 8 * 8), 0x5555_5555 << (lane % 2)]
                .map(|lanes| lanes & present);
            let [ballot, first] = if lane < 10 { [0x3ff, 9] } else { [1 << 11, 10] };
            assert_eq!(
                found,
                [whole[0], whole[1], whole[2], 0b1010, ballot, first, 1, 1],
                "{rank}"
            );
        }
    });
}

#[test]
fn shuffles_move_any_value_within_segments() {
    everywhere(|gpu| {
        for (which, width) in
            [(0, 32), (1, 32), (5, 32), (31, 32), (3, 8), (9, 8), (1, 1), (17, 16)]
        {
            let found = written(gpu, 64, |out| shuffles(gpu, Grid::new(1, 64), which, width, out));
            for (own, found) in (0..).zip(found) {
                let (start, at) = (own / width * width, own % width);
                let sources = [
                    start + which % width,
                    if at >= which { own - which } else { own },
                    if at + which < width { own + which } else { own },
                    if own ^ which < start + width { own ^ which } else { own },
                ];
                assert_eq!(
                    found,
                    sources.map(|source| u64::from(source) * 0x1_0000_0001),
                    "{which} {width} {own}"
                );
            }
        }

        let structs =
            Vec::from_iter((0..32).map(|tag| Padded { tag, vector: float4::splat(tag.into()) }));
        let mut there = gpu.upload_slice(&structs).unwrap();
        let mut bytes = gpu.upload_slice(&Vec::from_iter(0..32)).unwrap();
        shuffle_structs(gpu, Grid::new(1, 32), &mut there, &mut bytes).unwrap();
        assert!(there.download().unwrap().iter().eq(structs.iter().rev()));
        assert!(bytes.download().unwrap().into_iter().eq((0..32).rev()));
    });
}

#[test]
fn a_scan_joins_the_earlier_lanes_of_its_segment_in_order() {
    everywhere(|gpu| {
        for (lanes, width) in [(32, 32), (32, 8), (11, 32), (22, 4), (32, 1)] {
            let found = written(gpu, 64, |out| scans(gpu, Grid::new(1, 64), lanes, width, out));
            for (own, found) in (0..).zip(found).filter(|it| it.0 % 32 < lanes) {
                let start = own / width * width;
                let expected = [[start, own], [start, start + 1 % width], [start, own]];
                assert_eq!(found, expected, "{lanes} {width}");
            }
        }
    });
}

#[test]
fn threads_and_blocks_can_wait_for_later_ones() {
    everywhere(|gpu| {
        let found = written(gpu, 80, |out| meet(gpu, Grid::new(40, 64), &mut gpu.upload(&0)?, out));
        assert_eq!(found[40..], [820; 40]);

        let mut total = gpu.upload(&0).unwrap();
        relay(gpu, Grid::new(1, 100), &mut total).unwrap();
        assert_eq!(
            total.download().unwrap(),
            [99, 96, 64, 32, 0].into_iter().fold(0, |total, own| total * 2 + own)
        );
    });
}

#[test]
fn the_example_in_the_manual_works() {
    let (_, example) = include_str!("../../../src/kernels/manual.rs").split_once("\n\n").unwrap();
    assert!(include_str!("../../../../crates/cuport-kernel/README.md").contains(example));
    everywhere(|gpu| {
        let values = gpu.upload_slice(&Vec::from_iter(1..=1000)).unwrap();
        let mut total = gpu.upload(&0).unwrap();
        cuport_tests::kernels::manual::sum(gpu, Grid::covering(1000), &values, &mut total).unwrap();
        assert_eq!(total.download().unwrap(), 500_500);
    });
}
