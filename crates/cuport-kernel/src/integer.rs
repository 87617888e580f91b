//! The integer intrinsics that Rust has no method for.

/// `__mul24`: the low 32 bits of the product of two 24-bit numbers. On today's GPUs, `*` is faster.
#[inline(always)]
pub const fn mul24(a: i32, b: i32) -> i32 {
    (a << 8 >> 8).wrapping_mul(b << 8 >> 8)
}

/// `__umul24`: as [`mul24`], for unsigned numbers.
#[inline(always)]
pub const fn umul24(a: u32, b: u32) -> u32 {
    (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff)
}

/// `__byte_perm`: four of the eight bytes of `low` and `high`, each chosen by a hex digit of `choice`.
#[inline(always)]
pub fn byte_perm(low: u32, high: u32, choice: u32) -> u32 {
    let all = u64::from(high) << 32 | u64::from(low);
    u32::from_le_bytes([0, 4, 8, 12].map(|digit| (all >> (8 * (choice >> digit & 7))) as u8))
}
