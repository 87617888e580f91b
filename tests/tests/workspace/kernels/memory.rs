//! Arguments, atomics, and wide and hinted loads.

use std::fmt::Debug;
use std::ops::{Add, BitAnd, BitOr, BitXor, Sub};

use cuport_device::{Flat, Gpu, Grid};
use cuport_kernel::{Atomic, AtomicInteger, double2, float2, float3, uchar3};
use cuport_tests::kernels::memory::*;

use super::written;
use crate::everywhere;

#[test]
fn values_of_every_shape_arrive() {
    everywhere(|gpu| {
        let first = Settings {
            tag: 200,
            scale: 0.5,
            table: [1, 2, 3, 4, 5],
            pair: Pair(1.5, uchar3::new(1, 2, 3)),
        };
        let second = Settings { tag: 7, table: [10, 20, 30, 40, 50], ..first };
        for (flag, chosen) in [(true, first), (false, second)] {
            let (uploaded, wide) = (gpu.upload(&second).unwrap(), double2::new(0.0, 100.0));
            let found = written(gpu, 5, |out| {
                arguments(gpu, Grid::new(1, 5), -3, Nothing, first, flag, wide, &uploaded, out)
            });
            for (index, found) in (1..).zip(found) {
                let mut expected =
                    Settings { scale: 97.5, pair: Pair(1.5, uchar3::new(1, 2, 9)), ..chosen };
                expected.table[0] = 11 * index;
                assert_eq!(found, expected);
            }
        }
    });
}

fn updates<T: Flat + Atomic + Debug + PartialOrd + Add<Output = T> + Sub<Output = T>>(
    gpu: &Gpu,
    number: fn(i32) -> T,
) {
    let values = Vec::from_iter((0..600).map(|i| number(i * 37 % 101)));
    let start = [1, 100_000, 60, 60].map(number);
    let mut cells = gpu.upload_slice(&[start; 3].concat()).unwrap();
    arithmetic(gpu, Grid::new(6, 100), &gpu.upload_slice(&values).unwrap(), &mut cells).unwrap();
    let expected = |values: &[T]| {
        values.iter().fold(start, |[sum, rest, least, most], &value| {
            [
                sum + value,
                rest - value,
                if value < least { value } else { least },
                if value > most { value } else { most },
            ]
        })
    };
    assert_eq!(
        cells.download().unwrap(),
        [expected(&values), start, expected(&values[..100])].concat()
    );
}

fn bitwise<T>(gpu: &Gpu, number: fn(i32) -> T)
where
    T: Flat
        + AtomicInteger
        + Debug
        + Ord
        + BitAnd<Output = T>
        + BitOr<Output = T>
        + BitXor<Output = T>,
{
    let mut values = Vec::from_iter((0..300).map(|i| number(i << 3 | 5)));
    let start = [-1, 0, 0, 0].map(number);
    let mut cells = gpu.upload_slice(&start).unwrap();
    let mut swapped = written(gpu, 300, |out| {
        bits(gpu, Grid::new(3, 100), &gpu.upload_slice(&values)?, &mut cells, out)
    });
    let cells = cells.download().unwrap();
    let folded = |start: T, combine: fn(T, T) -> T| values.iter().copied().fold(start, combine);
    assert_eq!(
        cells[..3],
        [folded(start[0], T::bitand), folded(start[1], T::bitor), folded(start[2], T::bitxor)]
    );
    // Every value that was ever in the cell is returned by exactly one swap, or is still in the
    // cell.
    swapped.push(cells[3]);
    values.push(start[3]);
    swapped.sort();
    values.sort();
    assert_eq!(swapped, values);
}

#[test]
fn no_atomic_update_is_lost() {
    everywhere(|gpu| {
        updates(gpu, |i| i - 50);
        updates(gpu, |i| i as u32);
        updates(gpu, |i| i64::from(i - 50) << 33);
        updates(gpu, |i| (i as u64) << 33);
        updates(gpu, |i| (i - 50) as f32);
        updates(gpu, |i| f64::from(i - 50) / 4.0);
        bitwise(gpu, |i| i);
        bitwise(gpu, |i| (i as u64) << 30);

        let mut cells = gpu.upload(&[0; 4]).unwrap();
        counters(gpu, Grid::new(10, 64), &mut cells).unwrap();
        assert_eq!(cells.download().unwrap(), [640 % 7, 7 - 640 % 7, 0, 40]);
    });
}

#[test]
fn vector_loads_check_their_alignment() {
    everywhere(|gpu| {
        let from = gpu.upload_slice(&Vec::from_iter((0..20).map(|i| i as f32))).unwrap();
        let found =
            |skip: usize| written(gpu, 8, |to| vectors(gpu, Grid::new(1, 2), &from, skip, to));
        assert_eq!(found(4), [8.0, 10.0, 12.0, 14.0, 17.0, 18.0, 20.0, 22.0]);
        assert_eq!(found(3), [-1.0; 8]);
    });
}

#[test]
fn vectors_have_their_operators() {
    everywhere(|gpu| {
        let mut out = gpu.upload(&[float3::default(); 3]).unwrap();
        let mut lengths = gpu.upload(&float2::default()).unwrap();
        let (a, b) = (float3::new(1.0, 2.0, 3.0), float3::new(0.0, 4.0, 0.0));
        geometry(gpu, Grid::new(1, 1), a, b, &mut out, &mut lengths).unwrap();
        let expected = [
            float3::new(-12.0, 0.0, 4.0),
            float3::new(-1.0, 10.0, -6.0),
            float3::new(0.0, 1.0, 0.0),
        ];
        assert_eq!(
            (out.download().unwrap(), lengths.download().unwrap()),
            (expected, float2::new(8.0, 4.0))
        );
    });
}

#[test]
fn pinned_memory_and_empty_arrays_can_be_passed() {
    everywhere(|gpu| {
        let (mut pinned, mut from) = (gpu.pinned::<f32>(4).unwrap(), gpu.zeros(4).unwrap());
        from.write_first(&[1.0, 2.0]).unwrap();
        assert!(from.write_first(&[0.0; 5]).is_err());
        vectors(gpu, Grid::new(1, 1), &from, 0, &mut pinned).unwrap();
        assert_eq!(*pinned, [2.0, 4.0, 0.0, 0.0]);
        let error = vectors(gpu, Grid::new(1, 1), &gpu.zeros(0).unwrap(), 0, &mut pinned).err();
        assert!(error.unwrap().to_string().contains("the len is 0 but the index is 0"));
    });
}
