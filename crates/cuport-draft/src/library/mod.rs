//! The functions of CUDA and of C's library, and what each is in Rust. A new function is a row.
//!
//! In a row's text, `$0` is the first argument where it needs a type of its own and parentheses, and
//! `@0` is that argument as it is. `$t` is the thread, `$w` the lanes that run together, `$m` those in the
//! mask that is the first argument, `$h` the heap, and `$T` the result's type. A text that starts with `?`
//! gives a `bool`. `?0` is the first argument as a `bool`, `#0` as a `u32`, `^0` with a type of its own, and `&0` the cell that it
//! points to. `@*` is all arguments but the first, and `$s` the segments that a shuffle's last one asks for.

pub(crate) mod host;

use std::collections::HashMap;
use std::sync::LazyLock;

/// What a dispatcher calls if the number that it is given stands for no callee.
pub(crate) const NO_CALLEE: &str = "no callee";
/// The functions of `cutil_math.h` that `cuport-kernel`'s vectors have as methods.
pub(crate) const OF_VECTORS: [&str; 4] = ["dot", "cross", "length", "normalize"];

/// The functions on floats that are methods, as `c_name:rust_name`, or as one name if both are the same.
/// Each also has a form that ends in `f`. Their arguments are converted to the result's type.
const METHODS: &str = "sqrt cbrt exp exp2 expm1:exp_m1 log:ln log2 log10 log1p:ln_1p pow:powf hypot sin cos tan asin acos atan atan2 \
    sinh cosh tanh asinh acosh atanh erf erfc lgamma tgamma floor ceil trunc round rint:round_ties_even nearbyint:round_ties_even \
    fmod fabs:abs fmin:min fmax:max copysign fma:mul_add __fmaf_rn:mul_add __fma_rn:mul_add __fsqrt_rn:sqrt __dsqrt_rn:sqrt \
    __sin:fast_sin __cos:fast_cos __tan:fast_tan __exp:fast_exp __log:fast_ln __log2:fast_log2 __pow:fast_powf __fdivide:fast_div \
    rsqrt:approximate_rsqrt min max umin:min umax:max llmin:min llmax:max ullmin:min ullmax:max";

const PURE: &[(&str, &str)] = &[
    ("isnan __isnan __isnanf", "?$0.is_nan()"),
    ("isinf __isinf __isinff", "?$0.is_infinite()"),
    ("isfinite __finite __finitef", "?$0.is_finite()"),
    ("signbit", "?$0.is_sign_negative()"),
    ("__builtin_huge_val __builtin_huge_valf __builtin_inf __builtin_inff", "$T::INFINITY"),
    ("nan nanf __builtin_nan __builtin_nanf", "$T::NAN"),
    ("__builtin_expect", "$0"),
    ("__fadd_rn __dadd_rn", "$0 + $1"),
    ("__fsub_rn __dsub_rn", "$0 - $1"),
    ("__fmul_rn __dmul_rn", "$0 * $1"),
    ("__fdiv_rn __ddiv_rn fdividef", "$0 / $1"),
    ("__frcp_rn __drcp_rn", "$0.recip()"),
    ("abs labs llabs", "$0.wrapping_abs()"),
    ("saturate __saturatef", "$0.max(0.0).min(1.0)"),
    ("exp10 exp10f __exp10f", "$T::powf(10.0, @0)"),
    ("__log10f", "$0.fast_log2() * core::f32::consts::LOG10_2"),
    ("ldexp ldexpf scalbn scalbnf", "$0.ldexp(@1)"),
    ("frexp.fraction", "$0.frexp().0"),
    ("frexp.exponent", "$0.frexp().1"),
    ("modf.fraction", "(if $0.is_infinite() { 0.0 } else { $0.fract() }).copysign(@0)"),
    ("lround lroundf llround llroundf", "$0.round().to::<$T>()"),
    (
        "lrint lrintf llrint llrintf __float2ll_rn __float2ull_rn __double2ll_rn __double2int_rn __double2uint_rn",
        "$0.round_ties_even().to::<$T>()",
    ),
    (
        "__float2ll_rz __float2ull_rz __double2ll_rz __double2int_rz __double2uint_rz",
        "$0.to::<$T>()",
    ),
    ("__float2int_rn __float2uint_rn", "$0.round_ties_even() as $T"),
    ("__float2int_rd __float2uint_rd", "$0.floor() as $T"),
    ("__double2int_rd __double2uint_rd __double2ll_rd __float2ll_rd", "$0.floor().to::<$T>()"),
    ("__double2int_ru __double2uint_ru __double2ll_ru __float2ll_ru", "$0.ceil().to::<$T>()"),
    ("__float2int_ru __float2uint_ru", "$0.ceil() as $T"),
    (
        "__float2int_rz __float2uint_rz __int2float_rn __uint2float_rn __int2double_rn __double2float_rn",
        "$0 as $T",
    ),
    ("__float_as_int float_as_int __double_as_longlong __double2loint", "$0.to_bits() as $T"),
    ("__float_as_uint", "$0.to_bits()"),
    ("__int_as_float int_as_float", "f32::from_bits($0 as u32)"),
    ("__uint_as_float", "f32::from_bits(@0)"),
    ("__longlong_as_double", "f64::from_bits($0 as u64)"),
    ("__double2hiint", "($0.to_bits() >> 32) as i32"),
    ("__hiloint2double", "f64::from_bits((($0 as u64) << 32) | $1 as u32 as u64)"),
    ("__mul24 mul24", "mul24(@0, @1)"),
    ("__umul24 umul24", "umul24(@0, @1)"),
    ("__mulhi", "(($0 as i64 * $1 as i64) >> 32) as i32"),
    ("__umulhi", "(($0 as u64 * $1 as u64) >> 32) as u32"),
    ("__mul64hi", "(($0 as i128 * $1 as i128) >> 64) as i64"),
    ("__umul64hi", "(($0 as u128 * $1 as u128) >> 64) as u64"),
    ("__sad __usad", "$0.abs_diff(@1).wrapping_add(@2)"),
    ("__popc __popcll", "$0.count_ones() as i32"),
    ("__clz __clzll", "$0.leading_zeros() as i32"),
    ("__ffs ffs", "(($0.trailing_zeros() + 1) % 33) as i32"),
    ("__ffsll", "(($0.trailing_zeros() + 1) % 65) as i32"),
    ("__brev __brevll", "$0.reverse_bits()"),
    ("__byte_perm", "byte_perm(@0, @1, @2)"),
    ("dot", "$0.dot(@1)"),
    ("cross", "$0.cross(@1)"),
    ("length", "$0.length()"),
    ("normalize", "$0.normalize()"),
    ("%laneid", "$t.lane()"),
    ("%warpid", "$t.rank() / WARP"),
    ("%lanemask_eq", "1_u32 << $t.lane()"),
    ("%lanemask_lt", "!(u32::MAX << $t.lane())"),
    ("%lanemask_le", "u32::MAX >> (31 - $t.lane())"),
    ("%lanemask_gt", "!(u32::MAX >> (31 - $t.lane()))"),
    ("%lanemask_ge", "u32::MAX << $t.lane()"),
    ("%smid", "$t.multiprocessor()"),
];

const WITH_EFFECTS: &[(&str, &str)] = &[
    ("syncthreads", "$t.sync_threads()"),
    ("__syncthreads_count", "$t.sync_threads_count(?0) as i32"),
    ("__syncthreads_and", "?$t.sync_threads_and(?0)"),
    ("__syncthreads_or", "?$t.sync_threads_or(?0)"),
    ("__threadfence __threadfence_system", "$t.fence()"),
    ("__threadfence_block", "$t.fence_block()"),
    ("clock clock64 %clock %clock64", "$t.clock() as $T"),
    ("__trap", "panic!(\"the original traps here\")"),
    (NO_CALLEE, "panic!(\"a call goes through an address that is no function's or class's\")"),
    ("__activemask", "$t.active_lanes().members()"),
    ("__syncwarp", "$m.sync()"),
    ("__any any", "?$w.any(?0)"),
    ("__all all", "?$w.all(?0)"),
    ("__ballot ballot", "$w.ballot(?0)"),
    ("__any_sync", "?$m.any(?1)"),
    ("__all_sync", "?$m.all(?1)"),
    ("__ballot_sync", "$m.ballot(?1)"),
    ("__match_any_sync", "$m.match_any(^1)"),
    ("__shfl", "$w$s.shuffle(^0, #1)"),
    ("__shfl_up", "$w$s.shuffle_up(^0, #1)"),
    ("__shfl_down", "$w$s.shuffle_down(^0, #1)"),
    ("__shfl_xor", "$w$s.shuffle_xor(^0, #1)"),
    ("__shfl_sync", "$m$s.shuffle(^1, #2)"),
    ("__shfl_up_sync", "$m$s.shuffle_up(^1, #2)"),
    ("__shfl_down_sync", "$m$s.shuffle_down(^1, #2)"),
    ("__shfl_xor_sync", "$m$s.shuffle_xor(^1, #2)"),
    ("atomicAdd", "&0.atomic_add(@1)"),
    ("atomicSub", "&0.atomic_sub(@1)"),
    ("atomicExch", "&0.atomic_swap(@1)"),
    ("atomicMin", "&0.atomic_min(@1)"),
    ("atomicMax", "&0.atomic_max(@1)"),
    ("atomicAnd", "&0.atomic_and(@1)"),
    ("atomicOr", "&0.atomic_or(@1)"),
    ("atomicXor", "&0.atomic_xor(@1)"),
    ("atomicInc", "&0.atomic_inc(@1)"),
    ("atomicDec", "&0.atomic_dec(@1)"),
    ("atomicCAS", "&0.compare_swap(@1, @2)"),
    ("malloc", "$h.malloc(@0)"),
    ("free", "$h.free(@0)"),
];

/// The functions that end in `_rd`, `_ru` or `_rz`, and their methods of `Rounding`.
const DIRECTED: &[(&str, &str)] = &[
    ("__fadd __dadd", "sum(^0, @1)"),
    ("__fsub __dsub", "sum(^0, -$1)"),
    ("__fmul __dmul", "product(^0, @1)"),
    ("__fdiv __ddiv", "quotient(^0, @1)"),
    ("__frcp __drcp", "quotient(1.0, ^0)"),
    ("__fsqrt __dsqrt", "sqrt(^0)"),
    ("__double2float", "narrowed(@0)"),
    ("__int2float __uint2float", "narrowed($0 as f64)"),
];

/// The functions that need more than a row. `read::lowering` rewrites the first ones.
const OTHERS: &str = "sincos sincosf __sincosf frexp frexpf modf modff __ldg memcpy memset __assert_fail printf assert";

#[derive(Clone)]
pub(crate) struct Row {
    pub(crate) text: String,
    pub(crate) is_pure: bool,
    /// Whether the arguments are converted to the result's type first.
    pub(crate) is_method: bool,
}

static ROWS: LazyLock<HashMap<String, Row>> = LazyLock::new(|| {
    let mut rows = HashMap::new();
    for entry in METHODS.split_whitespace() {
        let (name, method) = entry.split_once(':').unwrap_or((entry, entry));
        let row = Row { text: format!("$0.{method}(@*)"), is_pure: true, is_method: true };
        rows.extend([(format!("{name}f"), row.clone()), (name.into(), row)]);
    }
    for (table, is_pure) in [(PURE, true), (WITH_EFFECTS, false)] {
        for &(names, text) in table {
            let names = if names == NO_CALLEE { vec![names] } else { names.split(' ').collect() };
            rows.extend(
                names.into_iter().map(|name| {
                    (name.into(), Row { text: text.into(), is_pure, is_method: false })
                }),
            );
        }
    }
    for (ending, direction) in [("rd", "Down"), ("ru", "Up"), ("rz", "TowardZero")] {
        for (names, method) in DIRECTED {
            let row = Row {
                text: format!("Rounding::{direction}.{method}"),
                is_pure: true,
                is_method: false,
            };
            rows.extend(names.split(' ').map(|name| (format!("{name}_{ending}"), row.clone())));
        }
    }
    rows
});

pub(crate) fn row(name: &str) -> Option<&'static Row> {
    ROWS.get(name)
}

pub(crate) fn knows(name: &str) -> bool {
    row(name).is_some() || is_texture(name) || OTHERS.split(' ').any(|other| other == name)
}

/// Whether it reads a texture or uses a surface.
pub(crate) fn is_texture(name: &str) -> bool {
    name.starts_with("tex") || name.starts_with("surf")
}

pub(crate) fn is_pure(name: &str) -> bool {
    row(name).map_or(name.starts_with("tex"), |row| row.is_pure)
}

/// Whether the function's row has `mark`, such as `$t`.
pub(crate) fn needs(name: &str, mark: &str) -> bool {
    row(name).is_some_and(|row| row.text.contains(mark))
}

/// Whether it is maths that gives a result through a pointer.
pub(crate) fn is_lowered(name: &str) -> bool {
    ["sincos", "frexp", "modf"]
        .contains(&name.strip_suffix('f').filter(|_| name != "modf").unwrap_or(name))
}
