//! The routines of BLAS, each exported for its types and in both forms.

use std::sync::atomic::Ordering;

use super::arguments::{
    Argument, Call, Complex, DoubleComplex, Left, Number, Outcome, Scalar, Unit,
};
use super::{IMPLIED, LAST_STATUS, cublas, handle};
use crate::device::libraries::Element;
use crate::device::libraries::blas::Form::{General, Hermitian, Symmetric};
use crate::device::libraries::blas::Operation::{Adjoint, Transpose};
use crate::device::libraries::blas::{Blas, Handle, Operation, Triangle, Triangular};
use crate::device::unchecked::Failure;
use crate::error::Result;
use crate::process::Pointer;

type Real<T> = Scalar<<T as Number>::Real>;

/// Runs a routine, and returns its `cublasStatus_t`. `work` is a trait object, so that the hundreds of
/// callers share one copy of this function.
fn run(
    name: &'static str,
    id: u64,
    element: Element,
    work: &mut dyn FnMut(&mut Call<'_, '_>) -> Result,
) -> i32 {
    cublas(name, &mut |device| {
        let Handle { stream, points_to_device } = *handle(device, id)?;
        let result = device.routine(stream, |routine| {
            work(&mut Call { blas: Blas { routine, element }, points_to_device })
        });
        if let (IMPLIED, Err(error), Some(cause)) = (id, result, &device.cause) {
            let message = format!("`{name}` failed, and the program never looked: {cause}");
            let failure = Failure {
                site: device.here(),
                error,
                message,
                help: "check `cublasGetError()` after it",
            };
            device.unchecked.add(failure);
        }
        result
    })
}

/// Exports BLAS routines. Each entry gives the forms to export (`old`, `new` or `both`), the routine's
/// name for each element type `T`, its parameters and result, and the method of [`Blas`] that computes
/// it.
///
/// Every function of the new form declares a last parameter `out`. A routine without a result is not
/// passed one, and never uses it.
macro_rules! routines {
    ($($form:ident [$($type:ident $name:literal),+] $parameters:tt -> $outcome:ty => $method:ident $arguments:tt;)*) => {$($(
        const _: () = {
            type T = $type;
            routines!(@$form [$name] $parameters $outcome, $method $arguments);
        };
    )+)*};
    (@both [$name:literal] $($rest:tt)*) => {
        routines!(@old [$name] $($rest)*);
        routines!(@new [$name, "_v2"] $($rest)*);
    };
    (@old [$name:literal] ($($parameter:ident: $kind:ty),*) $outcome:ty, $method:ident $arguments:tt) => {
        #[unsafe(export_name = concat!("cublas", $name))]
        extern "C" fn old($($parameter: <$kind as Argument>::Old),*) -> <$outcome as Outcome>::Old {
            let mut result = Default::default();
            let status = run(concat!("cublas", $name), IMPLIED, T::ELEMENT, &mut |call| {
                $(let $parameter = <$kind>::from_old($parameter, call)?;)*
                result = <$outcome>::to_old(call.blas.$method $arguments?, call);
                Ok(())
            });
            LAST_STATUS.store(status, Ordering::Relaxed);
            result
        }
    };
    (@new [$($name:literal),+] ($($parameter:ident: $kind:ty),*) $outcome:ty, $method:ident $arguments:tt) => {
        #[unsafe(export_name = concat!("cublas", $($name),+))]
        extern "C" fn new(id: u64, $($parameter: <$kind as Argument>::New,)* out: Pointer) -> i32 {
            run(concat!("cublas", $($name),+), id, T::ELEMENT, &mut |call| {
                $(let $parameter = <$kind>::from_new($parameter, call)?;)*
                <$outcome>::to_new(call.blas.$method $arguments?, out, call)
            })
        }
    };
}

routines! {
    both [f32 "Isamax", f64 "Idamax", Complex "Icamax", DoubleComplex "Izamax"]
        (n: i32, x: u64, incx: i32) -> i32
        => extreme(n, ("x", x, incx), true);
    both [f32 "Isamin", f64 "Idamin", Complex "Icamin", DoubleComplex "Izamin"]
        (n: i32, x: u64, incx: i32) -> i32
        => extreme(n, ("x", x, incx), false);
    both [f32 "Sasum", f64 "Dasum", Complex "Scasum", DoubleComplex "Dzasum"]
        (n: i32, x: u64, incx: i32) -> Real<T>
        => asum(n, ("x", x, incx));
    both [f32 "Snrm2", f64 "Dnrm2", Complex "Scnrm2", DoubleComplex "Dznrm2"]
        (n: i32, x: u64, incx: i32) -> Real<T>
        => nrm2(n, ("x", x, incx));
    both [f32 "Sdot", f64 "Ddot", Complex "Cdotu", DoubleComplex "Zdotu"]
        (n: i32, x: u64, incx: i32, y: u64, incy: i32) -> Scalar<T>
        => dot(n, ("x", x, incx), ("y", y, incy), Transpose);
    both [Complex "Cdotc", DoubleComplex "Zdotc"]
        (n: i32, x: u64, incx: i32, y: u64, incy: i32) -> Scalar<T>
        => dot(n, ("x", x, incx), ("y", y, incy), Adjoint);
    both [f32 "Sscal", f64 "Dscal", Complex "Cscal", DoubleComplex "Zscal"]
        (n: i32, alpha: Scalar<T>, x: u64, incx: i32) -> ()
        => scal(n, alpha, ("x", x, incx));
    both [Complex "Csscal", DoubleComplex "Zdscal"]
        (n: i32, alpha: Real<T>, x: u64, incx: i32) -> ()
        => scal(n, alpha, ("x", x, incx));
    both [f32 "Saxpy", f64 "Daxpy", Complex "Caxpy", DoubleComplex "Zaxpy"]
        (n: i32, alpha: Scalar<T>, x: u64, incx: i32, y: u64, incy: i32) -> ()
        => axpy(n, alpha, ("x", x, incx), ("y", y, incy));
    both [f32 "Scopy", f64 "Dcopy", Complex "Ccopy", DoubleComplex "Zcopy"]
        (n: i32, x: u64, incx: i32, y: u64, incy: i32) -> ()
        => copy(n, ("x", x, incx), ("y", y, incy));
    both [f32 "Sswap", f64 "Dswap", Complex "Cswap", DoubleComplex "Zswap"]
        (n: i32, x: u64, incx: i32, y: u64, incy: i32) -> ()
        => swap(n, ("x", x, incx), ("y", y, incy));
    both [f32 "Srot", f64 "Drot", Complex "Crot", DoubleComplex "Zrot"]
        (n: i32, x: u64, incx: i32, y: u64, incy: i32, cosine: Real<T>, sine: Scalar<T>) -> ()
        => rot(n, ("x", x, incx), ("y", y, incy), cosine, sine);
    both [Complex "Csrot", DoubleComplex "Zdrot"]
        (n: i32, x: u64, incx: i32, y: u64, incy: i32, cosine: Real<T>, sine: Real<T>) -> ()
        => rot(n, ("x", x, incx), ("y", y, incy), cosine, sine);

    both [f32 "Sgemv", f64 "Dgemv", Complex "Cgemv", DoubleComplex "Zgemv"]
        (operation: Operation, m: i32, n: i32, alpha: Scalar<T>, a: u64, lda: i32, x: u64, incx: i32, beta: Scalar<T>, y: u64, incy: i32) -> ()
        => mv([m, n], (("A", a, lda), General, operation), [alpha, beta], [("x", x, incx), ("y", y, incy)]);
    both [f32 "Ssymv", f64 "Dsymv"]
        (triangle: Triangle, n: i32, alpha: Scalar<T>, a: u64, lda: i32, x: u64, incx: i32, beta: Scalar<T>, y: u64, incy: i32) -> ()
        => mv([n, n], (("A", a, lda), Symmetric(triangle), Operation::None), [alpha, beta], [("x", x, incx), ("y", y, incy)]);
    both [Complex "Chemv", DoubleComplex "Zhemv"]
        (triangle: Triangle, n: i32, alpha: Scalar<T>, a: u64, lda: i32, x: u64, incx: i32, beta: Scalar<T>, y: u64, incy: i32) -> ()
        => mv([n, n], (("A", a, lda), Hermitian(triangle), Operation::None), [alpha, beta], [("x", x, incx), ("y", y, incy)]);
    both [f32 "Sger", f64 "Dger", Complex "Cgeru", DoubleComplex "Zgeru"]
        (m: i32, n: i32, alpha: Scalar<T>, x: u64, incx: i32, y: u64, incy: i32, a: u64, lda: i32) -> ()
        => rank_one([m, n], alpha, (("x", x, incx), Some(("y", y, incy))), (("A", a, lda), General), Transpose);
    both [Complex "Cgerc", DoubleComplex "Zgerc"]
        (m: i32, n: i32, alpha: Scalar<T>, x: u64, incx: i32, y: u64, incy: i32, a: u64, lda: i32) -> ()
        => rank_one([m, n], alpha, (("x", x, incx), Some(("y", y, incy))), (("A", a, lda), General), Adjoint);
    both [f32 "Ssyr", f64 "Dsyr"]
        (triangle: Triangle, n: i32, alpha: Real<T>, x: u64, incx: i32, a: u64, lda: i32) -> ()
        => rank_one([n, n], alpha, (("x", x, incx), None), (("A", a, lda), Symmetric(triangle)), Transpose);
    both [f32 "Ssyr2", f64 "Dsyr2"]
        (triangle: Triangle, n: i32, alpha: Scalar<T>, x: u64, incx: i32, y: u64, incy: i32, a: u64, lda: i32) -> ()
        => rank_one([n, n], alpha, (("x", x, incx), Some(("y", y, incy))), (("A", a, lda), Symmetric(triangle)), Transpose);
    both [Complex "Cher", DoubleComplex "Zher"]
        (triangle: Triangle, n: i32, alpha: Real<T>, x: u64, incx: i32, a: u64, lda: i32) -> ()
        => rank_one([n, n], alpha, (("x", x, incx), None), (("A", a, lda), Hermitian(triangle)), Adjoint);
    both [Complex "Cher2", DoubleComplex "Zher2"]
        (triangle: Triangle, n: i32, alpha: Scalar<T>, x: u64, incx: i32, y: u64, incy: i32, a: u64, lda: i32) -> ()
        => rank_one([n, n], alpha, (("x", x, incx), Some(("y", y, incy))), (("A", a, lda), Hermitian(triangle)), Adjoint);
    both [f32 "Strmv", f64 "Dtrmv", Complex "Ctrmv", DoubleComplex "Ztrmv"]
        (triangle: Triangle, operation: Operation, is_unit: Unit, n: i32, a: u64, lda: i32, x: u64, incx: i32) -> ()
        => trv(n, Triangular { stored: ("A", a, lda), triangle, operation, is_unit }, ("x", x, incx), false);
    both [f32 "Strsv", f64 "Dtrsv", Complex "Ctrsv", DoubleComplex "Ztrsv"]
        (triangle: Triangle, operation: Operation, is_unit: Unit, n: i32, a: u64, lda: i32, x: u64, incx: i32) -> ()
        => trv(n, Triangular { stored: ("A", a, lda), triangle, operation, is_unit }, ("x", x, incx), true);

    both [f32 "Sgemm", f64 "Dgemm", Complex "Cgemm", DoubleComplex "Zgemm"]
        (on_a: Operation, on_b: Operation, m: i32, n: i32, k: i32, alpha: Scalar<T>, a: u64, lda: i32, b: u64, ldb: i32, beta: Scalar<T>, c: u64, ldc: i32) -> ()
        => gemm([m, n, k], [alpha, beta], [(("A", a, lda), on_a), (("B", b, ldb), on_b)], ("C", c, ldc));
    both [f32 "Ssymm", f64 "Dsymm", Complex "Csymm", DoubleComplex "Zsymm"]
        (is_left: Left, triangle: Triangle, m: i32, n: i32, alpha: Scalar<T>, a: u64, lda: i32, b: u64, ldb: i32, beta: Scalar<T>, c: u64, ldc: i32) -> ()
        => symm([m, n], is_left, [alpha, beta], (("A", a, lda), Symmetric(triangle)), [("B", b, ldb), ("C", c, ldc)]);
    both [Complex "Chemm", DoubleComplex "Zhemm"]
        (is_left: Left, triangle: Triangle, m: i32, n: i32, alpha: Scalar<T>, a: u64, lda: i32, b: u64, ldb: i32, beta: Scalar<T>, c: u64, ldc: i32) -> ()
        => symm([m, n], is_left, [alpha, beta], (("A", a, lda), Hermitian(triangle)), [("B", b, ldb), ("C", c, ldc)]);
    both [f32 "Ssyrk", f64 "Dsyrk", Complex "Csyrk", DoubleComplex "Zsyrk"]
        (triangle: Triangle, operation: Operation, n: i32, k: i32, alpha: Scalar<T>, a: u64, lda: i32, beta: Scalar<T>, c: u64, ldc: i32) -> ()
        => rank_k([n, k], operation, [alpha, beta], (("A", a, lda), None), (("C", c, ldc), Symmetric(triangle)));
    both [f32 "Ssyr2k", f64 "Dsyr2k", Complex "Csyr2k", DoubleComplex "Zsyr2k"]
        (triangle: Triangle, operation: Operation, n: i32, k: i32, alpha: Scalar<T>, a: u64, lda: i32, b: u64, ldb: i32, beta: Scalar<T>, c: u64, ldc: i32) -> ()
        => rank_k([n, k], operation, [alpha, beta], (("A", a, lda), Some(("B", b, ldb))), (("C", c, ldc), Symmetric(triangle)));
    both [Complex "Cherk", DoubleComplex "Zherk"]
        (triangle: Triangle, operation: Operation, n: i32, k: i32, alpha: Real<T>, a: u64, lda: i32, beta: Real<T>, c: u64, ldc: i32) -> ()
        => rank_k([n, k], operation, [alpha, beta], (("A", a, lda), None), (("C", c, ldc), Hermitian(triangle)));
    both [Complex "Cher2k", DoubleComplex "Zher2k"]
        (triangle: Triangle, operation: Operation, n: i32, k: i32, alpha: Scalar<T>, a: u64, lda: i32, b: u64, ldb: i32, beta: Real<T>, c: u64, ldc: i32) -> ()
        => rank_k([n, k], operation, [alpha, beta], (("A", a, lda), Some(("B", b, ldb))), (("C", c, ldc), Hermitian(triangle)));
    both [f32 "Strsm", f64 "Dtrsm", Complex "Ctrsm", DoubleComplex "Ztrsm"]
        (is_left: Left, triangle: Triangle, operation: Operation, is_unit: Unit, m: i32, n: i32, alpha: Scalar<T>, a: u64, lda: i32, b: u64, ldb: i32) -> ()
        => trm([m, n], alpha, (Triangular { stored: ("A", a, lda), triangle, operation, is_unit }, is_left), [("B", b, ldb); 2], true);
    old [f32 "Strmm", f64 "Dtrmm", Complex "Ctrmm", DoubleComplex "Ztrmm"]
        (is_left: Left, triangle: Triangle, operation: Operation, is_unit: Unit, m: i32, n: i32, alpha: Scalar<T>, a: u64, lda: i32, b: u64, ldb: i32) -> ()
        => trm([m, n], alpha, (Triangular { stored: ("A", a, lda), triangle, operation, is_unit }, is_left), [("B", b, ldb); 2], false);
    new [f32 "Strmm_v2", f64 "Dtrmm_v2", Complex "Ctrmm_v2", DoubleComplex "Ztrmm_v2"]
        (is_left: Left, triangle: Triangle, operation: Operation, is_unit: Unit, m: i32, n: i32, alpha: Scalar<T>, a: u64, lda: i32, b: u64, ldb: i32, c: u64, ldc: i32) -> ()
        => trm([m, n], alpha, (Triangular { stored: ("A", a, lda), triangle, operation, is_unit }, is_left), [("B", b, ldb), ("C", c, ldc)], false);
    new [f32 "Sgeam", f64 "Dgeam", Complex "Cgeam", DoubleComplex "Zgeam"]
        (on_a: Operation, on_b: Operation, m: i32, n: i32, alpha: Scalar<T>, a: u64, lda: i32, beta: Scalar<T>, b: u64, ldb: i32, c: u64, ldc: i32) -> ()
        => geam([m, n], [alpha, beta], [(("A", a, lda), on_a), (("B", b, ldb), on_b)], ("C", c, ldc));
}
