//! A kernel that prints in every format.

use cuport_kernel::{Thread, float2, kernel};

use super::memory::Settings;

#[kernel]
pub fn print_all(t: Thread, x: f64, n: i32, settings: Settings, list: &[u16]) {
    let (single, width, text) = (x as f32, list.len() + 5, "tÿ\"pe");
    print!("block {:?}", t.block_idx());
    println!();
    println!(
        "{x} {x:?} {x:.3} {x:+10.2}|{x:<12.1e}|{x:*^11.0}|{x:E} {single} {:08.2} {:?}",
        -single,
        x * 1e300
    );
    println!(
        "{:5} {:+} {:05} {:?} {:+?}",
        f64::NAN * x,
        f64::NAN * x,
        x / 0.0,
        -0.0 * x,
        single * 1e-30
    );
    println!(
        "{n} {n:6}|{n:<6}|{n:06} {n:x} {n:#X} {:#010b} {:#o} {:e} {:+}",
        n as u8,
        n as u16,
        1200 * n,
        -n
    );
    println!("{} {}", i128::from(n) << 90, u128::from(n as u64) << 64);
    println!("{text} {text:?} {text:>7}|{text:.2}|{:6}|{:?} {:é^5} {{}}", n < 0, 'ü', 'c');
    println!("{0:width$}|{0:>1$}|{x:.*}|{x:w$.p$}|{2}", width, 4, n, w = 9, p = width / 4);
    println!(
        "{settings:?} {list:?} {:4.1?} {:?} {:?}",
        float2::splat(single),
        (n, Some(text)),
        list.get(9)
    );
}
