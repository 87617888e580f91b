//! C's and CUDA's functions on numbers.

use super::value::Value;
use crate::syntax::Number;
use crate::types::{INT, Type, UNSIGNED};

/// The C functions that are methods of Rust's floats, as `c_name:rust_name`, or as one name if both
/// are the same. The C name also matches with the `f` suffix of its `float` version.
const METHODS: &str = "sqrt cbrt exp exp2 expm1:exp_m1 log:ln log2 log10 log1p:ln_1p pow:powf hypot sin cos tan asin acos atan atan2 \
    sinh cosh tanh asinh acosh atanh erf erfc lgamma tgamma floor ceil trunc round rint:round_ties_even nearbyint:round_ties_even \
    fmod fabs:abs fmin:min fmax:max copysign fma:mul_add rsqrt __fmaf_rn:mul_add __fsqrt_rn:sqrt __sin:fast_sin __cos:fast_cos \
    __tan:fast_tan __exp:fast_exp __log:fast_ln __log2:fast_log2 __pow:fast_powf __fdivide:fast_div";
/// The C functions that classify a float, with their Rust methods. They have no `f` suffix for
/// `float`.
const TESTS: [(&str, &str); 4] = [
    ("isnan", "is_nan"),
    ("isinf", "is_infinite"),
    ("isfinite", "is_finite"),
    ("signbit", "is_sign_negative"),
];
const OPERATORS: [(&str, &str); 7] = [
    ("__fadd_rn", "+"),
    ("__dadd_rn", "+"),
    ("__fsub_rn", "-"),
    ("__fmul_rn", "*"),
    ("__dmul_rn", "*"),
    ("__fdiv_rn", "/"),
    ("fdividef", "/"),
];

fn whole(number: i128, ty: &Type) -> Value {
    Value::literal(Number::Whole(number), ty)
}

/// Reinterprets the bits of `value` as the type `ty`, which has the same size.
pub(super) fn reinterpreted(value: Value, ty: &Type) -> Value {
    let bits = Type::Whole(false, 8 * ty.size() as u32);
    match (&value.ty, ty) {
        (Type::Real(_), Type::Whole(..)) => value.method("to_bits", &[], &bits).converted(ty),
        (Type::Whole(..), Type::Real(_)) => {
            Value::atom(format!("{}::from_bits({})", ty.number(), value.converted(&bits).text), ty)
        }
        _ => value.converted(ty),
    }
}

/// The low 24 bits of an integer, sign-extended if its type is signed.
fn low_24(value: Value) -> Value {
    let ty = value.ty.clone();
    match value.most {
        Some(..0x80_0000) => value,
        _ if ty == UNSIGNED => value.binary("&", whole(0xff_ffff, &ty)),
        _ => value.binary("<<", whole(8, &INT)).binary(">>", whole(8, &INT)),
    }
}

/// Translates a call of `name`, whose result has the type `ty`. Returns `None` for an unknown
/// function.
pub(super) fn call(name: &str, arguments: &[Value], ty: &Type) -> Option<Value> {
    let (first, others) = arguments.split_first()?;
    let (first, second) = (first.clone(), others.first().cloned());
    let as_result =
        |values: &[Value]| Vec::from_iter(values.iter().map(|value| value.clone().converted(ty)));
    let unsigned = Type::Whole(false, 8 * first.ty.size() as u32);
    let mut methods =
        METHODS.split_whitespace().map(|entry| entry.split_once(':').unwrap_or((entry, entry)));
    let method = methods.find(|(c, _)| name == *c || name.strip_suffix('f') == Some(c));
    let rounding = [("_rn", "round_ties_even"), ("_rd", "floor"), ("_ru", "ceil")]
        .into_iter()
        .find(|(ending, _)| name.ends_with(ending));
    Some(match name {
        // For `float`, CUDA's `rsqrt` is the GPU's approximate instruction.
        "rsqrt" | "rsqrtf" if ty.size() == 4 => first.method("fast_rsqrt", &[], ty),
        _ if let Some((_, method)) = method => {
            first.converted(ty).method(method, &as_result(others), ty)
        }
        _ if let Some((_, test)) = TESTS.iter().find(|(c, _)| *c == name) => {
            first.method(test, &[], &Type::Bool).converted(ty)
        }
        _ if let Some((_, operator)) = OPERATORS.iter().find(|(c, _)| *c == name) => {
            first.binary(operator, second?)
        }
        "abs" | "labs" | "llabs" => {
            first.method(if matches!(ty, Type::Real(_)) { "abs" } else { "wrapping_abs" }, &[], ty)
        }
        "min" | "max" | "umin" | "umax" => {
            let both = first.most.zip(second.as_ref()?.most);
            let most = both.map(|(a, b)| if name.ends_with("min") { a.min(b) } else { a.max(b) });
            first
                .converted(ty)
                .method(name.trim_start_matches('u'), &as_result(others), ty)
                .at_most(most)
        }
        "saturate" | "__saturatef" => {
            first.method("max", &[whole(0, ty)], ty).method("min", &[whole(1, ty)], ty)
        }
        "exp10f" | "exp10" => whole(10, ty).method("powf", &[first], ty),
        "__frcp_rn" => whole(1, ty).binary("/", first),
        "ldexp" | "ldexpf" | "scalbn" | "scalbnf" => {
            let power = second?.converted(&Type::Real(64)).method("exp2", &[], &Type::Real(64));
            first.converted(&Type::Real(64)).binary("*", power).converted(ty)
        }
        "lrint" | "lrintf" | "llrint" | "llrintf" => {
            first.clone().method("round_ties_even", &[], &first.ty).converted(ty)
        }
        "lround" | "lroundf" => first.clone().method("round", &[], &first.ty).converted(ty),
        "__int2float_rn" | "__uint2float_rn" | "__double2float_rn" | "__float2int_rz"
        | "__float2uint_rz" | "__double2int_rz" => first.converted(ty),
        _ if name.contains("int_r")
            && let Some((_, method)) = rounding =>
        {
            first.clone().method(method, &[], &first.ty).converted(ty)
        }
        _ if name.contains("_as_") => reinterpreted(first, ty),
        "__double2hiint" => {
            reinterpreted(first, &unsigned).binary(">>", whole(32, &INT)).converted(ty)
        }
        "__double2loint" => reinterpreted(first, &unsigned).converted(ty),
        "__hiloint2double" => {
            let [high, low] = [first, second?]
                .map(|half| half.converted(&UNSIGNED).converted(&Type::Whole(false, 64)));
            reinterpreted(high.binary("<<", whole(32, &INT)).binary("|", low), ty)
        }
        "__mul24" | "__umul24" | "mul24" | "umul24" => match (low_24(first), low_24(second?)) {
            (a, b) if a.most.zip(b.most).is_some_and(|(a, b)| a * b < 1 << 31) => a.binary("*", b),
            _ => {
                let [a, b] = [&arguments[0], &arguments[1]].map(|value| &value.text);
                Value::atom(
                    format!("{}mul24({a}, {b})", if *ty == UNSIGNED { "u" } else { "" }),
                    ty,
                )
            }
        },
        "__mulhi" | "__umulhi" => {
            let wide = Type::Whole(*ty == INT, 64);
            first
                .converted(&wide)
                .binary("*", second?.converted(&wide))
                .binary(">>", whole(32, &INT))
                .converted(ty)
        }
        "__sad" | "__usad" => {
            first.method("abs_diff", &[second?], ty).binary("+", others.get(1)?.clone())
        }
        "__popc" | "__popcll" => {
            first.method("count_ones", &[], &UNSIGNED).at_most(Some(64)).converted(ty)
        }
        "__clz" | "__clzll" => {
            first.method("leading_zeros", &[], &UNSIGNED).at_most(Some(64)).converted(ty)
        }
        "__ffs" | "__ffsll" => {
            // `__ffs` is the number of trailing zeros plus one. The remainder turns that into 0
            // when no bit is set.
            let (places, zeros) = (
                8 * first.ty.size() as i128 + 1,
                first.method("trailing_zeros", &[], &UNSIGNED).at_most(Some(64)),
            );
            zeros
                .binary("+", whole(1, &UNSIGNED))
                .binary("%", whole(places, &UNSIGNED))
                .converted(ty)
        }
        "__brev" => first.method("reverse_bits", &[], ty),
        _ => return None,
    })
}
