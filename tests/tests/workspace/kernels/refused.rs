//! Unsound kernels whose errors quote the standard library. The quotes appear only where its source
//! is installed, so trybuild cannot record them. The others are in `cuport-device/tests/refused`.

use std::fs;

fn errors(body: &str) -> String {
    let out = tempfile::tempdir().unwrap();
    fs::create_dir(out.path().join("rust-kernels")).unwrap();
    fs::write(out.path().join("rust-kernels/not-built"), "this is a test").unwrap();
    let types = include_str!("../../../../crates/cuport-device/tests/refused/types.rs");
    let kernel = format!(
        "#[kernel] pub fn k(t: Thread, rows: &[Global<Row>], packed: &Global<Packed>) {{ {body}; }}"
    );
    crate::rustc::errors(&["#![forbid(unsafe_code)]\n", types, &kernel].concat(), out.path())
}

#[test]
fn unsound_accesses_do_not_compile() {
    assert_eq!(errors("rows[0].arr[0].set(packed.get().value.into())"), "");
    for (body, message) in [
        ("rows[0].arr.set(Vec::new())", "`Vec<f64>: Plain`"),
        (
            "let cell = &rows[0].arr[0]; std::thread::scope(|all| drop(all.spawn(|| cell.get())))",
            "cannot be shared between threads",
        ),
        ("cuport_kernel::cast::<u8>(&[Padded { tag: 0, value: 0 }])", "a type with padding"),
        (
            "#[derive(Clone, Copy, cuport_kernel::Flat)] #[repr(C, align(512))] struct Page(u8); \
             cuport_device::Gpu::cpu().upload(&vec![Page(1)])",
            "aligned to at most 256",
        ),
        ("packed.value.set(1)", "packed struct is not aligned"),
        ("cuport_kernel::shared!(t, odd: [u8; 3]); odd.load_acquire()", "moved in one access"),
    ] {
        let errors = errors(body);
        assert!(errors.split("\nerror").next().unwrap().contains(message), "{body}\n{errors}");
    }
}
