//! The functions on floats.

use cuport_kernel::{Float, Global, Thread, kernel};

/// It is compiled against `std` on the host, and against the prelude's methods for a GPU.
#[rustfmt::skip]
#[macro_export]
macro_rules! exact_functions {
    ($x:expr) => {{
        let (x, y) = ($x, $x / 4.0);
        [
            x.sqrt(), x.mul_add(y, 3.0), (-x).floor(), (-x).ceil(), (-x).trunc(), x.round(), x.round_ties_even(), x.fract(),
            x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.ln_1p(), x.log2(), x.log10(), x.log(3.0), x.powf(y), x.powi(-3),
            x.cbrt(), x.hypot(y), (1e4 * x).sin(), (1e12 * x).cos(), x.tan(), y.asin(), y.acos(), x.atan(), x.atan2(-y),
            x.sinh(), x.cosh(), x.tanh(), x.asinh(), (x + 1.0).acosh(), y.atanh(), x.sin_cos().1, x.min(y), x / y,
        ]
    }};
}

#[kernel]
pub fn exact(
    t: Thread,
    inputs: &[f64],
    singles: &[Global<[f32; 36]>],
    doubles: &[Global<[f64; 36]>],
) {
    let x = inputs[t.global_x()];
    singles[t.global_x()].set(exact_functions!(x as f32));
    doubles[t.global_x()].set(exact_functions!(x));
}

#[kernel(instances(T = [f32, f64]))]
pub fn fast<T: Float>(t: Thread, inputs: &[f64], out: &[Global<[T; 14]>]) {
    let (x, y) = (T::of(inputs[t.global_x()]), T::of(0.75));
    out[t.global_x()].set([
        x.fast_rsqrt(),
        x.fast_div(y),
        x.fast_sin(),
        x.fast_cos(),
        (x * T::of(0.25)).fast_tan(),
        x.fast_exp(),
        x.fast_exp2(),
        x.fast_ln(),
        x.fast_log2(),
        x.fast_powf(y),
        x.rsqrt(),
        x.fmod(y),
        x.erf() + x.erfc(),
        (x + T::ONE).tgamma() / x.lgamma().exp(),
    ]);
}

#[kernel]
pub fn elementary(t: Thread, inputs: &[f64], out: &[Global<[f64; 8]>]) {
    let (x, y) = (inputs[t.global_x()], inputs[t.global_x()] as f32);
    let [a, b, c, d] = [y.exp(), y.ln(), y.sin(), y.cos()].map(f64::from);
    out[t.global_x()].set([x.exp(), x.ln(), x.sin(), x.cos(), a, b, c, d]);
}
