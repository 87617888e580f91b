//! Stands in for a host compiler that a Makefile, a script or CMake calls directly.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use crate::compiler::Compiler;
use crate::{inputs, libraries, probes};

/// With these, a compiler stops before the linker.
const NO_LINK: [&str; 6] = ["-c", "-E", "-S", "-M", "-MM", "-fsyntax-only"];
const INPUTS: [&str; 8] = ["c", "cc", "c++", "cpp", "cxx", "o", "obj", "cu_o"];
/// Names that mark the test programs with which autoconf and CMake find out what the system has.
/// Those programs go to the real compiler unchanged.
const PROBES: [&str; 3] = ["conftest", "CMakeTmp", "CMakeScratch"];

/// The folder of links to the compilers that run in place of `gcc` and its kin.
const REPLACEMENTS: &str = "replacements";

/// Makes a build that calls the machine's GCC by name get `host`, or the C compiler beside that.
/// nvcc refuses that GCC, and all parts of a program should be built against the same libraries.
pub(crate) fn replace_gcc(tools: &Path, host: &Path) -> io::Result<()> {
    let name = host.file_name().unwrap_or_default().to_string_lossy();
    let for_c = name.replace("clang++", "clang").replace("g++", "gcc").replace("c++", "cc");
    let (folder, for_c) = (tools.join(REPLACEMENTS), host.with_file_name(for_c));
    fs::create_dir(&folder)?;
    let links = [("g++", host), ("c++", host), ("gcc", &for_c), ("cc", &for_c)];
    let mut present = links.into_iter().filter(|(_, compiler)| compiler.is_file());
    present.try_for_each(|(name, compiler)| symlink(compiler, folder.join(name)))
}

/// Returns the exit status.
pub(crate) fn run(tools: &Path, name: &OsStr, given: &[OsString]) -> io::Result<i32> {
    let is_bare = Path::new(name).is_relative();
    let replacement = fs::read_link(tools.join(REPLACEMENTS).join(name)).ok().filter(|_| is_bare);
    let program = replacement
        .or_else(|| cuport_toolkit::program(name))
        .ok_or_else(|| io::Error::other(format!("there is no {}; install it", name.display())))?;
    let words = || given.iter().map(|word| word.to_string_lossy());
    let is_input = |word: &str| {
        let ending = word.rsplit_once('.').map_or("", |(_, ending)| ending);
        ending.ends_with("_o") || INPUTS.iter().any(|known| known.eq_ignore_ascii_case(ending))
    };
    let folder = std::env::current_dir()?;
    let is_probe = (words().chain([folder.to_string_lossy()]))
        .any(|word| PROBES.iter().any(|probe| word.contains(probe)));
    if is_probe || !words().any(|word| is_input(&word)) {
        return Err(Command::new(program).args(given).exec());
    }
    let mut arguments = inputs::arranged(given, &libraries::header_folders(tools)?, tools)?;
    if !words().any(|word| NO_LINK.contains(&&*word)) {
        arguments = libraries::with_shared_runtime(arguments, tools);
        arguments.extend(["-Wl,--wrap=system".into(), "-L".into(), tools.join("lib").into()]);
        arguments.extend(libraries::ALWAYS.map(OsString::from));
        // The linker ignores `LD_RUN_PATH` if the arguments have an `-rpath`, as CMake's do. The
        // variable's value is then passed as one more `-rpath`.
        let run_path =
            std::env::var_os("LD_RUN_PATH").filter(|_| words().any(|word| word.contains("-rpath")));
        arguments.extend(
            run_path.into_iter().flat_map(|path| ["-Wl,-rpath".into(), "-Xlinker".into(), path]),
        );
    }
    Compiler {
        program: &program,
        arguments,
        host: (&program, ""),
        tools,
        has_probes: probes::are_wanted(),
    }
    .run()
}
