//! The instructions for floats that Rust has no operator for.

use core::arch::asm;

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

// Fused multiply-adds are intrinsics, because LLVM can fold negations and constants into an
// intrinsic but not into assembly.
unsafe extern "unadjusted" {
    #[link_name = "llvm.fma.f32"]
    safe fn fma_32(a: f32, b: f32, c: f32) -> f32;
    #[link_name = "llvm.fma.f64"]
    safe fn fma_64(a: f64, b: f64, c: f64) -> f64;
}

impl Native for f32 {
    #[inline(always)]
    fn native_fma(self, factor: Self, term: Self) -> Self {
        fma_32(self, factor, term)
    }

    instructions! { reg32:
        native_sqrt() -> Self = "sqrt.rn.f32 {}, {};";
        native_floor() -> Self = "cvt.rmi.f32.f32 {}, {};";
        native_rint() -> Self = "cvt.rni.f32.f32 {}, {};";
        native_rsqrt() -> Option<Self> = "rsqrt.approx.ftz.f32 {}, {};";
        native_div(divisor) -> Option<Self> = "div.approx.f32 {}, {}, {};";
        native_sin() -> Option<Self> = "sin.approx.ftz.f32 {}, {};";
        native_cos() -> Option<Self> = "cos.approx.ftz.f32 {}, {};";
        native_exp2() -> Option<Self> = "ex2.approx.f32 {}, {};";
        native_log2() -> Option<Self> = "lg2.approx.f32 {}, {};";
    }
}

impl Native for f64 {
    #[inline(always)]
    fn native_fma(self, factor: Self, term: Self) -> Self {
        fma_64(self, factor, term)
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
