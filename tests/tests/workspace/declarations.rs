//! Declarations that disagree with C++ do not compile, and say why.

use std::process::Command;
use std::{env, fs};

const PRELUDE: &str = r#"
    use cuport_device::*;
    mod bindings { include!(concat!(env!("OUT_DIR"), "/bindings.rs")); }
"#;

fn compile(source: &str) -> String {
    let (folder, dependencies) =
        (tempfile::tempdir().unwrap(), env::current_exe().unwrap().with_file_name(""));
    let libraries = fs::read_dir(&dependencies).unwrap().map(|entry| entry.unwrap().path());
    let library = libraries
        .filter(|path| {
            path.to_string_lossy().contains("libcuport_device-")
                && path.extension().unwrap() == "rlib"
        })
        .max_by_key(|path| path.metadata().unwrap().modified().unwrap());
    fs::write(folder.path().join("a.rs"), [PRELUDE, source].concat()).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.current_dir(&folder).env("OUT_DIR", env!("OUT_DIR")).args([
        "--edition=2024",
        "--crate-type=lib",
        "--cap-lints=allow",
        "a.rs",
        "-L",
    ]);
    rustc.arg(dependencies).arg(format!("--extern=cuport_device={}", library.unwrap().display()));
    String::from_utf8(rustc.output().unwrap().stderr).unwrap()
}

#[test]
fn each_mistake_is_named() {
    let row = |fields: &str| {
        format!(
            "#[derive(DeepCopy)] #[device(layout = bindings::row)] pub struct Row {{ {fields} }}"
        )
    };
    let right = row("#[device(len = n)] arr: Vec<f64>");
    let kernel = |declaration: &str| {
        format!("{right} #[kernels(\"shapes\")] unsafe extern \"C\" {{ {declaration} }}")
    };
    assert_eq!(compile(&kernel("unsafe fn poke(rows: *mut Row, index: i32);")), "");
    let generic = kernel("safe fn twice<T: Flat>(values: &mut [T], negate: bool);");
    for (source, message) in [
        (
            row("#[device(len = n)] arr: Vec<f32>"),
            "is a `*mut f32` on the device, but the C struct has a `*mut f64`",
        ),
        (row("arr: Vec<f64>"), "`n`"),
        (row("arr: Vec<f64>, n: i32, more: i32"), "`more`"),
        (row("arr: *mut f64, n: i32"), "`*mut f64` cannot be copied to the device"),
        (
            "#[derive(Clone, Copy, Flat)] #[repr(C)] struct S { a: &'static f32 }".into(),
            "would still lead to the host",
        ),
        (
            "#[derive(Clone, Copy, Flat)] #[repr(C)] struct S { a: bool }".into(),
            "`bool` cannot be copied to the device byte for byte",
        ),
        ("#[derive(Clone, Copy, Flat)] struct S { a: f32 }".into(), "add `#[repr(C)]`"),
        (kernel("unsafe fn poke(rows: *mut f64, index: i32);"), "in C++: poke(row*, int)"),
        (
            kernel("unsafe fn poke(rows: *const Row, index: i32);"),
            "declared: poke(row const*, int)",
        ),
        (
            kernel("unsafe fn survey(scene: &mut Row, sum: &mut f64);"),
            "in C++: survey(Scene*, double*)",
        ),
        (kernel("safe fn gone();"), "no kernel has this name"),
        (kernel("safe fn poke(rows: *mut Row, index: i32);"), "declare a slice, or an `unsafe fn`"),
        (
            kernel("unsafe fn poke(rows: *mut Row, index: i32);")
                + "fn f(g: &Gpu, r: &mut Device<[Row]>) { poke(g, Grid::new(1, 1), r, 0); }",
            "call to unsafe function",
        ),
        (
            generic
                + "pub fn f(g: &Gpu, v: &mut Device<[u8]>) { twice(g, Grid::new(1, 1), v, true); }",
            "declared: twice(unsigned char*",
        ),
    ] {
        let errors = compile(&source);
        assert!(errors.contains(message), "{source}\n{errors}");
    }
}
