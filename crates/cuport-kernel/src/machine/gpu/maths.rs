//! The instructions for floats that Rust has no operator for.

use core::arch::asm;

use crate::elementary;
use crate::machine::Native;

macro_rules! instructions {
    ($class:ident: $($name:ident($($operand:ident),*) -> $result:ty = $text:literal;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $operand: Self)*) -> $result {
            let result: Self;
            // SAFETY: the instruction uses only registers.
            unsafe {
                asm!($text, out($class) result, in($class) self, $(in($class) $operand,)* options(pure, nomem, nostack));
            }
            result.into()
        }
    )*};
}

/// LLVM cannot work out assembly, but a power or a logarithm of a constant may be an index, or the length
/// of a loop. So a constant in the range goes to an intrinsic, which LLVM replaces by its value.
macro_rules! folded {
    ($($name:ident = $intrinsic:ident, $range:expr, $text:literal;)*) => {$(
        #[inline(always)]
        fn $name(self) -> Option<Self> {
            if is_constant(self) && ($range).contains(&self) {
                return Some($intrinsic(self));
            }
            let result;
            // SAFETY: the instruction uses only registers.
            unsafe { asm!($text, out(reg32) result, in(reg32) self, options(pure, nomem, nostack)) };
            Some(result)
        }
    )*};
}

macro_rules! functions {
    ($($name:ident($($operand:ident: $type:ty),*) = $function:path;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $operand: $type)*) -> Self {
            $function(self $(, $operand)*)
        }
    )*};
}

// Fused multiply-adds are intrinsics, because LLVM can fold negations and constants into an
// intrinsic but not into assembly.
unsafe extern "unadjusted" {
    #[link_name = "llvm.fma.f32"]
    safe fn fma_32(a: f32, b: f32, c: f32) -> f32;
    #[link_name = "llvm.fma.f64"]
    safe fn fma_64(a: f64, b: f64, c: f64) -> f64;
    #[link_name = "llvm.is.constant.f32"]
    safe fn is_constant(x: f32) -> bool;
    #[link_name = "llvm.exp2.f32"]
    safe fn exp2_32(x: f32) -> f32;
    #[link_name = "llvm.log2.f32"]
    safe fn log2_32(x: f32) -> f32;
}

impl Native for f32 {
    functions! {
        native_fma(factor: Self, term: Self) = fma_32;
        native_exp() = elementary::exp_32;
        native_ln() = elementary::ln_32;
        native_sine(quarters: u32) = elementary::sin_32;
    }

    folded! {
        native_exp2 = exp2_32, -100.0..100.0, "ex2.approx.f32 {}, {};";
        native_log2 = log2_32, 1e-30..1e30, "lg2.approx.f32 {}, {};";
    }

    instructions! { reg32:
        native_sqrt() -> Self = "sqrt.rn.f32 {}, {};";
        native_floor() -> Self = "cvt.rmi.f32.f32 {}, {};";
        native_rint() -> Self = "cvt.rni.f32.f32 {}, {};";
        native_rsqrt() -> Option<Self> = "rsqrt.approx.ftz.f32 {}, {};";
        native_div(divisor) -> Option<Self> = "div.approx.f32 {}, {}, {};";
        native_sin() -> Option<Self> = "sin.approx.ftz.f32 {}, {};";
        native_cos() -> Option<Self> = "cos.approx.ftz.f32 {}, {};";
        normal_exp2() -> Self = "ex2.approx.ftz.f32 {}, {};";
    }
}

impl Native for f64 {
    functions! {
        native_fma(factor: Self, term: Self) = fma_64;
        native_exp() = elementary::exp_64;
        native_ln() = libm::log;
        native_sine(quarters: u32) = elementary::sin_64;
        normal_exp2() = libm::exp2;
    }

    instructions! { reg64:
        native_sqrt() -> Self = "sqrt.rn.f64 {}, {};";
        native_floor() -> Self = "cvt.rmi.f64.f64 {}, {};";
        native_rint() -> Self = "cvt.rni.f64.f64 {}, {};";
        // Despite its name, `rsqrt.approx.f64` is a routine that is accurate but for the last bit
        // or two.
        native_rsqrt() -> Option<Self> = "rsqrt.approx.f64 {}, {};";
    }
}

// `cuport-build` puts calls of these two in place of LLVM's inexact code for `%`.

#[unsafe(no_mangle)]
extern "C" fn cuport_remainder_32(x: f32, y: f32) -> f32 {
    libm::fmodf(x, y)
}

#[unsafe(no_mangle)]
extern "C" fn cuport_remainder_64(x: f64, y: f64) -> f64 {
    libm::fmod(x, y)
}
