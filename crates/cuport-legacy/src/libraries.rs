//! The libraries that old programs are linked with: the SDK's, and stubs for NVIDIA's.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use cuport_toolkit::{Library, Toolkit};

/// The names of the functions in each of [`Library::ALL`]. A stub with these names is enough for
/// linking, so the real library need not be downloaded.
const NAMES: [&str; 3] = [
    include_str!("../names/cublas"),
    include_str!("../names/cufft"),
    include_str!("../names/curand"),
];
/// The name and the source of each helper archive. A library with no source is implemented entirely in
/// headers. Its archive still gets an object, since nvlink warns of one that has none.
const HELPERS: [(&str, &str); 6] = [
    ("cutil", include_str!("../helpers/cutil.c")),
    ("shrutil", include_str!("../helpers/shrutil.c")),
    ("cuport-system", include_str!("../helpers/system.c")),
    ("cuport-sparse", ""),
    ("paramgl", ""),
    ("rendercheckgl", ""),
];
/// The suffixes that the SDK's Makefiles add to a library's name.
const SUFFIXES: [&str; 6] = ["D", "_x86_64", "_x86_64D", "_i386", "_i386D", "64"];
const GRAPHICS: [&str; 5] = ["glut", "GLEW", "GLU", "GL", "X11"];
/// The archives that each program is linked with. Together with `--wrap=system`, the first makes `system("pause")`
/// work as it did on Windows. The second is empty until `sparse` fills it.
pub(crate) const ALWAYS: [&str; 2] = ["-lcuport-system", "-lcuport-sparse"];

/// The folders of cuport's headers, the toolkit's, and those of NVIDIA's libraries.
pub(crate) fn header_folders(tools: &Path) -> io::Result<Vec<PathBuf>> {
    let mut folders = vec![tools.join("include"), fs::read_link(tools.join("toolkit-include"))?];
    for library in Library::ALL {
        folders.push(library.include().map_err(io::Error::other)?);
    }
    folders.retain(|folder| folder.is_dir());
    Ok(folders)
}

/// The linker flags for the libraries that a program may use without naming them, since older
/// linkers and compilers added many by themselves. `--as-needed` leaves out the unused ones.
pub(crate) fn implied(compiler: &Path) -> Vec<String> {
    // These are given by their paths, because Rust may link with another compiler than this one,
    // and one from conda does not look in the system's folders.
    let installed = |name: &str| {
        let asked = Command::new(compiler).arg(format!("-print-file-name=lib{name}.so")).output();
        let path = String::from_utf8(asked.ok()?.stdout).ok()?;
        path.starts_with('/').then(|| path.trim_end().to_owned())
    };
    let named = |name: &str| format!("-l{name}");
    ["-Wl,--as-needed".into()]
        .into_iter()
        .chain(["cutil", "shrutil"].map(named))
        .chain(Library::ALL.map(|library| named(library.stem)))
        .chain(GRAPHICS.into_iter().filter_map(installed))
        .chain(["cudart", "cuda", "stdc++", "m", "pthread", "dl"].map(named))
        .collect()
}

/// Replaces the static CUDA runtime in `arguments` with the shared one, because the emulator cannot
/// stand in for a runtime that is linked statically.
pub(crate) fn with_shared_runtime(arguments: Vec<OsString>, tools: &Path) -> Vec<OsString> {
    let is_static = |word: &OsString| {
        word == "-lcudart_static" || Path::new(word).ends_with("libcudart_static.a")
    };
    let shared = || tools.join("lib/libcudart.so").into();
    arguments.into_iter().map(|word| if is_static(&word) { shared() } else { word }).collect()
}

pub(crate) fn run(command: &mut Command) -> io::Result<()> {
    let name = command.get_program().display().to_string();
    let failed = |cause: &str| io::Error::other(format!("{name} failed: {cause}"));
    let output = command.output().map_err(|cause| failed(&cause.to_string()))?;
    output.status.success().then_some(()).ok_or(failed(&String::from_utf8_lossy(&output.stderr)))
}

/// Returns the names of the driver's functions that `cuda.h` declares, separated by spaces.
fn driver_names(host: &Path, toolkit: &Toolkit) -> io::Result<String> {
    let header = toolkit.include().join("cuda.h");
    let mut declarations = Vec::new();
    // With a default stream for each thread, many functions have other names.
    for stream in ["-U", "-D"].map(|flag| format!("{flag}CUDA_API_PER_THREAD_DEFAULT_STREAM")) {
        let flags = ["-E", "-P", "-x", "c", &stream];
        declarations.extend(Command::new(host).args(flags).arg(&header).output()?.stdout);
    }
    let function = crate::pattern(r"(?-u)CUresult\s+(cu\w+)\s*\(");
    let names = function.captures_iter(&declarations).map(|found| found.extract::<1>().1[0]);
    Ok(String::from_utf8_lossy(&Vec::from_iter(BTreeSet::from_iter(names)).join(&b' '))
        .into_owned())
}

/// Makes the folder `lib` in `tools`. The folder `include` has to be there already.
pub(crate) fn make(tools: &Path, host: &Path, toolkit: &Toolkit) -> io::Result<()> {
    let (lib, runtime) = (tools.join("lib"), toolkit.cudart());
    fs::create_dir(&lib)?;
    let compile = |stem: &str, source: &str, flags: &[&str]| {
        fs::write(lib.join(format!("{stem}.c")), source)?;
        let mut compiler = Command::new(host);
        compiler.current_dir(&lib).args(["-w", "-fPIC", "-I../include", "-xc"]);
        compiler.arg(format!("{stem}.c"));
        run(compiler.arg("-I").arg(toolkit.include()).args(flags))
    };
    for (stem, source) in HELPERS {
        let archive = format!("lib{stem}.a");
        compile(stem, source, &["-c", "-O1"])?;
        run(Command::new("ar").current_dir(&lib).args(["rs", &archive, &format!("{stem}.o")]))?;
        for suffix in SUFFIXES {
            symlink(&archive, lib.join(format!("lib{stem}{suffix}.a")))?;
        }
    }
    for suffix in SUFFIXES {
        fs::write(lib.join(format!("libGLEW{suffix}.a")), "INPUT(-lGLEW)\n")?;
    }
    for (target, name) in [
        (runtime, "libcudart.so"),
        (runtime, "libcudart_static.so"),
        (&runtime.with_file_name("libcudadevrt.a"), "libcudadevrt.a"),
    ] {
        symlink(target, lib.join(name))?;
    }

    symlink(runtime, lib.join(runtime.file_name().unwrap_or_default()))?;

    let sparse = Some(runtime.with_file_name("libcusparse.so")).filter(|it| it.exists());
    match sparse {
        Some(own) => symlink(own, lib.join("libcusparse.so"))?,
        None => symlink("libcuport-sparse.a", lib.join("libcusparse.a"))?,
    }

    // The stubs serve only for linking. When a program runs, it gets the real library or the
    // emulator.
    let driver = driver_names(host, toolkit)?;
    let stubs = Library::ALL.into_iter().zip(NAMES).map(|(it, names)| (it.stem, it.soname, names));
    for (stem, soname, names) in stubs.chain([("cuda", "libcuda.so.1", &*driver)]) {
        let file = format!("lib{stem}.so");
        let toolkits_own = runtime.with_file_name(&file);
        if stem != "cuda" && toolkits_own.exists() {
            symlink(toolkits_own, lib.join(file))?;
            continue;
        }
        let alias = |name: &str| format!("void {name}(void) __attribute__((alias(\"none\")));\n");
        let source = "static void none(void) {}\n".to_owned()
            + &String::from_iter(names.split_whitespace().map(alias));
        compile(stem, &source, &["-shared", &format!("-Wl,-soname,{soname}"), "-o", &file])?;
    }
    Ok(())
}
