//! Machines whose compilers and settings are not the ones that cuport pins. Scripts play those compilers.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::{env, fs};

use cuport_toolkit::{Install, Toolkit, store};

use crate::{Ran, cuport, exec, folder, ran};

pub(crate) fn script(path: &Path, text: &str) {
    store::write(path, format!("#!/bin/sh\n{text}\n").as_bytes()).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Makes the cache `cache`, which has only the entries of the real one whose names start with `kept`.
pub(crate) fn cache_with(cache: &Path, kept: &[&str]) {
    fs::create_dir_all(cache).unwrap();
    for entry in fs::read_dir(store::cache().unwrap()).unwrap().map(Result::unwrap) {
        if kept.iter().any(|tool| entry.file_name().to_string_lossy().starts_with(tool)) {
            symlink(entry.path(), cache.join(entry.file_name())).unwrap();
        }
    }
}

fn real_compiler() -> String {
    let toolkit = Toolkit::find(Install::Never).unwrap();
    toolkit.host_compiler(Install::Never).unwrap().display().to_string()
}

/// Puts a GCC of version 99 into `bin`. It can preprocess, and nothing else.
fn future_gcc(bin: &Path) {
    let text = format!(
        "[ \"$1\" = -E ] && exec '{}' -U__GNUC__ -D__GNUC__=99 \"$@\"\nexit 1",
        real_compiler()
    );
    ["g++", "gcc"].iter().for_each(|name| script(&bin.join(name), &text));
}

#[test]
fn a_gcc_that_nvcc_refuses_is_passed_over() {
    let here = folder(&[
        ("Makefile", "a: a.cu b.c\n\tgcc -c b.c\n\tnvcc -c a.cu\n\tg++ a.o b.o -lcudart -o a\n"),
        ("a.cu", "#include <stdio.h>\nextern \"C\" int b();\nint main() { printf(\"%d\", b()); }"),
        ("b.c", "int b() { return sizeof 'c'; }"),
    ]);
    future_gcc(&here.path().join("bin"));
    let path = format!("{}/bin:{}", here.path().display(), env::var("PATH").unwrap());
    let run = |arguments: &[&str]| {
        ran(cuport().current_dir(&here).env("PATH", &path).env("CXX", "g++").args(arguments))
    };
    assert_eq!(
        run(&["exec", "--on", "emu", "--", "sh", "-c", "make >&2 && ./a"]).ended(0, &[]),
        "4"
    );
    let doctor = run(&["doctor"]);
    let lines = doctor.ended(0, &[]);
    assert!(lines.contains(&real_compiler()) && lines.contains("ok      test program"), "{lines}");
}

#[test]
fn if_nvcc_takes_no_compiler_doctor_says_so_and_setup_installs_one() {
    let here = folder(&[]);
    let (bin, cache) = (here.path().join("bin"), here.path().join("cache"));
    future_gcc(&bin);
    cache_with(&cache, &["cuda-", "libclang-"]);
    let run = |command: &str| -> Ran {
        ran(cuport().env("PATH", &bin).env_remove("CXX").env("CUPORT_CACHE", &cache).arg(command))
    };
    let doctor = run("doctor");
    let lines = doctor.ended(125, &[]);
    assert!(
        lines.contains("unsupported GNU version") && lines.contains("not run test program"),
        "{lines}"
    );
    run("setup").ended(125, &["there is no micromamba", "g++-12"]);

    // The installed compiler is found, and shown not to work.
    let install = "PATH=/usr/bin:/bin; while [ \"$1\" != --prefix ]; do shift; done; mkdir -p \"$2/bin\"; \
        ln -s /bin/false \"$2/bin/x86_64-conda-linux-gnu-g++\"";
    script(&bin.join("micromamba"), install);
    let setup = run("setup");
    let lines = setup.ended(125, &["installing GCC 12"]);
    assert!(
        lines.contains("gcc-12/prefix/bin/") && lines.contains("failed  test program"),
        "{lines}"
    );
}

#[test]
fn pip_s_settings_for_packages_are_undone_and_those_for_the_index_apply() {
    let about = "libclang-18.1.1.dist-info";
    let here = folder(&[
        ("wheel/clang/native/libclang.so", "from the user's index"),
        (
            &format!("wheel/{about}/METADATA"),
            "Metadata-Version: 2.1\nName: libclang\nVersion: 18.1.1\n",
        ),
        (&format!("wheel/{about}/WHEEL"), "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"),
        (&format!("wheel/{about}/RECORD"), ""),
        (
            "pip.conf",
            "[global]\nrequire-virtualenv = true\n[install]\nuser = true\nprefix = /nowhere\n",
        ),
        ("pins.txt", "libclang==1"),
    ]);
    let mut zip = std::process::Command::new(cuport_toolkit::python().unwrap());
    zip.args(["-m", "zipfile", "-c", "../libclang-18.1.1-py3-none-any.whl", "clang", about]);
    ran(zip.current_dir(here.path().join("wheel"))).ended(0, &[]);
    let cache = here.path().join("cache");
    cache_with(&cache, &["cuda-", "core-", "rust-", "gcc-"]);
    let settings = "USER=1 REQUIRE_VIRTUALENV=1 DRY_RUN=1 ROOT=root CONSTRAINT=pins.txt CONFIG_FILE=pip.conf NO_INDEX=1 FIND_LINKS=.";
    let mut setup = cuport();
    setup.envs(
        settings
            .split(' ')
            .filter_map(|it| it.split_once('='))
            .map(|(name, value)| (format!("PIP_{name}"), value)),
    );
    ran(setup
        .current_dir(&here)
        .env("CUPORT_CACHE", &cache)
        .env_remove("LIBCLANG_PATH")
        .arg("setup"))
    .ended(0, &[]);
    let installed = fs::read_to_string(cache.join("libclang-18.1.1/clang/native/libclang.so"));
    assert_eq!(installed.unwrap(), "from the user's index");
}

#[test]
fn signed_integers_wrap_on_the_host_however_it_is_optimised() {
    let count = "int NAME() { int steps = 0; for (int bit = 1; bit > 0 && steps < 99; bit *= 2) steps++; return steps; }\n";
    let main = "#include <stdio.h>\nextern \"C\" int c();\nint cpp();\nint main() { printf(\"%d %d %d\", cu(), c(), cpp()); }";
    let here = folder(&[
        ("a.cu", &(count.replace("NAME", "cu") + main)),
        ("b.c", &count.replace("NAME", "c")),
        ("c.cpp", &count.replace("NAME", "cpp")),
        (
            "Makefile",
            "CFLAGS = -O3\nCXXFLAGS = -O3\nall: b.o c.o\n\tnvcc -O3 -Xcompiler -O3 a.cu b.o c.o -o a\n",
        ),
    ]);
    assert_eq!(exec(&here, "make >&2 && ./a").ended(0, &[]), "31 31 31");
    let run = ran(cuport().current_dir(&here).args(["run", "--on", "emu", "a.cu", "b.c", "c.cpp"]));
    assert_eq!(run.ended(0, &[]), "31 31 31");
}
