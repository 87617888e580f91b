//! The Rust bindings that `cuport new` generates have the same layouts as the types of the legacy
//! program.

use std::fs;
use std::path::Path;

use crate::folder;
use crate::new::{share_crates, shell};

/// The preamble of each legacy program, with macros that print layouts. `RUST` is its counterpart
/// for the ports.
const CPP: &str = r#"
    #include <stddef.h>
    #include <stdio.h>
    #define SIZE(T) printf("%zu %zu\n", sizeof(T), alignof(T))
    #define AT(T, field) printf("%zu %zu\n", offsetof(T, field), sizeof(((T *)0)->field))
"#;
const RUST: &str = r#"
    #![allow(unsafe_code, unused)]
    use crate::bindings::*;
    fn size<T>() -> String { format!("{} {}\n", size_of::<T>(), align_of::<T>()) }
    fn width<T, F>(_: fn(&T) -> *const F) -> usize { size_of::<F>() }
    macro_rules! at { ($type:ty, $field:ident) => {
        format!("{} {}\n", std::mem::offset_of!($type, $field), width(|it: &$type| &raw const it.$field))
    }}
    pub(crate) fn run(_: &[String], out: &mut dyn std::io::Write) -> anyhow::Result<()> {
        Ok(out.write_all(lines().concat().as_bytes())?)
    }
"#;

const PLAIN: &str = "int main() { SIZE(float4); AT(float4, w); }";
const PLAIN_PORT: &str = "fn lines() -> Vec<String> { vec![size::<float4>(), at!(float4, w)] }";

const MIXED: &str = r#"
    union Word { unsigned bits; float real; unsigned char bytes[4]; };
    struct Flags { char tag; unsigned kind : 3, level : 9; int shift : 5; short after; };
    template <class T> struct __align__(16) Triple { T items[3]; };
    template <class T> struct Either { char tag; union { T value; int code; }; };
    struct Record { char tag; Word word; Flags flags; Triple<float> triple; Either<double> either; };
    struct Precise { char tag; long double value; };
    int main() {
        SIZE(Word); SIZE(Flags); AT(Flags, after); SIZE(Triple<short>); SIZE(Either<double>);
        SIZE(Record); AT(Record, word); AT(Record, flags); AT(Record, triple); AT(Record, either);
        AT(Precise, value);
        static Record record;
        record.word.real = 1.5f, record.flags.kind = 5, record.flags.level = 300;
        record.flags.shift = -3, record.triple.items[2] = 2, record.either.value = 0.1;
        for (size_t i = 0; i < sizeof record; i++)
            printf("%d\n", ((unsigned char *)&record)[i]);
    }"#;
const MIXED_PORT: &str = r#"
    pub(crate) fn with_bytes(record: &Record) -> Vec<String> {
        let mut lines = vec![
            size::<Word>(), size::<Flags>(), at!(Flags, after), size::<Triple<i16>>(), size::<Either<f64>>(),
            size::<Record>(), at!(Record, word), at!(Record, flags), at!(Record, triple), at!(Record, either),
            at!(Precise, value),
        ];
        let bytes: &[u8] = unsafe { std::slice::from_raw_parts((&raw const *record).cast(), size_of::<Record>()) };
        lines.extend(bytes.iter().map(|byte| format!("{byte}\n")));
        lines
    }
    fn lines() -> Vec<String> {
        let mut zeros = std::mem::MaybeUninit::<Record>::zeroed();
        let record = unsafe { zeros.assume_init_mut() };
        record.word.real = 1.5;
        record.flags.set_kind(5);
        record.flags.set_level(300);
        record.flags.set_shift(-3);
        record.triple.items[2] = 2.0;
        record.either.__bindgen_anon_1.value = 0.1;
        with_bytes(record)
    }"#;
/// The kernel `fill` hides the name of `struct fill`, so the build cannot ask nvcc for that
/// struct's alignment. This must give a warning, not an error.
const MIXED_KERNEL: &str = r#"
    #include "types.h"
    struct fill { int unused; };
    __global__ void hide(struct fill *) {}
    __global__ void fill(Record *records, size_t, Word word) {
        records->word = word, records->flags.kind = 5, records->flags.level = 300;
        records->flags.shift = -3, records->triple.items[2] = 2, records->either.value = 0.1;
    }"#;
const MIXED_GPU: &str = r#"
    #![allow(unsafe_code)]
    use crate::bindings::*;
    #[cuport_device::kernels("port")]
    unsafe extern "C" { unsafe fn fill(records: &mut [Record], word: Word); }
    pub(crate) fn run(gpu: &cuport_device::Gpu, _: &[String], out: &mut dyn std::io::Write) -> anyhow::Result<()> {
        let mut records = gpu.zeros(1)?;
        unsafe { fill(gpu, cuport_device::Grid::new(1, 1), &mut records, Word { real: 1.5 })? };
        Ok(out.write_all(crate::cpu::with_bytes(&records.download()?[0]).concat().as_bytes())?)
    }"#;

const CELL: &str = "
    #include <real.h>
    struct Cell {
        char tag;
        real values[N];
    #ifdef TRACED
        int trace;
    #endif
        short last;
    };";
const REAL: &str = "#ifdef DOUBLE\ntypedef double real;\n#else\ntypedef float real;\n#endif";
const FLAGGED: &str = "
    #include <cell.h>
    int main() { SIZE(Cell); AT(Cell, values); AT(Cell, last); }";
const FLAGGED_PORT: &str =
    "fn lines() -> Vec<String> { vec![size::<Cell>(), at!(Cell, values), at!(Cell, last)] }";

/// A `build.rs` that binds the program's own header directly, so that bindgen itself has to obey
/// the `-I`, `-D` and `-U` flags.
const DIRECT: &str = r#"fn main() {
    cuport_build::Sample::new("legacy/flagged.cu")
        .flag("-I").flag("legacy/own headers")
        .flag("--include-path=legacy/shared")
        .flag("-D").flag("N=5,DOUBLE")
        .flag("-Xcompiler=-DTRACED").flag("-UTRACED")
        .bind("legacy/own headers/cell.h", &["Cell"])
        .kernels("kernels")
        .build();
}"#;

fn port(sample: &Path, lines: &str) {
    // These ports have the modules `cpu` and `gpu` in place of the template's `run`.
    let template = include_str!("../../template/lib.rs").split_once("use std").unwrap().0;
    let root = format!(
        "{template}mod cpu; mod gpu;
        pub fn run(gpu: Option<&cuport_device::Gpu>, arguments: &[String], out: &mut dyn std::io::Write) -> anyhow::Result<()> {{
            match gpu {{ Some(gpu) => gpu::run(gpu, arguments, out), None => cpu::run(arguments, out) }}
        }}"
    );
    let gpu = "pub(crate) fn run(_: &cuport_device::Gpu, all: &[String], out: &mut dyn std::io::Write) -> anyhow::Result<()> { crate::cpu::run(all, out) }";
    for (path, text) in
        [("src/lib.rs", &*root), ("src/gpu.rs", gpu), ("src/cpu.rs", &[RUST, lines].concat())]
    {
        fs::write(sample.join(path), text).unwrap();
    }
}

/// Each port prints the layouts of its bindings, and the matrix compares that with what its legacy
/// program printed. The samples share a workspace, so that dependencies are built only once.
#[test]
fn rust_has_the_layouts_that_the_legacy_programs_print() {
    let here = folder(&[
        ("plain.cu", &[CPP, PLAIN].concat()),
        ("mixed.cu", &[CPP, MIXED].concat()),
        ("flagged.cu", &[CPP, FLAGGED].concat()),
        ("own headers/cell.h", CELL),
        ("shared/real.h", REAL),
    ]);
    let project = here.path().join("plain");
    let made = shell(here.path(), "cuport new plain --kernels-only --from plain.cu");
    assert!(made.ended(0, &[]).contains("with bindings for no types"), "{made:?}");
    port(&project, PLAIN_PORT);
    share_crates(&project);
    let flagged = "../flagged.cu -I '../own headers' -I ../shared -D N=5 -D DOUBLE";
    for (name, from, lines) in [
        ("mixed", "../mixed.cu", MIXED_PORT),
        ("flagged", flagged, FLAGGED_PORT),
        ("direct", flagged, FLAGGED_PORT),
    ] {
        shell(&project, &format!("cuport new {name} --kernels-only --from {from}")).ended(0, &[]);
        port(&project.join("crates").join(name), lines);
    }
    for (path, text) in [
        ("crates/direct/build.rs", DIRECT),
        ("crates/mixed/kernels/port.cu", MIXED_KERNEL),
        ("crates/mixed/src/gpu.rs", MIXED_GPU),
    ] {
        fs::write(project.join(path), text).unwrap();
    }

    let ran = shell(&project, "cuport matrix --lane legacy-emu --lane port-cpu");
    let warning = "kernels/port.cu: nvcc does not tell the alignments";
    assert!(ran.ended(0, &[warning]).contains("8 passed, 0 failed"), "{ran:?}");
    let ran = shell(&project, "cuport matrix --sample mixed --lane port-emu");
    assert!(ran.ended(0, &[]).contains("1 passed, 0 failed"), "{ran:?}");
}
