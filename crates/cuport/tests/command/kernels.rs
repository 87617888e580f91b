//! Rust kernels in a user's project: the code that the build for a GPU refuses, and what happens on
//! a machine that cannot compile them to PTX.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use cuport_toolkit::{GPU_TARGET, GpuCore, Install, store};

use crate::new::{share_crates, shell, turn_to_build};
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
    let _turn = turn_to_build();
    let here = folder(&[("old.cu", "#include <stdio.h>\nint main() { puts(\"42\"); }")]);
    let project = here.path().join("größe");
    shell(here.path(), "cuport new answer --from old.cu && mv answer größe").ended(0, &[]);
    fs::write(project.join("src/lib.rs"), LIBRARY).unwrap();
    share_crates(&project);

    write_kernel(&project, "values[0].update(|x| 2.0 * x + 2.0);", "");
    without_core_only_the_cpu_lane_runs(&project, &here.path().join("bare cache"));
    let ran = shell(&project, "cuport matrix --require-ptx");
    assert!(ran.ended(0, &[]).contains("3 passed, 0 failed"), "{ran:?}");

    an_edit_leaves_the_legacy_program_alone(&project);
    fs::write(
        project.join("build.rs"),
        r#"fn main() { cuport_build::Sample::default().kernels("kernels").build(); }"#,
    )
    .unwrap();
    what_a_gpu_cannot_do_is_an_error_at_its_line(&project);
}

fn without_core_only_the_cpu_lane_runs(project: &Path, cache: &Path) {
    fs::create_dir(cache).unwrap();
    for entry in fs::read_dir(store::cache().unwrap()).unwrap().map(Result::unwrap) {
        if ["cuda-", "libclang-"]
            .iter()
            .any(|tool| entry.file_name().to_string_lossy().starts_with(tool))
        {
            symlink(entry.path(), cache.join(entry.file_name())).unwrap();
        }
    }
    // These scripts play a Rust toolchain without the sources of `core`, and installers without a
    // network.
    let (tools, real) = (cache.join("bin"), which::which("rustc").unwrap());
    let bare = format!(
        "[ \"$1\" = --print=sysroot ] && exec echo '{}'\nexec '{}' \"$@\"",
        cache.display(),
        real.display()
    );
    store::write(&cache.join("lib/rustlib/multirust-channel-manifest.toml"), b"").unwrap();
    script(&tools.join("rustc"), &bare);
    ["rustup", "micromamba", "mamba", "conda"]
        .iter()
        .for_each(|name| script(&tools.join(name), "echo 'error: no route' >&2; exit 1"));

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

    // Once the toolchain has the target, the next build finds it.
    if let GpuCore::Compiled(sysroot, _) = GpuCore::obtain(Install::Never).unwrap() {
        let target = Path::new("lib/rustlib").join(GPU_TARGET);
        symlink(sysroot.join(&target), cache.join(&target)).unwrap();
        let own = format!(
            "case \"$*\" in *--target?{GPU_TARGET}*) set -- --sysroot '{}' \"$@\";; esac\n",
            cache.display()
        );
        script(&tools.join("rustc"), &(own + &bare));
        assert!(run("cuport doctor").stdout.contains("the toolchain's nvptx64-nvidia-cuda target"));
        assert!(run("cuport matrix --require-ptx").ended(0, &[]).contains("3 passed, 0 failed"));
    }
}

fn script(path: &Path, text: &str) {
    store::write(path, format!("#!/bin/sh\n{text}\n").as_bytes()).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

fn an_edit_leaves_the_legacy_program_alone(project: &Path) {
    let stamps = || {
        shell(project, "ls --full-time \"$CARGO_TARGET_DIR\"/release/build/answer-*/out/*.o").stdout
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
        shell(project, "CUDA_HOME=/nowhere cargo build --release --lib")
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
    for (body, items, said) in [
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
