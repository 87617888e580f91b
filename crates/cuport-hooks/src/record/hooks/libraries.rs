//! The routines of cuBLAS, cuFFT and cuRAND that write to an array. Like a kernel, each may change
//! managed memory.

use super::execution::launching;
use crate::forward::call_next;
use crate::record::process::Host;
use crate::record::recorder::entered;

/// Exports each name that is made of a start, one of some middles, and an end. No routine has more
/// than 16 words and 2 floats as its arguments, and the calling convention lets it ignore the rest.
macro_rules! routines {
    ($([$($start:literal)+] $middles:tt $end:literal;)*) => { $($(routines!(@start $start $middles $end);)+)* };
    (@start $start:literal [$($middle:literal)+] $end:literal) => {
        $(routines!(@one concat!($start, $middle, $end); a b c d e f g h i j k l m n o p);)+
    };
    (@one $name:expr; $($word:ident)+) => {
        const _: () = {
            #[unsafe(export_name = $name)]
            extern "C" fn routine($($word: u64,)+ x: f64, y: f64) -> i32 {
                entered(|is_recorded| {
                    is_recorded.then(|| launching(0, Host(0)));
                    call_next!([$name]($($word: u64,)+ x: f64, y: f64) -> i32)
                })
            }
        };
    };
}

routines! {
    ["cublasS" "cublasD" "cublasC" "cublasZ"] [
        "axpy" "copy" "rot" "scal" "swap" "gemv" "symv" "syr" "syr2" "trmv" "trsv" "gemm" "symm" "syrk" "syr2k" "trmm" "trsm"
    ] "_v2";
    ["cublasS" "cublasD" "cublasC" "cublasZ"] ["geam" "gemmBatched"] "";
    ["cublasS" "cublasD"] ["ger"] "_v2";
    ["cublasC" "cublasZ"] ["geru" "gerc" "hemv" "her" "her2" "hemm" "herk" "her2k"] "_v2";
    ["cublasCs" "cublasZd"] ["rot" "scal"] "_v2";
    ["cufftExec"] ["C2C" "R2C" "C2R" "Z2Z" "D2Z" "Z2D"] "";
    ["curandGenerate"] ["" "LongLong" "Uniform" "UniformDouble" "Normal" "NormalDouble" "LogNormal" "LogNormalDouble"] "";
}
