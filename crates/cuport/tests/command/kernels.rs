//! Rust kernels in a user's project: the code that the build for a GPU refuses, and what happens on
//! a machine that cannot compile them to PTX.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use cuport_toolkit::{GPU_TARGET, GpuRust, Install, store};

use crate::compilers::{cache_with, script};
use crate::new::{share_crates, shell};
use crate::{Ran, folder};

const LIBRARY: &str = "
    mod kernels;
    pub fn host_only() -> f32 { 1.0 }
    pub fn run(gpu: Option<&cuport_device::Gpu>, _: &[String], out: &mut dyn std::io::Write) -> anyhow::Result<()> {
        let gpu = &gpu.cloned().unwrap_or_else(cuport_device::Gpu::cpu);
        let mut values = gpu.upload_slice(&[20.0_f32])?;
        kernels::work(gpu, cuport_device::Grid::new(1, 1), &mut values)?;
        Ok(writeln!(out, \"{}\", values.download()?[0])?)
    }";

/// The kernel's body is on line 4, and the other items start on line 6.
fn write_kernel(project: &Path, body: &str, items: &str) {
    let text = format!(
        "use cuport_kernel::*;\n#[kernel]\npub fn work(t: Thread, values: &[Global<f32>]) {{\n{body}\n}}\n{items}\n"
    );
    fs::write(project.join("src/kernels.rs"), text).unwrap();
}

/// One project serves all steps, so that its dependencies are built once.
#[test]
fn a_project_with_rust_kernels() {
    let here = folder(&[("old.cu", "#include <stdio.h>\nint main() { puts(\"42\"); }")]);
    let project = here.path().join("größe");
    shell(here.path(), "cuport new answer --kernels-only --from old.cu && mv answer größe")
        .ended(0, &[]);
    fs::write(project.join("src/lib.rs"), LIBRARY).unwrap();
    share_crates(&project);

    write_kernel(&project, "values[0].update(|x| 2.0 * x + 2.0);", "");
    another_rust_gets_the_pinned_one_for_kernels(&project, &here.path().join("bare cache"));
    let ran = shell(&project, "cuport matrix --require-ptx");
    assert!(ran.ended(0, &[]).contains("3 passed, 0 failed"), "{ran:?}");

    an_edit_leaves_the_legacy_program_alone(&project);
    // Only this script sees the variable, since cargo would build cudarc again for it.
    let script = r#"#[allow(unsafe_code)] fn main() {
        unsafe { std::env::set_var("CUDA_HOME", "/nowhere") };
        cuport_build::Sample::default().kernels("kernels").build();
    }"#;
    fs::write(project.join("build.rs"), script).unwrap();
    what_a_gpu_cannot_do_is_an_error_at_its_line(&project);
    the_crate_s_lints_reach_the_code_for_a_gpu(&project);
}

fn another_rust_gets_the_pinned_one_for_kernels(project: &Path, cache: &Path) {
    cache_with(cache, &["cuda-", "libclang-", "gcc-"]);
    // These scripts play a later Rust that cannot build for a GPU, and installers without a network.
    let (tools, real) = (cache.join("bin"), which::which("rustc").unwrap());
    let real = format!("'{}' \"$@\"", real.display());
    // Cargo is told the true version, so that it does not build all dependencies again.
    let later = format!(
        "case \"$(cat /proc/$PPID/comm) $*\" in 'cargo -vV') exec {real} ;; \
        *' -vV') {real} | sed 's/^release: .*/release: 1.100.0/' ;; *--target?{GPU_TARGET}*) exit 1 ;; *) exec {real} ;; esac"
    );
    script(&tools.join("rustc"), &later);
    for name in ["rustup", "micromamba", "mamba", "conda"] {
        script(&tools.join(name), "echo 'error: no route' >&2; exit 1");
    }

    let run = |command: &str| {
        let [cache, tools] = [cache, &tools].map(Path::display);
        shell(
            project,
            &format!("CUPORT_CACHE='{cache}' RUSTC='{tools}/rustc' PATH='{tools}':$PATH {command}"),
        )
    };
    let ran = run("cuport matrix");
    let table = ran.ended(0, &["rustup: error: no route; micromamba: error: no route"]);
    assert!(
        table.contains("not run: no PTX; run `") && table.contains("2 passed, 0 failed, 3 skipped"),
        "{ran:?}"
    );
    assert!(
        run("cuport matrix --require-ptx").ended(1, &[]).contains("--require-ptx, but not run")
    );
    assert!(run("cuport doctor").stdout.contains("Rust kernels run only on the CPU"));

    // Now rustup can install the pinned version. It is a toolchain that has the GPU's target.
    let pinned = GpuRust::obtain(Install::Never).unwrap();
    let cargo = pinned.cargo();
    let rustc = cargo.get_envs().find(|(name, _)| *name == "RUSTC").unwrap().1.unwrap();
    let (made, target) = (cache.join("made"), Path::new("lib/rustlib").join(GPU_TARGET));
    let own = cache.join("rust-1.95.0/toolchain");
    let text = format!(
        "[ \"$1\" = --print=sysroot ] && exec echo '{}'\nexec '{}' \"$@\"",
        own.display(),
        rustc.display()
    );
    script(&made.join("bin/rustc"), &text);
    store::write(&made.join("lib/rustlib/src/rust/library/core/src/lib.rs"), b"").unwrap();
    symlink(pinned.sysroot().join(&target), made.join(&target)).unwrap();
    symlink(pinned.sysroot(), cache.join(pinned.sysroot().file_name().unwrap())).unwrap();
    let install = format!(
        "[ $1 = toolchain ] && mkdir \"$RUSTUP_HOME/toolchains\" && mv '{}' \"$RUSTUP_HOME/toolchains/$3\"",
        made.display()
    );
    script(&tools.join("rustup"), &install);
    let ran = run("cuport matrix --require-ptx");
    assert!(ran.ended(0, &["installing Rust 1.95.0"]).contains("3 passed, 0 failed"), "{ran:?}");
    assert!(run("cuport doctor").stdout.contains("rust-1.95.0/toolchain/bin/rustc (1.95.0)"));
}

fn an_edit_leaves_the_legacy_program_alone(project: &Path) {
    let stamps = || {
        shell(project, "find \"$CARGO_TARGET_DIR\" -path '*answer*old.o' -printf '%p %T@\\n'")
            .stdout
    };
    let before = stamps();
    write_kernel(project, "values[0].update(|x| 2.0 * x + 3.0);", "");
    let ran = shell(project, "cuport matrix");
    assert!(ran.ended(1, &[]).contains("1 passed, 2 failed"), "{ran:?}");
    assert!(before.contains("old.o") && before == stamps());
}

/// `CUDA_HOME` points nowhere in these builds, which shows that Rust kernels need no nvcc.
fn what_a_gpu_cannot_do_is_an_error_at_its_line(project: &Path) {
    let build = |body: &str, items: &str| -> Ran {
        write_kernel(project, body, items);
        shell(project, "cargo build --release --lib")
    };
    let list = "use std::ops::Add;\n#[cfg(not(target_arch = \"nvptx64\"))]\npub fn list() -> Vec<u8> { vec![1] }";
    build("values[0].update(|x| x.add(1.0).sqrt());", list).ended(0, &[]);

    let recursive =
        "fn ways(n: u32) -> u32 {\nif n < 2 { 1 } else { ways(n - 1) * 3 + ways(n / 2) }\n}";
    let generic = "#[kernel(instances(T = [f32]))]\nfn some<T: Float>(_: Thread, _x: T) {}\n\
        pub fn call(gpu: &cuport_device::Gpu) { let _ = some(gpu, cuport_device::Grid::new(1, 1), 1.0_f64); }";
    let generic = generic.replace("pub fn call", "#[cfg(not(target_arch = \"nvptx64\"))] #[unsafe(no_mangle)] #[allow(unsafe_code)] pub fn call");
    let two_faced = generic
        .replace("instances(T = [f32])", "")
        .replace("<T: Float>(_: Thread, _x: T)", "(_: Thread, _x: Wide)")
        + "\n#[cfg(target_arch = \"nvptx64\")] type Wide = [f64; 9];\n#[cfg(not(target_arch = \"nvptx64\"))] type Wide = f64;";
    let inner = format!(
        "{}\n#[derive(Clone, Copy, Flat)] #[repr(C)] pub struct Leaf(pub Wide);\n\
         #[derive(cuport_device::CType)] #[repr(C)] pub struct Raw {{ leaves: *mut *mut Leaf }}\n\
         #[derive(DeepCopy)] #[device(layout = Raw)] pub struct Tree {{ leaves: Vec<Vec<Leaf>> }}",
        two_faced
            .replace("_x: Wide", "_x: &ReadOnly<Tree>")
            .replace("1.0_f64", "&gpu.upload(&Tree { leaves: vec![] }).unwrap()")
    );
    let page = "#[derive(Clone, Copy, Flat)] #[repr(C, align(2048))] pub struct Page(pub f32);";
    let atomic = "use std::sync::atomic::*; static FIXED: AtomicU32 = AtomicU32::new(0); let own = AtomicU32::new(1); \
        [&own, &FIXED][t.rank() as usize].fetch_add(1, Ordering::Relaxed); values[0].set(own.into_inner() as f32);";
    for (body, items, said) in [
        (
            "let mut all = [0.0; 1 << 19]; values.iter().for_each(|x| all[x.get() as usize] += 1.0); values[0].set(all[t.global_x()]);",
            "",
            ["the local variables of `work` take 2097152 bytes", "--> src/kernels.rs:"],
        ),
        (
            "shared!(t, page: Page); values[0].set(page.0.get());",
            page,
            ["`work` has a shared variable", "aligned to 2048"],
        ),
        (
            "values[0].set(std::hint::black_box(&Page(values[1].get())).0);",
            page,
            ["a local variable", "aligned to 2048"],
        ),
        (
            "values[0].set(std::hint::black_box(&Page(1.0)).0);",
            page,
            ["a constant or a static", "aligned to 2048"],
        ),
        (atomic, "", ["an atomic type of `core`", "--> src/kernels.rs:"]),
        ("", &inner, ["other types on the host than on a GPU", "src/kernels.rs:6"]),
        (
            "let list = vec![1.0]; values[0].set(list[0]);",
            "",
            ["on a GPU: cannot find macro `vec`", "--> src/kernels.rs:4:12"],
        ),
        ("values[0].set(*Box::new(1.0));", "", ["it cannot allocate", "--> src/kernels.rs:4:"]),
        (
            "values[0].set(crate::host_only());",
            "",
            ["Move such code to another module", "--> src/kernels.rs:4:"],
        ),
        (
            "read();",
            "fn read() {\nlet _ = std::fs::read(\"x\");\n}",
            ["on a GPU, at src/kernels.rs:7:", "`fs`"],
        ),
        (
            "values[0].set(ways(t.rank()) as f32);",
            recursive,
            ["recursion has no bound", "src/kernels.rs:7:"],
        ),
        (
            "values[0].update([f32::sqrt, f32::ln][t.rank() as usize]);",
            "",
            ["function pointer", "--> src/kernels.rs:4:"],
        ),
        (
            "shared!(t, big: [f32; 20000]); big[t.rank() as usize].set(values[0].get());",
            "",
            ["80000 bytes of shared", "--> src/kernels.rs:"],
        ),
        ("", &generic, ["add them to its `instances(...)`", "src/kernels.rs:8"]),
        ("", &two_faced, ["other types on the host than on a GPU", "src/kernels.rs:6"]),
    ] {
        build(body, items).ended(101, &said);
    }
}

fn the_crate_s_lints_reach_the_code_for_a_gpu(project: &Path) {
    let body =
        "#[cfg(target_arch = \"nvptx64\")] unsafe { values.get_unchecked(t.global_x()) }.set(1.0);";
    let manifest = fs::read_to_string(project.join("Cargo.toml")).unwrap();
    let lenient = manifest.replace("unsafe_code = \"deny\"", "");
    let build = |manifest: &str, root: &str, body: &str, items: &str| -> Ran {
        fs::write(project.join("Cargo.toml"), manifest).unwrap();
        fs::write(project.join("src/lib.rs"), format!("{root}{LIBRARY}")).unwrap();
        write_kernel(project, body, items);
        shell(project, "cargo build --release --lib")
    };
    let refusal = ["on a GPU: usage of an `unsafe` block", "--> src/kernels.rs:4:33"];
    build(&manifest, "", body, "").ended(101, &refusal);
    build(&lenient, "", body, "").ended(0, &[]);
    build(&manifest, "#![allow(unsafe_code)]", body, "").ended(0, &[]);
    for root in [
        "#![forbid(unsafe_code)]",
        "#![cfg_attr(not(test), deny(unsafe_code))]",
        "#[deny(unsafe_code)]",
    ] {
        build(&lenient, root, body, "").ended(101, &refusal);
    }
    let allowed = body.replace("unsafe {", "#[allow(unsafe_code)] unsafe {");
    build(&lenient, "#![forbid(unsafe_code)]", &allowed, "")
        .ended(101, &["incompatible with previous forbid"]);

    // What only the host uses is no dead code, and a lint of a later Rust is no error.
    let strict = "#![deny(warnings, unused, unreachable_pub)] #![cfg_attr(target_arch = \"nvptx64\", deny(a_later_lint))] \
        pub const TWO: u8 = kernels::ONE + 1; #[allow(unreachable_pub)]";
    build(&manifest, strict, "values[t.global_x()].set(1.0);", "pub(crate) const ONE: u8 = 1;")
        .ended(0, &[]);
}
