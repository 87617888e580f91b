//! Kernels that go wrong.

use cuport_kernel::{Global, Thread, kernel, shared};

#[derive(Debug, PartialEq)]
enum Colour {
    Red,
    Green,
}

/// The thread at (5,1) of block (2,0) fails in the way `how`. `values` has 4 elements, and `zero` is 0.
#[kernel]
#[rustfmt::skip]
pub fn fail(t: Thread, how: u32, zero: usize, values: &[f32], out: &[Global<f32>]) {
    if (t.block_idx().x, t.thread_idx().x, t.thread_idx().y) != (2, 5, 1) {
        return;
    }
    let (index, value) = (zero + 7, values[1]);
    match how {
        0 => out[0].set(values[index]),                                                 // 0
        1 => out[index].set(0.0),                                                       // 1
        2 => out[0].set(values[zero + 1..index][0]),                                    // 2
        3 => out[0].set(values[zero + 3..zero + 2][0]),                                 // 3
        4 => assert!(value < 0.0),                                                      // 4
        5 => assert!(value < 0.0, "{value:.2} at {}, not {{{:?}}}", index, t.lane()),   // 5
        6 => assert_eq!((index, value), (1, 2.0), "of {}", "two"),                      // 6
        7 => panic!("no way"),                                                          // 7
        8 => out[0].set((index / zero) as f32),                                         // 8
        9 => out[0].set(*values.get(index).expect("there is {} such")),                 // 9
        10 => out[0].set(*values.get(index).unwrap()),                                  // 10
        11 => unreachable!("{how:#04x}"),                                               // 11
        12 => out[0].set(helper(values, index)),
        13 => t.lanes(1).sync(),                                                        // 13
        14 => assert_ne!(index, 7),                                                     // 14
        15 => out[0].set(u8::try_from(index << 9).expect("it is too large").into()),    // 15
        16 => assert_eq!(if zero == 0 { Colour::Red } else { Colour::Green }, Colour::Green), // 16
        17 => out[0].set(value.clamp(value, -value)),
        _ => out[0].set(value),
    }
}

#[inline(never)]
fn helper(values: &[f32], index: usize) -> f32 {
    values[index] // 12
}

/// The others wait for the thread that panics: its block at a barrier, and other blocks for its signal.
#[kernel]
pub fn strand_others(t: Thread, flag: &Global<u32>, rounds: u64) {
    assert!(t.global_x() != 33, "gone"); // stranded
    t.sync_threads();
    t.warp().sync();
    let mut round = 0;
    while t.block_idx().x > 0 && flag.load_acquire() == 0 && round < rounds {
        round += 1;
    }
}

/// The others go on for `rounds` plain reads, and cannot learn of the panic.
#[kernel]
pub fn outlast(t: Thread, flag: &Global<u32>, rounds: u64) {
    assert!(t.global_x() != 0, "gone");
    let mut round = 0;
    while flag.get() == 0 && round < rounds {
        round += 1;
    }
}

fn put(cell: &cuport_kernel::Shared<u32>, value: u32) {
    cell.set(value); // write
}

#[kernel]
pub fn race(t: Thread, out: &[Global<u32>]) {
    shared!(t, latest: u32);
    if t.rank() == 0 {
        put(latest, 5);
    }
    if t.rank() == 40 {
        out[0].set(latest.get()); // read
    }
}

#[kernel]
pub fn race_of_blocks(t: Thread, out: &[Global<u32>]) {
    if t.block_idx().x == 0 {
        out[0].set(5); // first block
    } else {
        out[1].set(out[0].get()); // second block
    }
}

#[kernel]
pub fn read_unwritten(t: Thread, out: &[Global<u32>]) {
    shared!(t, table: [u32; 8]);
    out[0].set(table[3].get() + 1); // unwritten
}

#[kernel]
pub fn deadlock(t: Thread) {
    if t.rank() == 0 {
        t.warp().sync(); // deadlock
    } else {
        t.sync_threads();
    }
}
