//! Rust declarations that disagree with C++ do not compile, and the error says why.
//!
//! A twin is a Rust struct that is meant to have the layout of the C++ struct of the same name.

const PRELUDE: &str = r#"
    use cuport_device::*;
    mod bindings { include!(concat!(env!("OUT_DIR"), "/bindings.rs")); }
"#;

fn compile(source: &str) -> String {
    compile_crate(&[PRELUDE, source].concat())
}

fn compile_crate(source: &str) -> String {
    crate::rustc::errors(source, env!("OUT_DIR").as_ref())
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

#[test]
fn bindings_need_no_std() {
    assert_eq!(compile_crate(&["#![no_std]", PRELUDE].concat()), "");
}

/// The source of a `Flat` struct.
fn flat(name: &str, fields: &str) -> String {
    format!("#[derive(Clone, Copy, Flat)] #[repr(C)] pub struct {name} {{ {fields} }}")
}

/// The source of a C struct with the fields `raw`, which has pointers, and of a `DeepCopy` struct
/// of the same name in the module `host`, which is uploaded with that layout.
fn deep(name: &str, raw: &str, host: &str) -> String {
    format!(
        "#[derive(CType)] #[repr(C)] pub struct {name} {{ {raw} }}
        mod host {{ use super::*; #[derive(DeepCopy)] #[device(layout = super::{name})] pub struct {name} {{ {host} }} }}"
    )
}

/// The source of a module that holds `types` and the declaration of a kernel from `twins.cu`.
fn twin(index: usize, types: &str, kernel: &str) -> String {
    format!(
        "pub mod case_{index} {{ use super::*; {types}
            #[kernels(\"twins\")] unsafe extern \"C\" {{ unsafe fn {kernel}; }} }}"
    )
}

const PARTICLE: &str = "particle(it: Particle)";
const ALIGNED: &str = "#[repr(align(16))]";

fn chain(quad: &str, point: &str) -> String {
    let raw = format!("next: *mut Chain, quads: *mut Quad, points: *mut {point}");
    let host = format!("next: Option<Box<Self>>, quads: Vec<Quad>, points: Vec<{point}>");
    quad.to_owned() + &deep("Chain", &raw, &host)
}

#[test]
fn twins_may_differ_in_all_but_their_layout() {
    let quad = ALIGNED.to_owned() + &flat("Quad", "x: f32, y: f32, z: f32");
    // Matching this many field names must stay within rustc's step limit for evaluating constants.
    let wide: String = (0..200).map(|index| format!("other_{index}: i32,")).collect();
    let wide = wide + "rest: [i32; 300]";
    let octree = "#[derive(DeepCopy)] #[device(layout = bindings::Octree)] pub struct Octree {
        children: [Option<Box<Self>>; 8], base: Box<bindings::Base>, weights: Vec<u8> }";
    let twins = [
        (String::new(), "mixed(it: &mut bindings::Mixed)"),
        (octree.into(), "octree(it: &mut Octree)"),
        (
            flat("Particle", "at: bindings::float3, id: i32, mass: f64, tag: i8, mode: u32"),
            PARTICLE,
        ),
        (flat("Particle", "at: [f32; 3], id: u32, mass: f64, tag: u8, mode: i32"), PARTICLE),
        (
            flat("Particle", "x: f32, yz: [f32; 2], n: i32, m: f64, t: i8, _pad: [u8; 3], k: i32"),
            PARTICLE,
        ),
        (flat("Flags", "bits: u16, value: f32"), "flags(it: &Flags)"),
        (flat("Flags", "bits: u32, value: [u8; 4]"), "flags(it: &Flags)"),
        (flat("Word", "real: f32"), "word(it: &mut Word)"),
        (
            "#[derive(Clone, Copy, Flat)] #[repr(C)] pub union Word { real: f32, bits: u32 }"
                .into(),
            "word(it: &mut Word)",
        ),
        (ALIGNED.to_owned() + &flat("Quad", "all: [f32; 4]"), "quad(it: &mut Quad)"),
        (flat("Image", "pixels: [f32; 200000], width: i32"), "image(it: &mut Image)"),
        (flat("Image", "pixels: [[f32; 500]; 400], width: i32"), "image(it: &mut Image)"),
        (flat("Wide", &wide), "wide(it: &mut Wide)"),
        (flat("Local", "count: i32"), "local(it: &mut Local)"),
        (flat("Pair<T>", "both: [T; 2]"), "pair(it: &mut Pair<f64>)"),
        (chain(&quad, "f32"), "chain(it: &mut host::Chain)"),
        (chain(&quad, "[f32; 3]"), "chain(it: &mut host::Chain)"),
        (
            quad.clone() + &deep("Secretive", "quad: *mut Quad", "quad: Box<Quad>"),
            "secretive(it: &mut host::Secretive, x: &mut f32)",
        ),
    ];
    let twins = twins.iter().enumerate().map(|(index, (types, kernel))| twin(index, types, kernel));
    assert_eq!(compile(&twins.collect::<String>()), "");
}

#[test]
fn a_twin_with_another_layout_is_named_with_the_field_and_both_values() {
    let particle = |fields: &str| (flat("Particle", fields), PARTICLE);
    let holder = "#[derive(DeepCopy)] #[device(layout = bindings::Holder)]
        pub struct Holder { next: Option<Box<Self>>, inner: Box<bindings::Inner> }";
    let quad = flat("Quad", "x: f32, y: f32, z: f32, w: f32");
    let in_chain = "chain(it: &mut host::Chain)";
    let wrong = [
        (
            particle("at: [f32; 3], id: f32, mass: f64, tag: i8, mode: u32"),
            "`Particle` has another layout in Rust than in the kernel; change one of them
             in C++: `Particle.id` is an integer of size 4 at offset 12
            in Rust: `Particle.id` is a float of size 4 at offset 12",
        ),
        (
            particle("at: [f32; 3], id: i32, mass: f64, tag: i32, mode: u32"),
            "`Particle.tag` is an integer of size 1 at offset 24
            in Rust: `Particle.tag` is an integer of size 4 at offset 24",
        ),
        (
            particle("at: [f32; 3], mode: u32, mass: f64, tag: i8, id: i32"),
            "`Particle.mode` is an integer of size 4 at offset 28
            in Rust: `Particle.mode` is an integer of size 4 at offset 12",
        ),
        (
            particle("at: [f32; 3], mass: f64, tag: i8, mode: u32"),
            "`Particle.id` is an integer of size 4 at offset 12 in Rust: no field is there",
        ),
        (
            particle("at: [f32; 3], id: i32, mass: f64, tag: i8, mode: u32, more: u8"),
            "its size is 32 in C++ and 40 in Rust",
        ),
        (
            (
                flat("Xzy", "x: f32, z: f32, y: f32")
                    + &flat("Particle", "at: Xzy, id: i32, mass: f64, tag: i8, mode: u32"),
                PARTICLE,
            ),
            "`Particle.at.z` in `float3` is a float of size 4 at offset 8
            in Rust: `Particle.at.z` in `Xzy` is a float of size 4 at offset 4",
        ),
        (
            (flat("Flags", "bits: f32, value: f32"), "flags(it: &Flags)"),
            "`Flags.low` is a bit-field of size 1 at offset 0 in Rust: `Flags.bits` is a float",
        ),
        (
            (flat("Flags", "bits: u8, value: f32"), "flags(it: &Flags)"),
            "`Flags.high` is a bit-field of size 2 at offset 0 in Rust: no field is there",
        ),
        (
            (flat("Word", "real: i32"), "word(it: &mut Word)"),
            "`Word.real` is a float of size 4 at offset 0 in Rust: `Word.real` is an integer",
        ),
        (
            (flat("Image", "most: [f32; 199999], last: [i32; 2]"), "image(it: &mut Image)"),
            "`Image.pixels[99999].second` in `Pair<float>` is a float of size 4 at offset 799996",
        ),
        (
            (flat("Local", "count: i16"), "local(it: &mut Local)"),
            "`Local.count` is an integer of size 2 at offset 0 its size is 4 in C++ and 2 in Rust",
        ),
        (
            (flat("Pair<T>", "first: T, second: f32"), "pair(it: &mut Pair<f64>)"),
            "`Pair<double>.second` is a float of size 8 at offset 8
            in Rust: `Pair.second` is a float of size 4 at offset 8",
        ),
        (
            (String::new(), "seen(it: &mut bindings::Seen)"),
            "`Seen.time` is a float of size 4 at offset 0 in Rust: `Seen.time` is a float of size 8",
        ),
        (
            (holder.into(), "holder(it: &mut Holder)"),
            "`Inner.count` is an integer of size 4 at offset 4
            in Rust: `Inner.count` is an integer of size 4 at offset 0",
        ),
        (
            (quad.clone(), "quad(it: &mut Quad)"),
            "its alignment is 16 in C++ and 4 in Rust; add `#[repr(align(16))]`",
        ),
        (
            (chain(&format!("#[repr(align(8))] {quad}"), "f32"), in_chain),
            "`Quad` has another layout in Rust than in the kernel; change one of them
            its alignment is 16 in C++ and 8 in Rust",
        ),
        (
            (
                format!("{quad} {ALIGNED}")
                    + &deep(
                        "Mesh",
                        "centre: Quad, corners: *const Quad",
                        "centre: Quad, corners: Vec<Quad>",
                    ),
                "mesh(it: &mut host::Mesh)",
            ),
            "`float4` has another layout in Rust than in the kernel; change one of them
            its alignment is 16 in C++ and 4 in Rust",
        ),
        (
            (chain(&(ALIGNED.to_owned() + &quad), "i32"), in_chain),
            "`Chain.points[..].x` in `float3` is a float of size 4 at offset 0
            in Rust: `Chain.points[..]` is an integer",
        ),
        (
            (flat("Chain", "next: f64, quads: u64, points: u64"), "chain(it: &mut Chain)"),
            "`Chain.next` is a pointer of size 8 at offset 0 in Rust: `Chain.next` is a float",
        ),
    ];
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let twins = wrong.iter().enumerate().map(|(index, ((types, it), _))| twin(index, types, it));
    let errors = compile(&twins.collect::<String>());
    for (_, message) in &wrong {
        assert!(words(&errors).contains(&words(message)), "{message}\n{errors}");
    }
    assert_eq!(errors.matches("error[E0080]").count(), wrong.len(), "{errors}");
}

#[test]
fn a_generic_twin_is_checked_for_each_type_that_it_is_launched_with() {
    let launched = |number: &str| {
        let types = flat("Pair<T>", "first: T, second: f32")
            + &format!("pub fn f(g: &Gpu, it: &mut Device<Pair<{number}>>)")
            + "{ unsafe { pair(g, Grid::new(1, 1), it) }; }";
        compile(&twin(0, &types, "pair<T: Flat>(it: &mut Pair<T>)"))
    };
    assert_eq!(launched("f32"), "");
    let errors = launched("f64");
    assert!(errors.contains("`Pair<double>` has another layout"), "{errors}");
}
