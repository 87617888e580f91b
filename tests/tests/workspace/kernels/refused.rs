//! Programs that would break the argument for safety in `cuport-kernel`'s documentation. None compiles.

use std::fs;

const PRELUDE: &str = "#![forbid(unsafe_code)]
    use cuport_device::{Device, Flat, DeepCopy, CType, Gpu, Grid};
    use cuport_kernel::{Global, Shared, ReadOnly, Thread, cast, cast_cells, kernel, shared};
    #[derive(CType)] #[repr(C)] pub struct row { arr: *mut f64, n: i32 }
    #[derive(DeepCopy)] #[device(layout = row)] pub struct Row { #[device(len = n)] arr: Vec<f64> }
    #[derive(Clone, Copy, Flat)] #[repr(C)] pub struct Padded { tag: u8, value: u32 }
    #[derive(Clone, Copy, Flat)] #[repr(C, packed)] pub struct Packed { tag: u8, value: u32 }
    #[kernel] pub fn copy(t: Thread, from: &[f32], to: &[Global<f32>]) { to[t.global_x()].set(from[0]); }
";

fn errors(source: &str) -> String {
    let out = tempfile::tempdir().unwrap();
    fs::create_dir(out.path().join("rust-kernels")).unwrap();
    fs::write(out.path().join("rust-kernels/not-built"), "this is a test").unwrap();
    crate::rustc::errors(&[PRELUDE, source].concat(), out.path())
}

#[track_caller]
fn assert_refused(cases: &[(&str, &str)], around: impl Fn(&str) -> String) {
    for (source, message) in cases {
        let errors = errors(&around(source));
        assert!(errors.split("\nerror").next().unwrap().contains(message), "{source}\n{errors}");
    }
}

#[test]
fn the_host_cannot_pass_what_a_kernel_could_misuse() {
    let around = |body: &str| {
        format!(
            "pub fn f(gpu: &Gpu, g: Grid, mut a: Device<[f32]>, mut b: Device<[f32]>) {{ {body}; }}"
        )
    };
    assert_eq!(errors(&around("copy(gpu, g, &a, &mut b)")), "");
    let cases = [
        ("copy(gpu, g, &a, &mut a)", "cannot borrow `a` as mutable"),
        ("copy(gpu, g, &a.view(), &mut a.view_mut())", "cannot borrow `a` as mutable"),
        ("copy(gpu, g, &a, &b)", "types differ in mutability"),
        ("copy(gpu, g, &vec![1.0_f32], &mut b)", "needs an array of `f32` in device memory"),
        (
            "copy(gpu, g, &gpu.zeros::<u8>(4).unwrap(), &mut b)",
            "needs an array of `f32` in device memory",
        ),
        ("drop(a); copy(gpu, g, &a, &mut b)", "borrow of moved value"),
    ];
    assert_refused(&cases, around);
}

#[test]
fn a_kernel_cannot_take_what_the_host_could_not_lend() {
    let cases = [
        ("fn k(t: Thread, x: &mut [f32]) {}", "cannot be `&mut`"),
        ("fn k(t: Thread, x: *const f32) {}", "`*const f32` is not plain data"),
        ("fn k(t: Thread, x: &[bool]) {}", "`bool` is not plain data"),
        ("fn k(t: Thread, x: char) {}", "`char` is not plain data"),
        ("fn k(t: Thread, x: &[Row]) {}", "`Row` is not plain data"),
        ("fn k(t: Thread, x: &[Shared<f32>]) {}", "is not plain data"),
        ("fn k(t: Thread, x: &'static [f32]) {}", "'static"),
        ("fn k(t: Thread<'static>) {}", "'static"),
        (
            "fn k(t: Thread, x: &[own::Global<u8>]) {} mod own { pub struct Global<T>(pub [T; 99]); }",
            "mismatched types",
        ),
        ("unsafe fn k(t: Thread) {}", "a kernel is a safe function"),
        ("fn k(x: f32) {}", "first parameter is its thread"),
        ("fn k<T>(t: Thread) {}", "instances(T = [f32, f64])"),
    ];
    assert_refused(&cases, |kernel| format!("#[kernel] pub {kernel}"));
}

#[test]
fn a_kernel_cannot_reach_memory_but_through_cells() {
    let around = |body: &str| {
        format!(
            "#[kernel] pub fn k(t: Thread, x: &[f32], y: &[Global<f32>], rows: &[Global<Row>], view: &ReadOnly<Row>, packed: &Global<Packed>) {{ {body}; }}"
        )
    };
    assert_eq!(
        errors(&around(
            "rows[0].arr[0].set(view.arr[0].get()); y[0].set(packed.get().value as f32)"
        )),
        ""
    );
    let cases = [
        ("x[0] = 1.0", "cannot assign"),
        ("y[0] = y[1]", "cannot assign"),
        ("let _: &f32 = &y[0]", "mismatched types"),
        ("view.arr[0].set(1.0)", "`set`"),
        ("rows[0].n.set(9)", "no field `n`"),
        ("rows[0].arr.set(Vec::new())", "`set`"),
        ("rows[0].set(rows[1].get())", "`set`"),
        ("cast_cells::<u64, _>(rows)", "`Row` is not plain data"),
        ("cast::<bool>(x)", "`bool` is not plain data"),
        ("cast::<u8>(&[Padded { tag: 0, value: 0 }])", "a type with padding"),
        ("packed.value.set(1)", "packed struct is not aligned"),
        ("shared!(t, pointer: &f32)", "is not plain data"),
        ("shared!(t, odd: [u8; 3]); odd.load_acquire()", "moved in one access"),
        ("shared!(t, kept: f32); let _: &'static Shared<f32> = kept", "'static"),
        (
            "std::thread::scope(|scope| drop(scope.spawn(|| t.sync_threads())))",
            "cannot be shared between threads",
        ),
        (
            "std::thread::scope(|scope| drop(scope.spawn(|| y[0].get())))",
            "cannot be shared between threads",
        ),
        ("*std::ptr::null::<f32>()", "dereference of raw pointer is unsafe"),
    ];
    assert_refused(&cases, around);
}
